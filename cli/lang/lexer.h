/* Tokens. The lexer keeps no state: the parser says where to look, and whether an operand is due.
 */
#pragma once

#include "core/base/slice.h"

enum token_kind {
    TOKEN_END,
    TOKEN_NAME,
    TOKEN_NUMBER, /* with any unit */
    TOKEN_STRING,
    TOKEN_FORMAT, /* f"...", which the parser reads again for the expressions in it */
    TOKEN_REGEX,  /* with any flags */
    TOKEN_DOLLAR, /* $1, $-1, $name */
    TOKEN_FIELD,  /* ".", ".name" or ."name" */
    TOKEN_SYMBOL,
    TOKEN_UNCLOSED, /* a string or regex that never ends */
};

struct token {
    enum token_kind kind;
    struct slice text;
};

/* The first token of `text`, after blanks and comments. A slash starts a regex if `operand_due`. */
struct token lexer_token(struct slice text, bool operand_due);

/* Whether an operand, and not an operator, comes after this token. */
bool token_wants_operand(struct token token);

bool token_is(struct token token, const char *name_or_symbol);

/* Whether a field's name may have this byte without quotes. */
bool lexer_is_field_byte(char byte);
