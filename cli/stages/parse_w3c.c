/* parse w3c: logs that name their columns in a "#Fields:" line, which may come again at any place.
 */
#include <stdlib.h>

#include "cli/formats/columns.h"
#include "cli/formats/quoted.h"
#include "cli/lang/paths.h"
#include "cli/stages/parse.h"
#include "cli/values/cursor.h"
#include "core/base/memory.h"

static bool take_line(struct header_state *header, struct slice text, struct arena *arena) {
    struct slice names = slice_after(text, strlen("#Fields:"));
    if (ascii_equal_caseless(slice_first(text, strlen("#Fields:")), SLICE("#Fields:")) &&
        !(header->read && slice_equal(names, header->written))) {
        struct slice *copy = ARENA_NEW(arena, struct slice);
        *copy = header->written = arena_copy(arena, names);
        header->read = copy;
    }
    return !slice_starts(text, SLICE("#")) && ascii_trim(text).size > 0;
}

static struct slice take_cell(struct slice *row, bool has_tabs) {
    struct slice inside;
    if (has_tabs)
        return take_until(row, '\t');
    take_blanks(row);
    return starts_in_form(*row, "\"") && quoted_take(row, &inside) ? inside : column_take_word(row);
}

static bool add_cells(struct frame *frame, const void *header, struct slice row) {
    struct slice names = header ? *(const struct slice *)header : empty_slice;
    bool has_tabs = slice_has(row, '\t');
    for (struct slice name; (name = column_take_word(&names)).size > 0;) {
        if (row.size == 0)
            return false;
        struct slice cell = take_cell(&row, has_tabs);
        bool is_null = slice_equal(cell, SLICE("-"));
        fields_add(&frame->fields, name, is_null ? SPELLED_JSON : SPELLED_TEXT,
                   is_null ? SLICE("null") : cell);
    }
    return ascii_trim(row).size == 0;
}

void build_parse_w3c(struct builder *builder) {
    builder->compiler.shape->is_in_utc = true;
    static const struct headed_format w3c = {take_line, add_cells, TROUBLE_NOT_W3C};
    build_headed_format(builder, &w3c);
}
