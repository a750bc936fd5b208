#include "cli/logs/envelopes.h"

#include "cli/logs/access_header.h"
#include "cli/logs/levels.h"
#include "cli/values/cursor.h"
#include "core/base/scan.h"

ALWAYS_INLINE glance_test name_bytes(glance seen) {
    return glance_alphanumeric(seen) | glance_between(seen, '-', '/') | glance_among(seen, "_@");
}

ALWAYS_INLINE glance_test stamp_bytes(glance seen) {
    return glance_between(seen, '0', ':') | glance_among(seen, "-.TZ+");
}

static bool starts_as_cri(struct slice rest) {
    return (slice_starts(rest, SLICE(" stdout ")) || slice_starts(rest, SLICE(" stderr "))) &&
           ascii_is_one_of(byte_at(rest, 8), "FP") && (rest.size == 9 || rest.bytes[9] == ' ');
}

static bool starts_as_gitlab(struct slice rest) {
    return starts_in_form(rest, " 99") && ascii_is_one_of(byte_at(rest, 3), "OE") &&
           (rest.size == 4 || ascii_is_one_of(rest.bytes[4], " +"));
}

bool envelope_stamp_goes_on(struct slice rest) {
    return starts_as_cri(rest) || starts_as_gitlab(rest);
}

/* A time alone is a program's own, unless it has the seven decimals of GitHub's runner. */
bool envelope_take_stamp(struct slice *text, struct envelope *envelope) {
    struct slice rest = *text;
    slice_take(&rest, SLICE("\xef\xbb\xbf"));
    if (!starts_in_form(rest, "9999-99-99T99:99:99"))
        return false;
    struct slice time = rest;
    rest = slice_after(rest, strlen("2026-10-10T13:55:36"));
    time = slice_between(time.bytes, slice_end(take_run(&rest, stamp_bytes)));
    struct envelope found = {empty_slice, empty_slice, time};
    size_t end = 1;
    if (starts_as_cri(rest)) {
        found.stream = (struct slice){rest.bytes + 1, strlen("stdout")};
        found.is_part = rest.bytes[8] == 'P';
        end = strlen(" stdout F ");
    } else if (starts_as_gitlab(rest)) {
        end = strlen(" 01O ");
    } else if (time.size != strlen("2026-10-10T13:55:36.1234567Z") ||
               !slice_ends(time, SLICE("Z")) || (rest.size > 0 && rest.bytes[0] != ' ')) {
        return false;
    }
    *envelope = found;
    *text = slice_after(rest, end);
    return true;
}

/* gh run view --log: a job and a step, each before a tab. */
static bool take_job(struct slice *text, struct envelope *envelope) {
    struct slice rest = *text;
    struct slice job = take_until(&rest, '\t');
    take_until(&rest, '\t');
    if (!envelope_take_stamp(&rest, envelope) || access_header_is_in(job))
        return false;
    envelope->name = job;
    *text = rest;
    return true;
}

/* A deployment's pod ends in two hashes, of which the last has five characters and no vowel. */
static bool is_pod(struct slice name) {
    const char *dash = slice_end(name) - size_min(name.size, strlen("-x7k2p"));
    if (!ascii_is_lower(name.bytes[0]) || *dash != '-' ||
        !slice_has(slice_between(name.bytes, dash), '-'))
        return false;
    while (++dash < slice_end(name))
        if (!ascii_is_one_of(*dash, "bcdfghjklmnpqrstvwxz2456789"))
            return false;
    return true;
}

static bool take_source(struct slice *text, struct envelope *envelope) {
    struct slice rest = *text;
    bool is_bracketed = slice_take(&rest, SLICE("[pod/"));
    struct slice name = take_run(&rest, name_bytes);
    if (name.size == 0)
        return false;
    bool is_group = name.bytes[0] == '/';
    bool ends = false;
    if (is_bracketed) {
        ends = take_char(&rest, ']');
    } else if ((is_group || is_pod(name)) && take_char(&rest, ' ')) {
        /* CloudWatch's group and stream, or stern's pod and container. */
        struct slice second = take_run(&rest, name_bytes);
        rest = slice_after(rest, is_group ? scan.nth_byte(rest, ' ', 0) : 0);
        name = slice_between(name.bytes, rest.bytes);
        ends = is_group ? starts_in_form(rest, " 9999-99-99T")
                        : ascii_is_lower(byte_at(second, 0)) && !level_word_is_plain(second);
    } else {
        /* A compiler quotes its source so, behind the number of the line. */
        ends = take_blanks(&rest) && take_char(&rest, '|') && !level_word_is_plain(name) &&
               count_while(name, ascii_is_digit) < name.size;
    }
    if (!ends || (!take_char(&rest, ' ') && rest.size > 0))
        return false;
    *envelope = (struct envelope){name, empty_slice, empty_slice};
    *text = rest;
    return true;
}

ALWAYS_INLINE glance_test word_bytes(glance seen) {
    return (glance_test)(seen > ' ');
}

bool envelope_may_lead(struct slice text) {
    enum { LONGEST_NAME = 256 };
    char first = byte_at(text, 0);
    if (first == '/' || first == '@' || first == '\xef' || starts_in_form(text, "[pod/") ||
        starts_in_form(text, "9999-99-99T"))
        return true;
    struct slice word = take_run_up_to(&text, word_bytes, LONGEST_NAME);
    return word.size > 0 && take_blanks(&text) && (starts_in_form(text, "|") || is_pod(word));
}

bool envelope_take(struct slice *text, struct envelope *envelope) {
    if (envelope_may_lead(*text)) {
        if (envelope_take_stamp(text, envelope) || take_source(text, envelope))
            return true;
        *envelope = (struct envelope){empty_slice, empty_slice, empty_slice};
        if (slice_take(text, SLICE("@cee: ")))
            return true;
    }
    return !starts_in_form(*text, "\t") && slice_has(*text, '\t') && take_job(text, envelope);
}

struct slice envelope_of_docker(const struct json_scanner *json, struct envelope *envelope,
                                struct arena *arena) {
    struct slice line = {0};
    *envelope = (struct envelope){empty_slice, empty_slice, empty_slice};
    for (size_t i = 0; i < json->member_count; i++) {
        struct json_member member = json->members[i];
        if (slice_equal(member.name, SLICE("stream")))
            envelope->stream = member.value;
        if (slice_equal(member.name, SLICE("time")))
            envelope->time = member.value;
        if (slice_equal(member.name, SLICE("log")) && member.value.bytes[0] == '"')
            line = (struct slice){member.value.bytes + 1, member.value.size - 2};
    }
    if (envelope->stream.size == 0 || !line.bytes)
        return (struct slice){0};
    line = json_unescape(line, arena);
    envelope->is_part = !slice_ends(line, SLICE("\n"));
    line.size -= !envelope->is_part;
    line.size -= slice_ends(line, SLICE("\r"));
    return line;
}
