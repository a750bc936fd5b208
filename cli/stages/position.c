/* The stages that go by a record's position: limit, skip, last and sample. And unordered, which
 * drops it.
 */
#include "cli/plan/builder.h"
#include "cli/stages/keyed.h"
#include "core/base/hash.h"

static void describe_count(struct builder *builder, lower_fn *lower, unsigned traits) {
    builder_describe(builder, lower, (struct closure){0}, ACROSS_RECORDS | traits)->count =
        builder_count(builder, builder_constant(builder), 0, 0);
}

static void lower_limit(const struct node *node, struct pipeline *pipeline) {
    limit_stage(pipeline, node->count);
}

static void lower_all_but_last(const struct node *node, struct pipeline *pipeline) {
    skip_last_stage(pipeline, node->count);
}

static void build_limit(struct builder *builder) {
    if (parser_accept(&builder->parser, "-")) {
        describe_count(builder, lower_all_but_last, 0);
        return;
    }
    describe_count(builder, lower_limit, MERGES_RECORDS | KEEPS_FIRST | STOPS_EARLY);
    if (token_is(builder->parser.token, "by"))
        build_limit_by(builder);
}

const struct stage_row stage_limit = {
    .name = "limit",
    .build = build_limit,
    .usage = "limit N [by KEY, ...] or limit -N",
    .summary =
        "keeps the first N records, and reads no further; the first N of each key; or all but the last N",
    .example = "limit 10",
    .purpose = TO_SELECT,
    .needs_only_exprs = true,
};

static void lower_skip(const struct node *node, struct pipeline *pipeline) {
    skip_stage(pipeline, node->count);
}

static void build_skip(struct builder *builder) {
    describe_count(builder, lower_skip, 0);
}

const struct stage_row stage_skip = {
    .name = "skip",
    .build = build_skip,
    .usage = "skip N",
    .summary = "drops the first N records",
    .example = "skip 1",
    .purpose = TO_SELECT,
    .needs_only_exprs = true,
};

static void lower_last(const struct node *node, struct pipeline *pipeline) {
    last_stage(pipeline, node->count);
}

static void build_last(struct builder *builder) {
    describe_count(builder, lower_last, KEEPS_LAST | HOLDS_ALL);
    if (token_is(builder->parser.token, "by"))
        build_last_by(builder);
}

const struct stage_row stage_last = {
    .name = "last",
    .build = build_last,
    .usage = "last N [by KEY, ...]",
    .summary = "keeps the last N records, or the last N of each key",
    .example = "last 10",
    .purpose = TO_SELECT,
    .needs_only_exprs = true,
};

static void lower_sample(const struct node *node, struct pipeline *pipeline) {
    sample_stage(pipeline, node->count, *(const uint64_t *)node->details);
}

/* With no seed it has that of the process, so that the explorer's passes agree. */
static void build_sample(struct builder *builder) {
    struct stage_option options[] = {{"seed", NULL}, {0}};
    describe_count(builder, lower_sample, HOLDS_ALL | RUNS_ONCE_ONLY);
    builder_options(builder, options);
    uint64_t *seed = ARENA_NEW(builder->arena, uint64_t);
    *seed = builder_count(builder, options[0].value, 0, hash_bytes(builder->name));
    builder->nodes.each[builder->nodes.count - 1].details = seed;
}

const struct stage_row stage_sample = {
    .name = "sample",
    .build = build_sample,
    .usage = "sample N [seed=S]",
    .summary = "keeps N records chosen at random, in their order",
    .example = "sample 100",
    .purpose = TO_SELECT,
};

static void lower_unordered(const struct node *node, struct pipeline *pipeline) {
    (void)node;
    unordered_stage(pipeline);
}

static void build_unordered(struct builder *builder) {
    builder_describe(builder, lower_unordered, (struct closure){0}, 0);
}

const struct stage_row stage_unordered = {
    .name = "unordered",
    .build = build_unordered,
    .usage = "unordered",
    .summary = "gives up the order, for speed",
    .example = "unordered | distinct",
    .purpose = TO_PACE,
};
