/* steps: a row for each step of a CI job. They are held until the job ends, since GitLab says only
 * then that one has failed. The workers first drop the lines that could change nothing. */
#include <math.h>

#include "cli/builds/markers.h"
#include "cli/lang/log_names.h"
#include "cli/logs/bare_line.h"
#include "cli/logs/envelopes.h"
#include "cli/plan/builder.h"
#include "cli/values/cursor.h"

enum { MOST_HELD = 10000, LONGEST_NAME = 200 };

struct steps_code {
    struct code code;
    const struct expr *lineno;
    struct row_maker maker;
};

struct job_step {
    struct slice name;
    struct value lineno;
    uint64_t origin;
    enum runner runner;
    int64_t start, nanos; /* negative if it is not known */
    bool is_open, has_failed;
};

struct job_steps {
    struct arena arena;
    struct job_step *each;
    size_t count;
    size_t input;
    struct buffer job, stamp; /* of the latest line that had them */
    bool has_any;
};

static void release_steps(void *local) {
    struct job_steps *steps = local;
    arena_release(&steps->arena);
    buffer_release(&steps->job);
    buffer_release(&steps->stamp);
}

static int64_t latest_time(struct frame *frame, const struct job_steps *steps) {
    struct instant time;
    bool is_known =
        calendar_read(&frame->calendar, buffer_slice(&steps->stamp), &time) == TIME_FITS &&
        time.seconds > 0 && time.seconds < INT64_MAX / NANOS_PER_SECOND;
    return is_known ? (int64_t)instant_nanos(time) : -1;
}

static void close_step(struct job_step *step, int64_t end) {
    step->is_open = false;
    step->nanos = step->start >= 0 && end >= step->start ? end - step->start : -1;
}

static void end_job(struct frame *frame, struct job_steps *steps) {
    struct record *given = frame->record;
    for (size_t i = 0; i < steps->count; i++) {
        struct job_step *step = &steps->each[i];
        if (step->is_open)
            close_step(step, step->runner == TRAVIS ? -1 : latest_time(frame, steps));
        struct value values[] = {
            value_of_text(arena_copy(frame->arena, step->name)), step->lineno,
            step->nanos < 0 ? MISSING : value_of_real(round((double)step->nanos / 1e6) / 1e3),
            value_of_boolean(step->has_failed)};
        struct record row = record_of(empty_slice, step->origin);
        frame->record = &row;
        row_maker_apply(&((const struct steps_code *)frame->code)->maker, frame, values);
        if (step->name.size > 0 || step->has_failed)
            batch_append(frame->batch, row);
    }
    frame->record = given;
    steps->has_any |= steps->count > 0;
    steps->count = steps->stamp.size = 0;
    steps->each = NULL;
    arena_reset(&steps->arena);
}

/* GitLab's sections may nest, and the others' steps follow each other. */
static void follow_marker(struct frame *frame, struct job_steps *steps,
                          const struct marker *marker) {
    int64_t now = marker->runner == GITHUB ? latest_time(frame, steps) : 0;
    for (size_t i = steps->count; i-- > 0;) {
        struct job_step *step = &steps->each[i];
        if (marker->runner == GITLAB &&
            !(marker->ends && step->is_open && slice_equal(step->name, marker->ended_name)))
            continue;
        if (step->is_open && step->runner == marker->runner)
            close_step(step, marker->ends               ? marker->end_nanos
                             : marker->runner == GITHUB ? now
                                                        : -1);
        break;
    }
    if (!marker->starts)
        return;
    if (steps->count == MOST_HELD)
        end_job(frame, steps);
    struct job_step step = {arena_copy(&steps->arena, slice_first(marker->name, LONGEST_NAME)),
                            expr_evaluate(((const struct steps_code *)frame->code)->lineno, frame),
                            frame->record->origin,
                            marker->runner,
                            marker->runner == GITHUB ? now : marker->start_nanos,
                            -1,
                            true};
    ARENA_PUSH(&steps->arena, steps->each, steps->count, step);
}

/* GitLab runs these after a failure too. */
static bool is_winding_up(const struct job_step *step) {
    static const char *const starts[] = {"after_script", "upload_artifacts", "archive_cache",
                                         "cleanup_"};
    for (size_t i = 0; i < COUNT_OF(starts) && step->runner == GITLAB; i++)
        if (slice_starts(step->name, slice_of(starts[i])))
            return true;
    return false;
}

static void note_failure(struct job_steps *steps) {
    size_t last = steps->count;
    while (last > 0 && is_winding_up(&steps->each[last - 1]))
        last--;
    /* A section of the user's that ended within the script did so before the failure. */
    size_t script = last;
    while (script > 0 && !slice_equal(steps->each[script - 1].name, SLICE("step_script")) &&
           !slice_equal(steps->each[script - 1].name, SLICE("build_script")))
        script--;
    for (size_t i = script > 0 ? script : last; i > 0 && i <= last; i++)
        steps->each[i - 1].has_failed |= script == 0 || i == script || steps->each[i - 1].is_open;
}

static bool tells_of_failure(struct slice clean) {
    return starts_in_form(clean, "##[error]") || marks_failure(clean);
}

static bool read_stamp(struct slice line, struct envelope *envelope) {
    return envelope_take(&line, envelope) && envelope->time.size > 0;
}

static void read_line(struct frame *frame, struct job_steps *steps, struct slice line) {
    struct envelope envelope;
    bool is_stamped = read_stamp(line, &envelope);
    size_t input = origin_input(frame->record->origin);
    if (input != steps->input ||
        (is_stamped && !slice_equal(envelope.name, buffer_slice(&steps->job))))
        end_job(frame, steps);
    steps->input = input;
    if (is_stamped) {
        buffer_replace(&steps->job, envelope.name);
        buffer_replace(&steps->stamp, envelope.time);
    }
    struct slice clean = line_clean(line, frame->arena);
    struct marker marker = marker_of(line, clean);
    if (marker.runner)
        follow_marker(frame, steps, &marker);
    if (tells_of_failure(clean))
        note_failure(steps);
}

static void take_lines(void *local, struct batch *batch) {
    struct frame *frame = frame_start(local, batch);
    for (struct rewrite rewrite = rewrite_begin(batch); frame_rewrite(frame, &rewrite);)
        read_line(frame, frame->local, record_text(frame->record));
}

/* A line matters if it has a marker, or starts an input or a job. So does the last with a stamp
 * before such a line, or before the batch's end. */
struct sieve {
    size_t input;
    struct slice job; /* NULL until a line has had a stamp */
    struct record stamped;
};

static void pass_stamped(struct sieve *sieve, struct batch *batch) {
    if (sieve->stamped.text)
        batch_append(batch, sieve->stamped);
    sieve->stamped.text = NULL;
}

static void sift_line(struct sieve *sieve, struct record record, struct batch *batch) {
    struct slice line = record_text(&record);
    struct slice clean = line_clean(line, &batch->arena);
    struct envelope envelope;
    bool is_stamped = read_stamp(line, &envelope);
    bool starts_job = is_stamped && !(sieve->job.bytes && slice_equal(envelope.name, sieve->job));
    if (starts_job || origin_input(record.origin) != sieve->input ||
        marker_of(line, clean).runner || tells_of_failure(clean)) {
        pass_stamped(sieve, batch);
        batch_append(batch, record);
    } else if (is_stamped) {
        sieve->stamped = record;
    }
    sieve->input = origin_input(record.origin);
    if (is_stamped)
        sieve->job = envelope.name;
}

static void sift_lines(void *local, struct batch *batch) {
    (void)local;
    struct sieve sieve = {.input = SIZE_MAX};
    struct rewrite rewrite = rewrite_begin(batch);
    for (const struct record *entry; (entry = rewrite_next(&rewrite));) {
        uint64_t origin = entry->origin;
        for (struct slice text = record_text(entry); text.size > 0; origin += origin != NO_ORIGIN)
            sift_line(&sieve, record_of(take_until(&text, '\n'), origin), batch);
    }
    pass_stamped(&sieve, batch);
}

static void end_lines(void *local, struct batch *batch) {
    struct frame *frame = frame_start(local, batch);
    struct job_steps *steps = frame->local;
    end_job(frame, steps);
    if (!steps->has_any)
        batch_warn(
            batch,
            "'steps' found none; it knows the raw logs of GitHub Actions, GitLab and Travis");
}

static void lower_steps(const struct node *node, struct pipeline *pipeline) {
    flatmap_stage(pipeline, (struct mapper){.apply = sift_lines})->explanation =
        "keep the lines that matter";
    sequential_stage(pipeline, (struct mapper){node->closure, take_lines}, end_lines);
}

static void build_steps(struct builder *builder) {
    static const char *const columns[] = {"step", "lineno", "seconds", "failed"};
    struct steps_code *code = builder_code(builder, sizeof *code);
    builder_show_text(builder);
    code->lineno = compile_value(&builder->compiler,
                                 expr_make_call(builder->script, "lineno", NULL, builder->name));
    code->code.local_size = sizeof(struct job_steps);
    code->code.release_local = release_steps;
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        row_names_add(&code->maker.row, slice_of(columns[i]), builder->arena);
    builder_describe(builder, lower_steps, frame_closure(&code->code, EFFECTS_VISIBLE),
                     ACROSS_RECORDS | RUNS_ONCE_ONLY);
    struct shape *shape = builder_row_shape(builder, code->maker.row);
    shape->grouped = true;
    code->maker.shape = shape;
}

const struct stage_row stage_steps = {
    .name = "steps",
    .build = build_steps,
    .usage = "steps",
    .summary = "lists the steps of a CI job, with their lines and seconds, and says which failed",
    .example = "steps | sorted by .seconds desc",
    .purpose = TO_EXPLAIN,
};
