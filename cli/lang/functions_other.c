/* Choices, JSON, addresses, and what comes from outside the input. */
#include <errno.h>
#include <stdlib.h>

#include "cli/lang/functions.h"
#include "cli/lang/paths.h"
#include "cli/values/address.h"
#include "cli/values/utf8.h"
#include "core/base/hash.h"
#include "core/base/hash_map.h"
#include "core/os/file.h"
#include "core/stream/splitter.h"

/* Only the branch that is taken is evaluated, so the other can cause no trouble. */
static struct value evaluate_if(const struct expr *expr, struct frame *frame) {
    return expr_evaluate(
        expr->operands[value_is_true(expr_evaluate(expr->operands[0], frame)) ? 1 : 2], frame);
}

static enum type prepare_if(struct compiler *compiler, struct expr *call) {
    (void)compiler;
    call->evaluate = evaluate_if;
    return call->operands[1]->type == call->operands[2]->type ? call->operands[1]->type : TYPE_ANY;
}

static struct value run_exists(const struct call *call) {
    return value_of_boolean(call->arguments[0].kind != VALUE_MISSING);
}

static struct value run_from_json(const struct call *call) {
    struct frame *frame = call->frame;
    struct slice text = frame_text(frame, call->arguments[0]);
    if (json_scan(&frame->json, text))
        return value_of_json(ascii_trim(text), frame->arena);
    frame_trouble(frame, TROUBLE_VALUE_NOT_JSON, text);
    return MISSING;
}

static struct value run_keys(const struct call *call) {
    struct arena *arena = call->frame->arena;
    struct value object =
        call->arguments[0].kind == VALUE_TEXT ? run_from_json(call) : call->arguments[0];
    if (object.kind != VALUE_OBJECT)
        return MISSING;
    struct value *names = NULL;
    size_t count = 0;
    struct hash_map seen = {0};
    struct slice rest = value_bytes(object);
    for (struct json_member member; json_next_member(&rest, &member);) {
        struct slice name = json_unescape(member.name, arena);
        hash_map_intern(&seen, name, hash_bytes(name));
        if (seen.count > count)
            ARENA_PUSH(arena, names, count, value_of_text(name));
    }
    hash_map_release(&seen);
    return value_of_list(names, count);
}

static struct value run_to_json(const struct call *call) {
    struct frame *frame = call->frame;
    size_t mark = frame->scratch.size;
    value_write_json(&frame->scratch, call->arguments[0]);
    struct call valid = {.frame = frame, .arguments = {value_of_text(frame_take(frame, mark))}};
    return utf8_is_valid(call_text(&valid, 0)) ? valid.arguments[0]
                                               : call_rewrite(&valid, utf8_write_valid);
}

static struct value run_env(const struct call *call) {
    struct arena *arena = call->frame->arena;
    const char *value = getenv(arena_string(arena, call_text(call, 0)));
    return value ? value_of_text(arena_copy(arena, slice_of(value))) : MISSING;
}

/* Whatever is made of a missing value is missing too, and a search for it finds nothing. */
static enum type prepare_env(struct compiler *compiler, struct expr *call) {
    const struct expr *name = call->operands[0];
    if (name->is_constant && name->constant.kind == VALUE_TEXT && !call->may_be_absent &&
        !getenv(arena_string(compiler->script->arena, value_bytes(name->constant))))
        script_fail(compiler->script, call->place,
                    "%.*s is not set; if it need not be, write %.*s ?? \"\"",
                    SLICE_ARGS(value_bytes(name->constant)), SLICE_ARGS(call->place));
    return TYPE_TEXT;
}

static struct value run_in_cidr(const struct call *call) {
    struct address address;
    struct address own_network;
    const struct address *network = call->expr->prepared ? call->expr->prepared : &own_network;
    size_t wrong = !address_read(call_text(call, 0), &address) ? 0 : 1;
    if (wrong == 1 &&
        (call->expr->prepared || address_read_network(call_text(call, 1), &own_network)))
        return value_of_boolean(address_is_within(&address, network));
    frame_trouble(call->frame, TROUBLE_NOT_ADDRESS, call_text(call, wrong));
    return value_of_boolean(false);
}

static enum type prepare_in_cidr(struct compiler *compiler, struct expr *call) {
    const struct expr *written = call->operands[1];
    if (written->is_constant) {
        struct address *network = ARENA_NEW(compiler->script->arena, struct address);
        if (written->constant.kind != VALUE_TEXT ||
            !address_read_network(value_bytes(written->constant), network))
            script_fail(compiler->script, written->place,
                        "this is not a network; write one as \"10.0.0.0/8\" or \"2001:db8::/32\"");
        call->prepared = network;
    }
    return TYPE_BOOLEAN;
}

static struct value run_lines(const struct call *call) {
    return *(const struct value *)call->expr->prepared;
}

static enum type prepare_lines(struct compiler *compiler, struct expr *call) {
    struct scope *scope = compiler->scope;
    struct arena *arena = compiler->script->arena;
    const char *name = arena_string(arena, value_bytes(call->operands[0]->constant));
    struct value *list = ARENA_NEW(arena, struct value);
    *list = value_of_list(NULL, 0);
    call->prepared = list;
    const char *failure =
        scope->read_lines ? scope->read_lines(scope->reading_context, name, list) : NULL;
    if (failure)
        script_fail(compiler->script, call->place, "cannot read %s: %s", name, failure);
    if (!scope->read_lines)
        ARENA_PUSH(arena, scope->unread_places, scope->unread_count, call->place);
    return TYPE_LIST;
}

static struct value run_values(const struct call *call) {
    struct value object =
        call->arguments[0].kind == VALUE_TEXT ? run_from_json(call) : call->arguments[0];
    return object.kind == VALUE_OBJECT ? frame_values_of(call->frame, object) : MISSING;
}

/* Of the arguments, or of the elements of the only one. */
static struct value choose(const struct call *call, int sign) {
    bool of_list = call->expr->count == 1 && call->arguments[0].kind == VALUE_LIST;
    struct value list =
        of_list ? call->arguments[0] : value_of_list(call->arguments, call->expr->count);
    struct value best = MISSING;
    for (size_t i = 0; i < list.size; i++)
        if (!value_is_absent(list.items[i]) &&
            (value_is_absent(best) || sign * frame_order(call->frame, list.items[i], best) > 0))
            best = list.items[i];
    return best;
}

static struct value run_least(const struct call *call) {
    return choose(call, -1);
}

static struct value run_greatest(const struct call *call) {
    return choose(call, 1);
}

static struct slice without_last_slashes(struct slice path) {
    while (path.size > 1 && slice_ends(path, SLICE("/")))
        path.size--;
    return path;
}

static struct value run_basename(const struct call *call) {
    struct slice path = without_last_slashes(call_text(call, 0));
    const char *slash = path.size > 1 ? memrchr(path.bytes, '/', path.size) : NULL;
    return value_of_text(slash ? slice_between(slash + 1, slice_end(path)) : path);
}

static struct value run_dirname(const struct call *call) {
    struct slice path = without_last_slashes(call_text(call, 0));
    const char *slash = memrchr(path.bytes, '/', path.size);
    return value_of_text(slash ? without_last_slashes(slice_between(path.bytes, slash + 1))
                               : arena_copy(call->frame->arena, SLICE(".")));
}

static const struct function functions[] = {
    {"if", "baa", 3, TYPE_ANY, CHOOSES, NULL, prepare_if, "if(condition, a, b)",
     "a if the condition holds, else b"},
    {"exists", "o", 1, TYPE_BOOLEAN, 0, run_exists, NULL, "exists(x)",
     "whether x is there, if only as null"},
    {"keys", "v", 1, TYPE_LIST, TROUBLES | OF_FIELDS, run_keys, NULL, "keys(object)",
     "a list of the members' names in order; alone, those of the record's fields"},
    {"values", "v", 1, TYPE_LIST, TROUBLES | OF_FIELDS, run_values, NULL, "values(object)",
     "a list of the members' values in order; alone, those of the record's fields"},
    {"least", "aaaaaaaa", 1, TYPE_ANY, 0, run_least, NULL, "least(a, b, ...) or least(list)",
     "the first in the order of 'sorted by', passing over missing ones"},
    {"greatest", "aaaaaaaa", 1, TYPE_ANY, 0, run_greatest, NULL,
     "greatest(a, b, ...) or greatest(list)", "likewise the last"},
    {"basename", "t", 1, TYPE_TEXT, 0, run_basename, NULL, "basename(path)", "a path's last part"},
    {"dirname", "t", 1, TYPE_TEXT, 0, run_dirname, NULL, "dirname(path)",
     "a path without its last part"},
    {"to_json", "a", 1, TYPE_TEXT, GROWS, run_to_json, NULL, "to_json(x)",
     "a value as compact JSON"},
    {"from_json", "v", 1, TYPE_ANY, TROUBLES, run_from_json, NULL, "from_json(s)",
     "the value that a text of JSON stands for"},
    {"env", "t", 1, TYPE_TEXT, 0, run_env, prepare_env, "env(name)",
     "an environment variable; if it may not be set, give a default with ??"},
    {"in_cidr", "tt", 2, TYPE_BOOLEAN, TROUBLES, run_in_cidr, prepare_in_cidr,
     "in_cidr(ip, network)", "whether an address is within a network such as \"10.0.0.0/8\""},
    {"lines", "c", 1, TYPE_LIST, 0, run_lines, prepare_lines, "lines(path)",
     "a list of a file's lines, read once; 'x in lines(...)' is a hash look-up"},
};

const struct function_family other_functions = {functions, COUNT_OF(functions)};
