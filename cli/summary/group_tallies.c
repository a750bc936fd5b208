/* Giving a combined group's tallies to its aggregates, in order. The words of a pile are slipped in
 * between them as further tallies, but only those that can be a result need their exact place. */
#include "cli/summary/group_state.h"
#include "cli/summary/percentile.h"

struct taking {
    struct frame *frame;
    void *state;
    struct group *group;

    /* While piles are walked: */
    uint64_t tallier;
    uint64_t tallied; /* how many of its numbers are not in them */
    uint64_t *ranks;  /* of its percentiles */
    size_t rank_count;
};

static void take_tally(const struct taking *taking, struct slice rest, uint64_t count) {
    struct frame *frame = taking->frame;
    const struct group_code *code = (const struct group_code *)frame->code;
    struct unpacker key = {rest};
    uint64_t tallier = unpack_varint(&key);
    for (const struct aggregate *each = code->aggregates;
         each < code->aggregates + code->aggregate_count; each++)
        if (each->aggregator && each->aggregator->take_tally && each->tallier == tallier)
            each->aggregator->take_tally(group_slot(taking->state, each), key.rest, count,
                                         &(struct aggregation){.frame = frame,
                                                               .heap = frame->arena,
                                                               .permille = each->permille});
}

static bool take_next_tally(const struct taking *taking) {
    struct slice rest;
    uint64_t count = 0;
    if (!group_next_tally(taking->group, &rest, &count))
        return false;
    take_tally(taking, rest, count);
    return true;
}

/* Any number of the tallied ones may come before a word. */
static bool may_hold_result(void *context, uint64_t first, uint64_t count) {
    const struct taking *taking = context;
    for (size_t i = 0; i < taking->rank_count; i++)
        if (first < taking->ranks[i] && taking->ranks[i] <= first + count + taking->tallied)
            return true;
    return false;
}

static void take_words(void *context, const uint64_t *word, uint64_t count) {
    const struct taking *taking = context;
    struct buffer *key = &taking->frame->scratch;
    size_t mark = key->size;
    varint_append(key, taking->tallier);
    if (word)
        percentile_write_tally_of_word(key, *word);
    struct slice rest = slice_after(buffer_slice(key), mark);
    while (word && group_tally_precedes(taking->group, rest))
        take_next_tally(taking);
    take_tally(taking, rest, count);
    key->size = mark;
}

static bool take_next_piles(struct taking *taking) {
    const struct group_code *code = (const struct group_code *)taking->frame->code;
    struct unpacker key = {0};
    struct pile *piles = NULL;
    size_t count = group_next_piles(taking->group, &key.rest, &piles, taking->frame->arena);
    if (count == 0)
        return false;
    taking->tallier = unpack_varint(&key);
    const struct percentile *numbers =
        group_slot(taking->state, &code->aggregates[taking->tallier]);
    taking->tallied = numbers->count;
    for (size_t i = 0; i < count; i++)
        taking->tallied -= pile_count(&piles[i]);
    taking->ranks = ARENA_ARRAY(taking->frame->arena, uint64_t, code->aggregate_count);
    taking->rank_count = 0;
    for (size_t i = 0; i < code->aggregate_count; i++)
        if (code->aggregates[i].tallier == taking->tallier)
            taking->ranks[taking->rank_count++] =
                percentile_rank(numbers, code->aggregates[i].permille);
    pile_walk(piles, count, &(struct pile_walk){taking, may_hold_result, take_words});
    return true;
}

void group_take_tallies(struct frame *frame, void *state, struct group *group) {
    struct taking taking = {frame, state, group};
    while (take_next_piles(&taking) || take_next_tally(&taking))
        continue;
}
