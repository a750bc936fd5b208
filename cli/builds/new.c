/* new: the baseline's records come first, and each is one copy of its key that is not news. */
#include "cli/builds/steady.h"
#include "cli/logs/bare_line.h"
#include "cli/plan/builder.h"

struct new_code {
    struct code code;
    struct hoard *baseline;
    bool is_baseline;
};

static void make_keys(void *local, struct batch *batch, struct slice *keys) {
    struct frame *frame = frame_start(local, batch);
    frame->recogniser.arena = frame->arena;
    for (size_t i = 0; frame_at(frame, i); i++) {
        if (frame->record->origin == PRELUDE_ORIGIN)
            buffer_append(&frame->keys, record_text(frame->record));
        else
            steady_write(&frame->keys, &frame->recogniser, record_text(frame->record));
        keys[i].size = frame->keys.size;
    }
    frame_cut_keys(frame, keys, batch->count);
}

static void become_keys(void *local, struct batch *batch) {
    struct slice *keys = ARENA_ARRAY(&batch->arena, struct slice, batch->count);
    make_keys(local, batch, keys);
    for (size_t i = 0; i < batch->count; i++)
        batch->records[i] = record_of(keys[i], NO_ORIGIN);
}

/* Starts as whether each record could be news, and ends as whether it is. */
static void *prepare(void *local, struct batch *batch) {
    (void)local;
    bool *is_news = ARENA_ARRAY(&batch->arena, bool, batch->count);
    for (size_t i = 0; i < batch->count; i++) {
        struct slice text = record_text(&batch->records[i]);
        is_news[i] = batch->records[i].origin != PRELUDE_ORIGIN &&
                     ascii_trim(line_clean(text, &batch->arena)).size > 0;
    }
    return is_news;
}

static void update(void *local, struct batch *batch, struct keyed_states some, void *work) {
    (void)local;
    bool *is_news = work;
    for (size_t i = 0; i < some.count; i++) {
        uint64_t *copies = some.states[i];
        if (batch->records[some.indexes[i]].origin == PRELUDE_ORIGIN) {
            ++*copies;
        } else if (*copies > 0) {
            --*copies;
            is_news[some.indexes[i]] = false;
        }
    }
}

static void keep_news(void *local, struct batch *batch) {
    (void)local;
    if (batch->handover)
        batch_keep(batch, batch->handover);
}

static void lower_new(const struct node *node, struct pipeline *pipeline) {
    const struct new_code *code = node->closure.code;
    if (code->is_baseline) {
        map_stage(pipeline, (struct mapper){node->closure, become_keys});
        return;
    }
    prelude_stage(pipeline, code->baseline);
    per_key_stage(pipeline, (struct per_key){{node->closure, make_keys},
                                             {sizeof(uint64_t), NEVER},
                                             prepare,
                                             update,
                                             {.apply = keep_news}})
        ->explanation = "keep what the baseline has no copy left of";
}

static void build_new(struct builder *builder) {
    struct new_code *code = builder_code(builder, sizeof *code);
    code->baseline = builder_take_baseline(builder);
    code->is_baseline = builder->settings->is_baseline;
    if (!code->baseline)
        script_fail(builder->script, builder->name, "%s",
                    builder->settings->has_baseline
                        ? "an earlier stage already compares with the baseline, and only one can"
                        : "this needs something to compare with; add --baseline FILE");
    builder_show_text(builder);
    builder_describe(builder, lower_new, frame_closure(&code->code, EFFECTS_NONE),
                     ACROSS_RECORDS | RUNS_ONCE_ONLY);
}

const struct stage_row stage_new = {
    .name = "new",
    .build = build_new,
    .usage = "new",
    .summary =
        "keeps the records that --baseline lacks, whatever their times, ids and line numbers",
    .example = "filter level >= \"warn\" | new | none",
    .purpose = TO_EXPLAIN,
};
