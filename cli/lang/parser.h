/* The parser: a cursor over a script's tokens, and expressions. Each stage reads its own arguments
 * with these calls. A mistake jumps out through script_fail. */
#pragma once

#include "cli/lang/expr.h"
#include "cli/lang/lexer.h"
#include "cli/lang/script.h"

enum { MAX_NESTING = 200 };

struct parser {
    struct script *script;
    struct token token;       /* the next one */
    const char *previous_end; /* of the last one taken */
    size_t depth;
};

/* Goes on from `at`, which is in the script's text. */
void parser_resume(struct parser *parser, const char *at, bool operand_due);

struct token parser_take(struct parser *parser);
struct token parser_after_next(const struct parser *parser);
bool parser_accept(struct parser *parser, const char *name_or_symbol);
void parser_expect(struct parser *parser, const char *name_or_symbol);

/* Fails at the next token. `expected` completes "expected ...". */
_Noreturn void parser_unexpected(struct parser *parser, const char *expected);

/* The script from `begin` to the end of the last token taken. */
struct slice parser_since(const struct parser *parser, const char *begin);

struct expr *parse_expression(struct parser *parser);

/* A literal, a field, a call or a parenthesis: no operators. */
struct expr *parse_operand(struct parser *parser);

/* The expression after a "{" at `brace`. Returns the end of its "}" in `*end`. */
struct expr *parse_placeholder(struct parser *parser, const char *brace, const char **end);

/* A name, or a string that stands for one. */
struct slice parse_name(struct parser *parser);

struct expr *expr_make(struct script *script, enum expr_kind kind, struct slice place);
struct expr *expr_make_constant(struct script *script, struct value value, struct slice place);

/* A call of the named function; `operand` may be NULL. */
struct expr *expr_make_call(struct script *script, const char *name, struct expr *operand,
                            struct slice place);
void expr_add(struct script *script, struct expr *expr, struct expr *operand);
