/* What a log's line says of itself. */
#include "cli/lang/functions.h"
#include "cli/lang/log_names.h"

static struct value run_level(const struct call *call) {
    return frame_level(call->frame, call->arguments[0]);
}

static struct value run_format(const struct call *call) {
    return value_of_text(log_format_name(frame_entry(call->frame, ALL_PARTS, NULL)->format));
}

static const struct function functions[] = {
    {"level", "v", 0, TYPE_LEVEL, TROUBLES, run_level, prepare_log_name, "level or level(x)",
     "the record's level, or a text read as one"},
    {"message", "", 0, TYPE_TEXT, 0, NULL, prepare_log_name, "message",
     "what the program said, without the header"},
    {"format", "", 0, TYPE_TEXT, VARIES, run_format, NULL, "format",
     "json, logfmt, clf, syslog, log for another line with a time, or text"},
};

const struct function_family log_functions = {functions, COUNT_OF(functions)};
