# make            build/runnel, on every processor; V=1 shows the commands
# make setup      install the packages that building and testing need (Debian, Ubuntu)
# make demo       ask the sample logs a few questions
# make test       unit tests, command tests, and the examples in the manual
# make install    honours PREFIX and DESTDIR; also uninstall, dist and deb
# For developers (tests/developer.mk): lint, format, bench, fuzz, coverage, picture, test-arm64,
# test-cluster.

VERSION := 2.0.0
PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g -flto=auto

$(V).SILENT:
ifeq ($(MAKELEVEL)$(filter clean,$(MAKECMDGOALS))$(filter -j%,$(MAKEFLAGS)),0)
MAKEFLAGS += -j$(shell nproc) --no-print-directory
endif

WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla -Wundef -Wno-missing-field-initializers
LANGUAGE := -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DRUNNEL_VERSION='"$(VERSION)"' -I.
# On x86, gcc clears a struct with a string instruction, which is slow to start.
TUNING := $(shell $(CC) -mstringop-strategy=libcall -E - </dev/null >/dev/null 2>&1 && echo -mstringop-strategy=libcall)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(TUNING) -pthread $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) -pthread $(CFLAGS) $(LDFLAGS)
LDLIBS ?= -lpcre2-8 -ljansson -lutf8proc -ldl -lm

BUILD_PACKAGES := gcc libc6-dev libpcre2-dev libjansson-dev libutf8proc-dev libxxhash-dev \
	libisal-dev libzstd-dev liblzma-dev libbz2-dev liblz4-dev libarchive-dev libncurses-dev
TEST_PACKAGES := libcmocka-dev bats gawk jq zstd xz-utils bzip2 parallel mandoc tzdata time procps \
	bsdutils dpkg-dev git zsh fish logrotate tmux lz4 ncompress zip
PACKAGES = $(BUILD_PACKAGES) $(if $(filter demo all install,$(MAKECMDGOALS)),,$(TEST_PACKAGES))

SOURCES := $(wildcard core/*/*.c cli/*.c cli/*/*.c)
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
ARCHIVE := $(BUILD)/librunnel.a
PROGRAM := $(BUILD)/runnel

.PHONY: all setup demo install uninstall dist deb clean
.DELETE_ON_ERROR:
all: $(PROGRAM)

$(PROGRAM): $(OBJECTS)
	$(LINK) -o $@ $^ $(LDLIBS)

$(ARCHIVE): $(filter-out %/cli/main.o,$(OBJECTS))
	$(RM) $@ && $(AR) rcs $@ $^

# Nothing is compiled until the packages are there, also under -j.
$(BUILD)/%.o: %.c Makefile | $(filter setup,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	$(if $(filter $@,$(firstword $(OBJECTS))),echo 'Building $(PROGRAM); this takes about a minute.' >&2)
	$(COMPILE) -MMD -MP -c -o $@ $<

# The link-time optimizer does not see the symbols that assembly defines.
$(BUILD)/core/sched/context.o: COMPILE += -fno-lto

setup:
	@missing=; for package in $(PACKAGES) $(MORE_PACKAGES); do \
		dpkg-query -W -f '$${Status}' $$package 2>/dev/null | grep -q 'ok installed' || \
			missing="$$missing $$package"; \
	done; \
	[ -n "$$missing" ] || exit 0; \
	echo "Installing:$$missing"; \
	as_root=; [ "$$(id -u)" = 0 ] || as_root=sudo; \
	$$as_root apt-get update -qq && $$as_root env DEBIAN_FRONTEND=noninteractive \
		apt-get install -y -qq --no-install-recommends $$missing >/dev/null

demo: $(PROGRAM)
	BUILD='$(abspath $(BUILD))' tests/demo

SHARE := $(PREFIX)/share
PAGES := man1/runnel.1 man7/runnel.7 man7/runnel-cookbook.7
COMPLETION_bash := $(SHARE)/bash-completion/completions/runnel
COMPLETION_zsh = $(SHARE)/zsh/$(if $(filter /usr,$(PREFIX)),vendor-completions,site-functions)/_runnel
COMPLETION_fish := $(SHARE)/fish/vendor_completions.d/runnel.fish
SHELLS := bash zsh fish

$(BUILD)/completion.%: $(PROGRAM)
	$(PROGRAM) --completions $* > $@

install: $(PROGRAM) $(SHELLS:%=$(BUILD)/completion.%)
	install -D -m 755 $(PROGRAM) '$(DESTDIR)$(PREFIX)/bin/runnel'
	$(foreach page,$(PAGES),install -D -m 644 man/$(notdir $(page)) '$(DESTDIR)$(SHARE)/man/$(page)' &&) :
	$(foreach shell,$(SHELLS),install -D -m 644 $(BUILD)/completion.$(shell) '$(DESTDIR)$(COMPLETION_$(shell))' &&) :

uninstall:
	$(RM) '$(DESTDIR)$(PREFIX)/bin/runnel' $(foreach page,$(PAGES),'$(DESTDIR)$(SHARE)/man/$(page)') \
		$(foreach shell,$(SHELLS),'$(DESTDIR)$(COMPLETION_$(shell))')

dist:
	@mkdir -p $(BUILD)
	tar -czf $(BUILD)/runnel-$(VERSION).tar.gz --sort=name --owner=0 --group=0 --numeric-owner \
		--transform 's,^,runnel-$(VERSION)/,' .ci .clang-format .clang-tidy .gitignore .shellcheckrc \
		Makefile README.md cli core man tests

# The package names whoever builds it as its maintainer.
MAINTAINER ?= $(or $(DEBFULLNAME),runnel) <$(or $(DEBEMAIL),root@localhost)>
DEB := $(BUILD)/deb
DEB_ROOT := $(DEB)/debian/runnel

deb: $(PROGRAM)
	$(RM) -r $(DEB)
	$(MAKE) install PREFIX=/usr DESTDIR=$(DEB_ROOT)
	strip $(DEB_ROOT)/usr/bin/runnel
	gzip -9n $(DEB_ROOT)/usr/share/man/*/*
	install -D -m 644 -t $(DEB_ROOT)/usr/share/doc/runnel README.md man/CHANGELOG.md
	install -d -m 755 $(DEB_ROOT)/DEBIAN
	echo 'Source: runnel' > $(DEB)/debian/control
	cd $(DEB) && depends=$$(dpkg-shlibdeps -O debian/runnel/usr/bin/runnel) && printf '%s\n' \
		'Package: runnel' 'Version: $(VERSION)' "Architecture: $$(dpkg --print-architecture)" \
		'Maintainer: $(MAINTAINER)' "Installed-Size: $$(du -sk debian/runnel | cut -f1)" \
		"Depends: $${depends#*=}, libisal2, libzstd1, liblzma5, libbz2-1.0, liblz4-1, libarchive13, libncursesw6" 'Recommends: tzdata' 'Section: utils' 'Priority: optional' \
		'Description: filter, reshape and count lines and logs' \
		' One pipeline language in place of grep, awk, sort, uniq, jq and xargs,' \
		' run in parallel over files, pipes and live logs.' > debian/runnel/DEBIAN/control
	dpkg-deb --root-owner-group --build $(DEB_ROOT) $(BUILD)

clean:
	$(RM) -r $(BUILD)

include tests/developer.mk
-include $(wildcard $(BUILD)/*/*.d $(BUILD)/*/*/*.d)
