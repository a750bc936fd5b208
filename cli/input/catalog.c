#include "cli/input/catalog.h"

void catalog_init(struct catalog *catalog, struct catalog_settings settings,
                  const struct budget *budget) {
    *catalog =
        (struct catalog){.settings = settings,
                         .decoding = {settings.encoding, &catalog->budget, settings.terminator},
                         .budget = {budget->limit, budget->find_limit, budget->spill_directory},
                         .known = &catalog->own_known};
    pthread_mutex_init(&catalog->lock, NULL);
    known_files_init(&catalog->own_known);
    spill_init(&catalog->spool, &catalog->budget);
}

void catalog_release(struct catalog *catalog) {
    arena_release(&catalog->arena);
    spill_release(&catalog->spool);
    known_files_release(&catalog->own_known);
    pthread_mutex_destroy(&catalog->lock);
}

bool catalog_append(struct catalog *catalog, struct input input) {
    size_t index = catalog->count;
    if (index == ORIGIN_MAX_INPUTS)
        return false;
    struct arena *arena = &catalog->arena;
    struct input ***page = &catalog->pages[index / CATALOG_PAGE];
    if (!*page)
        *page = ARENA_ARRAY(arena, struct input *, CATALOG_PAGE);
    bool is_named_by_path = input.path == input.name.bytes;
    input.name.bytes = arena_string(arena, input.name);
    if (input.zone_name)
        input.zone_name = arena_string(arena, slice_of(input.zone_name));
    if (is_named_by_path)
        input.path = input.name.bytes;
    (*page)[index % CATALOG_PAGE] =
        memcpy(ARENA_ARRAY(arena, struct input, 1), &input, sizeof input);
    catalog->count++;
    known_files_add(catalog->known, input.identity, FILE_READ);
    return true;
}

bool catalog_add(struct catalog *catalog, struct input input, size_t *index) {
    pthread_mutex_lock(&catalog->lock);
    *index = catalog->count;
    bool fits = catalog_append(catalog, input);
    pthread_mutex_unlock(&catalog->lock);
    return fits;
}

bool catalog_remark(struct catalog *catalog, size_t index, struct remark *remark) {
    pthread_mutex_lock(&catalog->lock);
    bool is_there = index < catalog->remark_count;
    if (is_there)
        *remark = catalog->remarks[index];
    pthread_mutex_unlock(&catalog->lock);
    return is_there;
}

struct slice catalog_name(const void *catalog, size_t index) {
    return catalog_at(catalog, index)->name;
}
