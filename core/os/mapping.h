/* A file in memory, which may shrink or change there at any moment. To read past its end gives
 * zeros and spoils the mapping, where it would raise SIGBUS. Safe from any thread. */
#pragma once

#include <stdatomic.h>

#include "core/base/slice.h"

struct mapping {
    char *bytes; /* NULL if there is none */
    size_t size;
    atomic_bool spoiled;
};

/* Maps the first `size` bytes, if the system will. The mapping starts zeroed. */
void mapping_open(struct mapping *mapping, int descriptor, uint64_t size);
void mapping_close(struct mapping *mapping);

/* Between these two, this thread may read it. Afterwards the part that it read no longer counts as
 * this process's memory. mapping_leave returns false if anything that was read may have been made
 * up. */
void mapping_enter(struct mapping *mapping);
bool mapping_leave(struct mapping *mapping, struct slice part);
