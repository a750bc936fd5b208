/* The manager: the virtual thread that looks for new names, and gives each generation a follower.
 */
#include "cli/follow/follow.h"

#include <errno.h>
#include <stdlib.h>
#include <time.h>

#include "cli/follow/follower.h"
#include "cli/input/listing.h"
#include "cli/lang/trouble.h"
#include "core/base/memory.h"
#include "core/os/descriptors.h"
#include "core/stream/parcel.h"

/* For a name's `reported`, where the listing has told of it. */
enum { ANY_ERROR = -1 };

struct follow {
    struct followers followers;
    struct parcel_tap tap;
    struct vthread *manager;
    bool has_directories;

    /* For each operand, the directories that it was last looked for in, while they can be trusted
     * to show a change. */
    struct known_listing {
        struct arena arena;
        struct listing listing;
    } * listings;
};

static void report_once(struct follow *follow, struct watched_name *name, int error) {
    if (name->reported != error && name->reported != ANY_ERROR)
        followers_tell(&follow->followers, NOTE_ERROR, name->log.path,
                       error == ENOENT && name->oldest
                           ? "a file of this name was gone before it could be read"
                           : strerror(error));
    name->reported = error;
}

static void adopt(struct follow *follow, struct watched_name *name, bool initial) {
    for (struct generation *each = name->oldest, *next; each && each->settled; each = next) {
        next = each->next;
        if (each->error) {
            report_once(follow, name, each->error);
            watcher_drop(follow->followers.watcher, name, each);
        } else if (!each->reader) {
            name->reported = 0;
            follower_start(&follow->followers, name, each, initial);
        }
    }
}

static struct watched_name *watch(struct follow *follow, const char *path, bool found) {
    struct watched_name *name = watcher_add(follow->followers.watcher, path);
    name->found = found;
    name->input = NO_INPUT;
    return name;
}

static void watch_listing(struct follow *follow, const struct listing *listing) {
    struct watcher *watcher = follow->followers.watcher;
    follow->has_directories = true;
    for (size_t i = 0; i < listing->directory_count; i++)
        watcher_add_directory(watcher, listing->directories[i].path);
    for (const struct listed *file = listing->files; file && file < listing->files + listing->count;
         file++) {
        if (!pattern_is_met(file->rest) || watcher_find(watcher, file->name.path))
            continue;
        struct watched_name *name = watch(follow, file->name.path, true);
        name->ignored = file->not_read != NULL;
        if (file->not_read)
            followers_tell(&follow->followers, NOTE_NOT_READ, file->name.path, file->not_read);
        else if (file->look.error)
            report_once(follow, name, file->look.error);
    }
}

/* A file system's clock is coarse, so a directory that has just changed may do so again unseen. */
static bool can_be_trusted(const struct listing *listing) {
    enum { COARSEST_SECONDS = 2 };
    for (size_t i = 0; i < listing->directory_count; i++)
        if (listing->directories[i].modified.tv_sec + COARSEST_SECONDS >= time(NULL))
            return false;
    for (size_t i = 0; i < listing->count; i++)
        if (listing->files[i].look.error)
            return false;
    return true;
}

static void look_for_names(struct follow *follow) {
    const struct catalog_settings *settings = &follow->followers.inputs->catalog->settings;
    for (size_t i = 0; i < settings->operand_count; i++) {
        struct known_listing *known = &follow->listings[i];
        const struct watched_name *file =
            watcher_find(follow->followers.watcher, settings->operands[i]);
        if ((file && file->oldest) ||
            (known->listing.directory_count > 0 && listing_is_current(&known->listing)))
            continue;
        arena_reset(&known->arena);
        if (listing_make(settings->operands[i], NULL, &known->arena, &known->listing))
            watch_listing(follow, &known->listing);
        if (!can_be_trusted(&known->listing))
            known->listing.directory_count = 0;
    }
}

static void start_listed(struct follow *follow) {
    const struct catalog *catalog = follow->followers.inputs->catalog;
    struct watched_name *name = watcher_first(follow->followers.watcher);
    for (size_t input = 0; input < catalog->listed; input++) {
        if (!input_is_file(catalog_at(catalog, input))) {
            follower_start_pipe(&follow->followers, input);
        } else if (name && name->input == input) {
            adopt(follow, name, true);
            name = name->next;
        }
    }
}

static void manage(void *argument) {
    struct follow *follow = argument;
    struct followers *followers = &follow->followers;
    followers->manager = vthread_current();
    start_listed(follow);
    look_for_names(follow);
    while ((followers->all || watcher_first(followers->watcher) || follow->has_directories) &&
           watcher_await(followers->watcher)) {
        followers_join(followers, false);
        if (watcher_refresh(followers->watcher))
            look_for_names(follow);
        for (struct watched_name *name = watcher_first(followers->watcher); name; name = name->next)
            adopt(follow, name, false);
    }
    watcher_stop(followers->watcher);
    followers_join(followers, true);
    channel_close(follow->tap.channel);
}

struct follow *follow_start(struct inputs *inputs, struct carrier *carrier) {
    enum { CHANNEL_BYTES = 1 << 20 };
    struct follow *follow = memory_zeroed(1, sizeof *follow);
    descriptors_raise_limit();
    follow->tap = (struct parcel_tap){.channel = channel_create(CHANNEL_BYTES),
                                      .splitter = inputs->reading.splitter};
    follow->followers = (struct followers){inputs, carrier, follow->tap.channel,
                                           watcher_create(carrier_scheduler(carrier))};
    for (size_t i = 0; i < inputs->catalog->listed; i++) {
        const struct input *input = catalog_at(inputs->catalog, i);
        if (input_is_file(input))
            watch(follow, input_is_stdin(input) ? NULL : input->name.bytes, input->found)->input =
                i;
    }
    follow->listings =
        memory_zeroed(inputs->catalog->settings.operand_count, sizeof *follow->listings);
    struct remark remark;
    for (size_t i = 0; catalog_remark(inputs->catalog, i, &remark); i++) {
        if (!remark.found || watcher_find(follow->followers.watcher, remark.name))
            continue;
        struct watched_name *name = watch(follow, remark.name, true);
        name->ignored = remark.kind != REMARK_ERROR;
        name->reported = ANY_ERROR;
    }
    watcher_refresh(follow->followers.watcher);
    follow->manager = vthread_start(carrier, manage, follow);
    return follow;
}

struct spliterator *follow_source(struct follow *follow) {
    return parcel_source(&follow->tap);
}

void follow_stop(struct follow *follow) {
    vthread_cancel(follow->manager);
    vthread_join(follow->manager);
    watcher_destroy(follow->followers.watcher);
    channel_destroy(follow->tap.channel);
    for (size_t i = 0; i < follow->followers.inputs->catalog->settings.operand_count; i++)
        arena_release(&follow->listings[i].arena);
    free(follow->listings);
    free(follow);
}
