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

static void close_nothing(struct reader *reader) {
    free(reader);
}

struct reader *reader_of_nothing(const char *failure) {
    struct empty_reader *reader = memory_allocate(sizeof *reader);
    *reader = (struct empty_reader){
        {.read = read_nothing, .descriptor = -1, .close = close_nothing}, failure};
    return &reader->base;
}

bool reader_fill(struct reader *reader, struct buffer *into, size_t size, const char **failure) {
    enum pull pull = PULL_READY;
    while (into->size < size && pull == PULL_READY)
        pull = reader->read(reader, into, size - into->size, failure);
    return pull == PULL_READY;
}
