/* The checksum comes last, so nothing that is read here may be trusted. */
#include <inttypes.h>
#include <stdlib.h>

#include "cli/state/state.h"
#include "core/base/memory.h"

struct state_reader {
    struct frame frame;
    const struct state_format *format;
    size_t inputs_seen;
    uint64_t opened_at; /* the origin of the present state's first line; zero between states */
    uint32_t checksum;
    const char *old_zone;          /* of a state that does not name those of its files, or NULL */
    size_t first_name, name_count; /* of its files, among the inputs' names */
};

static void *open_reader(void *code) {
    struct state_reader *reader = memory_zeroed(1, sizeof *reader);
    reader->format = code;
    frame_init(&reader->frame, &reader->format->code);
    return reader;
}

static void close_reader(void *reader) {
    frame_release(&((struct state_reader *)reader)->frame);
    free(reader);
}

static uint64_t take_number(struct frame *frame, struct unpacker *line, uint64_t limit) {
    struct number number;
    line->broken |= !number_read(state_take_word(line, frame->arena), &number) ||
                    number.kind != NUMBER_INTEGER || (uint64_t)number.integer >= limit;
    return line->broken ? 0 : (uint64_t)number.integer;
}

static uint64_t take_origin(struct state_reader *reader, struct unpacker *line) {
    size_t file = take_number(&reader->frame, line, reader->name_count);
    return origin_of(reader->first_name + file, take_number(&reader->frame, line, origin_of(1, 0)));
}

static void raise_note(struct state_reader *reader, const struct unpacker *line, struct note note) {
    note.position = reader->frame.batch->count;
    if (!line->broken)
        batch_note(reader->frame.batch, note);
}

static void read_file(struct state_reader *reader, struct unpacker *line) {
    size_t index = 0;
    struct input input = {state_take_word(line, reader->frame.arena)};
    input.zone_name = reader->old_zone;
    if (line->rest.size > 0) {
        input.zone_name =
            arena_string(reader->frame.arena, state_take_word(line, reader->frame.arena));
        input.modified.tv_sec = (time_t)take_number(&reader->frame, line, YEAR_10000);
    }
    if (catalog_add(reader->format->catalog, input, &index))
        reader->first_name = index - reader->name_count++;
    else
        frame_fail(&reader->frame, "the states name more than the limit of %d files",
                   ORIGIN_MAX_INPUTS);
}

static void read_group(struct state_reader *reader, struct unpacker *line) {
    struct record record = record_of(state_take_word(line, reader->frame.arena), NO_ORIGIN);
    record_set_extra(&record, state_take_word(line, reader->frame.arena));
    line->broken |= !reader->format->of_groups;
    if (!line->broken)
        batch_append(reader->frame.batch, record);
}

static void read_record(struct state_reader *reader, struct unpacker *line) {
    struct frame *frame = &reader->frame;
    uint64_t origin = take_origin(reader, line);
    struct record record = record_of(state_take_word(line, frame->arena), origin);
    struct slice fit = state_take_word(line, frame->arena);
    fields_begin(&frame->fields, record_text(&record), NULL, frame->arena);
    while (line->rest.size > 0 && !line->broken) {
        struct field field = {.name = state_take_word(line, frame->arena)};
        struct slice spelling = state_take_word(line, frame->arena);
        field.spelling = spelling.size == 1 ? (enum spelling)spelling.bytes[0] : SPELLED_MISSING;
        field.text = state_take_word(line, frame->arena);
        frame_restore(frame, line, (int)field.spelling, field.text);
        fields_append(&frame->fields, field);
    }
    if (!slice_equal(fit, SLICE("plain")))
        fields_end(&frame->fields, &record, slice_equal(fit, SLICE("fit")) ? FIT : UNFIT);
    line->broken |= reader->format->of_groups;
    if (!line->broken)
        batch_append(frame->batch, record);
}

static void read_trouble(struct state_reader *reader, struct unpacker *line) {
    struct frame *frame = &reader->frame;
    int kind = (int)take_number(frame, line, TROUBLE_KINDS);
    struct note note = {.kind = NOTE_TROUBLE + kind,
                        .fatal = frame->code->scope->strict,
                        .subject = reader->format};
    note.repeats = take_number(frame, line, INT64_MAX) - 1;
    note.origin = take_origin(reader, line);
    note.text = state_take_word(line, frame->arena);
    raise_note(reader, line, note);
}

/* Raises the note for the use that is written so, if the pipeline has one. */
static void raise_for_use(struct state_reader *reader, struct unpacker *line, struct slice written,
                          struct note note) {
    const struct scope *scope = reader->frame.code->scope;
    for (size_t i = 0; i < scope->field_use_count && !note.subject; i++)
        if (slice_equal(scope->field_uses[i]->written, written) &&
            (scope->field_uses[i]->kind == USE_ORDER) == (note.kind == NOTE_ORDER_EVIDENCE))
            note.subject = scope->field_uses[i];
    if (note.subject)
        raise_note(reader, line, note);
}

static void read_found(struct state_reader *reader, struct unpacker *line) {
    raise_for_use(
        reader, line, state_take_word(line, reader->frame.arena),
        (struct note){.kind = NOTE_FIELD_FOUND, .origin = NO_ORIGIN, .text = empty_slice});
}

static void read_missed(struct state_reader *reader, struct unpacker *line) {
    struct slice written = state_take_word(line, reader->frame.arena);
    raise_for_use(reader, line, written,
                  (struct note){.kind = NOTE_FIELD_MISSED,
                                .origin = take_origin(reader, line),
                                .text = empty_slice});
}

static void read_ordered(struct state_reader *reader, struct unpacker *line) {
    struct frame *frame = &reader->frame;
    struct slice written = state_take_word(line, frame->arena);
    struct note note = {.kind = NOTE_ORDER_EVIDENCE, .origin = take_origin(reader, line)};
    union order_evidence evidence = {.bits = 0};
    evidence.has_any = true;
    evidence.meanings = (uint16_t)take_number(frame, line, 1U << MEANINGS);
    evidence.layout = (uint32_t)take_number(frame, line, UINT64_C(1) << 32);
    note.repeats = evidence.bits;
    note.text = state_take_word(line, frame->arena);
    raise_for_use(reader, line, written, note);
}

static void read_counts(struct state_reader *reader, struct unpacker *line) {
    for (int kind = NOTE_RECORDS_READ; kind <= NOTE_RECORDS_UNREADABLE; kind++)
        raise_note(reader, line,
                   (struct note){.kind = kind,
                                 .origin = NO_ORIGIN,
                                 .text = empty_slice,
                                 .repeats = take_number(&reader->frame, line, INT64_MAX)});
}

static void read_sample(struct state_reader *reader, struct unpacker *line) {
    struct slice json = state_take_word(line, reader->frame.arena);
    line->broken |= !json_scan_object(&reader->frame.json, json);
    raise_note(reader, line,
               (struct note){.kind = NOTE_FIELD_SAMPLE, .origin = NO_ORIGIN, .text = json});
}

static void read_end(struct state_reader *reader, struct unpacker *line) {
    line->broken |= take_number(&reader->frame, line, INT64_MAX) != reader->checksum;
    reader->opened_at = 0;
}

static void refuse_unended(const struct state_reader *reader, struct batch *batch) {
    batch_fail(batch, batch->count, reader->opened_at, "the state that starts here is cut short");
}

static void check_zone(struct frame *frame, const char *name) {
    const struct scope *scope = frame->code->scope;
    struct calendar zone = {0};
    if (!calendar_assume_zone(&zone, name))
        frame_fail(frame,
                   "this state is of the zone %s, which is not known here (names need tzdata)",
                   name);
    else if (scope->needs_zone && !calendar_same_zone(&zone, &scope->calendar))
        frame_fail(
            frame,
            "this state's periods are of the zone %s, and the merge's of %s; give every --partial the same --tz",
            name, scope->calendar.zone_name);
}

static void read_opening(struct state_reader *reader, struct unpacker *line) {
    struct frame *frame = &reader->frame;
    uint64_t version = take_number(frame, line, INT64_MAX);
    struct slice fingerprint = state_take_word(line, frame->arena);
    const struct calendar *calendar = &frame->code->scope->calendar;
    reader->old_zone = version >= 3 ? NULL : calendar->zone_given ? calendar->zone_name : "UTC";
    const char *zone = reader->old_zone
                           ? reader->old_zone
                           : arena_string(frame->arena, state_take_word(line, frame->arena));
    if (reader->opened_at)
        refuse_unended(reader, frame->batch);
    else if (version > STATE_VERSION)
        frame_fail(frame,
                   "this state is of version %" PRIu64
                   ", and needs a newer runnel; this one reads up to version %d",
                   version, STATE_VERSION);
    else if (version == 0 || fingerprint.size != strlen(reader->format->fingerprint))
        line->broken = true;
    else if (!slice_equal(fingerprint, slice_of(reader->old_zone ? reader->format->zoned_fingerprint
                                                                 : reader->format->fingerprint)))
        frame_fail(
            frame,
            "this state comes from a different pipeline, or from other values of --arg, -F, -z, --raw, --tz or --year");
    else if (!line->broken)
        check_zone(frame, zone);
    reader->opened_at = frame->record->origin;
    reader->checksum = 0;
    reader->name_count = 0;
}

static void read_line(struct state_reader *reader, struct slice text) {
    static const struct {
        const char *word;
        void (*read)(struct state_reader *, struct unpacker *);
    } kinds[] = {{"group", read_group},   {"record", read_record},   {STATE_MAGIC, read_opening},
                 {"file", read_file},     {"trouble", read_trouble}, {"found", read_found},
                 {"missed", read_missed}, {"ordered", read_ordered}, {"read", read_counts},
                 {"sample", read_sample}, {"end", read_end}};
    struct frame *frame = &reader->frame;
    struct unpacker line = {.rest = text};
    struct slice word = state_take_word(&line, frame->arena);
    size_t kind = 0;
    while (kind < COUNT_OF(kinds) && !slice_equal(word, slice_of(kinds[kind].word)))
        kind++;
    if (!reader->opened_at && !slice_equal(word, SLICE(STATE_MAGIC))) {
        frame_fail(frame, "this is not the start of a state; --merge reads what --partial wrote");
        return;
    }
    if (kind < COUNT_OF(kinds))
        kinds[kind].read(reader, &line);
    if ((kind == COUNT_OF(kinds) || line.broken || line.rest.size > 0) &&
        !batch_failed(frame->batch))
        frame_fail(frame, "this state is damaged or cut short");
    reader->checksum = state_checksum(reader->checksum, text);
}

/* A run of --partial that never started leaves an empty file. */
static bool refuse_empty_input(struct state_reader *reader, size_t reached, struct batch *batch) {
    /* An archive on a pipe has no lines of its own, and its members are not among those listed. */
    const struct catalog *catalog = reader->format->catalog;

    while (reader->inputs_seen < size_min(reached, catalog->listed) &&
           catalog_at(catalog, reader->inputs_seen)->first_member > 0)
        reader->inputs_seen++;
    bool skipped = reader->inputs_seen < size_min(reached, catalog->listed);
    if (skipped)
        batch_fail(batch, batch->count, origin_of(reader->inputs_seen, 0),
                   "there is no state in it");
    reader->inputs_seen = reached + 1;
    return skipped;
}

static void read_lines(void *local, struct batch *batch) {
    struct state_reader *reader = local;
    struct frame *frame = frame_start(&reader->frame, batch);
    for (struct rewrite rewrite = rewrite_begin(batch); frame_rewrite(frame, &rewrite);) {
        /* Hadoop streaming puts a tab after each line. */
        struct slice text = ascii_trim(record_text(frame->record));
        size_t input = origin_input(frame->record->origin);
        if (text.size > 0 &&
            (input >= reader->format->catalog->listed || !refuse_empty_input(reader, input, batch)))
            read_line(reader, text);
    }
}

static void end_lines(void *local, struct batch *batch) {
    struct state_reader *reader = local;
    if (reader->opened_at)
        refuse_unended(reader, batch);
    else
        refuse_empty_input(reader, reader->format->catalog->listed, batch);
}

static void key_nothing(void *local, struct batch *batch, struct slice *keys) {
    (void)local;
    for (size_t i = 0; i < batch->count; i++)
        keys[i] = empty_slice;
}

void state_reader_stages(struct pipeline *pipeline, struct state_format *format) {
    sequential_stage(
        pipeline, (struct mapper){{format, open_reader, close_reader, EFFECTS_VISIBLE}, read_lines},
        end_lines)
        ->label = "(read the states)";
    if (!format->of_groups)
        sorted_stage(pipeline, (struct key_maker){.keys = key_nothing})->label =
            "(hold until all are checked)";
}
