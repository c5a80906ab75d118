#include "symbols/jit/jit_frame.h"

#include <ctype.h>

#include "base/memory.h"
#include "symbols/demangle.h"

enum { MAX_LABEL = 32 << 10 };

static char *after_prefix(char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

/* Cuts ":123" off the end of text. */
static bool cut_number(char *text, uint32_t *number)
{
	char *colon = strrchr(text, ':');
	if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")])
		return false;
	*number = (uint32_t)strtoul(colon + 1, NULL, 10);
	*colon = 0;
	return true;
}

/* Both a name ("get size") and a path may hold spaces. */
static char *space_before_script(char *text)
{
	static const char *const starts[] = {" /", " file:", " node:"};
	char *first = NULL;
	for (size_t i = 0; i < COUNT_OF(starts); i++) {
		char *found = strstr(text, starts[i]);
		if (found && (!first || found < first))
			first = found;
	}
	return first ? first : strrchr(text, ' ');
}

/* "fib-7-liftoff": the name of a WebAssembly function, its index and its tier. */
static bool split_wasm(char *name, struct source_frame *frame)
{
	char *tier = strrchr(name, '-'), *index = tier;
	if (!tier || (strcmp(tier, "-liftoff") != 0 && strcmp(tier, "-turbofan") != 0))
		return false;
	while (index > name && isdigit((unsigned char)index[-1]))
		index--;
	*(index < tier && index - 1 > name && index[-1] == '-' ? index - 1 : tier) = 0;
	*frame = (struct source_frame){.function = name, .language = LOG_LANGUAGE_JAVASCRIPT};
	return true;
}

/*
 * "JS:*fib /srv/app.js:3:13". The mark is the compiler's tier, after an o if the code is entered
 * in the middle of a loop. All tiers are one function.
 */
static bool split_v8(struct pool *pool, char *label, struct source_frame *frame)
{
	static const char *const tags[] = {
		"JS:", "LazyCompile:", "Function:", "Script:", "Eval:", "InterpretedFunction:"};
	char *name = NULL;
	for (size_t i = 0; i < COUNT_OF(tags) && !name; i++)
		name = after_prefix(label, tags[i]);
	uint32_t line, column;
	if (!name || !cut_number(name, &column))
		return name && split_wasm(name, frame);
	if (!cut_number(name, &line)) {
		line = column;
		column = 0;
	}
	name += name[0] == 'o' && (name[1] == '+' || name[1] == '*');
	name += strspn(name, "~^+*'");
	char *space = space_before_script(name);
	if (!space)
		return false;
	*space = 0;
	char *path = after_prefix(space + 1, "file://");
	path = path ? path : space + 1;
	frame->function =
		*name ? name : pool_format(pool, "(anonymous %s:%u)", basename(path), line);
	frame->file = *path ? path : NULL;
	frame->line = line;
	frame->column = column;
	frame->language = LOG_LANGUAGE_JAVASCRIPT;
	return true;
}

/* "py::Parser.parse:/srv/app.py". The prefix stays, to tell it from the interpreter's C. */
static bool split_python(char *label, struct source_frame *frame)
{
	char *name = after_prefix(label, "py::");
	char *colon = name ? strchr(name, ':') : NULL;
	if (!colon)
		return false;
	*colon = 0;
	*frame = (struct source_frame){
		.function = label, .file = colon + 1, .language = LOG_LANGUAGE_PYTHON};
	return true;
}

/* "long app.Main.fib(int)". As in C++, the return type would only push the name out of sight. */
static bool split_java(const char *label, struct source_frame *frame)
{
	size_t type = strcspn(label, " (:");
	if (!type || label[type] != ' ' || label[strlen(label) - 1] != ')')
		return false;
	const char *name = label + type + 1;
	size_t length = strcspn(name, " (:");
	if (name[length] != '(' || !memchr(name, '.', length))
		return false;
	*frame = (struct source_frame){.function = name, .language = LOG_LANGUAGE_JAVA};
	return true;
}

struct source_frame jit_frame(struct pool *pool, struct byte_span label)
{
	size_t size = label.size < MAX_LABEL ? label.size : MAX_LABEL;
	const char *whole = pool_string(pool, (const char *)label.data, size);
	char *parts = pool_string(pool, whole, size);
	struct source_frame frame = {0};
	if (split_v8(pool, parts, &frame) || split_python(parts, &frame) ||
	    split_java(whole, &frame))
		return frame;
	/* JITs that compile C++ or Rust, such as LLVM's and Wasmtime, write symbols. */
	const char *symbol = pool_string(pool, whole, symbol_base_length(whole));
	const char *demangled = demangle(pool, symbol);
	return demangled ? (struct source_frame){.function = demangled, .mangled = symbol}
			 : (struct source_frame){.function = whole};
}
