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
	VECTOR(struct thread_slot) slots;
	struct string_pool keys;
	VECTOR(uint32_t) indexes; /* in profile->threads, by key */
};

void thread_slots_define(struct thread_slots *threads, const struct log_thread_record *record);

/* The thread of a sample; PROFILE_NONE if it is filtered out. */
uint32_t thread_slots_find(struct thread_slots *threads, uint32_t slot);

void thread_slots_free(struct thread_slots *threads);
