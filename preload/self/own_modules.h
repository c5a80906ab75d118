/* Keeps our own target's table of modules true through dlopen and dlclose. */
#pragma once
#include "capture/modules/view.h"

/* For struct target_ops. */
struct module *own_modules_find(struct module_view *view, uint64_t runtime_addr, bool is_live);
bool own_modules_pin(struct target *target, const struct module *module);
void own_modules_allow_unloads(struct target *target);

/* Enters every loaded object now, while its file can still be looked at. */
void modules_add_all(struct target *target);

/* Brackets dlclose. modules_sweep follows, and reports each module that has gone. */
void modules_begin_unload(void);
void modules_end_unload(void);
void modules_sweep(struct target *target, void (*gone)(const struct module *module));

void modules_after_fork(void);
