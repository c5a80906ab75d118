#include "profile/query/own_code.h"

#include <fnmatch.h>
#include <string.h>

#include "profile/query/lines.h"

static bool fits_any(const char *const *patterns, const char *text)
{
	while (*patterns && fnmatch(*patterns, text, 0))
		patterns++;
	return *patterns;
}

static bool is_own_module(const struct profile_module *module, bool has_runtime_frames)
{
	static const char *const system_paths[] = {"/lib*",
						   "/usr/lib*",
						   "*/libc.so*",
						   "*/libstdc++.so*",
						   "*/libgcc_s.so*",
						   "*/ld-*.so*",
						   "*/site-packages/*",
						   "*/libpsamp*.so",
						   NULL};
	static const char *const runtimes[] = {"python*",   "libpython*",  "*.cpython-*", "java",
					       "libjvm.so", "libjava.so",  "libjli.so",	  "node",
					       "nodejs",    "libnode.so*", NULL};
	if (module->identity.is_vdso || (has_runtime_frames && fits_any(runtimes, module->name)))
		return false;
	return module->is_program || !fits_any(system_paths, module->identity.path);
}

/* Templates, generics and static libraries lie in the program's file. */
static bool is_own_source(const struct profile_function *function)
{
	static const char *const files[] = {"/usr/include/*",
					    "/usr/lib/*",
					    "*/include/c++/*",
					    "/rustc/*",
					    "/rust/deps/*",
					    "/usr/src/rustc*",
					    "*/.cargo/registry/*",
					    "/usr/local/go/*",
					    "/usr/share/go*",
					    "*/pkg/mod/*",
					    "*/lib/python3*",
					    "*/site-packages/*",
					    "*/dist-packages/*",
					    "<frozen *",
					    "node:*",
					    "*/node_modules/*",
					    NULL};
	static const char *const names[] = {"std::*", "__gnu_cxx::*", "runtime.*", "java.*",
					    "jdk.*",  "sun.*",	      "_start",	   NULL};
	static const char *const rust_names[] = {"core::*", "alloc::*", NULL};
	/* C++ programs use those namespaces too. Rust's symbols start with _R or end in a hash. */
	static const char *const rust_symbols[] = {"_R*", "_ZN*17h????????????????E*", NULL};
	const char *name = function->name + (*function->name == '<');
	bool is_rust = function->mangled && fits_any(rust_symbols, function->mangled);
	return !(function->file && fits_any(files, function->file)) && !fits_any(names, name) &&
	       !(is_rust && fits_any(rust_names, name));
}

bool *profile_own_functions(const struct profile *profile)
{
	bool has_runtime_frames = false;
	for (size_t i = 0; i < profile->functions.count; i++)
		has_runtime_frames |= profile->functions.at[i].kind == FUNCTION_JIT;
	AUTO_FREE bool *own_modules = xcalloc(profile->modules.count, sizeof *own_modules);
	for (size_t i = 0; i < profile->modules.count; i++)
		own_modules[i] = is_own_module(&profile->modules.at[i], has_runtime_frames);
	bool *is_own = xcalloc(profile->functions.count, sizeof *is_own);
	for (size_t i = 0; i < profile->functions.count; i++) {
		const struct profile_function *function = &profile->functions.at[i];
		is_own[i] = (function->module == PROFILE_NONE ? function->kind == FUNCTION_JIT
							      : own_modules[function->module]) &&
			    is_own_source(function);
	}
	return is_own;
}

/* The function that a node's self weight is charged to in a table; PROFILE_NONE if there is none.
 */
static uint32_t charged_function(const struct profile *profile, uint32_t node)
{
	while (node != PROFILE_NONE && node_function(profile, node)->kind == FUNCTION_PSEUDO)
		node = profile->nodes.at[node].parent;
	return node == PROFILE_NONE ? node : node_frame(profile, node)->function;
}

uint32_t *profile_nearest_own(const struct profile *profile, const bool *is_own)
{
	uint32_t *nearest = xcalloc(profile->nodes.count, sizeof *nearest);
	for (uint32_t i = 0; i < profile->nodes.count; i++) {
		uint32_t parent = profile->nodes.at[i].parent;
		uint32_t above = parent == PROFILE_NONE ? PROFILE_NONE : nearest[parent];
		nearest[i] = is_own[node_frame(profile, i)->function] ? i : above;
	}
	return nearest;
}

struct own_caller *profile_next_own_callers(const struct profile *profile, const bool *is_own,
					    const struct own_caller *firsts)
{
	struct own_caller *callers = xcalloc(profile->functions.count, sizeof *callers);
	for (size_t i = 0; i < profile->functions.count; i++)
		callers[i].function = PROFILE_NONE;
	AUTO_FREE uint32_t *nearest = profile_nearest_own(profile, is_own);
	struct hot_lines lines = {0};
	struct intmap pairs = {0};
	VECTOR(uint64_t) weights = {0};
	for (uint32_t i = 0; i < profile->nodes.count; i++) {
		if (!node_self(profile, i).weight || nearest[i] == PROFILE_NONE)
			continue;
		uint32_t callee = charged_function(profile, i);
		/* A caller without a name would tell nobody anything. */
		if (is_own[callee] || node_function(profile, nearest[i])->kind == FUNCTION_UNNAMED)
			continue;
		const struct profile_frame *caller = node_frame(profile, nearest[i]);
		if (firsts && firsts[callee].function == caller->function)
			continue;
		uint64_t key = pair_key(callee, caller->function);
		hot_lines_add(&lines, key, caller, node_self(profile, i).weight);
		uint32_t *pair = intmap_slot(&pairs, key);
		if (!weights.count || *pair == INTMAP_NONE) {
			*pair = (uint32_t)weights.count;
			*vector_add(&weights) = 0;
		}
		uint64_t weight = weights.at[*pair] += node_self(profile, i).weight;
		if (weight > callers[callee].weight)
			callers[callee] = (struct own_caller){caller->function, weight,
							      hot_line(&lines, key)};
	}
	hot_lines_free(&lines);
	intmap_free(&pairs);
	vector_free(&weights);
	return callers;
}

struct own_caller *profile_own_callers(const struct profile *profile, const bool *is_own)
{
	return profile_next_own_callers(profile, is_own, NULL);
}

void stack_functions(const struct profile *profile, uint32_t node, const bool *is_own, size_t depth,
		     struct function_list *functions)
{
	const struct profile_node *nodes = profile->nodes.at;
	uint32_t callee = node, own = is_own ? node : PROFILE_NONE;
	for (; own != PROFILE_NONE && !is_own[node_frame(profile, own)->function];
	     own = nodes[own].parent)
		callee = own;
	uint32_t first = own == PROFILE_NONE ? node : callee;
	for (node = first; node != PROFILE_NONE && depth; node = nodes[node].parent) {
		uint32_t function = node_frame(profile, node)->function;
		if (node != first && own != PROFILE_NONE && !is_own[function])
			continue;
		*vector_add(functions) = function;
		depth--;
	}
}
