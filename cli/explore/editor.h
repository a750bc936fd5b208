/* A line of text that is being typed, and those typed before. A zeroed one is ready. One thread. */
#pragma once

#include "core/base/arena.h"
#include "core/base/buffer.h"

struct editor {
    struct buffer text;
    size_t caret; /* in bytes */
    struct buffer killed, draft;
    struct arena arena;
    struct slice *history;
    size_t history_count, recalled;
};

void editor_begin(struct editor *editor, struct slice text);
void editor_press(struct editor *editor, int key);

/* Puts `text` in place of so many bytes before the caret. */
void editor_replace(struct editor *editor, size_t size, struct slice text);

/* Adds the text to the history. */
void editor_remember(struct editor *editor);

void editor_release(struct editor *editor);
