#include "core/ops/turns.h"

#include "core/base/serial.h"

void turns_init(struct turns *turns, size_t count) {
    *turns = (struct turns){.count = count};
    pthread_mutex_init(&turns->lock, NULL);
    pthread_cond_init(&turns->passed, NULL);
}

void turns_release(struct turns *turns) {
    pthread_cond_destroy(&turns->passed);
    pthread_mutex_destroy(&turns->lock);
}

void turns_book(struct turns *turns, uint64_t shards, struct booking *booking) {
    booking->turns = turns;
    booking->shards = shards;
    booking->taken = 0;
    for (size_t shard = 0; shard < turns->count; shard++) {
        booking->numbers[shard] = turns->booked[shard];
        turns->booked[shard] += shards >> shard & 1;
    }
}

#define NONE_DUE SIZE_MAX

static size_t find_due(const struct turns *turns, uint64_t shards, const uint64_t *numbers) {
    for (; shards; shards &= shards - 1) {
        size_t shard = (size_t)__builtin_ctzll(shards);
        if (turns->shards[shard].now == numbers[shard])
            return shard;
    }
    return NONE_DUE;
}

/* Most turns take less time than going to sleep and being woken would. */
static size_t await_due(struct turns *turns, uint64_t shards, const uint64_t *numbers) {
    enum { SPINS = 20000 };
    size_t due = NONE_DUE;
    for (int spins = 0; spins < SPINS && due == NONE_DUE; spins += __builtin_popcountll(shards))
        due = find_due(turns, shards, numbers);
    if (due != NONE_DUE)
        return due;
    pthread_mutex_lock(&turns->lock);
    turns->sleepers++;
    while ((due = find_due(turns, shards, numbers)) == NONE_DUE)
        pthread_cond_wait(&turns->passed, &turns->lock);
    turns->sleepers--;
    pthread_mutex_unlock(&turns->lock);
    return due;
}

void turns_await_all(struct turns *turns) {
    for (size_t shard = 0; shard < turns->count; shard++)
        await_due(turns, (uint64_t)1 << shard, turns->booked);
}

static void pass_on(struct turns *turns, size_t shard) {
    serial_leave();
    serial_attribute(NULL);
    turns->shards[shard].now++;
    if (turns->sleepers == 0)
        return;
    pthread_mutex_lock(&turns->lock);
    pthread_cond_broadcast(&turns->passed);
    pthread_mutex_unlock(&turns->lock);
}

bool turns_next(struct booking *booking, size_t *shard) {
    struct turns *turns = booking->turns;
    if (booking->taken > 0)
        pass_on(turns, booking->taken - 1);
    if (!booking->shards)
        return false;
    *shard = await_due(turns, booking->shards, booking->numbers);
    booking->shards &= ~((uint64_t)1 << *shard);
    booking->taken = *shard + 1;
    serial_attribute(&turns->shards[*shard].serial_time);
    serial_enter();
    return true;
}
