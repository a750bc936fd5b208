/* Each generation is an input of its own, since an old one may be read on beside the new. */
#include "cli/follow/follower.h"

#include <assert.h>
#include <fcntl.h>
#include <stdlib.h>

#include "cli/input/file_reader.h"
#include "cli/lang/trouble.h"
#include "core/base/memory.h"
#include "core/source/tail.h"
#include "core/stream/parcel.h"

struct follower {
    struct followers *followers;
    struct follower *next, *next_in_line;
    struct vthread *thread;
    struct watched_name *name; /* these two are NULL for a pipe */
    struct generation *generation;
    bool initial, had_turn, ended, told_unfinished;

    size_t input;
    uint64_t lines, offset; /* before the next block */
    struct block_reader blocks;
    struct buffer block;
};

void followers_tell(struct followers *followers, int kind, const char *name, const char *text) {
    struct buffer message = {0};
    buffer_printf(&message, "%s: %s", name ? name : "-", text);
    struct note note = {.kind = kind, .origin = NO_ORIGIN, .text = buffer_slice(&message)};
    channel_put(followers->channel, &parcel_of_note(&note)->message);
    buffer_release(&message);
}

static void send_note(const struct follower *follower, int kind, uint64_t line, const char *text) {
    struct note note = {0,    kind, line > 0, origin_of(follower->input, line), slice_of(text),
                        NULL, 0};
    channel_put(follower->followers->channel, &parcel_of_note(&note)->message);
}

/* Sends whole records, and empties `text`. */
static void send_block(struct follower *follower, struct buffer *text) {
    struct reading *reading = &follower->followers->inputs->reading;
    struct slice block = buffer_slice(text);
    if (block.size == 0)
        return;
    assert(follower->blocks.reader);
    follower->lines += follower->blocks.reader->lines_dropped;
    follower->offset += follower->blocks.reader->bytes_dropped + block.size;
    follower->blocks.reader->lines_dropped = follower->blocks.reader->bytes_dropped = 0;
    if (follower->lines == 0)
        block = splitter_skip_lead(&reading->splitter, block);
    uint64_t lines = splitter_count_lines(&reading->splitter, block);
    reading_add(reading, block.size, size_max(lines, 1));
    struct parcel *parcel =
        parcel_of_text(PARCEL_INPUT, block, origin_of(follower->input, follower->lines + 1));
    parcel->offset = follower->offset - block.size;
    follower->lines += lines;
    text->size = 0;
    channel_send(follower->followers->channel, &parcel->message);
}

static void end_turn(struct follower *follower) {
    struct followers *followers = follower->followers;
    if (follower->had_turn || vthread_cancelled())
        return;
    follower->had_turn = true;
    followers->first_in_line = follower->next_in_line;
    if (followers->first_in_line)
        vthread_unpark(followers->first_in_line->thread);
}

/* Lets a newer generation start. A line that lacks its end will not get it, unless its writer is
 * still there. */
static void give_way(struct follower *follower) {
    struct generation *generation = follower->generation;
    if (!generation->superseded)
        return;
    if (follower->blocks.partial.size > 0 && !generation->drained)
        watcher_catch_up(follower->followers->watcher);
    if (!generation->has_writer)
        send_block(follower, &follower->blocks.partial);
    if (generation->drained)
        return;
    if (follower->blocks.reader)
        send_note(follower, NOTE_QUIET, 0, "");
    generation->drained = true;
    watcher_wake_readers(follower->name);
}

/* A packed file that stops within its data may still be being written, so it is given a moment. */
static void await_growth(struct follower *follower) {
    const struct growing_file *file = &follower->generation->file;
    const struct reader *reader = follower->blocks.reader;
    bool is_cut = reader && reader->unfinished && !follower->told_unfinished &&
                  log_name_is_packed(&follower->name->log);
    int64_t deadline = is_cut ? clock_now(file->clock) + 500 * MILLISECONDS : NEVER;
    vthread_park(deadline);
    if (!is_cut || clock_now(file->clock) < deadline || file->offset < file->size)
        return;
    send_note(follower, NOTE_WARNING, 0, reader->unfinished);
    follower->told_unfinished = true;
}

static void await_more(struct follower *follower) {
    struct generation *generation = follower->generation;
    end_turn(follower);
    if (!generation) {
        vthread_await(&(struct pollfd){follower->blocks.reader->descriptor, POLLIN, 0}, 1, NEVER);
    } else if (generation->file.pause_at != UINT64_MAX || generation->expired) {
        generation->file.pause_at = UINT64_MAX;
        generation->file.final = generation->expired;
    } else {
        give_way(follower);
        await_growth(follower);
    }
}

/* Sends the reader's records until it ends, and closes it. */
static void follow_reader(struct follower *follower, struct reader *reader) {
    struct reading *reading = &follower->followers->inputs->reading;
    struct block_reader *blocks = &follower->blocks;
    *blocks = (struct block_reader){reader, &reading->splitter, blocks->partial};
    for (enum pull pull = PULL_READY; pull != PULL_END && !vthread_cancelled(); vthread_yield()) {
        pull = block_reader_next(blocks, &follower->block, reading->block_size);
        send_block(follower, &follower->block);
        if (pull == PULL_LATER) {
            buffer_release(&follower->block); /* so that thousands of quiet files cost little */
            buffer_shrink(&blocks->partial);
            await_more(follower);
        }
    }
    if (blocks->overflowed)
        send_note(follower, NOTE_ERROR, follower->lines + 1, LINE_TOO_LONG);
}

static void close_reader(struct follower *follower) {
    follower->blocks.reader->close(follower->blocks.reader);
    follower->blocks.reader = NULL;
}

/* Moves to the last lines without reading those before them. False if the file does not allow it.
 */
static bool seek_tail(struct follower *follower, struct tail tail) {
    struct inputs *inputs = follower->followers->inputs;
    struct growing_file *file = &follower->generation->file;
    struct reader *whole = file_reader_of(file->descriptor, (struct file_options){.borrows = true});
    bool seeks = !inputs->reading.counts_skipped && inputs_can_seek(inputs, whole);
    if (seeks) {
        whole->size = size_min(whole->size, file->pause_at);
        follower->offset = file->offset = tail_offset(whole, tail);
        follower->lines = file->offset > 0 ? UNCOUNTED_LINES : 0;
    }
    whole->close(whole);
    return seeks;
}

static struct reader *open_first_reader(struct follower *follower) {
    struct inputs *inputs = follower->followers->inputs;
    const struct input_settings *settings = &inputs->settings;
    struct tail tail = {&inputs->reading.splitter, settings->from_end ? 0 : settings->tail, true};
    struct reader *reader = inputs_decode(inputs, &follower->generation->file.base);
    if (!follower->initial || tail.count == ALL_RECORDS)
        return reader;
    if (!seek_tail(follower, tail))
        return tail_reader(reader, tail, inputs->run->budget);
    reader->close(reader);
    return &follower->generation->file.base;
}

/* What is left of a line belongs to the next one that is written only if a copy shows that this was
 * a rotation. */
static void recover_from_truncation(struct follower *follower) {
    struct growing_file *file = &follower->generation->file;
    if (file->loss == LOST_LINES) {
        follower->blocks.partial.size = 0;
        send_note(follower, NOTE_ERROR, 0,
                  "the file was truncated, and lines that had not been read are lost");
    } else if (file->copy < 0) {
        send_block(follower, &follower->blocks.partial);
    }
    if (file->loss == LOST_PERHAPS)
        send_note(
            follower, NOTE_WARNING, 0,
            "the file was truncated while it was being written, so lines of that instant may be lost");
    follower->lines = follower->offset = 0;
    growing_file_restart(file);
}

static void follow_file(struct follower *follower) {
    struct growing_file *file = &follower->generation->file;
    follow_reader(follower, open_first_reader(follower));
    while (file->truncated && !follower->blocks.overflowed && !vthread_cancelled()) {
        recover_from_truncation(follower);
        close_reader(follower);
        follow_reader(follower, inputs_decode(follower->followers->inputs, &file->base));
    }
}

static void finish_reading(struct follower *follower) {
    if (follower->blocks.failure && !vthread_cancelled())
        send_note(follower, NOTE_ERROR, 0, follower->blocks.failure);
    follower->blocks.partial.size = 0;
    close_reader(follower);
}

/* Rotation also makes new files of old lines, by copying or packing them. */
static bool repeats_another(const struct follower *follower) {
    const struct watcher *watcher = follower->followers->watcher;
    const struct log_name *log = &follower->name->log;
    const struct watched_name *live =
        log_name_is_live(log) ? NULL : watcher_find(watcher, log->live);
    if (log_name_is_packed(log)) {
        char *unpacked = memory_checked(strndup(log->path, log->unpacked));
        bool repeats = live || watcher_find(watcher, unpacked);
        free(unpacked);
        return repeats;
    }
    for (const struct generation *each = live ? live->oldest : NULL; each; each = each->next)
        if (growing_file_is_copied_in(&each->file, &follower->generation->file))
            return true;
    return false;
}

/* Whether a file that came later is to be read, which only its first bytes can tell. */
static bool admit(struct follower *follower) {
    struct followers *followers = follower->followers;
    struct generation *generation = follower->generation;
    const char *path = follower->name->log.path;
    for (; generation->file.size == 0 && !generation->expired; vthread_park(NEVER)) {
        if (vthread_cancelled())
            return false;
        end_turn(follower);
        give_way(follower);
    }
    if (repeats_another(follower))
        return false;
    struct remark remark = catalog_judge(followers->inputs->catalog, path, follower->name->found);
    if (remark.text)
        followers_tell(followers,
                       remark.kind == REMARK_ERROR      ? NOTE_ERROR
                       : remark.kind == REMARK_NOT_READ ? NOTE_NOT_READ
                                                        : NOTE_WARNING,
                       path, remark.text);
    return !remark.text;
}

/* A writer keeps to the old file until it is told of the new one, so only one with data ends it. */
static void await_older(const struct follower *follower) {
    for (struct generation *older = follower->name->oldest;
         older != follower->generation && !vthread_cancelled();) {
        if (older->drained) {
            older = older->next;
            continue;
        }
        older->superseded = true;
        if (older->reader)
            vthread_unpark(older->reader);
        vthread_park(NEVER);
        older = follower->name->oldest;
    }
}

static bool enter_in_catalog(struct follower *follower) {
    struct watched_name *name = follower->name;
    follower->input = name->input;
    name->input = NO_INPUT;
    struct catalog *catalog = follower->followers->inputs->catalog;
    const char *path = name->log.path ? name->log.path : "-";
    struct input input = {slice_of(path), &input_by_path, &catalog->decoding, name->found, path};
    input_set_status(&input, &follower->generation->identity);
    if (follower->input != NO_INPUT || catalog_add(catalog, input, &follower->input))
        return true;
    followers_tell(follower->followers, NOTE_ERROR, name->log.path, CATALOG_FULL);
    return false;
}

static void follow_generation(struct follower *follower) {
    struct followers *followers = follower->followers;
    struct generation *generation = follower->generation;
    if ((follower->initial || admit(follower)) && enter_in_catalog(follower)) {
        await_older(follower);
        follow_file(follower);
        finish_reading(follower);
    }
    /* While it is kept open, the watcher does not take it for a new file. */
    for (; !generation->expired && !vthread_cancelled(); vthread_park(NEVER)) {
        end_turn(follower);
        give_way(follower);
    }
    if (generation->evicted && !followers->told_of_eviction)
        followers_tell(
            followers, NOTE_WARNING, follower->name->log.path,
            "too many files are open, so rotated ones are closed at once, and later writes to them are not seen");
    followers->told_of_eviction |= generation->evicted;
    watcher_drop(followers->watcher, follower->name, generation);
}

/* An input that cannot grow, or a pipe, and then its members if it turns out to be an archive. */
static void follow_once(struct follower *follower, size_t input) {
    struct inputs *inputs = follower->followers->inputs;
    if (vthread_cancelled())
        return;
    follower->input = input;
    follower->lines = follower->offset = 0;
    follow_reader(follower, inputs_open(inputs, input));
    finish_reading(follower);
    for (struct input_span members = inputs_members(inputs, input); members.first < members.end;)
        follow_once(follower, members.first++);
}

static void run_follower(void *argument) {
    struct follower *follower = argument;
    struct followers *followers = follower->followers;
    while (followers->first_in_line != follower && vthread_park(NEVER))
        continue;
    if (follower->generation)
        follow_generation(follower);
    else
        follow_once(follower, follower->input);
    end_turn(follower);
    follower->ended = true;
    vthread_unpark(followers->manager);
}

static struct follower *start(struct followers *followers, struct follower model) {
    struct follower *follower = memory_allocate(sizeof *follower);
    *follower = model;
    follower->followers = followers;
    follower->next = followers->all;
    followers->all = follower;
    *(followers->first_in_line ? &followers->last_in_line->next_in_line
                               : &followers->first_in_line) = follower;
    followers->last_in_line = follower;
    follower->thread = vthread_start(followers->carrier, run_follower, follower);
    return follower;
}

void follower_start(struct followers *followers, struct watched_name *name,
                    struct generation *generation, bool initial) {
    const struct inputs *inputs = followers->inputs;
    generation->file.skips_hole =
        splitter_skips_holes(&inputs->reading.splitter) && !inputs->catalog->settings.encoding;
    generation->file.pause_at = generation->file.size;
    generation->reader =
        start(followers,
              (struct follower){.name = name, .generation = generation, .initial = initial})
            ->thread;
}

void follower_start_pipe(struct followers *followers, size_t input) {
    start(followers, (struct follower){.input = input});
}

void followers_join(struct followers *followers, bool cancelling) {
    for (struct follower *each = followers->all; each && cancelling; each = each->next)
        vthread_cancel(each->thread);
    for (struct follower **link = &followers->all, *each; (each = *link);) {
        if (!each->ended && !cancelling) {
            link = &each->next;
            continue;
        }
        vthread_join(each->thread);
        *link = each->next;
        buffer_release(&each->blocks.partial);
        buffer_release(&each->block);
        free(each);
    }
}
