#include "cli/logs/bare_line.h"

#include "cli/formats/syslog.h"
#include "cli/logs/envelopes.h"
#include "cli/logs/levels.h"
#include "cli/values/ansi.h"
#include "cli/values/cursor.h"
#include "core/base/hash.h"
#include "core/base/scan.h"

/* Unlike a map's, this is the same in every run, and so is what joins. */
static uint64_t add_to_hash(uint64_t hash, struct slice text) {
    return text.size > 0 ? 31 * hash + hash_stable(text) : hash;
}

static void note_envelope(struct bare_line *bare, const struct envelope *envelope) {
    bare->source = add_to_hash(add_to_hash(bare->source, envelope->name), envelope->stream);
    bare->is_stamped |= envelope->time.size > 0;
    bare->is_part |= envelope->is_part;
}

static void open_docker(struct recogniser *recogniser, struct bare_line *bare) {
    enum { NEARLY_FULL = 16000, MEMBERS = 3 };
    struct envelope envelope;
    recogniser->json->unwanted = 0;
    struct slice inside = json_scan_object(recogniser->json, bare->text)
                              ? envelope_of_docker(recogniser->json, &envelope, recogniser->arena)
                              : (struct slice){0};
    if (!inside.bytes)
        return;
    if (recogniser->json->member_count == MEMBERS && starts_in_form(envelope.time, "\"9999-"))
        bare->time = (struct slice){envelope.time.bytes + 1, envelope.time.size - 2};
    bare->text = inside;
    note_envelope(bare, &envelope);
    bare->mark = (uint32_t)add_to_hash(0, envelope.time) | 1;
    bare->is_short = inside.size < NEARLY_FULL;
}

static void note_syslog(struct bare_line *bare, const struct syslog_line *line) {
    bare->source =
        add_to_hash(add_to_hash(add_to_hash(bare->source, line->host), line->app), line->pid);
    bare->text = line->message;
    bare->is_stamped = true;
}

static bool starts_as_only_syslog_does(struct slice text) {
    return starts_in_form(text, "??? ?9 99:99:99 ") || starts_in_form(text, "<9");
}

/* Any program may write an ISO time, a word and a name with a colon. */
static bool is_surely_syslog(struct slice text, const struct syslog_line *line) {
    return line->pid.size > 0 || starts_as_only_syslog_does(text);
}

static void open_syslog(struct bare_line *bare, struct slice whole) {
    struct syslog_line line;
    struct slice text = bare->text;
    if (!(starts_as_only_syslog_does(text) || starts_in_form(text, "9999-99-99T")) ||
        !syslog_split(text, &line) || line.app.size == 0 || line.host.size == 0 ||
        !is_surely_syslog(text, &line) || level_word_is_shouted(line.host))
        return;
    note_syslog(bare, &line);
    if (text.bytes == whole.bytes && !slice_has(whole, '\r'))
        bare->time = line.time;
}

static bool may_start_envelope(struct slice text) {
    return envelope_may_lead(text) || starts_as_only_syslog_does(text);
}

static bool is_plainly_bare(struct slice text) {
    return scan.first_mark(text) == text.size && !may_start_envelope(text);
}

bool bare_line_after_github_stamp(struct slice line, struct bare_line *bare) {
    struct slice text = slice_after(line, strlen(GITHUB_STAMP));
    *bare = (struct bare_line){text, .is_stamped = true, .is_unmarked = true};
    return is_plainly_bare(text) &&
           !envelope_stamp_goes_on(slice_between(text.bytes - 1, slice_end(text)));
}

/* For the commonest envelopes, around a text that has no other and no colours. */
static bool open_usual(struct slice text, struct bare_line *bare) {
    struct syslog_line line;
    struct envelope stamp;
    if (envelope_take_stamp(&text, &stamp)) {
        if (stamp.time.bytes != bare->text.bytes || may_start_envelope(text))
            return false;
        *bare = (struct bare_line){text, .time = stamp.time};
        note_envelope(bare, &stamp);
    } else if (syslog_split_usual(text, &line) && is_surely_syslog(text, &line)) {
        note_syslog(bare, &line);
        bare->time = line.time;
    } else {
        return false;
    }
    struct slice whole = slice_between(bare->time.bytes, slice_end(bare->text));
    bare->is_unmarked = scan.first_mark(whole) == whole.size;
    return bare->is_unmarked ||
           !(slice_has(whole, '\033') || slice_has(whole, '\t') || slice_has(whole, '\r'));
}

static struct bare_line open_any(struct recogniser *recogniser, struct slice line) {
    enum { MOST_ENVELOPES = 4 };
    struct bare_line bare = {line};
    if (line_may_be_docker(line))
        open_docker(recogniser, &bare);
    if (starts_in_form(bare.text, "{"))
        return bare;
    bare.text = ansi_strip(bare.text, recogniser->arena);
    struct envelope envelope;
    for (int count = 0; count < MOST_ENVELOPES && envelope_take(&bare.text, &envelope); count++) {
        if (envelope.time.bytes == line.bytes)
            bare.time = envelope.time;
        note_envelope(&bare, &envelope);
    }
    /* As from docker logs -t and kubectl's --timestamps. */
    if (starts_in_form(bare.text, "9999-99-99T99:99:99.999999999Z ")) {
        bare.text = slice_after(bare.text, strlen("2026-10-10T13:55:36.123456789Z "));
        bare.is_stamped = true;
    }
    open_syslog(&bare, line);
    return bare;
}

struct bare_line bare_line_of(struct recogniser *recogniser, struct slice line) {
    struct bare_line bare = {line};
    if (open_usual(line, &bare))
        return bare;
    if (is_plainly_bare(line))
        return (struct bare_line){line, .is_unmarked = true};
    bare = open_any(recogniser, line);
    bare.is_unmarked = scan.first_mark(bare.text) == bare.text.size;
    return bare;
}

struct bare_line bare_line_take(struct recogniser *recogniser, struct slice *lines) {
    struct bare_line bare = bare_line_of(recogniser, take_until(lines, '\n'));
    if (!bare.is_part || lines->size == 0)
        return bare;
    struct buffer whole = {0};
    buffer_append(&whole, bare.text);
    for (struct bare_line part = bare; part.is_part && lines->size > 0;) {
        struct slice rest = *lines;
        struct bare_line next = bare_line_of(recogniser, take_until(&rest, '\n'));
        if (part.is_short && part.mark != next.mark)
            break;
        buffer_append(&whole, next.text);
        part = next;
        *lines = rest;
    }
    bare.text = arena_copy(recogniser->arena, buffer_slice(&whole));
    buffer_release(&whole);
    return bare;
}

/* GitHub's stamp, with the zeros of its seven decimals trimmed. Programs write three, six or nine.
 */
static bool take_short_stamp(struct slice *line) {
    struct slice rest = slice_after(*line, strlen("2026-10-10T13:55:36."));
    bool is_one = starts_in_form(*line, "9999-99-99T99:99:99.") &&
                  take_while(&rest, ascii_is_digit).size % 3 != 0 && slice_take(&rest, SLICE("Z "));
    if (is_one)
        *line = rest;
    return is_one;
}

/* gh spells ESC out as ^[ when it writes a job's log to a pipe. */
static struct slice without_spelled_colours(struct slice line, struct arena *arena) {
    if (!slice_has(line, '^'))
        return line;
    char *bytes = arena_allocate(arena, line.size);
    size_t size = 0;
    for (size_t at = 0; at < line.size; at++) {
        struct slice rest = slice_after(line, at);
        bool is_escape = starts_in_form(rest, "^[[9") || starts_in_form(rest, "^[[m");
        bytes[size++] = (char)(is_escape ? '\033' : line.bytes[at]);
        at += is_escape;
    }
    return ansi_strip((struct slice){bytes, size}, arena);
}

struct slice line_clean(struct slice line, struct arena *arena) {
    line = ansi_strip(line, arena);
    struct slice inside = line;
    struct envelope envelope;
    bool is_stamped = envelope_take(&inside, &envelope)
                          ? envelope.time.size > 0 && envelope.stream.size == 0
                          : take_short_stamp(&inside);
    return ansi_last_draft(is_stamped ? without_spelled_colours(inside, arena) : line);
}
