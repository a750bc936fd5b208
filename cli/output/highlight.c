#include "cli/output/highlight.h"

#include "cli/lang/functions.h"
#include "cli/lang/operators.h"
#include "cli/output/colors.h"
#include "cli/values/cursor.h"

static void mark(bool *marks, struct slice text, struct slice found) {
    if (found.bytes >= text.bytes && slice_end(found) <= slice_end(text))
        memset(marks + (found.bytes - text.bytes), true, found.size);
}

static void mark_matches(struct frame *frame, const struct expr *condition, struct slice text,
                         bool *marks) {
    bool joins = condition->evaluate == evaluate_and || condition->evaluate == evaluate_or;
    for (size_t i = 0; joins && i < condition->count; i++)
        mark_matches(frame, condition->operands[i], text, marks);
    if (condition->evaluate == evaluate_match &&
        condition->operands[0]->evaluate == evaluate_line) {
        matcher_start(&frame->matcher, condition->operands[1]->regex, text);
        for (struct slice found; matcher_next(&frame->matcher);)
            if (matcher_group(&frame->matcher, 0, &found))
                mark(marks, text, found);
    } else if (condition->evaluate == evaluate_contains_literal &&
               condition->operands[0]->evaluate == evaluate_line) {
        struct slice sought = value_bytes(condition->operands[1]->constant);
        for (const char *at = text.bytes;
             (at = memmem(at, (size_t)(slice_end(text) - at), sought.bytes, sought.size));
             at += sought.size)
            mark(marks, text, (struct slice){at, sought.size});
    } else if (condition->evaluate == evaluate_contains_any &&
               condition->operands[0]->evaluate == evaluate_line) {
        struct dictionary_walk walk = {text};
        for (struct slice found; literals_next(condition->prepared, &walk, &found);)
            mark(marks, text, found);
    }
}

const bool *highlight_marks(struct frame *frame, struct slice text) {
    const struct shape *shape = frame->code->shape;
    bool *marks = arena_zeroed(frame->arena, text.size);
    for (size_t i = 0; i < shape->sought_count; i++)
        mark_matches(frame, shape->sought[i], text, marks);
    return marks;
}

ALWAYS_INLINE glance_test is_marked(glance seen) {
    return (glance_test)(seen != false);
}

ALWAYS_INLINE glance_test is_unmarked(glance seen) {
    return ~is_marked(seen);
}

void highlight_write(struct frame *frame, struct buffer *out) {
    struct slice text = record_text(frame->record);
    struct slice marks = {(const char *)highlight_marks(frame, text), text.size};
    while (marks.size > 0) {
        struct slice rest = slice_after(text, text.size - marks.size);
        struct slice plain = slice_first(rest, take_run(&marks, is_unmarked).size);
        struct slice match = {slice_end(plain), take_run(&marks, is_marked).size};
        buffer_append_padded(out, plain);
        if (match.size > 0) {
            buffer_append(out, SLICE(COLOR_MATCH));
            buffer_append_padded(out, match);
            buffer_append(out, SLICE(COLOR_OFF));
        }
    }
}
