#include "capture/unwind/cfi.h"

#include "base/lock.h"
#include "base/sys.h"
#include "self/libunwind_copy.h"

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
	const struct module *module;
	struct registers registers;
	struct stack_memory *memory; /* NULL while learning */
	struct cfi_function function;
	bool has_cfi, lacked_register, is_signal_frame, was_guessed;
	int result;
	struct registers caller;
};

static struct lock lock;
static struct libunwind library;
static _Atomic enum { UNTRIED, LOADED_WELL, MISSING } state;

static int find_proc_info(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info,
			  int need_unwind_info, void *argument)
{
	enum { VERSION = 1, UDATA4 = 0x03, SDATA4 = 0x0b, DATA_RELATIVE = 0x30 };
	struct step *step = argument;
	const struct module *module = step->module;
	const struct {
		uint8_t version, pointer_encoding, count_encoding, table_encoding;
		uint32_t eh_frame, count;
	} *header = (const void *)module->frame_table;
	/* Never UNW_ENOINFO, on which libunwind would guess. */
	if (!module_covers(module, module->frame_table, PF_R) || header->version != VERSION ||
	    (header->pointer_encoding & 7) != UDATA4 || header->count_encoding != UDATA4 ||
	    header->table_encoding != (DATA_RELATIVE | SDATA4))
		return -UNW_EINVAL;
	unw_dyn_info_t table = {
		.start_ip = module->start,
		.end_ip = module->start + module->size,
		.format = UNW_INFO_FORMAT_REMOTE_TABLE,
		.u.rti = {.segbase = module->frame_table,
			  .table_len = header->count,
			  .table_data = module->frame_table + sizeof *header},
	};
	int result = library.search_table(space, ip, &table, info, need_unwind_info, step);
	step->has_cfi |= result >= 0;
	if (result >= 0 && need_unwind_info && info->unwind_info) {
		step->function.instructions = *(const struct cfi_instructions *)info->unwind_info;
		step->function.code = (struct code_span){info->start_ip, info->end_ip};
	}
	return result < 0 ? -UNW_EINVAL : result;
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
	uint64_t word = address & -8;
	if (write)
		return -UNW_EINVAL;
	/* Some ports look at the code: first for a signal's return, then to guess if CFI fails. */
	if (address == step->registers.pc) {
		step->was_guessed |= step->has_cfi;
		*value = 0;
		return 0;
	}
	/* Tables are read in words, which may jut out of their segment but not of its page. */
	if (word == address && (module_covers(step->module, word, PF_R) ||
				module_covers(step->module, word + 7, PF_R))) {
		*value = arch_cfi_word((const uint64_t *)word, step->function.instructions.start,
				       step->function.instructions.end);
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

static bool load_once(void)
{
	static unw_accessors_t accessors = {
		.find_proc_info = find_proc_info,
		.put_unwind_info = put_unwind_info,
		.get_dyn_info_list_addr = no_dynamic_info,
		.access_mem = access_memory,
		.access_reg = access_register,
		.access_fpreg = no_float_register,
	};
	if (state == UNTRIED) {
		/* A process at its limit of threads may have room for our helper later. */
		long error = libunwind_load(&library, &accessors);
		state = !error ? LOADED_WELL : error == -EAGAIN ? UNTRIED : MISSING;
	}
	return state == LOADED_WELL;
}

bool cfi_is_available(void)
{
	if (state != UNTRIED || !lock_wait(&lock))
		return state != MISSING;
	bool is_loaded = load_once();
	lock_release(&lock);
	return is_loaded;
}

bool cfi_is_missing(void)
{
	return state == MISSING;
}

static void step_once(void *argument)
{
	struct step *step = argument;
	unw_cursor_t cursor;
	if ((step->result = library.init_remote(&cursor, library.space, step)) < 0)
		return;
	step->result = library.step(&cursor);
	if (step->was_guessed)
		step->result = -UNW_EBADFRAME;
	step->is_signal_frame = step->has_cfi && library.is_signal_frame(&cursor) > 0;
	if (step->result < 0 || !step->has_cfi)
		return;
	library.get_reg(&cursor, UNW_REG_IP, &step->caller.pc);
	step->caller.fp = step->registers.fp;
	for (unsigned number = 0; number < arch.register_count; number++) {
		uint64_t *named = arch_named_register(&step->caller, number), value;
		if ((!named && !step->memory) || library.get_reg(&cursor, number, &value) < 0)
			continue;
		*(named ?: &step->caller.other[number]) = value;
		step->caller.known |= 1ull << number;
	}
}

static bool run_step(struct step *step)
{
	if (!lock_wait(&lock))
		return false;
	if (!load_once() || !libunwind_guarded(step_once, step))
		step->result = -UNW_EUNSPEC;
	bool is_final = state != UNTRIED;
	lock_release(&lock);
	return is_final;
}

/* The slot from which value was loaded, 0 if it is unchanged, or else one that fits no rule. */
static int64_t slot_of(uint64_t value, uint64_t unchanged, uint64_t cfa)
{
	int64_t offset = value - LOADED - cfa;
	return value == unchanged ? 0 : offset && offset % 8 == 0 ? offset / 8 : INT32_MAX;
}

union rule cfi_learn_rule(const struct module *module, uint64_t runtime_addr,
			  struct cfi_function *function)
{
	*function = (struct cfi_function){0};
	struct step step = {
		.module = module,
		.registers = {.pc = runtime_addr, .sp = SP_TAG, .fp = FP_TAG, .link = LINK_TAG}};
	if (!run_step(&step))
		return (union rule){.kind = RULE_UNKNOWN};
	if (!step.has_cfi || step.is_signal_frame)
		return (union rule){.kind = step.has_cfi ? RULE_SIGNAL : RULE_NO_CFI};
	if (step.result <= 0)
		return (union rule){.kind = step.result ? RULE_COMPLEX : RULE_OUTERMOST};

	uint64_t cfa = step.caller.sp;
	bool from_sp = cfa < FP_TAG - SP_TAG / 2;
	union rule rule = rule_from(
		from_sp ? RULE_FROM_SP : RULE_FROM_FP, cfa - (from_sp ? SP_TAG : FP_TAG),
		slot_of(step.caller.pc, LINK_TAG, cfa), slot_of(step.caller.fp, FP_TAG, cfa));
	const struct cfi_instructions *all = &step.function.instructions;
	if (rule.kind != RULE_COMPLEX && module_holds(module, all->common_start, all->common_end) &&
	    module_holds(module, all->start, all->end))
		*function = step.function;
	return rule;
}

enum step_result cfi_step(const struct module *module, uint64_t runtime_addr,
			  struct registers *registers, struct stack_memory *memory)
{
	struct step step = {.module = module, .registers = *registers, .memory = memory};
	bool missed = memory->missed;
	step.registers.pc = runtime_addr;
	if (!run_step(&step) || !step.has_cfi)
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

void cfi_after_fork(void)
{
	/* The library's own state may be half changed: take a fresh copy. */
	if (lock_reset(&lock))
		state = UNTRIED;
}
