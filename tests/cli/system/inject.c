/* Faults for LD_PRELOAD. FAULT names one and FAULT_AT the call that has it, counting from 1:
 *   allocation   that malloc, calloc, realloc or mmap fails
 *   thread       that pthread_create and all later ones fail
 *   read         that read or pread fails with EIO
 *   truncation   before that read, the file "in" is emptied
 *   signal       at that allocation, the process gets SIGTERM
 * When it strikes, the file "struck" is made. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-inconsistent-declaration-parameter-name):
 * glibc's names */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);

static const char *fault;
static long fault_at;

__attribute__((constructor)) static void choose_fault(void) {
    const char *at = getenv("FAULT_AT");
    fault = at ? getenv("FAULT") : NULL;
    fault_at = at ? strtol(at, NULL, 10) : 0;
    unsetenv("LD_PRELOAD");
}

static bool strikes(const char *name, int error) {
    static atomic_long calls;
    if (!fault || strcmp(fault, name) != 0)
        return false;
    long call = ++calls;
    if (call < fault_at || (call > fault_at && strcmp(name, "thread") != 0))
        return false;
    close(open("struck", O_WRONLY | O_CREAT, 0644));
    errno = error;
    return true;
}

static bool allocation_fails(void) {
    if (strikes("signal", 0))
        kill(getpid(), SIGTERM);
    return strikes("allocation", ENOMEM);
}

void *malloc(size_t size) {
    return allocation_fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size) {
    return allocation_fails() ? NULL : __libc_calloc(count, size);
}

void *realloc(void *memory, size_t size) {
    return allocation_fails() ? NULL : __libc_realloc(memory, size);
}

void *mmap(void *place, size_t size, int protection, int flags, int descriptor, off_t offset) {
    if (allocation_fails())
        return MAP_FAILED;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the kernel passes the address */
    return (void *)syscall(SYS_mmap, place, size, protection, flags, descriptor, offset);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *argument) {
    __typeof__(pthread_create) *real = dlsym(RTLD_NEXT, "pthread_create");
    return strikes("thread", EAGAIN) ? EAGAIN : real(thread, attributes, run, argument);
}

static bool read_fails(void) {
    if (strikes("truncation", 0))
        close(open("in", O_WRONLY | O_TRUNC));
    return strikes("read", EIO);
}

ssize_t read(int descriptor, void *bytes, size_t size) {
    return read_fails() ? -1 : syscall(SYS_read, descriptor, bytes, size);
}

ssize_t pread(int descriptor, void *bytes, size_t size, off_t offset) {
    return read_fails() ? -1 : syscall(SYS_pread64, descriptor, bytes, size, offset);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-inconsistent-declaration-parameter-name)
 */
