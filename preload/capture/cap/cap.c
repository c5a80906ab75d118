#include "capture/cap/cap.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

#include "base/sys.h"
#include "capture/cap/sweep.h"
#include "capture/writer/folder.h"
#include "capture/writer/header.h"

#define LEDGER_NAME ".psamp-total"
#define LEDGER_MAGIC "PSAMPCAP"

/*
 * In sixteenths of the cap. The last one is for small files, so that a new process finds room, and
 * for claims that a count misses because they have not been written yet.
 */
enum { AFTER_SWEEP = 13, SWEEP_FROM = 14, MOST_FOR_LARGE = 15, RECOUNT_AFTER = 1, WHOLE = 16 };

enum {
	MOST_LOGS = 32768, /* bounds the time that a count takes */
	LEAST_CLAIM = 16 << 10,
	LOCK_TRIES = 25,
	LOCK_NAP_NS = 200000,
	RETRY_NS = 100 * NS_PER_MS,
	REST_PER_COST = 100,
};

struct ledger {
	char magic[8];
	struct usage usage; /* as counted, and all claims since */
	uint64_t claimed;   /* since the count */
	/* In real time. After a sweep that could not make enough room, the next one waits. */
	uint64_t counted_ns, rest_ns;
	struct log_removals removals;
};

struct visit {
	struct log_writer *writer;
	struct usage wanted;
	uint64_t limit; /* for the folder, if this is granted */
	bool makes_room;
	int fd;
	struct ledger ledger;
};

static uint64_t share(const struct log_writer *writer, unsigned sixteenths)
{
	return settings_max_total(writer->settings) / WHOLE * sixteenths;
}

static bool read_ledger(int fd, struct ledger *ledger)
{
	long size = sys(SYS_pread64, fd, ledger, sizeof *ledger, 0);
	if (!size)
		memcpy(ledger->magic, LEDGER_MAGIC, sizeof ledger->magic);
	return size >= 0 && !memcmp(ledger->magic, LEDGER_MAGIC, sizeof ledger->magic);
}

static int open_ledger_in(int folder)
{
	struct stat status;
	struct ledger ledger = {0};
	long fd = sys(SYS_openat, folder, LEDGER_NAME,
		      O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
	if (fd < 0 || (sys(SYS_fstat, fd, &status) == 0 && S_ISREG(status.st_mode) &&
		       (status.st_nlink == 1 || status.st_size) &&
		       status.st_uid == sys(SYS_geteuid) && read_ledger(fd, &ledger)))
		return fd;
	sys(SYS_close, fd);
	return -EEXIST;
}

/* Each user has a ledger. They learn of each other's files at each count. */
static int open_ledger(int folder)
{
	int fd = open_ledger_in(folder), own = fd < 0 ? folder_open_own(folder) : -1;
	if (own < 0)
		return fd;
	fd = open_ledger_in(own);
	sys(SYS_close, own);
	return fd;
}

/* Its holder may be stopped, so nobody waits for long. */
static bool lock_ledger(int fd)
{
	for (int i = 0; sys(SYS_flock, fd, LOCK_EX | LOCK_NB) == -EWOULDBLOCK; i++) {
		if (i == LOCK_TRIES)
			return false;
		sleep_ns(LOCK_NAP_NS);
	}
	return true;
}

static void write_ledger(void *argument)
{
	const struct visit *visit = argument;
	sys(SYS_pwrite64, visit->fd, &visit->ledger, sizeof visit->ledger, 0);
}

static bool is_resting(const struct ledger *ledger)
{
	return clock_ns(CLOCK_REALTIME) - ledger->counted_ns < ledger->rest_ns;
}

static bool is_nearly_full(const struct visit *visit)
{
	const struct ledger *ledger = &visit->ledger;
	return ledger->usage.bytes > share(visit->writer, SWEEP_FROM) ||
	       ledger->usage.logs > MOST_LOGS / WHOLE * SWEEP_FROM;
}

static bool wants_sweep(const struct visit *visit)
{
	return visit->ledger.claimed > share(visit->writer, RECOUNT_AFTER) ||
	       (is_nearly_full(visit) && !is_resting(&visit->ledger));
}

static bool fits(const struct visit *visit)
{
	return visit->ledger.usage.bytes + visit->wanted.bytes <= visit->limit;
}

static bool needs_sweep(const struct visit *visit)
{
	const struct ledger *ledger = &visit->ledger;
	/* Processes that are killed early never come to cap_make_room. */
	bool is_overdue = ledger->usage.bytes + visit->wanted.bytes >
				  MIN(visit->limit, share(visit->writer, MOST_FOR_LARGE)) ||
			  ledger->usage.logs >= MOST_LOGS;
	return !ledger->counted_ns || (is_overdue && !is_resting(ledger)) ||
	       (visit->makes_room && wants_sweep(visit));
}

static void sweep(struct visit *visit, int folder)
{
	struct ledger *ledger = &visit->ledger;
	uint64_t most = share(visit->writer, AFTER_SWEEP);
	uint64_t before_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	struct sweep sweep = {
		.folder = folder,
		.from = {share(visit->writer, SWEEP_FROM) - visit->wanted.bytes,
			 MOST_LOGS / WHOLE * SWEEP_FROM},
		.down_to = {most - visit->wanted.bytes, MOST_LOGS / WHOLE * AFTER_SWEEP},
		.removals = &ledger->removals,
		.after_removal = write_ledger,
		.argument = visit,
	};
	if (!sweep_folder(&sweep, &ledger->usage))
		return;
	uint64_t cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
	ledger->claimed = 0;
	ledger->counted_ns = clock_ns(CLOCK_REALTIME);
	ledger->rest_ns = is_nearly_full(visit) || !fits(visit) ? cost_ns * REST_PER_COST : 0;
}

/* Returns 0, or -EDQUOT if there is no room. */
static long book(struct visit *visit, int folder)
{
	struct cap_state *cap = &visit->writer->cap;
	struct ledger *ledger = &visit->ledger;
	if (!lock_ledger(visit->fd) || !read_ledger(visit->fd, ledger)) {
		cap->unbooked += visit->wanted.bytes;
		return 0;
	}
	uint64_t unbooked = atomic_exchange(&cap->unbooked, 0);
	ledger->usage.bytes += unbooked;
	ledger->claimed += unbooked;
	if (needs_sweep(visit))
		sweep(visit, folder);
	bool is_granted = fits(visit);
	if (is_granted) {
		ledger->usage.bytes += visit->wanted.bytes;
		ledger->usage.logs += visit->wanted.logs;
		ledger->claimed += visit->wanted.bytes;
	}
	write_ledger(visit);
	cap->wants_room = !visit->makes_room && wants_sweep(visit);
	return is_granted ? 0 : -EDQUOT;
}

/* A ledger that is out of reach, as after chroot, refuses nothing. */
static long visit_ledger(void *argument)
{
	struct visit *visit = argument;
	const struct log_writer *writer = visit->writer;
	if (file_size_limit() < sizeof visit->ledger)
		return 0;
	int folder = folder_of_writer(writer);
	if (folder < 0)
		return 0;
	long result = 0;
	if ((visit->fd = open_ledger(folder)) >= 0) {
		result = book(visit, folder);
		sys(SYS_close, visit->fd);
	}
	sys(SYS_close, folder);
	return visit->fd == -EMFILE ? -EMFILE : result;
}

static struct visit claim_of(struct log_writer *writer, uint64_t old_size, uint64_t new_size)
{
	bool is_small = new_size <= MAX(share(writer, 1) / 4, 2 * LEAST_CLAIM);
	return (struct visit){writer, .wanted = {new_size - old_size, 0},
			      .limit = share(writer, is_small ? WHOLE : MOST_FOR_LARGE)};
}

/* Readers learn of removals from the headers, which go along into packs and copies. */
static void note_removals(struct log_writer *writer, const struct visit *visit)
{
	const struct log_removals *removals = &visit->ledger.removals;
	if (!removals->logs || !memcmp(removals, &writer->header.removals, sizeof *removals))
		return;
	writer->header.removals = *removals;
	header_publish(writer);
}

static void lock_and_note_removals(struct log_writer *writer, const struct visit *visit)
{
	if (!lock_wait(&writer->lock))
		return;
	note_removals(writer, visit);
	lock_release(&writer->lock);
}

void cap_claim_new_log(struct log_writer *writer)
{
	struct visit visit = {writer, .wanted = {SMALL_PAGE, 1}, .limit = UINT64_MAX};
	writer->cap.log_size = settings_max_total(writer->settings) ? SMALL_PAGE : UINT64_MAX;
	if (writer->cap.log_size == UINT64_MAX)
		return;
	writer->target->ops->with_fds(visit_ledger, &visit);
	note_removals(writer, &visit);
}

bool cap_claim_log(struct log_writer *writer, uint64_t end)
{
	struct cap_state *cap = &writer->cap;
	if (end <= cap->log_size)
		return true;
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	if (now_ns < cap->retry_ns)
		return false;
	uint64_t spare = MAX(MIN(end / 8, share(writer, 1) / 4), LEAST_CLAIM);
	uint64_t size = round_up(MIN(end + spare, writer->settings->max_size), SMALL_PAGE);
	struct visit visit = claim_of(writer, cap->log_size, size);
	bool is_granted = writer->target->ops->with_fds(visit_ledger, &visit) != -EDQUOT;
	note_removals(writer, &visit);
	if (is_granted)
		cap->log_size = size;
	else
		cap->retry_ns = now_ns + RETRY_NS;
	return is_granted;
}

bool cap_claim_file(struct log_writer *writer, uint64_t old_size, uint64_t new_size)
{
	struct visit visit =
		claim_of(writer, round_up(old_size, SMALL_PAGE), round_up(new_size, SMALL_PAGE));
	if (!settings_max_total(writer->settings) || !visit.wanted.bytes)
		return true;
	/* One that could never fit must not push out every log. */
	bool is_granted =
		visit.wanted.bytes <= share(writer, AFTER_SWEEP) && visit_ledger(&visit) != -EDQUOT;
	lock_and_note_removals(writer, &visit);
	return is_granted;
}

bool cap_make_room(struct log_writer *writer)
{
	if (!writer->cap.wants_room || !atomic_exchange(&writer->cap.wants_room, false))
		return false;
	struct visit visit = {writer, .limit = UINT64_MAX, .makes_room = true};
	writer->target->ops->with_fds(visit_ledger, &visit);
	lock_and_note_removals(writer, &visit);
	return true;
}
