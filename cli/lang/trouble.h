/* The notes that stages raise, beyond the core's own. */
#pragma once

#include "core/stream/batch.h"

/* Input that could not be read as it had to be. The order is part of the format of partial states.
 */
enum trouble {
    TROUBLE_NOT_JSON,
    TROUBLE_NOT_LOGFMT,
    TROUBLE_NOT_CLF,
    TROUBLE_NOT_SYSLOG,
    TROUBLE_NOT_CSV,
    TROUBLE_NO_MATCH,
    TROUBLE_NOT_NUMBER,
    TROUBLE_NOT_TIME,
    TROUBLE_NOT_DURATION,
    TROUBLE_NOT_ADDRESS,
    TROUBLE_VALUE_NOT_JSON,
    TROUBLE_EXTRA_FIELDS,
    TROUBLE_NOT_SIZE,
    TROUBLE_NOT_VERSION,
    TROUBLE_NOT_LEVEL,
    TROUBLE_NEEDS_DATE_ORDER,
    TROUBLE_CR_ENDED,
    TROUBLE_TIMES_AS_BYTES,
    TROUBLE_DURATIONS_AS_BYTES,
    TROUBLE_SIZES_AS_BYTES,
    TROUBLE_VERSIONS_AS_BYTES,
    TROUBLE_LEVELS_AS_BYTES,
    TROUBLE_NO_TIME,
    TROUBLE_BEFORE_FIRST_TIME,
    TROUBLE_STEPPED_BACK,
    TROUBLE_NOT_MERGED,
    TROUBLE_NOT_LIKE,
    TROUBLE_NOT_W3C,
    TROUBLE_NOT_ALIGNED,
    TROUBLE_NOT_WHOLE,
    TROUBLE_NO_UNIT,
    TROUBLE_NOT_UNSET,
    TROUBLE_POINT_OR_THOUSANDS,
    TROUBLE_STRAY_LEVEL,
    TROUBLE_OUT_OF_ORDER,
    TROUBLE_NOT_SHOWN,
    TROUBLE_KINDS

};

enum {
    NOTE_LINE = NOTE_FIRST_FREE, /* the text goes to stderr as it is */
    NOTE_WARNING,                /* the text is a message, and the run still succeeds */
    NOTE_NOT_READ,   /* likewise, of an input that was passed over, so that no gate can pass */
    NOTE_JOB_FAILED, /* the text says how */

    /* The subject of these two is a `struct field_use`. Each is raised once in a batch. */
    NOTE_FIELD_FOUND,
    NOTE_FIELD_MISSED,
    NOTE_FIELD_SAMPLE, /* the text is a record's fields as JSON, to suggest names from */

    NOTE_ORDER_EVIDENCE,     /* likewise of a use; see ordering.h */
    NOTE_RECORDS_READ,       /* `repeats` is how many with text are about to be read */
    NOTE_RECORDS_UNREADABLE, /* and, from a state, how many of them were trouble */

    NOTE_TROUBLE, /* plus an `enum trouble`; the text is what was wrong */
};

enum use_kind { USE_FIELD, USE_COLUMN, USE_ORDER, USE_LOG_NAME };

/* Something in the script that only the whole input can show to be trouble: a field or a column
 * that no record has, or an ordering of texts that all mean more than their bytes. */
struct field_use {
    size_t index;
    enum use_kind kind;
    struct slice written;
    const struct shape *shape;
    size_t slot;       /* if the path is one name, and else NO_SLOT */
    bool is_skippable; /* so records that have it may never be asked */
};

/* Completes "1 line was not JSON" and "3 values were not numbers". */
struct trouble_wording {
    const char *subject;
    const char *one, *many;
    const char *advice; /* or NULL */
    bool was_read;      /* it is no sign that the record could not be read */
};

#define ADVICE_ON_LAYOUT(name) "--with '" name "=EXPR' or 'parse like' says where it is"

const struct trouble_wording *trouble_wording(enum trouble trouble);

/* Raises a NOTE_WARNING about the run as a whole, after the batch's records so far. */
void batch_warn(struct batch *batch, const char *format, ...) PRINTF_LIKE(2);
