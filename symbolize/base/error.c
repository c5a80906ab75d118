#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

#include "base/memory.h"

PRINTF_LIKE(2, 0)
static struct error *error_from_list(const char *remedy, const char *format, va_list arguments)
{
	struct error *error = xcalloc(1, sizeof *error);
	error->message = xvformat(format, arguments);
	error->remedy = remedy ? xstrdup(remedy) : NULL;
	return error;
}

struct error *error_new(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	struct error *error = error_from_list(NULL, format, arguments);
	va_end(arguments);
	return error;
}

struct error *error_with_remedy(const char *remedy, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	struct error *error = error_from_list(remedy, format, arguments);
	va_end(arguments);
	return error;
}

struct error *error_from_errno(const char *remedy, const char *format, ...)
{
	const char *cause = strerror(errno);
	va_list arguments;
	va_start(arguments, format);
	struct error *error = error_from_list(remedy, format, arguments);
	va_end(arguments);
	AUTO_FREE char *subject = error->message;
	error->message = xformat("%s: %s", subject, cause);
	return error;
}

void error_free(struct error *error)
{
	if (!error)
		return;
	free(error->message);
	free(error->remedy);
	free(error);
}
