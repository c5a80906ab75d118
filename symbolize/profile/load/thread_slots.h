/* Turns the thread ids of one log, which are reused and renamed, into the profile's threads. */
#pragma once
#include "profile/load/builder.h"

/* What an id stands for at present. */
struct thread_slot {
	struct profile_thread thread;
	bool passes;
	uint32_t index; /* in profile->threads; PROFILE_NONE before its first sample */
};

struct thread_slots {
	struct builder *builder;
	uint32_t process;
	uint32_t first; /* the index that this log's first thread gets */
	VECTOR(struct thread_slot) slots;
	struct string_pool keys;
	VECTOR(uint64_t) latest_ns; /* of each thread from the first on */
};

void thread_slots_define(struct thread_slots *threads, const struct log_thread_record *record);

/* The thread of a sample; PROFILE_NONE if it is filtered out. */
uint32_t thread_slots_find(struct thread_slots *threads, uint32_t slot);

/* Moves a sample that is earlier than its thread's latest up to that one. */
void thread_slots_keep_order(struct thread_slots *threads, struct profile_sample *sample);

void thread_slots_free(struct thread_slots *threads);
