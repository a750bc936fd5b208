#include "cli/explore/pipelines.h"

#include "cli/causes/watcher.h"
#include "cli/summary/group_state.h"
#include "cli/values/cursor.h"

static void begin_stage(struct buffer *out, const char *start) {
    buffer_printf(out, "%s%s", out->size > 0 ? " | " : "", start);
}

static void write_stages(struct buffer *out, const struct program *program, size_t count) {
    for (size_t i = 0; i < count; i++) {
        begin_stage(out, "");
        buffer_append(out, program->written[i].place);
    }
}

void pipeline_write(struct buffer *out, const struct program *program) {
    write_stages(out, program, program->written_count);
}

static bool is_named(const struct node *node, const char *name) {
    return strcmp(node->name, name) == 0;
}

/* How many stages come before the first that sums up. */
static size_t count_choosers(const struct program *program) {
    size_t count = 0;
    while (count < program->written_count && !(program->written[count].traits & COUNTS))
        count++;
    return count;
}

static void write_with_fields(struct buffer *out, struct basis basis, size_t count) {
    write_stages(out, basis.program, count);
    bool is_parsed = count < basis.program->written_count ? basis.program->written[count].parsed
                                                          : basis.program->shape->parsed;
    if (basis.needs_parse && !is_parsed)
        begin_stage(out, "parse");
}

void pipeline_for_patterns(struct buffer *out, struct basis basis) {
    write_stages(out, basis.program, count_choosers(basis.program));
    begin_stage(out, "patterns");
}

void pipeline_for_description(struct buffer *out, struct basis basis) {
    write_with_fields(out, basis, count_choosers(basis.program));
    begin_stage(out, "describe");
}

static bool is_plain_filter(const struct node *node) {
    return is_named(node, "filter") && node->traits & ONLY_SELECTS;
}

/* `why` finds the fields for itself. */
static bool is_bare_parse(const struct node *node) {
    return ascii_equal_caseless(node->place, SLICE("parse"));
}

void pipeline_for_why(struct buffer *out, struct basis basis) {
    const struct node *nodes = basis.program->written;
    size_t end = count_choosers(basis.program);
    size_t begin = end;
    size_t filters = 0;
    for (; begin > 0 && (is_plain_filter(&nodes[begin - 1]) || is_bare_parse(&nodes[begin - 1]));
         begin--)
        filters += is_plain_filter(&nodes[begin - 1]);
    write_stages(out, basis.program, begin);
    begin_stage(out, filters > 0 ? "why " : "why level >= \"error\"");
    for (size_t i = begin, written = 0; i < end; i++) {
        struct slice condition = ascii_trim(slice_after(nodes[i].place, strlen("filter")));
        bool is_wrapped = filters > 1 && memmem(condition.bytes, condition.size, "or", 2);
        if (is_plain_filter(&nodes[i]))
            buffer_printf(out, "%s%s%.*s%s", written++ > 0 ? " and " : "", is_wrapped ? "(" : "",
                          SLICE_ARGS(condition), is_wrapped ? ")" : "");
    }
}

static void write_comparison(struct buffer *out, struct slice subject, const char *sign,
                             struct field field) {
    bool is_wrapped = slice_has(subject, ' ') && !slice_starts(subject, SLICE(".\""));
    buffer_printf(out, "%s%.*s%s %s ", is_wrapped ? "(" : "", SLICE_ARGS(subject),
                  is_wrapped ? ")" : "", sign);
    row_write_literal(out, field);
}

void pipeline_for_field(struct buffer *out, struct basis basis, int key, struct field field) {
    size_t count = basis.program->written_count;
    while (key == 'r' && count > 0 &&
           (is_plain_filter(&basis.program->written[count - 1]) ||
            is_bare_parse(&basis.program->written[count - 1])))
        count--;
    basis.needs_parse &= key != 'r' && field.name.bytes[0] == '.';
    write_with_fields(out, basis, count);
    begin_stage(out, key == 's' ? "top 1000 " : key == 'r' ? "related " : "filter ");
    if (key != 's')
        write_comparison(out, field.name, key == '!' ? "!=" : "==", field);
    if (key == 's' || key == 'r')
        buffer_printf(out, "%s%.*s", key == 'r' ? " by " : "", SLICE_ARGS(field.name));
}

/* Each of these writes the condition that a summary's row stands for. */

static struct field cell_named(const struct row *row, const char *name) {
    for (size_t i = 0; i < row->field_count; i++)
        if (slice_equal(row->fields[i].name, slice_of(name)))
            return row->fields[i];
    return (struct field){empty_slice, SLICE("null"), SPELLED_JSON};
}

/* Those after `by`. If the stage has `more` of a condition, this leads up to it. */
static void write_keys(struct buffer *out, const struct node *node, const struct row *row,
                       bool more) {
    const struct group_code *code = node->closure.code;
    size_t count = more ? code->outer_keys : code->key_count;
    for (size_t i = 0; i < count; i++) {
        struct slice place = code->keys[i]->place;
        struct arena arena = {0};

        write_comparison(out, place.bytes == node->place.bytes ? SLICE("line") : place,
                         "==", cell_named(row, arena_string(&arena, code->maker.row.names[i])));
        buffer_append(out, more || i + 1 < count ? SLICE(" and ") : SLICE(""));
        arena_release(&arena);
    }
}

static void write_pattern(struct buffer *out, const struct node *node, const struct row *row) {
    struct slice source = node->place;
    if (is_named(node, "patterns")) {
        const struct group_code *code = node->closure.code;
        write_keys(out, node, row, true);
        source = code->keys[code->outer_keys]->place;
    }
    buffer_printf(out, "fits(%.*s, ",
                  SLICE_ARGS(source.bytes == node->place.bytes ? SLICE("message") : source));
    row_write_literal(out, cell_named(row, "pattern"));
    buffer_push(out, ')');
}

static void write_period(struct buffer *out, const struct row *row, const struct row *next) {
    write_comparison(out, SLICE("time"), ">=", cell_named(row, "time"));
    buffer_append(out, next ? SLICE(" and ") : SLICE(""));
    if (next)
        write_comparison(out, SLICE("time"), "<", cell_named(next, "time"));
}

static void write_bin(struct buffer *out, const struct node *node, const struct row *row) {
    struct slice subject =
        ascii_trim(slice_after(node->place, count_while(node->place, ascii_is_word)));
    write_comparison(out, subject, ">=", cell_named(row, "from"));
    buffer_append(out, SLICE(" and "));
    write_comparison(out, subject, "<", cell_named(row, "to"));
}

static void write_cause(struct buffer *out, const struct node *node, const struct row *row) {
    buffer_append(out, ((const struct watch_code *)node->closure.code)->question.written);
    begin_stage(out, "filter ");
    buffer_append(out, cell_named(row, "cause").text);
}

bool pipeline_for_row(struct buffer *out, struct basis basis, const struct row *row,
                      const struct row *next) {
    const struct program *program = basis.program;
    size_t count = program->written_count;
    while (count > 0 && !(program->written[count - 1].traits & COUNTS))
        count--;
    /* A later stage that makes new records ends the summary. */
    if (count == 0 ||
        (count < program->written_count && program->written[count].shape != program->shape))
        return false;
    const struct node *node = &program->written[count - 1];
    basis.needs_parse &= is_named(node, "why");
    write_with_fields(out, basis, count - 1);
    size_t unfiltered = out->size;
    begin_stage(out, "filter ");
    size_t known = out->size;
    if (is_named(node, "patterns") || is_named(node, "changes")) {
        write_pattern(out, node, row);
    } else if (is_named(node, "why")) {
        write_cause(out, node, row);
    } else if (is_named(node, "timechart")) {
        write_period(out, row, next);
    } else if (is_named(node, "histogram")) {
        write_bin(out, node, row);
    } else if (is_named(node, "describe")) {
        write_keys(out, node, row, true);
        buffer_append(out, cell_named(row, "name").text);
        buffer_append(out, SLICE(" != null"));
    } else if (node->traits & MERGES_GROUPS) {
        write_keys(out, node, row, false);
    }
    out->size = out->size > known ? out->size : unfiltered;
    return true;
}
