#include "core/base/needles.h"

/* Past its end, a needle allows anything. */
static struct byte_set allowed_at(const struct needle *needle, size_t place) {
    struct byte_set set = {0};
    if (place >= needle->size)
        memset(&set, UINT8_MAX, sizeof set);
    else if (needle->sets)
        set = needle->sets[place];
    else
        byte_set_add(&set, (uint8_t)needle->text.bytes[place]);
    return set;
}

static void allow(struct probe *probe, struct byte_set set, uint8_t bucket) {
    for (int byte; (byte = byte_set_take(&set)) >= 0;) {
        probe->by_byte[byte] |= bucket;
        probe->by_folded_byte[byte & 0x7f] |= bucket;
        probe->by_low[byte & 0xf] |= bucket;
        probe->by_high[byte >> 4] |= bucket;
    }
}

void needles_place(struct needles *needles, const size_t offsets[PROBES], size_t probe_count) {
    needles->probe_count = probe_count;
    needles->compared = needles->count == 1;
    for (size_t p = 0; p < PROBES; p++) {
        struct probe *probe = &needles->probes[p];
        *probe = (struct probe){offsets[p]};
        for (size_t i = 0; i < needles->count; i++) {
            const struct needle *needle = &needles->each[i];
            struct byte_set set = allowed_at(needle, needle->shift + offsets[p]);
            allow(probe, set, (uint8_t)(1 << i % BUCKETS));
            needles->compared &= p >= probe_count || byte_set_count(&set) == 1;
            probe->byte = (char)byte_set_take(&set);
        }
    }
}

/* Bytes that are far apart say more about a text than neighbours do. */
void needles_prepare(struct needles *needles) {
    size_t reach = PROBE_REACH;
    for (size_t i = 0; i < needles->count; i++) {
        needles->each[i].shift = 0;
        reach = size_min(reach, needles->each[i].size);
    }
    reach = needles->count > 1 ? size_max(reach, PROBES) : reach;
    size_t offsets[PROBES];
    for (size_t p = 0; p < PROBES; p++)
        offsets[p] = p * (reach - 1) / (PROBES - 1);
    needles_place(needles, offsets, PROBES);
}

static struct byte_set bytes_of(const struct needles *needles) {
    struct byte_set all = {0};
    for (const struct needle *each = needles->each; each < needles->each + needles->count; each++)
        for (size_t place = 0; place < each->size; place++) {
            struct byte_set set = allowed_at(each, place);
            for (size_t i = 0; i < COUNT_OF(all.bits); i++)
                all.bits[i] |= set.bits[i];
        }
    return all;
}

/* The first escape within a needle comes after an unbroken start of that. Starts of one byte have
 * the first bucket to themselves, as anything may be in front of them. */
void needles_allow_colours(struct needles *needles) {
    struct probe *probes = needles->before_escape;
    needles->or_escape = true;
    needles->all_bytes = bytes_of(needles);
    probes[0] = (struct probe){.offset = 0};
    probes[1] = (struct probe){.offset = 1};
    allow(&probes[0], allowed_at(needles->each, SIZE_MAX), 1);
    size_t pairs = 0;
    for (const struct needle *each = needles->each; each < needles->each + needles->count; each++) {
        allow(&probes[1], allowed_at(each, 0), 1);
        for (size_t end = 2; end < each->size; end++) {
            uint8_t bucket = (uint8_t)(2 << pairs++ % (BUCKETS - 1));
            allow(&probes[0], allowed_at(each, end - 2), bucket);
            allow(&probes[1], allowed_at(each, end - 1), bucket);
        }
    }
}

bool needles_have_byte(const struct needles *needles, char byte) {
    struct byte_set all = bytes_of(needles);
    return byte_set_has(&all, (uint8_t)byte);
}
