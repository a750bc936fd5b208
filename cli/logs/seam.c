#include "cli/logs/seam.h"

struct head_line {
    struct record record;
    struct line_class class;
    bool is_deferred; /* to the joiner before, as it seems to continue an entry */
    bool is_taken;    /* by that joiner */
};

struct seam {
    struct batch *batch;
    struct joiner *joiner; /* the worker's, and at last the one that is no longer needed */
    struct head_line *lines;
    uint32_t count;
    uint32_t *doubts, doubt_count; /* the lines that only the joiner before can place */
    uint32_t after_deferred;       /* the line after the last that was deferred */
    bool has_end;
    size_t head_entries; /* how many of the worker's rest on the guess, if the head has an end */
    size_t kept_from, kept_until; /* the worker's entries that stand; the ordered step's follow */
};

static void release_seam(void *seam) {
    joiner_destroy(((struct seam *)seam)->joiner);
}

struct seam *seam_create(struct batch *batch, struct joiner *joiner) {
    struct seam *seam = ARENA_NEW(&batch->arena, struct seam);
    *seam = (struct seam){batch, joiner, ARENA_ARRAY(&batch->arena, struct head_line, batch->count),
                          .doubts = ARENA_ARRAY(&batch->arena, uint32_t, batch->count)};
    arena_defer(&batch->arena, release_seam, seam);
    return seam;
}

void seam_add(struct seam *seam, const struct record *line, struct line_class class) {
    uint32_t at = seam->count++;
    struct head_line *head = &seam->lines[at];
    *head = (struct head_line){*line, class};
    if (at - seam->after_deferred < JOINER_WINDOW && !joiner_knows(seam->joiner, line, class)) {
        seam->doubts[seam->doubt_count++] = at;
        head->is_deferred = !line_never_continues(class) && !line_is_untimed(class);
    }
    if (head->is_deferred) {
        seam->after_deferred = seam->count;
        seam->joiner->lines++;
    } else {
        joiner_add(seam->joiner, &head->record, class, seam->batch);
    }
}

void seam_end_head(struct seam *seam) {
    joiner_end(seam->joiner, seam->batch);
    seam->has_end = true;
    seam->head_entries = seam->batch->count;
}

/* The lines that it passes on would have gone to the same entries in their turn. */
static bool guess_holds(struct seam *seam, struct joiner *before) {
    if (before->lines < before->late_until || before->held >= JOINER_MOST_HELD / 2)
        return false;
    for (const uint32_t *at = seam->doubts; at < seam->doubts + seam->doubt_count; at++) {
        struct head_line *head = &seam->lines[*at];
        head->is_taken = joiner_continue(before, &head->record, head->class, *at);
        if (head->is_taken != head->is_deferred)
            return false;
    }
    return seam->has_end || seam->count - seam->after_deferred > JOINER_WINDOW ||
           joiner_is_overtaken(before, seam->joiner);
}

static void join_head_again(struct seam *seam, struct joiner *before) {
    for (struct head_line *head = seam->lines; head < seam->lines + seam->count; head++) {
        if (head->is_taken)
            before->lines++;
        else
            joiner_add(before, &head->record, head->class, seam->batch);
    }
    seam->kept_from = seam->has_end ? seam->head_entries : seam->kept_until;
}

struct joiner *seam_close(struct seam *seam, struct joiner *before) {
    seam->kept_until = seam->batch->count;
    if (!guess_holds(seam, before)) {
        join_head_again(seam, before);
        if (!seam->has_end) {
            joiner_keep(before);
            joiner_destroy(seam->joiner);
            seam->joiner = NULL;
            return before;
        }
    }
    struct joiner *after = seam->joiner;
    seam->joiner = before;
    return after;
}

/* The entries of earlier batches were appended, and belong in front. */
void seam_finish(struct seam *seam) {
    struct batch *batch = seam->batch;
    if (seam->joiner)
        joiner_end(seam->joiner, batch);
    size_t earlier = batch->count - seam->kept_until;
    struct record *front = ARENA_ARRAY(&batch->arena, struct record, earlier);
    memcpy(front, batch->records + seam->kept_until, earlier * sizeof *front);
    batch_keep_range(batch, seam->kept_from, seam->kept_until);
    batch_insert(batch, 0, front, earlier);
}
