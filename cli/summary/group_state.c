/* Packing and combining the states of groups, and making rows of them. */
#include "cli/summary/group_state.h"

#include <endian.h>

static void pack(void *local, void *state, bool whole, struct buffer *packed,
                 struct arena *scratch) {
    struct frame *frame = local;
    const struct group_code *code = (const struct group_code *)frame->code;
    const struct group_header *header = state;
    frame->arena = scratch;
    whole &= !code->write_key;

    varint_append(packed, header->count);
    varint_append(packed, whole ? 0 : header->first);
    buffer_write(packed, header->spellings, code->key_count);
    for (const struct aggregate *each = code->aggregates;
         each < code->aggregates + code->aggregate_count; each++)
        if (each->aggregator)
            each->aggregator->pack(group_slot(state, each), packed,
                                   &(struct aggregation){.frame = frame, .whole = whole});
}

static void combine(void *local, void *state, struct slice packed, struct arena *heap) {
    struct frame *frame = local;
    const struct group_code *code = (const struct group_code *)frame->code;
    struct group_header *header = state;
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
            each->aggregator->merge(group_slot(state, each), &from,
                                    &(struct aggregation){.frame = frame, .heap = heap});
    header->damaged |= from.broken || from.rest.size > 0;
}

void group_write_order(struct frame *frame, const struct value *keys, size_t count) {
    for (size_t i = 0; i < count; i++)
        value_write_sort_key(&frame->keys, keys[i], false, false);
    for (size_t i = 0; i < count; i++)
        if (value_is_absent(keys[i]) || value_read_number(keys[i], &(struct number){0}))
            value_write_sort_key(&frame->keys, value_of_text(frame_text(frame, keys[i])), false,
                                 true);
}

void group_write_spelled(struct frame *frame, struct value key) {
    bool keeps_kind =
        key.kind == VALUE_LEVEL || key.kind == VALUE_VERSION || key.kind == VALUE_TIME;
    buffer_push(&frame->keys, (char)(keeps_kind ? value_spelling(key) : SPELLED_TEXT));
    frame_write_key(frame, &frame->keys, value_is_absent(key) ? MISSING : key);
}

struct frame *group_frame(void *local, struct batch *scratch) {
    batch_append(scratch, record_of(empty_slice, NO_ORIGIN));
    struct frame *frame = frame_start(local, scratch);
    frame_at(frame, 0);
    return frame;
}

void group_values(struct frame *frame, void *state, struct group *group, struct value *values) {
    const struct group_code *code = (const struct group_code *)frame->code;
    const struct group_header *header = state;
    if (header->damaged)
        frame_fail(frame, "a group in a partial state is damaged");
    group_take_tallies(frame, state, group);
    for (size_t i = 0; i < code->aggregate_count; i++) {
        const struct aggregate *each = &code->aggregates[i];
        values[i] = each->aggregator
                        ? each->aggregator->result(group_slot(state, each),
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
    const struct group_header *header = state;
    frame->keys.size = 0;
    /* A count fits the seven bytes that the sorter compares first, which turns most groups away. */
    uint64_t word = htobe64(~header->count << 8);
    struct slice rarity = {(const char *)&word, sizeof word - 1};
    if (code->commonest_first && code->outer_keys == 0) {
        /* To load a word that was just stored in parts would stall the processor. */
        buffer_write(&frame->keys, &word, sizeof word);
        frame->keys.size = rarity.size;
    }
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
    group_write_order(frame, values, code->outer_keys);
    if (code->outer_keys > 0)
        buffer_append(&frame->keys, rarity);
    group_write_order(frame, values + code->outer_keys, code->key_count - code->outer_keys);
    if (!group_wants(group, buffer_slice(&frame->keys)))
        return;
    group_values(frame, state, group, values + code->key_count);
    row_maker_apply(&code->maker, frame, values);
    group_emit(group, buffer_slice(&frame->keys), frame->record);
}

struct grouping grouping_of(struct group_code *code, uint64_t limit) {
    size_t size = (offsetof(struct group_header, spellings) + code->key_count + 7) / 8 * 8;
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
                             group_fold,
                             pack,
                             combine,
                             finish};
}
