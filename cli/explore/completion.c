#include "cli/explore/completion.h"

#include "cli/lang/functions.h"
#include "cli/lang/paths.h"
#include "cli/stages/table.h"
#include "cli/values/json_text.h"

enum { MOST_OFFERS = 100, LONGEST_CHOICE = 200 };

static void offer(struct completion *completion, struct slice choice) {
    struct slice typed = completion->typed;
    /* A value may be begun without its quote. */
    bool fits = slice_starts(choice, typed) ||
                (byte_at(choice, 0) == '"' && slice_starts(slice_after(choice, 1), typed));
    if (!fits || completion->count == MOST_OFFERS || choice.size > LONGEST_CHOICE)
        return;
    for (size_t i = 0; i < completion->count; i++)
        if (slice_equal(completion->choices[i], choice))
            return;
    ARENA_PUSH(completion->arena, completion->choices, completion->count,
               arena_copy(completion->arena, choice));
}

/* The values of `subject`, or if that is empty the paths themselves. */
static void offer_of_rows(struct completion *completion, struct result *result,
                          struct slice subject) {
    struct buffer path = {0};
    struct buffer literal = {0};
    pthread_mutex_lock(&result->lock);
    for (size_t i = 0; i < result->window.count; i++) {
        const struct row *row = result->window.rows[i];
        for (const struct field *field = row->fields; field < row->fields + row->field_count;
             field++) {
            path.size = literal.size = 0;
            if (rows_sum_up(result_shape(result)))
                path_write_step(&path, field->name);
            else
                buffer_append(&path, field->name);
            if (subject.size > 0 && slice_equal(subject, buffer_slice(&path)))
                row_write_literal(&literal, *field);
            /* A summary names a column after whatever has been typed of its key. */
            if (subject.size > 0 ? literal.size > 0
                                 : !slice_equal(buffer_slice(&path), completion->typed))
                offer(completion, buffer_slice(subject.size > 0 ? &literal : &path));
        }
    }
    pthread_mutex_unlock(&result->lock);
    buffer_release(&path);
    buffer_release(&literal);
}

static struct slice take_last_word(struct slice *text) {
    size_t size = text->size;
    while (text->size > 0 && !ascii_is_one_of(text->bytes[text->size - 1], " |(,=<>!"))
        text->size--;
    return (struct slice){slice_end(*text), size - text->size};
}

/* Removes the last word, and any quote that is still open in it. */
static void drop_typed(struct slice *before) {
    const char *quote = NULL;
    for (const char *at = before->bytes; at < slice_end(*before); at += 1 + (*at == '\\'))
        quote = *at != '"' ? quote : quote ? NULL : at;
    if (quote)
        *before = slice_between(before->bytes, quote);
    take_last_word(before);
}

void completion_find(struct completion *completion, struct slice before,
                     struct result *const *results, size_t result_count) {
    const char *end = slice_end(before);
    drop_typed(&before);
    completion->typed = slice_between(slice_end(before), end);
    before = ascii_trim(before);
    if (before.size == 0 || slice_ends(before, SLICE("|"))) {
        for (const struct stage_row *const *row = stage_rows; *row; row++)
            if (!(*row)->has_effects)
                offer(completion, slice_of((*row)->name));
        return;
    }
    size_t size = before.size;
    while (before.size > 0 && ascii_is_one_of(before.bytes[before.size - 1], "=<>!"))
        before.size--;
    bool is_compared = before.size < size && byte_at(completion->typed, 0) != '.';
    before = ascii_trim(before);
    struct slice subject = is_compared ? take_last_word(&before) : empty_slice;
    for (size_t i = 0; i < result_count; i++)
        offer_of_rows(completion, results[i], subject);
    for (enum level level = LEVEL_TRACE;
         slice_equal(subject, SLICE("level")) && level <= LEVEL_FATAL; level++)
        offer(completion,
              slice_of(arena_printf(completion->arena, "\"%.*s\"", SLICE_ARGS(level_name(level)))));
    for (const struct function_family *const *family = function_families;
         *family && !is_compared && completion->typed.size > 0; family++)
        for (size_t i = 0; i < (*family)->count; i++)
            offer(completion, slice_of((*family)->functions[i].name));
}

struct slice completion_common(const struct completion *completion) {
    struct slice common = completion->count > 0 ? completion->choices[0] : empty_slice;
    for (size_t i = 1; i < completion->count; i++)
        while (common.size > 0 && (!slice_starts(completion->choices[i], common) ||
                                   (byte_at(completion->choices[i], common.size) & 0xc0) == 0x80))
            common.size--;
    return common;
}
