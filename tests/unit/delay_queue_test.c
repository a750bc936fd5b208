#include "core/sched/delay_queue.h"

#include <pthread.h>
#include <semaphore.h>
#include <time.h>

#include "tests/unit/check.h"
#include "tests/unit/fake_clock.h"

enum { ENTRIES = 200 };

/* The model is an unordered array, searched whole. An arrival of zero means not queued. */
struct model {
    struct delayed entries[ENTRIES];
    uint64_t arrival[ENTRIES], arrivals;
};

static struct delayed *model_head(struct model *model, int64_t time, bool removing) {
    struct delayed *head = NULL;
    for (size_t i = 0; i < ENTRIES; i++) {
        struct delayed *entry = &model->entries[i];
        if (model->arrival[i] && entry->due <= time &&
            (!head || entry->due < head->due ||
             (entry->due == head->due &&
              model->arrival[i] < model->arrival[head - model->entries])))
            head = entry;
    }
    if (head && removing)
        model->arrival[head - model->entries] = 0;
    return head;
}

static void check_contents(struct delay_queue *queue, struct model *model) {

    assert_ptr_equal(delay_queue_peek(queue), model_head(model, NEVER, false));
}

static void do_random_operation(struct delay_queue *queue, struct model *model, uint64_t *seed) {
    size_t index = random_below(seed, ENTRIES);
    size_t choice = random_below(seed, 1000);
    if (choice < 550) {
        assert_int_equal(delay_queue_offer(queue, &model->entries[index],
                                           fake_now + (int64_t)random_below(seed, 40)),
                         !model->arrival[index]);
        model->arrival[index] = model->arrival[index] ? model->arrival[index] : ++model->arrivals;
    } else if (choice < 750) {
        assert_int_equal(delay_queue_remove(queue, &model->entries[index]),
                         model->arrival[index] != 0);
        model->arrival[index] = 0;
    } else if (choice < 880) {
        assert_ptr_equal(delay_queue_poll(queue), model_head(model, fake_now, true));
    } else if (choice < 920) {
        struct delayed *drained[4] = {0};
        delay_queue_drain(queue, fake_now, drained, COUNT_OF(drained));
        for (size_t i = 0; i < COUNT_OF(drained); i++)
            assert_ptr_equal(drained[i], model_head(model, fake_now, true));
    } else if (choice < 999) {
        fake_now++;
    } else {
        struct delayed *all[ENTRIES + 1] = {0};
        delay_queue_drain(queue, NEVER, all, ENTRIES);
        for (size_t i = 0; i < COUNT_OF(all); i++)
            assert_ptr_equal(all[i], model_head(model, NEVER, true));
    }
}

TEST(random_operations_agree_with_a_model) {
    static struct model model;
    struct delay_queue *queue = delay_queue_create(&fake_clock);
    for (uint64_t seed = 1, step = 0; step < 20000; step++) {
        do_random_operation(queue, &model, &seed);
        check_contents(queue, &model);
    }
    delay_queue_destroy(queue);
}

TEST(an_index_from_another_queue_removes_nothing) {
    struct delay_queue *queues[] = {delay_queue_create(&fake_clock),
                                    delay_queue_create(&fake_clock)};
    struct delayed entries[2] = {{0}};
    delay_queue_offer(queues[0], &entries[0], 1);
    delay_queue_offer(queues[1], &entries[1], 1);
    assert_false(delay_queue_remove(queues[0], &entries[1]));
    assert_ptr_equal(delay_queue_peek(queues[0]), &entries[0]);
    delay_queue_destroy(queues[0]);
    delay_queue_destroy(queues[1]);
}

static void *take_one(void *queue) {
    return delay_queue_take(queue);
}

static sem_t clock_read;

/* A taker reads the clock under the queue's lock, and keeps the lock until it waits. */
static int64_t read_and_tell(const struct clock *clock) {
    sem_post(&clock_read);
    return read_fake_clock(clock);
}

static void await_readings(int count) {
    struct timespec patience = {time(NULL) + 60};
    for (; count > 0; count--)
        assert_int_equal(sem_timedwait(&clock_read, &patience), 0);
}

TEST(a_new_head_displaces_the_leader) {
    static const struct clock telling_clock = {read_and_tell};
    sem_init(&clock_read, 0, 0);
    struct delay_queue *queue = delay_queue_create(&telling_clock);
    pthread_t takers[2];
    for (size_t i = 0; i < COUNT_OF(takers); i++)
        pthread_create(&takers[i], NULL, take_one, queue);
    await_readings(2);
    struct delayed far = {0};
    delay_queue_offer(queue, &far, fake_now + 3600 * SECONDS);
    await_readings(1);

    /* This wakes the other taker, which has waited longer. Only as the leader does it look again
     * and again for a time that the clock never reaches. */
    struct delayed near = {0};
    delay_queue_offer(queue, &near, fake_now + MILLISECONDS);
    await_readings(3);

    fake_now = far.due;
    delay_queue_wake(queue);
    void *taken[2];
    for (size_t i = 0; i < COUNT_OF(takers); i++)
        pthread_join(takers[i], &taken[i]);
    assert_ptr_equal(taken[0] == &near ? taken[1] : taken[0], &far);
    assert_ptr_equal(taken[0] == &far ? taken[1] : taken[0], &near);
    delay_queue_destroy(queue);
}

TEST(a_timed_poll_gives_up_at_its_deadline) {
    struct delay_queue *queue = delay_queue_create(&monotonic_clock);
    struct delayed entry = {0};
    delay_queue_offer(queue, &entry, NEVER - 1);
    int64_t deadline = clock_now(&monotonic_clock) + MILLISECONDS;
    assert_null(delay_queue_poll_until(queue, deadline));
    assert_true(clock_now(&monotonic_clock) >= deadline);
    delay_queue_destroy(queue);
}

enum { THREADS = 3, EACH = 3000 };

static struct {
    struct delay_queue *queue;
    struct counted {
        struct delayed delayed;
        atomic_int departures;
    } entries[THREADS][EACH];
    atomic_int departures, early;
} crowd;

static void depart(struct delayed *entry) {
    ((struct counted *)entry)->departures++;
    if (++crowd.departures == THREADS * EACH)
        delay_queue_close(crowd.queue);
}

static void *offer_and_cancel(void *argument) {
    struct counted *own = argument;
    uint64_t seed = (uint64_t)(own - crowd.entries[0]);
    for (size_t i = 0; i < EACH; i++) {
        delay_queue_offer(crowd.queue, &own[i].delayed,
                          clock_now(&monotonic_clock) +
                              (int64_t)random_below(&seed, 2 * MILLISECONDS));
        struct delayed *victim = &own[i - random_below(&seed, size_min(i + 1, 50))].delayed;
        if (random_below(&seed, 3) == 0 && delay_queue_remove(crowd.queue, victim))
            depart(victim);
    }
    return NULL;
}

static void *take_all(void *unused) {
    for (struct delayed *entry; (entry = delay_queue_take(crowd.queue)); depart(entry))
        crowd.early += clock_now(&monotonic_clock) < entry->due;
    return unused;
}

TEST(among_threads_each_entry_leaves_once_and_never_early) {
    crowd.queue = delay_queue_create(&monotonic_clock);
    pthread_t threads[2 * THREADS];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_create(&threads[i], NULL, i % 2 ? offer_and_cancel : take_all,
                       crowd.entries[i / 2]);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(crowd.early, 0);
    for (size_t thread = 0; thread < THREADS; thread++)
        for (size_t i = 0; i < EACH; i++)
            assert_int_equal(crowd.entries[thread][i].departures, 1);
    delay_queue_destroy(crowd.queue);
}

RUN_TESTS(cmocka_unit_test(random_operations_agree_with_a_model),
          cmocka_unit_test(an_index_from_another_queue_removes_nothing),
          cmocka_unit_test(a_new_head_displaces_the_leader),
          cmocka_unit_test(a_timed_poll_gives_up_at_its_deadline),
          cmocka_unit_test(among_threads_each_entry_leaves_once_and_never_early))
