/* All of this runs on one carrier, so it needs no lock. Only the first job of the queue may
 * emit; the others hold their output in spools. */
#include "cli/exec/jobs.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/exec/attempt.h"
#include "cli/lang/trouble.h"
#include "cli/values/json_text.h"
#include "cli/values/number.h"
#include "cli/values/utf8.h"
#include "core/base/memory.h"
#include "core/ops/relay.h"
#include "core/store/spool.h"

enum { MOST_AWAITING_TURN = 4096, LONGEST_STDERR_LINE = 1 << 20 };
enum {
    STATUS_TIMED_OUT = 124,
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNALLED = 128
};

struct jobs_stage {
    struct relay_stage base;
    struct job_policy policy;
};

struct job_queue {
    struct relay *relay;
    const struct job_policy *policy;
    struct vthread *dispatcher;
    struct work *first, *last;
    struct work *done; /* to be joined */
    size_t busy;       /* jobs that have a slot */
    size_t children;
    size_t queued_bytes;
    bool stopping;
    struct spool_store store;
    struct buffer scratch;
};

struct work {
    struct job_queue *queue;
    struct work *next;
    struct vthread *thread;
    struct parcel *parcel;
    struct attempt attempt;
    struct buffer input;
    struct spool held;
    uint64_t output_size;
    struct buffer lines[3]; /* of stdout and stderr, not yet sent */
    bool streams;           /* its output is sure to count, so it need not wait for the end */
    uint64_t attempts;
    int status;
    struct buffer failure;
};

static bool is_stopping(const struct job_queue *queue) {
    return queue->stopping || children_are_refused();
}

static void send_parcel(struct work *work, struct parcel *parcel) {
    if (!relay_send(work->queue->relay, parcel))
        work->queue->stopping = true;
}

static void send_note(struct work *work, int kind, struct slice text) {
    send_parcel(work, parcel_of_note(&(struct note){0, kind, kind == NOTE_ERROR,
                                                    work->parcel->record.origin, text, NULL, 0}));
}

static void stop_with_error(struct work *work, const char *text) {
    if (!work->queue->stopping)
        send_note(work, NOTE_ERROR, slice_of(text));
    work->queue->stopping = true;
}

static void check_spill(struct work *work) {
    struct spill *spill = &work->queue->store.spill;
    if (!spill_error(spill))
        return;
    struct buffer text = {0};
    buffer_printf(&text, SPILL_FAILURE, work->queue->relay->stage->stage.label,
                  spill->budget->spill_directory, strerror(spill_error(spill)));
    stop_with_error(work, buffer_string(&text));
    buffer_release(&text);
}

/* Sends the whole lines that end after the first `known` bytes, or at the end all there is. */
static void send_lines(struct work *work, int stream, size_t known, bool at_end) {
    struct buffer *lines = &work->lines[stream];
    bool is_output = stream == STDOUT_FILENO;
    static const struct splitter by_lines = {.terminator = '\n'};
    const struct splitter *splitter = is_output ? &work->queue->relay->tap.splitter : &by_lines;
    at_end |= !is_output && lines->size > LONGEST_STDERR_LINE;
    struct slice text =
        slice_first(buffer_slice(lines),
                    at_end ? lines->size : splitter_whole(splitter, buffer_slice(lines), known));
    if (lines->size - text.size > RECORD_LIMIT)
        stop_with_error(work, "a command wrote a line longer than " RECORD_LIMIT_TEXT);
    else if (text.size > 0 && is_output)
        send_parcel(work, parcel_of_text(PARCEL_OUTPUT, text, work->parcel->record.origin));
    else if (text.size > 0)
        send_note(work, NOTE_LINE, slice_first(text, text.size - slice_ends(text, SLICE("\n"))));
    buffer_drop_front(lines, text.size);
}

static void send_held(struct work *work) {
    struct buffer *lines = &work->lines[STDOUT_FILENO];
    for (size_t known = lines->size;
         !channel_is_spent(work->queue->relay->tap.channel) && spool_take(&work->held, lines);
         known = lines->size)
        send_lines(work, STDOUT_FILENO, known, false);
    check_spill(work);
}

static bool take_output(void *context, int stream, struct slice bytes) {
    struct work *work = context;
    if (stream == STDERR_FILENO) {
        buffer_append(&work->lines[stream], bytes);
        send_lines(work, stream, work->lines[stream].size - bytes.size, false);
        return !is_stopping(work->queue);
    }
    spool_append(&work->held, bytes);
    work->output_size += bytes.size;
    if (work->queue->policy->gives_result && work->output_size > RECORD_LIMIT)
        stop_with_error(work, "a command's result is longer than " RECORD_LIMIT_TEXT);
    if (work->streams && work->queue->first == work)
        send_held(work);
    check_spill(work);
    return !is_stopping(work->queue);
}

static struct slice arguments_of(const struct work *work) {
    return slice_after(work->parcel->key, 1);
}

/* Short of descriptors or processes, it waits for those of other jobs. */
static int start_child(struct work *work) {
    enum { TRIES_ALONE = 5 };
    struct job_queue *queue = work->queue;
    struct slice packed = arguments_of(work);
    struct arena arena = {0};
    char **arguments = NULL;
    size_t count = 0;
    for (const char *word = packed.bytes; word < slice_end(packed); word += strlen(word) + 1)
        ARENA_PUSH(&arena, arguments, count, (char *)word);
    ARENA_PUSH(&arena, arguments, count, NULL);
    int error = 0;
    for (int alone = 0; alone < TRIES_ALONE && !is_stopping(queue); alone += queue->children == 0) {
        error = child_start(&work->attempt.child, arguments, queue->policy->feeds_stdin);
        if (error != EMFILE && error != ENFILE && error != EAGAIN)
            break;
        vthread_sleep_until(vthread_now() + 20 * MILLISECONDS);
    }
    arena_release(&arena);
    return is_stopping(queue) && (error || work->attempt.child.pid == 0) ? ECANCELED : error;
}

static void judge(struct work *work, enum ending ending) {
    int status = work->attempt.child.status;
    work->status = ending == ENDING_TIMED_OUT         ? STATUS_TIMED_OUT
                   : ending == ENDING_WANTED_TERMINAL ? STATUS_SIGNALLED + SIGTTIN
                   : WIFEXITED(status)                ? WEXITSTATUS(status)
                                                      : STATUS_SIGNALLED + WTERMSIG(status);
    if (ending == ENDING_TIMED_OUT)
        buffer_printf(&work->failure, "timed out");
    else if (ending == ENDING_WANTED_TERMINAL)
        buffer_printf(&work->failure,
                      "tried to use the terminal, as a password prompt does, and was ended");
    else if (WIFSIGNALED(status))
        buffer_printf(&work->failure, "was ended by a signal (%s)", strsignal(WTERMSIG(status)));
    else if (work->status != 0)
        buffer_printf(&work->failure, "failed with status %d", work->status);
}

static void send_about_command(struct work *work, int kind, struct slice what) {
    struct buffer text = {0};
    buffer_append(&text, SLICE("a command "));
    buffer_append(&text, what);
    if (work->attempts > 1)
        buffer_printf(&text, " after %" PRIu64 " attempts", work->attempts);
    if (work->parcel->key.bytes[0] == JOB_RUNNABLE) {
        buffer_append(&text, SLICE(": "));
        command_write(&text, arguments_of(work));
    }
    buffer_append(&text, SLICE("; its input: "));
    buffer_append(&text, record_text(&work->parcel->record));
    send_note(work, kind, buffer_slice(&text));
    buffer_release(&text);
}

enum verdict { SETTLED, WORTH_RETRYING, CALLED_OFF };

static enum verdict try_once(struct work *work) {
    struct job_queue *queue = work->queue;
    spool_release(&work->held);
    work->output_size = work->failure.size = 0;
    work->streams = work->attempts++ == queue->policy->retries && !queue->policy->gives_result;
    work->attempt = (struct attempt){.input = buffer_slice(&work->input),
                                     .take = take_output,
                                     .context = work,
                                     .scratch = &queue->scratch};
    int error = start_child(work);
    if (error) {
        work->status = error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
        buffer_printf(&work->failure, "could not be run (%s)", strerror(error));
        return error == ECANCELED ? CALLED_OFF : SETTLED;
    }
    work->attempt.deadline = time_after(vthread_now(), queue->policy->timeout);
    queue->children++;
    enum ending ending = attempt_run(&work->attempt);
    queue->children--;
    send_lines(work, STDERR_FILENO, 0, true);
    if (work->attempt.read_error)
        stop_with_error(work, "cannot read the output of a command");
    if (work->attempt.read_error || ending == ENDING_STOPPED || children_are_refused())
        return CALLED_OFF;
    if (ending == ENDING_LEFT_OTHERS)
        send_about_command(work, NOTE_WARNING, SLICE("left processes running, which were ended"));
    judge(work, ending);
    return work->status == 0 || work->attempts > queue->policy->retries ? SETTLED : WORTH_RETRYING;
}

static enum verdict try_until_settled(struct work *work) {
    if (work->parcel->key.bytes[0] != JOB_RUNNABLE) {
        buffer_append(&work->failure, arguments_of(work));
        return SETTLED;
    }
    if (work->queue->policy->feeds_stdin) {
        buffer_append(&work->input, record_text(&work->parcel->record));
        buffer_push(&work->input, work->queue->relay->tap.splitter.terminator);
    }
    enum verdict verdict = try_once(work);
    for (int64_t backoff = work->queue->policy->backoff; verdict == WORTH_RETRYING;
         backoff = time_after(backoff, backoff)) {
        for (int64_t due = time_after(vthread_now(), backoff);
             !is_stopping(work->queue) && vthread_park(due);)
            continue;
        verdict = try_once(work);
    }
    return verdict;
}

static void send_result(struct work *work, int64_t took) {
    struct buffer *output = &work->lines[STDOUT_FILENO];
    while (spool_take(&work->held, output))
        continue;
    check_spill(work);
    struct buffer json = {0};
    buffer_append(&json, SLICE("{\"input\":"));
    json_write_string(&json, record_text(&work->parcel->record));
    buffer_printf(
        &json, work->attempts > 0 ? ",\"status\":%d,\"stdout\":" : ",\"status\":null,\"stdout\":",
        work->status);
    json_write_string(&json, buffer_slice(output));
    buffer_append(&json, SLICE(",\"seconds\":"));
    int64_t milliseconds = took / MILLISECONDS;
    number_write_real(&json, (double)milliseconds / 1e3);
    buffer_printf(&json, ",\"attempts\":%" PRIu64 "}", work->attempts);
    output->size = 0;
    utf8_write_valid(output, buffer_slice(&json));
    buffer_release(&json);
    if (output->size > RECORD_LIMIT)
        stop_with_error(work, "a command's result is longer than " RECORD_LIMIT_TEXT);
    else
        send_parcel(
            work, parcel_of_text(PARCEL_RECORD, buffer_slice(output), work->parcel->record.origin));
}

static void await_turn(const struct work *work) {
    while (work->queue->first != work)
        vthread_park(NEVER);
}

static void give_up_slot(struct job_queue *queue) {
    queue->busy--;
    vthread_unpark(queue->dispatcher);
}

static void run_command(struct work *work) {
    struct job_queue *queue = work->queue;
    bool lockstep = queue->relay->tap.lockstep;
    int64_t started = vthread_now();
    bool settled = try_until_settled(work) == SETTLED;
    int64_t took = vthread_now() - started;
    bool failed = settled && work->failure.size > 0;
    if (failed && queue->policy->halts)
        relay_refuse_input(queue->relay);
    if (!lockstep)
        give_up_slot(queue);
    await_turn(work);
    if (settled && queue->policy->gives_result) {
        send_result(work, took);
    } else if (settled) {
        send_held(work);
        send_lines(work, STDOUT_FILENO, 0, true);
    }
    if (failed)
        send_about_command(work, queue->policy->gives_result ? NOTE_WARNING : NOTE_JOB_FAILED,
                           buffer_slice(&work->failure));
    if (!lockstep)
        return;
    /* This is taken only if all before it has left a later limit unsatisfied. */
    send_parcel(work, parcel_of_text(PARCEL_OUTPUT, empty_slice, NO_ORIGIN));
    give_up_slot(queue);
}

static void run_work(void *argument) {
    struct work *work = argument;
    struct job_queue *queue = work->queue;
    size_t weight = work->parcel->message.weight;
    if (work->parcel->kind == PARCEL_RECORD) {
        run_command(work);
        free(work->parcel);
    } else {
        await_turn(work);
        send_parcel(work, work->parcel);
    }
    spool_release(&work->held);
    buffer_release(&work->input);
    buffer_release(&work->failure);
    for (size_t i = 0; i < COUNT_OF(work->lines); i++)
        buffer_release(&work->lines[i]);
    queue->queued_bytes -= weight;
    queue->relay->unfinished--;
    queue->first = work->next;
    work->next = queue->done;
    queue->done = work;
    if (queue->first)
        vthread_unpark(queue->first->thread);
    vthread_unpark(queue->dispatcher);
}

static void add_work(struct job_queue *queue, struct parcel *parcel) {
    struct work *work = memory_allocate(sizeof *work);
    *work = (struct work){.queue = queue, .parcel = parcel, .held.store = &queue->store};
    *(queue->first ? &queue->last->next : &queue->first) = work;
    queue->last = work;
    queue->busy += parcel->kind == PARCEL_RECORD;
    queue->queued_bytes += parcel->message.weight;
    queue->relay->unfinished++;
    work->thread = vthread_start(queue->relay->run->carrier, run_work, work);
}

static void join_done(struct job_queue *queue) {
    for (struct work *work; (work = queue->done); free(work)) {
        queue->done = work->next;
        vthread_join(work->thread);
    }
}

static bool has_room(const struct job_queue *queue) {
    return queue->busy < queue->policy->jobs &&
           queue->relay->unfinished - queue->busy < MOST_AWAITING_TURN &&
           (queue->queued_bytes <= queue->store.budget ||
            queue->relay->unfinished < queue->policy->jobs);
}

static void dispatch_jobs(struct relay *relay) {
    struct job_queue *queue = memory_allocate(sizeof *queue);
    *queue = (struct job_queue){.relay = relay,
                                .policy = &((const struct jobs_stage *)relay->stage)->policy,
                                .dispatcher = vthread_current()};
    queue->store.budget = budget_left_of(relay->run->budget, relay->run->memory_share / 3);
    spill_init(&queue->store.spill, relay->run->budget);
    for (bool over = false; (!over || queue->first) && !is_stopping(queue) && !vthread_cancelled();
         join_done(queue)) {
        if (over || !has_room(queue)) {
            vthread_park(NEVER);
            continue;
        }
        struct parcel *parcel = relay_receive_any(relay, NEVER);
        over = !parcel;
        if (parcel)
            add_work(queue, parcel);
    }
    queue->stopping = true;
    for (const struct work *work = queue->first; work; work = work->next)
        vthread_unpark(work->thread);
    for (; queue->first; vthread_park(NEVER))
        vthread_clear_cancellation();
    join_done(queue);
    spill_release(&queue->store.spill);
    buffer_release(&queue->scratch);
    free(queue);
}

struct stage *jobs_stage(struct pipeline *pipeline, struct key_maker commands,
                         struct job_policy policy) {
    static const struct relay_role role = {"a virtual thread for each job, emitting in turn",
                                           CLEARS_CONTENT, dispatch_jobs, .paces = true,
                                           .lockstep = true};
    struct jobs_stage *stage = relay_stage(pipeline, &role, sizeof *stage, commands);
    stage->policy = policy;
    return &stage->base.stage;
}
