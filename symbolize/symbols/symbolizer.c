#include "symbols/symbolizer.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "abi/map_times.h"
#include "symbols/elf/elf_file.h"
#include "symbols/elf/regular_file.h"
#include "symbols/jit/jit_names.h"
#include "symbols/resolve.h"

enum { MAX_THREADS = 8, THREAD_STACK_SIZE = 8 << 20 };

struct symbolizer {
	struct search_paths search_paths;
	VECTOR(struct jit_names *) jit_names;
	VECTOR(struct byte_span) mappings;
	struct pool pool;
};

struct queue {
	const struct symbolizer *symbolizer;
	const struct module_request *requests;
	size_t count;
	atomic_size_t next;
};

struct worker {
	struct queue *queue;
	struct pool pool;
	pthread_t thread;
};

struct symbolizer *symbolizer_new(const struct symbol_search *search)
{
	struct symbolizer *symbolizer = xcalloc(1, sizeof *symbolizer);
	search_paths_init(&symbolizer->search_paths, search);
	return symbolizer;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	for (size_t i = 0; i < symbolizer->jit_names.count; i++)
		jit_names_free(symbolizer->jit_names.at[i]);
	for (size_t i = 0; i < symbolizer->mappings.count; i++)
		regular_file_unmap(symbolizer->mappings.at[i]);
	vector_free(&symbolizer->jit_names);
	vector_free(&symbolizer->mappings);
	search_paths_free(&symbolizer->search_paths);
	pool_free(&symbolizer->pool);
	free(symbolizer);
}

static int compare_addresses(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
	return (a > b) - (a < b);
}

size_t sort_addresses(uint64_t *elf_addrs, size_t count)
{
	if (count)
		qsort(elf_addrs, count, sizeof *elf_addrs, compare_addresses);
	size_t distinct = 0;
	for (size_t i = 0; i < count; i++)
		if (!distinct || elf_addrs[i] != elf_addrs[distinct - 1])
			elf_addrs[distinct++] = elf_addrs[i];
	return distinct;
}

size_t find_address(const uint64_t *elf_addrs, size_t count, uint64_t elf_addr)
{
	const uint64_t *found =
		bsearch(&elf_addr, elf_addrs, count, sizeof elf_addr, compare_addresses);
	return found ? (size_t)(found - elf_addrs) : count;
}

static void *work(void *context)
{
	struct worker *worker = context;
	struct queue *queue = worker->queue;
	for (size_t i; (i = atomic_fetch_add(&queue->next, 1)) < queue->count;)
		resolve_module(&queue->symbolizer->search_paths, &queue->requests[i],
			       &worker->pool);
	return NULL;
}

static size_t useful_threads(size_t requests)
{
	cpu_set_t cpus;
	size_t count = sched_getaffinity(0, sizeof cpus, &cpus) ? 1 : (size_t)CPU_COUNT(&cpus);
	count = count < MAX_THREADS ? count : MAX_THREADS;
	return count < requests ? count : requests;
}

void symbolizer_resolve_all(struct symbolizer *symbolizer, const struct module_request *requests,
			    size_t count)
{
	struct queue queue = {.symbolizer = symbolizer, .requests = requests, .count = count};
	struct worker workers[MAX_THREADS] = {{.queue = &queue}};
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, THREAD_STACK_SIZE);
	size_t started = 1;
	for (size_t wanted = useful_threads(count); started < wanted; started++) {
		workers[started].queue = &queue;
		if (pthread_create(&workers[started].thread, &attributes, work, &workers[started]))
			break;
	}
	pthread_attr_destroy(&attributes);
	work(&workers[0]);
	for (size_t i = 0; i < started; i++) {
		if (i > 0)
			pthread_join(workers[i].thread, NULL);
		pool_adopt(&symbolizer->pool, &workers[i].pool);
	}
}

void symbolizer_resolve(struct symbolizer *symbolizer, const struct module_identity *module,
			const uint64_t *elf_addrs, size_t count, struct resolved_address *out,
			struct module_status *status)
{
	const struct module_request request = {module, elf_addrs, count, out, status};
	symbolizer_resolve_all(symbolizer, &request, 1);
}

struct error *symbolizer_identify(struct symbolizer *symbolizer, const char *path,
				  struct module_identity *module)
{
	struct elf_file *file = elf_file_open(path);
	if (!file && errno == ENOEXEC)
		return error_with_remedy("name a program, a shared library or a debug file",
					 "%s is not a little-endian ELF file", path);
	if (!file)
		return error_from_errno(NULL, "cannot open %s", path);
	*module = (struct module_identity){
		.path = pool_format(&symbolizer->pool, "%s", path),
		.build_id_size = file->build_id.size,
		.file_size = file->size,
		.mtime_ns = file->mtime_ns,
	};
	if (file->build_id.size)
		module->build_id = memcpy(pool_alloc(&symbolizer->pool, file->build_id.size),
					  file->build_id.data, file->build_id.size);
	elf_file_close(file);
	return NULL;
}

struct byte_span symbolizer_jit_file(struct symbolizer *symbolizer, const char *log_name,
				     enum pack_kind kind)
{
	static const char *const suffixes[] = {
		[PACK_PERF_MAP] = SAVED_MAP_SUFFIX,
		[PACK_MAP_TIMES] = SAVED_MAP_TIMES_SUFFIX,
		[PACK_JITDUMP] = SAVED_JITDUMP_SUFFIX,
	};
	const folder_list *folders = &symbolizer->search_paths.saved_folders;
	struct byte_span content = {0};
	for (size_t i = 0; i < folders->count && !content.size; i++) {
		AUTO_FREE char *path = xformat("%s/%s%s", folders->at[i], log_name, suffixes[kind]);
		if (regular_file_map(path, &content))
			*vector_add(&symbolizer->mappings) = content;
	}
	for (size_t i = 0; i < symbolizer->search_paths.packs.count && !content.size; i++)
		content = pack_find(symbolizer->search_paths.packs.at[i], kind, log_name);
	return content;
}

struct jit_names *symbolizer_jit_names(struct symbolizer *symbolizer, const char *log_name)
{
	struct jit_names *names = jit_names_new((struct jit_files){
		.perf_map = symbolizer_jit_file(symbolizer, log_name, PACK_PERF_MAP),
		.map_times = symbolizer_jit_file(symbolizer, log_name, PACK_MAP_TIMES),
		.jitdump = symbolizer_jit_file(symbolizer, log_name, PACK_JITDUMP),
	});
	if (names)
		*vector_add(&symbolizer->jit_names) = names;
	return names;
}
