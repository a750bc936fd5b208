/* If a line is more than the slack before the range, so is every earlier line before the range; and
 * likewise after it. So any such line is a safe place to start or to stop. */
#include "core/source/seek.h"

enum { PROBE_SIZE = 4 << 10, LONGEST_PROBE = 1 << 20 };

struct bisection {
    struct reader *reader;
    struct splitter splitter;
    struct key_maker stamps;
    void *local;
    size_t input;
    struct batch batch;
    int64_t slack;
    bool is_broken;
};

struct sounding {
    uint64_t offset; /* where a line starts */
    int64_t stamp;
};

/* The first line after `offset` that has a stamp, if there is one near. */
static struct sounding probe_at(struct bisection *search, uint64_t offset) {
    struct batch *batch = &search->batch;
    char terminator = search->splitter.terminator;
    for (size_t size = PROBE_SIZE; size <= LONGEST_PROBE; size *= 4) {
        batch_reset(batch);
        size_t count = size_min(size, search->reader->size - offset);
        if (search->reader->read_at(search->reader, &batch->block, offset, count))
            break;
        struct slice text = buffer_slice(&batch->block);
        const char *first = memchr(text.bytes, terminator, text.size);
        const char *last = memrchr(text.bytes, terminator, text.size);
        if (first)
            splitter_cut(&search->splitter, slice_between(first + 1, last + 1),
                         origin_of(search->input, UNCOUNTED_LINES), batch);
        struct slice *keys = ARENA_ARRAY(&batch->arena, struct slice, batch->count);
        search->stamps.keys(search->local, batch, keys);
        batch_settle(batch);
        for (size_t i = 0; i < batch->count; i++)
            if (keys[i].size > 0)
                return (struct sounding){offset + (uint64_t)(batch->records[i].text - text.bytes),
                                         stamp_of_key(keys[i])};
        if (count < size)
            break;
    }
    return (struct sounding){offset, NO_STAMP};
}

/* The last line found that is before `stamp`, and the first that is not. */
static void bisect(struct bisection *search, int64_t stamp, struct sounding *below,
                   struct sounding *above) {
    for (uint64_t end = above->offset; below->offset + PROBE_SIZE < end;) {
        uint64_t middle = below->offset + (end - below->offset) / 2;
        struct sounding probe = probe_at(search, middle);
        bool found = probe.stamp != NO_STAMP;
        search->is_broken |= found && (stamp_after(probe.stamp, search->slack) < below->stamp ||
                                       stamp_after(above->stamp, search->slack) < probe.stamp);
        if (found && probe.stamp < stamp) {
            *below = probe;
            continue;
        }
        if (found)
            *above = probe;
        end = middle;
    }
}

void seek_range(struct reader *reader, const struct splitter *splitter, struct key_maker stamps,
                struct stamp_range range, size_t input) {
    struct bisection search = {reader, *splitter,           stamps, closure_open(&stamps.closure),
                               input,  .slack = range.slack};
    search.splitter.search = NULL;
    /* A file that is two runs of times, or runs backwards, mostly shows that at its ends. */
    struct sounding first = probe_at(&search, reader->wanted);
    struct sounding last = probe_at(&search, reader->size - size_min(reader->size, PROBE_SIZE));
    struct sounding begin = {reader->wanted, first.stamp};
    struct sounding end = {reader->size, last.stamp == NO_STAMP ? INT64_MAX : last.stamp};
    bisect(&search, stamp_after(range.since, -range.slack), &begin,
           &(struct sounding){end.offset, end.stamp});
    if (range.until < INT64_MAX)
        bisect(&search, stamp_after(range.until, range.slack),
               &(struct sounding){begin.offset, begin.stamp}, &end);
    if (!search.is_broken) {
        reader->wanted = begin.offset;
        reader->unwanted = end.offset > begin.offset ? reader->size - end.offset : 0;
    }
    closure_close(&stamps.closure, search.local);
    batch_release(&search.batch);
}
