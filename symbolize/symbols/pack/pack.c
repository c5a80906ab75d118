#include "symbols/pack/pack.h"

#include <inttypes.h>
#include <unistd.h>
#include <zstd.h>

#include "base/memory.h"
#include "symbols/elf/regular_file.h"
#include "symbols/pack/packed_names.h"

enum { KIND_COUNT = PACK_MAP_TIMES + 1, MAX_MEMBERS = 1 << 22 };

struct pack {
	void *content;
	VECTOR(struct pack_member) members[KIND_COUNT];
	struct pool names;
};

bool is_pack(const char *path)
{
	struct stat status;
	int fd = regular_file_open(path, &status);
	if (fd < 0)
		return false;
	char magic[8];
	bool matches = read(fd, magic, sizeof magic) == sizeof magic &&
		       !memcmp(magic, PACK_MAGIC, sizeof magic);
	close(fd);
	return matches;
}

static struct error *damaged(const char *path, const char *how)
{
	return error_with_remedy("copy it again, or make it anew with psym pack",
				 "the pack %s is damaged: %s", path, how);
}

static int compare_members(const void *left, const void *right)
{
	const struct pack_member *a = left, *b = right;
	return strcmp(a->name, b->name);
}

static bool list_members(struct pack *pack, struct byte_span content)
{
	struct scanner in = scanner_at(content, 0);
	for (size_t count = 0; scanner_left(&in); count++) {
		uint64_t kind = scan_uleb(&in);
		struct byte_span name = scan_span(&in, scan_uleb(&in));
		struct byte_span data = scan_span(&in, scan_uleb(&in));
		if (in.failed || count == MAX_MEMBERS)
			return false;
		if (kind == PACK_NAMES && !packed_names_check(data))
			return false;
		if (kind < KIND_COUNT)
			*vector_add(&pack->members[kind]) = (struct pack_member){
				pool_string(&pack->names, (const char *)name.data, name.size),
				data};
	}
	for (size_t kind = 0; kind < KIND_COUNT; kind++)
		if (pack->members[kind].count)
			qsort(pack->members[kind].at, pack->members[kind].count,
			      sizeof(struct pack_member), compare_members);
	return true;
}

static struct error *unpack(struct pack *pack, const char *path, struct byte_span file)
{
	struct scanner in = scanner_at(file, 0);
	if (!spans_equal(scan_span(&in, 8), (struct byte_span){(const uint8_t *)PACK_MAGIC, 8}))
		return error_with_remedy("make one with psym pack", "%s is not a pack", path);
	uint64_t version = scan_fixed(&in, 4), size = scan_fixed(&in, 8);
	if (version > PACK_VERSION)
		return error_with_remedy("read it with a newer psym",
					 "%s is a pack of version %" PRIu64
					 ", and this psym knows versions up to %d",
					 path, version, PACK_VERSION);
	struct byte_span frame = scan_span(&in, scanner_left(&in));
	size_t frame_size = ZSTD_findFrameCompressedSize(frame.data, frame.size);
	if (in.failed || ZSTD_isError(frame_size))
		return damaged(path, "it is cut short or garbled");
	if (frame_size != frame.size)
		return damaged(path, "there is data after its end");
	if (!version || !size || size > PACK_MAX_CONTENT ||
	    ZSTD_getFrameContentSize(frame.data, frame.size) != size)
		return damaged(path, "its header does not match its content");
	if (!(pack->content = malloc(size)))
		return error_with_remedy("read it where there is more memory",
					 "%s needs %" PRIu64 " MB to unpack", path, size >> 20);
	if (ZSTD_decompress(pack->content, size, frame.data, frame.size) != size)
		return damaged(path, "its content fails the checksum");
	if (!list_members(pack, (struct byte_span){pack->content, size}))
		return damaged(path, "its content is malformed");
	return NULL;
}

struct error *pack_open(const char *path, struct pack **pack)
{
	struct byte_span file;
	*pack = NULL;
	if (!regular_file_map(path, &file))
		return error_from_errno(NULL, "cannot read %s", path);
	struct pack *opened = xcalloc(1, sizeof *opened);
	struct error *error = unpack(opened, path, file);
	regular_file_unmap(file);
	if (error)
		pack_close(opened);
	else
		*pack = opened;
	return error;
}

void pack_close(struct pack *pack)
{
	if (!pack)
		return;
	for (size_t kind = 0; kind < KIND_COUNT; kind++)
		vector_free(&pack->members[kind]);
	pool_free(&pack->names);
	free(pack->content);
	free(pack);
}

const struct pack_member *pack_members(const struct pack *pack, enum pack_kind kind, size_t *count)
{
	*count = pack->members[kind].count;
	return pack->members[kind].at;
}

struct byte_span pack_find(const struct pack *pack, enum pack_kind kind, const char *name)
{
	size_t count;
	const struct pack_member *members = pack_members(pack, kind, &count), key = {.name = name};
	const struct pack_member *found =
		count ? bsearch(&key, members, count, sizeof key, compare_members) : NULL;
	return found ? found->data : (struct byte_span){0};
}
