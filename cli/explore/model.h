/* The explorer without its terminal: keys go in, and drawing.h makes a screen of it. One thread. */
#pragma once

#include "cli/explore/editor.h"
#include "cli/explore/page.h"
#include "cli/explore/result.h"

enum prompt { PROMPT_PIPELINE, PROMPT_SEARCH, PROMPT_TIME, PROMPTS, NO_PROMPT = PROMPTS };

/* One that can be gone back to. */
struct view {
    struct slice text;
    uint64_t cursor, top;
    bool sticks, is_context;
};

struct model {
    struct sources sources;
    struct result *result;
    struct result *sample; /* of the input as it is, for the names of its fields */
    bool is_context;       /* the view shows an entry's neighbours */
    struct arena arena;
    struct view *earlier;
    size_t earlier_count;

    enum prompt prompt;
    struct editor editors[PROMPTS];
    struct view before_editing;
    struct buffer notice; /* for the last line, until the next key */
    struct page page;     /* covers the result while it has lines */

    struct arena search_arena;
    const struct regex *sought; /* or NULL */

    size_t skipped; /* columns, by scrolling sideways */
    bool wraps;
    size_t rows_shown; /* as last drawn */
    enum { EXPLORING, HAS_QUIT, WAS_INTERRUPTED } state;
};

/* The pipeline is valid, or empty. Borrows the catalog, and must not move. */
void model_init(struct model *model, struct slice text, const struct query_settings *settings,
                struct catalog *catalog);
void model_release(struct model *model);

void model_press(struct model *model, int key);

/* Call it before drawing, and when the sources' doorbell rings. */
void model_update(struct model *model);
