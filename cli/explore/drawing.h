/* The explorer's screen: a histogram, the result or a page, the prompt, and a line of hints. */
#pragma once

#include "cli/explore/model.h"

/* Fills an empty canvas. It scrolls the model, so that its cursor shows. */
void model_draw(struct model *model, struct canvas *canvas);
