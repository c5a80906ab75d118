#include "capture/unwind/cfi_step.h"

#include <string.h>

#include "capture/unwind/fde.h"
#include "capture/unwind/fde_copy.h"

/*
 * To learn a rule, we step a frame whose sp, fp and link register hold tags that no address has,
 * and whose stack returns each slot's own address with a mark. The results spell out the rule.
 */
#define TAG(n) ((uint64_t)(n) << 58)
#define SP_TAG TAG(1)
#define FP_TAG TAG(2)
#define LINK_TAG TAG(3)
#define LOADED TAG(4)

struct step {
	const struct libunwind *library;
	const struct cfi_function *function;
	struct registers registers;
	const struct module *module; /* these two are NULL while learning */
	struct stack_memory *memory;
	bool has_cfi, lacked_register, was_guessed;
	int result;
	struct registers caller;
};

static int find_proc_info(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info,
			  int need_unwind_info, void *argument)
{
	(void)space;
	struct step *step = argument;
	/* Never UNW_ENOINFO, on which libunwind would guess. */
	if (ip < step->function->code.start || ip >= step->function->code.end ||
	    fde_copy_describe(step->library, step->function, info, need_unwind_info, step) < 0)
		return -UNW_EINVAL;
	step->has_cfi = true;
	return 0;
}

static void put_unwind_info(unw_addr_space_t space, unw_proc_info_t *info, void *argument)
{
	(void)space, (void)info, (void)argument;
}

static int no_dynamic_info(unw_addr_space_t space, unw_word_t *list, void *argument)
{
	(void)space, (void)list, (void)argument;
	return -UNW_ENOINFO;
}

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
			 void *argument)
{
	(void)space;
	struct step *step = argument;
	if (write)
		return -UNW_EINVAL;
	/* Some ports look at the code: first for a signal's return, then to guess if CFI fails. */
	if (address == step->registers.pc) {
		step->was_guessed |= step->has_cfi;
		*value = 0;
		return 0;
	}
	if (fde_copy_read(step->library, address, value))
		return 0;
	/* An expression may read the module's code or constants. */
	const uint8_t *bytes = step->module ? module_bytes(step->module, address, 8) : NULL;
	if (bytes && !module_covers(step->module, address, PF_W)) {
		memcpy(value, bytes, sizeof *value);
		return 0;
	}
	if (step->memory)
		return stack_memory_read(step->memory, address, value) ? 0 : -UNW_EINVAL;
	*value = address + LOADED;
	return address > SP_TAG / 2 && address < LINK_TAG - SP_TAG / 2 ? 0 : -UNW_EINVAL;
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
			   int write, void *argument)
{
	(void)space;
	struct step *step = argument;
	const uint64_t *named = arch_named_register(&step->registers, number);
	bool known = (unsigned)number < arch.register_count && step->registers.known >> number & 1;
	step->lacked_register |= !named && !known;
	if (write || (!named && !known))
		return -UNW_EBADREG;
	*value = named ? *named : step->registers.other[number];
	return 0;
}

static int no_float_register(unw_addr_space_t space, unw_regnum_t number, unw_fpreg_t *value,
			     int write, void *argument)
{
	(void)space, (void)number, (void)value, (void)write, (void)argument;
	return -UNW_EBADREG;
}

static const struct libunwind *lock_library(const struct target *target)
{
	static const unw_accessors_t accessors = {
		.find_proc_info = find_proc_info,
		.put_unwind_info = put_unwind_info,
		.get_dyn_info_list_addr = no_dynamic_info,
		.access_mem = access_memory,
		.access_reg = access_register,
		.access_fpreg = no_float_register,
	};
	return libunwind_lock(&(struct libunwind_source){target->recorder_cwd,
							 target->recorder_path, target->page_size,
							 target->ops->with_fds, &accessors});
}

bool cfi_load_libunwind(const struct target *target)
{
	if (!lock_library(target))
		return false;
	libunwind_unlock();
	return true;
}

static void step_once(void *argument)
{
	struct step *step = argument;
	const struct libunwind *library = step->library;
	unw_cursor_t cursor;
	if ((step->result = library->init_remote(&cursor, library->space, step)) < 0)
		return;
	step->result = library->step(&cursor);
	if (step->was_guessed)
		step->result = -UNW_EBADFRAME;
	if (step->result < 0 || !step->has_cfi)
		return;
	library->get_reg(&cursor, UNW_REG_IP, &step->caller.pc);
	step->caller.fp = step->registers.fp;
	for (unsigned number = 0; number < arch.register_count; number++) {
		uint64_t *named = arch_named_register(&step->caller, number), value;
		if ((!named && !step->memory) || library->get_reg(&cursor, number, &value) < 0)
			continue;
		*(named ?: &step->caller.other[number]) = value;
		step->caller.known |= 1ull << number;
	}
}

/* Returns false if the library cannot be had just now. */
static bool run_step(const struct target *target, struct step *step)
{
	step->result = -UNW_EUNSPEC;
	if (!(step->library = lock_library(target)))
		return libunwind_is_missing();
	if (fde_copy_make(step->library, step->function) && !libunwind_guarded(step_once, step))
		step->result = -UNW_EUNSPEC;
	libunwind_unlock();
	if (!step->has_cfi)
		step->result = -UNW_EUNSPEC;
	return true;
}

/* The slot from which value was loaded, 0 if it is unchanged, or else one that fits no rule. */
static int64_t slot_of(uint64_t value, uint64_t unchanged, uint64_t cfa)
{
	int64_t offset = value - LOADED - cfa;
	return value == unchanged ? 0 : offset && offset % 8 == 0 ? offset / 8 : INT32_MAX;
}

union rule cfi_learn_rule(const struct target *target, const struct cfi_function *function,
			  uint64_t runtime_addr)
{
	struct step step = {
		.function = function,
		.registers = {.pc = runtime_addr, .sp = SP_TAG, .fp = FP_TAG, .link = LINK_TAG}};
	if (!run_step(target, &step))
		return (union rule){.kind = RULE_UNKNOWN};
	if (step.result <= 0)
		return (union rule){.kind = step.result ? RULE_COMPLEX : RULE_OUTERMOST};

	uint64_t cfa = step.caller.sp;
	bool from_sp = cfa < FP_TAG - SP_TAG / 2;
	return rule_from(from_sp ? RULE_FROM_SP : RULE_FROM_FP, cfa - (from_sp ? SP_TAG : FP_TAG),
			 slot_of(step.caller.pc, LINK_TAG, cfa),
			 slot_of(step.caller.fp, FP_TAG, cfa));
}

enum step_result cfi_step(const struct module *module, uint64_t runtime_addr,
			  struct registers *registers, struct stack_memory *memory)
{
	struct cfi_function function;
	struct step step = {
		.function = &function, .module = module, .registers = *registers, .memory = memory};
	bool missed = memory->missed;
	step.registers.pc = runtime_addr;
	if (!fde_find(module, runtime_addr, &function) || !run_step(memory->target, &step))
		return STEP_FAILED;
	if (step.result < 0)
		return step.lacked_register ? STEP_NEEDS_REGISTERS : STEP_FAILED;
	/* A register that an epilogue has popped lies below the copy, and is not missed. */
	memory->missed = missed;
	*registers = step.caller;
	registers->pc = arch_strip_address(registers->pc);
	registers->link = 0;
	return step.result ? STEP_DONE : STEP_OUTERMOST;
}
