/* Readers that undo compression and text encodings. They decode in whichever worker asks for the
 * next block, while the others work on earlier ones. Each takes `inner` over, and borrows the rest.
 */
#pragma once

#include "cli/input/magic.h"
#include "core/source/reader.h"

enum {
    PASSES_ARCHIVES = 1 << 0, /* gives their bytes, where it would otherwise fail */
    AWAITS_A_LINE = 1 << 1,   /* to be sure what it reads, as nothing could be done with less */
};

/* The first bytes choose a decoder, and then the first bytes of what that gives, and so on. */
struct reader *decoding_reader(struct reader *inner, const struct decoding *decoding,
                               unsigned flags);

/* Once such a reader has given bytes: the archive that they are of, or NULL. */
const struct magic *decoding_archive(const struct reader *reader);

struct reader *codec_reader(struct reader *inner, const struct codec *codec);

/* Whether `bytes` can be read at any offset, and starts as `expected` or, for NULL, as plain text.
 */
bool decoding_is_needless(struct reader *bytes, const struct magic *expected);
