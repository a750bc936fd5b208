#include "core/store/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/base/buffer.h"

void spill_init(struct spill *spill, const struct budget *budget) {
    *spill = (struct spill){.budget = budget, .descriptor = -1};
    pthread_mutex_init(&spill->lock, NULL);
}

void spill_release(struct spill *spill) {
    if (spill->descriptor >= 0)
        close(spill->descriptor);
    pthread_mutex_destroy(&spill->lock);
}

static void fail(struct spill *spill, int error) {
    int none = 0;
    atomic_compare_exchange_strong(&spill->error, &none, error);
}

static void open_nameless(struct spill *spill) {
    spill->descriptor =
        open(spill->budget->spill_directory, O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
    if (spill->descriptor >= 0)
        return;
    /* NFS and some container file systems lack O_TMPFILE. */
    struct buffer path = {0};
    buffer_printf(&path, "%s/spill-XXXXXX", spill->budget->spill_directory);
    spill->descriptor = mkostemp(path.bytes, O_CLOEXEC);
    if (spill->descriptor < 0 || unlink(path.bytes) != 0)
        fail(spill, errno);
    buffer_release(&path);
}

struct extent spill_reserve(struct spill *spill, uint64_t size) {
    pthread_mutex_lock(&spill->lock);
    if (spill->descriptor < 0 && !spill_error(spill))
        open_nameless(spill);
    struct extent extent = {spill->size, size};
    spill->size += size;
    pthread_mutex_unlock(&spill->lock);
    return extent;
}

/* How far a call to pread or pwrite got. */
static size_t progress(struct spill *spill, ssize_t result) {
    if (result == 0 || (result < 0 && errno != EINTR))
        fail(spill, result == 0 ? EIO : errno);
    return result > 0 ? (size_t)result : 0;
}

void spill_write(struct spill *spill, uint64_t offset, struct slice bytes) {
    for (size_t done = 0; done < bytes.size && !spill_error(spill);)
        done += progress(spill, pwrite(spill->descriptor, bytes.bytes + done, bytes.size - done,
                                       (off_t)(offset + done)));
}

struct extent spill_append(struct spill *spill, struct slice bytes) {
    struct extent extent = spill_reserve(spill, bytes.size);
    spill_write(spill, extent.offset, bytes);
    return extent;
}

bool spill_read(struct spill *spill, uint64_t offset, char *bytes, size_t size) {
    for (size_t done = 0; done < size && !spill_error(spill);)
        done += progress(
            spill, pread(spill->descriptor, bytes + done, size - done, (off_t)(offset + done)));
    return !spill_error(spill);
}

void spill_discard(struct spill *spill, struct extent extent) {
    if (!spill_error(spill))
        fallocate(spill->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  (off_t)extent.offset, (off_t)extent.size);
}
