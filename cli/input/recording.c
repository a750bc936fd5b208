#include "cli/input/recording.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/base/memory.h"
#include "core/os/poller.h"
#include "core/store/spill.h"

#define LONGEST_RECORDING (UINT64_C(2) << 30)

struct recording {
    pthread_mutex_t lock;
    struct reader *live; /* NULL until it is first read */
    struct spill spool;
    bool is_limited, has_ended;
    const char *failure;
    struct playback *playbacks;
};

/* Its descriptor is a poller, since it waits both for the stream and for another to have read that.
 */
struct playback {
    struct reader base;
    struct recording *recording;
    struct playback *next;
    uint64_t offset;
    int doorbell;
};

static enum pull record_more(struct recording *recording, struct buffer *into, size_t most) {
    size_t known = into->size;
    enum pull pull = recording->live->read(recording->live, into, most, &recording->failure);
    if (into->size > known)
        spill_append(&recording->spool, slice_after(buffer_slice(into), known));
    if (pull != PULL_END && recording->is_limited && recording->spool.size >= LONGEST_RECORDING) {
        recording->failure =
            "only the first 2 GiB of a pipe are kept to be read again; save it to a file";
        pull = PULL_END;
    }
    recording->has_ended = pull == PULL_END;
    for (struct playback *each = recording->playbacks; each && pull != PULL_LATER;
         each = each->next)
        doorbell_ring(each->doorbell);
    return pull;
}

static enum pull play(struct reader *reader, struct buffer *into, size_t most,
                      const char **failure) {
    struct playback *playback = (struct playback *)reader;
    struct recording *recording = playback->recording;
    size_t known = into->size;
    pthread_mutex_lock(&recording->lock);
    size_t kept = size_min(most, recording->spool.size - playback->offset);
    enum pull pull = kept > 0               ? PULL_READY
                     : recording->has_ended ? PULL_END
                                            : record_more(recording, into, most);
    if (pull == PULL_LATER)
        doorbell_clear(playback->doorbell);
    if (pull == PULL_END)
        *failure = recording->failure;
    pthread_mutex_unlock(&recording->lock);
    if (kept > 0 &&
        spill_read(&recording->spool, playback->offset, buffer_reserve(into, kept), kept))
        into->size += kept;
    playback->offset += into->size - known;
    if (!spill_error(&recording->spool))
        return pull;
    *failure = "it has to be read twice, and cannot be kept in the folder of --temp-dir";
    return PULL_END;
}

static void close_playback(struct reader *reader) {
    struct playback *playback = (struct playback *)reader;
    pthread_mutex_lock(&playback->recording->lock);
    struct playback **link = &playback->recording->playbacks;
    while (*link != playback)
        link = &(*link)->next;
    *link = playback->next;
    pthread_mutex_unlock(&playback->recording->lock);
    close(playback->doorbell);
    close(reader->descriptor);
    free(playback);
}

static struct reader *open_recorded(struct input *input, struct file_options options) {
    (void)options;
    struct recording *recording = input->source;
    struct playback *playback = memory_allocate(sizeof *playback);
    pthread_mutex_lock(&recording->lock);
    if (!recording->live)
        recording->live = input_stream.open(input, (struct file_options){0});
    *playback =
        (struct playback){{.read = play, .descriptor = poller_open(), .close = close_playback},
                          recording,
                          recording->playbacks,
                          .doorbell = doorbell_open()};
    recording->playbacks = playback;
    pthread_mutex_unlock(&recording->lock);
    poller_add(playback->base.descriptor, (struct pollfd){recording->live->descriptor, POLLIN},
               NULL);
    if (poller_add(playback->base.descriptor, (struct pollfd){playback->doorbell, POLLIN}, NULL))
        return &playback->base;
    close_playback(&playback->base);
    return reader_of_nothing(strerror(EMFILE));
}

const struct input_kind input_recorded = {.open = open_recorded};

static void release_recording(void *object) {
    struct recording *recording = object;
    if (recording->live)
        recording->live->close(recording->live);
    spill_release(&recording->spool);
    pthread_mutex_destroy(&recording->lock);
}

void recording_start(struct input *input, bool is_limited, const struct budget *budget,
                     struct arena *arena) {
    struct recording *recording = input->source = ARENA_NEW(arena, struct recording);
    recording->is_limited = is_limited;
    pthread_mutex_init(&recording->lock, NULL);
    spill_init(&recording->spool, budget);
    arena_defer(arena, release_recording, recording);
    input->kind = &input_recorded;
}
