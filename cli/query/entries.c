/* The workers find what each line is, and join the lines of their batches. The ordered step closes
 * the seams between those. It joins all the lines only where inputs mix or a batch has notes. */
#include "cli/query/entries.h"

#include "cli/lang/log_names.h"
#include "cli/logs/batches.h"
#include "cli/logs/readings.h"
#include "cli/logs/seam.h"
#include "core/base/scan.h"
#include "core/ops/timed.h"
#include "core/stream/sink.h"

#define SILENCE (200 * MILLISECONDS)

struct entries_code {
    struct code code;
    bool joins; /* lines; values are only taken out of their batches */
    bool follows, is_interleaved;
    const struct expr *time, *level; /* as --with gives them, or NULL */
    struct search *search;           /* an entry that it does not find is not wanted; or NULL */

    /* Whether the ordered step is within an entry that takes in lines with no time. It will then
     * join the next heads again, so the workers read their full classes for it. Only speed depends
     * on this. */
    atomic_bool *takes_untimed;
};

/* A batch on its way to the ordered step has a seam, or else the classes of its lines. */
struct sorting {
    struct seam *seam;
    struct line_class *classes;
};

static const struct entries_code *code_of(const struct frame *frame) {
    return (const struct entries_code *)frame->code;
}

static struct joiner *new_joiner(struct frame *frame) {
    return joiner_create(&frame->recogniser, frame->code->scope->late_lines,
                         code_of(frame)->is_interleaved);
}

/* The ordered step's, which may have come from a worker. */
static struct joiner **joiner_of(struct frame *frame) {
    struct joiner **joiner = frame->local;
    if (!*joiner)
        *joiner = new_joiner(frame);
    joiner_give_pack(*joiner, frame->arena);
    (*joiner)->recogniser = &frame->recogniser;
    frame->recogniser.arena = frame->arena;
    return joiner;
}

static void expand_batches(struct frame *frame) {
    struct batch *batch = frame->batch;
    size_t first = 0;
    while (first < batch->count && !line_may_be_batch(record_text(&batch->records[first])))
        first++;
    if (first == batch->count)
        return;
    for (struct rewrite rewrite = rewrite_begin(batch); frame_rewrite(frame, &rewrite);)
        if (!line_may_be_batch(record_text(frame->record)) ||
            !batch_line_expand(frame->record, &frame->json, batch))
            batch_append(batch, *frame->record);
}

/* What --with finds in a line is the line's own. */
static void heed_replacements(struct frame *frame, const struct record *line,
                              struct line_class *class) {
    const struct entries_code *code = code_of(frame);
    if (class->kind != LINE_TIMED && class->kind != LINE_LEVELLED && class->kind != LINE_PLAIN)
        return;
    struct record *before = frame->record;
    frame->record = &(struct record){line->text, line->text, line->text_size, 0, NO_ORIGIN};
    frame->entry.of = NULL;
    struct value level = code->level ? expr_evaluate(code->level, frame) : MISSING;
    if (level.kind == VALUE_LEVEL) {
        class->level = (uint8_t)level.integer;
        if (class->kind == LINE_PLAIN)
            class->kind = LINE_LEVELLED;
    }
    if (code->time && expr_evaluate(code->time, frame).kind == VALUE_TIME)
        class->kind = LINE_TIMED;
    frame->record = before;
    if (before)
        frame_reading(frame);
}

/* It is never rough if --with has a say. */
static struct line_class class_of(struct frame *frame, const struct record *line, bool is_rough) {
    bool is_replaced = code_of(frame)->code.count > 0;
    struct line_class class =
        line_class_of(&frame->recogniser, record_text(line), is_rough && !is_replaced);
    if (is_replaced)
        heed_replacements(frame, line, &class);
    return class;
}

/* Finds its class, and keeps what that has read of it. True if it ends all before it. */
static bool read_line(struct frame *frame, bool is_rough, size_t at, struct line_class *class) {
    const struct record *line = &frame->batch->records[at];
    struct brief_entry *reading = &frame->recogniser.reading;
    reading->parts = 0;
    *class = class_of(frame, line, is_rough);
    if (reading->parts && reading->text.size == line->text_size &&
        reading->text.bytes == line->text) {
        if (!frame->code->scope->reads_times) /* so it was not read by its input's clock */
            reading->parts &= (uint8_t)~PART_TIME;
        if (reading->parts)
            readings_keep(frame->batch, line, reading);
    }
    return line_ends_all(*class);
}

/* The first line from `at` on that ends all before it and may start what holds a needle, or else
 * the last such line. */
static size_t skip_unwanted(struct frame *frame, const struct needles *needles, size_t at,
                            size_t last) {
    const struct record *lines = frame->batch->records;
    struct slice rest = slice_between(lines[at].text, lines[last].text);
    const char *hit = rest.bytes + scan.find(rest, needles);
    size_t found = at;
    while (found < last && lines[found + 1].text <= hit)
        found++;
    while (found > at && !line_ends_all(class_of(frame, &lines[found], true)))
        found--;
    return found;
}

static const struct needles *needles_for(const struct frame *frame, size_t at, size_t count) {
    const struct batch *batch = frame->batch;
    struct slice block = buffer_slice(&batch->block);
    bool is_in_block = true;
    for (; code_of(frame)->search && at < count; at++)
        is_in_block &=
            batch->records[at].text >= block.bytes && batch->records[at].text < slice_end(block);
    const struct needles *needles = code_of(frame)->search && is_in_block
                                        ? search_needles(code_of(frame)->search, block)
                                        : NULL;
    return needles && !needles->at_line_start ? needles : NULL;
}

/* Adds the lines that are plainly whole entries, and returns the first other. */
static size_t take_lone_lines(struct frame *frame, size_t at, size_t last) {
    struct record *lines = frame->batch->records;
    struct record *to = lines + frame->batch->count;
    while (at < last && line_plainly_starts_entry(&frame->recogniser, record_text(&lines[at + 1])))
        *to++ = lines[at++];
    frame->batch->count = (size_t)(to - lines);
    return at;
}

/* From a line that ends all before it, and has this class. */
static void join_after_head(struct frame *frame, struct joiner *joiner, size_t at, size_t count,
                            struct line_class class) {
    struct batch *batch = frame->batch;
    const struct needles *needles = needles_for(frame, at, count);
    while (at < count) {
        joiner_end(joiner, batch);
        size_t first = needles ? skip_unwanted(frame, needles, at, count - 1)
                               : take_lone_lines(frame, at, count - 1);
        if (first > at)
            class = class_of(frame, &batch->records[at = first], false);
        struct line_class next = {0}; /* of the line after `at`, if there is one */
        /* Lines that have to be read to show that they are whole entries need no joiner either. */
        while (at + 1 < count) {
            bool is_whole = read_line(frame, false, at + 1, &next);
            if (!is_whole || needles)
                break;
            batch_append(batch, batch->records[at++]);
            class = next;
        }
        joiner_add(joiner, &batch->records[at++], class, batch);
        for (class = next; at < count && !line_ends_all(class);) {
            joiner_add(joiner, &batch->records[at++], class, batch);
            if (at < count)
                read_line(frame, joiner->invites_rough, at, &class);
        }
    }
}

/* Entries are never more than their lines, so they take the places of those. */
static struct seam *join_batch(struct frame *frame) {
    struct batch *batch = frame->batch;
    struct joiner *joiner = new_joiner(frame);
    struct seam *seam = seam_create(batch, joiner);
    struct line_class class = {0};
    size_t count = batch->count;
    size_t at = 0;
    readings_begin(batch);
    struct record first = batch->records[0];
    if (frame->code->scope->reads_times) {
        frame->record = &first; /* for its input's clock */
        frame_reading(frame);
    }
    batch->count = 0;
    bool may_be_rough = !*code_of(frame)->takes_untimed;
    while (at < count && !read_line(frame, may_be_rough && joiner->invites_rough, at, &class))
        seam_add(seam, &batch->records[at++], class);
    if (at < count) {
        seam_end_head(seam);
        join_after_head(frame, joiner, at, count, class);
    }
    joiner_pack(joiner);
    frame->record = NULL;
    return seam;
}

static bool stands_alone(const struct frame *frame) {
    const struct batch *batch = frame->batch;
    return !code_of(frame)->is_interleaved && batch->note_count == 0 && batch->count > 0 &&
           origin_input(batch->records[0].origin) ==
               origin_input(batch->records[batch->count - 1].origin) &&
           batch->block.size < JOINER_MOST_HELD / 2;
}

static void sort_lines(void *local, struct batch *batch) {
    struct frame *frame = frame_start(local, batch);
    frame->recogniser.arena = frame->arena;
    /* A search drops most entries, and a stage that wants all the fields reads each afresh. */
    bool keeps = !code_of(frame)->search && !frame->code->shape->wanted.all;
    frame->recogniser.parts_to_keep = keeps ? frame->code->scope->entry_parts : 0;
    expand_batches(frame);
    frame->record = NULL; /* so that its input's clock is asked only where a time is wanted */
    if (!code_of(frame)->joins)
        return;
    struct sorting *sorting = batch->handover = ARENA_NEW(frame->arena, struct sorting);
    if (stands_alone(frame)) {
        sorting->seam = join_batch(frame);
        return;
    }
    sorting->classes = ARENA_ARRAY(frame->arena, struct line_class, batch->count);
    struct line_class class = {0};
    for (size_t at = 0; at < batch->count; at++)
        sorting->classes[at] = class =
            class_of(frame, &batch->records[at], line_invites_rough(class));
}

/* A note that ends or pauses an input comes after what is held of it. */
static void heed_notes(struct joiner *joiner, struct rewrite *old) {
    for (; old->note_count > 0 && old->notes->position <= old->next;
         old->notes++, old->note_count--) {
        if (old->notes->fatal)
            joiner_end(joiner, old->batch);
        if (old->notes->kind == NOTE_QUIET)
            joiner_pause(joiner, origin_input(old->notes->origin), old->batch);
        old->notes->position = old->batch->count;
        batch_note(old->batch, *old->notes);
    }
}

static void join_in_order(struct frame *frame, struct joiner *joiner,
                          const struct line_class *classes) {
    struct rewrite old = rewrite_begin(frame->batch);
    for (heed_notes(joiner, &old); old.next < old.count; heed_notes(joiner, &old)) {
        frame->record = &old.records[old.next];
        frame_reading(frame);
        joiner_add(joiner, frame->record, classes[old.next++], frame->batch);
    }
    joiner_keep(joiner);
    frame->record = NULL;
}

static void finish_seam(struct sink *worker, struct batch *batch) {
    (void)worker;
    seam_finish(((const struct sorting *)batch->handover)->seam);
}

static void join_batches(void *local, struct batch *batch) {
    struct frame *frame = frame_start(local, batch);
    const struct sorting *sorting = batch->handover;
    if (!code_of(frame)->joins)
        return;
    struct joiner **joiner = joiner_of(frame);
    if (sorting->seam) {
        *joiner = seam_close(sorting->seam, *joiner);
        *code_of(frame)->takes_untimed = (*joiner)->takes_untimed;
        batch->chore = finish_seam;
    } else {
        join_in_order(frame, *joiner, sorting->classes);
    }
}

static void end_entries(void *local, struct batch *batch) {
    joiner_end(*joiner_of(frame_start(local, batch)), batch);
}

static void release_joiner(void *joiner) {
    joiner_destroy(*(struct joiner **)joiner);
}

static void lower_entries(const struct node *node, struct pipeline *pipeline) {
    struct entries_code *code = node->closure.code;
    code->is_interleaved = pipeline_is_interleaved(pipeline);
    if (code->follows && code->joins) /* a pipe tells of its own silence */
        mark_silence_stage(pipeline, node->span);
    struct stage *stage = stepwise_stage(
        pipeline, (struct steps){node->closure, sort_lines, join_batches, end_entries});
    stage->own = CLEARS_CONTENT;
    stage->explanation = "join lines into entries in parallel, and the ends of batches in order";
}

static const struct expr *take_replacement(struct builder *builder, struct code *code,
                                           enum role role) {
    if (!builder->program->scope.replacements[role])
        return NULL;
    struct expr *expr =
        compile_log_name(&builder->compiler, role, slice_first(builder->script->text, 0), true);
    builder_add_expr(builder, code, expr);
    code->muted = true;
    return expr;
}

void build_entries(struct builder *builder) {
    const struct program_settings *settings = builder->settings;
    struct entries_code *code = builder_code(builder, sizeof *code);
    code->code.local_size = sizeof(struct joiner *);
    code->code.release_local = release_joiner;
    code->joins = builder->program->scope.joins_lines;
    code->follows = settings->follows;
    code->takes_untimed = ARENA_NEW(builder->arena, atomic_bool);
    code->time = take_replacement(builder, &code->code, ROLE_TIME);
    code->level = take_replacement(builder, &code->code, ROLE_LEVEL);
    builder->program->scope.late_lines = late_lines_create(builder->arena);
    struct node node = {.place = slice_first(builder->script->text, 0),
                        .label = "(entries)",
                        .shape = builder->compiler.shape,
                        .span = SILENCE};
    ARENA_PUSH(builder->arena, builder->nodes.each, builder->nodes.count, node);
    builder_describe(builder, lower_entries, frame_closure(&code->code, EFFECTS_NONE),
                     MAKES_ENTRIES);
}

void entries_seek(struct nodes *nodes, struct search *search) {
    ((struct entries_code *)nodes->each->closure.code)->search = search;
}

int64_t entries_silence(const struct nodes *nodes, bool shows_early) {
    unsigned traits = 0;
    for (size_t i = 0; i < nodes->count; i++)
        traits |= nodes->each[i].traits;
    return traits & MAKES_ENTRIES && (shows_early || !(traits & HOLDS_ALL)) ? nodes->each->span : 0;
}
