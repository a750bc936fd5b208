#include "cli/logs/entry_memo.h"

#include "cli/logs/recogniser.h"

_Static_assert(PART_TIME == 1 << 0 && PART_LEVEL == 1 << 1 && PART_MESSAGE == 1 << 2,
               "a part's bit is its place among the asks");

void entry_memo_next_batch(struct entry_memo *memo) {
    size_t most = size_max(memo->asks[0], size_max(memo->asks[1], memo->asks[2]));
    unsigned parts = 0;
    for (size_t i = 0; i < COUNT_OF(memo->asks); i++)
        parts |= 2 * memo->asks[i] > most ? 1U << i : 0;
    bool are_several = parts & (parts - 1);
    memo->briefs.size = 0;
    *memo = (struct entry_memo){.parts = are_several ? parts : 0, .briefs = memo->briefs};
}

void entry_memo_release(struct entry_memo *memo) {
    buffer_release(&memo->briefs);
}

static struct brief_entry *brief_at(struct buffer *briefs, size_t position) {
    while (briefs->size <= position * sizeof(struct brief_entry))
        buffer_write(briefs, &(struct brief_entry){0}, sizeof(struct brief_entry));
    return (struct brief_entry *)(void *)briefs->bytes + position;
}

void entry_memo_read(struct entry_memo *memo, struct recogniser *recogniser, size_t position,
                     struct slice text, unsigned parts, struct entry *entry) {
    bool is_one_part = parts == PART_TIME || parts == PART_LEVEL || parts == PART_MESSAGE;
    if (is_one_part)
        memo->asks[__builtin_ctz(parts)]++;
    if (!is_one_part || !(memo->parts & parts)) {
        entry_read(recogniser, text, parts, entry);
        return;
    }
    struct brief_entry *brief = brief_at(&memo->briefs, position);
    if (brief->parts && brief->text.bytes == text.bytes && brief->text.size == text.size) {
        entry_take_brief(entry, brief);
        return;
    }
    entry_read(recogniser, text, memo->parts, entry);
    *brief = entry_in_brief(entry, text, memo->parts);
}
