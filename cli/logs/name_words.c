#include "cli/logs/name_words.h"

#include "core/base/ascii.h"

static bool ends_in(struct slice name, struct slice ending) {
    size_t at = name.size;
    for (size_t left = ending.size; left > 0; left--) {
        while (at > 0 && !ascii_is_letter(name.bytes[at - 1]) &&
               !ascii_is_digit(name.bytes[at - 1]))
            at--;
        if (at == 0 || ascii_lower(name.bytes[--at]) != ending.bytes[left - 1])
            return false;
    }
    return at == 0 || !ascii_is_letter(name.bytes[at - 1]) ||
           (ascii_is_upper(name.bytes[at]) && ascii_is_lower(name.bytes[at - 1]));
}

bool name_ends_in(struct slice name, const char *endings) {
    size_t size = name.size;
    while (size > 0 && !ascii_is_letter(name.bytes[size - 1]) &&
           !ascii_is_digit(name.bytes[size - 1]))
        size--;
    if (size == 0)
        return false;
    char last = ascii_lower(name.bytes[size - 1]);
    for (const char *at = endings; (at = strchr(at, last));) {
        const char *begin = at++;
        if (*at > ' ')
            continue;
        while (begin > endings && begin[-1] != ' ')
            begin--;
        if (ends_in(name, slice_between(begin, at)))
            return true;
    }
    return false;
}
