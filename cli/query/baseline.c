#include "cli/query/baseline.h"

#include <errno.h>
#include <stdlib.h>

#include "cli/query/query.h"
#include "core/base/memory.h"

void baseline_init(struct baseline *baseline, const struct budget *budget) {
    *baseline = (struct baseline){0};
    hoard_init(&baseline->hoard, budget, 0);
    pthread_mutex_init(&baseline->lock, NULL);
}

void baseline_release(struct baseline *baseline) {
    hoard_release(&baseline->hoard);
    pthread_mutex_destroy(&baseline->lock);
}

void baseline_abandon(struct baseline *baseline) {
    pthread_mutex_lock(&baseline->lock);
    if (baseline->running)
        query_abandon(baseline->running);
    pthread_mutex_unlock(&baseline->lock);
}

struct collector {
    struct query *query;
    struct buffer packed;
};

static int collect(void *context, const struct batch *batch, struct slice bytes) {
    (void)bytes;
    struct collector *collector = context;
    struct hoard *hoard = &collector->query->baseline.hoard;
    hoard_pack(&collector->packed, batch, NULL);
    hoard_add(hoard, hoard->count, buffer_slice(&collector->packed), batch->count);
    return spill_error(&hoard->spill) ? EPIPE : 0;
}

static void pass_on(void *context, struct slice lines) {
    const struct receiver *receiver = &((struct collector *)context)->query->guarded;
    receiver->tell(receiver->context, lines);
}

/* What picks a part of the input, or watches it, does not apply. */
static struct query_settings settings_of(const struct query *query) {
    struct query_settings settings = query->settings;
    settings.program.is_baseline = true;
    settings.program.is_endless = settings.program.tables_groups = false;
    settings.program.style.format = NULL;
    settings.program.times.bounds = (struct bounds){0};
    settings.program.times.slack = -1;
    settings.program.skipping_option = NULL;
    settings.input.tail = ALL_RECORDS;
    settings.input.from_end = false;
    return settings;
}

static bool run(struct query *query, struct query *own) {
    struct baseline *baseline = &query->baseline;
    struct collector collector = {query};
    struct receiver receiver = {collect,    pass_on, NULL,
                                &collector, -1,      query->receiver.colors_messages};
    pthread_mutex_lock(&baseline->lock);
    bool has_started = !query->budget.is_withdrawn && query_start(own, &receiver);
    baseline->running = has_started ? own : NULL;
    pthread_mutex_unlock(&baseline->lock);
    if (!has_started)
        report_say(&query->report, "cannot start a thread for --baseline: %s", strerror(errno));
    bool is_read = has_started && query_wait(own) == EXIT_DONE;
    pthread_mutex_lock(&baseline->lock);
    baseline->running = NULL;
    pthread_mutex_unlock(&baseline->lock);
    buffer_release(&collector.packed);
    return is_read;
}

bool baseline_read(struct query *query) {
    struct hoard *hoard = &query->baseline.hoard;
    hoard_release(hoard);
    hoard_init(hoard, &query->budget, budget_limit(&query->budget) / 8);
    struct catalog *catalog = memory_allocate(sizeof *catalog);
    catalog_init(catalog,
                 (struct catalog_settings){
                     query->settings.baselines, query->settings.baseline_count,
                     query->catalog->settings.encoding, query->catalog->settings.terminator,
                     .threads = query->catalog->settings.threads},
                 &query->budget);
    catalog->known = query->catalog->known;
    struct query own;
    struct query_settings settings = settings_of(query);
    bool is_read = query_compile(&own, query->text, &settings, catalog) && run(query, &own);
    query_release(&own);
    catalog_release(catalog);
    free(catalog);
    hoard_seal(hoard);
    int error = spill_error(&hoard->spill);
    if (error)
        report_say(&query->report, SPILL_FAILURE, "--baseline", query->budget.spill_directory,
                   strerror(error));
    return is_read && !error;
}
