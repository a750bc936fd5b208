/* Queries as objects: run again, at once, and abandoned at any point. */
#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/query/query.h"
#include "core/os/file.h"
#include "tests/unit/check.h"

enum { LINES = 3000 };

static char folder[] = "/tmp/query-test-XXXXXX";

/* A query with all that it needs, and what it has given. */
struct trial {
    char *operands[3];
    struct catalog catalog;
    struct query query;
    struct buffer results;
    atomic_size_t calls;
    atomic_bool is_abandoned, was_called_late;
    bool lists_places;
};

static void note_call(struct trial *trial) {
    trial->calls++;
    if (trial->is_abandoned)
        trial->was_called_late = true;
}

static int take(void *context, const struct batch *batch, struct slice bytes) {
    struct trial *trial = context;
    buffer_append(&trial->results, bytes);
    for (size_t i = 0; trial->lists_places && i < batch->count; i++)
        buffer_printf(&trial->results, "%zu:%ju ", origin_input(batch->records[i].origin),
                      (uintmax_t)origin_offset(batch->records[i].origin));
    note_call(trial);
    return 0;
}

static void tell(void *context, struct slice lines) {
    (void)lines;
    note_call(context);
}

static struct receiver receiver_of(struct trial *trial) {
    trial->results.size = 0;
    trial->calls = 0;
    trial->is_abandoned = false;
    return (struct receiver){take, tell, .context = trial, .descriptor = -1};
}

static struct query_settings usual_settings(void) {
    return (struct query_settings){.scope.separator = empty_slice,
                                   .program = {.optimizes = true,
                                               .threads = 3,
                                               .times.slack = -1,
                                               .style = {&output_text, '\n'}},
                                   .input = {.tail = ALL_RECORDS, .block_size = 2 << 10}};
}

static void open_catalog(struct trial *trial, struct catalog_settings settings, size_t memory) {
    settings.operands = trial->operands;
    settings.terminator = '\n';
    while (trial->operands[settings.operand_count])
        settings.operand_count++;
    catalog_init(&trial->catalog, settings, &(struct budget){memory, .spill_directory = "."});
}

static void end_trial(struct trial *trial) {
    query_release(&trial->query);
    catalog_release(&trial->catalog);
    buffer_release(&trial->results);
}

static void write_file(const char *name, struct slice bytes) {
    int file = open(name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    assert_true(file_write_all(file, bytes));
    close(file);
}

static size_t count_entries(const char *path) {
    size_t count = 0;
    DIR *entries = opendir(path);
    while (entries && readdir(entries))
        count++;
    if (entries)
        closedir(entries);
    return count;
}

static int make_files(void **state) {
    (void)state;
    if (!mkdtemp(folder) || chdir(folder) != 0 || mkfifo("silent", 0600) != 0)
        return 1;
    struct buffer text = {0};
    for (int i = 0; i < LINES; i++)
        buffer_printf(&text, "2026-03-14 09:%02d:%02d INFO key%d %d\n", i / 60, i % 60,
                      i * 7919 % 2000, i);
    write_file("log", buffer_slice(&text));
    write_file("table", SLICE("col4,owner\nkey7,kim\n"));
    write_file("short", SLICE("\xef\xbb\xbf"
                              "b\r\nccc\n\na\n"));
    buffer_release(&text);
    return 0;
}

static int remove_files(void **state) {
    (void)state;
    static const char *const names[] = {"log", "table", "short", "silent"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        unlink(names[i]);
    return chdir("/") != 0 || rmdir(folder) != 0;
}

TEST(compiling_opens_nothing_and_a_query_runs_again) {
    struct trial trial = {.operands = {"later"}};
    struct query_settings settings = usual_settings();
    open_catalog(&trial, (struct catalog_settings){0}, 1 << 20);
    assert_true(query_compile(&trial.query, SLICE("filter line ~ lines(\"later\")[0] | sorted"),
                              &settings, &trial.catalog));
    write_file("later", SLICE("b\nab\nc\n"));
    for (int i = 0; i < 3; i++) {
        struct receiver receiver = receiver_of(&trial);
        assert_int_equal(query_run(&trial.query, &receiver), EXIT_DONE);
        assert_slice(buffer_slice(&trial.results), "ab\nb\n");
    }
    unlink("later");
    end_trial(&trial);
}

TEST(records_keep_their_input_and_offset) {
    static const char *const cases[][2] = {
        {"filter true", "0:3 0:6 0:10 0:11 1:3 1:6 1:10 1:11 "},
        {"filter \"a\" | map upper", "0:11 1:11 "},
        {"sorted desc | limit 3", "0:6 1:6 0:3 "},
        {"multiline /c/ | throttle 1000000", "0:3 0:6 1:3 1:6 "}};
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        struct trial trial = {.operands = {"short", "short"}, .lists_places = true};
        struct query_settings settings = usual_settings();
        settings.program.style.format = NULL;
        settings.input.notes_offsets = true;
        settings.input.block_size = i % 2 ? 3 : 100;
        open_catalog(&trial, (struct catalog_settings){0}, 1 << 20);
        assert_true(
            query_compile(&trial.query, slice_of(cases[i / 2][0]), &settings, &trial.catalog));
        struct receiver receiver = receiver_of(&trial);
        assert_int_equal(query_run(&trial.query, &receiver), EXIT_DONE);
        assert_slice(buffer_slice(&trial.results), cases[i / 2][1]);
        end_trial(&trial);
    }
}

TEST(queries_share_one_pipe_at_once_and_in_turn) {
    int ends[2];
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    char name[32];
    snprintf(name, sizeof name, "/proc/self/fd/%d", ends[0]);
    struct trial trials[4] = {{.operands = {name}}};
    struct query_settings settings = usual_settings();
    open_catalog(trials, (struct catalog_settings){.keeps_streams = true}, 1 << 20);
    for (struct trial *trial = trials; trial < trials + COUNT_OF(trials); trial++) {
        assert_true(query_compile(&trial->query, SLICE("stats count, sum(line)"), &settings,
                                  &trials->catalog));
        struct receiver receiver = receiver_of(trial);
        assert_true(query_start(&trial->query, &receiver));
    }
    for (int i = 1; i <= 20000; i++)
        dprintf(ends[1], "%d\n", i);
    close(ends[1]);
    for (struct trial *trial = trials + COUNT_OF(trials); trial-- > trials;) {
        assert_int_equal(query_wait(&trial->query), EXIT_DONE);
        assert_slice(buffer_slice(&trial->results), "20000\t200010000\n");
        struct receiver receiver = receiver_of(trial);
        query_run(&trial->query, &receiver);
        assert_slice(buffer_slice(&trial->results), "20000\t200010000\n");
        query_release(&trial->query);
        buffer_release(&trial->results);
    }
    catalog_release(&trials->catalog);
    close(ends[0]);
}

/* Those with `silent` among their files would never end. */
static const struct job_case {
    const char *pipeline, *second_input;
    bool follows, merges;
} job_cases[] = {
    {"filter /key1/ | map $4"},
    {"sorted by $4 desc"},
    {"distinct by $4 | count by $4"},
    {"stats p99($5), count_distinct($4) by $4"},
    {"running min($5) as low by $4 | limit 2 by $4 | map .low"},
    {"lookup \"table\" on $4 | filter .owner"},
    {"patterns", "log", .merges = true},
    {"peek | last 5"},
    {"sorted", "silent"},
    {"count", "silent", .merges = true},
    {"filter line in lines(\"silent\")"},
    {"delay 1h | count"},
    {"window 1h | top 3 $4", "silent"},
    {"debounce 1h by $4", .follows = true},
};

static void start_trial(struct trial *trial, const struct job_case *job, size_t memory) {
    *trial = (struct trial){.operands = {"log", (char *)job->second_input}};
    struct query_settings settings = usual_settings();
    settings.program.times.merges = job->merges;
    open_catalog(trial, (struct catalog_settings){.follows = job->follows}, memory);
    assert_true(query_compile(&trial->query, slice_of(job->pipeline), &settings, &trial->catalog));
    struct receiver receiver = receiver_of(trial);
    assert_true(query_start(&trial->query, &receiver));
}

/* Whatever an abandoned run of a job that ends has given is the start of its whole answer. */
static void check_against_whole(struct trial *trial) {
    struct buffer part = {0};
    buffer_swap(&part, &trial->results);
    struct receiver receiver = receiver_of(trial);
    assert_int_equal(query_run(&trial->query, &receiver), EXIT_DONE);
    assert_true(trial->results.size > 0 &&
                slice_starts(buffer_slice(&trial->results), buffer_slice(&part)));
    buffer_release(&part);
}

static void abandon_some(uint64_t *seed) {
    enum { AT_ONCE = 3, THAT_END = 8 };
    struct trial trials[AT_ONCE];
    size_t jobs[AT_ONCE];
    for (size_t i = 0; i < AT_ONCE; i++) {
        jobs[i] = random_below(seed, COUNT_OF(job_cases));
        start_trial(&trials[i], &job_cases[jobs[i]], random_below(seed, 2) ? 128 << 10 : 1 << 26);
    }
    for (size_t i = 0; i < AT_ONCE; i++) {
        for (size_t turns = random_below(seed, (size_t)1 << random_below(seed, 9)); turns > 0;
             turns--)
            sched_yield();
        query_abandon(&trials[i].query);
        trials[i].is_abandoned = true;
    }
    for (size_t i = 0; i < AT_ONCE; i++) {
        query_wait(&trials[i].query);
        assert_false(trials[i].was_called_late);
        if (jobs[i] >= THAT_END)
            assert_int_equal(trials[i].results.size, 0);
        else if (random_below(seed, 20) == 0)
            check_against_whole(&trials[i]);
        end_trial(&trials[i]);
    }
}

TEST(thousands_are_abandoned_and_leave_nothing) {
    uint64_t seed = 1;
    int writer = open("silent", O_RDWR | O_CLOEXEC);
    size_t threads = count_entries("/proc/self/task");
    size_t descriptors = count_entries("/proc/self/fd");
    for (int round = 0; round < 700; round++)
        abandon_some(&seed);
    assert_int_equal(count_entries("/proc/self/fd"), descriptors);
    /* A thread that has been joined may be listed for a moment more. */
    for (int tries = 0; tries < 1000000 && count_entries("/proc/self/task") > threads; tries++)
        sched_yield();
    assert_in_range(count_entries("/proc/self/task"), 0, threads);
    close(writer);
}

RUN_TESTS_BETWEEN(make_files, remove_files,
                  cmocka_unit_test(compiling_opens_nothing_and_a_query_runs_again),
                  cmocka_unit_test(records_keep_their_input_and_offset),
                  cmocka_unit_test(queries_share_one_pipe_at_once_and_in_turn),
                  cmocka_unit_test(thousands_are_abandoned_and_leave_nothing))
