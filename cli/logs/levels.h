/* How producers spell their levels. */
#pragma once

#include "cli/values/value.h"

/* A padded word in any case, or a letter. LEVEL_NONE if it is no level. */
enum level level_of_word(struct slice word);

/* Whether the word is sure to be a level wherever a header has it, as LOG or I is not. */
bool level_word_is_plain(struct slice word);

/* Such a word, in capitals. It is a level even where a host's name could stand. */
bool level_word_is_shouted(struct slice word);

/* Whether the padded text has a blank and then a plain level in capitals, perhaps in brackets. */
bool level_follows(struct slice rest);

enum level_scale {
    SCALE_NONE,
    SCALE_PINO,
    SCALE_PYTHON,
    SCALE_SYSLOG,
    SCALE_OTEL,
    SCALE_STATUS,
    SCALE_GOOGLE
};

enum level level_of_number(enum level_scale scale, int64_t number);
