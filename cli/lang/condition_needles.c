/* The needles that a compiled condition requires, which whole blocks are searched for. */
#include "cli/lang/compiler.h"
#include "cli/lang/functions.h"
#include "cli/lang/operators.h"

static struct needle_choices condition_needles(const struct expr *condition, struct arena *arena);

static bool tests_line(const struct expr *condition) {
    return !condition->is_constant && condition->operands[0]->evaluate == evaluate_line;
}

static struct needle_choices needles_of_any(const struct expr *choice, struct arena *arena) {
    struct needles *all = ARENA_NEW(arena, struct needles);
    bool exact = true;
    for (size_t i = 0; i < choice->count; i++) {
        struct needle_choices one = condition_needles(choice->operands[i], arena);
        const struct needles *best = one.each[0];
        if (one.count == 0 || best->at_line_start || all->count + best->count > NEEDLES_MAX)
            return (struct needle_choices){0};
        exact &= one.exact;
        all->or_highest = (uint8_t)size_max(all->or_highest, best->or_highest);
        for (size_t n = 0; n < best->count; n++)
            all->each[all->count++] = best->each[n];
    }
    needles_prepare(all);
    return (struct needle_choices){{all}, 1, exact};
}

/* An operand that has effects must see every line that those before it let through. */
static struct needle_choices needles_of_all(const struct expr *both, struct arena *arena) {
    struct needle_choices all = {0};
    for (size_t i = 0; i < both->count; i++) {
        struct needle_choices one = condition_needles(both->operands[i], arena);
        for (size_t n = 0; n < one.count && all.count < MOST_CHOICES; n++)
            all.each[all.count++] = one.each[n];
        if (both->operands[i]->effects != EFFECTS_NONE)
            break;
    }
    return all;
}

static struct needle_choices condition_needles(const struct expr *condition, struct arena *arena) {
    if (condition->evaluate == evaluate_contains_literal && tests_line(condition))
        return (struct needle_choices){{condition->prepared}, 1, true};
    if (condition->evaluate == evaluate_contains_any && tests_line(condition) &&
        literals_needles(condition->prepared))
        return (struct needle_choices){{literals_needles(condition->prepared)}, 1, true};
    if (condition->evaluate == evaluate_match && tests_line(condition))
        return regex_needles(condition->operands[1]->regex);
    if (condition->evaluate == evaluate_or)
        return needles_of_any(condition, arena);
    if (condition->evaluate == evaluate_and)
        return needles_of_all(condition, arena);
    return (struct needle_choices){0};
}

void condition_add_search(struct compiler *compiler, struct expr *condition) {
    struct arena *arena = compiler->script->arena;
    struct needle_choices choices = condition_needles(condition, arena);
    if (choices.count == 0) {
        if (condition->evaluate == evaluate_not || condition->evaluate == evaluate_and ||
            condition->evaluate == evaluate_or)
            condition_add_search(compiler, condition->operands[0]);
        return;
    }
    for (size_t i = 0; i < choices.count && !compiler->scope->raw; i++) {
        struct needles *wider =
            memcpy(ARENA_NEW(arena, struct needles), choices.each[i], sizeof *wider);
        needles_allow_colours(wider);
        choices.each[i] = wider;
    }
    condition->search = ARENA_NEW(arena, struct search);
    condition->search->choices = choices;
}
