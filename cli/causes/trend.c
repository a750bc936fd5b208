#include "cli/causes/trend.h"

static uint64_t shift_for(int64_t first, int64_t last, uint64_t least) {
    while ((last >> least) - (first >> least) >= TREND_BINS)
        least++;
    return least;
}

static uint64_t *bin_at(const struct trend *trend, int64_t time) {
    return &trend->bins[(uint64_t)(time >> trend->shift) % TREND_BINS];
}

/* Calls `visit` with a time within each bin that has records. */
static void for_each_bin(const struct trend *trend, void (*visit)(void *, int64_t, uint64_t),
                         void *context) {
    if (!trend->bins && trend->timed > 0)
        visit(context, trend->first, trend->first == trend->last ? trend->timed : 1);
    if (!trend->bins && trend->first != trend->last)
        visit(context, trend->last, 1);
    int64_t width = INT64_C(1) << trend->shift;
    for (int64_t time = trend->first;
         trend->bins && time >> trend->shift <= trend->last >> trend->shift; time += width)
        if (*bin_at(trend, time) > 0)
            visit(context, time < trend->last ? time : trend->last, *bin_at(trend, time));
}

static void add_to_bin(void *trend, int64_t time, uint64_t count) {
    *bin_at(trend, time) += count;
}

/* Makes room for `more` records within a span. */
static void widen(struct trend *trend, int64_t first, int64_t last, uint64_t more,
                  struct arena *heap) {
    struct trend wide = *trend;
    wide.first = trend->timed == 0 || first < trend->first ? first : trend->first;
    wide.last = trend->timed == 0 || last > trend->last ? last : trend->last;
    wide.shift = shift_for(wide.first, wide.last, trend->shift);
    wide.timed += more;
    bool needs_bins = heap && wide.timed > 2 && wide.first != wide.last;
    if (needs_bins && (!trend->bins || wide.shift != trend->shift)) {
        uint64_t bins[TREND_BINS] = {0};
        wide.bins = bins;
        for_each_bin(trend, add_to_bin, &wide);
        wide.bins = memcpy(trend->bins ? trend->bins : arena_allocate(heap, sizeof bins), bins,
                           sizeof bins);
    }
    *trend = wide;
}

void trend_add(struct trend *trend, int64_t time, uint64_t count, struct arena *heap) {
    widen(trend, time, time, count, heap);
    if (trend->bins)
        add_to_bin(trend, time, count);
}

struct packing {
    struct buffer *packed;
    int64_t first;
};

static void pack_bin(void *context, int64_t time, uint64_t count) {
    const struct packing *packing = context;
    varint_append(packing->packed, count);
    varint_append(packing->packed, (uint64_t)(time - packing->first));
}

void trend_pack(const struct trend *trend, struct buffer *packed) {
    varint_append(packed, trend->count);
    varint_append(packed, trend->timed);
    if (trend->timed == 0)
        return;
    varint_append(packed, (uint64_t)trend->first);
    varint_append(packed, (uint64_t)(trend->last - trend->first));
    for_each_bin(trend, pack_bin, &(struct packing){packed, trend->first});
}

void trend_merge(struct trend *trend, struct unpacker *packed, struct arena *heap) {
    trend->count += unpack_varint(packed);
    uint64_t timed = unpack_varint(packed);
    if (timed == 0)
        return;
    int64_t first = (int64_t)unpack_varint(packed);
    widen(trend, first, first + (int64_t)unpack_varint(packed), timed, heap);
    for (uint64_t count; timed > 0 && !packed->broken; timed -= count) {
        count = unpack_varint(packed);
        int64_t time = first + (int64_t)unpack_varint(packed);
        if (trend->bins)
            add_to_bin(trend, time, count);
    }
}

static void add_to_series(void *context, int64_t time, uint64_t count) {
    struct series *series = context;
    series->counts[(time - series->begin) / series->width] += (double)count;
}

void series_of(const struct trend *trend, int64_t first, int64_t last, struct series *series) {
    uint64_t shift = shift_for(first, last, 0);
    int64_t width = INT64_C(1) << shift;
    *series = (struct series){(size_t)((last >> shift) - (first >> shift) + 1),
                              (first >> shift) * width, width};
    for (size_t i = 0; i < series->size; i++)
        series->lengths[i] = (double)width;
    /* Times may be whole seconds, and then each stands for the second that it starts. */
    int64_t end = series->begin + (int64_t)series->size * width;
    series->lengths[0] -= (double)(first - series->begin);
    series->lengths[series->size - 1] -= (double)(end > last + 1000 ? end - last - 1000 : 0);
    for_each_bin(trend, add_to_series, series);
}
