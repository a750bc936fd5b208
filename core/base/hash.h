/* Hashing under a secret drawn once for each process, so that no input can be crafted to collide.
 * No result may depend on a hash's value. Safe from any thread. */
#pragma once

#include "core/base/slice.h"

uint64_t hash_bytes(struct slice bytes);

/* The same for each of many padded keys. */
void hash_each(const struct slice *keys, size_t count, uint64_t *hashes);

/* With no secret: the same in every process, for a result that has to be. */
uint64_t hash_stable(struct slice bytes);
