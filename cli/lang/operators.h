/* Evaluating the operators and the constructors. Which of these a node gets, and what it finds in
 * `prepared`, is the compiler's choice. */
#pragma once

#include "cli/lang/frame.h"
#include "core/base/literals.h"

evaluate_fn evaluate_constant, evaluate_format, evaluate_list, evaluate_object;
evaluate_fn evaluate_not, evaluate_and, evaluate_or, evaluate_default, evaluate_arithmetic;

evaluate_fn evaluate_compare;
evaluate_fn evaluate_compare_number; /* the second operand is a constant `struct number` */
evaluate_fn evaluate_match;
evaluate_fn evaluate_contains;
evaluate_fn evaluate_contains_literal; /* the second operand is constant `struct needles` */

/* These have a constant list for an operand, which has been indexed by value_set_make. */
evaluate_fn evaluate_contains_any; /* it is the second, and is also `struct literals` */
evaluate_fn evaluate_in_set;       /* it is the first */

/* Evaluates the operands from `first` on, until one has that truth. */
bool any_operand_is(const struct expr *expr, size_t first, struct frame *frame, bool truth);

/* The answer of a comparison whose sides have these values. */
bool compare_values(struct frame *frame, const struct expr *expr, struct value left,
                    struct value right);
bool compare_with_number(struct frame *frame, const struct expr *expr, struct value left);

/* The texts that are not empty, if it is a constant list of texts alone and has any; or NULL. */
const struct literals *expr_literals(const struct expr *expr, struct arena *arena);

/* Indexes a constant list, for its own `prepared`. NULL if it holds more than texts and numbers. */
const void *value_set_make(struct value list, struct arena *arena);
