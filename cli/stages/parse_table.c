/* parse table: the first line of each input is a header, and so is one after a blank line. */
#include "cli/formats/aligned.h"
#include "cli/lang/paths.h"
#include "cli/stages/parse.h"

static bool is_like_header(struct slice text) {
    for (size_t i = 0; i < text.size; i++)
        if (ascii_is_lower(text.bytes[i]) || ascii_is_digit(text.bytes[i]))
            return false;
    return true;
}

static bool take_line(struct header_state *header, struct slice text, struct arena *arena) {
    bool is_blank = ascii_trim(text).size == 0;
    bool is_new = header->written.size == 0 || (header->after_blank && is_like_header(text));
    header->after_blank = is_blank;
    if (is_blank || slice_equal(text, header->written))
        return false;
    if (is_new) {
        *header = (struct header_state){arena_copy(arena, text)};
        return false;
    }
    if (!header->read) {
        struct aligned_header *aligned = ARENA_NEW(arena, struct aligned_header);
        *aligned = aligned_read_header(header->written, text, arena);
        header->read = aligned;
    }
    return true;
}

static bool add_cells(struct frame *frame, const void *header, struct slice row) {
    const struct aligned_header *aligned = header;
    struct slice *cells = ARENA_ARRAY(frame->arena, struct slice, aligned->row.count);
    bool fits = aligned_read_row(aligned, row, cells);
    for (size_t column = 0; fits && column < aligned->row.count; column++)
        fields_add(&frame->fields, aligned->row.names[column], SPELLED_TEXT, cells[column]);
    return fits;
}

void build_parse_table(struct builder *builder) {
    static const struct headed_format table = {take_line, add_cells, TROUBLE_NOT_ALIGNED};
    build_headed_format(builder, &table);
}
