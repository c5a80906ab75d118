# `make install`, and the two ways to ship: `make deb` and `make dist`.

PREFIX ?= /usr/local
# psym looks for the recorder in ../lib, ../lib64 and ../lib/TRIPLET.
LIBDIR ?= $(PREFIX)/lib
VERSION = $(shell sed -n 's/.*PSAMP_VERSION "\(.*\)"/\1/p' tools/psym/version.h)

MANUAL := $(BUILD)/manual
MANUAL_OBJECTS := $(patsubst %.c,$(BUILD)/reader/%.o,$(wildcard tools/dev/manual/*.c))
ROOTED = $(DESTDIR)$(PREFIX)

.PHONY: manual install uninstall deb dist
all: manual
manual: $(MANUAL)/completion

$(MANUAL_OBJECTS): READER_FLAGS += -Itools

$(BUILD)/write-manual: $(MANUAL_OBJECTS) $(filter-out %/psym/main.o,$(PSYM_OBJECTS)) \
		$(BUILD)/libcapture.a $(BUILD)/libreader.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(READER_LIBS) -o $@

$(MANUAL)/completion: $(BUILD)/write-manual tools/dev/manual/completion.bash
	rm -rf $(@D) && mkdir $(@D) && $< $(@D)
	cat $(@D)/psym.bash tools/dev/manual/completion.bash >$@

# install replaces a file with a new one, so programs that have the old recorder mapped run on.
install: all
	install -D -t "$(ROOTED)/bin" $(BUILD)/psym
	install -D -m 644 -t "$(DESTDIR)$(LIBDIR)" $(BUILD)/libpsamp.so
	install -D -m 644 -t "$(ROOTED)/include" preload/abi/psamp.h
	install -D -m 644 -t "$(ROOTED)/share/man/man1" $(MANUAL)/*.1
	install -D -m 644 -t "$(ROOTED)/share/man/man7" $(MANUAL)/*.7
	install -D -m 644 $(MANUAL)/completion "$(ROOTED)/share/bash-completion/completions/psym"
	install -D -m 644 -t "$(ROOTED)/share/doc/psamp" LICENSE $(wildcard README.md)
	cp -r docs "$(ROOTED)/share/doc/psamp" && chmod -R a+rX "$(ROOTED)/share/doc/psamp"
	@# So that LD_PRELOAD=libpsamp.so needs no path.
	@if [ -z "$(DESTDIR)" ] && [ "$$(id -u)" = 0 ] && \
		grep -qsx "$(LIBDIR)" /etc/ld.so.conf /etc/ld.so.conf.d/*; then /sbin/ldconfig; fi

uninstall:
	rm -f "$(ROOTED)/bin/psym" "$(DESTDIR)$(LIBDIR)"/libpsamp.so "$(ROOTED)/include/psamp.h" \
		"$(ROOTED)"/share/man/man1/psym.1 "$(ROOTED)"/share/man/man1/psym-*.1 \
		"$(ROOTED)/share/man/man7/psamp.7" "$(ROOTED)/share/bash-completion/completions/psym"
	rm -rf "$(ROOTED)/share/doc/psamp"

deb: all
	@tools/dev/setup deb
	rm -rf $(BUILD)/deb
	$(MAKE) -s install DESTDIR=$(BUILD)/deb/debian/psamp PREFIX=/usr LIBDIR=/usr/lib
	tools/dev/deb $(BUILD)/deb $(VERSION) $(BUILD)

dist: $(PSYM_OBJECTS) $(BUILD)/libcapture.a $(BUILD)/libreader.a
	+BUILD=$(BUILD) CC="$(CC)" tools/dev/dist $^ $(READER_LIBS)

-include $(MANUAL_OBJECTS:.o=.d)
