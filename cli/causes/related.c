/* related: the records that share a value with a chosen one. All are hoarded with their values. The
 * chosen values make a set, or past memory one set after another, and each marks its records. */
#include "cli/causes/question.h"
#include "cli/lang/log_names.h"
#include "cli/values/ansi.h"
#include "core/base/byte_set.h"
#include "core/base/hash.h"
#include "core/base/hash_map.h"
#include "core/ops/review.h"
#include "core/store/item.h"

struct related_code {
    struct code code;
    struct question question;
    const struct expr *key;
    bool reads_fields;
};

struct totals {
    atomic_uint_least64_t chosen, value_bytes;
};

/* Servers write a dash for a value that they do not have. */
static struct slice key_of(struct frame *frame, const struct expr *expr) {
    struct value value = expr_evaluate(expr, frame);
    struct slice text = value_is_absent(value) ? empty_slice : frame_text(frame, value);
    return slice_equal(text, SLICE("-")) ? empty_slice : text;
}

static void take(void *local, struct batch *batch, struct review *review) {
    struct frame *frame = frame_start(local, batch);
    const struct related_code *code = (const struct related_code *)frame->code;
    struct totals *totals = review->state;
    struct slice *keys = ARENA_ARRAY(frame->arena, struct slice, batch->count);
    size_t chosen = 0;
    size_t values = 0;
    for (size_t i = 0; frame_at(frame, i); i++) {
        struct record given = *frame->record;
        if (code->question.recognises && code->reads_fields)
            frame_recognise(frame, PART_LEVEL);
        keys[i] = key_of(frame, code->key);
        if (value_is_true(expr_evaluate(code->question.condition, frame))) {
            chosen++;
            values += keys[i].size > 0;
            if (keys[i].size > 0)
                varint_append_sized(&frame->keys, keys[i]);
        }
        *frame->record = given;
    }
    batch_settle(batch);
    totals->chosen += chosen;
    totals->value_bytes += frame->keys.size;
    hoard_add(&review->summary, batch->number, buffer_slice(&frame->keys), values);
    frame->keys.size = 0;
    review_keep(review, batch, keys);
}

/* The chosen values whose hashes leave one remainder. */
struct value_set {
    struct review *review;
    uint64_t share, shares;
    struct hash_map values;
    struct byte_set first_bytes;
    size_t *sizes; /* that they have */
    size_t size_count;
    struct arena *arena;
};

static void add_size(struct value_set *set, size_t size) {
    for (size_t i = 0; i < set->size_count; i++)
        if (set->sizes[i] == size)
            return;
    ARENA_PUSH(set->arena, set->sizes, set->size_count, size);
}

static void add_values(void *context, size_t lane, const struct hoarded *block,
                       struct slice bytes) {
    (void)lane, (void)block;
    struct value_set *set = context;
    for (const char *at = bytes.bytes; at < slice_end(bytes);) {
        struct slice value = varint_get_sized(&at);
        uint64_t hash = hash_bytes(value);
        if (hash % set->shares != set->share)
            continue;
        hash_map_intern(&set->values, value, hash);
        byte_set_add(&set->first_bytes, (uint8_t)value.bytes[0]);
        add_size(set, value.size);
    }
}

static bool set_has(const struct value_set *set, struct slice value) {
    return hash_map_find(&set->values, value, hash_bytes(value)) != NULL;
}

static bool is_in_word(char c) {
    return ascii_is_word(c) || (unsigned char)c >= 0x80;
}

static bool has_as_word(const struct value_set *set, struct slice text) {
    for (size_t at = 0; at < text.size; at++) {
        if (!byte_set_has(&set->first_bytes, (uint8_t)text.bytes[at]) ||
            (at > 0 && is_in_word(text.bytes[at - 1])))
            continue;
        for (size_t i = 0; i < set->size_count; i++) {
            size_t end = at + set->sizes[i];
            if (end <= text.size && (end == text.size || !is_in_word(text.bytes[end])) &&
                set_has(set, (struct slice){text.bytes + at, set->sizes[i]}))
                return true;
        }
    }
    return false;
}

static void mark_block(void *context, size_t lane, const struct hoarded *block,
                       struct slice bytes) {
    (void)lane;
    const struct value_set *set = context;
    struct arena arena = {0};
    const char *at = bytes.bytes;
    for (size_t i = 0; i < block->count; i++) {
        struct item item;
        at = item_get_next(at, &item);
        if (item.key.size > 0 ? set_has(set, item.key)
                              : has_as_word(set, ansi_strip(record_text(&item.record), &arena)))
            review_mark(set->review, block, i);
    }
    arena_release(&arena);
}

static void conclude(void *local, struct batch *batch, struct review *review) {
    enum { BYTES_FOR_EACH = 48, LEAST_MEMORY = 1 << 20 };
    (void)local;
    const struct totals *totals = review->state;
    if (totals->chosen == 0)
        batch_warn(batch, "the condition of 'related' holds for none of the %llu records",
                   (unsigned long long)review->hoard.total);
    else if (review->summary.total == 0)
        batch_warn(batch, "none of the %llu records that 'related' chose has a value to go by",
                   (unsigned long long)totals->chosen);
    else if (totals->chosen == review->hoard.total)
        batch_warn(batch, "the condition of 'related' holds for all of the %llu records",
                   (unsigned long long)totals->chosen);
    uint64_t needed = totals->value_bytes + review->summary.total * BYTES_FOR_EACH;
    size_t memory = size_max(review->run->memory_share / 3, LEAST_MEMORY);
    uint64_t shares = (needed + memory - 1) / memory;
    for (uint64_t share = 0; share < shares && !budget_is_withdrawn(review->run->budget); share++) {
        struct value_set set = {review, share, shares, .arena = &batch->arena};
        hash_map_init(&set.values, 0);
        hoard_scan(&review->summary, NULL, add_values, &set);
        hoard_scan(&review->hoard, review->run->pool, mark_block, &set);
        hash_map_release(&set.values);
    }
}

static void lower_related(const struct node *node, struct pipeline *pipeline) {
    review_stage(pipeline,
                 (struct reviewer){node->closure, sizeof(struct totals), true, take, conclude});
}

static void build_related(struct builder *builder) {
    builder_need_whole_input(builder);
    struct related_code *code = builder_code(builder, sizeof *code);
    struct shape *shape = builder->compiler.shape;
    code->question = question_take(builder, &code->code);
    parser_expect(&builder->parser, "by");
    struct expr *key = builder_value(builder);
    builder_add_expr(builder, &code->code, key);
    code->key = key;
    code->reads_fields = shape->reads_fields;
    builder->compiler.scope->asks_of_log |= shape->is_source;
    builder_describe(builder, lower_related, frame_closure(&code->code, EFFECTS_VISIBLE),
                     ACROSS_RECORDS | HOLDS_ALL | RUNS_ONCE_ONLY | NAMES_RECORD | PICKS_RECORDS);
}

const struct stage_row stage_related = {
    .name = "related",
    .build = build_related,
    .usage = "related COND by EXPR",
    .summary = "keeps every entry that shares a value of EXPR with one for which COND holds",
    .example = "related level >= \"error\" by .request_id",
    .purpose = TO_EXPLAIN,
};
