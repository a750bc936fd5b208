#include <unistd.h>

#include "core/sched/sanitizers.h"
#include "tests/unit/carried.h"

static void run_to_end(void (*body)(void *), void *argument) {
    vthread_join(vthread_start(carrier, body, argument));
}

static void spell_by_turns(void *letters) {
    for (const char *letter = letters; *letter; letter++, vthread_yield())
        note_down(*letter);
}

static void start_two_spellers(void *unused) {
    (void)unused;
    struct vthread *first = vthread_start(carrier, spell_by_turns, "ace");
    struct vthread *second = vthread_start(carrier, spell_by_turns, "bdfg");
    vthread_join(first);
    vthread_join(second);
    note_down('.');
}

TEST(yielding_takes_turns) {
    run_to_end(start_two_spellers, NULL);
    assert_trace("abcdefg.");
}

static void park_twice(void *unused) {
    (void)unused;
    vthread_unpark(vthread_current());
    vthread_unpark(vthread_current());
    note_down(vthread_park(NEVER) ? 'p' : '!');
    note_down(vthread_park(10) ? '!' : 't');
}

TEST(permits_do_not_add_up) {
    struct vthread *thread = vthread_start(carrier, park_twice, NULL);
    await_events(0, 1);
    await_events(10, 2);
    vthread_join(thread);
    assert_trace("pt");
}

static void sleep_until_digit(void *digit) {
    bool slept = vthread_sleep_until(*(char *)digit - '0');
    note_down((char)(slept ? '0' + vthread_now() : 'c'));
}

TEST(sleepers_wake_at_their_times_or_when_cancelled) {
    struct vthread *threads[] = {vthread_start(carrier, sleep_until_digit, "7"),
                                 vthread_start(carrier, sleep_until_digit, "3"),
                                 vthread_start(carrier, sleep_until_digit, "9")};
    await_events(3, 1);
    await_events(7, 2);
    vthread_cancel(threads[2]);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        vthread_join(threads[i]);
    assert_trace("37c");
}

static void read_a_byte(void *descriptor) {
    char byte = '!';
    note_down('w');
    vthread_await(&(struct pollfd){*(int *)descriptor, POLLIN, 0}, 1, NEVER);
    note_down((char)(read(*(int *)descriptor, &byte, 1) == 1 ? byte : '!'));
}

TEST(waiting_for_a_descriptor_does_not_block_the_carrier) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    struct vthread *reader = vthread_start(carrier, read_a_byte, &ends[0]);
    run_to_end(spell_by_turns, "ab");
    assert_int_equal(write(ends[1], "x", 1), 1);
    vthread_join(reader);
    assert_trace("wabx");
    close(ends[0]);
    close(ends[1]);
}

static atomic_size_t parked, intact;

static bool park_at_depth(size_t depth, size_t mark) {
    volatile size_t locals[8];
    for (size_t i = 0; i < COUNT_OF(locals); i++)
        locals[i] = mark + depth * i;
    parked += depth == 0;
    bool same = depth > 0 ? park_at_depth(depth - 1, mark) : vthread_park(NEVER);
    for (size_t i = 0; i < COUNT_OF(locals); i++)
        same &= locals[i] == mark + depth * i;
    return same;
}

static void park_deep(void *place) {
    intact += park_at_depth((uintptr_t)place / sizeof(void *) % 13, (uintptr_t)place);
}

/* Guarded stacks of their own would run out of mappings near 32,000. A sanitizer's fibers are big.
 */
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__) || \
    HAS_FEATURE(thread_sanitizer) || HAS_FEATURE(address_sanitizer)
enum { MANY = 200 };
#else
enum { MANY = 70000 };
#endif

TEST(frozen_stacks_come_back_intact) {
    static struct vthread *threads[MANY];
    for (size_t i = 0; i < MANY; i++)
        threads[i] = vthread_start(carrier, park_deep, &threads[i]);
    while (parked < MANY)
        sched_yield();
    for (size_t i = MANY; i-- > 0;)
        vthread_unpark(threads[i]);
    for (size_t i = 0; i < MANY; i++)
        vthread_join(threads[i]);
    assert_int_equal(intact, MANY);
}

RUN_TESTS(CARRIED(yielding_takes_turns), CARRIED(permits_do_not_add_up),
          CARRIED(sleepers_wake_at_their_times_or_when_cancelled),
          CARRIED(waiting_for_a_descriptor_does_not_block_the_carrier),
          CARRIED(frozen_stacks_come_back_intact))
