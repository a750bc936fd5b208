/* The delay queue: entries leave in order of due time, then of arrival, and not before they are
 * due. It borrows its entries, which must stay where they are while queued. Safe from any thread.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "core/base/clock.h"

/* Part of whatever is queued. Starts zeroed, and is in one queue at a time. */
struct delayed {
    int64_t due;
    uint64_t arrival;
    size_t index; /* in the heap, if that slot points back here */
};

struct delay_queue *delay_queue_create(const struct clock *clock);
void delay_queue_destroy(struct delay_queue *queue);

/* False, with nothing changed, if the entry is queued already. */
bool delay_queue_offer(struct delay_queue *queue, struct delayed *entry, int64_t due);

/* False if the entry was not queued. */
bool delay_queue_remove(struct delay_queue *queue, struct delayed *entry);

/* The head, due or not, which stays queued; NULL if there is none. */
struct delayed *delay_queue_peek(struct delay_queue *queue);

/* These remove the head once it is due. They give NULL at once, at the deadline, or when the queue
 * is closed. */
struct delayed *delay_queue_poll(struct delay_queue *queue);
struct delayed *delay_queue_poll_until(struct delay_queue *queue, int64_t deadline);
struct delayed *delay_queue_take(struct delay_queue *queue);

/* Removes up to `most` entries that are due by `time`, in order, and returns how many. */
size_t delay_queue_drain(struct delay_queue *queue, int64_t time, struct delayed **entries,
                         size_t most);

/* Has the waiting threads read the clock again: for a clock that jumps. */
void delay_queue_wake(struct delay_queue *queue);

/* Ends all waiting, present and future. */
void delay_queue_close(struct delay_queue *queue);
