#include "profile/load/name_cache.h"

struct cached_module {
	struct intmap by_address;
	struct module_status status;
};

struct name_cache {
	struct string_pool keys, strings;
	VECTOR(struct cached_module) modules;
	VECTOR(struct resolved_address) answers;
};

struct name_cache *name_cache_new(void)
{
	return xcalloc(1, sizeof(struct name_cache));
}

void name_cache_free(struct name_cache *names)
{
	if (!names)
		return;
	for (size_t i = 0; i < names->modules.count; i++)
		intmap_free(&names->modules.at[i].by_address);
	for (size_t i = 0; i < names->answers.count; i++)
		free((void *)names->answers.at[i].frames);
	vector_free(&names->modules);
	vector_free(&names->answers);
	string_pool_free(&names->keys);
	string_pool_free(&names->strings);
	free(names);
}

static struct cached_module *find_module(struct name_cache *names, const struct module_identity *id)
{
	uint32_t index = intern_id(&names->keys, module_key(id).text);
	if (index == names->modules.count)
		*vector_add(&names->modules) = (struct cached_module){0};
	return &names->modules.at[index];
}

static void remember(struct name_cache *names, const struct module_request *request)
{
	struct cached_module *module = find_module(names, request->module);
	struct string_pool *strings = &names->strings;
	module->status = module_status_copy(strings, request->status);
	for (size_t i = 0; i < request->count; i++) {
		struct resolved_address answer = request->out[i];
		struct source_frame *frames = xcalloc(answer.frame_count, sizeof *frames);
		for (uint32_t k = 0; k < answer.frame_count; k++)
			frames[k] =
				(struct source_frame){intern(strings, answer.frames[k].function),
						      intern(strings, answer.frames[k].mangled),
						      intern(strings, answer.frames[k].file),
						      .line = answer.frames[k].line};
		answer.frames = frames;
		*intmap_slot(&module->by_address, request->elf_addrs[i]) =
			(uint32_t)names->answers.count;
		*vector_add(&names->answers) = answer;
	}
}

static void resolve_one(struct name_cache *names, struct symbolizer *symbolizer,
			const struct module_request *request)
{
	struct cached_module *module = find_module(names, request->module);
	AUTO_FREE uint64_t *missing = xcalloc(request->count, sizeof *missing);
	struct module_request rest = *request;
	rest.elf_addrs = missing;
	rest.count = 0;
	for (size_t i = 0; i < request->count; i++)
		if (intmap_get(&module->by_address, request->elf_addrs[i]) == INTMAP_NONE)
			missing[rest.count++] = request->elf_addrs[i];
	if (rest.count) {
		symbolizer_resolve_all(symbolizer, &rest, 1);
		/* A running recorder may be about to save this module's names. */
		if (!request->status->has_names && rest.count == request->count)
			return;
		remember(names, &rest);
	}
	*request->status = module->status;
	for (size_t i = 0; i < request->count; i++)
		request->out[i] =
			names->answers.at[intmap_get(&module->by_address, request->elf_addrs[i])];
}

void name_cache_resolve(struct name_cache *names, struct symbolizer *symbolizer,
			const struct module_request *requests, size_t count)
{
	for (size_t i = 0; i < count; i++)
		resolve_one(names, symbolizer, &requests[i]);
}

struct module_status module_status_copy(struct string_pool *strings,
					const struct module_status *status)
{
	struct module_status copy = *status;
	copy.code_path = intern(strings, status->code_path);
	copy.problem = intern(strings, status->problem);
	copy.remedy = intern(strings, status->remedy);
	return copy;
}
