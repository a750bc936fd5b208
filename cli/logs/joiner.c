#include "cli/logs/joiner.h"

#include <stdlib.h>

#include "cli/logs/recogniser.h"
#include "core/base/memory.h"

/* An entry that has not left. */
struct pending {
    struct slice text; /* borrowed, or that of `own` */
    struct buffer own;
    uint64_t origin, last_line;
    bool is_over;
};

#define GONE UINT64_MAX

/* One stream of one process, and its latest entry. */
struct writer {
    uint64_t source;
    size_t input;
    uint64_t entry; /* its place in the queue, or GONE */
    uint64_t last_line;
    struct line_class first, last;
    uint32_t first_size;
    bool has_thrown, in_traceback, is_one_line;
    struct late_line legacy; /* once it is GONE */
};

static struct pending *pending_at(const struct joiner *joiner, uint64_t place) {
    return &joiner->queue[place - joiner->dropped];
}

static bool is_stale(const struct joiner *joiner, uint64_t last_line) {
    return joiner->lines > last_line + JOINER_WINDOW;
}

static void own_text(struct pending *entry) {
    if (!entry->own.bytes)
        buffer_append(&entry->own, entry->text);
    entry->text = buffer_slice(&entry->own);
}

ALWAYS_INLINE void emit_front(struct joiner *joiner, struct batch *out) {
    struct pending *entry = &joiner->queue[joiner->front++];
    joiner->held -= entry->text.size + 1;
    batch_append(out,
                 record_of(entry->own.bytes ? arena_copy(&out->arena, entry->text) : entry->text,
                           entry->origin));
    if (entry->own.bytes)
        buffer_release(&entry->own);
    if (joiner->front == joiner->end) {
        joiner->dropped += joiner->end;
        joiner->front = joiner->end = 0;
    }
}

static void refine_first(struct joiner *joiner, struct writer *writer) {
    if (writer->first.kind == LINE_UNTIMED || writer->first.kind == LINE_HEADED)
        writer->first = line_class_of(
            joiner->recogniser,
            slice_first(pending_at(joiner, writer->entry)->text, writer->first_size), false);
}

/* What comes later for the entry will be a record of its own, with this one's time and level. */
static void cut_off(struct joiner *joiner, struct writer *writer) {
    struct pending *pending = pending_at(joiner, writer->entry);
    refine_first(joiner, writer);
    pending->is_over = true;
    writer->entry = GONE;
    joiner->late_until = joiner->lines + JOINER_WINDOW;
    if (writer->legacy.level || writer->legacy.has_time)
        return;
    struct entry entry;
    entry_read(joiner->recogniser, pending->text, PART_TIME | PART_LEVEL, &entry);
    writer->legacy = (struct late_line){0, entry.time, entry.time_fit == TIME_FITS, entry.level};
}

ALWAYS_INLINE void emit_those_over(struct joiner *joiner, struct batch *out) {
    while (joiner->front < joiner->end) {
        const struct pending *front = &joiner->queue[joiner->front];
        if (!front->is_over && !is_stale(joiner, front->last_line)) {
            if (joiner->held <= JOINER_MOST_HELD)
                return;
            for (size_t i = 0; i < joiner->writer_count; i++)
                if (joiner->writers[i].entry == joiner->dropped + joiner->front)
                    cut_off(joiner, &joiner->writers[i]);
        }
        emit_front(joiner, out);
    }
}

/* A slot has a writer's index plus one, and above that some bits of its source. Those spare a look
 * at other writers, which may lie in another processor's cache. */
static uint16_t slot_for(uint64_t source, size_t number) {
    return (uint16_t)(source / JOINER_SLOTS * JOINER_SLOTS + number);
}

static struct writer *writer_in(const struct joiner *joiner, uint16_t slot) {
    return &joiner->writers[slot % JOINER_SLOTS - 1];
}

/* The writer's slot, or the empty one where it belongs. */
ALWAYS_INLINE uint16_t *slot_of(struct joiner *joiner, uint64_t source, size_t input) {
    for (uint64_t at = source + input;; at++) {
        uint16_t *slot = &joiner->writer_slots[at % JOINER_SLOTS];
        if (!*slot || (*slot == slot_for(source, *slot % JOINER_SLOTS) &&
                       writer_in(joiner, *slot)->source == source &&
                       writer_in(joiner, *slot)->input == input))
            return slot;
    }
}

/* The latest first, so that no search meets a gap. */
static void forget_writers(struct joiner *joiner) {
    enum { MANY = 32 };
    if (joiner->writer_count >= MANY) {
        memset(joiner->writer_slots, 0, sizeof joiner->writer_slots);
        joiner->writer_count = 0;
    }
    for (; joiner->writer_count > 0; joiner->writer_count--) {
        const struct writer *last = &joiner->writers[joiner->writer_count - 1];
        *slot_of(joiner, last->source, last->input) = 0;
    }
}

void joiner_end(struct joiner *joiner, struct batch *out) {
    while (joiner->front < joiner->end)
        emit_front(joiner, out);
    forget_writers(joiner);
    joiner->late_until = 0;
}

void joiner_pause(struct joiner *joiner, size_t input, struct batch *out) {
    for (size_t i = 0; i < joiner->writer_count; i++) {
        struct writer *writer = &joiner->writers[i];
        if (writer->input == input && writer->entry != GONE && !is_stale(joiner, writer->last_line))
            cut_off(joiner, writer);
    }
    emit_those_over(joiner, out);
}

void joiner_pack(struct joiner *joiner) {
    char *to = joiner->packed = memory_allocate(joiner->held + PADDING);
    for (size_t i = joiner->front; i < joiner->end; i++) {
        struct pending *entry = &joiner->queue[i];
        if (!entry->own.bytes) {
            entry->text.bytes = memcpy(to, entry->text.bytes, entry->text.size);
            to += entry->text.size;
        }
    }
}

void joiner_give_pack(struct joiner *joiner, struct arena *arena) {
    if (joiner->packed)
        arena_defer(arena, free, joiner->packed);
    joiner->packed = NULL;
}

void joiner_keep(struct joiner *joiner) {
    for (size_t i = joiner->end; i-- > joiner->front;)
        own_text(&joiner->queue[i]);
}

struct joiner *joiner_create(struct recogniser *recogniser, struct late_lines *late,
                             bool is_interleaved) {
    struct joiner *joiner = memory_allocate(sizeof *joiner);
    *joiner = (struct joiner){recogniser, late, is_interleaved};
    return joiner;
}

void joiner_destroy(struct joiner *joiner) {
    if (!joiner)
        return;
    for (size_t i = joiner->front; i < joiner->end; i++)
        buffer_release(&joiner->queue[i].own);
    free(joiner->queue);
    free(joiner->writers);
    free(joiner->packed);
    free(joiner);
}

ALWAYS_INLINE struct writer *find_writer(struct joiner *joiner, uint64_t source, size_t input) {
    uint16_t slot = *slot_of(joiner, source, input);
    return slot && !is_stale(joiner, writer_in(joiner, slot)->last_line) ? writer_in(joiner, slot)
                                                                         : NULL;
}

static void drop_stale_writers(struct joiner *joiner) {
    size_t count = joiner->writer_count;
    forget_writers(joiner);
    for (const struct writer *each = joiner->writers; each < joiner->writers + count; each++) {
        if (!is_stale(joiner, each->last_line)) {
            joiner->writers[joiner->writer_count++] = *each;
            *slot_of(joiner, each->source, each->input) =
                slot_for(each->source, joiner->writer_count);
        }
    }
}

/* Room for a writer that is new, or was stale. */
static struct writer *add_writer(struct joiner *joiner, uint64_t source, size_t input) {
    _Static_assert(JOINER_WINDOW < JOINER_SLOTS / 4, "half the writers are then stale");
    if (joiner->writer_count == JOINER_SLOTS / 2)
        drop_stale_writers(joiner);
    uint16_t *slot = slot_of(joiner, source, input);
    if (!*slot)
        *slot = slot_for(source, ++joiner->writer_count);
    joiner->writers = memory_reserve(joiner->writers, &joiner->writer_capacity,
                                     joiner->writer_count, sizeof *joiner->writers);
    return writer_in(joiner, *slot);
}

static bool completes_part(const struct writer *writer, struct line_class line) {
    return writer->last.is_part && (!writer->last.is_short || writer->last.mark == line.mark);
}

static bool continues(const struct writer *writer, struct line_class line) {
    struct line_class first = writer->first;
    /* A stamp may be a program's own time, so it counts as one unless the other line has it too. */
    bool is_timed = first.is_stamped == line.is_stamped
                        ? first.kind == LINE_TIMED
                        : first.is_stamped && (first.level || first.kind == LINE_TIMED);
    switch (line.kind) {
    case LINE_TIMED:
    case LINE_OBJECT:
    case LINE_UNTIMED:
    case LINE_HEADED:
    case LINE_PANIC:
        return false;
    case LINE_LEVELLED: /* java.util.logging has its level on the second line */
        return first.kind == LINE_TIMED && !first.level && writer->is_one_line &&
               line.is_level_line;
    case LINE_TRACEBACK:
        return first.level >= LEVEL_WARN;
    case LINE_THROWN:
        return writer->in_traceback || (is_timed && (first.level >= LEVEL_WARN || !line.level)) ||
               (first.level >= LEVEL_WARN && !writer->has_thrown);
    case LINE_SECOND:
        return first.level != LEVEL_NONE;
    case LINE_INDENTED: /* but no failure may hide within what is less */
        return line.level < LEVEL_ERROR
                   ? !(line.level && line.is_stamped && !is_timed && !first.level)
                   : first.level >= LEVEL_ERROR;
    case LINE_FOLLOWING:
        return true;
    default:
        return is_timed || (writer->in_traceback && writer->last.kind == LINE_INDENTED) ||
               (first.kind == LINE_PANIC && writer->is_one_line);
    }
}

/* Whether even rough classes show that the line starts an entry. */
static bool surely_starts(const struct writer *writer, struct line_class line) {
    return line_never_continues(line) ||
           (line_is_untimed(line) && line_invites_rough(writer->first) &&
            line.is_stamped == writer->first.is_stamped && !writer->in_traceback);
}

static void read_level(struct joiner *joiner, struct writer *writer) {
    struct entry entry = {.level = writer->legacy.level};
    if (writer->entry != GONE)
        entry_read(joiner->recogniser, pending_at(joiner, writer->entry)->text, PART_LEVEL, &entry);
    writer->first.level = (uint8_t)entry.level;
}

ALWAYS_INLINE uint64_t start_entry(struct joiner *joiner, const struct record *line) {
    if (joiner->end == joiner->capacity && joiner->front > joiner->end / 2) {
        memmove(joiner->queue, joiner->queue + joiner->front,
                (joiner->end - joiner->front) * sizeof *joiner->queue);
        joiner->dropped += joiner->front;
        joiner->end -= joiner->front;
        joiner->front = 0;
    }
    if (joiner->end == joiner->capacity)
        joiner->queue = memory_reserve(joiner->queue, &joiner->capacity, joiner->end + 1,
                                       sizeof *joiner->queue);
    joiner->queue[joiner->end] =
        (struct pending){record_text(line), .origin = line->origin, .last_line = joiner->lines};
    return joiner->dropped + joiner->end++;
}

/* Lines that lie in a row in their block, as most do, are one text as they stand. */
static void append_line(struct pending *entry, struct slice line) {
    if (!entry->own.bytes && line.bytes == slice_end(entry->text) + 1 && line.bytes[-1] == '\n') {
        entry->text.size += 1 + line.size;
        return;
    }
    own_text(entry);
    buffer_push(&entry->own, '\n');
    buffer_append(&entry->own, line);
    entry->text = buffer_slice(&entry->own);
}

static void note_line(struct writer *writer, struct line_class line) {
    if (line.kind == LINE_LEVELLED)
        writer->first.level = line.level;
    writer->has_thrown |= line.kind == LINE_THROWN;
    writer->in_traceback =
        line.kind == LINE_TRACEBACK ||
        (writer->in_traceback && (line.kind == LINE_INDENTED || line.kind == LINE_FOLLOWING));
    writer->last = line;
}

ALWAYS_INLINE void start_writer(struct joiner *joiner, struct writer *writer,
                                const struct record *line, struct line_class class) {
    if (writer && writer->entry != GONE)
        pending_at(joiner, writer->entry)->is_over = true;
    if (!writer)
        writer = add_writer(joiner, class.source, origin_input(line->origin));
    *writer = (struct writer){
        class.source, origin_input(line->origin),    start_entry(joiner, line), joiner->lines,
        class,        .first_size = line->text_size, .is_one_line = true};
    note_line(writer, class);
    joiner->held += line->text_size + 1;
}

/* It reads what it has to of the line and of the entry, and notes that in their classes. */
ALWAYS_INLINE bool belongs_to(struct joiner *joiner, struct writer *writer,
                              const struct record *line, struct line_class *class) {
    bool is_part = completes_part(writer, *class);
    if (writer->first.kind == LINE_HEADED && !line_never_continues(*class))
        refine_first(joiner, writer);
    if (!is_part && surely_starts(writer, *class))
        return false;
    if (!is_part) {
        if (class->kind == LINE_UNTIMED)
            *class = line_class_of(joiner->recogniser, record_text(line), false);
        if (class->level || (class->kind != LINE_INDENTED && class->kind != LINE_FOLLOWING))
            refine_first(joiner, writer);
        if (writer->first.level == LEVEL_UNREAD)
            read_level(joiner, writer);
    }
    return (is_part || continues(writer, *class)) &&
           (writer->entry == GONE ||
            pending_at(joiner, writer->entry)->text.size + line->text_size < RECORD_LIMIT);
}

static void extend_entry(struct joiner *joiner, struct writer *writer, const struct record *line,
                         struct line_class class) {
    bool is_part = completes_part(writer, class);
    if (writer->entry == GONE) {
        writer->entry = start_entry(joiner, line);
        writer->legacy.origin = line->origin;
        late_lines_add(joiner->late, writer->legacy);
    } else {
        append_line(pending_at(joiner, writer->entry), record_text(line));
    }
    pending_at(joiner, writer->entry)->last_line = writer->last_line = joiner->lines;
    if (is_part) {
        class.kind = writer->last.kind;
        class.level = writer->last.level;
    }
    writer->is_one_line &= is_part;
    note_line(writer, class);
    joiner->held += line->text_size + 1;
}

/* False if the line does not belong to the writer's entry, or there is no writer. */
ALWAYS_INLINE bool add_to_entry(struct joiner *joiner, struct writer *writer,
                                const struct record *line, struct line_class *class) {
    bool belongs = writer && belongs_to(joiner, writer, line, class);
    if (belongs)
        extend_entry(joiner, writer, line, *class);
    return belongs;
}

void joiner_add(struct joiner *joiner, const struct record *line, struct line_class class,
                struct batch *out) {
    size_t input = origin_input(line->origin);
    if (!joiner->is_interleaved && joiner->writer_count > 0 &&
        (line_ends_all(class) || joiner->writers[0].input != input))
        joiner_end(joiner, out);
    joiner->lines++;
    joiner->has_parts |= class.is_part;
    struct writer *writer = find_writer(joiner, class.source, input);
    bool belongs = add_to_entry(joiner, writer, line, &class);
    if (!belongs)
        start_writer(joiner, writer, line, class);
    joiner->invites_rough = line_invites_rough(belongs ? writer->first : class);
    if (line_is_untimed(class))
        joiner->takes_untimed = belongs;
    emit_those_over(joiner, out);
}

bool joiner_knows(struct joiner *joiner, const struct record *line, struct line_class class) {
    return find_writer(joiner, class.source, origin_input(line->origin)) != NULL;
}

bool joiner_continue(struct joiner *joiner, const struct record *line, struct line_class class,
                     size_t ahead) {
    if (line_never_continues(class) && !joiner->has_parts)
        return false;
    joiner->lines += ahead + 1;
    bool belongs = add_to_entry(
        joiner, find_writer(joiner, class.source, origin_input(line->origin)), line, &class);
    joiner->lines -= ahead + 1;
    joiner->has_parts |= class.is_part;
    return belongs;
}

bool joiner_is_overtaken(const struct joiner *joiner, struct joiner *next) {
    for (size_t i = 0; i < joiner->writer_count; i++) {
        const struct writer *writer = &joiner->writers[i];
        if (joiner->lines + next->lines <= writer->last_line + JOINER_WINDOW &&
            !*slot_of(next, writer->source, writer->input))
            return false;
    }
    return true;
}
