/* Archives, through libarchive. An archive is itself an input that can be read at any offset, and
 * each member becomes an input in one of three ways:
 *
 * - in a tar, it is a part of the same file, and is read as any file is;
 * - otherwise it is unpacked when it is read, by going through the headers before it again;
 * - or, where that would cost more than the member does, it is copied to the spool. */
#pragma once

#include "cli/input/listing.h"
#include "core/store/spill.h"

/* What listing an archive works with. One thread at a time. */
struct unpacking {
    struct arena *arena;         /* lasts as long as the members */
    struct spill *spool;         /* likewise */
    const struct budget *budget; /* to withdraw it ends the work */
};

/* Lists the members that `archive->rest` leaves, in a directory's order. Returns why that is not
 * all of them, or NULL. `*hidden` gets the number of those that were left out for their names. */
const char *archive_list(struct unpacking with, const struct listed *archive,
                         struct listing *members, size_t *hidden);

/* Makes an input the last `size` bytes of a spool. Returns NULL, or why the spool has failed. */
const char *input_move_to_spool(struct input *input, const struct spill *spool, uint64_t size,
                                struct arena *arena);
