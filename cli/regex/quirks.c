#include "cli/regex/quirks.h"

#include "cli/values/cursor.h"

static bool pattern_has(struct slice pattern, const char *part) {
    return memmem(pattern.bytes, pattern.size, part, strlen(part)) != NULL;
}

bool quirks_has_verb(struct slice pattern) {
    return pattern_has(pattern, "(*COMMIT") || pattern_has(pattern, "(*PRUNE") ||
           pattern_has(pattern, "(*SKIP") || pattern_has(pattern, "(*THEN") ||
           pattern_has(pattern, "(*ACCEPT");
}

bool quirks_has_caseless_class(struct slice pattern, bool is_caseless) {
    return (is_caseless || pattern_has(pattern, "(?i")) &&
           (pattern_has(pattern, "lower:]") || pattern_has(pattern, "upper:]"));
}

struct slice quirks_mend_caseless_classes(struct slice pattern, bool is_caseless,
                                          struct arena *arena) {
    if (!quirks_has_caseless_class(pattern, is_caseless) ||
        !(is_caseless || slice_starts(pattern, SLICE("(?i)"))) || pattern_has(pattern, "(?-") ||
        pattern_has(pattern, "(?^"))
        return pattern;
    char *mended = arena_string(arena, pattern);
    for (size_t at = 0; at < pattern.size; at++) {
        struct slice rest = slice_after(pattern, at);
        if (slice_take(&rest, SLICE("[:^")) || slice_take(&rest, SLICE("[:")))
            if (slice_starts(rest, SLICE("lower:]")) || slice_starts(rest, SLICE("upper:]")))
                memcpy(mended + (rest.bytes - pattern.bytes), "alpha", strlen("alpha"));
    }
    return (struct slice){mended, pattern.size};
}

bool quirks_has_atomic_group(struct slice pattern) {
    static const char *const signs[] = {"(?>", "(*", ")++", ")*+", ")?+", "}+"};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (pattern_has(pattern, signs[i]))
            return true;
    return false;
}

static bool is_no_class_end(char c) {
    return c != ']';
}

/* As \w+ and [^,]+ are, with no alternative to it. */
static bool opens_with_required_run(struct slice pattern) {
    if (slice_has(pattern, '|'))
        return false;
    if (take_char(&pattern, '\\'))
        return take_one_of(&pattern, "dwsDWS") && take_char(&pattern, '+');
    struct slice class = take_while(&pattern, is_no_class_end);
    return class.size > strlen("[^") && class.bytes[0] == '[' &&
           !ascii_is_one_of(slice_end(class)[-1], "\\:") && slice_starts(pattern, SLICE("]+"));
}

bool quirks_start_may_miss(struct slice pattern, int minor_version) {
    if (quirks_has_verb(pattern))
        return false;
    if (quirks_has_atomic_group(pattern) ||
        (pattern_has(pattern, "(?=") && !opens_with_required_run(pattern)))
        return true;
    bool opened = false;
    bool varies = false;
    bool closed = false;
    for (size_t i = 0; i < pattern.size && minor_version < 43; i++) {
        char c = pattern.bytes[i];
        if (closed && ascii_is_one_of(c, "*+{"))
            return true;
        closed |= varies && c == ')';
        varies |= opened && c == '|';
        opened |= c == '(';
    }
    return false;
}

bool quirks_starts_with_any_run(struct slice pattern) {
    if (pattern_has(pattern, "(*") || pattern_has(pattern, "(?R") || pattern_has(pattern, "(?0") ||
        pattern_has(pattern, "\\g"))
        return false;
    slice_take(&pattern, SLICE("(?i)"));
    bool refers_back =
        pattern_has(pattern, "\\1") || pattern_has(pattern, "\\k") || pattern_has(pattern, "(?P=");
    const char *name_end = memchr(pattern.bytes, '>', pattern.size);
    bool named =
        name_end && (slice_starts(pattern, SLICE("(?P<")) ||
                     (slice_starts(pattern, SLICE("(?<")) && ascii_is_letter(pattern.bytes[3])));
    if (named)
        pattern = slice_between(name_end + 1, slice_end(pattern));
    bool grouped = named || slice_take(&pattern, SLICE("("));
    if (!slice_take(&pattern, SLICE(".*")) && !slice_take(&pattern, SLICE(".+")))
        return false;
    slice_take(&pattern, SLICE("?"));
    return !grouped || (!refers_back && slice_take(&pattern, SLICE(")")) &&
                        (pattern.size == 0 || !ascii_is_one_of(pattern.bytes[0], "?*{")));
}
