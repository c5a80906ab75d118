#include "symbols/elf/cancellation.h"

#include <sys/param.h>

#include "symbols/elf/direct_calls.h"

enum { STUB_SIZE = 64, HELPER_SIZE = 512 };

static struct byte_span code_at(struct elf_file *file, uint64_t elf_addr, uint64_t size)
{
	struct byte_span code = elf_file_bytes_at(file, elf_addr);
	code.size = MIN(code.size, size);
	return code;
}

/* The stub is written in assembly: it loads the thread's flags, and ends like this. */
static bool is_stub(struct elf_file *file, uint64_t elf_addr)
{
	/* mov (%rdi), %eax ... mov %r11, 8(%rsp); syscall; ret */
	static const char x86_start[] = "\x8b\x07";
	static const char x86_end[] = "\x4c\x89\x5c\x24\x08\x0f\x05\xc3";
	/* ldr w0, [x0] ... mov x5, x7; svc 0; ret */
	static const char arm_start[] = "\x00\x00\x40\xb9";
	static const char arm_end[] = "\xe5\x03\x07\xaa\x01\x00\x00\xd4\xc0\x03\x5f\xd6";
	enum { LANDING_PAD = 4 }; /* endbr64 or bti */
	struct byte_span code = code_at(file, elf_addr, STUB_SIZE);
#define HOLDS(within, bytes) memmem(code.data, MIN(code.size, within), bytes, sizeof(bytes) - 1)
#define MATCHES(start, end) (HOLDS(LANDING_PAD + sizeof(start) - 1, start) && HOLDS(STUB_SIZE, end))
	return code.size && (file->machine == EM_X86_64 ? MATCHES(x86_start, x86_end)
							: MATCHES(arm_start, arm_end));
}

/*
 * __internal_syscall_cancel calls the stub. __syscall_cancel calls the former, as some wrappers do
 * too, but it alone comes right after it. musl has only the stub and its one caller.
 */
static bool calls_stub(struct elf_file *file, uint64_t start, uint64_t size, bool or_previous)
{
	uint64_t target;
	for (struct call_search calls = {file->machine, code_at(file, start, size), start, 0};
	     next_direct_call(&calls, &target);)
		if (is_stub(file, target) ||
		    (or_previous && target < start && start - target <= HELPER_SIZE &&
		     calls_stub(file, target, start - target, false)))
			return true;
	return false;
}

void name_cancellation_helpers(struct batch *batch, const struct module_files *files)
{
	const char *name = basename(files->module->path);
	bool is_glibc = !strcmp(name, "libc.so.6");
	if (!files->code || !(is_glibc || !strncmp(name, "ld-musl-", strlen("ld-musl-"))))
		return;
	uint64_t start = 0;
	bool is_helper = false;
	for (size_t i = 0; i < batch->count; i++) {
		struct code_range *code = &batch->infos[i].code;
		if (code->kind != CODE_UNNAMED || code->size > HELPER_SIZE)
			continue;
		if (code->start != start)
			is_helper = is_stub(files->code, code->start) ||
				    calls_stub(files->code, code->start, code->size, is_glibc);
		start = code->start;
		if (is_helper)
			*code = (struct code_range){CODE_SYMBOL, CANCELLATION_HELPER, start,
						    .size = code->size};
	}
}
