#include "cli/lang/script.h"

#include "core/base/ascii.h"

enum { LONGEST_NAME = 63 };

void script_fail(struct script *script, struct slice place, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    script->mistake = arena_vprintf(script->arena, format, arguments);
    va_end(arguments);
    /* What a stage adds by itself, such as the {} of exec, has no place in the text. */
    bool written = (uintptr_t)place.bytes - (uintptr_t)script->text.bytes <= script->text.size;
    script->mistake_place = written ? place : slice_after(script->text, SIZE_MAX);
    longjmp(script->on_mistake, 1);
}

/* Insertions, deletions, changes and swaps of neighbours, without regard to case. */
static size_t edit_distance(struct slice a, struct slice b) {
    size_t rows[3][LONGEST_NAME + 1] = {{0}};
    for (size_t i = 0; i <= a.size; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        const size_t *two_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= b.size; j++) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }
            bool same = ascii_lower(a.bytes[i - 1]) == ascii_lower(b.bytes[j - 1]);
            row[j] = size_min(above[j - 1] + !same, size_min(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && a.bytes[i - 1] == b.bytes[j - 2] &&
                a.bytes[i - 2] == b.bytes[j - 1])
                row[j] = size_min(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a.size % 3][b.size];
}

void suggestion_consider(struct suggestion *suggestion, struct slice candidate) {
    struct slice name = suggestion->name;
    if (name.size > LONGEST_NAME || candidate.size > LONGEST_NAME || slice_equal(name, candidate))
        return;
    size_t distance = edit_distance(name, candidate);
    bool near = distance <= (name.size + 1) / 4 || (distance <= 2 && name.size > 3) ||
                (size_min(name.size, candidate.size) >= 3 &&
                 (slice_starts(candidate, name) || slice_starts(name, candidate)));
    if (near && (suggestion->best.size == 0 || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

const char *suggestion_text(const struct suggestion *suggestion, struct arena *arena) {
    return suggestion->best.size > 0
               ? arena_printf(arena, "; did you mean '%.*s'?", SLICE_ARGS(suggestion->best))
               : "";
}
