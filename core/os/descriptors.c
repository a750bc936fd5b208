#include "core/os/descriptors.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <unistd.h>

static struct rlimit original;
static atomic_bool raised;

static void raise_limit(void) {
    /* The kernel's table is as large as the highest number in use. */
    enum { PLENTY = 1 << 16 };
    raised = getrlimit(RLIMIT_NOFILE, &original) == 0 && original.rlim_cur < PLENTY &&
             original.rlim_cur < original.rlim_max;
    descriptors_restore_limit();
}

size_t descriptors_raise_limit(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, raise_limit);
    return raised ? original.rlim_max : original.rlim_cur;
}

int descriptors_move_aside(int descriptor) {
    int moved =
        raised && descriptor >= 0 ? fcntl(descriptor, F_DUPFD_CLOEXEC, (int)original.rlim_cur) : -1;
    if (moved < 0)
        return descriptor;
    close(descriptor);
    return moved;
}

void descriptors_lower_limit(void) {
    if (raised)
        setrlimit(RLIMIT_NOFILE, &original);
}

void descriptors_restore_limit(void) {
    if (raised)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){original.rlim_max, original.rlim_max});
}
