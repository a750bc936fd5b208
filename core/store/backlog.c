/* A backlog goes round three phases, and the ordered step only starts each.
 *
 * Adding. The lanes put records into a sorter by hash, key and arrival, as chores.
 *
 * Settling. Threads walk a stretch of that order each, beside the states on disk. They put what is
 * kept into a second sorter by arrival, and the states that have changed into a new run. The lanes
 * are all waiting for the ordered step meanwhile, so these threads are the backlog's own.
 *
 * Draining. The lanes load batches from the second sorter, again as chores. */
#include "core/store/backlog.h"

#include <endian.h>
#include <semaphore.h>
#include <stdlib.h>

#include "core/base/hash.h"
#include "core/base/memory.h"
#include "core/store/sorter.h"
#include "core/store/state_runs.h"
#include "core/store/stored.h"

enum { FEWEST_WORTH_SETTLING = 64 << 10, WORTH_A_THREAD = 4 << 10 };

/* The time at which a batch came, and the arrival of its first record. */
struct moment {
    uint64_t arrival;
    int64_t time;
};

struct backlog {
    const struct sink *sink;
    struct keyed_store rules; /* holds no state */
    struct backlog_step step;

    struct spill record_file;
    struct sorter_options options;
    struct sorter *waiting; /* at arrival zero is a state that was adopted */
    struct sorter *leaving;
    struct spliterator *left; /* the output of `leaving`, while draining */
    uint64_t arrivals, settled_arrivals;
    struct moment *moments; /* of those that wait, if states can expire */
    size_t moment_count, moment_capacity;
    int64_t latest;
    bool has_ended; /* so no state is needed again */

    struct state_runs states;
    struct state_writer *changed; /* by walk, while settling */

    size_t chores; /* that have not been waited for */
    sem_t chore_done;
};

static void keep_first(void *most, void *state, struct batch *alone, struct arena *heap) {
    (void)heap;
    alone->count = *(uint64_t *)state < *(const uint64_t *)most;
    *(uint64_t *)state += alone->count;
}

struct backlog_step backlog_keep_first(const uint64_t *most) {
    return (struct backlog_step){{.code = (void *)most}, keep_first};
}

static void renew_waiting(struct backlog *backlog) {
    struct sorter_options options = backlog->options;
    options.is_walked = true;
    if (backlog->waiting)
        sorter_destroy(backlog->waiting);
    backlog->waiting = sorter_create(options);
}

struct backlog *backlog_create(const struct sink *sink, struct state_rules rules,
                               struct backlog_step step) {
    const struct run *run = sink->run;
    size_t lanes = pool_parallelism(run->pool);
    struct backlog *backlog = memory_allocate(sizeof *backlog);
    *backlog = (struct backlog){.sink = sink,
                                .step = step,
                                .options = {.pool = pool_create(lanes),
                                            .lanes = lanes,
                                            .memory = run->memory_share / 4,
                                            .spill = &backlog->record_file,
                                            .limit = ALL_RECORDS},
                                .arrivals = 1,
                                .latest = clock_now(run->clock),
                                .changed = memory_zeroed(lanes, sizeof *backlog->changed)};
    keyed_store_init(&backlog->rules, rules, NULL);
    spill_init(&backlog->record_file, run->budget);
    state_runs_init(&backlog->states, run->budget);
    sem_init(&backlog->chore_done, 0, 0);
    renew_waiting(backlog);
    backlog->leaving = sorter_create(backlog->options);
    return backlog;
}

void backlog_destroy(struct backlog *backlog) {
    if (!backlog)
        return;
    if (backlog->left)
        spliterator_destroy(backlog->left);
    sorter_destroy(backlog->waiting);
    sorter_destroy(backlog->leaving);
    pool_destroy(backlog->options.pool);
    state_runs_release(&backlog->states);
    spill_release(&backlog->record_file);
    sem_destroy(&backlog->chore_done);
    free(backlog->moments);
    free(backlog->changed);
    free(backlog);
}

static void await_chores(struct backlog *backlog) {
    while (backlog->chores > 0)
        backlog->chores -= sem_wait(&backlog->chore_done) == 0;
}

static bool is_sound(struct backlog *backlog, struct batch *batch) {
    return spill_is_sound(&backlog->record_file, backlog->sink->stage, batch) &&
           spill_is_sound(&backlog->states.spill, backlog->sink->stage, batch);
}

/* Adding. */

/* One thread's way into the sorters. */
struct adder {
    struct backlog *backlog;
    size_t lane;
    struct buffer key, note;
};

static void adder_release(struct adder *adder) {
    buffer_release(&adder->key);
    buffer_release(&adder->note);
}

/* A key that starts with `number`, so as to sort by it. Lasts until the next one. */
static struct slice numbered_key(struct adder *adder, uint64_t number, struct slice rest) {
    number = htobe64(number);
    adder->key.size = 0;
    buffer_write(&adder->key, &number, sizeof number);
    buffer_append_padded(&adder->key, rest);
    return buffer_slice(&adder->key);
}

/* `rank` orders a record and the notes that its step raised. */
static void add_leaving(struct adder *adder, uint64_t arrival, size_t rank, struct record record) {
    sorter_add(adder->backlog->leaving, adder->lane,
               &(struct item){numbered_key(adder, arrival, empty_slice), rank, record});
}

/* A text that is its own key is stored once, with the hash before it. */
static void add_waiting(struct adder *adder, struct item item, uint64_t hash) {
    bool is_key = item_text_is_key(&item);
    item.key = numbered_key(adder, hash, item.key);
    if (is_key)
        record_set_text(&item.record, item.key);
    sorter_add(adder->backlog->waiting, adder->lane, &item);
}

static struct record record_in(const struct item *waiting) {
    struct record record = waiting->record;
    if (item_text_is_key(waiting))
        record_set_text(&record, slice_after(waiting->key, sizeof(uint64_t)));
    return record;
}

void backlog_adopt(struct backlog *backlog, struct keyed_store *store) {
    struct adder adder = {backlog};
    struct buffer packed = {0};
    size_t cursor = 0;
    for (void *state;
         !spill_error(&backlog->record_file) && (state = hash_map_next(&store->map, &cursor));) {
        struct slice key = hash_map_key(&store->map, state);
        keyed_store_pack(store, state, backlog->latest, &packed);
        if (packed.size > 0)
            add_waiting(&adder, (struct item){key, 0, record_of(buffer_slice(&packed), NO_ORIGIN)},
                        hash_bytes(key));
    }
    buffer_release(&packed);
    adder_release(&adder);
    keyed_store_release(store);
}

static void note_time(struct backlog *backlog) {
    backlog->latest = clock_now(backlog->sink->run->clock);
    backlog->moments = memory_reserve(backlog->moments, &backlog->moment_capacity,
                                      backlog->moment_count + 1, sizeof *backlog->moments);
    backlog->moments[backlog->moment_count++] = (struct moment){backlog->arrivals, backlog->latest};
}

/* Settling reads all the states, so it waits for as many records. That keeps the cost linear. */
static bool is_worth_settling(const struct backlog *backlog) {
    uint64_t waiting = backlog->arrivals - backlog->settled_arrivals;
    return waiting >= FEWEST_WORTH_SETTLING && waiting >= 2 * state_runs_total(&backlog->states);
}

enum flow backlog_accept(struct backlog *backlog, struct batch *batch,
                         struct admission *admission) {
    if (backlog->rules.rules.span != NEVER && batch->count > 0)
        note_time(backlog);
    *admission = (struct admission){backlog, backlog->arrivals, batch->count, batch->note_count};
    backlog->arrivals += batch->count + batch->note_count;
    backlog->chores++;
    bool is_due = batch_failed(batch) || batch->flush || is_worth_settling(backlog);
    batch_truncate(batch, 0, 0);
    if (is_sound(backlog, batch))
        return is_due ? FLOW_MORE : FLOW_CONTINUE;
    admission->count = admission->note_count = 0;
    return FLOW_STOP;
}

void backlog_add(struct admission admission, size_t lane, struct batch *batch,
                 const struct slice *keys, const uint64_t *hashes,
                 const enum backlog_verdict *verdicts) {
    struct adder adder = {admission.backlog, lane};
    uint64_t arrival = admission.arrival;
    for (size_t i = 0, note = 0; i <= admission.count; i++, arrival++) {
        for (; note < admission.note_count && batch->notes[note].position == i; note++)
            add_leaving(&adder, arrival++, 0, record_of_note(&batch->notes[note], &adder.note));
        enum backlog_verdict verdict = i == admission.count ? BACKLOG_DROP
                                       : verdicts           ? verdicts[i]
                                                            : BACKLOG_UNKNOWN;
        if (verdict == BACKLOG_KEEP)
            add_leaving(&adder, arrival, 0, batch->records[i]);
        else if (verdict == BACKLOG_UNKNOWN)
            add_waiting(&adder, (struct item){keys[i], arrival, batch->records[i]}, hashes[i]);
    }
    adder_release(&adder);
    sem_post(&admission.backlog->chore_done);
}

/* Settling. */

static int64_t time_of(const struct backlog *backlog, uint64_t arrival) {
    size_t low = 0;
    for (size_t high = backlog->moment_count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(backlog->moments[middle].arrival <= arrival ? &low : &high) = middle;
    }
    return backlog->moments[low].time;
}

/* One thread's walk, and the key whose records are meeting their state. */
struct walk {
    struct adder adder;
    struct keyed_store rules;
    void *stepper; /* the step's local */
    struct batch alone;
    struct state_finder finder;
    struct state_writer changed;

    struct buffer key, packed;
    struct slice on_disk; /* its packed state there */
    void *state;
    struct arena heap;
};

static void begin_key(struct walk *walk, const struct item *first) {
    buffer_replace(&walk->key, first->key);
    memset(walk->state, 0, walk->rules.map.value_size);
    if (walk->heap.footprint > 0)
        arena_reset(&walk->heap);
    walk->on_disk = state_find(&walk->finder, &walk->adder.backlog->states, first->key);
    struct slice packed = first->sequence == 0 ? record_text(&first->record) : walk->on_disk;
    if (packed.size > 0)
        keyed_store_unpack(&walk->rules, walk->state, packed, &walk->heap);
}

static void meet_state(struct walk *walk, const struct item *item) {
    const struct backlog *backlog = walk->adder.backlog;
    struct batch *alone = &walk->alone;
    if (backlog->moment_count > 0)
        keyed_store_touch(&walk->rules, walk->state, time_of(backlog, item->sequence));
    if (alone->arena.footprint > 0)
        batch_reset(alone);
    alone->count = alone->note_count = alone->settled = 0;
    batch_append(alone, record_in(item));
    backlog->step.apply(walk->stepper, walk->state, alone, &walk->heap);
    for (size_t i = 0; i < alone->note_count; i++)
        add_leaving(&walk->adder, item->sequence, i,
                    record_of_note(&alone->notes[i], &walk->adder.note));
    if (alone->count > 0)
        add_leaving(&walk->adder, item->sequence, alone->note_count, alone->records[0]);
}

static void end_key(struct walk *walk) {
    struct backlog *backlog = walk->adder.backlog;
    if (backlog->has_ended)
        return;
    keyed_store_pack(&walk->rules, walk->state, backlog->latest, &walk->packed);
    if (!slice_equal(buffer_slice(&walk->packed), walk->on_disk))
        state_writer_add(&walk->changed, &backlog->states.spill, buffer_slice(&walk->key),
                         buffer_slice(&walk->packed));
}

static void meet_states(struct walk *walk, struct sorter *waiting, size_t index) {
    struct item item;
    for (bool more = sorter_walk(waiting, index, &item);
         more && sorter_walk_owns(waiting, index, item.key); end_key(walk)) {
        begin_key(walk, &item);
        do {
            if (item.sequence > 0)
                meet_state(walk, &item);
        } while ((more = sorter_walk(waiting, index, &item)) &&
                 slice_equal(item.key, buffer_slice(&walk->key)));
    }
}

static void take_walk(void *context, size_t index) {
    struct backlog *backlog = context;
    const struct closure *closure = &backlog->sink->stage->closure;
    struct walk walk = {.adder = {backlog, index},
                        .stepper = closure_open(&backlog->step.closure),
                        .state = memory_allocate(backlog->rules.map.value_size)};
    keyed_store_init(&walk.rules, backlog->rules.rules, closure_open(closure));
    meet_states(&walk, backlog->waiting, index);
    backlog->changed[index] = walk.changed;
    closure_close(closure, walk.rules.local);
    closure_close(&backlog->step.closure, walk.stepper);
    keyed_store_release(&walk.rules);
    state_finder_release(&walk.finder);
    adder_release(&walk.adder);
    batch_release(&walk.alone);
    buffer_release(&walk.key);
    buffer_release(&walk.packed);
    arena_release(&walk.heap);
    free(walk.state);
}

static bool has_expired(const void *context, struct slice state) {
    const struct backlog *backlog = context;
    return keyed_store_has_expired(&backlog->rules, state,
                                   backlog->moment_count > 0 ? backlog->moments[0].time : 0);
}

static void settle(struct backlog *backlog) {
    await_chores(backlog);
    if (!backlog->has_ended)
        state_runs_merge(&backlog->states, backlog->options.pool, has_expired, backlog);
    sorter_finish(backlog->waiting);
    size_t walks =
        size_min(backlog->options.lanes, 1 + sorter_count(backlog->waiting) / WORTH_A_THREAD);
    sorter_divide(backlog->waiting, walks);
    pool_for_each(backlog->options.pool, walks, take_walk, backlog);
    state_runs_add(&backlog->states, backlog->changed, walks);
    renew_waiting(backlog);
    backlog->moment_count = 0;
    backlog->settled_arrivals = backlog->arrivals;
    sorter_finish(backlog->leaving);
    backlog->left = sorter_source(backlog->leaving, backlog->sink->stage);
}

/* Draining. */

struct departure {
    struct backlog *backlog;
    struct lane lane; /* with its claim on `left` */
};

/* What is loaded may borrow from the sorter, and has stand-ins for notes. */
static void load_departure(struct sink *worker, struct batch *batch) {
    (void)worker;
    struct departure *departure = batch->handover;
    struct spliterator *left = departure->backlog->left;
    left->type->load(left, &departure->lane);
    batch_settle(batch);
    struct rewrite rewrite = rewrite_begin(batch);
    for (const struct record *stored; (stored = rewrite_next(&rewrite));)
        batch_restore(batch, stored);
    batch->handover = NULL;
    sem_post(&departure->backlog->chore_done);
}

enum flow backlog_drain(struct backlog *backlog, struct batch *batch) {
    if (!backlog->left)
        settle(backlog);
    if (!is_sound(backlog, batch))
        return FLOW_STOP;
    struct departure *departure = ARENA_NEW(&batch->arena, struct departure);
    *departure = (struct departure){backlog, {.batch = batch}};
    if (backlog->left->type->claim(backlog->left, &departure->lane) == PULL_READY) {
        batch->handover = departure;
        batch->chore = load_departure;
        backlog->chores++;
        return FLOW_MORE;
    }
    await_chores(backlog);
    spliterator_destroy(backlog->left);
    backlog->left = NULL;
    sorter_destroy(backlog->leaving);
    backlog->leaving = sorter_create(backlog->options);
    return FLOW_CONTINUE;
}

enum flow backlog_end(struct backlog *backlog, struct batch *batch) {
    backlog->has_ended = true;
    return backlog_drain(backlog, batch);
}

bool backlog_is_spent(const struct backlog *backlog, int64_t now) {
    return backlog->arrivals == backlog->settled_arrivals && backlog->chores == 0 &&
           now >= time_after(backlog->latest, backlog->rules.rules.span);
}
