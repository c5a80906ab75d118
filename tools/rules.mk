# The psym command.

PSYM_OBJECTS := $(patsubst %.c,$(BUILD)/reader/%.o,$(call c_files_in,tools/psym))

$(PSYM_OBJECTS): READER_FLAGS += -Itools

all: $(BUILD)/psym

$(BUILD)/psym: $(PSYM_OBJECTS) $(BUILD)/libcapture.a $(BUILD)/libreader.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(READER_LIBS) -o $@

-include $(PSYM_OBJECTS:.o=.d)
