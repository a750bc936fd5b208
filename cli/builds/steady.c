#include "cli/builds/steady.h"

#include "cli/logs/bare_line.h"
#include "cli/logs/name_words.h"
#include "cli/values/ansi.h"
#include "cli/values/cursor.h"

/* A place in a line. Each take_ below removes what varies from the front of `rest`, or is false. */
struct reading {
    struct slice before; /* as it has been written */
    struct slice rest;
    bool is_temporary; /* within such a path */
};

static bool is_hex(char c) {
    return ascii_hex_value(c) >= 0;
}

static bool is_in_number(char c) {
    return ascii_is_digit(c) || c == '.';
}

static bool is_in_name(char c) {
    return ascii_is_word(c) || c == '-' || c == '.';
}

static struct slice last_while(struct slice text, bool (*belongs)(char)) {
    size_t size = 0;
    while (size < text.size && belongs(text.bytes[text.size - size - 1]))
        size++;
    return slice_after(text, text.size - size);
}

static bool is_separator(char c) {
    return ascii_is_one_of(c, " =:\"#");
}

/* The word before the value, with what sets it off. */
static struct slice label_of(struct slice before) {
    before.size -= last_while(before, is_separator).size;
    return last_while(before, is_in_name);
}

static bool take_time(struct reading *at) {
    struct slice rest = at->rest;
    struct written_time time;
    bool is_date = starts_in_form(rest, "9999-99-99") || starts_in_form(rest, "9999/99/99");
    if (is_date || starts_in_form(rest, "99/") || starts_in_form(rest, "??? ?9") ||
        starts_in_form(rest, "??? ??? ?9") || starts_in_form(rest, "???, 9") ||
        starts_in_form(rest, "99 ??? 9999") || starts_in_form(rest, "99.99.9999 ")) {
        if (time_take(&rest, ORDER_DMY, &time) != TIME_ABSENT && !time.is_epoch &&
            (time.has_clock || is_date)) {
            at->rest = rest;
            return true;
        }
        rest = at->rest;
    }
    if (!starts_in_form(rest, "99:99") && !starts_in_form(rest, "9:99:99"))
        return false;
    while (take_while(&rest, is_in_number).size > 0 &&
           (starts_in_form(rest, ":9") || starts_in_form(rest, ",999")))
        rest = slice_after(rest, 1);
    at->rest = rest;
    return true;
}

static bool take_duration(struct reading *at) {
    struct slice rest = at->rest;
    bool is_taken = false;
    while (take_while(&rest, is_in_number).size > 0) {
        bool is_apart = take_char(&rest, ' ');
        slice_take(&rest, SLICE("\u00b5"));
        struct slice unit = take_while(&rest, ascii_is_letter);
        bool is_rate = slice_take(&rest, SLICE("/s"));
        if (!is_rate &&
            (unit.size == 0 || unit.size > strlen("milliseconds") ||
             (is_apart && unit.size == 1 && unit.bytes[0] != 's') ||
             (unit.size == 1 && ascii_is_upper(unit.bytes[0])) ||
             !name_ends_in(
                 unit,
                 "s ms ns us m h sec secs second seconds min mins minute minutes hour hours millis milliseconds")))
            break;
        is_taken = true;
        at->rest = rest;
        take_char(&rest, ' ');
    }
    return is_taken;
}

static bool names_file_or_host(struct slice name) {
    const char *dot = memrchr(name.bytes, '.', name.size);
    return (dot && dot + 1 < slice_end(name) && ascii_is_letter(dot[1])) ||
           slice_ends(name, SLICE("akefile")) || slice_equal(name, SLICE("localhost"));
}

/* As in a.c:3:9, a.ts(3,9), A.java:[3,9], a host's port, a process's number, and progress. */
static bool take_place(struct reading *at) {
    struct slice before = at->before;
    struct slice rest = at->rest;
    take_while(&rest, ascii_is_digit);
    bool is_whole = !ascii_is_word(byte_at(rest, 0)) && !starts_in_form(rest, ".9");
    bool opens_line = before.size == 0 || slice_equal(before, SLICE("["));
    before.size -= slice_ends(before, SLICE(":["));
    char mark = (char)(before.size > 0 ? slice_end(before)[-1] : '\0');
    before = slice_first(before, before.size - (before.size > 0));
    bool is_place = opens_line ? starts_in_form(rest, ":9") || starts_in_form(rest, "%]") ||
                                     starts_in_form(rest, "/9")
                    : mark == '[' ? starts_in_form(rest, "]:")
                    : mark == '=' ? starts_in_form(rest, "==")
                                  : ascii_is_one_of(mark, ":(") &&
                                        (slice_ends(before, SLICE("\1")) ||
                                         names_file_or_host(last_while(before, is_in_name)));
    if (!is_whole || !is_place)
        return false;
    if (starts_in_form(rest, ":9") || starts_in_form(rest, ",9") ||
        (opens_line && starts_in_form(rest, "/9"))) {
        rest = slice_after(rest, 1);
        take_while(&rest, ascii_is_digit);
    }
    at->rest = rest;
    return true;
}

static bool take_address(struct reading *at) {
    enum { SHORTEST_POINTER = 7 };
    struct slice rest = at->rest;
    if (slice_take(&rest, SLICE("0x"))) {
        if (take_while(&rest, is_hex).size < SHORTEST_POINTER &&
            !slice_ends(at->before, SLICE("+")))
            return false;
        at->rest = rest;
        return true;
    }
    int part = 0;
    for (int i = 0; i < 4; i++)
        if ((i > 0 && !take_char(&rest, '.')) || !take_number(&rest, 1, 3, &part) ||
            part > UINT8_MAX)
            return false;
    /* A version may have four parts too. */
    if (ascii_is_word(byte_at(rest, 0)) || starts_in_form(rest, ".9") ||
        slice_ends(at->before, SLICE("-")) || slice_ends(at->before, SLICE("==")) ||
        name_ends_in(label_of(at->before), "version") ||
        (at->rest.bytes[1] == '.' && !starts_in_form(rest, ":9")))
        return false;
    at->rest = rest;
    return true;
}

static bool take_id(struct reading *at) {
    enum { SHORTEST_HASH = 7, SHORTEST_COUNTER = 10 };
    struct slice rest = at->rest;
    struct slice hex = take_while(&rest, is_hex);
    size_t digits = 0;
    for (size_t i = 0; i < hex.size; i++)
        digits += ascii_is_digit(hex.bytes[i]);
    if (hex.size == 8 &&
        starts_in_form(rest, "-\?\?\?\?-\?\?\?\?-\?\?\?\?-\?\?\?\?\?\?\?\?\?\?\?\?"))
        rest = slice_after(rest, strlen("-0000-0000-0000-000000000000"));
    else if (digits == 0 || hex.size < (digits < hex.size ? SHORTEST_HASH : SHORTEST_COUNTER))
        return false;
    if (ascii_is_word(byte_at(rest, 0)))
        return false;
    if (digits == hex.size && take_char(&rest, '.'))
        take_while(&rest, ascii_is_digit);
    at->rest = rest;
    return true;
}

static bool take_labelled(struct reading *at) {
    struct slice label = label_of(at->before);
    if (label.size < 2 || slice_end(label) == slice_end(at->before) ||
        !name_ends_in(
            label,
            "line lineno column col id pid tid port thread goroutine process seed duration elapsed took time ts timestamp ms"))
        return false;
    take_while(&at->rest, is_in_name);
    return true;
}

/* A name that a program made up has digits, or capitals within it. Its ending stays. */
static bool take_temporary(struct reading *at) {
    struct slice rest = at->rest;
    struct slice name = take_while(&rest, is_in_name);
    bool is_file = !starts_in_form(rest, "/") && !starts_in_form(rest, "\\");
    const char *dot = memrchr(name.bytes, '.', name.size);
    if (is_file && dot && slice_end(name) - dot <= 5)
        name.size = (size_t)(dot - name.bytes);
    bool is_first = name_ends_in(at->before, "tmp temp t");
    bool is_made_up = is_first && (starts_in_form(name, "tmp") || starts_in_form(name, "pip-"));
    for (size_t i = 1; i < name.size && (is_first || !is_file); i++)
        is_made_up |= ascii_is_digit(name.bytes[i]) || (is_first && ascii_is_upper(name.bytes[i]));
    if (!is_made_up || name.size < strlen("XXXXXX"))
        return false;
    at->rest = slice_after(at->rest, name.size);
    return true;
}

static bool take_varying(struct reading *at, struct slice word, bool has_digit) {
    if (at->is_temporary &&
        (slice_ends(at->before, SLICE("/")) || slice_ends(at->before, SLICE("\\"))) &&
        take_temporary(at))
        return true;
    if (!ascii_is_digit(word.bytes[0]))
        return has_digit || word.size == 8
                   ? take_id(at) || (has_digit && name_ends_in(label_of(at->before), "id") &&
                                     take_labelled(at))
                   : word.size == 3 && ascii_is_upper(word.bytes[0]) && take_time(at);
    /* The later parts of a version are no numbers of their own. */
    if (slice_ends(at->before, SLICE(".")) && at->before.size > 1 &&
        ascii_is_digit(slice_end(at->before)[-2]))
        return false;
    return take_place(at) || take_time(at) || take_duration(at) || take_address(at) ||
           take_id(at) || take_labelled(at);
}

static struct slice first_word(struct slice text, bool *has_digit) {
    size_t size = 0;
    for (size_t count = GLANCE; count == GLANCE; size += count) {
        glance seen = glance_at(text.bytes + size);
        glance_test digits = glance_between(seen, '0', '9');
        glance_test letters = glance_between(seen | ('a' - 'A'), 'a', 'z');
        count = size_min(glance_until(~(digits | letters | (glance_test)(seen == '_'))),
                         text.size - size);
        *has_digit |= glance_until(digits) < count;
    }
    return slice_first(text, size);
}

static void write_line(struct buffer *out, struct slice line) {
    char *begin = buffer_reserve(out, line.size + 1);
    char *to = begin;
    struct reading at = {.rest = line};
    while (at.rest.size > 0) {
        char c = at.rest.bytes[0];
        if (!ascii_is_word(c)) {
            at.is_temporary &= !ascii_is_one_of(c, " \t'\":");
            *to = (char)(is_space_or_tab(c) ? ' ' : c);
            to += *to != ' ' || to == begin || !ascii_is_one_of(to[-1], " [");
            at.rest = slice_after(at.rest, 1);
            continue;
        }
        bool has_digit = false;
        struct slice word = first_word(at.rest, &has_digit);
        at.before = slice_between(begin, to);
        if (take_varying(&at, word, has_digit)) {
            *to++ = '\1';
            continue;
        }
        if (to > begin && ascii_is_one_of(to[-1], "/\\"))
            at.is_temporary |=
                slice_equal(word, SLICE("tmp")) || slice_equal(word, SLICE("_temp")) ||
                slice_equal(word, SLICE("Temp")) || slice_equal(word, SLICE("folders"));
        copy_padded(to, word);
        to += word.size;
        at.rest = slice_after(at.rest, word.size);
    }
    *to++ = '\n';
    out->size += (size_t)(to - begin);
}

/* A compiler quotes its source behind the line's number, and an edit there makes no new warning. */
static bool is_quotation(struct slice line) {
    take_while(&line, ascii_is_digit);
    take_blanks(&line);
    return starts_in_form(line, "|");
}

void steady_write(struct buffer *out, struct recogniser *recogniser, struct slice text) {
    for (bool is_first = true; text.size > 0; is_first = false) {
        struct slice line = ascii_trim(ansi_last_draft(bare_line_take(recogniser, &text).text));
        if (line.size > 0 && (is_first || !is_quotation(line)))
            write_line(out, line);
    }
}
