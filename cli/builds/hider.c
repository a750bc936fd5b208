#include "cli/builds/hider.h"

#include <stdlib.h>

#include "cli/builds/secrets.h"
#include "cli/logs/name_words.h"
#include "cli/values/ansi.h"
#include "cli/values/cursor.h"
#include "cli/values/json_text.h"

/* How many strings of JSON a text is within. */
enum { DEEPEST = 8 };

static bool is_same(struct slice a, struct slice b) {
    return a.bytes == b.bytes && a.size == b.size;
}

static void find_text(struct slice text, struct slice sought, bool stands_alone,
                      struct secrets *found) {
    for (const char *at = text.bytes;
         (at = memmem(at, (size_t)(slice_end(text) - at), sought.bytes, sought.size)); at++)
        if (!stands_alone ||
            ((at == text.bytes || !ascii_is_word(at[-1])) &&
             !ascii_is_word(byte_at(text, (size_t)(at - text.bytes) + sought.size))))
            secrets_add(found, (struct slice){at, sought.size});
}

static int compare_places(const void *a, const void *b) {
    const char *left = ((const struct slice *)a)->bytes;
    const char *right = ((const struct slice *)b)->bytes;
    return (left > right) - (left < right);
}

static struct secrets find_all(const struct hider *hider, struct slice text, size_t depth) {
    struct frame *frame = hider->frame;
    struct secrets found = {frame->arena};
    secrets_find(text, &found);
    if (hider->is_in_key)
        secrets_find_key_body(text, depth == 0 || slice_ends(text, SLICE("\n")), &found);
    struct dictionary_walk walk = {text};
    for (struct slice one; hider->constants && literals_next(hider->constants, &walk, &one);)
        secrets_add(&found, one);
    for (size_t i = 0; i < hider->text_count; i++)
        find_text(text, hider->texts[i], false, &found);
    for (size_t i = 0; i < hider->cell_count; i++)
        find_text(text, hider->cells[i], true, &found);
    for (size_t i = 0; i < hider->regex_count; i++) {
        matcher_start(&frame->matcher, hider->regexes[i], text);
        for (struct slice match;
             matcher_next(&frame->matcher) && matcher_group(&frame->matcher, 0, &match);)
            secrets_add(&found, match);
        frame_check_matcher(frame);
    }
    return found;
}

static struct slice hide_in_plain(const struct hider *hider, struct slice text, size_t depth) {
    struct secrets found = find_all(hider, text, depth);
    if (found.count == 0)
        return text;
    qsort(found.each, found.count, sizeof *found.each, compare_places);
    struct buffer *out = &hider->frame->scratch;
    size_t mark = out->size;
    const char *at = text.bytes;
    for (const struct slice *secret = found.each; secret < found.each + found.count; secret++) {
        if (secret->bytes > at || secret == found.each) {
            buffer_append(out, slice_between(at, secret->bytes));
            buffer_append(out, SLICE(REDACTED));
        }
        if (slice_end(*secret) > at)
            at = slice_end(*secret);
    }
    buffer_append(out, slice_between(at, slice_end(text)));
    return frame_take(hider->frame, mark);
}

/* A colour may stand within a secret, so a line that has one loses its colours. */
static struct slice hide_in_coloured(const struct hider *hider, struct slice text, size_t depth) {
    struct slice bare = ansi_strip(text, hider->frame->arena);
    struct slice hidden = hide_in_plain(hider, bare, depth);
    return is_same(bare, text) || !is_same(hidden, bare) ? hidden
                                                         : hide_in_plain(hider, text, depth);
}

/* Builds a text of another one and some replacements, which come in order. */
struct splicer {
    struct slice text;
    const char *done;
    struct buffer made;
};

static void splice(struct splicer *splicer, struct slice old, struct slice new) {
    if (is_same(old, new))
        return;
    buffer_append(&splicer->made, slice_between(splicer->done, old.bytes));
    buffer_append(&splicer->made, new);
    splicer->done = slice_end(old);
}

static struct slice splicer_end(struct splicer *splicer, struct arena *arena) {
    if (!splicer->made.bytes)
        return splicer->text;
    buffer_append(&splicer->made, slice_between(splicer->done, slice_end(splicer->text)));
    struct slice made = arena_copy(arena, buffer_slice(&splicer->made));
    buffer_release(&splicer->made);
    return made;
}

static struct slice hide_in_text(const struct hider *hider, struct slice text, size_t depth);

static struct slice hide_in_scalar(const struct hider *hider, struct slice json, bool is_secret,
                                   size_t depth) {
    struct frame *frame = hider->frame;
    struct slice text =
        json.bytes[0] == '"'
            ? json_unescape((struct slice){json.bytes + 1, json.size - 2}, frame->arena)
            : json;
    struct slice hidden = is_secret && !value_is_placeholder(text)
                              ? SLICE(REDACTED)
                              : hide_in_text(hider, text, depth + 1);
    if (is_same(hidden, text))
        return json;
    size_t mark = frame->scratch.size;
    json_write_string(&frame->scratch, arena_copy(frame->arena, hidden));
    return frame_take(frame, mark);
}

static struct slice hide_in_json(const struct hider *hider, struct slice json, bool is_secret,
                                 size_t depth) {
    if (json.bytes[0] != '{' && json.bytes[0] != '[')
        return hide_in_scalar(hider, json, is_secret, depth);
    struct splicer splicer = {json, json.bytes};
    struct slice rest = json;
    for (struct slice element; json.bytes[0] == '[' && json_next_element(&rest, &element);)
        splice(&splicer, element, hide_in_json(hider, element, is_secret, depth));
    bool is_named_secret = false; /* as in {"name": "API_KEY", "value": ...} */
    for (struct json_member member; json.bytes[0] == '{' && json_next_member(&rest, &member);) {
        struct slice quoted = {member.name.bytes - 1, member.name.size + 2};
        struct slice name = json_unescape(member.name, hider->frame->arena);
        bool hides =
            member.value.bytes[0] != '{' &&
            ((name_is_of_secret(name) && !name_ends_in(name, "sig signature")) ||
             ((is_named_secret || is_secret) && ascii_equal_caseless(name, SLICE("value"))));
        is_named_secret |= name_ends_in(name, "name key") && member.value.bytes[0] == '"' &&
                           name_is_of_secret(member.value);
        splice(&splicer, quoted, hide_in_scalar(hider, quoted, false, depth));
        splice(&splicer, member.value,
               hide_in_json(hider, member.value,
                            hides || (member.value.bytes[0] == '{' && name_is_of_secret(name)),
                            depth));
    }
    return splicer_end(&splicer, hider->frame->arena);
}

/* Where the JSON that ends a text starts, or the text's size. */
static size_t json_offset(struct frame *frame, struct slice text) {
    frame->json.unwanted = 0;
    if (!slice_ends(text, SLICE("}")) && !slice_ends(text, SLICE("]")) &&
        !slice_ends(text, SLICE("\"")))
        return text.size;
    if (!ascii_is_one_of(text.bytes[0], "[\""))
        return slice_ends(text, SLICE("}")) ? json_scan_trailing_object(&frame->json, text)
                                            : text.size;
    return json_scan(&frame->json, text) ? 0 : json_scan_trailing_object(&frame->json, text);
}

static struct slice hide_in_part(const struct hider *hider, struct slice text, size_t depth,
                                 bool *has_json) {
    struct slice trimmed = ascii_trim(text);
    struct slice json =
        slice_after(trimmed, depth < DEEPEST ? json_offset(hider->frame, trimmed) : trimmed.size);
    *has_json = json.size > 0;
    if (!*has_json)
        return text;
    struct splicer splicer = {text, text.bytes};
    struct slice lead = slice_between(text.bytes, json.bytes);
    splice(&splicer, lead, hide_in_text(hider, lead, DEEPEST));
    splice(&splicer, json, hide_in_json(hider, json, false, depth));
    return splicer_end(&splicer, hider->frame->arena);
}

static struct slice hide_in_text(const struct hider *hider, struct slice text, size_t depth) {
    bool has_json = false;
    struct slice hidden = hide_in_part(hider, text, depth, &has_json);
    if (has_json)
        return hidden;
    if (!slice_has(text, '\n') || !slice_has(text, '{'))
        return hide_in_coloured(hider, text, depth);
    /* An entry of a container's log has an object on each line. */
    struct splicer splicer = {text, text.bytes};
    struct hider own = *hider;
    for (struct slice rest = text; rest.size > 0;) {
        struct slice line = take_until(&rest, '\n');
        splice(&splicer, line, hide_in_text(&own, line, depth));
        own.is_in_key = private_key_is_open(line, own.is_in_key);
    }
    return splicer_end(&splicer, hider->frame->arena);
}

struct slice hider_hide(const struct hider *hider, struct slice text) {
    bool has_own = hider->constants ||
                   hider->text_count + hider->cell_count + hider->regex_count > 0 ||
                   hider->is_in_key;
    /* To walk JSON takes long, and plain text is searched only once either way. */
    return has_own || !slice_has(text, '{') || secrets_may_be_in(text)
               ? hide_in_text(hider, text, 0)
               : text;
}

struct slice hider_hide_in_json(const struct hider *hider, struct slice json, bool is_secret) {
    return hide_in_json(hider, json, is_secret, 0);
}
