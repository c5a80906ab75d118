#include "capture/unwind/stack_memory.h"

#include "base/sys.h"

/* An sp farther than this below what is verified is taken to be on another stack. */
enum { LARGEST_LEAP = 1 << 20 };

/* libc's own frames lie there, and above them the arguments or the thread's descriptor. */
enum { ALWAYS_ABOVE_TOP = 256 };

__attribute__((cold, noinline)) static void verify_down_to(struct stack_bounds *bounds, uint64_t sp)
{
	if (!bounds->verified)
		bounds->verified = bounds->top & -SMALL_PAGE;
	if (sp < bounds->floor || bounds->verified - sp > LARGEST_LEAP)
		return;
	while (bounds->verified > sp && !bounds->floor) {
		if (page_is_readable(bounds->verified - SMALL_PAGE))
			bounds->verified -= SMALL_PAGE;
		else
			bounds->floor = bounds->verified;
	}
}

__attribute__((hot)) uint64_t stack_bounds_end(struct stack_bounds *bounds, uint64_t sp)
{
	if (sp >= bounds->top)
		return sp;
	if (sp < bounds->verified || !bounds->verified)
		verify_down_to(bounds, sp);
	return sp >= bounds->verified ? round_up(bounds->top + ALWAYS_ABOVE_TOP, SMALL_PAGE) : sp;
}

void stack_memory_in_place(struct stack_memory *memory, struct target *target,
			   struct stack_bounds *bounds, uint64_t sp)
{
	*memory = (struct stack_memory){.target = target,
					.start = sp,
					.size = stack_bounds_end(bounds, sp) - sp,
					.mask = UINT64_MAX,
					.top = bounds->top};
}

static bool read_target(void *target, uint64_t address, void *buffer, size_t size)
{
	return target_read(target, address, buffer, size);
}

void stack_memory_of(struct stack_memory *memory, struct target *target, uint64_t top)
{
	*memory = (struct stack_memory){.target = target,
					.top = top,
					.fetch = read_target,
					.source = target,
					.is_copy = true};
}

void stack_memory_in_ring(struct stack_memory *memory, struct target *target, uint64_t top,
			  uint64_t sp, uint64_t size, const void *ring, uint64_t ring_size,
			  uint64_t offset)
{
	*memory = (struct stack_memory){.target = target,
					.start = sp,
					.size = sp & 7 ? 0 : size & -8,
					.base = (uint64_t)ring,
					.shift = offset - sp,
					.mask = ring_size - 1,
					.top = top,
					.is_copy = true};
}

bool stack_memory_can_read(struct stack_memory *memory, uint64_t address)
{
	uint64_t page = address & -SMALL_PAGE;
	if (!page || (page != memory->checked_page && !target_can_read(memory->target, page)))
		return false;
	memory->checked_page = page;
	return true;
}

bool stack_memory_read_slowly(struct stack_memory *memory, uint64_t address, uint64_t *value)
{
	if (memory->fetch)
		return !(address & 7) &&
		       memory->fetch(memory->source, address, value, sizeof *value);
	memory->missed |= memory->is_copy;
	if (memory->is_copy || address & 7 || !stack_memory_can_read(memory, address))
		return false;
	*value = *(const uint64_t *)address;
	return true;
}
