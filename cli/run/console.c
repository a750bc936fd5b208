#include "cli/run/console.h"

#include <errno.h>
#include <unistd.h>

#include "cli/output/terminal.h"
#include "cli/report/messages.h"
#include "cli/values/utf8.h"
#include "core/base/ascii.h"

/* The size of the colour at the start of the text, such as ESC[1;31m, or zero. */
static size_t color_size(struct slice text) {
    size_t size = strlen("\033[");
    while (size < text.size &&
           (ascii_is_digit(text.bytes[size]) || ascii_is_one_of(text.bytes[size], ";:")))
        size++;
    return slice_starts(text, SLICE("\033[")) && size < text.size && text.bytes[size] == 'm'
               ? size + 1
               : 0;
}

/* Whatever else a log holds could retitle a terminal, write to its clipboard or hide a line. */
static void write_all_but_commands(struct buffer *out, struct slice text) {
    while (text.size > 0) {
        size_t size = color_size(text);
        bool is_line_end = slice_starts(text, SLICE("\r\n"));
        if (size > 0 || is_line_end || text.bytes[0] == '\t' || text.bytes[0] == '\n' ||
            text.bytes[0] == '\0') {
            buffer_append(out, slice_first(text, size = size_max(size, 1)));
        } else {
            for (size = 1; size < text.size && !ascii_is_control(text.bytes[size]);)
                size++;
            utf8_write_harmless(out, slice_first(text, size));
        }
        text = slice_after(text, size);
    }
}

static bool write_to(int descriptor, bool is_terminal, struct slice bytes) {
    if (!is_terminal)
        return terminal_write(descriptor, bytes);
    struct buffer shown = {0};
    write_all_but_commands(&shown, bytes);
    bool is_written = terminal_write(descriptor, buffer_slice(&shown));
    buffer_release(&shown);
    return is_written;
}

static bool guards_results, guards_messages;

void console_guard_terminals(void) {
    guards_results = isatty(STDOUT_FILENO);
    guards_messages = isatty(STDERR_FILENO);
}

static int write_results(void *context, const struct batch *batch, struct slice bytes) {
    (void)context, (void)batch;
    return write_to(STDOUT_FILENO, guards_results, bytes) ? 0 : errno;
}

static void write_messages(void *context, struct slice lines) {
    (void)context;
    write_to(STDERR_FILENO, guards_messages, lines);
}

static void show_picture(void *context, struct slice picture) {
    (void)context;
    terminal_show_picture(picture);
}

struct receiver console = {.take = write_results,
                           .tell = write_messages,
                           .show = show_picture,
                           .descriptor = STDOUT_FILENO};

void complain(const char *format, ...) {
    struct buffer message = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&message, format, arguments);
    va_end(arguments);
    struct buffer line = {0};
    message_write(&line, buffer_slice(&message), console.colors_messages);
    write_messages(NULL, buffer_slice(&line));
    buffer_release(&line);
    buffer_release(&message);
}
