/* Finding a function, and calling one. */
#include "cli/lang/functions.h"

#include "cli/lang/habits.h"

const struct function_family *const function_families[] = {
    &record_functions, &text_functions,  &regex_functions,
    &number_functions, &time_functions,  &log_functions,
    &format_functions, &other_functions, NULL};

const struct function *function_find(struct slice name) {
    for (const struct function_family *const *family = function_families; *family; family++)
        for (size_t i = 0; i < (*family)->count; i++)
            if (slice_equal(name, slice_of((*family)->functions[i].name)))
                return &(*family)->functions[i];
    return NULL;
}

struct suggestion function_suggest(struct slice name) {
    struct suggestion suggestion = {.name = name};
    for (const struct function_family *const *family = function_families; *family; family++)
        for (size_t i = 0; i < (*family)->count; i++)
            suggestion_consider(&suggestion, slice_of((*family)->functions[i].name));
    return suggestion;
}

const struct function *function_resolve(struct script *script, const struct expr *call) {
    const struct function *function = function_find(call->name);
    if (function)
        return function;
    struct slice name = call->name;
    const char *advice = habit_advice(HABIT_FUNCTION, name, empty_slice);
    if (advice)
        script_fail(script, name, "there is no function '%.*s'%s%.*s%s; %s", SLICE_ARGS(name),
                    call->is_bare ? " (a field is ." : "", call->is_bare ? (int)name.size : 0,
                    name.bytes, call->is_bare ? ")" : "", advice);
    struct suggestion suggestion = function_suggest(name);
    if (!call->is_bare)
        script_fail(script, name, "there is no function '%.*s'%s", SLICE_ARGS(name),
                    suggestion.best.size > 0 ? suggestion_text(&suggestion, script->arena)
                                             : "; --help lists them");
    script_fail(script, name,
                "'%.*s' is not a known name; write \"%.*s\" for the text or .%.*s for a field%s",
                SLICE_ARGS(name), SLICE_ARGS(name), SLICE_ARGS(name),
                suggestion_text(&suggestion, script->arena));
}

static int64_t clamp_to_integer(const struct number *number) {
    const double far = 1e18;
    if (number->kind == NUMBER_INTEGER && number->real < far && number->real > -far)
        return number->integer;
    return (int64_t)(number->real > far ? far : number->real < -far ? -far : number->real);
}

static bool pass_argument(struct call *call, size_t index, char parameter) {
    struct value *value = &call->arguments[index];
    struct number number;
    struct instant instant;
    switch (parameter) {
    case PARAMETER_PATTERNS:
    case PARAMETER_PATTERN:
    case PARAMETER_TEXT:
        if (value_is_absent(*value))
            return call->expr->operands[index]->regex != NULL;
        if (parameter != PARAMETER_PATTERNS || value->kind != VALUE_LIST)
            *value = value_of_text(frame_text(call->frame, *value));
        return true;
    case PARAMETER_NUMBER:
        return frame_number(call->frame, *value, &call->number);
    case PARAMETER_INTEGER:
        if (!frame_number(call->frame, *value, &number))
            return false;
        *value = value_of_integer(clamp_to_integer(&number));
        return true;
    case PARAMETER_TIME:
        if (!frame_instant(call->frame, *value, &instant))
            return false;
        *value = value_of_instant(instant);
        return true;
    default:
        return parameter != PARAMETER_PRESENT || !value_is_absent(*value);
    }
}

struct value call_with_first(const struct expr *expr, struct frame *frame, struct value first) {
    /* Clearing the whole of it would cost more than most functions do. */
    struct call call;
    call.expr = expr;
    call.frame = frame;
#pragma GCC unroll 8
    for (size_t i = 0; i < MAX_ARGUMENTS; i++)
        call.arguments[i] = MISSING;
    for (size_t i = 0; i < expr->count; i++) {
        call.arguments[i] = i == 0 ? first : expr_evaluate(expr->operands[i], frame);
        if (!pass_argument(&call, i, expr->function->parameters[i]))
            return MISSING;
    }
    return expr->function->run(&call);
}

struct value evaluate_call(const struct expr *expr, struct frame *frame) {
    return call_with_first(expr, frame,
                           expr->count > 0 ? expr_evaluate(expr->operands[0], frame) : MISSING);
}

static struct value call_on_elements(const struct expr *expr, struct frame *frame,
                                     struct value list) {
    struct value *items = ARENA_ARRAY(frame->arena, struct value, list.size);
    for (size_t i = 0; i < list.size; i++)
        items[i] = call_with_first(expr, frame, list.items[i]);
    return value_of_list(items, list.size);
}

struct value evaluate_call_on_elements(const struct expr *expr, struct frame *frame) {
    struct value first = expr_evaluate(expr->operands[0], frame);
    return first.kind == VALUE_LIST ? call_on_elements(expr, frame, first) : first;
}

struct value evaluate_call_on_each(const struct expr *expr, struct frame *frame) {
    struct value first = expr_evaluate(expr->operands[0], frame);
    return (first.kind == VALUE_LIST ? call_on_elements : call_with_first)(expr, frame, first);
}

struct value call_rewrite(const struct call *call, void (*write)(struct buffer *, struct slice)) {
    size_t mark = call->frame->scratch.size;
    write(&call->frame->scratch, call_text(call, 0));
    return value_of_text(frame_take(call->frame, mark));
}
