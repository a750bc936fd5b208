/* A sample, by reservoir: record i takes a random one of i + 1 places, and the first `count` of
 * those are the sample's. Few records get such a place, and only they are hoarded. The ordered step
 * only counts, and tells each batch the index of its first record. */
#include "core/base/hash.h"
#include "core/base/memory.h"
#include "core/ops/review.h"
#include "core/ops/strategies.h"

#include <stdlib.h>

struct lottery {
    uint64_t count, seed;
};

static uint64_t place_of(const struct lottery *lottery, uint64_t index) {
    /* The output function of SplitMix64. */
    uint64_t bits = lottery->seed + index * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return index < lottery->count
               ? index
               : (uint64_t)((unsigned __int128)(bits ^ bits >> 31) * (index + 1) >> 64);
}

struct drawing_sink {
    struct sink sink;
    uint64_t passed;
};

static enum flow count_off(struct sink *sink, struct batch *batch) {
    struct drawing_sink *drawing = (struct drawing_sink *)sink;
    *(uint64_t *)(batch->handover = ARENA_NEW(&batch->arena, uint64_t)) = drawing->passed;
    drawing->passed += batch->count;
    return FLOW_CONTINUE;
}

/* The summary has the places. */
static void hoard_placed(void *local, struct batch *batch, struct review *review) {
    const struct lottery *lottery = local;
    bool *keep = ARENA_ARRAY(&batch->arena, bool, batch->count);
    uint64_t *places = ARENA_ARRAY(&batch->arena, uint64_t, batch->count);
    uint64_t first = batch->count > 0 ? *(const uint64_t *)batch->handover : 0;
    for (size_t i = 0, kept = 0; i < batch->count; kept += keep[i++]) {
        places[kept] = place_of(lottery, first + i);
        keep[i] = places[kept] < lottery->count;
    }
    batch_keep(batch, keep);
    hoard_add(&review->summary, batch->number,
              (struct slice){(const char *)places, batch->count * sizeof *places}, batch->count);
    review_keep(review, batch, NULL);
}

/* The last to take a place keeps it. */
static void mark_winners(void *local, struct batch *batch, struct review *review) {
    (void)batch;
    const struct lottery *lottery = local;
    uint8_t *taken = memory_zeroed(size_min(lottery->count, review->hoard.total) / 8 + 1, 1);
    struct buffer room = {0};
    for (size_t block = review->summary.count; block-- > 0;) {
        struct slice places = hoard_read(&review->summary, block, &room);
        for (size_t i = places.size / sizeof(uint64_t); i-- > 0;) {
            uint64_t place = word_at(places.bytes + i * sizeof place);
            if (!(taken[place / 8] >> place % 8 & 1))
                review_mark(review, &review->hoard.blocks[block], i);
            taken[place / 8] |= (uint8_t)(1U << place % 8);
        }
    }
    buffer_release(&room);
    free(taken);
}

struct stage *sample_stage(struct pipeline *pipeline, uint64_t count, uint64_t seed) {
    static const struct sink_type ordered = {.size = sizeof(struct drawing_sink),
                                             .accept = count_off};
    static const struct stage_type type = {
        .kind = STAGE_SEQUENTIAL, .strategy = "count off batches", .ordered = &ordered};
    struct lottery *lottery = ARENA_NEW(pipeline->arena, struct lottery);
    *lottery =
        (struct lottery){count, hash_stable((struct slice){(const char *)&seed, sizeof seed})};
    pipeline_append(pipeline, &type, sizeof(struct stage), 0, (struct closure){0});
    return review_stage(pipeline,
                        (struct reviewer){{lottery}, .selects = true, hoard_placed, mark_winners});
}
