#include "cli/stages/table.h"
#include "cli/lang/habits.h"

// clang-format off
#define STAGES(X) \
    X(filter) X(map) X(flatmap) X(peek) X(distinct) X(sorted) X(limit) \
    X(skip) X(last) X(takewhile) X(dropwhile) X(unordered) X(parse) X(set) \
    X(unset) X(running) X(lookup) X(tee) X(multiline) X(count) X(top) \
    X(stats) X(describe) X(patterns) X(timechart) X(any) X(all) X(none) \
    X(delay) X(throttle) X(debounce) X(window) X(batch) X(replay) X(exec) \
    X(why) X(changes) X(related) X(digest) X(new) X(steps) X(redact) \
    X(between) X(outside) X(sample) X(histogram)
// clang-format on

#define DECLARE(name) extern const struct stage_row stage_##name;
#define ADDRESS_OF(name) &stage_##name,

STAGES(DECLARE)

const struct stage_row *const stage_rows[] = {STAGES(ADDRESS_OF) NULL};

const struct stage_row *stage_row_find(struct slice name) {
    for (const struct stage_row *const *row = stage_rows; *row; row++)
        if (ascii_equal_caseless(name, slice_of((*row)->name)))
            return *row;
    return NULL;
}

const struct stage_row *stage_row_resolve(struct script *script, struct slice name) {
    const struct stage_row *found = stage_row_find(name);
    if (found)
        return found;
    const char *advice =
        habit_advice(HABIT_STAGE, name, slice_between(slice_end(name), slice_end(script->text)));
    if (advice)
        script_fail(script, name, "there is no stage '%.*s'; %s", SLICE_ARGS(name), advice);
    struct suggestion suggestion = {.name = name};
    for (const struct stage_row *const *row = stage_rows; *row; row++)
        suggestion_consider(&suggestion, slice_of((*row)->name));
    if (suggestion.best.size > 0)
        script_fail(script, name, "there is no stage '%.*s'%s", SLICE_ARGS(name),
                    suggestion_text(&suggestion, script->arena));
    script_fail(
        script, name,
        "there is no stage '%.*s'; to look for a text, write filter \"%.*s\"; --help lists the stages",
        SLICE_ARGS(name), SLICE_ARGS(name));
}
