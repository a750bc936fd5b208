#include "cli/explore/editor.h"

#include "cli/explore/keys.h"
#include "cli/values/cursor.h"
#include "cli/values/utf8.h"
#include "core/base/ascii.h"

static void show(struct editor *editor, struct slice text) {
    buffer_replace(&editor->text, text);
    editor->caret = text.size;
}

void editor_begin(struct editor *editor, struct slice text) {
    show(editor, text);
    editor->recalled = editor->history_count;
}

void editor_replace(struct editor *editor, size_t size, struct slice text) {
    struct slice old = buffer_slice(&editor->text);
    struct buffer fresh = {0};
    buffer_append(&fresh, slice_first(old, editor->caret - size));
    buffer_append(&fresh, text);
    buffer_append(&fresh, slice_after(old, editor->caret));
    editor->caret = editor->caret - size + text.size;
    buffer_swap(&editor->text, &fresh);
    buffer_release(&fresh);
}

void editor_remember(struct editor *editor) {
    struct slice text = buffer_slice(&editor->text);
    if (text.size > 0 && (editor->history_count == 0 ||
                          !slice_equal(text, editor->history[editor->history_count - 1])))
        ARENA_PUSH(&editor->arena, editor->history, editor->history_count,
                   arena_copy(&editor->arena, text));
}

static void recall(struct editor *editor, size_t index) {
    if (index > editor->history_count)
        return;
    if (editor->recalled == editor->history_count)
        buffer_replace(&editor->draft, buffer_slice(&editor->text));
    editor->recalled = index;
    show(editor,
         index < editor->history_count ? editor->history[index] : buffer_slice(&editor->draft));
}

static size_t place_before(struct slice text, size_t at, bool by_word) {
    while (by_word && at > 0 && ascii_is_space(text.bytes[at - 1]))
        at--;
    for (at -= at > 0; at > 0 && (by_word ? !ascii_is_space(text.bytes[at - 1])
                                          : (text.bytes[at] & 0xc0) == 0x80);)
        at--;
    return at;
}

static size_t place_after(struct slice text, size_t at, bool by_word) {
    at += by_word ? count_while(slice_after(text, at), ascii_is_space) : 0;
    for (at += at < text.size; at < text.size && (by_word ? !ascii_is_space(text.bytes[at])
                                                          : (text.bytes[at] & 0xc0) == 0x80);)
        at++;
    return at;
}

/* Each key goes to some place, and may take out the text on its way. */
static const struct motion {
    int key, alias;
    enum { BY_CHARACTER, BY_WORD, BY_LINE } reach;
    bool is_forward, erases;
} motions[] = {
    {PRESS_LEFT, CONTROL('b'), BY_CHARACTER, false},
    {PRESS_RIGHT, CONTROL('f'), BY_CHARACTER, true},
    {PRESS_WORD_LEFT, PRESS_WORD_LEFT, BY_WORD, false},
    {PRESS_WORD_RIGHT, PRESS_WORD_RIGHT, BY_WORD, true},
    {PRESS_HOME, CONTROL('a'), BY_LINE, false},
    {PRESS_END, CONTROL('e'), BY_LINE, true},
    {PRESS_BACKSPACE, CONTROL('h'), BY_CHARACTER, false, true},
    {PRESS_DELETE, CONTROL('d'), BY_CHARACTER, true, true},
    {CONTROL('w'), CONTROL('w'), BY_WORD, false, true},
    {CONTROL('u'), CONTROL('u'), BY_LINE, false, true},
    {CONTROL('k'), CONTROL('k'), BY_LINE, true, true},
};

static void make_motion(struct editor *editor, const struct motion *motion) {
    struct slice text = buffer_slice(&editor->text);
    size_t from = editor->caret;
    editor->caret = motion->reach == BY_LINE ? motion->is_forward * text.size
                                             : (motion->is_forward ? place_after : place_before)(
                                                   text, from, motion->reach == BY_WORD);
    if (!motion->erases)
        return;
    size_t begin = size_min(from, editor->caret);
    editor->caret = size_max(from, editor->caret);
    if (motion->reach != BY_CHARACTER)
        buffer_replace(&editor->killed, slice_after(slice_first(text, editor->caret), begin));
    editor_replace(editor, editor->caret - begin, empty_slice);
}

void editor_press(struct editor *editor, int key) {
    for (size_t i = 0; i < COUNT_OF(motions); i++)
        if (key == motions[i].key || key == motions[i].alias)
            make_motion(editor, &motions[i]);
    if (key == PRESS_UP || key == CONTROL('p'))
        recall(editor, editor->recalled - 1);
    if (key == PRESS_DOWN || key == CONTROL('n'))
        recall(editor, editor->recalled + 1);
    if (key == CONTROL('y'))
        editor_replace(editor, 0, buffer_slice(&editor->killed));
    if (key < ' ' || key == PRESS_BACKSPACE || key >= PRESS_UP)
        return;
    struct buffer character = {0};
    utf8_write(&character, key);
    editor_replace(editor, 0, buffer_slice(&character));
    buffer_release(&character);
}

void editor_release(struct editor *editor) {
    buffer_release(&editor->text);
    buffer_release(&editor->killed);
    buffer_release(&editor->draft);
    arena_release(&editor->arena);
}
