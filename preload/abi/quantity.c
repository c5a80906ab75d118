#include "abi/quantity.h"

#include "abi/typed_text.h"

#define NO_NUMBER "it is no number"

enum { LARGEST_EXPONENT = 30 };

/* It holds no pointers, which the loader would have to relocate in every process. */
static const struct unit {
	enum quantity_kind kind;
	char names[60]; /* a comma list; an empty item allows a bare number */
	double scale;
} units[] = {
	{QUANTITY_COUNT, "", 1},
	{QUANTITY_COUNT, "k", 1e3},
	{QUANTITY_COUNT, "M", 1e6},
	{QUANTITY_COUNT, "G", 1e9},
	{QUANTITY_COUNT, "Ki", 0x1p10},
	{QUANTITY_COUNT, "Mi", 0x1p20},
	{QUANTITY_COUNT, "Gi", 0x1p30},
	{QUANTITY_RATE, ",Hz,/s", 1},
	{QUANTITY_RATE, "k,kHz", 1e3},
	{QUANTITY_SIZE, ",B,byte,bytes", 1},
	{QUANTITY_SIZE, "K,KB,Ki,KiB", 0x1p10},
	{QUANTITY_SIZE, "M,MB,Mi,MiB", 0x1p20},
	{QUANTITY_SIZE, "G,GB,Gi,GiB", 0x1p30},
	{QUANTITY_SIZE, "T,TB,Ti,TiB", 0x1p40},
	{QUANTITY_TIME, "ns,nsec", 1},
	{QUANTITY_TIME, "us,\u00b5s,\u03bcs,usec,microsecond,microseconds", 1e3},
	{QUANTITY_TIME, "ms,msec,msecs,millisecond,milliseconds", 1e6},
	{QUANTITY_TIME, ",s,sec,secs,second,seconds", 1e9},
	{QUANTITY_TIME, "m,min,mins,minute,minutes", 60e9},
	{QUANTITY_TIME, "h,hr,hrs,hour,hours", 3600e9},
	{QUANTITY_TIME, "d,day,days", 86400e9},
	{QUANTITY_PERCENT, ",%", 1},
};

/* Kept apart from its exponent, 1.1k comes out whole. */
struct decimal {
	double digits;
	int exponent;
};

static bool is_whole(enum quantity_kind kind)
{
	return kind == QUANTITY_COUNT || kind == QUANTITY_RATE;
}

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

/* Returns how many there were. */
static int read_digits(const char **at, double *value)
{
	int count = 0;
	for (; is_digit(**at); count++) {
		*value = *value * 10 + (*(*at)++ - '0');
		*at += **at == '_' && is_digit((*at)[1]);
	}
	return count;
}

static const char *read_decimal(const char **at, struct decimal *number)
{
	if (**at == '-')
		return is_digit((*at)[1]) || (*at)[1] == '.' ? "it is negative" : NO_NUMBER;
	*at += **at == '+';
	int count = read_digits(at, &number->digits);
	if (**at == '.') {
		++*at;
		number->exponent = -read_digits(at, &number->digits);
	}
	if (!count && !number->exponent)
		return NO_NUMBER;
	if (**at == ',')
		return "a comma could mark thousands or decimals";
	if (typed_folded(**at) != 'e')
		return NULL;
	const char *sign = *at + 1, *digits = sign + (*sign == '+' || *sign == '-');
	double exponent = 0;
	if (!read_digits(&digits, &exponent))
		return NULL;
	if (exponent > LARGEST_EXPONENT)
		return "its exponent is out of range";
	number->exponent += (int)(*sign == '-' ? -exponent : exponent);
	*at = digits;
	return NULL;
}

static double scaled(struct decimal number, double scale)
{
	double power = 1;
	for (int i = 0; i < number.exponent || i < -number.exponent; i++)
		power *= 10;
	return number.exponent < 0 ? number.digits * scale / power : number.digits * scale * power;
}

static void skip_blanks(struct typed_text *text)
{
	while (text->start < text->end && typed_blank_size(text->start))
		text->start += typed_blank_size(text->start);
}

static struct typed_text take_word(struct typed_text *rest)
{
	skip_blanks(rest);
	struct typed_text word = {rest->start, rest->start};
	while (word.end < rest->end && !is_digit(*word.end) && !typed_blank_size(word.end))
		word.end++;
	rest->start = word.end;
	skip_blanks(rest);
	return word;
}

/* 0 if there is no such unit. */
static double scale_of(enum quantity_kind kind, struct typed_text name)
{
	for (size_t i = 0; i < sizeof units / sizeof *units; i++)
		if (units[i].kind == kind && typed_find(units[i].names, name) >= 0)
			return units[i].scale;
	return 0;
}

const char *quantity_parse(enum quantity_kind kind, const char *text, double *value)
{
	struct typed_text rest = typed_uncommented(text);
	double sum = 0, earlier_scale = 0;
	do {
		struct decimal number = {0};
		const char *mistake = read_decimal(&rest.start, &number);
		if (mistake)
			return mistake;
		struct typed_text unit = take_word(&rest);
		double scale = scale_of(kind, unit);
		if (!scale)
			return "its unit is unknown";
		if (is_whole(kind) && scale == 1 && number.exponent == -3)
			return "the point could mark thousands or decimals";
		bool has_parts = earlier_scale || rest.start < rest.end;
		if (has_parts && kind != QUANTITY_TIME)
			return "it is more than one number";
		if (has_parts &&
		    (unit.start == unit.end || (earlier_scale && scale >= earlier_scale)))
			return "each part needs a unit, the largest first";
		sum += scaled(number, earlier_scale = scale);
	} while (rest.start < rest.end);
	if (!(sum < 0x1p63))
		return "it is too large";
	*value = sum;
	return NULL;
}

const char *quantity_parse_whole(enum quantity_kind kind, const char *text, uint64_t *value)
{
	double exact;
	const char *mistake = quantity_parse(kind, text, &exact);
	if (mistake)
		return mistake;
	uint64_t whole = (uint64_t)(exact + 0.5);
	if (is_whole(kind) && (double)whole != exact)
		return "it is no whole number";
	*value = whole;
	return NULL;
}
