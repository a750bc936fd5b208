/* The functions on numbers. */
#include <math.h>

#include "cli/lang/field_units.h"
#include "cli/lang/functions.h"
#include "cli/values/quantity.h"

static struct value run_num(const struct call *call) {
    return value_of_number(&call->number, call->frame->arena);
}

static struct value read_num(const struct call *call) {
    struct frame *frame = call->frame;
    struct value value = call->arguments[0];
    struct number number;
    if (call->expr->count == 1 || value.kind != VALUE_TEXT)
        return frame_number(frame, value, &number) ? value_of_number(&number, frame->arena)
                                                   : MISSING;
    size_t mark = frame->scratch.size;
    bool grouped_well =
        quantity_write_ungrouped(&frame->scratch, value_bytes(value), call_text(call, 1).bytes[0]);
    if (number_read(frame_take(frame, mark), &number) && grouped_well)
        return value_of_number(&number, frame->arena);
    frame_not_number(frame, value);
    return MISSING;
}

static enum type prepare_num(struct compiler *compiler, struct expr *call) {
    struct slice mark = call->count > 1 ? value_bytes(call->operands[1]->constant) : SLICE(".");
    if (mark.size != 1 || !ascii_is_one_of(mark.bytes[0], ".,"))
        script_fail(compiler->script, call->operands[1]->place,
                    "the decimal mark is \".\" or \",\"");
    return TYPE_NUMBER;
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

static struct value in_unit(const struct call *call, const struct number *number) {
    const struct field_unit *unit = call->expr->prepared;
    return unit->times == unit->over
               ? value_of_number(number, call->frame->arena)
               : value_of_real(number->real * (double)unit->times / (double)unit->over);
}

/* What a stage has made may well be seconds. */
static enum type prepare_quantity(struct compiler *compiler, struct expr *call) {
    const struct expr *operand = call->operands[0];
    const struct shape *shape = compiler->shape;
    call->prepared = field_unit_of(operand, call->function->type);
    call->is_implied &= operand->kind == EXPR_FIELD && operand->path.count > 0 &&
                        shape->is_source &&
                        !wanted_has(&shape->assigned, operand->path.steps[0].name);
    return call->function->type;
}

static struct value run_duration(const struct call *call) {
    struct value value = call->arguments[0];
    struct number bare;
    bool is_bare =
        (call->expr->prepared || call->expr->is_implied) && value_read_number(value, &bare);
    if (is_bare && call->expr->prepared)
        return in_unit(call, &bare);
    if (is_bare && bare.real != 0)
        frame_trouble(call->frame, TROUBLE_NO_UNIT, call->expr->place);
    if (value_is_number(value) || value.kind == VALUE_TIME)
        return value;
    struct slice text = frame_text(call->frame, value);
    struct number seconds;
    if (quantity_read_duration(text, &seconds))
        return value_of_number(&seconds, call->frame->arena);
    frame_trouble(call->frame, TROUBLE_NOT_DURATION, text);
    return MISSING;
}

static struct value run_size(const struct call *call) {
    struct value value = call->arguments[0];
    struct number bytes;
    if (call->expr->prepared && value_read_number(value, &bytes))
        return in_unit(call, &bytes);
    if (value_is_number(value))
        return value;
    struct slice text = frame_text(call->frame, value);
    if (quantity_read_size(text, &bytes))
        return value_of_number(&bytes, call->frame->arena);
    frame_trouble(call->frame, TROUBLE_NOT_SIZE, text);
    return MISSING;
}

static struct value run_version(const struct call *call) {
    return frame_version(call->frame, call->arguments[0]);
}

static struct value run_sqrt(const struct call *call) {
    return value_of_real(sqrt(call->number.real));
}

static struct value run_pow(const struct call *call) {
    struct number base;
    return frame_number(call->frame, call->arguments[0], &base)
               ? value_of_real(pow(base.real, call->number.real))
               : MISSING;
}

/* Powers of ten and of two come out whole, which a quotient of logarithms does not promise. */
static struct value run_log(const struct call *call) {
    struct number number;
    double base = call->number.real;
    if (!frame_number(call->frame, call->arguments[0], &number))
        return MISSING;
    return value_of_real(call->expr->count == 1 ? log(number.real)
                         : base == 10           ? log10(number.real)
                         : base == 2            ? log2(number.real)
                                                : log(number.real) / log(base));
}

static const struct function functions[] = {
    {"num", "vc", 1, TYPE_NUMBER, TROUBLES, read_num, prepare_num, "num(x[, decimal mark])",
     "text read as a decimal; with \",\" or \".\", other marks group the thousands"},
    {"int", "n", 1, TYPE_NUMBER, 0, run_int, NULL, "int(x)", "cut towards zero"},
    {"abs", "n", 1, TYPE_NUMBER, 0, run_abs, NULL, "abs(x)", "without its sign"},
    {"floor", "n", 1, TYPE_NUMBER, 0, run_floor, NULL, "floor(x)", "rounded down"},
    {"ceil", "n", 1, TYPE_NUMBER, 0, run_ceil, NULL, "ceil(x)", "rounded up"},
    {"round", "ni", 1, TYPE_NUMBER, 0, run_round, NULL, "round(x[, digits])",
     "rounded to that many decimals, halves away from zero"},
    {"sqrt", "n", 1, TYPE_NUMBER, 0, run_sqrt, NULL, "sqrt(x)", "the square root"},
    {"pow", "vn", 2, TYPE_NUMBER, TROUBLES, run_pow, NULL, "pow(x, y)", "x to the power of y"},
    {"log", "vn", 1, TYPE_NUMBER, TROUBLES, run_log, NULL, "log(x[, base])",
     "the logarithm, natural unless a base is given"},
    {"duration", "v", 1, TYPE_DURATION, TROUBLES, run_duration, prepare_quantity, "duration(s)",
     "the seconds in a text such as 1.5s, 1h30m, PT2M or 01:02:03"},
    {"size", "v", 1, TYPE_SIZE, TROUBLES, run_size, prepare_quantity, "size(s)",
     "the bytes in a text such as 450K or 1.5 GiB (of 1024), or 10MB (of 1000)"},
    {"version", "v", 1, TYPE_VERSION, TROUBLES, run_version, NULL, "version(s)",
     "a text that orders as versions do: 1.9.0 < 1.10.0-rc.1 < v1.10.0"},
};

const struct function_family number_functions = {functions, COUNT_OF(functions)};
