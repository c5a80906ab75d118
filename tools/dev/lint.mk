# `make lint` runs every linter on every file; `make lint FILES="a.c b.bats"` on some. clang-tidy
# leaves a stamp per source, so that a second run checks only what has changed.

FILES ?= $(shell find .ci preload symbolize tools tests -type f -not -path '*/node_modules/*')
SHELL_FILES = $(sort $(filter %.bats %.bash,$(FILES)) \
	$(shell awk '/^#!.*(sh|bats)$$/ { print FILENAME } { nextfile }' $(FILES)))
PYTHON_FILES = $(filter-out tests/%,$(filter %.py,$(FILES)))
TIDY_STAMPS = $(patsubst %,$(BUILD)/lint/%.ok,$(filter %.c %.cc,$(FILES)))
TIDY_FLAGS = -D_GNU_SOURCE -Ipreload -Isymbolize -Itools -Itests $(CPPFLAGS)

# Runs the command $(1) on the files $(2), if there are any.
on_files = $(if $(strip $(2)),@echo $(firstword $(1)); $(1) $(2))

.PHONY: lint lint-format lint-tidy lint-shell lint-python format
lint: lint-format lint-tidy lint-shell lint-python

lint-format:
	$(call on_files,clang-format --dry-run --Werror,$(filter %.c %.cc %.h,$(FILES)))

format:
	$(call on_files,clang-format -i,$(filter %.c %.cc %.h,$(FILES)))

lint-shell:
	$(call on_files,shellcheck,$(SHELL_FILES))

lint-python:
	$(call on_files,mypy --strict --cache-dir $(BUILD)/lint/mypy,$(PYTHON_FILES))

lint-tidy: $(TIDY_STAMPS)
	@echo clang-tidy

$(BUILD)/lint/%.cc.ok: TIDY_FLAGS += -std=gnu++17 -fsized-deallocation

$(BUILD)/lint/%.ok: % .clang-tidy
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(TIDY_FLAGS) >$@ 2>&1 || { cat $@; false; }
	@$(CC) $(TIDY_FLAGS) -MM -MG -MP -MT $@ -MF $@.d $<

-include $(wildcard $(TIDY_STAMPS:=.d))
