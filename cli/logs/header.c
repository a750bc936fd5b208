/* The general shape of a header. A level counts only while nothing before it could be the start of
 * a sentence, so that a word inside a message never does. */
#include "cli/logs/header.h"

#include "cli/formats/quoted.h"
#include "cli/logs/levels.h"
#include "cli/values/cursor.h"
#include "core/base/glance.h"

enum { MOST_TOKENS = 12, LONGEST_TOKEN = 400 };

enum token_kind {
    TOKEN_OTHER, /* the line's end, or something that no header has */
    TOKEN_SEPARATOR,
    TOKEN_BRACKETS,
    TOKEN_IDENTIFIER, /* it has a digit, a dot or the like, or a capital inside */
    TOKEN_CAPITALS,
    TOKEN_WORD,
};

struct token {
    enum token_kind kind;
    struct slice text; /* without its brackets, or its colon */
    bool has_colon;
    bool set_off; /* a bar, a tab or several blanks follow it */
};

enum { ENDS = 1, QUOTE = 2, DASH = 4, CAPITAL = 8, SMALL = 16, OTHER = 32 };

#define CLASS(c)                                                                    \
    ((c) <= ' ' || (c) == '|' || (c) == '[' || (c) == ']' || (c) == ','   ? ENDS    \
     : (c) == '"' || (c) == '\'' || (c) == '{'                            ? QUOTE   \
     : (c) == '-' || (c) == ':' || (c) == ';' || (c) == '>' || (c) == '~' ? DASH    \
     : (c) >= 'A' && (c) <= 'Z'                                           ? CAPITAL \
     : ((c) >= 'a' && (c) <= 'z') || (c) >= 0x80                          ? SMALL   \
                                                                          : OTHER)

static const unsigned char classes[] = {FOR_EACH_BYTE(CLASS)};

ALWAYS_INLINE bool opens_bracket(struct slice text) {
    return ascii_is_one_of(byte_at(text, 0), "[(<");
}

/* Up to the bracket that closes the first, or zero. They nest, as in [QuorumPeer[myid=1]/0]. */
static size_t size_of_brackets(struct slice text) {
    char opening = text.bytes[0];
    char closing = (char)(opening == '[' ? ']' : opening == '(' ? ')' : '>');
    text = slice_first(text, LONGEST_TOKEN);
    for (size_t start = 1, depth = 1; start < text.size; start += GLANCE) {
        glance seen = glance_at(text.bytes + start);
        uint32_t marks = glance_bits((glance_test)((seen == (uint8_t)opening) |
                                                   (seen == (uint8_t)closing) | (seen == '\n')));
        for (; marks; marks &= marks - 1) {
            size_t at = start + (size_t)__builtin_ctz(marks);
            if (at >= text.size || text.bytes[at] == '\n')
                return 0;
            depth = text.bytes[at] == opening ? depth + 1 : depth - 1;
            if (depth == 0)
                return at + 1;
        }
    }
    return 0;
}

ALWAYS_INLINE void take_brackets(struct slice *text, struct token *token) {
    size_t size = size_of_brackets(*text);
    token->kind = size > 0 ? TOKEN_BRACKETS : TOKEN_OTHER;
    if (size > 0)
        token->text = ascii_trim((struct slice){text->bytes + 1, size - 2});
    *text = slice_after(*text, size);
    token->has_colon = take_char(text, ':');
}

/* Letters, digits and - . / */
ALWAYS_INLINE glance_test name_bytes(glance seen) {
    return glance_between(seen | ('a' - 'A'), 'a', 'z') | glance_between(seen, '-', '9');
}

ALWAYS_INLINE size_t count_name_bytes(struct slice text) {
    return take_run(&text, name_bytes).size;
}

ALWAYS_INLINE void take_word(struct slice *text, struct token *token) {
    unsigned first = classes[(unsigned char)byte_at(*text, 0)];
    unsigned between = 0; /* of the bytes between the first and the last */
    unsigned last = 0;
    size_t size = first != ENDS;
    for (unsigned class; size > 0 && size < text->size &&
                         (class = classes[(unsigned char)text->bytes[size]]) != ENDS;
         size++) {
        between |= last;
        last = class;
        /* It is an identifier now, and the rest of a name cannot change that. */
        if (class == OTHER)
            size += count_name_bytes(slice_after(*text, size + 1));
    }
    token->has_colon = size > 1 && text->bytes[size - 1] == ':';
    token->text = slice_first(*text, size - token->has_colon);
    *text = slice_after(*text, size);
    unsigned later = between | (token->has_colon ? 0 : last);
    unsigned all = first | later;
    token->kind = all & (QUOTE | ENDS) || size > LONGEST_TOKEN            ? TOKEN_OTHER
                  : all == DASH                                           ? TOKEN_SEPARATOR
                  : all == CAPITAL                                        ? TOKEN_CAPITALS
                  : first & (SMALL | CAPITAL) && (later | SMALL) == SMALL ? TOKEN_WORD
                                                                          : TOKEN_IDENTIFIER;
}

/* Takes the blanks before it too. */
ALWAYS_INLINE struct token take_token(struct slice *text) {
    take_blanks(text);
    struct token token = {TOKEN_SEPARATOR, slice_first(*text, 1)};
    if (take_one_of(text, "|],"))
        return token;
    if (opens_bracket(*text))
        take_brackets(text, &token);
    else
        take_word(text, &token);
    token.set_off = ascii_is_one_of(byte_at(*text, 0), "|\t]") || starts_in_form(*text, "  ") ||
                    starts_in_form(*text, " |") || starts_in_form(*text, " - ") ||
                    (starts_in_form(*text, ",") && !starts_in_form(*text, ", "));
    return token;
}

/* "error while saving" and "debug mode" start sentences. */
static bool goes_on_as_sentence(struct slice text) {
    static const char *const words[] = {
        "at",   "about",   "budget", "code", "count", "during", "enabled", "file",    "for",
        "from", "handler", "id",     "in",   "is",    "level",  "log",     "logging", "message",
        "mode", "of",      "on",     "page", "rate",  "was",    "when",    "while",   "with"};
    take_blanks(&text);
    struct slice word = take_while(&text, ascii_is_word);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (slice_equal(word, slice_of(words[i])))
            return true;
    return false;
}

/* What has been passed on the way to a level. */
struct walk {
    struct slice rest;
    size_t passed;  /* tokens since the time, other than separators and brackets */
    bool after_bar; /* the last token was one, or was set off by a tab */
    bool has_identifier;
    bool after_word; /* so only a level that is marked off can follow */
    bool may_be_prose;
};

static bool is_bare_level(struct token token, const struct walk *walk) {
    bool is_plain = level_word_is_plain(token.text);
    if (token.text.size == 1)
        return token.kind == TOKEN_CAPITALS && walk->after_bar && token.set_off &&
               ascii_is_one_of(token.text.bytes[0], "TVDIWEF");
    if (token.kind != TOKEN_WORD)
        /* CRITICAL fills the column that sets Python's shorter levels off. */
        return is_plain ? !walk->after_word || token.has_colon || token.set_off ||
                              slice_equal(token.text, SLICE("CRITICAL"))
                        : (token.has_colon && starts_in_form(walk->rest, "  ")) ||
                              (token.set_off && walk->after_bar);
    if (!is_plain || token.set_off || token.has_colon)
        return is_plain && !walk->after_word;
    struct slice name = level_name(level_of_word(token.text));
    return walk->passed == 0 && !walk->may_be_prose && !goes_on_as_sentence(walk->rest) &&
           (slice_equal(token.text, name) || slice_equal(token.text, SLICE("warning")) ||
            token.text.size <= strlen("info"));
}

/* Apache's [core:error] and Laravel's production.ERROR: have a name in front. */
ALWAYS_INLINE struct slice level_word_in(struct token token, const struct walk *walk) {
    bool bracketed = token.kind == TOKEN_BRACKETS;
    if (level_of_word(token.text)) {
        bool is_letter = token.text.size == 1 && ascii_is_one_of(token.text.bytes[0], "DIWEF");
        bool counts =
            bracketed ? level_word_is_plain(token.text) || is_letter : is_bare_level(token, walk);
        return counts ? token.text : empty_slice;
    }
    if (walk->passed > 0 || !(bracketed || token.has_colon))
        return empty_slice;
    const char *mark = memrchr(token.text.bytes, bracketed ? ':' : '.', token.text.size);
    struct slice word = mark ? slice_between(mark + 1, slice_end(token.text)) : empty_slice;
    bool counts =
        bracketed ? !slice_has(token.text, ' ') : count_while(word, ascii_is_upper) == word.size;
    return counts && level_word_is_plain(word) ? word : empty_slice;
}

/* False if the token cannot be part of a header. */
ALWAYS_INLINE bool pass_token(struct token token, struct walk *walk) {
    bool is_prose =
        token.kind == TOKEN_WORD || (token.kind == TOKEN_CAPITALS && !walk->has_identifier);
    if (token.kind == TOKEN_OTHER || (walk->after_word && token.kind > TOKEN_BRACKETS) ||
        (token.kind == TOKEN_IDENTIFIER && ascii_is_one_of(token.text.bytes[0], "/$")))
        return false;
    walk->after_word = is_prose && !token.set_off;
    walk->after_bar = slice_equal(token.text, SLICE("|")) || starts_in_form(walk->rest, "\t");
    walk->has_identifier |= token.kind == TOKEN_IDENTIFIER;
    walk->passed += token.kind > TOKEN_BRACKETS;
    return true;
}

static void set_level(struct header *header, struct slice word) {
    header->level = level_of_word(word);
    header->written_level = word;
}

ALWAYS_INLINE bool names_failure(struct slice name) {
    return slice_ends(name, SLICE("Exception")) || slice_ends(name, SLICE("Error"));
}

static bool is_logger(struct slice name) {
    return ascii_is_letter(name.bytes[0]) && slice_has(name, '.') && !names_failure(name);
}

static bool is_short_separator(struct token token) {
    return token.kind == TOKEN_SEPARATOR && token.text.size == 1 &&
           ascii_is_one_of(token.text.bytes[0], "-:");
}

/* A name counts only if what follows it sets it off from the message. */
static bool is_header_name(struct token token, struct slice rest, bool takes_words,
                           bool in_columns) {
    bool is_name = token.kind == TOKEN_IDENTIFIER && !names_failure(token.text) &&
                   !padded_has(token.text, '=') && token.text.bytes[0] != '/';
    if (is_name && (token.has_colon || starts_in_form(rest, "\t")))
        return true;
    struct token next = take_token(&rest);
    bool is_separated = next.kind == TOKEN_SEPARATOR && next.text.bytes[0] != ',';
    if (is_name)
        return is_separated || (next.kind == TOKEN_BRACKETS && is_logger(token.text));
    return token.kind > TOKEN_IDENTIFIER && takes_words && is_separated &&
           (in_columns || next.text.bytes[0] != '|');
}

/* A short cut for the commonest ending: " [thread] a.Logger - ", or with a colon for the dash. */
static bool take_thread_and_logger(struct slice *text) {
    struct slice rest = *text;
    if (!take_char(&rest, ' ') || !starts_in_form(rest, "["))
        return false;
    rest = slice_after(rest, size_of_brackets(rest));
    struct slice name = take_char(&rest, ' ') ? take_run(&rest, name_bytes) : empty_slice;
    if (!ascii_is_lower(byte_at(name, 0)) || name.size >= LONGEST_TOKEN || !padded_has(name, '.') ||
        names_failure(name) || !(slice_take(&rest, SLICE(" - ")) || slice_take(&rest, SLICE(": "))))
        return false;
    take_blanks(&rest);
    *text = rest;
    return true;
}

struct slice header_pass_end(struct slice text) {
    if (take_thread_and_logger(&text))
        return text;
    struct slice start = text;
    take_blanks(&start);
    bool in_columns = starts_in_form(start, "|") || starts_in_form(text, "\t");
    bool has_name = false;
    for (size_t i = 0; i < MOST_TOKENS; i++) {
        struct slice rest = text;
        struct token token = take_token(&rest);
        bool belongs = token.kind == TOKEN_BRACKETS
                           ? token.text.bytes[-1] != '<' && rest.size > 0
                           : token.kind == TOKEN_SEPARATOR ||
                                 is_header_name(token, rest, !has_name, in_columns);
        if (!belongs)
            break;
        text = rest;
        if (token.has_colon ||
            (has_name && (token.kind == TOKEN_BRACKETS || is_short_separator(token))))
            break;
        /* Before any name, a dash may lead to the thread or the logger. */
        enum token_kind next = is_short_separator(token) ? take_token(&rest).kind : TOKEN_BRACKETS;
        if (next != TOKEN_BRACKETS && (i > 0 || next != TOKEN_IDENTIFIER))
            break;
        has_name |= token.kind > TOKEN_BRACKETS && !ascii_is_digit(token.text.bytes[0]);
    }
    take_blanks(&text);
    return text;
}

bool header_goes_on(struct slice text) {
    struct token token = take_token(&text);
    return token.kind == TOKEN_SEPARATOR ||
           (token.kind == TOKEN_IDENTIFIER && is_logger(token.text) &&
            (starts_in_form(text, " - ") || starts_in_form(text, " -- ")));
}

static void end_after_level(struct header *header, struct token level, struct slice rest) {
    header->is_unended = !level.has_colon;
    if (level.has_colon)
        take_blanks(&rest);
    header->rest = rest;
}

/* A logger or a thread may be called "alert". Then the level follows, in capitals and set off. */
static bool is_only_named_like_level(struct token token, struct slice rest) {
    if (token.has_colon || !ascii_is_lower(byte_at(token.text, 0)))
        return false;
    struct token next = take_token(&rest);
    if (next.kind == TOKEN_SEPARATOR)
        next = take_token(&rest);
    return next.kind == TOKEN_CAPITALS && !next.has_colon && level_word_is_plain(next.text) &&
           header_goes_on(rest);
}

static bool walk_to_level(struct walk walk, struct header *header) {
    for (size_t i = 0; i < MOST_TOKENS; i++) {
        struct token token = take_token(&walk.rest);
        struct slice word = level_word_in(token, &walk);
        if (word.size > 0 && !is_only_named_like_level(token, walk.rest)) {
            set_level(header, word);
            end_after_level(header, token, walk.rest);
            return true;
        }
        if (!pass_token(token, &walk))
            break;
    }
    return false;
}

bool header_after_time(struct slice text, bool may_be_prose, struct header *header) {
    return walk_to_level(
        (struct walk){text, .after_bar = starts_in_form(text, "\t"), .may_be_prose = may_be_prose},
        header);
}

/* With any bracket before it. A number alone is no time here. */
static bool take_inner_time(struct slice *text, enum date_order order, struct header *header) {
    struct slice rest = *text;
    take_blanks(&rest);
    take_char(&rest, '[');
    const char *begin = rest.bytes;
    header->fit = TIME_ABSENT;
    if (starts_in_form(rest, "99:99:99")) {
        if (time_take_clock(&rest, &header->time) != TIME_FITS)
            return false;
    } else {
        enum time_fit fit = time_take(&rest, order, &header->time);
        if (fit == TIME_ABSENT || fit == TIME_UNCLEAR || !header->time.has_clock ||
            header->time.is_epoch || !ends_token(rest))
            return false;
        header->fit = fit;
    }
    header->written_time = slice_between(begin, rest.bytes);
    *text = rest;
    return true;
}

/* With no level to vouch for it, a time needs a prefix of identifiers, and a message after it. */
static bool finish_after_prefix(struct walk walk, bool is_plain_prefix, struct header *header) {
    walk.passed = 0;
    walk.after_word = false;
    if (!header->level && walk_to_level(walk, header))
        return true;
    header->is_unended = header->level;
    header->rest = header->is_unended ? walk.rest : header_pass_end(walk.rest);
    return header->level ||
           (is_plain_prefix && header->fit != TIME_ABSENT && header->rest.size > 0);
}

/* As grep puts it: a file's name and perhaps a line's number, each with a colon. */
static bool take_place_and_time(struct slice *text, enum date_order order, struct header *header) {
    struct slice rest = *text;
    struct slice name = take_until(&rest, ':');
    if (name.size > LONGEST_TOKEN || slice_has(name, ' ') ||
        !ascii_is_one_of(byte_at(rest, 0), "[123456789"))
        return false;
    if (byte_at(rest, count_while(rest, ascii_is_digit)) == ':')
        take_until(&rest, ':');
    bool taken = take_inner_time(&rest, order, header) && header->fit != TIME_ABSENT;
    if (taken)
        *text = rest;
    return taken;
}

ALWAYS_INLINE glance_test small_letters(glance seen) {
    return glance_between(seen, 'a', 'z');
}

bool opens_as_sentence(struct slice text) {
    struct slice second = slice_after(text, 1);
    if (!ascii_is_letter(byte_at(text, 0)) || take_run(&second, small_letters).size == 0 ||
        !take_char(&second, ' '))
        return false;
    struct slice rest = second;
    return take_run(&rest, small_letters).size > 0 && !ascii_is_word(byte_at(rest, 0)) &&
           !time_may_start(text) && !time_may_start(second);
}

/* Without a time, it is brackets and then a level. */
bool header_with_prefix(struct slice text, bool may_have_time, enum date_order order,
                        struct header *header) {
    enum { LONGEST_PREFIX = 6 };
    if (may_have_time ? opens_as_sentence(text) : !opens_bracket(text))
        return false;
    struct walk walk = {text, .may_be_prose = true};
    bool is_plain = true;
    bool only_brackets = true;
    *header = (struct header){0};
    if (may_have_time && take_place_and_time(&walk.rest, order, header) &&
        finish_after_prefix(walk, false, header))
        return true;
    *header = (struct header){0};
    walk.rest = text;
    for (size_t i = 0; i < LONGEST_PREFIX && (may_have_time || (only_brackets && !header->level));
         i++) {
        if (may_have_time && take_inner_time(&walk.rest, order, header))
            return finish_after_prefix(walk, is_plain, header);
        struct token token = take_token(&walk.rest);
        struct slice word = header->level ? empty_slice : level_word_in(token, &walk);
        if (word.size > 0) {
            set_level(header, word);
            if (only_brackets && i > 0)
                end_after_level(header, token, walk.rest);
            continue;
        }
        /* A word in capitals that opens a line is a code, and no sentence. */
        walk.has_identifier |= i == 0 && token.kind == TOKEN_CAPITALS;
        if (!pass_token(token, &walk))
            break;
        only_brackets &= token.kind == TOKEN_BRACKETS;
        is_plain &= !token.has_colon && !walk.after_word && !slice_has(token.text, '=');
    }
    return header->rest.bytes != NULL;
}
