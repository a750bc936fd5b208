#include "cli/lang/frame.h"

#include <stdlib.h>

#include "cli/logs/known_times.h"
#include "cli/logs/levels.h"
#include "cli/values/version.h"
#include "core/base/memory.h"

static bool has_input(const struct frame *frame) {
    return frame->code->scope->keeper && frame->record && frame->record->origin != NO_ORIGIN;
}

static void date_input(void *context, struct calendar *calendar) {
    const struct frame *frame = context;
    const struct scope *scope = frame->code->scope;
    if (has_input(frame))
        scope->keeper->date(scope->clocks, origin_input(frame->record->origin), calendar);
}

static bool is_repeated(void *context, int64_t change, int64_t later) {
    const struct frame *frame = context;
    const struct scope *scope = frame->code->scope;
    return has_input(frame) &&
           scope->keeper->is_repeated(scope->clocks, frame->record->origin, change, later);
}

void frame_change_input(struct frame *frame) {
    static const struct calendar utc = {.zone_name = "UTC"};
    const struct scope *scope = frame->code->scope;
    size_t input = origin_input(frame->record->origin);
    const struct calendar *zone = !has_input(frame) ? &scope->calendar
                                  : frame->code->shape->is_in_utc
                                      ? &utc
                                      : scope->keeper->zone(scope->clocks, input);
    if (calendar_copy_zone(&frame->reading, zone))
        recogniser_forget_times(&frame->recogniser);
    recogniser_forget_year(&frame->recogniser);
    frame->last_read.size = 0;
    frame->reading_input = input + 1;
}

void frame_init(struct frame *frame, const struct code *code) {
    static const struct calendar_witness witness = {date_input, is_repeated};
    size_t marks = code->scope->field_use_count;
    *frame =
        (struct frame){.code = code,
                       .local = code->local_size > 0 ? memory_zeroed(1, code->local_size) : NULL,
                       .calendar = code->scope->calendar,
                       .uses = memory_zeroed(marks, sizeof *frame->uses),
                       .use_count = marks};
    frame->reading = frame->calendar;
    frame->reading.witness = &witness;
    frame->reading.context = frame;
    frame->recogniser = (struct recogniser){&frame->reading, &frame->json};
}

void frame_release(struct frame *frame) {
    buffer_release(&frame->scratch);
    buffer_release(&frame->keys);
    matcher_release(&frame->matcher);
    json_scanner_release(&frame->json);
    buffer_release(&frame->fields.list);
    recogniser_release(&frame->recogniser);
    entry_memo_release(&frame->memo);
    free(frame->uses);
    if (frame->code->release_local)
        frame->code->release_local(frame->local);
    free(frame->local);
}

static void *open_frame(void *code) {
    struct frame *frame = memory_allocate(sizeof *frame);
    frame_init(frame, code);
    return frame;
}

static void close_frame(void *frame) {
    frame_release(frame);
    free(frame);
}

struct closure frame_closure(struct code *code, enum effects effects) {
    for (size_t i = 0; i < code->count; i++)
        effects = code->exprs[i]->effects > effects ? code->exprs[i]->effects : effects;
    const struct scope *scope = code->scope;
    bool needs_numbers = scope->reads_lineno || (scope->reads_times && scope->has_summers);
    return (struct closure){code, open_frame, close_frame, effects, !needs_numbers};
}

static void start_pass(struct frame *frame) {
    frame->failed = false;
    memset(frame->uses, 0, frame->use_count * sizeof *frame->uses);
}

struct frame *frame_start(void *local, struct batch *batch) {
    struct frame *frame = local;
    frame->batch = batch;
    frame->arena = &batch->arena;
    frame->sampled = false;
    frame->without_cr = frame->without_escape = (struct slice){0};
    frame->entry.of = NULL;
    entry_memo_next_batch(&frame->memo);
    start_pass(frame);
    return frame;
}

void frame_next_pass(struct frame *frame) {
    batch_settle(frame->batch);
    start_pass(frame);
}

static void raise_note(struct frame *frame, int kind, bool fatal, struct slice text,
                       const void *subject) {
    if (frame->failed || (frame->code->muted && kind != NOTE_ERROR))
        return;
    batch_note(frame->batch, (struct note){frame->position, kind, fatal, frame->record->origin,
                                           text, subject, 0});
    frame->failed = fatal;
}

void frame_note(struct frame *frame, int kind, struct slice text, const void *subject) {
    raise_note(frame, kind, false, text, subject);
}

void frame_note_about(struct frame *frame, int kind, struct slice text, const void *subject,
                      uint64_t repeats) {
    size_t known = frame->batch->note_count;
    raise_note(frame, kind, false, text, subject);
    if (frame->batch->note_count > known)
        frame->batch->notes[known].repeats = repeats;
}

void frame_mark_use(struct frame *frame, const struct expr *expr, bool found) {
    struct use_state *state = &frame->uses[expr->use->index];
    if (state->found || (!found && (state->missed || expr->may_be_absent ||
                                    ascii_trim(record_text(frame->record)).size == 0)))
        return;
    *(found ? &state->found : &state->missed) = true;
    frame_note(frame, found ? NOTE_FIELD_FOUND : NOTE_FIELD_MISSED, empty_slice, expr->use);
}

void frame_fail(struct frame *frame, const char *format, ...) {
    if (frame->failed)
        return;
    va_list arguments;
    va_start(arguments, format);
    raise_note(frame, NOTE_ERROR, true, slice_of(arena_vprintf(frame->arena, format, arguments)),
               NULL);
    va_end(arguments);
}

void frame_trouble(struct frame *frame, enum trouble trouble, struct slice text) {
    if (!frame->is_hushed && ascii_trim(text).size > 0)
        raise_note(frame, NOTE_TROUBLE + (int)trouble, frame->code->scope->strict, text, NULL);
}

bool frame_fits(struct frame *frame, size_t mark) {
    if (frame->scratch.size - mark > RECORD_LIMIT)
        frame_fail(frame, "a value grew past " RECORD_LIMIT_TEXT);
    return !frame->failed;
}

bool frame_fits_list(struct frame *frame, size_t count) {
    enum { ALWAYS_ALLOWED = 1000000, BYTES_FOR_EACH = 64 };
    if (count > ALWAYS_ALLOWED && count > budget_limit(frame->code->scope->budget) / BYTES_FOR_EACH)
        frame_fail(frame, "a list of over a million elements needs more than the memory budget; "
                          "raise --memory");
    return !frame->failed;
}

struct slice frame_take(struct frame *frame, size_t mark) {
    struct slice made = slice_after(buffer_slice(&frame->scratch), mark);
    bool fits = made.size <= RECORD_LIMIT || frame_fits(frame, mark);
    frame->scratch.size = mark;
    if (!fits) /* "{}" is valid as whatever the caller was making, and nothing will see it */
        return arena_copy(frame->arena, SLICE("{}"));
    char *copy = arena_allocate(frame->arena, made.size);
    copy_padded(copy, made);
    return (struct slice){copy, made.size};
}

static struct slice text_of(const struct known_time *known) {
    return (struct slice){known->text, known->size};
}

static void remember_time(struct known_time *known, struct instant instant, struct slice text) {
    known->instant = instant;
    known->size = text.size <= sizeof known->text ? text.size : 0;
    memcpy(known->text, text.bytes, known->size);
}

struct slice frame_render(struct frame *frame, struct value value) {
    if (value.kind == VALUE_LEVEL)
        return level_name((enum level)value.integer);

    struct known_time *known = &frame->last_written;
    if (value.kind == VALUE_TIME && known->size > 0 && value.integer == known->instant.seconds &&
        value.size == known->instant.nanos)
        return arena_copy(frame->arena, text_of(known));
    size_t mark = frame->scratch.size;
    value_write(&frame->scratch, value);
    struct slice text = frame_take(frame, mark);
    if (value.kind == VALUE_TIME)
        remember_time(known, value_instant(value), text);
    return text;
}

void frame_not_number(struct frame *frame, struct value value) {
    if (!value_is_absent(value))
        frame_trouble(frame, TROUBLE_NOT_NUMBER, frame_text(frame, value));
}

bool frame_instant(struct frame *frame, struct value value, struct instant *instant) {
    if (value.kind == VALUE_TIME)
        *instant = value_instant(value);
    if (value.kind == VALUE_TIME || value_is_absent(value))
        return value.kind == VALUE_TIME;
    struct slice text = frame_text(frame, value);
    struct calendar *calendar = frame_reading(frame);
    *instant = frame->last_read.instant;
    if (text.size > 0 && slice_equal(text, text_of(&frame->last_read)))
        return true;
    enum time_fit fit = calendar_read(calendar, text, instant);
    if (fit == TIME_FITS)
        remember_time(&frame->last_read, *instant, calendar->comes_twice ? empty_slice : text);
    else
        frame_trouble(frame, fit == TIME_NEEDS_ORDER ? TROUBLE_NEEDS_DATE_ORDER : TROUBLE_NOT_TIME,
                      text);
    return fit == TIME_FITS;
}

struct value frame_version(struct frame *frame, struct value value) {
    if (value_is_absent(value))
        return MISSING;
    struct slice text = frame_text(frame, value);
    if (version_is_valid(text))
        return value_of_bytes(VALUE_VERSION, text);
    frame_trouble(frame, TROUBLE_NOT_VERSION, text);
    return MISSING;
}

struct value frame_level(struct frame *frame, struct value value) {
    if (value.kind == VALUE_LEVEL || value_is_absent(value))
        return value;
    struct slice text = frame_text(frame, value);
    enum level level = level_of_word(ascii_trim(text));
    if (!level)
        frame_trouble(frame, TROUBLE_NOT_LEVEL, text);
    return value_of_level(level);
}

int frame_order(struct frame *frame, struct value a, struct value b) {
    size_t mark = frame->scratch.size;
    value_write_sort_key(&frame->scratch, a, false, false);
    size_t first = frame->scratch.size - mark;
    value_write_sort_key(&frame->scratch, b, false, false);
    struct slice keys = slice_after(buffer_slice(&frame->scratch), mark);
    frame->scratch.size = mark;
    return slice_compare(slice_first(keys, first), slice_after(keys, first));
}

struct value frame_restore(struct frame *frame, struct unpacker *from, int spelling,
                           struct slice text) {
    if (spelling == SPELLED_JSON)
        from->broken |= !json_scan(&frame->json, text) || ascii_trim(text).size != text.size;
    else if (spelling == SPELLED_NUMBER)
        from->broken |= !number_read(text, &(struct number){0});
    return from->broken ? MISSING : value_of_spelled((enum spelling)spelling, text, frame->arena);
}

struct value frame_take_key(struct frame *frame, struct unpacker *key, int spelling) {
    uint64_t lead = unpack_varint(key);
    if (lead < KEY_EMPTY_TEXT)
        return (struct value){.kind = lead == KEY_MISSING ? VALUE_MISSING : VALUE_NULL};
    return frame_restore(frame, key, spelling, unpack_bytes(key, lead - KEY_EMPTY_TEXT));
}

void frame_cut_keys(struct frame *frame, struct slice *keys, size_t count) {
    const char *bytes = arena_copy(frame->arena, buffer_slice(&frame->keys)).bytes;
    for (size_t i = 0, begin = 0; i < count; begin += keys[i++].size)
        keys[i] = (struct slice){bytes + begin, keys[i].size - begin};
    frame->keys.size = 0;
}
