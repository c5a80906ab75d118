#include "capture/runtimes/hotspot/spelling.h"

#include <string.h>

#include "base/text.h"

static void put_byte(struct spelling *out, unsigned byte)
{
	if (out->size < sizeof out->text)
		out->text[out->size++] = (char)byte;
}

/* A class file has a character beyond 16 bits as two surrogates, each of three bytes. */
static bool put_surrogates(struct spelling *out, const uint8_t *bytes, const char *end)
{
	if (end - (const char *)bytes < 6 || bytes[0] != 0xed || bytes[1] >> 4 != 0xa ||
	    bytes[3] != 0xed || bytes[4] >> 4 != 0xb)
		return false;
	uint32_t code = 0x10000 + ((bytes[1] & 15) << 16 | (bytes[2] & 63) << 10 |
				   (bytes[4] & 15) << 6 | (bytes[5] & 63));
	put_byte(out, 0xf0 | code >> 18);
	for (int shift = 12; shift >= 0; shift -= 6)
		put_byte(out, 0x80 | (code >> shift & 63));
	return true;
}

static void put_range(struct spelling *out, const char *text, const char *end, char slash)
{
	for (; text < end; text++)
		if (put_surrogates(out, (const uint8_t *)text, end))
			text += 5;
		else
			put_byte(out, *text == '/' ? slash : *text);
}

static void put(struct spelling *out, const char *text)
{
	put_range(out, text, text + strlen(text), '/');
}

/* The JVM appends its address to a hidden class, such as a lambda's. It differs in each run. */
static const char *end_of_class(const char *name)
{
	while (*name && *name != ';' && !text_after(name, "+0x"))
		name++;
	return name;
}

static const char *primitive_type(char code)
{
	static const char types[][9] = {"Bbyte", "Cchar", "Ddouble", "Ffloat",
					"Iint",	 "Jlong", "Sshort",  "Zboolean"};
	for (size_t i = 0; i < sizeof types / sizeof *types; i++)
		if (*types[i] == code)
			return types[i] + 1;
	return NULL;
}

/* Returns what follows the type, or NULL if there is none. */
static const char *put_type(struct spelling *out, const char *type)
{
	size_t dimensions = 0;
	for (; *type == '['; type++)
		dimensions++;
	if (*type == 'L') {
		put_range(out, type + 1, end_of_class(type), '.');
		while (*type && *type != ';')
			type++;
	} else if (primitive_type(*type)) {
		put(out, primitive_type(*type));
	} else if (*type) {
		return NULL;
	}
	while (dimensions--)
		put(out, "[]");
	return *type ? type + 1 : type;
}

bool spell_method(struct spelling *out, const char *holder, const char *name, const char *signature)
{
	if (!*holder || !*name || *signature != '(')
		return false;
	out->size = 0;
	put_range(out, holder, end_of_class(holder), '.');
	put(out, ".");
	put(out, name);
	put(out, "(");
	const char *type = signature + 1;
	while (type && *type && *type != ')') {
		if (type > signature + 1)
			put(out, ", ");
		type = put_type(out, type);
	}
	if (!type)
		return false;
	put(out, *type ? ")" : "...)");
	return true;
}

void spell_source_path(struct spelling *out, const char *holder, const char *source)
{
	out->size = 0;
	if (!*source)
		return;
	put_range(out, holder, path_base(holder), '/');
	put(out, source);
}
