/* A multikey quicksort on cached prefixes. Partitioning looks only at the array and has no branch
 * to mispredict. The items themselves are visited again only where prefixes tie, to fetch the
 * next ones. Pivots are drawn at random, so no input is a bad case. */
#include "core/ops/quicksort.h"

#include <stdlib.h>

#include "core/base/hash.h"
#include "core/base/memory.h"

enum { SMALL = 16, WORTH_A_TASK = 8 << 10, LOOKAHEAD = 8 };

/* Once keys are exhausted, the prefix is the sequence. */
#define BY_SEQUENCE SIZE_MAX

struct sorting {
    struct pool *pool;
    struct task_group tasks;
    uint64_t seed;
    const struct spine *spine;
    struct range *chunks;
};

struct range {
    struct sorting *sorting;
    struct item_ref *refs;
    size_t count;
    size_t depth;
    uint64_t floor; /* no prefix is lower */
    bool stale;     /* the prefixes tie, and those at `depth` are yet to be fetched */
};

static void sort_range(struct range range);

static struct range part_of(struct range range, size_t begin, size_t end) {
    range.refs += begin;
    range.count = end - begin;
    return range;
}

/* The part's prefixes are all equal, so it must be sorted by what follows them. */
static struct range tied_part(struct range range, size_t begin, size_t end) {
    struct range tied = part_of(range, begin, end);
    if (range.depth == BY_SEQUENCE) {
        tied.count = 0;
        return tied;
    }
    bool keys_go_on = (tied.refs[0].prefix & 0xff) > PREFIX_BYTES;
    tied.depth = keys_go_on ? range.depth + PREFIX_BYTES : BY_SEQUENCE;
    tied.floor = 0;
    tied.stale = true;
    return tied;
}

static uint64_t sequence_at(const char *packed) {
    struct item item;
    item_get(packed, &item);
    return item.sequence;
}

/* Returns whether the new prefixes all tie too. */
static bool fetch_prefixes(struct range range) {
    uint64_t differences = 0;
    for (size_t i = 0; i < range.count; i++) {
        if (i + LOOKAHEAD < range.count)
            __builtin_prefetch(range.refs[i + LOOKAHEAD].packed);
        const char *packed = range.refs[i].packed;
        range.refs[i].prefix = range.depth == BY_SEQUENCE
                                   ? sequence_at(packed)
                                   : key_prefix(item_key(packed), range.depth);
        differences |= range.refs[i].prefix ^ range.refs[0].prefix;
    }
    return differences == 0;
}

/* Places each ref by counting those that precede it, which takes no branches. */
static void rank_sort(struct item_ref *refs, size_t count) {
    struct item_ref copy[SMALL];
    memcpy(copy, refs, count * sizeof *refs);
    uint8_t taken[SMALL] = {0};
    for (size_t i = 0; i < count; i++) {
        size_t rank = 0;
        for (size_t j = 0; j < count; j++)
            rank += copy[j].prefix < copy[i].prefix;
        refs[rank + taken[rank]++] = copy[i];
    }
}

/* Sorts a small range but for its longest tie, which it returns. */
static struct range sort_small(struct range range) {
    rank_sort(range.refs, range.count);
    for (size_t i = 1; i < range.count; i++) {
        if (range.refs[i].prefix == range.refs[i - 1].prefix) {
            __builtin_prefetch(range.refs[i - 1].packed);
            __builtin_prefetch(range.refs[i].packed);
        }
    }
    struct range longest = part_of(range, 0, 0);
    for (size_t begin = 0, end = 1; begin < range.count; begin = end++) {
        while (end < range.count && range.refs[end].prefix == range.refs[begin].prefix)
            end++;
        if (end - begin == 1)
            continue;
        struct range tied = tied_part(range, begin, end);
        sort_range(tied.count > longest.count ? longest : tied);
        longest = tied.count > longest.count ? tied : longest;
    }
    return longest;
}

static uint64_t median(uint64_t a, uint64_t b, uint64_t c) {
    uint64_t low = a < b ? a : b;
    uint64_t high = a < b ? b : a;
    return c < low ? low : c > high ? high : c;
}

static uint64_t random_prefix(struct range range, uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return range.refs[(size_t)(((unsigned __int128)*state * range.count) >> 64)].prefix;
}

static uint64_t choose_pivot(struct range range) {
    enum { WORTH_NINE = 128 };
    uint64_t state = range.sorting->seed ^ (uintptr_t)range.refs ^ range.count << 32;
    uint64_t picks[3];
    for (size_t i = 0; i < 3; i++) {
        picks[i] = random_prefix(range, &state);
        if (range.count >= WORTH_NINE) {
            uint64_t second = random_prefix(range, &state);
            picks[i] = median(picks[i], second, random_prefix(range, &state));
        }
    }
    return median(picks[0], picks[1], picks[2]);
}

/* Moves the refs whose prefix is at most `bound` to the front, and returns their number. */
static size_t partition(struct range range, uint64_t bound) {
    struct item_ref *front = range.refs;
    for (struct item_ref *ref = range.refs; ref < range.refs + range.count; ref++) {
        struct item_ref held = *ref;
        *ref = *front;
        *front = held;
        front += held.prefix <= bound;
    }
    return (size_t)(front - range.refs);
}

static void run_task(void *argument) {
    struct range range = *(struct range *)argument;
    free(argument);
    sort_range(range);
}

static void sort_aside(struct range range) {
    struct sorting *sorting = range.sorting;
    if (sorting->pool && range.count >= WORTH_A_TASK)
        pool_fork(sorting->pool, &sorting->tasks, run_task,
                  memcpy(memory_allocate(sizeof range), &range, sizeof range));
    else
        sort_range(range);
}

/* Recurses into the smaller part only, so the stack stays shallow however long the keys are. */
static void sort_range(struct range range) {
    while (range.count > 1) {
        if (range.stale && fetch_prefixes(range)) {
            range = tied_part(range, 0, range.count);
            continue;
        }
        range.stale = false;
        if (range.count <= SMALL) {
            range = sort_small(range);
            continue;
        }
        /* A pivot at the floor is a repeated prefix: split off all that have it. */
        uint64_t pivot = choose_pivot(range);
        bool repeated = pivot == range.floor;
        size_t middle = partition(range, repeated ? pivot : pivot - 1);
        struct range low = repeated ? tied_part(range, 0, middle) : part_of(range, 0, middle);
        struct range high = part_of(range, middle, range.count);
        high.floor = pivot;
        sort_aside(low.count < high.count ? low : high);
        range = low.count < high.count ? high : low;
    }
}

static void index_chunk(void *context, size_t index) {
    struct sorting *sorting = context;
    struct range range = sorting->chunks[index];
    const char *packed = sorting->spine->chunks[index].bytes;
    for (size_t i = 0; i < range.count; i++) {
        struct item item;
        const char *next = item_get(packed, &item);
        range.refs[i] = (struct item_ref){key_prefix(item.key, range.depth), packed};
        packed = next;
    }
}

void quicksort_spine(const struct spine *spine, size_t depth, struct item_ref *refs,
                     struct pool *pool) {
    struct sorting sorting = {
        .pool = spine->items >= WORTH_A_TASK ? pool : NULL,
        .seed = hash_bytes(empty_slice),
        .spine = spine,
        .chunks = memory_zeroed(spine->chunk_count, sizeof(struct range)),
    };
    struct range whole = {&sorting, refs, spine->items, depth, 0, false};
    for (size_t i = 0, begin = 0; i < spine->chunk_count; begin += spine->chunks[i++].items)
        sorting.chunks[i] = part_of(whole, begin, begin + spine->chunks[i].items);
    if (sorting.pool)
        pool_for_each(pool, spine->chunk_count, index_chunk, &sorting);
    else
        for (size_t i = 0; i < spine->chunk_count; i++)
            index_chunk(&sorting, i);
    sort_range(whole);
    if (sorting.pool)
        pool_join(pool, &sorting.tasks);
    free(sorting.chunks);
}
