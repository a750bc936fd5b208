/* The functions on text. Positions and lengths go by UTF-8 character. */
#include "cli/formats/template.h"
#include "cli/lang/functions.h"
#include "cli/logs/route.h"
#include "cli/values/ansi.h"
#include "cli/values/utf8.h"
#include "core/base/scan.h"

static struct value run_upper(const struct call *call) {
    return call_rewrite(call, utf8_write_upper);
}

static struct value run_lower(const struct call *call) {
    return call_rewrite(call, utf8_write_lower);
}

static struct value run_trim(const struct call *call) {
    return value_of_text(ascii_trim(call_text(call, 0)));
}

static struct value run_len(const struct call *call) {
    struct value value = call->arguments[0];
    size_t length = value.kind == VALUE_LIST ? value.size : 0;
    if (value.kind == VALUE_OBJECT) {
        struct slice rest = value_bytes(value);
        for (struct json_member member; json_next_member(&rest, &member);)
            length++;
    } else if (value.kind != VALUE_LIST) {
        struct slice text = frame_text(call->frame, value);
        length = scan.is_ascii(text) ? text.size : utf8_length(text);
    }
    return value_of_integer((int64_t)length);
}

static struct value run_text(const struct call *call) {
    struct value value = call->arguments[0];
    return value.kind == VALUE_MISSING ? value : value_of_text(frame_text(call->frame, value));
}

static struct value run_strip_ansi(const struct call *call) {
    return value_of_text(ansi_strip(call_text(call, 0), call->frame->arena));
}

static struct value run_substr(const struct call *call) {
    struct slice text = call_text(call, 0);
    int64_t start = call->arguments[1].integer;
    if (start < 0)
        start += (int64_t)utf8_length(text);
    text = utf8_after(text, start > 0 ? (size_t)start : 0);
    int64_t length = call->arguments[2].integer;
    if (call->expr->count > 2)
        text.size -= utf8_after(text, length > 0 ? (size_t)length : 0).size;
    return value_of_text(text);
}

static struct value run_starts(const struct call *call) {
    return value_of_boolean(slice_starts(call_text(call, 0), call_text(call, 1)));
}

static struct value run_ends(const struct call *call) {
    return value_of_boolean(slice_ends(call_text(call, 0), call_text(call, 1)));
}

static struct value run_join(const struct call *call) {
    struct frame *frame = call->frame;
    struct value list = call->arguments[0];
    if (list.kind != VALUE_LIST)
        return value_of_text(frame_text(frame, list));
    size_t mark = frame->scratch.size;
    for (size_t i = 0; i < list.size && frame_fits(frame, mark); i++) {
        if (i > 0)
            buffer_append(&frame->scratch, call_text(call, 1));
        value_write(&frame->scratch, list.items[i]);
    }
    return value_of_text(frame_take(frame, mark));
}

static void write_url_decoded(struct buffer *out, struct slice text) {
    for (size_t at = 0; at < text.size; at++) {
        int high =
            text.bytes[at] == '%' && at + 2 < text.size ? ascii_hex_value(text.bytes[at + 1]) : -1;
        int low = high >= 0 ? ascii_hex_value(text.bytes[at + 2]) : -1;
        buffer_push(out, (char)(low >= 0                ? high << 4 | low
                                : text.bytes[at] == '+' ? ' '
                                                        : text.bytes[at]));
        at += low >= 0 ? 2 : 0;
    }
}

static struct value run_url_decode(const struct call *call) {
    return call_rewrite(call, write_url_decoded);
}

static struct value run_route(const struct call *call) {
    return call_rewrite(call, route_write);
}

static struct slice url_decoded(struct frame *frame, struct slice text) {
    size_t mark = frame->scratch.size;
    write_url_decoded(&frame->scratch, text);
    return frame_take(frame, mark);
}

static struct value run_query(const struct call *call) {
    for (struct slice query = url_query(call_text(call, 0)); query.size > 0;) {
        struct slice pair = take_until(&query, '&');
        if (slice_equal(url_decoded(call->frame, take_until(&pair, '=')), call_text(call, 1)))
            return value_of_text(url_decoded(call->frame, pair));
    }
    return MISSING;
}

static struct value run_template(const struct call *call) {
    return call_rewrite(call, template_write);
}

static const struct function functions[] = {
    {"upper", "t", 1, TYPE_TEXT, 0, run_upper, NULL, "upper(s)", "in upper case"},
    {"lower", "t", 1, TYPE_TEXT, 0, run_lower, NULL, "lower(s)", "in lower case"},
    {"trim", "t", 1, TYPE_TEXT, 0, run_trim, NULL, "trim(s)", "without white space at either end"},
    {"len", "v", 1, TYPE_NUMBER, 0, run_len, NULL, "len(x)",
     "the number of characters, elements or members"},
    {"text", "a", 1, TYPE_TEXT, 0, run_text, NULL, "text(x)", "the text that a value prints as"},
    {"strip_ansi", "t", 1, TYPE_TEXT, 0, run_strip_ansi, NULL, "strip_ansi(s)",
     "without colours and other terminal escapes"},
    {"substr", "tii", 2, TYPE_TEXT, 0, run_substr, NULL, "substr(s, start[, n])",
     "n characters from start, which counts from 0, or from the end if negative"},
    {"starts", "tt", 2, TYPE_BOOLEAN, 0, run_starts, NULL, "starts(s, prefix)",
     "whether s starts with the prefix"},
    {"ends", "tt", 2, TYPE_BOOLEAN, 0, run_ends, NULL, "ends(s, suffix)",
     "whether s ends with the suffix"},
    {"join", "vt", 2, TYPE_TEXT, GROWS, run_join, NULL, "join(list, separator)",
     "the elements' texts, with the separator between them"},
    {"url_decode", "t", 1, TYPE_TEXT, 0, run_url_decode, NULL, "url_decode(s)",
     "with %XX and + decoded"},
    {"route", "t", 1, TYPE_TEXT, GROWS, run_route, NULL, "route(s)",
     "a URL's path, with no query and with <*> for each id"},
    {"query", "tt", 2, TYPE_TEXT, 0, run_query, NULL, "query(s, name)",
     "a URL's first parameter of that name, decoded"},
    {"template", "t", 1, TYPE_TEXT, GROWS, run_template, NULL, "template(s)",
     "with <num>, <hex>, <uuid> and <ip> for numbers, hex ids, UUIDs and addresses"},
};

const struct function_family text_functions = {functions, COUNT_OF(functions)};
