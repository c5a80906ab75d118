#include "engine/probes/search.h"

#include "base/lock.h"
#include "base/sys.h"
#include "base/text.h"
#include "engine/probes/ask_psym.h"
#include "engine/probes/list.h"
#include "engine/probes/symbols.h"
#include "self/libc.h"
#include "self/objects.h"
#include "self/own_target.h"

enum { MAX_FILES = 4096 };

struct loaded_file {
	const struct link_map *map;
	uint64_t fingerprint;
	bool is_new;
};

struct file_list {
	size_t count;
	struct loaded_file files[MAX_FILES];
};

static struct lock lock;
LARGE static struct file_list lists[2];
static atomic_bool was_blind;
static unsigned turn; /* lists[turn] is the current one */

static bool list_has(const struct file_list *list, uint64_t fingerprint, size_t likely)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->files[(likely + i) % list->count].fingerprint == fingerprint)
			return true;
	return false;
}

static void note_file(void *unused, const struct link_map *map)
{
	(void)unused;
	struct file_list *list = &lists[turn];
	if (!map->l_ld || !map->l_name || list->count == MAX_FILES)
		return;
	uint64_t fingerprint =
		hash_name(hash_pair((uint64_t)map, (uint64_t)map->l_ld), map->l_name);
	list->files[list->count] = (struct loaded_file){
		map, fingerprint, !list_has(&lists[!turn], fingerprint, list->count)};
	list->count++;
}

static void drop_unloaded(void)
{
	struct breakpoint each;
	for (size_t slot = 0; slot < MAX_BREAKPOINTS; slot++)
		if (breakpoint_get(slot, &each) && each.probe &&
		    !list_has(&lists[turn], each.object, 0))
			breakpoint_replace(slot, each.serial, &(struct breakpoint){0});
}

static const char *path_of(const struct link_map *map)
{
	const struct module *program =
		map == program_map() ? own_module_at((uint64_t)map->l_ld, true) : NULL;
	return program ? program->path : map->l_name;
}

/* The vDSO has no folder, and our own files only pass calls on. */
static bool is_candidate(const struct probe *probe, const char *path)
{
	const char *base = path_base(path);
	return base != path && !text_after(base, "libpsamp") &&
	       text_after(base, path_base(probe->spec.file));
}

static const char *first_variable(const struct probe_spec *spec)
{
	for (size_t i = 0; i < spec->value_count; i++)
		if (*spec->values[i].variable)
			return spec->values[i].variable;
	return NULL;
}

static void look_in_symbols(const struct probe_spec *spec, const struct link_map *map,
			    const char *path, struct probe_answer *answer)
{
	struct probe_answer better = {0};
	bool psym_knows_more = probe_find_symbols(map, path, spec, answer);
	const char *variable = answer->site_count ? first_variable(spec) : NULL;
	if (!psym_knows_more && !variable)
		return;
	const char *failure = probe_ask_psym(path, spec, &better);
	if (better.site_count || *better.note)
		*answer = better;
	else if (variable)
		FORMAT(answer->note,
		       "%s is left out: its place comes from DWARF, and %s; write $argN or a register",
		       variable, failure ?: "psym cannot read the file");
}

static void note_obstacle(struct probe *probe, const struct link_map *map, const char *text)
{
	if (probe->was_found || probe->has_obstacle)
		return;
	probe->has_obstacle = true;
	probe_degrade(probe, text);
	if (map == program_map())
		event_complain(&probe->event);
}

/* Takes the first new file that has the function, as the loader would bind it. */
static bool search_files(struct probe *probe, bool asks_psym, bool at_start)
{
	const struct file_list *list = &lists[turn];
	for (const struct loaded_file *file = list->files; file < list->files + list->count;
	     file++) {
		struct probe_answer answer = {0};
		const char *path = file->is_new ? path_of(file->map) : "";
		/* A fork in the middle of a search makes old files look new to the child. */
		if (!is_candidate(probe, path) || breakpoints_are_in(probe, file->fingerprint))
			continue;
		if (asks_psym)
			probe_ask_psym(path, &probe->spec, &answer);
		else
			look_in_symbols(&probe->spec, file->map, path, &answer);
		if (!answer.site_count && *answer.note)
			note_obstacle(probe, file->map, answer.note);
		if (!answer.site_count)
			continue;
		probe_adopt(probe, &answer, file->map->l_addr, file->fingerprint, at_start);
		if (was_blind)
			probe_degrade(
				probe,
				"a library was loaded while all 4 breakpoints were on calls, and its first calls may be missing; use fewer probes");
		probe->is_settled = objects_is_permanent(file->map);
		if (probe->event.status != LOG_EVENT_OK)
			event_complain(&probe->event);
		return true;
	}
	return false;
}

void probe_search(bool at_start)
{
	bool any_unsettled = false;
	if (!lock_wait(&lock))
		return;
	turn = !turn;
	lists[turn].count = 0;
	objects_visit(note_file, NULL);
	drop_unloaded();
	for (struct probe *probe = NULL; (probe = probe_next(probe));) {
		/* Debug files, C++ names and inlined functions are beyond our own look. */
		if (!probe->is_settled && !search_files(probe, false, at_start) &&
		    !breakpoints_of(probe))
			search_files(probe, true, at_start);
		any_unsettled |= !probe->is_settled;
	}
	breakpoints_watch_loader(any_unsettled);
	was_blind |= any_unsettled && !breakpoints_of(NULL);
	lock_release(&lock);
}

bool probe_search_was_blind(void)
{
	return was_blind;
}

void probe_search_catch_up(void)
{
	probe_search(false);
	was_blind = !breakpoints_of(NULL);
}

void probe_search_after_fork(void)
{
	lock_reset(&lock);
	breakpoints_after_fork();
}
