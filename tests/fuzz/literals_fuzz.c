/* Literal extraction. The input is a pattern, a line end and a subject. */
#include "tests/fuzz/harness.h"

#include "cli/formats/quoted.h"
#include "core/base/ascii.h"
#include "tests/unit/regex_oracle.h"

static void fuzz(struct slice input, struct arena *arena) {
    struct slice pattern = take_until(&input, '\n');
    bool caseless = input.size % 2;
    struct regex_verdict verdict = regex_judge(pattern, caseless, input);
    if (verdict.result < PCRE2_ERROR_NOMATCH)
        return;
    struct required_literals literals = literals_required(pattern, caseless, arena);
    if (literals.exact || verdict.result > 0)
        require(literals_allow(&literals, input) == (verdict.result > 0));
}
