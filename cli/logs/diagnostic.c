#include "cli/logs/diagnostic.h"

#include "cli/logs/levels.h"
#include "cli/values/cursor.h"
#include "core/base/scan.h"

#include <limits.h>

ALWAYS_INLINE glance_test path_bytes(glance seen) {
    return (glance_test)(seen > ' ') & ~glance_among(seen, ":(\"'=<>");
}

static struct slice extension_of(struct slice file) {
    const char *dot = memrchr(file.bytes, '.', file.size);
    struct slice ending = dot ? slice_between(dot + 1, slice_end(file)) : empty_slice;
    return ascii_is_letter(byte_at(ending, 0)) && !slice_has(ending, '/') ? ending : empty_slice;
}

/* FILE:LINE[:COLUMN], FILE(LINE[,COLUMN]), or Maven's FILE:[LINE,COLUMN]. */
static bool take_place(struct slice *text, struct diagnostic *place) {
    const char *begin = text->bytes;
    *text = slice_after(*text, starts_in_form(*text, "?:\\") ? 3 : 0);
    take_run_up_to(text, path_bytes, PATH_MAX);
    *place = (struct diagnostic){slice_between(begin, text->bytes), .column = empty_slice};
    bool is_enclosed = take_char(text, '(') || slice_take(text, SLICE(":["));
    if (!is_enclosed && !take_char(text, ':'))
        return false;
    place->line = take_while(text, ascii_is_digit);
    if (starts_in_form(*text, is_enclosed ? ",9" : ":9") && take_one_of(text, ",:"))
        place->column = take_while(text, ascii_is_digit);
    return place->line.size > 0 && (!is_enclosed || take_one_of(text, ")]")) &&
           (extension_of(place->file).size > 0 || slice_ends(place->file, SLICE("akefile")));
}

/* These name no column and no level, as a host and its port do not either. */
static bool is_script(struct slice file) {
    static const char *const endings[] = {".go", ".py",  ".rb",  ".js",
                                          ".ts", ".php", ".exs", "akefile"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (slice_ends(file, slice_of(endings[i])))
            return true;
    return false;
}

bool diagnostic_read(struct slice line, struct diagnostic *diagnostic) {
    line = ascii_trim(take_until(&line, '\n'));
    const char *panic =
        starts_in_form(line, "thread '") ? memmem(line.bytes, line.size, "panicked at ", 12) : NULL;
    struct slice whole = line;
    if (panic)
        line = slice_between(panic + 12, slice_end(line));
    bool is_pointed_at = panic || slice_take(&line, SLICE("--> "));
    if (!take_place(&line, diagnostic))
        return false;
    bool is_set_off = take_char(&line, ':') || slice_take(&line, SLICE(" -")) ||
                      slice_ends(slice_between(whole.bytes, line.bytes), SLICE("]"));
    diagnostic->rest = panic ? whole : ascii_trim(line);
    line = diagnostic->rest;
    return is_pointed_at ||
           (is_set_off && (diagnostic->column.size > 0 || is_script(diagnostic->file) ||
                           level_of_word(take_while(&line, ascii_is_word))));
}

static bool read_python_frame(struct slice line, struct diagnostic *diagnostic) {
    line = ascii_trim(line);
    if (!slice_take(&line, SLICE("File \"")))
        return false;
    struct slice file = take_until(&line, '"');
    if (!slice_take(&line, SLICE(", line ")) || starts_in_form(file, "<") ||
        memmem(file.bytes, file.size, "/lib/python", strlen("/lib/python")))
        return false;
    *diagnostic =
        (struct diagnostic){file, take_while(&line, ascii_is_digit), empty_slice, empty_slice};
    return diagnostic->line.size > 0;
}

bool diagnostic_find(struct slice lines, struct diagnostic *diagnostic) {
    bool is_found = false;
    for (struct diagnostic place; lines.size > 0;) {
        struct slice line = take_until(&lines, '\n');
        bool is_first = !is_found && diagnostic_read(line, &place);
        if (is_first || read_python_frame(line, &place)) {
            *diagnostic = place;
            is_found = true;
        }
        if (is_first)
            break;
    }
    return is_found;
}

bool diagnostic_add_fields(struct field_writer *fields, struct slice line) {
    struct diagnostic place;
    if (!diagnostic_read(line, &place))
        return false;
    fields_add(fields, SLICE("file"), SPELLED_TEXT, place.file);
    fields_add(fields, SLICE("line"), SPELLED_NUMBER, place.line);
    if (place.column.size > 0)
        fields_add(fields, SLICE("column"), SPELLED_NUMBER, place.column);
    return true;
}
