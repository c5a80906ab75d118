#include "export/pprof.h"

#include <string.h>
#include <sys/param.h>

#include "export/gzip.h"
#include "export/pprof_tables.h"
#include "profile/query/totals.h"

enum { VALUE_TYPE = 1, VALUE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };

/* The most that an entry takes besides its locations and labels. */
enum { ENTRY_OVERHEAD = 32 };

struct entry {
	uint32_t labels;
	size_t stack_end; /* in pprof.stacks, where the next entry's stack begins */
	uint64_t count, weight;
};

struct pprof {
	struct pprof_tables tables;
	uint32_t max_depth;
	struct string_pool label_sets; /* encoded */
	VECTOR(struct entry) entries;
	struct intmap entry_by_key;
	struct message stacks, item, part;
	size_t label_bytes;
};

static void write_value_type(struct pprof *pprof, unsigned field, const char *type,
			     enum log_unit unit)
{
	static const char *const units[] = {
		[LOG_UNIT_NS] = "nanoseconds",
		[LOG_UNIT_COUNT] = "count",
		[LOG_UNIT_BYTES] = "bytes",
	};
	message_uint(&pprof->item, VALUE_TYPE, pprof_string(&pprof->tables, type));
	message_uint(&pprof->item, VALUE_UNIT, pprof_string(&pprof->tables, units[unit]));
	message_nest(&pprof->tables.top, field, &pprof->item);
}

struct pprof *pprof_new(const struct profile *profile, const struct pprof_head *head)
{
	struct pprof *pprof = xcalloc(1, sizeof *pprof);
	pprof->max_depth = head->max_depth;
	pprof_tables_start(&pprof->tables, profile, head->main_module);
	write_value_type(pprof, TOP_SAMPLE_TYPE, "samples", LOG_UNIT_COUNT);
	write_value_type(pprof, TOP_SAMPLE_TYPE, head->sample_type, profile->unit);
	write_value_type(pprof, TOP_PERIOD_TYPE, head->period_type, profile->unit);
	message_uint(&pprof->tables.top, TOP_PERIOD, profile->period);
	message_uint(&pprof->tables.top, TOP_TIME, head->start_realtime_ns);
	message_uint(&pprof->tables.top, TOP_DURATION, head->duration_ns);
	return pprof;
}

uint32_t pprof_labels(struct pprof *pprof, const struct pprof_label *labels, size_t count)
{
	for (const struct pprof_label *label = labels; label < labels + count; label++) {
		if (!*label->text)
			continue;
		message_uint(&pprof->part, LABEL_KEY, pprof_string(&pprof->tables, label->key));
		message_uint(&pprof->part, LABEL_TEXT, pprof_string(&pprof->tables, label->text));
		message_nest(&pprof->item, SAMPLE_LABEL, &pprof->part);
	}
	uint32_t set = intern_bytes(&pprof->label_sets, pprof->item.bytes, pprof->item.size);
	pprof->item.size = 0;
	return set;
}

static void add_stack(struct pprof *pprof, uint32_t node)
{
	for (uint32_t depth = 1; node != PROFILE_NONE; depth++) {
		uint32_t id = pprof_location(&pprof->tables, &node);
		if (depth == pprof->max_depth && node != PROFILE_NONE) {
			id = pprof_truncated_location(&pprof->tables);
			node = PROFILE_NONE;
		}
		message_varint(&pprof->stacks, id);
	}
}

void pprof_add(struct pprof *pprof, uint32_t node, uint32_t labels, uint64_t weight)
{
	uint32_t *index = intmap_slot(&pprof->entry_by_key, pair_key(node, labels));
	if (!pprof->entries.count || *index == INTMAP_NONE) {
		*index = (uint32_t)pprof->entries.count;
		add_stack(pprof, node);
		*vector_add(&pprof->entries) = (struct entry){labels, pprof->stacks.size, 0, 0};
		pprof->label_bytes += pprof->label_sets.strings.at[labels].size;
	}
	/* Unattributed time has weight and no samples. */
	pprof->entries.at[*index].count += node_self(pprof->tables.profile, node).count != 0;
	pprof->entries.at[*index].weight += weight;
}

size_t pprof_entry_count(const struct pprof *pprof)
{
	return pprof->entries.count;
}

size_t pprof_size(const struct pprof *pprof)
{
	return pprof->tables.top.size + pprof->stacks.size + pprof->label_bytes +
	       ENTRY_OVERHEAD * pprof->entries.count;
}

static void write_entry(struct pprof *pprof, const struct entry *entry, size_t stack_start)
{
	const struct interned *labels = &pprof->label_sets.strings.at[entry->labels];
	message_bytes(&pprof->item, SAMPLE_LOCATIONS, pprof->stacks.bytes + stack_start,
		      entry->stack_end - stack_start);
	message_varint(&pprof->part, entry->count);
	message_varint(&pprof->part, entry->weight);
	message_nest(&pprof->item, SAMPLE_VALUES, &pprof->part);
	message_append(&pprof->item, labels->text, labels->size);
	message_nest(&pprof->tables.top, TOP_SAMPLE, &pprof->item);
}

void pprof_finish(struct pprof *pprof, FILE *out)
{
	for (size_t i = 0; i < pprof->entries.count; i++)
		write_entry(pprof, &pprof->entries.at[i],
			    i ? pprof->entries.at[i - 1].stack_end : 0);
	gzip_write(out, pprof->tables.top.bytes, pprof->tables.top.size);

	pprof_tables_free(&pprof->tables);
	string_pool_free(&pprof->label_sets);
	vector_free(&pprof->entries);
	intmap_free(&pprof->entry_by_key);
	free(pprof->stacks.bytes);
	free(pprof->item.bytes);
	free(pprof->part.bytes);
	free(pprof);
}

uint32_t pprof_main_module(const struct profile *profile)
{
	AUTO_FREE struct totals *totals = profile_module_totals(profile);
	AUTO_FREE uint32_t *order = totals_order(totals, profile->modules.count, true);
	for (size_t i = 0; i < profile->modules.count; i++) {
		const struct profile_module *module = &profile->modules.at[order[i]];
		if (!module->identity.is_vdso && !strstr(module->name, ".so"))
			return order[i];
	}
	return profile->modules.count ? 0 : PROFILE_NONE;
}

/* Ids are text, because pprof would add up or scale a number. */
static uint32_t thread_labels(struct pprof *pprof, const struct profile_thread *thread)
{
	const struct profile_process *process =
		&pprof->tables.profile->processes.at[thread->process];
	AUTO_FREE char *pid = xformat("%u", process->pid), *tid = xformat("%u", thread->tid);
	const struct pprof_label labels[] = {
		{"process", process->comm}, {"pid", pid}, {"thread", thread->name}, {"tid", tid},
		{"label", thread->label},
	};
	return pprof_labels(pprof, labels, COUNT_OF(labels));
}

void pprof_write(FILE *out, const struct profile *profile)
{
	const struct pprof_head head = {
		.sample_type = profile->event,
		.period_type = profile->event,
		.start_realtime_ns = profile->start_realtime_ns + profile->from_ns,
		.duration_ns = profile->to_ns - MIN(profile->to_ns, profile->from_ns),
		.main_module = pprof_main_module(profile),
	};
	struct pprof *pprof = pprof_new(profile, &head);
	struct intmap labels_by_thread = {0};
	for (size_t i = 0; i < profile->samples.count; i++) {
		const struct profile_sample *sample = &profile->samples.at[i];
		uint32_t *labels = intmap_slot(&labels_by_thread, sample->thread);
		if (*labels == INTMAP_NONE)
			*labels = thread_labels(pprof, &profile->threads.at[sample->thread]);
		pprof_add(pprof, sample->node, *labels, sample->weight);
	}
	intmap_free(&labels_by_thread);
	pprof_finish(pprof, out);
}
