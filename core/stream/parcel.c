#include "core/stream/parcel.h"

#include <stdlib.h>

#include "core/base/memory.h"

static struct parcel *make_parcel(enum parcel_kind kind, size_t size) {
    size += sizeof(struct parcel) + PADDING;
    struct parcel *parcel = memory_allocate(size);
    *parcel = (struct parcel){.message.weight = size, .kind = kind, .key = empty_slice};
    return parcel;
}

static struct slice put(char **to, struct slice bytes) {
    struct slice copy = {memcpy(*to, bytes.bytes, bytes.size), bytes.size};
    *to += bytes.size;
    return copy;
}

struct parcel *parcel_of_record(const struct record *record, struct slice key) {
    struct parcel *parcel =
        make_parcel(PARCEL_RECORD, key.size + record->text_size + record->extra_size);
    char *to = parcel->bytes;
    parcel->key = put(&to, key);
    parcel->record = record_copy_to(&to, record);
    return parcel;
}

struct parcel *parcel_of_text(enum parcel_kind kind, struct slice text, uint64_t origin) {
    struct record record = record_of(text, origin);
    struct parcel *parcel = parcel_of_record(&record, empty_slice);
    parcel->kind = kind;
    return parcel;
}

struct parcel *parcel_of_note(const struct note *note) {
    struct parcel *parcel = make_parcel(PARCEL_NOTE, note->text.size);
    parcel->note = *note;
    parcel->note.text = put(&(char *){parcel->bytes}, note->text);
    return parcel;
}

struct parcel_source {
    struct spliterator base;
    struct parcel_tap *tap;
    bool waited;
};

static void free_chain(void *first) {
    for (struct message *message = first, *next; message; message = next) {
        next = message->next;
        free(message);
    }
}

static struct parcel *take(struct parcel_tap *tap) {
    struct parcel *parcel = tap->held ? tap->held : (struct parcel *)channel_poll(tap->channel);
    tap->held = NULL;
    return parcel;
}

static enum pull claim_parcels(struct spliterator *base, struct lane *lane) {
    struct parcel_source *source = (struct parcel_source *)base;
    struct parcel_tap *tap = source->tap;
    if (tap->marked)
        return PULL_END;
    size_t room = !tap->lockstep ? DEFAULT_BLOCK_SIZE : source->waited;
    source->waited = false;
    struct message chain = {0};
    struct message *last = &chain;
    for (struct parcel *parcel; room > 0 && (parcel = take(tap));) {
        last = last->next = &parcel->message;
        lane->batch->marked = parcel->kind == PARCEL_MARK;
        room -= lane->batch->marked ? room : size_min(room, last->weight);
    }
    last->next = NULL;
    tap->marked = tap->periodic && lane->batch->marked;
    lane->claim.owner = chain.next;
    if (!chain.next)
        return channel_is_spent(tap->channel) ? PULL_END : PULL_LATER;
    arena_defer(&lane->batch->arena, free_chain, chain.next);
    return PULL_READY;
}

static void unpack(const struct parcel_tap *tap, struct parcel *parcel, struct batch *batch) {
    size_t first = batch->count;
    if (parcel->kind == PARCEL_RECORD) {
        batch_append(batch, parcel->record);
        batch->has_only_hits = false;
    } else if (parcel->kind == PARCEL_NOTE) {
        parcel->note.position = batch->count;
        batch_note(batch, parcel->note);
    } else {
        uint64_t origin = parcel->record.origin;
        splitter_cut(&tap->splitter, record_text(&parcel->record), origin, batch);
        splitter_place(&tap->splitter, record_text(&parcel->record), parcel->offset, batch, first);
        for (size_t i = first; parcel->kind == PARCEL_OUTPUT && i < batch->count; i++)
            batch->records[i].origin = origin;
    }
}

static void load_parcels(struct spliterator *base, struct lane *lane) {
    for (struct message *message = lane->claim.owner; message; message = message->next)
        unpack(((struct parcel_source *)base)->tap, (struct parcel *)message, lane->batch);
}

static void wait_for_parcel(struct spliterator *base) {
    struct parcel_source *source = (struct parcel_source *)base;
    channel_await_message(source->tap->channel, &base->ended);
    source->waited = true; /* nobody claims while the source is paused */
}

static void cancel_parcels(struct spliterator *base) {
    const struct parcel_tap *tap = ((struct parcel_source *)base)->tap;
    channel_wake(tap->channel);
    if (tap->cancel)
        tap->cancel(tap->context);
}

struct spliterator *parcel_source(struct parcel_tap *tap) {
    static const struct spliterator_type type = {.claim = claim_parcels,
                                                 .load = load_parcels,
                                                 .wait = wait_for_parcel,
                                                 .cancel = cancel_parcels};
    struct parcel_source *source = spliterator_create(&type, sizeof *source, SOURCE_ORDERED);
    source->tap = tap;
    tap->marked = false;
    return &source->base;
}
