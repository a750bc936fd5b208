#include "cli/explore/screen.h"

#include "cli/explore/keys.h"
#include "cli/values/utf8.h"
#include "core/os/library.h"

#include <locale.h>
#include <stdio.h>

#define NCURSES_NOMACROS
#define NCURSES_WIDECHAR 1
#include <curses.h>

// clang-format off
#define CURSES_FUNCTIONS(X) \
    X(newterm) X(endwin) X(newwin) X(raw) X(noecho) X(keypad) X(nodelay) X(set_escdelay) \
    X(wget_wch) X(keyname) X(getmaxx) X(getmaxy) X(has_colors) X(start_color) \
    X(use_default_colors) X(init_pair) X(wattr_set) X(wmove) X(waddnstr) X(werase) X(wrefresh) \
    X(curs_set) X(tigetstr) X(redrawwin)
// clang-format on

LIBRARY(curses, "libncursesw.so.6", CURSES_FUNCTIONS);

static struct {
    FILE *file;
    SCREEN *screen;
    WINDOW *window;
    bool has_colors;
    int held_key; /* that came right after an Escape */
} terminal;

static void start_colors(void) {
    terminal.has_colors =
        curses.has_colors() && curses.start_color() == OK && curses.use_default_colors() == OK;
    for (short color = 1; terminal.has_colors && color <= STYLE_COLOR; color++)
        curses.init_pair(color, color, -1);
}

const char *screen_open(bool color) {
    enum { ESCAPE_DELAY_MS = 25 };
    terminal.file = fopen("/dev/tty", "r+e");
    if (!terminal.file)
        return "--explore needs a terminal, and there is none; leave it out to write the result";
    if (!library_load(&curses_library))
        return "--explore needs the library libncursesw.so.6";
    /* Logs are read as UTF-8 whatever the locale is. */
    setlocale(LC_CTYPE, "C.UTF-8");
    terminal.screen = curses.newterm(NULL, terminal.file, terminal.file);
    if (!terminal.screen || !curses.tigetstr("cup")) {
        screen_close();
        return "--explore needs a terminal that can place its cursor; check TERM";
    }
    terminal.window = curses.newwin(0, 0, 0, 0);
    curses.raw();
    curses.noecho();
    curses.keypad(terminal.window, true);
    curses.nodelay(terminal.window, true);
    curses.set_escdelay(ESCAPE_DELAY_MS);
    if (color)
        start_colors();
    return NULL;
}

void screen_close(void) {
    if (terminal.screen)
        curses.endwin();
    terminal.screen = NULL;
}

int screen_descriptor(void) {
    return fileno(terminal.file);
}

static int name_key(int code) {
    static const struct {
        const char *name;
        int key;
    } keys[] = {{"KEY_UP", PRESS_UP},         {"KEY_DOWN", PRESS_DOWN},
                {"KEY_LEFT", PRESS_LEFT},     {"KEY_RIGHT", PRESS_RIGHT},
                {"KEY_PPAGE", PRESS_PAGE_UP}, {"KEY_NPAGE", PRESS_PAGE_DOWN},
                {"KEY_HOME", PRESS_HOME},     {"KEY_END", PRESS_END},
                {"KEY_DC", PRESS_DELETE},     {"KEY_BACKSPACE", PRESS_BACKSPACE},
                {"KEY_ENTER", PRESS_ENTER},   {"KEY_SUSPEND", CONTROL('z')},
                {"kLFT5", PRESS_WORD_LEFT},   {"kRIT5", PRESS_WORD_RIGHT},
                {"kLFT3", PRESS_WORD_LEFT},   {"kRIT3", PRESS_WORD_RIGHT}};
    const char *name = curses.keyname(code);
    for (size_t i = 0; name && i < COUNT_OF(keys); i++)
        if (strcmp(name, keys[i].name) == 0)
            return keys[i].key;
    return PRESS_OTHER;
}

static int read_key(void) {
    wint_t code = 0;
    int kind = KEY_CODE_YES;
    do
        kind = curses.wget_wch(terminal.window, &code);
    while (kind == KEY_CODE_YES && code == KEY_RESIZE);
    return kind == ERR            ? 0
           : kind == KEY_CODE_YES ? name_key((int)code)
           : code == 0            ? PRESS_OTHER
                                  : (int)code;
}

/* Alt with a letter comes as Escape and that letter. */
int screen_take_key(void) {
    int key = terminal.held_key ? terminal.held_key : read_key();
    int next = key == PRESS_ESCAPE ? read_key() : 0;
    bool is_alt = next == 'b' || next == 'f';
    terminal.held_key = is_alt ? 0 : next;
    if (key == CONTROL('l'))
        curses.redrawwin(terminal.window);
    return !is_alt ? key : next == 'b' ? PRESS_WORD_LEFT : PRESS_WORD_RIGHT;
}

struct canvas screen_canvas(bool utf8) {
    return (struct canvas){(size_t)curses.getmaxx(terminal.window),
                           (size_t)curses.getmaxy(terminal.window), utf8};
}

static void set_style(char style) {
    attr_t attributes = (style & STYLE_BOLD ? A_BOLD : 0) | (style & STYLE_DIM ? A_DIM : 0) |
                        (style & STYLE_REVERSE ? A_REVERSE : 0) |
                        (style & STYLE_UNDERLINE ? A_UNDERLINE : 0);
    curses.wattr_set(terminal.window, attributes,
                     (short)(terminal.has_colors ? style & STYLE_COLOR : 0), NULL);
}

void screen_show(const struct canvas *canvas) {
    curses.werase(terminal.window);
    struct slice text = buffer_slice(&canvas->text);
    for (int number = 0; text.size > 0; number++) {
        curses.wmove(terminal.window, number, 0);
        for (struct slice line = take_until(&text, '\n'); line.size > 0;) {
            struct slice styles = {canvas->styles.bytes + (line.bytes - canvas->text.bytes),
                                   line.size};
            size_t size = slice_span_of(styles, styles.bytes[0]);
            set_style(styles.bytes[0]);
            curses.waddnstr(terminal.window, line.bytes, (int)size);
            line = slice_after(line, size);
        }
    }
    curses.wmove(terminal.window, (int)canvas->caret_line, (int)canvas->caret_column);
    curses.curs_set(canvas->has_caret);
    curses.wrefresh(terminal.window);
}
