#include "cli/builds/clue.h"

#include <endian.h>
#include <pthread.h>

#include "cli/builds/markers.h"
#include "cli/logs/bare_line.h"
#include "cli/logs/recogniser.h"
#include "cli/values/cursor.h"
#include "core/base/hash.h"

/* Plain English, for the tools that no layout knows. A word of over eight letters goes by those. */
enum { CALM = 1, WEAK = 25, STRONG = 60, VERDICT = 85, CERTAIN = 100, WORD_SLOTS = 512 };

static const struct {
    uint8_t weight;
    const char *words;
} vocabulary[] = {
    {STRONG, "error errors err fail fails failed failing failure failures fatal exception panic "
             "panicked abort aborted aborting crash crashed assertion traceback segfault killed"},
    {WEAK, "cannot unable couldn denied refused undefined unresolved missing invalid illegal "
           "expected unexpected actual mismatch differs conflict timeout timed exceeded forbidden "
           "unauthorized unknown unrecognized incorrect wrong broken violation offenses problems "
           "assert such not"},
    {CALM, "ok pass passed passing success successful succeeded skip skipped skipping ignored "
           "downloading downloaded installing installed compiling fetching unpacking collecting "
           "deprecated"},
};

static struct known_word {
    uint64_t letters;
    uint8_t weight;
} known_words[WORD_SLOTS];

static uint64_t letters_of(struct slice padded) {
    uint64_t letters = le64toh(word_at(padded.bytes)) | 0x20 * EACH_BYTE;
    return padded.size < 8 ? letters & ((UINT64_C(1) << 8 * padded.size) - 1) : letters;
}

static struct known_word *slot_of(uint64_t letters) {
    size_t at = letters * 0x9e3779b97f4a7c15 >> 55;
    while (known_words[at].letters && known_words[at].letters != letters)
        at = (at + 1) % WORD_SLOTS;
    return &known_words[at];
}

static void learn_words(void) {
    for (size_t i = 0; i < COUNT_OF(vocabulary); i++) {
        for (const char *at = vocabulary[i].words; *at; at += *at == ' ') {
            char word[8] = {0};
            size_t size = strcspn(at, " ");
            memcpy(word, at, size_min(size, sizeof word));
            uint64_t letters = letters_of((struct slice){word, size});
            *slot_of(letters) = (struct known_word){letters, vocabulary[i].weight};
            at += size;
        }
    }
}

/* As in error.c, -Werror, "0 errors" and "Failures: 0". */
static bool is_mere_mention(struct slice line, struct slice word) {
    struct slice before = slice_between(line.bytes, word.bytes);
    struct slice after = slice_between(slice_end(word), slice_end(line));
    return !ends_token(after) || (before.size > 0 && ascii_is_one_of(word.bytes[-1], "-/\\.#$=")) ||
           slice_ends(before, SLICE(" 0 ")) || slice_equal(before, SLICE("0 ")) ||
           slice_ends(before, SLICE("no ")) || slice_ends(before, SLICE("No ")) ||
           starts_in_form(after, ": 0") || starts_in_form(after, "::") ||
           starts_in_form(after, "\":null");
}

static unsigned weight_of_word(struct slice line, struct slice word) {
    if (word.size > strlen("Error") &&
        (slice_ends(word, SLICE("Error")) || slice_ends(word, SLICE("Exception"))))
        return starts_in_form(slice_between(slice_end(word), slice_end(line)), ": ") ? VERDICT
               : ends_token(slice_between(slice_end(word), slice_end(line)))         ? STRONG
                                                                                     : 0;
    unsigned weight = word.size <= strlen("unrecognized") ? slot_of(letters_of(word))->weight : 0;
    if (weight == 0 || is_mere_mention(line, word))
        return 0;
    /* A tool that shouts it, or makes a label of it, gives a verdict. */
    bool is_verdict =
        (word.size > strlen("ERR") && count_while(word, ascii_is_upper) == word.size) ||
        starts_in_form(slice_between(slice_end(word), slice_end(line)), ": ");
    return weight == STRONG && is_verdict ? VERDICT : weight;
}

struct wording {
    uint64_t kind;
    unsigned weight;
    bool is_calm;
    size_t words;
};

ALWAYS_INLINE void add_word(struct wording *wording, struct slice line, struct slice word) {
    uint64_t tail = word.size > 8 ? word_at(slice_end(word) - 8) : 0;
    wording->kind = (wording->kind + letters_of(word) + 31 * tail) * 0x9e3779b97f4a7c15;
    wording->kind ^= wording->kind >> 29;
    unsigned weight = weight_of_word(line, word);
    wording->is_calm |= weight == CALM;
    if (weight > wording->weight)
        wording->weight = weight;
}

enum { WINDOW = 64 };

/* A bit for each byte of a word among the first of the text, and one for each digit. */
ALWAYS_INLINE uint64_t word_bits(struct slice text, uint64_t *digits) {
    uint64_t bits = *digits = 0;
#pragma GCC unroll 4
    for (size_t at = 0; at < WINDOW; at += GLANCE) {
        glance seen = glance_at(text.bytes + at);
        bits |= (uint64_t)glance_bits(glance_alphanumeric(seen) |
                                      (glance_test)((seen == '_') | (seen >= 0x80)))
                << at;
        *digits |= (uint64_t)glance_bits(glance_between(seen, '0', '9')) << at;
    }
    return text.size < WINDOW ? bits & ((UINT64_C(1) << text.size) - 1) : bits;
}

/* A word with a digit counts, and says nothing. */
static struct wording read_words(struct slice line) {
    struct wording wording = {0};
    size_t begin = 0;
    uint64_t is_within = 0; /* a word, at the window's start */
    bool has_digit = false;
    for (size_t at = 0; at <= line.size; at += WINDOW) {
        uint64_t digits = 0;
        uint64_t bits = word_bits(slice_after(line, at), &digits);
        uint64_t starts = bits & ~(bits << 1 | is_within);
        for (uint64_t ends = ~bits & (bits << 1 | is_within); ends; ends &= ends - 1) {
            if (!is_within) {
                begin = at + (size_t)__builtin_ctzll(starts);
                starts &= starts - 1;
            }
            uint64_t passed = (ends & -ends) - 1;
            wording.words++;
            if (!has_digit && !(digits & passed))
                add_word(
                    &wording, line,
                    (struct slice){line.bytes + begin, at + (size_t)__builtin_ctzll(ends) - begin});
            digits &= ~passed;
            is_within = has_digit = false;
        }
        if (starts)
            begin = at + (size_t)__builtin_ctzll(starts);
        is_within = bits >> (WINDOW - 1);
        has_digit |= digits != 0;
    }
    return wording;
}

static bool starts_with_any(struct slice text, const char *const *marks) {
    while (*marks && (byte_at(text, 0) != **marks || !slice_starts(text, slice_of(*marks))))
        marks++;
    return *marks;
}

static unsigned weigh(struct slice text, struct wording *wording, enum level level) {
    static const char *const ticks[] = {"\u2713", "\u2714", "\u221a", "[+]", NULL};
    static const char *const crosses[] = {"\u2717", "\u2716", "\u2718", "\u00d7", "[-]", "!", NULL};
    if (starts_with_any(text, ticks)) {
        wording->is_calm = true;
        return 0;
    }
    /* A line that only repeats the level, as Maven's and npm's do, is context. */
    if (level >= LEVEL_ERROR)
        return wording->words > 1 ? CERTAIN : STRONG;
    unsigned weight = starts_with_any(text, crosses) ? STRONG
                      : wording->weight > CALM       ? wording->weight
                                                     : 0;
    weight = level == LEVEL_WARN ? weight / 3 + WEAK / 3 : level ? weight / 2 : weight;
    return wording->is_calm ? weight / 2 : weight;
}

struct clue clue_of(struct recogniser *recogniser, struct slice line) {
    enum { LONGEST_READ = 2000 };
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, learn_words);
    struct slice clean = line_clean(line, recogniser->arena);
    struct slice text = slice_first(ascii_trim(clean), LONGEST_READ);
    struct marker marker = marker_of(line, clean);
    struct entry entry = {0};
    bool is_frame = starts_in_form(text, "at ") || starts_in_form(text, "from /") ||
                    starts_in_form(text, "... 9");
    if (!is_frame && text.size > 0)
        entry_read(recogniser, slice_first(clean, LONGEST_READ), PART_LEVEL, &entry);
    struct wording wording = read_words(text);
    unsigned weight = is_frame ? 0 : weigh(text, &wording, entry.level);
    bool is_blank = wording.words == 0 || starts_in_form(text, "##[endgroup]") ||
                    starts_in_form(text, "travis_") || starts_in_form(text, "section_");
    bool is_failure = entry.level >= LEVEL_ERROR;
    unsigned flags =
        (is_blank ? CLUE_IS_BLANK : 0U) | (wording.is_calm && !is_failure ? CLUE_IS_CALM : 0U) |

        (marker.starts && marker.runner != GITLAB ? CLUE_STARTS_STEP : 0U) |
        (is_failure ? CLUE_IS_FAILURE : 0U) | (marks_job(clean) ? CLUE_NAMES_JOB : 0U) |
        (is_failure && marks_failure(clean) ? CLUE_IS_EXIT : 0U);
    return (struct clue){(uint32_t)hash_stable(text), (uint32_t)(wording.kind >> 32), 0,
                         (uint8_t)flags, is_blank ? 0 : (uint8_t)weight};
}
