/* The functions that search: with a regex, and for split and replace also with a text. */
#include "cli/formats/columns.h"
#include "cli/lang/functions.h"
#include "cli/lang/operators.h"
#include "cli/values/utf8.h"
#include "core/base/scan.h"

/* Walks the occurrences of a call's second argument in its first. */
struct matching {
    struct frame *frame;
    const struct regex *regex;
    struct slice literal;
    struct slice rest; /* what follows the last occurrence */
    struct slice before, found;
};

static struct matching search_start(const struct call *call) {
    struct matching search = {
        .frame = call->frame, .regex = call->expr->operands[1]->regex, .rest = call_text(call, 0)};
    if (search.regex)
        matcher_start(&call->frame->matcher, search.regex, search.rest);
    else
        search.literal = call_text(call, 1);
    return search;
}

static bool search_next(struct matching *search) {
    struct slice rest = search->rest;
    if (search->frame->failed)
        return false;
    if (search->regex) {
        struct matcher *matcher = &search->frame->matcher;
        bool found = matcher_next(matcher) && matcher_group(matcher, 0, &search->found);
        frame_check_matcher(search->frame);
        if (!found)
            return false;
    } else {
        size_t at = search->literal.size > 0 ? scan.find_text(rest, search->literal) : rest.size;
        if (at == rest.size)
            return false;
        search->found = (struct slice){rest.bytes + at, search->literal.size};
    }
    search->before = slice_between(rest.bytes, search->found.bytes);
    search->rest = slice_between(slice_end(search->found), slice_end(rest));
    return true;
}

static struct value captured(const struct matching *search) {
    struct slice group;
    return matcher_group(&search->frame->matcher, regex_group_count(search->regex) > 0, &group)
               ? value_of_text(group)
               : MISSING;
}

static struct value run_match(const struct call *call) {
    struct matching search = search_start(call);
    return search_next(&search) ? captured(&search) : MISSING;
}

/* Lists are gathered on the scratch, so that only their final size is taken from the arena. */
static void push_item(struct frame *frame, struct value item) {
    if (frame_fits_list(frame, frame->scratch.size / sizeof item + 1))
        buffer_write(&frame->scratch, &item, sizeof item);
}

static struct value take_list(struct frame *frame, size_t mark) {
    struct slice items = arena_copy(frame->arena, slice_after(buffer_slice(&frame->scratch), mark));
    frame->scratch.size = mark;
    return value_of_list((const void *)items.bytes, items.size / sizeof(struct value));
}

static struct value run_matches(const struct call *call) {
    size_t mark = call->frame->scratch.size;
    for (struct matching search = search_start(call); search_next(&search);)
        if (search.found.size > 0 && captured(&search).kind != VALUE_MISSING)
            push_item(call->frame, captured(&search));
    return take_list(call->frame, mark);
}

static void split_at_occurrences(const struct call *call) {
    struct slice piece = call_text(call, 0);
    const char *end = slice_end(piece);
    for (struct matching search = search_start(call); search_next(&search);) {
        bool at_edge = search.found.bytes == piece.bytes || search.found.bytes == end;
        if (search.found.size == 0 && at_edge)
            continue;
        push_item(call->frame, value_of_text(slice_between(piece.bytes, search.found.bytes)));
        piece = search.rest;
    }
    push_item(call->frame, value_of_text(piece));
}

static struct value run_split(const struct call *call) {
    struct frame *frame = call->frame;
    size_t mark = frame->scratch.size;
    struct slice text = call_text(call, 0);
    if (call->expr->count == 1) {
        for (struct slice word; !frame->failed && (word = column_take_word(&text)).size > 0;)
            push_item(frame, value_of_text(word));
    } else if (!call->expr->operands[1]->regex && call_text(call, 1).size == 0) {
        for (struct slice rest; !frame->failed && text.size > 0; text = rest) {
            rest = utf8_after(text, 1);
            push_item(frame, value_of_text(slice_between(text.bytes, rest.bytes)));
        }
    } else if (text.size > 0) {
        split_at_occurrences(call);
    }
    return take_list(frame, mark);
}

/* Takes $1, ${1} or ${name} from the front of `text`, and returns what is between the signs. */
static bool take_reference(struct slice *text, struct slice *reference) {
    struct slice rest = *text;
    if (!slice_take(&rest, SLICE("$")))
        return false;
    bool braced = slice_take(&rest, SLICE("{"));
    size_t size = 0;
    while (size < rest.size &&
           (braced ? ascii_is_word(rest.bytes[size]) : ascii_is_digit(rest.bytes[size])))
        size++;
    *reference = slice_first(rest, size);
    rest = slice_after(rest, size);
    if (size == 0 || (braced && !slice_take(&rest, SLICE("}"))))
        return false;
    *text = rest;
    return true;
}

static bool names_group(const struct regex *regex, struct slice reference, size_t group) {
    struct number number;
    if (number_read(reference, &number))
        return number.kind == NUMBER_INTEGER && (size_t)number.integer == group;
    return slice_equal(reference, regex_group_name(regex, group));
}

static void write_replacement(const struct matching *search, struct slice with) {
    struct buffer *out = &search->frame->scratch;
    for (struct slice reference, text; with.size > 0;) {
        if (slice_take(&with, SLICE("$$"))) {
            buffer_push(out, '$');
        } else if (take_reference(&with, &reference)) {
            for (size_t group = 0; group <= regex_group_count(search->regex); group++)
                if (names_group(search->regex, reference, group) &&
                    matcher_group(&search->frame->matcher, group, &text))
                    buffer_append(out, text);
        } else {
            buffer_push(out, with.bytes[0]);
            with = slice_after(with, 1);
        }
    }
}

static bool is_template(const struct expr *call) {
    return call->operands[1]->regex && call->operands[2]->is_constant;
}

static void cover(bool **covered, struct slice text, struct slice found, struct arena *arena) {
    if (!*covered)
        *covered = arena_zeroed(arena, text.size);
    memset(*covered + (found.bytes - text.bytes), true, found.size);
}

/* Which bytes of the text are within some text of the call's list, or NULL for none. */
static bool *find_each(const struct call *call, struct slice text) {
    struct frame *frame = call->frame;
    bool *covered = NULL;
    if (call->expr->prepared) {
        struct dictionary_walk walk = {text};
        for (struct slice found; literals_next(call->expr->prepared, &walk, &found);)
            cover(&covered, text, found, frame->arena);
        return covered;
    }
    struct value list = call->arguments[1];
    for (size_t i = 0; i < list.size; i++) {
        struct slice sought =
            value_is_absent(list.items[i]) ? empty_slice : frame_text(frame, list.items[i]);
        for (const char *at = text.bytes;
             sought.size > 0 &&
             (at = memmem(at, (size_t)(slice_end(text) - at), sought.bytes, sought.size));
             at++)
            cover(&covered, text, (struct slice){at, sought.size}, frame->arena);
    }
    return covered;
}

/* Occurrences that touch or overlap are replaced as one, so that no part of any is left. */
static struct value replace_each(const struct call *call) {
    struct frame *frame = call->frame;
    struct slice text = call_text(call, 0);
    const bool *covered = find_each(call, text);
    if (!covered)
        return call->arguments[0];
    size_t mark = frame->scratch.size;
    for (size_t i = 0; i < text.size && frame_fits(frame, mark); i++)
        if (!covered[i])
            buffer_push(&frame->scratch, text.bytes[i]);
        else if (i == 0 || !covered[i - 1])
            buffer_append(&frame->scratch, call_text(call, 2));
    return value_of_text(frame_take(frame, mark));
}

static struct value run_replace(const struct call *call) {
    if (call->arguments[1].kind == VALUE_LIST)
        return replace_each(call);
    struct frame *frame = call->frame;
    size_t mark = frame->scratch.size;
    struct matching search = search_start(call);
    if (!search_next(&search))
        return call->arguments[0];
    do {
        buffer_append(&frame->scratch, search.before);
        if (is_template(call->expr))
            write_replacement(&search, call_text(call, 2));
        else
            buffer_append(&frame->scratch, call_text(call, 2));
    } while (frame_fits(frame, mark) && search_next(&search));
    buffer_append(&frame->scratch, search.rest);
    return value_of_text(frame_take(frame, mark));
}

static enum type prepare_replace(struct compiler *compiler, struct expr *call) {
    const struct regex *regex = call->operands[1]->regex;
    call->prepared = expr_literals(call->operands[1], compiler->script->arena);
    struct value template = call->operands[2]->constant;
    struct slice with =
        is_template(call) && template.kind == VALUE_TEXT ? value_bytes(template) : empty_slice;
    for (struct slice reference; with.size > 0;) {
        if (!take_reference(&with, &reference)) {
            with = slice_after(with, slice_starts(with, SLICE("$$")) ? 2 : 1);
            continue;
        }
        size_t group = 0;
        while (group <= regex_group_count(regex) && !names_group(regex, reference, group))
            group++;
        if (group > regex_group_count(regex))
            script_fail(compiler->script, call->operands[2]->place,
                        "the regex has no group '%.*s'; write $$ for a dollar sign",
                        SLICE_ARGS(reference));
    }
    return TYPE_TEXT;
}

static const struct function functions[] = {
    {"match", "tr", 2, TYPE_TEXT, GROWS, run_match, NULL, "match([s, ]/regex/)",
     "group 1 if the regex has one, else the match; missing if there is none"},
    {"matches", "tr", 2, TYPE_LIST, GROWS, run_matches, NULL, "matches([s, ]/regex/)",
     "a list of what match gives, for every match that is not empty"},
    {"split", "tp", 1, TYPE_LIST, GROWS, run_split, NULL, "split(s[, separator or /regex/])",
     "a list of the parts, by default between runs of blanks"},
    {"replace", "tPt", 3, TYPE_TEXT, GROWS, run_replace, prepare_replace,
     "replace(s, text, list or /regex/, with)",
     "with every occurrence replaced; after a regex, $1 and ${name} are its groups"},
};

const struct function_family regex_functions = {functions, COUNT_OF(functions)};
