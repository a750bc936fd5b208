/* The reader of a followed file, which may grow, and may be emptied and grow again. All calls come
 * from one carrier. */
#pragma once

#include "cli/input/excerpt.h"
#include "core/base/clock.h"
#include "core/source/reader.h"

/* What a truncation cost. */
enum loss { LOST_NOTHING, LOST_PERHAPS, LOST_LINES };

/* Its reader fails at a truncation, after giving what a rotated copy still has. It pauses at the
 * end unless it is `final`, and closing it does nothing. */
struct growing_file {
    struct reader base;
    int descriptor;   /* borrowed */
    const char *path; /* borrowed; copies are looked for beside it, unless it is NULL */
    const struct clock *clock;
    bool skips_hole, final;
    uint64_t offset;
    uint64_t pause_at; /* it pauses here until this is made UINT64_MAX */

    uint64_t size;      /* the greatest seen before any truncation */
    int64_t grew_at[2]; /* the last time, and the one before */
    struct excerpt head, recent;
    struct buffer earlier_heads; /* of excerpts, from before the latest truncations */

    bool is_deleted, truncated;
    uint64_t size_since; /* after that */
    enum loss loss;
    bool searched;
    int copy; /* a descriptor, or -1 */
};

void growing_file_init(struct growing_file *file, int descriptor, const char *path,
                       const struct clock *clock);
void growing_file_release(struct growing_file *file);

/* Notes the file's size. Called on every sign of change, so that a reader that is behind still
 * learns what it has missed. False if nothing is new. */
bool growing_file_look(struct growing_file *file);

/* After a truncation has ended the reader, starts it again. */
void growing_file_restart(struct growing_file *file);

/* Whether `other` starts as this file does, or did before one of its latest truncations. */
bool growing_file_is_copied_in(const struct growing_file *file, const struct growing_file *other);
