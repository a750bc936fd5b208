/* A frame is one thread's working state for one stage: the record in hand, and memory to evaluate
 * expressions with. Values last as long as the batch. */
#pragma once

#include "cli/formats/json.h"
#include "cli/lang/scope.h"
#include "cli/logs/entry_memo.h"
#include "core/base/scan.h"
#include "core/base/varint.h"
#include "core/ops/ops.h"

/* The first member of every stage's compiled code. */
struct code {
    const struct scope *scope;
    const struct shape *shape; /* of the records that come in */
    struct expr **exprs;
    size_t count;
    bool muted; /* its trouble was counted when a partial state was made */

    size_t local_size;                  /* of each frame's `local` */
    void (*release_local)(void *local); /* frees what that holds, unless it is NULL */
};

struct frame {
    const struct code *code;
    void *local; /* the stage's own, which starts zeroed and lasts from batch to batch */
    struct batch *batch;
    struct arena *arena;
    struct record *record;
    size_t position;             /* for notes */
    bool failed;                 /* a fatal note has been raised */
    bool is_hushed;              /* for now, what cannot be read is no trouble */
    struct slice without_cr;     /* see frame_is_one_draft; no bytes until that has looked */
    struct slice without_escape; /* likewise, for conditions that look past colours */
    bool sampled;                /* this batch has given a NOTE_FIELD_SAMPLE */

    /* Used as a stack: note its size, append, and take the result with frame_take. Do not hold
     * pointers into it across an evaluation. */
    struct buffer scratch;
    struct buffer keys; /* see frame_cut_keys */
    struct matcher matcher;
    struct json_scanner json;
    struct field_writer fields;
    struct calendar calendar; /* the user's */
    struct calendar reading;  /* see frame_reading */
    size_t reading_input;     /* plus one */
    struct recogniser recogniser;
    struct frame_entry {
        const struct record *of;
        const char *text;
        unsigned parts;
        bool has_own; /* it heeds the fields that stages have made */
        struct entry entry;
    } entry; /* that was last read; see frame_entry */
    struct entry_memo memo;

    struct frame_column {
        const void *header; /* see fields_head */
        size_t slot;
    } time_column;

    /* Neighbouring records mostly have the same time. */
    struct known_time {
        struct instant instant;
        size_t size; /* of its text; zero for none */
        char text[40];
    } last_read, last_written;

    struct use_state {
        bool found, missed; /* it has said so */
        bool settled;       /* no more evidence can matter */
        uint64_t evidence;
    } * uses; /* in this pass, by their indexes */
    size_t use_count;
};

/* A closure whose locals are frames, and whose effects are at least those of the code's exprs. */
struct closure frame_closure(struct code *code, enum effects effects);

void frame_init(struct frame *frame, const struct code *code);
void frame_release(struct frame *frame);

struct frame *frame_start(void *local, struct batch *batch);

/* Lets the frame go through the batch from its start again. If it has failed, the batch is first
 * cut short there. */
void frame_next_pass(struct frame *frame);

/* Takes record `index` in hand. False if there is none, or the batch has failed:
 *     for (size_t i = 0; frame_at(frame, i); i++) */
static inline bool frame_at(struct frame *frame, size_t index) {
    frame->position = index;
    if (index >= frame->batch->count || frame->failed)
        return false;
    frame->record = &frame->batch->records[index];
    return true;
}

/* Likewise for the next old record of a rewrite. */
static inline bool frame_rewrite(struct frame *frame, struct rewrite *rewrite) {
    frame->record = rewrite_next(rewrite);
    frame->position = frame->batch->count;
    return frame->record != NULL;
}

/* The batch's block, unless so few of its lines are left that it is quicker to look at each. */
static inline struct slice frame_dense_block(const struct frame *frame) {
    enum { BYTES_WORTH_A_RECORD = 512 };
    struct slice block = buffer_slice(&frame->batch->block);
    return block.size < BYTES_WORTH_A_RECORD * frame->batch->count ? block : empty_slice;
}

/* What columns and fields are read from: the text, or an entry's first line. */
static inline struct slice frame_first_line(const struct frame *frame) {
    struct slice text = record_text(frame->record);
    return frame->code->scope->joins_lines && frame->code->shape->is_source
               ? take_until(&text, '\n')
               : text;
}

void frame_change_input(struct frame *frame);

/* The calendar for times that the record in hand holds. The frame's recogniser has this one. */
static inline struct calendar *frame_reading(struct frame *frame) {
    if (origin_input(frame->record->origin) + 1 != frame->reading_input)
        frame_change_input(frame);
    return &frame->reading;
}

void frame_note(struct frame *frame, int kind, struct slice text, const void *subject);
void frame_note_about(struct frame *frame, int kind, struct slice text, const void *subject,
                      uint64_t repeats);

/* Says once in a pass that the record in hand has, or lacks, what an expression with a use reads.
 */
void frame_mark_use(struct frame *frame, const struct expr *expr, bool found);

void frame_fail(struct frame *frame, const char *format, ...) PRINTF_LIKE(2);

/* Blank text is no trouble. */
void frame_trouble(struct frame *frame, enum trouble trouble, struct slice text);

/* Fails the batch if the last search ran into a limit; call it after each. */
static inline void frame_check_matcher(struct frame *frame) {
    if (frame->matcher.exhausted)
        frame_fail(frame, "a regex ran past its match limit; make it backtrack less");
    frame->matcher.exhausted = false;
}

/* Fails the batch if the scratch has grown past a record's limit since `mark`. */
bool frame_fits(struct frame *frame, size_t mark);

/* Fails the batch if a list of so many elements, and a record for each, would pass the budget. */
bool frame_fits_list(struct frame *frame, size_t count);

/* Moves the scratch from `mark` on into the arena. */
struct slice frame_take(struct frame *frame, size_t mark);

struct slice frame_render(struct frame *frame, struct value value);

static inline struct slice frame_text(struct frame *frame, struct value value) {
    return value.kind == VALUE_TEXT || value.kind == VALUE_NUMERAL ? value_bytes(value)
                                                                   : frame_render(frame, value);
}

/* These read a value that has to be a number or a time, and report trouble if it is there and is
 * not one. */
void frame_not_number(struct frame *frame, struct value value);
bool frame_instant(struct frame *frame, struct value value, struct instant *instant);

/* These give missing, and report trouble, for a value that is there and is not of the kind. */
struct value frame_version(struct frame *frame, struct value value);
struct value frame_level(struct frame *frame, struct value value);

/* Compares two values as `sorted by` does. */
int frame_order(struct frame *frame, struct value a, struct value b);

static inline bool frame_number(struct frame *frame, struct value value, struct number *number) {
    bool read = value_read_number(value, number);
    if (!read)
        frame_not_number(frame, value);
    return read;
}

/* Appends bytes that are equal for equal keys: missing, null, or else the text. No key is the start
 * of another. frame_take_key undoes it. */
enum { KEY_MISSING, KEY_NULL, KEY_EMPTY_TEXT, KEY_OVERHEAD = 5 };

/* Writes a text, or an absent value, to padded memory. Returns the end. */
ALWAYS_INLINE char *key_put(char *to, struct value value) {
    if (value_is_absent(value))
        return varint_put(to, value.kind == VALUE_MISSING ? KEY_MISSING : KEY_NULL);
    to = varint_put(to, KEY_EMPTY_TEXT + (uint64_t)value.size);
    copy_padded(to, value_bytes(value));
    return to + value.size;
}

ALWAYS_INLINE void frame_write_key(struct frame *frame, struct buffer *out, struct value value) {
    struct slice text = value_is_absent(value) ? empty_slice : frame_text(frame, value);
    char *to = key_put(buffer_reserve(out, KEY_OVERHEAD + text.size),
                       value_is_absent(value) ? value : value_of_text(text));
    out->size = (size_t)(to - out->bytes);
}

struct value frame_take_key(struct frame *frame, struct unpacker *key, int spelling);

/* value_of_spelled for text that was unpacked, and cannot be trusted. */
struct value frame_restore(struct frame *frame, struct unpacker *from, int spelling,
                           struct slice text);

/* To make keys, append each to frame->keys and set its slice's size to that buffer's. This then
 * turns them into slices of the arena, and empties the buffer. */
void frame_cut_keys(struct frame *frame, struct slice *keys, size_t count);
