# make            build/runnel
# make setup      install the packages that building and testing need (Debian, Ubuntu)
# make demo       run the main job on a small log
# make test       unit tests, command tests, and the examples in the manual
# make install    honours PREFIX and DESTDIR; also uninstall, dist and deb
# For developers: lint, format, bench, fuzz, coverage, test-cluster.

VERSION := 1.0.0
PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g

WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla -Wundef
LANGUAGE := -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DRUNNEL_VERSION='"$(VERSION)"' -I.
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) -pthread $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) -pthread $(CFLAGS) $(LDFLAGS)
LIBRARIES := -lpcre2-8 -ljansson -lutf8proc -lisal -lzstd -llzma -lbz2
LDLIBS ?= $(LIBRARIES) -lm

SOURCES := $(wildcard core/*/*.c cli/*.c cli/*/*.c)
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
ARCHIVE := $(BUILD)/librunnel.a

.PHONY: all clean
all: $(BUILD)/runnel

$(BUILD)/runnel: $(OBJECTS)
	$(LINK) -o $@ $^ $(LDLIBS)

$(ARCHIVE): $(filter-out %/cli/main.o,$(OBJECTS))
	$(RM) $@ && $(AR) rcs $@ $^

$(BUILD)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

clean:
	$(RM) -r $(BUILD)

-include $(OBJECTS:.o=.d)
