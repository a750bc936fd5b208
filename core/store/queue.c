#include "core/store/queue.h"

#include "core/store/item.h"

void record_queue_add(struct record_queue *queue, const struct record *records, size_t count) {
    for (size_t i = 0; i < count; i++) {
        struct item item = {record_text(&records[i]), 0, records[i]};
        char *begin = buffer_reserve(&queue->items, item_size_bound(&item));
        queue->items.size += (size_t)(item_put(begin, &item) - begin);
    }
    queue->count += count;
}

void record_queue_take(struct record_queue *queue, uint64_t left, struct batch *batch) {
    for (struct item item; queue->count > left; queue->count--) {
        queue->first =
            (size_t)(item_get(queue->items.bytes + queue->first, &item) - queue->items.bytes);
        if (batch)
            batch_append(batch, record_copy(&batch->arena, &item.record));
    }
    if (queue->first >= queue->items.size / 4) {
        buffer_drop_front(&queue->items, queue->first);
        queue->first = 0;
    }
}

void record_queue_release(struct record_queue *queue) {
    buffer_release(&queue->items);
}
