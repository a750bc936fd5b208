/* tee: the workers make each record's path, and the ordered step finds or makes its file. The
 * workers then write, and take turns at the files. */
#include "cli/formats/csv_rows.h"
#include "cli/output/tee_files.h"
#include "cli/plan/builder.h"
#include "core/base/hash.h"

struct tee_code {
    struct code code;
    struct out_files *files; /* outlasts the sinks, so that `window` empties a file only once */
    char terminator;
    struct csv_titles *titles; /* if each file is to start with its rows' header */
};

/* A batch on its way to its files. */
struct delivery {
    struct key_list paths;
    const struct dealt_keys *dealt;
    /* Only a path's first record looks for its file. A path may have several of those. */
    uint32_t *firsts, *first_of;
    size_t first_count;
    struct out_file **files; /* at the indexes of the firsts */
    struct booking booking;
    const struct tee_code *tee;
};

/* A value stays within one component of the path, and makes no hidden name, nor "." or "..". */
static void write_component(struct buffer *out, size_t start, struct slice text) {
    bool starts_name = out->size == start || out->bytes[out->size - 1] == '/';
    bool is_dots = text.size <= 2 && slice_span_of(text, '.') == text.size;
    if (text.size == 0)
        buffer_push(out, '_');
    for (size_t i = 0; i < text.size; i++) {
        if (is_dots || (i == 0 && starts_name && text.bytes[0] == '.') || text.bytes[i] == '/' ||
            ascii_is_control(text.bytes[i]))
            buffer_escape(out, "%", text.bytes[i], 'A');
        else
            buffer_push(out, text.bytes[i]);
    }
}

static void find_firsts(struct delivery *delivery, struct arena *arena) {
    enum { PLACES = 2 << 10 };
    const struct key_list paths = delivery->paths;
    uint32_t latest[PLACES] = {0};
    delivery->firsts = ARENA_ARRAY(arena, uint32_t, paths.count);
    delivery->first_of = ARENA_ARRAY(arena, uint32_t, paths.count);
    for (uint32_t i = 0; i < paths.count; i++) {
        uint32_t *first = &latest[paths.hashes[i] % PLACES];
        if (i == 0 || !slice_equal(paths.keys[*first], paths.keys[i]))
            *first = delivery->firsts[delivery->first_count++] = i;
        delivery->first_of[i] = *first;
    }
}

static void make_paths(void *local, struct batch *batch) {
    struct frame *frame = frame_start(local, batch);
    struct expr *path = frame->code->exprs[0];
    struct expr *const *parts =
        path->kind == EXPR_FORMAT && !path->is_constant ? path->operands : &path;
    size_t part_count = parts == &path ? 1 : path->count;
    struct slice *paths = ARENA_ARRAY(frame->arena, struct slice, batch->count);
    size_t count = 0;
    for (; frame_at(frame, count); count++) {
        size_t start = frame->keys.size;
        for (size_t i = 0; i < part_count; i++) {
            struct slice text = frame_text(frame, expr_evaluate(parts[i], frame));
            if (parts[i]->is_constant)
                buffer_append(&frame->keys, text);
            else
                write_component(&frame->keys, start, text);
        }
        paths[count].size = frame->keys.size;
    }
    frame_cut_keys(frame, paths, count);
    const struct tee_code *tee = (const struct tee_code *)frame->code;
    struct key_list all = key_list_of(paths, count, frame->arena);
    struct delivery *delivery = batch->handover = ARENA_NEW(frame->arena, struct delivery);
    *delivery =
        (struct delivery){all, shards_deal(tee->files->turns.count, all, frame->arena),
                          .files = ARENA_ARRAY(frame->arena, struct out_file *, count), .tee = tee};
    find_firsts(delivery, frame->arena);
}

/* A failed write may have lost records that were passed on. So it is told after the run, since a
 * later stage may stop short of any note. */
static void report_failure(const struct out_files *files, struct batch *batch) {
    if (files->has_failed)
        batch_note(batch,
                   (struct note){batch->count, NOTE_ABANDONED, true, NO_ORIGIN, empty_slice});
}

/* A refusal belongs to the record that asked for the file, and goes with it. */
static bool report_refusal(const struct out_file *file, struct batch *batch, size_t position) {
    const char *refusal = out_file_refusal(file);
    if (refusal)
        batch_fail(batch, position, NO_ORIGIN, "%s", refusal);
    return refusal != NULL;
}

static void write_shard(const struct batch *batch, size_t index) {
    enum { WORTH_WRITING = 4 << 20 };
    const struct delivery *delivery = batch->handover;
    const struct tee_code *tee = delivery->tee;
    struct key_list paths = dealt_to(delivery->dealt, index);
    struct out_shard *shard = &tee->files->shards[index];
    for (size_t i = 0; i < paths.count && paths.indexes[i] < batch->count; i++) {
        const struct record *record = &batch->records[paths.indexes[i]];
        struct out_file *file = delivery->files[delivery->first_of[paths.indexes[i]]];
        struct slice title = tee->titles && out_file_is_empty(file)
                                 ? csv_titles_get(tee->titles, origin_input(record->origin)).line
                                 : empty_slice;
        if (title.size > 0)
            out_file_add(file, shard, title, tee->terminator);
        out_file_add(file, shard, record_text(record), tee->terminator);
    }
    size_t most_held = size_min(WORTH_WRITING, budget_limit(tee->code.scope->budget) / 4);
    if (!tee->files->is_split || batch->flush || shard->held > most_held / tee->files->turns.count)
        out_shard_flush(tee->files, shard);
}

static void write_records(struct sink *worker, struct batch *batch) {
    (void)worker;
    struct delivery *delivery = batch->handover;
    for (size_t shard; turns_next(&delivery->booking, &shard);)
        write_shard(batch, shard);
    report_failure(delivery->tee->files, batch);
}

static void find_files(void *local, struct batch *batch) {
    (void)local;
    struct delivery *delivery = batch->handover;
    struct out_files *files = delivery->tee->files;
    for (size_t at = 0; at < delivery->first_count && delivery->firsts[at] < batch->count; at++) {
        size_t i = delivery->firsts[at];
        delivery->files[i] =
            out_files_get(files, delivery->paths.keys[i], delivery->paths.hashes[i]);
        if (report_refusal(delivery->files[i], batch, i))
            break;
    }
    turns_book(&files->turns, batch->flush ? turns_of_all(&files->turns) : delivery->dealt->shards,
               &delivery->booking);
    batch->chore = write_records;
}

static void end_records(void *local, struct batch *batch) {
    const struct tee_code *tee = (const struct tee_code *)((struct frame *)local)->code;
    struct slice path = value_bytes(tee->code.exprs[0]->constant);
    turns_await_all(&tee->files->turns);
    /* With no record at all, what an earlier run left must not pass for this one's. */
    if (!tee->files->is_split)
        report_refusal(out_files_get(tee->files, path, hash_bytes(path)), batch, 0);
    out_files_flush(tee->files);
    report_failure(tee->files, batch);
}

static void release_files(void *files) {
    out_files_release(files);
}

static void lower_tee(const struct node *node, struct pipeline *pipeline) {
    const struct tee_code *tee = node->closure.code;
    if (!tee->files)
        return;
    stepwise_stage(pipeline, (struct steps){node->closure, make_paths, find_files, end_records})
        ->explanation = "make the paths in parallel, write each file in order";
}

static void build_tee(struct builder *builder) {
    struct stage_option options[] = {{"append", NULL}, {"overwrite", NULL}, {0}};
    struct tee_code *tee = builder_code(builder, sizeof *tee);
    struct program *program = builder->program;
    builder_leading_options(builder, options);
    struct expr *path = builder_value(builder);
    builder_options(builder, options);
    bool is_named = path->constant.kind == VALUE_TEXT && path->constant.size > 0 &&
                    !slice_has(value_bytes(path->constant), '\0');
    if ((path->is_constant && !is_named) || path->type == TYPE_BOOLEAN)
        script_fail(builder->script, path->place,
                    "expected the name of a file, in quotes, or an f-string");
    builder_show_text(builder);
    builder_add_expr(builder, &tee->code, path);
    tee->terminator = builder->settings->style.terminator;
    tee->titles = path->is_constant ? NULL : builder->compiler.shape->titles;
    bool appends = builder_flag(builder, options[0].value);
    bool overwrites =
        options[1].value ? builder_flag(builder, options[1].value) : path->is_constant;
    if (!builder->settings->dry_run && !builder->settings->is_baseline) {
        tee->files = ARENA_NEW(builder->arena, struct out_files);
        *tee->files =
            (struct out_files){appends, overwrites, !path->is_constant, program->catalog->known};
        out_files_init(tee->files, builder->settings->threads > 0 ? builder->settings->threads
                                                                  : pool_usable_processors());
        arena_defer(builder->arena, release_files, tee->files);
        ARENA_PUSH(builder->arena, program->out_files, program->out_files_count, tee->files);
    }
    builder_describe(builder, lower_tee, frame_closure(&tee->code, EFFECTS_VISIBLE),
                     RUNS_ONCE_ONLY);
}

const struct stage_row stage_tee = {
    .name = "tee",
    .has_effects = true,
    .build = build_tee,
    .usage = "tee PATH [append=true] [overwrite=true]",
    .summary = "writes each record to a file, or with an f-string to one of many, and passes it on",
    .example = "tee f\"status-{$9}.log\" | count",
    .purpose = TO_ACT,
};
