#include "cli/lang/ordering.h"

#include "cli/logs/levels.h"
#include "cli/values/cursor.h"
#include "cli/values/quantity.h"
#include "cli/values/version.h"

#define BIT(meaning) (1U << (meaning))

static bool is_time(struct slice text, enum date_order order) {
    struct written_time time;
    enum time_fit fit = time_take(&text, order, &time);
    return (fit == TIME_FITS || fit == TIME_NEEDS_ORDER) && text.size == 0;
}

static bool is_grouped_number(struct slice text, char decimal_mark) {
    enum { LONGEST = 64 };
    char room[LONGEST + 2 * PADDING];
    struct buffer plain = {room, 0, LONGEST + PADDING};
    struct slice after_lead = slice_after(text, count_while(text, ascii_is_digit));
    return text.size <= LONGEST &&
           !(starts_in_form(after_lead, ".999.999.999") && after_lead.size == 12) &&
           quantity_write_ungrouped(&plain, text, decimal_mark) &&
           number_read(buffer_slice(&plain), &(struct number){0});
}

static bool has_meaning(struct slice text, enum meaning meaning, enum date_order order) {
    struct number number;
    switch (meaning) {
    case MEANS_TIME:
        return is_time(text, order);
    case MEANS_DURATION:
        return quantity_read_duration(text, &number);
    case MEANS_SIZE:
        return quantity_read_size(text, &number);
    case MEANS_VERSION:
        /* Anything that starts with a digit is a version of sorts. */
        return version_is_valid(text) &&
               starts_in_form(
                   slice_after(text, 1 + count_while(slice_after(text, 1), ascii_is_digit)), ".9");
    case MEANS_LEVEL:
        return level_word_is_plain(text);
    default:
        return is_grouped_number(text, '.') || is_grouped_number(text, ',');
    }
}

static unsigned meanings_among(struct slice text, unsigned meanings, enum date_order order) {
    for (enum meaning meaning = 0; meaning < MEANINGS; meaning++)
        if (meanings & BIT(meaning) && !has_meaning(text, meaning, order))
            meanings &= ~BIT(meaning);
    return meanings;
}

static bool read_clock(struct slice text, struct instant *of_day) {
    struct written_time time = {0};
    if ((byte_at(text, 1) != ':' && byte_at(text, 2) != ':') ||
        time_take_clock(&text, &time) != TIME_FITS || text.size > 0)
        return false;
    *of_day = (struct instant){(time.civil.hour * 60 + time.civil.minute) * 60 + time.civil.second,
                               time.civil.nanos};
    return true;
}

unsigned ordering_meanings(struct slice text, enum date_order order) {
    return meanings_among(ascii_trim(text), BIT(MEANS_GROUPED_NUMBER) - 1, order) |
           (read_clock(text, &(struct instant){0}) ? BIT(MEANS_TIME) : 0);
}

/* No zone moves a time by two days. */
static bool plainly_agree(struct slice a, struct slice b) {
    if (!starts_in_form(a, "9999-99-99") || !starts_in_form(b, "9999-99-99"))
        return false;
    int days[2] = {0};
    take_number(&(struct slice){a.bytes + 8, 2}, 2, 2, &days[0]);
    take_number(&(struct slice){b.bytes + 8, 2}, 2, 2, &days[1]);
    int apart = days[0] > days[1] ? days[0] - days[1] : days[1] - days[0];
    bool same_month = memcmp(a.bytes, b.bytes, 8) == 0;
    return (same_month ? apart > 2 : apart < 26) ||
           (a.size == b.size && a.size > 10 && a.bytes[10] == b.bytes[10] &&
            slice_ends(a, SLICE("Z")) && slice_ends(b, SLICE("Z")));
}

static struct value read_as(struct frame *frame, struct slice text, enum meaning meaning) {
    struct number number;
    struct instant instant;
    if (meaning == MEANS_TIME)
        return calendar_read(frame_reading(frame), text, &instant) == TIME_FITS
                   ? value_of_instant(instant)
                   : MISSING;
    if (meaning == MEANS_VERSION)
        return value_of_bytes(VALUE_VERSION, text);
    if (meaning == MEANS_LEVEL)
        return value_of_level(level_of_word(text));
    (meaning == MEANS_DURATION ? quantity_read_duration : quantity_read_size)(text, &number);
    return value_of_number(&number, frame->arena);
}

bool ordering_by_clock(struct frame *frame, struct slice a, struct slice b, int *order) {
    struct instant clock;
    struct instant time;
    bool clock_leads = !read_clock(b, &clock);
    if ((clock_leads && !read_clock(a, &clock)) ||
        calendar_read(frame_reading(frame), clock_leads ? b : a, &time) != TIME_FITS)
        return false;
    time.seconds += calendar_period(&frame->calendar, time.seconds).offset;
    time.seconds -= floor_to(time.seconds, SECONDS_PER_DAY);
    *order = clock_leads ? instant_compare(clock, time) : instant_compare(time, clock);
    return true;
}

void ordering_check(struct frame *frame, struct slice a, struct slice b, unsigned meanings,
                    unsigned outcomes, bool answer) {
    if (plainly_agree(a, b))
        return;
    enum date_order order = frame->calendar.order;
    a = ascii_trim(a);
    b = ascii_trim(b);
    meanings = meanings_among(
        b, meanings_among(a, meanings & (BIT(MEANS_GROUPED_NUMBER) - 1), order), order);
    if (meanings == 0)
        return;
    enum meaning meaning = (enum meaning)__builtin_ctz(meanings);
    struct value left = read_as(frame, a, meaning);
    struct value right = read_as(frame, b, meaning);
    /* Of dates whose order of parts is unknown, nobody can say that the bytes were right. */
    if (value_is_absent(left) || value_is_absent(right) ||
        ((outcomes & outcome_of(frame_order(frame, left, right))) != 0) != answer)
        frame_trouble(frame, (enum trouble)(TROUBLE_TIMES_AS_BYTES + meaning), a);
}

static bool is_clock_byte(char c) {
    return ascii_is_digit(c) || ascii_is_one_of(c, ":.,");
}

/* The same for times whose parts run from the year down, with the same marks and zone. */
static uint32_t layout_of_time(struct slice text) {
    bool is_basic = starts_in_form(text, "99999999T9999");
    bool has_clock = is_basic || starts_in_form(text, "9999?99?99?99:99");
    if (!has_clock && !(starts_in_form(text, "9999?99?99") && text.size == 10))
        return 0;
    uint32_t layout = is_basic ? 1 : (uint8_t)text.bytes[4] + 256U * (uint8_t)byte_at(text, 10);
    text = slice_after(text, 11);
    take_while(&text, is_clock_byte);
    for (size_t i = 0; i < text.size; i++) {
        if (i > 0 && ascii_lower(text.bytes[i]) == 'm' &&
            ascii_is_one_of(ascii_lower(text.bytes[i - 1]), "ap."))
            return 0;
        layout = 131 * layout + (uint8_t)text.bytes[i];
    }
    return layout | 1U << 31;
}

union order_evidence ordering_combine(union order_evidence a, union order_evidence b) {
    if (!a.has_any)
        return b;
    a.meanings &= b.meanings;
    a.layout = a.layout == b.layout ? a.layout : 0;
    return a;
}

enum meaning ordering_verdict(union order_evidence evidence) {
    unsigned meanings = evidence.meanings & ~(evidence.layout ? BIT(MEANS_TIME) : 0);
    return evidence.has_any && meanings ? (enum meaning)__builtin_ctz(meanings | BIT(MEANINGS))
                                        : MEANINGS;
}

void ordering_watch_text(struct frame *frame, const struct field_use *use, struct slice text) {
    enum {
        WATCHED =
            BIT(MEANS_TIME) | BIT(MEANS_DURATION) | BIT(MEANS_SIZE) | BIT(MEANS_GROUPED_NUMBER)
    };
    union order_evidence known = {.bits = frame->uses[use->index].evidence};
    union order_evidence seen = {.bits = 0};
    seen.layout = layout_of_time(text);
    text = ascii_trim(text);
    if ((seen.layout && seen.layout == known.layout) || text.size == 0 ||
        slice_equal(text, SLICE("-")) || number_read(text, &(struct number){0}))
        return;
    seen.has_any = true;
    seen.meanings =
        (uint16_t)(seen.layout ? BIT(MEANS_TIME)
                               : meanings_among(text, known.has_any ? known.meanings : WATCHED,
                                                frame->calendar.order));
    seen = ordering_combine(known, seen);
    if (seen.bits == known.bits)
        return;
    frame->uses[use->index].evidence = seen.bits;
    frame->uses[use->index].settled = seen.meanings == 0;
    frame_note_about(frame, NOTE_ORDER_EVIDENCE, text, use, seen.bits);
}
