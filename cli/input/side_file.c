#include "cli/input/side_file.h"

#include "core/sched/pool.h"

void reading_now_set(struct reading_now *now, struct spliterator *source,
                     const struct budget *budget) {
    pthread_mutex_lock(&now->lock);
    now->source = source;
    pthread_mutex_unlock(&now->lock);
    if (budget->is_withdrawn)
        reading_now_cancel(now);
}

void reading_now_cancel(struct reading_now *now) {
    pthread_mutex_lock(&now->lock);
    if (now->source)
        spliterator_cancel(now->source);
    pthread_mutex_unlock(&now->lock);
}

void side_file_open(struct side_file *file, const struct side_files *all, const char *name,
                    size_t threads) {
    file->all = all;
    file->name = (char *)name;
    catalog_init(&file->catalog, (struct catalog_settings){&file->name, 1, all->encoding, '\n'},
                 all->budget);
    file->catalog.known = all->beside->known;
    catalog_list(&file->catalog, (struct catalog_use){0}, all->budget);
    file->run = (struct run){
        .pool = pool_create(threads), .clock = &monotonic_clock, .budget = all->budget};
    struct input_settings settings = {
        .raw = all->raw, .tail = ALL_RECORDS, .block_size = DEFAULT_BLOCK_SIZE};
    inputs_init(&file->inputs, &file->catalog, &file->run, &settings,
                (struct pushdown){.last = ALL_RECORDS});
    file->source = inputs_source(&file->inputs, -1);
    if (all->now)
        reading_now_set(all->now, file->source, all->budget);
}

const char *side_file_close(struct side_file *file, struct arena *arena) {
    if (file->all->now)
        reading_now_set(file->all->now, NULL, file->all->budget);
    spliterator_destroy(file->source);
    pool_destroy(file->run.pool);
    const char *failure = NULL;
    struct remark remark;
    for (size_t i = 0; !failure && catalog_remark(&file->catalog, i, &remark); i++)
        if (remark.kind < REMARK_NOTICE)
            failure = arena_string(arena, slice_of(remark.text));
    catalog_release(&file->catalog);
    return failure;
}

struct line_reading {
    struct side_lines *lines;
    size_t limit;
    struct arena *arena;
    const char *failure;
};

static bool keep_lines(void *context, struct batch *batch) {
    struct line_reading *reading = context;
    struct side_lines *lines = reading->lines;
    for (size_t i = 0; i < batch->count && lines->size <= reading->limit; i++) {
        lines->size += batch->records[i].text_size + 1;
        ARENA_PUSH(reading->arena, lines->each, lines->count,
                   arena_copy(reading->arena, record_text(&batch->records[i])));
    }
    for (size_t i = 0; i < batch->note_count && !reading->failure; i++)
        if (batch->notes[i].kind == NOTE_ERROR)
            reading->failure = arena_string(reading->arena, batch->notes[i].text);
    return !reading->failure && lines->size <= reading->limit;
}

const char *side_file_lines(const struct side_files *all, const char *name, size_t limit,
                            struct arena *arena, struct side_lines *lines) {
    *lines = (struct side_lines){0};
    struct line_reading reading = {lines, limit, arena};
    struct side_file file;
    side_file_open(&file, all, name, 1);
    spliterator_for_each(file.source, keep_lines, &reading);
    const char *failure = side_file_close(&file, arena);
    return failure ? failure : reading.failure;
}
