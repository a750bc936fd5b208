#include "cli/explore/explore.h"

#include "cli/exec/child.h"
#include "cli/explore/drawing.h"
#include "cli/explore/keys.h"
#include "cli/explore/pipelines.h"
#include "cli/explore/screen.h"
#include "core/os/poller.h"
#include "core/os/process.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

enum { FRAME_MS = 25, GLIMPSE_MS = 12 };

static void add_word(struct buffer *words, struct slice word) {
    buffer_append(words, word);
    buffer_push(words, '\0');
}

/* A pipeline that does not ask about a log would read lines, so it is made to ask. */
static void write_command(struct buffer *out, const struct model *model, struct slice options,
                          bool had_pipeline) {
    const struct query *query = &model->result->compiled->query;
    const struct catalog_settings *inputs = &model->sources.catalog->settings;
    struct buffer words = {0};
    add_word(&words, SLICE("runnel"));
    buffer_append(&words, options);
    if (query->settings.program.times.merges)
        add_word(&words, SLICE("--by-time"));
    if (model->sources.follows && !model->sources.has_stream)
        add_word(&words, query->settings.input.from_end ? SLICE("--follow\0--from-end")
                                                        : SLICE("--follow"));
    for (size_t i = 0, is_ended = false; i < inputs->operand_count && !is_ended; i++)
        if ((is_ended = inputs->operands[i][0] == '-' && inputs->operands[i][1]))
            add_word(&words, SLICE("--"));
    struct buffer pipeline = {0};
    if (query->program.takes_entries && !query->program.asks_for_entries &&
        (query->program.written_count > 0 || had_pipeline))
        buffer_append(&pipeline, SLICE("multiline"));
    pipeline_write(&pipeline, &query->program);
    if (pipeline.size > 0)
        add_word(&words, buffer_slice(&pipeline));
    for (size_t i = 0; i < inputs->operand_count; i++)
        add_word(&words, slice_of(inputs->operands[i]));
    command_write(out, buffer_slice(&words));
    buffer_push(out, '\n');
    buffer_release(&pipeline);
    buffer_release(&words);
}

static void draw(struct model *model) {
    struct canvas canvas = screen_canvas(model->sources.settings.program.style.utf8);
    model_draw(model, &canvas);
    screen_show(&canvas);
    canvas_release(&canvas);
}

/* A new view mostly has rows within a moment, and waiting for them saves a flicker. */
static void update(struct model *model) {
    struct pollfd news = {model->sources.doorbell, POLLIN};
    bool is_new = !model->result->counting;
    doorbell_clear(news.fd);
    model_update(model);
    if (is_new && poll(&news, 1, GLIMPSE_MS) > 0)
        model_update(model);
}

/* ncurses has handlers for resizing and for stopping. Returns a signal that ends the run, or zero.
 */
static int take_signals(int signals) {
    for (int signal; (signal = signals_take(signals)) != 0;) {
        if (signal != SIGWINCH && signal != SIGTSTP)
            return signal;
        signals_deliver(signal);
    }
    return 0;
}

static void take_keys(struct model *model) {
    for (int key; model->state == EXPLORING && (key = screen_take_key()) != 0;) {
        /* The signal has to be taken before ncurses draws again, as that discards it. */
        if (key == CONTROL('z')) {
            kill(0, SIGTSTP);
            return;
        }
        model_press(model, key);
        /* Keys that come together must each see what the last did. Half-typed pipelines need not
         * start. */
        if (model->prompt == NO_PROMPT && model->result->counting)
            model_update(model);
    }
}

/* A key is answered at once, and news of the queries at the pace of the frames. */
static int run(struct model *model, int signals) {
    struct pollfd events[] = {
        {screen_descriptor(), POLLIN}, {signals, POLLIN}, {model->sources.doorbell, POLLIN}};
    while (model->state == EXPLORING) {
        update(model);
        draw(model);
        if (poll(events, 2, FRAME_MS) == 0)
            poll(events, 3, -1);
        int signal = events[0].revents & (POLLHUP | POLLERR) ? SIGHUP : take_signals(signals);
        if (!signal) {
            take_keys(model);
            signal = take_signals(signals);
        }
        if (signal)
            return signal;
    }
    return 0;
}

int explore(const struct query *query, struct explore_settings settings, struct buffer *out) {
    known_files_add(query->catalog->known, identity_of_descriptor(STDOUT_FILENO), FILE_OUTPUT);
    struct buffer text = {0};
    if (query->program.script.mistake)
        buffer_append(&text, query->text);
    else
        pipeline_write(&text, &query->program);
    struct model model;
    model_init(&model, buffer_slice(&text), &query->settings, query->catalog);
    int signals = signals_catch_with_terminal();
    const char *failure = signals < 0 ? strerror(errno) : screen_open(settings.color);
    int signal = failure ? 0 : run(&model, signals);
    screen_close();
    signals_unblock();
    if (signal) {
        sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        raise(signal);
    }
    if (failure)
        buffer_append(out, slice_of(failure));
    else if (model.state == HAS_QUIT)
        write_command(out, &model, settings.options, text.size > 0);
    int status = failure ? EXIT_ERROR : model.state == HAS_QUIT ? EXIT_DONE : 128 + SIGINT;
    model_release(&model);
    buffer_release(&text);
    close(signals);
    return status;
}
