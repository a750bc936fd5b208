/* Merging inputs by their ranks (stamped.h).
 *
 * Lanes read and rank pieces of the input that is furthest behind, or of the next if only one lane
 * can read that. No record to come can precede that input's latest, so all before it is a share of
 * the output. Under the lock a share is only marked off, by a search in each piece. Its lane then
 * merges it, while others read on.
 *
 * Inputs that are too many to be open at once are sorted beforehand, and take part as one. */
#include <stdlib.h>

#include "core/base/memory.h"
#include "core/base/serial.h"
#include "core/os/descriptors.h"
#include "core/source/stamped.h"
#include "core/store/stored.h"

/* A batch of one input. The line of its `head`, as of an input's `next`, is the batch's number. */
struct piece {
    struct rank head; /* of its first record that is in no share */
    struct batch *batch;
    struct rank *ranks;
    bool is_plain; /* its records have no extra bytes, and none stands for a note */
    size_t shared; /* records */
    size_t users;  /* shares that are being merged */
    struct piece *later;
};

struct merged_input {
    struct rank next; /* all that is still to be read comes from here on */
    struct spliterator *source;
    size_t index;   /* or PRESORTED */
    bool is_serial; /* one lane at a time reads it */
    bool is_paused, is_spent;
    size_t readers;
    struct progress progress;
    struct piece *early; /* that were read before their turn, in order */
    atomic_int_least64_t serial_time;
    struct merged_input *older;
};

#define PRESORTED SIZE_MAX

/* Of things that start with a rank. */
struct ranked_list {
    struct rank **each;
    size_t count, capacity;
};

struct merge {
    struct spliterator base; /* its lock guards all that changes, and the inputs and pieces */
    struct input_list list;
    struct merge_settings settings;
    const struct run *run;
    size_t claim;
    void **locals; /* the key maker's, by lane */

    struct merged_input *newest;
    size_t count;
    struct ranked_list inputs; /* that have more to give */
    struct ranked_list pieces; /* that have records in no share */
    struct piece *spares;
    size_t held, most_held; /* bytes */
    size_t fresh;           /* bytes read since the last share */
    size_t mingled;         /* how many pieces that share ended within */
    pthread_cond_t has_read;
    _Atomic(struct merged_input *) awaited;
};

/* How many of the list precede the rank. */
static size_t place_of(const struct ranked_list *list, struct rank rank) {
    size_t low = 0;
    for (size_t high = list->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (rank_precedes(*list->each[middle], rank))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void list_add(struct ranked_list *list, struct rank *ranked) {
    size_t at = place_of(list, *ranked);
    list->each = memory_reserve(list->each, &list->capacity, list->count + 1, sizeof(void *));
    memmove(list->each + at + 1, list->each + at, (list->count++ - at) * sizeof(void *));
    list->each[at] = ranked;
}

static void list_remove(struct ranked_list *list, size_t at, size_t count) {
    list->count -= count;
    memmove(list->each + at, list->each + at + count, (list->count - at) * sizeof(void *));
}

static struct merged_input *input_at(const struct merge *merge, size_t index) {
    return (struct merged_input *)merge->inputs.each[index];
}

static struct piece *piece_at(const struct merge *merge, size_t index) {
    return (struct piece *)merge->pieces.each[index];
}

static struct rank rank_in(const struct piece *piece, size_t index) {
    return (struct rank){piece->ranks[index].stamp, piece->ranks[index].tie + piece->batch->number};
}

static size_t size_of(const struct piece *piece) {
    return piece->batch->block.size + piece->batch->count * sizeof(struct record);
}

/* Opening. */

static void add_input(struct merge *merge, struct spliterator *source, size_t index, size_t first) {
    struct merged_input *input = memory_allocate(sizeof *input);
    *input = (struct merged_input){
        .next = progress_at_start(first).latest,
        .source = source,
        .index = index,
        .is_serial = source->characteristics & SOURCE_SERIAL ||
                     (index != PRESORTED && merge->list.cost(merge->list.context, index) == 0),
        .progress = progress_at_start(first),
        .older = merge->newest};
    merge->newest = input;
    merge->count++;
    list_add(&merge->inputs, &input->next);
}

/* The merge may have half of the budget, and of the descriptors. */
static void open_inputs(struct merge *merge, struct input_span span) {
    enum { ALWAYS_FIT = 8 };
    const struct input_list *list = &merge->list;
    struct budget *budget = merge->run->budget;
    size_t count = merge->count + span.end - span.first;
    size_t memory = budget_limit(budget) / 2;
    size_t cost = merge->claim;
    for (size_t i = span.first; i < span.end; i++)
        cost += list->cost(list->context, i);
    bool fits = count <= ALWAYS_FIT || (cost <= memory && count <= descriptors_raise_limit() / 2);
    budget_claim(budget, &merge->claim, fits ? size_min(cost, memory) : memory);
    size_t first_presorted = span.end;
    for (size_t i = span.first; i < span.end; i++) {
        if (fits || list->cost(list->context, i) == 0)
            add_input(merge, input_source(list, i), i, i);
        else
            first_presorted = size_min(first_presorted, i);
    }
    if (first_presorted < span.end)
        add_input(merge, presorted_source(list, span, &merge->settings, merge->run, memory),
                  PRESORTED, first_presorted);
}

/* Reading. */

static struct piece *take_spare(struct merge *merge) {
    struct piece *piece = merge->spares;
    if (piece)
        merge->spares = piece->later;
    else
        (piece = memory_allocate(sizeof *piece))->batch = batch_create();
    *piece = (struct piece){.batch = piece->batch};
    return piece;
}

static void put_aside(struct merge *merge, struct piece *piece) {
    piece->later = merge->spares;
    merge->spares = piece;
}

static void recycle_if_done(struct merge *merge, struct piece *piece) {
    if (piece->users > 0 || piece->shared < piece->batch->count)
        return;
    merge->held -= batch_footprint(piece->batch);
    put_aside(merge, piece);
}

static struct rank *stored_ranks(struct batch *batch) {
    struct rank *ranks = ARENA_ARRAY(&batch->arena, struct rank, batch->count);
    for (size_t i = 0; i < batch->count; i++)
        memcpy(&ranks[i], batch->records[i].extra, sizeof *ranks);
    return ranks;
}

/* The sorter's own note can only be that it has failed. */
static void rank_piece(struct merge *merge, const struct merged_input *input, struct piece *piece,
                       size_t lane) {
    if (!merge->locals[lane])
        merge->locals[lane] = closure_open(&merge->settings.stamps.closure);
    size_t index = input->index == PRESORTED ? 0 : input->index;
    piece->ranks = input->index == PRESORTED && piece->batch->note_count == 0
                       ? stored_ranks(piece->batch)
                       : rank_batch(&merge->settings, merge->locals[lane], index, piece->batch);
    piece->is_plain = input->index != PRESORTED;
    for (size_t i = 0; i < piece->batch->count; i++)
        piece->is_plain &= piece->batch->records[i].origin != NOTE_ORIGIN;
}

/* Lists the pieces whose turn has come. The input is in no list meanwhile. */
static void admit(struct merge *merge, struct merged_input *input, struct piece *piece) {
    struct piece **place = &input->early;
    while (*place && (*place)->batch->number < piece->batch->number)
        place = &(*place)->later;
    piece->later = *place;
    *place = piece;
    merge->held += batch_footprint(piece->batch);
    while ((piece = input->early) && piece->batch->number == origin_line(input->next.tie)) {
        input->early = piece->later;
        progress_through(&input->progress, piece->batch, piece->ranks);
        input->next = input->progress.latest;
        input->next.tie += piece->batch->number + 1;
        merge->fresh += size_of(piece);
        if (piece->batch->count > 0) {
            piece->head = rank_in(piece, 0);
            list_add(&merge->pieces, &piece->head);
        }
        recycle_if_done(merge, piece);
    }
}

static void end_input(struct merge *merge, struct merged_input *input, size_t lane) {
    if (input->index == PRESORTED)
        return;
    struct piece *piece = take_spare(merge);
    batch_reset(piece->batch);
    piece->batch->number = origin_line(input->next.tie);
    progress_end(&input->progress, &merge->settings, piece->batch);
    rank_piece(merge, input, piece, lane);
    admit(merge, input, piece);
    struct input_span members = merge->list.members(merge->list.context, input->index);
    if (members.first < members.end)
        open_inputs(merge, members);
}

/* Gives up the lock meanwhile. */
static void read_piece(struct merge *merge, struct merged_input *input, size_t lane) {
    struct piece *piece = take_spare(merge);
    input->readers++;
    spliterator_unlock(&merge->base);
    struct lane own = {.batch = piece->batch};
    serial_attribute(&input->serial_time);
    enum pull pull = spliterator_advance(input->source, &own);
    serial_attribute(NULL);
    piece->batch = own.batch;
    if (pull == PULL_READY)
        rank_piece(merge, input, piece, lane);
    spliterator_lock(&merge->base);

    input->readers--;
    input->is_paused |= pull == PULL_LATER;
    input->is_spent |= pull == PULL_END;
    list_remove(&merge->inputs, place_of(&merge->inputs, input->next), 1);
    if (pull == PULL_READY)
        admit(merge, input, piece);
    else
        put_aside(merge, piece);
    if (input->is_spent && input->readers == 0)
        end_input(merge, input, lane);
    else
        list_add(&merge->inputs, &input->next);
    pthread_cond_broadcast(&merge->has_read);
}

static bool can_be_read(const struct merged_input *input) {
    return !input->is_paused && !input->is_spent && !(input->is_serial && input->readers > 0);
}

/* A share costs a little for each of its pieces, so it should have about a block of each. */
static size_t share_size(const struct merge *merge) {
    enum { FEWEST_BLOCKS = 16 };
    size_t block = merge->list.reading->block_size;
    return size_max(merge->mingled * block, size_min(FEWEST_BLOCKS * block, DEFAULT_BLOCK_SIZE));
}

/* The input that is most worth reading now, or NULL. */
static struct merged_input *find_work(const struct merge *merge, bool can_share) {
    if (merge->inputs.count == 0 || (can_share && merge->fresh >= share_size(merge)))
        return NULL;
    if (can_be_read(input_at(merge, 0)))
        return input_at(merge, 0);
    if (can_share || input_at(merge, 0)->is_paused || merge->held >= merge->most_held)
        return NULL;
    for (size_t i = 1; i < merge->inputs.count; i++)
        if (can_be_read(input_at(merge, i)))
            return input_at(merge, i);
    return NULL;
}

/* Sharing. */

struct share {
    struct piece **pieces;
    struct stretch *stretches;
    size_t count;
};

static struct rank frontier(const struct merge *merge) {
    return merge->inputs.count > 0 ? input_at(merge, 0)->next
                                   : (struct rank){INT64_MAX, UINT64_MAX};
}

/* How many pieces a share should have, of those that start before the frontier. It had best end
 * where all its pieces do. */
static size_t count_pieces(const struct merge *merge, size_t most) {
    enum { SMALLEST_SHARE = 16 << 10 };
    struct rank farthest = {NO_STAMP};
    size_t count = 0;
    for (size_t size = 0; count < most; count++) {
        const struct piece *piece = piece_at(merge, count);
        if (size >= (rank_precedes(farthest, piece->head) ? SMALLEST_SHARE : 3 * share_size(merge)))
            break;
        size += size_of(piece);
        if (rank_precedes(farthest, rank_in(piece, piece->batch->count - 1)))
            farthest = rank_in(piece, piece->batch->count - 1);
    }
    return count;
}

static struct stretch take_before(struct piece *piece, struct rank bound) {
    size_t first = piece->shared;
    for (size_t high = piece->batch->count; piece->shared < high;) {
        size_t middle = piece->shared + (high - piece->shared) / 2;
        if (rank_precedes(rank_in(piece, middle), bound))
            piece->shared = middle + 1;
        else
            high = middle;
    }
    piece->users++;
    return (struct stretch){piece->batch->records + first, piece->ranks + first,
                            piece->shared - first};
}

static struct share *mark_share(struct merge *merge, size_t most, struct arena *arena) {
    size_t count = count_pieces(merge, most);
    struct rank bound = count < most ? piece_at(merge, count)->head : frontier(merge);
    struct share *share = ARENA_NEW(arena, struct share);
    *share = (struct share){ARENA_ARRAY(arena, struct piece *, count),
                            ARENA_ARRAY(arena, struct stretch, count), count};
    for (size_t i = 0; i < count; i++)
        share->stretches[i] = take_before(share->pieces[i] = piece_at(merge, i), bound);
    list_remove(&merge->pieces, 0, count);
    merge->mingled = 0;
    for (size_t i = 0; i < count; i++) {
        struct piece *piece = share->pieces[i];
        if (piece->shared == piece->batch->count)
            continue;
        piece->head = rank_in(piece, piece->shared);
        list_add(&merge->pieces, &piece->head);
        merge->mingled++;
    }
    merge->fresh = count < most ? SIZE_MAX / 2 : 0;
    return share;
}

/* Where inputs follow each other in time, a share is mostly one whole piece, and needs no copy. */
static bool hand_over_whole(struct merge *merge, const struct share *share, struct lane *lane) {
    struct piece *piece = share->pieces[0];
    struct batch *batch = piece->batch;
    if (share->count > 1 || share->stretches[0].count < batch->count || !piece->is_plain)
        return false;
    merge->held -= batch_footprint(batch);
    piece->batch = lane->batch;
    lane->batch = batch;
    put_aside(merge, piece);
    return true;
}

static enum pull claim_share(struct spliterator *source, struct lane *lane) {
    struct merge *merge = (struct merge *)source;
    if (merge->count == 0)
        open_inputs(merge, merge->list.span);
    while (!source->ended) {
        size_t due = place_of(&merge->pieces, frontier(merge));
        struct merged_input *input = find_work(merge, due > 0);
        if (input) {
            read_piece(merge, input, lane->index);
        } else if (due > 0) {
            struct share *share = mark_share(merge, due, &lane->batch->arena);
            lane->claim.owner = hand_over_whole(merge, share, lane) ? NULL : share;
            return PULL_READY;
        } else if (merge->inputs.count == 0) {
            break;
        } else if (input_at(merge, 0)->is_paused) {
            merge->awaited = input_at(merge, 0);
            return PULL_LATER;
        } else {
            spliterator_await(source, &merge->has_read);
        }
    }
    return PULL_END;
}

static void load_share(struct spliterator *source, struct lane *lane) {
    const struct share *share = lane->claim.owner;
    if (!share)
        return;
    stretches_merge(share->stretches, share->count, lane->batch);
    spliterator_lock(source);
    for (size_t i = 0; i < share->count; i++) {
        share->pieces[i]->users--;
        recycle_if_done((struct merge *)source, share->pieces[i]);
    }
    spliterator_unlock(source);
}

static void await_input(struct spliterator *source) {
    struct merged_input *input = ((struct merge *)source)->awaited;
    if (!source->ended)
        spliterator_wait(input->source);
    pthread_mutex_lock(&source->lock);
    input->is_paused = false;
    pthread_mutex_unlock(&source->lock);
}

static void cancel_awaited(struct spliterator *source) {
    struct merged_input *input = ((struct merge *)source)->awaited;
    if (input)
        spliterator_cancel(input->source);
}

static void release_merge(struct spliterator *source) {
    struct merge *merge = (struct merge *)source;
    for (size_t i = 0; i < merge->pieces.count; i++)
        put_aside(merge, piece_at(merge, i));
    for (struct piece *piece; (piece = merge->spares); free(piece)) {
        merge->spares = piece->later;
        batch_destroy(piece->batch);
    }
    for (struct merged_input *input; (input = merge->newest); free(input)) {
        merge->newest = input->older;
        spliterator_destroy(input->source);
    }
    for (size_t lane = 0; lane < pool_parallelism(merge->run->pool); lane++)
        if (merge->locals[lane])
            closure_close(&merge->settings.stamps.closure, merge->locals[lane]);
    budget_claim(merge->run->budget, &merge->claim, 0);
    pthread_cond_destroy(&merge->has_read);
    free(merge->locals);
    free(merge->inputs.each);
    free(merge->pieces.each);
}

struct spliterator *merge_source(const struct input_list *list, struct merge_settings settings,
                                 const struct run *run, size_t ahead) {
    static const struct spliterator_type type = {.claim = claim_share,
                                                 .load = load_share,
                                                 .wait = await_input,
                                                 .cancel = cancel_awaited,
                                                 .release = release_merge};
    struct merge *merge = spliterator_create(&type, sizeof *merge, SOURCE_ORDERED);
    merge->list = *list;
    merge->settings = settings;
    merge->run = run;
    merge->locals = memory_zeroed(pool_parallelism(run->pool), sizeof(void *));
    merge->most_held = ahead;
    pthread_cond_init(&merge->has_read, NULL);
    return &merge->base;
}
