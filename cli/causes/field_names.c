#include "cli/causes/field_names.h"

#include "cli/logs/name_words.h"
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

enum name_sense name_sense_of(struct slice path) {
    if (ascii_equal_caseless(path, SLICE(".time")) || ascii_equal_caseless(path, SLICE(".level")) ||
        slice_equal(path, SLICE(".log.level")))
        return NAMES_TIME_OR_LEVEL;
    for (size_t i = 0; i < COUNT_OF(senses); i++)
        if (name_ends_in(path, senses[i].endings))
            return senses[i].sense;
    return NAMES_ANYTHING;
}
