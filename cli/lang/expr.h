/* Expressions. The parser makes the tree, and the compiler binds each node to the function that
 * evaluates it. From then on the tree is immutable, and shared by all threads. */
#pragma once

#include "cli/regex/regex.h"
#include "cli/values/value.h"
#include "core/stream/stage.h"

struct expr;
struct frame;

enum expr_kind {
    EXPR_CONSTANT,
    EXPR_VARIABLE,
    EXPR_REGEX,
    EXPR_FORMAT, /* the text of its operands, joined */
    EXPR_LIST,
    EXPR_OBJECT, /* names and values by turns */
    EXPR_FIELD,  /* a path into the record's fields */
    EXPR_SELECT, /* a path into its operand */
    EXPR_CALL,   /* also `line`, `$1` and a function named alone */
    EXPR_NOT,
    EXPR_COMPARE,
    EXPR_MATCH,
    EXPR_CONTAINS, /* the container is first */

    /* These take any number of operands, so that a long chain is not a deep tree. */
    EXPR_AND,
    EXPR_OR,
    EXPR_DEFAULT,
    EXPR_ARITHMETIC,
};

/* Which outcomes of a comparison make it true. */
enum { IF_LESS = 1, IF_EQUAL = 2, IF_GREATER = 4 };

static inline unsigned outcome_of(int order) {
    return (unsigned)IF_LESS << ((order >= 0) + (order > 0));
}

/* The names of neighbouring steps lie in one string with dots between them, which makes every
 * flat key that a path may stand for a slice of it. */
struct step {
    bool is_index;         /* or either of the next two */
    bool is_each;          /* every element */
    struct expr *computed; /* gives an index or a name */
    int64_t index;
    struct slice name;
};

struct path {
    struct step *steps;
    size_t count;
};

/* What an expression is known to give, if it gives anything. */
enum type {
    TYPE_ANY,
    TYPE_BOOLEAN,
    TYPE_NUMBER,
    TYPE_DURATION,
    TYPE_SIZE,
    TYPE_TEXT,
    TYPE_TIME,
    TYPE_VERSION,
    TYPE_LEVEL,
    TYPE_LIST
};

typedef struct value evaluate_fn(const struct expr *expr, struct frame *frame);

struct expr {
    evaluate_fn *evaluate;
    struct expr **operands;
    size_t count;
    struct value constant;

    enum expr_kind kind;
    struct slice place; /* in the script */
    struct slice name;  /* of a function or variable; a regex's pattern */
    struct slice flags; /* of a regex */
    struct path path;
    unsigned outcomes; /* of a comparison */
    char joined_by;    /* the operator before this operand of an arithmetic chain */
    bool is_bare;      /* a call without parentheses */

    /* From the compiler. */
    enum type type;
    enum effects effects;
    bool is_implied; /* a call that reads an operand as what it is compared with */
    bool is_constant;
    bool varies; /* even with no operand that does */

    bool reads_text;    /* its value may hold some of the record's text */
    bool may_be_absent; /* of a field: the script asks whether it is there */
    const struct function *function;
    const struct regex *regex;
    const struct field_use *use; /* of a field or a column */
    unsigned meanings;           /* that the texts of a comparison may have; see ordering.h */
    const void *prepared;        /* whatever `evaluate` had worked out beforehand */

    /* For needles of which the text must hold one, if the condition is to be true or to have any
     * effect. It may be NULL. */
    struct search *search;
};

static inline struct value expr_evaluate(const struct expr *expr, struct frame *frame) {
    return expr->evaluate(expr, frame);
}
