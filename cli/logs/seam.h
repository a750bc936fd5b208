/* Where a batch's entries meet those of the batch before. The head of a batch is its lines before
 * the first that ends all before it; in a container's log, that is every line. A worker joins the
 * head on a guess: that a writer's first line there starts an entry, unless it looks like part of a
 * trace. The ordered step checks just those lines, and joins the head again if the guess was wrong.
 *
 * A seam lives in its batch's arena, and goes from thread to thread with it. */
#pragma once

#include "cli/logs/joiner.h"

struct seam;

/* For a batch with no notes, from one input. It takes over the worker's new joiner. */
struct seam *seam_create(struct batch *batch, struct joiner *joiner);

/* The worker gives it the head's lines in turn. It may append entries to the batch. */
void seam_add(struct seam *seam, const struct record *line, struct line_class class);

/* If the head is not all, the worker says so, and gives the other lines to the joiner itself. */
void seam_end_head(struct seam *seam);

/* The ordered step, whose joiner has had all earlier lines. Returns the one that has had these too,
 * which is then the caller's in its place. */
struct joiner *seam_close(struct seam *seam, struct joiner *before);

/* Afterwards, on any thread: leaves the entries that are over in the batch, in order. */
void seam_finish(struct seam *seam);
