/* The pages may change or vanish at any moment. So the hits are copied, the copies are checked, and
 * none counts unless the reader then says that the file held. No page of a neighbouring range is
 * touched, since that would stay in memory. */
#include "core/source/in_place.h"

#include "core/base/scan.h"

/* False if the copies are no longer what was found. */
static bool copy_hits(const struct splitter *splitter, struct batch *batch) {
    const struct needle_choices *choices = &splitter->search->choices;
    for (size_t i = 0; i < batch->count; i++) {
        struct record *hit = &batch->records[i];
        struct slice copy = arena_copy(&batch->arena, record_text(hit));
        *hit = record_of(copy, hit->origin);
        if (scan.nth_byte(copy, splitter->terminator, 0) < copy.size ||
            (choices->exact && scan.find(copy, choices->each[0]) == copy.size))
            return false;
    }
    return true;
}

struct searched search_in_place(struct reader *reader, const struct splitter *splitter,
                                uint64_t begin, uint64_t end, struct batch *batch) {
    struct slice all = {reader->borrow(reader, begin), end - begin};
    struct slice padded = slice_first(all, all.size - size_min(all.size, PADDING));
    const char *first_end = memchr(padded.bytes, splitter->terminator, padded.size);
    const char *last_end = memrchr(padded.bytes, splitter->terminator, padded.size);
    struct searched searched = {0};
    if (first_end && last_end && first_end < last_end) {
        struct slice lines = slice_between(first_end + 1, last_end + 1);
        searched.size = lines.size;
        searched.lines = splitter_cut(splitter, lines, 0, batch);
        splitter_place(splitter, all, begin, batch, 0);
        searched.passed = copy_hits(splitter, batch) ? (size_t)(last_end - all.bytes) : 0;
    }
    if (reader->give_back(reader, all, searched.passed) && searched.passed > 0)
        return searched;
    batch->count = 0;
    return (struct searched){0};
}
