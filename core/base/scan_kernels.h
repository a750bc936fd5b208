/* The algorithms behind scan.h, over masks with a bit for each of 64 bytes.
 *
 * Included once by each scan_*.c, which first defines:
 *   KERNELS, KERNELS_NAME   the table to make
 *   TARGET                  the attribute that allows its instructions
 *   equal_mask(p, byte)     which bytes equal `byte`
 *   below_mask(p, limit)    which are below `limit`, from 1 to 128
 *   compared_mask(p, probes, count)  where each of the probes finds its byte; see needles.h
 *   bucket_mask(p, probes, count)    at least those where they agree on a bucket
 * and may have its own list_bits or blank_bits, if it defines HAS_LIST_BITS or HAS_BLANK_BITS.
 */
#include <endian.h>

#include "core/base/scan.h"

#define INLINE TARGET ALWAYS_INLINE

enum { STEP = 64 };

INLINE size_t lowest_bit(uint64_t mask) {
    return (size_t)__builtin_ctzll(mask);
}

INLINE size_t bit_count(uint64_t mask) {
    return (size_t)__builtin_popcountll(mask);
}

/* An index that varies a little costs no mispredicted branch. */
INLINE size_t nth_bit(uint64_t mask, size_t index) {
    enum { BURST = 3 };
    for (; index > BURST; index--)
        mask &= mask - 1;
#pragma GCC unroll 4
    for (size_t i = 0; i < BURST; i++)
        mask &= mask - (index > i);
    return lowest_bit(mask);
}

/* The bits of the step at `at` that lie within the text. */
INLINE uint64_t within(struct slice text, size_t at) {
    return text.size - at >= STEP ? UINT64_MAX : ((uint64_t)1 << (text.size - at)) - 1;
}

#include "core/base/scan_lines.h"

#ifndef HAS_BLANK_BITS
INLINE uint64_t blank_bits(const char *step) {
    return equal_mask(step, ' ') | equal_mask(step, '\t') | equal_mask(step, '\n');
}
#endif

/* What lies past the text counts as blank. */
INLINE uint64_t blank_mask(struct slice text, size_t at) {
    return blank_bits(text.bytes + at) | ~within(text, at);
}

TARGET static struct slice find_word(struct slice text, size_t index) {
    uint64_t after_blank = 1;
    for (size_t at = 0; at < text.size; at += STEP) {
        uint64_t blanks = blank_mask(text, at);
        uint64_t starts = ~blanks & (blanks << 1 | after_blank);
        if (index >= bit_count(starts)) {
            index -= bit_count(starts);
            after_blank = blanks >> (STEP - 1);
            continue;
        }
        size_t bit = nth_bit(starts, index);
        size_t begin = at + bit;
        for (blanks &= UINT64_MAX << bit; !blanks; blanks = blank_mask(text, at))
            at += STEP;
        return (struct slice){text.bytes + begin, at + lowest_bit(blanks) - begin};
    }
    return slice_first(text, 0);
}

TARGET static size_t find_nth_byte(struct slice text, char byte, size_t index) {
    for (size_t at = 0; at < text.size; at += STEP) {
        uint64_t found = equal_mask(text.bytes + at, byte) & within(text, at);
        if (index < bit_count(found))
            return at + nth_bit(found, index);
        index -= bit_count(found);
    }
    return text.size;
}

TARGET static size_t find_text(struct slice text, struct slice sought) {
    if (sought.size > STEP) { /* comparing at each place could then take very long */
        const char *found = memmem(text.bytes, text.size, sought.bytes, sought.size);
        return found ? (size_t)(found - text.bytes) : text.size;
    }
    size_t last = sought.size - 1;
    struct slice starts = slice_first(text, text.size - size_min(text.size, last));
    for (size_t at = 0; at < starts.size; at += STEP) {
        uint64_t found = equal_mask(text.bytes + at, sought.bytes[0]) &
                         equal_mask(text.bytes + at + last, sought.bytes[last]) &
                         within(starts, at);
        for (; found; found &= found - 1)
            if (slice_starts(slice_after(text, at + lowest_bit(found)), sought))
                return at + lowest_bit(found);
    }
    return text.size;
}

TARGET static size_t count_byte(struct slice text, char byte) {
    size_t count = 0;
    for (size_t at = 0; at < text.size; at += STEP)
        count += bit_count(equal_mask(text.bytes + at, byte) & within(text, at));
    return count;
}

/* Which bytes come just after one of `mask`, given the mask of the step before. */
INLINE uint64_t following(uint64_t mask, uint64_t before) {
    return mask << 1 | before >> (STEP - 1);
}

TARGET static bool find_lone_cr(struct slice text) {
    const char *first = memchr(text.bytes, '\r', text.size); /* mostly there is none */
    text = slice_between(first ? first : slice_end(text), slice_end(text));
    uint64_t before = 0;
    for (size_t at = 0; at < text.size; at += STEP) {
        uint64_t crs = equal_mask(text.bytes + at, '\r');
        uint64_t lone = following(crs, before) & ~equal_mask(text.bytes + at, '\n');
        if (lone && lone & within(text, at))
            return true;
        before = crs;
    }
    return slice_ends(text, SLICE("\r"));
}

TARGET static bool check_ascii(struct slice text) {
    for (size_t at = 0; at < text.size; at += STEP)
        if (~below_mask(text.bytes + at, 0x80) & within(text, at))
            return false;
    return true;
}

INLINE uint64_t range_mask(const char *step, char first, char last) {
    return below_mask(step, (unsigned)last + 1) & ~below_mask(step, (unsigned)first);
}

TARGET static size_t find_first_unprintable(struct slice text) {
    for (size_t at = 0; at < text.size; at += STEP) {
        uint64_t others = ~range_mask(text.bytes + at, ' ', '~') & within(text, at);
        if (others)
            return at + lowest_bit(others);
    }
    return text.size;
}

TARGET static void find_word_masks(struct slice text, struct word_masks *masks) {
    const char *step = text.bytes;
    uint64_t inside = within(text, 0);
    uint64_t lower = range_mask(step, 'a', 'z') & inside;
    uint64_t names =
        lower | range_mask(step, '-', '9') | range_mask(step, 'A', 'Z') | equal_mask(step, '_');
    *masks =
        (struct word_masks){equal_mask(step, ' ') & inside, lower,
                            lower & below_mask(step, 'g'),  range_mask(step, '0', '9') & inside,
                            equal_mask(step, '/') & inside, names & inside};
}

TARGET static void find_number_masks(struct slice text, struct number_masks *masks) {
    const char *step = text.bytes;
    uint64_t inside = within(text, 0);
    *masks =
        (struct number_masks){range_mask(step, '0', '9') & inside, equal_mask(step, ':') & inside,
                              range_mask(step, '!', '/') & inside,
                              (equal_mask(step, 'e') | equal_mask(step, 'E')) & inside};
}

INLINE uint64_t mark_mask(struct slice text, size_t at) {
    const char *step = text.bytes + at;
    return (equal_mask(step, '"') | equal_mask(step, '\\') | below_mask(step, ' ')) &
           within(text, at);
}

TARGET static size_t find_first_mark(struct slice text) {
    for (size_t at = 0; at < text.size; at += STEP) {
        uint64_t marks = mark_mask(text, at);
        if (marks)
            return at + lowest_bit(marks);
    }
    return text.size;
}

#ifndef HAS_LIST_BITS
/* Writing a few too many costs less than mispredicting where to stop. */
INLINE void list_bits(uint64_t mask, uint32_t base, uint32_t *offsets) {
    enum { BURST = 8 };
    const uint64_t top_bit = (uint64_t)1 << (STEP - 1);
    for (; mask; offsets += BURST) {
#pragma GCC unroll 8
        for (size_t i = 0; i < BURST; i++, mask &= mask - 1)
            offsets[i] = base + (uint32_t)lowest_bit(mask | top_bit);
    }
}
#endif

INLINE void list_marks(struct slice text, uint32_t *offsets, bool of_pairs) {
    for (size_t at = 0; at < text.size; at += STEP) {
        uint64_t marks = mark_mask(text, at);
        if (of_pairs)
            marks |= (equal_mask(text.bytes + at, ' ') | equal_mask(text.bytes + at, '=')) &
                     within(text, at);
        list_bits(marks, (uint32_t)at, offsets);
        offsets += bit_count(marks);
    }
    *offsets = (uint32_t)text.size;
}

TARGET static void find_marks(struct slice text, uint32_t *offsets) {
    list_marks(text, offsets, false);
}

TARGET static void find_pair_marks(struct slice text, uint32_t *offsets) {
    list_marks(text, offsets, true);
}

/* Each bit becomes the parity of those up to it. */
INLINE uint64_t running_parity(uint64_t mask) {
#pragma GCC unroll 6
    for (unsigned shift = 1; shift < STEP; shift *= 2)
        mask ^= mask << shift;
    return mask;
}

TARGET static size_t find_cell_ends(struct slice text, char separator, uint32_t *offsets) {
    struct cell_masks {
        uint64_t ends, quoted, closing, closing_cr;
    } last = {.ends = UINT64_MAX};
    size_t count = 0;
    for (size_t at = 0, wrong = 0; at < text.size && !wrong; at += STEP) {
        const char *step = text.bytes + at;
        uint64_t quotes = equal_mask(step, '"');
        uint64_t lfs = equal_mask(step, '\n');
        struct cell_masks now = {(equal_mask(step, separator) | lfs) & within(text, at)};
        if (quotes | (last.quoted | last.closing | last.closing_cr) >> (STEP - 1)) {
            now.quoted = running_parity(quotes) ^ (0 - (last.quoted >> (STEP - 1)));
            now.ends &= ~now.quoted;
            now.closing = quotes & ~now.quoted;
            uint64_t closed = following(now.closing, last.closing);
            now.closing_cr = closed & equal_mask(step, '\r');
            wrong = (quotes & now.quoted & ~(following(now.ends, last.ends) | closed)) |
                    (closed & ~(now.ends | quotes | now.closing_cr)) |
                    (following(now.closing_cr, last.closing_cr) & ~lfs);
            now.ends &= ~wrong & (wrong - 1);
        }
        list_bits(now.ends, (uint32_t)at, offsets + count);
        count += bit_count(now.ends);
        last = now;
    }
    return count;
}

#include "core/base/scan_json.h"

const struct scan_kernels KERNELS = {
    .json_extent = find_json_extent,
    .name = KERNELS_NAME,
    .lines = find_lines,
    .find = find_needle,
    .count_candidates = count_candidates,
    .word = find_word,
    .nth_byte = find_nth_byte,
    .find_text = find_text,
    .count_byte = count_byte,
    .has_lone_cr = find_lone_cr,
    .is_ascii = check_ascii,
    .first_unprintable = find_first_unprintable,
    .word_masks = find_word_masks,
    .number_masks = find_number_masks,
    .first_mark = find_first_mark,
    .marks = find_marks,
    .pair_marks = find_pair_marks,
    .cell_ends = find_cell_ends,
};
