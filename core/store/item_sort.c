/* A multikey sort on cached prefixes. Quicksort cuts the array in place into parts that fit a
 * core's cache, which are tasks, and a radix sort finishes each. Both look only at the array. The
 * items are visited again only where prefixes tie. Pivots are drawn at random, so no input is a bad
 * case. */
#include "core/store/item_sort.h"

#include <stdlib.h>

#include "core/base/hash.h"
#include "core/base/memory.h"
#include "core/base/short_key.h"
#include "core/store/partition.h"

enum { FEW = 16, WORTH_A_TASK = 8 << 10, FITS_CACHE = 48 << 10 };

/* Once keys are exhausted, the prefix is the sequence. */
#define BY_SEQUENCE SIZE_MAX

struct sorting {
    struct pool *pool;
    struct task_group tasks;
    uint64_t seed;
    const struct spine *spine;
    const struct budget *budget;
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

static void sort_range(struct range range, struct item_ref *scratch);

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

/* Returns whether the new prefixes all tie too. */
static bool fetch_prefixes(struct range range) {
    uint64_t differences = 0;
    for (size_t i = 0; i < range.count && !budget_is_withdrawn(range.sorting->budget); i++) {
        if (i + ITEM_LOOKAHEAD < range.count)
            item_prefetch(range.refs[i + ITEM_LOOKAHEAD].packed);
        const char *packed = range.refs[i].packed;
        range.refs[i].prefix = range.depth == BY_SEQUENCE
                                   ? item_sequence(packed)
                                   : key_prefix(item_key(packed), range.depth);
        differences |= range.refs[i].prefix ^ range.refs[0].prefix;
    }
    return differences == 0;
}

/* Of a few keys whose prefixes tie, most often all of them are the same. */
static bool keys_all_equal(struct range range) {
    struct slice first = item_key(range.refs[0].packed);
    for (size_t i = 1; i < range.count; i++)
        if (!keys_equal(first, item_key(range.refs[i].packed)))
            return false;
    return true;
}

static void insertion_sort(struct item_ref *refs, size_t count) {
    for (size_t i = 1; i < count; i++) {
        struct item_ref held = refs[i];
        size_t hole = i;
        for (; hole > 0 && held.prefix < refs[hole - 1].prefix; hole--)
            refs[hole] = refs[hole - 1];
        refs[hole] = held;
    }
}

/* Deals the refs into piles by the top bits of their spread, and so on within each pile. What is
 * left out of order lies within FEW places of where it belongs. */
static void deal_into_piles(struct item_ref *refs, size_t count, struct item_ref *scratch) {
    enum { MOST_BITS = 12 };
    uint64_t lowest = UINT64_MAX;
    uint64_t highest = 0;
    for (size_t i = 0; i < count; i++) {
        lowest = refs[i].prefix < lowest ? refs[i].prefix : lowest;
        highest = refs[i].prefix > highest ? refs[i].prefix : highest;
    }
    if (lowest == highest)
        return;
    int bits = (int)size_min((size_t)(65 - __builtin_clzll(count)), MOST_BITS);
    int spread = 64 - __builtin_clzll(highest - lowest);
    int shift = spread > bits ? spread - bits : 0;
    size_t piles = (size_t)((highest - lowest) >> shift) + 1;
    uint16_t places[1 << MOST_BITS];
    _Static_assert(FITS_CACHE <= UINT16_MAX, "a place must fit");
    memset(places, 0, piles * sizeof *places);
    for (size_t i = 0; i < count; i++)
        places[(refs[i].prefix - lowest) >> shift]++;
    uint16_t largest = 0;
    for (size_t pile = 0, begin = 0; pile < piles; pile++) {
        uint16_t size = places[pile];
        largest = size > largest ? size : largest;
        places[pile] = (uint16_t)begin;
        begin += size;
    }
    for (size_t i = 0; i < count; i++)
        scratch[places[(refs[i].prefix - lowest) >> shift]++] = refs[i];
    memcpy(refs, scratch, count * sizeof *refs);
    for (size_t pile = 0, begin = 0; largest > FEW && pile < piles; begin = places[pile++])
        if (places[pile] - begin > FEW)
            deal_into_piles(refs + begin, places[pile] - begin, scratch);
}

/* Sorts a range that fits the cache but for its longest tie, which it returns. */
static struct range sort_in_cache(struct range range, struct item_ref *scratch) {
    const struct item_ref *refs = range.refs;
    if (range.count > FEW)
        deal_into_piles(range.refs, range.count, scratch);
    insertion_sort(range.refs, range.count);
    struct range longest = part_of(range, 0, 0);
    for (size_t begin = 0, end = 1, fetched = 1; begin < range.count; begin = end++) {
        while (end < range.count && refs[end].prefix == refs[begin].prefix)
            end++;
        if (end - begin == 1)
            continue;
        for (fetched = size_max(fetched, end + 1);
             fetched < size_min(end + 2 * ITEM_LOOKAHEAD, range.count); fetched++) {
            if (refs[fetched].prefix == refs[fetched - 1].prefix) {
                item_prefetch(refs[fetched - 1].packed);
                item_prefetch(refs[fetched].packed);
            }
        }
        struct range tied = tied_part(range, begin, end);
        if (tied.count > 0 && tied.count <= FEW && keys_all_equal(tied)) {
            tied.depth = BY_SEQUENCE;
            if (!fetch_prefixes(tied))
                insertion_sort(tied.refs, tied.count);
            continue;
        }
        if (tied.count > size_max(longest.count, FEW)) {
            struct range shorter = longest;
            longest = tied;
            tied = shorter;
        }
        sort_range(tied, scratch);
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
    uint64_t state = range.sorting->seed ^ (uintptr_t)range.refs ^ range.count << 32;
    uint64_t picks[3];
    for (size_t i = 0; i < 3; i++) {
        uint64_t first = random_prefix(range, &state);
        uint64_t second = random_prefix(range, &state);
        picks[i] = median(first, second, random_prefix(range, &state));
    }
    return median(picks[0], picks[1], picks[2]);
}

/* While there are fewer ranges than threads, the threads share each. */
static size_t split_at(struct range range, uint64_t bound) {
    struct pool *pool = range.sorting->pool;
    return pool && range.count > range.sorting->spine->items / pool_parallelism(pool) * 3 / 2
               ? partition_in_parallel(range.refs, range.count, bound, pool)
               : partition(range.refs, range.count, bound);
}

static void sort_with_scratch(struct range range) {
    struct item_ref *scratch = memory_allocate(size_min(range.count, FITS_CACHE) * sizeof *scratch);
    sort_range(range, scratch);
    free(scratch);
}

static void run_task(void *range) {
    sort_with_scratch(*(struct range *)range);
    free(range);
}

static void fork_sort(struct range range) {
    pool_fork(range.sorting->pool, &range.sorting->tasks, run_task,
              memcpy(memory_allocate(sizeof range), &range, sizeof range));
}

static void sort_aside(struct range range, struct item_ref *scratch) {
    if (range.sorting->pool && range.count >= WORTH_A_TASK)
        fork_sort(range);
    else
        sort_range(range, scratch);
}

/* Recurses into the smaller part only, so the stack stays shallow however long the keys are. */
static void sort_range(struct range range, struct item_ref *scratch) {
    while (range.count > 1 && !budget_is_withdrawn(range.sorting->budget)) {
        if (range.stale && fetch_prefixes(range)) {
            range = tied_part(range, 0, range.count);
            continue;
        }
        range.stale = false;
        if (range.count <= FITS_CACHE) {
            range = sort_in_cache(range, scratch);
            continue;
        }
        /* A pivot at the floor is a repeated prefix: split off all that have it. */
        uint64_t pivot = choose_pivot(range);
        bool repeated = pivot == range.floor;
        size_t middle = split_at(range, repeated ? pivot : pivot - 1);
        struct range low = repeated ? tied_part(range, 0, middle) : part_of(range, 0, middle);
        struct range high = part_of(range, middle, range.count);
        high.floor = pivot;
        sort_aside(low.count < high.count ? low : high, scratch);
        range = low.count < high.count ? high : low;
    }
}

static void index_chunk(void *context, size_t index) {
    struct sorting *sorting = context;
    struct range range = sorting->chunks[index];
    const char *packed = sorting->spine->chunks[index].bytes;
    for (size_t i = 0; i < range.count && !budget_is_withdrawn(sorting->budget); i++) {
        struct item item;
        const char *next = item_get_next(packed, &item);
        range.refs[i] = (struct item_ref){key_prefix(item.key, range.depth), packed};
        packed = next;
    }
}

void item_sort(const struct spine *spine, size_t depth, struct item_ref *refs, struct pool *pool,
               const struct budget *budget) {
    struct sorting sorting = {
        .pool = spine->items >= WORTH_A_TASK ? pool : NULL,
        .seed = hash_bytes(empty_slice),
        .spine = spine,
        .budget = budget,
        .chunks = memory_zeroed(spine->chunk_count, sizeof(struct range)),
    };
    struct range whole = {&sorting, refs, spine->items, depth, 0, false};
    for (size_t i = 0, begin = 0; i < spine->chunk_count; begin += spine->chunks[i++].items)
        sorting.chunks[i] = part_of(whole, begin, begin + spine->chunks[i].items);
    if (sorting.pool) {
        pool_for_each(pool, spine->chunk_count, index_chunk, &sorting);
        fork_sort(whole);
        pool_join(pool, &sorting.tasks);
    } else {
        for (size_t i = 0; i < spine->chunk_count; i++)
            index_chunk(&sorting, i);
        sort_with_scratch(whole);
    }
    free(sorting.chunks);
}
