/* A follower: the virtual thread that sends the records of one followed file or pipe to a channel.
 * Followers first take turns, each with what its file held when it was started. All of this runs on
 * one carrier. */
#pragma once

#include "cli/follow/watcher.h"
#include "cli/input/inputs.h"
#include "core/sched/channel.h"

/* What the followers of a run have in common. Set the members up to `watcher`, and zero the rest.
 */
struct followers {
    struct inputs *inputs;
    struct carrier *carrier;
    struct channel *channel;
    struct watcher *watcher;

    struct vthread *manager; /* unparked when one has ended */
    struct follower *all;
    struct follower *first_in_line, *last_in_line; /* those that have not had their turn */
    bool told_of_eviction;
};

/* Follows a generation, and drops it at the end. It is `initial` if it was there when the run
 * began.
 */
void follower_start(struct followers *followers, struct watched_name *name,
                    struct generation *generation, bool initial);

void follower_start_pipe(struct followers *followers, size_t input);

/* Frees those that have ended, after cancelling them all if asked. */
void followers_join(struct followers *followers, bool cancelling);

/* Sends a note about a name as a whole. It never waits. */
void followers_tell(struct followers *followers, int kind, const char *name, const char *text);

/* The `input` of a name whose next generation needs a new entry in the catalog. */
#define NO_INPUT SIZE_MAX
