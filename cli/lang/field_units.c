#include "cli/lang/field_units.h"

#include "cli/values/cursor.h"

/* The words that stand for each, between spaces. */
static const struct {
    const char *words;
    enum type type;
    struct field_unit unit;
} units[] = {
    {"ns nsec nsecs nano nanos nanoseconds", TYPE_DURATION, {1, 1000000000}},
    {"us usec usecs micro micros microseconds", TYPE_DURATION, {1, 1000000}},
    {"ms msec msecs milli millis milliseconds", TYPE_DURATION, {1, 1000}},
    {"s sec secs seconds", TYPE_DURATION, {1, 1}},
    {"mins minutes", TYPE_DURATION, {60, 1}},
    {"hrs hours", TYPE_DURATION, {3600, 1}},
    {"days", TYPE_DURATION, {86400, 1}},
    {"kb kbytes kilobytes", TYPE_SIZE, {1000, 1}},
    {"mb megabytes", TYPE_SIZE, {1000000, 1}},
    {"gb gigabytes", TYPE_SIZE, {1000000000, 1}},
    {"kib", TYPE_SIZE, {1 << 10, 1}},
    {"mib", TYPE_SIZE, {1 << 20, 1}},
    {"gib", TYPE_SIZE, {1 << 30, 1}},
};

/* After the last mark or change of case: "ms" of "took (ms)" and "tookMs", and "MiB" of "sizeMiB".
 */
static struct slice last_word(struct slice name) {
    while (name.size > 0 && !ascii_is_letter(slice_end(name)[-1]))
        name.size--;
    size_t start = name.size - size_min(name.size, slice_ends(name, SLICE("iB")) ? 3 : 1);
    while (start > 0 && ascii_is_letter(name.bytes[start - 1]) &&
           (ascii_is_lower(name.bytes[start]) ||
            (!ascii_is_lower(name.bytes[start - 1]) && !ascii_is_lower(slice_end(name)[-1]))))
        start--;
    return slice_after(name, start);
}

const struct field_unit *field_unit_of(const struct expr *expr, enum type type) {
    if (expr->kind == EXPR_DEFAULT)
        expr = expr->operands[0];
    if (expr->kind != EXPR_FIELD || expr->path.count == 0 ||
        expr->path.steps[expr->path.count - 1].is_index)
        return NULL;
    struct slice word = last_word(expr->path.steps[expr->path.count - 1].name);
    for (size_t i = 0; i < COUNT_OF(units); i++)
        for (struct slice words = slice_of(units[i].words); units[i].type == type && words.size > 0;
             take_char(&words, ' '))
            if (ascii_equal_caseless(word, take_while(&words, ascii_is_letter)))
                return &units[i].unit;
    return NULL;
}
