#include "profile/load/recording.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "abi/saved_names.h"
#include "base/intmap.h"
#include "profile/load/runs.h"
#include "symbols/pack/pack.h"

enum { MAX_FOLDER_DEPTH = 16, MAX_LOGS = 1000000 };

struct finder {
	struct recording *recording;
	const struct profile_options *options;
	uint32_t source;
	struct error *first_error; /* the answer if this source has no good log */
};

static bool has_suffix(const char *path, const char *wanted)
{
	const char *suffix = strrchr(path, '.');
	return suffix && !strcmp(suffix, wanted);
}

static bool is_folder(const char *path)
{
	struct stat status;
	return !stat(path, &status) && S_ISDIR(status.st_mode);
}

static struct log_input file_on_disk(struct recording *recording, const char *path)
{
	const char *base = basename(path);
	AUTO_FREE char *name = xstrndup(
		base, strlen(base) - (has_suffix(base, LOG_SUFFIX) ? strlen(LOG_SUFFIX) : 0));
	return (struct log_input){.path = intern(&recording->strings, path),
				  .name = intern(&recording->strings, name)};
}

/* One bad file must not hide the rest of a folder. A blank one is a process that is starting. */
static void skip_bad_file(struct finder *finder, struct error *error, bool is_blank)
{
	if (error && !finder->first_error)
		finder->first_error = error_with_remedy(error->remedy, "%s", error->message);
	if (error && !is_blank)
		notices_warn(&finder->recording->notices, "unreadable", error);
	else
		error_free(error);
}

static void keep_log(struct finder *finder, struct log_input file)
{
	*vector_add(&finder->recording->logs) =
		(struct recorded_log){.file = file, .source = finder->source};
}

static void add_slots(struct finder *finder, const struct log_input *pool)
{
	for (uint32_t slot = 1, count = log_count_slots(pool); slot <= count; slot++) {
		AUTO_FREE char *name = xformat("%s-%u", pool->name, slot);
		struct log_input file = {pool->path, intern(&finder->recording->strings, name),
					 .slot = slot};
		bool is_blank;
		struct error *error = log_read_header(&file, &is_blank);
		if (error)
			skip_bad_file(finder, error, is_blank);
		else
			keep_log(finder, file);
	}
}

static struct error *add_log(struct finder *finder, struct log_input file, bool *is_blank)
{
	struct error *error = log_read_header(&file, is_blank);
	if (finder->options->progress)
		finder->options->progress("finding logs", 0, 0);
	if (error)
		return error;
	if (!(file.header.flags & LOG_FLAG_POOL) || file.header.cpu_end_ns)
		keep_log(finder, file);
	add_slots(finder, &file);
	return NULL;
}

static void try_log(struct finder *finder, struct log_input file)
{
	bool is_blank;
	struct error *error = add_log(finder, file, &is_blank);
	/* PSAMP_MAX_TOTAL may have removed it since the folder was listed. */
	if (error && !file.data && lstat(file.path, &(struct stat){0}) && errno == ENOENT)
		error_free(error);
	else
		skip_bad_file(finder, error, is_blank);
}

static void add_saved_dir(struct recording *recording, const char *path)
{
	size_t known = recording->strings.strings.count;
	const char *copy = intern(&recording->strings, path);
	if (recording->strings.strings.count > known && is_folder(path))
		*vector_add(&recording->saved_dirs) = copy;
}

/* Links to folders are not followed: they may form a loop. */
static bool is_subfolder(const struct dirent *entry, const char *path)
{
	struct stat status;
	if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
		return false;
	if (entry->d_type != DT_UNKNOWN)
		return entry->d_type == DT_DIR;
	return !lstat(path, &status) && S_ISDIR(status.st_mode);
}

static void walk(struct finder *finder, const char *folder, unsigned depth)
{
	struct recording *recording = finder->recording;
	DIR *listing = opendir(folder);
	if (!listing) {
		const char *remedy = errno == EACCES ? "run psym as its owner or root" : NULL;
		skip_bad_file(finder, error_from_errno(remedy, "cannot open %s", folder), false);
		return;
	}
	const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
	for (struct dirent *entry;
	     recording->logs.count <= MAX_LOGS && (entry = readdir(listing));) {
		AUTO_FREE char *path = xformat("%s%s%s", folder, slash, entry->d_name);
		if (!strcmp(entry->d_name, SAVED_FOLDER))
			add_saved_dir(recording, path);
		else if (depth < MAX_FOLDER_DEPTH && is_subfolder(entry, path))
			walk(finder, path, depth + 1);
		else if (has_suffix(entry->d_name, LOG_SUFFIX))
			try_log(finder, file_on_disk(recording, path));
		else if (has_suffix(entry->d_name, LOG_LOST_SUFFIX))
			*vector_add(&recording->lost_logs) = strtoull(entry->d_name, NULL, 16);
	}
	closedir(listing);
}

static struct error *add_pack(struct finder *finder, const char *path)
{
	struct recording *recording = finder->recording;
	struct pack *pack;
	struct error *error = pack_open(path, &pack);
	if (error)
		return error;
	*vector_add(&recording->packs) = pack;
	size_t count;
	const struct pack_member *logs = pack_members(pack, PACK_LOG, &count);
	for (size_t i = 0; i < count && recording->logs.count <= MAX_LOGS; i++) {
		AUTO_FREE char *shown = xformat("%s:%s%s", path, logs[i].name, LOG_SUFFIX);
		try_log(finder, (struct log_input){.path = intern(&recording->strings, shown),
						   .name = logs[i].name,
						   .data = logs[i].data.data,
						   .size = logs[i].data.size});
	}
	return NULL;
}

static struct error *add_folder_or_pack(struct finder *finder, const char *path)
{
	struct recording *recording = finder->recording;
	size_t first = recording->logs.count;
	struct error *error = NULL;
	struct profile_options choice = *finder->options;
	if (is_folder(path)) {
		walk(finder, path, 0);
	} else {
		error = add_pack(finder, path);
		choice.all_runs = !choice.run; /* they were chosen when it was made */
	}
	if (error)
		return error;
	if (recording->logs.count > MAX_LOGS)
		return error_with_remedy("name a smaller folder",
					 "%s is past the limit of 1,000,000 logs", path);
	if (recording->logs.count > first)
		return runs_choose(recording, first, path, &choice);
	error = finder->first_error;
	finder->first_error = NULL;
	return error ? error
		     : error_with_remedy("make one with psym record -- PROGRAM; if you did, psym "
					 "doctor PROGRAM says why it left none",
					 "%s holds no recording (no *%s file)", path, LOG_SUFFIX);
}

static struct error *add_single_log(struct finder *finder, const char *path)
{
	struct stat status;
	if (stat(path, &status))
		return error_from_errno("make a recording with psym record -- PROGRAM, or name "
					"the folder that PSAMP_DIR was set to",
					"cannot open %s", path);
	const char *name = basename(path);
	AUTO_FREE char *folder = xstrndup(path, (size_t)(name - path));
	AUTO_FREE char *beside = xformat("%s%s", folder, SAVED_FOLDER);
	AUTO_FREE char *above = xformat("%s../%s", folder, SAVED_FOLDER);
	add_saved_dir(finder->recording, beside);
	if (strstr(folder, "uid-"))
		add_saved_dir(finder->recording, above);
	bool is_blank;
	return add_log(finder, file_on_disk(finder->recording, path), &is_blank);
}

static struct error *add_paths(struct recording *recording, const char *const *paths,
			       const struct profile_options *options)
{
	struct finder finder = {recording, options, 0, NULL};
	struct error *error = NULL;
	VECTOR(const char *) singles = {0};
	for (; *paths && !error; paths++, finder.source++) {
		if (is_folder(*paths) || is_pack(*paths))
			error = add_folder_or_pack(&finder, *paths);
		else
			*vector_add(&singles) = *paths;
		error_free(finder.first_error);
		finder.first_error = NULL;
	}
	size_t first = recording->logs.count;
	for (size_t i = 0; i < singles.count && !error; i++)
		error = add_single_log(&finder, singles.at[i]);
	if (singles.count && !error && recording->logs.count == first)
		error = error_with_remedy("name the recording's folder",
					  "%s holds no process's log", singles.at[0]);
	if (singles.count && !error)
		error = runs_choose(
			recording, first, singles.at[0],
			&(struct profile_options){.run = options->run, .all_runs = !options->run});
	error_free(finder.first_error);
	vector_free(&singles);
	return error;
}

struct error *recording_open(const char *const *paths, const struct profile_options *options,
			     struct recording *recording)
{
	*recording = (struct recording){.search = options->search};
	struct error *error =
		*paths ? add_paths(recording, paths, options) : error_new("no recording was named");
	*vector_add(&recording->saved_dirs) = NULL;
	*vector_add(&recording->packs) = NULL;
	recording->search.saved_dirs = recording->saved_dirs.at;
	recording->search.packs = recording->packs.at;
	return error;
}

size_t recording_count_lost_logs(const struct recording *recording)
{
	struct intmap runs = {0};
	size_t count = 0;
	for (size_t i = 0; recording->lost_logs.count && i < recording->logs.count; i++)
		*intmap_slot(&runs, recording->logs.at[i].file.header.run) = 0;
	for (size_t i = 0; i < recording->lost_logs.count; i++)
		count += intmap_get(&runs, recording->lost_logs.at[i]) != INTMAP_NONE;
	intmap_free(&runs);
	return count;
}

void recording_close(struct recording *recording)
{
	for (size_t i = 0; recording->packs.at[i]; i++)
		pack_close(recording->packs.at[i]);
	vector_free(&recording->packs);
	vector_free(&recording->saved_dirs);
	vector_free(&recording->logs);
	vector_free(&recording->lost_logs);
	notices_free(&recording->notices);
	string_pool_free(&recording->strings);
}
