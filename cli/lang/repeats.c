/* A short value is told by a few words. Their hash leads to the last value that had it, so a
 * collision costs only a place in the list. */
#include "cli/lang/repeats.h"

#include "core/base/short_key.h"

struct signature {
    uint64_t words[2];
    uint64_t kind_and_size;
};

ALWAYS_INLINE bool sign(struct value value, struct signature *signature) {
    *signature = (struct signature){.kind_and_size = (uint64_t)value.kind << 32 | value.size};
    if (value.kind != VALUE_TEXT && value.kind != VALUE_NUMERAL) {
        signature->words[0] = value_is_absent(value) ? 0 : (uint64_t)value.integer;
        return value.kind != VALUE_VERSION && value.kind < VALUE_LIST;
    }
    if (value.size > sizeof signature->words)
        return false;
    signature->words[0] = short_key_word(value_bytes(value), 0);
    signature->words[1] = short_key_word(value_bytes(value), 1);
    return true;
}

bool repeats_find(struct repeats *repeats, const struct value *values, size_t count,
                  uint32_t *which) {
    enum { HASH_BITS = 12 };
    const uint64_t odd = 0x9e3779b97f4a7c15;
    uint8_t latest[1 << HASH_BITS];
    memset(latest, MOST_DIFFERENT, sizeof latest);
    struct signature known[MOST_DIFFERENT + 1];
    known[MOST_DIFFERENT] = (struct signature){.kind_and_size = UINT64_MAX};
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        struct signature own;
        if (!sign(values[i], &own))
            return false;
        size_t hash =
            (own.words[0] * odd + own.words[1] + own.kind_and_size) * odd >> (64 - HASH_BITS);
        const struct signature *other = &known[latest[hash]];
        if ((own.words[0] ^ other->words[0]) | (own.words[1] ^ other->words[1]) |
            (own.kind_and_size ^ other->kind_and_size)) {
            if (found == MOST_DIFFERENT)
                return false;
            known[found] = own;
            repeats->different[found] = values[i];
            latest[hash] = (uint8_t)found++;
        }
        which[i] = latest[hash];
    }
    repeats->count = found;
    return true;
}
