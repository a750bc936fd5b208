/* Following skeletons, with one text or with many abreast.
 *
 * Within a text, each step has to wait for the last to say where it starts. Many texts that take
 * one step together wait for nothing, and share the work of asking what kind of step it is. */
#include "cli/formats/fields.h"
#include "cli/formats/json_skeletons.h"
#include "cli/formats/json_steps.h"

ALWAYS_INLINE bool has_text_of(const struct skeleton_step *step, const char *at) {
    uint32_t same = glance_bits((glance_test)(glance_at(at) == step->text));
    return (same & step->text_bits) == step->text_bits;
}

/* Where the next step starts, if this one fits; or else NULL. Only the last reaches the end. */
ALWAYS_INLINE const char *pass_step(const struct skeleton_step *step, enum then then,
                                    const char *at, const char *end) {
    if (!has_text_of(step, at))
        return NULL;
    at += step->size;
    if (then == THEN_STRING)
        return json_end_of_string(at, end);
    if (then == THEN_END)
        return at == end ? end : NULL;
    at = then == THEN_WORD ? json_pass_word(at, end) : at;
    return at && at < end ? at : NULL;
}

/* These two are for a step with a name, taken from `at` to `after`. */
ALWAYS_INLINE struct slice name_of(const struct skeleton_step *step, const char *at) {
    return (struct slice){at + step->size - step->name_distance, step->name_size};
}

ALWAYS_INLINE struct slice value_of(const struct skeleton_step *step, enum then then,
                                    const char *at, const char *after) {
    return slice_between(at + step->size - (then != THEN_WORD), after + (then == THEN_STRING));
}

bool json_follow_skeleton(struct json_scanner *scanner, struct slice text) {
    if (!scanner->skeletons)
        return false;
    uint64_t wanted = ~scanner->unwanted;
    struct json_member *open = NULL; /* the wanted member whose brackets are */
    const char *at = text.bytes;
    for (const struct skeleton_step *step = scanner->skeletons->steps[0].next; step;) {
        const char *after = pass_step(step, step->then, at, slice_end(text));
        if (!after) {
            step = step->sibling;
            continue;
        }
        if (step->name_bit & wanted) {
            struct json_member *member = json_add_member(scanner);
            *member =
                (struct json_member){name_of(step, at), value_of(step, step->then, at, after)};
            open = step->then == THEN_OPEN ? member : NULL;
        } else if (open && step->then == THEN_CLOSE) {
            open->value = slice_between(open->value.bytes, after);
            open = NULL;
        }
        at = after;
        step = step->next;
    }
    return at == slice_end(text);
}

/* So few that their texts stay in the nearest cache. */
enum { MOST_ABREAST = 64 };

struct follower {
    const char *at;
    struct record *record;
    struct fields_head *head;
    const char *end; /* apart from `at`, or gcc loads the two as a vector, which is slower */
};

/* Followers that have taken the same steps. */
struct party {
    struct follower *begin, *end;
    size_t open; /* the slot of the member whose brackets are, or NO_SLOT */
};

/* Moves those that the step does not fit to the back, and returns where they start. */
ALWAYS_INLINE struct follower *take_as(const struct skeleton_step step, enum then then,
                                       struct party party, size_t slot) {
    for (struct follower *each = party.begin; each < party.end;) {
        const char *after = pass_step(&step, then, each->at, each->end);
        if (__builtin_expect(!after, false)) {
            struct follower misfit = *each;
            *each = *--party.end;
            *party.end = misfit;
            continue;
        }
        if (slot != NO_SLOT) {
            struct slice value = value_of(&step, then, each->at, after);
            each->head->slots[slot] = (struct field_slot){
                (uint32_t)(value.bytes - each->record->text), (uint32_t)value.size, SPELLED_JSON};
        }
        each++->at = after;
    }
    return party.end;
}

/* Each kind of step gets a loop of its own. */
__attribute__((noinline)) static struct follower *take(const struct skeleton_step *step,
                                                       struct party party, size_t slot) {
    switch (step->then) {
    case THEN_STRING:
        return take_as(*step, THEN_STRING, party, slot);
    case THEN_WORD:
        return take_as(*step, THEN_WORD, party, slot);
    case THEN_END:
        return take_as(*step, THEN_END, party, NO_SLOT);
    default: /* the others are only their text */
        return take_as(*step, THEN_OPEN, party, slot);
    }
}

static void close_slots(struct party party) {
    for (const struct follower *each = party.begin; each < party.end; each++) {
        struct field_slot *slot = &each->head->slots[party.open];
        slot->size = (uint32_t)(each->at - each->record->text) - slot->offset;
    }
}

static void give_slots(struct party party, const struct wanted_names *wanted) {
    for (const struct follower *each = party.begin; each < party.end; each++) {
        each->head->slots_of = wanted;
        record_set_extra(each->record,
                         (struct slice){(const char *)each->head, fields_size_of_slots(wanted)});
    }
}

/* The slot that the step fills, going by the first of the party that has its text. */
static size_t slot_of(const struct skeleton_step *step, struct party party,
                      const struct wanted_names *wanted) {
    for (; step->name_bit & wanted->filter && party.begin < party.end; party.begin++)
        if (has_text_of(step, party.begin->at))
            return wanted_slot(wanted, name_of(step, party.begin->at));
    return NO_SLOT;
}

/* It calls itself only where the party splits, so never deeper than that is large. */
static void follow_abreast(const struct skeleton_step *step, struct party party,
                           const struct wanted_names *wanted) {
    while (step) {
        size_t slot = slot_of(step, party, wanted);
        struct follower *misfits = take(step, party, slot);
        if (misfits == party.begin) {
            step = step->sibling;
            continue;
        }
        if (misfits < party.end)
            follow_abreast(step->sibling, (struct party){misfits, party.end, party.open}, wanted);
        party.end = misfits;
        if (step->then == THEN_OPEN)
            party.open = slot;
        else if (step->then == THEN_CLOSE && party.open != NO_SLOT)
            close_slots(party);
        else if (step->then == THEN_END)
            give_slots(party, wanted);
        step = step->next;
    }
}

size_t json_fill_slots(const struct json_scanner *scanner, struct record *records, size_t count,
                       const struct wanted_names *wanted, struct arena *arena) {
    struct follower followers[MOST_ABREAST];
    struct party party = {followers, followers, NO_SLOT};
    if (!scanner->skeletons || wanted->all)
        return 1;
    count = size_min(count, MOST_ABREAST);
    size_t size = fields_size_of_slots(wanted);
    char *heads = arena_zeroed(arena, count * size);
    for (size_t i = 0; i < count; i++)
        if (records[i].extra_size == 0)
            *party.end++ = (struct follower){records[i].text, &records[i],
                                             (struct fields_head *)(heads + i * size),
                                             records[i].text + records[i].text_size};
    follow_abreast(scanner->skeletons->steps[0].next, party, wanted);
    return count;
}
