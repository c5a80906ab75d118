/*
 * A pack: a recording's logs with all their names, in one file. Integers are little-endian; u and
 * b are those of abi/log_format.h.
 *
 *   "PSAMPACK" | 4 bytes version | 8 bytes size of the content | the content as one zstd frame
 *   content = member...        member = u enum pack_kind, b name, b data
 *
 * The frame has a checksum. Readers skip members of unknown kinds.
 */
#pragma once
#include "base/error.h"
#include "symbols/scanner.h"

#define PACK_MAGIC "PSAMPACK"

enum { PACK_VERSION = 1 };

#define PACK_MAX_CONTENT (UINT64_C(16) << 30)

enum pack_kind {
	PACK_LOG = 1,	/* named as the log's file, without folder and suffix */
	PACK_PERF_MAP,	/* named as its log */
	PACK_JITDUMP,	/* likewise */
	PACK_NAMES,	/* named by saved_key(); packed_names.h has the layout */
	PACK_MAP_TIMES, /* named as its log */
};

struct pack_member {
	const char *name;
	struct byte_span data; /* aligned to nothing */
};

struct pack;

/* Whether path is a regular file that starts like a pack. */
bool is_pack(const char *path);

/* Inflates and checks the whole file. */
struct error *pack_open(const char *path, struct pack **pack);
void pack_close(struct pack *pack);

/* The members of one kind, sorted by name. They live as long as the pack. */
const struct pack_member *pack_members(const struct pack *pack, enum pack_kind kind, size_t *count);

/* The data of one member; empty if there is none. */
struct byte_span pack_find(const struct pack *pack, enum pack_kind kind, const char *name);
