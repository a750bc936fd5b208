#include "cli/stages/group_state.h"

#include <endian.h>

#include "cli/lang/batchwise.h"
#include "cli/lang/ordering.h"
#include "cli/lang/repeats.h"
#include "core/store/item.h"

/* The start of a group's state; the aggregates' slots follow. */
struct header {
    uint64_t count;
    uint64_t first; /* the sequence of its first record */
    bool damaged;
    char spellings[]; /* of that record's keys */
};

static void *slot_of(void *state, const struct aggregate *aggregate) {
    return (char *)state + aggregate->offset;
}

static struct sample *take_samples(struct frame *frame, const struct argument *argument) {
    const struct value *values = batchwise_evaluate(frame, argument->expr);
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

static void add_samples(const struct folding *folding, struct dealt_states dealt, size_t index) {
    struct frame *frame = folding->frame;
    const struct group_code *code = (const struct group_code *)frame->code;
    struct batch *batch = frame->batch;
    const struct aggregate *aggregate = &code->aggregates[index];
    const struct aggregator *aggregator = aggregate->aggregator;
    bool tallies = aggregator->write_tally && aggregate->tallier == index;
    struct slice *tally_keys =
        tallies ? ARENA_ARRAY(frame->arena, struct slice, dealt.count) : NULL;
    size_t tally_count = 0;
    struct aggregation with = {.frame = frame, .heap = groups_heap(dealt.groups)};
    for (size_t at = 0; at < dealt.count && frame_at(frame, dealt.indexes[at]); at++) {
        size_t i = dealt.indexes[at];
        const struct sample *sample = &folding->samples[aggregate->argument][i];
        if (!group_accepts(aggregator, sample))
            continue;
        with.sequence = sequence_of(batch, i);
        if (aggregator->add)
            aggregator->add(slot_of(dealt.states[at], aggregate), sample, &with);
        if (!tallies)
            continue;
        buffer_append_padded(&frame->keys, folding->keys[i]);
        varint_append(&frame->keys, index);
        aggregator->write_tally(&frame->keys, sample, frame);
        tally_keys[tally_count++].size = frame->keys.size;
    }
    frame_cut_keys(frame, tally_keys, tally_count);
    if (tally_count > 0)
        groups_tally(dealt.groups, batch, tally_keys, tally_count);
}

static void update(void *context, struct dealt_states dealt) {
    const struct folding *folding = context;
    const struct group_code *code = (const struct group_code *)folding->frame->code;
    uint64_t base = sequence_of(folding->frame->batch, 0);
    for (size_t at = 0; at < dealt.count; at++) {
        struct header *header = dealt.states[at];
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

static void write_own_keys(struct folding *folding) {
    struct frame *frame = folding->frame;
    const struct group_code *code = (const struct group_code *)frame->code;
    size_t count = 0;
    for (; frame_at(frame, count); count++) {
        code->write_key(frame);
        folding->keys[count].size = frame->keys.size;
    }
    frame_cut_keys(frame, folding->keys, count);
    frame_next_pass(frame);
}

/* Folds a batch that has only a few different keys, each of which is then looked up just once. */
static bool fold_repeats(struct folding *folding, const struct value *values,
                         struct groups *groups) {
    struct frame *frame = folding->frame;
    size_t count = frame->batch->count;
    struct repeats repeats;
    uint8_t *which = arena_allocate(frame->arena, count);
    if (!repeats_find(&repeats, values, count, which))
        return false;
    struct slice keys[MOST_DIFFERENT];
    char spellings[MOST_DIFFERENT];
    for (size_t i = 0; i < repeats.count; i++) {
        spellings[i] = (char)value_spelling(repeats.different[i]);
        frame_write_key(frame, &frame->keys, repeats.different[i]);
        keys[i].size = frame->keys.size;
    }
    frame_cut_keys(frame, keys, repeats.count);
    void *const *found = groups_states(groups, frame->batch, keys, repeats.count);
    void **states = ARENA_ARRAY(frame->arena, void *, count);
    uint32_t *indexes = ARENA_ARRAY(frame->arena, uint32_t, count);
    struct folding each = *folding;
    for (size_t i = 0; i < count; i++) {
        size_t place = which[i];
        each.keys[i] = keys[place];
        each.spellings[i] = spellings[place];
        states[i] = found[place];
        indexes[i] = (uint32_t)i;
    }
    update(folding, (struct dealt_states){groups, count, indexes, states});
    return true;
}

static void write_keys(struct folding *folding, struct value *const *columns, size_t width) {
    for (size_t key = 0; key < width; key++)
        for (size_t i = 0, count = folding->frame->batch->count; i < count; i++)
            if (columns[key][i].kind != VALUE_TEXT)
                folding->spellings[i * width + key] = (char)value_spelling(columns[key][i]);
    batchwise_keys(folding->frame, columns, width, folding->keys);
}

static void fold(void *local, struct batch *batch, struct groups *groups) {
    struct frame *frame = frame_start(local, batch);
    const struct group_code *code = (const struct group_code *)frame->code;
    size_t width = code->write_key ? 0 : code->key_count;
    struct folding folding = {frame, ARENA_ARRAY(frame->arena, struct slice, batch->count),
                              arena_allocate(frame->arena, batch->count * code->key_count)};
    memset(folding.spellings, SPELLED_TEXT, batch->count * code->key_count);
    if (code->write_key)
        write_own_keys(&folding);
    struct value **columns = batchwise_evaluate_all(frame, code->keys, width);
    folding.samples = group_take_samples(frame);
    if (width == 1 && !groups_are_many(groups) && fold_repeats(&folding, columns[0], groups))
        return;
    if (!code->write_key)
        write_keys(&folding, columns, width);
    groups_update(groups, batch, folding.keys, batch->count, update, &folding);
}

static void pack(void *local, void *state, bool whole, struct buffer *packed,
                 struct arena *scratch) {
    struct frame *frame = local;
    const struct group_code *code = (const struct group_code *)frame->code;
    const struct header *header = state;
    frame->arena = scratch;
    whole &= !code->write_key;

    varint_append(packed, header->count);
    varint_append(packed, whole ? 0 : header->first);
    buffer_write(packed, header->spellings, code->key_count);
    for (const struct aggregate *each = code->aggregates;
         each < code->aggregates + code->aggregate_count; each++)
        if (each->aggregator)
            each->aggregator->pack(slot_of(state, each), packed,
                                   &(struct aggregation){.frame = frame, .whole = whole});
}

static void combine(void *local, void *state, struct slice packed, struct arena *heap) {
    struct frame *frame = local;
    const struct group_code *code = (const struct group_code *)frame->code;
    struct header *header = state;
    struct unpacker from = {.rest = packed};
    frame->arena = heap;
    uint64_t count = unpack_varint(&from);
    uint64_t first = unpack_varint(&from);
    struct slice spellings = unpack_bytes(&from, code->key_count);
    if (header->count == 0 || first < header->first) {
        header->first = first;
        memcpy(header->spellings, spellings.bytes, spellings.size);
    }
    header->count += count;
    for (const struct aggregate *each = code->aggregates;
         each < code->aggregates + code->aggregate_count; each++)
        if (each->aggregator)
            each->aggregator->merge(slot_of(state, each), &from,
                                    &(struct aggregation){.frame = frame, .heap = heap});
    header->damaged |= from.broken || from.rest.size > 0;
}

static void take_tallies(struct frame *frame, void *state, struct group *group) {
    const struct group_code *code = (const struct group_code *)frame->code;
    struct unpacker key = {0};
    for (uint64_t count; group_next_tally(group, &key.rest, &count);) {
        uint64_t tallier = unpack_varint(&key);
        for (const struct aggregate *each = code->aggregates;
             each < code->aggregates + code->aggregate_count; each++)
            if (each->aggregator && each->aggregator->take_tally && each->tallier == tallier)
                each->aggregator->take_tally(slot_of(state, each), key.rest, count,
                                             &(struct aggregation){.frame = frame,
                                                                   .heap = frame->arena,
                                                                   .permille = each->permille});
    }
}

/* As `sorted by` has it, and then by bytes, with missing before null. */
static void write_order(struct frame *frame, const struct value *keys, size_t count) {
    for (size_t i = 0; i < count; i++)
        value_write_sort_key(&frame->keys, keys[i], false, false);
    for (size_t i = 0; i < count; i++)
        if (value_is_absent(keys[i]) || value_read_number(keys[i], &(struct number){0}))
            value_write_sort_key(&frame->keys, value_of_text(frame_text(frame, keys[i])), false,
                                 true);
}

struct frame *group_frame(void *local, struct batch *scratch) {
    batch_append(scratch, record_of(empty_slice, NO_ORIGIN));
    struct frame *frame = frame_start(local, scratch);
    frame_at(frame, 0);
    return frame;
}

void group_values(struct frame *frame, void *state, struct group *group, struct value *values) {
    const struct group_code *code = (const struct group_code *)frame->code;
    const struct header *header = state;
    if (header->damaged)
        frame_fail(frame, "a group in a partial state is damaged");
    take_tallies(frame, state, group);
    for (size_t i = 0; i < code->aggregate_count; i++) {
        const struct aggregate *each = &code->aggregates[i];
        values[i] = each->aggregator
                        ? each->aggregator->result(slot_of(state, each),
                                                   &(struct aggregation){.frame = frame})
                    : each->is_share
                        ? (*code->total > 0
                               ? value_of_real(100 * (double)header->count / (double)*code->total)
                               : MISSING)
                        : value_of_integer((int64_t)header->count);
    }
}

bool group_column_adds_up(const struct group_code *code, size_t column) {
    const struct aggregator *aggregator = code->aggregates[column].aggregator;
    return !aggregator || strncmp(aggregator->name, "count", strlen("count")) == 0 ||
           strcmp(aggregator->name, "sum") == 0;
}

static void finish(void *local, struct slice key, void *state, struct group *group,
                   struct batch *scratch) {
    struct frame *frame = group_frame(local, scratch);
    const struct group_code *code = (const struct group_code *)frame->code;
    const struct header *header = state;
    frame->keys.size = 0;
    uint64_t rarity = htobe64(~header->count);
    buffer_write(&frame->keys, &rarity, code->commonest_first ? sizeof rarity : 0);
    if (!group_wants(group, buffer_slice(&frame->keys)))
        return;

    struct value *values = ARENA_ARRAY(frame->arena, struct value, code->maker.row.count);
    struct unpacker keys = {key, header->damaged};
    for (size_t i = 0; i < code->key_count; i++)
        values[i] = frame_take_key(frame, &keys, header->spellings[i]);
    if (keys.broken) {
        frame_fail(frame, "a group in a partial state is damaged");
        return;
    }
    write_order(frame, values, code->key_count);
    if (!group_wants(group, buffer_slice(&frame->keys)))
        return;
    group_values(frame, state, group, values + code->key_count);
    row_maker_apply(&code->maker, frame, values);
    group_emit(group, buffer_slice(&frame->keys), frame->record);
}

struct grouping grouping_of(struct group_code *code, uint64_t limit) {
    size_t size = (offsetof(struct header, spellings) + code->key_count + 7) / 8 * 8;
    for (size_t i = 0; i < code->aggregate_count; i++) {
        struct aggregate *each = &code->aggregates[i];
        each->offset = size;
        size += each->aggregator ? each->aggregator->size : 0;
        for (each->tallier = 0; each->tallier < i; each->tallier++)
            if (code->aggregates[each->tallier].aggregator == each->aggregator &&
                code->aggregates[each->tallier].argument == each->argument)
                break;
    }
    return (struct grouping){frame_closure(&code->code, EFFECTS_VISIBLE),
                             size,
                             code->key_count == 0 && !code->write_key,
                             limit,
                             fold,
                             pack,
                             combine,
                             finish};
}
