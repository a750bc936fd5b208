#include <inttypes.h>
#include <unistd.h>

#include "cli/formats/quoted.h"
#include "cli/output/output.h"
#include "cli/state/state.h"
#include "core/os/file.h"

struct state_writer {
    const struct state_format *format;
    bool begun;
    size_t named; /* of the inputs */
    uint32_t checksum;
    struct buffer lines;
};

static void write_origin(struct buffer *out, uint64_t origin) {
    buffer_printf(out, " %zu %" PRIu64, origin_input(origin), origin_line(origin));
}

/* What the merge needs to read a record's time again. */
static void write_clock(struct buffer *out, const struct scope *scope, size_t input) {
    struct calendar dated = {0};
    if (scope->reads_times)
        scope->keeper->date(scope->clocks, input, &dated);
    const char *zone = scope->keeper->zone(scope->clocks, input)->zone_name;
    state_write_word(out, slice_of(zone ? zone : "UTC"));
    buffer_printf(out, " %" PRId64, dated.now);
}

static void write_record(struct buffer *out, const struct record *record, bool with_fields) {
    buffer_append(out, SLICE("record"));
    write_origin(out, record->origin);
    state_write_word(out, record_text(record));
    enum fit fit = fields_fit(record);
    buffer_append(out, fit == UNFIT  ? SLICE(" unfit")
                       : with_fields ? SLICE(" fit")
                                     : SLICE(" plain"));
    size_t cursor = 0;
    for (struct field field; with_fields && fields_next(record, &cursor, &field);) {
        state_write_word(out, field.name);
        buffer_printf(out, " %c", field.spelling);
        state_write_word(out, field.text);
    }
}

static enum flow render(struct sink *sink, struct batch *batch) {
    const struct state_format *format = ((struct state_writer *)sink->stage->closure.code)->format;
    struct buffer *out = &batch->bytes;
    out->size = 0;
    for (size_t i = 0; i < batch->count; i++) {
        const struct record *record = &batch->records[i];
        if (format->of_groups) {
            buffer_append(out, SLICE("group"));
            state_write_word(out, record_text(record));
            state_write_word(out, record_extra(record));
        } else {
            write_record(out, record, format->with_fields);
        }
        buffer_push(out, '\n');
    }
    return FLOW_CONTINUE;
}

/* Empties `lines`, but for the opening one if that is still due, and the names of new inputs. */
static struct buffer *start_lines(struct state_writer *writer, size_t inputs) {
    struct buffer *out = &writer->lines;
    const struct catalog *catalog = writer->format->catalog;
    out->size = 0;
    const struct scope *scope = writer->format->code.scope;
    if (!writer->begun) {
        buffer_printf(out, STATE_MAGIC " %d %s", STATE_VERSION, writer->format->fingerprint);
        state_write_word(out,
                         slice_of(scope->calendar.zone_name ? scope->calendar.zone_name : "UTC"));
        buffer_push(out, '\n');
    }
    writer->begun = true;
    for (; writer->named < size_max(catalog->listed, inputs); writer->named++) {
        buffer_append(out, SLICE("file"));
        state_write_word(out, catalog_name(catalog, writer->named));
        if (!writer->format->of_groups)
            write_clock(out, scope, writer->named);
        buffer_push(out, '\n');
    }
    return out;
}

static void add_to_checksum(struct state_writer *writer) {
    for (struct slice rest = buffer_slice(&writer->lines); rest.size > 0;)
        writer->checksum = state_checksum(writer->checksum, take_until(&rest, '\n'));
}

static enum flow write_lines(struct sink *sink, struct batch *batch) {
    struct state_writer *writer = sink->stage->closure.code;
    size_t inputs = 0;
    for (size_t i = 0; !writer->format->of_groups && i < batch->count; i++)
        inputs = size_max(inputs, origin_input(batch->records[i].origin) + 1);
    buffer_append(start_lines(writer, size_min(inputs, writer->format->catalog->count)),
                  buffer_slice(&batch->bytes));
    add_to_checksum(writer);
    output_write(writer->format->receiver, batch, buffer_slice(&writer->lines));
    return FLOW_CONTINUE;
}

static void write_ledger(struct buffer *out, const struct ledger *ledger) {
    for (int kind = 0; kind < TROUBLE_KINDS; kind++) {
        const struct trouble_entry *entry = &ledger->troubles[kind];
        if (entry->count == 0)
            continue;
        buffer_printf(out, "trouble %d %" PRIu64, kind, entry->count);
        write_origin(out, entry->origin);
        state_write_word(out, entry->example);
        buffer_push(out, '\n');
    }
    if (ledger->records_read > 0)
        buffer_printf(out, "read %" PRIu64 " %" PRIu64 "\n", ledger->records_read,
                      ledger->records_unreadable);
    bool any_unfound = false;
    for (size_t i = 0; i < ledger->scope->field_use_count; i++) {
        const struct field_entry *entry = &ledger->fields[i];
        if (entry->evidence.has_any) {
            buffer_append(out, SLICE("ordered"));
            state_write_word(out, ledger->scope->field_uses[i]->written);
            write_origin(out, entry->origin);
            buffer_printf(out, " %u %" PRIu32, entry->evidence.meanings, entry->evidence.layout);
            state_write_word(out, entry->example);
            buffer_push(out, '\n');
        }
        if (!entry->found && !entry->missed)
            continue;
        any_unfound |= !entry->found;
        buffer_append(out, entry->found ? SLICE("found") : SLICE("missed"));
        state_write_word(out, ledger->scope->field_uses[i]->written);
        if (!entry->found)
            write_origin(out, entry->origin);
        buffer_push(out, '\n');
    }
    if (any_unfound && ledger->sample_count > 0) {
        buffer_append(out, SLICE("sample"));
        state_write_word(out, ledger->samples[0]);
        buffer_push(out, '\n');
    }
}

int state_writer_finish(struct state_writer *writer, const struct ledger *ledger) {
    write_ledger(start_lines(writer, writer->format->catalog->count), ledger);
    add_to_checksum(writer);
    buffer_printf(&writer->lines, "end %" PRIu32 "\n", writer->checksum);
    const struct receiver *receiver = writer->format->receiver;
    return receiver->take(receiver->context, &(struct batch){0}, buffer_slice(&writer->lines));
}

static void release_writer(void *writer) {
    buffer_release(&((struct state_writer *)writer)->lines);
}

struct state_writer *state_writer_stage(struct pipeline *pipeline,
                                        const struct state_format *format) {
    static const struct sink_type worker = {.accept = render};
    static const struct sink_type ordered = {.accept = write_lines};
    static const struct stage_type type = {STAGE_TERMINAL, "render in parallel, write in order",
                                           .worker = &worker, .ordered = &ordered};
    struct state_writer *writer = ARENA_NEW(pipeline->arena, struct state_writer);
    writer->format = format;
    arena_defer(pipeline->arena, release_writer, writer);
    struct stage *stage =
        pipeline_append(pipeline, &type, sizeof *stage, 0,
                        (struct closure){.code = writer, .effects = EFFECTS_VISIBLE});
    stage->label = "(write the state)";
    return writer;
}
