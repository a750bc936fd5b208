/* The functions on numbers. */
#include <math.h>

#include "cli/lang/functions.h"

static struct value run_num(const struct call *call) {
    return value_of_number(&call->number, call->frame->arena);
}

static struct value make_whole(const struct call *call, double (*to_whole)(double)) {
    const double past_int64 = 9223372036854775808.0;
    if (call->number.kind != NUMBER_REAL)
        return run_num(call);
    double whole = to_whole(call->number.real);
    return fabs(whole) < past_int64 ? value_of_integer((int64_t)whole) : value_of_real(whole);
}

static struct value run_int(const struct call *call) {
    return make_whole(call, trunc);
}

static struct value run_floor(const struct call *call) {
    return make_whole(call, floor);
}

static struct value run_ceil(const struct call *call) {
    return make_whole(call, ceil);
}

static struct value run_abs(const struct call *call) {
    struct number number = call->number;
    if (number.kind == NUMBER_INTEGER && number.integer == INT64_MIN)
        number.kind = NUMBER_REAL;
    else if (number.integer < 0)
        number.integer = -number.integer;
    number.real = fabs(number.real);
    return value_of_number(&number, call->frame->arena);
}

/* Halves go away from zero, judged by the decimal that the number prints as: 2.675 is a half,
 * though its double is a little less. */
static struct value run_round(const struct call *call) {
    enum { MOST_DIGITS = 22 };
    const double exact_limit = 9007199254740992.0;
    int64_t digits = call->arguments[1].integer;
    if (digits == 0 || (digits > 0 && call->number.kind != NUMBER_REAL))
        return make_whole(call, round);
    if (digits < -MOST_DIGITS || digits > MOST_DIGITS)
        return digits < 0 ? value_of_integer(0) : run_num(call);
    double scale = pow(10, fabs((double)digits));
    double magnitude = fabs(call->number.real);
    double below = floor(digits > 0 ? magnitude * scale : magnitude / scale);
    if (below >= exact_limit / 2)
        return run_num(call);
    double half = digits > 0 ? (below + 0.5) / scale : (below + 0.5) * scale;
    double units = below + (magnitude >= half);
    return value_of_real(copysign(digits > 0 ? units / scale : units * scale, call->number.real));
}

static struct value run_duration(const struct call *call) {
    struct value value = call->arguments[0];
    if (value_is_number(value) || value.kind == VALUE_TIME)
        return value;
    struct slice text = frame_text(call->frame, value);
    struct number seconds;
    if (number_read_duration(text, &seconds))
        return value_of_number(&seconds, call->frame->arena);
    frame_trouble(call->frame, TROUBLE_NOT_DURATION, text);
    return MISSING;
}

static const struct function functions[] = {
    {"num", "n", 1, TYPE_NUMBER, 0, run_num, NULL, "num(x)", "text read as a decimal"},
    {"int", "n", 1, TYPE_NUMBER, 0, run_int, NULL, "int(x)", "cut towards zero"},
    {"abs", "n", 1, TYPE_NUMBER, 0, run_abs, NULL, "abs(x)", "without its sign"},
    {"floor", "n", 1, TYPE_NUMBER, 0, run_floor, NULL, "floor(x)", "rounded down"},
    {"ceil", "n", 1, TYPE_NUMBER, 0, run_ceil, NULL, "ceil(x)", "rounded up"},
    {"round", "ni", 1, TYPE_NUMBER, 0, run_round, NULL, "round(x[, digits])",
     "rounded to that many decimals, halves away from zero"},
    {"duration", "v", 1, TYPE_DURATION, TROUBLES, run_duration, NULL, "duration(s)",
     "the seconds in a text such as 1.5s, 900ms or 1h30m"},
};

const struct function_family number_functions = {"Number", functions, COUNT_OF(functions)};
