#include "cli/causes/field_names.h"

#include "core/base/ascii.h"

/* The first row that has the name's ending decides. */
static const struct {
    enum name_sense sense;
    const char *endings;
} senses[] = {
    {NAMES_EVENT,
     "requestid reqid rid traceid spanid parentid correlationid eventid messageid "
     "msgid transactionid txid txnid uuid guid trace span traceparent seq sequence cursor"},
    {NAMES_OUTCOME, "responsetime requesttime connecttime headertime"},
    {NAMES_TIME_OR_LEVEL, "timestamp ts datetime loglevel levelname levelno lvl severity "
                          "severitytext severitynumber"},
    {NAMES_MESSAGE, "msg message"},
    {NAMES_STATUS, "status statuscode"},
    {NAMES_OUTCOME, "error err errno exception stack traceback code reason result "
                    "outcome success ok failed bytes size length sent duration latency elapsed "
                    "took ms seconds rt urt caller"},
    {NAMES_LABEL, "id pid tid uid port offset line version build"},
};

/* Whether the path ends in that word, or in words that make it, in any case. */
static bool ends_in(struct slice path, struct slice ending) {
    size_t at = path.size;
    for (size_t left = ending.size; left > 0; left--) {
        while (at > 0 && !ascii_is_letter(path.bytes[at - 1]) &&
               !ascii_is_digit(path.bytes[at - 1]))
            at--;
        if (at == 0 || ascii_lower(path.bytes[--at]) != ending.bytes[left - 1])
            return false;
    }
    return at == 0 || !ascii_is_letter(path.bytes[at - 1]) ||
           (ascii_is_upper(path.bytes[at]) && ascii_is_lower(path.bytes[at - 1]));
}

enum name_sense name_sense_of(struct slice path) {
    if (ascii_equal_caseless(path, SLICE(".time")) || ascii_equal_caseless(path, SLICE(".level")) ||
        slice_equal(path, SLICE(".log.level")))
        return NAMES_TIME_OR_LEVEL;
    for (size_t i = 0; i < COUNT_OF(senses); i++) {
        for (const char *at = senses[i].endings; *at; at += *at == ' ') {
            struct slice ending = {at, strcspn(at, " ")};
            if (ends_in(path, ending))
                return senses[i].sense;
            at = slice_end(ending);
        }
    }
    return NAMES_ANYTHING;
}
