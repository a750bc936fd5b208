/* The terms that read the record in hand: its text, its place and its columns. */
#include "cli/formats/columns.h"
#include "cli/lang/functions.h"
#include "core/base/scan.h"

struct value evaluate_line(const struct expr *expr, struct frame *frame) {
    (void)expr;
    return value_of_text(record_text(frame->record));
}

static struct value evaluate_batch(const struct expr *expr, struct frame *frame) {
    (void)expr;
    struct slice text = record_text(frame->record);
    /* It may come from a state, which is not to be trusted. */
    return json_scan(&frame->json, text) ? value_of_json(text, frame->arena) : value_of_text(text);
}

static enum type prepare_line(struct compiler *compiler, struct expr *call) {
    call->evaluate = compiler->shape->batched ? evaluate_batch : evaluate_line;
    call->reads_text = true;
    return compiler->shape->batched ? TYPE_ANY : TYPE_TEXT;
}

static struct value run_file(const struct call *call) {
    const struct scope *scope = call->frame->code->scope;
    uint64_t origin = call->frame->record->origin;
    return origin == NO_ORIGIN
               ? MISSING
               : value_of_text(scope->input_name(scope->inputs, origin_input(origin)));
}

static struct value run_lineno(const struct call *call) {
    uint64_t origin = call->frame->record->origin;
    return origin == NO_ORIGIN ? MISSING : value_of_integer((int64_t)origin_line(origin));
}

static enum type prepare_lineno(struct compiler *compiler, struct expr *call) {
    (void)call;
    compiler->scope->reads_lineno = true;
    return TYPE_NUMBER;
}

/* A row's names as they stood where the call was compiled. */
struct row_layout {
    const struct slice *names;
    int64_t width;
};

static struct value value_in_row(struct frame *frame, const struct row_layout *row,
                                 int64_t number) {
    int64_t index = number < 0 ? row->width + number : number - 1;
    struct field field;
    if (index < 0 || index >= row->width || !fields_find(frame->record, row->names[index], &field))
        return MISSING;
    return value_of_spelled(field.spelling, field.text, frame->arena);
}

static struct value run_col(const struct call *call) {
    struct frame *frame = call->frame;
    int64_t number = call->arguments[0].integer;
    struct slice column;
    struct value value =
        call->expr->prepared && number != 0 ? value_in_row(frame, call->expr->prepared, number)
        : column_find(frame_first_line(frame), frame->code->scope->separator, number, &column)
            ? value_of_text(column)
            : MISSING;
    const struct row_layout *row = call->expr->prepared;
    frame_mark_use(frame, call->expr,
                   row ? number <= row->width && number >= -row->width
                       : value.kind != VALUE_MISSING);
    return value;
}

/* `$9` between blanks, the commonest term of all, goes straight to the scan. */
struct value evaluate_word(const struct expr *expr, struct frame *frame) {
    struct slice word =
        scan.word(record_text(frame->record), (size_t)expr->operands[0]->constant.integer - 1);
    if (!frame->uses[expr->use->index].found)
        frame_mark_use(frame, expr, word.size > 0);
    return word.size > 0 ? value_of_text(word) : MISSING;
}

static enum type prepare_col(struct compiler *compiler, struct expr *call) {
    struct shape *shape = compiler->shape;
    call->use = compiler_use(compiler, USE_COLUMN, call->place, NO_SLOT);
    call->effects = call->may_be_absent ? call->effects : EFFECTS_VISIBLE;
    if (shape->form == FORM_ROW) {
        struct row_layout *row = ARENA_NEW(compiler->script->arena, struct row_layout);
        *row = (struct row_layout){shape->row_names, (int64_t)shape->row_width};
        call->prepared = row;
        shape->wanted.all = true;
        return TYPE_ANY;
    }
    const struct expr *number = call->operands[0];
    if (!compiler->scope->joins_lines && compiler->scope->separator.size == 0 &&
        number->is_constant && number->constant.kind == VALUE_INTEGER &&
        number->constant.integer > 0)
        call->evaluate = evaluate_word;
    call->reads_text = true;
    return TYPE_TEXT;
}

static struct value run_cols(const struct call *call) {
    struct frame *frame = call->frame;
    struct slice text = frame_first_line(frame);
    struct slice separator = call->expr->prepared ? SLICE("\t") : frame->code->scope->separator;
    int64_t end = call->expr->count > 1 ? call->arguments[1].integer : -1;
    struct slice first;
    struct slice last;
    bool found = column_find(text, separator, call->arguments[0].integer, &first) &&
                 (column_find(text, separator, end, &last) ||
                  (end > 0 && column_find(text, separator, -1, &last))) &&
                 last.bytes >= first.bytes;
    frame_mark_use(frame, call->expr, found);
    return found ? value_of_text(slice_between(first.bytes, slice_end(last))) : MISSING;
}

static enum type prepare_cols(struct compiler *compiler, struct expr *call) {
    call->use = compiler_use(compiler, USE_COLUMN, call->place, NO_SLOT);
    call->prepared = compiler->shape->form == FORM_ROW ? compiler->shape : NULL;
    call->reads_text = true;
    return TYPE_TEXT;
}

static const struct function functions[] = {
    {"line", "", 0, TYPE_TEXT, VARIES, NULL, prepare_line, "line", "the record's text; also $0"},
    {"file", "", 0, TYPE_TEXT, VARIES, run_file, NULL, "file",
     "the file that the record came from, or - for stdin"},
    {"lineno", "", 0, TYPE_NUMBER, VARIES, run_lineno, prepare_lineno, "lineno",
     "the record's line number in its file"},
    {"col", "i", 1, TYPE_ANY, VARIES, run_col, prepare_col, "col(n)",
     "column n, from the end if negative; also $1, $2, $-1"},
    {"cols", "ii", 1, TYPE_TEXT, VARIES | TROUBLES, run_cols, prepare_cols, "cols(first[, last])",
     "those columns, as they stand in the line; also $3.. and $2..$4"},
};

const struct function_family record_functions = {functions, COUNT_OF(functions)};
