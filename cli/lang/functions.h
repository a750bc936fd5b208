/* The function table. To add a function, write one C function and one row in its family's file;
 * checking, help, suggestions and completions all come from the rows. */
#pragma once

#include "cli/lang/compiler.h"

/* A letter for each parameter. With the first five, an argument that is absent or cannot be read
 * makes the call give missing, and the function is not called. */
enum {
    PARAMETER_TEXT = 't',     /* arrives as text */
    PARAMETER_NUMBER = 'n',   /* arrives in `number` */
    PARAMETER_INTEGER = 'i',  /* arrives as an integer, cut towards zero */
    PARAMETER_TIME = 'w',     /* arrives as a time */
    PARAMETER_PRESENT = 'v',  /* any value that is there */
    PARAMETER_ANY = 'a',      /* missing too */
    PARAMETER_OPTIONAL = 'o', /* likewise, and a field's absence is no trouble */
    PARAMETER_CONDITION = 'b',
    PARAMETER_CONSTANT = 'c', /* text that is the same for every record */
    PARAMETER_REGEX = 'r',    /* is in the operand's `regex` */
    PARAMETER_PATTERN = 'p',  /* a regex as above, or text */
    PARAMETER_PATTERNS = 'P', /* or a list of texts */
};

enum {
    VARIES = 1 << 0,    /* not constant, even if its arguments are */
    TROUBLES = 1 << 1,  /* may report trouble of its own */
    GROWS = 1 << 2,     /* may make a value past the limit */
    OF_FIELDS = 1 << 3, /* named alone, it applies to `.` and not to `line` */
    CHOOSES = 1 << 4,   /* its first argument says which other is evaluated */
};

enum { MAX_ARGUMENTS = 8 };

struct call {
    const struct expr *expr;
    struct frame *frame;
    struct value arguments[MAX_ARGUMENTS]; /* missing if not given */
    struct number number;
};

struct function {
    const char *name;
    const char *parameters;
    size_t fewest;
    enum type type;
    unsigned traits;
    struct value (*run)(const struct call *call);

    /* If not NULL, runs once the arguments are compiled. It may check them, and set the call's
     * `prepared` or `evaluate`. Returns the call's type. */
    enum type (*prepare)(struct compiler *compiler, struct expr *call);

    const char *usage;
    const char *summary;
};

struct function_family {
    const struct function *functions;
    size_t count;
};

extern const struct function_family record_functions, text_functions, regex_functions,
    number_functions, time_functions, log_functions, format_functions, other_functions;

/* Ends in NULL. */
extern const struct function_family *const function_families[];

/* The function whose name is nearest. */
struct suggestion function_suggest(struct slice name);

const struct function *function_find(struct slice name);

/* The function that a call names; any other name is a mistake. */
const struct function *function_resolve(struct script *script, const struct expr *call);

evaluate_fn evaluate_call, evaluate_line;
evaluate_fn evaluate_word; /* a column between blanks, whose number is a positive constant */

/* Given a list, both call the function on its elements. */
evaluate_fn evaluate_call_on_elements; /* any other value is left as it is */
evaluate_fn evaluate_call_on_each;     /* any other value is the argument */

/* evaluate_call, once the first argument has been evaluated. */
struct value call_with_first(const struct expr *expr, struct frame *frame, struct value first);

static inline struct slice call_text(const struct call *call, size_t index) {
    return value_bytes(call->arguments[index]);
}

/* The text that `write` makes of the first argument. */
struct value call_rewrite(const struct call *call, void (*write)(struct buffer *, struct slice));
