/* The decoders, each behind its library. */
#pragma once

#include "core/base/budget.h"
#include "core/base/slice.h"
#include "core/os/library.h"

/* A step takes from the front of `in`, and fills the front of `out`. */
struct codec_step {
    struct slice in;
    char *out;
    size_t room;
    bool at_rest;        /* set if the input may end here */
    bool at_end;         /* no more input will come */
    const char *refusal; /* set if the input is past a limit, and not wrong */
};

/* How the bytes of inputs become text. */
struct decoding {
    const char *encoding;  /* or NULL, and then a byte-order mark decides */
    struct budget *budget; /* which a window may fill */
    char terminator;
    size_t threads; /* on which xz may decode its blocks; zero for none of its own */
    size_t inputs;  /* that share those */
};

/* The window that is allowed under any budget. It is the most that the tools use unasked. */
enum { LEAST_WINDOW_LIMIT = 128 << 20 };

struct codec {
    void *(*start)(const struct decoding *decoding);
    bool (*step)(void *state, struct codec_step *step); /* false if the input is wrong */
    void (*end)(void *state);
    const char *wrong, *cut_short; /* what to say */
    struct library *library;       /* to load first, or NULL */
};

extern const struct codec gzip_codec, zstd_codec, xz_codec, lzma_codec, bzip2_codec, lz4_codec,
    iconv_codec, utf32_codec;

bool codec_knows_encoding(const char *name);
