#include "core/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "core/base/buffer.h"

bool file_read_whole(const char *path, size_t limit, struct arena *arena, struct slice *contents) {
    enum { READ_SIZE = 4 << 10 };
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    struct buffer bytes = {0};
    ssize_t size = 0;
    while (bytes.size <= limit &&
           (size = read(descriptor, buffer_reserve(&bytes, READ_SIZE), READ_SIZE)) > 0)
        bytes.size += (size_t)size;
    int error = size < 0 ? errno : bytes.size > limit ? EFBIG : 0;
    close(descriptor);
    if (!error)
        *contents = arena_copy(arena, buffer_slice(&bytes));
    buffer_release(&bytes);
    errno = error;
    return !error;
}

bool file_write_all(int descriptor, struct slice bytes) {
    while (bytes.size > 0) {
        ssize_t written = write(descriptor, bytes.bytes, bytes.size);
        if (written >= 0)
            bytes = slice_after(bytes, (size_t)written);
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool file_hung_up(int descriptor) {
    return descriptor >= 0 && poll(&(struct pollfd){.fd = descriptor}, 1, 0) > 0;
}

/* A lease for reading is refused while there is a writer. One that comes meanwhile sends a signal,
 * so that is made one which is ignored. */
enum writers file_writers(int descriptor) {
    if (fcntl(descriptor, F_SETSIG, SIGURG) != 0 || fcntl(descriptor, F_SETLEASE, F_RDLCK) != 0)
        return errno == EAGAIN ? WRITERS_SOME : WRITERS_UNKNOWN;
    fcntl(descriptor, F_SETLEASE, F_UNLCK);
    return WRITERS_NONE;
}

int file_open(const char *path) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    /* Only a lease, as Samba and NFS take, gives this. Its holder has now been told to let go. */
    return descriptor < 0 && errno == EWOULDBLOCK ? open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY)
                                                  : descriptor;
}
