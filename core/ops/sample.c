/* A sample, by reservoir: record i takes a random one of i + 1 places, and the first `count` of
 * those are the sample's. Few records get such a place, and only they are hoarded. At the end the
 * same draws are made again, which tells which of them kept it. */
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

static enum flow keep_placed(struct sink *sink, struct batch *batch) {
    const struct lottery *lottery = sink->stage->closure.code;
    struct drawing_sink *drawing = (struct drawing_sink *)sink;
    bool *keep = ARENA_ARRAY(&batch->arena, bool, batch->count);
    for (size_t i = 0; i < batch->count; i++)
        keep[i] = place_of(lottery, drawing->passed++) < lottery->count;
    batch_keep(batch, keep);
    return FLOW_CONTINUE;
}

static void hoard_placed(void *lottery, struct batch *batch, struct review *review) {
    (void)lottery;
    review_keep(review, batch, NULL);
}

/* The last to take a place keeps it, so this goes backwards from the last that took one. */
static void mark_winners(void *local, struct batch *batch, struct review *review) {
    (void)batch;
    const struct lottery *lottery = local;
    uint64_t index = 0;
    for (uint64_t left = review->hoard.total; left > 0; index++)
        left -= place_of(lottery, index) < lottery->count;
    uint8_t *taken = memory_zeroed(size_min(lottery->count, index) / 8 + 1, 1);
    for (size_t block = review->hoard.count; block-- > 0;) {
        for (size_t left = review->hoard.blocks[block].count; left > 0;) {
            uint64_t place = place_of(lottery, --index);
            left -= place < lottery->count;
            if (place >= lottery->count || taken[place / 8] >> place % 8 & 1)
                continue;
            taken[place / 8] |= (uint8_t)(1U << place % 8);
            review_mark(review, &review->hoard.blocks[block], left);
        }
    }
    free(taken);
}

struct stage *sample_stage(struct pipeline *pipeline, uint64_t count, uint64_t seed) {
    static const struct sink_type ordered = {.size = sizeof(struct drawing_sink),
                                             .accept = keep_placed};
    static const struct stage_type type = {.kind = STAGE_SEQUENTIAL,
                                           .strategy = "draw a place for each record, in order",
                                           .ordered = &ordered};
    struct lottery *lottery = ARENA_NEW(pipeline->arena, struct lottery);
    *lottery =
        (struct lottery){count, hash_stable((struct slice){(const char *)&seed, sizeof seed})};
    pipeline_append(pipeline, &type, sizeof(struct stage), CLEARS(SIZED),
                    (struct closure){lottery});
    return review_stage(pipeline,
                        (struct reviewer){{lottery}, .selects = true, hoard_placed, mark_winners});
}
