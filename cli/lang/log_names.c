#include "cli/lang/log_names.h"

#include "cli/lang/functions.h"
#include "cli/lang/paths.h"
#include "cli/logs/envelopes.h"
#include "cli/logs/iso_header.h"
#include "cli/logs/late_lines.h"
#include "cli/logs/levels.h"
#include "cli/logs/line_kinds.h"
#include "cli/logs/readings.h"
#include "cli/logs/recogniser.h"
#include "core/base/scan.h"

const char *const role_names[ROLES] = {"time", "level", "message"};

/* Whether fields have come from elsewhere than the recogniser would find them. */
static bool has_own_fields(const struct shape *shape) {
    return shape->feeds_names || shape->form == FORM_ROW ||
           (shape->form == FORM_OTHER && shape->assigned.count > 0);
}

static void read_own_fields(struct frame *frame, const struct wanted_names *own, unsigned parts,
                            struct entry *said) {
    struct picker picker = {&frame->recogniser, parts, said};
    size_t cursor = 0;
    for (struct field field;
         frame->record->extra_size > 0 && fields_next(frame->record, &cursor, &field);)
        if (wanted_has(own, field.name))
            picker_offer(&picker, picker_key_of(field.name), &field, false);
    picker_finish(&picker);
}

static bool starts_with_time(const struct frame *frame) {
    struct slice text = record_text(frame->record);
    size_t digits = size_min(ascii_leading_digits(text.bytes), text.size);
    if (digits < strlen("20261010") && frame->code->shape->has_header &&
        ascii_is_one_of(byte_at(text, digits), ",;"))
        return false; /* a row's number */
    take_char(&text, '[');
    return time_take(&text, frame->reading.order, &(struct written_time){0}) == TIME_FITS;
}

/* The text can add only what the fields lack, or a time at its start. */
static bool say_it_all(const struct frame *frame, unsigned parts, const struct entry *said) {
    return !(parts & PART_REST) && !frame->recogniser.fields &&
           (!(parts & PART_LEVEL) || said->level) &&
           (!(parts & PART_MESSAGE) || said->message.bytes) &&
           (!(parts & PART_TIME) ||
            (said->time_fit != TIME_ABSENT &&
             (frame->code->shape->names_time ||
              (frame->code->shape->has_header && said->written_time.bytes == frame->record->text) ||
              !starts_with_time(frame))));
}

static void prefer_own_fields(const struct frame *frame, const struct entry *said,
                              struct entry *entry) {
    bool text_leads = entry->time_fit == TIME_FITS && !frame->code->shape->names_time &&
                      entry->written_time.bytes <= frame->record->text + 1;
    if (said->time_fit != TIME_ABSENT && !text_leads) {
        entry->time_fit = said->time_fit;
        entry->time = said->time;
        entry->written_time = said->written_time;
    }
    if (said->level)
        entry->level = said->level;
    entry->message = said->message.bytes ? said->message : entry->message;
    entry->message_is_fields = !said->message.bytes;
    memcpy(entry->sources, said->sources, sizeof entry->sources);
}

const struct entry *frame_entry(struct frame *frame, unsigned parts,
                                const struct wanted_names *own) {
    struct frame_entry *known = &frame->entry;
    bool is_same = known->text == frame->record->text && known->of == frame->record &&
                   known->has_own == (own != NULL);
    known->has_own = own != NULL;
    if (is_same && (known->parts & parts) == parts)
        return &known->entry;
    known->parts = parts;
    known->of = frame->record;
    known->text = frame->record->text;
    frame->recogniser.arena = frame->arena;
    frame_reading(frame);
    struct entry said;
    if (own) {
        known->entry = (struct entry){0};
        read_own_fields(frame, own, known->parts, &known->entry);
        if (say_it_all(frame, known->parts, &known->entry))
            return &known->entry;
        said = known->entry;
    }
    bool is_joined = frame->code->scope->late_lines && frame->code->shape->is_source;
    struct slice text = record_text(frame->record);
    if (frame->recogniser.fields)
        entry_read(&frame->recogniser, text, known->parts, &known->entry);
    else if (!is_joined || frame->code->shape->is_in_utc ||
             !readings_find(frame->batch, frame->record, &frame->recogniser, known->parts,
                            &known->entry))
        entry_memo_read(&frame->memo, &frame->recogniser, frame->position, text, known->parts,
                        &known->entry);
    if (is_joined)
        late_lines_apply(frame->code->scope->late_lines, frame->record->origin, &known->entry);
    if (own)
        prefer_own_fields(frame, &said, &known->entry);
    return &known->entry;
}

const struct entry *frame_recognise(struct frame *frame, unsigned parts) {
    fields_begin(&frame->fields, record_text(frame->record), frame_wanted(frame), frame->arena);
    frame->recogniser.fields = &frame->fields;
    frame->entry.of = NULL;
    const struct entry *entry = frame_entry(frame, parts, NULL);
    frame->recogniser.fields = NULL;
    frame_end_fields(frame, FIT);
    return entry;
}

void frame_look_for_cr(struct frame *frame) {
    struct slice block = frame_dense_block(frame);
    frame->without_cr = scan.has_lone_cr(block) ? empty_slice : block;
}

ALWAYS_INLINE const struct entry *entry_for(const struct expr *expr, struct frame *frame,
                                            unsigned parts, struct entry *quick) {
    if (parts & PART_TIME)
        frame_reading(frame);
    return !expr->prepared &&
                   iso_header_read(&frame->recogniser, record_text(frame->record), parts, quick) &&
                   frame_is_one_draft(frame, record_text(frame->record))
               ? quick
               : frame_entry(frame, parts, expr->prepared);
}

ALWAYS_INLINE void mark_use(struct frame *frame, const struct expr *expr, bool found) {
    if (!frame->uses[expr->use->index].found)
        frame_mark_use(frame, expr, found);
}

/* A short cut for a build's log. */
ALWAYS_INLINE bool read_github_stamp(struct frame *frame, struct instant *time) {
    struct slice text = record_text(frame->record);
    if (!starts_with_github_stamp(text) || late_lines_exist(frame->code->scope->late_lines))
        return false;
    frame_reading(frame);
    return iso_time_read(&frame->recogniser, slice_first(text, strlen(GITHUB_STAMP) - 1), time);
}

static struct value evaluate_time(const struct expr *expr, struct frame *frame) {
    struct entry quick;
    if (!expr->prepared && read_github_stamp(frame, &quick.time))
        return value_of_instant(quick.time);
    const struct entry *entry = entry_for(expr, frame, PART_TIME, &quick);
    if (entry->time_fit == TIME_FITS)
        return value_of_instant(entry->time);
    if (entry->time_fit != TIME_ABSENT)
        frame_trouble(frame,
                      entry->time_fit == TIME_UNCLEAR ? TROUBLE_NOT_TIME : TROUBLE_NEEDS_DATE_ORDER,
                      slice_has(record_text(frame->record), '{') ? entry->written_time
                                                                 : record_text(frame->record));
    else if (!expr->may_be_absent)
        frame_trouble(frame, TROUBLE_NO_TIME, record_text(frame->record));
    return MISSING;
}

/* A short cut for a row of CSV with one column that could be the time, in its commonest spelling.
 */
struct time_columns {
    struct wanted_names own;
    size_t *slots, count;
};

static struct value evaluate_row_time(const struct expr *expr, struct frame *frame) {
    const struct time_columns *columns = expr->prepared;
    const struct fields_head *head = fields_head_of(frame->record);
    if (frame->record->extra_size == 0 || head->slots_of != &frame->code->shape->wanted)
        return evaluate_time(expr, frame);
    /* The rows of one header have the same columns. */
    struct frame_column *known = &frame->time_column;
    if (!head->header || head->header != known->header) {
        size_t filled = 0;
        for (size_t i = 0; i < columns->count; i++) {
            if (head->slots[columns->slots[i]].spelling) {
                known->slot = columns->slots[i];
                filled++;
            }
        }
        known->header = filled == 1 ? head->header : NULL;
        if (filled != 1)
            return evaluate_time(expr, frame);
    }
    const struct field_slot *only = &head->slots[known->slot];
    frame_reading(frame);
    struct instant time;
    struct slice text =
        only->spelling == SPELLED_TEXT ? fields_text_in(frame->record, only) : empty_slice;
    bool is_plain = iso_time_read(&frame->recogniser, text, &time) &&
                    (text.bytes == frame->record->text || !starts_with_time(frame));
    return is_plain ? value_of_instant(time) : evaluate_time(expr, frame);
}

static bool has_own_time(struct frame *frame) {
    struct slice text = record_text(frame->record);
    return line_class_of(&frame->recogniser, take_until(&text, '\n'), true).kind == LINE_TIMED;
}

/* From a word in capitals that could be a bad level on, or nothing. */
static struct slice find_stray_level(struct slice text) {
    enum { SHORTEST = sizeof "ERROR" - 1 };
    text = take_until(&text, '\n');
    for (size_t from = 0; from < text.size; from += GLANCE) {
        const char *bytes = text.bytes + from;
        uint32_t starts = glance_bits(glance_between(glance_at(bytes), 'A', 'Z') &
                                      glance_between(glance_at(bytes + 1), 'A', 'Z') &
                                      glance_between(glance_at(bytes + SHORTEST - 1), 'A', 'Z'));
        for (; starts; starts &= starts - 1) {
            size_t at = from + (size_t)__builtin_ctz(starts);
            struct slice rest = slice_after(text, at);
            if (at > 0 && ascii_is_word(byte_at(text, at - 1)))
                continue;
            struct slice word = slice_first(rest, count_while(rest, ascii_is_word));
            if (word.size >= SHORTEST && level_word_is_shouted(word) &&
                level_of_word(word) >= LEVEL_ERROR)
                return rest;
        }
    }
    return empty_slice;
}

struct value evaluate_level(const struct expr *expr, struct frame *frame) {
    struct entry quick;
    const struct entry *entry = entry_for(expr, frame, PART_LEVEL, &quick);
    enum level level = entry->level;
    mark_use(frame, expr, level != LEVEL_NONE);
    struct slice stray =
        level || expr->may_be_absent ? empty_slice : find_stray_level(record_text(frame->record));
    if (stray.size > 0 && has_own_time(frame))
        frame_trouble(frame, TROUBLE_STRAY_LEVEL, stray);
    return value_of_level(level);
}

static struct value evaluate_message(const struct expr *expr, struct frame *frame) {
    return value_of_text(frame_entry(frame, PART_MESSAGE, expr->prepared)->message);
}

bool expr_is_entry_message(const struct expr *expr) {
    return expr->evaluate == evaluate_message && !expr->prepared;
}

static struct value evaluate_entry_start(const struct expr *expr, struct frame *frame) {
    struct entry quick;
    bool starts = entry_for(expr, frame, PART_TIME, &quick)->written_time.size > 0;
    mark_use(frame, expr, starts);
    return value_of_boolean(starts);
}

static enum role role_of(const struct expr *call) {
    enum role role = ROLE_TIME;
    while (role < ROLES &&
           (call->count > 0 || !slice_equal(call->name, slice_of(role_names[role]))))
        role++;
    return role;
}

static void prepare_row_time(struct compiler *compiler, struct expr *call) {
    struct arena *arena = compiler->script->arena;
    struct time_columns *columns = ARENA_NEW(arena, struct time_columns);
    struct wanted_names times = {0};
    columns->own = compiler->shape->made;
    picker_want_times(&times, arena);
    for (size_t i = 0; i < times.count; i++)
        ARENA_PUSH(arena, columns->slots, columns->count,
                   wanted_add(&compiler->shape->wanted, times.names[i], arena));
    call->prepared = columns;
    call->evaluate = evaluate_row_time;
}

enum type prepare_log_name(struct compiler *compiler, struct expr *call) {
    static evaluate_fn *const evaluators[] = {evaluate_time, evaluate_level, evaluate_message};
    static const unsigned parts[] = {PART_TIME, PART_LEVEL, PART_MESSAGE};
    enum role role = role_of(call);
    compiler->scope->reads_times |= call->function->type == TYPE_TIME;
    if (role == ROLES)
        return call->function->type;
    struct shape *shape = compiler->shape;
    compiler->scope->asks_of_log |= shape->is_source;
    compiler->scope->entry_parts |= shape->is_source ? parts[role] : 0;
    call->evaluate = evaluators[role];
    call->varies = true;
    call->reads_text = role == ROLE_MESSAGE;
    if (role == ROLE_TIME && shape->titles) {
        prepare_row_time(compiler, call);
    } else if (has_own_fields(shape)) {
        struct wanted_names *own = ARENA_NEW(compiler->script->arena, struct wanted_names);
        *own = shape->made;
        own->all |= shape->form == FORM_ROW;
        call->prepared = own;
        shape->wanted.all = true;
    }
    if (role == ROLE_LEVEL)
        call->use = compiler_use(compiler, USE_LOG_NAME, SLICE("level"), NO_SLOT);
    return call->function->type;
}

/* Where the pipeline allows for a record that lacks the part, such a record is no trouble. */
static struct value evaluate_hushed(const struct expr *expr, struct frame *frame) {
    frame->is_hushed = true;
    struct value value = expr_evaluate(expr->prepared, frame);
    frame->is_hushed = false;
    return value;
}

static struct expr *hush(struct script *script, const struct expr *expr) {
    struct expr *hushed = ARENA_NEW(script->arena, struct expr);
    *hushed = (struct expr){evaluate_hushed,      .kind = EXPR_CALL,
                            .place = expr->place, .name = empty_slice,
                            .type = expr->type,   .effects = expr->effects,
                            .varies = true,       .reads_text = expr->reads_text,
                            .prepared = expr};
    return hushed;
}

struct expr *compile_replacement(struct compiler *compiler, const struct expr *call) {
    enum role role = role_of(call);
    const char *given = role < ROLES ? compiler->scope->replacements[role] : NULL;
    if (!given || compiler->is_replacing || !compiler->shape->is_source)
        return NULL;
    compiler->scope->asks_of_log = true;
    /* A mistake jumps out, and then it is shown in the option's own text. */
    struct script *script = compiler->script;
    struct slice pipeline = script->text;
    const char *path = script->path;
    script->text = slice_of(arena_printf(script->arena, "--with %s", given));
    script->path = NULL;
    struct parser parser = {.script = script};
    parser_resume(&parser, strchr(script->text.bytes, '=') + 1, true);
    struct expr *expr = parse_expression(&parser);
    if (parser.token.kind != TOKEN_END)
        parser_unexpected(&parser, "the end of the expression");
    expr->may_be_absent = call->may_be_absent;
    if (role != ROLE_MESSAGE)
        expr = expr_make_call(script, role_names[role], expr, expr->place);
    compiler->is_replacing = true;
    expr = compile_value(compiler, expr);
    compiler->is_replacing = false;
    script->text = pipeline;
    script->path = path;
    expr->place = call->place;
    return call->may_be_absent ? hush(script, expr) : expr;
}

struct expr *compile_log_name(struct compiler *compiler, enum role role, struct slice place,
                              bool may_be_absent) {
    struct expr *call = expr_make_call(compiler->script, role_names[role], NULL, place);
    call->may_be_absent = may_be_absent;
    return compile_value(compiler, call);
}

struct expr *compile_entry_start(struct compiler *compiler, struct slice place) {
    struct expr *time = compile_log_name(compiler, ROLE_TIME, place, true);
    if (time->evaluate != evaluate_time && time->evaluate != evaluate_row_time)
        return time;
    time->evaluate = evaluate_entry_start;
    time->type = TYPE_BOOLEAN;
    time->may_be_absent = false;
    time->use = compiler_use(compiler, USE_LOG_NAME, SLICE("time"), NO_SLOT);
    return time;
}
