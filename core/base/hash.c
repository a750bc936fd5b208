#include "core/base/hash.h"

#include <endian.h>
#include <pthread.h>
#include <sys/auxv.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/base/short_key.h"

/* A whole secret, not a seed: XXH3 has collisions that hold for every seed. */
static unsigned char secret[XXH3_SECRET_DEFAULT_SIZE];
static pthread_once_t secret_drawn = PTHREAD_ONCE_INIT;

static void draw_secret(void) {
    enum { KERNEL_RANDOM_BYTES = 16 };
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the kernel passes the address */
    const void *random = (const void *)getauxval(AT_RANDOM);
    XXH3_generateSecret(secret, sizeof secret, random, KERNEL_RANDOM_BYTES);
}

/* A short key is hashed at a fixed size, with its own in the last byte. */
ALWAYS_INLINE uint64_t hash_padded(struct slice key) {
    if (key.size >= SHORT_KEY_SIZE)
        return XXH3_64bits_withSecret(key.bytes, key.size, secret, sizeof secret);
    uint64_t words[SHORT_KEY_WORDS];
#pragma GCC unroll 4
    for (size_t i = 0; i < SHORT_KEY_WORDS; i++)
        words[i] = short_key_word(key, i);
    words[SHORT_KEY_WORDS - 1] |= htobe64(key.size);
    return XXH3_64bits_withSecret(words, sizeof words, secret, sizeof secret);
}

__attribute__((flatten)) void hash_each(const struct slice *keys, size_t count, uint64_t *hashes) {
    pthread_once(&secret_drawn, draw_secret);
    for (size_t i = 0; i < count; i++)
        hashes[i] = hash_padded(keys[i]);
}

uint64_t hash_bytes(struct slice bytes) {
    char padded[SHORT_KEY_SIZE] = {0};
    if (bytes.size < sizeof padded)
        bytes.bytes = memcpy(padded, bytes.bytes, bytes.size);
    uint64_t hash = 0;
    hash_each(&bytes, 1, &hash);
    return hash;
}

uint64_t hash_stable(struct slice bytes) {
    return XXH3_64bits(bytes.bytes, bytes.size);
}
