#include "profile/load/packing.h"

#include <sys/param.h>
#include <unistd.h>

#include "log/reader.h"
#include "profile/load/redact.h"
#include "symbols/pack/pack_writer.h"

enum { CHUNK_SIZE = 4096 }; /* more than a record */

struct packed_module {
	struct module_identity identity;
	struct intmap seen;
	VECTOR(uint64_t) elf_addrs;
	struct module_status status;
};

struct packer {
	struct recording *recording;
	bool with_arguments;
	struct symbolizer *symbolizer;
	struct pack_writer writer;
	struct string_pool keys;
	VECTOR(struct packed_module) modules; /* by key */
	VECTOR(uint32_t) by_slot;	      /* for the current log */
};

static void add_module(struct packer *packer, const struct log_module *module)
{
	struct string_pool *strings = &packer->recording->strings;
	uint32_t build_id = intern_bytes(strings, module->build_id.text, module->build_id.size);
	struct module_identity identity = {
		.build_id = (const uint8_t *)strings->strings.at[build_id].text,
		.build_id_size = module->build_id.size,
		.file_size = module->file_size,
		.mtime_ns = module->mtime_ns,
		.content_hash = module->content_hash,
		.is_vdso = module->flags & LOG_MODULE_VDSO,
	};
	identity.path = intern(strings, module->path);
	uint32_t index = intern_id(&packer->keys, module_key(&identity).text);
	if (index == packer->modules.count)
		*vector_add(&packer->modules) = (struct packed_module){.identity = identity};
	if (module->slot == packer->by_slot.count)
		*vector_add(&packer->by_slot) = 0;
	packer->by_slot.at[module->slot] = index;
}

static void add_address(struct packer *packer, uint32_t module_slot, uint64_t elf_addr)
{
	if (module_slot >= packer->by_slot.count) /* in no module */
		return;
	struct packed_module *module = &packer->modules.at[packer->by_slot.at[module_slot]];
	uint32_t *seen = intmap_slot(&module->seen, elf_addr);
	if (*seen == INTMAP_NONE)
		*vector_add(&module->elf_addrs) = elf_addr;
	*seen = 0;
}

static void add_futex(struct packer *packer, const struct log_reader *reader, uint64_t runtime_addr)
{
	uint64_t elf_addr = 0;
	uint32_t module_slot = log_find_variable(reader, runtime_addr, &elf_addr);
	add_address(packer, module_slot, elf_addr);
}

/* The stack's frames are the newest nodes. */
static void add_stack(struct packer *packer, const struct log_reader *reader, size_t frame_count)
{
	size_t count;
	const struct log_node *nodes = log_nodes(reader, &count);
	for (const struct log_node *node = nodes + count - frame_count; node < nodes + count;
	     node++)
		add_address(packer, node->module_slot, node->address);
}

static struct error *collect_addresses(struct packer *packer, const struct log_input *file)
{
	struct log_reader *reader;
	struct error *error = log_reader_open(file, &reader);
	if (error)
		return error;
	packer->by_slot.count = 0;
	for (struct log_record record; log_next(reader, &record);) {
		if (record.kind == LOG_MODULE)
			add_module(packer, &record.module);
		else if (record.kind == LOG_STACK)
			add_stack(packer, reader, record.stack.count);
		else if (record.kind == LOG_SAMPLE && record.sample.futex)
			add_futex(packer, reader, record.sample.futex);
	}
	if (log_damage(reader))
		notices_warn(&packer->recording->notices, "damaged",
			     error_new("%s is %s; it is packed as it is", file->path,
				       log_damage(reader)));
	log_reader_close(reader);
	return NULL;
}

static void pad_to(byte_writer *copy, uint64_t size)
{
	static const uint8_t zeros[CHUNK_SIZE];
	while (copy->count < size)
		write_raw(copy, zeros, MIN(size - copy->count, sizeof zeros));
}

/* Leaves out the zeros at the end, of which a confined process keeps megabytes in reserve. */
static struct error *copy_log(const struct log_input *file, byte_writer *copy)
{
	int fd;
	struct error *error = log_open_bytes(file, &fd);
	if (error)
		return error;
	char chunk[CHUNK_SIZE];
	long size = 0;
	bool was_blank = false;
	for (uint64_t at = 0;
	     at != UINT64_MAX && (size = log_read_at(file, fd, at, chunk, sizeof chunk)) > 0;) {
		bool is_blank = !chunk[0] && !memcmp(chunk, chunk + 1, (size_t)size - 1);
		/* The last record may end in zeros, so the first blank chunk stays. */
		if (!is_blank || !was_blank) {
			pad_to(copy, at);
			write_raw(copy, chunk, (size_t)size);
		}
		was_blank = is_blank;
		at += (uint64_t)size;
		at = is_blank ? log_skip_hole(file, fd, at) : at;
	}
	error = size < 0 ? error_from_errno(NULL, "cannot read %s", file->path) : NULL;
	if (fd >= 0)
		close(fd);
	return error;
}

/* A live log goes on growing, so the addresses are taken from the very bytes that are packed. */
static struct error *add_log(struct packer *packer, struct log_input file)
{
	byte_writer copy = {0};
	struct error *error = copy_log(&file, &copy);
	file.data = copy.at;
	file.size = copy.count;
	if (!error && !packer->with_arguments)
		error = redact_arguments(&file, copy.at);
	if (!error)
		error = collect_addresses(packer, &file);
	pack_add_log(&packer->writer, file.name, written_span(&copy));
	pack_add_jit_maps(&packer->writer, packer->symbolizer, file.name);
	vector_free(&copy);
	return error;
}

static void add_names(struct packer *packer, struct pack_summary *summary)
{
	VECTOR(struct module_request) requests = {0};
	for (size_t i = 0; i < packer->modules.count; i++) {
		struct packed_module *module = &packer->modules.at[i];
		size_t count = sort_addresses(module->elf_addrs.at, module->elf_addrs.count);
		if (count)
			*vector_add(&requests) = (struct module_request){
				&module->identity, module->elf_addrs.at, count,
				xcalloc(count, sizeof(struct resolved_address)), &module->status};
	}
	symbolizer_resolve_all(packer->symbolizer, requests.at, requests.count);
	for (size_t i = 0; i < requests.count; i++) {
		const struct module_status *status = requests.at[i].status;
		pack_add_names(&packer->writer, &requests.at[i]);
		summary->modules++;
		summary->modules_with_lines += status->has_lines;
		if (status->problem)
			notices_warn(&packer->recording->notices, "module",
				     error_with_remedy(status->remedy, "%s", status->problem));
		free(requests.at[i].out);
	}
	vector_free(&requests);
}

struct error *recording_pack(struct recording *recording, const struct profile_options *options,
			     FILE *out, struct pack_summary *summary)
{
	struct packer packer = {recording, options->with_arguments,
				.symbolizer = symbolizer_new(&recording->search)};
	struct error *error = NULL;
	*summary = (struct pack_summary){0};
	for (size_t i = 0; i < recording->logs.count && !error; i++) {
		if (options->progress)
			options->progress("packing logs", i, recording->logs.count);
		error = add_log(&packer, recording->logs.at[i].file);
	}
	if (error) {
		vector_free(&packer.writer.content);
	} else {
		add_names(&packer, summary);
		error = pack_finish(&packer.writer, out, &summary->file_size);
	}
	for (size_t i = 0; i < packer.modules.count; i++) {
		intmap_free(&packer.modules.at[i].seen);
		vector_free(&packer.modules.at[i].elf_addrs);
	}
	vector_free(&packer.modules);
	vector_free(&packer.by_slot);
	string_pool_free(&packer.keys);
	symbolizer_free(packer.symbolizer);
	return error;
}
