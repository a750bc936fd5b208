#include "cli/stages/lookup_rows.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "core/base/hash_map.h"
#include "core/base/varint.h"
#include "core/ops/shards.h"

struct kept_row {
    const char *cells; /* behind their size */
    uint64_t origin;
};

struct lookup_rows {
    struct shards locks;
    atomic_size_t held;
    struct row_shard {
        struct hash_map table; /* to a struct kept_row */
        struct arena cells;
        char apart[CACHE_LINE];
    } shards[MAX_SHARDS];
};

struct lookup_rows *lookup_rows_create(size_t threads) {
    struct lookup_rows *rows = memory_zeroed(1, sizeof *rows);
    shards_init(&rows->locks, threads);
    for (size_t i = 0; i < rows->locks.count; i++)
        hash_map_init(&rows->shards[i].table, sizeof(struct kept_row));
    return rows;
}

void lookup_rows_destroy(struct lookup_rows *rows) {
    for (size_t i = 0; i < rows->locks.count; i++) {
        hash_map_release(&rows->shards[i].table);
        arena_release(&rows->shards[i].cells);
    }
    shards_release(&rows->locks);
    free(rows);
}

struct visit {
    struct lookup_rows *rows;
    void **entries; /* room for any list's */
    const struct lookup_row *added;
    const char **found;
};

static size_t footprint_of(const struct row_shard *shard) {
    return hash_map_footprint(&shard->table) + shard->cells.footprint;
}

static void add_keys(void *context, size_t index, struct key_list list) {
    const struct visit *visit = context;
    struct row_shard *shard = &visit->rows->shards[index];
    size_t before = footprint_of(shard);
    hash_map_look_up_each(&shard->table, list.keys, list.hashes, list.count, true, visit->entries);
    for (size_t i = 0; i < list.count; i++) {
        struct kept_row *known = visit->entries[i];
        struct lookup_row row = visit->added[list.indexes[i]];
        if (known->cells && known->origin < row.origin)
            continue;
        char size[VARINT_MAX_SIZE];
        size_t lead = (size_t)(varint_put(size, row.cells.size) - size);
        char *cells = memcpy(arena_allocate(&shard->cells, lead + row.cells.size), size, lead);
        memcpy(cells + lead, row.cells.bytes, row.cells.size);
        *known = (struct kept_row){cells, row.origin};
    }
    visit->rows->held += footprint_of(shard) - before;
}

size_t lookup_rows_add(struct lookup_rows *rows, const struct slice *keys,
                       const struct lookup_row *added, size_t count, struct arena *scratch) {
    struct visit visit = {rows, ARENA_ARRAY(scratch, void *, count), .added = added};
    shards_visit(&rows->locks, key_list_of(keys, count, scratch), scratch, add_keys, &visit);
    return rows->held;
}

size_t lookup_rows_close(struct lookup_rows *rows) {
    rows->locks.read_only = true;
    return rows->held;
}

static void find_keys(void *context, size_t index, struct key_list list) {
    static const struct kept_row no_row = {.cells = ""};
    const struct visit *visit = context;
    hash_map_look_up_each(&visit->rows->shards[index].table, list.keys, list.hashes, list.count,
                          false, visit->entries);
    for (size_t i = 0; i < list.count; i++) {
        const struct kept_row *row = visit->entries[i];
        visit->found[list.indexes[i]] = (row ? row : &no_row)->cells;
    }
}

const char **lookup_rows_find(struct lookup_rows *rows, const struct slice *keys, size_t count,
                              struct arena *arena) {
    struct visit visit = {rows, ARENA_ARRAY(arena, void *, count),
                          .found = ARENA_ARRAY(arena, const char *, count)};
    shards_visit(&rows->locks, key_list_of(keys, count, arena), arena, find_keys, &visit);
    return visit.found;
}
