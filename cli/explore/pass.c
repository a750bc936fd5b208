#include "cli/explore/pass.h"

#include "cli/explore/rows.h"
#include "core/os/poller.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LAST_LINES = 20000 };

static bool names_stream(const struct catalog_settings *settings) {
    bool found = settings->operand_count == 0;
    for (size_t i = 0; i < settings->operand_count; i++) {
        struct stat status;
        found |= strcmp(settings->operands[i], "-") == 0 ||
                 (stat(settings->operands[i], &status) == 0 && !S_ISREG(status.st_mode) &&
                  !S_ISDIR(status.st_mode));
    }
    return found;
}

void sources_init(struct sources *sources, const struct query_settings *settings,
                  struct catalog *catalog) {
    *sources = (struct sources){*settings,
                                catalog,
                                names_stream(&catalog->settings),
                                catalog->settings.follows,
                                catalog->settings.follows,
                                doorbell_open()};
    catalog->settings.keeps_streams = catalog->settings.limits_streams = true;
    catalog_list(catalog, (struct catalog_use){0}, &catalog->budget);
    struct program_settings *program = &sources->settings.program;
    program->times.merges |= catalog->listed > 1;
    program->style.format = &output_rows;
    program->style.color = true;
    program->style.terminal_width = 80; /* the narrow layout, as a row has only one line */
    program->tables_groups = false;
    sources->settings.script_path = NULL;
}

static void free_pass(struct pass *pass) {
    if (pass->is_started)
        query_wait(&pass->query);
    bool has_own = pass->query.catalog == &pass->own_catalog;
    query_release(&pass->query);
    if (has_own)
        catalog_release(&pass->own_catalog);
    buffer_release(&pass->text);
    free(pass);
}

static void free_dropped(struct sources *sources, bool waits) {
    for (struct pass **link = &sources->dropped, *pass; (pass = *link);) {
        if (pass->has_ended || waits) {
            *link = pass->next;
            free_pass(pass);
        } else {
            link = &pass->next;
        }
    }
}

void sources_tidy(struct sources *sources) {
    free_dropped(sources, false);
}

void sources_release(struct sources *sources) {
    free_dropped(sources, true);
    close(sources->doorbell);
}

struct pass *pass_open(struct sources *sources, struct slice text, enum pass_reach reach,
                       void *owner) {
    struct pass *pass = memory_zeroed(1, sizeof *pass);
    pass->sources = sources;
    pass->owner = owner;
    struct catalog *catalog = sources->catalog;
    if (sources->have_changed && !sources->has_stream) {
        struct catalog_settings fresh = catalog->settings;
        fresh.follows = sources->follows && reach == PASS_AS_IT_GROWS;
        catalog_init(&pass->own_catalog, fresh, &catalog->budget);
        catalog = &pass->own_catalog;
    }
    struct query_settings settings = sources->settings;
    settings.program.passes_all = ascii_trim(text).size == 0;
    settings.program.is_endless = catalog->settings.follows;
    settings.program.hides_lines = reach == PASS_LAST_LINES;
    settings.input.from_end &= catalog->settings.follows;
    if (reach == PASS_LAST_LINES)
        settings.input.tail = size_min(settings.input.tail, LAST_LINES);
    buffer_append(&pass->text, text);
    pass->is_valid = query_compile(&pass->query, buffer_slice(&pass->text), &settings, catalog);
    return pass;
}

static void note_end(void *context) {
    struct pass *pass = context;
    pass->has_ended = true;
    doorbell_ring(pass->sources->doorbell);
}

static void ignore(void *context, struct slice lines) {
    (void)context;
    (void)lines;
}

void pass_start(struct pass *pass, struct receiver receiver) {
    receiver = (struct receiver){receiver.take,    receiver.tell ? receiver.tell : ignore,
                                 ignore,           pass,
                                 .descriptor = -1, .end = note_end};

    pass->query.settings.previews = pass->previews.is_wanted ? &pass->previews : NULL;
    pass->is_started = query_start(&pass->query, &receiver);
    if (!pass->is_started) {
        receiver.tell(pass, SLICE("runnel: cannot start a thread\n"));
        note_end(pass);
    }
}

void pass_drop(struct pass *pass) {
    if (pass && pass->is_started) {
        query_abandon(&pass->query);
        pass->next = pass->sources->dropped;
        pass->sources->dropped = pass;
    } else if (pass) {
        free_pass(pass);
    }
}
