/* The words of a name, however they are joined: api_key, X-Api-Key, apiKey. */
#pragma once

#include "core/base/slice.h"

/* Whether the name's last words make one of the endings, which are in small letters and have spaces
 * between them. */
bool name_ends_in(struct slice name, const char *endings);
