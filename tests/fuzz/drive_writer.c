/*
 * drive_writer DIR SEED SAMPLES MAX_SIZE ROTATE: gives random samples to the recorder's own writer.
 * For each one that it accepts, prints "time_us weight value frame;frame;...".
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "self/process.h"
#include "self/record.h"

enum { FUNCTIONS = 300, THREADS = 5, FUNCTION_SIZE = 64 };

static uint64_t random_bits(unsigned most)
{
	uint64_t bits = (uint64_t)mrand48() << 32 ^ (uint32_t)mrand48();
	return bits >> (63 - lrand48() % most);
}

/* From the lowest pages to the top of a 56-bit address space. */
static uint64_t address_of(uint64_t function)
{
	return (UINT64_C(1) << (16 + function % 40)) + FUNCTION_SIZE * function;
}

/* Keeps some outer frames of the stack before, as programs do. */
static void next_stack(struct stack *stack, uint64_t *functions)
{
	size_t kept = lrand48() % (stack->depth + 1);
	size_t added = lrand48() % 200 ? lrand48() % 4 : lrand48() % LOG_MAX_DEPTH;
	stack->depth = kept + 1 + added < LOG_MAX_DEPTH ? kept + 1 + added : LOG_MAX_DEPTH;
	stack->complete = lrand48() % 10;
	for (size_t i = 0; i < stack->depth; i++) {
		if (i >= kept)
			functions[i] = lrand48() % (i % 2 ? FUNCTIONS : 3);
		stack->frames[stack->depth - 1 - i] = address_of(functions[i]);
	}
}

static void print_sample(const struct sample *sample, const struct stack *stack,
			 const uint64_t *functions)
{
	printf("%" PRIu64 " %" PRIu64 " %" PRIu64 " %s", writer_time_us(&own_log, sample->time_ns),
	       sample->weight, *sample->values, stack->complete ? "" : "[truncated];");
	for (size_t i = 0; i < stack->depth; i++)
		printf("%sf%" PRIu64, i ? ";" : "", functions[i]);
	puts(sample->activity == LOG_RUNNABLE ? ";[waiting];[for a CPU]" : "");
}

static int write_map(void)
{
	char path[2 * PATH_MAX];
	snprintf(path, sizeof path, "%s/symbols/%s.map", process.folder, own_log.file.name);
	FILE *map = fopen(path, "w");
	for (uint64_t i = 0; map && i < FUNCTIONS; i++)
		fprintf(map, "%" PRIx64 " %x f%" PRIu64 "\n", address_of(i), FUNCTION_SIZE, i);
	return !map || fclose(map);
}

int main(int argc, char **argv)
{
	static struct event event = {"random", LOG_UNIT_COUNT, 1, .value_names = "value",
				     .value_names_size = sizeof "value"};
	static struct writer_thread threads[THREADS];
	static struct stack stack;
	static uint64_t functions[LOG_MAX_DEPTH];
	if (argc != 6)
		return 2;
	srand48(atol(argv[2]));
	settings_set_defaults(&process.settings);
	process.settings.max_size = atol(argv[4]);
	process.settings.rotate = atol(argv[5]);
	process.page_size = 4096;
	process.folder = argv[1];
	process_begin();
	log_reset(LOG_FLAG_RUN_ROOT);
	definitions_add_event(&event);
	for (long i = 0; i < atol(argv[3]); i++) {
		uint64_t value = random_bits(52); /* what jq holds exactly */
		struct sample sample = {.event = &event,
					.time_ns = process.start_ns + 100000 * i + random_bits(20),
					.weight = 1 + random_bits(16),
					.activity = lrand48() % 5 ? LOG_IN_USER : LOG_RUNNABLE,
					.values = &value,
					.value_count = 1};
		uint32_t id = lrand48() % THREADS;
		threads[id].id = id;
		threads[id].tid = 1 + id;
		next_stack(&stack, functions);
		if (record_sample(&threads[id], &sample, &stack))
			print_sample(&sample, &stack, functions);
	}
	return write_map();
}
