# The reading half, as one archive for psym, the unit tests and the fuzzers.

READER_FLAGS = $(COMMON_FLAGS) -Ipreload -Isymbolize
READER_LIBS = -ldw -lelf -liberty -ldeflate -lzstd -llzma -lm -pthread
READER_SOURCES := $(call c_files_in,symbolize preload/abi)
READER_OBJECTS := $(READER_SOURCES:%.c=$(BUILD)/reader/%.o)

$(BUILD)/reader/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(READER_FLAGS) -c $< -o $@

$(BUILD)/libreader.a: $(READER_OBJECTS)
	rm -f $@ && $(AR) rcs $@ $^

-include $(READER_OBJECTS:.o=.d)

$(BUILD)/reader/symbolize/export/flame/html.o: $(wildcard symbolize/export/flame/page/*)
