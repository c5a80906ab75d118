#include "self/process.h"

#include <string.h>
#include <sys/utsname.h>

#include "base/elf_image.h"
#include "base/sys.h"
#include "base/text.h"

struct process process = {.first_cwd = "."};

void process_begin(void)
{
	process.pid = sys(SYS_getpid);
	process.parent_pid = sys(SYS_getppid);
	process.start_ns = clock_ns(CLOCK_MONOTONIC);
	process.start_realtime_ns = clock_ns(CLOCK_REALTIME);
	process.cpu_at_start_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	process.random = hash_mix(process.random ^ process.pid, process.start_realtime_ns);
}

uint64_t process_period_ns(void)
{
	return NS_PER_S / process.settings.frequency;
}

static unsigned kernel_version;
static bool is_in_gvisor;

static void identify_kernel(void)
{
	struct utsname system = {0};
	if (kernel_version || sys(SYS_uname, &system) < 0)
		return;
	const char *at = system.release;
	unsigned major = text_number(&at, 10);
	at += *at == '.';
	kernel_version = 100 * major + text_number(&at, 10);
	/* Its release has changed over the years, but this has not. */
	is_in_gvisor = !strcmp(system.version, "#1 SMP Sun Jan 10 15:06:54 PST 2016");
}

unsigned process_kernel_version(void)
{
	identify_kernel();
	return kernel_version;
}

bool process_is_in_gvisor(void)
{
	identify_kernel();
	return is_in_gvisor;
}

static atomic_bool clock_is_chosen;

void process_avoid_vdso_clock(void)
{
	clock_is_chosen = true;
	vdso_clock_gettime = NULL;
}

void process_find_vdso_clock(void)
{
	if (clock_is_chosen || !process.vdso)
		return;
	clock_is_chosen = true;
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)process.vdso;
	const Elf64_Phdr *headers = (const Elf64_Phdr *)(process.vdso + header->e_phoff);
	struct elf_image image = {.headers = headers, .header_count = header->e_phnum};
	uint64_t bias = process.vdso - elf_segment(&image, PT_LOAD)->p_vaddr;
	const Elf64_Dyn *dynamic =
		(const Elf64_Dyn *)(bias + elf_segment(&image, PT_DYNAMIC)->p_vaddr);
	vdso_clock_gettime = elf_function(dynamic, bias, "__vdso_clock_gettime")
				     ?: elf_function(dynamic, bias, "__kernel_clock_gettime");
}

bool process_wants_event(const char *name)
{
	return event_list_find(process.settings.events, name, strlen(name)) >= 0;
}

bool process_is_ours(void)
{
	/* A sandbox that forbids the question hardly allows new processes. */
	long pid = sys(SYS_getpid);
	return pid == process.pid || (pid < 0 && process.pid);
}
