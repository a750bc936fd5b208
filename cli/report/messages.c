#include "cli/report/messages.h"

#include <unistd.h>

#include "cli/output/colors.h"
#include "cli/output/terminal.h"
#include "cli/values/utf8.h"

void message_write(struct buffer *out, struct slice message, bool colored) {
    enum { LONGEST = 2000 };
    buffer_append(out, colored ? SLICE(COLOR_ERROR "runnel:" COLOR_OFF " ") : SLICE("runnel: "));
    struct slice left_out = utf8_after(message, LONGEST);
    utf8_write_harmless(out, slice_between(message.bytes, left_out.bytes));
    buffer_append(out, left_out.size > 0 ? SLICE("...\n") : SLICE("\n"));
}

/* Returns its width. */
static size_t write_source(struct buffer *out, const char *begin, const char *end) {
    size_t mark = out->size;
    utf8_write_harmless(out, slice_between(begin, end));
    return utf8_width(slice_after(buffer_slice(out), mark));
}

void message_write_mistake(struct buffer *out, const struct script *script, bool colored) {
    enum { CONTEXT = 70 };
    struct slice before = slice_between(script->text.bytes, script->mistake_place.bytes);
    struct slice after = slice_after(script->text, before.size);
    size_t line = 1;
    for (const char *end; (end = memchr(before.bytes, '\n', before.size)); line++)
        before = slice_between(end + 1, slice_end(before));
    after.size = strcspn(after.bytes, "\r\n");

    message_write(out,
                  slice_of(script->path ? arena_printf(script->arena, "%s:%zu: %s", script->path,
                                                       line, script->mistake)
                                        : script->mistake),
                  colored);
    size_t hidden = utf8_length(before) - size_min(utf8_length(before), CONTEXT);
    const char *lead = hidden > 0 ? "  ..." : "  ";
    buffer_append(out, slice_of(lead));
    size_t column = strlen(lead) + write_source(out, utf8_after(before, hidden).bytes, after.bytes);
    struct slice left_out = utf8_after(after, CONTEXT);
    const char *marked_end =
        after.bytes + size_min(script->mistake_place.size, after.size - left_out.size);
    size_t width = write_source(out, after.bytes, marked_end);
    write_source(out, marked_end, left_out.bytes);
    buffer_printf(out, "%s\n%*s%s", left_out.size > 0 ? "..." : "", (int)column, "",
                  colored ? COLOR_ERROR : "");
    buffer_repeat(out, SLICE("^"), size_max(width, 1));
    buffer_printf(out, "%s\n", colored ? COLOR_OFF : "");
}
