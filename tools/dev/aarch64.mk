# `make aarch64` cross-builds the recorder into $(BUILD)/aarch64, with libunwind beside it.

AARCH64_CC ?= aarch64-linux-gnu-gcc
AARCH64_ROOT ?= .cache/arm64
# libgcc's atomics bring a constructor that may lack its landing pad for BTI.
AARCH64_FLAGS = -mbranch-protection=standard -mno-outline-atomics

.PHONY: aarch64
aarch64:
	@$(if $(filter file,$(origin AARCH64_ROOT)),tools/dev/setup aarch64)
	$(MAKE) BUILD=$(BUILD)/aarch64 CC="$(AARCH64_CC) $(AARCH64_FLAGS)" \
		CPPFLAGS="$(addprefix -idirafter $(AARCH64_ROOT)/usr/include,/aarch64-linux-gnu /)" \
		recorder
	cp "$$(find $(AARCH64_ROOT)/usr/lib* -name libunwind-aarch64.so.8 | head -n 1)" $(BUILD)/aarch64
