#include "annotate/source_file.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "symbols/elf/regular_file.h"

enum { TAB_WIDTH = 4, MAX_SOURCE_BYTES = 64 << 20 };

static char *expand_tabs(const char *line)
{
	size_t length = strcspn(line, "\n"), size = 0;
	length -= length && line[length - 1] == '\r';
	char *text = xmalloc(TAB_WIDTH * length + 1);
	for (size_t i = 0; i < length; i++) {
		text[size++] = line[i] == '\t' ? ' ' : line[i];
		while (line[i] == '\t' && size % TAB_WIDTH)
			text[size++] = ' ';
	}
	text[size] = 0;
	return xrealloc(text, size + 1, 1);
}

/* Frees path or keeps it. */
static bool try_path(struct source_file *file, char *path)
{
	struct stat status;
	int fd = path ? regular_file_open(path, &status) : -1;
	/* Files of /proc claim to be empty, and some never end. */
	bool plausible = fd >= 0 && status.st_size && status.st_size <= MAX_SOURCE_BYTES;
	FILE *in = plausible ? fdopen(fd, "r") : NULL;
	if (!in) {
		if (fd >= 0)
			close(fd);
		free(path);
		return false;
	}
	file->path = path;
	file->mtime_ns = status.st_mtim.tv_sec * UINT64_C(1000000000) + status.st_mtim.tv_nsec;
	AUTO_FREE char *line = NULL;
	for (size_t room = 0; getline(&line, &room, in) > 0;)
		*vector_add(&file->lines) = expand_tabs(line);
	fclose(in);
	return true;
}

/* NULL if the map's OLD is not a folder that name starts with. */
static char *mapped_path(const char *name, const char *map)
{
	const char *equals = strchr(map, '=');
	if (!equals)
		return NULL;
	size_t length = (size_t)(equals - map);
	while (length && map[length - 1] == '/')
		length--;
	if (strncmp(name, map, length) || (length && name[length] != '/'))
		return NULL;
	const char *rest = name + length + (name[length] == '/');
	return xformat("%s%s%s", equals + 1, equals[1] ? "/" : "", rest);
}

struct source_file source_file_read(const char *name, const struct source_search *search)
{
	struct source_file file = {.name = name};
	for (const char *const *map = search->maps; map && *map; map++)
		if (try_path(&file, mapped_path(name, *map)))
			return file;
	for (const char *const *root = search->roots; root && *root; root++)
		if (try_path(&file, xformat("%s/%s", *root, name + (*name == '/'))))
			return file;
	try_path(&file, xstrdup(name));
	return file;
}

const char *source_file_line(const struct source_file *file, uint32_t line)
{
	return line && line <= file->lines.count ? file->lines.at[line - 1] : NULL;
}

void source_file_free(struct source_file *file)
{
	for (size_t i = 0; i < file->lines.count; i++)
		free(file->lines.at[i]);
	vector_free(&file->lines);
	free(file->path);
}
