/* Tasks are coarse (a block of input, a partition of a sort), so each deque has a plain lock.
 * A thread sleeps only if `epoch` has not moved since it last found nothing to do. */
#include "core/sched/pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/base/memory.h"
#include "core/base/serial.h"
#include "core/base/slice.h"

struct task {
    struct task *older, *newer;
    struct task_group *group;
    void (*run)(void *);
    void *argument;
};

struct worker {
    struct pool *pool;
    pthread_t thread;
    pthread_mutex_t lock; /* guards the deque */
    struct task *oldest, *newest;
};

struct pool {
    pthread_mutex_t lock; /* guards what follows, and changes to `epoch` and `started` */
    pthread_cond_t for_idle, for_joiners; /* so that a task wakes only one idle thread */
    atomic_size_t epoch;                  /* moves when a task is forked or a group completes */
    size_t idle;
    bool stopping;
    atomic_size_t started;
    size_t parallelism;
    cpu_set_t processors;    /* that its threads may use; none if that is not known */
    struct worker workers[]; /* the first is shared by all threads outside the pool */
};

static _Thread_local struct worker *this_worker;

static struct worker *own_worker(struct pool *pool) {
    return this_worker && this_worker->pool == pool ? this_worker : &pool->workers[0];
}

/* Takes a task of `group`, or of any if that is NULL. */
static struct task *take_from(struct worker *worker, bool stealing,
                              const struct task_group *group) {
    pthread_mutex_lock(&worker->lock);
    struct task *task = stealing ? worker->oldest : worker->newest;
    while (task && group && task->group != group)
        task = stealing ? task->newer : task->older;
    if (task) {
        *(task->older ? &task->older->newer : &worker->oldest) = task->newer;
        *(task->newer ? &task->newer->older : &worker->newest) = task->older;
    }
    pthread_mutex_unlock(&worker->lock);
    return task;
}

static bool run_one(struct pool *pool, const struct task_group *group) {
    size_t own = (size_t)(own_worker(pool) - pool->workers);
    size_t deques = size_max(pool->started, own) + 1;
    struct task *task = NULL;
    for (size_t i = 0; i < deques && !task; i++)
        task = take_from(&pool->workers[(own + i) % deques], i > 0, group);
    if (!task)
        return false;
    task->run(task->argument);
    if (atomic_fetch_sub(&task->group->pending, 1) == 1) {
        pthread_mutex_lock(&pool->lock);
        pool->epoch++;
        pthread_cond_broadcast(&pool->for_joiners);
        pthread_mutex_unlock(&pool->lock);
    }
    free(task);
    return true;
}

/* False once the pool is stopping. */
static bool await_change(struct pool *pool, size_t seen_epoch, bool takes_any_task) {
    pthread_mutex_lock(&pool->lock);
    pool->idle += takes_any_task;
    while (pool->epoch == seen_epoch && !pool->stopping)
        pthread_cond_wait(takes_any_task ? &pool->for_idle : &pool->for_joiners, &pool->lock);
    pool->idle -= takes_any_task;
    bool running = !pool->stopping;
    pthread_mutex_unlock(&pool->lock);
    return running;
}

static void *work(void *argument) {
    this_worker = argument;
    struct pool *pool = this_worker->pool;
    sched_setaffinity(0, sizeof pool->processors, &pool->processors);
    for (;;) {
        size_t epoch = pool->epoch;
        if (!run_one(pool, NULL) && !await_change(pool, epoch, true))
            return NULL;
    }
}

/* Linux may queue a new thread behind its parent, and leave an idle processor so for 10 ms. So the
 * thread is barred from its parent's until it runs. */
static bool start_worker(struct worker *worker) {
    struct pool *pool = worker->pool;
    if (pool->started == 0)
        sched_getaffinity(0, sizeof pool->processors, &pool->processors);
    cpu_set_t others = pool->processors;
    CPU_CLR((size_t)sched_getcpu(), &others);
    pthread_attr_t elsewhere;
    pthread_attr_init(&elsewhere);
    pthread_attr_setaffinity_np(&elsewhere, sizeof others, &others);
    bool started = (CPU_COUNT(&others) > 0 &&
                    pthread_create(&worker->thread, &elsewhere, work, worker) == 0) ||
                   pthread_create(&worker->thread, NULL, work, worker) == 0;
    pthread_attr_destroy(&elsewhere);
    return started;
}

struct pool *pool_create(size_t parallelism) {
    struct pool *pool = memory_zeroed(1, sizeof *pool + parallelism * sizeof(struct worker));
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->for_idle, NULL);
    pthread_cond_init(&pool->for_joiners, NULL);
    pool->parallelism = parallelism;
    for (size_t i = 0; i < parallelism; i++) {
        pool->workers[i].pool = pool;
        pthread_mutex_init(&pool->workers[i].lock, NULL);
    }
    return pool;
}

void pool_destroy(struct pool *pool) {
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->for_idle);
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 1; i <= pool->started; i++)
        pthread_join(pool->workers[i].thread, NULL);
    free(pool);
}

size_t pool_parallelism(const struct pool *pool) {
    return pool->parallelism;
}

void pool_fork(struct pool *pool, struct task_group *group, void (*run)(void *), void *argument) {
    struct task *task = memory_allocate(sizeof *task);
    struct worker *own = own_worker(pool);
    group->pending++;
    pthread_mutex_lock(&own->lock);
    *task = (struct task){.older = own->newest, .group = group, .run = run, .argument = argument};
    *(own->newest ? &own->newest->newer : &own->oldest) = task;
    own->newest = task;
    pthread_mutex_unlock(&own->lock);

    pthread_mutex_lock(&pool->lock);
    pool->epoch++;
    if (group->pending > pool->idle && pool->started + 1 < pool->parallelism)
        pool->started += start_worker(&pool->workers[pool->started + 1]);
    pthread_cond_signal(&pool->for_idle);
    pthread_cond_broadcast(&pool->for_joiners);
    pthread_mutex_unlock(&pool->lock);
}

void pool_join(struct pool *pool, struct task_group *group) {
    unsigned depth = serial_pause();
    for (size_t epoch = pool->epoch; group->pending > 0; epoch = pool->epoch)
        if (!run_one(pool, group))
            await_change(pool, epoch, false);
    serial_resume(depth);
}

struct range {
    struct pool *pool;
    struct task_group *group;
    void (*run)(void *, size_t);
    void *context;
    size_t begin, end;
};

static struct range *copy_range(struct range range) {
    return memcpy(memory_allocate(sizeof range), &range, sizeof range);
}

static void run_range(void *argument) {
    struct range *range = argument;
    while (range->end - range->begin > 1) {
        struct range *upper = copy_range(*range);
        upper->begin = range->end = range->begin + (range->end - range->begin) / 2;
        pool_fork(range->pool, range->group, run_range, upper);
    }
    range->run(range->context, range->begin);
    free(range);
}

void pool_for_each(struct pool *pool, size_t count, void (*run)(void *, size_t), void *context) {
    if (count == 0)
        return;
    struct task_group group = {0};
    unsigned depth = count > 1 ? serial_pause() : 0;
    run_range(copy_range((struct range){pool, &group, run, context, 0, count}));
    pool_join(pool, &group);
    if (count > 1)
        serial_resume(depth);
}

size_t pool_usable_processors(void) {
    cpu_set_t allowed;
    long count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? (size_t)count : 1;
}
