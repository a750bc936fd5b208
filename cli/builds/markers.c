#include "cli/builds/markers.h"

#include "cli/logs/header.h"
#include "cli/values/cursor.h"
#include "cli/values/number.h"

static bool pass_to(struct slice *text, const char *sought) {
    const char *found = memmem(text->bytes, text->size, sought, strlen(sought));
    if (found)
        *text = slice_between(found + strlen(sought), slice_end(*text));
    return found;
}

static int64_t take_integer(struct slice *text) {
    struct number number = {0};
    number_read(take_while(text, ascii_is_digit), &number);
    return number.kind == NUMBER_INTEGER ? number.integer : 0;
}

static bool is_in_section_name(char c) {
    return ascii_is_word(c) || c == '.' || c == '-';
}

/* section_start:SECONDS:NAME, and likewise its end. */
static bool read_section(struct slice line, const char *word, struct slice *name, int64_t *nanos) {
    if (!pass_to(&line, word))
        return false;
    int64_t seconds = take_integer(&line);
    if (seconds == 0 || seconds > INT64_MAX / NANOS_PER_SECOND || !take_char(&line, ':'))
        return false;
    *nanos = seconds * NANOS_PER_SECOND;
    *name = take_while(&line, is_in_section_name);
    return name->size > 0;
}

struct marker marker_of(struct slice line, struct slice clean) {
    struct marker marker = {.name = clean};
    if (starts_in_form(clean, "##[group]Run ") || slice_equal(clean, SLICE("Post job cleanup."))) {
        slice_take(&marker.name, SLICE("##[group]"));
        return (struct marker){GITHUB, true, false, marker.name};
    }
    /* The others hide their markers behind a carriage return, which may have ended the line. */
    if (!slice_has(line, '\r') && !starts_in_form(clean, "section_") &&
        !starts_in_form(clean, "travis_"))
        return marker;
    marker.starts = read_section(line, "section_start:", &marker.name, &marker.start_nanos);
    marker.ends = read_section(line, "section_end:", &marker.ended_name, &marker.end_nanos);
    if (marker.starts || marker.ends) {
        marker.runner = GITLAB;
        return marker;
    }
    struct slice rest = line;
    marker.ends = pass_to(&rest, "travis_time:end:") && pass_to(&rest, "duration=");
    marker.end_nanos = marker.ends ? take_integer(&rest) : 0;
    marker.starts = pass_to(&rest, "travis_time:start:");
    marker.runner = marker.starts || marker.ends ? TRAVIS : NO_RUNNER;
    marker.name = slice_take(&clean, SLICE("$ ")) ? clean : slice_first(clean, 0);
    return marker;
}

bool marks_failure(struct slice clean) {
    struct header header;
    return header_by_layout(clean, AS_EXIT, ORDER_UNKNOWN, &header) && header.level;
}

bool marks_job(struct slice clean) {
    return slice_starts(clean, SLICE("Complete job name: "));
}
