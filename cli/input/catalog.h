/* The catalog: the one door for inputs. It lists what the operands stand for, once, and any number
 * of queries may then read those, in turn or at once. It grows as archives come through pipes,
 * files appear and states name theirs. Safe from any thread, and an entry is read without a lock.
 */
#pragma once

#include "cli/input/input.h"
#include "core/store/spill.h"

/* Strings are borrowed. */
struct catalog_settings {
    char *const *operands; /* none means stdin, as "-" does */
    size_t operand_count;
    const char *encoding; /* or NULL */
    char terminator;
    bool follows;        /* so a file need not be there yet */
    bool keeps_streams;  /* so that they too can be read again */
    bool limits_streams; /* see recording.h */
    size_t threads;      /* that may look at a directory's files; zero for one on each processor */
};

/* What there is to say of something that was not listed. */
struct remark {
    enum remark_kind {
        REMARK_ERROR,
        REMARK_NOT_READ, /* it might have changed a verdict */
        REMARK_EMPTY,    /* an operand stands for nothing */
        REMARK_NOTICE,
        REMARK_SILENT, /* it is read under other names */
    } kind;
    const char *name; /* or NULL */
    const char *text;
    bool found; /* in a directory, or by a pattern */
};

enum { CATALOG_PAGE = 1 << 10 };

struct catalog {
    struct catalog_settings settings;
    struct decoding decoding;
    struct budget budget;      /* for decoders and spools, which outlast a query */
    struct known_files *known; /* its own, or those of the catalog that it is beside */

    /* These do not change once it has been listed. */
    size_t listed; /* how many inputs that gave */
    uint64_t size; /* of those, or UNKNOWN_SIZE */

    pthread_mutex_t lock; /* guards adding, and what follows */
    bool is_listed;
    struct arena arena;
    size_t copied; /* the bytes that copies of small files take */
    struct spill spool;
    struct remark *remarks;
    size_t remark_count;
    atomic_size_t count;
    struct known_files own_known;
    struct input **pages[(ORIGIN_MAX_INPUTS + 1) / CATALOG_PAGE];
};

#define CATALOG_FULL "this is past the limit of 1,048,575 inputs"

/* Reads nothing. It copies the limit and the folder of `budget`, and must not move. */
void catalog_init(struct catalog *catalog, struct catalog_settings settings,
                  const struct budget *budget);
void catalog_release(struct catalog *catalog);

/* What the one who has a catalog listed will do with its inputs. */
struct catalog_use {
    bool writes_while_reading;      /* so an input that is also the output is refused */
    const struct splitter *thinner; /* see struct copies */
};

/* Lists the operands, and is false if that had been done. It gives up if `budget` is withdrawn, and
 * may be called again. */
bool catalog_list(struct catalog *catalog, struct catalog_use use, const struct budget *budget);

/* Lists the members of an input that has turned out to be an archive, and is now all in `spool`,
 * which it takes over. `failure` is why it broke off, or NULL. */
void catalog_list_spooled(struct catalog *catalog, size_t index, struct spill *spool,
                          const char *failure, const struct budget *budget);

/* Why a file that turns up later is no input, with no kind and no text if it is one. */
struct remark catalog_judge(struct catalog *catalog, const char *path, bool found);

/* Copies the names. False if the catalog is full. */
bool catalog_add(struct catalog *catalog, struct input input, size_t *index);

/* Likewise, with the lock held. */
bool catalog_append(struct catalog *catalog, struct input input);

/* False if there are not that many yet. */
bool catalog_remark(struct catalog *catalog, size_t index, struct remark *remark);

static inline struct input *catalog_at(const struct catalog *catalog, size_t index) {
    return catalog->pages[index / CATALOG_PAGE][index % CATALOG_PAGE];
}

/* For `struct scope`. */
struct slice catalog_name(const void *catalog, size_t index);

/* Whether the operand stands for something to read. If not, errno says why. */
bool operand_is_readable(const char *operand);
