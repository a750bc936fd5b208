/* Folding a batch of records into the states of their groups. */
#include "cli/lang/batchwise.h"
#include "cli/lang/ordering.h"
#include "cli/lang/repeats.h"
#include "cli/summary/group_state.h"
#include "cli/summary/percentile.h"
#include "core/base/short_key.h"
#include "core/store/item.h"

/* A condition is false where it is not true, so that only `where` makes it missing. */
static const struct value *evaluate_argument(struct frame *frame, const struct argument *argument) {
    struct value *values =
        batchwise_evaluate(frame, argument->where ? argument->where : argument->expr);
    if (!argument->where && !argument->is_condition)
        return values;
    for (size_t i = 0; frame_at(frame, i); i++) {
        bool is_taken = !argument->where || value_is_true(values[i]);
        if (argument->where)
            values[i] = is_taken ? expr_evaluate(argument->expr, frame) : MISSING;
        if (argument->is_condition && is_taken)
            values[i] = value_of_boolean(value_is_true(values[i]));
    }
    frame_next_pass(frame);
    return values;
}

static struct sample *take_samples(struct frame *frame, const struct argument *argument) {
    const struct value *values = evaluate_argument(frame, argument);
    struct sample *samples = ARENA_ARRAY(frame->arena, struct sample, frame->batch->count);
    bool reads_number = argument->must_be_number || argument->may_be_number;
    for (size_t i = 0, count = frame->batch->count; i < count; i++) {
        samples[i].value = values[i];
        samples[i].is_number = reads_number && value_read_number(values[i], &samples[i].number);
        if (samples[i].is_number || !frame_at(frame, i))
            continue;
        if (argument->must_be_number)
            frame_not_number(frame, values[i]);
        ordering_watch(frame, argument->order_use, values[i]);
    }
    frame_next_pass(frame);
    return samples;
}

struct sample **group_take_samples(struct frame *frame) {
    const struct group_code *code = (const struct group_code *)frame->code;
    struct sample **samples = ARENA_ARRAY(frame->arena, struct sample *, code->argument_count);
    for (size_t i = 0; i < code->argument_count; i++)
        samples[i] = take_samples(frame, &code->arguments[i]);
    return samples;
}

struct folding {
    struct frame *frame;
    struct slice *keys;
    char *spellings; /* by record, then by key */
    struct sample **samples;
};

static void start_tally(const struct folding *folding, size_t record, size_t tallier) {
    buffer_append_padded(&folding->frame->keys, folding->keys[record]);
    varint_append(&folding->frame->keys, tallier);
}

static struct pile *new_pile(const struct folding *folding, struct groups *groups, size_t record,
                             size_t tallier) {
    struct buffer *keys = &folding->frame->keys;
    size_t mark = keys->size;
    start_tally(folding, record, tallier);
    struct pile *pile = groups_new_pile(groups, slice_after(buffer_slice(keys), mark));
    keys->size = mark;
    return pile;
}

static void add_samples(const struct folding *folding, struct dealt_states dealt, size_t index) {
    struct frame *frame = folding->frame;
    const struct group_code *code = (const struct group_code *)frame->code;
    struct batch *batch = frame->batch;
    const struct aggregate *aggregate = &code->aggregates[index];
    const struct aggregator *aggregator = aggregate->aggregator;
    bool tallies = aggregator->write_tally && aggregate->tallier == index;
    struct slice *tally_keys =
        tallies ? ARENA_ARRAY(frame->arena, struct slice, dealt.count) : NULL;
    bool piles = tallies && aggregator->piles && groups_favour_piles(dealt.groups);
    size_t tally_count = 0;
    struct aggregation with = {.frame = frame, .heap = groups_heap(dealt.groups)};
    for (size_t done = 0; done < dealt.count; done++) {
        size_t at = aggregator->goes_backwards ? dealt.count - 1 - done : done;
        size_t i = dealt.indexes[at];
        const struct sample *sample = &folding->samples[aggregate->argument][i];
        if (!frame_at(frame, i) || !group_accepts(aggregator, sample))
            continue;
        with.sequence = sequence_of(batch, i);
        if (aggregator->add)
            aggregator->add(group_slot(dealt.states[at], aggregate), sample, &with);
        if (!tallies)
            continue;
        uint64_t word = 0;
        if (piles && percentile_word(sample, frame, &word)) {
            struct percentile *percentile = group_slot(dealt.states[at], aggregate);
            if (!percentile->pile)
                percentile->pile = new_pile(folding, dealt.groups, i, index);
            pile_add(percentile->pile, word);
            continue;
        }
        start_tally(folding, i, index);
        aggregator->write_tally(&frame->keys, sample, frame);
        tally_keys[tally_count++].size = frame->keys.size;
    }
    frame_cut_keys(frame, tally_keys, tally_count);
    void **counts = groups_tallies(dealt.groups, batch, tally_keys, tally_count);
    for (size_t i = 0; i < tally_count; i++)
        ++*(uint64_t *)counts[i];
}

static void update(void *context, struct dealt_states dealt) {
    const struct folding *folding = context;
    const struct group_code *code = (const struct group_code *)folding->frame->code;
    uint64_t base = sequence_of(folding->frame->batch, 0);
    for (size_t at = 0; at < dealt.count; at++) {
        struct group_header *header = dealt.states[at];
        size_t i = dealt.indexes[at];
        if (header->count++ > 0 && header->first < base + i)
            continue;
        header->first = base + i;
        for (size_t key = 0; key < code->key_count; key++)
            header->spellings[key] = folding->spellings[i * code->key_count + key];
    }
    for (size_t i = 0; i < code->aggregate_count; i++) {
        const struct aggregate *each = &code->aggregates[i];
        if (each->aggregator && each->aggregator->add_each)
            each->aggregator->add_each(dealt, each->offset, folding->samples[each->argument]);
        else if (each->aggregator)
            add_samples(folding, dealt, i);
    }
}

static void write_own_keys(struct folding *folding, const struct value *subjects) {
    struct frame *frame = folding->frame;
    const struct group_code *code = (const struct group_code *)frame->code;
    size_t count = 0;
    for (; frame_at(frame, count); count++) {
        code->write_key(frame, subjects[count]);
        for (size_t key = 0; key < code->outer_keys; key++) {
            struct value value = expr_evaluate(code->keys[key], frame);
            folding->spellings[count * code->key_count + key] = (char)value_spelling(value);
            frame_write_key(frame, &frame->keys, value);
        }
        folding->keys[count].size = frame->keys.size;
    }
    frame_cut_keys(frame, folding->keys, count);
    frame_next_pass(frame);
}

/* Each key is looked up just once, unless the groups are too many for that. */
static void fold_by_few_keys(struct folding *folding, struct groups *groups,
                             const struct few_keys *few) {
    struct frame *frame = folding->frame;
    size_t count = frame->batch->count;
    const uint32_t *which = few->which;
    const struct slice *each = few->each;
    struct slice *keys = folding->keys;
    if (groups_are_many(groups)) {
        for (size_t i = 0; i < count; i++)
            keys[i] = each[which[i]];
        groups_update(groups, frame->batch, keys, count, update, folding);
        return;
    }
    void *const *found = groups_states(groups, frame->batch, each, few->count);
    void **states = ARENA_ARRAY(frame->arena, void *, count);
    uint32_t *indexes = ARENA_ARRAY(frame->arena, uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        keys[i] = each[which[i]];
        states[i] = found[which[i]];
        indexes[i] = (uint32_t)i;
    }
    update(folding, (struct dealt_states){groups, count, indexes, states});
}

/* Whether the keys come in a few long runs, as the empty key does. */
static bool find_runs(const struct folding *folding, struct few_keys *few) {
    size_t runs = 0;
    uint32_t *which = few->which;
    for (size_t i = 0, count = folding->frame->batch->count; i < count; i++) {
        if (runs == 0 || !keys_equal(folding->keys[i], few->each[runs - 1])) {
            if (runs == MOST_DIFFERENT)
                return false;
            few->each[runs++] = folding->keys[i];
        }
        which[i] = (uint32_t)(runs - 1);
    }
    few->count = runs;
    return true;
}

/* Whether the one key has only a few different values. */
static bool find_repeats(struct folding *folding, const struct value *values,
                         struct few_keys *few) {
    struct frame *frame = folding->frame;
    size_t count = frame->batch->count;
    struct repeats repeats;
    uint32_t *which = few->which;
    if (!repeats_find(&repeats, values, count, which))
        return false;
    char spellings[MOST_DIFFERENT];
    for (size_t i = 0; i < repeats.count; i++) {
        spellings[i] = (char)value_spelling(repeats.different[i]);
        frame_write_key(frame, &frame->keys, repeats.different[i]);
        few->each[i].size = frame->keys.size;
    }
    few->count = repeats.count;
    frame_cut_keys(frame, few->each, few->count);
    char *own_spellings = folding->spellings;
    for (size_t i = 0; i < count; i++)
        own_spellings[i] = spellings[which[i]];
    return true;
}

static void write_keys(struct folding *folding, struct value *const *columns, size_t width) {
    for (size_t key = 0; key < width; key++)
        for (size_t i = 0, count = folding->frame->batch->count; i < count; i++)
            if (columns[key][i].kind != VALUE_TEXT)
                folding->spellings[i * width + key] = (char)value_spelling(columns[key][i]);
    batchwise_keys(folding->frame, columns, width, folding->keys);
}

void group_fold(void *local, struct batch *batch, struct groups *groups) {
    struct frame *frame = frame_start(local, batch);
    const struct group_code *code = (const struct group_code *)frame->code;
    size_t width = code->write_key ? 0 : code->key_count;
    struct folding folding = {frame, ARENA_ARRAY(frame->arena, struct slice, batch->count),
                              arena_allocate(frame->arena, batch->count * code->key_count)};
    memset(folding.spellings, SPELLED_TEXT, batch->count * code->key_count);
    size_t most_keys = code->find_few_keys ? batch->count : MOST_DIFFERENT;
    struct few_keys few = {ARENA_ARRAY(frame->arena, struct slice, most_keys),
                           ARENA_ARRAY(frame->arena, uint32_t, batch->count)};
    bool has_few = false;
    if (code->write_key) {
        const struct value *subjects = batchwise_evaluate(frame, code->subject);
        has_few = code->find_few_keys && code->find_few_keys(frame, subjects, &few);
        if (!has_few)
            write_own_keys(&folding, subjects);
    }
    struct value **columns = batchwise_evaluate_all(frame, code->keys, width);
    folding.samples = group_take_samples(frame);
    bool may_have_few = !has_few && !groups_are_many(groups);
    if (may_have_few && width == 1)
        has_few = find_repeats(&folding, columns[0], &few);
    if (!has_few && !code->write_key)
        write_keys(&folding, columns, width);
    if (may_have_few && width == 0)
        has_few = find_runs(&folding, &few);
    if (has_few)
        fold_by_few_keys(&folding, groups, &few);
    else
        groups_update(groups, batch, folding.keys, batch->count, update, &folding);
}
