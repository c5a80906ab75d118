#include "profile/causes.h"

#include "abi/log_format.h"
#include "base/memory.h"

const struct cause_text cause_texts[CAUSES] = {
	[CAUSE_UNKNOWN] =
		{"unknown", UNATTRIBUTED_FRAME, "the log does not say why",
		 "threads that psamp did not see start (raw clone, libc's aio workers) have no samples; psym record -p sees those"},
	[CAUSE_LOCKSTEP] =
		{"lockstep", "[in step with the tick]",
		 "threads wake in step with the kernel's tick, so the timer engine would always meet the same code",
		 "allow perf events (psym doctor says how), and do not set PSAMP_ENGINE=timer"},
	[CAUSE_LOCKSTEP_SYSTEM] =
		{"lockstep-system", "[system time in step with the tick]",
		 "it is system time of threads that wake in step with the kernel's tick, or are preempted very often",
		 "only the tick sees system time from inside a process, so no setting helps; strace -c counts the calls"},
	[CAUSE_SWITCHES] =
		{"switches", "[sleeping and waking]",
		 "threads sleep very often, and no tick can meet the microseconds in which the kernel switches them",
		 "count it as system time of the calls that wait, such as epoll_wait; fewer sleeps save it"},
	[CAUSE_SIGNAL_BLOCKED] =
		{"signal-blocked", "[signal blocked]",
		 "the program ran with the recorder's signal blocked, as in a handler on an alternate stack",
		 "psym record -p samples from outside, without a signal"},
	[CAUSE_RECORDER] = {"recorder", "[recorder]", "it is psamp's own work of taking samples",
			    "lower PSAMP_FREQ"},
	[CAUSE_SAVING_NAMES] =
		{"saving-names", "[saving names]",
		 "psamp was saving the names of the program's functions",
		 "that is done once for each folder; PSAMP_SAVE_NAMES=off spares it"},
	[CAUSE_WATCHER] = {"watcher", "[wall watcher]",
			   "it is the thread that psamp adds for -e wall, and not the program's",
			   "lower PSAMP_FREQ, or record cpu without wall"},
	[CAUSE_THREAD_START] =
		{"thread-start", "[start of thread]",
		 "threads ran before their perf events began to sample",
		 "that is a few milliseconds for each thread; PSAMP_ENGINE=perf samples from the start"},
	[CAUSE_THREAD_END] =
		{"thread-end", "[end of thread]", "threads ended before their next sample",
		 "that is a few ticks for each thread, and weighs less in a longer run"},
	[CAUSE_NO_SAMPLER] =
		{"no-sampler", "[no timer or event]",
		 "a limit or the program's sandbox left threads with neither a timer nor a perf event",
		 "raise ulimit -i and ulimit -l; psym record -p samples a sandboxed process from outside"},
	[CAUSE_LATE_SIGNAL] =
		{"late-signal", "[late signal]",
		 "gVisor delivered the timer's signal too late to show where the time went, as in a call that sleeps",
		 "code that runs just after a wake-up may have too small a share; record outside gVisor to check"},
	[CAUSE_TIMER_OFF] =
		{"timer-off", "[timer off]",
		 "there are no perf events, and on this kernel a timer could interrupt the program's system calls",
		 "PSAMP_ENGINE=timer samples all the same, if the program can cope with EINTR"},
	[CAUSE_START_UP] =
		{"start-up", "[before the recorder started]",
		 "exec, the dynamic loader and early constructors run before the recorder",
		 "--callees '[unattributed]' has it by command; LD_DEBUG=statistics times the loader"},
	[CAUSE_SHORT_PROCESS] = {"short-process", "[short process]",
				 "processes ended within a few samples of their start",
				 "--callees '[unattributed]' has it by command"},
	[CAUSE_CHILDREN] =
		{"children", "[children outside their logs]",
		 "it is in children that left no log, or in the kernel as children exited",
		 "static and setuid programs leave no log, nor do those that lose LD_PRELOAD: psym doctor checks a program"},
	[CAUSE_LOST] = {"lost", "[lost samples]", "its samples were lost",
			"the warning about lost samples says why"},
	[CAUSE_DAMAGE] = {"damaged", "[damaged log]", "its samples lie behind damage in a log",
			  "if this is a copy, copy the recording again"},
	[CAUSE_SANDBOX] = {"sandboxed", "[sandboxed]",
			   "sampling stopped for the program's own seccomp filter",
			   "switch its sandbox off while you profile it, or use psym record -p"},
};

enum cause cause_of_record(uint64_t logged)
{
	static const enum cause causes[] = {
		[LOG_UNPLACED_LOCKSTEP] = CAUSE_LOCKSTEP,
		[LOG_UNPLACED_LOCKSTEP_SYSTEM] = CAUSE_LOCKSTEP_SYSTEM,
		[LOG_UNPLACED_SIGNAL_BLOCKED] = CAUSE_SIGNAL_BLOCKED,
		[LOG_UNPLACED_RECORDER] = CAUSE_RECORDER,
		[LOG_UNPLACED_SAVING_NAMES] = CAUSE_SAVING_NAMES,
		[LOG_UNPLACED_WATCHER] = CAUSE_WATCHER,
		[LOG_UNPLACED_THREAD_END] = CAUSE_THREAD_END,
		[LOG_UNPLACED_THREAD_ENDS] = CAUSE_THREAD_END,
		[LOG_UNPLACED_NO_SAMPLER] = CAUSE_NO_SAMPLER,
		[LOG_UNPLACED_LOST] = CAUSE_LOST,
		[LOG_UNPLACED_THREAD_START] = CAUSE_THREAD_START,
		[LOG_UNPLACED_LATE_SIGNAL] = CAUSE_LATE_SIGNAL,
		[LOG_UNPLACED_TIMER_OFF] = CAUSE_TIMER_OFF,
	};
	return logged < COUNT_OF(causes) ? causes[logged] : CAUSE_UNKNOWN;
}
