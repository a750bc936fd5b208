/* patterns: records are grouped by the shapes of their messages, the shapes that are alike become
 * patterns, and the groups are grouped again by those.
 *
 * The shapes come in order, those with equally many words together. They are compared within lots
 * of a fixed size, which bounds the memory and is the same however the input was cut. */
#include "cli/summary/patterns.h"
#include "cli/formats/quoted.h"
#include "cli/lang/log_names.h"
#include "cli/logs/exceptions.h"
#include "cli/logs/generalise.h"
#include "cli/logs/outline.h"
#include "cli/logs/route.h"
#include "cli/summary/summaries.h"
#include "cli/values/cursor.h"

enum { LOT_SHAPES = 8192, LOT_BYTES = 1 << 20, EXCEPTION_END = 0x1f };

/* In place of a number of words, for a shape that is a pattern as it stands. */
enum { IS_REQUEST = 1 };

struct patterns_code {
    struct group_code group;
    struct pattern_source source;
};

static struct slice thrown_in(struct frame *frame, struct pattern_source source,
                              struct slice message) {
    if (!source.exception)
        return empty_slice;
    if (!source.is_whole_message) {
        struct value thrown = expr_evaluate(source.exception, frame);
        return thrown.kind == VALUE_TEXT ? value_bytes(thrown) : empty_slice;
    }
    frame->recogniser.arena = frame->arena;
    return exception_of_entry(&frame->recogniser, record_text(frame->record), message);
}

/* A key is the number of words, any exception and its end, the shape and LF. */
void pattern_write_key(struct frame *frame, struct pattern_source source, struct value value) {
    struct slice message = value_is_absent(value) ? empty_slice : frame_text(frame, value);
    size_t begin = frame->keys.size;
    buffer_push(&frame->keys, IS_REQUEST);
    if (route_write_request(&frame->keys, message)) {
        buffer_push(&frame->keys, '\n');
        return;
    }
    struct slice thrown = thrown_in(frame, source, message);
    if (thrown.size > 0 && count_while(thrown, ascii_is_visible) == thrown.size) {
        buffer_append(&frame->keys, thrown);
        buffer_push(&frame->keys, EXCEPTION_END);
    }
    size_t words = outline_write(&frame->keys, message);
    frame->keys.bytes[begin] = (char)(' ' + words);
    buffer_push(&frame->keys, '\n');
}

static void write_shape_key(struct frame *frame, struct value message) {
    pattern_write_key(frame, ((const struct patterns_code *)frame->code)->source, message);
}

struct merging_code {
    struct code code;
    size_t outer_keys;
};

struct held_part {
    size_t shape;
    struct slice tail, packed; /* what the key has after the shape, and the state */
};

struct lot {
    struct arena arena;
    char words;
    struct slice exception; /* of all its shapes */
    struct slice last_key;
    struct slice *shapes;
    size_t shape_count, bytes;
    struct held_part *parts;
    size_t part_count;
};

static void release_lot(void *local) {
    arena_release(&((struct lot *)local)->arena);
}

static void emit_lot(struct frame *frame, struct lot *lot) {
    if (lot->words != IS_REQUEST)
        outlines_generalise(lot->shapes, lot->shape_count, &lot->arena);
    for (size_t i = 0; i < lot->part_count; i++) {
        const struct held_part *part = &lot->parts[i];
        struct slice pattern = lot->shapes[part->shape];
        if (lot->exception.size > 0 &&
            !memmem(pattern.bytes, pattern.size, lot->exception.bytes, lot->exception.size))
            pattern = slice_of(arena_printf(frame->arena, "%.*s (%.*s)", SLICE_ARGS(pattern),
                                            SLICE_ARGS(lot->exception)));
        struct unpacker tail = {part->tail};
        for (size_t key = 0; key < ((const struct merging_code *)frame->code)->outer_keys; key++)
            frame_write_key(frame, &frame->scratch, frame_take_key(frame, &tail, SPELLED_TEXT));
        frame_write_key(frame, &frame->scratch, value_of_text(pattern));
        buffer_append(&frame->scratch, tail.rest);
        struct record record = record_of(frame_take(frame, 0), NO_ORIGIN);
        record_set_extra(&record, arena_copy(frame->arena, part->packed));
        batch_append(frame->batch, record);
    }
    arena_release(&lot->arena);
    *lot = (struct lot){0};
}

static void gather_shapes(void *local, struct batch *batch) {
    struct frame *frame = frame_start(local, batch);
    struct lot *lot = frame->local;
    for (struct rewrite rewrite = rewrite_begin(batch); frame_rewrite(frame, &rewrite);) {
        struct slice tail = record_text(frame->record);
        struct slice key = take_until(&tail, '\n');
        if (key.size == 0)
            continue;
        struct slice shape = slice_after(key, 1);
        struct slice exception = slice_first(shape, count_while(shape, ascii_is_visible));
        exception.size = byte_at(shape, exception.size) == EXCEPTION_END ? exception.size : 0;
        shape = slice_after(shape, exception.size + (exception.size > 0));
        bool is_new = lot->shape_count == 0 || !slice_equal(key, lot->last_key);
        if (is_new && (key.bytes[0] != lot->words ||
                       (lot->shape_count > 0 && !slice_equal(exception, lot->exception)) ||
                       lot->shape_count == LOT_SHAPES || lot->bytes > LOT_BYTES))
            emit_lot(frame, lot);
        if (is_new) {
            lot->last_key = arena_copy(&lot->arena, key);
            ARENA_PUSH(&lot->arena, lot->shapes, lot->shape_count, arena_copy(&lot->arena, shape));
            lot->exception = arena_copy(&lot->arena, exception);
            lot->words = key.bytes[0];
            lot->bytes += key.size;
        }
        struct held_part part = {lot->shape_count - 1, arena_copy(&lot->arena, tail),
                                 arena_copy(&lot->arena, record_extra(frame->record))};
        ARENA_PUSH(&lot->arena, lot->parts, lot->part_count, part);
    }
}

static void end_shapes(void *local, struct batch *batch) {
    struct frame *frame = frame_start(local, batch);
    emit_lot(frame, frame->local);
}

void patterns_stage(struct pipeline *pipeline, const struct code *code, size_t outer_keys) {
    struct merging_code *merging = ARENA_NEW(pipeline->arena, struct merging_code);
    *merging = (struct merging_code){
        {code->scope, code->shape, .local_size = sizeof(struct lot), .release_local = release_lot},
        outer_keys};
    sequential_stage(pipeline,
                     (struct mapper){frame_closure(&merging->code, EFFECTS_NONE), gather_shapes},
                     end_shapes)
        ->explanation = "make patterns of the shapes that are alike";
}

static void lower_patterns(const struct node *node, struct pipeline *pipeline) {
    struct group_code *code = node->closure.code;
    if (!summary_lower_first(node, pipeline))
        return;
    patterns_stage(pipeline, &code->code, code->outer_keys);
    group_stage(pipeline, grouping_of(code, ALL_RECORDS), GROUP_FROM_STATES);
}

static const struct expr *add_text(struct builder *builder, struct code *code, struct expr *expr) {
    if (expr->reads_text)
        builder_show_text(builder);
    builder_add_expr(builder, code, expr);
    return expr;
}

struct pattern_source pattern_source_of_entries(struct builder *builder, struct code *code) {
    struct compiler *compiler = &builder->compiler;
    struct pattern_source source = {
        add_text(builder, code, compile_log_name(compiler, ROLE_MESSAGE, builder->name, false))};
    source.is_whole_message = expr_is_entry_message(source.message);
    if (builder->settings->reads_entries)
        source.exception =
            add_text(builder, code,
                     compile_value(compiler, expr_make_call(builder->script, "exception", NULL,
                                                            builder->name)));
    return source;
}

static void build_patterns(struct builder *builder) {
    struct parser *parser = &builder->parser;
    struct patterns_code *patterns = builder_code(builder, sizeof *patterns);
    struct group_code *code = &patterns->group;
    summary_add_count(builder, code);
    for (bool more = !builder_at_end(builder) && !token_is(parser->token, "from") &&
                     !token_is(parser->token, "by");
         more; more = parser_accept(parser, ","))
        row_names_add(&code->maker.row, summary_take_aggregate(builder, code), builder->arena);
    struct row_names aggregates = code->maker.row;
    code->maker.row = (struct row_names){0};
    if (parser_accept(parser, "by"))
        summary_take_keys(builder, code);
    if (parser_accept(parser, "from"))
        patterns->source.message = add_text(builder, &code->code, builder_value(builder));
    else
        patterns->source = pattern_source_of_entries(builder, &code->code);
    if (code->key_count == 0 && parser_accept(parser, "by"))
        summary_take_keys(builder, code);
    code->outer_keys = code->key_count;
    row_names_add(&code->maker.row, SLICE("pattern"), builder->arena);
    for (size_t i = 0; i < aggregates.count; i++)
        row_names_add(&code->maker.row, aggregates.names[i], builder->arena);
    ARENA_PUSH(builder->arena, code->keys, code->key_count,
               (struct expr *)patterns->source.message);
    code->write_key = write_shape_key;
    code->subject = patterns->source.message;
    code->commonest_first = true;
    summary_refuse_order_in_states(builder, code);
    summary_describe(builder, lower_patterns, code);
}

const struct stage_row stage_patterns = {
    .name = "patterns",
    .build = build_patterns,
    .usage = "patterns [AGGREGATE [as NAME], ...] [from EXPR] [by KEY, ...]",
    .summary = "finds the kinds of message, with <*> for what varies, and counts them",
    .example = "filter level >= \"warn\" | patterns min(time), max(time)",
    .purpose = TO_SUM_UP,
};
