#include "cli/plan/preamble.h"

static bool has_text(const struct record *record) {
    return record->text_size > 0 &&
           (!ascii_is_space(record->text[0]) || ascii_trim(record_text(record)).size > 0);
}

static size_t test_for_text(void *local, struct batch *batch, bool *holds, enum until until) {
    (void)local, (void)until;
    for (size_t i = 0; i < batch->count; i++)
        holds[i] = has_text(&batch->records[i]);
    return batch->count;
}

static void note_count(struct batch *batch, size_t position, uint64_t count) {
    batch_note(batch, (struct note){position, NOTE_RECORDS_READ, false, NO_ORIGIN, empty_slice,
                                    NULL, count});
}

static void count_together(void *local, struct batch *batch) {
    (void)local;
    size_t count = 0;
    for (size_t i = 0; i < batch->count; i++)
        count += has_text(&batch->records[i]);
    note_count(batch, 0, count);
}

/* So that those which a later stage does not reach do not count. */
static void count_singly(void *local, struct batch *batch) {
    (void)local;
    for (size_t i = 0; i < batch->count; i++)
        note_count(batch, i, has_text(&batch->records[i]));
}

void preamble_stages(const struct node *node, struct pipeline *pipeline) {
    if (node->drops_blank_lines)
        filter_stage(pipeline, (struct predicate){{.ignores_line_numbers = true}, test_for_text})
            ->explanation = "drop blank lines";
    if (node->read_count != READ_COUNT_NONE)
        peek_stage(
            pipeline,
            (struct mapper){{.effects = EFFECTS_VISIBLE},
                            node->read_count == READ_COUNT_SINGLY ? count_singly : count_together})
            ->explanation = "count the records, for the gate";
}
