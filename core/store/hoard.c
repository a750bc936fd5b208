#include "core/store/hoard.h"

#include <stdlib.h>

#include "core/base/memory.h"
#include "core/store/item.h"

void hoard_init(struct hoard *hoard, const struct budget *budget, size_t memory) {
    *hoard = (struct hoard){.memory = memory};
    spill_init(&hoard->spill, budget);
    pthread_mutex_init(&hoard->lock, NULL);
}

void hoard_release(struct hoard *hoard) {
    spill_release(&hoard->spill);
    pthread_mutex_destroy(&hoard->lock);
    arena_release(&hoard->arena);
    free(hoard->blocks);
}

void hoard_add(struct hoard *hoard, uint64_t number, struct slice bytes, size_t count) {
    if (count == 0)
        return;
    pthread_mutex_lock(&hoard->lock);
    bool fits =
        hoard->arena.footprint + bytes.size < budget_left_of(hoard->spill.budget, hoard->memory);
    char *room = fits ? arena_allocate(&hoard->arena, bytes.size) : NULL;
    struct extent extent =
        fits ? (struct extent){0, bytes.size} : spill_reserve(&hoard->spill, bytes.size);
    hoard->blocks =
        memory_reserve(hoard->blocks, &hoard->capacity, hoard->count + 1, sizeof *hoard->blocks);
    hoard->blocks[hoard->count++] = (struct hoarded){number, room, extent, count};
    pthread_mutex_unlock(&hoard->lock);
    if (room)
        memcpy(room, bytes.bytes, bytes.size);
    else
        spill_write(&hoard->spill, extent.offset, bytes);
}

static int compare_numbers(const void *a, const void *b) {
    uint64_t left = ((const struct hoarded *)a)->number;
    uint64_t right = ((const struct hoarded *)b)->number;
    return (left > right) - (left < right);
}

void hoard_seal(struct hoard *hoard) {
    if (hoard->count > 0)
        qsort(hoard->blocks, hoard->count, sizeof *hoard->blocks, compare_numbers);
    hoard->total = 0;
    for (size_t i = 0; i < hoard->count; i++) {
        hoard->blocks[i].first = hoard->total;
        hoard->total += hoard->blocks[i].count;
    }
}

struct slice hoard_read(struct hoard *hoard, size_t index, struct buffer *room) {
    const struct hoarded *block = &hoard->blocks[index];
    size_t size = block->extent.size;
    if (block->bytes)
        return (struct slice){block->bytes, size};
    room->size = 0;
    if (spill_read(&hoard->spill, block->extent.offset, buffer_reserve(room, size), size))
        room->size = size;
    return buffer_slice(room);
}

struct scan {
    struct hoard *hoard;
    hoard_visitor *visit;
    void *context;
    atomic_size_t next;
};

static void scan_in_lane(void *context, size_t lane) {
    struct scan *scan = context;
    struct hoard *hoard = scan->hoard;
    struct buffer room = {0};
    for (size_t index; (index = scan->next++) < hoard->count;) {
        struct slice bytes = hoard_read(hoard, index, &room);
        if (spill_error(&hoard->spill))
            break;
        scan->visit(scan->context, lane, &hoard->blocks[index], bytes);
    }
    buffer_release(&room);
}

void hoard_scan(struct hoard *hoard, struct pool *pool, hoard_visitor *visit, void *context) {
    struct scan scan = {hoard, visit, context};
    if (pool)
        pool_for_each(pool, size_min(pool_parallelism(pool), hoard->count), scan_in_lane, &scan);
    else
        scan_in_lane(&scan, 0);
}

void hoard_pack(struct buffer *out, const struct batch *batch, const struct slice *keys) {
    out->size = 0;
    for (size_t i = 0; i < batch->count; i++) {
        struct item item = {keys ? keys[i] : empty_slice, 0, batch->records[i]};
        char *end = item_put(buffer_reserve(out, item_size_bound(&item)), &item);
        out->size = (size_t)(end - out->bytes);
    }
}

void hoard_unpack(struct slice bytes, const bool *marks, struct batch *batch) {
    struct item item;
    for (const char *at = bytes.bytes; at < slice_end(bytes);) {
        at = item_get_next(at, &item);
        if (!marks || *marks++)
            batch_append(batch, item.record);
    }
}
