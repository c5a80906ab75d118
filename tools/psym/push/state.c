#include "psym/push/state.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"
#include "psym/push/whole_file.h"

#define STATE_MAGIC "PSYMPSH1"

enum { MAX_EVENT_NAME = 4096 };

/* The file is a state_head, and for each event an event_head, its name and its marks. */
struct state_head {
	char magic[8];
	uint64_t id, accepted_count, event_count;
};

struct event_head {
	uint64_t name_size, until_ns, mark_count;
};

struct event_state *state_event(struct push_state *state, const char *name)
{
	for (size_t i = 0; i < state->events.count; i++)
		if (!strcmp(state->events.at[i]->name, name))
			return state->events.at[i];
	struct event_state *event = xcalloc(1, sizeof *event);
	event->name = xstrdup(name);
	// NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers
	*vector_add(&state->events) = event;
	return event;
}

static bool read_event(struct push_state *state, FILE *file)
{
	struct event_head head;
	char name[MAX_EVENT_NAME] = "";
	if (fread(&head, sizeof head, 1, file) != 1 || head.name_size >= sizeof name ||
	    fread(name, 1, head.name_size, file) != head.name_size)
		return false;
	struct event_state *event = state_event(state, name);
	event->until_ns = head.until_ns;
	for (uint64_t i = 0; i < head.mark_count; i++)
		if (fread(vector_add(&event->marks), sizeof(struct bookmark), 1, file) != 1)
			return false;
	return true;
}

static bool read_state(struct push_state *state, FILE *file)
{
	struct state_head head;
	if (fread(&head, sizeof head, 1, file) != 1 ||
	    memcmp(head.magic, STATE_MAGIC, sizeof head.magic) != 0)
		return false;
	state->id = head.id;
	state->accepted_count = head.accepted_count;
	for (uint64_t i = 0; i < head.event_count; i++)
		if (!read_event(state, file))
			return false;
	return getc(file) == EOF;
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
	do
		hash = hash_mix(hash, (unsigned char)*text);
	while (*text++);
	return hash;
}

/* Tags are no part of it: a changed tag must not send everything again. */
static char *state_name(const struct push_options *options)
{
	AUTO_FREE char *real =
		options->store == STORE_FOLDER ? realpath(options->address, NULL) : NULL;
	uint64_t hash = hash_text(hash_text(1, real ? real : options->address), options->service);
	/* Several recordings may share a folder for their states. */
	AUTO_FREE char *source = options->state_folder ? realpath(options->recording, NULL) : NULL;
	return xformat("%016" PRIx64, source ? hash_text(hash, source) : hash);
}

static struct error *lock(const char *path, const struct push_options *options)
{
	AUTO_FREE char *lock_path = xformat("%s.lock", path);
	int fd = open(lock_path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
	if (fd >= 0 && !flock(fd, LOCK_EX | LOCK_NB))
		return NULL;
	if (errno != EWOULDBLOCK)
		return error_from_errno(NULL, "cannot lock %s", lock_path);
	return error_with_remedy("one is enough: two would send everything twice",
				 "another psym push is sending %s to %s", options->recording,
				 options->address);
}

struct error *state_open(struct push_state *state, const struct push_options *options)
{
	*state = (struct push_state){
		.folder = options->state_folder ? xstrdup(options->state_folder)
						: xformat("%s/.push", options->recording),
		.name = state_name(options),
		.id = hash_mix(clock_ns(CLOCK_REALTIME), (uint64_t)getpid()),
	};
	AUTO_FREE char *path = xformat("%s/%s", state->folder, state->name);
	struct error *error =
		make_folder(state->folder,
			    "psym push notes there what it has sent; --state names another place");
	if (error || (error = lock(path, options)))
		return error;
	FILE *file = fopen(path, "re");
	if (!file)
		return errno == ENOENT ? NULL : error_from_errno(NULL, "cannot read %s", path);
	if (!read_state(state, file))
		error = error_with_remedy("remove it, and all that is on disk is sent again",
					  "%s, which says what has been sent, is damaged", path);
	fclose(file);
	return error;
}

struct error *state_save(const struct push_state *state)
{
	AUTO_FREE char *bytes = NULL;
	size_t size;
	FILE *out = open_memstream(&bytes, &size);
	if (!out)
		out_of_memory();
	struct state_head head = {"", state->id, state->accepted_count, state->events.count};
	memcpy(head.magic, STATE_MAGIC, sizeof head.magic);
	fwrite(&head, sizeof head, 1, out);
	for (size_t i = 0; i < state->events.count; i++) {
		const struct event_state *event = state->events.at[i];
		fwrite(&(struct event_head){strlen(event->name), event->until_ns,
					    event->marks.count},
		       sizeof(struct event_head), 1, out);
		fputs(event->name, out);
		if (event->marks.count)
			fwrite(event->marks.at, sizeof(struct bookmark), event->marks.count, out);
	}
	if (ferror(out) || fclose(out))
		out_of_memory();
	return write_whole_file(state->folder, state->name, bytes, size);
}
