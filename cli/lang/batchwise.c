/* The commonest terms have loops of their own, with no call for the usual record. They leave any
 * other to the term's own evaluator, so that no rule of the language is stated here. */
#include "cli/lang/batchwise.h"

#include "cli/formats/columns.h"
#include "cli/lang/functions.h"
#include "cli/lang/log_names.h"
#include "cli/lang/operators.h"
#include "cli/lang/paths.h"
#include "cli/logs/iso_header.h"
#include "core/base/scan.h"
#include "core/base/short_key.h"

/* Each kind of loop fills `values`, and may stop once the frame has failed. */
typedef void loop_fn(struct frame *frame, const struct expr *expr, struct value *values);

static void fill(struct frame *frame, const struct expr *expr, struct value *values);

static struct value evaluate_at(struct frame *frame, const struct expr *expr, size_t index) {
    return frame_at(frame, index) ? expr_evaluate(expr, frame) : MISSING;
}

static void each_record(struct frame *frame, const struct expr *expr, struct value *values) {
    bool needs_fields = expr_always_reads_field(expr);
    for (size_t i = 0, tried = 0; frame_at(frame, i); i++) {
        if (needs_fields)
            frame_has_json_slots(frame, &tried);
        values[i] = expr_evaluate(expr, frame);
    }
}

static void each_line(struct frame *frame, const struct expr *expr, struct value *values) {
    (void)expr;
    const struct record *records = frame->batch->records;
    for (size_t i = 0, count = frame->batch->count; i < count; i++)
        values[i] = value_of_text(record_text(&records[i]));
}

/* Returns how many records it took to find what the expression reads, which has to be noted. */
static size_t until_found(struct frame *frame, const struct expr *expr, struct value *values) {
    size_t i = 0;
    for (; !frame->uses[expr->use->index].found && frame_at(frame, i); i++)
        values[i] = expr_evaluate(expr, frame);
    return frame->failed ? frame->batch->count : i;
}

static void each_word(struct frame *frame, const struct expr *expr, struct value *values) {
    const struct record *records = frame->batch->records;
    size_t index = (size_t)expr->operands[0]->constant.integer - 1;
    size_t count = frame->batch->count;
    size_t i = until_found(frame, expr, values);
    for (struct slice word;
         index == 0 && i < count && (word = column_short_word(record_text(&records[i]))).size > 0;
         i++)
        values[i] = value_of_text(word);
    for (; i < count; i++) {
        struct slice word = scan.word(record_text(&records[i]), index);
        values[i] = word.size > 0 ? value_of_text(word) : MISSING;
    }
}

static void each_field(struct frame *frame, const struct expr *expr, struct value *values) {
    const struct record *records = frame->batch->records;
    const struct field_use use = *expr->use;
    size_t tried = 0;
    for (size_t i = until_found(frame, expr, values), count = frame->batch->count; i < count; i++) {
        if (records[i].extra_size == 0 && frame_at(frame, i) &&
            !frame_has_json_slots(frame, &tried))
            frame_need_fields(frame, true);
        const struct field_slot *slot = fields_slot(&records[i], &use.shape->wanted, use.slot);
        values[i] =
            slot ? fields_value_in(&records[i], slot, frame->arena) : evaluate_at(frame, expr, i);
    }
}

static void each_level(struct frame *frame, const struct expr *expr, struct value *values) {
    const struct record *records = frame->batch->records;
    for (size_t i = until_found(frame, expr, values), count = frame->batch->count; i < count; i++) {
        struct slice text = record_text(&records[i]);
        enum level level = iso_header_level_of(text);
        values[i] = level && frame_is_one_draft(frame, text) ? value_of_level(level)
                                                             : evaluate_at(frame, expr, i);
    }
}

static void each_comparison_with_number(struct frame *frame, const struct expr *expr,
                                        struct value *values) {
    const struct number *limit = expr->prepared;
    bool is_whole = limit->kind == NUMBER_INTEGER;
    const int64_t whole = limit->integer;
    const unsigned outcomes = expr->outcomes;
    fill(frame, expr->operands[0], values);
    for (size_t i = 0, count = frame->batch->count; i < count; i++) {
        uint32_t integer = 0;
        bool has_digits = values[i].kind == VALUE_TEXT || values[i].kind == VALUE_NUMERAL;
        if (is_whole && has_digits && number_read_few_digits(value_bytes(values[i]), &integer))
            values[i] = value_of_boolean(outcomes >> ((integer >= whole) + (integer > whole)) & 1);
        else if (frame_at(frame, i))
            values[i] = value_of_boolean(compare_with_number(frame, expr, values[i]));
    }
}

static void each_comparison(struct frame *frame, const struct expr *expr, struct value *values) {
    fill(frame, expr->operands[0], values);
    unsigned known = 0; /* these two have a bit for each level */
    unsigned holding = 0;
    for (size_t i = 0; frame_at(frame, i); i++) {
        unsigned level = values[i].kind == VALUE_LEVEL ? 1U << values[i].integer : 0;
        if (known & level) {
            values[i] = value_of_boolean(holding & level);
            continue;
        }
        size_t notes = frame->batch->note_count;
        values[i] =
            value_of_boolean(compare_values(frame, expr, values[i], expr->operands[1]->constant));
        known |= frame->batch->note_count == notes ? level : 0;
        holding |= values[i].integer ? level : 0;
    }
}

/* For `and` and `or`, whose first operand every record evaluates. */
static void each_junction(struct frame *frame, const struct expr *expr, struct value *values) {
    bool decisive = expr->evaluate == evaluate_or;
    fill(frame, expr->operands[0], values);
    for (size_t i = 0; frame_at(frame, i); i++) {
        bool is_decided =
            value_is_true(values[i]) == decisive || any_operand_is(expr, 1, frame, decisive);
        values[i] = value_of_boolean(is_decided == decisive);
    }
}

static void each_negation(struct frame *frame, const struct expr *expr, struct value *values) {
    fill(frame, expr->operands[0], values);
    for (size_t i = 0, count = frame->batch->count; i < count; i++)
        values[i] = value_of_boolean(!value_is_true(values[i]));
}

/* What a search has shown of a part of the block. */
struct stretch {
    struct slice clear; /* it has no needle */
    struct slice line;  /* that comes next, and may have one */
    bool is_sure;       /* the condition holds for any text with all of that line */
};

/* Goes through the records from `i` on, and returns the first that lies past the stretch. */
static size_t test_stretch(struct frame *frame, const struct expr *expr, struct value *values,
                           size_t i, struct stretch known) {
    struct slice later =
        slice_between(slice_end(known.line), slice_end(buffer_slice(&frame->batch->block)));
    for (; i < frame->batch->count; i++) {
        struct slice text = record_text(&frame->batch->records[i]);
        if (slice_is_within(text, known.clear))
            values[i] = value_of_boolean(false);
        else if (text.size > 0 && slice_is_within(text, later))
            break;
        else if (known.is_sure && slice_is_within(known.line, text))
            values[i] = value_of_boolean(true);
        else
            values[i] = evaluate_at(frame, expr, i);
    }
    return i;
}

/* One search of the block spares the test of each line. If it cannot settle the lines that it
 * finds, it is given up where those are many. */
static void each_search(struct frame *frame, const struct expr *expr, struct value *values) {
    struct slice block = buffer_slice(&frame->batch->block);
    struct line_scan walk = {block, '\n', search_needles(expr->search, block)};
    bool is_sure = expr->search->choices.exact && !needles_have_byte(walk.needles, '\n');
    bool seeks_cr = needles_have_byte(walk.needles, '\r');
    struct line_span spans[SCAN_SPANS];
    const char *from = block.bytes;
    size_t i = 0;
    for (size_t found; (is_sure || !walk.is_dense) && (found = scan.lines(&walk, spans)) > 0;) {
        is_sure &= !walk.is_in_doubt;
        for (const struct line_span *span = spans; span < spans + found; span++) {
            struct slice line = {block.bytes + span->begin, span->end - span->begin};
            line.size -= !seeks_cr && slice_ends(line, SLICE("\r")); /* a record has lost it */
            i = test_stretch(frame, expr, values, i,
                             (struct stretch){slice_between(from, line.bytes), line, is_sure});
            from = block.bytes + span->end + 1;
        }
    }
    struct slice rest = slice_after(block, walk.line_begin);
    test_stretch(frame, expr, values, i, (struct stretch){slice_between(from, rest.bytes), rest});
}

/* A record that is part of a line may have a needle at its own start. */
static bool is_worth_a_search(const struct frame *frame, const struct expr *expr) {
    if (!expr->search || frame->batch->has_only_hits || frame_dense_block(frame).size == 0)
        return false;
    for (size_t i = 0; i < expr->search->choices.count; i++)
        if (expr->search->choices.each[i]->at_line_start)
            return false;
    return true;
}

static bool is_same_value(struct value a, struct value b) {
    if (a.kind != b.kind)
        return false;
    return a.kind == VALUE_TEXT || a.kind == VALUE_NUMERAL
               ? keys_equal(value_bytes(a), value_bytes(b))
               : a.kind == VALUE_TIME && a.integer == b.integer && a.size == b.size;
}

/* Neighbours in a log often have the same time or name, and then the same result. A call that
 * raised a note has to be made again, to raise it again. */
static void each_call(struct frame *frame, const struct expr *expr, struct value *values) {
    fill(frame, expr->operands[0], values);
    struct value known = MISSING;
    for (size_t i = 0; frame_at(frame, i); i++) {
        if (is_same_value(values[i], known)) {
            values[i] = values[i - 1];
            continue;
        }
        size_t notes = frame->batch->note_count;
        known = values[i];
        values[i] = call_with_first(expr, frame, known);
        known = frame->batch->note_count == notes ? known : MISSING;
    }
}

static bool only_first_varies(const struct expr *expr) {
    bool others_are_constant = true;
    for (size_t i = 1; i < expr->count; i++)
        others_are_constant &= expr->operands[i]->is_constant;
    return expr->count > 0 && others_are_constant;
}

static loop_fn *loop_for(const struct expr *expr) {
    if (expr->evaluate == evaluate_line)
        return each_line;
    if (expr->evaluate == evaluate_word)
        return each_word;
    if (expr->evaluate == evaluate_field && expr->use->slot != NO_SLOT)
        return each_field;
    if (expr->evaluate == evaluate_level && !expr->prepared)
        return each_level;
    if (expr->evaluate == evaluate_compare_number)
        return each_comparison_with_number;
    if (expr->evaluate == evaluate_compare && only_first_varies(expr))
        return each_comparison;
    if (expr->evaluate == evaluate_not)
        return each_negation;
    if (expr->evaluate == evaluate_and || expr->evaluate == evaluate_or)
        return each_junction;
    if (expr->evaluate == evaluate_call && only_first_varies(expr) &&
        !(expr->function->traits & VARIES))
        return each_call;
    return each_record;
}

static void fill(struct frame *frame, const struct expr *expr, struct value *values) {
    (is_worth_a_search(frame, expr) ? each_search : loop_for(expr))(frame, expr, values);
    frame_next_pass(frame);
}

struct value *batchwise_evaluate(struct frame *frame, const struct expr *expr) {
    struct value *values = ARENA_ARRAY(frame->arena, struct value, frame->batch->count);
    fill(frame, expr, values);
    return values;
}

struct value **batchwise_evaluate_all(struct frame *frame, struct expr *const *exprs,
                                      size_t count) {
    struct value **columns = ARENA_ARRAY(frame->arena, struct value *, count);
    for (size_t i = 0; i < count; i++)
        columns[i] = batchwise_evaluate(frame, exprs[i]);
    return columns;
}

void batchwise_keys(struct frame *frame, struct value *const *columns, size_t width,
                    struct slice *keys) {
    size_t count = frame->batch->count;
    size_t room = 0;
    for (size_t column = 0; column < width; column++) {
        for (size_t i = 0; i < count; i++) {
            struct value *value = &columns[column][i];
            if (value->kind > VALUE_NULL && value->kind != VALUE_TEXT && frame_at(frame, i))
                *value = value_of_text(frame_text(frame, *value));
            room += KEY_OVERHEAD + (value->kind == VALUE_TEXT ? value->size : 0);
        }
        frame_next_pass(frame);
        count = frame->batch->count;
    }
    char *to = arena_allocate(frame->arena, room);
    for (size_t i = 0; i < count; i++) {
        const char *begin = to;
        for (size_t column = 0; column < width; column++)
            to = key_put(to, columns[column][i]);
        keys[i] = slice_between(begin, to);
    }
}
