/* running: the workers evaluate, the ordered step adds each record to its key's state, and then the
 * workers write the results into the records.
 *
 * A table cannot forget one key, so for within= there are two. Each span the older is dropped, and
 * a key that comes again before that moves to the newer. */
#include "cli/lang/batchwise.h"
#include "cli/stages/assigner.h"
#include "cli/summary/summaries.h"
#include "core/base/hash.h"
#include "core/base/hash_map.h"

struct running_code {
    struct group_code group;
    size_t state_size;
    int64_t span;
    const char *label;
};

struct key_state {
    uint64_t count;
    int64_t seen;
};

struct generation {
    struct hash_map states;
    struct arena heap;
};

struct runner {
    struct generation newer, older;
    int64_t turned;
    uint64_t sequence;
    struct buffer packed;
};

/* From the workers to the ordered step, and from that to the next stage. */
struct handover {
    struct slice *keys;
    uint64_t *hashes;
    struct sample **samples;
    struct value *results; /* by record, then by aggregate */
};

static void release_generation(struct generation *generation) {
    hash_map_release(&generation->states);
    arena_release(&generation->heap);
}

static void release_runner(void *local) {
    struct runner *runner = local;
    release_generation(&runner->newer);
    release_generation(&runner->older);
    buffer_release(&runner->packed);
}

static void evaluate_records(void *local, struct batch *batch) {
    struct frame *frame = frame_start(local, batch);
    const struct group_code *code = (const struct group_code *)frame->code;
    struct handover *work = batch->handover = ARENA_NEW(frame->arena, struct handover);
    work->keys = ARENA_ARRAY(frame->arena, struct slice, batch->count);
    work->hashes = ARENA_ARRAY(frame->arena, uint64_t, batch->count);
    work->results = ARENA_ARRAY(frame->arena, struct value, batch->count * code->aggregate_count);
    batchwise_keys(frame, batchwise_evaluate_all(frame, code->keys, code->key_count),
                   code->key_count, work->keys);
    work->samples = group_take_samples(frame);
    hash_each(work->keys, batch->count, work->hashes);
}

static void move_state(struct frame *frame, struct key_state *from, struct key_state *to) {
    const struct group_code *code = (const struct group_code *)frame->code;
    struct runner *runner = frame->local;
    struct aggregation with = {.frame = frame, .heap = &runner->newer.heap};
    *to = *from;
    for (const struct aggregate *each = code->aggregates;
         each < code->aggregates + code->aggregate_count; each++) {
        if (!each->aggregator)
            continue;
        runner->packed.size = 0;
        each->aggregator->pack((char *)from + each->offset, &runner->packed, &with);
        each->aggregator->merge((char *)to + each->offset,
                                &(struct unpacker){buffer_slice(&runner->packed)}, &with);
    }
}

static void refresh(struct frame *frame, struct key_state *state, struct slice key, uint64_t hash,
                    int64_t now) {
    const struct running_code *code = (const struct running_code *)frame->code;
    struct key_state *old =
        state->count > 0 ? NULL
                         : hash_map_find(&((struct runner *)frame->local)->older.states, key, hash);
    if (old && now - old->seen < code->span)
        move_state(frame, old, state);
    state->seen = now;
}

static void add_record(struct frame *frame, struct key_state *state, struct sample *const *samples,
                       size_t index, struct value *results) {
    const struct group_code *code = (const struct group_code *)frame->code;
    struct runner *runner = frame->local;
    struct aggregation with = {frame, &runner->newer.heap, runner->sequence++};
    state->count++;
    for (size_t i = 0; i < code->aggregate_count; i++) {
        const struct aggregate *each = &code->aggregates[i];
        const struct aggregator *aggregator = each->aggregator;
        void *slot = (char *)state + each->offset;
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

static size_t footprint(const struct generation *generation) {
    return hash_map_footprint(&generation->states) + generation->heap.footprint;
}

static void turn_generations(struct runner *runner, const struct running_code *code, int64_t now) {
    if (runner->newer.states.value_size > 0 && now - runner->turned < code->span)
        return;
    release_generation(&runner->older);
    runner->older = runner->newer;
    runner->newer = (struct generation){0};
    hash_map_init(&runner->newer.states, code->state_size);
    runner->turned = now;
}

static void add_records(void *local, struct batch *batch, size_t memory) {
    struct frame *frame = frame_start(local, batch);
    const struct running_code *code = (const struct running_code *)frame->code;
    struct runner *runner = frame->local;
    const struct handover *work = batch->handover;
    int64_t now = clock_now(&monotonic_clock);
    turn_generations(runner, code, now);
    void **states = ARENA_ARRAY(frame->arena, void *, batch->count);
    hash_map_look_up_each(&runner->newer.states, work->keys, work->hashes, batch->count, true,
                          states);
    for (size_t i = 0; frame_at(frame, i); i++) {
        if (code->span != NEVER)
            refresh(frame, states[i], work->keys[i], work->hashes[i], now);
        add_record(frame, states[i], work->samples, i,
                   work->results + i * code->group.aggregate_count);
    }
    if (footprint(&runner->newer) + footprint(&runner->older) > memory && !batch_failed(batch))
        batch_fail(
            batch, batch->count, NO_ORIGIN,
            "'%s' needs more than the memory budget; have it forget quiet keys with within=, or raise --memory",
            code->label);
}

static void assign_results(void *local, struct batch *batch) {
    struct frame *frame = frame_start(local, batch);
    const struct group_code *code = assigner_details(frame);
    for (size_t i = 0; frame_at(frame, i); i++)
        assigner_apply(frame, ((const struct handover *)batch->handover)->results +
                                  i * code->aggregate_count);
}

static void lower_running(const struct node *node, struct pipeline *pipeline) {
    ((struct running_code *)node->closure.code)->label = node->label;
    stepwise_stage(pipeline, (struct steps){node->closure, evaluate_records, add_records});
    map_stage(pipeline,
              (struct mapper){frame_closure((struct code *)node->details, EFFECTS_VISIBLE),
                              assign_results})
        ->explanation = "set the fields";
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
    running->span = builder_span(builder, options[0].value, NEVER);
    running->state_size = sizeof(struct key_state);
    for (struct aggregate *each = code->aggregates; each < code->aggregates + code->aggregate_count;
         each++) {
        each->offset = running->state_size;
        running->state_size += each->aggregator ? each->aggregator->size : 0;
    }
    code->code.local_size = sizeof(struct runner);
    code->code.release_local = release_runner;
    struct code *assigner = assigner_make(builder, names, false);
    assigner_attach(assigner, code);
    builder_describe(builder, lower_running, frame_closure(&code->code, EFFECTS_VISIBLE),
                     ACROSS_RECORDS)
        ->details = assigner;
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
