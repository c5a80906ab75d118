/* Turns the thread ids of one log, which are reused and renamed, into the profile's threads. */
#pragma once
#include "profile/load/builder.h"

/* What an id stands for at present. */
struct thread_slot {
	struct profile_thread thread;
	bool passes;
	uint32_t index; /* in profile->threads; PROFILE_NONE before its first sample */
	uint32_t label; /* in label_ns; PROFILE_NONE if it has none */
	bool has_stack; /* a sample other than a wait for a CPU has come since it was defined */
};

struct thread_slots {
	struct builder *builder;
	uint32_t process;
	VECTOR(struct thread_slot) slots;
	struct string_pool keys;
	VECTOR(uint32_t) indexes; /* in profile->threads, by key */
	struct string_pool labels;
	VECTOR(uint64_t) label_ns; /* for which each was set, less what samples have taken */
	bool has_label_times;	   /* older logs lack them */
};

void thread_slots_define(struct thread_slots *threads, const struct log_thread_record *record);

/* The thread of a sample; PROFILE_NONE if it is filtered out. */
uint32_t thread_slots_find(struct thread_slots *threads, uint32_t slot);

void thread_slots_add_label_time(struct thread_slots *threads, const struct log_label_time *record);

/*
 * A wait for a CPU takes the stack of a nearby sample. If labels are chosen, that of another label
 * will not do, and this drops it.
 */
void thread_slots_check_stack(struct thread_slots *threads, struct log_sample *sample);

/* A share of some time, and its thread as thread_slots_find gives it. */
struct thread_share {
	uint32_t thread;
	uint64_t weight;
};

/*
 * A label gets no more than the time for which it was set. Returns the label's share of weight, and
 * stores the rest, which goes to the same thread without a label.
 */
struct thread_share thread_slots_charge(struct thread_slots *threads, uint32_t slot,
					uint64_t weight, struct thread_share *rest);

void thread_slots_free(struct thread_slots *threads);
