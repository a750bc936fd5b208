/* What a script is compiled against. It is built by one thread, and only read once the run starts.
 */
#pragma once

#include "cli/formats/fields.h"
#include "cli/lang/expr.h"
#include "cli/lang/trouble.h"
#include "cli/values/calendar.h"
#include "cli/values/value.h"
#include "core/base/budget.h"

struct variable {
    struct slice name;
    struct slice value; /* padded */
};

/* What the times of one input leave unsaid. Safe from any thread. */
struct clock_keeper {
    /* Its zone, which lasts as long as the run. */
    const struct calendar *(*zone)(void *context, size_t input);
    /* As in `struct calendar_witness`. */
    void (*date)(void *context, size_t input, struct calendar *calendar);
    bool (*is_repeated)(void *context, uint64_t origin, int64_t change, int64_t later);
};

/* What holds for the whole script. */
struct scope {
    struct slice separator;            /* of columns; empty for blanks */
    struct calendar calendar;          /* the user's */
    const struct clock_keeper *keeper; /* or NULL, and then that is every input's too */
    void *clocks;
    struct budget *budget;
    bool strict;
    bool raw;
    struct variable *variables;
    size_t variable_count;
    const char *replacements[3]; /* NAME=EXPR of --with, for time, level and message; or NULL */

    /* The padded name of an input. Safe from any thread. */
    struct slice (*input_name)(const void *context, size_t index);
    const void *inputs;
    /* Makes a list of a side file's lines, and returns NULL or why it cannot. Until the query
     * starts this is NULL, and the places that would have read a file are noted instead. */
    const char *(*read_lines)(void *context, const char *name, struct value *list);
    void *reading_context;
    struct slice *unread_places;
    size_t unread_count;

    bool asks_of_log;              /* by its input's time, level or message */
    bool has_own_rule;             /* for what a record is: rows, or `multiline` with a condition */
    bool joins_lines;              /* so a record of the source may have several */
    struct late_lines *late_lines; /* or NULL */
    bool reads_lineno;
    bool reads_times;     /* from the input */
    unsigned entry_parts; /* that are asked of the input's entries by name */
    bool needs_zone;      /* the user's, to make periods or texts of times */
    bool reads_present;
    bool
        has_summers; /* some input's zone may repeat an hour, and line numbers tell the two apart */

    struct field_use **field_uses;
    size_t field_use_count;
    struct slice *known_names; /* of fields that some stage is sure to give */
    size_t known_name_count;
};

/* What the text of a record is, as far as `set` and `unset` can change it. */
enum text_form { FORM_JSON, FORM_LOGFMT, FORM_ROW, FORM_OTHER };

/* What the records are like along one stretch of the pipeline: from the source, or a stage that
 * makes new records, to the next such stage. Later stages add to `wanted`, so that earlier ones
 * know at run time which fields to note. */
struct shape {
    struct wanted_names wanted;
    size_t showings; /* how many stages show the text or make something of it */

    size_t text_uses; /* likewise, how many may look at it at all */
    bool is_source;   /* the records are the lines as they are read */

    /* The rest says how things stand at the stage being compiled. */
    enum text_form form;
    bool parsed;       /* the fields do not just come from reading the text as JSON on demand */
    bool reads_fields; /* some stage has asked for one */
    bool has_header;   /* so a name also finds the one that differs from it only in case */
    bool feeds_names;  /* time, level and message may be among fields that a stage has made */
    bool names_time;   /* and such a time wins over the one that starts the text */
    struct csv_titles *titles;  /* if the text is a row of CSV */
    struct wanted_names joined; /* by `lookup`, and so columns even of a record that found no row */
    struct wanted_names
        numeric; /* the cells that some stage reads as numbers with a decimal point */
    struct wanted_names removed; /* by `unset` */
    size_t key_count;            /* the first values of a grouped row */
    bool is_in_utc;              /* the format says so of its times */
    bool grouped;
    bool has_no_bars; /* its counts are not of one thing */
    enum { CHART_NONE, CHART_STACKED, CHART_APART } chart;

    const struct output_format *view; /* in which a terminal shows them, or NULL */
    bool batched;                     /* the text is a list that `batch` made */
    struct slice *row_names;
    size_t row_width;
    struct wanted_names foreign;  /* the fields whose place in the text cannot be rewritten */
    struct slice stale_place;     /* where one of those was changed, if it has a size */
    struct wanted_names made;     /* by stages, and so not seen by what recognises the text */
    struct wanted_names assigned; /* by `set`, since the last `parse` */
    const struct expr **sought;   /* the conditions that the text has met, for highlighting */
    size_t sought_count;
};
