#include "cli/report/ledger.h"

#include "cli/lang/lexer.h"
#include "cli/lang/script.h"
#include "cli/values/json_text.h"

enum { MOST_SAMPLES = 8, LONGEST_EXAMPLE = 200, DEEPEST_SUGGESTION = 4 };

void ledger_init(struct ledger *ledger, const struct scope *scope) {
    *ledger = (struct ledger){.scope = scope};
    ledger->fields = arena_zeroed(&ledger->arena, scope->field_use_count * sizeof *ledger->fields);
}

void ledger_release(struct ledger *ledger) {
    arena_release(&ledger->arena);
}

static void count_trouble(struct ledger *ledger, const struct note *note, enum trouble kind) {
    struct trouble_entry *entry = &ledger->troubles[kind];
    if (entry->count == 0)
        *entry = (struct trouble_entry){
            0, note->origin, arena_copy(&ledger->arena, slice_first(note->text, LONGEST_EXAMPLE))};
    entry->count += 1 + note->repeats;
    /* Trouble from a state has a subject, and its records come in a note of their own. */
    if (!note->subject && !trouble_wording(kind)->was_read &&
        note->origin != ledger->last_unreadable) {
        ledger->records_unreadable++;
        ledger->last_unreadable = note->origin;
    }
}

static void weigh_evidence(struct ledger *ledger, const struct note *note) {
    struct field_entry *entry = &ledger->fields[((const struct field_use *)note->subject)->index];
    if (!entry->evidence.has_any) {
        entry->origin = note->origin;
        entry->example = arena_copy(&ledger->arena, slice_first(note->text, LONGEST_EXAMPLE));
    }
    entry->evidence =
        ordering_combine(entry->evidence, (union order_evidence){.bits = note->repeats});
}

void ledger_enter(struct ledger *ledger, const struct note *note) {
    if (note->kind >= NOTE_TROUBLE) {
        count_trouble(ledger, note, (enum trouble)(note->kind - NOTE_TROUBLE));
    } else if (note->kind == NOTE_CR_ENDED) {
        count_trouble(ledger, note, TROUBLE_CR_ENDED);
    } else if (note->kind == NOTE_ORDER_EVIDENCE) {
        weigh_evidence(ledger, note);
    } else if (note->kind == NOTE_RECORDS_READ || note->kind == NOTE_RECORDS_UNREADABLE) {
        *(note->kind == NOTE_RECORDS_READ ? &ledger->records_read : &ledger->records_unreadable) +=
            note->repeats;
    } else if (note->kind == NOTE_FIELD_SAMPLE && ledger->sample_count < MOST_SAMPLES) {
        ARENA_PUSH(&ledger->arena, ledger->samples, ledger->sample_count,
                   arena_copy(&ledger->arena, note->text));
    } else if (note->kind == NOTE_FIELD_FOUND || note->kind == NOTE_FIELD_MISSED) {
        struct field_entry *entry =
            &ledger->fields[((const struct field_use *)note->subject)->index];
        if (!entry->missed)
            entry->origin = note->origin;
        *(note->kind == NOTE_FIELD_FOUND ? &entry->found : &entry->missed) = true;
    }
}

struct name_search {
    struct arena *arena;
    struct suggestion near;
    struct slice nested; /* a path that ends in the very name */
};

/* A path as it is written in a pipeline, but for its first dot. */
static struct slice extend_path(struct arena *arena, struct slice parent, struct slice name) {
    bool plain = name.size > 0 && !ascii_is_digit(name.bytes[0]);
    for (size_t i = 0; i < name.size; i++)
        plain &= lexer_is_field_byte(name.bytes[i]) || name.bytes[i] == '.';
    const char *quote = plain ? "" : "\"";
    return slice_of(arena_printf(arena, "%.*s%s%s%.*s%s", SLICE_ARGS(parent),
                                 parent.size > 0 ? "." : "", quote, SLICE_ARGS(name), quote));
}

static void search_object(struct name_search *search, struct slice object, struct slice parent,
                          size_t depth) {
    for (struct json_member member; json_next_member(&object, &member);) {
        struct slice path = extend_path(search->arena, parent, member.name);
        suggestion_consider(&search->near, path);
        if (depth > 0 && search->nested.size == 0 && slice_equal(member.name, search->near.name))
            search->nested = path;
        if (member.value.bytes[0] == '{' && depth < DEEPEST_SUGGESTION)
            search_object(search, member.value, path, depth + 1);
    }
}

struct slice ledger_suggest(struct ledger *ledger, const struct field_use *use) {
    struct name_search search = {
        &ledger->arena, {.name = slice_after(use->written, 1), .best = empty_slice}, empty_slice};
    for (size_t i = 0; i < ledger->sample_count; i++)
        search_object(&search, ledger->samples[i], empty_slice, 0);
    for (size_t i = 0; i < ledger->scope->known_name_count; i++)
        suggestion_consider(&search.near, ledger->scope->known_names[i]);
    return search.nested.size > 0 ? search.nested : search.near.best;
}
