/* Records that continue an entry which had to leave before they came, and the time and level that
 * they keep. Only the latest are remembered. Safe from any thread. */
#pragma once

#include "cli/logs/entry.h"

struct late_line {
    uint64_t origin;
    struct instant time;
    bool has_time;
    enum level level;
};

/* They last as long as the arena. */
struct late_lines *late_lines_create(struct arena *arena);

void late_lines_add(struct late_lines *late, struct late_line line);

/* It takes NULL. */
bool late_lines_exist(const struct late_lines *late);

/* Gives the entry what that record keeps, if it is one of them. */
void late_lines_apply(struct late_lines *late, uint64_t origin, struct entry *entry);
