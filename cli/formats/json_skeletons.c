/* Learning the skeletons of valid objects. */
#include <assert.h>

#include "cli/formats/json_skeletons.h"
#include "cli/formats/json_steps.h"
#include "cli/formats/wanted.h"
#include "core/base/memory.h"

enum { MOST_SIBLINGS = 12, LONGEST_TEXT = 16 << 10 };

/* So that a log with no steady skeletons costs little more, and one that changes is learnt afresh.
 */
enum { FIRST_LESSON = 4, MOST_LESSONS = 256, MISSES_TO_FORGET = 16 << 10 };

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
            !glance_bits((glance_test)(known->text != step->text)))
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
        size_t size = size_min((size_t)(end - lesson->from), GLANCE);
        is_last = lesson->from + size == end;
        struct skeleton_step step = {.size = (uint8_t)size,
                                     .then = (uint8_t)(is_last ? then : THEN_NOTHING)};
        memcpy(&step.text, lesson->from, size);
        step.text_bits = (uint16_t)glance_first_bits(size);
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
    const char *closing = json_end_of_string(at + 1, slice_end(text));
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
    if (text.size <= LONGEST_TEXT && !scanner->has_escaped_names && !slice_has(text, '\n'))
        learn(scanner->skeletons, text);
}
