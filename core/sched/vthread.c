/* A thread is in a queue only while it is ready to run. Whoever changes its permit from PARKED puts
 * it there: the carrier into its own queue, with no lock, and any other thread into the inbox. */
#include "core/sched/vthread.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/base/memory.h"
#include "core/base/slice.h"
#include "core/os/poller.h"
#include "core/sched/fiber.h"

enum permit { NO_PERMIT, PERMIT, PARKED };

struct vthread {
    struct job alarm;
    struct fiber fiber;
    struct carrier *carrier;
    void (*run)(void *);
    void *argument;
    struct vthread *next_ready;
    struct vthread *next_waiting, **waiting_link; /* in a waitlist, if there is a link */
    atomic_int permit;
    atomic_bool cancelled;
    bool ended;
};

struct queue {
    struct vthread *first, *last;
};

struct carrier {
    struct scheduler *scheduler;
    pthread_t thread;
    struct run_stack *stack;
    struct queue ready;
    int poller, doorbell;

    pthread_mutex_t lock; /* guards what follows, and each thread's `ended` */
    struct queue inbox;
    struct waitlist joiners;
    size_t living;
    bool asleep, stopping;
};

static _Thread_local struct carrier *this_carrier;
static _Thread_local struct vthread *current;

static void append(struct queue *queue, struct vthread *first, struct vthread *last) {
    last->next_ready = NULL;
    *(queue->first ? &queue->last->next_ready : &queue->first) = first;
    queue->last = last;
}

static void ring(struct carrier *carrier) {
    if (carrier->asleep)
        doorbell_ring(carrier->doorbell);
    carrier->asleep = false;
}

static void make_ready(struct vthread *thread) {
    struct carrier *carrier = thread->carrier;
    if (carrier == this_carrier) {
        append(&carrier->ready, thread, thread);
        return;
    }
    pthread_mutex_lock(&carrier->lock);
    append(&carrier->inbox, thread, thread);
    ring(carrier);
    pthread_mutex_unlock(&carrier->lock);
}

/* Gathers the threads that have become ready, and sleeps if there is none. False at the end. */
static bool gather_ready(struct carrier *carrier) {
    pthread_mutex_lock(&carrier->lock);
    if (carrier->inbox.first)
        append(&carrier->ready, carrier->inbox.first, carrier->inbox.last);
    carrier->inbox.first = NULL;
    bool sleeps = carrier->asleep = !carrier->ready.first;
    bool over = carrier->stopping && carrier->living == 0;
    pthread_mutex_unlock(&carrier->lock);
    if (over)
        return false;
    void *woken[POLLER_EVENTS];
    for (size_t i = 0, count = poller_ready(carrier->poller, woken, sleeps); i < count; i++) {
        if (woken[i])
            vthread_unpark(woken[i]);
        else
            doorbell_clear(carrier->doorbell);
    }
    return true;
}

static void run_current(void) {
    current->run(current->argument);
}

static void run_next(struct carrier *carrier) {
    struct vthread *thread = current = carrier->ready.first;
    carrier->ready.first = thread->next_ready;
    bool ended = fiber_resume(carrier->stack, &thread->fiber, run_current);
    current = NULL;
    if (!ended)
        return;
    pthread_mutex_lock(&carrier->lock);
    thread->ended = true;
    carrier->living--;
    waitlist_wake_all(&carrier->joiners);
    pthread_mutex_unlock(&carrier->lock);
}

static void *carry(void *argument) {
    enum { TURNS_BETWEEN_POLLS = 256 };
    struct carrier *carrier = this_carrier = argument;
    while (gather_ready(carrier))
        for (int turn = 0; turn < TURNS_BETWEEN_POLLS && carrier->ready.first; turn++)
            run_next(carrier);
    return NULL;
}

static void destroy_carrier(struct carrier *carrier) {
    int error = errno;
    close(carrier->poller);
    close(carrier->doorbell);
    run_stack_destroy(carrier->stack);
    waitlist_release(&carrier->joiners);
    pthread_mutex_destroy(&carrier->lock);
    free(carrier);
    errno = error;
}

struct carrier *carrier_start(struct scheduler *scheduler) {
    struct carrier *carrier = memory_zeroed(1, sizeof *carrier);
    carrier->scheduler = scheduler;
    carrier->stack = run_stack_create();
    pthread_mutex_init(&carrier->lock, NULL);
    waitlist_init(&carrier->joiners);
    carrier->poller = poller_open();
    carrier->doorbell = doorbell_open();
    if (carrier->poller >= 0 && carrier->doorbell >= 0 &&
        poller_add(carrier->poller, (struct pollfd){carrier->doorbell, POLLIN}, NULL)) {
        errno = pthread_create(&carrier->thread, NULL, carry, carrier);
        if (errno == 0)
            return carrier;
    }
    destroy_carrier(carrier);
    return NULL;
}

void carrier_stop(struct carrier *carrier) {
    pthread_mutex_lock(&carrier->lock);
    carrier->stopping = true;
    ring(carrier);
    pthread_mutex_unlock(&carrier->lock);
    pthread_join(carrier->thread, NULL);
    destroy_carrier(carrier);
}

struct scheduler *carrier_scheduler(const struct carrier *carrier) {
    return carrier->scheduler;
}

static void sound_alarm(struct job *alarm) {
    vthread_unpark((struct vthread *)alarm);
}

struct vthread *vthread_start(struct carrier *carrier, void (*run)(void *), void *argument) {
    struct vthread *thread = memory_allocate(sizeof *thread);
    *thread = (struct vthread){
        .alarm.run = sound_alarm, .carrier = carrier, .run = run, .argument = argument};
    pthread_mutex_lock(&carrier->lock);
    carrier->living++;
    pthread_mutex_unlock(&carrier->lock);
    make_ready(thread);
    return thread;
}

void vthread_unpark(struct vthread *thread) {
    if (atomic_exchange(&thread->permit, PERMIT) == PARKED)
        make_ready(thread);
}

void vthread_cancel(struct vthread *thread) {
    thread->cancelled = true;
    vthread_unpark(thread);
}

struct vthread *vthread_current(void) {
    return current;
}

int64_t vthread_now(void) {
    return clock_now(scheduler_clock(this_carrier->scheduler));
}

bool vthread_cancelled(void) {
    return current->cancelled;
}

void vthread_clear_cancellation(void) {
    current->cancelled = false;
}

void vthread_yield(void) {
    make_ready(current);
    fiber_leave();
}

static void take_permit(void) {
    if (atomic_compare_exchange_strong(&current->permit, &(int){NO_PERMIT}, PARKED))
        fiber_leave();
    current->permit = NO_PERMIT;
}

static bool may_wait(int64_t deadline) {
    return !current->cancelled && (deadline == NEVER || vthread_now() < deadline);
}

bool vthread_park(int64_t deadline) {
    if (!may_wait(deadline))
        return false;
    if (deadline != NEVER)
        scheduler_once(this_carrier->scheduler, &current->alarm, deadline);
    take_permit();
    if (deadline != NEVER)
        scheduler_cancel(this_carrier->scheduler, &current->alarm);
    return may_wait(deadline);
}

bool vthread_sleep_until(int64_t time) {
    while (vthread_park(time))
        continue;
    return !current->cancelled;
}

bool vthread_await(const struct pollfd *descriptors, size_t count, int64_t deadline) {
    int64_t until = deadline;
    for (size_t i = 0; i < count; i++) {
        /* What cannot be waited on is worth another try soon. */
        if (descriptors[i].fd >= 0 && !poller_add(this_carrier->poller, descriptors[i], current))
            until = time_earlier(until, vthread_now() + 10 * MILLISECONDS);
    }
    vthread_park(until);
    for (size_t i = 0; i < count; i++)
        if (descriptors[i].fd >= 0)
            poller_remove(this_carrier->poller, descriptors[i].fd);
    return may_wait(deadline);
}

void waitlist_init(struct waitlist *list) {
    pthread_cond_init(&list->native, NULL);
    list->parked = NULL;
}

void waitlist_release(struct waitlist *list) {
    pthread_cond_destroy(&list->native);
}

static void enlist(struct waitlist *list, struct vthread *thread) {
    thread->next_waiting = list->parked;
    if (list->parked)
        list->parked->waiting_link = &thread->next_waiting;
    thread->waiting_link = &list->parked;
    list->parked = thread;
}

static void delist(struct vthread *thread) {
    if (!thread->waiting_link)
        return;
    *thread->waiting_link = thread->next_waiting;
    if (thread->next_waiting)
        thread->next_waiting->waiting_link = thread->waiting_link;
    thread->waiting_link = NULL;
}

void waitlist_wake_all(struct waitlist *list) {
    pthread_cond_broadcast(&list->native);
    for (struct vthread *thread; (thread = list->parked);) {
        delist(thread);
        vthread_unpark(thread);
    }
}

bool waitlist_wait(struct waitlist *list, pthread_mutex_t *lock, int64_t deadline) {
    if (!current) {
        assert(deadline == NEVER);
        pthread_cond_wait(&list->native, lock);
        return true;
    }
    enlist(list, current);
    pthread_mutex_unlock(lock);
    bool waited = vthread_park(deadline);
    pthread_mutex_lock(lock);
    delist(current);
    return waited;
}

void vthread_join(struct vthread *thread) {
    struct carrier *carrier = thread->carrier;
    /* A cancelled thread must still be able to wait for those that it started. */
    bool cancelled = false;
    pthread_mutex_lock(&carrier->lock);
    while (!thread->ended)
        if (!waitlist_wait(&carrier->joiners, &carrier->lock, NEVER))
            cancelled |= atomic_exchange(&current->cancelled, false);
    pthread_mutex_unlock(&carrier->lock);
    if (cancelled)
        current->cancelled = true;
    free(thread);
}
