/* The joiner: lines in, entries out, in the order of their first lines. Every line is in exactly
 * one entry. One thread at a time. */
#pragma once

#include "cli/logs/late_lines.h"
#include "cli/logs/line_kinds.h"
#include "core/stream/batch.h"

enum {
    JOINER_WINDOW = 1000,        /* other lines, after which an entry is over */
    JOINER_MOST_HELD = 16 << 20, /* bytes, after which the oldest goes as it is */
    JOINER_SLOTS = 4096,
};

struct joiner {
    struct recogniser *recogniser; /* of the thread that has it */
    struct late_lines *late;
    bool is_interleaved; /* the lines of several inputs are mixed */

    uint64_t lines;      /* so far, with any that another joiner has had */
    uint64_t late_until; /* up to this line, one may come for an entry that has left */
    bool invites_rough;  /* for the next line, by the last one's entry */
    bool takes_untimed;  /* the last untimed line continued an entry */
    bool has_parts;      /* some line has been only a part of one */
    size_t held;
    char *packed;
    struct writer *writers;
    size_t writer_count, writer_capacity;
    uint16_t writer_slots[JOINER_SLOTS]; /* a hash table that leads to them */
    struct pending *queue;
    size_t front, end, capacity;
    uint64_t dropped; /* from the queue's start */
};

/* joiner_destroy takes NULL. */
struct joiner *joiner_create(struct recogniser *recogniser, struct late_lines *late,
                             bool is_interleaved);
void joiner_destroy(struct joiner *joiner);

/* After such a line, nothing that came before it matters, unless inputs are interleaved. */
static inline bool line_ends_all(struct line_class class) {
    return class.source == 0 && !class.is_stamped && line_never_continues(class);
}

/* Each of these appends the entries that are then over. The line is borrowed until joiner_keep. */
void joiner_add(struct joiner *joiner, const struct record *line, struct line_class class,
                struct batch *out);
void joiner_end(struct joiner *joiner, struct batch *out);

/* Lets go of an input's entries, though more lines may come for them. */
void joiner_pause(struct joiner *joiner, size_t input, struct batch *out);

/* Copies what it has borrowed. */
void joiner_keep(struct joiner *joiner);

/* Likewise but more quickly, as one piece, and only once. Before the joiner is used again, the
 * arena of its next batch must take that over. The texts are then borrowed from there. */
void joiner_pack(struct joiner *joiner);
void joiner_give_pack(struct joiner *joiner, struct arena *arena);

/* Whether it has an entry from the line's writer that is not too old to continue. */
bool joiner_knows(struct joiner *joiner, const struct record *line, struct line_class class);

/* Takes a line out of turn, after `ahead` others that are to come, but only if it continues an
 * entry. It does not count the line. No line may be late. */
bool joiner_continue(struct joiner *joiner, const struct record *line, struct line_class class,
                     size_t ahead);

/* Whether all its entries are over after the lines that `next` has had. */
bool joiner_is_overtaken(const struct joiner *joiner, struct joiner *next);
