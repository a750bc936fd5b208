/* The inputs of a run: from the operands to a catalog, and from that to a source. */
#pragma once

#include <sys/stat.h>

#include "cli/input/catalog.h"
#include "cli/input/codecs.h"
#include "core/source/sources.h"
#include "core/stream/stage.h"

/* Strings are borrowed. */
struct input_settings {
    char *const *operands; /* none means stdin, as "-" does */
    size_t operand_count;
    struct codec_options codec;
    char terminator;
    bool raw, json, follows;
    bool from_end;
    uint64_t tail; /* or ALL_RECORDS */
    size_t block_size, threads;
};

/* A key maker with no function asks for nothing. */
struct time_pushdown {
    struct merge_settings merge;
    struct key_maker seek;
    struct stamp_range range; /* to seek */
};

/* What the pipeline lets the source leave out or asks of it. */
struct pushdown {
    struct search *search; /* only the lines that it finds matter, unless this is NULL */
    uint64_t last;         /* only that many at the end do, or ALL_RECORDS */
    bool shows_line_numbers;
    bool trims_lines; /* even under --raw */
    bool writes_while_reading;
    bool needs_some; /* having no input at all is an error */
    struct time_pushdown times;
};

struct inputs {
    struct input_settings settings;
    struct pushdown pushdown;
    struct catalog *catalog; /* borrowed */
    struct reading reading;
    uint64_t size;                  /* of those listed, or UNKNOWN_SIZE */
    atomic_uint_least64_t consumed; /* bytes read so far, before decoding */

    /* Paths that were found, and have been spoken of instead of being listed. */
    struct passed_path {
        const char *path;
        bool for_good; /* and not only while it cannot be read */
    } * passed;
    size_t passed_count;
};

struct splitter input_splitter(const struct input_settings *settings);

/* Whether the operand stands for something to read. If not, errno says why. */
bool input_is_readable(const char *operand);

void inputs_init(struct inputs *inputs, const struct input_settings *settings,
                 struct pushdown pushdown, struct catalog *catalog);

/* Fills the catalog. What is wrong with an input, or worth a word, goes to `tell`, whose `name` may
 * be NULL. Before any thread starts. */
typedef void input_tell_fn(void *context, bool is_error, const char *name, const char *text);
void inputs_list(struct inputs *inputs, input_tell_fn *tell, void *context);

/* Why a file that the run has found by itself is no input; NULL if it is one. */
const char *inputs_judge_found(const struct inputs *inputs, const char *path);

/* Whether the file is where stdout goes. */
bool input_is_output(const struct stat *status);
#define INPUT_IS_OUTPUT "this input is also the output"

/* Adds the layers that make records of bytes: decoders, and the finding of JSON values. */
struct reader *inputs_decode(const struct inputs *inputs, struct reader *bytes);

/* Whether `bytes` can be read at any offset, and needs none of those layers. */
bool inputs_can_seek(const struct inputs *inputs, struct reader *bytes);

/* An input from where it is wanted. */
struct reader *inputs_open(struct inputs *inputs, size_t index);

/* The listed inputs, one after another. `output` is as in `struct input_list`. */
struct spliterator *inputs_source(struct inputs *inputs, int output);

/* Reads stdin to its end, if it is one of the inputs, but gives up at either limit. */
void inputs_drain(const struct inputs *inputs, int64_t deadline, int64_t longest_silence);
