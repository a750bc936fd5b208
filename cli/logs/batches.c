#include "cli/logs/batches.h"

#include "cli/values/cursor.h"
#include "cli/values/value.h"

struct expansion {
    const struct record *line;
    struct batch *out;
    struct buffer shared; /* members for every entry, each after a comma */
};

bool members_may_be_batch(struct slice members) {
    struct slice start = ascii_trim(slice_first(members, 64));
    return slice_starts(start, SLICE("\"resourceLogs\"")) ||
           slice_starts(start, SLICE("\"messageType\"")) ||
           slice_starts(start, SLICE("\"events\"")) || slice_starts(start, SLICE("\"logEvents\""));
}

static struct value member_of(struct value object, const char *name, struct arena *arena) {
    struct slice json;
    return object.kind == VALUE_OBJECT &&
                   json_find_member(value_bytes(object), slice_of(name), arena, &json)
               ? value_of_json(json, arena)
               : MISSING;
}

static struct value list_of(struct value object, const char *name, struct arena *arena) {
    struct value list = member_of(object, name, arena);
    return list.kind == VALUE_LIST ? list : MISSING;
}

/* {"key":"a","value":{"stringValue":"b"}} is the member "a":"b". */
static void write_attributes(struct buffer *out, struct value holder, struct arena *arena) {
    struct value list = list_of(holder, "attributes", arena);
    for (size_t i = 0; i < list.size; i++) {
        struct value key = member_of(list.items[i], "key", arena);
        struct value typed = member_of(list.items[i], "value", arena);
        struct slice members = value_bytes(typed);
        struct json_member only;
        if (key.kind != VALUE_TEXT || typed.kind != VALUE_OBJECT ||
            !json_next_member(&members, &only))
            continue;
        buffer_push(out, ',');
        json_write_string(out, value_bytes(key));
        buffer_push(out, ':');
        buffer_append(out, only.value);
    }
}

static void emit_each(struct expansion *expansion, struct value entries) {
    struct arena *arena = &expansion->out->arena;
    struct buffer text = {0};
    for (size_t i = 0; i < entries.size; i++, text.size = 0) {
        value_write_json(&text, entries.items[i]);
        if (entries.items[i].kind == VALUE_OBJECT && text.size > strlen("{}")) {
            text.size--;
            write_attributes(&text, entries.items[i], arena);
            buffer_append(&text, buffer_slice(&expansion->shared));
            buffer_push(&text, '}');
        }
        batch_append(expansion->out,
                     record_of(arena_copy(arena, buffer_slice(&text)), expansion->line->origin));
    }
    buffer_release(&text);
}

static void expand_otlp(struct expansion *expansion, struct value export) {
    struct arena *arena = &expansion->out->arena;
    struct value resources = list_of(export, "resourceLogs", arena);
    for (size_t r = 0; r < resources.size; r++, expansion->shared.size = 0) {
        write_attributes(&expansion->shared, member_of(resources.items[r], "resource", arena),
                         arena);
        struct value scopes = list_of(resources.items[r], "scopeLogs", arena);
        for (size_t s = 0; s < scopes.size; s++)
            emit_each(expansion, list_of(scopes.items[s], "logRecords", arena));
    }
}

static void expand_cloudwatch(struct expansion *expansion, struct value export) {
    static const char *const shared[] = {"logGroup", "logStream"};
    struct arena *arena = &expansion->out->arena;
    for (size_t i = 0; i < COUNT_OF(shared); i++) {
        struct value value = member_of(export, shared[i], arena);
        if (value.kind != VALUE_TEXT)
            continue;
        buffer_printf(&expansion->shared, ",\"%s\":", shared[i]);
        value_write_json(&expansion->shared, value);
    }
    struct value events = list_of(export, "events", arena);
    bool are_logged =
        events.size > 0 && member_of(events.items[0], "ingestionTime", arena).kind != VALUE_MISSING;
    emit_each(expansion, are_logged ? events : list_of(export, "logEvents", arena));
}

bool batch_line_expand(const struct record *line, struct json_scanner *json, struct batch *out) {
    struct slice text = ascii_trim(record_text(line));
    if (!json_scan_object(json, text))
        return false;
    size_t known = out->count;
    struct expansion expansion = {line, out};
    struct value export = value_of_json(text, &out->arena);
    expand_otlp(&expansion, export);
    expand_cloudwatch(&expansion, export);
    buffer_release(&expansion.shared);
    return out->count > known;
}
