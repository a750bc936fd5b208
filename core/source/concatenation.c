/* Lanes draw from the first input that is left, the head, outside this source's lock. A batch's
 * number is its number in its input plus the batches of all the inputs before that.
 *
 * While the head is being opened or decoded, a lane opens or decodes a later input instead, and
 * holds the batches until their turn. Only one lane at a time does so for an input, and the held
 * batches leave before any other is drawn. So the numbers that are out never have a gap, as a
 * reorder window needs. */
#include <assert.h>
#include <stdlib.h>

#include "core/base/memory.h"
#include "core/base/serial.h"
#include "core/os/file.h"
#include "core/source/sources.h"

enum { PULLS_PER_OUTPUT_CHECK = 16 };

struct part {
    struct part *next;
    size_t index;
    struct spliterator *source; /* NULL until it has been opened */
    size_t users;               /* lanes that are opening it or drawing from it */
    bool reached;               /* it is the head, or has been */
    bool spent, passed;
    atomic_int_least64_t serial_time;
    uint64_t first_number; /* once it is reached */
    struct batch *oldest_held, *newest_held;
};

struct concatenation {
    struct spliterator base; /* its lock guards all of this, and the parts */
    struct input_list list;  /* those that have no part yet */
    struct part *head;
    struct part *finished; /* to be closed outside the lock */
    pthread_cond_t opened;
    uint64_t passed_batches;
    size_t pulls;

    struct lookahead (*find_limit)(void *context); /* NULL once it has been asked */
    void *context;
    struct lookahead limit;
    size_t held_bytes;
    struct batch *spares;
};

struct spliterator *input_source(const struct input_list *list, size_t index) {
    struct reader *reader = list->open(list->context, index);
    return reader->read_at ? list->ranges(list->reading, reader, index)
                           : stream_source(list->reading, reader, index, list->output);
}

static struct part *make_part(size_t index, struct part *next) {
    struct part *part = memory_allocate(sizeof *part);
    *part = (struct part){next, index};
    return part;
}

/* Moves on to an input that needs a part. False if none is left. */
static bool find_more_parts(struct concatenation *all) {
    struct input_span *left = &all->list.span;
    while (left->first < left->end && all->list.pass_over(all->list.context, left->first))
        left->first++;
    return left->first < left->end;
}

static struct part *next_part(struct concatenation *all) {
    return make_part(all->list.span.first++, NULL);
}

static void destroy_batches(struct batch *first) {
    for (struct batch *batch; (batch = first); batch_destroy(batch))
        first = batch->next;
}

static void destroy_parts(struct part *first) {
    for (struct part *part; (part = first); free(part)) {
        assert(part->users == 0);
        first = part->next;
        destroy_batches(part->oldest_held);
        if (part->source)
            spliterator_destroy(part->source);
    }
}

static void finish_if_unused(struct concatenation *all, struct part *part) {
    if (part->users > 0 || !part->passed)
        return;
    part->next = all->finished;
    all->finished = part;
}

static void unlock(struct concatenation *all) {
    struct part *finished = all->finished;
    all->finished = NULL;
    spliterator_unlock(&all->base);
    destroy_parts(finished);
}

static void leave(struct concatenation *all, struct part *part) {
    part->users--;
    finish_if_unused(all, part);
}

/* The head, with more to give. NULL at the end. */
static struct part *find_head(struct concatenation *all) {
    for (;;) {
        if (!all->head && !find_more_parts(all))
            return NULL;
        struct part *head = all->head = all->head ? all->head : next_part(all);
        head->reached = true;
        head->first_number = all->passed_batches;
        if (!head->spent || head->oldest_held)
            return head;
        all->passed_batches += head->source->next_number;
        all->head = head->next;
        for (struct input_span members = all->list.members(all->list.context, head->index);
             members.first < members.end;)
            all->head = make_part(--members.end, all->head);
        head->passed = true;
        finish_if_unused(all, head);
    }
}

/* Whether only one lane at a time can get on with it. */
static bool is_serial(const struct part *part) {
    return !part->source || part->source->characteristics & SOURCE_SERIAL;
}

/* A later input that is worth opening or decoding now, or NULL. */
static struct part *find_work_ahead(struct concatenation *all) {
    struct part *last = all->head;
    if (!is_serial(last) || last->users == 0 || (!last->next && !find_more_parts(all)))
        return NULL;
    if (all->find_limit)
        all->limit = all->find_limit(all->context);
    all->find_limit = NULL;
    for (size_t ahead = 0; ahead < all->limit.inputs && all->held_bytes < all->limit.bytes;) {
        if (!last->next &&
            (!find_more_parts(all) || all->list.cost(all->list.context, all->list.span.first) == 0))
            return NULL;
        last = last->next = last->next ? last->next : next_part(all);
        if (is_serial(last) && !last->spent && last->users == 0)
            return last;
        ahead++;
    }
    return NULL;
}

/* Takes the lane's batch. A search leaves few lines, and then only those need be held. */
static void hold(struct concatenation *all, struct part *part, struct lane *lane) {
    struct batch *held = lane->batch;
    lane->batch = all->spares ? all->spares : batch_create();
    all->spares = lane->batch->next;
    size_t kept = 0;
    for (size_t i = 0; i < held->count; i++)
        kept += held->records[i].text_size;
    if (kept < held->block.size / 4) {
        for (size_t i = 0; i < held->count; i++)
            held->records[i] = record_copy(&held->arena, &held->records[i]);
        buffer_swap(&held->block, &lane->batch->block);
        buffer_release(&held->block);
    }
    held->next = NULL;
    *(part->oldest_held ? &part->newest_held->next : &part->oldest_held) = held;
    part->newest_held = held;
    all->held_bytes += batch_footprint(held);
}

static void take_held(struct concatenation *all, struct part *part, struct lane *lane) {
    struct batch *held = part->oldest_held;
    part->oldest_held = held->next;
    all->held_bytes -= batch_footprint(held);
    if (held->block.capacity == 0)
        buffer_swap(&held->block, &lane->batch->block);
    lane->batch->next = all->spares;
    all->spares = lane->batch;
    lane->batch = held;
    held->number += part->first_number;
}

/* Gives up the lock meanwhile. PULL_END means only that the lane has nothing to leave with. */
static enum pull draw(struct concatenation *all, struct part *part, struct lane *lane) {
    part->users++;
    unlock(all);
    serial_attribute(is_serial(part) ? &part->serial_time : NULL);
    struct spliterator *prefix = spliterator_split(part->source);
    enum pull pull = spliterator_advance(prefix ? prefix : part->source, lane);
    if (prefix)
        spliterator_destroy(prefix);
    serial_attribute(NULL);
    spliterator_lock(&all->base);
    part->spent |= pull == PULL_END;
    if (pull == PULL_READY && (!part->reached || part->oldest_held)) {
        hold(all, part, lane);
        pull = PULL_END;
    } else if (pull == PULL_READY) {
        lane->batch->number += part->first_number;
    }
    leave(all, part);
    return pull;
}

/* Gives up the lock meanwhile. */
static void open_part(struct concatenation *all, struct part *part) {
    if (part->users > 0) {
        spliterator_await(&all->base, &all->opened);
        return;
    }
    part->users++;
    unlock(all);
    struct spliterator *source = input_source(&all->list, part->index);
    spliterator_lock(&all->base);
    part->source = source;
    leave(all, part);
    pthread_cond_broadcast(&all->opened);
}

static enum pull pull_locked(struct concatenation *all, struct lane *lane) {
    for (struct part *head; !all->base.ended && (head = find_head(all));) {
        if (head->oldest_held) {
            take_held(all, head, lane);
            return PULL_READY;
        }
        struct part *ahead = find_work_ahead(all);
        struct part *part = ahead ? ahead : head;
        if (!part->source) {
            open_part(all, part);
            continue;
        }
        enum pull pull = draw(all, part, lane);
        if (pull != PULL_END)
            return pull;
    }
    all->base.ended = true;
    return PULL_END;
}

static enum pull pull_batch(struct spliterator *source, struct lane *lane) {
    struct concatenation *all = (struct concatenation *)source;
    spliterator_lock(source);
    enum pull pull = pull_locked(all, lane);
    if (pull == PULL_READY)
        source->streak = lane->batch->flush ? 0 : source->streak + 1;
    bool check_due =
        pull == PULL_READY && (++all->pulls % PULLS_PER_OUTPUT_CHECK == 0 || lane->batch->flush);
    unlock(all);
    if (check_due && file_hung_up(all->list.output)) {
        batch_note(lane->batch, (struct note){lane->batch->count, NOTE_ABANDONED, true, NO_ORIGIN,
                                              empty_slice, NULL, 0});
        batch_settle(lane->batch);
    }
    return pull;
}

/* Does to the head what is done to the whole. */
static void pass_on(struct spliterator *source, void (*call)(struct spliterator *)) {
    pthread_mutex_lock(&source->lock);
    struct concatenation *all = (struct concatenation *)source;
    struct part *head = all->head;
    if (head && head->source && (call == spliterator_cancel || !source->ended)) {
        head->users++;
        pthread_mutex_unlock(&source->lock);
        call(head->source);
        pthread_mutex_lock(&source->lock);
        leave(all, head);
    }
    pthread_mutex_unlock(&source->lock);
}

static void wait_for_head(struct spliterator *source) {
    pass_on(source, spliterator_wait);
}

static void cancel_head(struct spliterator *source) {
    pass_on(source, spliterator_cancel);
}

static void release_parts(struct spliterator *source) {
    struct concatenation *all = (struct concatenation *)source;
    destroy_parts(all->head);
    destroy_parts(all->finished);
    pthread_cond_destroy(&all->opened);
    destroy_batches(all->spares);
}

struct spliterator *concatenation(const struct input_list *list,
                                  struct lookahead (*limit)(void *context), void *context) {
    static const struct spliterator_type type = {.claim = pull_batch,
                                                 .wait = wait_for_head,
                                                 .cancel = cancel_head,
                                                 .release = release_parts};
    struct concatenation *all =
        spliterator_create(&type, sizeof *all, SOURCE_ORDERED | SOURCE_CONCURRENT);
    pthread_cond_init(&all->opened, NULL);
    all->list = *list;
    all->find_limit = limit;
    all->context = context;
    return &all->base;
}
