#include <pthread.h>
#include <stdatomic.h>

#include "cli/formats/csv_titles.h"
#include "core/base/buffer.h"
#include "core/base/scan.h"
#include "core/stream/per_input.h"
#include "core/stream/record.h"

struct csv_titles {
    pthread_mutex_t lock;
    atomic_bool have_semicolons;
    struct arena lines;
    struct per_input inputs; /* of csv_title */
};

static void release_titles(void *object) {
    struct csv_titles *titles = object;
    per_input_release(&titles->inputs);
    arena_release(&titles->lines);
    pthread_mutex_destroy(&titles->lock);
}

struct csv_titles *csv_titles_create(struct arena *arena) {
    struct csv_titles *titles = ARENA_NEW(arena, struct csv_titles);
    pthread_mutex_init(&titles->lock, NULL);
    arena_defer(arena, release_titles, titles);
    return titles;
}

void csv_titles_set(struct csv_titles *titles, size_t input, struct csv_title title) {
    pthread_mutex_lock(&titles->lock);
    if (title.separator == ';')
        titles->have_semicolons = true;
    title.line = arena_copy(&titles->lines, title.line);
    *PER_INPUT(&titles->inputs, struct csv_title, input) = title;
    pthread_mutex_unlock(&titles->lock);
}

struct csv_title csv_titles_get(struct csv_titles *titles, size_t input) {
    pthread_mutex_lock(&titles->lock);
    struct csv_title title = input < titles->inputs.count
                                 ? *PER_INPUT(&titles->inputs, struct csv_title, input)
                                 : (struct csv_title){empty_slice};
    pthread_mutex_unlock(&titles->lock);
    return title;
}

bool csv_titles_have_semicolons(const struct csv_titles *titles) {
    return titles->have_semicolons;
}
