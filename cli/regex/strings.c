/* Whenever a set would grow past a limit, its strings are left open instead. That says less, and is
 * never wrong. */
#include "cli/regex/strings.h"

enum { LONGEST_STRING = 256, MOST_STEPS = 1 << 18, MOST_OPTIONAL = 3 };

/* Strings of this size are worth a search, and are not multiplied past a handful. */
enum { USEFUL_SIZE = 3, HANDFUL = 16 };

static size_t size_of(struct string string) {
    return string.trail ? string.trail->size : 0;
}

static void add(struct expansion *expansion, struct strings *strings, struct string string) {
    expansion->steps++;
    ARENA_PUSH(expansion->arena, strings->each, strings->count, string);
}

struct strings strings_start(struct expansion *expansion) {
    struct strings start = {0};
    add(expansion, &start, (struct string){0});
    return start;
}

void strings_add_all(struct expansion *expansion, struct strings *all, struct strings more) {
    for (size_t i = 0; i < more.count; i++)
        add(expansion, all, more.each[i]);
    all->wide = (uint8_t)size_max(all->wide, more.wide);
    all->asserts |= more.asserts;
}

size_t strings_count_open(struct strings strings) {
    size_t count = 0;
    for (size_t i = 0; i < strings.count; i++)
        count += strings.each[i].open;
    return count;
}

bool strings_equal(struct strings a, struct strings b) {
    for (size_t i = 0; a.count == b.count && i < a.count; i++) {
        const struct trail *left = a.each[i].trail;
        const struct trail *right = b.each[i].trail;
        for (; left && right && left->byte == right->byte; right = right->before)
            left = left->before;
        if (left || right)
            return false;
    }
    return a.count == b.count;
}

static struct strings those(struct expansion *expansion, struct strings strings, bool open) {
    struct strings some = {.wide = strings.wide, .asserts = strings.asserts};
    for (size_t i = 0; i < strings.count; i++)
        if (strings.each[i].open == open)
            add(expansion, &some, strings.each[i]);
    return some;
}

static struct strings left_open(struct expansion *expansion, struct strings strings) {
    struct strings open = {0};
    strings_add_all(expansion, &open, strings);
    for (size_t i = 0; i < open.count; i++)
        open.each[i].open = true;
    return open;
}

static struct strings append_byte(struct expansion *expansion, struct strings strings,
                                  const struct term *byte) {
    if (byte->wide && !expansion->allows_wide)
        return left_open(expansion, strings);
    struct strings longer = {.wide = (uint8_t)size_max(strings.wide, byte->wide),
                             .asserts = strings.asserts};
    for (size_t i = 0; i < strings.count; i++) {
        struct string string = strings.each[i];
        string.open |= size_of(string) == LONGEST_STRING;
        if (!string.open) {
            struct trail *trail = ARENA_NEW(expansion->arena, struct trail);
            *trail = (struct trail){string.trail, byte, size_of(string) + 1};
            string.trail = trail;
        }
        add(expansion, &longer, string);
    }
    return longer;
}

size_t strings_shortest(struct strings strings) {
    size_t shortest = SIZE_MAX;
    for (size_t i = 0; i < strings.count; i++)
        shortest = size_min(shortest, size_of(strings.each[i]));
    return shortest;
}

static size_t room_for(const struct expansion *expansion, struct strings strings) {
    return strings.count == 1 || strings_shortest(strings) < USEFUL_SIZE
               ? expansion->most
               : size_max(strings.count, HANDFUL);
}

static struct strings branch(struct expansion *expansion, struct strings strings,
                             const struct term *choice) {
    size_t room = room_for(expansion, strings);
    struct strings all = those(expansion, strings, true);
    struct strings closed = those(expansion, strings, false);
    for (size_t i = 0; i < choice->count && all.count <= room; i++)
        strings_add_all(expansion, &all, strings_extend(expansion, closed, &choice->parts[i]));
    return all.count <= room ? all : left_open(expansion, strings);
}

static struct strings repeat(struct expansion *expansion, struct strings strings,
                             const struct term *term) {
    if (term->least > LONGEST_STRING)
        return left_open(expansion, strings);
    for (size_t i = 0; i < term->least; i++)
        strings = strings_extend(expansion, strings, term->parts);
    /* Of many rounds, one more is only worth telling apart where no more than ^ is known. */
    bool is_long = term->most - term->least > MOST_OPTIONAL;
    if (is_long && !(expansion->from_line_start && strings_shortest(strings) == 1))
        return left_open(expansion, strings);
    struct strings all = {0};
    strings_add_all(expansion, &all, strings);
    struct strings more = strings;
    for (size_t i = 0; i < (is_long ? 1 : term->most - term->least); i++) {
        more = strings_extend(expansion, those(expansion, more, false), term->parts);
        strings_add_all(expansion, &all, is_long ? left_open(expansion, more) : more);
    }
    return all.count <= room_for(expansion, strings) ? all : left_open(expansion, strings);
}

struct strings strings_extend(struct expansion *expansion, struct strings strings,
                              const struct term *term) {
    if (strings_count_open(strings) == strings.count)
        return strings;
    switch (++expansion->steps > MOST_STEPS ? TERM_UNKNOWN : term->kind) {
    case TERM_BYTE:
        return append_byte(expansion, strings, term);
    case TERM_SEQUENCE:
        for (size_t i = 0; i < term->count; i++)
            strings = strings_extend(expansion, strings, &term->parts[i]);
        return strings;
    case TERM_CHOICE:
        return branch(expansion, strings, term);
    case TERM_REPEAT:
        return repeat(expansion, strings, term);
    case TERM_ASSERTION:
        strings.asserts = true;
        return strings;
    default:
        return left_open(expansion, strings);
    }
}

/* A log uses about two dozen bytes often. Past some size all strings are rare, and then it is
 * better to have few. */
double strings_likelihood(struct strings strings) {
    const double common_bytes = 24;
    const double rare_enough = 1e-9;
    double sum = 0;
    for (size_t i = 0; i < strings.count; i++) {
        double product = 1;
        for (const struct trail *at = strings.each[i].trail; at; at = at->before) {
            double share = (double)byte_set_count(&at->byte->set) / common_bytes;
            product *= share < 1 ? share : 1;
        }
        sum += product + rare_enough;
    }
    return sum;
}
