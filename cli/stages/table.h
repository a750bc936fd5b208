/* The list of stages. Help, suggestions and completions all come from it. */
#pragma once

#include "cli/plan/builder.h"

/* Ends in NULL. */
extern const struct stage_row *const stage_rows[];

/* NULL if there is none. */
const struct stage_row *stage_row_find(struct slice name);

/* The row that a name stands for; any other name is a mistake. */
const struct stage_row *stage_row_resolve(struct script *script, struct slice name);
