/* What depends on the processor. Each arch_*.c implements all of it. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

enum { MAX_REGISTERS = 32 };

/* The registers of one frame. Most steps need only the named ones. */
struct registers {
	uint64_t pc, sp, fp;
	uint64_t link;	/* where calls leave the return address; 0 if unknown or there is none */
	uint64_t known; /* a bit for each valid entry of other */
	uint64_t other[MAX_REGISTERS]; /* by libunwind's number */
};

/* The named ones alone. */
struct position {
	uint64_t pc, sp, fp, link;
};

struct arch {
	uint16_t machine;
	const char *libunwind;	     /* its file name */
	const char *multiarch;	     /* Debian's name for the library folder */
	unsigned safe_timers_since;  /* the Linux version with POSIX_CPU_TIMERS_TASK_WORK, as 510 */
	uint32_t audit_arch;	     /* what a seccomp filter sees */
	uint64_t perf_register_mask; /* for sample_regs_user */
	unsigned register_count;     /* libunwind's general registers */
	unsigned sp_column, fp_column, return_column; /* in CFI */
	unsigned relative_relocation;		      /* R_*_RELATIVE */
	unsigned symbol_relocations[3];
	bool locals_lie_above_fp;	/* so that a frame pointer does not give the caller's sp */
	bool libc_keeps_fp;		/* and so ends each thread's chain of them with 0 */
	bool libc_returns_from_signals; /* else the kernel has the code for that */
	unsigned
		signal_registers_offset; /* from the sp at that code to the interrupted registers */
};

extern const struct arch arch;

/* Returns the kernel's answer: -errno on failure. */
long arch_syscall(long number, long a, long b, long c, long d, long e, long f);

/* Starts a task that runs function(argument) on the stack below stack_top and then exits. With
 * CLONE_SETTLS, argument is its thread pointer too. */
long arch_clone(unsigned long flags, void *stack_top, int *tid, void (*function)(void *),
		void *argument);

void arch_call_on_stack(void *argument, void (*function)(void *), void *stack_top);

/* Whether a tracer stops this thread after each instruction. */
bool arch_is_single_stepped(void);

void arch_registers_from_context(struct registers *registers, const ucontext_t *context);
struct position arch_context_position(const ucontext_t *context);

/* values holds the registers of perf_register_mask, in the kernel's order. */
void arch_registers_from_perf(struct registers *registers, const uint64_t *values);

/* values holds the register_count + 1 words at signal_registers_offset. */
void arch_registers_from_signal(struct registers *registers, const uint64_t *values);

/* The named field that libunwind's register number stands for; NULL if it is among the others. */
uint64_t *arch_named_register(struct registers *registers, int number);

/* Removes what pointer authentication has added to a return address. */
uint64_t arch_strip_address(uint64_t address);

/* The return address of a function that makecontext starts, or 0. Calls libc: for start-up.  */
uint64_t arch_context_root(bool has_seccomp_filter);

enum { ARCH_CODE_BYTES = 8 };

/* Whether this is the code to which a signal's handler returns. */
bool arch_is_signal_return(const uint8_t code[ARCH_CODE_BYTES]);

/*
 * For code without CFI, given the instructions at its pc: if they show that fp does not point at
 * this frame, the frame's size in words, with the return address last. A size of 0 says that it is
 * in the link register. Else -1.
 */
int arch_frameless_words(const uint8_t code[ARCH_CODE_BYTES], bool interrupted);

enum { ARCH_CALL_BYTES = 5 };

/*
 * Whether the call that ends at return_addr has come to the end of code without setting up a frame.
 * code holds the size bytes before pc.
 */
bool arch_is_frameless_leaf(const uint8_t call[ARCH_CALL_BYTES], uint64_t return_addr,
			    const uint8_t *code, size_t size, uint64_t pc);

enum { ARCH_SYSCALL_CODE_BYTES = 48, NO_SYSCALL = -2, UNKNOWN_SYSCALL = -1 };

/* The number of the system call that has just returned, given the size bytes before the pc. */
long arch_finished_syscall(const ucontext_t *context, const uint8_t *code, size_t size,
			   bool (*is_readable)(const void *start, size_t size));

/* Whether the thread may be returning from a page fault. */
bool arch_may_be_in_fault(const ucontext_t *context, bool user_time_grew);
