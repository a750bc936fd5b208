/* What secrets look like in plain text. Text must be padded. */
#pragma once

#include "core/base/arena.h"

/* Parts of one text, in no order, which may overlap. Starts zeroed, but for the arena. */
struct secrets {
    struct arena *arena;
    struct slice *each;
    size_t count;
};

void secrets_add(struct secrets *secrets, struct slice secret);

/* False if the text surely has none, also in its escapes and colours. */
bool secrets_may_be_in(struct slice text);
void secrets_find(struct slice text, struct secrets *found);

/* For the value of a field. */
bool name_is_of_secret(struct slice name);
bool value_is_placeholder(struct slice value);

/* Whether a private key is still open after the text, given whether one was before it. */
bool private_key_is_open(struct slice text, bool was_open);

/* Finds what could be a key's body, in text that comes while one is open. */
void secrets_find_key_body(struct slice text, bool is_whole_line, struct secrets *found);
