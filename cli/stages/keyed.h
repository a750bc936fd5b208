/* For `limit`, which keyed.c takes over at its `by`. */
#pragma once

#include "cli/plan/builder.h"

build_fn build_limit_by, build_last_by;
