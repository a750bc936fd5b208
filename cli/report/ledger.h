/* The account of a run's trouble: how much of each kind, and where it first was. It copies what it
 * keeps. One thread at a time. */
#pragma once

#include "cli/lang/ordering.h"
#include "cli/lang/scope.h"

struct trouble_entry {
    uint64_t count;
    uint64_t origin;
    struct slice example; /* its start, padded */
};

struct field_entry {
    bool found, missed;
    uint64_t origin; /* of the first miss, or the first text that was ordered */
    union order_evidence evidence;
    struct slice example;
};

struct ledger {
    const struct scope *scope;
    struct arena arena;
    struct trouble_entry troubles[TROUBLE_KINDS];
    struct field_entry *fields; /* by the index of their use */
    struct slice *samples;      /* some records' fields, as JSON */
    size_t sample_count;
    uint64_t records_read, records_unreadable; /* counted only for a gate */
    uint64_t last_unreadable;                  /* its origin */
};

void ledger_init(struct ledger *ledger, const struct scope *scope);
void ledger_release(struct ledger *ledger);

/* Passes over a note that is not about trouble or fields. */
void ledger_enter(struct ledger *ledger, const struct note *note);

/* The name or path that a field which was in no record may have been meant as; empty if none. */
struct slice ledger_suggest(struct ledger *ledger, const struct field_use *use);
