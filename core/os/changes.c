#include "core/os/changes.h"

#include <linux/magic.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <sys/vfs.h>
#include <unistd.h>

int changes_open(void) {
    return inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
}

int changes_watch_file(int queue, int descriptor) {
    char path[sizeof "/proc/self/fd/-2147483648"];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    return inotify_add_watch(queue, path, IN_MODIFY | IN_CLOSE_WRITE | IN_MOVE_SELF | IN_ATTRIB);
}

int changes_watch_directory(int queue, const char *path) {
    return inotify_add_watch(queue, path, IN_CREATE | IN_MOVE | IN_MASK_ADD);
}

void changes_unwatch(int queue, int watch) {
    inotify_rm_watch(queue, watch);
}

static enum change_kind kind_of(uint32_t mask) {
    static const uint32_t masks[CHANGE_OTHER] = {
        [CHANGE_WRITTEN] = IN_MODIFY,
        [CHANGE_CLOSED] = IN_CLOSE_WRITE,
        [CHANGE_RELINKED] = IN_MOVE_SELF | IN_ATTRIB,
        [CHANGE_CREATED] = IN_CREATE,
        [CHANGE_MOVED_AWAY] = IN_MOVED_FROM,
        [CHANGE_MOVED_HERE] = IN_MOVED_TO,
        [CHANGE_LOST] = IN_Q_OVERFLOW,
    };
    enum change_kind kind = CHANGE_WRITTEN;
    while (kind < CHANGE_OTHER && !(mask & masks[kind]))
        kind++;
    return kind;
}

/* A busy writer makes changes without end, so this stops at the first short read. */
bool changes_read(int queue, struct buffer *scratch, bool (*visit)(void *, const struct change *),
                  void *context) {
    enum { READ_SIZE = 64 << 10 };
    bool any = false;
    char *events = buffer_reserve(scratch, READ_SIZE);
    for (ssize_t size = READ_SIZE; size > READ_SIZE / 2;) {
        size = read(queue, events, READ_SIZE);
        for (ssize_t at = 0; at < size;) {
            const struct inotify_event *event = (const void *)(events + at);
            any |= visit(context, &(struct change){kind_of(event->mask), event->wd, event->cookie,
                                                   event->len > 0 ? event->name : NULL});
            at += (ssize_t)(sizeof *event + event->len);
        }
    }
    return any;
}

bool changes_are_told(int descriptor) {
    enum { ZFS_MAGIC = 0x2fc12fc1 };
    static const uint32_t local[] = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
                                     F2FS_SUPER_MAGIC, TMPFS_MAGIC,     OVERLAYFS_SUPER_MAGIC,
                                     ZFS_MAGIC};
    struct statfs system;
    if (fstatfs(descriptor, &system) != 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(local); i++)
        if ((uint32_t)system.f_type == local[i])
            return true;
    return false;
}
