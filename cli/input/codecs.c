/* Each library takes input that just stops for success, so each step says whether it is at rest. */
#include "cli/input/codecs.h"

#include <bzlib.h>
#include <errno.h>
#include <iconv.h>
#include <isa-l/igzip_lib.h>
#include <lz4frame.h>
#include <lzma.h>
#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "core/base/memory.h"

/* clang-format off */
#define ISAL_FUNCTIONS(X) \
    X(isal_inflate_init) X(isal_read_gzip_header) X(isal_inflate)
#define ZSTD_FUNCTIONS(X) \
    X(ZSTD_createDCtx) X(ZSTD_dParam_getBounds) X(ZSTD_DCtx_setParameter) \
    X(ZSTD_decompressStream) X(ZSTD_getErrorCode) X(ZSTD_isError) X(ZSTD_freeDCtx)
#define XZ_FUNCTIONS(X) \
    X(lzma_stream_decoder) X(lzma_alone_decoder) X(lzma_code) X(lzma_end)
#define BZIP2_FUNCTIONS(X) \
    X(BZ2_bzDecompressInit) X(BZ2_bzDecompress) X(BZ2_bzDecompressEnd)
#define LZ4_FUNCTIONS(X) \
    X(LZ4F_createDecompressionContext) X(LZ4F_decompress) X(LZ4F_isError) \
    X(LZ4F_freeDecompressionContext)
/* clang-format on */

LIBRARY(libisal, "libisal.so.2", ISAL_FUNCTIONS);
LIBRARY(libzstd, "libzstd.so.1", ZSTD_FUNCTIONS);
LIBRARY(libxz, "liblzma.so.5", XZ_FUNCTIONS);
LIBRARY(libbzip2, "libbz2.so.1", BZIP2_FUNCTIONS);
LIBRARY(liblz4, "liblz4.so.1", LZ4_FUNCTIONS);

#if LZMA_VERSION >= 50040002
#define XZ_THREAD_FUNCTIONS(X) X(lzma_stream_decoder_mt)
LIBRARY(libxz_threads, "liblzma.so.5", XZ_THREAD_FUNCTIONS);
#endif

static void advance(struct codec_step *step, size_t in_left, size_t room_left) {
    step->in = slice_after(step->in, step->in.size - in_left);
    step->out += step->room - room_left;
    step->room = room_left;
}

static size_t window_limit(const struct decoding *options) {
    return size_max(budget_limit(options->budget), LEAST_WINDOW_LIMIT);
}

#define WINDOW_REFUSAL(name) \
    "the " name              \
    " data needs a window past the limit of 128 MiB or the memory budget, whichever is larger; a higher --memory allows it"

struct gzip {
    struct inflate_state inflate;
    struct isal_gzip_header header; /* ISA-L's own would not survive a header that spans reads */
    enum { BETWEEN_MEMBERS, IN_HEADER, IN_BODY } place;
};

static void *gzip_start(const struct decoding *options) {
    (void)options;
    return memory_zeroed(1, sizeof(struct gzip));
}

static bool gzip_step(void *state, struct codec_step *step) {
    struct gzip *gzip = state;
    struct inflate_state *inflate = &gzip->inflate;
    while (gzip->place == BETWEEN_MEMBERS && slice_take(&step->in, SLICE("\0")))
        continue;
    if (gzip->place == BETWEEN_MEMBERS && step->in.size > 0) {
        libisal.isal_inflate_init(inflate);
        gzip->header = (struct isal_gzip_header){0};
        gzip->place = IN_HEADER;
    }
    inflate->next_in = (uint8_t *)step->in.bytes;
    inflate->avail_in = (uint32_t)step->in.size;
    inflate->next_out = (uint8_t *)step->out;
    inflate->avail_out = (uint32_t)step->room;
    int status =
        gzip->place == IN_HEADER ? libisal.isal_read_gzip_header(inflate, &gzip->header) : 0;
    if (gzip->place == IN_HEADER && status == ISAL_DECOMP_OK) {
        inflate->crc_flag = ISAL_GZIP_NO_HDR_VER;
        gzip->place = IN_BODY;
    }
    if (gzip->place == IN_BODY) {
        status = libisal.isal_inflate(inflate);
        gzip->place = inflate->block_state == ISAL_BLOCK_FINISH ? BETWEEN_MEMBERS : IN_BODY;
    }
    advance(step, inflate->avail_in, inflate->avail_out);
    step->at_rest = gzip->place == BETWEEN_MEMBERS;
    return status == ISAL_DECOMP_OK || status == ISAL_END_INPUT;
}

static void *zstd_start(const struct decoding *options) {
    ZSTD_DCtx *context = memory_checked(libzstd.ZSTD_createDCtx());
    int bits = libzstd.ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound;
    while ((size_t)1 << bits > window_limit(options))
        bits--;
    libzstd.ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, bits);
    return context;
}

static bool zstd_step(void *context, struct codec_step *step) {
    ZSTD_inBuffer in = {step->in.bytes, step->in.size, 0};
    ZSTD_outBuffer out = {step->out, step->room, 0};
    size_t status = libzstd.ZSTD_decompressStream(context, &out, &in);
    advance(step, in.size - in.pos, out.size - out.pos);
    if (in.pos > 0 || out.pos > 0)
        step->at_rest = status == 0;
    if (libzstd.ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation)
        memory_exhausted();
    if (libzstd.ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge)
        step->refusal = WINDOW_REFUSAL("zstd");
    return !libzstd.ZSTD_isError(status);
}

static void zstd_end(void *context) {
    libzstd.ZSTD_freeDCtx(context);
}

/* The libraries of xz and bzip2 decode one stream, so each is started anew for the next. */
struct xz {
    lzma_stream stream;
    bool inside;
    bool is_alone; /* in the older format of .lzma */
    size_t limit;
    const struct decoding *options;
};

static void *xz_start(const struct decoding *options) {
    enum { BESIDES_WINDOW = 1 << 20 };
    struct xz *xz = memory_zeroed(1, sizeof *xz);
    xz->limit = window_limit(options) + BESIDES_WINDOW;
    xz->options = options;
    return xz;
}

static void *lzma_start(const struct decoding *options) {
    struct xz *xz = xz_start(options);
    xz->is_alone = true;
    return xz;
}

static lzma_ret xz_begin_stream(struct xz *xz) {
    if (xz->is_alone)
        return libxz.lzma_alone_decoder(&xz->stream, xz->limit);
#ifdef XZ_THREAD_FUNCTIONS
    enum { PARTS_OF_BUDGET = 4 };
    size_t inputs = size_max(xz->options->inputs, 1);
    lzma_mt share = {.threads = (uint32_t)(xz->options->threads / inputs),
                     .memlimit_threading =
                         budget_limit(xz->options->budget) / PARTS_OF_BUDGET / inputs,
                     .memlimit_stop = xz->limit};
    if (share.threads > 1 && library_load(&libxz_threads_library))
        return libxz_threads.lzma_stream_decoder_mt(&xz->stream, &share);
#endif
    return libxz.lzma_stream_decoder(&xz->stream, xz->limit, 0);
}

static bool xz_step(void *state, struct codec_step *step) {
    struct xz *xz = state;
    while (!xz->inside && slice_take(&step->in, SLICE("\0")))
        continue;
    if (!xz->inside && step->in.size == 0)
        return true;
    if (!xz->inside && xz_begin_stream(xz) != LZMA_OK)
        memory_exhausted();
    xz->stream.next_in = (const uint8_t *)step->in.bytes;
    xz->stream.avail_in = step->in.size;
    xz->stream.next_out = (uint8_t *)step->out;
    xz->stream.avail_out = step->room;
    lzma_ret status = libxz.lzma_code(&xz->stream, LZMA_RUN);
    /* After a call that filled its room, the next does not wait for the threads. */
    if (status == LZMA_OK && step->in.size == 0 && xz->stream.avail_out == step->room)
        status = libxz.lzma_code(&xz->stream, LZMA_RUN);
    advance(step, xz->stream.avail_in, xz->stream.avail_out);
    if (status == LZMA_MEM_ERROR)
        memory_exhausted();
    if (status == LZMA_MEMLIMIT_ERROR)
        step->refusal = WINDOW_REFUSAL("xz");
    step->at_rest = status == LZMA_STREAM_END;
    xz->inside = !step->at_rest;
    return status == LZMA_OK || status == LZMA_STREAM_END || status == LZMA_BUF_ERROR;
}

static void xz_end(void *state) {
    libxz.lzma_end(&((struct xz *)state)->stream);
    free(state);
}

static void *bzip2_start(const struct decoding *options) {
    (void)options;
    return memory_zeroed(1, sizeof(bz_stream));
}

static bool bzip2_step(void *state, struct codec_step *step) {
    bz_stream *stream = state;
    while (!stream->state && slice_take(&step->in, SLICE("\0")))
        continue;
    if (!stream->state && step->in.size == 0)
        return true;
    if (!stream->state && libbzip2.BZ2_bzDecompressInit(stream, 0, 0) != BZ_OK)
        memory_exhausted();
    stream->next_in = (char *)step->in.bytes;
    stream->avail_in = (unsigned)step->in.size;
    stream->next_out = step->out;
    stream->avail_out = (unsigned)step->room;
    int status = libbzip2.BZ2_bzDecompress(stream);
    advance(step, stream->avail_in, stream->avail_out);
    if (status == BZ_MEM_ERROR)
        memory_exhausted();
    step->at_rest = status == BZ_STREAM_END;
    if (step->at_rest)
        libbzip2.BZ2_bzDecompressEnd(stream);
    return status == BZ_OK || step->at_rest;
}

static void bzip2_end(void *state) {
    libbzip2.BZ2_bzDecompressEnd(state);
    free(state);
}

static void *lz4_start(const struct decoding *options) {
    (void)options;
    LZ4F_dctx *context = NULL;
    liblz4.LZ4F_createDecompressionContext(&context, LZ4F_VERSION);
    return memory_checked(context);
}

static bool lz4_step(void *context, struct codec_step *step) {
    size_t made = step->room;
    size_t taken = step->in.size;
    size_t status = liblz4.LZ4F_decompress(context, step->out, &made, step->in.bytes, &taken, NULL);
    advance(step, step->in.size - taken, step->room - made);
    if (taken > 0 || made > 0)
        step->at_rest = status == 0;
    return !liblz4.LZ4F_isError(status);
}

static void lz4_end(void *context) {
    liblz4.LZ4F_freeDecompressionContext(context);
}

static iconv_t open_iconv(const char *encoding) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    return (intptr_t)converter == -1 ? NULL : converter;
}

bool codec_knows_encoding(const char *name) {
    iconv_t converter = open_iconv(name);
    if (converter)
        iconv_close(converter);
    return converter != NULL;
}

static void *iconv_start(const struct decoding *options) {
    return open_iconv(options->encoding ? options->encoding : "UTF-16");
}

static void *utf32_start(const struct decoding *options) {
    (void)options;
    return open_iconv("UTF-32");
}

static bool iconv_step(void *converter, struct codec_step *step) {
    char *in = (char *)step->in.bytes;
    /* Some encodings hold a letter back, in case an accent follows, until a call with no input. */
    char **from = step->at_end && step->in.size == 0 ? NULL : &in;
    size_t status = converter ? iconv(converter, from, &step->in.size, &step->out, &step->room) : 0;
    step->in.bytes = in;
    step->at_rest = step->in.size == 0;
    return converter && (status != (size_t)-1 || errno != EILSEQ);
}

static void iconv_end(void *converter) {
    if (converter)
        iconv_close(converter);
}

#define ABOUT_DATA(name) "the " name " data is damaged", "the " name " data is cut short"

const struct codec gzip_codec = {gzip_start, gzip_step, free, ABOUT_DATA("gzip"), &libisal_library};
const struct codec zstd_codec = {zstd_start, zstd_step, zstd_end, ABOUT_DATA("zstd"),
                                 &libzstd_library};
const struct codec xz_codec = {xz_start, xz_step, xz_end, ABOUT_DATA("xz"), &libxz_library};
const struct codec lzma_codec = {lzma_start, xz_step, xz_end, ABOUT_DATA("lzma"), &libxz_library};
const struct codec bzip2_codec = {bzip2_start, bzip2_step, bzip2_end, ABOUT_DATA("bzip2"),
                                  &libbzip2_library};
const struct codec lz4_codec = {lz4_start, lz4_step, lz4_end, ABOUT_DATA("lz4"), &liblz4_library};

#define ABOUT_TEXT \
    "the text is not valid in its encoding", "the text is cut short within a character"

const struct codec iconv_codec = {iconv_start, iconv_step, iconv_end, ABOUT_TEXT};
const struct codec utf32_codec = {utf32_start, iconv_step, iconv_end, ABOUT_TEXT};
