#include "cli/summary/aggregates.h"

#include <endian.h>
#include <stdlib.h>

#include "cli/summary/percentile.h"
#include "cli/values/exact_sum.h"

static void add_one(void *slot, const struct sample *sample, const struct aggregation *with) {
    (void)with;
    *(uint64_t *)slot += value_is_true(sample->value);
}

static void pack_count(void *slot, struct buffer *out, const struct aggregation *with) {
    (void)with;
    varint_append(out, *(uint64_t *)slot);
}

static void merge_count(void *slot, struct unpacker *packed, const struct aggregation *with) {
    (void)with;
    *(uint64_t *)slot += unpack_varint(packed);
}

static struct value give_count(void *slot, const struct aggregation *with) {
    (void)with;
    return value_of_integer((int64_t) * (uint64_t *)slot);
}

struct share {
    uint64_t met, all;
};

static void add_to_share(void *slot, const struct sample *sample, const struct aggregation *with) {
    add_one(slot, sample, with);
    ((struct share *)slot)->all++;
}

static void pack_share(void *slot, struct buffer *out, const struct aggregation *with) {
    pack_count(slot, out, with);
    pack_count(&((struct share *)slot)->all, out, with);
}

static void merge_share(void *slot, struct unpacker *packed, const struct aggregation *with) {
    merge_count(slot, packed, with);
    merge_count(&((struct share *)slot)->all, packed, with);
}

static struct value give_share(void *slot, const struct aggregation *with) {
    (void)with;
    const struct share *share = slot;
    return share->all > 0 ? value_of_real(100 * (double)share->met / (double)share->all) : MISSING;
}

/* sum, avg and stddev. Only the last has room for the squares. */
struct moments {
    uint64_t count;
    struct exact_sum sum;
    struct exact_sum squares[];
};

ALWAYS_INLINE void add_term(void *slot, const struct sample *sample,
                            const struct aggregation *with) {
    struct moments *moments = slot;
    moments->count++;
    exact_sum_add(&moments->sum, &sample->number, with->heap);
}

static void add_terms(struct dealt_states dealt, size_t offset, const struct sample *samples) {
    struct aggregation with = {.heap = groups_heap(dealt.groups)};
    for (size_t at = 0; at < dealt.count; at++)
        if (samples[dealt.indexes[at]].is_number)
            add_term((char *)dealt.states[at] + offset, &samples[dealt.indexes[at]], &with);
}

static void pack_sum(void *slot, struct buffer *out, const struct aggregation *with) {
    pack_count(slot, out, with);
    exact_sum_pack(&((struct moments *)slot)->sum, out, with->frame->arena);
}

static void merge_sum(void *slot, struct unpacker *packed, const struct aggregation *with) {
    merge_count(slot, packed, with);
    exact_sum_unpack(&((struct moments *)slot)->sum, packed, with->heap);
}

static struct value give_sum(void *slot, const struct aggregation *with) {
    return exact_sum_total(&((struct moments *)slot)->sum, with->frame->arena);
}

static struct value give_mean(void *slot, const struct aggregation *with) {
    struct moments *moments = slot;
    return exact_sum_mean(&moments->sum, moments->count, with->frame->arena);
}

static void add_square(void *slot, const struct sample *sample, const struct aggregation *with) {
    add_term(slot, sample, with);
    exact_sum_add_square(((struct moments *)slot)->squares, &sample->number, with->heap);
}

static void pack_squares(void *slot, struct buffer *out, const struct aggregation *with) {
    pack_sum(slot, out, with);
    exact_sum_pack(((struct moments *)slot)->squares, out, with->frame->arena);
}

static void merge_squares(void *slot, struct unpacker *packed, const struct aggregation *with) {
    merge_sum(slot, packed, with);
    exact_sum_unpack(((struct moments *)slot)->squares, packed, with->heap);
}

static struct value give_deviation(void *slot, const struct aggregation *with) {
    struct moments *moments = slot;
    return exact_sum_deviation(&moments->sum, moments->squares, moments->count, with->frame->arena);
}

/* min, max, first and last keep the value with the lowest key. */
struct best {
    char *bytes; /* the key, then the text */
    size_t capacity;
    uint64_t lead; /* the key's first bytes, which mostly spare a look at the rest */
    uint32_t key_size, text_size;
    char spelling; /* zero while there is none */
    double bound;  /* if the value is a number, about that */
};

static bool keep_if_better(struct best *best, struct slice key, char spelling, struct slice text,
                           bool wins_ties, struct arena *heap) {
    uint64_t lead = 0;
    memcpy(&lead, key.bytes, size_min(key.size, sizeof lead));
    lead = be64toh(lead);
    int order = !best->spelling || lead < best->lead ? -1
                : lead > best->lead
                    ? 1
                    : slice_compare(key, (struct slice){best->bytes, best->key_size});
    if (order > 0 || (order == 0 && !wins_ties))
        return false;
    if (key.size + text.size >= best->capacity) {
        best->capacity = size_max(key.size + text.size + 1, 2 * best->capacity);
        best->bytes = arena_allocate(heap, best->capacity);
    }
    memcpy(best->bytes, key.bytes, key.size);
    memcpy(best->bytes + key.size, text.bytes, text.size);
    best->lead = lead;
    best->key_size = (uint32_t)key.size;
    best->text_size = (uint32_t)text.size;
    best->spelling = spelling;
    return true;
}

static void add_extreme(struct best *best, const struct sample *sample,
                        const struct aggregation *with, bool highest) {
    bool holds_number = best->spelling == SPELLED_NUMBER;
    if (sample->value.kind == VALUE_NULL ||
        (holds_number && (!sample->is_number || (highest ? sample->number.real < best->bound
                                                         : sample->number.real > best->bound))))
        return;
    struct frame *frame = with->frame;
    value_write_sort_key(&frame->scratch, sample->value, highest, false);
    /* A time takes long to write out. */
    if (sample->value.kind == VALUE_TIME && best->spelling &&
        memcmp(frame->scratch.bytes, best->bytes, size_min(frame->scratch.size, best->key_size)) >
            0) {
        frame->scratch.size = 0;
        return;
    }
    struct slice text = frame_text(frame, sample->value);
    if (sample->is_number)
        text = ascii_trim(text);
    char spelling = (char)(sample->is_number ? SPELLED_NUMBER : value_spelling(sample->value));
    value_write_sort_key(&frame->scratch, value_of_text(text), highest, true);
    buffer_push(&frame->scratch, spelling);
    if (keep_if_better(best, buffer_slice(&frame->scratch), spelling, text, false, with->heap) &&
        sample->is_number)
        best->bound = sample->number.real;
    frame->scratch.size = 0;
}

static void add_to_min(void *slot, const struct sample *sample, const struct aggregation *with) {
    add_extreme(slot, sample, with, false);
}

static void add_to_max(void *slot, const struct sample *sample, const struct aggregation *with) {
    add_extreme(slot, sample, with, true);
}

static void add_by_rank(struct best *best, uint64_t rank, const struct sample *sample,
                        const struct aggregation *with) {
    if (best->spelling && rank >= best->lead)
        return;
    rank = htobe64(rank);
    keep_if_better(best, (struct slice){(const char *)&rank, sizeof rank},
                   (char)value_spelling(sample->value), frame_text(with->frame, sample->value),
                   false, with->heap);
}

static void add_to_first(void *slot, const struct sample *sample, const struct aggregation *with) {
    add_by_rank(slot, with->sequence, sample, with);
}

static void add_to_last(void *slot, const struct sample *sample, const struct aggregation *with) {
    add_by_rank(slot, ~with->sequence, sample, with);
}

static void pack_best(const struct best *best, struct buffer *out, bool with_key) {
    varint_append(out, (uint64_t)best->spelling);
    if (!best->spelling)
        return;
    varint_append_sized(out, (struct slice){best->bytes, with_key ? best->key_size : 0});
    varint_append_sized(out, (struct slice){best->bytes + best->key_size, best->text_size});
}

static void pack_extreme(void *slot, struct buffer *out, const struct aggregation *with) {
    (void)with;
    pack_best(slot, out, true);
}

/* Among whole states, their own order decides. */
static void pack_ranked(void *slot, struct buffer *out, const struct aggregation *with) {
    pack_best(slot, out, !with->whole);
}

static void merge_best(struct best *best, struct unpacker *packed, const struct aggregation *with,
                       bool wins_ties) {
    char spelling = (char)unpack_varint(packed);
    if (!spelling)
        return;
    struct slice key = unpack_sized(packed);
    struct slice text = unpack_sized(packed);
    frame_restore(with->frame, packed, spelling, text);
    struct number number;
    if (!packed->broken && keep_if_better(best, key, spelling, text, wins_ties, with->heap) &&
        spelling == SPELLED_NUMBER && number_read(text, &number))
        best->bound = number.real;
}

static void merge_earlier(void *slot, struct unpacker *packed, const struct aggregation *with) {
    merge_best(slot, packed, with, false);
}

static void merge_later(void *slot, struct unpacker *packed, const struct aggregation *with) {
    merge_best(slot, packed, with, true);
}

static struct value give_best(void *slot, const struct aggregation *with) {
    const struct best *best = slot;
    if (!best->spelling)
        return MISSING;
    return value_of_spelled((enum spelling)best->spelling,
                            (struct slice){best->bytes + best->key_size, best->text_size},
                            with->frame->arena);
}

struct collected {
    uint64_t sequence;
    size_t arrival;
    struct slice json;
};

struct collection {
    struct collected *items;
    size_t count;
};

static void collect_json(struct collection *collection, uint64_t sequence, struct slice json,
                         struct arena *heap) {
    struct collected item = {sequence, collection->count, arena_copy(heap, json)};
    ARENA_PUSH(heap, collection->items, collection->count, item);
}

static void add_to_collection(void *slot, const struct sample *sample,
                              const struct aggregation *with) {
    value_write_json(&with->frame->scratch, sample->value);
    collect_json(slot, with->sequence, buffer_slice(&with->frame->scratch), with->heap);
    with->frame->scratch.size = 0;
}

static int compare_collected(const void *left, const void *right) {
    const struct collected *a = left;
    const struct collected *b = right;
    if (a->sequence != b->sequence)
        return a->sequence < b->sequence ? -1 : 1;
    return (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

/* A copy, since other threads may be reading the heap around the items. */
static struct collection in_order(const struct collection *collection, struct arena *arena) {
    if (collection->count < 2)
        return *collection;
    struct collected *items = ARENA_ARRAY(arena, struct collected, collection->count);
    memcpy(items, collection->items, collection->count * sizeof *items);
    qsort(items, collection->count, sizeof *items, compare_collected);
    return (struct collection){items, collection->count};
}

static void pack_collection(void *slot, struct buffer *out, const struct aggregation *with) {
    struct collection collection =
        with->whole ? in_order(slot, with->frame->arena) : *(const struct collection *)slot;
    varint_append(out, collection.count);
    for (size_t i = 0; i < collection.count; i++) {
        varint_append(out, with->whole ? 0 : collection.items[i].sequence);
        varint_append_sized(out, collection.items[i].json);
    }
}

static void merge_collection(void *slot, struct unpacker *packed, const struct aggregation *with) {
    for (uint64_t count = unpack_varint(packed); count > 0 && !packed->broken; count--) {
        uint64_t sequence = unpack_varint(packed);
        struct slice json = unpack_sized(packed);
        frame_restore(with->frame, packed, SPELLED_JSON, json);
        if (!packed->broken)
            collect_json(slot, sequence, json, with->heap);
    }
}

static struct value give_collection(void *slot, const struct aggregation *with) {
    struct collection collection = in_order(slot, with->frame->arena);
    struct value *items = ARENA_ARRAY(with->frame->arena, struct value, collection.count);
    for (size_t i = 0; i < collection.count; i++)
        items[i] = value_of_json(collection.items[i].json, with->frame->arena);
    return value_of_list(items, collection.count);
}

static void write_value_tally(struct buffer *key, const struct sample *sample,
                              struct frame *frame) {
    frame_write_key(frame, key, sample->value);
}

static void count_tally(void *slot, struct slice key, uint64_t count,
                        const struct aggregation *with) {
    (void)key, (void)count, (void)with;
    ++*(uint64_t *)slot;
}

#define COUNTING(add) sizeof(uint64_t), add, pack_count, merge_count, give_count
#define SUMMING(give) \
    TAKES_NUMBER, sizeof(struct moments), add_term, pack_sum, merge_sum, give, .add_each = add_terms
#define CHOOSING(add, pack, merge) \
    TAKES_VALUE, sizeof(struct best), add, pack, merge, give_best, NULL, NULL

const struct aggregator aggregators[] = {
    {"count", "count or count(COND)", "how many records there are, or how many meet COND",
     TAKES_CONDITION, COUNTING(add_one), NULL, NULL},
    {"percent", "percent or percent(COND)",
     "the group's share of all records, or the share of its own that meet COND; from 0 to 100",
     TAKES_CONDITION, sizeof(struct share), add_to_share, pack_share, merge_share, give_share},
    {"sum", "sum(x)", "the exact sum, rounded once", SUMMING(give_sum)},
    {"avg", "avg(x)", "the mean", SUMMING(give_mean)},
    {"stddev", "stddev(x)", "the sample's standard deviation", TAKES_NUMBER,
     sizeof(struct moments) + sizeof(struct exact_sum), add_square, pack_squares, merge_squares,
     give_deviation, NULL, NULL},
    {"min", "min(x)", "the lowest number, or else the earliest time or first text",
     CHOOSING(add_to_min, pack_extreme, merge_earlier), true},
    {"max", "max(x)", "the highest number, or else the latest time or last text",
     CHOOSING(add_to_max, pack_extreme, merge_earlier), true, .goes_backwards = true},
    {"median", "median(x) or p1(x) ... p99(x), p999(x)", "an exact percentile, by nearest rank",
     TAKES_NUMBER, sizeof(struct percentile), percentile_add, pack_count, merge_count,
     percentile_result, percentile_write_tally, percentile_take_tally, .piles = true},
    {"first", "first(x)", "the first value", CHOOSING(add_to_first, pack_ranked, merge_earlier)},
    {"last", "last(x)", "the last value", CHOOSING(add_to_last, pack_ranked, merge_later),
     .goes_backwards = true},
    {"count_distinct", "count_distinct(x)", "how many different values there are, exactly",
     TAKES_VALUE, COUNTING(NULL), write_value_tally, count_tally},
    {"collect", "collect(x)", "a list of the values, in order", TAKES_VALUE,
     sizeof(struct collection), add_to_collection, pack_collection, merge_collection,
     give_collection, NULL, NULL},
    {0},
};

const struct aggregator *aggregator_find(struct slice name, unsigned *permille) {
    struct number percent = {0};
    bool is_percentile = name.size > 1 && name.bytes[0] == 'p' && name.bytes[1] != '0' &&
                         number_read(slice_after(name, 1), &percent) &&
                         percent.kind == NUMBER_INTEGER &&
                         (percent.integer <= 99 || percent.integer == 999);
    *permille =
        !is_percentile ? 500 : (unsigned)(percent.integer == 999 ? 999 : 10 * percent.integer);
    for (const struct aggregator *aggregator = aggregators; aggregator->name; aggregator++)
        if (slice_equal(is_percentile ? SLICE("median") : name, slice_of(aggregator->name)))
            return aggregator;
    return NULL;
}
