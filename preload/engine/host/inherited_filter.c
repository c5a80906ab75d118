#include "engine/host/inherited_filter.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/sandbox.h"
#include "engine/sample_signal.h"
#include "self/process.h"

/* Each fails harmlessly when all of its arguments are -1. The likeliest to kill come last. */
static const long tried[] = {
	SYS_getrusage,	  SYS_uname,	       SYS_prlimit64,
	SYS_sigaltstack,  SYS_getcwd,	       SYS_readlinkat,
	SYS_mkdirat,	  SYS_renameat,	       SYS_unlinkat,
	SYS_fstat,	  SYS_ftruncate,       SYS_lseek,
	SYS_pread64,	  SYS_pwrite64,	       SYS_sendfile,
	SYS_mremap,	  SYS_madvise,	       SYS_tgkill,
	SYS_fcntl,	  SYS_clock_getres,    SYS_clock_nanosleep,
	SYS_timer_create, SYS_timer_settime,   SYS_timer_delete,
	SYS_getdents64,	  SYS_fchmod,	       SYS_fchown,
	SYS_close_range,  SYS_flock,	       SYS_utimensat,
	SYS_statfs,	  SYS_linkat,	       SYS_sched_getscheduler,
	SYS_ioctl,	  SYS_perf_event_open,
};

/* Made without a trial, or by the trial itself. */
static const long needed[] = {
	SYS_prctl,	  SYS_clone,	     SYS_wait4,	     SYS_getpid,       SYS_getppid,
	SYS_gettid,	  SYS_geteuid,	     SYS_futex,	     SYS_rt_sigaction, SYS_rt_sigprocmask,
	SYS_rt_sigreturn, SYS_exit,	     SYS_exit_group, SYS_openat,       SYS_write,
	SYS_newfstatat,	  SYS_clock_gettime,
};

static void try_from(volatile size_t *next)
{
	sys(SYS_prctl, PR_SET_DUMPABLE, 0);
	for (; *next < COUNT_OF(tried); ++*next)
		sys(tried[*next], -1, -1, -1, -1, -1, -1);
	sys(SYS_exit_group, 0);
}

static void try_all(volatile size_t *next)
{
	while (*next < COUNT_OF(tried)) {
		/* A child without an exit signal goes unnoticed. */
		long child = sys(SYS_clone, 0);
		if (!child)
			try_from(next);
		if (child < 0 || sys(SYS_wait4, child, NULL, __WALL) < 0)
			return;
		if (*next < COUNT_OF(tried))
			sandbox_forbid(tried[(*next)++]);
	}
}

void inherited_filter_probe(void)
{
	uint64_t mask;
	process.inherited_filter = sys(SYS_prctl, PR_GET_SECCOMP) > 0;
	if (!process.inherited_filter || !mask_block_all(&mask))
		return;
	long page = sys(SYS_mmap, 0, SMALL_PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			-1);
	size_t done = 0;
	if (!sys_failed(page)) {
		try_all((size_t *)page);
		done = *(size_t *)page;
		sys(SYS_munmap, page, SMALL_PAGE);
	}
	if (done < COUNT_OF(tried))
		sandbox_forbid(SYS_perf_event_open);
	mask_restore(mask);
}

bool inherited_filter_would_kill(void)
{
	for (size_t i = 0; sandbox_is_active && i < COUNT_OF(needed); i++)
		if (sandbox_refusal(needed[i],
				    (long[6]){needed[i] == SYS_prctl ? PR_GET_SECCOMP : 0}) ==
		    SANDBOX_FATAL)
			return true;
	return false;
}
