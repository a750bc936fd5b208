#include "cli/builds/secrets.h"

#include <endian.h>
#include <pthread.h>

#include "cli/logs/name_words.h"
#include "cli/logs/pairs.h"
#include "cli/values/cursor.h"
#include "core/base/buffer.h"
#include "core/base/scan.h"

/* A token is its prefix, and then at least so many letters, digits and those marks. */
static const struct token_shape {
    const char *prefix;
    size_t shortest;
    const char *marks;
} token_shapes[] = {
    {"ghp_", 30, ""},
    {"gho_", 30, ""},
    {"ghu_", 30, ""},
    {"ghs_", 30, "_.-"},
    {"ghr_", 30, ""},
    {"github_pat_", 30, "_"}, /* GitHub */
    {"glpat-", 20, "_-."},
    {"glrt-", 20, "_-."},
    {"gldt-", 20, "_-"},
    {"glptt-", 20, "_-"},
    {"glcbt-", 20, "_-."}, /* GitLab */
    {"AKIA", 16, ""},
    {"ASIA", 16, ""}, /* AWS */
    {"AIza", 35, "_-"},
    {"ya29.", 20, "_-."},
    {"GOCSPX-", 20, "_-"}, /* Google */
    {"xoxb-", 10, "-"},
    {"xoxp-", 10, "-"},
    {"xoxa-", 10, "-"},
    {"xoxr-", 10, "-"},
    {"xoxs-", 10, "-"},
    {"xapp-", 10, "-"},
    {"hooks.slack.com/services/", 20, "/"}, /* Slack */
    {"sk_live_", 16, ""},
    {"sk_test_", 16, ""},
    {"rk_live_", 16, ""},
    {"rk_test_", 16, ""},
    {"whsec_", 20, "+/="}, /* Stripe */
    {"sk-", 32, "_-"},     /* OpenAI, Anthropic */
    {"npm_", 36, ""},
    {"pypi-", 50, "_-"},
    {"rubygems_", 40, ""},
    {"dckr_pat_", 20, "_-"},      /* registries */
    {"hf_", 30, ""},              /* Hugging Face */
    {"SG.", 60, "_-."},           /* SendGrid */
    {"hvs.", 24, "_-"},           /* Vault */
    {"dop_v1_", 60, ""},          /* DigitalOcean */
    {"shpat_", 32, ""},           /* Shopify */
    {"glsa_", 32, "_"},           /* Grafana */
    {"AGE-SECRET-KEY-1", 50, ""}, /* age */
    {"eyJ", 20, "_-."},           /* a JWT, which also has two dots */
};

static const char secret_names[] =
    "password passwd pgpassword pwd pass passphrase secret secrets token authtoken apikey accesskey "
    "secretkey secretkeybase privatekey signingkey encryptionkey accountkey masterkey licensekey "
    "credential credentials authorization auth cookie sig signature";

/* Each of those names has one of these, and so has each other sign of a secret. */
static const char *const signs[] = {"pass",       "pwd",  "secret", "token", "key",
                                    "credential", "auth", "cookie", "sig=",  "signature",
                                    "bearer ",    "://",  "-u ",    "--user"};

enum { SIGNS = COUNT_OF(signs) + COUNT_OF(token_shapes), SLOT_BITS = 14 };

/* The signs and the tokens' prefixes, chained by a hash of their first three letters. They are too
 * many for needles, and a dictionary takes twice as long. */
static struct {
    uint8_t first[1 << SLOT_BITS], next[SIGNS + 1];
    struct slice texts[SIGNS + 1];
} sign_index;

static size_t slot_at(const char *bytes) {
    return ((uint32_t)le64toh(word_at(bytes)) | 0x202020) * 0x3779b100U >> (32 - SLOT_BITS);
}

static void learn_signs(void) {
    for (size_t i = 0; i < SIGNS; i++) {
        char start[8] = {0};
        const char *sign =
            i < COUNT_OF(signs) ? signs[i] : token_shapes[i - COUNT_OF(signs)].prefix;
        size_t slot = slot_at(memcpy(start, sign, 3));
        sign_index.texts[i + 1] = slice_of(sign);
        sign_index.next[i + 1] = sign_index.first[slot];
        sign_index.first[slot] = (uint8_t)(i + 1);
    }
}

/* Passes stretches of a padded text in which none starts. */
static size_t pass_plain(struct slice text, size_t at) {
    enum { STRETCH = 8 };
    for (unsigned any = 0; at < text.size; at += STRETCH) {
#pragma GCC unroll 8
        for (size_t i = 0; i < STRETCH; i++)
            any |= sign_index.first[slot_at(text.bytes + at + i)];
        if (any)
            break;
    }
    while (at < text.size && !sign_index.first[slot_at(text.bytes + at)])
        at++;
    return at;
}

/* Where the first one starts, or the text's size. */
static size_t find_sign(struct slice text) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, learn_signs);
    for (size_t at = 0; (at = pass_plain(text, at)) < text.size; at++)
        for (size_t i = sign_index.first[slot_at(text.bytes + at)]; i > 0; i = sign_index.next[i])
            if (ascii_equal_caseless(slice_first(slice_after(text, at), sign_index.texts[i].size),
                                     sign_index.texts[i]))
                return at;
    return text.size;
}

void secrets_add(struct secrets *secrets, struct slice secret) {
    if (secret.size > 0)
        ARENA_PUSH(secrets->arena, secrets->each, secrets->count, secret);
}

static bool is_alphanumeric(char c) {
    return ascii_is_letter(c) || ascii_is_digit(c);
}

static size_t count_if(struct slice text, bool (*belongs)(char)) {
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += belongs(text.bytes[i]);
    return count;
}

/* For after find_sign, which makes the index. */
static size_t token_size(struct slice text) {
    for (size_t i = sign_index.first[slot_at(text.bytes)]; i > 0; i = sign_index.next[i]) {
        struct slice body = text;
        if (i <= COUNT_OF(signs) || !slice_take(&body, sign_index.texts[i]))
            continue;
        const struct token_shape *shape = &token_shapes[i - 1 - COUNT_OF(signs)];
        size_t size = 0;
        while (size < body.size && (is_alphanumeric(body.bytes[size]) ||
                                    ascii_is_one_of(body.bytes[size], shape->marks)))
            size++;
        body.size = size - (size > 0 && body.bytes[size - 1] == '.');
        bool is_prose = count_if(body, ascii_is_digit) + count_if(body, ascii_is_upper) == 0 &&
                        slice_has(body, '-');
        if (body.size >= shape->shortest && !is_prose &&
            (text.bytes[0] != 'e' || slice_has(body, '.')))
            return (size_t)(slice_end(body) - text.bytes);
    }
    return 0;
}

bool name_is_of_secret(struct slice name) {
    if (find_sign(name) == name.size &&
        !ascii_equal_caseless(slice_after(name, name.size - size_min(name.size, 3)), SLICE("sig")))
        return false;
    /* A count of passed tests, or a page's cursor. */
    return name_ends_in(name, secret_names) && !ascii_equal_caseless(name, SLICE("pass")) &&
           !name_ends_in(name,
                         "pagetoken nexttoken cancellationtoken persistcredentials proxypass");
}

bool value_is_placeholder(struct slice value) {
    static const char *const words[] = {
        "true", "false",      "null",       "none",     "nil",      "undefined",  "yes",
        "no",   "<redacted>", "[redacted]", "[secure]", "[masked]", "[filtered]", "-"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (ascii_equal_caseless(value, slice_of(words[i])))
            return true;
    struct slice name = slice_after(value, 1);
    return slice_span_of(value, '*') == value.size || starts_in_form(value, "${") ||
           starts_in_form(value, "$(") ||
           (starts_in_form(value, "$") && name.size > 0 &&
            count_while(name, ascii_is_word) == name.size && count_if(name, ascii_is_lower) == 0);
}

static bool is_in_name(char c) {
    return ascii_is_word(c) || c == '-' || c == '.';
}

/* A quote may be escaped, any number of times. */
static struct slice take_quote(struct slice *text) {
    size_t size = slice_span_of(*text, '\\');
    struct slice quote =
        slice_first(*text, ascii_is_one_of(byte_at(*text, size), "\"'") ? size + 1 : 0);
    *text = slice_after(*text, quote.size);
    return quote;
}

static struct slice until_quote(struct slice text, struct slice quote) {
    for (size_t at = 0; at < text.size; at++) {
        size_t escapes = slice_span_of(slice_after(text, at), '\\');
        if (byte_at(text, at + escapes) == '\n' ||
            (byte_at(text, at + escapes) == slice_end(quote)[-1] &&
             escapes % (2 * quote.size) == quote.size - 1))
            return slice_first(text, at + escapes + 1 - size_min(quote.size, escapes + 1));
        at += escapes;
    }
    return text;
}

/* Up to a blank if it is one word, the next pair, or a quote that closes something. */
static struct slice bare_value(struct slice text, bool is_one_word) {
    size_t size = 0;
    for (; size < text.size; size++) {
        struct slice rest = slice_after(text, size);
        char c = rest.bytes[0];
        if (c == '\n' || c == '\r' || c == '\033' || (is_one_word && ascii_is_space(c)))
            break;
        if (take_quote(&rest).size > 0
                ? !is_alphanumeric(byte_at(rest, 0))
                : is_one_word && take_one_of(&rest, "&;,") &&
                      take_while(&rest, is_in_name).size > 0 && take_char(&rest, '='))
            break;
    }
    while (size > 0 && ascii_is_one_of(text.bytes[size - 1], ",;)} "))
        size--;
    return slice_first(text, size);
}

static void find_in_header(struct slice value, struct secrets *found) {
    struct slice rest = value;
    struct slice scheme = take_while(&rest, is_in_name);
    bool has_scheme =
        take_blanks(&rest) &&
        name_ends_in(scheme, "bearer basic token digest negotiate ntlm apikey sha256");
    if (has_scheme)
        value = rest;
    if (!value_is_placeholder(value))
        secrets_add(found, value);
}

/* After a colon, prose goes on too: "unexpected token: name", "password: must not be empty". */
static bool is_prose(struct slice name, struct slice value, struct slice line) {
    struct slice after = slice_between(slice_end(value), slice_end(line));
    bool is_word = count_if(value, ascii_is_letter) + slice_ends(value, SLICE(".")) +
                       slice_ends(value, SLICE(":")) ==
                   value.size;
    bool follows_word =
        name.bytes - line.bytes > 1 && name.bytes[-1] == ' ' && ascii_is_letter(name.bytes[-2]);
    if (is_word && starts_in_form(after, " ") && !ascii_is_one_of(byte_at(after, 1), "\n\r") &&
        !slice_has(after, ':') && !pairs_lead(slice_after(after, 1)))
        return true;
    return follows_word && count_if(name, ascii_is_letter) == name.size &&
           (name_ends_in(name, "password") ? value.size < 3 : is_word || value.size < 8);
}

/* An object as a program prints it, or code that names a function. */
static bool is_code(struct slice value, bool is_glued) {
    struct slice rest = value;
    take_while(&rest, ascii_is_letter);
    return (value.size == 1 && ascii_is_one_of(value.bytes[0], "{[")) ||
           (ascii_is_upper(byte_at(value, 0)) && starts_in_form(rest, "{")) ||
           slice_equal(value, SLICE("await")) || slice_equal(value, SLICE("new")) ||
           (is_glued && starts_in_form(rest, "/9") && rest.size == 2);
}

static void find_after_name(struct slice text, struct slice name, struct secrets *found) {
    struct slice rest = slice_between(slice_end(name), slice_end(text));
    char before = (char)(name.bytes > text.bytes ? name.bytes[-1] : ' ');
    bool is_quoted_name = take_quote(&rest).size > 0;
    bool is_apart = take_blanks(&rest);
    bool is_colon = !starts_in_form(rest, "::") &&
                    (is_quoted_name || !ascii_is_one_of(before, "/:")) && take_char(&rest, ':');
    bool is_element = before == '<' && take_char(&rest, '>');
    if (!is_colon && !is_element && !slice_take(&rest, SLICE("=>")) &&
        !(!starts_in_form(rest, "== ") && take_char(&rest, '=')) &&
        !(is_apart && starts_in_form(name, "--") && !starts_in_form(rest, "-")))
        return;
    if (!name_is_of_secret(name) ||
        (name_ends_in(name, "sig signature") && !ascii_is_one_of(before, "?&")) ||
        (before == '(' && slice_equal(name, SLICE("auth"))))
        return;
    if (is_colon || is_apart)
        take_blanks(&rest);
    bool is_header = name_ends_in(name, "authorization cookie");
    struct slice quote = take_quote(&rest);
    /* As in echo "TOKEN=" >> file, where the quote opens nothing. */
    bool closes_quote = quote.size == 1 && !is_quoted_name && before == quote.bytes[0] &&
                        ascii_is_one_of(byte_at(rest, 0), " ),");
    struct slice value = is_element       ? take_until(&rest, '<')
                         : quote.size > 0 ? until_quote(rest, quote)
                                          : bare_value(rest, !is_header);
    if (is_header)
        find_in_header(value, found);
    else if (!value_is_placeholder(value) &&
             !(name_ends_in(name, "pwd") && starts_in_form(value, "/")) &&
             (quote.size > 0
                  ? !closes_quote
                  : !is_code(value, is_colon) && !(is_colon && is_prose(name, value, text))))
        secrets_add(found, value);
}

static bool is_in_url(char c) {
    return (unsigned char)c > ' ' && c != '"' && c != '<' && c != '>';
}

/* What follows a scheme's slashes. A name with no password may itself be a token. */
static void find_in_url(struct slice rest, struct secrets *found) {
    enum { SHORTEST_TOKEN = 20, LONGEST_URL = 2000 };
    struct slice url = slice_first(rest, count_while(slice_first(rest, LONGEST_URL), is_in_url));
    struct slice host = slice_first(url, scan.nth_byte(url, '/', 0));
    size_t colon = scan.nth_byte(host, ':', 0);
    struct slice port = slice_after(host, colon + 1);
    bool has_slash = !slice_has(host, '@') && port.size > 0 && host.bytes[0] != '[' &&
                     !ascii_is_digit(port.bytes[0]) && port.bytes[0] != '$';
    const char *at = memrchr(url.bytes, '@', has_slash ? url.size : host.size);
    struct slice user = at ? slice_between(url.bytes, at) : empty_slice;
    struct slice secret =
        colon < user.size
            ? slice_after(user, colon + 1)
            : slice_first(user, user.size >= SHORTEST_TOKEN && count_if(user, ascii_is_digit) > 1
                                    ? user.size
                                    : 0);
    if (!value_is_placeholder(secret))
        secrets_add(found, secret);
}

static void find_after_word(struct slice word, struct slice rest, struct secrets *found) {
    enum { SHORTEST_BEARER = 12 };
    if (slice_take(&rest, SLICE("://"))) {
        find_in_url(rest, found);
    } else if (ascii_equal_caseless(word, SLICE("bearer")) && take_blanks(&rest)) {
        struct slice value = bare_value(rest, true);
        if (value.size >= SHORTEST_BEARER && count_if(value, ascii_is_lower) < value.size &&
            !value_is_placeholder(value))
            secrets_add(found, value);
    } else if ((slice_equal(word, SLICE("-u")) || slice_equal(word, SLICE("--user"))) &&
               take_blanks(&rest)) {
        take_quote(&rest);
        struct slice value = bare_value(rest, true);
        struct slice user = take_until(&value, ':');
        /* Docker takes a user and a group so. */
        if (!slice_equal(user, value) && !slice_has(user, '%') &&
            count_if(value, ascii_is_digit) < value.size &&
            !ascii_is_one_of(value.bytes[0], "$/") && !value_is_placeholder(value))
            secrets_add(found, value);
    }
}

static const char *find_key_mark(struct slice text, const char *word) {
    for (const char *mark; (mark = memmem(text.bytes, text.size, word, strlen(word)));) {
        text = slice_between(mark + strlen(word), slice_end(text));
        struct slice label = slice_first(text, scan.nth_byte(slice_first(text, 64), '-', 0));
        if (memmem(label.bytes, label.size, "PRIVATE KEY", strlen("PRIVATE KEY")))
            return mark;
    }
    return NULL;
}

bool private_key_is_open(struct slice text, bool was_open) {
    if (!slice_has(text, 'V'))
        return was_open;
    for (const char *mark; (mark = find_key_mark(text, was_open ? "-----END " : "-----BEGIN "));
         was_open = !was_open)
        text = slice_between(mark + 1, slice_end(text));
    return was_open;
}

static void find_private_keys(struct slice text, struct secrets *found) {
    for (const char *mark; (mark = find_key_mark(text, "-----BEGIN "));) {
        text = slice_between(mark + strlen("-----"), slice_end(text));
        take_until(&text, '-');
        text = slice_after(text, slice_span_of(text, '-'));
        const char *end = find_key_mark(text, "-----END ");
        struct slice body = ascii_trim(slice_between(text.bytes, end ? end : slice_end(text)));
        if (count_if(body, is_alphanumeric) > 1)
            secrets_add(found, body);
        text = slice_between(slice_end(body), slice_end(text));
    }
}

static bool is_base64(char c) {
    return is_alphanumeric(c) || c == '+' || c == '/' || c == '=';
}

void secrets_find_key_body(struct slice text, bool is_whole_line, struct secrets *found) {
    enum { SHORTEST_RUN = 16 };
    for (struct slice rest = text; rest.size > 0; rest = slice_after(rest, 1)) {
        struct slice run = take_while(&rest, is_base64);
        bool is_last = is_whole_line && ascii_trim(slice_first(rest, 3)).size == 0 &&
                       rest.size < 3 && run.size % 4 == 0;
        if (run.size >= SHORTEST_RUN || is_last ||
            (slice_ends(run, SLICE("=")) && run.size % 4 == 0))
            secrets_add(found, run);
    }
}

/* The word that has a sign, or stands just before it. An escape or a percent code is no part of it.
 */
static struct slice word_at_sign(struct slice rest, size_t sign) {
    size_t begin = sign;
    while (begin > 0 && is_in_name(rest.bytes[begin - 1]))
        begin--;
    if (begin > 0 && begin < sign && rest.bytes[begin - 1] == '\\' &&
        ascii_is_one_of(rest.bytes[begin], "nrt"))
        begin++;
    else if (begin > 0 && begin + 2 <= sign && rest.bytes[begin - 1] == '%')
        begin += 2;
    rest = slice_after(rest, begin);
    return take_while(&rest, is_in_name);
}

void secrets_find(struct slice text, struct secrets *found) {
    bool has_key = false;
    for (struct slice rest = text; rest.size > 0;) {
        size_t sign = find_sign(rest);
        if (sign == rest.size)
            break;

        struct slice word = word_at_sign(rest, sign);
        size_t known = found->count;
        has_key |= slice_starts(word, SLICE("KEY"));
        for (size_t at = 0; at < word.size; at++) {
            size_t size = at == 0 || !is_alphanumeric(word.bytes[at - 1])
                              ? token_size(slice_between(word.bytes + at, slice_end(text)))
                              : 0;
            secrets_add(found, (struct slice){word.bytes + at, size});
            at += size;
        }
        const char *next =
            slice_end(word) > rest.bytes + sign ? slice_end(word) : rest.bytes + sign + 1;
        find_after_name(text, word, found);
        find_after_word(word, slice_between(slice_end(word), slice_end(text)), found);
        rest = slice_between(found->count > known ? slice_end(found->each[found->count - 1]) : next,
                             slice_end(text));
    }
    if (has_key)
        find_private_keys(text, found);
}

bool secrets_may_be_in(struct slice text) {
    return find_sign(text) < text.size || slice_has(text, '\033') || slice_has(text, '\\');
}
