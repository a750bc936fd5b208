/* A pass: one query over what is being explored, on threads of its own. The calls here come from
 * the explorer's thread, and none waits for a query. */
#pragma once

#include "cli/query/query.h"

/* What all passes read. */
struct sources {
    struct query_settings settings;
    struct catalog *catalog; /* borrowed */
    bool has_stream;         /* which only that catalog can give again */
    bool follows;
    bool have_changed;    /* since it was listed, so each pass lists them for itself */
    int doorbell;         /* rung when there is something new to show */
    struct pass *dropped; /* that are still winding up */
};

/* Lists the catalog. */
void sources_init(struct sources *sources, const struct query_settings *settings,
                  struct catalog *catalog);

/* Frees the dropped passes that have ended. */
void sources_tidy(struct sources *sources);

/* Waits for them all. */
void sources_release(struct sources *sources);

struct pass {
    struct buffer text;
    struct query query;
    struct sources *sources;
    void *owner;
    struct previews previews; /* to be filled in before the start, if any are wanted */
    bool is_valid, is_started;
    atomic_bool has_ended;
    struct catalog own_catalog;
    struct pass *next;
};

enum pass_reach { PASS_AS_IT_IS, PASS_AS_IT_GROWS, PASS_LAST_LINES };

/* Compiles the pipeline, which may be empty. If it is not valid, its script has the mistake. */
struct pass *pass_open(struct sources *sources, struct slice text, enum pass_reach reach,
                       void *owner);

/* The context of the receiver's calls is the pass. */
void pass_start(struct pass *pass, struct receiver receiver);

/* The receiver gets nothing after this, so do not hold a lock that it takes. NULL is no pass. */
void pass_drop(struct pass *pass);
