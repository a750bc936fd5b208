#include "core/os/mapping.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

static _Thread_local struct mapping *_Atomic entered;
static size_t page_size;
static struct sigaction earlier_action;

static char *page_of(const struct mapping *mapping, const char *byte) {
    return mapping->bytes + (size_t)(byte - mapping->bytes) / page_size * page_size;
}

/* The instruction that faulted runs again afterwards: on zeros, or into the earlier action. */
static void on_bus_error(int signal, siginfo_t *info, void *context) {
    (void)context;
    struct mapping *mapping = entered;
    if (mapping && (uintptr_t)info->si_addr - (uintptr_t)mapping->bytes < mapping->size) {
        mapping->spoiled = true;
        char *page = page_of(mapping, info->si_addr);
        if (mmap(page, mapping->size - (size_t)(page - mapping->bytes), PROT_READ,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED)
            return;
    }
    sigaction(signal, &earlier_action, NULL);
    raise(signal);
}

static void catch_bus_errors(void) {
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    struct sigaction action = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO};
    sigaction(SIGBUS, &action, &earlier_action);
}

void mapping_open(struct mapping *mapping, int descriptor, uint64_t size) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, catch_bus_errors);
    void *bytes =
        size <= SIZE_MAX ? mmap(NULL, size, PROT_READ, MAP_SHARED, descriptor, 0) : MAP_FAILED;
    mapping->bytes = bytes == MAP_FAILED ? NULL : bytes;
    mapping->size = size;
}

void mapping_close(struct mapping *mapping) {
    if (mapping->bytes)
        munmap(mapping->bytes, mapping->size);
}

void mapping_enter(struct mapping *mapping) {
    entered = mapping;
}

bool mapping_leave(struct mapping *mapping, struct slice part) {
    entered = NULL;
    char *first = page_of(mapping, part.bytes);
    madvise(first, (size_t)(slice_end(part) - first), MADV_DONTNEED);
    return !mapping->spoiled;
}
