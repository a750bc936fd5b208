#include "core/sched/channel.h"

#include "core/base/memory.h"
#include "tests/unit/carried.h"

struct numbered {
    struct message message;
    int number;
};

static struct message *make_message(int number) {
    struct numbered *numbered = memory_allocate(sizeof *numbered);
    *numbered = (struct numbered){{.weight = 1}, number};
    return &numbered->message;
}

static int open_message(struct message *message) {
    int number = message ? ((struct numbered *)message)->number : '-';
    free(message);
    return number;
}

static void send_letters(void *channel) {
    for (int letter = 'a'; letter <= 'd'; letter++)
        note_down((char)(channel_send(channel, make_message(letter)) ? letter : '!'));
    channel_close(channel);
}

static void do_nothing(void *unused) {
    (void)unused;
}

/* The carrier takes threads in order, so those that were ready have now run until they parked. */
static void let_others_run(void) {
    vthread_join(vthread_start(carrier, do_nothing, NULL));
}

TEST(a_synchronous_send_waits_for_its_receiver) {
    struct channel *channel = channel_create(SYNCHRONOUS);
    struct vthread *sender = vthread_start(carrier, send_letters, channel);
    let_others_run();
    assert_trace("");
    assert_int_equal(open_message(channel_receive(channel, NEVER)), 'a');
    let_others_run();
    assert_trace("a");
    channel_abandon(channel);
    vthread_join(sender);
    assert_trace("a!!!");
    channel_destroy(channel);
}

TEST(a_bounded_channel_holds_its_capacity_and_outlasts_its_close) {
    struct channel *channel = channel_create(2);
    struct vthread *sender = vthread_start(carrier, send_letters, channel);
    let_others_run();
    assert_trace("ab");
    assert_true(channel_is_full(channel));
    for (const char *expected = "abcd-"; *expected; expected++)
        assert_int_equal(open_message(channel_receive(channel, NEVER)), *expected);
    assert_true(channel_is_spent(channel));
    vthread_join(sender);
    assert_false(channel_send(channel, make_message('e')));
    channel_destroy(channel);
}

static void receive_twice_by_deadline(void *channel) {
    note_down((char)open_message(channel_receive(channel, 10)));
    note_down((char)open_message(channel_receive(channel, 10)));
}

TEST(a_timed_receive_ends_at_a_message_or_its_deadline) {
    struct channel *channel = channel_create(1);
    struct vthread *receiver = vthread_start(carrier, receive_twice_by_deadline, channel);
    channel_send(channel, make_message('x'));
    await_events(9, 1);
    await_events(10, 2);
    vthread_join(receiver);
    assert_trace("x-");
    channel_destroy(channel);
}

enum { SENDERS = 4, EACH = 2000 };

static void send_many(void *channel) {
    for (int i = 1; i <= EACH; i++)
        channel_send(channel, make_message(i));
}

static void *send_many_natively(void *channel) {
    send_many(channel);
    return NULL;
}

TEST(both_kinds_of_thread_share_a_channel) {
    struct channel *channel = channel_create(3);
    pthread_t native[SENDERS];
    struct vthread *virtual[SENDERS];
    for (size_t i = 0; i < SENDERS; i++) {
        pthread_create(&native[i], NULL, send_many_natively, channel);
        virtual[i] = vthread_start(carrier, send_many, channel);
    }
    int64_t sum = 0;
    for (int i = 0; i < 2 * SENDERS * EACH; i++)
        sum += open_message(channel_receive(channel, NEVER));
    for (size_t i = 0; i < SENDERS; i++) {
        pthread_join(native[i], NULL);
        vthread_join(virtual[i]);
    }
    assert_int_equal(sum, SENDERS * EACH * (EACH + 1));
    channel_destroy(channel);
}

RUN_TESTS(CARRIED(a_synchronous_send_waits_for_its_receiver),
          CARRIED(a_bounded_channel_holds_its_capacity_and_outlasts_its_close),
          CARRIED(a_timed_receive_ends_at_a_message_or_its_deadline),
          CARRIED(both_kinds_of_thread_share_a_channel))
