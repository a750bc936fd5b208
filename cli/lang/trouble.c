#include "cli/lang/trouble.h"

#define AS_BYTES(kind, cure)                                                      \
    {                                                                             \
        "comparison", "what it would be of " kind, "what they would be of " kind, \
            "texts compare by their bytes, and " cure " by meaning", true         \
    }

static const struct trouble_wording wordings[TROUBLE_KINDS] = {
    [TROUBLE_NOT_JSON] = {"line", "JSON", "JSON"},
    [TROUBLE_NOT_LOGFMT] = {"line", "logfmt", "logfmt"},
    [TROUBLE_NOT_CLF] = {"line", "in the access log format (clf)",
                         "in the access log format (clf)"},
    [TROUBLE_NOT_SYSLOG] = {"line", "syslog", "syslog"},
    [TROUBLE_NOT_CSV] = {"line", "CSV with the header's columns", "CSV with the header's columns"},
    [TROUBLE_NO_MATCH] = {"line", "matched by the regex of 'parse'",
                          "matched by the regex of 'parse'"},
    [TROUBLE_NOT_NUMBER] = {"value", "a number", "numbers"},
    [TROUBLE_NOT_TIME] = {"value", "a time", "times", "time(x, format) reads other spellings"},
    [TROUBLE_NOT_DURATION] = {"value", "a duration", "durations"},
    [TROUBLE_NOT_ADDRESS] = {"value", "an IP address", "IP addresses"},
    [TROUBLE_VALUE_NOT_JSON] = {"value", "JSON", "JSON"},
    [TROUBLE_EXTRA_FIELDS] = {"extra field", "written, as the first record sets the columns",
                              "written, as the first record sets the columns", NULL, true},
    [TROUBLE_NOT_SIZE] = {"value", "a size", "sizes"},
    [TROUBLE_NOT_VERSION] = {"value", "a version", "versions"},
    [TROUBLE_NOT_LEVEL] = {"value", "a level", "levels",
                           "the levels are trace, debug, info, notice, warn, error and fatal"},
    [TROUBLE_NEEDS_DATE_ORDER] =
        {"value", "a time", "times",
         "the order of day, month and year is not guessed: give --date-order dmy, mdy or ymd"},
    [TROUBLE_CR_ENDED] = {"input", "cut into lines, which seem to end in CR alone",
                          "cut into lines, which seem to end in CR alone",
                          "convert them first, as with tr '\\r' '\\n'", true},
    [TROUBLE_TIMES_AS_BYTES] = AS_BYTES("times", "time(x)"),
    [TROUBLE_DURATIONS_AS_BYTES] = AS_BYTES("durations", "duration(x)"),
    [TROUBLE_SIZES_AS_BYTES] = AS_BYTES("sizes", "size(x)"),
    [TROUBLE_VERSIONS_AS_BYTES] = AS_BYTES("versions", "version(x)"),
    [TROUBLE_LEVELS_AS_BYTES] = AS_BYTES("levels", "level, or level(x),"),
    [TROUBLE_NO_TIME] = {"value", "a time", "times", "if there is one, " ADVICE_ON_LAYOUT("time")},
    [TROUBLE_BEFORE_FIRST_TIME] = {"line", "kept, for want of a time in or before it",
                                   "kept, for want of a time in or before them",
                                   "if there is one, " ADVICE_ON_LAYOUT("time")},
    [TROUBLE_STEPPED_BACK] = {"line", "in the order that --seek was promised",
                              "in the order that --seek was promised",
                              "lines may have been missed: give it more slack, or leave it out",
                              true},
    [TROUBLE_NOT_MERGED] = {"input", "merged by time, as it has none",
                            "merged by time, as they have none",
                            "if there is one, --with 'time=EXPR' says where it is", true},
    [TROUBLE_NOT_ALIGNED] = {"line", "aligned with the table's header",
                             "aligned with the table's header"},
    [TROUBLE_NOT_WHOLE] = {"value", "a whole number", "whole numbers", "the format .0f rounds"},
    [TROUBLE_NO_UNIT] = {"value", "given a unit, and was taken for seconds",
                         "given a unit, and were taken for seconds",
                         "say which, as in duration(x) for seconds, or x * 1ms"},
    [TROUBLE_NOT_UNSET] = {"line",
                           "printed, as 'unset' could not edit it and it may hold the field",
                           "printed, as 'unset' could not edit them and they may hold the field",
                           "replace() edits any text", true},
    [TROUBLE_POINT_OR_THOUSANDS] =
        {"value", "clear about its point, in a CSV with semicolons",
         "clear about their points, in a CSV with semicolons",
         "write num(x, \",\") if the point groups thousands, and num(x, \".\") if not"},
    [TROUBLE_STRAY_LEVEL] = {"word", "taken for the level of an entry that has no other",
                             "taken for the levels of entries that have no other",
                             "if it is one, " ADVICE_ON_LAYOUT("level"), true},
    [TROUBLE_OUT_OF_ORDER] = {"line", "in order of time, so over= started afresh",
                              "in order of time, so over= started afresh",
                              "--by-time merges inputs, and 'sorted by time' orders one", true},
    [TROUBLE_NOT_SHOWN] = {"line", "printed with its new fields, as it is plain text",
                           "printed with their new fields, as they are plain text",
                           "add 'map line, .NAME', or -o json", true},
    [TROUBLE_NOT_LIKE] = {"line", "like the layout of 'parse'", "like the layout of 'parse'"},
    [TROUBLE_NOT_W3C] = {"line", "W3C with the columns of a #Fields: line",
                         "W3C with the columns of a #Fields: line"},
};

const struct trouble_wording *trouble_wording(enum trouble trouble) {
    return &wordings[trouble];
}

void batch_warn(struct batch *batch, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    struct slice text = slice_of(arena_vprintf(&batch->arena, format, arguments));
    va_end(arguments);
    batch_note(batch, (struct note){batch->count, NOTE_WARNING, false, NO_ORIGIN, text});
}
