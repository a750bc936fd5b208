/* The skeletons are a tree of steps, each a few bytes of fixed text and then perhaps a scalar.
 * Every path from the root to an end spells the frame of a valid object, since the text of a path
 * decides which brackets are open. */
#include "cli/formats/json_skeletons.h"

#include <assert.h>
#include <endian.h>

#include "cli/formats/wanted.h"
#include "core/base/memory.h"
#include "core/base/scan.h"

enum { STEP_TEXT = 16, MOST_STEPS = 1 << 10, MOST_SIBLINGS = 12, LONGEST_TEXT = 16 << 10 };

/* So that a log with no steady skeletons costs little more, and one that changes is learnt afresh.
 */
enum { FIRST_LESSON = 4, MOST_LESSONS = 256, MISSES_TO_FORGET = 16 << 10 };

enum then {
    THEN_NOTHING,
    THEN_STRING, /* its quotes are in the fixed texts */
    THEN_WORD,   /* a number, true, false or null */
    THEN_OPEN,   /* the text ends with the bracket that opens a member's value */
    THEN_CLOSE,  /* or with the one that closes it */
    THEN_END,
};

struct skeleton_step {
    uint64_t text[2], mask[2];
    uint64_t name_bit; /* if the value of an outermost member starts here, its wanted_bit */
    struct skeleton_step *next, *sibling;
    uint16_t name_distance, name_size; /* back from the end of the text */
    uint8_t size, then;
};

struct json_skeletons {
    size_t count; /* the first step is the root, and only has a `next` */
    struct skeleton_step steps[MOST_STEPS];
    uint64_t mark_bits[LONGEST_TEXT / 64 + 2];
};

/* The closing quote of the string whose inside starts at `at`, or NULL. */
ALWAYS_INLINE const char *end_of_string(const struct json_skeletons *skeletons, struct slice text,
                                        const char *at) {
    enum { SURE_BITS = 56 };
    while (at && at < slice_end(text)) {
        size_t offset = (size_t)(at - text.bytes);
        uint64_t marks =
            le64toh(word_at((const char *)skeletons->mark_bits + offset / 8)) >> offset % 8;
        at += marks ? __builtin_ctzll(marks) : SURE_BITS;
        if (marks && *at == '"')
            return at;
        at = marks ? json_pass_escape(at, slice_end(text)) : at;
    }
    return NULL;
}

ALWAYS_INLINE bool has_text_of(const struct skeleton_step *step, const char *at) {
    return !(((word_at(at) ^ step->text[0]) & step->mask[0]) |
             ((word_at(at + 8) ^ step->text[1]) & step->mask[1]));
}

ALWAYS_INLINE struct json_member *add_member(struct json_scanner *scanner,
                                             const struct skeleton_step *step,
                                             const char *after_text, struct slice value) {
    struct json_member *member = json_add_member(scanner);
    member->name = (struct slice){after_text - step->name_distance, step->name_size};
    member->value = value;
    return member;
}

struct follower {
    struct json_scanner *scanner;
    struct slice text;
    uint64_t wanted;
    struct json_member *open; /* the wanted member whose brackets are */
};

/* Where the next step starts, if this one fits; or else NULL. Only the last reaches the end. */
ALWAYS_INLINE const char *take_step(struct follower *follower, const struct skeleton_step *step,
                                    const char *after_text) {
    const char *end = slice_end(follower->text);
    bool is_wanted = step->name_bit & follower->wanted;
    if (step->then == THEN_STRING) {
        const char *quote = end_of_string(follower->scanner->skeletons, follower->text, after_text);
        if (quote && is_wanted)
            add_member(follower->scanner, step, after_text,
                       slice_between(after_text - 1, quote + 1));
        return quote;
    }
    if (step->then == THEN_END)
        return after_text == end ? end : NULL;
    const char *after = step->then == THEN_WORD ? json_pass_word(after_text, end) : after_text;
    if (!after || after >= end)
        return NULL;
    if (is_wanted) {
        struct slice value = slice_between(after_text - (step->then == THEN_OPEN), after);
        struct json_member *member = add_member(follower->scanner, step, after_text, value);
        follower->open = step->then == THEN_OPEN ? member : NULL;
    } else if (follower->open && step->then == THEN_CLOSE) {
        follower->open->value = slice_between(follower->open->value.bytes, after);
        follower->open = NULL;
    }
    return after;
}

bool json_follow_skeleton(struct json_scanner *scanner, struct slice text) {
    if (!scanner->skeletons || text.size > LONGEST_TEXT)
        return false;
    scan.mark_bits(text, scanner->skeletons->mark_bits);
    struct follower follower = {scanner, text, ~scanner->unwanted};
    const char *at = text.bytes;
    for (const struct skeleton_step *step = scanner->skeletons->steps[0].next; step;) {
        const char *after =
            has_text_of(step, at) ? take_step(&follower, step, at + step->size) : NULL;
        if (!after) {
            step = step->sibling;
            continue;
        }
        at = after;
        step = step->next;
    }
    return at == slice_end(text);
}

struct lesson {
    struct json_skeletons *skeletons;
    struct skeleton_step *last; /* NULL once there is no room */
    const char *from;           /* the fixed text that is in no step yet */
    struct slice name;          /* of the outermost member whose value is to come, or NULL */
};

static void add_step(struct lesson *lesson, const struct skeleton_step *step) {
    struct json_skeletons *skeletons = lesson->skeletons;
    struct skeleton_step **link = &lesson->last->next;
    size_t siblings = 0;
    for (; *link; link = &lesson->last->sibling, siblings++) {
        const struct skeleton_step *known = lesson->last = *link;
        if (known->size == step->size && known->then == step->then &&
            memcmp(known->text, step->text, sizeof step->text) == 0)
            return;
    }
    lesson->last = NULL;
    if (siblings < MOST_SIBLINGS && skeletons->count < MOST_STEPS) {
        lesson->last = *link = &skeletons->steps[skeletons->count++];
        **link = *step;
    }
}

/* Makes steps of the fixed text up to `end`. */
static void add_steps(struct lesson *lesson, const char *end, enum then then) {
    for (bool is_last = false; lesson->last && !is_last;) {
        size_t size = size_min((size_t)(end - lesson->from), STEP_TEXT);
        is_last = lesson->from + size == end;
        struct skeleton_step step = {.size = (uint8_t)size,
                                     .then = (uint8_t)(is_last ? then : THEN_NOTHING)};
        memcpy(step.text, lesson->from, size);
        memset(step.mask, UINT8_MAX, size);
        if (is_last && lesson->name.bytes) {
            step.name_bit = wanted_bit(lesson->name);
            step.name_distance = (uint16_t)(end - lesson->name.bytes);
            step.name_size = (uint16_t)lesson->name.size;
        }
        add_step(lesson, &step);
        lesson->from += size;
    }
    lesson->name.bytes = NULL;
}

/* `at` is an opening quote. Returns the closing one. */
static const char *learn_string(struct lesson *lesson, struct slice text, const char *at,
                                size_t depth) {
    const char *closing = end_of_string(lesson->skeletons, text, at + 1);
    assert(closing);
    if (!slice_starts(ascii_trim(slice_between(closing + 1, slice_end(text))), SLICE(":"))) {
        add_steps(lesson, at + 1, THEN_STRING);
        lesson->from = closing;
    } else if (depth == 1) {
        lesson->name = slice_between(at + 1, closing);
    }
    return closing;
}

/* The text is known to be valid. */
static void learn(struct json_skeletons *skeletons, struct slice text) {
    struct lesson lesson = {skeletons, skeletons->steps, text.bytes};
    size_t depth = 0;
    scan.mark_bits(text, skeletons->mark_bits);
    for (const char *at = text.bytes; lesson.last && at < slice_end(text); at++) {
        if (*at == '"') {
            at = learn_string(&lesson, text, at, depth);
        } else if (*at == '{' || *at == '[') {
            if (depth++ == 1)
                add_steps(&lesson, at + 1, THEN_OPEN);
        } else if (*at == '}' || *at == ']') {
            if (--depth == 1)
                add_steps(&lesson, at + 1, THEN_CLOSE);
        } else if (*at > ' ' && *at != ',' && *at != ':') {
            add_steps(&lesson, at, THEN_WORD);
            lesson.from = json_pass_word(at, slice_end(text));
            assert(lesson.from);
            at = lesson.from - 1;
        }
    }
    add_steps(&lesson, slice_end(text), THEN_END);
}

void json_learn_skeleton(struct json_scanner *scanner, struct slice text) {
    size_t misses = scanner->misses++ % MISSES_TO_FORGET;
    if (misses < FIRST_LESSON || misses > MOST_LESSONS)
        return;
    if (misses == FIRST_LESSON) {
        scanner->skeletons = scanner->skeletons ? scanner->skeletons
                                                : memory_allocate(sizeof(struct json_skeletons));
        scanner->skeletons->count = 1;
        scanner->skeletons->steps[0].next = NULL;
    }
    if (text.size <= LONGEST_TEXT && !scanner->has_escaped_names)
        learn(scanner->skeletons, text);
}
