/* Readers of a descriptor's bytes as they are. A regular file is read as far as it reached when it
 * was opened, and fails if it is emptied or rewritten meanwhile. */
#pragma once

#include "core/source/reader.h"

#include <sys/stat.h>

struct file_options {
    bool skips_hole;
    size_t read_at_once; /* a file no larger than this cannot change between two reads */
    atomic_uint_least64_t *consumed; /* gets the bytes that are read, unless it is NULL */
    uint64_t maps_from; /* a file of this size can be borrowed from, unless this is zero */
    bool takes_thinned; /* see struct input */

    /* The part of a regular file to read. */
    uint64_t offset;
    uint64_t size;       /* plus one, or zero for all the rest */
    const char *failure; /* what to say at its end, unless this is NULL */

    const struct stat *status; /* if it is known already */
    bool borrows;              /* the descriptor, which is otherwise closed with the reader */
    bool moves_offset;         /* of the descriptor, past what was there to read */
};

/* For a negative descriptor, errno is the reader's failure. */
struct reader *file_reader_of(int descriptor, struct file_options options);
