#include "core/ops/relay.h"

#include <stdlib.h>

#include "core/base/memory.h"

enum { CHANNEL_BYTES = 512 << 10, RECORDS_PER_TURN = 1024 };

/* Guards each run's list of relays, which the evaluating threads change. */
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;

static enum flow hand_over_keys(struct sink *sink, struct batch *batch) {
    const struct relay_stage *stage = (const struct relay_stage *)sink->stage;
    struct slice *keys = batch->handover = ARENA_ARRAY(&batch->arena, struct slice, batch->count);
    if (stage->keys)
        stage->keys(sink_local(sink), batch, keys);
    for (size_t i = 0; !stage->keys && i < batch->count; i++)
        keys[i] = empty_slice;
    return FLOW_CONTINUE;
}

static enum flow put_parcels(struct sink *sink, struct batch *batch) {
    struct relay *relay = sink->shared;
    const struct slice *keys = batch->handover;
    int64_t now = clock_now(sink->run->clock);
    for (size_t i = 0, note = 0; i < batch->count || note < batch->note_count;) {
        struct parcel *parcel = NULL;
        if (note < batch->note_count && batch->notes[note].position <= i) {
            parcel = parcel_of_note(&batch->notes[note++]);
        } else {
            parcel = parcel_of_record(&batch->records[i], keys[i]);
            i++;
        }
        parcel->arrived = now;
        if (!channel_put(relay->inlet, &parcel->message))
            return FLOW_STOP;
    }
    return FLOW_CONTINUE;
}

bool relay_is_over(const struct relay *relay) {
    return relay->fatal || vthread_cancelled() || channel_is_spent(relay->inlet);
}

struct parcel *relay_receive_any(struct relay *relay, int64_t deadline) {
    if (++relay->turns % RECORDS_PER_TURN == 0)
        vthread_yield();
    if (relay->fatal || vthread_cancelled())
        return NULL;
    relay->idle = deadline == NEVER;
    struct parcel *parcel = (struct parcel *)channel_receive(relay->inlet, deadline);
    relay->idle = false;
    /* It goes on last, after whatever the records before it lead to. */
    if (parcel && parcel->kind == PARCEL_NOTE && parcel->note.fatal)
        relay->fatal = parcel;
    return relay->fatal ? NULL : parcel;
}

struct parcel *relay_receive(struct relay *relay, int64_t deadline) {
    struct parcel *parcel = NULL;
    while ((parcel = relay_receive_any(relay, deadline)) && parcel->kind == PARCEL_NOTE)
        relay_send(relay, parcel);
    return parcel;
}

void relay_refuse_input(struct relay *relay) {
    channel_abandon(relay->inlet);
}

bool relay_send(struct relay *relay, struct parcel *parcel) {
    return channel_send(relay->tap.channel, &parcel->message);
}

bool relay_claim(struct relay *relay, size_t held) {
    struct batch batch = {0};
    bool within = stage_claim(&relay->stage->stage, relay->run, &relay->claim, held, &batch);
    if (!within && !relay->fatal)
        relay->fatal = parcel_of_note(batch.notes);
    batch_release(&batch);
    return within;
}

static void run_body(void *argument) {
    struct relay *relay = argument;
    relay->stage->role->body(relay);
    budget_claim(relay->run->budget, &relay->claim, 0);
    relay->idle = true;
    if (relay->fatal)
        channel_put(relay->tap.channel, &relay->fatal->message);
    channel_abandon(relay->inlet);
    channel_close(relay->tap.channel);
}

static void stop(void *argument) {
    struct relay *relay = argument;
    vthread_cancel(relay->thread);
    channel_abandon(relay->tap.channel);
    channel_abandon(relay->inlet);
}

bool relays_interrupt(struct run *run) {
    bool any = false;
    pthread_mutex_lock(&list_lock);
    for (struct relay *relay = run->relays; relay; relay = relay->next) {
        if (relay->stage->role->paces && (!relay->idle || relay->unfinished > 0)) {
            vthread_cancel(relay->thread);
            any = true;
        }
    }
    pthread_mutex_unlock(&list_lock);
    return any;
}

void relays_abandon(struct run *run) {
    pthread_mutex_lock(&list_lock);
    for (struct relay *relay = run->relays; relay; relay = relay->next)
        stop(relay);
    pthread_mutex_unlock(&list_lock);
}

static bool may_be_cut_short(const struct stage *stage) {
    while ((stage = stage_next(stage)) && stage->type->kind != STAGE_BARRIER)
        if (flags_have(stage->own, SHORT_CIRCUIT))
            return true;
    return false;
}

static void *relay_open(const struct stage *stage, struct run *run) {
    struct relay *relay = memory_zeroed(1, sizeof *relay);
    relay->stage = (const struct relay_stage *)stage;
    relay->run = run;
    relay->idle = true;
    const struct relay_role *role = relay->stage->role;
    bool lockstep = role->lockstep && may_be_cut_short(stage);
    relay->inlet = channel_create(CHANNEL_BYTES);
    relay->tap =
        (struct parcel_tap){.channel = channel_create(lockstep ? SYNCHRONOUS : CHANNEL_BYTES),
                            .splitter = run->splitter,
                            .lockstep = lockstep,
                            .periodic = role->periodic,
                            .cancel = role->periodic ? NULL : stop,
                            .context = relay};
    pthread_mutex_lock(&list_lock);
    relay->thread = vthread_start(run->carrier, run_body, relay);
    relay->next = run->relays;
    run->relays = relay;
    pthread_mutex_unlock(&list_lock);
    return relay;
}

static struct channel *relay_inlet(void *shared) {
    return ((struct relay *)shared)->inlet;
}

static void report_alone(struct run *run, struct note note) {
    note.position = 0;
    run->report(run->context, &(struct batch){.notes = &note, .note_count = 1, .flush = true});
}

/* Drops what an early stop left of the last period, and waits for the record that starts the next.
 */
static bool await_period(struct relay *relay) {
    struct parcel_tap *tap = &relay->tap;
    bool between = tap->marked || !relay->tapped;
    free(tap->held);
    for (struct parcel *parcel; (parcel = (struct parcel *)channel_receive(tap->channel, NEVER));
         free(parcel)) {
        tap->held = parcel;
        if (between && parcel->kind != PARCEL_NOTE)
            return true;
        if (parcel->kind == PARCEL_NOTE)
            report_alone(relay->run, parcel->note);
        between |= parcel->kind == PARCEL_MARK;
    }
    tap->held = NULL;
    return false;
}

static struct spliterator *relay_output(void *shared) {
    struct relay *relay = shared;
    bool more = relay->tap.periodic ? await_period(relay) : !relay->tapped;
    relay->tapped = true;
    return more ? parcel_source(&relay->tap) : NULL;
}

static void relay_close(void *shared) {
    struct relay *relay = shared;
    pthread_mutex_lock(&list_lock);
    struct relay **link = &relay->run->relays;
    while (*link != relay)
        link = &(*link)->next;
    *link = relay->next;
    pthread_mutex_unlock(&list_lock);
    stop(relay);
    vthread_join(relay->thread);
    free(relay->tap.held);
    channel_destroy(relay->tap.channel);
    channel_destroy(relay->inlet);
    free(relay);
}

void *relay_stage(struct pipeline *pipeline, const struct relay_role *role, size_t size,
                  struct key_maker key_maker) {
    static const struct sink_type worker = {.accept = hand_over_keys};
    static const struct sink_type ordered = {.accept = put_parcels};
    struct stage_type *type = ARENA_NEW(pipeline->arena, struct stage_type);
    *type = (struct stage_type){.kind = STAGE_RELAY,
                                .strategy = role->strategy,
                                .spills = role->paces,
                                .worker = &worker,
                                .ordered = &ordered,
                                .open = relay_open,
                                .inlet = relay_inlet,
                                .finish = relay_output,
                                .close = relay_close};
    struct relay_stage *stage =
        pipeline_append(pipeline, type, size, role->flags | CLEARS(SIZED), key_maker.closure);
    stage->role = role;
    stage->keys = key_maker.keys;
    return stage;
}
