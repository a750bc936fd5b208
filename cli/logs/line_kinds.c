#include "cli/logs/line_kinds.h"

#include "cli/logs/exceptions.h"
#include "cli/logs/header.h"
#include "cli/logs/known_times.h"
#include "cli/logs/layers.h"
#include "cli/logs/readings.h"
#include "cli/logs/recogniser.h"
#include "cli/values/ansi.h"
#include "core/base/scan.h"

static bool fits(struct slice text, enum layout_place place) {
    struct header header;
    return header_by_layout(text, place, ORDER_UNKNOWN, &header);
}

static bool is_postgres_detail(struct slice text) {
    static const char *const words[] = {"DETAIL",    "HINT",  "CONTEXT",
                                        "STATEMENT", "QUERY", "LOCATION"};
    text = slice_first(text, 256);
    struct slice before = slice_first(text, scan.find_text(text, SLICE(":  ")));
    for (size_t i = 0; before.size < text.size && i < COUNT_OF(words); i++)
        if (slice_ends(before, slice_of(words[i])))
            return true;
    return false;
}

/* Whether it has what ends a compiler's "note: " or PostgreSQL's "DETAIL:  ". */
static bool has_colon_of_note(struct slice text) {
    for (size_t at = 0; at < text.size; at += GLANCE) {
        glance seen = glance_at(text.bytes + at);
        glance next = glance_at(text.bytes + at + 1);
        if (!glance_bits((glance_test)((seen == ':') | (next == ':'))))
            continue;
        glance third = glance_at(text.bytes + at + 2);
        if (glance_bits((glance_test)((third == ' ') & (((seen == 'e') & (next == ':')) |
                                                        ((seen == ':') & (next == ' '))))))
            return true;
    }
    return false;
}

static bool may_be_second(struct slice text) {
    return has_colon_of_note(text) &&
           (text_holds(text, SLICE("note: ")) || is_postgres_detail(text));
}

/* Whether its time could be an envelope's. A program's own has a bracket after it, or a level that
 * cannot be a host, and fewer decimals than GitHub and Docker put in front of any line. */
static bool may_have_stamp(struct slice line) {
    if (!starts_in_form(line, "9999-99-99T"))
        return false;
    if (starts_in_form(slice_after(line, strlen("2026-10-10T13:55:36")), ".9999999"))
        return true;
    struct slice word = scan.word(line, 1);
    bool is_level =
        level_word_is_plain(word) && (ascii_is_upper(word.bytes[0]) || word.bytes[-1] == '\t');
    struct slice rest = slice_after(line, scan.word(line, 0).size);
    return !is_level && !starts_in_form(word, "[") &&
           (envelope_stamp_goes_on(rest) || may_name_process(rest));
}

ALWAYS_INLINE glance_test all_but_spaces(glance seen) {
    return (glance_test)(seen != ' ');
}

/* As mail and date(1) write it, or as syslog would but for the decimals, or a level in place of the
 * host. A tab may be a job's. */
static bool starts_with_named_date(struct slice line) {
    struct slice rest = slice_after(line, strlen("Oct 10 13:55:36"));
    return (starts_in_form(line, "???, 9") || starts_in_form(line, "??? ??? ?9 99:") ||
            (starts_in_form(line, "??? ?9 99:99:99") &&
             (starts_in_form(rest, ".9") || level_follows(rest)))) &&
           ascii_is_upper(line.bytes[0]) && !slice_has(line, '\t');
}

/* As most lines of syslog do. That is an envelope, so they are spared the other tests. */
static bool starts_with_clock_and_host(struct slice line) {
    return starts_in_form(line, "??? ?9 99:99:99 ?") &&
           ascii_is_lower(line.bytes[strlen("Oct 10 13:55:36 ")]);
}

/* Seconds or milliseconds since 1970, and then a level. */
static bool starts_with_epoch_and_level(struct slice line) {
    size_t digits = leading_epoch_digits(line);
    struct slice rest = slice_after(line, digits);
    if (digits == 0 || line.bytes[0] != '1')
        return false;
    if (starts_in_form(rest, ".9"))
        rest = slice_after(rest, 1 + glance_leading_digits(rest.bytes + 1));
    return level_follows(rest) && !slice_has(line, '\t');
}

/* For a line that starts_as_klog: a process follows, and a place in the source. */
static bool is_klog_header_whole(struct slice line) {
    enum { LONGEST_PLACE = 64 };
    struct slice rest = slice_after(line, strlen("I1010 13:55:36.123456"));
    take_blanks(&rest);
    if (take_while(&rest, ascii_is_digit).size == 0 || !take_char(&rest, ' '))
        return false;
    struct slice place = take_run(&rest, all_but_spaces);
    return place.size > 1 && place.size < LONGEST_PLACE && slice_ends(place, SLICE("]"));
}

static bool starts_with_time_pair(struct slice line) {
    if (!slice_take(&line, SLICE("time=")) && !slice_take(&line, SLICE("ts=")))
        return false;
    take_char(&line, '"');
    return starts_in_form(line, "9999-99-99");
}

ALWAYS_INLINE glance_test address_bytes(glance seen) {
    return glance_alphanumeric(seen) | glance_among(seen, "-.:_");
}

static bool time_stands_alone(struct slice text) {
    bool is_bracketed = take_char(&text, '[');
    return time_take(&text, ORDER_UNKNOWN, &(struct written_time){0}) == TIME_FITS &&
           take_char(&text, is_bracketed ? ']' : ' ');
}

/* A file's name or an address, a time in full and a message, as OpenStack and HAProxy write. */
static bool starts_with_name_and_time(struct slice line, struct slice name) {
    enum { LONGER_THAN_TIME = 64 };
    struct slice rest = slice_after(line, name.size);
    return (starts_in_form(rest, " 9999-99-99 99:99:99") ||
            starts_in_form(rest, " [99/?\?\?/9999:99:99:99")) &&
           rest.size > LONGER_THAN_TIME && !ascii_is_one_of(slice_end(line)[-1], " -:;>~|],") &&
           padded_has(name, '.') && !slice_ends(name, SLICE(":")) &&
           take_run(&(struct slice){line.bytes, line.size}, address_bytes).size == name.size &&
           scan.first_unprintable(line) == line.size && !layout_may_fit(line, AT_TIMELESS_START) &&
           !may_be_second(line) && time_stands_alone(slice_after(rest, 1));
}

/* Lines that plainly have a time, and need not be read any further. */
static bool is_plainly_timed(struct recogniser *recogniser, struct slice line) {
    enum { LONGEST_CLIENT = 256 };
    if (starts_with_time_pair(line))
        return true;
    if (may_have_stamp(line) || starts_with_clock_and_host(line))
        return false;
    if (starts_as_klog(line))
        return is_klog_header_whole(line) && scan.first_unprintable(line) == line.size &&
               !may_be_second(line);
    struct slice rest = line;
    struct slice client = take_run_up_to(&rest, all_but_spaces, LONGEST_CLIENT);
    if (starts_in_form(rest, " - - [99/"))
        return !slice_has(client, '"');
    if (starts_with_name_and_time(line, client))
        return true;
    if (ascii_is_digit(byte_at(line, 0)) || starts_in_form(line, "[") ||
        starts_with_named_date(line))
        return (starts_with_epoch_and_level(line) ||
                starts_with_date_and_clock(recogniser, line)) &&
               !slice_has(line, '\033') && !slice_has(line, '\r') && !may_be_second(line);
    return false;
}

static bool is_wrapped(const struct bare_line *bare) {
    return bare->source || bare->is_stamped;
}

static bool has_time(struct recogniser *recogniser, const struct bare_line *bare, unsigned parts) {
    struct slice text = bare->text;
    if (bare->is_unmarked &&
        (!time_may_be_within(text) || is_sentence(text) || !time_may_start_word(text)))
        return false;
    if (is_wrapped(bare) && is_plainly_timed(recogniser, text))
        return true;
    struct entry entry;
    reading_take(recogniser, text, parts, &entry);
    return entry.written_time.size > 0;
}

/* Whether a line with no time, and no indent, is sure to be LINE_LEVELLED or LINE_PLAIN. */
static bool is_ordinary(struct slice text) {
    return !slice_starts(text, SLICE("Traceback (")) && !slice_starts(text, SLICE("thread '")) &&
           exception_leading(text).size == 0;
}

ALWAYS_INLINE glance_test capitals(glance seen) {
    return glance_between(seen, 'A', 'Z');
}

/* In capitals, and with a space after it. */
static bool is_headed_by_level(struct slice text) {
    struct slice word = take_run(&text, capitals);
    return starts_in_form(text, " ") && level_word_is_plain(word);
}

/* For a line that is not indented. One that is headed is never plain, as LINE_HEADED promises. */
static enum line_kind kind_as_read(struct slice text, const struct entry *entry, bool is_headed) {
    if (entry->level == LEVEL_NOTICE && text_holds(text, SLICE("note: ")))
        return LINE_SECOND;
    if (entry->written_time.size > 0)
        return LINE_TIMED;
    if (slice_starts(text, SLICE("Traceback (")))
        return LINE_TRACEBACK;
    if (exception_leading(text).size > 0)
        return LINE_THROWN;
    if (!entry->level && !is_headed)
        return LINE_PLAIN;
    return slice_starts(text, SLICE("thread '")) && slice_ends(ascii_trim(text), SLICE(":"))
               ? LINE_PANIC
               : LINE_LEVELLED;
}

/* For a line that is not indented. Finding the level takes far longer than finding the time, and
 * seldom matters for a line that has one. So it waits, unless a later stage will ask for it. */
static enum line_kind kind_by_reading(struct recogniser *recogniser, const struct bare_line *bare,
                                      bool is_rough, enum level *level) {
    struct slice text = bare->text;
    unsigned parts = PART_TIME | (is_wrapped(bare) ? 0 : recogniser->parts_to_keep);
    bool has_date =
        ascii_is_one_of(text.bytes[0], "12[") && starts_with_date_and_clock(recogniser, text);
    bool level_waits =
        !(parts & PART_LEVEL) && (is_rough || is_wrapped(bare) || time_may_start(text));
    *level = LEVEL_UNREAD;
    if ((has_date || level_waits) && !may_be_second(text)) {
        if (has_date || has_time(recogniser, bare, parts))
            return LINE_TIMED;
        if (is_rough && is_ordinary(text)) {
            *level = LEVEL_NONE;
            return LINE_UNTIMED;
        }
    } else if (is_postgres_detail(text)) {
        return LINE_SECOND;
    }
    struct entry entry;
    reading_take(recogniser, text, parts | PART_LEVEL, &entry);
    *level = entry.level;
    return kind_as_read(text, &entry, is_wrapped(bare) && is_headed_by_level(text));
}

static enum line_kind kind_of(struct recogniser *recogniser, const struct bare_line *bare,
                              bool is_rough, enum level *level) {
    struct slice text = bare->text;
    bool is_part = bare->is_part;
    is_rough &= !is_part;
    if (is_rough && is_wrapped(bare) && is_headed_by_level(text) && !may_be_second(text))
        return LINE_HEADED;
    struct slice trimmed = ascii_trim(text);
    bool is_indented = trimmed.bytes > text.bytes;
    if (trimmed.size == 0 || (is_indented && starts_in_form(trimmed, "at ")))
        return trimmed.size == 0 ? LINE_FOLLOWING : LINE_INDENTED;
    if (!is_indented && starts_in_form(text, "{\"") && (is_part || slice_ends(trimmed, SLICE("}"))))
        return LINE_OBJECT;
    if (!is_indented)
        return !starts_in_form(text, "9999-") && fits(text, IN_TRACE)
                   ? LINE_FOLLOWING
                   : kind_by_reading(recogniser, bare, is_rough, level);
    struct entry entry;
    reading_take(recogniser, text, PART_LEVEL, &entry);
    *level = entry.level;
    return starts_in_form(trimmed, "9999-99-99?99:99") ? LINE_TIMED : LINE_INDENTED;
}

ALWAYS_INLINE struct line_class class_of_bare(struct recogniser *recogniser, struct bare_line *bare,
                                              bool is_rough) {
    enum level level = LEVEL_NONE;
    struct slice text = bare->text;
    if (!bare->is_unmarked && !starts_in_form(text, "{"))
        bare->text = line_as_shown(text);
    enum line_kind kind = kind_of(recogniser, bare, is_rough, &level);
    bool is_level_line = kind == LINE_LEVELLED &&
                         starts_in_form(slice_after(text, count_while(text, ascii_is_upper)), ": ");
    return (struct line_class){bare->source,   bare->mark,
                               bare->is_short, bare->is_stamped,
                               bare->is_part,  is_level_line,
                               (uint8_t)kind,  kind == LINE_OBJECT ? LEVEL_UNREAD : (uint8_t)level};
}

struct line_class line_class_the_long_way(struct recogniser *recogniser, struct slice line,
                                          bool is_rough) {
    struct arena mark = *recogniser->arena;
    struct bare_line bare = bare_line_of(recogniser, line);
    struct line_class class = class_of_bare(recogniser, &bare, is_rough);
    arena_rewind(recogniser->arena, &mark);
    if (bare.time.size > 0)
        reading_of_stamp(recogniser, line, bare.time);
    return class;
}

struct line_class line_class_after_github_stamp(struct recogniser *recogniser, struct slice line,
                                                bool is_rough) {
    struct bare_line bare;
    return bare_line_after_github_stamp(line, &bare)
               ? class_of_bare(recogniser, &bare, is_rough)
               : line_class_the_long_way(recogniser, line, is_rough);
}

static bool is_plainly_object(struct slice line) {
    return starts_in_form(line, "{\"") && slice_ends(line, SLICE("}")) && !line_may_be_docker(line);
}

enum line_kind line_plain_kind(struct recogniser *recogniser, struct slice line) {
    return is_plainly_object(line)              ? LINE_OBJECT
           : is_plainly_timed(recogniser, line) ? LINE_TIMED
                                                : LINE_UNREAD;
}

struct line_class line_class_slowly(struct recogniser *recogniser, struct slice line,
                                    bool is_rough) {
    enum line_kind kind = line_plain_kind(recogniser, line);
    if (kind != LINE_UNREAD)
        return (struct line_class){.kind = (uint8_t)kind, .level = LEVEL_UNREAD};
    return starts_in_form(line, "\tat ") ? (struct line_class){.kind = LINE_INDENTED}
                                         : line_class_the_long_way(recogniser, line, is_rough);
}
