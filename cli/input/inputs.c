#include "cli/input/inputs.h"

#include <stdlib.h>

#include "cli/input/json_values.h"
#include "cli/input/log_name.h"
#include "core/base/memory.h"
#include "core/sched/pool.h"
#include "core/source/seek.h"
#include "core/source/tail.h"

struct splitter input_splitter(const struct input_settings *settings,
                               const struct catalog *catalog) {
    struct splitter splitter = settings->json
                                   ? json_values_splitter
                                   : (struct splitter){catalog->settings.terminator, settings->raw};
    splitter.notes_offsets = settings->notes_offsets;
    return splitter;
}

void inputs_init(struct inputs *inputs, struct catalog *catalog, const struct run *run,
                 const struct input_settings *settings, struct pushdown pushdown) {
    *inputs = (struct inputs){
        catalog,
        run,
        *settings,
        pushdown,
        {input_splitter(settings, catalog), settings->block_size, pushdown.shows_line_numbers},
        catalog->decoding};
    inputs->decoding.threads = pool_parallelism(run->pool);
    inputs->decoding.inputs = catalog->listed;
    inputs->reading.splitter.search = pushdown.search;
    inputs->reading.splitter.only_counts = pushdown.only_counts;
    inputs->reading.splitter.raw &= !pushdown.trims_lines;
}

static struct reader *find_values(const struct inputs *inputs, struct reader *text) {
    return inputs->settings.json ? codec_reader(text, &json_values_codec) : text;
}

struct reader *inputs_decode(const struct inputs *inputs, struct reader *bytes) {
    return find_values(inputs, decoding_reader(bytes, &inputs->catalog->decoding, 0));
}

static bool is_plain_file(const struct inputs *inputs, struct reader *bytes) {
    return !inputs->catalog->settings.encoding && decoding_is_needless(bytes, NULL);
}

bool inputs_can_seek(const struct inputs *inputs, struct reader *bytes) {
    return !inputs->settings.json && is_plain_file(inputs, bytes);
}

/* Passes text on, and puts an archive into a spool. */
struct sorting_out {
    struct reader base;
    struct reader *decoded;
    const struct inputs *inputs;
    size_t index;
    struct spill *spool;
};

static enum pull read_unless_archive(struct reader *reader, struct buffer *into, size_t most,
                                     const char **failure) {
    struct sorting_out *own = (struct sorting_out *)reader;
    struct catalog *catalog = own->inputs->catalog;
    size_t known = into->size;
    enum pull pull =
        own->decoded->read(own->decoded, into, own->spool ? DEFAULT_BLOCK_SIZE : most, failure);
    if (!decoding_archive(own->decoded))
        return pull;
    if (!own->spool)
        spill_init(own->spool = memory_allocate(sizeof *own->spool), &catalog->budget);
    spill_append(own->spool, slice_after(buffer_slice(into), known));
    into->size = known;
    if (pull != PULL_END && !own->spool->error)
        return pull;
    catalog_list_spooled(catalog, own->index, own->spool, *failure, own->inputs->run->budget);
    own->spool = NULL;
    *failure = NULL;
    return PULL_END;
}

static void close_sorting_out(struct reader *reader) {
    struct sorting_out *own = (struct sorting_out *)reader;
    own->decoded->close(own->decoded);
    if (own->spool)
        spill_release(own->spool);
    free(own->spool);
    free(own);
}

static struct reader *open_text(const struct inputs *inputs, size_t index, struct reader *bytes) {
    unsigned flags = PASSES_ARCHIVES | (inputs->settings.json ? 0 : AWAITS_A_LINE);
    struct sorting_out *own = memory_allocate(sizeof *own);
    *own = (struct sorting_out){
        {.read = read_unless_archive, .descriptor = bytes->descriptor, .close = close_sorting_out},
        decoding_reader(bytes, &inputs->decoding, flags),
        inputs,
        index};
    return find_values(inputs, inputs->clocks ? clocks_watch(inputs->clocks, index, &own->base)
                                              : &own->base);
}

struct reader *inputs_open(struct inputs *inputs, size_t index) {
    const struct input_settings *settings = &inputs->settings;
    const struct splitter *splitter = &inputs->reading.splitter;
    struct input *input = catalog_at(inputs->catalog, index);
    if (input->first_member > 0)
        return reader_of_nothing(NULL);
    struct reader *reader = input->kind->open(
        input,
        (struct file_options){
            .skips_hole = splitter_skips_holes(splitter) && !inputs->catalog->settings.encoding,
            .read_at_once = reading_stride(&inputs->reading) / 2,
            .consumed = &inputs->consumed,
            .maps_from = splitter->search ? 2 * reading_search_stride(&inputs->reading) : 0,
            .takes_thinned = inputs->takes_thinned});
    if (inputs->takes_thinned && input->copy.size > 0) {
        inputs->consumed += input->size - input->copy.size;
        reading_add(&inputs->reading, input->size - input->copy.size, 0);
    }
    /* A follower reads in order. */
    if (!inputs->catalog->settings.follows && inputs_can_seek(inputs, reader)) {
        uint64_t count = size_min(settings->tail, inputs->pushdown.last);
        reader->wanted =
            count == ALL_RECORDS ? 0 : tail_offset(reader, (struct tail){splitter, count});
        if (inputs->pushdown.times.seek.keys)
            seek_range(reader, splitter, inputs->pushdown.times.seek, inputs->pushdown.times.range,
                       index);
        return reader;
    }
    if (settings->json && settings->tail == ALL_RECORDS && !inputs->catalog->settings.follows &&
        is_plain_file(inputs, reader))
        return reader;
    reader = open_text(inputs, index, reader);
    return settings->tail == ALL_RECORDS
               ? reader
               : tail_reader(reader, (struct tail){splitter, settings->tail}, inputs->run->budget);
}

struct input_span inputs_members(const struct inputs *inputs, size_t index) {
    const struct input *input = catalog_at(inputs->catalog, index);
    size_t first = input->first_member;
    return (struct input_span){first, first > 0 ? first + input->member_count : 0};
}

static struct reader *open_listed(void *inputs, size_t index) {
    return inputs_open(inputs, index);
}

/* If a search has left only empty lines of it, all of which would be read, it counts as read. */
static bool pass_over(void *context, size_t index) {
    struct inputs *inputs = context;
    const struct input *input = catalog_at(inputs->catalog, index);
    size_t lines = input->copy.size;
    if (!inputs->takes_thinned || lines == 0 || inputs->settings.tail != ALL_RECORDS ||
        slice_span_of(input->copy, inputs->reading.splitter.terminator) < lines)
        return false;
    inputs->consumed += input->size;
    reading_add(&inputs->reading, input->size, lines);
    return true;
}

static struct input_span members_of(void *inputs, size_t index) {
    return inputs_members(inputs, index);
}

/* Two small blocks with their records, and any decoder, as far as its name tells. */
static size_t cost_of(void *inputs, size_t index) {
    enum { PLAIN = 64 << 10, DEFLATED = 512 << 10, WITH_WINDOW = 8 << 20 };
    const struct input *input = catalog_at(((struct inputs *)inputs)->catalog, index);
    if (!input->kind->is_at_rest)
        return 0;
    if (input->kind == &input_unpacked || slice_ends(input->name, SLICE(".gz")))
        return DEFLATED;
    return log_name_without_compression(input->name).size < input->name.size ? WITH_WINDOW : PLAIN;
}

/* Each decoder may fill a window, so a small budget allows few. */
static struct lookahead limit_lookahead(void *context) {
    enum { BYTES_FOR_EACH = 32 << 20 };
    const struct run *run = ((struct inputs *)context)->run;
    size_t memory = budget_left_of(run->budget, budget_limit(run->budget));
    size_t helpers = pool_parallelism(run->pool) - 1;
    return (struct lookahead){size_min(2 * helpers, memory / 2 / LEAST_WINDOW_LIMIT),
                              size_min(helpers * BYTES_FOR_EACH, memory / 8)};
}

struct spliterator *inputs_source(struct inputs *inputs, int output) {
    size_t count = inputs->catalog->listed;
    struct input_list list = {.reading = &inputs->reading,
                              .span = {0, count},
                              .open = open_listed,
                              .pass_over = pass_over,
                              .cost = cost_of,
                              .members = members_of,
                              .context = inputs,
                              .ranges = inputs->settings.json ? json_range_source : range_source,
                              .output = output};
    if (!inputs->pushdown.times.merge.stamps.keys || count == 0)
        return concatenation(&list, limit_lookahead, inputs);
    /* Each has two blocks in hand. A pipe may turn out to hold many inputs. */
    enum {
        ALL_BLOCKS = 2 << 20,
        LARGEST_BLOCK = 128 << 10,
        SMALLEST_BLOCK = 8 << 10,
        IN_A_PIPE = 32
    };
    count += inputs->catalog->size == UNKNOWN_SIZE ? IN_A_PIPE : 0;
    size_t block = size_min(size_max(ALL_BLOCKS / count, SMALLEST_BLOCK), LARGEST_BLOCK);
    inputs->reading.block_size = size_min(inputs->reading.block_size, block);
    return merge_source(&list, inputs->pushdown.times.merge, inputs->run,
                        limit_lookahead(inputs).bytes);
}
