#include "cli/query/limits.h"

#include <malloc.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli/formats/quoted.h"
#include "cli/values/number.h"
#include "core/os/file.h"
#include "core/sched/pool.h"
#include "core/stream/spliterator.h"
#include "core/stream/splitter.h"

enum { LONGEST_FILE = 64 << 10 };

static size_t number_in(struct slice text) {
    struct number limit;
    return number_read(text, &limit) && limit.kind == NUMBER_INTEGER && limit.integer > 0
               ? (size_t)limit.integer
               : SIZE_MAX;
}

static struct slice contents_of(const char *folder, const char *name, struct arena *arena) {
    struct slice text = empty_slice;
    file_read_whole(arena_printf(arena, "%s/%s", folder, name), LONGEST_FILE, arena, &text);
    return text;
}

static size_t memory_in(const char *folder, bool unified, struct arena *arena) {
    return number_in(contents_of(folder, unified ? "memory.max" : "memory.limit_in_bytes", arena));
}

static size_t processors_in(const char *folder, bool unified, struct arena *arena) {
    struct slice text = contents_of(folder, unified ? "cpu.max" : "cpu.cfs_quota_us", arena);
    size_t quota = number_in(take_until(&text, ' '));
    if (quota == SIZE_MAX)
        return SIZE_MAX;
    return (quota - 1) /
               number_in(unified ? text : contents_of(folder, "cpu.cfs_period_us", arena)) +
           1;
}

static bool is_listed(struct slice list, struct slice name) {
    while (list.size > 0)
        if (slice_equal(take_until(&list, ','), name))
            return true;
    return false;
}

size_t limits_of_cgroups(enum resource resource, struct slice membership, const char *root,
                         struct arena *arena) {
    const char *controller = resource == RESOURCE_MEMORY ? "memory" : "cpu";
    size_t lowest = SIZE_MAX;
    while (membership.size > 0) {
        struct slice group = take_until(&membership, '\n');
        take_until(&group, ':');
        struct slice controllers = take_until(&group, ':');
        bool unified = controllers.size == 0;
        if (!unified && !is_listed(controllers, slice_of(controller)))
            continue;
        group.size -= slice_ends(group, SLICE("/"));
        /* A container may see its own group as the root, so the walk goes all the way up. */
        for (const char *end = slice_end(group); end; end = memrchr(group.bytes, '/', group.size)) {
            group = slice_between(group.bytes, end);
            const char *folder = arena_printf(arena, "%s/%s%.*s", root, unified ? "" : controller,
                                              SLICE_ARGS(group));
            lowest = size_min(lowest, (resource == RESOURCE_MEMORY ? memory_in : processors_in)(
                                          folder, unified, arena));
        }
    }
    return lowest;
}

static size_t own_limit(enum resource resource) {
    struct arena arena = {0};
    size_t limit = limits_of_cgroups(resource, contents_of("/proc/self", "cgroup", &arena),
                                     "/sys/fs/cgroup", &arena);
    arena_release(&arena);
    return limit;
}

size_t limits_threads(void) {
    return size_min(size_min(pool_usable_processors(), MAX_THREADS),
                    own_limit(RESOURCE_PROCESSORS));
}

static size_t address_space(void) {
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) == 0 ? limit.rlim_cur : SIZE_MAX;
}

static bool has_large_cache(void) {
#ifdef _SC_LEVEL2_CACHE_SIZE
    return sysconf(_SC_LEVEL2_CACHE_SIZE) >= 4L * DEFAULT_BLOCK_SIZE;
#else
    return false;
#endif
}

/* Larger blocks are handed on less often, which is serial work. But they take more fresh memory,
 * and one has to stay in a core's own cache with all that is made of it. */
size_t limits_block_size(uint64_t input_size, struct budget *budget) {
    enum { LARGE_INPUT = 128 << 20, AMPLE_MEMORY = 1 << 30 };
    bool is_large = input_size >= LARGE_INPUT && input_size != UNKNOWN_SIZE && has_large_cache() &&
                    budget_limit(budget) >= AMPLE_MEMORY;
    return (size_t)DEFAULT_BLOCK_SIZE << is_large;
}

void limits_suit_address_space(void) {
    enum { ARENA_RESERVE = 64 << 20, SMALL_STACK = 2 << 20 };
    size_t space = address_space();
    pthread_attr_t attributes;
    if (space == SIZE_MAX || pthread_attr_init(&attributes) != 0)
        return;
    mallopt(M_ARENA_MAX, (int)size_min(space / 16 / ARENA_RESERVE + 1, MAX_THREADS));
    pthread_attr_setstacksize(&attributes, SMALL_STACK);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
}

size_t limits_memory(void) {
    size_t installed = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    return size_min(size_min(installed, address_space()), own_limit(RESOURCE_MEMORY)) / 4;
}
