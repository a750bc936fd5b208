#include "cli/query/time_options.h"

#include "cli/lang/log_names.h"
#include "core/ops/timed.h"

/* Times that nanoseconds cannot count are before or after all others. */
static int64_t stamp_of_instant(struct instant instant) {
    const int64_t farthest = INT64_MAX / NANOS_PER_SECOND - 1;
    return instant.seconds > farthest    ? INT64_MAX - 1
           : instant.seconds < -farthest ? NO_STAMP + 1
                                         : instant.seconds * NANOS_PER_SECOND + instant.nanos;
}

static void stamp_records(void *local, struct batch *batch, struct slice *keys) {
    struct frame *frame = frame_start(local, batch);
    int64_t *stamps = ARENA_ARRAY(frame->arena, int64_t, batch->count);
    for (size_t i = 0; frame_at(frame, i); i++) {
        struct value time = expr_evaluate(frame->code->exprs[0], frame);
        stamps[i] = stamp_of_instant(value_instant(time));
        keys[i] =
            (struct slice){(const char *)&stamps[i], time.kind == VALUE_TIME ? sizeof *stamps : 0};
    }
}

static struct key_maker make_stamps(struct builder *builder, bool muted) {
    struct slice place = slice_first(builder->script->text, 0);
    struct closure closure = builder_closure(
        builder, compile_log_name(&builder->compiler, ROLE_TIME, place, true), EFFECTS_VISIBLE);
    ((struct code *)closure.code)->muted = muted;
    return (struct key_maker){closure, stamp_records};
}

static struct note trouble_note(const struct builder *builder, enum trouble trouble) {
    return (struct note){.kind = NOTE_TROUBLE + (int)trouble,
                         .fatal = builder->program->scope.strict,
                         .text = empty_slice};
}

static struct node *add_node(struct builder *builder, const char *label, lower_fn *lower,
                             struct closure closure) {
    struct node node = {.place = slice_first(builder->script->text, 0),
                        .label = label,
                        .shape = builder->compiler.shape,
                        .parsed = builder->compiler.shape->parsed};
    ARENA_PUSH(builder->arena, builder->nodes.each, builder->nodes.count, node);
    return builder_describe(builder, lower, closure, 0);
}

static void lower_range(const struct node *node, struct pipeline *pipeline) {
    time_range_stage(pipeline, (struct key_maker){node->closure, stamp_records},
                     *(const struct time_range *)node->details);
}

static void lower_reorder(const struct node *node, struct pipeline *pipeline) {
    reorder_stage(pipeline, (struct key_maker){node->closure, stamp_records}, 450 * MILLISECONDS);
}

static bool has_range(const struct time_settings *times) {
    return times->bounds.since.written || times->bounds.until.written;
}

static struct stamp_range range_of(const struct time_settings *times) {
    const struct bound *since = &times->bounds.since;
    const struct bound *until = &times->bounds.until;
    return (struct stamp_range){since->written ? stamp_of_instant(since->instant) : INT64_MIN,
                                until->written ? stamp_of_instant(until->instant) : INT64_MAX,
                                times->slack};
}

static void add_range(struct builder *builder) {
    struct time_range *between = ARENA_NEW(builder->arena, struct time_range);
    *between = (struct time_range){
        range_of(&builder->settings->times), trouble_note(builder, TROUBLE_BEFORE_FIRST_TIME),
        trouble_note(builder, TROUBLE_STEPPED_BACK), &builder->program->last_input};
    struct node *node =
        add_node(builder, "--since, --until", lower_range, make_stamps(builder, false).closure);
    node->details = between;
}

void build_time_options(struct builder *builder) {
    const struct time_settings *times = &builder->settings->times;
    struct time_pushdown *pushdown = &builder->program->pushdown.times;
    struct slice place = slice_first(builder->script->text, 0);
    for (enum role role = ROLE_TIME; role < ROLES; role++) {
        /* So that a mistake in one is found, whether or not it is used. */
        struct shape unused = {.is_source = true};
        struct scope scope = builder->program->scope;
        scope.field_uses = NULL;
        scope.field_use_count = 0;
        if (scope.replacements[role])
            compile_log_name(&(struct compiler){builder->script, &scope, &unused}, role, place,
                             true);
    }
    if (builder->settings->mode == MODE_MERGE)
        return;
    if (times->merges && builder->settings->follows) {
        add_node(builder, "--by-time", lower_reorder,
                 make_stamps(builder, has_range(times)).closure);
    } else if (times->merges) {
        pushdown->merge.stamps = make_stamps(builder, has_range(times));
        if (!has_range(times))
            pushdown->merge.unstamped = trouble_note(builder, TROUBLE_NOT_MERGED);
    }
    if (has_range(times))
        add_range(builder);
    if (has_range(times) && times->slack >= 0) {
        pushdown->seek = make_stamps(builder, true);
        pushdown->range = range_of(times);
    }
}

void move_range_after_header(struct builder *builder) {
    struct nodes *nodes = &builder->nodes;
    for (size_t i = 0; i < nodes->count; i++) {
        if (nodes->each[i].lower != lower_range)
            continue;
        memmove(nodes->each + i, nodes->each + i + 1, (--nodes->count - i) * sizeof *nodes->each);
        builder->program->pushdown.times.seek = (struct key_maker){0};
        add_range(builder);
        return;
    }
}
