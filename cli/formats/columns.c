#include "cli/formats/columns.h"

#include "cli/values/cursor.h"
#include "core/base/scan.h"

static bool is_blank(char byte) {
    return byte == ' ' || byte == '\t' || byte == '\n';
}

struct slice column_take_word(struct slice *text) {
    take_while(text, is_blank);
    struct slice word = column_short_word(*text);
    if (word.size == 0)
        word = scan.word(*text, 0);
    *text = slice_after(*text, word.size);
    return word;
}

static struct slice word_from_end(struct slice text, uint64_t number) {
    const char *begin = slice_end(text);
    const char *end = begin;
    for (; number > 0; number--) {
        for (end = begin; end > text.bytes && is_blank(end[-1]);)
            end--;
        for (begin = end; begin > text.bytes && !is_blank(begin[-1]);)
            begin--;
        if (begin == end)
            break;
    }
    return slice_between(begin, end);
}

/* The offset of the separator that has `index` others before it, or text.size. */
static size_t nth_separator(struct slice text, struct slice separator, size_t index) {
    if (separator.size == 1)
        return scan.nth_byte(text, separator.bytes[0], index);
    for (struct slice rest = text;; index--) {
        rest = slice_after(rest, scan.find_text(rest, separator));
        if (rest.size == 0 || index == 0)
            return text.size - rest.size;
        rest = slice_after(rest, separator.size);
    }
}

static int64_t count_columns(struct slice text, struct slice separator) {
    int64_t count = 1;
    for (size_t at; (at = nth_separator(text, separator, 0)) < text.size; count++)
        text = slice_after(text, at + separator.size);
    return count;
}

static bool find_separated(struct slice text, struct slice separator, int64_t number,
                           struct slice *column) {
    if (number < 0)
        number += count_columns(text, separator) + 1;
    if (number < 1 || text.size == 0)
        return false;
    if (number > 1) {
        size_t before = nth_separator(text, separator, (size_t)number - 2);
        if (before == text.size)
            return false;
        text = slice_after(text, before + separator.size);
    }
    *column = slice_first(text, nth_separator(text, separator, 0));
    return true;
}

bool column_find(struct slice text, struct slice separator, int64_t number, struct slice *column) {
    if (number == 0) {
        *column = text;
        return true;
    }
    if (separator.size > 0)
        return find_separated(text, separator, number, column);
    *column = number > 0 ? scan.word(text, (size_t)number - 1)
                         : word_from_end(text, 0 - (uint64_t)number);
    return column->size > 0;
}
