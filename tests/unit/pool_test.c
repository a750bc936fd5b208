#include "core/sched/pool.h"

#include <pthread.h>

#include "tests/unit/check.h"

struct fibonacci {
    struct pool *pool;
    uint64_t index, result;
};

static void fibonacci(void *argument) {
    struct fibonacci *task = argument;
    task->result = task->index;
    if (task->index < 2)
        return;
    struct fibonacci parts[] = {{task->pool, task->index - 1, 0}, {task->pool, task->index - 2, 0}};
    struct task_group group = {0};
    pool_fork(task->pool, &group, fibonacci, &parts[0]);
    fibonacci(&parts[1]);
    pool_join(task->pool, &group);
    task->result = parts[0].result + parts[1].result;
}

TEST(tasks_fork_and_join_their_own) {
    for (size_t parallelism = 1; parallelism <= 8; parallelism *= 2) {
        struct fibonacci task = {pool_create(parallelism), 18, 0};
        fibonacci(&task);
        assert_int_equal(task.result, 2584);
        pool_destroy(task.pool);
    }
}

static void visit(void *visits, size_t index) {
    ((int *)visits)[index]++;
}

TEST(for_each_visits_each_index_once) {
    int visits[1000] = {0};
    struct pool *pool = pool_create(4);
    pool_for_each(pool, COUNT_OF(visits), visit, visits);
    for (size_t i = 0; i < COUNT_OF(visits); i++)
        assert_int_equal(visits[i], 1);
    pool_destroy(pool);
}

enum { MEETERS = 4 };
static pthread_barrier_t meeting;

static void meet(void *leaders, size_t index) {
    (void)index;
    *(atomic_int *)leaders += pthread_barrier_wait(&meeting) != 0;
}

/* The barrier opens only if each task has been stolen by a different thread. */
TEST(idle_threads_steal) {
    atomic_int leaders = 0;
    pthread_barrier_init(&meeting, NULL, MEETERS);
    struct pool *pool = pool_create(MEETERS);
    pool_for_each(pool, MEETERS, meet, &leaders);
    assert_int_equal(leaders, 1);
    pool_destroy(pool);
    pthread_barrier_destroy(&meeting);
}

static void meet_and_count(void *counts, size_t index) {
    pthread_barrier_wait(&meeting);
    ((size_t *)counts)[index] = pool_usable_processors();
}

/* Commands inherit that from the thread which starts them. */
TEST(a_worker_may_use_every_processor) {
    size_t counts[MEETERS];
    pthread_barrier_init(&meeting, NULL, MEETERS);
    struct pool *pool = pool_create(MEETERS);
    pool_for_each(pool, MEETERS, meet_and_count, counts);
    for (size_t i = 0; i < MEETERS; i++)
        assert_int_equal(counts[i], pool_usable_processors());
    pool_destroy(pool);
    pthread_barrier_destroy(&meeting);
}

RUN_TESTS(cmocka_unit_test(a_worker_may_use_every_processor),
          cmocka_unit_test(tasks_fork_and_join_their_own),
          cmocka_unit_test(for_each_visits_each_index_once), cmocka_unit_test(idle_threads_steal))
