/* Interferes with the saving of names, by seccomp filters that the recorder does not see. */
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>

#include "scenario.h"

/* The action applies if the third argument has one of these bits, or always if there are none. */
static void filter(unsigned number, unsigned bits, unsigned action)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
		BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, bits, 0, bits != 0),
		BPF_STMT(BPF_RET | BPF_K, action),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	int (*call_prctl)(int, ...) = dlsym(dlopen("libc.so.6", RTLD_NOW), "prctl");
	REQUIRE(!call_prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) && !call_prctl(PR_SET_DUMPABLE, 0));
	REQUIRE(!call_prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
			    &(struct sock_fprog){sizeof code / sizeof *code, code}));
}

static void refuse_tmpfile(void)
{
	filter(SYS_openat, O_TMPFILE & ~O_DIRECTORY, SECCOMP_RET_ERRNO | EOPNOTSUPP);
}

/* Before it changes its root, the recorder saves all names, the program's first. */
static void save_names(void)
{
	REQUIRE(chroot("missing"));
}

static void is_killed(void)
{
	filter(SYS_sendfile, 0, SECCOMP_RET_KILL_PROCESS);
	filter(SYS_pwrite64, 0, SECCOMP_RET_KILL_PROCESS);
	save_names();
}

static void is_killed_without_tmpfile(void)
{
	refuse_tmpfile();
	is_killed();
}

static void lacks_tmpfile(void)
{
	refuse_tmpfile();
	save_names();
	work(200);
}

static void lacks_links(void)
{
	filter(SYS_linkat, 0, SECCOMP_RET_ERRNO | EPERM);
	work(200);
}

SCENARIOS(SCENARIO(is_killed), SCENARIO(is_killed_without_tmpfile), SCENARIO(lacks_tmpfile),
	  SCENARIO(lacks_links))
