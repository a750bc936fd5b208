/* A change to one field of a record, as `set`, `unset` and assigner.h make it. The code lives in
 * the builder's arena, and any thread may read it. */
#pragma once

#include "cli/plan/builder.h"

struct edit {
    struct path path;
    const struct expr *value; /* NULL removes */
    struct expr *target;
    bool may_be_foreign; /* only a record can tell whether its text has the field */

    size_t showings; /* of the text, before this edit */
    size_t given_at; /* the place of its value among an assigner's */
};

struct edit_code {
    struct code code;
    struct edit *edits;
    size_t count;
    enum text_form form;
    bool on_demand; /* no `parse` has given the fields */
    bool only_adds;
    size_t text_uses;  /* of the shape, before any later stage's */
    size_t known_uses; /* how many the script had before this stage */

    const void *details;
};

static inline bool is_like_object(const struct record *record) {
    return slice_starts(ascii_trim(record_text(record)), SLICE("{"));
}

static inline bool edit_is_text_used(const struct edit_code *code) {
    return code->code.shape->text_uses > code->text_uses;
}

/* So that the edit serves a purpose even where the text cannot show it. */
bool edit_is_read_later(const struct edit_code *code, const struct edit *edit);

/* To the record in hand. */
void edit_apply(struct frame *frame, const struct edit_code *code, const struct edit *edit,
                struct value value);

/* Keeps `$1` and its kin true to the row. */
void edit_row_names(struct builder *builder, struct edit edit);

/* Sees to it that the old value of a field is never shown by a text that cannot be rewritten. */
void edit_guard_text(struct builder *builder, struct edit *edit);
