#include "cli/summary/percentile.h"

#include <inttypes.h>
#include <math.h>

void percentile_add(void *slot, const struct sample *sample, const struct aggregation *with) {
    (void)sample, (void)with;
    ((struct percentile *)slot)->count++;
}

static void write_order(struct buffer *key, const struct number *number) {
    number_write_key(key, number);
    buffer_push(key, '\0');
}

void percentile_write_tally(struct buffer *key, const struct sample *sample, struct frame *frame) {
    write_order(key, &sample->number);
    buffer_append_padded(key, ascii_trim(frame_text(frame, sample->value)));
}

void percentile_take_tally(void *slot, struct slice key, uint64_t count,
                           const struct aggregation *with) {
    struct percentile *percentile = slot;
    uint64_t rank = percentile_rank(percentile, with->permille);
    bool reaches = percentile->passed < rank && rank - percentile->passed <= count;
    percentile->passed += count;
    const char *before_digits = reaches ? memrchr(key.bytes, '\0', key.size) : NULL;
    if (before_digits)
        percentile->value =
            frame_restore(with->frame, &(struct unpacker){0}, SPELLED_NUMBER,
                          arena_copy(with->heap, slice_between(before_digits + 1, slice_end(key))));
}

struct value percentile_result(void *slot, const struct aggregation *with) {
    (void)with;
    return ((struct percentile *)slot)->value;
}

/* A word is a double with a shorter exponent, and then its spelling in the bits that this frees:
 * the number of its decimals, or SHORTEST for a longer text that is as number_write_real has it. */
enum { SPELLING_BITS = 4, SHORTEST = (1 << SPELLING_BITS) - 1 };
static const double smallest = 0x1p-64, largest = 0x1p53; /* both left out */
static const uint64_t place_of_zero = (uint64_t)1 << (63 - SPELLING_BITS);

static uint64_t bits_of(double real) {
    uint64_t bits = 0;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

/* Whether the text of a number starts and ends as number_write_fixed would have it. */
static bool has_plain_ends(struct slice text, double real) {
    if (real < 0)
        text = slice_after(text, 1);
    return ascii_is_digit(text.bytes[0]) && ascii_is_digit(text.bytes[text.size - 1]) &&
           (text.bytes[0] != '0' || text.size == 1 || text.bytes[1] == '.');
}

static bool is_shortest(struct slice text, double real, struct buffer *scratch) {
    size_t mark = scratch->size;
    number_write_real(scratch, real);
    bool is_same = slice_equal(text, slice_after(buffer_slice(scratch), mark));
    scratch->size = mark;
    return is_same;
}

bool percentile_word(const struct sample *sample, struct frame *frame, uint64_t *word) {
    struct slice text = frame_text(frame, sample->value);
    struct number number = sample->number;
    if (sample->value.kind == VALUE_REAL)
        number_read(text, &number);
    double magnitude = fabs(number.real);
    if (magnitude >= largest || (magnitude > 0 && magnitude <= smallest))
        return false;
    bool is_fixed = number.kind == NUMBER_INTEGER || number.decimals > 0;
    if (is_fixed ? !has_plain_ends(text, number.real)
                 : !is_shortest(text, number.real, &frame->scratch))
        return false;
    uint64_t distance = magnitude > 0 ? bits_of(magnitude) - bits_of(smallest) : 0;
    *word = (number.real < 0 ? place_of_zero - distance : place_of_zero + distance)
                << SPELLING_BITS |
            (is_fixed ? (uint64_t)number.decimals : SHORTEST);
    return true;
}

void percentile_write_tally_of_word(struct buffer *key, uint64_t word) {
    int64_t distance = (int64_t)((word >> SPELLING_BITS) - place_of_zero);
    uint64_t bits = distance ? (uint64_t)imaxabs(distance) + bits_of(smallest) : 0;
    struct number number = number_of_real(0);
    memcpy(&number.real, &bits, sizeof bits);
    if (distance < 0)
        number.real = -number.real;
    write_order(key, &number);
    if ((word & SHORTEST) == SHORTEST)
        number_write_real(key, number.real);
    else
        number_write_fixed(key, number.real, word & SHORTEST);
}
