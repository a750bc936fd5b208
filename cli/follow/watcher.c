/* A file may be renamed again before it can be opened, so its name is traced through the events. An
 * open is trusted once no more events have come after it.
 *
 * Nothing is told of another machine's writes, of a directory that is not there yet, or of what
 * happens behind a symbolic link. A sweep once a second covers all of those. It passes over the
 * names that are at rest but for a few, in turn, so that thousands of idle files cost next to
 * nothing. */
#include "cli/follow/watcher.h"

#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/base/memory.h"
#include "core/os/changes.h"
#include "core/os/descriptors.h"
#include "core/os/file.h"

enum { RESTING_PER_SWEEP = 64 };

struct watcher {
    struct job sweeper;
    struct scheduler *scheduler;
    atomic_bool sweep_due;
    bool looks_for_names;
    struct vthread *thread;
    int changes;
    struct watched_name *names, **end;
    size_t name_count, sweeps;
    bool has_unsettled;          /* some generation may be so */
    void *by_path, *by_identity; /* trees of the names, and of the open generations */
    struct buffer path;
    struct buffer events;
};

static int compare_paths(const void *a, const void *b) {
    return strcmp(((const struct watched_name *)a)->log.path,
                  ((const struct watched_name *)b)->log.path);
}

static int compare_identities(const void *left, const void *right) {
    const struct stat *a = &((const struct generation *)left)->identity;
    const struct stat *b = &((const struct generation *)right)->identity;
    if (a->st_dev != b->st_dev)
        return a->st_dev < b->st_dev ? -1 : 1;
    return (a->st_ino > b->st_ino) - (a->st_ino < b->st_ino);
}

static void *find_in(void *const *tree, const void *like,
                     int (*compare)(const void *, const void *)) {
    void **found = tfind(like, tree, compare);
    return found ? *found : NULL;
}

static int64_t now_of(const struct watcher *watcher) {
    return clock_now(scheduler_clock(watcher->scheduler));
}

static void call_for_sweep(struct job *job) {
    struct watcher *watcher = (struct watcher *)job;
    watcher->sweep_due = true;
    vthread_unpark(watcher->thread);
}

struct watcher *watcher_create(struct scheduler *scheduler) {
    struct watcher *watcher = memory_zeroed(1, sizeof *watcher);
    watcher->sweeper.run = call_for_sweep;
    watcher->scheduler = scheduler;
    watcher->changes = changes_open();
    watcher->end = &watcher->names;
    return watcher;
}

static const char *path_beside(struct watcher *watcher, const struct watched_name *name,
                               const char *base) {
    watcher->path.size = 0;
    buffer_printf(&watcher->path, "%.*s%s", (int)(name->base - name->log.path), name->log.path,
                  base);
    return buffer_string(&watcher->path);
}

static void rename_generation(struct generation *generation, const char *name) {
    free(generation->name);
    generation->name = name ? memory_checked(strdup(name)) : NULL;
}

static struct generation *add_generation(struct watcher *watcher, struct watched_name *name,
                                         bool announced) {
    watcher->has_unsettled = true;
    name->is_at_rest = false;
    struct generation **link = &name->oldest;
    while (*link)
        link = &(*link)->next;
    *link = memory_allocate(sizeof **link);
    **link = (struct generation){.descriptor = -1, .watch = -1, .announced = announced};
    rename_generation(*link, name->base);
    return *link;
}

static void close_generation(struct generation *generation) {
    if (generation->descriptor >= 0)
        close(generation->descriptor);
    generation->descriptor = -1;
}

static bool is_open(const struct generation *generation) {
    return generation->settled && !generation->error;
}

static void remove_generation(struct watcher *watcher, struct generation **link) {
    struct generation *generation = *link;
    *link = generation->next;
    if (is_open(generation)) {
        tdelete(generation, &watcher->by_identity, compare_identities);
        growing_file_release(&generation->file);
    }
    if (generation->watch >= 0)
        changes_unwatch(watcher->changes, generation->watch);
    close_generation(generation);
    free(generation->name);
    free(generation);
}

void watcher_wake_readers(const struct watched_name *name) {
    for (const struct generation *generation = name->oldest; generation;
         generation = generation->next)
        if (generation->reader)
            vthread_unpark(generation->reader);
}

void watcher_drop(struct watcher *watcher, struct watched_name *name,
                  struct generation *generation) {
    struct generation **link = &name->oldest;
    while (*link != generation)
        link = &(*link)->next;
    remove_generation(watcher, link);
    watcher_wake_readers(name);
}

static void remove_name(struct watcher *watcher, struct watched_name **link) {
    struct watched_name *name = *link;
    *link = name->next;
    watcher->name_count--;
    if (!*link)
        watcher->end = link;
    while (name->oldest)
        remove_generation(watcher, &name->oldest);
    if (name->log.path && watcher_find(watcher, name->log.path) == name)
        tdelete(name, &watcher->by_path, compare_paths);
    arena_release(&name->arena);
    free(name);
}

void watcher_destroy(struct watcher *watcher) {
    while (watcher->names)
        remove_name(watcher, &watcher->names);
    if (watcher->changes >= 0)
        close(watcher->changes);
    buffer_release(&watcher->path);
    buffer_release(&watcher->events);
    free(watcher);
}

static void start_watching(struct watcher *watcher, const struct watched_name *name,
                           struct generation *generation) {
    generation->watch = changes_watch_file(watcher->changes, generation->descriptor);
    generation->is_told = generation->watch >= 0 && changes_are_told(generation->descriptor);
    growing_file_init(&generation->file, generation->descriptor, name->log.path,
                      scheduler_clock(watcher->scheduler));
    memory_checked(tsearch(generation, &watcher->by_identity, compare_identities));
    generation->named_at = now_of(watcher);
    generation->settled = true;
}

struct watched_name *watcher_add(struct watcher *watcher, const char *path) {
    struct watched_name *name = *watcher->end = memory_zeroed(1, sizeof *name);
    watcher->end = &name->next;
    watcher->name_count++;
    watcher->sweep_due = true;
    name->directory_watch = -1;
    if (path) {
        path = arena_string(&name->arena, slice_of(path));
        name->log = log_name_read(path, &name->arena);
        name->base = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
        memory_checked(tsearch(name, &watcher->by_path, compare_paths));
        return name;
    }
    struct generation *only = add_generation(watcher, name, false);
    only->descriptor = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    only->error = only->descriptor < 0 ? errno : 0;
    only->settled = true;
    if (!only->error)
        start_watching(watcher, name, only);
    return name;
}

struct watched_name *watcher_find(const struct watcher *watcher, const char *path) {
    return find_in(&watcher->by_path, &(struct watched_name){.log.path = path}, compare_paths);
}

struct watched_name *watcher_first(const struct watcher *watcher) {
    return watcher->names;
}

void watcher_add_directory(struct watcher *watcher, const char *path) {
    changes_watch_directory(watcher->changes, path);
    watcher->looks_for_names = true;
}

static void wake_reader(const struct generation *generation) {
    if (generation->reader)
        vthread_unpark(generation->reader);
}

static void look_at(struct generation *generation) {
    growing_file_look(&generation->file);
    wake_reader(generation);
}

static void sweep_name(struct watcher *watcher, struct watched_name *name) {

    bool is_pending = false;
    for (struct generation *generation = name->oldest; generation; generation = generation->next) {
        /* The other half of its rename is not going to come. */
        if (generation->name && generation->name[0] == '\n')
            rename_generation(generation, NULL);
        is_pending |= generation->name != NULL;
    }
    struct generation like;
    name->is_at_rest = false;
    if (lstat(name->log.path, &like.identity) != 0)
        return;
    bool is_link = S_ISLNK(like.identity.st_mode);
    if ((is_link && stat(name->log.path, &like.identity) != 0) || !S_ISREG(like.identity.st_mode))
        return;
    struct generation *known = find_in(&watcher->by_identity, &like, compare_identities);
    name->is_at_rest = known && known == name->oldest && !known->next && known->is_told &&
                       !is_link && name->directory_watch >= 0;
    if (known)
        known->named_at = now_of(watcher);
    else if (!is_pending)
        add_generation(watcher, name, false);
}

static bool has_no_writer(const struct generation *generation) {
    enum writers writers = file_writers(generation->descriptor);
    return writers == WRITERS_NONE || (writers == WRITERS_UNKNOWN && generation->was_closed);
}

static void sweep_generations(const struct watcher *watcher, const struct watched_name *name) {
    int64_t long_ago = now_of(watcher) - LINGER;
    for (struct generation *each = name->oldest; each; each = each->next) {
        if (!is_open(each))
            continue;
        bool has_news = growing_file_look(&each->file);
        each->expired |=
            name->log.path && ((each->named_at < long_ago && each->file.grew_at[0] < long_ago) ||
                               (each->file.is_deleted && has_no_writer(each)));
        if (has_news || each->expired)
            wake_reader(each);
    }
}

/* Neighbours mostly share their directory. One that has been replaced has another watch. */
static void check_directory(struct watcher *watcher, struct watched_name *name,
                            const struct watched_name *previous) {
    struct slice folder = slice_between(name->log.path, name->base);
    int watch = previous && slice_equal(folder, slice_between(previous->log.path, previous->base))
                    ? previous->directory_watch
                    : changes_watch_directory(watcher->changes, path_beside(watcher, name, "."));
    name->is_at_rest &= watch == name->directory_watch;
    name->directory_watch = watch;
}

static void sweep(struct watcher *watcher) {
    size_t rounds = watcher->name_count / RESTING_PER_SWEEP + 1;
    size_t turn = watcher->sweeps++;
    const struct watched_name *previous = NULL;
    for (struct watched_name *name = watcher->names; name; name = name->next) {
        if (!name->log.path || name->ignored)
            continue;
        check_directory(watcher, name, previous);
        previous = name;
        if (turn++ % rounds != 0 && name->is_at_rest)
            continue;
        sweep_name(watcher, name);
        if (name->is_at_rest)
            sweep_generations(watcher, name);
    }
    /* Only now is it known which generations still have some name. */
    for (struct watched_name **link = &watcher->names, *name; (name = *link);) {
        if (!name->is_at_rest)
            sweep_generations(watcher, name);
        if (name->found && name->log.path && !name->oldest &&
            lstat(name->log.path, &(struct stat){0}) != 0)
            remove_name(watcher, link);
        else
            link = &name->next;
    }
}

/* Gives up the files that have been rotated away. False if there is none. */
static bool evict(const struct watcher *watcher) {
    bool any = false;
    for (const struct watched_name *name = watcher->names; name; name = name->next) {
        for (struct generation *each = name->oldest; each && each->next; each = each->next) {
            if (is_open(each)) {
                any = each->expired = each->evicted = true;
                look_at(each);
            }
        }
    }
    return any;
}

static void open_generations(struct watcher *watcher, const struct watched_name *name) {
    for (struct generation *generation = name->oldest; generation; generation = generation->next) {
        if (generation->settled || !generation->name || generation->descriptor >= 0)
            continue;
        generation->descriptor =
            descriptors_move_aside(open(path_beside(watcher, name, generation->name),
                                        O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
        generation->error =
            generation->descriptor < 0 || fstat(generation->descriptor, &generation->identity) != 0
                ? errno
                : 0;
    }
}

/* True if the event may have changed what a name stands for. */
static bool trace(struct watcher *watcher, struct watched_name *name, const struct change *event) {
    bool changed = false;
    for (struct generation *generation = name->oldest; generation; generation = generation->next) {
        bool named = generation->name && strcmp(generation->name, event->name) == 0;
        if (named && event->kind == CHANGE_MOVED_AWAY) {
            close_generation(generation);
            rename_generation(generation, "\n"); /* no file's, until the other half is seen */
            generation->cookie = event->cookie;
            changed = true;
        } else if (generation->name && event->kind == CHANGE_MOVED_HERE &&
                   generation->cookie == event->cookie) {
            rename_generation(generation, event->name);
            changed = true;
        } else if (named && generation->descriptor < 0) {
            rename_generation(generation, NULL);
        }
    }
    bool arrived = event->kind != CHANGE_MOVED_AWAY && strcmp(event->name, name->base) == 0;
    if (arrived)
        add_generation(watcher, name, true);
    return changed || arrived;
}

static bool apply(void *context, const struct change *event) {
    struct watcher *watcher = context;
    bool changed = false;
    bool is_write = event->kind == CHANGE_WRITTEN || event->kind == CHANGE_CLOSED;
    if (event->kind == CHANGE_LOST || event->kind == CHANGE_RELINKED ||
        (event->name && watcher->looks_for_names))
        watcher->sweep_due = true;
    for (struct watched_name *name = watcher->names; name; name = name->next) {
        name->is_at_rest &= event->kind != CHANGE_LOST;
        if (event->watch == name->directory_watch && event->name)
            changed |= trace(watcher, name, event);
        for (struct generation *each = name->oldest; each; each = each->next) {
            if (!is_open(each) || each->watch != event->watch)
                continue;
            if (is_write) {
                each->has_writer = event->kind == CHANGE_WRITTEN;
                each->was_closed = !each->has_writer;
            }
            name->is_at_rest &= is_write;
            look_at(each);
        }
    }
    return changed;
}

static bool read_events(struct watcher *watcher) {
    return changes_read(watcher->changes, &watcher->events, apply, watcher);
}

void watcher_catch_up(struct watcher *watcher) {
    read_events(watcher);
    vthread_unpark(watcher->thread);
}

/* Whether another try may open it: after a rename, a lease, or the closing of other files. */
static bool is_worth_waiting_for(const struct watcher *watcher,
                                 const struct generation *generation) {
    return generation->name && (generation->name[0] == '\n' || generation->error == EWOULDBLOCK ||
                                (generation->error == EMFILE && evict(watcher)));
}

static void settle(struct watcher *watcher, struct watched_name *name) {
    for (struct generation **link = &name->oldest, *each; (each = *link);) {
        bool opened = each->descriptor >= 0 && !each->error;
        if (each->settled || (!opened && is_worth_waiting_for(watcher, each))) {
            watcher->has_unsettled |= !each->settled;
            link = &each->next;
            continue;
        }
        rename_generation(each, NULL);
        each->error = opened || each->error ? each->error : ENOENT;
        if (opened ? !S_ISREG(each->identity.st_mode) ||
                         find_in(&watcher->by_identity, each, compare_identities)
                   : each->error == ENOENT && !(each->announced && log_name_is_live(&name->log))) {
            watcher_drop(watcher, name, each);
            continue;
        }
        each->settled = true;
        if (opened)
            start_watching(watcher, name, each);
    }
}

static void open_and_settle(struct watcher *watcher) {
    if (!watcher->has_unsettled)
        return;
    do {
        for (struct watched_name *name = watcher->names; name; name = name->next)
            open_generations(watcher, name);
    } while (read_events(watcher));
    watcher->has_unsettled = false;
    /* A file that has just been rotated is a generation of the name that it had first. */
    for (int live = 1; live >= 0; live--)
        for (struct watched_name *name = watcher->names; name; name = name->next)
            if (name->log.path && log_name_is_live(&name->log) == live)
                settle(watcher, name);
}

bool watcher_refresh(struct watcher *watcher) {
    read_events(watcher);
    open_and_settle(watcher);
    bool sweeps = atomic_exchange(&watcher->sweep_due, false);
    if (sweeps) {
        sweep(watcher);
        open_and_settle(watcher);
    }
    return sweeps;
}

bool watcher_await(struct watcher *watcher) {
    if (!watcher->thread) {
        watcher->thread = vthread_current();
        scheduler_fixed_delay(watcher->scheduler, &watcher->sweeper, vthread_now() + SECONDS,
                              SECONDS);
    }
    if (watcher->sweep_due)
        vthread_yield();
    else
        vthread_await(&(struct pollfd){watcher->changes, POLLIN, 0}, 1, NEVER);
    return !vthread_cancelled();
}

void watcher_stop(struct watcher *watcher) {
    scheduler_cancel(watcher->scheduler, &watcher->sweeper);
}
