/*
 * Programs that a timer's signal would harm if it interrupted their system calls. None of them
 * repeats a call. Each works before it waits, so that a late signal lands in the wait.
 */
#include <fcntl.h>
#include <poll.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/uio.h>

#include "scenario.h"

/* The optional argument is the scenario's length in milliseconds of CPU time. */
#define UNTIL_DONE(round)                                                                          \
	for (unsigned round = 0;                                                                   \
	     round < 16 || milliseconds(CLOCK_PROCESS_CPUTIME_ID) <                                \
				   (scenario_arguments[2] ? atof(scenario_arguments[2]) : 1000);   \
	     round++)

/* By the wall clock, because gVisor's CPU clocks move only every 10 ms. */
__attribute__((always_inline)) static inline void spin_ms(double ms)
{
	for (double until = milliseconds(CLOCK_MONOTONIC) + ms;
	     milliseconds(CLOCK_MONOTONIC) < until;)
		count_to(20000);
}

static double random_ms(double most)
{
	return most * rand() / RAND_MAX;
}

FRAME static void burst(void)
{
	spin_ms(random_ms(1));
}

enum { WAYS_TO_WAIT = 12, WAIT_PRIVATE = 128 /* musl lacks linux/futex.h */ };

/* Returns whether the wait ended by its timeout. */
FRAME static bool wait_ms(unsigned way, int ms)
{
	static int epoll, pair[2], word;
	static sem_t semaphore;
	struct timespec span = {0, ms * 1000000L}, end;
	struct timeval interval = {0, ms * 1000L};
	struct epoll_event event;
	sigset_t set;
	if (!epoll)
		REQUIRE((epoll = epoll_create1(0)) > 0 && !sem_init(&semaphore, 0, 0) &&
			!socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
	sigemptyset(&set);
	clock_gettime(CLOCK_REALTIME, &end);
	end.tv_sec += (end.tv_nsec + span.tv_nsec) / 1000000000;
	end.tv_nsec = (end.tv_nsec + span.tv_nsec) % 1000000000;
	switch (way % WAYS_TO_WAIT) {
	case 0:
		return !nanosleep(&span, NULL);
	case 1:
		return !clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &end, NULL);
	case 2:
		return !poll(NULL, 0, ms);
	case 3:
		return !ppoll(NULL, 0, &span, &set);
	case 4:
		return !select(0, NULL, NULL, NULL, &interval);
	case 5:
		return !epoll_wait(epoll, &event, 1, ms);
	case 6:
		return !epoll_pwait(epoll, &event, 1, ms, &set);
	case 7:
		return sigtimedwait(&set, NULL, &span) < 0 && errno == EAGAIN;
	case 8:
		return sem_timedwait(&semaphore, &end) && errno == ETIMEDOUT;
	case 9:
		return syscall(SYS_futex, &word, WAIT_PRIVATE, 0, &span) && errno == ETIMEDOUT;
	case 10:
		REQUIRE(!setsockopt(*pair, SOL_SOCKET, SO_RCVTIMEO, &interval, sizeof interval));
		return recv(*pair, &event, 1, 0) < 0 && errno == EAGAIN;
	default:
		return !usleep(ms * 1000);
	}
}

static void waits(void)
{
	UNTIL_DONE(round)
	{
		burst();
		double start = milliseconds(CLOCK_MONOTONIC);
		REQUIRE(wait_ms(round, 1));
		/* Linux counts a socket's timeout in ticks. */
		REQUIRE(milliseconds(CLOCK_MONOTONIC) - start > 0.9 || round % WAYS_TO_WAIT == 10);
	}
}

static void *waits_in_thread_body(void *unused)
{
	waits();
	return unused;
}

/* libc takes other paths in a threaded program. */
static void waits_in_thread(void)
{
	in_thread(waits_in_thread_body, NULL);
}

#define PART(name)                                                                                 \
	FRAME static void name(long count)                                                         \
	{                                                                                          \
		count_to(count);                                                                   \
	}
PART(half)
PART(three_tenths)
PART(fifth)

/* Bursts of 15 to 45 ms, by count, with sleeps between them. */
static void bursts(void)
{
	enum { TRIAL = 2000000 };
	double trial_ms = 1e9;
	for (int i = 0; i < 5; i++) {
		double start = milliseconds(CLOCK_MONOTONIC);
		half(TRIAL);
		double ms = milliseconds(CLOCK_MONOTONIC) - start;
		trial_ms = ms < trial_ms ? ms : trial_ms;
	}
	UNTIL_DONE(round)
	{
		long tenth = TRIAL / trial_ms * (1.5 + random_ms(3));
		half(5 * tenth);
		three_tenths(3 * tenth);
		fifth(2 * tenth);
		REQUIRE(wait_ms(round, 5));
	}
}

enum { BLOCK = 1 << 21, WAYS_TO_SEND = 5 };
static unsigned char sent[BLOCK], received[BLOCK];

static ssize_t send_block(unsigned way, int fd, int file)
{
	struct iovec pieces[] = {
		{sent, 1000}, {sent, 0}, {sent + 1000, BLOCK - 1007}, {sent + BLOCK - 7, 7}};
	switch (way) {
	case 0:
		return write(fd, sent, BLOCK);
	case 1:
		return writev(fd, pieces, 4);
	case 2:
		return sendfile(fd, file, &(off_t){0}, BLOCK);
	case 3:
		return send(fd, sent, BLOCK, 0);
	default:
		return sendmsg(fd, &(struct msghdr){.msg_iov = pieces, .msg_iovlen = 4}, 0);
	}
}

static void receive_blocks(int pipe_fd, int socket_fd)
{
	struct iovec pieces[] = {{received, 5}, {received + 5, BLOCK - 5}};
	for (unsigned char way; read(socket_fd, &way, 1) == 1;) {
		memset(received, 0, BLOCK);
		ssize_t size = 0, got;
		if (way == 3)
			size = recv(socket_fd, received, BLOCK, MSG_WAITALL);
		else if (way == 4)
			size = recvmsg(socket_fd,
				       &(struct msghdr){.msg_iov = pieces, .msg_iovlen = 2},
				       MSG_WAITALL);
		for (; way < 3 && size < BLOCK; size += got)
			REQUIRE((got = read(way < 2 ? pipe_fd : socket_fd, received + size,
					    BLOCK - size)) > 0);
		REQUIRE(size == BLOCK && !memcmp(sent, received, BLOCK));
	}
}

/* Each call moves far more than a pipe or a socket holds, and must move it all. */
static void transfers(void)
{
	int pipe_fds[2], pair[2], file = memfd_create("block", 0);
	for (size_t i = 0; i < BLOCK; i++)
		sent[i] = rand();
	REQUIRE(write(file, sent, BLOCK) == BLOCK && !pipe(pipe_fds) &&
		!socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
	pid_t child = fork();
	if (!child) {
		close(pair[1]);
		receive_blocks(pipe_fds[0], pair[0]);
		_exit(0);
	}
	close(pair[0]);
	close(pipe_fds[0]);
	UNTIL_DONE(round)
	{
		unsigned char way = round % WAYS_TO_SEND;
		REQUIRE(write(pair[1], &way, 1) == 1);
		burst();
		REQUIRE(send_block(way, way < 2 ? pipe_fds[1] : pair[1], file) == BLOCK);
	}
	close(pair[1]);
	await_success(child);
}

static atomic_uint interrupting_signals;
static sigset_t blocked_until_wait;

static void count_signal(int number)
{
	(void)number;
	interrupting_signals++;
}

/* Its handler takes long enough for the timer's signal to come due meanwhile. */
static void count_signal_slowly(int number)
{
	count_signal(number);
	spin_ms(random_ms(0.5));
}

/* A signal that is handled during sigsuspend must end it, however close ours comes. */
static void own_signals(void)
{
	sigaddset(&blocked_until_wait, SIGALRM);
	REQUIRE(!sigprocmask(SIG_BLOCK, &blocked_until_wait, NULL));
	sigemptyset(&blocked_until_wait);
	UNTIL_DONE(round)
	{
		struct sigaction action = {.sa_handler = count_signal_slowly};
		/* With this mask ours waits, and comes as the handler returns. */
		memset(&action.sa_mask, 0xff, sizeof action.sa_mask);
		if (round % 2)
			REQUIRE(signal(SIGALRM, count_signal) == count_signal_slowly);
		else
			REQUIRE(!sigaction(SIGALRM, &action, NULL));
		unsigned before = interrupting_signals;
		burst();
		ualarm(1 + rand() % 1000, 0);
		REQUIRE(ppoll(NULL, 0, &(struct timespec){20, 0}, &blocked_until_wait) < 0);
		REQUIRE(errno == EINTR && interrupting_signals == before + 1);
	}
}

/* Calls that nothing but the program's own timer ends. */
static void stuck_calls(void)
{
	int fds[2];
	REQUIRE(!sigaction(SIGALRM, &(struct sigaction){.sa_handler = count_signal}, NULL));
	UNTIL_DONE(round)
	{
		REQUIRE(!pipe(fds));
		burst();
		unsigned before = interrupting_signals;
		ualarm(1000, 1000);
		if (round % 2) {
			ssize_t size = write(fds[1], sent, BLOCK);
			REQUIRE(size == fcntl(fds[1], F_GETPIPE_SZ));
		} else {
			REQUIRE(read(fds[0], received, 1) < 0 && errno == EINTR);
		}
		REQUIRE(interrupting_signals > before);
		ualarm(0, 0);
		close(fds[0]);
		close(fds[1]);
	}
}

static bool is_asleep(pid_t pid)
{
	char text[256];
	sprintf(text, "/proc/%d/stat", pid);
	FILE *file = fopen(text, "r");
	REQUIRE(file && fgets(text, sizeof text, file) && !fclose(file));
	return strstr(text, ") S ");
}

/* A sample and a signal of the program's wake a call together, the sample first. */
static void simultaneous_signals(void)
{
	siginfo_t sample = {.si_signo = 32, .si_code = SI_TIMER};
	sample.si_value.sival_int = 0x70736d70; /* the recorder's TIMER_MARK */
	REQUIRE(!sigaction(SIGRTMAX, &(struct sigaction){.sa_handler = count_signal}, NULL));
	for (int way = 0; way < 4; way++) {
		int fds[2], status;
		REQUIRE(!pipe(fds));
		pid_t child = fork();
		if (!child) {
			REQUIRE(way == 0   ? pause() < 0
				: way == 1 ? sleep(1000) > 0
				: way == 2 ? read(fds[0], received, 1) < 0
					   : write(fds[1], sent, BLOCK) < BLOCK);
			_exit(interrupting_signals != 1);
		}
		for (int seen = 0; seen < 5; seen = is_asleep(child) ? seen + 1 : 0)
			usleep(20000);
		REQUIRE(!kill(child, SIGSTOP) && waitpid(child, &status, WUNTRACED) == child);
		REQUIRE(!syscall(SYS_rt_tgsigqueueinfo, child, child, sample.si_signo, &sample));
		REQUIRE(!kill(child, SIGRTMAX) && !kill(child, SIGCONT));
		await_success(child);
	}
}

static void *write_for_ever(void *fd)
{
	burst();
	REQUIRE(write(*(int *)fd, sent, BLOCK) < BLOCK);
	pause();
	return NULL;
}

static void cancelled_writes(void)
{
	UNTIL_DONE(round)
	{
		int fds[2];
		pthread_t thread;
		void *result;
		REQUIRE(!pipe(fds) && !pthread_create(&thread, NULL, write_for_ever, &fds[1]));
		REQUIRE(!usleep(3000) && !pthread_cancel(thread) && !pthread_join(thread, &result));
		REQUIRE(result == PTHREAD_CANCELED && !close(fds[0]) && !close(fds[1]));
	}
}

#ifdef __x86_64__
/* The call's number comes from the caller, and is gone when the call returns. */
FRAME static long unknown_call(long number, const struct timespec *span)
{
	long result;
	__asm__ volatile("mov %%rdi, %%rax\nmov %%rsi, %%rdi\nxor %%esi, %%esi\nsyscall"
			 : "=a"(result), "+D"(number), "+S"(span)
			 :
			 : "rcx", "r11", "memory");
	return result;
}
#else
#define unknown_call(...) syscall(__VA_ARGS__, NULL)
#endif

static void unknown_calls(void)
{
	unsigned failures = 0;
	UNTIL_DONE(round)
	{
		burst();
		failures += unknown_call(SYS_nanosleep, &(struct timespec){0, 1000000}) != 0;
	}
	REQUIRE(failures <= 2);
}

/* Most of its time is in the kernel, in calls that fail if a signal is pending as they begin. */
static void brief_waits(void)
{
	UNTIL_DONE(round)
	{
		spin_ms(0.2);
		for (int i = 0; i < 20; i++)
			REQUIRE(!poll(NULL, 0, 0) && !nanosleep(&(struct timespec){0, 1000}, NULL));
	}
}

SCENARIOS(SCENARIO(waits), SCENARIO(waits_in_thread), SCENARIO(bursts), SCENARIO(transfers),
	  SCENARIO(own_signals), SCENARIO(stuck_calls), SCENARIO(simultaneous_signals),
	  SCENARIO(cancelled_writes), SCENARIO(unknown_calls), SCENARIO(brief_waits))
