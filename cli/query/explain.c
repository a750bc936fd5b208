/* The plan is first described as a JSON tree, and the text is made from that, so they cannot
 * differ. */
#include "cli/query/explain.h"

#include <jansson.h>
#include <stdlib.h>

#include "cli/values/utf8.h"
#include "core/base/memory.h"

/* Takes the text over. */
static json_t *describe_text(struct buffer *text) {
    struct buffer harmless = {0};
    utf8_write_harmless(&harmless, buffer_slice(text));
    json_t *string = json_string(buffer_string(&harmless));
    buffer_release(&harmless);
    buffer_release(text);
    return string;
}

static json_t *describe_flags(flags_t flags) {
    static const enum flag order[] = {ORDERED, DISTINCT, SORTED, SIZED, SHORT_CIRCUIT};
    json_t *names = json_array();
    for (size_t i = 0; i < COUNT_OF(order); i++)
        if (flags_have(flags, order[i]))
            json_array_append_new(names, json_string(flag_name(order[i])));
    return names;
}

static void describe_search(struct buffer *out, const struct needle_choices *choices) {
    buffer_printf(out, "search whole blocks for %s", choices->count > 1 ? "the rarest of: " : "");
    for (size_t c = 0; c < choices->count; c++) {
        const struct needles *needles = choices->each[c];
        for (size_t i = 0; i < needles->count; i++) {
            const char *quote = needles->each[i].sets ? "/" : "\"";
            buffer_printf(out, "%s%s%.*s%s", i > 0 ? " or " : "", quote,
                          SLICE_ARGS(needles->each[i].text), quote);
        }
        buffer_printf(out, "%s%s", needles->or_highest ? " or what is not ASCII" : "",
                      c + 1 < choices->count ? "; " : "");
    }
}

static json_t *describe_source(const struct program *program, const struct input_settings *input) {
    uint64_t last = size_min(input->tail, program->pushdown.last);
    struct buffer strategy = {0};
    buffer_printf(&strategy, "%s", program->catalog->settings.follows ? "follow; " : "");
    if (last != ALL_RECORDS)
        buffer_printf(&strategy, "start at the last %ju lines, %s; ", (uintmax_t)last,
                      program->pushdown.shows_line_numbers ? "and count the others"
                                                           : "from a file's end");
    if (program->pushdown.search)
        describe_search(&strategy, &program->pushdown.search->choices);
    else if (program->pushdown.only_counts)
        buffer_printf(&strategy, "count the lines of whole blocks");
    else
        buffer_printf(&strategy, "%s",
                      input->json ? "find and check JSON values" : "cut blocks into lines");
    return json_pack("{ss so so}", "stage", "(read)", "flags",
                     describe_flags(program->pipeline.source_flags), "strategy",
                     describe_text(&strategy));
}

static json_t *describe_stage(const struct stage *stage) {
    struct buffer label = {0};
    buffer_append(&label, slice_of(stage->label));
    struct buffer strategy = {0};
    buffer_append(&strategy, slice_of(stage->removed       ? stage->removed
                                      : stage->explanation ? stage->explanation
                                                           : stage->type->strategy));
    if (!stage->removed && !stage->type->worker && stage->type->ordered)
        buffer_printf(&strategy, " (serial)");
    if (!stage->removed && stage->type->kind == STAGE_BARRIER && stage->demand != ALL_RECORDS)
        buffer_printf(&strategy, " (the top %ju)", (uintmax_t)stage->demand);
    return json_pack("{so so so sb}", "stage", describe_text(&label), "flags",
                     describe_flags(stage->combined), "strategy", describe_text(&strategy), "runs",
                     !stage->removed);
}

static json_t *describe_segment(const struct segment_plan *segment, json_t *stages) {
    static const char *const endings[] = {[STAGE_LAZY] = "streams on",
                                          [STAGE_SEQUENTIAL] = "ends in a step that has one state",
                                          [STAGE_BARRIER] = "ends in a barrier",
                                          [STAGE_RELAY] = "ends in a channel to a virtual thread",
                                          [STAGE_TERMINAL] = "ends the pipeline"};
    bool parallel = false;
    for (const struct stage *stage = segment->first; stage != stage_next(segment->last);
         stage = stage_next(stage))
        parallel |= stage->type->worker != NULL;
    return json_pack("{ss sb sb sb so}", "ending", endings[segment->last->type->kind], "parallel",
                     parallel, "in_order", segment->ordered && segment->last->type->ordered,
                     "may_stop_early", segment->short_circuit, "stages", stages);
}

static json_t *describe_plan(const struct program *program, const struct input_settings *input,
                             size_t threads) {
    json_t *segments = json_array();
    const struct stage *stage = program->pipeline.first;
    for (size_t i = 0; i < program->plan.count; i++) {
        const struct segment_plan *segment = &program->plan.segments[i];
        json_t *stages = json_array();
        for (; stage != segment->last->downstream; stage = stage->downstream)
            json_array_append_new(stages, describe_stage(stage));
        json_array_append_new(segments, describe_segment(segment, stages));
    }
    return json_pack("{si so so}", "threads", (int)threads, "source",
                     describe_source(program, input), "segments", segments);
}

static const char *text_at(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

/* Where the flags and the strategies start. A very long stage pushes its own on. */
struct layout {
    size_t flags, strategy;
};

static void pad_line(struct buffer *out, size_t line, size_t column) {
    size_t width = utf8_width(slice_after(buffer_slice(out), line));
    buffer_repeat(out, SLICE(" "), size_max(column, width + 2) - width);
}

static void write_flags(struct buffer *out, const json_t *stage) {
    const json_t *flags = json_object_get(stage, "flags");
    buffer_push(out, '[');
    for (size_t i = 0; i < json_array_size(flags); i++)
        buffer_printf(out, "%s%s", i > 0 ? " " : "", json_string_value(json_array_get(flags, i)));
    buffer_push(out, ']');
}

static struct layout measure(const json_t *segments) {
    enum { NARROWEST = 9, WIDEST_STAGE = 36, GAP = 2 };
    size_t stage_width = NARROWEST;
    size_t flags_width = NARROWEST;
    struct buffer flags = {0};
    for (size_t i = 0; i < json_array_size(segments); i++) {
        const json_t *stages = json_object_get(json_array_get(segments, i), "stages");
        for (size_t j = 0; j < json_array_size(stages); j++, flags.size = 0) {
            stage_width = size_max(
                stage_width, utf8_width(slice_of(text_at(json_array_get(stages, j), "stage"))));
            write_flags(&flags, json_array_get(stages, j));
            flags_width = size_max(flags_width, flags.size);
        }
    }
    buffer_release(&flags);
    size_t flags_column = GAP + size_min(stage_width, WIDEST_STAGE) + GAP;
    return (struct layout){flags_column, flags_column + flags_width + GAP};
}

static void write_stage(struct buffer *out, const json_t *stage, struct layout layout) {
    size_t line = out->size;
    buffer_printf(out, "  %s", text_at(stage, "stage"));
    pad_line(out, line, layout.flags);
    write_flags(out, stage);
    pad_line(out, line, layout.strategy);
    buffer_printf(out, "%s\n", text_at(stage, "strategy"));
}

static void write_plan(struct buffer *out, const json_t *plan, size_t threads) {
    const json_t *segments = json_object_get(plan, "segments");
    struct layout layout = measure(segments);
    buffer_printf(out, "source\n");
    write_stage(out, json_object_get(plan, "source"), layout);
    for (size_t i = 0; i < json_array_size(segments); i++) {
        const json_t *segment = json_array_get(segments, i);
        bool parallel = threads > 1 && json_is_true(json_object_get(segment, "parallel"));
        bool in_order = parallel && json_is_true(json_object_get(segment, "in_order"));
        buffer_printf(out, "segment %zu: %s%s; %s%s\n", i + 1, parallel ? "parallel" : "serial",
                      in_order ? ", then back in order" : "", text_at(segment, "ending"),
                      json_is_true(json_object_get(segment, "may_stop_early")) ? "; may stop early"
                                                                               : "");
        const json_t *stages = json_object_get(segment, "stages");
        for (size_t j = 0; j < json_array_size(stages); j++)
            write_stage(out, json_array_get(stages, j), layout);
    }
}

void explain_write(struct buffer *out, const struct program *program,
                   const struct input_settings *input, size_t threads, bool as_json) {
    json_set_alloc_funcs(memory_allocate, free);
    json_t *plan = describe_plan(program, input, threads);
    if (as_json) {
        char *json = json_dumps(plan, JSON_COMPACT);
        buffer_printf(out, "%s\n", json);
        free(json);
    } else {
        write_plan(out, plan, threads);
    }
    json_decref(plan);
}
