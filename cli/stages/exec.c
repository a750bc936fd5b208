/* exec: reading its words, and making each record's command of them. No shell is involved, so a
 * value is one argument, whatever it holds. */
#include "cli/exec/child.h"
#include "cli/exec/jobs.h"
#include "cli/lang/habits.h"
#include "cli/plan/builder.h"
#include "core/sched/pool.h"

/* The code's exprs are the parts of all the words, in order. */
struct exec_code {
    struct code code;
    size_t *word_ends;
    size_t word_count;
    struct job_policy policy;
    bool allows_dashes;
};

struct word_reader {
    struct builder *builder;
    struct exec_code *exec;
    const char *at, *end;
    size_t depth; /* of the parentheses around the whole argument */
    bool has_placeholder;
    struct slice quoted_braces;
};

static bool at_stage_end(const struct word_reader *reader) {
    return reader->at == reader->end || *reader->at == '|' ||
           (reader->depth == 1 && *reader->at == ')');
}

static bool at_word_end(const struct word_reader *reader) {
    return at_stage_end(reader) || ascii_is_space(*reader->at);
}

static void skip_blanks(struct word_reader *reader) {
    reader->at = lexer_token(slice_between(reader->at, reader->end), false).text.bytes;
}

static void add_literal(struct word_reader *reader, struct slice text, struct slice place) {
    struct builder *builder = reader->builder;
    if (slice_has(text, '\0'))
        script_fail(builder->script, place, "a command cannot hold a NUL");
    builder_add_expr(
        builder, &reader->exec->code,
        compile_value(&builder->compiler,
                      expr_make_constant(builder->script, value_of_text(text), place)));
}

static void add_placeholder(struct word_reader *reader, struct expr *expr) {
    struct builder *builder = reader->builder;

    expr = compile_value(&builder->compiler, expr);
    if (expr->reads_text)
        builder_show_text(builder);
    builder_add_expr(builder, &reader->exec->code, expr);
    reader->has_placeholder = true;
}

/* Within quotes a backslash hides only the quote and itself, so "\n" reaches printf as it is. */
static void take_quoted(struct word_reader *reader) {
    struct token token = lexer_token(slice_between(reader->at, reader->end), false);
    if (token.kind == TOKEN_UNCLOSED)
        script_fail(reader->builder->script, token.text, "this text never ends; close it with %c",
                    *reader->at);
    char *bytes = arena_allocate(reader->builder->arena, token.text.size);
    size_t size = 0;
    for (const char *at = reader->at + 1; at < slice_end(token.text) - 1; at++) {
        at += *at == '\\' && (at[1] == '\\' || at[1] == *reader->at);
        bytes[size++] = *at;
    }
    const char *braces = memmem(token.text.bytes, token.text.size, "{}", 2);
    if (braces)
        reader->quoted_braces = (struct slice){braces, 2};
    add_literal(reader, (struct slice){bytes, size}, token.text);
    reader->at = slice_end(token.text);
}

static void take_bare(struct word_reader *reader) {
    const char *begin = reader->at;
    for (; !at_word_end(reader) && !ascii_is_one_of(*reader->at, "\"'{"); reader->at++)
        if (reader->depth > 0 && ascii_is_one_of(*reader->at, "()"))
            reader->depth = *reader->at == '(' ? reader->depth + 1 : reader->depth - 1;
    add_literal(reader, slice_between(begin, reader->at), slice_between(begin, reader->at));
}

static void end_word(struct word_reader *reader) {
    ARENA_PUSH(reader->builder->arena, reader->exec->word_ends, reader->exec->word_count,
               reader->exec->code.count);
}

static void take_word(struct word_reader *reader) {
    while (!at_word_end(reader)) {
        if (*reader->at == '{')
            add_placeholder(reader,
                            parse_placeholder(&reader->builder->parser, reader->at, &reader->at));
        else if (*reader->at == '"' || *reader->at == '\'')
            take_quoted(reader);
        else
            take_bare(reader);
    }
    end_word(reader);
}

static bool take_option(struct word_reader *reader, struct stage_option *options) {
    struct builder *builder = reader->builder;
    struct token name = lexer_token(slice_between(reader->at, reader->end), false);
    if (name.kind != TOKEN_NAME ||
        !slice_starts(slice_between(slice_end(name.text), reader->end), SLICE("=")))
        return false;
    struct stage_option *option = builder_option_named(builder, options, name.text);
    parser_resume(&builder->parser, slice_end(name.text) + 1, true);
    option->value = builder_constant(builder);
    reader->at = builder->parser.previous_end;
    return true;
}

static struct job_policy take_policy(struct word_reader *reader) {
    enum { JOBS, TIMEOUT, RETRY, BACKOFF, HALT, RESULT, STDIN, DASHES };
    struct stage_option options[] = {{"jobs", NULL},    {"timeout", NULL}, {"retry", NULL},
                                     {"backoff", NULL}, {"halt", NULL},    {"result", NULL},
                                     {"stdin", NULL},   {"dashes", NULL},  {0}};
    struct builder *builder = reader->builder;
    do
        skip_blanks(reader);
    while (take_option(reader, options));
    if (options[TIMEOUT].value && builder_span(builder, options[TIMEOUT].value, NEVER) <= 1)
        script_fail(builder->script, options[TIMEOUT].value->place,
                    "this would end every command at once; for no limit, leave timeout out");
    reader->exec->allows_dashes = builder_flag(builder, options[DASHES].value);
    return (struct job_policy){
        .jobs = builder_count(builder, options[JOBS].value, 1, pool_usable_processors()),
        .retries = builder_count(builder, options[RETRY].value, 0, 0),
        .timeout = builder_span(builder, options[TIMEOUT].value, NEVER),
        .backoff = builder_span(builder, options[BACKOFF].value, SECONDS),
        .halts = builder_flag(builder, options[HALT].value),
        .gives_result = builder_flag(builder, options[RESULT].value),
        .feeds_stdin = builder_flag(builder, options[STDIN].value)};
}

/* Returns why the value cannot be in a command, or NULL. */
static const char *write_part(struct frame *frame, struct value value, bool may_be_option) {
    if (value_is_absent(value))
        return value.kind == VALUE_NULL ? "is null" : "is missing";
    struct slice text = frame_text(frame, value);
    buffer_append(&frame->keys, text);
    if (may_be_option && slice_starts(text, SLICE("-")) && !number_read(text, &(struct number){0}))
        return "starts with a dash, and would be an option; write -- before it, or give dashes=true";
    return slice_has(text, '\0') ? "holds a NUL" : NULL;
}

static const char *write_word(struct frame *frame, struct expr *const *parts, size_t count,
                              bool takes_options, const struct expr **culprit) {
    const char *fault = NULL;
    size_t start = frame->keys.size;
    for (size_t i = 0; i < count && !fault; i++) {
        struct value value = expr_evaluate(*culprit = parts[i], frame);
        bool may_be_option = takes_options && !parts[i]->is_constant && frame->keys.size == start;
        if (count > 1 || value.kind != VALUE_LIST) {
            fault = write_part(frame, value, may_be_option);
            continue;
        }
        for (size_t item = 0; item < value.size && !fault; item++) {
            fault = write_part(frame, value.items[item], may_be_option);
            buffer_push(&frame->keys, '\0');
        }
        return fault;
    }
    buffer_push(&frame->keys, '\0');
    return fault;
}

static void write_command(struct frame *frame) {
    const struct exec_code *exec = (const struct exec_code *)frame->code;
    size_t mark = frame->keys.size;
    buffer_push(&frame->keys, JOB_RUNNABLE);
    const struct expr *culprit = exec->code.exprs[0];
    const char *fault = NULL;
    bool takes_options = !exec->allows_dashes;
    for (size_t word = 0, begin = 0; word < exec->word_count && !fault;
         begin = exec->word_ends[word++]) {
        struct expr *const *parts = exec->code.exprs + begin;
        size_t count = exec->word_ends[word] - begin;
        fault = write_word(frame, parts, count, takes_options, &culprit);
        takes_options &=
            !(count == 1 && parts[0]->is_constant && parts[0]->constant.kind == VALUE_TEXT &&
              slice_equal(value_bytes(parts[0]->constant), SLICE("--")));
    }
    if (!fault && frame->keys.size == mark + 1)
        fault = "is empty";
    if (fault) {
        frame->keys.size = mark;
        buffer_printf(&frame->keys, "%cwas not run, as %.*s %s", JOB_UNRUNNABLE,
                      SLICE_ARGS(culprit->place), fault);
    }
}

static void key_by_command(void *local, struct batch *batch, struct slice *keys) {
    struct frame *frame = frame_start(local, batch);
    size_t i = 0;
    for (; frame_at(frame, i); i++) {
        write_command(frame);
        keys[i].size = frame->keys.size;
    }
    frame_cut_keys(frame, keys, i);
}

static void show_commands(void *local, struct batch *batch) {
    struct frame *frame = frame_start(local, batch);
    for (struct rewrite rewrite = rewrite_begin(batch); frame_rewrite(frame, &rewrite);
         frame->keys.size = 0) {
        write_command(frame);
        struct slice rest = slice_after(buffer_slice(&frame->keys), 1);
        if (frame->keys.bytes[0] == JOB_UNRUNNABLE) {
            frame_note(frame, NOTE_JOB_FAILED,
                       slice_of(arena_printf(frame->arena, "a command %.*s", SLICE_ARGS(rest))),
                       NULL);
            continue;
        }
        command_write(&frame->scratch, rest);
        batch_append(batch, record_of(frame_take(frame, 0), frame->record->origin));
    }
}

static void lower_exec(const struct node *node, struct pipeline *pipeline) {
    jobs_stage(pipeline, (struct key_maker){node->closure, key_by_command},
               ((const struct exec_code *)node->closure.code)->policy);
}

static void lower_dry_run(const struct node *node, struct pipeline *pipeline) {
    flatmap_stage(pipeline, (struct mapper){node->closure, show_commands})->explanation =
        "show each command";
}

static void build_exec(struct builder *builder) {
    struct exec_code *exec = builder_code(builder, sizeof *exec);
    struct word_reader reader = {builder, exec, .at = slice_end(builder->name),
                                 .end = slice_end(builder->script->text)};
    skip_blanks(&reader);
    reader.depth = reader.at < reader.end && *reader.at == '(';
    reader.at += reader.depth;
    struct job_policy policy = exec->policy = take_policy(&reader);

    struct slice option = slice_first(slice_between(reader.at, reader.end), 2);
    if (habit_advice(HABIT_EXEC, option, empty_slice))
        script_fail(builder->script, option, "'exec' has no option '%.*s'; %s", SLICE_ARGS(option),
                    habit_advice(HABIT_EXEC, option, empty_slice));
    const char *end = reader.at;
    for (; !at_stage_end(&reader); skip_blanks(&reader)) {
        take_word(&reader);
        end = reader.at;
    }
    parser_resume(&builder->parser, end, false);
    if (reader.depth > 0)
        parser_expect(&builder->parser, ")");
    if (exec->word_count == 0)
        builder_need_more(builder);
    if (!reader.has_placeholder && reader.quoted_braces.size > 0 && !policy.feeds_stdin)
        script_fail(
            builder->script, reader.quoted_braces,
            "within quotes {} is just text, so that data cannot become code; pass it as an argument, as in sh -c \"echo \\\"$0\\\"\" {}");
    if (!reader.has_placeholder && !policy.feeds_stdin) {
        add_placeholder(&reader, expr_make_call(builder->script, "line", NULL, SLICE("{}")));
        end_word(&reader);
    }
    if (policy.feeds_stdin || policy.gives_result)
        builder_show_text(builder);

    builder_describe(builder, builder->settings->dry_run ? lower_dry_run : lower_exec,
                     frame_closure(&exec->code, EFFECTS_VISIBLE), 0);
    builder->program->runs_commands |= !builder->settings->dry_run;
    builder_new_shape(builder);
}

const struct stage_row stage_exec = {
    .name = "exec",
    .has_effects = true,
    .build = build_exec,
    .usage =
        "exec [jobs=N] [timeout=D] [retry=N] [backoff=D] [halt=true] [result=true] [stdin=true] [dashes=true] WORD...",
    .summary = "runs a command for each record, with no shell; {} is the text and {EXPR} a value",
    .example = "exec jobs=8 retry=2 echo {$1}",
    .purpose = TO_ACT,
    .reads_words = true,
};
