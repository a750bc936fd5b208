#include "core/stream/flags.h"

static const flags_t holder_masks[] = {
    [HELD_BY_SOURCE] = SETS(DISTINCT) | SETS(SORTED) | SETS(ORDERED) | SETS(SIZED),
    [HELD_BY_OPERATION] = SETS(DISTINCT) | SETS(SORTED) | SETS(ORDERED) | SETS(SHORT_CIRCUIT) |
                          CLEARS_CONTENT | CLEARS(ORDERED),
    [HELD_BY_TERMINAL] = CLEARS(ORDERED) | SETS(SHORT_CIRCUIT),
};

flags_t flags_allowed(flags_t flags, enum flag_holder holder) {
    return flags & holder_masks[holder];
}

flags_t flags_combine(flags_t earlier, flags_t later) {
    const flags_t set_bits = 0x55555555;
    flags_t spoken = (later | later >> 1) & set_bits;
    return (earlier & ~(spoken | spoken << 1)) | later;
}

const char *flag_name(enum flag flag) {
    static const char *const names[FLAG_COUNT] = {"DISTINCT", "SORTED", "ORDERED", "SIZED",
                                                  "SHORT_CIRCUIT"};
    return names[flag];
}
