/* Comparing, matching and containing: where text meets numbers and times. */
#include "cli/lang/functions.h"
#include "cli/lang/operators.h"
#include "cli/lang/ordering.h"
#include "cli/values/ansi.h"
#include "core/base/hash.h"
#include "core/base/hash_map.h"
#include "core/base/scan.h"
#include "core/base/short_key.h"

static unsigned compare_times(struct frame *frame, struct value a, struct value b) {
    struct instant left;
    struct instant right;
    if (!frame_instant(frame, a, &left) || !frame_instant(frame, b, &right))
        return 0;
    return outcome_of(instant_compare(left, right));
}

static unsigned compare_as(struct frame *frame, struct value a, struct value b,
                           struct value (*read)(struct frame *, struct value)) {
    a = read(frame, a);
    b = read(frame, b);
    return value_is_absent(a) || value_is_absent(b) ? 0 : outcome_of(frame_order(frame, a, b));
}

static bool same_contents(struct frame *frame, struct value a, struct value b);

/* Of members with one name, the last stays. */
static struct hash_map members_by_name(struct frame *frame, struct value object) {
    struct hash_map members;
    hash_map_init(&members, sizeof(struct slice));
    struct slice rest = value_bytes(object);
    for (struct json_member member; json_next_member(&rest, &member);) {
        struct slice name = json_unescape(member.name, frame->arena);
        *(struct slice *)hash_map_intern(&members, name, hash_bytes(name)) = member.value;
    }
    return members;
}

static bool same_members(struct frame *frame, struct value a, struct value b) {
    struct hash_map left = members_by_name(frame, a);
    struct hash_map right = members_by_name(frame, b);
    bool same = left.count == right.count;
    size_t cursor = 0;
    for (const struct slice *json; same && (json = hash_map_next(&left, &cursor));) {
        struct slice name = hash_map_key(&left, json);
        const struct slice *other = hash_map_find(&right, name, hash_bytes(name));
        same = other && same_contents(frame, value_of_json(*json, frame->arena),
                                      value_of_json(*other, frame->arena));
    }
    hash_map_release(&left);
    hash_map_release(&right);
    return same;
}

/* Equality as JSON has it, where neither the order of members nor a spelling counts. */
static bool same_contents(struct frame *frame, struct value a, struct value b) {
    struct number left;
    struct number right;
    if (value_is_absent(a) || value_is_absent(b))
        return value_is_absent(a) && value_is_absent(b);
    if (value_is_number(a) && value_is_number(b))
        return value_read_number(a, &left) && value_read_number(b, &right) &&
               number_compare(&left, &right) == 0;
    if (a.kind == VALUE_OBJECT && b.kind == VALUE_OBJECT)
        return same_members(frame, a, b);
    if (a.kind == VALUE_LIST && b.kind == VALUE_LIST) {
        bool same = a.size == b.size;
        for (size_t i = 0; same && i < a.size; i++)
            same = same_contents(frame, a.items[i], b.items[i]);
        return same;
    }
    bool comparable = a.kind == b.kind || a.kind == VALUE_TIME || b.kind == VALUE_TIME;
    return comparable && slice_equal(frame_text(frame, a), frame_text(frame, b));
}

/* Whether comparing `a` with `b` has one of the outcomes. */
static bool holds(struct frame *frame, struct value a, struct value b, unsigned outcomes) {
    bool for_equality = outcomes == IF_EQUAL;
    struct number left;
    struct number right;
    if (a.kind == VALUE_TEXT && b.kind == VALUE_TEXT) {
        if (for_equality)
            return keys_equal(value_bytes(a), value_bytes(b));
        bool numeric = value_read_number(a, &left) && value_read_number(b, &right);
        return outcomes & outcome_of(numeric ? number_compare(&left, &right)
                                             : slice_compare(value_bytes(a), value_bytes(b)));
    }
    if (value_is_absent(a) || value_is_absent(b))
        return for_equality && value_is_absent(a) && value_is_absent(b) &&
               (a.kind == VALUE_NULL || b.kind == VALUE_NULL);
    if (a.kind == VALUE_TIME || b.kind == VALUE_TIME)
        return outcomes & compare_times(frame, a, b);
    if (a.kind == VALUE_LEVEL && b.kind == VALUE_LEVEL)
        return outcomes & outcome_of((int)(a.integer - b.integer));
    if (a.kind == VALUE_LEVEL || b.kind == VALUE_LEVEL)
        return outcomes & compare_as(frame, a, b, frame_level);
    if (a.kind == VALUE_VERSION || b.kind == VALUE_VERSION)
        return outcomes & compare_as(frame, a, b, frame_version);
    if (value_is_number(a) || value_is_number(b))
        return frame_number(frame, a, &left) && frame_number(frame, b, &right) &&
               outcomes & outcome_of(number_compare(&left, &right));
    return for_equality &&
           (a.kind == b.kind ? same_contents(frame, a, b)
                             : slice_equal(frame_text(frame, a), frame_text(frame, b)));
}

bool compare_values(struct frame *frame, const struct expr *expr, struct value left,
                    struct value right) {
    int order = 0;
    if (expr->meanings && left.kind == VALUE_TEXT && right.kind == VALUE_TEXT &&
        ordering_by_clock(frame, value_bytes(left), value_bytes(right), &order))
        return expr->outcomes & outcome_of(order);
    bool answer = holds(frame, left, right, expr->outcomes);
    struct number number;
    if (expr->meanings && left.kind == VALUE_TEXT && right.kind == VALUE_TEXT &&
        !(value_read_number(left, &number) && value_read_number(right, &number)))
        ordering_check(frame, value_bytes(left), value_bytes(right), expr->meanings, expr->outcomes,
                       answer);
    return answer;
}

struct value evaluate_compare(const struct expr *expr, struct frame *frame) {
    struct value left = expr_evaluate(expr->operands[0], frame);
    return value_of_boolean(
        compare_values(frame, expr, left, expr_evaluate(expr->operands[1], frame)));
}

bool compare_with_number(struct frame *frame, const struct expr *expr, struct value left) {
    struct number number;
    return value_read_number(left, &number)
               ? expr->outcomes & outcome_of(number_compare(&number, expr->prepared))
               : holds(frame, left, expr->operands[1]->constant, expr->outcomes);
}

struct value evaluate_compare_number(const struct expr *expr, struct frame *frame) {
    return value_of_boolean(
        compare_with_number(frame, expr, expr_evaluate(expr->operands[0], frame)));
}

__attribute__((noinline)) static bool strip_any_colors(const struct expr *expr, struct frame *frame,
                                                       struct slice *text) {
    if (frame->code->scope->raw || expr->operands[0]->evaluate != evaluate_line)
        return false;
    if (!frame->without_escape.bytes) {
        struct slice block = frame_dense_block(frame);
        frame->without_escape = slice_has(block, '\033') ? empty_slice : block;
    }
    size_t size = text->size;
    *text = ansi_strip(*text, frame->arena);
    return text->size < size;
}

/* For a second try at a condition on the line. False if there is nothing to take out. */
ALWAYS_INLINE bool strip_colors(const struct expr *expr, struct frame *frame, struct slice *text) {
    return !slice_is_within(*text, frame->without_escape) && strip_any_colors(expr, frame, text);
}

struct value evaluate_match(const struct expr *expr, struct frame *frame) {
    struct value subject = expr_evaluate(expr->operands[0], frame);
    if (value_is_absent(subject))
        return value_of_boolean(false);
    const struct regex *regex = expr->operands[1]->regex;
    struct slice text = frame_text(frame, subject);
    bool found = matcher_test(&frame->matcher, regex, text) ||
                 (strip_colors(expr, frame, &text) && matcher_test(&frame->matcher, regex, text));
    frame_check_matcher(frame);
    return value_of_boolean(found);
}

/* An element that cannot be compared with what is sought, as a text with a number or with a list,
 * is just not it, and no trouble. */
static bool list_has(struct frame *frame, struct value list, struct value sought) {
    struct number number;
    bool sought_is_numeric = value_read_number(sought, &number);
    for (size_t i = 0; i < list.size; i++) {
        struct value item = list.items[i];
        bool clash = (item.kind == VALUE_LIST) != (sought.kind == VALUE_LIST) ||
                     (value_is_number(item) && !sought_is_numeric) ||
                     (value_is_number(sought) && !value_read_number(item, &number));
        if (!clash && holds(frame, item, sought, IF_EQUAL))
            return true;
    }
    return false;
}

static bool contains(struct frame *frame, struct value container, struct value sought) {
    if (container.kind == VALUE_LIST) {
        bool found = list_has(frame, container, sought);
        for (size_t i = 0; !found && sought.kind == VALUE_LIST && i < sought.size; i++)
            found = list_has(frame, container, sought.items[i]);
        return found;
    }
    if (value_is_absent(container) || value_is_absent(sought))
        return false;
    for (size_t i = 0; sought.kind == VALUE_LIST && i < sought.size; i++)
        if ((sought.items[i].kind != VALUE_TEXT || sought.items[i].size > 0) &&
            contains(frame, container, sought.items[i]))
            return true;
    if (sought.kind == VALUE_LIST)
        return false;
    struct slice part = frame_text(frame, sought);
    if (container.kind == VALUE_OBJECT)
        return json_find_member(value_bytes(container), part, frame->arena, &(struct slice){0});
    struct slice whole = frame_text(frame, container);
    return memmem(whole.bytes, whole.size, part.bytes, part.size) != NULL;
}

struct value evaluate_contains(const struct expr *expr, struct frame *frame) {
    struct value container = expr_evaluate(expr->operands[0], frame);
    struct value sought = expr_evaluate(expr->operands[1], frame);
    struct slice text = value_bytes(container);
    return value_of_boolean(
        contains(frame, container, sought) ||
        (strip_colors(expr, frame, &text) && contains(frame, value_of_text(text), sought)));
}

struct value evaluate_contains_literal(const struct expr *expr, struct frame *frame) {
    struct value container = expr_evaluate(expr->operands[0], frame);
    struct slice text = value_bytes(container);
    if (container.kind == VALUE_TEXT)
        return value_of_boolean(
            scan.find(text, expr->prepared) < text.size ||
            (strip_colors(expr, frame, &text) && scan.find(text, expr->prepared) < text.size));
    return value_of_boolean(contains(frame, container, expr->operands[1]->constant));
}

const struct literals *expr_literals(const struct expr *expr, struct arena *arena) {
    struct value list = expr->constant;
    if (!expr->is_constant || list.kind != VALUE_LIST)
        return NULL;
    struct slice *texts = ARENA_ARRAY(arena, struct slice, list.size);
    size_t count = 0;
    for (size_t i = 0; i < list.size; i++) {
        if (list.items[i].kind != VALUE_TEXT)
            return NULL;
        if (list.items[i].size > 0)
            texts[count++] = value_bytes(list.items[i]);
    }
    return literals_make(texts, count, arena);
}

struct value_set {
    struct hash_map texts;
    struct hash_map numbers;       /* by number_write_key */
    struct hash_map numeric_texts; /* likewise, for when a number is sought */
};

static void release_set(void *object) {
    struct value_set *set = object;
    hash_map_release(&set->texts);
    hash_map_release(&set->numbers);
    hash_map_release(&set->numeric_texts);
}

const void *value_set_make(struct value list, struct arena *arena) {
    for (size_t i = 0; i < list.size; i++)
        if (list.items[i].kind != VALUE_TEXT && !value_is_number(list.items[i]))
            return NULL;
    struct value_set *set = ARENA_NEW(arena, struct value_set);
    arena_defer(arena, release_set, set);
    struct buffer key = {0};
    for (size_t i = 0; i < list.size; i++) {
        struct value item = list.items[i];
        struct number number;
        if (item.kind == VALUE_TEXT)
            hash_map_intern(&set->texts, value_bytes(item), hash_bytes(value_bytes(item)));
        if (!value_read_number(item, &number))
            continue;
        key.size = 0;
        number_write_key(&key, &number);
        hash_map_intern(item.kind == VALUE_TEXT ? &set->numeric_texts : &set->numbers,
                        buffer_slice(&key), hash_bytes(buffer_slice(&key)));
    }
    buffer_release(&key);
    return set;
}

static bool table_has(const struct hash_map *table, struct slice key) {
    return table->count > 0 && hash_map_find(table, key, hash_bytes(key));
}

static bool table_has_number(struct frame *frame, const struct hash_map *table,
                             const struct number *number) {
    if (table->count == 0)
        return false;
    size_t mark = frame->scratch.size;
    number_write_key(&frame->scratch, number);
    struct slice key = slice_after(buffer_slice(&frame->scratch), mark);
    frame->scratch.size = mark;
    return table_has(table, key);
}

/* For a text or a number. */
static bool set_has(struct frame *frame, const struct value_set *set, struct value sought) {
    bool is_text = sought.kind == VALUE_TEXT;
    if (is_text && table_has(&set->texts, value_bytes(sought)))
        return true;
    struct number number;
    if ((is_text && set->numbers.count == 0) || !value_read_number(sought, &number))
        return false;
    return table_has_number(frame, &set->numbers, &number) ||
           (!is_text && table_has_number(frame, &set->numeric_texts, &number));
}

/* Whether a constant list, which has been indexed, contains the value. */
static bool indexed_list_has(struct frame *frame, const struct expr *list, struct value sought) {
    if (sought.kind == VALUE_TEXT || value_is_number(sought))
        return set_has(frame, list->prepared, sought);
    if (sought.kind != VALUE_LIST)
        return !value_is_absent(sought) && list_has(frame, list->constant, sought);
    for (size_t i = 0; i < sought.size; i++)
        if (sought.items[i].kind != VALUE_LIST && indexed_list_has(frame, list, sought.items[i]))
            return true;
    return false;
}

struct value evaluate_in_set(const struct expr *expr, struct frame *frame) {
    const struct value_set *set = expr->operands[0]->prepared;
    struct value sought = expr_evaluate(expr->operands[1], frame);
    struct number number;
    /* Among numbers alone, a text that is none is trouble, as it is for ==. */
    if (sought.kind == VALUE_TEXT && set->texts.count == 0 && set->numbers.count > 0)
        return value_of_boolean(frame_number(frame, sought, &number) &&
                                table_has_number(frame, &set->numbers, &number));
    return value_of_boolean(indexed_list_has(frame, expr->operands[0], sought));
}

struct value evaluate_contains_any(const struct expr *expr, struct frame *frame) {
    struct value container = expr_evaluate(expr->operands[0], frame);
    struct slice text = value_bytes(container);
    if (container.kind == VALUE_TEXT || container.kind == VALUE_NUMERAL)
        return value_of_boolean(
            literals_are_in(expr->prepared, text) ||
            (strip_colors(expr, frame, &text) && literals_are_in(expr->prepared, text)));
    /* Two lists share an element whichever is searched. */
    return value_of_boolean(container.kind == VALUE_LIST
                                ? indexed_list_has(frame, expr->operands[1], container)
                                : contains(frame, container, expr->operands[1]->constant));
}
