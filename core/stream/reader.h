/* A reader: the bytes of one input. The caller's side implements it, for files, pipes and
 * decoders. Failures are reported as text that outlives the run. */
#pragma once

#include "core/stream/spliterator.h"

struct reader {
    /* Appends up to `most` bytes without blocking. With PULL_END, `*failure` is set if the input
     * broke off. One thread at a time. */
    enum pull (*read)(struct reader *reader, struct buffer *into, size_t most,
                      const char **failure);

    /* If not NULL, this is used instead, by many threads at once. It appends the `count` bytes at
     * `offset` and returns NULL, or appends fewer and returns why. */
    const char *(*read_at)(struct reader *reader, struct buffer *into, uint64_t offset,
                           size_t count);
    uint64_t size; /* for read_at */

    int descriptor; /* becomes readable when `read` is worth another try */
    void (*close)(struct reader *reader);
};
