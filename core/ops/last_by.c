/* The last of each key are the first of the stream reversed. All three steps spill, and there is
 * little for them to do, as the workers first drop what is not among the last in its own batch. */
#include "core/base/hash.h"
#include "core/base/hash_map.h"
#include "core/ops/strategies.h"
#include "core/store/item.h"

#include <endian.h>

struct thinning_stage {
    struct keyed_stage base;
    uint64_t most;
};

static enum flow thin_out(struct sink *sink, struct batch *batch) {
    const struct slice *keys = key_each(sink, batch);
    bool *keep = ARENA_ARRAY(&batch->arena, bool, batch->count);
    struct hash_map seen;
    hash_map_init(&seen, sizeof(uint64_t));
    for (size_t i = batch->count; i-- > 0;)
        keep[i] = ++*(uint64_t *)hash_map_intern(&seen, keys[i], hash_bytes(keys[i])) <=
                  ((const struct thinning_stage *)sink->stage)->most;
    hash_map_release(&seen);
    batch_keep(batch, keep);
    return FLOW_CONTINUE;
}

static void key_for_reversing(void *local, struct batch *batch, struct slice *keys) {
    (void)local;
    uint64_t *ranks = ARENA_ARRAY(&batch->arena, uint64_t, batch->count);
    for (size_t i = 0; i < batch->count; i++) {
        ranks[i] = htobe64(~sequence_of(batch, i));
        keys[i] = (struct slice){(const char *)&ranks[i], sizeof *ranks};
    }
}

struct stage *last_by_stage(struct pipeline *pipeline, struct key_maker keys,
                            struct key_maker again, uint64_t most) {
    static const struct sink_type worker = {.accept = thin_out};
    static const struct stage_type type = {.kind = STAGE_STATELESS,
                                           .strategy = "keep the last of each key in a batch",
                                           .worker = &worker};
    struct thinning_stage *stage =
        pipeline_append(pipeline, &type, sizeof *stage, CLEARS(SIZED), keys.closure);
    stage->base.keys = keys.keys;
    stage->most = most;
    sorted_stage(pipeline, (struct key_maker){.keys = key_for_reversing})->explanation = "reverse";
    limit_by_stage(pipeline, again, most, NEVER);
    struct stage *last = sorted_stage(pipeline, (struct key_maker){.keys = key_for_reversing});
    last->explanation = "reverse again";
    return last;
}
