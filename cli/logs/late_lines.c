#include "cli/logs/late_lines.h"

#include <pthread.h>
#include <stdatomic.h>

enum { REMEMBERED = 256 };

struct late_lines {
    pthread_mutex_t lock;
    atomic_size_t count;
    struct late_line ring[REMEMBERED];
};

struct late_lines *late_lines_create(struct arena *arena) {
    struct late_lines *late = ARENA_NEW(arena, struct late_lines);
    late->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return late;
}

void late_lines_add(struct late_lines *late, struct late_line line) {
    pthread_mutex_lock(&late->lock);
    late->ring[late->count % REMEMBERED] = line;
    late->count++;
    pthread_mutex_unlock(&late->lock);
}

bool late_lines_exist(const struct late_lines *late) {
    return late && late->count > 0;
}

void late_lines_apply(struct late_lines *late, uint64_t origin, struct entry *entry) {
    if (!late_lines_exist(late))
        return;
    pthread_mutex_lock(&late->lock);
    for (const struct late_line *line = late->ring;
         line < late->ring + size_min(late->count, REMEMBERED); line++) {
        if (line->origin != origin)
            continue;
        if (line->level)
            entry->level = line->level;
        entry->time = line->has_time ? line->time : entry->time;
        if (line->has_time)
            entry->time_fit = TIME_FITS;
    }
    pthread_mutex_unlock(&late->lock);
}
