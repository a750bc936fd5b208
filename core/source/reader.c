#include "core/source/reader.h"

#include <stdlib.h>

#include "core/base/memory.h"

struct empty_reader {
    struct reader base;
    const char *failure;
};

static enum pull read_nothing(struct reader *reader, struct buffer *into, size_t most,
                              const char **failure) {
    (void)into, (void)most;
    *failure = ((struct empty_reader *)reader)->failure;
    return PULL_END;
}

static void free_reader(struct reader *reader) {
    free(reader);
}

struct reader *reader_of_nothing(const char *failure) {
    struct empty_reader *reader = memory_allocate(sizeof *reader);
    *reader = (struct empty_reader){{.read = read_nothing, .descriptor = -1, .close = free_reader},
                                    failure};
    return &reader->base;
}

struct bytes_reader {
    struct reader base;
    const char *bytes;
    atomic_uint_least64_t *consumed;
    size_t offset; /* for `read` */
};

static const char *read_bytes_at(struct reader *reader, struct buffer *into, uint64_t offset,
                                 size_t count) {
    const struct bytes_reader *own = (const struct bytes_reader *)reader;
    buffer_append(into, (struct slice){own->bytes + offset, count});
    if (own->consumed)
        *own->consumed += count;
    return NULL;
}

static enum pull read_bytes(struct reader *reader, struct buffer *into, size_t most,
                            const char **failure) {
    struct bytes_reader *own = (struct bytes_reader *)reader;
    size_t count = size_min(most, reader->size - own->offset);
    *failure = read_bytes_at(reader, into, own->offset, count);
    own->offset += count;
    return count > 0 ? PULL_READY : PULL_END;
}

struct reader *reader_of_bytes(struct slice bytes, atomic_uint_least64_t *consumed) {
    struct bytes_reader *reader = memory_allocate(sizeof *reader);
    *reader = (struct bytes_reader){
        {read_bytes, read_bytes_at, .size = bytes.size, .descriptor = -1, .close = free_reader},
        bytes.bytes,
        consumed};
    return &reader->base;
}

bool reader_fill(struct reader *reader, struct buffer *into, size_t size, const char **failure) {
    enum pull pull = PULL_READY;
    while (into->size < size && pull == PULL_READY)
        pull = reader->read(reader, into, size - into->size, failure);
    return pull == PULL_READY;
}
