/* What the first bytes of an input say that it is. */
#pragma once

#include "cli/input/codecs.h"

enum archive_format { ARCHIVE_NONE, ARCHIVE_TAR, ARCHIVE_ZIP, ARCHIVE_OF_ONE };

/* It has a codec, an archive's format, or a refusal. */
struct magic {
    const char *name;
    struct slice lowest; /* each byte lies between those of this and `highest`, if that is given */
    const char *highest;
    bool (*goes_on)(struct slice start); /* if not NULL, what more must hold of MAGIC_SPAN bytes */

    const struct codec *codec;
    bool is_encoding; /* and not a compression */
    enum archive_format archive;
    const char *refusal;
};

enum { MAGIC_SPAN = 265 };

/* How many more bytes may be waited for. */
enum magic_patience { MAGIC_NO_MORE, MAGIC_A_FEW, MAGIC_WHOLE_SPAN };

/* NULL for plain text. `*undecided` says that those bytes could change the answer. */
const struct magic *magic_find(struct slice start, enum magic_patience patience, bool *undecided);
