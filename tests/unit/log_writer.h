/* Writes logs for tests, from the format's description alone. It checks nothing. */
#pragma once
#include <stdio.h>

#include "log/record.h"

/* A finished process of run 1 on the perf engine, at 1,000 Hz, that took no time. */
struct log_header writer_header(uint32_t pid, const char *comm);

void write_segment(FILE *out, uint64_t sequence, uint64_t start_ns, uint64_t cpu_ns);

/* The header, and the head of a first segment. */
void write_start(FILE *out, const struct log_header *header);

/* Spaces separate the command's arguments. */
void write_process(FILE *out, const char *command, const char *host);

void write_event(FILE *out, const struct log_event *event);
void write_module(FILE *out, const struct log_module *module);
void write_thread(FILE *out, const struct log_thread_record *thread);
void write_function(FILE *out, const struct log_function *function);
void write_runtime(FILE *out, const struct log_runtime *runtime);

/* In several records if it is long. */
void write_stack(FILE *out, const struct log_stack *stack);

void write_sample(FILE *out, const struct log_sample *sample);

/* Any record that is made of numbers. */
void write_numbers(FILE *out, unsigned kind, const uint64_t *numbers, size_t count);

/* A seeded generator, the same on every machine. */
uint64_t random_next(uint64_t *state);
uint64_t random_below(uint64_t *state, uint64_t limit);
