/* The stages that go by a record's position: limit, skip and last. And unordered, which drops it.
 */
#include "cli/stages/builder.h"

static uint64_t take_count(struct builder *builder) {
    return builder_count(builder, builder_constant(builder), 0, 0);
}

void build_limit(struct builder *builder) {
    uint64_t count = take_count(builder);
    /* No shard of `sorted | limit N` has more than N records to give. */
    if (builder->cut_is_sort && builder->position == builder->cut_position + 1)
        limit_stage(&builder->program->pipeline, count);
    builder_cut(builder, false, NULL);
    limit_stage(builder->pipeline, count);
}

void build_skip(struct builder *builder) {
    skip_stage(builder->pipeline, take_count(builder));
}

void build_last(struct builder *builder) {
    last_stage(builder->pipeline, take_count(builder));
}

void build_unordered(struct builder *builder) {
    unordered_stage(builder->pipeline);
}
