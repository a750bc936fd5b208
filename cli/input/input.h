/* An input: a name, an identity, and a way to open it that works any number of times. */
#pragma once

#include <stdatomic.h>

#include "cli/input/decoding.h"
#include "cli/input/file_reader.h"
#include "cli/input/known_files.h"
#include "core/source/sources.h"

struct input;

struct input_kind {
    /* Its bytes as they are stored. From any thread. A failure to open is the reader's failure. */
    struct reader *(*open)(struct input *input, struct file_options options);
    bool is_at_rest; /* so nobody waits for it to be read */
};

extern const struct input_kind
    input_by_path,       /* a regular file or a part of one, wherever a rotation has put it */
    input_by_descriptor, /* likewise of one that stays open: stdin, or a spool */
    input_stream,        /* a pipe or a device, which gives its bytes once */
    input_recorded,      /* a stream whose bytes are kept; see recording.h */
    input_unpacked;      /* a member that its archive has to unpack; see archive.h */

/* The start of an input's text, by which it is known again. */
struct input_start {
    uint64_t hash;
    size_t size; /* zero if it was not looked at */
};

/* It does not change once it is in a catalog, but for what is atomic. */
struct input {
    struct slice name;             /* padded, and a C string too */
    const struct input_kind *kind; /* NULL for one that only a state names */
    const struct decoding *decoding;
    bool found; /* in a directory, or by a pattern, and not named by the user */

    /* Of the file that it is in, when it was listed. */
    const char *path;
    int descriptor;
    struct identity identity;
    struct timespec modified, changed;

    bool is_part;
    uint64_t offset; /* in that file */
    uint64_t size;   /* or UNKNOWN_SIZE */
    atomic_uint_least64_t
        reached; /* when it was first opened, plus one; no later reading goes on */
    struct input_start start;
    /* Of a small file as it was looked at, which is read instead; or empty. One that was thinned is
     * shorter than `size`, and is read only with `takes_thinned`. */
    struct slice copy;
    const char *zone_name; /* that a state gives for it, or NULL */
    const char *failure;   /* why a part breaks off at its end, or NULL */
    void *source;          /* the kind's own */

    /* If it has turned out to be an archive while it was read. */
    atomic_size_t first_member, member_count;
};

/* Fills in what a file's status says of it. */
void input_set_status(struct input *input, const struct stat *status);

/* Whether it is a whole regular file, which could grow. */
static inline bool input_is_file(const struct input *input) {
    return (input->kind == &input_by_path || input->kind == &input_by_descriptor) &&
           !input->is_part;
}

static inline bool input_is_stdin(const struct input *input) {
    return slice_equal(input->name, SLICE("-"));
}

struct input_look {
    const struct magic *archive; /* or NULL */
    bool is_binary;
    int error; /* why it could not be opened, or zero */
};

/* Where small text files are kept as they are looked at. */
struct copies {
    struct arena arena;
    const struct splitter *thinner; /* for splitter_thin, or NULL to keep them whole */
};

/* Reads the start of an input that is at rest, and notes that and its status in it. `copies` may be
 * NULL. */
struct input_look input_look_at(struct input *input, struct copies *copies);

/* Whether the text of the first is the start, or all, of that of the second. */
bool input_is_copied_in(struct input *input, struct input *other);
