/* The lines of a file lie in order in their block, so one scan lists the ends of the cells of many
 * rows. A row that has all its cells, and quotes only around whole ones, is made from that list. */
#include "cli/formats/csv_guess.h"

#include "cli/formats/csv.h"
#include "core/base/scan.h"

enum { SCANNED_AT_ONCE = 8 << 10 };

/* What is left of one scan. */
struct cell_ends {
    const char *base;
    const uint32_t *next, *end;
    const char *row; /* the start of the row that `next` belongs to */
};

static struct cell_ends no_ends(void) {
    static const uint32_t none;
    return (struct cell_ends){empty_slice.bytes, &none, &none, empty_slice.bytes};
}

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

/* A row whose cells have been found. */
struct cut_row {
    struct slice text;
    const char *base;
    const uint32_t *ends; /* from `base`; the last may be past a CR */
};

ALWAYS_INLINE struct slice cell_of(struct cut_row row, size_t index) {
    const char *end = row.base + row.ends[index];
    return slice_between(index > 0 ? row.base + row.ends[index - 1] + 1 : row.text.bytes,
                         end < slice_end(row.text) ? end : slice_end(row.text));
}

static void give_any_fields(struct field_writer *fields, struct record *record, struct cut_row row,
                            const struct csv_header *header) {
    for (size_t i = 0; i < header->wanted_count; i++) {
        struct csv_column column = header->wanted[i];
        struct slice cell = cell_of(row, column.index);
        cell = cell.bytes[0] == '"' ? csv_unquote(cell, fields->arena) : cell;
        if (fields->head)
            fields_fill(fields, column.slot, SPELLED_TEXT, cell);
        else
            fields_add(fields, header->row.names[column.index], SPELLED_TEXT, cell);
    }
    fields_end(fields, record, FIT);
}

/* False if a wanted cell has a doubled quote. */
ALWAYS_INLINE bool fill_slots(struct fields_head *head, struct cut_row row,
                              const struct csv_column *column, const struct csv_column *end) {
    for (; column < end; column++) {
        struct slice cell = cell_of(row, column->index);
        if (cell.bytes[0] == '"') {
            cell = (struct slice){cell.bytes + 1, cell.size - 2};
            if (padded_has(cell, '"'))
                return false;
        }
        head->slots[column->slot] = (struct field_slot){(uint32_t)(cell.bytes - row.text.bytes),
                                                        (uint32_t)cell.size, SPELLED_TEXT};
    }
    return true;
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
    char *slots; /* zeroed, for every line, if only some names are wanted */
};

/* The number of lines of the next row, or zero if it is not to be made from the list. Then the list
 * is moved on to the next line, if it can be. */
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
                 : no_ends();
    return 0;
}

/* Makes a row from the list, and returns the number of its lines, or else zero. */
static size_t take_row(struct walk *walk, size_t at) {
    size_t lines = measure_row(walk, at);
    if (lines == 0)
        return 0;
    struct cell_ends *ends = &walk->ends;
    struct record *first = &walk->batch->records[at];
    struct cut_row row = {slice_between(first->text, slice_end(record_text(&first[lines - 1]))),
                          ends->base, ends->next};
    ends->next += walk->header->row.count;
    ends->row = ends->base + ends->next[-1] + 1;
    if (csv_is_empty_row(row.text, walk->header->separator))
        return 0;
    fields_begin(&walk->guesser->fields, row.text, walk->wanted, &walk->batch->arena);
    give_any_fields(&walk->guesser->fields, first, row, walk->header);
    return lines;
}

/* Does the same, in one tight loop, while the rows are single lines whose wanted cells only have to
 * be pointed at. Returns the index of the first other line. */
static size_t take_usual_rows(struct walk *walk, size_t at) {
    const struct csv_header header = *walk->header;
    const size_t size = fields_size_of_slots(walk->wanted);
    struct cell_ends ends = walk->ends;
    struct record *line = walk->batch->records + at;
    char *slots = walk->slots + at * size;
    for (size_t count = walk->batch->count; at < count; at++, line++, slots += size) {
        struct cut_row row = {record_text(line), ends.base, ends.next};
        if (ends.row != line->text || (size_t)(ends.end - ends.next) < header.row.count)
            break;
        const char *lf = ends.base + ends.next[header.row.count - 1];
        struct fields_head *head = (struct fields_head *)slots;
        if (*lf != '\n' || !ends_at(line, lf) || !may_be_row(line, &header) ||
            csv_is_empty_row(row.text, header.separator) ||
            !fill_slots(head, row, header.wanted, header.wanted + header.wanted_count))
            break;
        head->slots_of = walk->wanted;
        head->header = header.self;
        record_set_extra(line, (struct slice){slots, size});
        ends.next += header.row.count;
        ends.row = lf + 1;
    }
    walk->ends = ends;
    return at;
}

static bool is_row_alone(struct slice line, char separator) {
    return !csv_stays_open(line, separator, false) && !csv_is_empty_row(line, separator);
}

static void note_guess(struct csv_guess *guess, size_t at, size_t count, enum line_guess what) {
    memset(guess->lines + at, (int)what, count);
    memset(guess->is_row + at, what != GUESS_WITHIN, count);
}

struct csv_guess *csv_guess(struct csv_guesser *guesser, struct batch *batch,
                            const struct csv_header *header, const struct wanted_names *wanted) {
    struct csv_guess *guess = ARENA_NEW(&batch->arena, struct csv_guess);
    *guess = (struct csv_guess){header, arena_zeroed(&batch->arena, batch->count),
                                arena_zeroed(&batch->arena, batch->count)};
    struct walk walk = {guesser, batch, header, wanted, no_ends()};
    bool uses_list = header && wanted && !header->spaced && header->separator != '\r';
    if (uses_list && !wanted->all)
        walk.slots = arena_zeroed(&batch->arena, batch->count * fields_size_of_slots(wanted));
    for (size_t at = 0; header && at < batch->count;) {
        struct record *line = &batch->records[at];
        bool is_candidate = may_be_row(line, header);
        /* The first is left to be the batch's sample, which has every field. */
        size_t lines = is_candidate && uses_list && at > 0 ? take_row(&walk, at) : 0;
        if (is_candidate && lines == 0 && is_row_alone(record_text(line), header->separator)) {
            csv_point_at_header(line, header);
            lines = 1;
        }
        if (lines > 0) {
            note_guess(guess, at, 1, lines > 1 ? GUESS_LONG_ROW : GUESS_ROW);
            note_guess(guess, at + 1, lines - 1, GUESS_WITHIN);
        }
        size_t next = at + size_max(lines, 1);
        at = walk.slots ? take_usual_rows(&walk, next) : next;
        note_guess(guess, next, at - next, GUESS_ROW);
    }
    return guess;
}

void csv_guesser_release(struct csv_guesser *guesser) {
    buffer_release(&guesser->fields.list);
    buffer_release(&guesser->marks);
}
