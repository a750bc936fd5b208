/* A key is a character's code, or one of these. */
#pragma once

#define CONTROL(letter) ((letter)&0x1f)

enum key {
    PRESS_TAB = '\t',
    PRESS_ENTER = '\n',
    PRESS_ESCAPE = 0x1b,
    PRESS_BACKSPACE = 0x7f,
    PRESS_UP = 0x110000,
    PRESS_DOWN,
    PRESS_LEFT,
    PRESS_RIGHT,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_HOME,
    PRESS_END,
    PRESS_DELETE,
    PRESS_WORD_LEFT,
    PRESS_WORD_RIGHT,
    PRESS_OTHER
};
