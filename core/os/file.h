/* Whole reads and writes. Each returns false with errno set if it fails. */
#pragma once

#include "core/base/arena.h"

/* Fails with EFBIG past `limit` bytes. */
bool file_read_whole(const char *path, size_t limit, struct arena *arena, struct slice *contents);

/* Blocks until all is written, even if the descriptor is set not to. */
bool file_write_all(int descriptor, struct slice bytes);

/* Whether the reader of a pipe or socket has gone. False for -1. */
bool file_hung_up(int descriptor);

enum writers { WRITERS_NONE, WRITERS_SOME, WRITERS_UNKNOWN };

/* Whether any process has a regular file open for writing. Only its owner can find out. */
enum writers file_writers(int descriptor);

/* For reading. It never waits for a FIFO's writer. */
int file_open(const char *path);
