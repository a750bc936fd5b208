/* A binary heap under one lock. Slots hold their due times, so sifting reads an entry only in a
 * tie.
 *
 * Of the waiting threads only the leader waits for the head's time; the others wait to be told.
 * Whoever leaves with no leader in place must wake one of them. */
#include "core/sched/delay_queue.h"

#include <pthread.h>
#include <stdlib.h>

#include "core/base/memory.h"
#include "core/base/slice.h"

enum { FIRST_CAPACITY = 16 };

struct slot {
    int64_t due;
    struct delayed *entry;
};

struct delay_queue {
    const struct clock *clock;
    pthread_mutex_t lock;
    pthread_cond_t available;
    struct slot *slots;
    size_t count, capacity;
    uint64_t arrivals;
    uint64_t leader; /* its term, or zero if there is none */
    uint64_t terms;
    bool closed;
};

struct delay_queue *delay_queue_create(const struct clock *clock) {
    struct delay_queue *queue = memory_zeroed(1, sizeof *queue);
    queue->clock = clock;
    queue->capacity = FIRST_CAPACITY;
    queue->slots = memory_pages(FIRST_CAPACITY * sizeof *queue->slots);
    pthread_mutex_init(&queue->lock, NULL);
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&queue->available, &attributes);
    pthread_condattr_destroy(&attributes);
    return queue;
}

void delay_queue_destroy(struct delay_queue *queue) {
    pthread_cond_destroy(&queue->available);
    pthread_mutex_destroy(&queue->lock);
    memory_release_pages(queue->slots, queue->capacity * sizeof *queue->slots);
    free(queue);
}

static bool precedes(const struct slot *a, const struct slot *b) {
    return a->due != b->due ? a->due < b->due : a->entry->arrival < b->entry->arrival;
}

static void place(struct delay_queue *queue, size_t index, struct slot slot) {
    queue->slots[index] = slot;
    slot.entry->index = index;
}

/* Puts `slot` into the hole at `index`, or as far above or below it as it belongs. */
static void sift(struct delay_queue *queue, size_t index, struct slot slot) {
    struct slot *slots = queue->slots;
    size_t hole = index;
    for (; hole > 0 && precedes(&slot, &slots[(hole - 1) / 2]); hole = (hole - 1) / 2)
        place(queue, hole, slots[(hole - 1) / 2]);
    for (size_t child; hole >= index && (child = 2 * hole + 1) < queue->count; hole = child) {
        child += child + 1 < queue->count && precedes(&slots[child + 1], &slots[child]);
        if (!precedes(&slots[child], &slot))
            break;
        place(queue, hole, slots[child]);
    }
    place(queue, hole, slot);
}

static bool holds(const struct delay_queue *queue, const struct delayed *entry) {
    return entry->index < queue->count && queue->slots[entry->index].entry == entry;
}

static struct delayed *remove_at(struct delay_queue *queue, size_t index) {
    struct delayed *entry = queue->slots[index].entry;
    if (index < --queue->count)
        sift(queue, index, queue->slots[queue->count]);
    return entry;
}

static bool head_is_due(const struct delay_queue *queue, int64_t time) {
    return queue->count > 0 && queue->slots[0].due <= time;
}

static void grow(struct delay_queue *queue) {
    struct slot *old = queue->slots;
    size_t size = queue->capacity * sizeof *old;
    queue->capacity += queue->capacity / 2;
    queue->slots = memcpy(memory_pages(queue->capacity * sizeof *old), old, size);
    memory_release_pages(old, size);
}

bool delay_queue_offer(struct delay_queue *queue, struct delayed *entry, int64_t due) {
    pthread_mutex_lock(&queue->lock);
    bool fresh = !holds(queue, entry);
    if (fresh) {
        if (queue->count == queue->capacity)
            grow(queue);
        entry->due = due;
        entry->arrival = queue->arrivals++;
        size_t last = queue->count++;
        sift(queue, last, (struct slot){due, entry});
    }
    if (fresh && entry->index == 0) {
        queue->leader = 0;
        pthread_cond_signal(&queue->available);
    }
    pthread_mutex_unlock(&queue->lock);
    return fresh;
}

bool delay_queue_remove(struct delay_queue *queue, struct delayed *entry) {
    __builtin_prefetch(&entry->index);
    pthread_mutex_lock(&queue->lock);
    /* In a large heap each level is a cache miss, so those that sifting may reach are asked for at
     * once. */
    size_t place = entry->index + 1;
    const size_t neighbours[] = {place / 2, 2 * place, 4 * place, 4 * place + 3};
    for (size_t i = 0; i < COUNT_OF(neighbours); i++)
        __builtin_prefetch(&queue->slots[size_min(neighbours[i] - 1, queue->count)]);
    if (queue->count > 1)
        __builtin_prefetch(&queue->slots[queue->count - 2].entry->index,
                           1); /* it moves next time */
    bool queued = holds(queue, entry);
    if (queued)
        remove_at(queue, entry->index);
    pthread_mutex_unlock(&queue->lock);
    return queued;
}

struct delayed *delay_queue_peek(struct delay_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    struct delayed *head = queue->count > 0 ? queue->slots[0].entry : NULL;
    pthread_mutex_unlock(&queue->lock);
    return head;
}

static void await(struct delay_queue *queue, int64_t now, int64_t until) {
    if (until == NEVER) {
        pthread_cond_wait(&queue->available, &queue->lock);
        return;
    }
    int64_t real = time_after(clock_now(&monotonic_clock), until - now);
    pthread_cond_timedwait(&queue->available, &queue->lock,
                           &(struct timespec){real / SECONDS, real % SECONDS});
}

struct delayed *delay_queue_poll_until(struct delay_queue *queue, int64_t deadline) {
    struct delayed *entry = NULL;
    pthread_mutex_lock(&queue->lock);
    while (!queue->closed) {
        int64_t now = clock_now(queue->clock);
        entry = head_is_due(queue, now) ? remove_at(queue, 0) : NULL;
        if (entry || now >= deadline)
            break;
        if (queue->leader || queue->count == 0) {
            await(queue, now, deadline);
            continue;
        }
        uint64_t term = queue->leader = ++queue->terms;
        await(queue, now, time_earlier(queue->slots[0].due, deadline));
        if (queue->leader == term)
            queue->leader = 0;
    }
    if (!queue->leader && queue->count > 0)
        pthread_cond_signal(&queue->available);
    pthread_mutex_unlock(&queue->lock);
    return entry;
}

struct delayed *delay_queue_poll(struct delay_queue *queue) {
    return delay_queue_poll_until(queue, 0);
}

struct delayed *delay_queue_take(struct delay_queue *queue) {
    return delay_queue_poll_until(queue, NEVER);
}

size_t delay_queue_drain(struct delay_queue *queue, int64_t time, struct delayed **entries,
                         size_t most) {
    size_t count = 0;
    pthread_mutex_lock(&queue->lock);
    while (count < most && head_is_due(queue, time))
        entries[count++] = remove_at(queue, 0);
    pthread_mutex_unlock(&queue->lock);
    return count;
}

static void wake_all(struct delay_queue *queue, bool closing) {
    pthread_mutex_lock(&queue->lock);
    queue->closed |= closing;
    pthread_cond_broadcast(&queue->available);
    pthread_mutex_unlock(&queue->lock);
}

void delay_queue_wake(struct delay_queue *queue) {
    wake_all(queue, false);
}

void delay_queue_close(struct delay_queue *queue) {
    wake_all(queue, true);
}
