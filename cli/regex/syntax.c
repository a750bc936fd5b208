/* A recursive descent over the pattern. */
#include "cli/regex/syntax.h"

#include "cli/values/utf8.h"
#include "core/base/ascii.h"
#include "core/base/needles.h"

enum { DEEPEST_GROUP = 32 };

struct reading {
    struct slice rest;
    struct regex_modes modes;
    members_fn *members;
    struct arena *arena;
    struct syntax syntax;
    bool unsure; /* met syntax that is not understood here */
    size_t depth;
};

static bool next_is(const struct reading *reading, const char *set) {
    return reading->rest.size > 0 && ascii_is_one_of(reading->rest.bytes[0], set);
}

static struct slice take(struct reading *reading, size_t size) {
    struct slice taken = slice_first(reading->rest, size);
    reading->rest = slice_after(reading->rest, size);
    return taken;
}

/* Anything but a plain name may be other syntax, such as the look-behind (?<*a>). */
static void skip_name(struct reading *reading, const char *end) {
    while (reading->rest.size > 0 && ascii_is_word(reading->rest.bytes[0]))
        take(reading, 1);
    reading->unsure |= !slice_take(&reading->rest, slice_of(end));
}

static void add_part(struct reading *reading, struct term *whole, struct term part) {
    ARENA_PUSH(reading->arena, whole->parts, whole->count, part);
}

/* Without case, k and s also match the Kelvin sign and the long s. */
static bool folds_past_ascii(const struct reading *reading, const struct byte_set *set) {
    return reading->modes.caseless && (byte_set_has(set, 'k') || byte_set_has(set, 's'));
}

/* What was read since `start` stands for one character. */
static struct term class_since(struct reading *reading, const char *start, bool wide) {
    struct term term = {TERM_BYTE, .spelling = slice_between(start, reading->rest.bytes)};
    reading->unsure |= !reading->members(term.spelling, reading->modes, &term.set);
    term.wide = wide || folds_past_ascii(reading, &term.set) ? ALL_PAST_ASCII : 0;
    /* No digit comes before Arabic's, so Latin, Greek and Cyrillic letters cannot be one. */
    enum { START_OF_ARABIC_DIGITS = 0xd9 };
    if (slice_equal(term.spelling, SLICE("\\d")))
        term.wide = 256 - START_OF_ARABIC_DIGITS;
    return term;
}

static struct term literal_byte(const struct reading *reading, char byte, struct slice spelling) {
    struct term term = {TERM_BYTE, .spelling = spelling, .is_literal = true, .literal = byte};
    byte_set_add(&term.set, (uint8_t)(reading->modes.caseless ? ascii_lower(byte) : byte));
    byte_set_add(&term.set, (uint8_t)(reading->modes.caseless ? ascii_upper(byte) : byte));
    term.wide = folds_past_ascii(reading, &term.set) ? ALL_PAST_ASCII : 0;
    return term;
}

/* Most Latin and Cyrillic letters have two cases of two bytes each. Any other form has three. */
static bool add_both_cases(struct reading *reading, int32_t code, struct slice character,
                           struct term *bytes) {
    enum { START_OF_OTHER_FORMS = 0xe1 };
    if ((code < 0xc0 || code > 0x17e) && (code < 0x400 || code > 0x52f))
        return false;
    struct buffer cases = {0};
    utf8_write_lower(&cases, character);
    utf8_write_upper(&cases, character);
    bool are_two_pairs = cases.size == 4;
    for (size_t i = 0; are_two_pairs && i < 2; i++) {
        struct term byte = {TERM_BYTE, .spelling = {character.bytes + i, 1},
                            .wide = 256 - START_OF_OTHER_FORMS};
        byte_set_add(&byte.set, (uint8_t)cases.bytes[i]);
        byte_set_add(&byte.set, (uint8_t)cases.bytes[2 + i]);
        add_part(reading, bytes, byte);
    }
    buffer_release(&cases);
    return are_two_pairs;
}

static struct term read_character(struct reading *reading) {
    int32_t code = 0;
    struct slice character = take(reading, utf8_decode(reading->rest, &code));
    if (code >= 0 && code < 0x80)
        return literal_byte(reading, character.bytes[0], character);
    struct term bytes = {TERM_SEQUENCE};
    /* Where the text is matched by byte, a quantifier only has the last of these. */
    if (reading->modes.caseless || next_is(reading, "*+?{")) {
        reading->syntax.is_faithful = false;
        return !next_is(reading, "*+?{") && add_both_cases(reading, code, character, &bytes)
                   ? bytes
                   : class_since(reading, character.bytes, true);
    }
    for (const char *at = character.bytes; at < slice_end(character); at++)
        add_part(reading, &bytes, literal_byte(reading, *at, (struct slice){at, 1}));
    return bytes;
}

static struct term read_escape(struct reading *reading) {
    const char *start = take(reading, 1).bytes;
    if (reading->rest.size > 0 && !ascii_is_word(reading->rest.bytes[0]))
        return read_character(reading);
    reading->unsure |= !next_is(reading, "bBAzZRXtpPxdDsSwWhHvVnrefa");
    if (reading->unsure)
        return (struct term){TERM_UNKNOWN};
    char letter = take(reading, 1).bytes[0];
    if (ascii_is_one_of(letter, "bBAzZRX"))
        return (struct term){ascii_is_one_of(letter, "RX") ? TERM_UNKNOWN : TERM_ASSERTION};
    if (letter == 't')
        return literal_byte(reading, '\t', SLICE("\t"));
    if (ascii_is_one_of(letter, "pPx") && slice_take(&reading->rest, SLICE("{")))
        skip_name(reading, "}");
    else if (ascii_is_one_of(letter, "pP"))
        take(reading, 1);
    else
        for (int i = 0; letter == 'x' && i < 2 && next_is(reading, "0123456789abcdefABCDEF"); i++)
            take(reading, 1);
    return class_since(reading, start, !ascii_is_one_of(letter, "nrefa"));
}

static struct term read_class(struct reading *reading) {
    const char *start = take(reading, 1).bytes;
    bool wide = slice_take(&reading->rest, SLICE("^"));
    slice_take(&reading->rest, SLICE("]"));
    while (reading->rest.size > 0 && !slice_take(&reading->rest, SLICE("]"))) {
        if (slice_take(&reading->rest, SLICE("[:"))) {
            slice_take(&reading->rest, SLICE("^"));
            skip_name(reading, ":]");
            wide = true;
            continue;
        }
        if (slice_take(&reading->rest, SLICE("\\"))) {
            reading->unsure |= next_is(reading, "QEc");
            wide |= reading->rest.size > 0 && ascii_is_word(reading->rest.bytes[0]);
        }
        wide |= reading->rest.size > 0 && (uint8_t)take(reading, 1).bytes[0] >= 0x80;
    }
    return class_since(reading, start, wide);
}

static void read_modes(struct reading *reading) {
    for (bool on = true; next_is(reading, "ims-");) {
        char letter = take(reading, 1).bytes[0];
        on &= letter != '-';
        if (letter == 'i')
            reading->modes.caseless = on;
        if (letter == 's')
            reading->modes.dot_matches_all = on;
    }
}

static struct term read_choice(struct reading *reading);

static struct term read_group(struct reading *reading) {
    struct slice *rest = &reading->rest;
    struct regex_modes outer = reading->modes;
    take(reading, 1);
    bool looks_ahead = slice_take(rest, SLICE("?="));
    bool looks_around = looks_ahead || slice_take(rest, SLICE("?!")) ||
                        slice_take(rest, SLICE("?<=")) || slice_take(rest, SLICE("?<!"));
    if (slice_take(rest, SLICE("?<")) || slice_take(rest, SLICE("?P<"))) {
        skip_name(reading, ">");
    } else if (slice_take(rest, SLICE("?>"))) {
        reading->syntax.is_faithful = false;
    } else if (slice_take(rest, SLICE("?"))) {
        read_modes(reading);
        /* These modes hold to the end of the group around them. */
        if (slice_take(rest, SLICE(")")))
            return (struct term){TERM_SEQUENCE};
        reading->unsure |= !slice_take(rest, SLICE(":"));
    }
    reading->unsure |= reading->depth++ == DEEPEST_GROUP;
    struct term inside = read_choice(reading);
    reading->depth--;
    reading->modes = outer;
    take(reading, 1);
    struct term assertion = {TERM_ASSERTION};
    if (looks_ahead)
        add_part(reading, &assertion, inside);
    return looks_around ? assertion : inside;
}

/* Versions of PCRE2 differ on {,3} and { 3 }, so those are taken for counts, and fail as such. */
static bool next_is_count(const struct reading *reading) {
    return next_is(reading, "{") && reading->rest.size > 1 &&
           ascii_is_one_of(reading->rest.bytes[1], "0123456789, \t");
}

static struct term read_atom(struct reading *reading) {
    reading->unsure |= next_is(reading, "*+?") || next_is_count(reading);
    switch (reading->rest.bytes[0]) {
    case '\\':
        return read_escape(reading);
    case '(':
        return read_group(reading);
    case '[':
        return read_class(reading);
    case '.':
        return class_since(reading, take(reading, 1).bytes, true);
    case '^':
    case '$':
        return (struct term){TERM_ASSERTION, .spelling = take(reading, 1)};
    default:
        return read_character(reading);
    }
}

static size_t read_count(struct reading *reading) {
    size_t count = 0;
    reading->unsure |= !next_is(reading, "0123456789");
    while (next_is(reading, "0123456789"))
        count = 10 * count + (size_t)(take(reading, 1).bytes[0] - '0');
    return count;
}

/* An atom with its quantifier, if it has one. */
static struct term read_piece(struct reading *reading) {
    struct term atom = read_atom(reading);
    if (!next_is(reading, "*+?") && !next_is_count(reading))
        return atom;
    char sign = take(reading, 1).bytes[0];
    struct term repeat = {TERM_REPEAT, .least = sign == '+', .most = sign == '?' ? 1 : SIZE_MAX};
    if (sign == '{') {
        repeat.least = repeat.most = read_count(reading);
        if (slice_take(&reading->rest, SLICE(",")))
            repeat.most = next_is(reading, "}") ? SIZE_MAX : read_count(reading);
        reading->unsure |= !slice_take(&reading->rest, SLICE("}"));
    }
    if (!slice_take(&reading->rest, SLICE("?")) && slice_take(&reading->rest, SLICE("+")))
        reading->syntax.is_faithful = false;
    add_part(reading, &repeat, atom);
    return repeat;
}

static struct term read_sequence(struct reading *reading) {
    struct term sequence = {TERM_SEQUENCE};
    while (reading->rest.size > 0 && !reading->unsure && !next_is(reading, "|)")) {
        struct term piece = read_piece(reading);
        if (piece.kind != TERM_SEQUENCE)
            add_part(reading, &sequence, piece);
        for (size_t i = 0; piece.kind == TERM_SEQUENCE && i < piece.count; i++)
            add_part(reading, &sequence, piece.parts[i]);
    }
    return sequence;
}

static struct term read_choice(struct reading *reading) {
    struct term choice = {TERM_CHOICE};
    do
        add_part(reading, &choice, read_sequence(reading));
    while (!reading->unsure && slice_take(&reading->rest, SLICE("|")));
    reading->syntax.widest_choice = size_max(reading->syntax.widest_choice, choice.count);
    return choice.count == 1 ? choice.parts[0] : choice;
}

struct syntax syntax_read(struct slice pattern, struct regex_modes modes, members_fn *members,
                          struct arena *arena) {
    struct reading reading = {pattern, modes, members, arena, {.is_faithful = true}};
    reading.syntax.root = read_choice(&reading);
    return reading.unsure ? (struct syntax){{TERM_UNKNOWN}} : reading.syntax;
}
