/* Adding records to the profiles of their fields.
 *
 * Records mostly have the same fields in the same order, and few different values in most of them.
 * So a path remembers which came after it, and a value that was just seen is only counted again.
 *
 * Both limits hold whatever the order of the records. A worker stops tallying a field only when it
 * has itself seen too many values, and passes a name over only when it has seen too many that come
 * before it. */
#include <stdlib.h>

#include "cli/lang/log_names.h"
#include "cli/lang/paths.h"
#include "cli/summary/describe.h"
#include "cli/summary/profile.h"
#include "core/base/hash.h"
#include "core/base/memory.h"
#include "core/base/short_key.h"

enum { DEEPEST = 8, LONGEST_NAME = 200, MOST_PATHS = 16 << 10, FEW_VALUES = 100, RECENT_BITS = 9 };

/* A field, an object that holds some, or at the root the keys after `by`. */
struct field_path {
    struct slice key; /* with its NUL */
    uint64_t hash;
    bool is_kept; /* among the describer's paths, and not just while a value is in hand */

    /* What it is likely to hold first, and to be followed by. The name is as it was last written.
     */
    struct field_path *first, *next;
    uint8_t name_size;
    char name[SHORT_KEY_SIZE];

    uint64_t batch; /* in which it was last given its profile */
    struct profile *profile;
};

struct recent_value {
    const struct profile *profile;
    uint64_t batch;
    struct slice text;
    enum spelling spelling;
    uint32_t input; /* whose calendar has read it */
    uint64_t *count, *tally;
};

void describer_release(void *local) {
    struct describer *describer = local;
    hash_map_release(&describer->names);
    hash_map_release(&describer->paths);
    buffer_release(&describer->last_name);
    buffer_release(&describer->key);
    buffer_release(&describer->waiting.bytes);
    free(describer->recent);
}

/* The limit of names. */

static int compare_names(const void *a, const void *b) {
    return slice_compare(*(const struct slice *)a, *(const struct slice *)b);
}

/* Keeps one more than the limit, so that the end can tell that there were more. */
static void forget_late_names(struct describer *describer, size_t most, struct arena *arena) {
    struct slice *names = ARENA_ARRAY(arena, struct slice, describer->names.count);
    size_t count = 0;
    size_t cursor = 0;
    for (void *entry; (entry = hash_map_next(&describer->names, &cursor));)
        names[count++] = arena_copy(arena, hash_map_key(&describer->names, entry));
    qsort(names, count, sizeof *names, compare_names);
    hash_map_release(&describer->names);
    for (size_t i = 0; i <= most; i++)
        hash_map_intern(&describer->names, names[i], hash_bytes(names[i]));
    buffer_replace(&describer->last_name, names[most]);
}

static void note_name(struct frame *frame, const struct field_path *path) {
    struct describer *describer = frame->local;
    hash_map_intern(&describer->names, path->key, path->hash);
    size_t most = describe_of(frame)->most_rows;
    if (describer->names.count > most + most / 2) /* the slack makes the sorting rare */
        forget_late_names(describer, most, frame->arena);
}

ALWAYS_INLINE bool is_too_late(const struct describer *describer, const struct field_path *path) {
    return describer->last_name.size > 0 &&
           slice_compare(path->key, buffer_slice(&describer->last_name)) > 0;
}

/* Paths. */

static bool has_many_paths(const struct frame *frame) {
    const struct describer *describer = frame->local;
    return describer->paths.count > MOST_PATHS;
}

/* The one whose key is in the describer's buffer, but for its NUL. */
static struct field_path *path_of_key(struct frame *frame) {
    struct describer *describer = frame->local;
    buffer_push(&describer->key, '\0');
    struct slice key = buffer_slice(&describer->key);
    uint64_t hash = hash_bytes(key);
    bool is_kept = !has_many_paths(frame);
    struct field_path *path = is_kept ? hash_map_intern(&describer->paths, key, hash)
                                      : ARENA_NEW(frame->arena, struct field_path);
    path->key = is_kept ? hash_map_key(&describer->paths, path) : arena_copy(frame->arena, key);
    path->hash = hash;
    path->is_kept = is_kept;
    return path;
}

static void start_key(struct describer *describer, const struct field_path *parent) {
    buffer_replace(&describer->key, slice_first(parent->key, parent->key.size - 1));
}

/* Where a walk over the fields of one parent has got to. */
struct siblings {
    const struct field_path *parent;
    struct field_path **likely;
    bool are_escaped; /* their names, as in JSON */
};

static struct field_path *find_path(struct frame *frame, struct siblings siblings,
                                    struct slice name) {
    struct describer *describer = frame->local;
    start_key(describer, siblings.parent);
    path_write_step(
        &describer->key,
        slice_first(siblings.are_escaped ? json_unescape(name, frame->arena) : name, LONGEST_NAME));
    struct field_path *path = path_of_key(frame);
    if (path->is_kept && name.size <= sizeof path->name) {
        memcpy(path->name, name.bytes, path->name_size = (uint8_t)name.size);
        *siblings.likely = path;
    }
    return path;
}

ALWAYS_INLINE struct field_path *next_path(struct frame *frame, struct siblings *siblings,
                                           struct slice name) {
    struct field_path *path = *siblings->likely;
    if (!path || !keys_equal(name, (struct slice){path->name, path->name_size}))
        path = find_path(frame, *siblings, name);
    if (path->is_kept)
        siblings->likely = &path->next;
    return path;
}

ALWAYS_INLINE struct profile *profile_of(struct describer *describer, struct field_path *path) {
    if (path->batch != describer->batches) {
        path->batch = describer->batches;
        path->profile = groups_state(describer->groups, path->key, path->hash);
    }
    return path->profile;
}

/* Values. */

/* A long value is told from others by a checksum, which is the same on every machine. */
static void write_tally_key(struct buffer *out, const struct field_path *path, struct slice text) {
    buffer_append_padded(out, path->key);
    varint_append(out, profile_shown(text).size);
    buffer_append_padded(out, profile_shown(text));
    if (text.size > LONGEST_SHOWN)
        varint_append(out, hash_stable(text));
}

static uint64_t *add_tally(struct describer *describer, const struct field_path *path,
                           struct slice text) {
    describer->key.size = 0;
    write_tally_key(&describer->key, path, text);
    uint64_t *tally = groups_tally_of(describer->groups, buffer_slice(&describer->key));
    path->profile->tallied += ++*tally == 1;
    return tally;
}

static void add_waiting_tallies(struct frame *frame) {
    struct describer *describer = frame->local;
    struct waiting_tallies *waiting = &describer->waiting;
    const char *bytes = waiting->bytes.bytes;
    for (size_t i = 0; i < waiting->count; bytes += waiting->keys[i++].size)
        waiting->keys[i].bytes = bytes;
    void **tallies = groups_tallies(describer->groups, frame->batch, waiting->keys, waiting->count);
    for (size_t i = 0; i < waiting->count; i++)
        waiting->profiles[i]->tallied += ++*(uint64_t *)tallies[i] == 1;
    waiting->count = waiting->bytes.size = 0;
}

/* Those of a field with many values are seldom in the cache, so they are looked up together. */
static void add_tally_later(struct frame *frame, const struct field_path *path, struct slice text) {
    struct waiting_tallies *waiting = &((struct describer *)frame->local)->waiting;
    size_t known = waiting->bytes.size;
    write_tally_key(&waiting->bytes, path, text);
    waiting->keys[waiting->count].size = waiting->bytes.size - known;
    waiting->profiles[waiting->count++] = path->profile;
    if (waiting->count == COUNT_OF(waiting->keys))
        add_waiting_tallies(frame);
}

/* Sets the counters of `recent`, if another like it would only add to those. */
static void add_value(struct frame *frame, const struct field_path *path, struct value value,
                      struct recent_value *recent) {
    struct profile *profile = path->profile;
    if (value.kind == VALUE_MISSING)
        return;
    if (profile->tallied == 0)
        note_name(frame, path);
    bool is_tallied = profile->tallied <= MOST_DISTINCT;
    struct slice text =
        is_tallied || value.kind != VALUE_TIME ? frame_text(frame, value) : empty_slice;
    enum profile_type type = profile_add(profile, frame, value, text);
    if (profile->tallied > FEW_VALUES) {
        if (is_tallied)
            add_tally_later(frame, path, text);
        return;
    }
    uint64_t *tally = add_tally(frame->local, path, text);
    /* The same text is another time in an hour that comes twice. */
    if (recent && (type != PROFILE_TIME || !frame->reading.comes_twice)) {
        recent->count = &profile->counts[type];
        recent->tally = tally;
    }
}

ALWAYS_INLINE struct recent_value *place_among_recent(const struct describer *describer,
                                                      const struct field_path *path,
                                                      struct slice text) {
    return &describer->recent[key_rough_hash(text, path->hash) >> (64 - RECENT_BITS)];
}

/* `text` must last as long as the batch. */
ALWAYS_INLINE void add_leaf(struct frame *frame, struct field_path *path, enum spelling spelling,
                            struct slice text) {
    struct describer *describer = frame->local;
    const struct profile *profile = profile_of(describer, path);
    struct recent_value *recent = NULL;
    if (profile->tallied <= FEW_VALUES) {
        uint32_t input = (uint32_t)origin_input(frame->record->origin);
        recent = place_among_recent(describer, path, text);
        if (recent->profile == profile && recent->batch == describer->batches && recent->tally &&
            recent->spelling == spelling && recent->input == input &&
            keys_equal(text, recent->text)) {
            ++*recent->count;
            ++*recent->tally;
            return;
        }
        *recent = (struct recent_value){profile, describer->batches, text, spelling, input};
    }
    add_value(frame, path, value_of_spelled(spelling, text, frame->arena), recent);
}

static bool add_members(struct frame *frame, struct field_path *parent, struct slice object,
                        size_t depth);

ALWAYS_INLINE void add_field(struct frame *frame, struct siblings *siblings,
                             const struct field *field, size_t depth) {
    struct field_path *path = next_path(frame, siblings, field->name);
    bool is_object = field->spelling == SPELLED_JSON && field->text.bytes[0] == '{';
    if (!(is_object && depth < DEEPEST && add_members(frame, path, field->text, depth + 1)) &&
        field->spelling != SPELLED_MISSING && !is_too_late(frame->local, path))
        add_leaf(frame, path, field->spelling, field->text);
}

/* A huge record would otherwise take several times its own memory. */
static void add_field_and_forget(struct frame *frame, struct siblings *siblings,
                                 const struct field *field, size_t depth) {
    struct arena mark = *frame->arena;
    add_field(frame, siblings, field, depth);
    arena_rewind(frame->arena, &mark);
}

/* False if it has none. */
static bool add_members(struct frame *frame, struct field_path *parent, struct slice object,
                        size_t depth) {
    enum { LARGE = 4 << 10 };
    struct siblings siblings = {parent, &parent->first, true};
    bool is_large = object.size > LARGE;
    bool has_any = false;
    for (struct json_member member; json_next_member(&object, &member); has_any = true) {
        struct field field = {member.name, member.value, SPELLED_JSON};
        if (is_large)
            add_field_and_forget(frame, &siblings, &field, depth);
        else
            add_field(frame, &siblings, &field, depth);
    }
    return has_any;
}

/* A list has each name once, but that of a huge record is too large. */
static void add_fields_unlisted(struct frame *frame, struct field_path *parent) {
    struct siblings siblings = {parent, &parent->first};
    size_t cursor = 0;
    for (struct field field; fields_next(frame->record, &cursor, &field);)
        add_field_and_forget(frame, &siblings, &field, 0);
}

static void add_fields(struct frame *frame, struct field_path *parent) {
    enum { LARGEST_LISTED = 1 << 20 };
    if (frame->record->text_size > LARGEST_LISTED) {
        add_fields_unlisted(frame, parent);
        return;
    }
    struct siblings siblings = {parent, &parent->first};
    size_t count = 0;
    struct arena mark = *frame->arena; /* memory that is used again is still in the cache */
    const struct field *fields = fields_list(frame->record, frame->arena, &count);
    for (size_t i = 0; i < count; i++)
        add_field(frame, &siblings, &fields[i], 0);
    arena_rewind(frame->arena, &mark);
}

/* Records. */

static struct field_path *root_of_record(struct frame *frame) {
    struct describer *describer = frame->local;
    const struct group_code *code = &describe_of(frame)->group;
    frame->keys.size = 0;
    for (size_t i = 0; i < code->key_count; i++)
        group_write_spelled(frame, expr_evaluate(code->keys[i], frame));
    buffer_swap(&describer->key, &frame->keys);
    return path_of_key(frame);
}

/* The root's own rows, and then the parent of the fields, always follow each other. */
static struct field_path *next_own(struct frame *frame, const struct field_path *root,
                                   struct field_path **link, const char *name) {
    struct describer *describer = frame->local;
    if (*link)
        return *link;
    start_key(describer, root);
    buffer_append(&describer->key, slice_of(name));
    struct field_path *path = path_of_key(frame);
    if (path->is_kept)
        *link = path;
    return path;
}

static void add_record(struct frame *frame, struct field_path *root) {
    static const char *const names[OWN_ROWS] = {"aformat", "btime", "clevel"};
    struct field_path **link = &root->first;
    for (size_t i = 0; i < OWN_ROWS; i++) {
        struct field_path *path = next_own(frame, root, link, names[i]);
        struct value value = expr_evaluate(frame->code->exprs[i], frame);
        profile_of(frame->local, path);
        if (value.kind == VALUE_TEXT || value.kind == VALUE_LEVEL)
            add_leaf(frame, path, value_spelling(value), frame_text(frame, value));
        else
            add_value(frame, path, value, NULL);
        link = &path->next;
    }
    if (frame->record->extra_size > 0)
        add_fields(frame, next_own(frame, root, link, "d"));
}

void describe_fold(void *local, struct batch *batch, struct groups *groups) {
    struct frame *frame = frame_start(local, batch);
    struct describer *describer = frame->local;
    if (describer->batches++ == 0) {
        hash_map_init(&describer->names, sizeof(uint64_t));
        hash_map_init(&describer->paths, sizeof(struct field_path));
        describer->recent = memory_zeroed(1 << RECENT_BITS, sizeof *describer->recent);
    }
    describer->groups = groups;
    struct field_path *root = NULL;
    for (size_t i = 0; frame_at(frame, i); i++) {
        if (ascii_trim(record_text(frame->record)).size == 0)
            continue;
        if (!describe_of(frame)->has_fields)
            frame_recognise(frame, ALL_PARTS);
        bool starts_over = has_many_paths(frame);
        if (starts_over)
            hash_map_release(&describer->paths);
        if (!root || starts_over || describe_of(frame)->group.key_count > 0)
            root = root_of_record(frame);
        add_record(frame, root);
    }
    add_waiting_tallies(frame);
}
