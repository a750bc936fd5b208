#include "cli/causes/question.h"

#include "cli/lang/log_names.h"
#include "cli/lang/paths.h"

static void note_field(struct builder *builder, struct question *question, struct path path) {
    struct buffer written = {0};
    size_t names = path_names(path);
    for (size_t i = 0; i < names; i++)
        path_write_step(&written, path.steps[i].name);
    if (names > 0)
        ARENA_PUSH(builder->arena, question->reads, question->read_count,
                   arena_copy(builder->arena, buffer_slice(&written)));
    /* The same path also finds one name that has the dots in it. */
    written.size = 0;
    if (names > 1) {
        path_write_step(&written, path_flat_key(path, names));
        ARENA_PUSH(builder->arena, question->reads, question->read_count,
                   arena_copy(builder->arena, buffer_slice(&written)));
    }
    buffer_release(&written);
}

static void note_reads(struct builder *builder, struct question *question,
                       const struct expr *expr) {
    if (expr->kind == EXPR_FIELD)
        note_field(builder, question, expr->path);
    if (expr->kind == EXPR_CALL) {
        ARENA_PUSH(builder->arena, question->reads, question->read_count, expr->name);
        question->reads_level |= slice_equal(expr->name, SLICE("level"));
        question->reads_time |= slice_equal(expr->name, SLICE("time"));
    }
    for (size_t i = 0; i < expr->count; i++)
        note_reads(builder, question, expr->operands[i]);
}

struct question question_take(struct builder *builder, struct code *code) {
    struct question question = {.recognises = !shape_has_fields(builder->compiler.shape)};
    builder_need_more(builder);
    const char *begin = builder->parser.token.text.bytes;
    struct expr *condition = parse_expression(&builder->parser);
    question.written = parser_since(&builder->parser, begin);
    note_reads(builder, &question, condition);
    condition = compile_condition(&builder->compiler, condition);
    builder_add_expr(builder, code, condition);
    question.condition = condition;
    question.reads_text =
        condition->reads_text || condition->kind == EXPR_MATCH || condition->kind == EXPR_CONTAINS;
    return question;
}

bool question_reads(const struct question *question, struct slice written) {
    for (size_t i = 0; i < question->read_count; i++) {
        struct slice read = question->reads[i];
        if (ascii_equal_caseless(slice_first(written, read.size), read) &&
            (written.size == read.size || written.bytes[read.size] == '.'))
            return true;
    }
    return false;
}

bool question_has_sides(struct batch *batch, const char *stage, uint64_t chosen, uint64_t rest) {
    if (chosen == 0 || rest == 0)
        batch_warn(
            batch,
            "the condition of '%s' holds for %s of the %llu records, so there is nothing to compare",
            stage, chosen == 0 ? "none" : "all", (unsigned long long)chosen + rest);
    return chosen > 0 && rest > 0;
}
