/* The terminal as a whole screen; the sole user of ncurses. There is one, and one thread uses it.
 */
#pragma once

#include "cli/explore/canvas.h"

/* Returns NULL, or why it cannot be had. It is the controlling terminal, so stdin and stdout stay
 * free. */
const char *screen_open(bool color);

/* Puts the terminal back as it was, if it is open. */
void screen_close(void);

/* Readable when there are keys. */
int screen_descriptor(void);

/* The next of keys.h, or zero if there is none for now. */
int screen_take_key(void);

/* An empty one of the screen's size. */
struct canvas screen_canvas(bool utf8);
void screen_show(const struct canvas *canvas);
