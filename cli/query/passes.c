#include "cli/query/passes.h"

#include "cli/query/entries.h"

void pass_blank_lines(struct nodes *nodes) {
    bool counted = false;
    for (size_t i = nodes->count; i-- > 0;) {
        struct node *node = &nodes->each[i];
        const struct shape *shape = node->shape;
        counted |= node->traits & COUNTS;
        bool ends_shape = node->traits & COUNTS || (i + 1 < nodes->count && node[1].shape != shape);
        node->drops_blank_lines = counted && ends_shape && (shape->reads_fields || shape->parsed) &&
                                  shape->form != FORM_ROW && !shape->has_header;
    }
}

void pass_read_count(struct nodes *nodes) {
    struct node *first = NULL;
    for (struct node *node = nodes->each; node < nodes->each + nodes->count; node++) {
        if (!first && node->closure.effects == EFFECTS_VISIBLE)
            (first = node)->read_count = READ_COUNT_TOGETHER;
        if (first && node->traits & STOPS_EARLY)
            first->read_count = READ_COUNT_SINGLY;
    }
}

static size_t find_cut(const struct nodes *nodes, struct script *script, enum program_mode mode) {
    for (size_t i = 0; i < nodes->count; i++) {
        if (nodes->each[i].traits & (MERGES_RECORDS | MERGES_GROUPS))
            return i;
        if (nodes->each[i].traits & ACROSS_RECORDS)
            script_fail(
                script, nodes->each[i].place,
                "this looks across records or at the clock, so its shards could not be merged; it may only come after count, top, stats, sorted, distinct or limit");
    }
    script_fail(
        script, nodes->count > 0 ? nodes->each[nodes->count - 1].place : script->text,
        "%s needs a stage with a state to merge: count, top, stats, sorted, distinct or limit",
        mode == MODE_PARTIAL ? "--partial" : "--merge");
}

const struct node *pass_cut(struct nodes *nodes, struct script *script, enum program_mode mode) {
    if (mode == MODE_WHOLE)
        return NULL;
    size_t index = find_cut(nodes, script, mode);
    struct node *cut = &nodes->each[index];
    /* Whoever merges may ask for any field, through -o. */
    cut->shape->wanted.all |= cut->traits & MERGES_RECORDS;
    if (mode == MODE_PARTIAL) {
        cut->side = GROUP_TO_STATES;
        /* No shard of `sorted | limit N` has more than N records to give. */
        bool limited =
            cut->traits & SORTS && index + 1 < nodes->count && cut[1].traits & KEEPS_FIRST;
        nodes->count = index + 1 + limited;
        return cut;
    }
    cut->side = GROUP_FROM_STATES;
    cut->drops_blank_lines = false;
    cut->read_count = READ_COUNT_NONE;
    if (cut->traits & MERGES_RECORDS && cut->closure.code)
        ((struct code *)cut->closure.code)->muted = true;
    *nodes = (struct nodes){cut, nodes->count - index};
    return cut;
}

static struct search *find_search(struct node *first, const struct splitter *splitter) {
    if (!first->needed || first->read_count != READ_COUNT_NONE || splitter->cut)
        return NULL;
    struct search *search = first->needed->search;
    bool is_exact = search && search->choices.exact && first->traits & ONLY_SELECTS &&
                    splitter_searches_exactly(splitter, search->choices.each[0]);
    first->done_by_source = is_exact && splitter->raw;
    first->done_but_for_colours = is_exact && !splitter->raw;
    return search;
}

static bool only_counts(const struct node *first, const struct program_settings *settings) {
    return first->traits & NEEDS_ONLY_COUNT && !first->drops_blank_lines &&
           first->read_count == READ_COUNT_NONE && settings->mode == MODE_WHOLE &&
           !settings->follows && !settings->splitter.cut;
}

struct pushdown pass_pushdown(struct nodes *nodes, const struct program *program,
                              const struct program_settings *settings) {
    unsigned traits = 0;
    bool may_report = settings->style.format != &output_text || settings->splitter.cut;
    for (size_t i = 0; i < nodes->count; i++) {
        traits |= nodes->each[i].traits;
        may_report |= nodes->each[i].closure.effects == EFFECTS_VISIBLE;
    }
    bool is_gate = program->gate.label != NULL;
    /* To count what --seek passes over would undo it, so its messages do without. */
    bool seeks = program->pushdown.times.seek.keys != NULL || settings->hides_lines;
    may_report |= traits & NAMES_RECORD || settings->mode == MODE_PARTIAL;
    struct pushdown pushdown = {
        .last = ALL_RECORDS,
        .times = program->pushdown.times,
        .shows_line_numbers = (may_report && !seeks) || program->scope.reads_lineno ||
                              (program->scope.reads_times && program->scope.has_summers && !seeks),
        .trims_lines = traits & READS_HEADER,
        .writes_while_reading = !is_gate && (settings->follows || !(traits & HOLDS_ALL)),
        .needs_some = is_gate || settings->mode == MODE_MERGE};
    if (nodes->count == 0 || !settings->optimizes || settings->mode == MODE_MERGE ||
        settings->times.merges)
        return pushdown;
    if (nodes->each->traits & MAKES_ENTRIES && nodes->count > 1) {
        struct node next =
            nodes->each[1 + (nodes->count > 2 && nodes->each[1].traits & DOES_NOTHING)];
        struct search *search = find_search(&next, &settings->splitter);
        for (size_t i = 0; search && i < search->choices.count; i++)
            if (!splitter_searches_exactly(&settings->splitter, search->choices.each[i]))
                search = NULL;
        entries_seek(nodes, search);
    }
    pushdown.search = find_search(nodes->each, &settings->splitter);
    if (nodes->each->traits & KEEPS_LAST)
        pushdown.last = nodes->each->count;
    pushdown.only_counts = only_counts(nodes->each, settings);
    return pushdown;
}
