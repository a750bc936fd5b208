/* The kernel json_extent; a part of scan_kernels.h. */

struct bracket_walk {
    uint64_t objects; /* a bit for each open bracket, the innermost lowest; set for a brace */
    size_t depth;
};

/* False if the bracket cannot stand there. */
INLINE bool take_bracket(struct bracket_walk *walk, const char *at) {
    bool is_brace = *at & 0x20;
    if (*at & 0x04) {
        bool fits = (walk->objects & 1) == is_brace;
        walk->objects >>= 1;
        walk->depth--;
        return fits;
    }
    const char *before = at;
    while (walk->depth > 0 &&
           (*--before == ' ' || *before == '\n' || *before == '\t' || *before == '\r'))
        continue;
    bool is_due =
        walk->depth == 0 || (walk->objects & 1 ? *before == ':' : *before == '[' || *before == ',');
    walk->objects = walk->objects << 1 | is_brace;
    return is_due && walk->depth++ < STEP;
}

/* The bytes that a backslash hides. `*carry` is whether the first is one, and then the next step's
 * first. */
INLINE uint64_t escaped_bytes(uint64_t backslashes, uint64_t *carry) {
    uint64_t escaped = *carry;
    *carry = 0;
    for (backslashes &= ~escaped; backslashes; backslashes &= (backslashes - 1) & ~escaped) {
        escaped |= (backslashes & -backslashes) << 1;
        *carry = (backslashes & -backslashes) >> (STEP - 1);
    }
    return escaped;
}

TARGET static struct json_extent find_json_extent(struct slice text) {
    struct bracket_walk walk = {0};
    uint64_t carry = 0;
    uint64_t inside = 0;
    uint64_t blanks = 0;
    for (size_t at = 0; at < text.size; at += STEP) {
        const char *bytes = text.bytes + at;
        uint64_t backslashes = equal_mask(bytes, '\\');
        uint64_t quotes = equal_mask(bytes, '"') & ~escaped_bytes(backslashes, &carry);
        inside = running_parity(quotes) ^ (0 - (inside >> (STEP - 1)));
        uint64_t strays = (equal_mask(bytes, '\n') & inside) | (backslashes & ~inside);
        uint64_t spaces = below_mask(bytes, ' ' + 1) & ~inside;
        uint64_t brackets = equal_mask(bytes, '{') | equal_mask(bytes, '}') |
                            equal_mask(bytes, '[') | equal_mask(bytes, ']');
        for (brackets &= ~inside & within(text, at); brackets; brackets &= brackets - 1) {
            uint64_t before = (brackets & -brackets) - 1;
            if (strays & before || !take_bracket(&walk, bytes + lowest_bit(brackets)))
                return (struct json_extent){0};
            if (walk.depth == 0)
                return (struct json_extent){at + lowest_bit(brackets) + 1,
                                            blanks | (spaces & before)};
        }
        if (strays)
            break;
        blanks |= spaces;
    }
    return (struct json_extent){0};
}
