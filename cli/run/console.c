#include "cli/run/console.h"

#include <errno.h>
#include <unistd.h>

#include "cli/output/terminal.h"
#include "cli/report/messages.h"

static int write_results(void *context, const struct batch *batch, struct slice bytes) {
    (void)context, (void)batch;
    return terminal_write(STDOUT_FILENO, bytes) ? 0 : errno;
}

static void write_messages(void *context, struct slice lines) {
    (void)context;
    terminal_write(STDERR_FILENO, lines);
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
