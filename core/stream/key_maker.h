/* A key maker: the caller's code that gives each record a key. */
#pragma once

#include "core/stream/stage.h"

/* Sets keys[i], padded, for each record. Keys are compared as bytes. */
typedef void key_fn(void *local, struct batch *batch, struct slice *keys);

/* A zeroed key maker makes each record's text its key. */
struct key_maker {
    struct closure closure;
    key_fn *keys;
};
