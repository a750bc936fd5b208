/* Opening the inputs. operands.c lists them. */
#include "cli/input/inputs.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/input/decoding.h"
#include "cli/input/file_reader.h"
#include "cli/input/json_values.h"
#include "core/base/clock.h"
#include "core/base/memory.h"
#include "core/os/descriptors.h"
#include "core/source/seek.h"
#include "core/source/tail.h"

struct splitter input_splitter(const struct input_settings *settings) {
    return settings->json ? json_values_splitter
                          : (struct splitter){settings->terminator, settings->raw};
}

void inputs_init(struct inputs *inputs, const struct input_settings *settings,
                 struct pushdown pushdown, struct catalog *catalog) {
    *inputs = (struct inputs){
        *settings,
        pushdown,
        catalog,
        {input_splitter(settings), settings->block_size, pushdown.shows_line_numbers}};
    inputs->reading.splitter.search = pushdown.search;
    inputs->reading.splitter.raw &= !pushdown.trims_lines;
}

struct reader *inputs_decode(const struct inputs *inputs, struct reader *bytes) {
    struct reader *text = decoding_reader(bytes, &inputs->settings.codec);
    return inputs->settings.json ? codec_reader(text, &json_values_codec) : text;
}

bool inputs_can_seek(const struct inputs *inputs, struct reader *bytes) {
    if (!bytes->read_at || inputs->settings.codec.encoding || inputs->settings.json)
        return false;
    struct buffer start = {0};
    bool plain = !bytes->read_at(bytes, &start, 0, size_min(bytes->size, LONGEST_MAGIC)) &&
                 decoding_is_needless(buffer_slice(&start));
    buffer_release(&start);
    return plain;
}

struct reader *inputs_open(struct inputs *inputs, size_t index) {
    const struct input_settings *settings = &inputs->settings;
    const struct splitter *splitter = &inputs->reading.splitter;
    struct reader *reader = file_reader_open(
        catalog_at(inputs->catalog, index)->name.bytes,
        (struct file_options){splitter_skips_holes(splitter) && !settings->codec.encoding,
                              reading_stride(&inputs->reading) / 2, &inputs->consumed,
                              splitter->search ? 2 * reading_search_stride(&inputs->reading) : 0});
    if (inputs_can_seek(inputs, reader)) {
        uint64_t count = size_min(settings->tail, inputs->pushdown.last);
        reader->wanted =
            count == ALL_RECORDS ? 0 : tail_offset(reader, (struct tail){splitter, count});
        if (inputs->pushdown.times.seek.keys)
            seek_range(reader, splitter, inputs->pushdown.times.seek, inputs->pushdown.times.range,
                       index);

        return reader;
    }
    reader = inputs_decode(inputs, reader);
    return settings->tail == ALL_RECORDS
               ? reader
               : tail_reader(reader, (struct tail){splitter, settings->tail},
                             settings->codec.memory());
}

static struct reader *open_listed(void *inputs, size_t index) {
    return inputs_open(inputs, index);
}

static bool is_file(void *inputs, size_t index) {
    return catalog_at(((struct inputs *)inputs)->catalog, index)->is_file;
}

/* Each decoder may fill a window, so a small budget allows few. */
static struct lookahead limit_lookahead(void *context) {
    enum { BYTES_FOR_EACH = 32 << 20 };
    const struct input_settings *settings = &((struct inputs *)context)->settings;
    size_t memory = settings->codec.memory();
    size_t inputs = size_min(2 * (settings->threads - 1), memory / 2 / LEAST_WINDOW_LIMIT);
    return (struct lookahead){inputs,
                              size_min((settings->threads - 1) * BYTES_FOR_EACH, memory / 8)};
}

struct spliterator *inputs_source(struct inputs *inputs, int output) {
    struct input_list list = {
        &inputs->reading, 0, inputs->catalog->listed, open_listed, is_file, inputs, output};
    if (!inputs->pushdown.times.merge.stamps.keys || list.end == 0)
        return concatenation(&list, limit_lookahead, inputs);
    /* All are open at once, and each has two blocks in hand. */
    enum { ALL_BLOCKS = 1 << 20, SMALLEST_BLOCK = 8 << 10 };
    descriptors_raise_limit();
    inputs->reading.block_size =
        size_min(inputs->reading.block_size, size_max(ALL_BLOCKS / list.end, SMALLEST_BLOCK));
    return merge_source(&list, inputs->pushdown.times.merge);
}

static bool await_stdin(int64_t deadline, int64_t longest) {
    int64_t left = time_earlier(deadline - clock_now(&monotonic_clock), longest);
    struct timespec span = {left / SECONDS, left % SECONDS};
    return left > 0 && ppoll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, &span, NULL) > 0;
}

void inputs_drain(const struct inputs *inputs, int64_t deadline, int64_t longest_silence) {
    enum { READ_SIZE = 64 << 10 };
    bool has_stdin = false;
    for (size_t i = 0; i < inputs->catalog->listed; i++)
        has_stdin |= input_is_stdin(catalog_at(inputs->catalog, i));
    if (!has_stdin || isatty(STDIN_FILENO))
        return;
    char *dropped = memory_allocate(READ_SIZE);
    while (await_stdin(deadline, longest_silence) && read(STDIN_FILENO, dropped, READ_SIZE) > 0)
        continue;
    free(dropped);
}
