/* The commonest lines are read by short cuts, and any other through its layers. */
#include "cli/logs/recogniser.h"

#include "cli/logs/access_header.h"
#include "cli/logs/bare_line.h"
#include "cli/logs/diagnostic.h"
#include "cli/logs/header.h"
#include "cli/logs/iso_header.h"
#include "cli/logs/known_times.h"
#include "cli/logs/layers.h"
#include "cli/values/ansi.h"
#include "core/base/scan.h"

/* Lines with no envelope follow the message as they stand, and need no copy. */
static bool are_bare(struct recogniser *recogniser, struct slice lines) {
    while (lines.size > 0) {
        struct slice line = take_until(&lines, '\n');
        if (!starts_in_form(line, "\tat ") && bare_line_of(recogniser, line).text.size != line.size)
            return false;
    }
    return true;
}

static void add_lines_to_message(struct recogniser *recogniser, struct slice lines,
                                 struct entry *entry) {
    size_t known = entry->message.size;
    if (slice_end(entry->message) + 1 == lines.bytes && are_bare(recogniser, lines)) {
        entry->message.size += 1 + lines.size;
    } else {
        struct buffer message = {0};
        buffer_append(&message, entry->message);
        while (lines.size > 0) {
            buffer_push(&message, '\n');
            buffer_append(&message, bare_line_take(recogniser, &lines).text);
        }
        entry->message = arena_copy(recogniser->arena, buffer_slice(&message));
        buffer_release(&message);
    }
    while (entry->message.size > known && slice_ends(entry->message, SLICE("\n")))
        entry->message.size--;
    entry->message_is_fields &= entry->message.size == known;
}

static void read_lines(struct recogniser *recogniser, struct slice text, unsigned parts,
                       struct entry *entry) {
    struct slice first = take_until(&(struct slice){text.bytes, text.size}, '\n');
    struct bare_line bare = bare_line_take(recogniser, &text);
    layer_read_line(&(struct layer){recogniser, parts, entry}, first);
    if (bare.is_part) {
        entry->level = LEVEL_NONE;
        layer_read_inside(&(struct layer){recogniser, parts, entry}, bare.text);
    }
    struct header second;
    /* java.util.logging has the level on its second line. */
    struct slice next =
        entry->level ? empty_slice
                     : bare_line_take(recogniser, &(struct slice){text.bytes, text.size}).text;
    if (ascii_is_upper(byte_at(next, 1)) && header_by_layout(next, AS_TAG, ORDER_UNKNOWN, &second))
        entry->level = second.level;
    if (recogniser->fields && !recogniser->only_structured && text.size > 0) {
        struct slice arrow =
            ascii_trim(bare_line_take(recogniser, &(struct slice){text.bytes, text.size}).text);
        entry->field_sources +=
            starts_in_form(arrow, "--> ") && diagnostic_add_fields(recogniser->fields, arrow);
    }
    if (parts & PART_MESSAGE)
        add_lines_to_message(recogniser, text, entry);
}

static bool read_usual_iso(struct layer *layer, struct slice text) {
    struct entry *entry = layer->entry;
    if (layer->parts & PART_REST || layer->recogniser->fields ||
        !iso_header_read(layer->recogniser, text, layer->parts, entry))
        return false;
    struct slice rest = entry->message;
    bool is_printable = scan.first_unprintable(rest) == rest.size;
    struct slice first = is_printable ? rest : take_until(&rest, '\n');
    if (!is_printable && slice_has(first, '\r'))
        return false;
    if (!(layer->parts & PART_MESSAGE))
        return true;
    entry->message =
        header_pass_end(is_printable ? first : ansi_strip(first, layer->recogniser->arena));
    if (slice_end(first) < slice_end(text))
        add_lines_to_message(layer->recogniser, rest, entry);
    return true;
}

/* With no control byte, such a line has no envelope and is of no other format. */
static bool read_usual_access(struct layer *layer, struct slice text) {
    struct slice time = access_header_after_client(text);
    if (time.size == 0)
        return false;
    if (layer_wants_only_time(layer))
        return access_header_read_time(layer->recogniser, time, layer->entry);
    *layer->entry = (struct entry){0};
    return scan.first_unprintable(text) == text.size && layer_read_clf(layer, text);
}

/* Likewise. Whether a word is a host or a level is left to read_syslog. */
static bool read_usual_syslog(struct layer *layer, struct slice text) {
    struct syslog_line line;
    bool wants_time = layer_wants_only_time(layer);
    bool fits = wants_time ? syslog_split_time(text, &line)
                           : syslog_split_usual(text, &line) &&
                                 (line.pid.size > 0 || !level_of_word(line.host));
    if (!fits || !layer->is_printable)
        return false;
    *layer->entry = (struct entry){0};
    if (wants_time)
        entry_read_time(layer->recogniser, line.time, layer->entry);
    else
        layer_adopt_syslog(layer, &line);
    return true;
}

void entry_read(struct recogniser *recogniser, struct slice text, unsigned parts,
                struct entry *entry) {
    struct layer *layer = &(struct layer){recogniser, parts, entry};
    if (read_usual_iso(layer, text) || read_usual_access(layer, text))
        return;
    /* An object's scanner finds its marks by itself. */
    if (starts_in_form(text, "{\"") && !slice_has(text, '\n')) {
        layer_read_line(layer, text);
        return;
    }
    size_t indent = starts_in_form(text, "\t");
    size_t mark = indent + scan.first_mark(slice_after(text, indent));
    layer->is_unmarked = mark == text.size;
    layer->is_printable =
        layer->is_unmarked || mark + scan.first_unprintable(slice_after(text, mark)) == text.size;
    if (read_usual_syslog(layer, text))
        return;
    if (layer_wants_only_time(layer) && layer->is_unmarked && is_sentence(text)) {
        *entry = (struct entry){.message = text};
        return;
    }
    /* One JSON value may be laid out on many lines. */
    const char *end =
        layer->is_printable ? NULL : memchr(text.bytes + mark, '\n', text.size - mark);
    if (!end || (text.bytes[0] == '{' && end[-1] != '}' && slice_ends(text, SLICE("}"))))
        layer_read_line(layer, text);
    else
        read_lines(recogniser, text, parts, entry);
}
