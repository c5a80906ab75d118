/*
 * Lets a C or C++ program steer its own recording. There is nothing to link: the calls take effect
 * when libpsamp.so is preloaded, and otherwise do nothing.
 *
 * Each call returns 1 if a recorder is running in this process, and 0 if not. None changes errno,
 * allocates memory or is a cancellation point. They are not for signal handlers.
 */
#ifndef PSAMP_H
#define PSAMP_H

#include <errno.h>
#include <stddef.h>

/* A label is cut to this many bytes, at the start of a UTF-8 character. */
#define PSAMP_LABEL_MAX 63

/* Records all threads from now on, within PSAMP_DELAY and PSAMP_DURATION. See PSAMP_PAUSED. */
static __inline__ int psamp_start(void);

/* Records no thread until the next psamp_start(). Calls do not nest. */
static __inline__ int psamp_stop(void);

/* Gives the calling thread's samples a copy of this label from now on. NULL or "" removes it. */
static __inline__ int psamp_label(const char *label);

/*
 * The rest is not for direct use, but programs carry it, so the library honours it for ever.
 *
 * The library is found by asking confstr() for a name that no libc has. A weak symbol would be
 * settled by the linker in a program that is not position-independent, and dlsym() needs -ldl.
 */
#define PSAMP_CALLS_NAME_ 0x70736d70

struct psamp_calls_ {
	int (*start)(void);
	int (*stop)(void);
	int (*label)(const char *label);
};

#ifdef __cplusplus
extern "C" {
#endif
/* Declared here because <unistd.h> hides it from strict ISO C. */
size_t psamp_confstr_(int name, char *buffer, size_t size) __asm__("confstr");
#ifdef __cplusplus
}
#endif

static __inline__ const struct psamp_calls_ *psamp_find_(void)
{
	static const struct psamp_calls_ *found;
	static int has_asked;
	union {
		const struct psamp_calls_ *calls;
		char bytes[sizeof(void *)];
	} answer = {NULL};
	if (!__atomic_load_n(&has_asked, __ATOMIC_ACQUIRE)) {
		int error = errno;
		psamp_confstr_(PSAMP_CALLS_NAME_, answer.bytes, sizeof answer.bytes);
		errno = error;
		__atomic_store_n(&found, answer.calls, __ATOMIC_RELAXED);
		__atomic_store_n(&has_asked, 1, __ATOMIC_RELEASE);
	}
	return __atomic_load_n(&found, __ATOMIC_RELAXED);
}

static __inline__ int psamp_start(void)
{
	const struct psamp_calls_ *calls = psamp_find_();
	return calls ? calls->start() : 0;
}

static __inline__ int psamp_stop(void)
{
	const struct psamp_calls_ *calls = psamp_find_();
	return calls ? calls->stop() : 0;
}

static __inline__ int psamp_label(const char *label)
{
	const struct psamp_calls_ *calls = psamp_find_();
	return calls ? calls->label(label) : 0;
}

#endif
