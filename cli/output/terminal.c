#include "cli/output/terminal.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/formats/quoted.h"
#include "cli/values/utf8.h"
#include "core/os/file.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool shares_screen[STDERR_FILENO + 1];
static bool status_shown;

/* The cursor rests on the line below it. */
static struct {
    struct buffer text;
    size_t lines;
    size_t width, height; /* of the screen that it was drawn on */
    bool was_removed;
} picture;

static atomic_bool was_stopped;

size_t terminal_width(int descriptor) {
    enum { USUAL_WIDTH = 80 };
    struct winsize size;
    if (ioctl(descriptor, TIOCGWINSZ, &size) != 0)
        return 0;
    return size.ws_col > 0 ? size.ws_col : USUAL_WIDTH;
}

size_t terminal_height(int descriptor) {
    enum { USUAL_HEIGHT = 24 };
    struct winsize size;
    if (ioctl(descriptor, TIOCGWINSZ, &size) != 0)
        return 0;
    return size.ws_row > 0 ? size.ws_row : USUAL_HEIGHT;
}

void terminal_expect_status(void) {
    shares_screen[STDOUT_FILENO] = isatty(STDOUT_FILENO);
    shares_screen[STDERR_FILENO] = true;
}

static void note_continuing(int signal) {
    (void)signal;
    was_stopped = true;
}

void terminal_expect_pictures(void) {
    shares_screen[STDOUT_FILENO] = true;
    shares_screen[STDERR_FILENO] |= isatty(STDERR_FILENO);
    sigaction(SIGCONT, &(struct sigaction){.sa_handler = note_continuing, .sa_flags = SA_RESTART},
              NULL);
}

static bool was_resized(void) {
    return picture.width != terminal_width(STDOUT_FILENO) ||
           picture.height != terminal_height(STDOUT_FILENO);
}

/* After a stop the shell has written below the picture, and after a resize its lines may have
 * wrapped, so counting them would go wrong. */
static void write_return(struct buffer *out) {
    if (atomic_exchange(&was_stopped, false))
        picture.lines = 0;
    if (picture.lines > 0 && was_resized())
        buffer_append(out, SLICE("\x1b[H\x1b[J"));
    else if (picture.lines > 0)
        buffer_printf(out, "\r\x1b[%zuA", picture.lines);
    picture.lines = 0;
}

static void remove_both(void) {
    if (status_shown)
        file_write_all(STDERR_FILENO, SLICE("\r\x1b[K"));
    status_shown = false;
    if (picture.lines == 0)
        return;
    struct buffer out = {0};
    write_return(&out);
    buffer_append(&out, SLICE("\x1b[J"));
    file_write_all(STDOUT_FILENO, buffer_slice(&out));
    buffer_release(&out);
    picture.was_removed = true;
}

void terminal_show_status(struct slice text) {
    pthread_mutex_lock(&lock);
    remove_both();
    status_shown = text.size > 0 && file_write_all(STDERR_FILENO, text);
    pthread_mutex_unlock(&lock);
}

/* The colours take no room. */
static void write_fitting(struct buffer *out, struct slice line, size_t room) {
    while (line.size > 0) {
        const char *escape = memchr(line.bytes, '\x1b', line.size);
        struct slice text = escape ? slice_between(line.bytes, escape) : line;
        struct slice fitting = utf8_within(text, room);
        buffer_append(out, fitting);
        room = fitting.size < text.size ? 0 : room - utf8_width(text);
        line = slice_after(line, text.size);
        if (escape) {
            buffer_append(out, take_until(&line, 'm'));
            buffer_push(out, 'm');
        }
    }
}

static void draw_picture(struct slice text) {
    struct buffer out = {0};
    write_return(&out);
    picture.width = terminal_width(STDOUT_FILENO);
    picture.height = terminal_height(STDOUT_FILENO);
    size_t left = 0;
    for (size_t i = 0; i < text.size; i++)
        left += text.bytes[i] == '\n';
    for (; left > 0 && picture.lines + 1 < picture.height; picture.lines++, left--) {
        buffer_append(&out, SLICE("\x1b[2K"));
        if (left > 1 && picture.lines + 2 == picture.height &&
            picture.width > strlen("(1000000000 more rows)"))
            buffer_printf(&out, "(%zu more rows)", left);
        else
            write_fitting(&out, take_until(&text, '\n'), picture.width);
        buffer_push(&out, '\n');
    }
    buffer_append(&out, SLICE("\x1b[J"));
    file_write_all(STDOUT_FILENO, buffer_slice(&out));
    buffer_release(&out);
    picture.was_removed = false;
}

static bool is_picture_spoilt(void) {
    return picture.was_removed || was_stopped || was_resized();
}

void terminal_show_picture(struct slice text) {
    pthread_mutex_lock(&lock);
    if (text.size == 0) {
        remove_both();
        buffer_release(&picture.text);
    } else if (is_picture_spoilt() || !slice_equal(text, buffer_slice(&picture.text))) {
        draw_picture(text);
        buffer_replace(&picture.text, text);
    }
    pthread_mutex_unlock(&lock);
}

bool terminal_wants_picture(bool has_changed) {
    pid_t owner = tcgetpgrp(STDOUT_FILENO);
    pthread_mutex_lock(&lock);
    bool wanted = (owner < 0 || owner == getpgrp()) && (has_changed || is_picture_spoilt());
    pthread_mutex_unlock(&lock);
    return wanted;
}

bool terminal_write(int descriptor, struct slice bytes) {
    if (!shares_screen[descriptor] || bytes.size == 0)
        return file_write_all(descriptor, bytes);
    pthread_mutex_lock(&lock);
    remove_both();
    bool written = file_write_all(descriptor, bytes);
    pthread_mutex_unlock(&lock);
    return written;
}
