#include "core/base/needles.h"

#include "core/base/ascii.h"

/* A probe this far ahead of a 64-byte step still falls within the padding. */
enum { PROBE_REACH = PADDING - 64 };

/* Stands in for a sample until there is one: each byte about as often as logs have it. */
static const char typical_text[] = "        eeeeeetttttaaaaooooiiiinnnnssssrrrrllccddhhuummppgfwyb"
                                   "00000111122223456789....::://--\"\"\"\",,=_[]";

static void place_probes(struct needle *needle, const unsigned counts[256], bool caseless) {
    size_t reach = size_min(needle->text.size, PROBE_REACH);
    uint64_t taken = 0;
    for (size_t probe = 0; probe < NEEDLE_PROBES; probe++) {
        size_t rarest = 0;
        unsigned lowest = UINT32_MAX;
        for (size_t at = 0; at < reach; at++) {
            char byte = needle->text.bytes[at];
            unsigned count =
                caseless ? counts[(uint8_t)ascii_lower(byte)] + counts[(uint8_t)ascii_upper(byte)]
                         : counts[(uint8_t)byte];
            if (!(taken >> at & 1) && count < lowest) {
                lowest = count;
                rarest = at;
            }
        }
        taken |= (uint64_t)1 << rarest;
        needle->probes[probe] = (uint8_t)rarest;
    }
}

void needles_tune(struct needles *needles, struct slice sample) {
    if (needles->count > MOST_PROBED)
        return;
    unsigned counts[256] = {0};
    for (size_t i = 0; i < sample.size; i++)
        counts[(uint8_t)sample.bytes[i]]++;
    for (size_t i = 0; i < needles->count; i++)
        place_probes(&needles->each[i], counts, needles->caseless);
}

static void allow_byte(struct needles *needles, size_t offset, char byte) {
    uint8_t bucket = (uint8_t)(1 << needles->count % BUCKETS);
    needles->by_low[offset][byte & 0xf] |= bucket;
    needles->by_high[offset][(uint8_t)byte >> 4] |= bucket;
}

void needles_add(struct needles *needles, struct slice text) {
    for (size_t i = 0; i < BUCKET_BYTES; i++) {
        for (int half = 0; i >= text.size && half < 16; half++)
            allow_byte(needles, i, (char)(half << 4 | half));
        if (i >= text.size)
            continue;
        allow_byte(needles, i,
                   (char)(needles->caseless ? ascii_lower(text.bytes[i]) : text.bytes[i]));
        allow_byte(needles, i,
                   (char)(needles->caseless ? ascii_upper(text.bytes[i]) : text.bytes[i]));
    }
    needles->each[needles->count++].text = text;
    needles_tune(needles, (struct slice){typical_text, sizeof typical_text - 1});
}

bool needles_have_byte(const struct needles *needles, char byte) {
    for (size_t i = 0; i < needles->count; i++)
        if (slice_has(needles->each[i].text, byte))
            return true;
    return false;
}
