#include "cli/causes/watcher.h"

#include "cli/causes/field_names.h"
#include "cli/causes/sightings.h"
#include "cli/lang/log_names.h"
#include "cli/lang/paths.h"
#include "cli/logs/names.h"
#include "cli/values/json_text.h"
#include "core/base/short_key.h"

enum { DEEPEST = 8, REMEMBERED = 64, LONGEST_NAME = 200 };

#define NO_FIELD UINT32_MAX

struct watcher {
    struct sighter sighter;
    struct buffer path;
    uint32_t record;           /* in hand */
    const struct entry *entry; /* of that */
    size_t place;              /* how many of its fields have been met */

    /* Neighbouring records mostly have the same fields in the same order. */
    struct known_field {
        struct slice name;
        uint32_t parent, index;
        bool may_have_role; /* its name is one that a time or a level may have */
    } known[REMEMBERED];
};

static void release_watcher(void *local) {
    struct watcher *watcher = local;
    sighter_release(&watcher->sighter);
    buffer_release(&watcher->path);
}

static bool is_left_out(const struct question *question, struct slice written) {
    enum name_sense sense = name_sense_of(written);
    return written.size > LONGEST_NAME || question_reads(question, written) ||
           sense == NAMES_TIME_OR_LEVEL || sense == NAMES_EVENT ||
           (sense == NAMES_MESSAGE && (question->reads_text || question->reads_level));
}

__attribute__((noinline)) static void learn_field(struct frame *frame, uint32_t parent,
                                                  struct slice name, struct known_field *known) {
    struct watcher *watcher = frame->local;
    struct sighter *sighter = &watcher->sighter;
    watcher->path.size = 0;
    if (parent != NO_FIELD)
        buffer_write(&watcher->path,
                     sighter->texts.bytes + sighter_field_at(sighter, parent)->offset,
                     sighter_field_at(sighter, parent)->size);
    path_write_step(&watcher->path, name);
    bool is_new = false;
    *known = (struct known_field){name, parent,
                                  sighter_field(sighter, buffer_slice(&watcher->path), &is_new),
                                  picker_key_of(name) != NULL};
    if (is_new && is_left_out(&((const struct watch_code *)frame->code)->question,
                              buffer_slice(&watcher->path)))
        sighter_field_at(sighter, known->index)->traits |= FIELD_IS_NEVER_READ;
}

/* A status that stands in for the level is of interest, unless the question is about the level. */
static bool gave_time_or_level(const struct frame *frame, struct slice name) {
    const struct entry *entry = ((const struct watcher *)frame->local)->entry;
    bool is_status = entry->format == LOG_CLF && slice_equal(name, SLICE("status"));
    if (is_status || (name.size > 0 && slice_equal(name, entry->sources[ROLE_LEVEL])))
        return ((const struct watch_code *)frame->code)->question.reads_level ||
               name_sense_of(name) != NAMES_STATUS;
    return name.size > 0 && slice_equal(name, entry->sources[ROLE_TIME]);
}

ALWAYS_INLINE void add_value(struct frame *frame, uint32_t field, struct value value) {
    struct watcher *watcher = frame->local;
    if (!value_is_absent(value))
        sighter_add(&watcher->sighter, watcher->record, field, value.kind,
                    value.kind < VALUE_LIST ? frame_text(frame, value) : empty_slice);
}

static void add_members(struct frame *frame, uint32_t parent, struct slice object, size_t depth);

ALWAYS_INLINE void add_field(struct frame *frame, uint32_t parent, const struct field *field,
                             size_t depth) {
    struct watcher *watcher = frame->local;
    struct known_field *known = &watcher->known[watcher->place++ % REMEMBERED];
    if (!known->name.bytes || known->parent != parent || !keys_equal(known->name, field->name))
        learn_field(frame, parent, field->name, known);
    uint32_t index = known->index;
    unsigned *traits = &sighter_field_at(&watcher->sighter, index)->traits;
    /* In other records, a field that gave this one's time may have a route or members. */
    if (*traits & FIELD_IS_NEVER_READ ||
        (known->may_have_role && gave_time_or_level(frame, field->name))) {
        *traits |= FIELD_IS_LEFT_OUT;
        sighter_field_at(&watcher->sighter, index)->count++;
        return;
    }
    bool is_list = field->spelling == SPELLED_JSON && field->text.bytes[0] == '[';
    struct value value = is_list ? value_of_list(NULL, 0) /* its elements are not looked at */
                                 : value_of_spelled(field->spelling, field->text, frame->arena);
    add_value(frame, index, value);
    if (value.kind == VALUE_OBJECT && depth < DEEPEST)
        add_members(frame, index, value_bytes(value), depth + 1);
}

static void add_members(struct frame *frame, uint32_t parent, struct slice object, size_t depth) {
    for (struct json_member member; json_next_member(&object, &member);)
        add_field(
            frame, parent,
            &(struct field){json_unescape(member.name, frame->arena), member.value, SPELLED_JSON},
            depth);
}

static void add_record(struct frame *frame) {
    const struct watch_code *code = (const struct watch_code *)frame->code;
    struct watcher *watcher = frame->local;
    const unsigned parts = PART_TIME | PART_LEVEL | PART_MESSAGE;
    struct entry entry = *(code->question.recognises ? frame_recognise(frame, parts)
                                                     : frame_entry(frame, parts, NULL));
    bool is_chosen = value_is_true(expr_evaluate(code->question.condition, frame));
    struct value time = is_chosen ? expr_evaluate(code->time, frame) : MISSING;
    watcher->record = sighter_add_record(&watcher->sighter, is_chosen,
                                         time.kind == VALUE_TIME ? value_instant(time) : NO_TIME);
    for (uint32_t i = 0; i < code->watched_count; i++)
        add_value(frame, i, expr_evaluate(code->watched[i].expr, frame));
    watcher->entry = &entry;
    watcher->place = 0;
    size_t cursor = 0;
    for (struct field field; !code->has_over && frame->record->extra_size > 0 &&
                             fields_next(frame->record, &cursor, &field);)
        add_field(frame, NO_FIELD, &field, 0);
    watcher->entry = NULL;
}

size_t watcher_take(struct frame *frame, struct buffer *block) {
    const struct watch_code *code = (const struct watch_code *)frame->code;
    struct watcher *watcher = frame->local;
    memset(watcher->known, 0, sizeof watcher->known);
    for (size_t i = 0; i < code->watched_count; i++) {
        uint32_t index = sighter_field(&watcher->sighter, code->watched[i].written, &(bool){0});
        sighter_field_at(&watcher->sighter, index)->traits =
            code->has_over ? FIELD_IS_ASKED_FOR : 0;
    }
    size_t count = 0;
    for (size_t i = 0; frame_at(frame, i); i++) {
        if (ascii_trim(record_text(frame->record)).size > 0) {
            add_record(frame);
            count++;
        }
    }
    sighter_finish(&watcher->sighter, block, frame->arena);
    return count;
}

static void watch(struct builder *builder, struct watch_code *code, struct expr *expr,
                  struct slice written) {
    for (size_t i = 0; i < code->watched_count; i++)
        if (slice_equal(code->watched[i].written, written))
            return;
    struct watched watched = {written, compile_value(&builder->compiler, expr)};
    builder_add_expr(builder, &code->code, (struct expr *)watched.expr);
    ARENA_PUSH(builder->arena, code->watched, code->watched_count, watched);
}

static void watch_next(struct builder *builder, struct watch_code *code) {
    builder_need_more(builder);
    const char *begin = builder->parser.token.text.bytes;
    struct expr *expr = parse_expression(&builder->parser);
    struct slice written = parser_since(&builder->parser, begin);
    if (expr->kind > EXPR_CALL || expr->kind == EXPR_REGEX)
        written = slice_of(arena_printf(builder->arena, "(%.*s)", SLICE_ARGS(written)));
    watch(builder, code, expr, written);
}

void watcher_build(struct builder *builder, struct watch_code *code) {
    static const char *const implied[] = {"file", "exception"};
    struct compiler *compiler = &builder->compiler;
    code->question = question_take(builder, &code->code);
    code->has_over = parser_accept(&builder->parser, "over");
    for (bool more = code->has_over; more; more = parser_accept(&builder->parser, ","))
        watch_next(builder, code);
    for (size_t i = 0; i < COUNT_OF(implied) && !code->has_over && compiler->shape->is_source; i++)
        if (!question_reads(&code->question, slice_of(implied[i])))
            watch(builder, code, expr_make_call(builder->script, implied[i], NULL, builder->name),
                  slice_of(implied[i]));
    compiler->shape->wanted.all |= !code->has_over;
    code->time = compile_log_name(compiler, ROLE_TIME, builder->name, true);
    code->code.local_size = sizeof(struct watcher);
    code->code.release_local = release_watcher;
}
