/* running: the workers evaluate, the ordered step adds each record to its key's state, and then the
 * workers write the results into the records. */
#include "cli/lang/batchwise.h"
#include "cli/stages/assigner.h"
#include "cli/summary/summaries.h"
#include "core/base/hash.h"
#include "core/base/hash_map.h"

struct running_code {
    struct group_code group;
    struct state_rules rules;
    struct code *assigner;
};

/* A key's state starts so, and the aggregates' slots follow. */
struct key_state {
    uint64_t count;
};

/* From the workers to the ordered step, and from that to the workers. */
struct work {
    struct sample **samples;
    struct value *results; /* by record, then by aggregate */
};

static void make_keys(void *local, struct batch *batch, struct slice *keys) {
    struct frame *frame = frame_start(local, batch);
    const struct group_code *code = (const struct group_code *)frame->code;
    batchwise_keys(frame, batchwise_evaluate_all(frame, code->keys, code->key_count),
                   code->key_count, keys);
}

static void *take_samples(void *local, struct batch *batch) {
    struct frame *frame = frame_start(local, batch);
    const struct group_code *code = (const struct group_code *)frame->code;
    struct work *work = ARENA_NEW(frame->arena, struct work);
    work->results = ARENA_ARRAY(frame->arena, struct value, batch->count * code->aggregate_count);
    work->samples = group_take_samples(frame);
    return work;
}

static void pack_state(void *local, void *state, struct buffer *packed, struct batch *scratch) {
    struct aggregation with = {.frame = group_frame(local, scratch)};
    const struct group_code *code = (const struct group_code *)with.frame->code;
    varint_append(packed, ((const struct key_state *)state)->count);
    for (const struct aggregate *each = code->aggregates;
         each < code->aggregates + code->aggregate_count; each++)
        if (each->aggregator)
            each->aggregator->pack(group_slot(state, each), packed, &with);
}

static void unpack_state(void *local, void *state, struct slice packed, struct arena *heap,
                         struct batch *scratch) {
    struct aggregation with = {.frame = group_frame(local, scratch), .heap = heap};
    const struct group_code *code = (const struct group_code *)with.frame->code;
    struct unpacker from = {packed};
    ((struct key_state *)state)->count = unpack_varint(&from);
    for (const struct aggregate *each = code->aggregates;
         each < code->aggregates + code->aggregate_count; each++)
        if (each->aggregator)
            each->aggregator->merge(group_slot(state, each), &from, &with);
}

static void add_record(struct frame *frame, struct key_state *state, struct sample *const *samples,
                       size_t index, struct value *results, struct arena *heap) {
    const struct group_code *code = (const struct group_code *)frame->code;
    struct aggregation with = {frame, heap, .sequence = state->count++};
    for (size_t i = 0; i < code->aggregate_count; i++) {
        const struct aggregate *each = &code->aggregates[i];
        const struct aggregator *aggregator = each->aggregator;
        void *slot = group_slot(state, each);
        const struct sample *sample = &samples[each->argument][index];
        if (aggregator && !each->is_previous && group_accepts(aggregator, sample))
            aggregator->add(slot, sample, &with);
        results[i] =
            aggregator ? aggregator->result(slot, &with) : value_of_integer((int64_t)state->count);
        /* The slot's bytes are about to be used again. */
        if (aggregator && aggregator->input == TAKES_VALUE)
            results[i] = value_of_spelled(value_spelling(results[i]),
                                          arena_copy(frame->arena, frame_text(frame, results[i])),
                                          frame->arena);
        if (aggregator && each->is_previous)
            aggregator->add(slot, sample, &with);
    }
}

static void add_records(void *local, struct batch *batch, void *const *states, void *prepared,
                        struct arena *heap) {
    struct frame *frame = frame_start(local, batch);
    const struct work *work = prepared;
    size_t width = ((const struct group_code *)frame->code)->aggregate_count;
    for (size_t i = 0; frame_at(frame, i); i++)
        add_record(frame, states[i], work->samples, i, work->results + i * width, heap);
}

static void assign_results(void *local, struct batch *batch) {
    struct frame *frame = frame_start(local, batch);
    const struct group_code *code = assigner_details(frame);
    const struct work *work = batch->handover;
    for (size_t i = 0; work && frame_at(frame, i); i++)
        assigner_apply(frame, work->results + i * code->aggregate_count);
}

static void lower_running(const struct node *node, struct pipeline *pipeline) {
    const struct running_code *running = node->closure.code;
    struct per_key how = {
        .keys = {node->closure, make_keys},
        .rules = running->rules,
        .prepare = take_samples,
        .update = add_records,
        .finish = {frame_closure(running->assigner, EFFECTS_VISIBLE), assign_results}};
    per_key_stage(pipeline, how)->explanation = "set the fields";
}

static struct slice take_running_aggregate(struct builder *builder, struct group_code *code) {
    builder_need_more(builder);
    struct expr *call = parse_expression(&builder->parser);
    bool is_previous = call->kind == EXPR_CALL && slice_equal(call->name, SLICE("prev"));
    struct slice name = summary_add_aggregate(
        builder, code, call, is_previous ? aggregator_find(SLICE("last"), &(unsigned){0}) : NULL);
    struct aggregate *added = &code->aggregates[code->aggregate_count - 1];
    added->is_previous = is_previous;
    if (added->is_share || (added->aggregator && (added->aggregator->write_tally ||
                                                  strcmp(added->aggregator->name, "collect") == 0)))
        script_fail(
            builder->script, call->place,
            "this needs all of a group; 'running' has count, sum, avg, stddev, min, max, first and prev");
    return parser_accept(&builder->parser, "as") ? parse_name(&builder->parser) : name;
}

static void build_running(struct builder *builder) {
    struct stage_option options[] = {{"within", NULL}, {0}};
    struct running_code *running = builder_code(builder, sizeof *running);
    struct group_code *code = &running->group;
    struct row_names names = {0};
    builder_leading_options(builder, options);
    do
        row_names_add(&names, take_running_aggregate(builder, code), builder->arena);
    while (parser_accept(&builder->parser, ","));
    builder_options(builder, options);
    for (bool more = parser_accept(&builder->parser, "by"); more;
         more = parser_accept(&builder->parser, ","))
        ARENA_PUSH(builder->arena, code->keys, code->key_count,
                   summary_add_expr(builder, code, builder_value(builder)));
    builder_options(builder, options);
    running->rules = (struct state_rules){.size = sizeof(struct key_state),
                                          .span = builder_span(builder, options[0].value, NEVER),
                                          .renews = true,
                                          .pack = pack_state,
                                          .unpack = unpack_state};
    for (struct aggregate *each = code->aggregates; each < code->aggregates + code->aggregate_count;
         each++) {
        each->offset = running->rules.size;
        running->rules.size += each->aggregator ? each->aggregator->size : 0;
    }
    running->assigner = assigner_make(builder, names, false);
    assigner_attach(running->assigner, code);
    builder_describe(builder, lower_running, frame_closure(&code->code, EFFECTS_VISIBLE),
                     ACROSS_RECORDS);
}

const struct stage_row stage_running = {
    .name = "running",
    .build = build_running,
    .usage = "running AGGREGATE [as NAME], ... [by KEY, ...] [within=D]",
    .summary =
        "gives each record the aggregates of its key so far; prev(x) is x in the key's previous record",
    .example = "running count as n, prev(lineno) as before by $1 | map $1, .n, .before",
    .purpose = TO_SUM_UP,
};
