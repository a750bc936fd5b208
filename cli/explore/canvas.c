#include "cli/explore/canvas.h"

#include "cli/values/utf8.h"
#include "core/base/ascii.h"
#include <assert.h>

enum { TAB = 4 };

static char restyle(char style, struct slice codes) {
    while (codes.size > 0) {
        struct slice code = take_until(&codes, ';');
        if (code.size == 2)
            style = (char)((style & ~STYLE_COLOR) | (code.bytes[1] & STYLE_COLOR));
        else if (byte_at(code, 0) == '0')
            style = 0;
        else
            style = (char)(style | (byte_at(code, 0) == '1'   ? STYLE_BOLD
                                    : byte_at(code, 0) == '2' ? STYLE_DIM
                                                              : STYLE_REVERSE));
    }
    return style;
}

static bool is_ordinary(char byte) {
    return byte != '\x1b' && byte != '\t';
}

/* Parts a line's text from its colours. */
static void read_line(struct slice line, struct buffer *text, struct buffer *styles) {
    for (char style = 0; line.size > 0;) {
        if (slice_take(&line, SLICE("\x1b[")))
            style = restyle(style, take_until(&line, 'm'));
        else if (take_char(&line, '\t') || take_char(&line, '\x1b'))
            buffer_repeat(text, SLICE(" "), TAB);
        else
            utf8_write_harmless(text, take_while(&line, is_ordinary));
        buffer_repeat(styles, (struct slice){&style, 1}, text->size - styles->size);
    }
}

static void mark_matches(struct canvas *canvas, const struct regex *sought, struct slice text,
                         char *styles) {
    matcher_start(&canvas->matcher, sought, text);
    for (struct slice match;
         matcher_next(&canvas->matcher) && matcher_group(&canvas->matcher, 0, &match);)
        memset(styles + (match.bytes - text.bytes), STYLE_BOLD | STYLE_UNDERLINE, match.size);
}

/* As much as fits, but always something. */
static struct slice take_part(struct slice *text, size_t width) {
    struct slice part = utf8_within(*text, width);
    *text = part.size > 0 ? slice_after(*text, part.size) : utf8_after(*text, 1);
    return part;
}

static void end_line(struct canvas *canvas, struct slice ending) {
    buffer_append(&canvas->text, ending);
    buffer_push(&canvas->text, '\n');
    buffer_repeat(&canvas->styles, (struct slice){&(char){STYLE_DIM}, 1}, ending.size + 1);
    canvas->line_count++;
    assert(canvas->styles.size == canvas->text.size);
}

void canvas_add(struct canvas *canvas, struct slice line, struct fitting fitting) {
    struct buffer text = {0};
    struct buffer styles = {0};
    read_line(line, &text, &styles);
    if (fitting.is_chosen && text.size == 0)
        read_line(SLICE(" "), &text, &styles);
    struct slice whole = buffer_slice(&text);
    if (fitting.sought && whole.size > 0)
        mark_matches(canvas, fitting.sought, whole, styles.bytes);
    for (size_t i = 0; fitting.is_chosen && i < styles.size; i++)
        styles.bytes[i] =
            (char)((styles.bytes[i] & (STYLE_BOLD | STYLE_UNDERLINE)) | STYLE_REVERSE);
    struct slice ending = 2 * fitting.ending.size < canvas->width && fitting.ending.size > 0
                              ? fitting.ending
                              : empty_slice;
    struct slice rest =
        slice_after(whole, fitting.wraps ? 0 : utf8_within(whole, fitting.skipped).size);
    for (bool more = true; more && canvas->line_count < canvas->height;) {
        struct slice part = take_part(&rest, canvas->width - (fitting.wraps ? 0 : ending.size));
        more = fitting.wraps && rest.size > 0;
        buffer_append(&canvas->text, part);
        buffer_append(&canvas->styles, slice_first(slice_after(buffer_slice(&styles),
                                                               (size_t)(part.bytes - whole.bytes)),
                                                   part.size));
        end_line(canvas,
                 !more && utf8_width(part) + ending.size <= canvas->width ? ending : empty_slice);
    }
    buffer_release(&text);
    buffer_release(&styles);
}

size_t canvas_measure(const struct canvas *canvas, struct slice line, struct fitting fitting) {
    if (!fitting.wraps)
        return 1;
    struct canvas trial = {canvas->width, canvas->height};
    canvas_add(&trial, line, (struct fitting){.wraps = true});
    canvas_release(&trial);
    return trial.line_count;
}

void canvas_fill(struct canvas *canvas, size_t line_count) {
    while (canvas->line_count < size_min(line_count, canvas->height))
        end_line(canvas, empty_slice);
}

void canvas_release(struct canvas *canvas) {
    buffer_release(&canvas->text);
    buffer_release(&canvas->styles);
    matcher_release(&canvas->matcher);
}
