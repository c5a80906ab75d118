# The preloaded library. It has its own string functions, which the compiler must not turn into
# calls to themselves, and it binds at load time, because a handler cannot run the lazy resolver.
# Code and constants share one mapping, which every process loads some 30 us sooner.

RECORDER_FLAGS = $(COMMON_FLAGS) -Ipreload -fPIC -fvisibility=hidden -U_FORTIFY_SOURCE \
	-fno-stack-protector -fno-strict-aliasing -fasynchronous-unwind-tables \
	-O2 -foptimize-sibling-calls -Wno-deprecated-declarations -fno-builtin-bcmp
# One object without this mark turns shadow stacks off for its process, or keeps it from starting.
SHADOW_STACK_MARK = $(if $(filter x86_64-%,$(shell $(CC) -dumpmachine)),$(SHSTK_MARK),\
	$(if $(shell $(CC) -Wl,--help 2>&1 | grep -e '-z gcs='),$(GCS_MARK)))
SHSTK_MARK = -Wl,-z,shstk
GCS_MARK = -Wl,-z,gcs=always,-z,gcs-report=none
RECORDER_LINK = -shared -Wl,-z,now,-z,relro,-z,defs,-z,nodelete,-z,noexecstack \
	-Wl,-z,noseparate-code,--version-script=preload/versions.map \
	-Wl,-Bsymbolic-functions,--as-needed,--sort-section=name $(SHADOW_STACK_MARK)
RECORDER_SOURCES := $(call c_files_in,preload)
RECORDER_OBJECTS := $(RECORDER_SOURCES:%.c=$(BUILD)/recorder/%.o)

# What psym shares with it. psym has libc's string functions, and abi/ from its own archive.
CAPTURE_OBJECTS := $(filter-out %/strings.o,\
	$(filter $(addprefix $(BUILD)/recorder/preload/,base/% capture/%),$(RECORDER_OBJECTS)))

.PHONY: recorder
all: recorder
recorder: $(BUILD)/libpsamp.so

$(BUILD)/recorder/preload/base/strings.o: RECORDER_FLAGS += -ffreestanding -fno-builtin

# libc declares arguments as non-null that it accepts as null all the same.
$(BUILD)/recorder/preload/hooks/%.o: RECORDER_FLAGS += -fno-delete-null-pointer-checks

$(BUILD)/recorder/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(RECORDER_FLAGS) -c $< -o $@

$(BUILD)/libpsamp.so: $(RECORDER_OBJECTS) preload/versions.map
	$(CC) $(CFLAGS) $(LDFLAGS) $(RECORDER_OBJECTS) $(RECORDER_LINK) -o $@

$(BUILD)/libcapture.a: $(CAPTURE_OBJECTS)
	rm -f $@ && $(AR) rcs $@ $^

-include $(RECORDER_OBJECTS:.o=.d)
