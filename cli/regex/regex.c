/* A pattern is compiled twice, for bytes and for UTF-8, since PCRE2's own mode for mixed input
 * stops \S+ at "é" under the JIT. The JIT's entry point validates nothing, so that is done here. */
#include "cli/regex/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "cli/regex/quirks.h"
#include "cli/regex/required.h"
#include "cli/values/utf8.h"
#include "core/base/memory.h"
#include "core/base/scan.h"

enum { FIRST_JIT_STACK = 1 << 20, LARGEST_JIT_STACK = 256 << 20, HEAP_LIMIT_KIB = 256 << 10 };

enum jit { JIT_NONE, JIT_DUE, JIT_DONE };

struct regex_code {
    pcre2_code *compiled; /* NULL if the pattern makes no sense in this mode */
    _Atomic enum jit jit; /* the only part that changes after regex_compile */
};

struct regex {
    struct regex_code bytes, characters;
    bool bytes_suit_ascii;
    bool anchored; /* so it fails sooner than a search for its needles would */
    uint32_t group_count;
    struct slice *group_names;
    struct required required;
};

struct matcher_memory {
    pcre2_match_data *data;
    const PCRE2_SIZE *offsets;
    uint32_t pairs;
    pcre2_match_context *context;
    pcre2_jit_stack *stack;
    size_t stack_size;
    atomic_bool searching;
    struct matcher_memory *next;
};

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static struct matcher_memory *memories;

static void *allocate_apart(size_t size, void *unused) {
    (void)unused;
    return memory_aligned(size);
}

static void free_apart(void *memory, void *unused) {
    (void)unused;
    free(memory);
}

/* Gives PCRE2 whole cache lines. With malloc, the code that every thread reads may share one with
 * the match that one of them writes. The caller frees it, at once if it likes. */
static pcre2_general_context *make_allocator(void) {
    return pcre2_general_context_create(allocate_apart, free_apart, NULL);
}

static void free_code(void *compiled) {
    pcre2_code_free(compiled);
}

static struct regex_code compile_mode(struct slice pattern, uint32_t options, struct arena *arena,
                                      struct regex_error *error) {
    int failure = 0;
    struct regex_code code = {0};
    pcre2_general_context *allocator = make_allocator();
    pcre2_compile_context *context = pcre2_compile_context_create(allocator);
    code.compiled = pcre2_compile((PCRE2_SPTR)pattern.bytes, pattern.size, options, &failure,
                                  &error->offset, context);
    pcre2_compile_context_free(context);
    pcre2_general_context_free(allocator);
    if (!code.compiled) {
        PCRE2_UCHAR message[256];
        pcre2_get_error_message(failure, message, sizeof message);
        error->message = arena_string(arena, slice_of((const char *)message));
        return code;
    }
    arena_defer(arena, free_code, code.compiled);
    code.jit = options & PCRE2_MATCH_INVALID_UTF ? JIT_NONE : JIT_DUE;
    return code;
}

static bool find_members(struct slice atom, struct regex_modes modes, struct byte_set *members) {
    uint32_t options = (modes.caseless ? PCRE2_CASELESS : 0) |
                       (modes.dot_matches_all ? PCRE2_DOTALL : 0) |
                       (modes.by_character ? PCRE2_UTF | PCRE2_UCP : 0);
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)atom.bytes, atom.size, options, &(int){0},
                                     &(PCRE2_SIZE){0}, NULL);
    pcre2_match_data *data = memory_checked(pcre2_match_data_create(1, NULL));
    for (uint8_t byte = 0; code && byte < 0x80; byte++)
        if (pcre2_match(code, &byte, 1, 0, 0, data, NULL) != PCRE2_ERROR_NOMATCH)
            byte_set_add(members, byte);
    bool compiled = code != NULL;
    pcre2_match_data_free(data);
    pcre2_code_free(code);
    return compiled;
}

static void find_required(struct regex *regex, struct slice pattern, uint32_t options,
                          struct arena *arena) {
    struct arena scratch = {0};
    struct regex_modes modes = {options & PCRE2_CASELESS, options & PCRE2_DOTALL,
                                regex->characters.compiled && !regex->bytes_suit_ascii};
    struct syntax syntax = syntax_read(pattern, modes, find_members, &scratch);
    regex->required = required_of(&syntax, arena);
    arena_release(&scratch);
}

/* On first use, as it takes a tenth of a short run, and a plain word is found without it. */
static void compile_jit(struct regex_code *code) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (code->jit == JIT_DUE) {
        size_t size = 0;
        if (pcre2_jit_compile(code->compiled, PCRE2_JIT_COMPLETE) == 0)
            pcre2_pattern_info(code->compiled, PCRE2_INFO_JITSIZE, &size);
        code->jit = size > 0 ? JIT_DONE : JIT_NONE;
    }
    pthread_mutex_unlock(&lock);
}

static void read_groups(struct regex *regex, const pcre2_code *compiled, struct arena *arena) {
    uint32_t names = 0;
    uint32_t entry_size = 0;
    PCRE2_SPTR entry = NULL;
    pcre2_pattern_info(compiled, PCRE2_INFO_CAPTURECOUNT, &regex->group_count);
    pcre2_pattern_info(compiled, PCRE2_INFO_NAMECOUNT, &names);
    pcre2_pattern_info(compiled, PCRE2_INFO_NAMEENTRYSIZE, &entry_size);
    pcre2_pattern_info(compiled, PCRE2_INFO_NAMETABLE, &entry);
    regex->group_names = ARENA_ARRAY(arena, struct slice, regex->group_count + 1);
    for (size_t i = 0; i <= regex->group_count; i++)
        regex->group_names[i] = empty_slice;
    for (; names > 0; names--, entry += entry_size)
        regex->group_names[entry[0] << 8 | entry[1]] =
            arena_copy(arena, slice_of((const char *)entry + 2));
}

static bool compile_modes(struct regex *regex, struct slice pattern, uint32_t options,
                          struct arena *arena, struct regex_error *error) {
    regex->bytes = compile_mode(pattern, options | PCRE2_NEVER_UTF, arena, error);
    if (utf8_is_valid(pattern))
        regex->characters = compile_mode(pattern, options | PCRE2_UTF | PCRE2_UCP, arena, error);
    return regex->bytes.compiled || regex->characters.compiled;
}

/* With its own short cuts off, PCRE2 has to be told where a match can start. Lookaheads alone match
 * no text, and the next match is then one character on, at `\G.`. NULL if it may start anywhere. */
static const char *places_to_try(const struct regex *regex, struct slice pattern,
                                 uint32_t options) {
    if (!(options & PCRE2_NO_START_OPTIMIZE) || options & PCRE2_EXTENDED)
        return NULL;
    if (quirks_starts_with_any_run(pattern))
        return options & PCRE2_DOTALL ? "\\G" : "(?:\\G|(?<=\\n))";
    return regex->required.looks_along_line ? "(?:\\G|(?<=\\n|\\G.))" : NULL;
}

static struct slice with_prefix(const char *prefix, struct slice pattern, struct arena *arena) {
    char *bytes = arena_allocate(arena, strlen(prefix) + pattern.size);
    return slice_between(
        bytes, mempcpy(mempcpy(bytes, prefix, strlen(prefix)), pattern.bytes, pattern.size));
}

const struct regex *regex_compile(struct slice pattern, struct slice flags, struct arena *arena,
                                  struct regex_error *error) {
    uint32_t options =
        (slice_has(flags, 'i') ? PCRE2_CASELESS : 0) |
        (slice_has(flags, 'm') ? PCRE2_MULTILINE : 0) | (slice_has(flags, 's') ? PCRE2_DOTALL : 0) |
        (slice_has(flags, 'x') ? PCRE2_EXTENDED : 0) |
        (quirks_start_may_miss(pattern, PCRE2_MINOR) ? PCRE2_NO_START_OPTIMIZE : 0) |
        (quirks_has_atomic_group(pattern) ? PCRE2_NO_AUTO_POSSESS : 0) | PCRE2_NEVER_BACKSLASH_C;
    struct regex *regex = ARENA_NEW(arena, struct regex);
    pattern = quirks_mend_caseless_classes(pattern, options & PCRE2_CASELESS, arena);
    if (!compile_modes(regex, pattern, options, arena, error))
        return NULL;
    /* By byte, "é?" would require half of the é. */
    regex->bytes_suit_ascii = regex->bytes.compiled && utf8_length(pattern) == pattern.size &&
                              !quirks_has_caseless_class(pattern, options & PCRE2_CASELESS);
    read_groups(regex, regex->bytes.compiled ? regex->bytes.compiled : regex->characters.compiled,
                arena);
    regex->anchored = slice_starts(pattern, SLICE("^")) && !(options & PCRE2_MULTILINE) &&
                      !slice_has(pattern, '|') && !slice_has(pattern, '*') &&
                      !slice_has(pattern, '+');
    if (!(options & PCRE2_EXTENDED) && !quirks_has_verb(pattern))
        find_required(regex, pattern, options, arena);
    const char *places = places_to_try(regex, pattern, options);
    if (places &&
        !compile_modes(regex, with_prefix(places, pattern, arena), options, arena, error)) {
        error->offset = 0;
        return NULL;
    }
    /* \x{100} has no meaning by byte. The interpreter alone is right about broken UTF-8. That stops
     * `.*`, so a match may start anywhere. */
    if (!regex->bytes.compiled)
        regex->bytes = compile_mode(
            pattern, options | PCRE2_UTF | PCRE2_UCP | PCRE2_MATCH_INVALID_UTF, arena, error);
    return regex;
}

struct needle_choices regex_needles(const struct regex *regex) {
    return regex->required.choices;
}

size_t regex_group_count(const struct regex *regex) {
    return regex->group_count;
}

struct slice regex_group_name(const struct regex *regex, size_t group) {
    return regex->group_names[group];
}

bool matchers_are_searching(void) {
    bool any = false;
    pthread_mutex_lock(&list_lock);
    for (const struct matcher_memory *memory = memories; memory; memory = memory->next)
        any |= memory->searching;
    pthread_mutex_unlock(&list_lock);
    return any;
}

void matcher_release(struct matcher *matcher) {
    if (matcher->memory) {
        pthread_mutex_lock(&list_lock);
        struct matcher_memory **link = &memories;
        while (*link != matcher->memory)
            link = &(*link)->next;
        *link = matcher->memory->next;
        pthread_mutex_unlock(&list_lock);
        pcre2_match_data_free(matcher->memory->data);
        pcre2_match_context_free(matcher->memory->context);
        pcre2_jit_stack_free(matcher->memory->stack);
    }
    free(matcher->memory);
    *matcher = (struct matcher){0};
}

static void make_room(struct matcher *matcher, uint32_t pairs) {
    pcre2_general_context *allocator = make_allocator();
    if (!matcher->memory) {
        matcher->memory = memory_aligned(sizeof *matcher->memory);
        *matcher->memory =
            (struct matcher_memory){.context = pcre2_match_context_create(allocator)};
        pcre2_set_heap_limit(matcher->memory->context, HEAP_LIMIT_KIB);
        pthread_mutex_lock(&list_lock);
        matcher->memory->next = memories;
        memories = matcher->memory;
        pthread_mutex_unlock(&list_lock);
    }
    struct matcher_memory *memory = matcher->memory;
    pcre2_match_data_free(memory->data);
    memory->data = pcre2_match_data_create(pairs, allocator);
    pcre2_general_context_free(allocator);
    memory->offsets = pcre2_get_ovector_pointer(memory->data);
    memory->pairs = pairs;
}

/* The JIT's default of 32 KiB is too little for a quoted string of a few thousand bytes. */
static bool grow_stack(struct matcher_memory *memory) {
    if (memory->stack_size == LARGEST_JIT_STACK)
        return false;
    memory->stack_size = memory->stack_size ? 16 * memory->stack_size : FIRST_JIT_STACK;
    pcre2_jit_stack_free(memory->stack);
    memory->stack =
        memory_checked(pcre2_jit_stack_create(FIRST_JIT_STACK, memory->stack_size, NULL));
    pcre2_jit_stack_assign(memory->context, NULL, memory->stack);
    return true;
}

/* `is_likely` if the subject has been seen to hold the rarest of what a match must. */
static void start(struct matcher *matcher, const struct regex *regex, struct slice subject,
                  bool ascii, bool is_likely) {
    matcher->regex = regex;
    matcher->subject = subject;
    matcher->after_empty = false;
    if (!regex->anchored && !is_likely && !required_allows(&regex->required, subject, ascii)) {
        matcher->next = SIZE_MAX;
        return;
    }
    matcher->next = 0;
    bool by_character =
        regex->characters.compiled && (ascii ? !regex->bytes_suit_ascii : utf8_is_valid(subject));
    matcher->code = by_character ? &regex->characters : &regex->bytes;
    if (!matcher->memory || matcher->memory->pairs <= regex->group_count)
        make_room(matcher, regex->group_count + 1);
}

void matcher_start(struct matcher *matcher, const struct regex *regex, struct slice subject) {
    /* Text that is searched for its matches mostly has one, so only a long one is looked at first.
     */
    enum { SLOW_TO_FAIL = 512 };
    start(matcher, regex, subject, scan.is_ascii(subject), false);
    if (subject.size > SLOW_TO_FAIL && !required_parts_are_in(&regex->required, subject))
        matcher->next = SIZE_MAX;
}

static int search(const struct matcher *matcher) {
    const struct matcher_memory *memory = matcher->memory;
    PCRE2_SPTR subject = (PCRE2_SPTR)matcher->subject.bytes;
    uint32_t options = matcher->after_empty ? PCRE2_NOTEMPTY_ATSTART : 0;
    if (matcher->code == &matcher->regex->characters)
        options |= PCRE2_NO_UTF_CHECK;
    if (matcher->code->jit == JIT_DUE)
        compile_jit((struct regex_code *)matcher->code);
    return (matcher->code->jit == JIT_DONE ? pcre2_jit_match : pcre2_match)(
        matcher->code->compiled, subject, matcher->subject.size, matcher->next, options,
        memory->data, memory->context);
}

bool matcher_next(struct matcher *matcher) {
    if (matcher->next > matcher->subject.size)
        return false;
    atomic_store_explicit(&matcher->memory->searching, true, memory_order_relaxed);
    int result = search(matcher);
    while (result == PCRE2_ERROR_JIT_STACKLIMIT && grow_stack(matcher->memory))
        result = search(matcher);
    atomic_store_explicit(&matcher->memory->searching, false, memory_order_relaxed);
    if (result < 0) {
        matcher->exhausted |= result != PCRE2_ERROR_NOMATCH;
        matcher->next = SIZE_MAX;
        return false;
    }
    matcher->next = matcher->memory->offsets[1];
    matcher->after_empty = matcher->memory->offsets[0] >= matcher->next;
    return true;
}

bool matcher_test(struct matcher *matcher, const struct regex *regex, struct slice subject) {
    const struct required *required = &regex->required;
    bool ascii = required->choices.exact || scan.is_ascii(subject);
    if (ascii && required->is_sufficient)
        return required_allows(required, subject, true);
    if (!regex->anchored && !required_parts_are_in(required, subject))
        return false;
    start(matcher, regex, subject, ascii, required->are_in_order && !required->dictionary);
    /* PCRE2 would try each place in turn, and much more slowly. */
    if (ascii && required->starts && matcher->next == 0 && !regex->anchored) {
        size_t first = scan.find(subject, required->starts);
        matcher->next = first < subject.size ? first : SIZE_MAX;
    }
    return matcher_next(matcher);
}

bool matcher_group(const struct matcher *matcher, size_t group, struct slice *text) {
    const PCRE2_SIZE *pair = matcher->memory->offsets + 2 * group;
    if (pair[0] == PCRE2_UNSET)
        return false;
    *text = slice_after(slice_first(matcher->subject, pair[1]), pair[0]);
    return true;
}
