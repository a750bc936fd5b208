#include "core/stream/spliterator.h"

#include <stdlib.h>

#include "core/base/memory.h"
#include "core/base/serial.h"

void *spliterator_create(const struct spliterator_type *type, size_t size,
                         unsigned characteristics) {
    struct spliterator *source = memory_zeroed(1, size);
    source->type = type;
    source->characteristics = characteristics;
    pthread_mutex_init(&source->lock, NULL);
    return source;
}

void spliterator_destroy(struct spliterator *source) {
    if (source->type->release)
        source->type->release(source);
    pthread_mutex_destroy(&source->lock);
    free(source);
}

static enum pull claim_next(struct spliterator *source, struct lane *lane) {
    if (source->ended)
        return PULL_END;
    if (source->paused)
        return PULL_LATER;
    enum pull pull = source->type->claim(source, lane);
    if (pull == PULL_END) {
        source->ended = true;
        return PULL_END;
    }
    source->paused = lane->batch->flush = pull == PULL_LATER;
    source->streak = source->paused ? 0 : source->streak + 1;
    lane->batch->number = source->next_number++;
    return PULL_READY;
}

/* Most claims take less time than going to sleep and being woken would. */
void spliterator_lock(struct spliterator *source) {
    enum { TRIES = 2000 };
    int tries = 0;
    while (tries < TRIES && pthread_mutex_trylock(&source->lock) != 0)
        tries++;
    if (tries == TRIES)
        pthread_mutex_lock(&source->lock);
    serial_enter();
}

void spliterator_unlock(struct spliterator *source) {
    pthread_mutex_unlock(&source->lock);
    serial_leave();
}

void spliterator_await(struct spliterator *source, pthread_cond_t *condition) {
    unsigned depth = serial_pause();
    pthread_cond_wait(condition, &source->lock);
    serial_resume(depth);
}

enum pull spliterator_advance(struct spliterator *source, struct lane *lane) {
    if (source->characteristics & SOURCE_CONCURRENT)
        return source->type->claim(source, lane);
    batch_reset(lane->batch);
    spliterator_lock(source);
    enum pull pull = claim_next(source, lane);
    spliterator_unlock(source);
    if (pull == PULL_READY && !lane->batch->flush && source->type->load)
        source->type->load(source, lane);
    batch_settle(lane->batch);
    return pull;
}

void spliterator_wait(struct spliterator *source) {
    source->waiting = true;
    if (source->type->wait)
        source->type->wait(source);
    source->waiting = false;
    pthread_mutex_lock(&source->lock);
    source->paused = false;
    pthread_mutex_unlock(&source->lock);
}

void spliterator_cancel(struct spliterator *source) {
    source->ended = true;
    if (source->type->cancel)
        source->type->cancel(source);
}

void spliterator_for_each(struct spliterator *source, bool (*visit)(void *, struct batch *),
                          void *context) {
    struct lane lane = {.batch = batch_create()};
    for (enum pull pull; (pull = spliterator_advance(source, &lane)) != PULL_END;) {
        if (pull == PULL_LATER)
            spliterator_wait(source);
        else if (!visit(context, lane.batch))
            break;
    }
    batch_destroy(lane.batch);
}

uint64_t spliterator_estimate(const struct spliterator *source) {
    return source->type->estimate ? source->type->estimate(source) : UNKNOWN_SIZE;
}

struct spliterator *spliterator_split(struct spliterator *source) {
    if (!source->type->split)
        return NULL;
    spliterator_lock(source);
    struct spliterator *prefix = source->type->split(source);
    spliterator_unlock(source);
    return prefix;
}
