#include "cli/input/magic.h"

#include "core/base/ascii.h"

static bool is_tar(struct slice start) {
    struct slice mark = slice_after(start, 257);
    return slice_starts(mark, SLICE("ustar\0")) || slice_starts(mark, SLICE("ustar  \0"));
}

/* A log may start with the same digits, but not with a header of them that a name and a NUL follow.
 */
static bool is_cpio(struct slice start) {
    enum { SHORTEST_HEADER = 76 };
    size_t digits = 0;
    while (digits < start.size && ascii_hex_value(start.bytes[digits]) >= 0)
        digits++;
    return digits >= SHORTEST_HEADER && slice_has(start, '\0');
}

#define BYTES(literal) \
    { literal, sizeof(literal) - 1 }
#define REFUSED(name, ...)                                                                  \
    {                                                                                       \
        name, __VA_ARGS__,                                                                  \
            .refusal = "this is in the " name " format, which is not read; unpack it first" \
    }

/* The first that fits wins. */
static const struct magic magics[] = {
    {"gzip", BYTES("\x1f\x8b"), .codec = &gzip_codec},
    {"zstd", BYTES("\x28\xb5\x2f\xfd"), .codec = &zstd_codec},
    {"zstd", BYTES("\x50\x2a\x4d\x18"), "\x5f\x2a\x4d\x18", .codec = &zstd_codec},
    {"xz", BYTES("\xfd\x37\x7a\x58\x5a\x00"), .codec = &xz_codec},
    {"lzma", BYTES("\x5d\0\0"), .codec = &lzma_codec},
    {"bzip2", BYTES("BZh11AY&SY"), "BZh91AY&SY", .codec = &bzip2_codec},
    {"bzip2", BYTES("BZh1\x17rE8P\x90"), "BZh9\x17rE8P\x90", .codec = &bzip2_codec},
    {"lz4", BYTES("\x04\x22\x4d\x18"), .codec = &lz4_codec},
    {"UTF-32", BYTES("\xff\xfe\0\0"), .codec = &utf32_codec, .is_encoding = true},
    {"UTF-32", BYTES("\0\0\xfe\xff"), .codec = &utf32_codec, .is_encoding = true},
    {"UTF-16", BYTES("\xff\xfe"), .codec = &iconv_codec, .is_encoding = true},
    {"UTF-16", BYTES("\xfe\xff"), .codec = &iconv_codec, .is_encoding = true},
    {"compress", BYTES("\x1f\x9d"), .archive = ARCHIVE_OF_ONE},
    {"lz4", BYTES("\x02\x21\x4c\x18"), .archive = ARCHIVE_OF_ONE},
    {"zip", BYTES("PK\x03\x04"), "PK\x07\x08", .archive = ARCHIVE_ZIP},
    REFUSED("7z", BYTES("7z\xbc\xaf\x27\x1c")),
    REFUSED("RAR", BYTES("Rar!\x1a\x07")),
    REFUSED("ar", BYTES("!<arch>\n")),
    REFUSED("cab", BYTES("MSCF\0\0\0\0")),
    REFUSED("xar", BYTES("xar!\0")),
    REFUSED("rpm", BYTES("\xed\xab\xee\xdb")),
    REFUSED("lzip", BYTES("LZIP\x01")),
    REFUSED("lzop", BYTES("\x89LZO\0")),
    REFUSED("Snappy", BYTES("\xff\x06\0\0sNaPpY")),
    REFUSED("cpio", BYTES("070701"), "070707", is_cpio),
    {"tar", BYTES(""), .goes_on = is_tar, .archive = ARCHIVE_TAR},
};

static bool agrees(const struct magic *magic, struct slice start) {
    const char *lowest = magic->lowest.bytes;
    const char *highest = magic->highest ? magic->highest : lowest;
    for (size_t i = 0; i < size_min(start.size, magic->lowest.size); i++)
        if ((uint8_t)start.bytes[i] < (uint8_t)lowest[i] ||
            (uint8_t)start.bytes[i] > (uint8_t)highest[i])
            return false;
    return true;
}

const struct magic *magic_find(struct slice start, enum magic_patience patience, bool *undecided) {
    *undecided = false;
    for (const struct magic *magic = magics; magic < magics + COUNT_OF(magics) && !*undecided;
         magic++) {
        if (!agrees(magic, start))
            continue;
        if (start.size >= magic->lowest.size &&
            (!magic->goes_on || magic->goes_on(slice_first(start, MAGIC_SPAN))))
            return magic;
        *undecided = start.size < magic->lowest.size
                         ? patience != MAGIC_NO_MORE
                         : start.size < MAGIC_SPAN && patience == MAGIC_WHOLE_SPAN;
    }
    return NULL;
}
