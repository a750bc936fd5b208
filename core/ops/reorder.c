/* reorder: live inputs, merged by their stamps as far as a short wait allows.
 *
 * A record is queued by the latest stamp that its input has had, which keeps each input's own
 * order. When one has waited long enough, it goes, and so does all that is queued before it. */
#include <stdlib.h>

#include "core/base/memory.h"
#include "core/ops/relay.h"
#include "core/ops/timed.h"
#include "core/stream/per_input.h"
#include "core/stream/stamp.h"

struct reorder_stage {
    struct relay_stage base;
    int64_t wait;
};

struct deadline {
    int64_t due, stamp;
};

struct reorder {
    struct relay *relay;
    struct delay_queue *queue;
    size_t weight;
    struct buffer deadlines; /* rising in both members, from `passed` on */
    size_t passed;
    struct per_input latest; /* of uint64_t: how far its latest stamp is past the earliest of all */
};

static struct deadline deadline_at(const struct reorder *reorder, size_t offset) {
    struct deadline deadline = {NEVER, NO_STAMP};
    if (offset >= reorder->passed && offset < reorder->deadlines.size)
        memcpy(&deadline, reorder->deadlines.bytes + offset, sizeof deadline);
    return deadline;
}

static void hold(struct reorder *reorder, struct parcel *parcel) {
    uint64_t *latest = PER_INPUT(&reorder->latest, uint64_t, origin_input(parcel->record.origin));
    *latest =
        size_max(size_max(*latest, 1), (uint64_t)stamp_of_key(parcel->key) - (uint64_t)NO_STAMP);
    int64_t stamp = (int64_t)(*latest + (uint64_t)NO_STAMP);
    reorder->weight += parcel->message.weight;
    delay_queue_offer(reorder->queue, &parcel->delayed, stamp);
    struct deadline deadline = {
        time_after(parcel->arrived, ((const struct reorder_stage *)reorder->relay->stage)->wait),
        stamp};
    if (stamp > deadline_at(reorder, reorder->deadlines.size - sizeof deadline).stamp)
        buffer_write(&reorder->deadlines, &deadline, sizeof deadline);
}

static void release_through(struct reorder *reorder, int64_t stamp) {
    for (struct delayed *first; delay_queue_drain(reorder->queue, stamp, &first, 1) > 0;) {
        struct parcel *parcel = parcel_of_delayed(first);
        reorder->weight -= parcel->message.weight;
        if (vthread_cancelled())
            free(parcel);
        else
            relay_send(reorder->relay, parcel);
    }
}

static void release_due(struct reorder *reorder, int64_t now) {
    for (struct deadline next;
         (next = deadline_at(reorder, reorder->passed)).due != NEVER &&
         (next.due <= now || reorder->weight > reorder->relay->run->memory_share);
         reorder->passed += sizeof next)
        release_through(reorder, next.stamp);
    if (reorder->passed > reorder->deadlines.size / 2) {
        buffer_drop_front(&reorder->deadlines, reorder->passed);
        reorder->passed = 0;
    }
}

static void run_reorder(struct relay *relay) {
    struct reorder reorder = {relay, delay_queue_create(relay->run->clock)};
    for (;;) {
        int64_t due = deadline_at(&reorder, reorder.passed).due;
        struct parcel *parcel = relay_receive(relay, due);
        if (!parcel && relay_is_over(relay))
            break;
        release_due(&reorder, parcel ? parcel->arrived : due);
        if (parcel)
            hold(&reorder, parcel);
    }
    release_through(&reorder, INT64_MAX);
    delay_queue_destroy(reorder.queue);
    buffer_release(&reorder.deadlines);
    per_input_release(&reorder.latest);
}

struct stage *reorder_stage(struct pipeline *pipeline, struct key_maker stamps, int64_t wait) {
    static const struct relay_role role = {"queue the lines by time, for a short while",
                                           CLEARS_CONTENT | SETS(ORDERED), .body = run_reorder};
    struct reorder_stage *stage = relay_stage(pipeline, &role, sizeof *stage, stamps);
    stage->wait = wait;
    return &stage->base.stage;
}
