/* Each outline has the sum of a hash for each of its words and their places. Taking some words'
 * hashes out of the sum gives a number that is equal for the outlines that agree in all the others,
 * so a table finds them with no comparing of pairs. Each step decides for all outlines from how
 * they stood before it, which is why their order cannot matter. */
#include "cli/logs/generalise.h"

#include <stdlib.h>

#include "cli/logs/outline.h"
#include "core/base/ascii.h"
#include "core/base/hash.h"
#include "core/base/memory.h"

/* How many different words in one place show that it varies. */
enum { ENOUGH_CONSTANTS = 8, ENOUGH_WORDS = 4, ENOUGH_NAMES = 3, ROUNDS = 3 };

enum word_kind {
    WORD_WILD,
    WORD_VERDICT,  /* it says how something went or what was done, and never varies */
    WORD_CONSTANT, /* in capitals, as a state or a method is */
    WORD_PROSE,

    WORD_NAME,  /* it is spelled as no word of a sentence is */
    WORD_VALUE, /* it stands after a sign, or in quotes */
};

struct word {
    uint64_t hash;
    enum word_kind kind;
    bool is_rare;
};

struct line {
    struct word *words;
    uint64_t sum;
    size_t fixed; /* how many of its words are no wildcards */
};

/* A set of the lines that have one number, with a few of the different words that they have. */
struct bucket {
    uint64_t number;
    uint32_t age;
    uint32_t count;
    uint64_t seen[ENOUGH_CONSTANTS];
    bool has_wildcard;
};

struct crowd {
    struct line *lines;
    size_t count, width;
    struct bucket *buckets;
    size_t capacity;
    uint32_t age; /* of the buckets that are in use */
};

static bool is_verdict(struct slice word) {
    static const char *const stems[] = {
        "succe",   "fail",     "error",   "accept",  "reject", "den",     "allow",  "refus",
        "grant",   "start",    "stop",    "begin",   "finish", "complet", "abort",  "cancel",
        "open",    "clos",     "connect", "disconn", "enabl",  "disabl",  "add",    "remov",
        "creat",   "delet",    "lock",    "unlock",  "valid",  "invalid", "pass",   "miss",
        "hit",     "found",    "lost",    "timeout", "onlin",  "offlin",  "health", "unhealth",
        "availab", "unavail",  "activ",   "inactiv", "paus",   "resum",   "acquir", "releas",
        "commit",  "rollback", "crash",   "kill",    "warn",   "fatal",   "mount",  "unmount",
        "load",    "unload",   "ok",      "up",      "down",   "on",      "off",    "not",
        "no",      "end",      "done",    "read",    "writ",   "sent",    "receiv", "expir"};
    static const char *const endings[] = {
        "",    "e", "s",   "es", "d",     "ed",   "eded",  "ped", "ing", "ss",  "ssful", "ssfully",
        "ure", "y", "ied", "le", "lable", "able", "ected", "ect", "led", "ted", "up"};
    for (size_t i = 0; i < COUNT_OF(stems); i++) {
        struct slice stem =
            ascii_lower(word.bytes[0]) == stems[i][0] ? slice_of(stems[i]) : empty_slice;
        if (stem.size == 0 || !ascii_equal_caseless(slice_first(word, stem.size), stem))
            continue;
        struct slice ending = slice_after(word, stem.size);
        while (ending.size > 0 && ascii_is_one_of(slice_end(ending)[-1], ".!"))
            ending.size--;
        for (size_t j = 0; j < COUNT_OF(endings); j++)
            if (ascii_equal_caseless(ending, slice_of(endings[j])))
                return true;
    }
    return false;
}

static enum word_kind kind_of(struct slice marks, struct slice word, struct slice rest) {
    if (slice_equal(word, SLICE(WILDCARD)))
        return WORD_WILD;
    /* A key says what its value is. */
    if (is_verdict(word) || slice_starts(rest, SLICE("=")))
        return WORD_VERDICT;
    if (slice_has(marks, '=') || (marks.size > 0 && ascii_is_one_of(slice_end(marks)[-1], "\"'") &&
                                  rest.size > 0 && rest.bytes[0] == slice_end(marks)[-1]))
        return WORD_VALUE;
    size_t capitals = 0;
    while (capitals < word.size &&
           (ascii_is_upper(word.bytes[capitals]) || word.bytes[capitals] == '_'))
        capitals++;
    if (capitals == word.size)
        return WORD_CONSTANT;
    for (size_t i = 1; i + 1 < word.size; i++)
        if (ascii_is_one_of(word.bytes[i], "._-/@$"))
            return WORD_NAME;
    return WORD_PROSE;
}

static uint64_t placed(uint64_t hash, size_t place) {
    hash = (hash + place) * 0x9e3779b97f4a7c15;
    return (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9;
}

static uint64_t wild_hash(size_t place) {
    return placed(0, place + 1);
}

static struct line read_line(struct slice outline, size_t width, struct arena *arena) {
    struct line line = {arena_zeroed(arena, width * sizeof(struct word))};
    struct slice marks;
    struct slice text;
    for (size_t i = 0; outline_take_word(&outline, &marks, &text) && i < width; i++) {
        enum word_kind kind = kind_of(marks, text, outline);
        line.words[i] =
            (struct word){kind == WORD_WILD ? wild_hash(i) : placed(hash_bytes(text), i), kind};
        line.sum += line.words[i].hash + placed(hash_bytes(marks), MOST_WORDS + 1 + i);
        line.fixed += kind != WORD_WILD;
    }
    line.sum += hash_bytes(marks);
    return line;
}

static struct bucket *bucket_of(struct crowd *crowd, uint64_t number) {
    for (size_t at = (size_t)(number >> 32);; at++) {
        struct bucket *bucket = &crowd->buckets[at & (crowd->capacity - 1)];
        if (bucket->age != crowd->age)
            *bucket = (struct bucket){number, crowd->age};
        if (bucket->number == number)
            return bucket;
    }
}

static void see(struct bucket *bucket, uint64_t hash) {
    for (size_t i = 0; i < bucket->count; i++)
        if (bucket->seen[i] == hash)
            return;
    if (bucket->count < ENOUGH_CONSTANTS)
        bucket->seen[bucket->count++] = hash;
}

static void make_wild(struct line *line, size_t place) {
    line->sum += wild_hash(place) - line->words[place].hash;
    line->words[place] = (struct word){wild_hash(place), WORD_WILD};
    line->fixed--;
}

/* The fewer words two messages share, the more it takes to call them one. */
static bool varies(const struct bucket *bucket, const struct line *line, size_t place) {
    enum word_kind kind = line->words[place].kind;
    size_t shared = line->fixed - 1;
    bool is_spelled_as_value = kind >= WORD_NAME;
    size_t enough = kind == WORD_CONSTANT                                       ? ENOUGH_CONSTANTS
                    : kind == WORD_VALUE                                        ? ENOUGH_WORDS
                    : kind == WORD_NAME || (shared > ENOUGH_WORDS && place > 0) ? ENOUGH_NAMES
                                                                                : ENOUGH_WORDS;
    bool is_like_wildcard = bucket->has_wildcard && (is_spelled_as_value || place > 0);
    return (is_like_wildcard || bucket->count >= enough) &&
           shared >= (is_spelled_as_value ? 1U : 2U);
}

static bool merge_at(struct crowd *crowd, size_t place) {
    bool merged = false;
    crowd->age++;
    for (const struct line *line = crowd->lines; line < crowd->lines + crowd->count; line++) {
        struct word word = line->words[place];
        if (word.kind == WORD_VERDICT)
            continue;
        struct bucket *bucket = bucket_of(crowd, line->sum - word.hash);
        bucket->has_wildcard |= word.kind == WORD_WILD;
        see(bucket, word.hash);
    }
    for (struct line *line = crowd->lines; line < crowd->lines + crowd->count; line++) {
        struct word word = line->words[place];
        if (word.kind > WORD_VERDICT &&
            varies(bucket_of(crowd, line->sum - word.hash), line, place)) {
            make_wild(line, place);
            merged = true;
        }
    }
    return merged;
}

static void find_rare_words(struct crowd *crowd) {
    for (size_t place = 0; place < crowd->width; place++) {
        crowd->age++;
        for (const struct line *line = crowd->lines; line < crowd->lines + crowd->count; line++)
            see(bucket_of(crowd, line->words[place].hash), line->sum);
        for (struct line *line = crowd->lines; line < crowd->lines + crowd->count; line++)
            line->words[place].is_rare =
                line->words[place].kind >= WORD_PROSE &&
                bucket_of(crowd, line->words[place].hash)->count < ENOUGH_WORDS;
    }
}

/* The line's sum if its rare words were wildcards. Zero if too little of it would be left. */
static uint64_t sum_without_rare(const struct line *line, size_t width) {
    uint64_t sum = line->sum;
    size_t rare = 0;
    for (size_t place = 0; place < width; place++) {
        sum += line->words[place].is_rare ? wild_hash(place) - line->words[place].hash : 0;
        rare += line->words[place].is_rare;
    }
    return line->fixed - rare >= size_max(rare, 2) ? sum : 0;
}

/* For words that vary together, as a user and a home do. */
static void merge_rare(struct crowd *crowd) {
    find_rare_words(crowd);
    crowd->age++;
    for (const struct line *line = crowd->lines; line < crowd->lines + crowd->count; line++)
        see(bucket_of(crowd, sum_without_rare(line, crowd->width)), line->sum);
    for (struct line *line = crowd->lines; line < crowd->lines + crowd->count; line++) {
        uint64_t sum = sum_without_rare(line, crowd->width);
        bool merges = sum != 0 && bucket_of(crowd, sum)->count >= ENOUGH_WORDS;
        for (size_t place = 0; merges && place < crowd->width; place++)
            if (line->words[place].is_rare)
                make_wild(line, place);
    }
}

static struct slice write_pattern(struct slice outline, const struct line *line, size_t width,
                                  struct arena *arena) {
    char *begin = arena_allocate(arena, outline.size + width * strlen(WILDCARD));
    char *to = begin;
    struct slice marks;
    struct slice text;
    for (size_t i = 0; outline_take_word(&outline, &marks, &text); i++) {
        if (i < width && line->words[i].kind == WORD_WILD)
            text = SLICE(WILDCARD);
        to = mempcpy(mempcpy(to, marks.bytes, marks.size), text.bytes, text.size);
    }
    return slice_between(begin, mempcpy(to, marks.bytes, marks.size));
}

void outlines_generalise(struct slice *outlines, size_t count, struct arena *arena) {
    if (count < 2)
        return;
    struct arena work = {0};
    struct crowd crowd = {ARENA_ARRAY(&work, struct line, count), count, .capacity = 4};
    for (struct slice rest = outlines[0], marks, word; outline_take_word(&rest, &marks, &word);)
        crowd.width++;
    crowd.width = size_min(crowd.width, MOST_WORDS + 1);
    while (crowd.capacity < 2 * count)
        crowd.capacity *= 2;
    crowd.buckets = memory_zeroed(crowd.capacity, sizeof *crowd.buckets);
    for (size_t i = 0; i < count; i++)
        crowd.lines[i] = read_line(outlines[i], crowd.width, &work);
    for (size_t round = 0; round < ROUNDS; round++) {
        bool merged = false;
        for (size_t place = crowd.width; place-- > 0;)
            merged |= merge_at(&crowd, place);
        if (round == 0)
            merge_rare(&crowd);
        else if (!merged)
            break;
    }
    for (size_t i = 0; i < count; i++)
        outlines[i] = write_pattern(outlines[i], &crowd.lines[i], crowd.width, arena);
    free(crowd.buckets);
    arena_release(&work);
}
