#include "capture/modules/view.h"

#include "base/util.h"
#include "capture/runtimes/runtimes.h"

struct module *modules_find(struct module_view *view, uint64_t runtime_addr, bool is_live)
{
	view->unsure = false;
	for (size_t i = 0; i < COUNT_OF(view->recent) && view->recent[i]; i++)
		if (runtime_addr - view->recent[i]->start < view->recent[i]->size)
			return view->recent[i];
	struct module *module = view->target->ops->find_module(view, runtime_addr, is_live);
	if (module && !module->is_met && !atomic_exchange(&module->is_met, true))
		runtimes_meet(view->target, module);
	if (module)
		view->recent[view->next_recent++ % COUNT_OF(view->recent)] = module;
	return module;
}
