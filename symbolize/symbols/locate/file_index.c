#include "symbols/locate/file_index.h"

#include <fts.h>
#include <linux/magic.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "symbols/elf/elf_file.h"
#include "symbols/pool.h"

struct indexed_file {
	struct byte_span build_id;
	const char *path;
};

struct file_index {
	VECTOR(char *) folders; /* ends in NULL */
	pthread_mutex_t lock;
	bool is_built;
	VECTOR(struct indexed_file) files;
	struct pool pool;
};

struct file_index *file_index_new(void)
{
	struct file_index *index = xcalloc(1, sizeof *index);
	*vector_add(&index->folders) = NULL;
	pthread_mutex_init(&index->lock, NULL);
	return index;
}

void file_index_add_folder(struct file_index *index, const char *folder)
{
	if (!*folder)
		return;
	index->folders.at[index->folders.count - 1] =
		pool_string(&index->pool, folder, strlen(folder));
	*vector_add(&index->folders) = NULL;
}

void file_index_free(struct file_index *index)
{
	vector_free(&index->folders);
	vector_free(&index->files);
	pool_free(&index->pool);
	free(index);
}

static void add_file(struct file_index *index, const char *path)
{
	struct elf_file *file = elf_file_open(path);
	if (file && file->build_id.size) {
		struct byte_span id = file->build_id;
		id.data = memcpy(pool_alloc(&index->pool, id.size), id.data, id.size);
		*vector_add(&index->files) =
			(struct indexed_file){id, pool_string(&index->pool, path, strlen(path))};
	}
	elf_file_close(file);
}

/* A live container's root has these mounted, and reading their files can have effects. */
static bool is_kernel_folder(const char *path)
{
	struct statfs status;
	return !statfs(path, &status) &&
	       (status.f_type == PROC_SUPER_MAGIC || status.f_type == SYSFS_MAGIC);
}

static int compare_files(const void *left, const void *right)
{
	const struct indexed_file *a = left, *b = right;
	if (a->build_id.size != b->build_id.size)
		return a->build_id.size < b->build_id.size ? -1 : 1;
	int order = memcmp(a->build_id.data, b->build_id.data, a->build_id.size);
	return order ? order : strcmp(a->path, b->path);
}

static void build(struct file_index *index)
{
	FTS *walk = fts_open(index->folders.at, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
	if (!walk)
		return;
	for (FTSENT *entry; (entry = fts_read(walk));) {
		if (entry->fts_info == FTS_D && is_kernel_folder(entry->fts_path))
			fts_set(walk, entry, FTS_SKIP);
		else if (entry->fts_info == FTS_SL ||
			 (entry->fts_info == FTS_F &&
			  entry->fts_statp->st_size > (off_t)sizeof(Elf64_Ehdr)))
			add_file(index, entry->fts_path);
	}
	fts_close(walk);
	if (index->files.count)
		qsort(index->files.at, index->files.count, sizeof *index->files.at, compare_files);
}

const char *file_index_find(struct file_index *index, struct byte_span build_id, size_t nth)
{
	if (!index->folders.at[0] || !build_id.size)
		return NULL;
	pthread_mutex_lock(&index->lock);
	if (!index->is_built)
		build(index);
	index->is_built = true;
	pthread_mutex_unlock(&index->lock);

	const struct indexed_file key = {build_id, ""};
	size_t low = 0, high = index->files.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (compare_files(&index->files.at[middle], &key) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	low += nth;
	if (low < index->files.count && spans_equal(index->files.at[low].build_id, build_id))
		return index->files.at[low].path;
	return NULL;
}
