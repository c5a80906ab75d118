/* The folders in which files are looked for. */
#pragma once
#include "base/memory.h"
#include "symbols/locate/file_index.h"
#include "symbols/pool.h"
#include "symbols/symbols.h"

typedef VECTOR(const char *) folder_list;

struct search_paths {
	folder_list roots;	   /* "" for this machine's root, then each --symfs */
	folder_list debug_folders; /* each --debug-dir, then usr/lib/debug below each root */
	folder_list saved_folders; /* each recording's symbols/ and its subfolders */
	struct file_index *index;  /* of all below --symfs and --debug-dir */
	VECTOR(const struct pack *) packs;
	bool names_only, keeps_dwarf_names;
	struct pool pool;
};

/* Copies what it needs of search, which may be NULL. */
void search_paths_init(struct search_paths *search_paths, const struct symbol_search *search);
void search_paths_free(struct search_paths *search_paths);

typedef VECTOR(char *) path_list;

/* Where a file may lie that the file at referrer calls name, the likeliest first. */
path_list candidate_paths(const struct search_paths *search_paths, const char *referrer,
			  const char *name);
void path_list_free(path_list *paths);

/* Returns the malloc'ed folder part of path. */
char *folder_of(const char *path);

/* Returns the malloc'ed path FOLDER/.build-id/xx/yyyy.debug. */
char *build_id_path(const char *folder, struct byte_span build_id);
