/* The lines of a file lie in order in their block, so one scan lists the ends of the cells of many
 * rows. A row that has all its cells, and quotes only around whole ones, is made from that list. */
#include "cli/stages/csv_guess.h"

#include "cli/formats/csv.h"
#include "core/base/scan.h"

enum { SCANNED_AT_ONCE = 8 << 10 };

/* What is left of one scan. */
struct cell_ends {
    const char *base;
    const uint32_t *next, *end;
    const char *row; /* the start of the row that `next` belongs to */
};

static struct cell_ends scan_from(struct csv_guesser *guesser, const struct batch *batch,
                                  const struct record *line, char separator) {
    struct slice block = buffer_slice(&batch->block);
    struct slice text =
        slice_first(slice_after(block, (uintptr_t)line->text - (uintptr_t)block.bytes),
                    line->text_size + SCANNED_AT_ONCE);
    uint32_t *ends =
        (void *)buffer_reserve(&guesser->marks, (text.size + MARK_SLACK) * sizeof *ends);
    return (struct cell_ends){line->text, ends, ends + scan.cell_ends(text, separator, ends),
                              line->text};
}

static bool is_line_end(const struct cell_ends *ends, const uint32_t *mark) {
    return ends->base[*mark] == '\n';
}

/* The last of the next row's marks, or NULL if the scan did not get that far. */
static const uint32_t *end_of_row(const struct cell_ends *ends) {
    for (const uint32_t *mark = ends->next; mark < ends->end; mark++)
        if (is_line_end(ends, mark))
            return mark;
    return NULL;
}

/* Whether the LF at `lf` ends the line, which has lost any CR before that. */
ALWAYS_INLINE bool ends_at(const struct record *line, const char *lf) {
    return line->text + line->text_size == lf - (lf > line->text && lf[-1] == '\r');
}

/* How many lines from `first` on the row takes, as it stands in the block; zero if it is not that.
 */
static size_t lines_of_row(const struct batch *batch, size_t first, const char *lf) {
    for (size_t i = first; i < batch->count; i++) {
        const struct record *line = &batch->records[i];
        if (ends_at(line, lf))
            return i + 1 - first;
        if (i + 1 == batch->count || line[1].text != line->text + line->text_size + 1 ||
            line[1].text[-1] != '\n' || line[1].text > lf)
            break;
    }
    return 0;
}

ALWAYS_INLINE void add_fields(struct field_writer *fields, const struct csv_header *header,
                              const struct cell_ends *ends) {
    for (size_t i = 0; i < header->wanted_count; i++) {
        struct csv_column column = header->wanted[i];
        struct slice cell = slice_between(
            column.index > 0 ? ends->base + ends->next[column.index - 1] + 1 : ends->row,
            column.index + 1 < header->row.count ? ends->base + ends->next[column.index]
                                                 : slice_end(fields->text));
        if (cell.bytes[0] == '"')
            cell = csv_unquote(cell, fields->arena);
        if (fields->head)
            fields_fill(fields, column.slot, SPELLED_TEXT, cell);
        else
            fields_add(fields, header->row.names[column.index], SPELLED_TEXT, cell);
    }
}

static bool may_be_row(const struct record *line, const struct csv_header *header) {
    return origin_input(line->origin) == header->input && origin_line(line->origin) > 1;
}

struct walk {
    struct csv_guesser *guesser;
    struct batch *batch;
    const struct csv_header *header;
    const struct wanted_names *wanted;
    struct cell_ends ends;
};

/* The number of lines of any row but the usual one, or zero if it is not to be made from the list.
 * Then the list is moved on to the next line, if it can be. */
static size_t measure_row(struct walk *walk, size_t at) {
    struct cell_ends *ends = &walk->ends;
    const struct record *line = &walk->batch->records[at];
    char separator = walk->header->separator;
    if (ends->row != line->text || !end_of_row(ends))
        *ends = scan_from(walk->guesser, walk->batch, line, separator);
    const uint32_t *last = end_of_row(ends);
    size_t lines = last ? lines_of_row(walk->batch, at, ends->base + *last) : 0;
    /* In TSV, a quote that spans lines is more often a mistake. */
    if (lines > 0 && last + 1 == ends->next + walk->header->row.count &&
        (lines == 1 || separator != '\t'))
        return lines;
    *ends = last ? (struct cell_ends){ends->base, last + 1, ends->end, ends->base + *last + 1}
                 : (struct cell_ends){0};
    return 0;
}

/* Makes a row from the list, and returns the number of its lines, or else zero. */
ALWAYS_INLINE size_t take_row(struct walk *walk, size_t at) {
    struct cell_ends *ends = &walk->ends;
    struct record *row = &walk->batch->records[at];
    size_t width = walk->header->row.count;
    bool is_usual = ends->row == row->text && (size_t)(ends->end - ends->next) >= width &&
                    is_line_end(ends, &ends->next[width - 1]) &&
                    ends_at(row, ends->base + ends->next[width - 1]);
    size_t lines = is_usual ? 1 : measure_row(walk, at);
    if (lines == 0)
        return 0;
    struct slice text = slice_between(row->text, slice_end(record_text(&row[lines - 1])));
    bool is_empty = csv_is_empty_row(text, walk->header->separator);
    if (!is_empty) {
        fields_begin(&walk->guesser->fields, text, walk->wanted, &walk->batch->arena);
        add_fields(&walk->guesser->fields, walk->header, ends);
        fields_end(&walk->guesser->fields, row, FIT);
    }
    ends->next += width;
    ends->row = ends->base + ends->next[-1] + 1;
    return is_empty ? 0 : lines;
}

static bool is_row_alone(struct slice line, char separator) {
    return !csv_stays_open(line, separator, false) && !csv_is_empty_row(line, separator);
}

struct csv_guess *csv_guess(struct csv_guesser *guesser, struct batch *batch,
                            const struct csv_header *header, const struct wanted_names *wanted) {
    struct csv_guess *guess = ARENA_NEW(&batch->arena, struct csv_guess);
    char *guesses = arena_zeroed(&batch->arena, batch->count);
    *guess = (struct csv_guess){header, guesses, arena_allocate(&batch->arena, batch->count)};
    struct walk walk = {guesser, batch, header, wanted};
    bool uses_list = header && wanted && !header->spaced && header->separator != '\r';
    for (size_t at = 0, count = header ? batch->count : 0; at < count; at++) {
        struct record *line = &batch->records[at];
        if (!may_be_row(line, header))
            continue;
        /* The first is left to be the batch's sample, which has every field. */
        size_t lines = uses_list && at > 0 ? take_row(&walk, at) : 0;
        if (lines == 0 && is_row_alone(record_text(line), header->separator)) {
            csv_point_at_header(line, header);
            lines = 1;
        }
        guesses[at] = (char)(lines > 1 ? GUESS_LONG_ROW : lines == 1 ? GUESS_ROW : GUESS_NONE);
        for (; lines > 1; lines--)
            guesses[++at] = GUESS_WITHIN;
    }
    for (size_t at = 0; at < batch->count; at++)
        guess->is_row[at] = guesses[at] == GUESS_ROW || guesses[at] == GUESS_LONG_ROW;
    return guess;
}

void csv_guesser_release(struct csv_guesser *guesser) {
    buffer_release(&guesser->fields.list);
    buffer_release(&guesser->marks);
}
