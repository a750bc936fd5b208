/* One reading of a catalog's inputs, as a source. */
#pragma once

#include "cli/input/catalog.h"
#include "cli/input/clocks.h"
#include "core/source/blocks.h"
#include "core/source/sources.h"

struct input_settings {
    bool raw, json;
    bool notes_offsets; /* in the origins; unless the pipeline reads `lineno`, which has their place
                         */
    bool from_end;
    uint64_t tail;     /* or ALL_RECORDS */
    size_t block_size; /* a query takes zero for one that suits its inputs */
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
    bool only_counts;      /* only their number does */
    bool shows_line_numbers;
    bool trims_lines; /* even under --raw */
    bool writes_while_reading;
    bool needs_some; /* having no input at all is an error */
    struct time_pushdown times;
};

struct inputs {
    struct catalog *catalog; /* borrowed, as is the run */
    const struct run *run;
    struct input_settings settings;
    struct pushdown pushdown;
    struct reading reading;
    struct decoding decoding;       /* the catalog's, with this run's threads */
    struct clocks *clocks;          /* that want to see what can only be read in order, or NULL */
    bool takes_thinned;             /* the catalog's copies were thinned for this run */
    atomic_uint_least64_t consumed; /* bytes read so far, before decoding */
};

struct splitter input_splitter(const struct input_settings *settings,
                               const struct catalog *catalog);

void inputs_init(struct inputs *inputs, struct catalog *catalog, const struct run *run,
                 const struct input_settings *settings, struct pushdown pushdown);

/* Adds the layers that make records of a followed file's bytes: decoders, and the finding of JSON
 * values. */
struct reader *inputs_decode(const struct inputs *inputs, struct reader *bytes);

/* Whether `bytes` can be read at any offset, and needs none of those layers. */
bool inputs_can_seek(const struct inputs *inputs, struct reader *bytes);

/* An input from where it is wanted. One that turns out to be an archive gives nothing, and has
 * members once it has ended. */
struct reader *inputs_open(struct inputs *inputs, size_t index);
struct input_span inputs_members(const struct inputs *inputs, size_t index);

/* The listed inputs, one after another or merged. `output` is as in `struct input_list`. */
struct spliterator *inputs_source(struct inputs *inputs, int output);
