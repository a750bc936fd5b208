#include "cli/formats/clf.h"

#include "cli/formats/escapes.h"
#include "cli/formats/quoted.h"
#include "cli/values/address.h"
#include "cli/values/cursor.h"

ALWAYS_INLINE void add_part(struct field_writer *fields, struct slice name, struct slice part,
                            bool escaped) {
    if (!wanted_has(fields->wanted, name))
        return;
    if (slice_equal(part, SLICE("-")))
        fields_add(fields, name, SPELLED_JSON, SLICE("null"));
    else
        fields_add(fields, name, SPELLED_TEXT,
                   escaped ? escapes_decode(part, fields->arena) : part);
}

static bool is_digits(struct slice text) {
    for (size_t i = 0; i < text.size; i++)
        if (!ascii_is_digit(text.bytes[i]))
            return false;
    return text.size > 0;
}

/* A path may hold spaces, and HTTP/0.9 has no protocol. What is no request gives no fields. */
static void add_request(struct field_writer *fields, struct slice request) {
    if (!wanted_has(fields->wanted, SLICE("path")) &&
        !wanted_has(fields->wanted, SLICE("method")) &&
        !wanted_has(fields->wanted, SLICE("protocol")))
        return;
    struct slice method = take_until(&request, ' ');
    if (request.size == 0 || method.size == 0 || !ascii_is_letter(method.bytes[0]))
        return;
    const char *space = memrchr(request.bytes, ' ', request.size);
    struct slice protocol = space ? slice_between(space + 1, slice_end(request)) : empty_slice;
    bool has_protocol = slice_starts(protocol, SLICE("HTTP/"));
    add_part(fields, SLICE("method"), method, false);
    add_part(fields, SLICE("path"), has_protocol ? slice_between(request.bytes, space) : request,
             true);
    if (has_protocol)
        add_part(fields, SLICE("protocol"), protocol, false);
}

/* How many of the first sixteen bytes are digits or dots, from the first on. */
ALWAYS_INLINE size_t count_ipv4_bytes(struct slice text) {
    size_t counts[2];
#pragma GCC unroll 2
    for (size_t i = 0; i < 2; i++) {
        uint64_t word = le64toh(word_at(text.bytes + 8 * i));
        uint64_t others =
            ascii_at_least(word ^ '0' * EACH_BYTE, 10) & ascii_at_least(word ^ '.' * EACH_BYTE, 1);
        counts[i] = others ? (size_t)__builtin_ctzll(others) / 8 : 8;
    }
    return size_min(counts[0] + (counts[0] == 8 ? counts[1] : 0), text.size);
}

static bool is_host_byte(char c) {
    return ascii_is_word(c) || c == '.' || c == '-';
}

/* An address or a host's name, without its port or brackets. Empty if it is neither. */
static struct slice client_in(struct slice word) {
    struct address address;
    struct slice host = slice_first(word, count_while(word, is_host_byte));
    struct slice rest = slice_after(word, host.size);
    if (rest.size == 0 || slice_equal(word, SLICE("unix:")) ||
        address_read(take_until(&(struct slice){word.bytes, word.size}, '%'), &address))
        return word;
    if (host.size == 0 && take_char(&rest, '['))
        host = take_until(&rest, ']');
    return slice_first(host,
                       rest.size == 0 || (take_char(&rest, ':') && is_digits(rest)) ? SIZE_MAX : 0);
}

/* The words before the time. The client stands before the identity, which is nearly always "-".
 * Before it may be a virtual host or any prefix, and proxies make it a list that starts with the
 * client's own address. */
static bool split_client(struct slice words, struct clf_line *line) {
    if (words.size == 0)
        return false;
    line->ip = slice_first(words, count_ipv4_bytes(words));
    line->user = slice_after(words, line->ip.size);
    if (line->ip.size > 0 && slice_take(&line->user, SLICE(" - ")))
        return true;
    const char *identity = memmem(words.bytes, words.size, " - ", 3);
    struct slice rest = words;
    if (identity) {
        words = slice_between(words.bytes, identity);
        line->user = slice_between(identity + 3, slice_end(rest));
    } else {
        while (slice_ends(take_until(&rest, ' '), SLICE(",")))
            continue;
        words = slice_between(words.bytes, rest.bytes - 1);
        take_until(&rest, ' ');
        line->user = rest;
    }
    const char *space = memrchr(words.bytes, ' ', words.size);
    while (space && space > words.bytes && space[-1] == ',')
        space = memrchr(words.bytes, ' ', (size_t)(space - words.bytes));
    if (space)
        words = slice_between(space + 1, slice_end(words));
    line->ip = client_in(take_until(&words, ','));
    bool is_sure = identity && address_read(line->ip, &(struct address){0});
    return line->ip.size > 0 && line->user.size > 0 && (is_sure || !slice_has(line->user, ' '));
}

/* Takes the words and the time, up to the request's quote. A user's name may hold brackets. */
static bool take_lead(struct slice *text, struct clf_line *line) {
    size_t end = scan.nth_byte(*text, ']', 0);
    while (end < text->size && !slice_starts(slice_after(*text, end), SLICE("] \"")))
        end += 1 + scan.nth_byte(slice_after(*text, end + 1), ']', 0);
    const char *opening = end < text->size ? memrchr(text->bytes, '[', end) : NULL;
    if (!opening || opening == text->bytes || opening[-1] != ' ')
        return false;
    struct slice words = slice_between(text->bytes, opening - 1);
    line->time = slice_between(opening + 1, text->bytes + end);
    *text = slice_after(*text, end + 2);
    return split_client(slice_after(words, slice_span_of(words, '\0')), line);
}

static bool precedes_status(struct slice rest) {
    return starts_in_form(rest, " 9") || starts_in_form(rest, " - ");
}

static bool leaves_pairs(struct slice rest) {
    if (rest.size == 0 || starts_in_form(rest, " \""))
        return true;
    size_t quotes = 0;
    for (size_t at = 0; at < rest.size; at += rest.bytes[at] == '\\' ? 2 : 1)
        quotes += rest.bytes[at] == '"';
    return rest.bytes[0] == ' ' && quotes % 2 == 0;
}

/* Some servers do not escape a quote, so the closing one is known by what follows it. */
ALWAYS_INLINE bool take_quoted(struct slice *text, bool (*fits_after)(struct slice),
                               struct slice *inside) {
    const char *begin = text->bytes + 1;
    for (struct slice rest = *text; quoted_take(&rest, inside);
         rest = slice_between(rest.bytes - 1, slice_end(rest))) {
        if (fits_after(rest)) {
            *inside = slice_between(begin, rest.bytes - 1);
            *text = rest;
            return true;
        }
    }
    return false;
}

/* False if it is there and broken. */
static bool take_optional(struct slice *text, struct slice *part) {
    if (starts_in_form(*text, "\""))
        return take_quoted(text, leaves_pairs, part) && (take_char(text, ' ') || text->size == 0);
    if (starts_in_form(*text, "- \"") || slice_equal(*text, SLICE("-")) ||
        slice_equal(*text, SLICE("- -")))
        *part = take_until(text, ' ');
    return true;
}

/* Digits or a dash, and any space after that. */
ALWAYS_INLINE bool take_count(struct slice *text, struct slice *count) {
    size_t size = size_min(ascii_leading_digits(text->bytes), text->size);
    if (size > 0 && size < text->size && text->bytes[size] == ' ') {
        *count = slice_first(*text, size);
        *text = slice_after(*text, size + 1);
        return true;
    }
    *count = take_until(text, ' ');
    return is_digits(*count) || slice_equal(*count, SLICE("-"));
}

/* The status and the bytes, after the request's closing quote. */
ALWAYS_INLINE bool take_counts(struct slice *text, struct clf_line *line) {
    take_char(text, ' ');
    return take_count(text, &line->status) && take_count(text, &line->bytes);
}

/* Most lines have six quotes, of which the last ends the line, and nothing escaped. One scan then
 * finds all the parts. False says nothing of the line. */
static bool split_combined(struct slice text, struct clf_line *line) {
    enum { LONGEST = 1 << 10, QUOTES = 6, TIME_SIZE = sizeof "14/Mar/2026:09:00:00 +0000" - 1 };
    uint32_t quotes[LONGEST + MARK_SLACK];
    if (text.size > LONGEST || !slice_ends(text, SLICE("\"")))
        return false;
    scan.marks(text, quotes);
#pragma GCC unroll 6
    for (size_t i = 0; i < QUOTES; i++)
        if (quotes[i] == text.size || text.bytes[quotes[i]] != '"')
            return false;
    struct slice lead = slice_first(text, quotes[0]);
    struct slice counts = slice_after(slice_first(text, quotes[2]), quotes[1] + 1);
    if (quotes[5] + 1 != text.size || quotes[4] != quotes[3] + 2 ||
        text.bytes[quotes[3] + 1] != ' ' || lead.size < TIME_SIZE + 4 ||
        !slice_ends(lead, SLICE("] ")) || !precedes_status(counts))
        return false;
    struct slice words = slice_first(lead, lead.size - TIME_SIZE - 4);
    line->time = (struct slice){slice_end(words) + 2, TIME_SIZE};
    line->request = slice_between(text.bytes + quotes[0] + 1, text.bytes + quotes[1]);
    line->referer = slice_between(text.bytes + quotes[2] + 1, text.bytes + quotes[3]);
    line->agent = slice_between(text.bytes + quotes[4] + 1, text.bytes + quotes[5]);
    return memcmp(slice_end(words), " [", 2) == 0 && !slice_has(line->time, '[') &&
           slice_ends(counts, SLICE(" ")) && take_counts(&counts, line) && counts.size == 0 &&
           split_client(words, line);
}

bool clf_split(struct slice text, struct clf_line *line) {
    text = ascii_trim(text);
    if (split_combined(text, line))
        return true;
    line->referer = line->agent = (struct slice){0};
    return take_lead(&text, line) && take_quoted(&text, precedes_status, &line->request) &&
           take_counts(&text, line) && take_optional(&text, &line->referer) &&
           (!line->referer.bytes || take_optional(&text, &line->agent));
}

void clf_add_fields(const struct clf_line *line, struct field_writer *fields) {
    add_part(fields, SLICE("ip"), line->ip, false);
    add_part(fields, SLICE("user"), line->user, true);
    add_part(fields, SLICE("time"), line->time, false);
    add_request(fields, line->request);
    if (line->status.bytes[0] == '-')
        add_part(fields, SLICE("status"), line->status, false);
    else
        fields_add(fields, SLICE("status"), SPELLED_NUMBER, line->status);
    fields_add(fields, SLICE("bytes"), SPELLED_NUMBER,
               line->bytes.bytes[0] == '-' ? SLICE("0") : line->bytes);
    if (line->referer.bytes)
        add_part(fields, SLICE("referer"), line->referer, true);
    if (line->agent.bytes)
        add_part(fields, SLICE("agent"), line->agent, true);
}
