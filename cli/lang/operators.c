#include "cli/lang/operators.h"

#include <math.h>

#include "cli/values/quantity.h"

struct value evaluate_constant(const struct expr *expr, struct frame *frame) {
    (void)frame;
    return expr->constant;
}

struct value evaluate_format(const struct expr *expr, struct frame *frame) {
    size_t mark = frame->scratch.size;
    for (size_t i = 0; i < expr->count && frame_fits(frame, mark); i++)
        value_write(&frame->scratch, expr_evaluate(expr->operands[i], frame));
    return value_of_text(frame_take(frame, mark));
}

struct value evaluate_list(const struct expr *expr, struct frame *frame) {
    struct value *items = ARENA_ARRAY(frame->arena, struct value, expr->count);
    for (size_t i = 0; i < expr->count; i++)
        items[i] = expr_evaluate(expr->operands[i], frame);
    return value_of_list(items, expr->count);
}

struct value evaluate_object(const struct expr *expr, struct frame *frame) {
    size_t mark = frame->scratch.size;
    buffer_push(&frame->scratch, '{');
    for (size_t i = 0; i < expr->count && frame_fits(frame, mark); i++) {
        if (i > 0)
            buffer_push(&frame->scratch, i % 2 ? ':' : ',');
        value_write_json(&frame->scratch, expr_evaluate(expr->operands[i], frame));
    }
    buffer_push(&frame->scratch, '}');
    struct slice json = frame_take(frame, mark);
    return frame->failed ? MISSING : value_of_bytes(VALUE_OBJECT, json);
}

struct value evaluate_not(const struct expr *expr, struct frame *frame) {
    return value_of_boolean(!value_is_true(expr_evaluate(expr->operands[0], frame)));
}

bool any_operand_is(const struct expr *expr, size_t first, struct frame *frame, bool truth) {
    for (size_t i = first; i < expr->count; i++)
        if (value_is_true(expr_evaluate(expr->operands[i], frame)) == truth)
            return true;
    return false;
}

struct value evaluate_and(const struct expr *expr, struct frame *frame) {
    return value_of_boolean(!any_operand_is(expr, 0, frame, false));
}

struct value evaluate_or(const struct expr *expr, struct frame *frame) {
    return value_of_boolean(any_operand_is(expr, 0, frame, true));
}

struct value evaluate_default(const struct expr *expr, struct frame *frame) {
    struct value value = MISSING;
    for (size_t i = 0; i < expr->count && value_is_absent(value); i++)
        value = expr_evaluate(expr->operands[i], frame);
    return value;
}

/* False if the result is not a 64-bit integer. `right` is no zero divisor. */
static bool calculate_exactly(char operator, int64_t left, int64_t right, int64_t *result) {
    switch (operator) {
    case '+':
        return !__builtin_add_overflow(left, right, result);
    case '-':
        return !__builtin_sub_overflow(left, right, result);
    case '*':
        return !__builtin_mul_overflow(left, right, result);
    case '/':
        if (right == -1)
            return !__builtin_sub_overflow((int64_t)0, left, result);
        *result = left / right;
        return left % right == 0;
    default:
        *result = right == -1 ? 0 : left % right;
        return true;
    }
}

static struct value calculate(char operator, const struct number * left,
                              const struct number *right) {
    if ((operator== '/' || operator== '%') && right->real == 0)
        return MISSING;
    int64_t exact = 0;
    if (left->kind == NUMBER_INTEGER && right->kind == NUMBER_INTEGER &&
        calculate_exactly(operator, left->integer, right->integer, &exact))
        return value_of_integer(exact);
    switch (operator) {
    case '+':
        return value_of_real(left->real + right->real);
    case '-':
        return value_of_real(left->real - right->real);
    case '*':
        return value_of_real(left->real * right->real);
    case '/':
        return value_of_real(left->real / right->real);
    default:
        return value_of_real(fmod(left->real, right->real));
    }
}

static struct value shift_time(struct frame *frame, struct value time, struct value seconds,
                               int sign) {
    struct number number;
    struct instant shifted;
    bool read =
        (seconds.kind == VALUE_TEXT && quantity_read_duration(value_bytes(seconds), &number)) ||
        frame_number(frame, seconds, &number);
    return read && instant_from_nanos(instant_nanos(value_instant(time)) +
                                          sign * seconds_to_nanos(&number),
                                      &shifted)
               ? value_of_instant(shifted)
               : MISSING;
}

/* What is taken from a time is a time, unless it is a number or a duration. */
static struct value calculate_with_time(struct frame *frame, char operator, struct value left,
                                        struct value right) {
    if (operator== '+')
        return left.kind == VALUE_TIME ? shift_time(frame, left, right, 1)
                                       : shift_time(frame, right, left, 1);
    struct number seconds;
    bool takes_seconds =
        value_is_number(right) ||
        (right.kind == VALUE_TEXT && quantity_read_duration(value_bytes(right), &seconds));
    if (operator== '-' && takes_seconds)
        return shift_time(frame, left, right, -1);
    struct instant later;
    struct instant earlier;
    if (operator!= '-' || !frame_instant(frame, left, &later) ||
        !frame_instant(frame, right, &earlier))
        return MISSING;
    seconds = nanos_to_seconds(instant_nanos(later) - instant_nanos(earlier));
    return value_of_number(&seconds, frame->arena);
}

struct value evaluate_arithmetic(const struct expr *expr, struct frame *frame) {
    struct value result = expr_evaluate(expr->operands[0], frame);
    for (size_t i = 1; i < expr->count; i++) {
        char operator= expr->operands[i]->joined_by;
        struct value operand = expr_evaluate(expr->operands[i], frame);
        struct number left;
        struct number right;
        if (result.kind == VALUE_TIME || operand.kind == VALUE_TIME)
            result = calculate_with_time(frame, operator, result, operand);
        else if (frame_number(frame, result, &left) && frame_number(frame, operand, &right))
            result = calculate(operator, & left, &right);
        else
            result = MISSING;
    }
    return result;
}
