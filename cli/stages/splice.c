#include "cli/stages/splice.h"

#include "cli/formats/logfmt.h"
#include "cli/formats/logfmt_walk.h"
#include "cli/lang/paths.h"
#include "cli/values/cursor.h"
#include "cli/values/json_text.h"
#include "core/base/scan.h"
#include "core/base/short_key.h"

size_t splice_names_in_key(struct path path, struct slice key) {
    for (size_t names = 1; names <= path_names(path); names++)
        if (slice_equal(path_flat_key(path, names), key))
            return names;
    return 0;
}

static struct splice splice_after(struct splice splice, size_t steps) {
    splice.path = path_after(splice.path, steps);
    return splice;
}

/* A member or an element, and how many of the path's steps lead to it. */
struct item_walk {
    struct slice rest;
    int64_t index, sought_index;
    const char *begin;
    struct slice value;
    size_t steps;
};

static struct item_walk start_walk(struct slice json, struct path path) {
    struct item_walk walk = {.rest = json,
                             .index = -1,
                             .sought_index =
                                 path.steps[0].is_index ? path.steps[0].index : INT64_MAX};
    if (json.bytes[0] == '[' && walk.sought_index < 0)
        for (struct slice element; json_next_element(&json, &element);)
            walk.sought_index++;
    return walk;
}

static bool next_item(struct item_walk *walk, struct slice json, struct splice splice) {
    struct json_member member;
    walk->index++;
    if (json.bytes[0] == '[' && json_next_element(&walk->rest, &walk->value)) {
        walk->begin = walk->value.bytes;
        walk->steps = walk->index == walk->sought_index;
        return true;
    }
    if (json.bytes[0] != '{' || !json_next_member(&walk->rest, &member))
        return false;
    walk->begin = member.name.bytes - 1;
    walk->value = member.value;
    walk->steps = splice_names_in_key(splice.path, json_unescape(member.name, splice.arena));
    return true;
}

/* A search for the path's first name takes far less time than a walk. */
static bool surely_lacks(struct slice json, struct path path) {
    struct slice name = path.steps[0].name;
    char opened[SHORT_KEY_SIZE] = "\"";
    if (json.bytes[0] != '{' || path.steps[0].is_index || name.size >= sizeof opened ||
        slice_has(json, '\\'))
        return false;
    memcpy(opened + 1, name.bytes, name.size);
    struct slice sought = {opened, name.size + 1};
    for (size_t at; (at = scan.find_text(json, sought)) < json.size;
         json = slice_after(json, at + 1))
        if (ascii_is_one_of(byte_at(json, at + sought.size), "\"."))
            return false;
    return true;
}

bool splice_json(struct buffer *out, struct slice json, struct splice splice) {
    if (surely_lacks(json, splice.path)) {
        buffer_append(out, json);
        return false;
    }
    bool found = false;
    bool any_kept = false;
    const char *copied = json.bytes;
    for (struct item_walk walk = start_walk(json, splice.path); next_item(&walk, json, splice);
         copied = slice_end(walk.value)) {
        bool is_target = walk.steps == splice.path.count;
        bool removes = is_target && !splice.replacement;
        /* Before the first item is the bracket, and before each other a comma. */
        if (walk.index == 0 || (any_kept && !removes))
            buffer_append(out, slice_between(copied, walk.begin));
        found |= is_target;
        if (removes)
            continue;
        any_kept = true;
        buffer_append(out, slice_between(walk.begin, walk.value.bytes));
        if (walk.steps > 0 && !is_target)
            found |= splice_json(out, walk.value, splice_after(splice, walk.steps));
        else
            buffer_append(out, is_target ? *splice.replacement : walk.value);
    }
    buffer_append(out, slice_between(copied, slice_end(json)));
    return found;
}

static void write_new_member(struct buffer *out, struct splice splice) {
    for (size_t i = 0; i < splice.path.count; i++) {
        buffer_append(out, i > 0 ? SLICE("{") : SLICE(""));
        json_write_string(out, splice.path.steps[i].name);
        buffer_push(out, ':');
    }
    buffer_append(out, *splice.replacement);
    buffer_repeat(out, SLICE("}"), splice.path.count - 1);
}

void splice_json_add(struct buffer *out, struct slice json, struct splice splice) {
    struct slice parent = {slice_end(json), 0};
    if (!surely_lacks(json, splice.path))
        for (struct item_walk walk = start_walk(json, splice.path); next_item(&walk, json, splice);)
            parent = walk.steps == 1 ? walk.value : parent;
    if (parent.size > 0) {
        buffer_append(out, slice_between(json.bytes, parent.bytes));
        splice_json_add(out, parent, splice_after(splice, 1));
        buffer_append(out, slice_between(slice_end(parent), slice_end(json)));
    } else if (path_names(splice.path) < splice.path.count) {
        buffer_append(out, json);
    } else {
        bool is_object = json.bytes[0] == '{';
        const char *items_end = slice_end(ascii_trim(slice_first(json, json.size - 1)));
        buffer_append(out, is_object ? slice_between(json.bytes, items_end) : SLICE("{"));
        buffer_append(out, is_object && items_end > json.bytes + 1 ? SLICE(",") : SLICE(""));
        write_new_member(out, splice);
        buffer_append(out, is_object ? slice_between(items_end, slice_end(json)) : SLICE("}"));
    }
}

void splice_logfmt(struct buffer *out, struct slice text, struct splice splice) {
    size_t start = out->size;
    bool found = false;
    bool any_kept = false;
    const char *copied = text.bytes;
    struct buffer marks = {0};
    struct logfmt_walk walk = logfmt_start(text, &marks);
    for (struct logfmt_pair pair; logfmt_next(&walk, &pair); copied = slice_end(pair.value)) {
        bool is_target =
            pair.has_value && splice_names_in_key(splice.path, pair.key) == splice.path.count;
        bool removes = is_target && !splice.replacement;
        if (copied == text.bytes || (any_kept && !removes))
            buffer_append(out, slice_between(copied, pair.key.bytes));
        found |= is_target;
        if (removes)
            continue;
        any_kept = true;
        buffer_append(out, slice_between(pair.key.bytes, pair.value.bytes));
        buffer_append(out, is_target ? *splice.replacement : pair.value);
    }
    buffer_release(&marks);
    if (!found && splice.replacement && path_names(splice.path) == splice.path.count) {
        buffer_append(out, out->size > start ? SLICE(" ") : SLICE(""));
        logfmt_write_key(out, path_flat_key(splice.path, splice.path.count));
        buffer_push(out, '=');
        buffer_append(out, *splice.replacement);
    }
    buffer_append(out, slice_between(copied, slice_end(text)));
}
