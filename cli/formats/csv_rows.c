/* Whether a line is a row depends on the lines before it. The workers guess (csv_guess.h), and the
 * ordered step checks that once for each run of guessed lines, and looks only at the others. */
#include "cli/formats/csv_rows.h"

#include <stdlib.h>

#include "cli/formats/csv.h"
#include "cli/formats/csv_guess.h"
#include "cli/formats/quoted.h"
#include "cli/values/utf8.h"
#include "core/base/memory.h"
#include "core/base/scan.h"
#include "core/stream/per_input.h"

static const char separators[] = ",;\t";

struct rows_stage {
    struct stage stage;
    struct csv_layout layout;
    const struct wanted_names *wanted;
    bool interleaved;
};

/* Files have one each, since --follow mixes their lines. */
struct file_state {
    char separator;
    const struct csv_header *header; /* NULL until it has been read */
    uint64_t suspect;                /* if not zero, the origin of a header that may be a title */
    bool is_tsv;
    bool open; /* within a quoted cell */
    uint64_t origin;
    struct buffer joined;
};

struct joiner {
    const struct rows_stage *stage;
    _Atomic(const struct csv_header *) latest; /* for the workers; the rest is the ordered step's */
    struct arena headers;
    struct per_input files; /* of file_state */

    /* Of the batch in hand: rows that turned out not to be within a quote. */
    struct late_row {
        size_t before;
        struct record row;
    } * late;
    size_t late_count;
    size_t last_input;
};

static struct file_state *file_of(struct joiner *joiner, size_t input) {
    struct file_state *file = PER_INPUT(&joiner->files, struct file_state, input);
    if (!file->separator)
        file->separator = joiner->stage->layout.separator;
    return file;
}

static void *open_joiner(const struct stage *stage, struct run *run) {
    (void)run;
    struct joiner *joiner = memory_zeroed(1, sizeof *joiner);
    joiner->stage = (const struct rows_stage *)stage;
    return joiner;
}

static void close_joiner(void *local) {
    struct joiner *joiner = local;
    for (size_t i = 0; i < joiner->files.count; i++)
        buffer_release(&file_of(joiner, i)->joined);
    per_input_release(&joiner->files);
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

/* That of the name, or else the only one that differs from it just in case or outer blanks. */
static size_t column_named(const struct row_names *row, struct slice name) {
    size_t alike = row->count;
    size_t count = 0;
    for (size_t i = 0; i < row->count; i++) {
        if (slice_equal(row->names[i], name))
            return i;
        if (utf8_equal_caseless(row->names[i], ascii_trim(name)) && count++ == 0)
            alike = i;
    }
    return count == 1 ? alike : row->count;
}

static int compare_columns(const void *a, const void *b) {
    size_t left = ((const struct csv_column *)a)->index;
    size_t right = ((const struct csv_column *)b)->index;
    return (left > right) - (left < right);
}

static void choose_columns(struct csv_header *header, const struct wanted_names *wanted,
                           struct arena *arena) {
    for (size_t i = 0; i < (wanted->all ? header->row.count : wanted->count); i++) {
        struct csv_column column = {wanted->all ? i : column_named(&header->row, wanted->names[i]),
                                    i};
        if (column.index < header->row.count)
            ARENA_PUSH(arena, header->wanted, header->wanted_count, column);
    }
    if (header->wanted_count > 1)
        qsort(header->wanted, header->wanted_count, sizeof *header->wanted, compare_columns);
}

static const struct csv_header *make_header(struct joiner *joiner, struct slice text,
                                            char separator, uint64_t origin) {
    struct arena *arena = &joiner->headers;
    struct csv_header *header = ARENA_NEW(arena, struct csv_header);
    *header = (struct csv_header){header, origin_input(origin), separator};
    struct csv_cells cells = {arena_copy(arena, text), separator, separator == '\t'};
    header->spaced = true;
    for (struct slice cell; csv_next_cell(&cells, arena, &cell);) {
        row_names_add(&header->row,
                      joiner->stage->layout.has_no_header ? empty_slice : ascii_trim(cell), arena);
        header->spaced &= cells.done ? header->row.count > 1 : slice_starts(cells.rest, SLICE(" "));
    }
    choose_columns(header, joiner->stage->wanted, arena);
    return header;
}

static bool has_only_first_cell(struct slice text, char separator) {
    struct slice first;
    csv_next_cell(&(struct csv_cells){.rest = text, .separator = separator}, NULL, &first);
    return count_filled(text, separator) == 1 && ascii_trim(first).size > 0;
}

static void take_header(struct joiner *joiner, struct file_state *file, struct slice text,
                        struct batch *batch, size_t at) {
    /* Excel's way to name the separator. */
    if (text.size == sizeof "sep=" && slice_starts(text, SLICE("sep="))) {
        file->separator = text.bytes[text.size - 1];
        return;
    }
    if (slice_has(text, '\r')) {
        batch_fail(batch, at, file->origin,
                   "the lines seem to end in CR alone; convert them first, as with tr '\\r' '\\n'");
        return;
    }
    char rival = '\0';
    char separator = (char)(file->separator ? file->separator : likeliest_separator(text, &rival));
    if (csv_is_empty_row(text, separator))
        return;
    if (rival) {
        batch_fail(batch, at, file->origin,
                   "the header fits more than one separator; say which, as in parse csv sep=\"%s\"",
                   rival == ';' ? ";" : "\\t");
        return;
    }
    file->header = make_header(joiner, text, separator, file->origin);
    const struct csv_layout *layout = &joiner->stage->layout;
    csv_titles_set(layout->titles, origin_input(file->origin),
                   (struct csv_title){layout->has_no_header ? empty_slice : text, separator});
    file->suspect = !joiner->stage->layout.has_no_header && has_only_first_cell(text, separator)
                        ? file->origin
                        : 0;
}

/* True if the text is a row, which is then `*row`. Errors go before record `at`. */
static bool take_record(struct joiner *joiner, struct file_state *file, struct slice text,
                        struct batch *batch, size_t at, struct record *row) {
    if (!file->header) {
        take_header(joiner, file, text, batch, at);
        if (!file->header || !joiner->stage->layout.has_no_header)
            return false;
    }
    bool is_empty_cell = file->header->row.count == 1 && slice_equal(text, SLICE("\"\""));
    if (!is_empty_cell && csv_is_empty_row(text, file->header->separator))
        return false;
    if (file->suspect &&
        count_filled(text, (char)(file->separator ? file->separator
                                                  : likeliest_separator(text, &(char){0}))) > 1) {
        batch_fail(
            batch, at, file->suspect,
            "this looks like a title above the header; skip it, as in 'skip %llu | parse csv'%s",
            (unsigned long long)origin_line(file->origin) - 1,
            joiner->files.count > 1 ? ", with one file to a run, since 'skip' counts across files"
                                    : "");
        return false;
    }
    file->suspect = 0;
    *row = record_of(text, file->origin);
    csv_point_at_header(row, file->header);
    if (joiner->latest != file->header)
        joiner->latest = file->header;
    return true;
}

static void refuse_open_quote(const struct file_state *file, struct batch *batch, size_t at) {
    if (file->open)
        batch_fail(batch, at, file->origin, "a quote that opens here is %s",
                   file->joined.size < RECORD_LIMIT ? "never closed"
                                                    : "not closed within " RECORD_LIMIT_TEXT);
}

static char separator_for(const struct file_state *file, struct slice text) {
    return (char)(file->header      ? file->header->separator
                  : file->separator ? file->separator
                                    : likeliest_separator(text, &(char){0}));
}

/* Most TSV has no quoting at all. So a quote there opens a cell only if it closes as RFC 4180 has
 * it, and has not taken in what is a whole row by itself. */
static bool ends_false_quote(const struct file_state *file, struct slice next) {
    size_t tabs = file->header ? file->header->row.count - 1 : 0;
    struct slice inside = take_until(&(struct slice){next.bytes, next.size}, '"');
    if (tabs > 0 && scan.count_byte(inside, '\t') >= tabs)
        return true;
    return !csv_closes_well(next, '\t');
}

/* The lines that were taken to be within the quote are rows of their own. */
static void give_back_lines(struct joiner *joiner, struct file_state *file, struct batch *batch,
                            size_t at) {
    struct slice lines = arena_copy(&batch->arena, buffer_slice(&file->joined));
    for (struct late_row late = {at}; lines.size > 0; file->origin++)
        if (take_record(joiner, file, take_until(&lines, '\n'), batch, at, &late.row))
            ARENA_PUSH(&batch->arena, joiner->late, joiner->late_count, late);
    file->open = false;
}

static void end_input(struct joiner *joiner, struct file_state *file, struct batch *batch,
                      size_t at) {
    if (file->open && file->is_tsv)
        give_back_lines(joiner, file, batch, at);
    refuse_open_quote(file, batch, at);
}

/* Puts those rows in their places, and drops the lines that are no rows. */
static void keep_rows(struct joiner *joiner, struct batch *batch, const bool *is_row) {
    batch_settle(batch);
    if (joiner->late_count == 0) {
        batch_keep(batch, is_row);
        return;
    }
    struct rewrite rewrite = rewrite_begin(batch);
    for (size_t at = 0, next = 0;; at++) {
        for (; next < joiner->late_count && joiner->late[next].before == at && at <= rewrite.count;
             next++)
            batch_append(batch, joiner->late[next].row);
        const struct record *line = rewrite_next(&rewrite);
        if (!line)
            break;
        if (is_row[at])
            batch_append(batch, *line);
    }
    joiner->late_count = 0;
}

/* True if line `at` ends a row, which then takes its place. */
static bool take_line(struct joiner *joiner, struct batch *batch, size_t at) {
    uint64_t origin = batch->records[at].origin;
    struct file_state *file = file_of(joiner, origin_input(origin));
    if (origin_input(origin) != joiner->last_input && !joiner->stage->interleaved)
        end_input(joiner, file_of(joiner, joiner->last_input), batch, at);
    joiner->last_input = origin_input(origin);
    /* A followed file starts again when it is truncated. */
    if (origin_line(origin) == 1) {
        end_input(joiner, file, batch, at);
        *file = (struct file_state){.separator = joiner->stage->layout.separator,
                                    .joined = file->joined};
    }
    struct slice text = record_text(&batch->records[at]);
    if (file->open && file->is_tsv && ends_false_quote(file, text))
        give_back_lines(joiner, file, batch, at);
    char separator = separator_for(file, text);
    bool was_open = file->open;
    file->is_tsv = was_open ? file->is_tsv : separator == '\t';
    file->open = csv_stays_open(text, separator, was_open);
    if (!was_open) {
        file->origin = origin;
        file->joined.size = 0;
    }
    if (was_open || file->open)
        buffer_append(&file->joined, text);
    if (!file->open)
        return take_record(joiner, file,
                           was_open ? arena_copy(&batch->arena, buffer_slice(&file->joined)) : text,
                           batch, at, &batch->records[at]);
    if (file->joined.size < RECORD_LIMIT)
        buffer_push(&file->joined, '\n');
    else
        refuse_open_quote(file, batch, at);
    return false;
}

struct guessing_sink {
    struct sink sink;
    struct csv_guesser guesser;
};

static enum flow guess_rows(struct sink *sink, struct batch *batch) {
    struct joiner *joiner = sink->shared;
    batch->handover = csv_guess(&((struct guessing_sink *)sink)->guesser, batch, joiner->latest,
                                joiner->stage->layout.gives_fields ? joiner->stage->wanted : NULL);
    return FLOW_CONTINUE;
}

static void release_guesser(struct sink *sink) {
    csv_guesser_release(&((struct guessing_sink *)sink)->guesser);
}

static enum flow check_rows(struct sink *sink, struct batch *batch) {
    struct joiner *joiner = sink->shared;
    const struct csv_guess *guess = batch->handover;
    bool *is_row = guess->is_row;
    for (size_t at = 0; at < batch->count && batch->settled == batch->note_count;) {
        const struct file_state *file = is_row[at] ? file_of(joiner, guess->header->input) : NULL;
        if (file && !file->open && file->header == guess->header) {
            const char *other = memchr(guess->lines + at, GUESS_NONE, batch->count - at);
            at = other ? (size_t)(other - guess->lines) : batch->count;
            continue;
        }
        struct record *line = &batch->records[at];
        if (guess->lines[at] == GUESS_LONG_ROW)
            line->text_size = (uint32_t)scan.nth_byte(record_text(line), '\n', 0);
        is_row[at] = take_line(joiner, batch, at);
        at++;
    }
    keep_rows(joiner, batch, is_row);
    return FLOW_CONTINUE;
}

static enum flow end_rows(struct sink *sink, struct batch *batch) {
    struct joiner *joiner = sink->shared;
    for (size_t i = 0; i < joiner->files.count; i++)
        end_input(joiner, file_of(joiner, i), batch, 0);
    keep_rows(joiner, batch, &(bool){false});
    return FLOW_CONTINUE;
}

struct stage *csv_rows_stage(struct pipeline *pipeline, struct csv_layout layout,
                             const struct wanted_names *wanted) {
    static const struct sink_type worker = {sizeof(struct guessing_sink), .accept = guess_rows,
                                            .release = release_guesser};
    static const struct sink_type ordered = {.accept = check_rows, .end = end_rows};
    static const struct stage_type type = {
        STAGE_SEQUENTIAL,    "find the rows in parallel, join quoted line breaks in order",
        .worker = &worker,   .ordered = &ordered,
        .open = open_joiner, .close = close_joiner};
    struct rows_stage *stage = pipeline_append(pipeline, &type, sizeof *stage, CLEARS_CONTENT,
                                               (struct closure){.effects = EFFECTS_MAY_FAIL});
    stage->layout = layout;
    stage->wanted = wanted;
    stage->interleaved = pipeline->interleaved;
    return &stage->stage;
}
