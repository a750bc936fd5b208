#include "cli/logs/readings.h"

#include "cli/logs/known_times.h"
#include "cli/logs/recogniser.h"

struct readings {
    uint64_t first_origin;
    size_t count;
    struct brief_entry **by_line; /* NULL until one is kept */
};

void reading_take(struct recogniser *recogniser, struct slice text, unsigned parts,
                  struct entry *entry) {
    recogniser->calendar->change = 0;
    entry_read(recogniser, text, parts, entry);
    /* A time that comes twice depends on its line's place, and a copy does not last. */
    if (recogniser->calendar->change != 0 ||
        (entry->written_time.size > 0 && !slice_is_within(entry->written_time, text)))
        parts &= ~(unsigned)PART_TIME;
    if (!(parts & PART_MESSAGE) || !slice_is_within(entry->message, text))
        parts &= ~(unsigned)PART_MESSAGE;
    recogniser->reading = entry_in_brief(entry, text, parts);
}

void reading_of_stamp(struct recogniser *recogniser, struct slice line, struct slice time) {
    recogniser->reading = (struct brief_entry){line, time, .parts = PART_TIME, .has_stamp = true};
}

void readings_begin(struct batch *batch) {
    struct readings *readings = batch->findings = ARENA_NEW(&batch->arena, struct readings);
    *readings = (struct readings){batch->records[0].origin, batch->count};
}

void readings_keep(struct batch *batch, const struct record *line,
                   const struct brief_entry *reading) {
    struct readings *readings = batch->findings;
    uint64_t at = line->origin - readings->first_origin;
    if (at >= readings->count)
        return;
    if (!readings->by_line)
        readings->by_line =
            arena_zeroed(&batch->arena, readings->count * sizeof(struct brief_entry *));
    readings->by_line[at] = ARENA_ARRAY(&batch->arena, struct brief_entry, 1);
    *readings->by_line[at] = *reading;
}

bool readings_find(const struct batch *batch, const struct record *record,
                   struct recogniser *recogniser, unsigned parts, struct entry *entry) {
    const struct readings *readings = batch->findings;
    if (!readings || !readings->by_line ||
        record->origin - readings->first_origin >= readings->count)
        return false;
    const struct brief_entry *reading = readings->by_line[record->origin - readings->first_origin];
    if (!reading || parts & ~(unsigned)reading->parts || reading->text.bytes != record->text ||
        reading->text.size != record->text_size)
        return false;
    if (reading->has_stamp) {
        entry->time_fit = TIME_ABSENT;
        entry_read_time(recogniser, reading->written_time, entry);
        return entry->time_fit == TIME_FITS;
    }
    entry_take_brief(entry, reading);
    return true;
}
