#include "cli/input/excerpt.h"

#include <errno.h>
#include <unistd.h>

#include "core/stream/splitter.h"

struct excerpt excerpt_take(int descriptor, uint64_t offset, uint64_t end) {
    struct excerpt excerpt = {.offset = offset};
    ssize_t size =
        pread(descriptor, excerpt.bytes, size_min(end - offset, EXCERPT_SIZE), (off_t)offset);
    excerpt.size = size > 0 ? (size_t)size : 0;
    return excerpt;
}

void excerpt_advance(struct excerpt *excerpt, uint64_t offset, struct slice fresh) {
    uint64_t end = offset + fresh.size;
    fresh = slice_after(fresh, fresh.size - size_min(fresh.size, EXCERPT_SIZE));
    size_t kept = excerpt->offset + excerpt->size == offset
                      ? size_min(excerpt->size, EXCERPT_SIZE - fresh.size)
                      : 0;
    memmove(excerpt->bytes, excerpt->bytes + excerpt->size - kept, kept);
    memcpy(excerpt->bytes + kept, fresh.bytes, fresh.size);
    excerpt->size = kept + fresh.size;
    excerpt->offset = end - excerpt->size;
}

bool excerpt_holds(const struct excerpt *excerpt, int descriptor) {
    char now[EXCERPT_SIZE];
    ssize_t size =
        excerpt->size > 0 ? pread(descriptor, now, excerpt->size, (off_t)excerpt->offset) : 0;
    /* A failure to read proves nothing, and is met again by whoever reads on. */
    return size < 0 || slice_equal((struct slice){now, (size_t)size},
                                   (struct slice){excerpt->bytes, excerpt->size});
}

uint64_t hole_end(int descriptor, uint64_t offset) {
    char page[4 << 10];
    uint64_t end = offset;
    for (size_t count = SHORTEST_HOLE;; count = sizeof page) {
        ssize_t size = pread(descriptor, page, count, (off_t)end);
        size_t nuls = slice_span_of((struct slice){page, size > 0 ? (size_t)size : 0}, '\0');
        end += nuls;
        if (nuls < count)
            return end - offset < SHORTEST_HOLE ? offset : end;
        off_t data = lseek(descriptor, (off_t)end, SEEK_DATA);
        if (data < 0 && errno == ENXIO)
            data = lseek(descriptor, 0, SEEK_END) - 1;
        end = data > (off_t)end ? (uint64_t)data : end;
    }
}
