/* A sequence is cut where its strings cannot go on, as at `.*`. Each stretch gives a set of strings
 * of which every match holds one, and the data then shows which set is the rarest. */
#include "cli/regex/required.h"

#include "cli/regex/strings.h"
#include "core/base/ascii.h"
#include "core/base/scan.h"

enum { MOST_WORDS = 1 << 16 };

/* Sets, the least likely first. */
struct ranking {
    struct strings each[MOST_CHOICES];
    size_t count;
};

/* Text has a match of `a+b*` just where it has one of `a`. Returns whether nothing is left. */
static bool trim(struct term *term, bool at_front) {
    switch (term->kind) {
    case TERM_SEQUENCE:
        for (size_t i = 0; i < term->count; i++)
            if (!trim(&term->parts[at_front ? i : term->count - 1 - i], at_front))
                return false;
        return true;
    case TERM_CHOICE:
        for (size_t i = 0; i < term->count; i++)
            trim(&term->parts[i], at_front);
        return false;
    case TERM_REPEAT:
        term->most = term->least;
        return term->least == 0 || (term->least == 1 && trim(term->parts, at_front));
    default:
        return false;
    }
}

static void rank(struct ranking *ranking, struct strings strings) {
    const double too_likely = 0.3;
    double likelihood = strings_likelihood(strings);
    size_t place = 0;
    for (; place < ranking->count && strings_likelihood(ranking->each[place]) <= likelihood;
         place++)
        if (strings_equal(ranking->each[place], strings))
            return;
    if (likelihood > too_likely || place == MOST_CHOICES)
        return;
    ranking->count = size_min(ranking->count + 1, MOST_CHOICES);
    memmove(&ranking->each[place + 1], &ranking->each[place],
            (ranking->count - 1 - place) * sizeof strings);
    ranking->each[place] = strings;
}

static void collect(struct expansion *expansion, const struct term *term, struct ranking *ranking);

/* Returns the first part that left a string open. */
static size_t collect_stretch(struct expansion *expansion, const struct term *sequence,
                              size_t first, struct ranking *ranking) {
    /* What follows a repeat follows its last rounds, however many came before. */
    struct term opening = sequence->parts[first];
    opening.most = opening.least;
    struct strings strings = strings_start(expansion);
    size_t broken_at = sequence->count;
    for (size_t i = first; i < sequence->count && strings_count_open(strings) < strings.count;
         i++) {
        bool is_opening = i == first && opening.kind == TERM_REPEAT;
        strings = strings_extend(expansion, strings, is_opening ? &opening : &sequence->parts[i]);
        if (strings_count_open(strings) > 0)
            broken_at = size_min(broken_at, i);
    }
    rank(ranking, strings);
    return broken_at;
}

static void collect_choice(struct expansion *expansion, const struct term *choice,
                           struct ranking *ranking) {
    struct strings all = {0};
    for (size_t i = 0; i < choice->count; i++) {
        struct ranking one = {0};
        collect(expansion, &choice->parts[i], &one);
        if (one.count == 0 || all.count + one.each[0].count > expansion->most)
            return;
        strings_add_all(expansion, &all, one.each[0]);
    }
    rank(ranking, all);
}

static void collect(struct expansion *expansion, const struct term *term, struct ranking *ranking) {
    if (term->kind == TERM_CHOICE)
        collect_choice(expansion, term, ranking);
    if (term->kind == TERM_REPEAT && term->least > 0)
        collect(expansion, term->parts, ranking);
    for (size_t first = 0; term->kind == TERM_SEQUENCE && first < term->count;) {
        size_t broken_at = collect_stretch(expansion, term, first, ranking);
        if (broken_at == first)
            collect(expansion, &term->parts[first], ranking);
        first = size_max(broken_at, first + 1);
    }
}

/* What a lookahead needs is in the text too, though in no known order with the rest. */
static void collect_all(struct expansion *expansion, const struct term *root,
                        struct ranking *ranking) {
    collect(expansion, root, ranking);
    for (size_t i = 0; root->kind == TERM_SEQUENCE && i < root->count; i++)
        if (root->parts[i].kind == TERM_ASSERTION && root->parts[i].count > 0)
            collect_all(expansion, root->parts[i].parts, ranking);
}

static struct needle needle_from(const struct trail *trail, struct arena *arena) {
    struct byte_set *sets = ARENA_ARRAY(arena, struct byte_set, trail->size);
    size_t spelled = 0;
    bool is_literal = true;
    for (const struct trail *at = trail; at; at = at->before) {
        sets[at->size - 1] = at->byte->set;
        spelled += at->byte->spelling.size;
        is_literal &= at->byte->is_literal && byte_set_count(&at->byte->set) == 1;
    }
    char *text = (char *)arena_allocate(arena, spelled) + spelled;
    for (const struct trail *at = trail; at; at = at->before)
        text = memcpy(text - at->byte->spelling.size, at->byte->spelling.bytes,
                      at->byte->spelling.size);
    return (struct needle){{text, spelled}, is_literal ? NULL : sets, trail->size};
}

static struct needles *needles_from(struct strings strings, struct arena *arena) {
    struct needles *needles = ARENA_NEW(arena, struct needles);
    for (; needles->count < strings.count; needles->count++)
        needles->each[needles->count] = needle_from(strings.each[needles->count].trail, arena);
    needles->or_highest = strings.wide;
    needles_prepare(needles);
    return needles;
}

/* Whether to hold one of these is to match. */
static bool are_whole(struct strings strings, const struct syntax *syntax) {
    return syntax->is_faithful && !strings.asserts && strings_count_open(strings) == 0;
}

struct words {
    struct slice *each;
    size_t count;
    bool caseless;
    bool has_cased_letter, has_gap; /* in some word; a gap is a place that is no literal */
};

/* Adds the literals that the string starts with. */
static void add_word(struct words *words, const struct trail *trail, struct arena *arena) {
    char *bytes = arena_allocate(arena, trail ? trail->size : 0);
    size_t size = trail ? trail->size : 0;
    for (const struct trail *at = trail; at; at = at->before) {
        const struct term *byte = at->byte;
        bool has_two_cases = byte_set_count(&byte->set) == 2;
        bytes[at->size - 1] = byte->literal;
        size = byte->is_literal ? size : at->size - 1;
        words->has_gap |= !byte->is_literal;
        words->caseless |= has_two_cases;
        words->has_cased_letter |= !has_two_cases && ascii_is_letter(byte->literal);
    }
    ARENA_PUSH(arena, words->each, words->count, ((struct slice){bytes, size}));
}

static void find_words(struct required *required, const struct syntax *syntax,
                       struct expansion expansion, struct arena *arena) {
    expansion.most = MOST_WORDS;
    struct ranking ranking = {0};
    struct strings whole = strings_extend(&expansion, strings_start(&expansion), &syntax->root);
    if (!are_whole(whole, syntax))
        collect(&expansion, &syntax->root, &ranking);
    struct strings strings = ranking.count > 0 ? ranking.each[0] : whole;
    struct words words = {0};
    for (size_t i = 0; i < strings.count; i++) {
        add_word(&words, strings.each[i].trail, expansion.arena);
        if (words.each[i].size == 0)
            return;
    }
    /* Words that were cut at each k and s would rule nothing out. So they are kept whole, and the
     * other forms of those letters are two more words. */
    if (strings.wide) {
        ARENA_PUSH(expansion.arena, words.each, words.count, SLICE("\u212a"));
        ARENA_PUSH(expansion.arena, words.each, words.count, SLICE("\u017f"));
    }
    required->dictionary = dictionary_make(words.each, words.count, words.caseless, arena);
    required->is_sufficient = required->dictionary && are_whole(whole, syntax) && !words.has_gap &&
                              !(words.caseless && words.has_cased_letter);
}

/* Such as `.*`, in which PCRE2 tries each place before it gives up. */
static bool has_long_gap(const struct term *term) {
    enum { NEARLY_ALL = 127 };
    if (term->kind == TERM_REPEAT && term->most == SIZE_MAX && term->parts->kind == TERM_BYTE)
        return byte_set_count(&term->parts->set) >= NEARLY_ALL;
    for (size_t i = 0; i < term->count; i++)
        if (has_long_gap(&term->parts[i]))
            return true;
    return false;
}

/* Takes the rarest strings of each stretch between long gaps. */
static void find_parts(struct required *required, const struct term *root,
                       struct expansion expansion, struct arena *arena) {
    struct term stretch = {TERM_SEQUENCE, root->parts};
    for (size_t i = 0; root->kind == TERM_SEQUENCE && i <= root->count; i++) {
        if (i < root->count && !has_long_gap(&root->parts[i])) {
            stretch.count++;
            continue;
        }
        struct ranking ranking = {0};
        collect(&expansion, &stretch, &ranking);
        if (ranking.count > 0 && required->part_count < MOST_CHOICES)
            required->parts[required->part_count++] = needles_from(ranking.each[0], arena);
        stretch = (struct term){TERM_SEQUENCE, root->parts + size_min(i + 1, root->count)};
    }
    required->are_in_order = required->part_count > 1;
    if (required->are_in_order)
        return;
    /* With no order to check, the strings after the rarest still rule some text out. */
    for (required->part_count = 0; required->part_count + 1 < required->choices.count;
         required->part_count++)
        required->parts[required->part_count] = required->choices.each[required->part_count + 1];
}

static void find_choices(struct required *required, const struct syntax *syntax,
                         struct expansion expansion, struct arena *arena) {
    struct ranking ranking = {0};
    struct strings whole = strings_extend(&expansion, strings_start(&expansion), &syntax->root);
    rank(&ranking, whole);
    if (ranking.count > 0 && syntax->is_faithful)
        required->starts = needles_from(whole, arena);
    struct needle_choices *choices = &required->choices;
    required->is_sufficient = required->starts && are_whole(whole, syntax);
    choices->exact = required->is_sufficient && !whole.wide;

    ranking.count = 0;
    if (required->is_sufficient)
        choices->each[choices->count++] = required->starts;
    else
        collect_all(&expansion, &syntax->root, &ranking);
    for (size_t i = 0; i < ranking.count && i + 2 < MOST_CHOICES; i++)
        choices->each[choices->count++] = needles_from(ranking.each[i], arena);

    required->best = choices->each[0];
    if (has_long_gap(&syntax->root))
        find_parts(required, &syntax->root, expansion, arena);
    if (required->best && !required->best->or_highest) {
        required->narrow = choices->each[0];
        return;
    }
    ranking.count = expansion.steps = 0;
    expansion.allows_wide = false;
    collect_all(&expansion, &syntax->root, &ranking);
    if (ranking.count > 0)
        choices->each[choices->count++] = required->narrow = needles_from(ranking.each[0], arena);
}

static bool is_anchor(const struct term *term, struct slice spelling) {
    return term->kind == TERM_ASSERTION && slice_equal(term->spelling, spelling);
}

static void make_line_end(struct term *anchor, struct slice bytes) {
    anchor->kind = TERM_BYTE;
    for (size_t i = 0; i < bytes.size; i++)
        byte_set_add(&anchor->set, (uint8_t)bytes.bytes[i]);
}

/* In a block, ^ and $ are bytes like any other. This turns them into those. */
static void find_line_starts(struct needle_choices *choices, struct term *root,
                             struct expansion expansion, struct arena *arena) {
    if (root->kind != TERM_SEQUENCE || root->count < 2 || !is_anchor(root->parts, SLICE("^")))
        return;
    make_line_end(root->parts, SLICE("\n\0"));
    if (is_anchor(&root->parts[root->count - 1], SLICE("$")))
        make_line_end(&root->parts[root->count - 1], SLICE("\r\n\0"));
    expansion.from_line_start = true;
    struct strings strings = strings_extend(&expansion, strings_start(&expansion), root);
    if (strings_shortest(strings) < 2)
        return;
    struct needles *needles = needles_from(strings, arena);
    needles->at_line_start = true;
    choices->each[choices->count++] = needles;
}

/* Whether it is only `.*` and what follows that, after any lookaheads that are such too. */
static bool looks_along_line(const struct term *term) {
    for (size_t i = 0; term->kind == TERM_SEQUENCE && i < term->count; i++) {
        const struct term *part = &term->parts[i];
        if (part->kind == TERM_REPEAT)
            return part->most == SIZE_MAX && slice_equal(part->parts->spelling, SLICE(".")) &&
                   !part->parts->is_literal;
        if (part->kind != TERM_ASSERTION || part->count == 0 || !looks_along_line(part->parts))
            return false;
    }
    return term->kind == TERM_SEQUENCE;
}

struct required required_of(struct syntax *syntax, struct arena *arena) {
    struct arena scratch = {0};
    struct expansion expansion = {&scratch, NEEDLES_MAX, true};
    struct required required = {.looks_along_line =
                                    syntax->is_faithful && looks_along_line(&syntax->root)};
    trim(&syntax->root, true);
    trim(&syntax->root, false);
    find_choices(&required, syntax, expansion, arena);
    if (syntax->widest_choice > 1 && !required.is_sufficient &&
        (syntax->widest_choice > NEEDLES_MAX || required.choices.count == 0))
        find_words(&required, syntax, expansion, arena);
    find_line_starts(&required.choices, &syntax->root, expansion, arena);
    arena_release(&scratch);
    return required;
}

bool required_parts_are_in(const struct required *required, struct slice text) {
    for (size_t i = 0; i < required->part_count; i++) {
        size_t at = scan.find(text, required->parts[i]);
        if (at == text.size)
            return false;
        if (required->are_in_order)
            text = slice_after(text, at + 1);
    }
    return true;
}

bool required_allows(const struct required *required, struct slice text, bool is_ascii) {
    const struct needles *needles = is_ascii ? required->best : required->narrow;
    if (!is_ascii && required->best != needles && required->best &&
        required->best->or_highest < ALL_PAST_ASCII && scan.find(text, required->best) == text.size)
        return false;
    return (!needles || scan.find(text, needles) < text.size) &&
           (!required->dictionary || dictionary_is_in(required->dictionary, text));
}
