/* Each stage here is the body of a relay. A record's own time is when it arrived at the relay, so a
 * body that has fallen behind still decides as it would have then. */
#include "core/ops/timed.h"

#include <stdlib.h>

#include "core/base/memory.h"
#include "core/ops/relay.h"
#include "core/store/keyed.h"

struct timed_stage {
    struct relay_stage base;
    int64_t span;
    uint64_t count;
    double speed;
};

static const struct timed_stage *settings_of(const struct relay *relay) {
    return (const struct timed_stage *)relay->stage;
}

static int64_t key_as_time(const struct parcel *parcel) {
    int64_t time = 0;
    memcpy(&time, parcel->key.bytes, size_min(parcel->key.size, sizeof time));
    return time;
}

static void send_at(struct relay *relay, struct parcel *parcel, int64_t due) {
    if (vthread_sleep_until(due))
        relay_send(relay, parcel);
    else
        free(parcel);
}

static void run_throttle(struct relay *relay) {
    /* Waking late is made up for, but a long stall must not turn into a burst. */
    const int64_t most_made_up = 2 * MILLISECONDS;
    int64_t due = 0;
    for (struct parcel *parcel; (parcel = relay_receive(relay, NEVER));) {
        int64_t now = vthread_now();
        due = due > parcel->arrived ? due : parcel->arrived;
        due = due > now - most_made_up ? due : now;
        send_at(relay, parcel, due);
        due = time_after(due, settings_of(relay)->span);
    }
}

static void run_replay(struct relay *relay) {
    int64_t started = NEVER;
    int64_t first = 0;
    for (struct parcel *parcel; (parcel = relay_receive(relay, NEVER));) {
        if (parcel->key.size > 0 && started == NEVER) {
            started = vthread_now();
            first = key_as_time(parcel);
        }
        double offset = (double)(key_as_time(parcel) - first) * 1e3 / settings_of(relay)->speed;
        bool later = parcel->key.size > 0 && offset > 0;
        send_at(relay, parcel,
                later ? time_after(started, offset < 0x1p62 ? (int64_t)offset : NEVER) : 0);
    }
}

/* Parcels that wait until they are due. If `keyed`, there is at most one for each key. */
struct hold {
    struct relay *relay;
    bool keyed;
    bool sends; /* a parcel that is due goes on, and is not just forgotten */
    struct delay_queue *queue;
    struct keyed_store by_key; /* of pointers to them */
    size_t weight;
};

static struct hold hold_start(struct relay *relay, bool keyed) {
    struct hold hold = {relay, keyed, true, delay_queue_create(relay->run->clock)};
    keyed_store_init(&hold.by_key, (struct state_rules){sizeof(struct parcel *), NEVER}, NULL);
    return hold;
}

static void hold_remove(struct hold *hold, struct parcel *parcel, bool sending) {
    if (hold->keyed)
        keyed_store_remove(&hold->by_key, keyed_store_state(&hold->by_key, parcel->key, 0));
    hold->weight -= parcel->message.weight;
    delay_queue_remove(hold->queue, &parcel->delayed);
    if (sending && !vthread_cancelled())
        relay_send(hold->relay, parcel);
    else
        free(parcel);
}

/* It takes the place of any earlier one with its key. */
static void hold_add(struct hold *hold, struct parcel *parcel, int64_t span) {
    struct parcel **place = hold->keyed ? keyed_store_state(&hold->by_key, parcel->key, 0) : NULL;
    if (place && *place) {
        hold->weight -= (*place)->message.weight;
        delay_queue_remove(hold->queue, &(*place)->delayed);
        free(*place);
    }
    if (place)
        *place = parcel;
    hold->weight += parcel->message.weight;
    delay_queue_offer(hold->queue, &parcel->delayed, time_after(parcel->arrived, span));
}

static int64_t hold_next_due(const struct hold *hold) {
    const struct delayed *head = delay_queue_peek(hold->queue);
    return head ? time_earlier(head->due, NEVER - 1) : NEVER;
}

static void hold_release_due(struct hold *hold, int64_t time) {
    for (struct delayed *due; delay_queue_drain(hold->queue, time, &due, 1) > 0;)
        hold_remove(hold, parcel_of_delayed(due), hold->sends);
}

/* The next record, after all that was due before it. NULL once the relay is over. */
static struct parcel *hold_receive(struct hold *hold) {
    for (;;) {
        int64_t due = hold_next_due(hold);
        struct parcel *parcel = relay_receive(hold->relay, due);
        if (!parcel && relay_is_over(hold->relay))
            return NULL;
        hold_release_due(hold, parcel ? parcel->arrived : due);
        if (parcel)
            return parcel;
    }
}

static void hold_wait_until_lighter(struct hold *hold, size_t weight) {
    while (hold->weight > weight && vthread_sleep_until(hold_next_due(hold)))
        hold_release_due(hold, hold_next_due(hold));
}

static void hold_end(struct hold *hold) {
    hold->sends &= !hold->relay->fatal;
    hold_release_due(hold, NEVER);
    delay_queue_destroy(hold->queue);
    keyed_store_release(&hold->by_key);
}

static void run_delay(struct relay *relay) {
    struct hold hold = hold_start(relay, false);
    for (struct parcel *parcel; (parcel = hold_receive(&hold));) {
        hold_add(&hold, parcel, key_as_time(parcel));
        hold_wait_until_lighter(&hold,
                                budget_left_of(relay->run->budget, relay->run->memory_share));
    }
    hold_wait_until_lighter(&hold, 0);
    hold_end(&hold);
}

static void run_debounce(struct relay *relay) {
    struct hold hold = hold_start(relay, true);
    for (struct parcel *parcel; relay_claim(relay, hold.weight) && (parcel = hold_receive(&hold));)
        hold_add(&hold, parcel, settings_of(relay)->span);
    hold_end(&hold);
}

static void send_mark(struct relay *relay) {
    relay_send(relay, parcel_of_text(PARCEL_MARK, empty_slice, NO_ORIGIN));
}

static void run_window(struct relay *relay) {
    int64_t period = settings_of(relay)->span;
    int64_t first = NEVER;
    for (int64_t end = NEVER;;) {
        struct parcel *parcel = relay_receive(relay, end);
        if (!parcel && relay_is_over(relay))
            return;
        if (!parcel || parcel->arrived >= end) {
            send_mark(relay);
            end = NEVER;
        }
        if (!parcel)
            continue;
        first = time_earlier(first, parcel->arrived);
        end = time_earlier(
            end, time_after(parcel->arrived, period - (parcel->arrived - first) % period));
        relay_send(relay, parcel);
    }
}

static void run_every_window(struct relay *relay) {
    int64_t period = settings_of(relay)->span;
    for (int64_t end = time_after(vthread_now(), period);;) {
        struct parcel *parcel = relay_receive(relay, end);
        if (!parcel && relay_is_over(relay))
            return;
        for (int64_t now = parcel ? parcel->arrived : end; now >= end && !vthread_cancelled();
             end = time_after(end, period))
            send_mark(relay);
        if (parcel)
            relay_send(relay, parcel);
    }
}

static void run_overdue_marker(struct relay *relay) {
    const struct timed_stage *settings = settings_of(relay);
    uint64_t seen = 0;
    for (int64_t due = NEVER;;) {
        struct parcel *parcel = relay_receive(relay, due);
        if (!parcel && relay_is_over(relay))
            return;
        if (parcel)
            relay_send(relay, parcel);
        else
            send_mark(relay);
        seen = parcel && seen + 1 != settings->count ? seen + 1 : 0;
        if (seen <= 1)
            due = seen == 0 ? NEVER : time_after(vthread_now(), settings->span);
    }
}

static void put_off_note(struct hold *hold, uint64_t origin, int64_t now) {
    size_t input = origin_input(origin);
    struct record nothing = record_of(empty_slice, NO_ORIGIN);
    struct parcel *parcel =
        parcel_of_record(&nothing, (struct slice){(char *)&input, sizeof input});
    parcel->kind = PARCEL_NOTE;
    parcel->note = (struct note){.kind = NOTE_QUIET, .origin = origin, .text = empty_slice};
    parcel->arrived = now;

    hold_add(hold, parcel, settings_of(hold->relay)->span);
}

/* Each input's note is put off by its records. Only waiting counts as silence, so a record is not
 * cut in two because a later stage was slow. */
static void run_silence_marker(struct relay *relay) {
    const int64_t precision = settings_of(relay)->span / 256;
    struct hold hold = hold_start(relay, true);
    int64_t waited = 0; /* the hold's clock */
    int64_t put_off_at = 0;
    for (uint64_t latest = NO_ORIGIN;;) {
        int64_t due = hold_next_due(&hold);
        int64_t before = vthread_now();
        struct parcel *parcel =
            relay_receive(relay, due == NEVER ? NEVER : time_after(before, due - waited));
        if (!parcel && relay_is_over(relay))
            break;
        waited += vthread_now() - before;
        if (parcel && (origin_input(parcel->record.origin) != origin_input(latest) ||
                       waited >= put_off_at + precision))
            put_off_note(&hold, latest = parcel->record.origin, put_off_at = waited);
        if (parcel)
            relay_send(relay, parcel);
        if (waited >= due)
            hold_release_due(&hold, waited);
    }
    hold.sends = false;
    hold_end(&hold);
}

static struct timed_stage *append(struct pipeline *pipeline, const struct relay_role *role,
                                  struct key_maker key_maker, int64_t span) {
    struct timed_stage *stage = relay_stage(pipeline, role, sizeof *stage, key_maker);
    stage->span = span;
    return stage;
}

struct stage *delay_stage(struct pipeline *pipeline, struct key_maker spans) {
    static const struct relay_role role = {"hold each record in a delay queue", CLEARS_CONTENT,
                                           run_delay, .paces = true};
    return &append(pipeline, &role, spans, 0)->base.stage;
}

struct stage *replay_stage(struct pipeline *pipeline, struct key_maker times, double speed) {
    static const struct relay_role role = {"sleep until each record's time", CLEARS_CONTENT,
                                           run_replay, .paces = true};
    struct timed_stage *stage = append(pipeline, &role, times, 0);
    stage->speed = speed;
    return &stage->base.stage;
}

struct stage *throttle_stage(struct pipeline *pipeline, int64_t spacing) {
    static const struct relay_role role = {"sleep between records", CLEARS_CONTENT, run_throttle,
                                           .paces = true};
    return &append(pipeline, &role, (struct key_maker){0}, spacing)->base.stage;
}

struct stage *debounce_stage(struct pipeline *pipeline, struct key_maker key_maker, int64_t quiet) {
    static const struct relay_role role = {"hold each key's latest in a delay queue",
                                           CLEARS_CONTENT, .body = run_debounce};
    return &append(pipeline, &role, key_maker, quiet)->base.stage;
}

struct stage *window_stage(struct pipeline *pipeline, int64_t period, bool empty_too) {
    static const struct relay_role roles[] = {
        {"evaluate the rest afresh for each period", CLEARS_CONTENT, run_window, .periodic = true},
        {"evaluate the rest afresh for each period, empty or not", CLEARS_CONTENT, run_every_window,
         .periodic = true}};
    return &append(pipeline, &roles[empty_too], (struct key_maker){0}, period)->base.stage;
}

struct stage *mark_overdue_stage(struct pipeline *pipeline, uint64_t count, int64_t span) {
    static const struct relay_role role = {"tell the next stage when time is up",
                                           CLEARS_CONTENT | SETS(ORDERED),
                                           .body = run_overdue_marker};
    struct timed_stage *stage = append(pipeline, &role, (struct key_maker){0}, span);
    stage->count = count;
    return &stage->base.stage;
}

struct stage *mark_silence_stage(struct pipeline *pipeline, int64_t span) {
    static const struct relay_role role = {"tell the next stage when an input is quiet",
                                           CLEARS_CONTENT | SETS(ORDERED),
                                           .body = run_silence_marker};
    return &append(pipeline, &role, (struct key_maker){0}, span)->base.stage;
}
