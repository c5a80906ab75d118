#include "base/text.h"

#include <stdarg.h>

struct output {
	char *buffer;
	size_t size, length;
};

static void put(struct output *out, char c)
{
	if (out->length + 1 < out->size)
		out->buffer[out->length] = c;
	out->length++;
}

static void put_number(struct output *out, uint64_t value, unsigned base, unsigned width)
{
	char digits[24];
	unsigned count = 0;
	do
		digits[count++] = "0123456789abcdef"[value % base];
	while ((value /= base) || (count < width && count < sizeof digits));
	while (count)
		put(out, digits[--count]);
}

static void put_text(struct output *out, const char *text, size_t most)
{
	for (; most && *text; most--)
		put(out, *text++);
}

bool text_format(char *buffer, size_t size, const char *format, ...)
{
	struct output out = {buffer, size, 0};
	va_list arguments;
	va_start(arguments, format);
	for (; *format; format++) {
		if (*format != '%') {
			put(&out, *format);
			continue;
		}
		format++;
		unsigned width = text_number(&format, 10);
		size_t most = *format == '.' ? (size_t)va_arg(arguments, int) : SIZE_MAX;
		format += *format == '.' ? 2 : *format == 'l';
		if (*format == 's')
			put_text(&out, va_arg(arguments, const char *), most);
		else if (*format == 'd')
			put_number(&out, va_arg(arguments, unsigned), 10, width);
		else
			put_number(&out, va_arg(arguments, uint64_t), *format == 'x' ? 16 : 10,
				   width);
	}
	va_end(arguments);
	buffer[out.length < size ? out.length : size - 1] = 0;
	return out.length < size;
}

const char *text_after(const char *text, const char *prefix)
{
	while (*prefix)
		if (*text++ != *prefix++)
			return NULL;
	return text;
}

uint64_t text_number(const char **text, unsigned base)
{
	for (uint64_t value = 0;; ++*text) {
		char c = **text;
		unsigned digit = c >= '0' && c <= '9'	? c - '0'
				 : c >= 'a' && c <= 'f' ? c - 'a' + 10
							: 16;
		if (digit >= base)
			return value;
		value = value * base + digit;
	}
}

const char *path_base(const char *path)
{
	const char *base = path;
	while (*path)
		if (*path++ == '/')
			base = path;
	return base;
}

bool path_resolve(char *path, size_t size, const char *folder, const char *name)
{
	if (*name == '/')
		return text_format(path, size, "%s", name);
	while (text_after(name, "./"))
		name += 2;
	return text_format(path, size, "%s/%s", folder[0] == '/' && !folder[1] ? "" : folder, name);
}
