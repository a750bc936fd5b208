/* The pages of memory.h. A large block is a mapping of its own, in huge pages.
 *
 * In small pages, a block of middling size costs a fault for each, many misses of the TLB, and at
 * its release an interrupt for every processor. So it shares a huge page with others, if its size
 * is a power of two. Other sizes would leave gaps. */
#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "core/base/memory.h"
#include "core/base/slice.h"

enum { UNIT = 128 << 10 };

static struct {
    pthread_mutex_t lock;
    struct shared_page {
        char *bytes;
        unsigned taken; /* a bit for each unit */
    } * each;
    size_t count, capacity;
} shared = {PTHREAD_MUTEX_INITIALIZER};

static size_t in_huge_pages(size_t size) {
    return (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
}

static void *map(size_t size, int flags) {
    void *pages =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    if (pages == MAP_FAILED)
        memory_exhausted();
    return pages;
}

/* Only an aligned page can be huge, and older kernels do not see to that. */
static void *map_huge(size_t size) {
    char *room = map(in_huge_pages(size) + HUGE_PAGE, 0);
    size_t lead = -(uintptr_t)room % HUGE_PAGE;
    if (lead > 0)
        munmap(room, lead);
    munmap(room + lead + in_huge_pages(size), HUGE_PAGE - lead);
    madvise(room + lead, size, MADV_HUGEPAGE);
    return room + lead;
}

static unsigned bits_for(size_t size) {
    return (1U << size / UNIT) - 1;
}

/* NULL if the page has no room. */
static char *take_from(struct shared_page *page, size_t size) {
    for (size_t unit = 0; unit < HUGE_PAGE / UNIT; unit += size / UNIT) {
        if (!(page->taken & bits_for(size) << unit)) {
            page->taken |= bits_for(size) << unit;
            return page->bytes + unit * UNIT;
        }
    }
    return NULL;
}

static char *take_units(size_t size) {
    for (size_t i = 0;; i++) {
        if (i == shared.count) {
            shared.each = memory_reserve(shared.each, &shared.capacity, i + 1, sizeof *shared.each);
            shared.each[shared.count++] = (struct shared_page){map_huge(HUGE_PAGE)};
        }
        char *bytes = take_from(&shared.each[i], size);
        if (bytes)
            return bytes;
    }
}

static void give_units_back(const char *bytes, size_t size) {
    struct shared_page *page = shared.each;
    while ((uintptr_t)bytes - (uintptr_t)page->bytes >= HUGE_PAGE)
        page++;
    assert(page < shared.each + shared.count);
    page->taken &= ~(bits_for(size) << (bytes - page->bytes) / UNIT);
    if (page->taken == 0) {
        munmap(page->bytes, HUGE_PAGE);
        *page = shared.each[--shared.count];
    }
}

static bool is_shared(size_t size) {
    return size < HUGE_PAGE && (size & (size - 1)) == 0;
}

void *memory_pages(size_t size) {
    if (size < UNIT)
        return memory_zeroed(1, size);
    if (size >= HUGE_PAGE)
        return map_huge(size);
    /* A small page that is read first and written later faults twice. */
    if (!is_shared(size))
        return map(size, MAP_POPULATE);
    pthread_mutex_lock(&shared.lock);
    char *bytes = take_units(size);
    pthread_mutex_unlock(&shared.lock);
    return memset(bytes, 0, size);
}

void memory_release_pages(void *pages, size_t size) {
    if (size < UNIT) {
        free(pages);
    } else if (!is_shared(size)) {
        munmap(pages, size < HUGE_PAGE ? size : in_huge_pages(size));
    } else {
        pthread_mutex_lock(&shared.lock);
        give_units_back(pages, size);
        pthread_mutex_unlock(&shared.lock);
    }
}
