# `make fuzz` feeds the log reader and the report with libFuzzer, under ASan and UBSan. Inputs that
# reach new code collect in $(FUZZ_CORPUS); one that fails is saved beside it as crash-HASH.

FUZZ_SECONDS ?= 60
FUZZ_RUNS ?= -1
FUZZ_SEED ?= 0
FUZZ_CORPUS ?= $(BUILD)/fuzz/corpus

FUZZ_SOURCES := $(filter-out %/cmd_report.c,$(call c_files_in,symbolize/base symbolize/log \
	symbolize/profile preload/abi tools/psym/report)) \
	symbolize/export/folded.c $(addprefix tools/psym/ui/,paragraph.c table.c terminal.c)
FUZZ_OBJECTS := $(FUZZ_SOURCES:%.c=$(BUILD)/fuzz/%.o)
FUZZ_DRIVER := $(addprefix $(BUILD)/fuzz/tests/fuzz/,fuzz_log.o made_up_names.o)

# As a PIE, older ASan runtimes crash at random where the kernel randomises addresses widely.
FUZZ_FLAGS = -std=gnu11 -D_GNU_SOURCE -Ipreload -Isymbolize -Itools -O1 -gline-tables-only \
	-fno-pie -fsanitize=address,undefined -fno-sanitize-recover=all

$(BUILD)/fuzz/%.o: %.c
	@mkdir -p $(@D)
	clang $(FUZZ_FLAGS) -fsanitize=fuzzer-no-link -MMD -MP -c $< -o $@

$(BUILD)/fuzz/libreader.a: $(FUZZ_OBJECTS)
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/fuzz/fuzz_log: $(FUZZ_DRIVER) $(BUILD)/fuzz/libreader.a
	clang $(FUZZ_FLAGS) -fsanitize=fuzzer -no-pie $^ -lm -o $@

# All of psym, for tests/e2e/sanitized.bats.
SANITIZED_OBJECTS := $(patsubst %.c,$(BUILD)/fuzz/%.o,$(READER_SOURCES) \
	$(call c_files_in,tools/psym) tests/fuzz/unmapped_elf.c)

$(BUILD)/fuzz/psym: $(SANITIZED_OBJECTS) $(BUILD)/libcapture.a
	clang $(FUZZ_FLAGS) -no-pie -Wl,--wrap=elf_begin $^ $(READER_LIBS) -o $@

.PHONY: fuzz sanitized
sanitized: $(BUILD)/fuzz/psym

fuzz: $(BUILD)/fuzz/fuzz_log $(BUILD)/tests/support/write_logs $(BUILD)/tests/support/synth_logs
	@mkdir -p $(FUZZ_CORPUS)
	@$(BUILD)/tests/support/write_logs $(FUZZ_CORPUS) <tests/fuzz/seeds.txt
	@$(BUILD)/tests/support/synth_logs $(FUZZ_CORPUS) samples=30 stacks=9 modules=3 threads=2 hostile=1
	@rm -r $(FUZZ_CORPUS)/symbols
	@$< -seed=$(FUZZ_SEED) -runs=$(FUZZ_RUNS) -max_total_time=$(FUZZ_SECONDS) -max_len=4096 \
		-timeout=60 -malloc_limit_mb=64 -verbosity=0 -print_final_stats=1 \
		-artifact_prefix=$(dir $(FUZZ_CORPUS)) $(FUZZ_CORPUS) tests/data/version1 tests/data/version2 \
		2>$(FUZZ_CORPUS).log || { cat $(FUZZ_CORPUS).log; false; }
	@grep ^stat $(FUZZ_CORPUS).log

# The recorder's writer without its engines and hooks, for tests/e2e/fuzz.bats.
$(BUILD)/fuzz/libwriter.a: $(filter-out %/strings.o,$(RECORDER_OBJECTS))
	@mkdir -p $(@D)
	rm -f $@ && $(AR) rcs $@ $(filter $(addprefix $(BUILD)/recorder/preload/,abi/% base/% capture/% self/%),$^)

$(BUILD)/fuzz/drive_writer: tests/fuzz/drive_writer.c $(BUILD)/fuzz/libwriter.a
	$(CC) $(COMMON_FLAGS) -Ipreload $< $(BUILD)/fuzz/libwriter.a -o $@

test-programs: $(BUILD)/fuzz/drive_writer

-include $(SANITIZED_OBJECTS:.o=.d) $(FUZZ_DRIVER:.o=.d)
