#include "cli/lang/compiler.h"

#include <limits.h>

#include "cli/lang/functions.h"
#include "cli/lang/log_names.h"
#include "cli/lang/operators.h"
#include "cli/lang/ordering.h"
#include "cli/lang/paths.h"

static void add_effects(struct expr *expr, enum effects effects) {
    if (effects > expr->effects)
        expr->effects = effects;
}

static bool is_numeric(const struct expr *expr) {
    return expr->type == TYPE_NUMBER || expr->type == TYPE_DURATION || expr->type == TYPE_SIZE;
}

static struct expr *bind_constant(struct expr *expr, struct value value) {
    expr->evaluate = evaluate_constant;
    expr->constant = value;
    expr->is_constant = true;
    expr->effects = EFFECTS_NONE;
    if (value.kind == VALUE_TEXT)
        expr->type = TYPE_TEXT;
    else if (value_is_number(value) && !is_numeric(expr))
        expr->type = TYPE_NUMBER;
    return expr;
}

static void release_batch(void *batch) {
    batch_release(batch);
}

/* Trouble with a constant would be trouble with every record, so it is a mistake in the script. */
static struct expr *fold(struct compiler *compiler, struct expr *expr) {
    struct script *script = compiler->script;
    struct batch *batch = ARENA_NEW(script->arena, struct batch);
    arena_defer(script->arena, release_batch, batch);
    batch_append(batch, record_of(empty_slice, NO_ORIGIN));
    struct code code = {.scope = compiler->scope, .shape = compiler->shape};
    struct frame frame;
    frame_init(&frame, &code);
    frame_at(frame_start(&frame, batch), 0);
    frame.arena = script->arena;
    struct value value = expr_evaluate(expr, &frame);
    frame_release(&frame);
    if (batch->note_count == 0)
        return bind_constant(expr, value);
    const struct note *note = batch->notes;
    if (note->kind == NOTE_ERROR)
        script_fail(script, expr->place, "%.*s", SLICE_ARGS(note->text));
    const struct trouble_wording *wording =
        trouble_wording((enum trouble)(note->kind - NOTE_TROUBLE));
    const char *advice =
        expr->kind == EXPR_ARITHMETIC ? "to join texts, write f\"{a}{b}\"" : wording->advice;
    if (wording->was_read)
        return expr;
    script_fail(script, expr->place, "\"%.*s\" is not %s%s%s", SLICE_ARGS(note->text), wording->one,
                advice ? "; " : "", advice ? advice : "");
}

/* Completes a node whose operands have been compiled. */
static struct expr *bind(struct compiler *compiler, struct expr *expr, evaluate_fn *evaluate,
                         enum type type) {
    expr->evaluate = evaluate;
    expr->type = type;
    bool foldable = !expr->varies && (!expr->function || !(expr->function->traits & VARIES));
    for (size_t i = 0; i < expr->count; i++) {
        add_effects(expr, expr->operands[i]->effects);
        expr->reads_text |= expr->operands[i]->reads_text && type != TYPE_BOOLEAN;
        foldable &= expr->operands[i]->is_constant;
    }
    return foldable ? fold(compiler, expr) : expr;
}

typedef struct expr *compile_fn(struct compiler *compiler, struct expr *expr);

static void compile_operand(struct compiler *compiler, struct expr **operand, compile_fn *compile) {
    char joined_by = (*operand)->joined_by;
    *operand = compile(compiler, *operand);
    (*operand)->joined_by = joined_by;
}

static void compile_operands(struct compiler *compiler, struct expr *expr, compile_fn *compile) {
    for (size_t i = 0; i < expr->count; i++)
        compile_operand(compiler, &expr->operands[i], compile);
}

static struct expr *about_line(struct compiler *compiler, enum expr_kind kind,
                               struct expr *operand) {
    struct expr *expr = expr_make(compiler->script, kind, operand->place);
    expr_add(compiler->script, expr,
             expr_make_call(compiler->script, "line", NULL, operand->place));
    expr_add(compiler->script, expr, operand);
    return expr;
}

static struct expr *compile_variable(struct compiler *compiler, struct expr *expr) {
    const struct scope *scope = compiler->scope;
    for (size_t i = scope->variable_count; i-- > 0;)
        if (slice_equal(scope->variables[i].name, expr->name))
            return bind_constant(expr, value_of_text(scope->variables[i].value));
    if (slice_equal(expr->name, SLICE("NF")))
        script_fail(compiler->script, expr->place, "$NF is not defined; the last column is $-1");
    script_fail(compiler->script, expr->place,
                "$%.*s is not defined; give it with --arg %.*s=VALUE", SLICE_ARGS(expr->name),
                SLICE_ARGS(expr->name));
}

struct expr *compile_regex(struct compiler *compiler, struct expr *expr) {
    struct script *script = compiler->script;
    bool literal = expr->kind == EXPR_REGEX;
    if (!literal) {
        expr = compile_value(compiler, expr);
        if (!expr->is_constant || expr->constant.kind != VALUE_TEXT)
            script_fail(script, expr->place,
                        "expected a /regex/, or a text that is the same for every record");
    }
    struct regex_error error = {0};
    struct slice flags = literal ? expr->flags : empty_slice;
    if (compiler->scope->joins_lines && compiler->shape->is_source)
        flags = slice_of(arena_printf(script->arena, "%.*sm", SLICE_ARGS(flags)));
    expr->regex = regex_compile(literal ? expr->name : value_bytes(expr->constant), flags,
                                script->arena, &error);
    if (!expr->regex) {
        struct slice place =
            literal ? (struct slice){expr->name.bytes + size_min(error.offset, expr->name.size), 1}
                    : expr->place;
        script_fail(script, place, "this regex is wrong: %s", error.message);
    }
    bind_constant(expr, MISSING);
    expr->effects = regex_needles(expr->regex).exact ? EFFECTS_NONE : EFFECTS_MAY_FAIL;
    return expr;
}

void compiler_want_path(struct compiler *compiler, struct path path) {
    struct shape *shape = compiler->shape;
    shape->reads_fields = true;
    shape->wanted.all |= path.count == 0;
    for (size_t names = 1; names <= path_names(path); names++)
        wanted_add(&shape->wanted, path_flat_key(path, names), compiler->script->arena);
}

const struct field_use *compiler_use(struct compiler *compiler, enum use_kind kind,
                                     struct slice written, size_t slot) {
    struct scope *scope = compiler->scope;
    for (size_t i = 0; i < scope->field_use_count; i++) {
        struct field_use *known = scope->field_uses[i];
        if (known->shape == compiler->shape && known->kind == kind &&
            slice_equal(known->written, written)) {
            known->is_skippable &= compiler->is_skippable;
            return known;
        }
    }
    struct field_use *use = ARENA_NEW(compiler->script->arena, struct field_use);
    *use = (struct field_use){scope->field_use_count, kind, written,
                              compiler->shape,        slot, compiler->is_skippable};
    ARENA_PUSH(compiler->script->arena, scope->field_uses, scope->field_use_count, use);
    return use;
}

const struct field_use *compiler_watch_order(struct compiler *compiler, const struct expr *expr) {
    bool may_be_text = expr->type == TYPE_ANY || expr->type == TYPE_TEXT;
    return may_be_text ? compiler_use(compiler, USE_ORDER, expr->place, NO_SLOT) : NULL;
}

void compiler_expect_number(struct compiler *compiler, const struct expr *expr) {
    if (expr->kind == EXPR_FIELD && expr->path.count == 1 && !expr->path.steps[0].is_index &&
        compiler->shape->titles)
        wanted_add(&compiler->shape->numeric, expr->path.steps[0].name, compiler->script->arena);
}

static struct expr *compile_field(struct compiler *compiler, struct expr *expr) {
    compiler_want_path(compiler, expr->path);
    expr->effects = EFFECTS_VISIBLE;
    expr->evaluate = expr->path.count == 0 ? evaluate_all_fields : evaluate_field;
    bool is_name = expr->path.count == 1 && !expr->path.steps[0].is_index;
    expr->use = compiler_use(
        compiler, USE_FIELD, expr->place,
        is_name ? wanted_slot(&compiler->shape->wanted, expr->path.steps[0].name) : NO_SLOT);
    return expr;
}

/* It would stand for whether the line matches, which nobody means in such a place. */
static void refuse_regex(struct compiler *compiler, const struct expr *expr) {
    if (expr->kind == EXPR_REGEX)
        script_fail(compiler->script, expr->place,
                    "expected a text, not a regex; to match, write text ~ /regex/");
}

/* It would stand for its JSON, which is in no line. */
static void refuse_list(struct compiler *compiler, const struct expr *expr) {
    if (expr->type == TYPE_LIST)
        script_fail(
            compiler->script, expr->place,
            "expected a text, not a list; 'x in list', 'x contains list' and replace() take one, and join() makes a text of it");
}

static struct expr *compile_argument(struct compiler *compiler, struct expr *argument,
                                     char parameter) {
    if (parameter == PARAMETER_REGEX ||
        ((parameter == PARAMETER_PATTERN || parameter == PARAMETER_PATTERNS) &&
         argument->kind == EXPR_REGEX))
        return compile_regex(compiler, argument);
    if (parameter == PARAMETER_CONDITION)
        return compile_condition(compiler, argument);
    if (parameter == PARAMETER_TEXT)
        refuse_regex(compiler, argument);
    argument->may_be_absent |= parameter == PARAMETER_OPTIONAL;
    argument = compile_value(compiler, argument);
    if (parameter == PARAMETER_TEXT || parameter == PARAMETER_PATTERN)
        refuse_list(compiler, argument);
    if (parameter == PARAMETER_CONSTANT &&
        (!argument->is_constant || argument->constant.kind != VALUE_TEXT))
        script_fail(compiler->script, argument->place,
                    "this must be a text that is the same for every record");
    return argument;
}

static struct expr *compile_call(struct compiler *compiler, struct expr *call) {
    struct script *script = compiler->script;
    struct expr *replacement = compile_replacement(compiler, call);
    if (replacement)
        return replacement;
    const struct function *function = call->function = function_resolve(script, call);
    bool lacks_subject = call->count == 0 ? function->fewest == 1
                                          : call->operands[0]->kind == EXPR_REGEX &&
                                                function->parameters[0] == PARAMETER_TEXT;
    if (lacks_subject) {
        expr_add(script, call, NULL);
        memmove(call->operands + 1, call->operands, (call->count - 1) * sizeof(struct expr *));
        bool of_fields = function->traits & OF_FIELDS;
        call->operands[0] = of_fields ? expr_make(script, EXPR_FIELD, call->place)
                                      : expr_make_call(script, "line", NULL, call->place);
    }
    if (call->count < function->fewest || call->count > strlen(function->parameters))
        script_fail(script, call->place, "wrong number of arguments; write %s", function->usage);
    bool was_skippable = compiler->is_skippable;
    for (size_t i = 0; i < call->count; i++) {
        char parameter = function->parameters[i];
        compiler->is_skippable |= i > 0 && function->traits & CHOOSES;
        struct expr *argument = call->operands[i] =
            compile_argument(compiler, call->operands[i], parameter);
        if (((parameter == PARAMETER_NUMBER || parameter == PARAMETER_INTEGER) &&
             !is_numeric(argument)) ||
            (parameter == PARAMETER_TIME && argument->type != TYPE_TIME))
            add_effects(call, EFFECTS_VISIBLE);
        compiler->scope->reads_times |= parameter == PARAMETER_TIME;
        if (parameter == PARAMETER_NUMBER ||
            (call->count == 1 && function == function_find(SLICE("num"))))
            compiler_expect_number(compiler, argument);
    }
    compiler->is_skippable = was_skippable;
    add_effects(call, function->traits & TROUBLES ? EFFECTS_VISIBLE
                      : function->traits & GROWS  ? EFFECTS_MAY_FAIL
                                                  : EFFECTS_NONE);
    call->evaluate = evaluate_call;
    enum type type = function->type;
    if (function->prepare)
        type = function->prepare(compiler, call);
    return bind(compiler, call, call->evaluate, type);
}

static void convert_as(struct compiler *compiler, struct expr **operand, const char *function,
                       bool is_implied) {
    if ((*operand)->type != TYPE_ANY && (*operand)->type != TYPE_TEXT)
        return;
    char joined_by = (*operand)->joined_by;
    struct expr *call = expr_make_call(compiler->script, function, *operand, (*operand)->place);
    call->is_implied = is_implied;
    *operand = compile_value(compiler, call);
    (*operand)->joined_by = joined_by;
}

static void convert(struct compiler *compiler, struct expr **operand, const char *function) {
    convert_as(compiler, operand, function, true);
}

/* The function that reads a text which meets a value of this type, or NULL. */
static const char *reader_for(enum type type) {
    static const char *const readers[TYPE_LIST + 1] = {[TYPE_DURATION] = "duration",
                                                       [TYPE_SIZE] = "size",
                                                       [TYPE_VERSION] = "version",
                                                       [TYPE_LEVEL] = "level"};
    return readers[type];
}

static struct expr *compile_arithmetic(struct compiler *compiler, struct expr *expr) {
    compile_operands(compiler, expr, compile_value);
    enum type unit = TYPE_NUMBER;
    bool has_time = false;
    for (size_t i = 0; i < expr->count; i++) {
        enum type type = expr->operands[i]->type;
        /* A size over a duration is a rate, and text beside those is neither. */
        if (type == TYPE_DURATION || type == TYPE_SIZE)
            unit = unit == TYPE_NUMBER || unit == type ? type : TYPE_ANY;
        has_time |= expr->operands[i]->type == TYPE_TIME;
    }
    bool all_numeric = true;
    bool is_product = expr->count > 1 && !ascii_is_one_of(expr->operands[1]->joined_by, "+-");
    bool is_ratio = expr->count == 2 && expr->operands[1]->joined_by == '/' &&
                    expr->operands[0]->type == expr->operands[1]->type;
    for (size_t i = 0; i < expr->count; i++) {
        struct expr **operand = &expr->operands[i];
        if (reader_for(unit) && !has_time) {
            bool is_field = (*operand)->kind == EXPR_FIELD;
            convert_as(compiler, operand, reader_for(unit), false);
            /* In .took_ms * 1ms the script gives the unit itself. */
            if (is_product && is_field)
                (*operand)->prepared = NULL;
        } else if (!has_time && (*operand)->is_constant && (*operand)->kind == EXPR_CONSTANT)
            convert(compiler, operand, "num");
        all_numeric &= is_numeric(*operand);
        compiler_expect_number(compiler, *operand);
    }
    add_effects(expr, all_numeric ? EFFECTS_NONE : EFFECTS_VISIBLE);
    bool shifts_time =
        expr->count == 2 && expr->operands[0]->type == TYPE_TIME && is_numeric(expr->operands[1]);
    /* What `duration` was given may have been a time, which it passes on. */
    enum type type = shifts_time                     ? TYPE_TIME
                     : !all_numeric                  ? TYPE_ANY
                     : reader_for(unit) && !is_ratio ? unit
                                                     : TYPE_NUMBER;
    return bind(compiler, expr, evaluate_arithmetic, type);
}

static bool is_null(const struct expr *expr) {
    return expr->kind == EXPR_CONSTANT && expr->constant.kind == VALUE_NULL;
}

static struct expr *compile_comparison(struct compiler *compiler, struct expr *expr) {
    struct expr **sides = expr->operands;
    if (sides[0]->kind != sides[1]->kind) {
        refuse_regex(compiler, sides[0]);
        refuse_regex(compiler, sides[1]);
    }
    bool with_null = is_null(sides[0]) || is_null(sides[1]);
    sides[0]->may_be_absent = sides[1]->may_be_absent = with_null;
    compile_operands(compiler, expr, compile_value);
    for (size_t i = 0; i < 2 && !with_null; i++) {
        if (sides[1 - i]->type == TYPE_NUMBER)
            compiler_expect_number(compiler, sides[i]);
        if (sides[1 - i]->type == TYPE_TEXT)
            refuse_list(compiler, sides[i]);
        if (reader_for(sides[i]->type))
            convert(compiler, &sides[1 - i], reader_for(sides[i]->type));
        if (sides[i]->type == TYPE_TIME && sides[1 - i]->is_constant)
            convert(compiler, &sides[1 - i], "time");
    }
    bool alike = (is_numeric(sides[0]) && is_numeric(sides[1])) ||
                 (sides[0]->type == sides[1]->type && sides[0]->type != TYPE_ANY);
    expr->meanings = expr->outcomes == IF_EQUAL ? 0 : UINT_MAX;
    for (size_t i = 0; i < 2; i++)
        if (sides[i]->is_constant && sides[i]->constant.kind == VALUE_TEXT)
            expr->meanings &=
                ordering_meanings(value_bytes(sides[i]->constant), compiler->scope->calendar.order);
    alike &= sides[0]->type != TYPE_TEXT || expr->meanings == 0;
    add_effects(expr, alike || with_null ? EFFECTS_NONE : EFFECTS_VISIBLE);
    if (!sides[1]->is_constant || !value_is_number(sides[1]->constant))
        return bind(compiler, expr, evaluate_compare, TYPE_BOOLEAN);
    struct number *number = ARENA_NEW(compiler->script->arena, struct number);
    value_read_number(sides[1]->constant, number);
    expr->prepared = number;
    return bind(compiler, expr, evaluate_compare_number, TYPE_BOOLEAN);
}

/* The function that reads what meets a duration, a size or a list of them, or NULL. */
static const char *reader_for_quantities(const struct expr *expr) {
    const char *reader = is_numeric(expr) ? reader_for(expr->type) : NULL;
    for (size_t i = 0; expr->kind == EXPR_LIST && i < expr->count; i++) {
        if (!is_numeric(expr->operands[i]))
            return NULL;
        reader = reader ? reader : reader_for(expr->operands[i]->type);
    }
    return reader;
}

/* Like convert, for an operand that may be a list. */
static void convert_elements(struct compiler *compiler, struct expr **operand, const char *reader,
                             evaluate_fn *evaluate) {
    if (!reader || ((*operand)->type != TYPE_ANY && (*operand)->type != TYPE_LIST))
        return;
    struct expr *call = expr_make_call(compiler->script, reader, *operand, (*operand)->place);
    call->function = function_resolve(compiler->script, call);
    call->is_implied = true;
    call->function->prepare(compiler, call);
    add_effects(call, EFFECTS_VISIBLE);
    *operand = bind(compiler, call, evaluate, (*operand)->type);
}

static void convert_quantities(struct compiler *compiler, struct expr **container,
                               struct expr **sought) {
    const char *reader = (*container)->kind == EXPR_LIST ? reader_for_quantities(*container) : NULL;
    if (!reader)
        convert_elements(compiler, container, reader_for_quantities(*sought),
                         evaluate_call_on_elements);
    else if ((*sought)->type == TYPE_TEXT)
        convert(compiler, sought, reader);
    else
        convert_elements(compiler, sought, reader, evaluate_call_on_each);
}

static struct expr *compile_contains(struct compiler *compiler, struct expr *expr) {
    if (expr->operands[1]->kind == EXPR_REGEX || expr->operands[0]->kind == EXPR_REGEX)
        script_fail(compiler->script, expr->place,
                    "this looks for a text or an element; for a regex, write text ~ /regex/");
    for (size_t i = 0; expr->operands[0]->kind == EXPR_LIST && i < expr->operands[0]->count; i++)
        refuse_regex(compiler, expr->operands[0]->operands[i]);
    compile_operands(compiler, expr, compile_value);
    if (compiler->shape->batched && expr->operands[0]->function == function_find(SLICE("line")))
        expr->operands[0]->evaluate = evaluate_line;
    convert_quantities(compiler, &expr->operands[0], &expr->operands[1]);
    struct expr *container = expr->operands[0];
    /* So that a misspelt level in the list is a mistake. */
    for (size_t i = 0; expr->operands[1]->type == TYPE_LEVEL && container->kind == EXPR_LIST &&
                       i < container->count;
         i++)
        convert(compiler, &(struct expr *){container->operands[i]}, "level");
    struct expr *sought = expr->operands[1];
    add_effects(expr, container->type == TYPE_TEXT ? EFFECTS_NONE : EFFECTS_VISIBLE);
    if (sought->is_constant && sought->constant.kind == VALUE_TEXT && sought->constant.size > 0) {
        struct needles *needles = ARENA_NEW(compiler->script->arena, struct needles);
        needles->each[needles->count++] = needle_of(value_bytes(sought->constant));
        needles_prepare(needles);
        expr->prepared = needles;
        return bind(compiler, expr, evaluate_contains_literal, TYPE_BOOLEAN);
    }
    expr->prepared = expr_literals(sought, compiler->script->arena);
    if (expr->prepared) {
        sought->prepared = value_set_make(sought->constant, compiler->script->arena);
        return bind(compiler, expr, evaluate_contains_any, TYPE_BOOLEAN);
    }
    bool is_indexed =
        container->is_constant && container->constant.kind == VALUE_LIST &&
        (container->prepared = value_set_make(container->constant, compiler->script->arena));
    return bind(compiler, expr, is_indexed ? evaluate_in_set : evaluate_contains, TYPE_BOOLEAN);
}

static struct expr *compile_constructor(struct compiler *compiler, struct expr *expr,
                                        evaluate_fn *evaluate, enum type type) {
    compile_operands(compiler, expr, compile_value);
    add_effects(expr, EFFECTS_MAY_FAIL);
    return bind(compiler, expr, evaluate, type);
}

static struct expr *compile_selection(struct compiler *compiler, struct expr *expr) {
    struct step *steps = expr->path.steps;
    for (size_t i = 0; i < expr->path.count; i++)
        if (steps[i].computed)
            expr_add(compiler->script, expr,
                     steps[i].computed = compile_value(compiler, steps[i].computed));
    const struct expr *from = expr->operands[0];
    const struct expr *name =
        from->kind == EXPR_FIELD && from->path.count == 0 ? steps->computed : NULL;
    if (!name || !name->is_constant || name->constant.kind != VALUE_TEXT || expr->path.count > 1)
        return compile_constructor(compiler, expr, name ? evaluate_computed_field : evaluate_select,
                                   TYPE_ANY);
    /* As .[$name] is: a field like any other. */
    *steps =
        (struct step){.name = arena_copy(compiler->script->arena, value_bytes(name->constant))};
    expr->kind = EXPR_FIELD;
    expr->count = 0;
    return compile_field(compiler, expr);
}

/* For operands of which each may make the rest needless. */
static void compile_in_turn(struct compiler *compiler, struct expr *expr, compile_fn *compile) {
    bool was_skippable = compiler->is_skippable;
    for (size_t i = 0; i < expr->count; i++, compiler->is_skippable = true)
        compile_operand(compiler, &expr->operands[i], compile);
    compiler->is_skippable = was_skippable;
}

static struct expr *compile_logic(struct compiler *compiler, struct expr *expr,
                                  evaluate_fn *evaluate) {
    compile_in_turn(compiler, expr, compile_condition);
    return bind(compiler, expr, evaluate, TYPE_BOOLEAN);
}

/* The text that an operand of `or` looks for, or that one of `and` rules out; or NULL. */
static struct expr *text_sought(const struct expr *logic, size_t index) {
    struct expr *operand = index < logic->count ? logic->operands[index] : NULL;
    if (operand && logic->kind == EXPR_AND)
        operand = operand->kind == EXPR_NOT ? operand->operands[0] : NULL;
    bool is_text =
        operand && operand->kind == EXPR_CONSTANT && operand->constant.kind == VALUE_TEXT;
    return is_text && operand->constant.size > 0 ? operand : NULL;
}

/* Such texts in a row are looked for at once, as a list of them is. */
static struct expr *gather_texts(struct compiler *compiler, struct expr *logic) {
    size_t kept = 0;
    for (size_t i = 0; i < logic->count; kept++) {
        struct expr *first = logic->operands[kept] = logic->operands[i];
        if (!text_sought(logic, i) || !text_sought(logic, i + 1)) {
            i++;
            continue;
        }
        struct expr *list = expr_make(compiler->script, EXPR_LIST, first->place);
        for (struct expr *text; (text = text_sought(logic, i)); i++)
            expr_add(compiler->script, list, text);
        struct expr *has_any = about_line(compiler, EXPR_CONTAINS, list);
        if (first->kind == EXPR_NOT)
            first->operands[0] = has_any;
        else
            logic->operands[kept] = has_any;
    }
    logic->count = kept;
    return logic;
}

struct expr *compile_value(struct compiler *compiler, struct expr *expr) {
    if (expr->evaluate)
        return expr;
    switch (expr->kind) {
    case EXPR_CONSTANT:
        return bind_constant(expr, expr->constant);
    case EXPR_VARIABLE:
        return compile_variable(compiler, expr);
    case EXPR_REGEX:
        return compile_value(compiler, about_line(compiler, EXPR_MATCH, expr));
    case EXPR_FORMAT:
        return compile_constructor(compiler, expr, evaluate_format, TYPE_TEXT);
    case EXPR_LIST:
        return compile_constructor(compiler, expr, evaluate_list, TYPE_LIST);
    case EXPR_OBJECT:
        return compile_constructor(compiler, expr, evaluate_object, TYPE_ANY);
    case EXPR_FIELD:
        return compile_field(compiler, expr);
    case EXPR_SELECT:
        return compile_selection(compiler, expr);
    case EXPR_CALL:
        return compile_call(compiler, expr);
    case EXPR_NOT:
        return compile_logic(compiler, expr, evaluate_not);
    case EXPR_AND:
        return compile_logic(compiler, gather_texts(compiler, expr), evaluate_and);
    case EXPR_OR:
        return compile_logic(compiler, gather_texts(compiler, expr), evaluate_or);
    case EXPR_COMPARE:
        return compile_comparison(compiler, expr);
    case EXPR_MATCH:
        expr->operands[0] = compile_value(compiler, expr->operands[0]);
        expr->operands[1] = compile_regex(compiler, expr->operands[1]);
        return bind(compiler, expr, evaluate_match, TYPE_BOOLEAN);
    case EXPR_CONTAINS:
        return compile_contains(compiler, expr);
    case EXPR_DEFAULT:
        for (size_t i = 0; i < expr->count; i++)
            expr->operands[i]->may_be_absent = i + 1 < expr->count || expr->may_be_absent;
        compile_in_turn(compiler, expr, compile_value);
        return bind(compiler, expr, evaluate_default, TYPE_ANY);
    default:
        return compile_arithmetic(compiler, expr);
    }
}

struct expr *compile_condition(struct compiler *compiler, struct expr *expr) {
    bool is_text = expr->kind == EXPR_VARIABLE || expr->kind == EXPR_FORMAT ||
                   (expr->kind == EXPR_CONSTANT && expr->constant.kind == VALUE_TEXT);
    expr->may_be_absent = true;
    is_text |= expr->kind == EXPR_CALL && slice_equal(expr->name, SLICE("lines"));
    return compile_value(compiler, is_text ? about_line(compiler, EXPR_CONTAINS, expr) : expr);
}
