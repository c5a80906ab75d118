#include "engine/probes/list.h"

#include <string.h>

#include "base/arch.h"
#include "base/sys.h"
#include "base/text.h"
#include "engine/perf/ring_event.h"
#include "self/libc.h"
#include "self/process.h"
#include "self/record.h"

#define NOT_FOUND "no file that was loaded has this function"

enum { MAX_PROBES = 16 }; /* those beyond the breakpoints only say so */

static struct probe *probes;
static size_t probe_count;

struct probe *probe_next(struct probe *probe)
{
	for (probe = probe ? probe + 1 : probes; probe < probes + probe_count; probe++)
		if (probe->is_valid)
			return probe;
	return NULL;
}

static void choose_name(struct probe *probe)
{
	const struct probe_spec *spec = &probe->spec;
	int twins = 0;
	for (const struct probe *other = probes; other < probe; other++)
		twins += !strcmp(other->spec.function, spec->function);
	FORMAT(probe->name, "probe:%.*s", 400, spec->function);
	if (twins)
		FORMAT(probe->name, "probe:%.*s#%d", 400, spec->function, twins + 1);
}

static const char *obstacle_to(const struct probe *probe, size_t valid_before)
{
	if (valid_before == MAX_BREAKPOINTS)
		return "the processor has 4 breakpoints, and the first 4 probes took them; record it "
		       "in another run";
	if (!strcmp(probe->spec.function, "__restore_rt"))
		return "every signal returns through it, so that a probe there would never end";
	struct perf_event_attr attr = probe_attr(loader_state()->r_brk);
	long error = ring_event_try(&attr);
	if (error == -ENOENT || error == -EOPNOTSUPP || error == -EINVAL)
		return "this machine offers no hardware breakpoints";
	return error ? ring_event_refusal(error) : NULL;
}

bool probe_list_start(void)
{
	const char *list = process.settings.probes;
	size_t valid = 0;
	if (!list || !(probes = map_memory(MAX_PROBES * sizeof *probes)))
		return false;
	while (probe_list_has_more(&list) && probe_count < MAX_PROBES) {
		struct probe *probe = &probes[probe_count++];
		const char *problem =
			probe_parse(&list, calling_convention_of(arch.machine), &probe->spec)
				?: obstacle_to(probe, valid);
		choose_name(probe);
		probe->event =
			(struct event){.name = probe->name, .unit = LOG_UNIT_COUNT, .period = 1};
		probe->is_valid = definitions_add_event(&probe->event) && !problem;
		valid += probe->is_valid;
		event_set_status(&probe->event, probe->note,
				 problem ? LOG_EVENT_UNAVAILABLE : LOG_EVENT_DEGRADED,
				 problem ?: "so far, " NOT_FOUND);
		if (problem)
			event_complain(&probe->event);
	}
	return valid;
}

void probe_degrade(struct probe *probe, const char *text)
{
	event_set_status(&probe->event, probe->note, LOG_EVENT_DEGRADED, text);
}

static unsigned known_values(const struct probe *probe, const struct probe_answer *answer)
{
	unsigned known = (1u << probe->spec.value_count) - 1;
	for (size_t site = 0; site < answer->site_count; site++)
		for (size_t i = 0; i < probe->spec.value_count; i++)
			if (answer->sites[site].places[i].kind == PLACE_UNKNOWN)
				known &= ~(1u << i);
	return known;
}

static void fix_values(struct probe *probe, unsigned known)
{
	size_t size = 0;
	for (size_t i = 0; i < probe->spec.value_count; i++) {
		const char *name = probe->spec.values[i].name;
		if (!(known >> i & 1))
			continue;
		memcpy(probe->value_names + size, name, strlen(name) + 1);
		size += strlen(name) + 1;
	}
	probe->kept_values = known;
	probe->event.value_names = probe->value_names;
	probe->event.value_names_size = size;
	probe->was_found = true;
	event_set_status(&probe->event, probe->note, LOG_EVENT_OK, "");
}

/* Each of the other probes keeps a breakpoint, which watches the loader until it is needed. */
static size_t room_for(const struct probe *probe)
{
	size_t taken = breakpoints_of(probe);
	for (struct probe *other = NULL; (other = probe_next(other));)
		taken += other == probe ? 0 : breakpoints_of(other) ?: 1;
	return MAX_BREAKPOINTS - MIN(taken, MAX_BREAKPOINTS);
}

void probe_resolve_ifunc(struct breakpoint *breakpoint)
{
	breakpoint->runtime_addr = ((uint64_t(*)(void))breakpoint->runtime_addr)();
	breakpoint->role = BREAKPOINT_CALL;
}

void probe_adopt(struct probe *probe, const struct probe_answer *answer, uint64_t bias,
		 uint64_t object, bool can_run)
{
	unsigned known = known_values(probe, answer);
	if (!probe->was_found)
		fix_values(probe, known);
	if (*answer->note)
		probe_degrade(probe, answer->note);
	if (probe->kept_values & ~known) {
		probe_degrade(probe, "a later library has this function without those values, and "
				     "its calls are missed");
		return;
	}
	for (const struct probe_site *site = answer->sites;
	     site < answer->sites + answer->site_count; site++) {
		struct breakpoint breakpoint = {.role = site->is_ifunc ? BREAKPOINT_RESOLVER
								       : BREAKPOINT_CALL,
						.runtime_addr = bias + site->elf_addr,
						.object = object,
						.probe = probe};
		memcpy(breakpoint.places, site->places, sizeof site->places);
		if (site->is_ifunc && can_run)
			probe_resolve_ifunc(&breakpoint);
		if (!room_for(probe) || !breakpoint_add(&breakpoint))
			probe_degrade(probe,
				      "more functions have this name than breakpoints are "
				      "left, so calls are missed; use fewer probes, "
				      "FUNCTION@FILE, or a name from psym probe --functions");
	}
}

void probe_list_finish(void)
{
	char text[NOTE_SIZE];
	for (struct probe *probe = NULL; (probe = probe_next(probe));) {
		FORMAT(text, "%s", probe->has_obstacle ? probe->note : NOT_FOUND);
		if (!probe->was_found)
			event_set_status(&probe->event, probe->note, LOG_EVENT_UNAVAILABLE, text);
	}
}
