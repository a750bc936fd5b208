/* The workers find what each line is. Between a batch's first and last line that ends all before
 * it, they join the lines too, and the ordered step has only the two ends to join to their
 * neighbours. */
#include "cli/query/entries.h"

#include "cli/lang/log_names.h"
#include "cli/logs/batches.h"
#include "cli/logs/joiner.h"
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
};

/* A batch on its way to the ordered step, which gets only the lines before `begin` and from `tail`
 * on. The entries between are put back after it. */
struct sorting {
    struct line_class *classes; /* of those lines, by their places before any was joined */
    size_t begin, tail;
    struct record *middle;
    size_t middle_count;
    size_t place; /* of the middle, among the entries that the ordered step has made */
};

static const struct entries_code *code_of(const struct frame *frame) {
    return (const struct entries_code *)frame->code;
}

static struct joiner *joiner_of(struct frame *frame) {
    struct joiner *joiner = frame->local;
    joiner->recogniser = &frame->recogniser;
    joiner->late = frame->code->scope->late_lines;
    joiner->is_interleaved = code_of(frame)->is_interleaved;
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
    frame->record = NULL;
}

/* It may be rough if the line before is untimed, unless --with has a say. */
static struct line_class class_after(struct frame *frame, const struct record *line,
                                     struct line_class before) {
    bool is_replaced = code_of(frame)->code.count > 0;
    struct line_class class = line_class_of(&frame->recogniser, record_text(line),
                                            !is_replaced && line_is_untimed(before));
    if (is_replaced)
        heed_replacements(frame, line, &class);
    return class;
}

static struct line_class class_of(struct frame *frame, const struct record *line) {
    return class_after(frame, line, (struct line_class){0});
}

/* The first line from `at` on that ends all before it and may start what holds a needle. */
static size_t skip_unwanted(struct frame *frame, const struct needles *needles, size_t at,
                            size_t tail) {
    const struct record *lines = frame->batch->records;
    struct slice rest = slice_between(lines[at].text, lines[tail].text);
    const char *hit = rest.bytes + scan.find(rest, needles);
    size_t found = at;
    while (found < tail && lines[found + 1].text <= hit)
        found++;
    while (found > at && !line_ends_all(class_of(frame, &lines[found])))
        found--;
    return found;
}

static const struct needles *needles_for(const struct frame *frame, const struct sorting *sorting) {
    const struct batch *batch = frame->batch;
    struct slice block = buffer_slice(&batch->block);
    bool is_in_block = true;
    for (size_t i = sorting->begin; code_of(frame)->search && i <= sorting->tail; i++)
        is_in_block &=
            batch->records[i].text >= block.bytes && batch->records[i].text < slice_end(block);
    const struct needles *needles = code_of(frame)->search && is_in_block
                                        ? search_needles(code_of(frame)->search, block)
                                        : NULL;
    return needles && !needles->at_line_start ? needles : NULL;
}

/* The tail is not asked again, since what --with says of it could change. */
static struct line_class class_at(struct frame *frame, const struct sorting *sorting, size_t at,
                                  struct line_class before) {
    return at == sorting->tail ? sorting->classes[at]
                               : class_after(frame, &frame->batch->records[at], before);
}

/* Adds the entries from a line that ends all before it up to the next such, and returns that. They
 * are never more than their lines, so the joiner can leave them in the places of those. */
static size_t join_stretch(struct frame *frame, struct sorting *sorting, size_t at) {
    struct batch *batch = frame->batch;
    const struct record *lines = batch->records;
    struct line_class class = class_at(frame, sorting, at + 1, (struct line_class){0});
    if (line_ends_all(class)) {
        sorting->middle[sorting->middle_count++] = lines[at];
        return at + 1;
    }
    struct joiner *joiner = joiner_of(frame);
    size_t first = batch->count = at;
    joiner_add(joiner, &lines[at], class_of(frame, &lines[at]), batch);
    for (at++; !line_ends_all(class); class = class_at(frame, sorting, ++at, class))
        joiner_add(joiner, &lines[at], class, batch);
    joiner_end(joiner, batch);
    while (first < batch->count)
        sorting->middle[sorting->middle_count++] = lines[first++];
    return at;
}

/* Adds the lines that are plainly whole entries, and returns the first other. */
static size_t take_lone_lines(struct frame *frame, struct sorting *sorting, size_t at) {
    const struct record *lines = frame->batch->records;
    struct record *to = sorting->middle + sorting->middle_count;
    for (size_t tail = sorting->tail;
         at < tail && line_plainly_starts_entry(&frame->recogniser, record_text(&lines[at + 1]));)
        *to++ = lines[at++];
    sorting->middle_count = (size_t)(to - sorting->middle);
    return at;
}

static void join_middle(struct frame *frame, struct sorting *sorting) {
    struct batch *batch = frame->batch;
    const struct needles *needles = needles_for(frame, sorting);
    size_t count = batch->count;
    sorting->middle = ARENA_ARRAY(frame->arena, struct record, sorting->tail - sorting->begin);
    for (size_t at = sorting->begin; at < sorting->tail;) {
        at = needles ? skip_unwanted(frame, needles, at, sorting->tail)
                     : take_lone_lines(frame, sorting, at);
        if (at < sorting->tail)
            at = join_stretch(frame, sorting, at);
    }
    memmove(batch->records + sorting->begin, batch->records + sorting->tail,
            (count - sorting->tail) * sizeof *batch->records);
    batch->count = sorting->begin + count - sorting->tail;
}

/* Gives lines their classes, in full where the joiner is likely to need that, up to the first that
 * ends all before it if the batch has a middle. Returns where it stopped. */
static size_t classify_head(struct frame *frame, struct line_class *classes, size_t count,
                            bool has_middle) {
    const struct record *lines = frame->batch->records;
    for (size_t at = 0; at < count; at++) {
        struct line_class before = at > 0 ? classes[at - 1] : (struct line_class){0};
        classes[at] = class_after(frame, &lines[at], before);
        if (before.kind == LINE_UNTIMED && !line_is_untimed(classes[at]) &&
            !line_never_continues(classes[at]))
            classes[at - 1] = class_of(frame, &lines[at - 1]);
        if (has_middle && line_ends_all(classes[at]))
            return at;
    }
    return count;
}

static void sort_lines(void *local, struct batch *batch) {
    struct frame *frame = frame_start(local, batch);
    frame->recogniser.arena = frame->arena;
    expand_batches(frame);
    frame->record = NULL; /* so that no time is looked up in its input, as none is wanted */
    size_t count = code_of(frame)->joins ? batch->count : 0;
    struct sorting *sorting = batch->handover = ARENA_NEW(frame->arena, struct sorting);
    struct line_class *classes = sorting->classes =
        ARENA_ARRAY(frame->arena, struct line_class, count);
    const struct record *lines = batch->records;
    bool has_middle = !code_of(frame)->is_interleaved && batch->note_count == 0 && count > 0 &&
                      origin_input(lines[0].origin) == origin_input(lines[count - 1].origin) &&
                      batch->block.size < JOINER_MOST_HELD / 2;
    size_t first = classify_head(frame, classes, count, has_middle);
    size_t last = count;
    while (last > first) {
        last--;
        if (line_ends_all(classes[last] = class_of(frame, &lines[last])))
            break;
    }
    *sorting = (struct sorting){classes, first, last};
    if (first < last)
        join_middle(frame, sorting);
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

static void restore_middle(struct sink *worker, struct batch *batch) {
    (void)worker;
    const struct sorting *sorting = batch->handover;
    batch_insert(batch, sorting->place, sorting->middle, sorting->middle_count);
}

static void join_ends(void *local, struct batch *batch) {
    struct frame *frame = frame_start(local, batch);
    struct sorting *sorting = batch->handover;
    if (!code_of(frame)->joins)
        return;
    struct joiner *joiner = joiner_of(frame);
    struct rewrite old = rewrite_begin(batch);
    for (heed_notes(joiner, &old); old.next < old.count; heed_notes(joiner, &old)) {
        if (old.next == sorting->begin && sorting->middle_count > 0) {
            joiner_end(joiner, batch);
            sorting->place = batch->count;
            batch->chore = restore_middle;
        }
        frame->record = &old.records[old.next];
        frame_reading(frame);
        joiner_add(
            joiner, frame->record,
            sorting->classes[old.next < sorting->begin ? old.next
                                                       : old.next - sorting->begin + sorting->tail],
            batch);
        old.next++;
    }
    joiner_keep(joiner);
    frame->record = NULL;
}

static void end_entries(void *local, struct batch *batch) {
    joiner_end(joiner_of(frame_start(local, batch)), batch);
}

static void release_joiner(void *joiner) {
    joiner_release(joiner);
}

static void lower_entries(const struct node *node, struct pipeline *pipeline) {
    struct entries_code *code = node->closure.code;
    code->is_interleaved = pipeline_is_interleaved(pipeline);
    if (code->follows && code->joins) /* a pipe tells of its own silence */
        mark_silence_stage(pipeline, node->span);
    struct stage *stage =
        stepwise_stage(pipeline, (struct steps){node->closure, sort_lines, join_ends, end_entries});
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
    code->code.local_size = sizeof(struct joiner);
    code->code.release_local = release_joiner;
    code->joins = builder->program->scope.joins_lines;
    code->follows = settings->follows;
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
