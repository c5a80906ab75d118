# `make bench [ROWS="taken redis"] [ROUNDS=N] [ASYNC_PROFILER=/path/to/libasyncProfiler.so]`

BENCH_PROGRAMS := $(addprefix $(BUILD)/bench/,spin crowd libunwinders.so libfloor.so libleast.so \
	libplugin.so)

.PHONY: bench bench-programs
bench-programs: all $(BENCH_PROGRAMS) $(BUILD)/tests/support/cpu_time \
	$(BUILD)/tests/workloads/distinct_stacks

# Only the table goes to standard output.
bench:
	@tools/dev/setup build demo bench >&2
	@$(MAKE) -s bench-programs >&2
	@BUILD=$(BUILD) PYTHONPATH=tools/dev /usr/bin/python3 -B -m bench $(ROWS)

$(BUILD)/bench/libunwinders.so: tools/dev/bench/libunwinders.c $(RECORDER_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(RECORDER_FLAGS) $(RECORDER_OBJECTS) $< $(RECORDER_LINK) -lunwind -o $@

$(BUILD)/bench/%.so: tools/dev/bench/%.c
	@mkdir -p $(@D)
	$(CC) $(WORKLOAD_FLAGS) -shared -fPIC -Wl,--build-id=sha1 $< -o $@

$(BUILD)/bench/%: tools/dev/bench/%.c
	@mkdir -p $(@D)
	$(CC) $(WORKLOAD_FLAGS) $< -o $@
