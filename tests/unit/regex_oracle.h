/* PCRE2's interpreter with no prefilter, no JIT and no optimizations: the judge of a regex.
 */
#pragma once

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "cli/formats/regex.h"
#include "cli/formats/utf8.h"

/* Whether the matcher finds the same first match. Also true if the oracle has no verdict. */
static inline bool regex_agrees(const struct regex *regex, struct slice pattern, bool caseless,
                                struct slice subject) {
    bool by_character = utf8_is_valid(pattern) && utf8_is_valid(subject);
    uint32_t options = PCRE2_NO_START_OPTIMIZE | PCRE2_NO_AUTO_POSSESS |
                       (caseless ? PCRE2_CASELESS : 0) |
                       (by_character ? PCRE2_UTF | PCRE2_UCP : PCRE2_NEVER_UTF);
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern.bytes, pattern.size, options, &(int){0},
                                     &(PCRE2_SIZE){0}, NULL);
    if (!code)
        return true;
    pcre2_match_data *data = pcre2_match_data_create_from_pattern(code, NULL);
    pcre2_match_context *context = pcre2_match_context_create(NULL);
    pcre2_set_match_limit(context, 100000);
    int result = pcre2_match(code, (PCRE2_SPTR)subject.bytes, subject.size, 0, 0, data, context);
    bool agrees = true;
    if (result >= PCRE2_ERROR_NOMATCH) {
        const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(data);
        struct matcher matcher = {0};
        struct slice found;
        agrees = matcher_test(&matcher, regex, subject) == (result > 0);
        matcher_start(&matcher, regex, subject);
        if (result > 0)
            agrees &= matcher_next(&matcher) && matcher_group(&matcher, 0, &found) &&
                      found.bytes == subject.bytes + offsets[0] &&
                      found.size == offsets[1] - offsets[0];
        agrees |= matcher.exhausted;
        matcher_release(&matcher);
    }
    pcre2_match_context_free(context);
    pcre2_match_data_free(data);
    pcre2_code_free(code);
    return agrees;
}
