#include "cli/lang/trouble.h"

const struct trouble_wording *trouble_wording(enum trouble trouble) {
    static const struct trouble_wording wordings[TROUBLE_KINDS] = {
        [TROUBLE_NOT_JSON] = {"line", "JSON", "JSON"},
        [TROUBLE_NOT_LOGFMT] = {"line", "logfmt", "logfmt"},
        [TROUBLE_NOT_CLF] = {"line", "in the access log format (clf)",
                             "in the access log format (clf)"},
        [TROUBLE_NOT_SYSLOG] = {"line", "syslog", "syslog"},
        [TROUBLE_NOT_CSV] = {"line", "CSV with the header's columns",
                             "CSV with the header's columns"},
        [TROUBLE_NO_MATCH] = {"line", "matched by the regex of 'parse'",
                              "matched by the regex of 'parse'"},
        [TROUBLE_NOT_NUMBER] = {"value", "a number", "numbers"},
        [TROUBLE_NOT_TIME] = {"value", "a time", "times"},
        [TROUBLE_NOT_DURATION] = {"value", "a duration", "durations"},
        [TROUBLE_NOT_ADDRESS] = {"value", "an IP address", "IP addresses"},
        [TROUBLE_VALUE_NOT_JSON] = {"value", "JSON", "JSON"},
        [TROUBLE_EXTRA_FIELDS] = {"extra field", "written, as the first record sets the columns",
                                  "written, as the first record sets the columns"},
    };
    return &wordings[trouble];
}
