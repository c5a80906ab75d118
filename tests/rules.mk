# Unit tests, programs to profile, and the launchers in tests/support. Files are found by wildcard.
# A line "// build: FLAGS" in a source adds flags, objects or libraries to its command; a workload
# named lib*.c becomes a shared object.

built_from = $(addprefix $(BUILD)/,$(basename $(wildcard $(1))))
own_flags = $(shell sed -n 's|^// build: ||p' $<)

UNIT_TESTS := $(call built_from,tests/unit/test_*.c)
UNIT_HELPERS := $(patsubst %.c,$(BUILD)/reader/%.o,\
	$(filter-out tests/unit/test_%,$(wildcard tests/unit/*.c)))
PLUGINS := $(call built_from,tests/workloads/lib*.c)
WORKLOADS := $(filter-out $(PLUGINS),$(call built_from,tests/workloads/*.c))
# The tests that use these ask for g++, and the core does without it.
WORKLOADS += $(if $(shell command -v $(CXX)),$(call built_from,tests/workloads/*.cc))
LAUNCHERS := $(call built_from,tests/support/*.c)

# Like a distribution's programs, workloads have no frame pointers, whatever CFLAGS says.
WORKLOAD_FLAGS = -D_GNU_SOURCE -O2 -g -fomit-frame-pointer -pthread -Wall -Wextra $(WARNINGS_FAIL) \
	-Ipreload -MMD -MP -MF $@.d

.PHONY: test test-quick test-all test-programs soak
test test-quick:
	@tools/dev/test $(T)

test-all:
	@tools/dev/test --all

soak:
	@tools/dev/setup build core tests/soak/*$(T)*.bats
	@$(MAKE) -s test-programs
	@TEST_TIMEOUT=1800 tests/support/run tests/soak/*$(T)*.bats

test-programs: all $(WORKLOADS) $(PLUGINS:=.so) $(LAUNCHERS)

$(UNIT_HELPERS): READER_FLAGS += -Itests

$(BUILD)/tests/unit/test_%: tests/unit/test_%.c $(UNIT_HELPERS) $(BUILD)/libcapture.a \
		$(BUILD)/libreader.a
	@mkdir -p $(@D)
	$(CC) $(READER_FLAGS) -Itests -Itools -MF $@.d $(LDFLAGS) $< $(own_flags) \
		$(filter %.o %.a,$^) $(READER_LIBS) -lcmocka -o $@

$(BUILD)/tests/unit/test_capture: private READER_FLAGS += -DPSYM='"$(abspath $(BUILD))/psym"'
$(BUILD)/tests/unit/test_capture: | $(BUILD)/psym

$(BUILD)/tests/workloads/lib%.so: tests/workloads/lib%.c
	@mkdir -p $(@D)
	$(CC) $(WORKLOAD_FLAGS) -shared -fPIC $< $(own_flags) -o $@

$(BUILD)/tests/%: tests/%.c
	@mkdir -p $(@D)
	$(CC) $(WORKLOAD_FLAGS) $< $(own_flags) -o $@

$(BUILD)/tests/%: tests/%.cc
	@mkdir -p $(@D)
	$(CXX) $(WORKLOAD_FLAGS) $< $(own_flags) -o $@

-include $(wildcard $(BUILD)/tests/*/*.d $(UNIT_HELPERS:.o=.d))
