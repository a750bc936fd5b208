/* Virtual threads: code in blocking style that parks instead of blocking.
 *
 * They take turns on one carrier thread, and give way only in the calls below, so those of one
 * carrier need no locks among themselves. They share its run stack: keep large buffers off it, and
 * never show another thread the address of a local. */
#pragma once

#include <poll.h>
#include <pthread.h>

#include "core/sched/scheduler.h"

/* Starts a carrier, whose threads' sleeps become jobs of `scheduler`. NULL, with errno set, if it
 * cannot. */
struct carrier *carrier_start(struct scheduler *scheduler);

/* Waits for its threads to end. */
void carrier_stop(struct carrier *carrier);

struct scheduler *carrier_scheduler(const struct carrier *carrier);

/* These four are for any thread, virtual or not. Each thread must be joined once, which frees it.
 */
struct vthread *vthread_start(struct carrier *carrier, void (*run)(void *), void *argument);
void vthread_join(struct vthread *thread);

/* Ends the thread's park, or else its next one. Permits do not add up. */
void vthread_unpark(struct vthread *thread);

/* From now on each of the thread's waits ends at once, and says so. It still runs to its end. */
void vthread_cancel(struct vthread *thread);

/* NULL outside a virtual thread. The calls that follow are for virtual threads only. */
struct vthread *vthread_current(void);

int64_t vthread_now(void);
bool vthread_cancelled(void);
void vthread_yield(void);

/* Waits for a permit, or for the deadline, which may be NEVER. It may also return for no reason.
 * False if the thread is cancelled or the deadline has passed. */
bool vthread_park(int64_t deadline);

/* Lets the thread wait again after it was cancelled, to clean up. */
void vthread_clear_cancellation(void);

/* False if cancelled. */
bool vthread_sleep_until(int64_t time);

/* vthread_park, which a descriptor also ends, as in poll(). Negative ones are passed over. A
 * descriptor may have one waiter at a time. */
bool vthread_await(const struct pollfd *descriptors, size_t count, int64_t deadline);

/* A condition variable for both kinds of thread. Calls need the lock that guards the condition. */
struct waitlist {
    pthread_cond_t native;
    struct vthread *parked;
};

void waitlist_init(struct waitlist *list);
void waitlist_release(struct waitlist *list);
void waitlist_wake_all(struct waitlist *list);

/* Gives the lock up meanwhile, and returns as vthread_park does. Only a virtual thread may have a
 * deadline. */
bool waitlist_wait(struct waitlist *list, pthread_mutex_t *lock, int64_t deadline);
