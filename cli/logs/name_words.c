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
    for (const char *at = endings; *at; at += *at == ' ') {
        struct slice ending = slice_between(at, strchrnul(at, ' '));
        if (ends_in(name, ending))
            return true;
        at = slice_end(ending);
    }
    return false;
}
