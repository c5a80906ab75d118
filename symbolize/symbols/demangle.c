#include "symbols/demangle.h"

#include <setjmp.h>
#include <stdbool.h>
#include <string.h>

/* Keeps libiberty from declaring basename differently from libc. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

enum {
	MAX_SYMBOL = 8 << 10, /* the demangler's stack grows with the symbol */
	MAX_NAME = 32 << 10,  /* back-references let a short symbol expand without end */
};

/* A part or a clone is the same function to its author, so its time belongs to that name. */
static bool is_clone_suffix(const char *dot)
{
	static const char *const words[] = {
		"cold",	      "part",	"isra",	  "constprop",	 "llvm",  "lto_priv",
		"localalias", "__uniq", "__part", "specialized", "clone",
	};
	for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
		size_t length = strlen(words[i]);
		if (!strncmp(dot + 1, words[i], length) && strchr(".@", dot[1 + length]))
			return true;
	}
	return false;
}

size_t symbol_base_length(const char *symbol)
{
	const char *end = strchrnul(symbol, '@');
	for (const char *dot = symbol; (dot = memchr(dot, '.', (size_t)(end - dot))); dot++)
		/* Rust writes :: as two dots. */
		if (dot > symbol && dot[-1] != '.' && is_clone_suffix(dot))
			return (size_t)(dot - symbol);
	return end > symbol ? (size_t)(end - symbol) : strlen(symbol);
}

struct output {
	jmp_buf overflow;
	size_t length;
	char text[MAX_NAME];
};

static void append(const char *text, size_t length, void *context)
{
	struct output *out = context;
	if (length > sizeof out->text - out->length)
		longjmp(out->overflow, 1);
	memcpy(out->text + out->length, text, length);
	out->length += length;
}

static bool run_demanglers(struct output *out, const char *symbol)
{
	if (setjmp(out->overflow))
		return false;
	/* Rust first: its older symbols are valid C++ too, with the hash as their last part. */
	out->length = 0;
	if (rust_demangle_callback(symbol, DMGL_NO_OPTS, append, out))
		return true;
	/* Parameters tell overloads apart. A return type would only push the name out of sight. */
	out->length = 0;
	return cplus_demangle_v3_callback(
		symbol, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP | DMGL_NO_RECURSE_LIMIT, append,
		out);
}

const char *demangle(struct pool *pool, const char *symbol)
{
	if (symbol[0] != '_' || (symbol[1] != 'Z' && symbol[1] != 'R') ||
	    strlen(symbol) > MAX_SYMBOL)
		return NULL;
	struct output out;
	if (!run_demanglers(&out, symbol) || !out.length)
		return NULL;
	return pool_string(pool, out.text, out.length);
}
