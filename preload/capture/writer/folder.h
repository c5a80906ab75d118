/* The recording's folder. Call these in with_private_fds; they return a descriptor or -errno. */
#pragma once
#include <stddef.h>
#include <sys/types.h>

/* Opens PSAMP_DIR, which it creates if need be. Refuses a symlink that another user planted. */
int folder_open(void);

/* Opens the current user's subfolder of folder, which it creates if need be. */
int folder_open_own(int folder);

/* Opens the folder for saved names in which the current user may write. */
int folder_open_symbols(void);

/* Makes the subfolders in which user will record once the process has become that user. */
long folder_provide_for(uid_t user);

/* Creates a file that only its owner can read, and never opens an existing one. */
int folder_create_file(int folder, const char *name);
