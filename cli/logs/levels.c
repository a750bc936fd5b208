#include "cli/logs/levels.h"

#include <endian.h>

#include "cli/values/cursor.h"
#include "core/base/once.h"

/* Before the bar come the words that are levels and little else. */
static const char *const spellings[] = {
    [LEVEL_TRACE] =
        "trace trc finest finer verbose vrb silly trace1 trace2 trace3 trace4 trace5 trace6 trace7 trace8 trce | t v",
    [LEVEL_DEBUG] =
        "debug dbg dbug debu fine debug1 debug2 debug3 debug4 debug5 | d d1 d2 d3 d4 d5 config",
    [LEVEL_INFO] = "info inf information informational | i log success system",
    [LEVEL_NOTICE] = "notice | n note",
    [LEVEL_WARN] = "warn warning wrn | w",
    [LEVEL_ERROR] = "error err erro severe eror | e fail dpanic exception",
    [LEVEL_FATAL] =
        "fatal ftl fata critical crit panic pnc pani emerg emergency alert | f a c assert",
};

enum { PLACES = 256, LONGEST = 15 };

static struct entry {
    uint64_t start;
    struct slice word;
    enum level level;
    bool plain;
} entries[PLACES];

/* The first eight bytes, with letters in lower case. */
static uint64_t start_of(const char *padded, size_t size) {
    uint64_t start = 0;
    memcpy(&start, padded, sizeof start);
    start = htole64(start) | 0x2020202020202020;
    return size >= 8 ? start : start & ~(UINT64_MAX << 8 * size);
}

static struct entry *find_place(uint64_t start, struct slice word) {
    size_t place = (size_t)(start * 0x9e3779b97f4a7c15 >> 56);
    while (entries[place].level &&
           (entries[place].start != start || entries[place].word.size != word.size ||
            (word.size > 5 && !ascii_equal_caseless(entries[place].word, word))))
        place = (place + 1) % PLACES;
    return &entries[place];
}

static void fill_entries(void) {
    for (enum level level = LEVEL_TRACE; level <= LEVEL_FATAL; level++) {
        bool plain = true;
        for (const char *at = spellings[level]; *at; at += *at == ' ') {
            struct slice word = {at, strcspn(at, " ")};
            char padded[LONGEST + 1] = {0};
            uint64_t start = start_of(memcpy(padded, at, word.size), word.size);
            plain &= *at != '|';
            if (*at != '|')
                *find_place(start, word) = (struct entry){start, word, level, plain};
            at += word.size;
        }
    }
}

static const struct entry *find(struct slice word) {
    static struct once once = ONCE_INIT;
    static const struct entry none;
    once_run(&once, fill_entries);
    return word.size > 0 && word.size <= LONGEST ? find_place(start_of(word.bytes, word.size), word)
                                                 : &none;
}

enum level level_of_word(struct slice word) {
    return find(word)->level;
}

bool level_word_is_plain(struct slice word) {
    return find(word)->plain;
}

bool level_word_is_shouted(struct slice word) {
    return count_while(word, ascii_is_upper) == word.size && level_word_is_plain(word);
}

bool level_follows(struct slice rest) {
    if (!take_char(&rest, ' '))
        return false;
    take_char(&rest, '[');
    return level_word_is_plain(take_while(&rest, ascii_is_upper)) && take_one_of(&rest, " ]");
}

enum level level_of_number(enum level_scale scale, int64_t number) {
    /* Each level goes up to the next one's number. Between pino's, a number means nothing. */
    static const struct {
        int step;
        struct {
            int from;
            enum level level;
        } rows[8];
    } scales[] = {
        [SCALE_NONE] = {1},
        [SCALE_PINO] = {10,
                        {{10, LEVEL_TRACE},
                         {20, LEVEL_DEBUG},
                         {30, LEVEL_INFO},
                         {40, LEVEL_WARN},
                         {50, LEVEL_ERROR},
                         {60, LEVEL_FATAL},
                         {61}}},
        [SCALE_PYTHON] = {1,
                          {{1, LEVEL_TRACE},
                           {10, LEVEL_DEBUG},
                           {20, LEVEL_INFO},
                           {30, LEVEL_WARN},
                           {40, LEVEL_ERROR},
                           {50, LEVEL_FATAL},
                           {61}}},
        [SCALE_SYSLOG] = {1,
                          {{0, LEVEL_FATAL},
                           {3, LEVEL_ERROR},
                           {4, LEVEL_WARN},
                           {5, LEVEL_NOTICE},
                           {6, LEVEL_INFO},
                           {7, LEVEL_DEBUG},
                           {8}}},
        [SCALE_OTEL] = {1,
                        {{1, LEVEL_TRACE},
                         {5, LEVEL_DEBUG},
                         {9, LEVEL_INFO},
                         {13, LEVEL_WARN},
                         {17, LEVEL_ERROR},
                         {21, LEVEL_FATAL},
                         {25}}},
        [SCALE_GOOGLE] = {100,
                          {{100, LEVEL_DEBUG},
                           {200, LEVEL_INFO},
                           {300, LEVEL_NOTICE},
                           {400, LEVEL_WARN},
                           {500, LEVEL_ERROR},
                           {600, LEVEL_FATAL},
                           {801}}},
        [SCALE_STATUS] = {1, {{100, LEVEL_INFO}, {400, LEVEL_WARN}, {500, LEVEL_ERROR}, {600}}},
    };
    for (size_t i = 0; scales[scale].rows[i].level && number % scales[scale].step == 0; i++)
        if (number >= scales[scale].rows[i].from && number < scales[scale].rows[i + 1].from)
            return scales[scale].rows[i].level;
    return LEVEL_NONE;
}
