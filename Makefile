# `make` builds build/libpsamp.so and build/psym. Each part's rules are in its own rules.mk.

BUILD ?= build
CFLAGS ?= -O2 -g
# Each new compiler has new warnings, which must not stop a user's build.
WARNINGS_FAIL := $(if $(WERROR),-Werror)
WARNINGS := -Wall -Wextra $(WARNINGS_FAIL) -Wshadow -Wmissing-prototypes -Wformat=2
COMMON_FLAGS = -std=gnu11 -D_GNU_SOURCE $(WARNINGS) -MMD -MP $(CPPFLAGS) $(CFLAGS)

c_files_in = $(sort $(shell find $(1) -name "*.c"))

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all check demo clean
all:

include $(wildcard preload/rules.mk symbolize/rules.mk tools/rules.mk tools/dev/*.mk tests/rules.mk)

check: all
	@BUILD=$(BUILD) tools/dev/check $(RECORDER_OBJECTS)

demo:
	@tools/dev/demo

clean:
	rm -rf $(BUILD)
