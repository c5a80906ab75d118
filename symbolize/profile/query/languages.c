#include "profile/query/languages.h"

#include <fnmatch.h>
#include <string.h>

#include "base/intmap.h"
#include "profile/query/imports.h"

/* Shell patterns, with bars between them. */
static const struct runtime {
	const char *modules, *plumbing;
} runtimes[LOG_LANGUAGES] = {
	[LOG_LANGUAGE_PYTHON].modules = "python*|libpython*",
	[LOG_LANGUAGE_PYTHON].plumbing =
		"_PyEval_Eval*|PyEval_Eval*|_PyEval_Vector*|_TAIL_CALL_*|*_Vectorcall*|"
		"*Vectorcall_Call*|*_vectorcall*|vectorcall_*|PyObject_Call*|_PyObject_Call*|"
		"_PyObject_FastCall*|_PyObject_MakeTpCall*|object_vacall*|call_function*|"
		"do_call_core*|function_code_fastcall*|cfunction_call*|slot_tp_*|type_call*|"
		"gen_send_ex*|gen_iternext*|py_trampoline_evaluator*|Py_BytesMain|Py_RunMain|"
		"pymain_run_*|pymain_main*|_PyRun_*|PyRun_*|pyrun_*|run_mod|run_mod.*|"
		"run_eval_code_obj*|builtin_exec*|pythread_wrapper|PyImport_Import*|"
		"_PyEval_ImportName|import_name*|import_find_and_load*|builtin___import__*",
	[LOG_LANGUAGE_JAVA].modules = "libjvm.so|libjli.so",
	[LOG_LANGUAGE_JAVA].plumbing =
		"JavaCalls::*|jni_invoke_*|jni_Call*Method*|JavaMain|ThreadJavaMain|"
		"invoke*Main*Args|thread_entry(JavaThread*|JavaThread::thread_main_inner(*|"
		"JavaThread::run(*|Reflection::invoke_*|invoke(InstanceKlass*|JVM_InvokeMethod|"
		"Interpreter",
	[LOG_LANGUAGE_JAVASCRIPT].modules = "node|nodejs|libnode.so*",
	[LOG_LANGUAGE_JAVASCRIPT].plumbing =
		"Builtins_*Trampoline*|Builtins_*Handler|BytecodeHandler:*|"
		"Builtin:*Trampoline*|Builtins_JS*Entry*|Builtins_CEntry_*|Builtins_Call*|"
		"Builtins_*Construct*Stub*|Builtins_Interpreter*|Builtins_Baseline*|"
		"Builtins_*Adaptor*|Builtins_*Wasm*Wrapper*|v8::internal::Execution::*|"
		"v8::internal::(anonymous namespace)::Invoke*|v8::Function::Call(*",
};

unsigned profile_languages(const struct profile *profile)
{
	unsigned languages = 0;
	for (size_t i = 0; i < profile->functions.count; i++)
		if (is_language_function(&profile->functions.at[i]))
			languages |= 1u << profile->functions.at[i].language;
	return languages;
}

static bool matches_any(const char *patterns, const char *name)
{
	AUTO_FREE char *copy = xstrdup(patterns);
	for (char *rest = copy, *pattern; (pattern = strsep(&rest, "|"));)
		if (!fnmatch(pattern, name, 0))
			return true;
	return false;
}

/* A function of the same name elsewhere, as in the program's own C, is not the runtime's. */
static void mark_plumbing(const struct profile *profile, const struct runtime *runtime,
			  uint8_t *plumbing)
{
	AUTO_FREE bool *is_runtime = xcalloc(profile->modules.count, sizeof *is_runtime);
	for (size_t i = 0; i < profile->modules.count; i++)
		is_runtime[i] = matches_any(runtime->modules, profile->modules.at[i].name);
	for (size_t i = 0; i < profile->functions.count; i++) {
		const struct profile_function *function = &profile->functions.at[i];
		if (function->module == PROFILE_NONE
			    ? function->kind != FUNCTION_JIT || function->language
			    : !is_runtime[function->module])
			continue;
		if (function->kind == FUNCTION_UNNAMED)
			plumbing[i] = PLUMBING_IF_CALLER;
		else if (matches_any(runtime->plumbing, function->name))
			plumbing[i] = PLUMBING;
	}
}

uint8_t *profile_plumbing(const struct profile *profile)
{
	uint8_t *plumbing = xcalloc(profile->functions.count, sizeof *plumbing);
	unsigned languages = profile_languages(profile);
	for (unsigned i = 0; i < LOG_LANGUAGES; i++)
		if (languages >> i & 1)
			mark_plumbing(profile, &runtimes[i], plumbing);
	for (size_t i = 0; i < profile->functions.count; i++)
		if (is_import_machinery(&profile->functions.at[i]))
			plumbing[i] = PLUMBING;
	return plumbing;
}

/* A name says more than an offset further in, and a whole function more than what it inlined. */
static bool is_better_name(const struct profile *profile, uint32_t node, uint32_t so_far)
{
	enum profile_function_kind kind = node_function(profile, node)->kind;
	if (kind == FUNCTION_PSEUDO || node_frame(profile, node)->inlined ||
	    node_function(profile, node)->language == LOG_LANGUAGE_KERNEL)
		return false;
	return kind != FUNCTION_UNNAMED || so_far == PROFILE_NONE ||
	       profile->functions.at[so_far].kind == FUNCTION_UNNAMED;
}

struct native_part *profile_native_parts(const struct profile *profile)
{
	struct pair {
		uint32_t owner, native;
	};
	struct native_part *parts = xcalloc(profile->functions.count, sizeof *parts);
	AUTO_FREE struct pair *pairs = xcalloc(profile->nodes.count, sizeof *pairs);
	struct intmap sum_by_pair = {0};
	AUTO_FREE uint64_t *sums = xcalloc(profile->nodes.count, sizeof *sums);
	for (uint32_t i = 0; i < profile->nodes.count; i++) {
		const struct profile_node *node = &profile->nodes.at[i];
		uint32_t function = node_frame(profile, i)->function;
		struct pair *pair = &pairs[i];
		*pair = node->parent == PROFILE_NONE ? (struct pair){PROFILE_NONE, PROFILE_NONE}
						     : pairs[node->parent];
		if (is_language_function(node_function(profile, i)))
			*pair = (struct pair){function, PROFILE_NONE};
		else if (is_better_name(profile, i, pair->native))
			pair->native = function;
		if (!node_self(profile, i).weight || pair->owner == PROFILE_NONE ||
		    pair->native == PROFILE_NONE)
			continue;
		uint32_t *index = intmap_slot(&sum_by_pair, pair_key(pair->owner, pair->native));
		if (*index == INTMAP_NONE)
			*index = i;
		sums[*index] += node_self(profile, i).weight;
		if (sums[*index] > parts[pair->owner].weight)
			parts[pair->owner] = (struct native_part){pair->native, sums[*index]};
	}
	intmap_free(&sum_by_pair);
	return parts;
}
