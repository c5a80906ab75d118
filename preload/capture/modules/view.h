/* Finds the modules of one stack, and keeps them from being unloaded while it is walked. */
#pragma once
#include "capture/target.h"

/* Zero it, set target and time_ns, and end it with modules_close_view. */
struct module_view {
	struct target *target;
	uint64_t time_ns; /* when the stack was live; 0 if it is live now */
	struct module *recent[4];
	unsigned next_recent;
	bool refreshed;
	bool holds_off_unloads;
	bool unsure; /* the latest look-up could not tell */
};

/*
 * The module at an address, or NULL. is_live says that the thread is known to be executing there,
 * so that nobody can be unloading it.
 */
struct module *modules_find(struct module_view *view, uint64_t runtime_addr, bool is_live);

static inline void modules_close_view(struct module_view *view)
{
	if (view->holds_off_unloads)
		view->target->ops->allow_unloads(view->target);
}
