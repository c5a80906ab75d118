#include "capture/modules/remapped_code.h"

#include "base/sys.h"
#include "capture/modules/mappings.h"

#define FIRST_PAUSE_NS (100 * NS_PER_MS)
#define LONGEST_PAUSE_NS (10 * NS_PER_S)

uint64_t remapped_code_origin(const struct target *target, uint64_t runtime_addr)
{
	const struct remapped_code *all = target->remapped;
	for (size_t i = 0, count = all ? all->count : 0; i < count; i++) {
		const struct remapped_range *copy = &all->copies[i];
		if (runtime_addr - copy->start < copy->size && !copy->is_gone)
			return runtime_addr - copy->start + copy->origin;
	}
	return runtime_addr;
}

/* By inode alone: overlayfs gives stat and the list of mappings different devices. */
static uint64_t origin_of(const struct target *target, const struct mapping *mapping)
{
	const struct module *module;
	for (size_t i = 0; mapping->inode && (module = modules_at(target, i)); i++) {
		if (!module->permanent || module->inode != mapping->inode ||
		    mapping->start - module->start < module->size)
			continue;
		for (const struct module_load *load = module->loads;
		     load < module->loads + module->load_count; load++) {
			uint64_t within = mapping->file_offset - load->file_offset;
			if (load->flags & PF_X && within < load->size)
				return module->bias + load->elf_addr + within;
		}
	}
	return 0;
}

static void note_mapping(void *context, const struct mapping *mapping)
{
	const struct target *target = context;
	struct remapped_code *all = target->remapped;
	struct remapped_range found = {.start = mapping->start,
				       .size = mapping->end - mapping->start,
				       .origin = origin_of(target, mapping)};
	struct remapped_range *copy = all->copies, *end = copy + all->count;
	if (!found.origin)
		return;
	while (copy < end && (copy->start != found.start || copy->size != found.size ||
			      copy->origin != found.origin))
		copy++;
	if (copy == all->copies + COUNT_OF(all->copies))
		return;
	if (copy == end) {
		*copy = found;
		all->count++;
	}
	copy->was_seen = true;
}

static long read_mappings(void *argument)
{
	struct target *target = argument;
	return mappings_visit(target->proc, note_mapping, target);
}

bool remapped_code_poll(struct target *target, uint64_t now_ns)
{
	if (!target->remapped)
		target->remapped = map_memory(sizeof *target->remapped);
	struct remapped_code *all = target->remapped;
	if (!all || now_ns < all->next_poll_ns)
		return false;
	size_t known = all->count;
	target->ops->with_fds(read_mappings, target);
	for (struct remapped_range *copy = all->copies; copy < all->copies + all->count; copy++) {
		copy->is_gone = !copy->was_seen;
		copy->was_seen = false;
	}
	all->pause_ns = all->count > known || !all->pause_ns
				? FIRST_PAUSE_NS
				: MIN(2 * all->pause_ns, LONGEST_PAUSE_NS);
	all->next_poll_ns = now_ns + all->pause_ns;
	return true;
}
