/* A reader: the bytes of one input. The caller's side implements it, for files, pipes and
 * decoders. Failures are reported as text that outlives the run. */
#pragma once

#include "core/stream/spliterator.h"

struct reader {
    /* Appends up to about `most` bytes without blocking. With PULL_END, `*failure` is set if the
     * input broke off. One thread at a time. */
    enum pull (*read)(struct reader *reader, struct buffer *into, size_t most,
                      const char **failure);

    /* If not NULL, many threads may use this at once instead. It appends the `count` bytes at
     * `offset` and returns NULL, or appends none and returns why. */
    const char *(*read_at)(struct reader *reader, struct buffer *into, uint64_t offset,
                           size_t count);

    /* If not NULL, `borrow` shows the bytes from `offset` on where they lie, with no padding. They
     * may change there. The same thread then gives back what it read, and learns whether it held.
     */
    const char *(*borrow)(struct reader *reader, uint64_t offset);
    bool (*give_back)(struct reader *reader, struct slice borrowed, size_t used);

    uint64_t size;     /* for read_at */
    uint64_t wanted;   /* for read_at: where the first record starts that anybody wants */
    uint64_t unwanted; /* likewise, how many bytes at the end nobody needs */

    uint64_t lines_dropped, bytes_dropped; /* by `read`, before the first bytes that it gave */
    const char *unfinished; /* after a pause: what its failure would be if no more came, or NULL */
    int descriptor; /* becomes readable when `read` is worth another try; -1 if it never pauses */
    void (*close)(struct reader *reader);
};

/* A reader that gives nothing, and fails unless `failure` is NULL. */
struct reader *reader_of_nothing(const char *failure);

/* A reader of bytes that outlive it. `consumed` gets those that are read, unless it is NULL. */
struct reader *reader_of_bytes(struct slice bytes, atomic_uint_least64_t *consumed);

/* Of a reader that never pauses: reads until `into` has at least `size` bytes. False at its end. */
bool reader_fill(struct reader *reader, struct buffer *into, size_t size, const char **failure);
