/* What a field's name says of it. A name is the path that reads it, and its last word decides. */
#pragma once

#include "core/base/slice.h"

enum name_sense {
    NAMES_ANYTHING,
    NAMES_TIME_OR_LEVEL,
    NAMES_EVENT, /* an id of one request or record */
    NAMES_LABEL, /* if it is a number, its size means nothing */
    NAMES_MESSAGE,
    NAMES_STATUS,
    NAMES_OUTCOME, /* it may well be an effect of the failure */
};

enum name_sense name_sense_of(struct slice path);
