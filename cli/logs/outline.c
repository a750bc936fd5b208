#include "cli/logs/outline.h"

#include <endian.h>

#include "cli/values/cursor.h"
#include "core/base/scan.h"

enum { MARK = 1, BLANK = 2, DIGIT = 4, SLASH = 8, DOT = 16, NOT_HEX = 32, AT = 64 };
enum { SHORTEST_HEX = 8, WINDOW = 64 };

#define HEX_OR_NOT(c) ((c) >= 'a' && (c) <= 'f' ? 0 : (c) >= 'A' && (c) <= 'F' ? 0 : NOT_HEX)
#define IS_MARK(c)                                                                        \
    ((c) == '=' || (c) == ':' || (c) == ',' || (c) == ';' || (c) == '(' || (c) == ')' ||  \
     (c) == '[' || (c) == ']' || (c) == '{' || (c) == '}' || (c) == '"' || (c) == '\'' || \
     (c) == '<' || (c) == '>' || (c) == '|')
#define CLASS(c)                                   \
    ((c) <= ' '                  ? MARK | BLANK    \
     : IS_MARK(c)                ? MARK            \
     : (c) >= '0' && (c) <= '9'  ? DIGIT           \
     : (c) == '/' || (c) == '\\' ? SLASH | NOT_HEX \
     : (c) == '.'                ? DOT | NOT_HEX   \
     : (c) == '@'                ? AT | NOT_HEX    \
                                 : HEX_OR_NOT(c))

static const unsigned char classes[] = {FOR_EACH_BYTE(CLASS)};

static const char wildcard[sizeof WILDCARD + PADDING] = WILDCARD;

ALWAYS_INLINE unsigned class_of(char c) {
    return classes[(unsigned char)c];
}

static size_t count_of_byte(struct slice word, char byte) {
    size_t count = 0;
    for (size_t i = 0; i < word.size; i++)
        count += word.bytes[i] == byte;
    return count;
}

/* `list` has a space before and after each word. */
static bool is_among(struct slice word, const char *list) {
    for (const char *at = list; (at = strchr(at + 1, word.bytes[0]));)
        if (at[-1] == ' ' && strncmp(at, word.bytes, word.size) == 0 && at[word.size] == ' ')
            return true;
    return false;
}

static bool is_host(struct slice word) {
    word.size -= slice_ends(word, SLICE("."));
    const char *dot = memrchr(word.bytes, '.', word.size);
    struct slice last = dot ? slice_between(dot + 1, slice_end(word)) : empty_slice;
    return last.size >= 2 && last.size <= 3 && count_while(last, ascii_is_lower) == last.size &&
           (is_among(last, " com net org edu gov io ") || count_of_byte(word, '.') > 1);
}

/* For a word with no digit. */
static bool is_value(struct slice word, unsigned has) {
    if (has & SLASH)
        return word.size > 1 && (word.bytes[0] == '/' || word.bytes[0] == '\\' || has & DOT ||
                                 count_of_byte(word, '/') > 1);
    return has & DOT ? has & AT || is_host(word) : !(has & NOT_HEX) && word.size >= SHORTEST_HEX;
}

ALWAYS_INLINE bool is_of_calendar(struct slice word, struct slice after) {
    return word.size == 3 && ascii_is_upper(word.bytes[0]) &&
           (is_among(word, " Mon Tue Wed Thu Fri Sat Sun ") ||
            (is_among(word, " Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec ") &&
             ascii_is_digit(byte_at(ascii_trim(slice_first(after, 3)), 0))));
}

/* Units that a value changes with its size, and zones. */
ALWAYS_INLINE bool goes_with_value(struct slice word) {
    return word.size <= 4 && ascii_is_upper(word.bytes[word.size - 1]) &&
           is_among(word,
                    " B KB kB MB GB TB KiB MiB GiB TiB AM PM UTC GMT CET CEST EST EDT PST PDT ");
}

/* Whether the marks between two values make them one. */
ALWAYS_INLINE bool joins_values(const char *from, const char *end) {
    for (; from < end; from++)
        if (!ascii_is_one_of(*from, " :,|"))
            return false;
    return true;
}

/* A query has marks of its own. */
static const char *end_of_query(const char *at, const char *end) {
    while (at < end && (unsigned char)*at > ' ' && !ascii_is_one_of(*at, "\"'<>"))
        at++;
    return at;
}

/* What brackets after a value hold, if that is nothing or only a value, says it again in another
 * way: an address's name, or a size in other units. `to` is just after the closing bracket. */
static char *drop_restatement(const char *begin, char *to) {
    static const char *const endings[] = {WILDCARD " ()", WILDCARD " (" WILDCARD ")",
                                          WILDCARD " bytes (" WILDCARD ")"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (slice_ends(slice_between(begin, to), slice_of(endings[i])))
            return to - strlen(strrchr(endings[i], ' '));
    return to;
}

struct shaper {
    const char *at, *end;
    char *begin, *to;
    char *after_value; /* if the last word was one */
    size_t words;
    const char *window; /* where the masks start */
    struct word_masks masks;
};

/* Moves the window on if little of it is left. Returns the place of `at` in it. */
ALWAYS_INLINE size_t place_in_window(struct shaper *shaper) {
    enum { LAST_PLACE = 47 };
    if (shaper->at - shaper->window > LAST_PLACE && shaper->end - shaper->window > WINDOW) {
        shaper->window = shaper->at;
        scan.word_masks(slice_between(shaper->at, shaper->end), &shaper->masks);
    }
    return (size_t)(shaper->at - shaper->window);
}

/* The bits below the lowest that is set. */
ALWAYS_INLINE uint64_t bits_before(uint64_t mask) {
    return ~mask & (mask - 1);
}

/* The compiler's own is a call, as not every x86-64 processor has the instruction. */
ALWAYS_INLINE size_t count_bits(uint64_t mask) {
    mask -= mask >> 1 & 0x55 * EACH_BYTE;
    mask = (mask & 0x33 * EACH_BYTE) + (mask >> 2 & 0x33 * EACH_BYTE);
    return ((mask + (mask >> 4)) & 0x0f * EACH_BYTE) * EACH_BYTE >> 56;
}

ALWAYS_INLINE void pass_mark(struct shaper *shaper) {
    char mark = *shaper->at++;
    bool is_blank = class_of(mark) & BLANK;
    *shaper->to = (char)(is_blank ? ' ' : mark);
    shaper->to += !(is_blank && (shaper->to == shaper->begin || shaper->to[-1] == ' '));
    char *kept = mark == ')' ? drop_restatement(shaper->begin, shaper->to) : shaper->to;
    if (kept < shaper->to) {
        shaper->words -= kept + strlen(" ()") < shaper->to;
        shaper->after_value = NULL;
        shaper->to = kept;
    }
}

/* "<1 sec" stands where a quantity would. */
ALWAYS_INLINE void pass_bound(struct shaper *shaper) {
    struct slice rest = slice_between(shaper->at, shaper->end);
    if (slice_ends(slice_between(shaper->begin, shaper->to), SLICE(" <")) &&
        take_char(&rest, ' ') && take_while(&rest, ascii_is_lower).size > 0) {
        shaper->at = rest.bytes;
        shaper->to--;
    }
}

ALWAYS_INLINE void pass_word(struct shaper *shaper) {
    const char *at = shaper->at;
    const char *end = shaper->end;
    unsigned has = 0;
    /* Of a word with a digit, only a slash matters besides. */
    size_t place = place_in_window(shaper);
    uint64_t others = ~(shaper->masks.names >> place);
    if (others && shaper->masks.digits >> place & bits_before(others)) {
        has = DIGIT | (shaper->masks.slashes >> place & bits_before(others) ? SLASH : 0);
        at += __builtin_ctzll(others);
    }
    for (unsigned class; at < end && !((class = class_of(*at)) & MARK); at++)
        has |= class;
    if (has & SLASH && at < end && *at == '=' && slice_has(slice_between(shaper->at, at), '?'))
        at = end_of_query(at, end);
    struct slice word = slice_between(shaper->at, at);
    shaper->at = at;
    if (has & DIGIT)
        pass_bound(shaper);
    bool joins = shaper->after_value && joins_values(shaper->after_value, shaper->to);
    bool varies = has & DIGIT ||
                  ((has & (SLASH | DOT | NOT_HEX)) != NOT_HEX && is_value(word, has)) ||
                  is_of_calendar(word, slice_between(at, end)) || (joins && goes_with_value(word));
    if (varies && joins) {
        shaper->to = shaper->after_value;
        return;
    }
    word = varies ? (struct slice){wildcard, strlen(WILDCARD)} : word;
    copy_padded(shaper->to, word);
    shaper->to += word.size;
    shaper->after_value = varies ? shaper->to : NULL;
    shaper->words++;
}

/* Most of a message is words in small letters, each with one space after it. */
ALWAYS_INLINE void pass_prose(struct shaper *shaper) {
    size_t place = place_in_window(shaper);
    uint64_t spaces = shaper->masks.spaces >> place;
    uint64_t letters = shaper->masks.lower >> place;
    uint64_t long_hex = shaper->masks.hex_lower >> place;
    for (size_t run = 1; run < SHORTEST_HEX; run *= 2)
        long_hex &= long_hex >> run;
    spaces &= bits_before(~(letters | (spaces & letters << 1)) | long_hex);
    if (!spaces)
        return;
    size_t size = WINDOW - (size_t)__builtin_clzll(spaces);
    size_t words = count_bits(spaces);
    if (shaper->words + words >= MOST_WORDS || shaper->at + size == shaper->end)
        return;
    memcpy(shaper->to, shaper->at, WINDOW);
    shaper->at += size;
    shaper->to += size;
    shaper->words += words;
    shaper->after_value = NULL;
}

size_t outline_write(struct buffer *out, struct slice message) {
    message = ascii_trim(message);
    struct slice shown = slice_first(message, LONGEST_OUTLINE);
    char *begin = buffer_reserve(out, sizeof WILDCARD * (shown.size + 2));
    struct shaper shaper = {shown.bytes, slice_end(shown), begin, begin, .window = shown.bytes};
    scan.word_masks(shown, &shaper.masks);
    while (shaper.at < shaper.end && shaper.words < MOST_WORDS) {
        pass_prose(&shaper);
        if (*shaper.at == '\n')
            break;
        if (class_of(*shaper.at) & MARK)
            pass_mark(&shaper);
        else
            pass_word(&shaper);
    }
    shaper.to -= shaper.to > begin && shaper.to[-1] == ' ';
    if (shaper.at < slice_end(message) && *shaper.at != '\n') {
        shaper.to = mempcpy(shaper.to, " " WILDCARD, sizeof WILDCARD);
        shaper.words++;
    }
    out->size += (size_t)(shaper.to - begin);
    return shaper.words;
}

bool outline_take_word(struct slice *outline, struct slice *marks, struct slice *word) {
    size_t size = 0;
    while (size < outline->size && class_of(outline->bytes[size]) & MARK &&
           !slice_starts(slice_after(*outline, size), SLICE(WILDCARD)))
        size++;
    *marks = slice_first(*outline, size);
    *outline = slice_after(*outline, size);
    for (size = 0; size < outline->size && !(class_of(outline->bytes[size]) & MARK);)
        size++;
    *word = slice_first(*outline, size > 0 ? size : strlen(WILDCARD));
    *outline = slice_after(*outline, word->size);
    return word->size > 0;
}

bool outline_fits(struct slice outline, struct slice pattern) {
    for (struct slice marks[2], words[2];;) {
        bool has_word = outline_take_word(&outline, &marks[0], &words[0]);
        if (has_word != outline_take_word(&pattern, &marks[1], &words[1]) ||
            !slice_equal(marks[0], marks[1]))
            return false;
        if (!has_word)
            return true;
        if (!slice_equal(words[0], words[1]) && !slice_equal(words[1], SLICE(WILDCARD)))
            return false;
    }
}
