/* Recognises an interpreter by what its module exports. */
#include "capture/runtimes/cpython.h"

#include "base/text.h"
#include "capture/runtimes/cpython_reader.h"
#include "capture/runtimes/exports.h"

/* As in PY_VERSION_HEX. Layouts may change until a release candidate. */
struct version {
	uint8_t level, micro, minor, major;
};

enum { RELEASE_CANDIDATE = 0xc0, FINAL = 0xf0 };

/* Py_Version came with 3.11. The two versions before it each added a function. */
static struct version read_version(struct target *target, const struct module *module, char *name,
				   size_t name_size)
{
	struct version version = {0};
	uint64_t address = module_export(target, module, "Py_Version");
	if (address && target_read(target, address, &version, sizeof version)) {
		text_format(name, name_size, "CPython %d.%d.%d%s", version.major, version.minor,
			    version.micro, version.level < FINAL ? " (pre-release)" : "");
		return version;
	}
	version = (struct version){.level = FINAL, .major = 3, .minor = 8};
	if (module_export(target, module, "Py_NewRef"))
		version.minor = 10;
	else if (module_export(target, module, "PyFrame_GetBack"))
		version.minor = 9;
	text_format(name, name_size, "CPython 3.%d%s", version.minor,
		    version.minor == 8 ? " or older" : "");
	return version;
}

/* Free-threading and Py_TRACE_REFS lengthen every object's head, and so move this field too. */
static bool has_layout(struct target *target, uint64_t code_type,
		       const struct cpython_layout *layout)
{
	uint64_t size;
	return target_read(target, code_type + PY_TP_BASICSIZE, &size, sizeof size) &&
	       size == layout->code_size;
}

static void attach(struct target *target, const struct module *module,
		   const struct cpython_layout *layout, uint64_t code_type)
{
	struct runtimes *runtimes = runtimes_of(target);
	struct cpython *python = runtimes ? map_memory(sizeof *python) : NULL;
	if (!python)
		return;
	python->layout = layout;
	python->module_id = module->id;
	python->code_type = code_type;
	python->function_type = module_export(target, module, "PyFunction_Type");
	python->unicode_type = module_export(target, module, "PyUnicode_Type");
	python->bytes_type = module_export(target, module, "PyBytes_Type");
	python->eval_start =
		frame_in(module, module_export_sized(target, module, "_PyEval_EvalFrameDefault",
						     &python->eval_size));
	/* Another thread may still be reading an interpreter that was loaded before. */
	python->earlier = atomic_exchange(&runtimes->cpython, python);
}

static void meet_extension(struct target *target, const struct module *module)
{
	struct runtimes *runtimes =
		module_export(target, module, "PyInit__greenlet") ? runtimes_of(target) : NULL;
	if (runtimes)
		runtimes->greenlet_module_id = module->id;
}

void cpython_meet(struct target *target, const struct module *module)
{
	uint64_t code_type = module_export(target, module, "PyEval_EvalCode")
				     ? module_export(target, module, "PyCode_Type")
				     : 0;
	if (!code_type) {
		meet_extension(target, module);
		return;
	}
	char name[40], description[64];
	struct version version = read_version(target, module, name, sizeof name);
	const struct cpython_layout *layout =
		version.major == 3 && version.level >= RELEASE_CANDIDATE
			? cpython_layout_of(version.minor)
			: NULL;
	enum log_runtime_status status = LOG_RUNTIME_UNKNOWN_VERSION;
	if (layout)
		status = has_layout(target, code_type, layout) ? LOG_RUNTIME_OK
							       : LOG_RUNTIME_UNKNOWN_BUILD;
	FORMAT(description, "%s%s", name,
	       module_export(target, module, "_Py_DecRefShared") ? " (free-threaded)" : "");
	runtimes_report(target, LOG_LANGUAGE_PYTHON, status, description);
	if (status == LOG_RUNTIME_OK)
		attach(target, module, layout, code_type);
}

void cpython_free(struct cpython *python)
{
	for (struct cpython *earlier; python; python = earlier) {
		earlier = python->earlier;
		unmap_memory(python, sizeof *python);
	}
}
