/* The recording's folder. Call these within with_fds; they return a descriptor or -errno. */
#pragma once
#include "capture/writer/log_writer.h"

/* Opens the folder, which it creates if need be. Refuses a symlink that another user planted. */
int folder_open(const char *path);

/* Of a log's file, from the folder. */
struct log_path {
	char text[sizeof(struct mapped_log){0}.subfolder + sizeof(struct mapped_log){0}.name +
		  sizeof LOG_SUFFIX];
};

struct log_path log_path(const struct mapped_log *log);

/* Opens the folder that holds the log, wherever it has been moved. Never creates it. */
int folder_of_log(const struct log_writer *writer);

/* Opens the folder of the log, or the one to make it in. Never creates that in a jail. */
int folder_of_writer(const struct log_writer *writer);

/* Open a user's subfolder, or the current user's, which they create if need be. */
int folder_open_for(int parent, uid_t user);
int folder_open_own(int folder);

/* Opens the folder for saved names in which the current user may write. */
int folder_open_symbols(const struct log_writer *writer);

/* Makes the subfolders in which user will record once the process has become that user. */
long folder_provide_for(const struct log_writer *writer, uid_t user);

/* Creates a file that only its owner can read, and never opens an existing one. */
int folder_create_file(int folder, const char *name);
