/* parse csv, in two stages. The first sees the lines in order: it joins those of a quoted cell,
 * takes each file's header, and points every record at its own. The second makes the fields, in
 * parallel. */
#include <stdlib.h>

#include "cli/formats/csv.h"
#include "cli/formats/row.h"
#include "cli/lang/paths.h"
#include "cli/stages/parse.h"

#include "core/base/memory.h"

static const char separators[] = ",;\t";

struct header {
    char separator;
    struct row_names row;
    size_t last_wanted; /* no later column is */
};

struct csv_code {
    struct code code;
    char separator; /* zero if the header decides */
};

/* Files have one each, since --follow mixes their lines. */
struct file_state {
    uint64_t last_line;
    char separator;
    const struct header **header; /* NULL until it has been read; this is what records point at */
    uint64_t suspect;             /* if not zero, the origin of a header that may be a title */
    bool open;                    /* within a quoted cell */
    uint64_t origin;
    struct buffer joined;
};

struct joiner {
    const struct csv_code *csv;
    struct arena headers;
    struct file_state *files;
    size_t file_count;
};

static void *open_joiner(void *code) {
    struct joiner *joiner = memory_zeroed(1, sizeof *joiner);
    joiner->csv = code;
    return joiner;
}

static void close_joiner(void *local) {
    struct joiner *joiner = local;
    for (size_t i = 0; i < joiner->file_count; i++)
        buffer_release(&joiner->files[i].joined);
    arena_release(&joiner->headers);
    free(joiner);
}

static size_t count_filled(struct slice text, char separator) {
    size_t filled = 0;
    csv_count_cells(text, separator, &filled);
    return filled;
}

/* The separator that gives the most cells. `*rival` gets another that gives as many. */
static char likeliest_separator(struct slice text, char *rival) {
    char best = separators[0];
    size_t most = 1;
    *rival = '\0';
    for (const char *separator = separators; *separator; separator++) {
        size_t count = csv_count_cells(text, *separator, &(size_t){0});
        if (count >= most && count > 1)
            *rival = (char)(count == most ? *separator : '\0');
        if (count > most)
            best = *separator;
        most = size_max(most, count);
    }
    return best;
}

/* Spreadsheets save an empty row as its separators. */
static bool is_empty_row(struct slice text, char separator) {
    bool may_be =
        text.size == 0 || text.bytes[0] == separator || ascii_is_one_of(text.bytes[0], " \t\"");
    return may_be && count_filled(text, separator) == 0;
}

static const struct header *make_header(struct joiner *joiner, struct slice text, char separator) {
    struct arena *arena = &joiner->headers;
    struct header *header = ARENA_NEW(arena, struct header);
    header->separator = separator;

    struct csv_cells cells = {.rest = arena_copy(arena, text), .separator = separator};
    for (struct slice cell; csv_next_cell(&cells, arena, &cell);) {
        row_names_add(&header->row, ascii_trim(cell), arena);
        if (wanted_has(&joiner->csv->code.shape->wanted, header->row.names[header->row.count - 1]))
            header->last_wanted = header->row.count;
    }

    return header;
}

static bool has_only_first_cell(struct slice text, char separator) {
    struct slice first;
    csv_next_cell(&(struct csv_cells){.rest = text, .separator = separator}, NULL, &first);
    return count_filled(text, separator) == 1 && ascii_trim(first).size > 0;
}

static void take_header(struct joiner *joiner, struct file_state *file, struct slice text,
                        struct batch *batch) {
    /* Excel's way to name the separator. */
    if (text.size == sizeof "sep=" && slice_starts(text, SLICE("sep="))) {
        file->separator = text.bytes[text.size - 1];
        return;
    }
    if (slice_has(text, '\r')) {
        batch_fail(batch, batch->count, file->origin,
                   "the lines seem to end in CR alone; convert them first, as with tr '\\r' '\\n'");
        return;
    }
    char rival = '\0';
    char separator = (char)(file->separator ? file->separator : likeliest_separator(text, &rival));
    if (is_empty_row(text, separator))
        return;
    if (rival) {
        batch_fail(batch, batch->count, file->origin,
                   "the header fits more than one separator; say which, as in parse csv sep=\"%s\"",
                   rival == ';' ? ";" : "\\t");
        return;
    }
    file->header = ARENA_NEW(&joiner->headers, const struct header *);
    *file->header = make_header(joiner, text, separator);
    file->suspect = has_only_first_cell(text, separator) ? file->origin : 0;
}

static void take_record(struct joiner *joiner, struct file_state *file, struct slice text,
                        struct batch *batch) {
    if (!file->header) {
        take_header(joiner, file, text, batch);
        return;
    }
    bool is_empty_cell = (*file->header)->row.count == 1 && slice_equal(text, SLICE("\"\""));
    if (!is_empty_cell && is_empty_row(text, (*file->header)->separator))
        return;
    if (file->suspect &&
        count_filled(text, (char)(file->separator ? file->separator
                                                  : likeliest_separator(text, &(char){0}))) > 1) {
        batch_fail(
            batch, batch->count, file->suspect,
            "this looks like a title above the header; skip it, as in 'skip %llu | parse csv'%s",
            (unsigned long long)origin_line(file->origin) - 1,
            joiner->file_count > 1 ? ", with one file to a run, since 'skip' counts across files"
                                   : "");
        return;
    }
    file->suspect = 0;
    struct record record = record_of(text, file->origin);
    record_set_extra(&record,
                     (struct slice){(const char *)file->header, sizeof(const struct header *)});
    batch_append(batch, record);
}

static void refuse_open_quote(const struct file_state *file, struct batch *batch) {
    if (file->open && !batch_failed(batch))
        batch_fail(batch, batch->count, file->origin, "a quote that opens here is %s",
                   file->joined.size < RECORD_LIMIT ? "never closed"
                                                    : "not closed within " RECORD_LIMIT_TEXT);
}

static struct file_state *file_of(struct joiner *joiner, uint64_t origin, struct batch *batch) {
    while (joiner->file_count <= origin_input(origin))
        ARENA_PUSH(&joiner->headers, joiner->files, joiner->file_count,
                   ((struct file_state){.last_line = UINT64_MAX}));
    struct file_state *file = &joiner->files[origin_input(origin)];
    if (origin_line(origin) <= file->last_line) {
        refuse_open_quote(file, batch);
        *file = (struct file_state){.separator = joiner->csv->separator, .joined = file->joined};
    }
    file->last_line = origin_line(origin);
    return file;
}

static void join_lines(void *local, struct batch *batch) {
    struct joiner *joiner = local;
    struct rewrite rewrite = rewrite_begin(batch);
    for (const struct record *line; (line = rewrite_next(&rewrite));) {
        struct file_state *file = file_of(joiner, line->origin, batch);
        struct slice text = record_text(line);
        char separator = (char)(file->header      ? (*file->header)->separator
                                : file->separator ? file->separator
                                                  : likeliest_separator(text, &(char){0}));
        bool was_open = file->open;
        file->open = csv_stays_open(text, separator, was_open);
        if (!was_open) {
            file->origin = line->origin;
            file->joined.size = 0;
        }
        if (was_open || file->open)
            buffer_append(&file->joined, text);
        if (!file->open)
            take_record(joiner, file,
                        was_open ? arena_copy(&batch->arena, buffer_slice(&file->joined)) : text,
                        batch);
        else if (file->joined.size < RECORD_LIMIT)
            buffer_push(&file->joined, '\n');
        else
            refuse_open_quote(file, batch);
    }
}

static void end_lines(void *local, struct batch *batch) {
    const struct joiner *joiner = local;
    for (size_t i = 0; i < joiner->file_count; i++)
        refuse_open_quote(&joiner->files[i], batch);
}

static void make_fields(void *local, struct batch *batch) {
    struct frame *frame = frame_start(local, batch);
    for (size_t i = 0; frame_at(frame, i); i++) {
        const struct header *header = NULL;
        memcpy(&header, frame->record->extra, sizeof(const struct header *));
        struct csv_cells cells = {.rest = record_text(frame->record),
                                  .separator = header->separator};
        fields_begin(&frame->fields, cells.rest, frame_wanted(frame), frame->arena);
        size_t known = frame->fields.bytes.size;
        size_t wanted = frame->fields.wanted->all ? header->row.count : header->last_wanted;
        size_t count = 0;
        for (struct slice cell; csv_next_cell(&cells, count < wanted ? frame->arena : NULL, &cell);
             count++) {
            if (count < wanted)
                fields_add(&frame->fields, header->row.names[count], SPELLED_TEXT, cell);
            cells.malformed |= count >= header->row.count && ascii_trim(cell).size > 0;
        }
        /* With too many cells, nobody can tell which are the header's. */
        if (cells.malformed)
            frame->fields.bytes.size = known;
        if (cells.malformed || count < header->row.count)
            frame_trouble(frame, TROUBLE_NOT_CSV, record_text(frame->record));
        frame_end_fields(frame, cells.malformed ? UNFIT : FIT);
    }
}

void build_parse_csv(struct builder *builder, char separator) {
    struct slice place = parser_since(&builder->parser, builder->name.bytes);
    if (!builder->at_source || token_is(builder->parser.token, "from"))
        script_fail(
            builder->script, place,
            "this reads the header of each file, so it must come first; only 'skip' may stand before it");
    if (builder->settings->from_end)
        script_fail(builder->script, place, "this needs the header, which --from-end would skip");
    struct stage_option options[] = {{"sep", NULL}, {0}};
    builder_options(builder, options);
    const struct expr *given = options[0].value;
    if (given && (given->constant.kind != VALUE_TEXT || given->constant.size != 1 ||
                  strchr("\"\n", given->constant.bytes[0])))
        script_fail(builder->script, given->place,
                    "expected one byte that is not a quote, as in sep=\";\" or sep=\"\\t\"");

    struct csv_code *csv = builder_code(builder, sizeof *csv);
    csv->separator = (char)(given ? given->constant.bytes[0] : separator);
    sequential_stage(
        builder->pipeline,
        (struct mapper){{csv, open_joiner, close_joiner, EFFECTS_MAY_FAIL}, join_lines}, end_lines);
    peek_stage(builder->pipeline,
               (struct mapper){frame_closure(&csv->code, EFFECTS_VISIBLE), make_fields});
    builder->program->format.raw = false;
    struct shape *shape = builder->compiler.shape;
    shape->form = FORM_OTHER;
    shape->parsed = shape->foreign.all = true;
}
