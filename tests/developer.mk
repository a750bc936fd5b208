# The targets that check the product. Included by the Makefile.

.PHONY: test test-units test-threads test-portable test-arm64 test-cluster lint format bench fuzz \
	fuzz-seeds coverage picture
.SECONDARY:

UNIT_TESTS := $(wildcard tests/unit/*_test.c)
UNIT_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(UNIT_TESTS) tests/unit/main.c)
UNITS := $(BUILD)/tests/unit/units
FAULT_INJECTOR := $(BUILD)/tests/cli/inject.so
COMMAND_TESTS := $(wildcard tests/cli/*.bats)
SYSTEM_TESTS := $(wildcard tests/cli/system/*.bats)
RUN_TESTS = BUILD='$(abspath $(BUILD))' tests/run

# The tests in which several threads meet, and those that start virtual threads.
THREAD_TESTS := $(patsubst %,tests/cli/%.bats,one_answer archives clocks directories entries exec \
	causes everyday follow input logs pacing per_key records side_by_side spill states) \
	$(patsubst %,tests/unit/%_test.c,query explore channel delay_queue numbering pool scheduler sorter \
	state_runs stream timed vthread)
FIBER_TESTS := $(patsubst %,tests/cli/%.bats,exec follow pacing) \
	$(patsubst %,tests/unit/%_test.c,query channel timed vthread)

test: $(PROGRAM) $(UNITS) $(if $(SYSTEM_TESTS),$(FAULT_INJECTOR))
	$(RUN_TESTS) $(SYSTEM_TESTS) $(COMMAND_TESTS) $(UNIT_TESTS)

test-units: $(UNITS)
	$(RUN_TESTS) $(UNIT_TESTS)

test-threads: $(PROGRAM) $(UNITS)
	$(RUN_TESTS) $(THREAD_TESTS)

# Only one object differs, so the others are not compiled again.
PORTABLE := $(BUILD)/portable
PORTABLE_OBJECTS := $(PORTABLE)/context.o $(filter-out %/sched/context.o %/cli/main.o,$(OBJECTS))

test-portable: $(PORTABLE)/runnel $(PORTABLE)/tests/unit/units
	BUILD='$(abspath $(PORTABLE))' tests/run $(FIBER_TESTS)

$(PORTABLE)/context.o: core/sched/context.c
	@mkdir -p $(@D)/tests/unit
	$(COMPILE) -DPORTABLE_CONTEXT -c -o $@ $<

$(PORTABLE)/runnel: $(PORTABLE_OBJECTS) $(BUILD)/cli/main.o
	$(LINK) -O1 -g0 -o $@ $^ $(LDLIBS)

$(PORTABLE)/tests/unit/units: $(PORTABLE_OBJECTS) $(UNIT_OBJECTS)
	$(LINK) -O1 -g0 -o $@ $^ $(LDLIBS) -lcmocka

ARM64 := $(abspath $(BUILD))/arm64
ARM64_LIBRARIES := $(ARM64)/debian/usr/lib/aarch64-linux-gnu

test-arm64:
	$(MAKE) setup MORE_PACKAGES='gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user'
	[ -d $(ARM64_LIBRARIES) ] || tests/fetch-arm64 $(ARM64)/debian
	EMULATOR=qemu-aarch64 QEMU_LD_PREFIX=/usr/aarch64-linux-gnu \
		QEMU_SET_ENV=LD_LIBRARY_PATH=$(ARM64_LIBRARIES) \
		$(MAKE) BUILD=$(ARM64) CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar \
		CFLAGS='-O2 -g' LDFLAGS=-L$(ARM64_LIBRARIES) all test-units

picture: $(PROGRAM)
	BUILD='$(abspath $(BUILD))' tests/picture/draw >tests/picture/terminal.svg

test-cluster: $(PROGRAM)
	$(RUN_TESTS) tests/cli/cluster/spark.bats

$(UNITS): $(UNIT_OBJECTS) $(ARCHIVE)
	$(LINK) -o $@ $^ $(LDLIBS) -lcmocka

$(FAULT_INJECTOR): tests/cli/system/inject.c | $(PROGRAM)
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) -O2 -shared -fPIC -o $@ $< -ldl

C_FILES = $(shell find cli core tests -name '*.[ch]')
SCRIPTS = $(shell grep -rlE '^.!/usr/bin/env (bash|bats)|^. shellcheck shell' .ci tests)

lint:
	clang-format --dry-run --Werror $(C_FILES)
	printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -P "$$(nproc)" -I {} \
		clang-tidy --quiet {} -- $(LANGUAGE) $(WARNINGS) -fno-caret-diagnostics \
		-Xclang -analyzer-config -Xclang max-nodes=20000
	shellcheck -x $(SCRIPTS)
	mandoc -Tlint man/*.[17]

format:
	clang-format -i $(C_FILES)

BENCH_TOOLS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/bench/*.c))

bench: $(PROGRAM) $(BENCH_TOOLS)
	@BUILD='$(abspath $(BUILD))' tests/bench/run $(ONLY)

$(BENCH_TOOLS): %: %.o $(ARCHIVE)
	$(LINK) -o $@ $^ $(LDLIBS)

FUZZ_SECONDS ?= 60
FUZZ_TARGETS ?= $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZERS = $(FUZZ_TARGETS:%=$(BUILD)/fuzz/tests/fuzz/%_fuzz)

fuzz:
	$(MAKE) BUILD=$(BUILD)/fuzz CC=clang $(FUZZERS) \
		CFLAGS='-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'
	tests/fuzz/run $(FUZZ_SECONDS) $(FUZZERS)

# Within a build by clang, which need not guide a fuzzer.
fuzz-seeds: $(FUZZ_TARGETS:%=$(BUILD)/tests/fuzz/%_fuzz)
	tests/fuzz/run 0 $^

$(BUILD)/tests/fuzz/%.o: COMPILE += -fsanitize=fuzzer-no-link

$(BUILD)/tests/fuzz/%_fuzz: $(BUILD)/tests/fuzz/%_fuzz.o $(ARCHIVE)
	$(LINK) -fsanitize=fuzzer -o $@ $^ $(LDLIBS)

coverage:
	$(RM) $(BUILD)/coverage/*/*.gcda $(BUILD)/coverage/*/*/*.gcda
	$(MAKE) BUILD=$(BUILD)/coverage CFLAGS='-O0 -g --coverage -fprofile-update=atomic' test \
		SYSTEM_TESTS=
	gcovr --root . --filter cli/ --filter core/ --txt - $(BUILD)/coverage
