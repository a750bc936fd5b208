/* What is known of particular producers. A new one is a row here, and a sample in
 * tests/data/producers. In a layout a space is a run of blanks, and:
 *
 *     %t  a time               %l  a word that is plainly a level     %n  digits
 *     %k  klog's time          %U  likewise, in capitals              %w  some of a word
 *     %s  an HTTP status       %L  any word for a level               %a  any text
 *     %r  Redis's mark         %C  a capital that stands for one      %m  the message starts here
 *     %u  a user's name or id  %T  a time that starts with its year
 *   %E  it is an error  %F  it is fatal                  %$  the line ends
 */
#include "cli/logs/exceptions.h"
#include "cli/logs/header.h"
#include "cli/logs/levels.h"
#include "cli/values/cursor.h"
#include "core/base/glance.h"
#include "core/base/once.h"
#include "core/base/scan.h"
#include <assert.h>

/* For TCP it has three timers, and the number after them is no status. */
static const char haproxy_http[] = "%m%w:%n [%t] %w %w/%w %w/%w/%w/%w/%w %s ";

static const char *const at_start[] = {
    "%C%k %n %w] ",                          /* klog, glog */
    "%n:%w %t %r ",                          /* Redis */
    "%C, [%t #%n] %L -- %a: ",               /* Ruby's Logger, Rails */
    "%mStarted %w \"%a\" for %w at %t",      /* Rails */
    "%mCompleted %s %a in %n",               /* Rails */
    "[%w] %mStarted %w \"%a\" for %w at %t", /* Rails, with a request's id */
    "[%w] %mCompleted %s %a in %n",          /* likewise */
    "%w %T %w/%w %w:%n %w %w %w %w %m%s ",   /* AWS's application load balancer */
    "%w %T app/%w %w:%n %w %w %w %w %m- ",   /* likewise, with no answer */
    "tls %n.%n %t %mnet/",                   /* AWS's network load balancer */
    "%n [%a] %U %w - ",                      /* log4j's BasicConfigurator */
    "%n:%nAM %U ",                           /* zerolog on a terminal */
    "%n:%nPM %U ",                           /* likewise */
    "[%U %w] ",                              /* env_logger, with no times */
    "%m# Time: %t",                          /* MySQL's slow queries */
    "%m[ %t %n:%a %C/%a]",                   /* logcat, long */
    haproxy_http,                            /* on standard output */
    "%C/%a( %n): ",                          /* logcat, brief */
    "%C/%a(%n): ",                           /* likewise */
    "%U[%t] ",                               /* logrus on a terminal */
    "%U[%n] ",                               /* likewise */
    "%U:%w:",                                /* Python's logging */
    "%n:%n:%n.%n %n 0x%w %U %m",             /* GStreamer */
    "%n %t %n %C ",                          /* after a thread's number */
    "####<%t> <%L> ",                        /* WebLogic */
    NULL,
};

static const char *const after_time[] = {
    " %n %n %C %a: ",                         /* logcat */
    " %n %n %C %a:",                          /* likewise */
    " %u %n %n %C %a: ",                      /* logcat, with users */
    " %n-%n/%w %C/%a: ",                      /* Android Studio */
    " %C/%a): ",                              /* logcat, with times */
    " %C %w [%a] ",                           /* MongoDB before 4.4 */
    " %n [%L] [%w] [%w] ",                    /* MySQL 8 */
    " %n [%L] ",                              /* MySQL 5, MariaDB */
    " [%L] [Entrypoint]: ",                   /* MySQL's and MariaDB's images */
    ",%a.%w,%n,%a,%n,%L,%w,",                 /* PostgreSQL's csvlog */
    " %U+%n ",                                /* slog, between two levels */
    ":%U:%w:",                                /* Python's logging */
    ":%U:",                                   /* likewise */
    " [%n] %w %w %L: %m",                     /* PostgreSQL, with a user and a database */
    " [%n]: [%n-%n] %w %L: %m",               /* likewise, as pgBadger wants it */
    ": %U/%w] ",                              /* Celery */
    " %m##[%L]",                              /* a CI runner's tag */
    " %m%w:%n: %l: ",                         /* a compiler's, in a CI runner's log */
    " %m\"%w %w %w\" %s ",                    /* Envoy */
    " %w %w:%n %w %w %w %w %m%s %w %n %n \"", /* AWS's classic load balancer */
    NULL,
};

static const char *const in_syslog[] = {haproxy_http, NULL};

static const char *const as_tag[] = {
    "[%l]",         "[%l ]",         "[ %l]",    "[ %l ]",         "<%l>",
    "%l:",          "%U ",           "%C: ",     /* apt */
    "nginx: [%l] ",                              /* before it has a log */
    "%L: %w[%n]",                                /* .NET */
    "%l[%w]:",                                   /* rustc */
    "%l error:",    "%w: %l error:", "%w: %l:",  /* compilers */
    "%w:%n: %L: ",  "%w): %l %w:",               /* gcc's notes; tsc, MSBuild */
    "##[%L]",       "::%l::",        "::%l %w=", /* CI runners */
    "npm %l ",      "npm %l! ",      "PHP %l: ", "PHP %l error: ", NULL,
};

/* What test runners, build tools and runtimes print with no header. The first row that fits
 * decides, and one with no level says that the line has none. */
static const char *const as_failure[] = {
    "fatal: false",
    "fatal: true",
    "error: false",
    "error: true",
    "error: null",
    "error: 0%$", /* settings */
    "not ok %a# TODO",
    "not ok %a# SKIP",
    "not ok %E", /* TAP */
    "Bail out!%E",
    "FAILED %E",
    "FAILED:%E",
    "E  %E",
    "=%a FAILURES =%E",
    "=%a ERRORS =%E",
    "=%a %n failed%E", /* pytest, ninja */
    "FAIL:%E",
    "FAIL %E",
    "--- FAIL: %E", /* unittest, jest, go test */
    "panic: %F",
    "fatal error: %F", /* Go */
    "test %a... FAILED%E",
    "test result: FAILED%E",
    "failures:%$%E",
    "thread '%a panicked at%E", /* cargo */
    "\u25cf Console",
    "\u25cf %E",
    "\u2715 %E",
    "Tests: %n failed%E",
    "%n failing%$%E", /* jest, mocha */
    "%n:%n error %E", /* ESLint */
    "ELIFECYCLE %E",
    "ERR_PNPM_%E", /* pnpm */
    "Tests run: %a<<< %E",
    "Failed tests:%E",
    "Tests in error:%E",
    "BUILD FAILED%E",
    "BUILD FAILURE%E",
    "FAILURE: %E",
    "Execution failed for task%E", /* Maven, Gradle */
    "Failures:%$%E",
    "Failure/Error:%E",
    "rspec ./%E", /* RSpec */
    "make: ***%a(ignored)",
    "make[%n]: [%a(ignored)",
    "make: *** %E",
    "make[%n]: *** %E",
    "gmake: *** %E",
    "gmake[%n]: *** %E",
    "CMake Error%E",
    "ninja: build stopped%E",
    "Traceback (most recent call last):%E",
    "Exception in thread %E",
    "Unhandled exception. %F",
    "Uncaught %E",
    "terminate called %F",
    "==%n==ERROR: %E", /* sanitizers */
    "Segmentation fault%F",
    "Bus error%F",
    "Illegal instruction%F",
    "Aborted%$%F",
    "Killed%$%F",
    "error Command failed%E", /* Yarn */
    "Failed asserting that %E",
    "FAILURES!%E", /* PHPUnit */
    "** (%wError)%E",
    "Assertion with %a failed%E", /* Elixir */
    "[info] %a*** FAILED ***%E",  /* ScalaTest */
    "# Failed test %E",
    "Result: FAIL%E", /* Perl */
    "** %w FAILED **%E",
    "\u274c %E", /* xcodebuild, xcpretty */
    "Failed! %a Failed: %E",
    "Build FAILED.%E",       /* dotnet */
    "%w.go:%n:%n: %E",       /* go build, go vet */
    "%w:%n:%n - error TS%E", /* tsc on a terminal */
    "%w.py:%n: %wError%$%E", /* pytest */
    NULL,
};

/* How a CI runner says that a step has failed. These are failures too. */
static const char *const as_exit[] = {
    "##[error]Process completed with exit code%E", /* GitHub */
    "##[error]The process %a failed with exit code%E",
    "##[error]The operation was canceled%E",
    "ERROR: Job failed%E",              /* GitLab */
    "The command \"%a\" exited with 0", /* Travis */
    "The command \"%a\" exited with %n%E",
    "The command \"%a\" failed and exited%E",
    "No output has been received in the last%E",
    "The job exceeded the maximum%E",
    "Build step '%a marked build as failure%E", /* Jenkins */
    "ERROR: script returned exit code%E",
    "Exited with code exit status %n%E", /* CircleCI */
    NULL,
};

static const char *const failure_phrases[] = {
    ": undefined reference to ",
    "ld: cannot find ",
    "(core dumped)",
    ": command not found",
    "<<< FAILURE!",
    "<<< ERROR!",
    " Segmentation fault",
    "Undefined symbols for ",
    ": error while loading shared libraries: ",
};

/* The lines of a trace that are not indented. */
static const char *const in_trace[] = {
    "Caused by:",
    "During handling of the above",
    "The above exception was",
    "--- End of ",
    "Stack backtrace:",
    "stack backtrace:",
    "note: run with ",
    "goroutine %n [",
    "created by ",
    "[signal SIG",
    "main.%w(",
    "runtime.%w(",
    "testing.%w(",
    "panic({",
    "%n |",
    "...%$",
    NULL,
};

enum { LONGEST_PART = 2048 }; /* that %w or %a takes */

struct match {
    enum date_order order;
    struct header header;
};

static bool take_level(struct slice *text, char code, struct header *header) {
    struct slice word =
        code == 'C' ? slice_first(*text, 1) : slice_first(*text, count_while(*text, ascii_is_word));
    *text = slice_after(*text, word.size);
    header->written_level = word;
    header->level = level_of_word(word);
    if (code == 'C')
        return header->level && ascii_is_one_of(word.bytes[0], "VDIWEFA");
    return code == 'L' ? header->level && word.size > 1
                       : level_word_is_plain(word) &&
                             (code == 'l' || count_while(word, ascii_is_upper) == word.size);
}

static bool take_redis_mark(struct slice *text, struct header *header) {
    char mark = byte_at(*text, 0);
    header->written_level = slice_first(*text, 1);
    header->level = mark == '#' ? LEVEL_WARN : mark == '*' ? LEVEL_NOTICE : LEVEL_DEBUG;
    return take_one_of(text, ".-*#");
}

/* 0314 10:00:04.000000, with or without a year in front. */
static bool take_klog_time(struct slice *text, struct header *header) {
    struct civil *civil = &header->time.civil;
    civil->year = NO_YEAR;
    if (starts_in_form(*text, "99999999 "))
        take_number(text, 4, 4, &civil->year);
    if (!starts_in_form(*text, "9999 99:99:99"))
        return false;
    take_number(text, 2, 2, &civil->month);
    take_number(text, 2, 2, &civil->day);
    take_blanks(text);
    header->fit = time_take_clock(text, &header->time);
    return true;
}

static bool take_time(struct slice *text, char code, struct match *match) {
    struct header *header = &match->header;
    const char *begin = text->bytes;
    bool taken =
        code == 'k' ? take_klog_time(text, header)
                    : (header->fit = time_take(text, match->order, &header->time)) != TIME_ABSENT &&
                          header->time.has_clock;
    header->written_time = slice_between(begin, text->bytes);
    return taken;
}

static bool take_code(struct slice *text, char code, struct match *match) {
    int status = 0;
    switch (code) {
    case 'T':
        return starts_in_form(*text, "9999") && take_time(text, code, match);
    case 't':
    case 'k':
        return take_time(text, code, match);
    case 'n':
        return take_while(text, ascii_is_digit).size > 0;
    case 'u':
        return !ascii_is_upper(byte_at(*text, 0)) && take_while(text, ascii_is_word).size > 0;
    case 's':
        return take_number(text, 3, 3, &status) &&
               (match->header.level = level_of_number(SCALE_STATUS, status));
    case 'E':
    case 'F':
        match->header.level = code == 'E' ? LEVEL_ERROR : LEVEL_FATAL;
        return true;
    case '$':
        return ascii_trim(*text).size == 0;
    case 'r':
        return take_redis_mark(text, &match->header);
    case 'm':
        match->header.rest = *text;
        return true;
    default:
        return take_level(text, code, &match->header);
    }
}

static bool fits(struct slice text, const char *layout, struct match *match, unsigned *tries);

/* How many bytes, up to a glance, are neither `byte` nor one that may end a word. */
ALWAYS_INLINE size_t count_dull(const char *bytes, char byte, bool in_word) {
    glance seen = glance_at(bytes);
    return glance_until((glance_test)((seen == (unsigned char)byte) |
                                      (seen <= (unsigned char)(in_word ? ' ' : '\n'))));
}

/* Takes as little as lets the rest of the layout fit. */
static bool fits_after_any(struct slice text, bool in_word, const char *layout, struct match *match,
                           unsigned *tries) {
    size_t most = size_min(text.size, LONGEST_PART);
    for (size_t size = 0; *tries > 0 && size < most; size++) {
        size = size_min(size + count_dull(text.bytes + size, *layout, in_word), most - 1);
        char c = text.bytes[size];
        if (c == *layout && (size > 0 || !in_word) && --*tries > 0 &&
            fits(slice_after(text, size), layout, match, tries))
            return true;
        if (c == '\n' || (in_word && is_space_or_tab(c)))
            break;
    }
    return false;
}

static bool fits(struct slice text, const char *layout, struct match *match, unsigned *tries) {
    for (; *layout; layout++) {
        bool taken = false;
        if (layout[0] == ' ' && layout[1] == ' ')
            taken = take_char(&text, ' ');
        else if (*layout == ' ')
            taken = (layout[1] ? take_blanks(&text) : take_one_of(&text, " \t")) ||
                    (!layout[1] && text.size == 0);
        else if (*layout != '%')
            taken = take_char(&text, *layout);
        else if (*++layout == 'w' || *layout == 'a')
            return fits_after_any(text, *layout == 'w', layout + 1, match, tries);
        else
            taken = take_code(&text, *layout, match);
        if (!taken)
            return false;
    }
    if (!match->header.rest.bytes)
        match->header.rest = text;
    return true;
}

/* Most layouts can be ruled out by their first two bytes, or by the two that must follow the start
 * of the first word. So each table has indexes from a byte to the set of its layouts that allow it.
 * Those that start with blanks are indexed by what follows the blanks, and the others of their
 * table are not tried on a text that starts so. */
typedef unsigned __int128 layout_set;

enum { MOST_LISTS = 3 };

static const char *const *const tables[][MOST_LISTS] = {
    [AT_START] = {at_start},     [AT_TIMELESS_START] = {at_start},
    [AFTER_TIME] = {after_time}, [IN_SYSLOG] = {in_syslog},
    [AS_TAG] = {as_tag},         [AS_FAILURE_OR_TAG] = {as_failure, as_tag, as_exit},
    [IN_TRACE] = {in_trace},     [AS_EXIT] = {as_exit}};

#define WORD_ENDS " :.)" /* that the index knows */

enum {
    MOST_LAYOUTS = 128, /* a set has a bit for each */
    INDEX_SIZE = 128,   /* bytes past ASCII share the place of DEL */
};

static struct layout_index {
    layout_set after_blanks, by_word, by_level, by_number, by_capital; /* those that start so */
    layout_set by_first[INDEX_SIZE], by_second[INDEX_SIZE];
    layout_set by_word_end[INDEX_SIZE], by_next[INDEX_SIZE]; /* of those that start with a word */
    layout_set by_code_end[INDEX_SIZE];                      /* with a level or a number */
    const char *rows[MOST_LAYOUTS];
} indexes[COUNT_OF(tables)];

static struct needles phrase_needles;

static size_t index_of(char byte) {
    return size_min((unsigned char)byte, INDEX_SIZE - 1);
}

static bool code_allows(char code, char first) {
    return ascii_is_one_of(code, "nT") ? ascii_is_digit(first)
                                       : !ascii_is_one_of(code, "CU") || ascii_is_upper(first);
}

static void index_first_byte(layout_set *index, const char *layout, layout_set member) {
    if (layout[0] != '%')
        index[index_of(layout[0])] |= member;
    for (size_t byte = 0; layout[0] == '%' && byte < INDEX_SIZE; byte++)
        index[byte] |= code_allows(layout[1], (char)byte) ? member : 0;
}

static void index_layout(struct layout_index *index, const char *layout, layout_set member) {
    index->after_blanks |= *layout == ' ' ? member : 0;
    layout += *layout == ' ';
    layout += layout[0] == '%' && layout[1] == 'm' ? 2 : 0;
    bool is_second_known = layout[0] != '%' && layout[1] != ' ';
    index_first_byte(index->by_second, is_second_known ? layout + 1 : "%a", member);
    if (layout[0] == '%' && layout[1] == 'C')
        index->by_capital |= member;
    if (layout[0] == '%' && ascii_is_one_of(layout[1], "lLUn")) {
        *(layout[1] == 'n' ? &index->by_number : &index->by_level) |= member;
        /* A blank at a layout's end also stands for the line's end, which reads as NUL. */
        index->by_code_end[index_of(layout[2])] |= member;
        index->by_code_end['\t'] |= member;
        index->by_code_end['\0'] |= member;
        assert(layout[2] != '%');
    }
    if (layout[0] != '%' || layout[1] != 'w' || !ascii_is_one_of(layout[2], WORD_ENDS)) {
        index_first_byte(index->by_first, layout, member);
        return;
    }
    assert(layout[3] && layout[4]);
    index->by_word |= member;
    index->by_word_end[index_of(layout[2])] |= member;
    index_first_byte(index->by_next, layout + 3, member);
    /* One blank in a layout stands for any. */
    index->by_next['\t'] |= member;
    index->by_next[' '] |= layout[2] == ' ' ? member : 0;
}

static bool has_time(const char *layout) {
    return strstr(layout, "%t") || strstr(layout, "%T") || strstr(layout, "%k");
}

static void make_index(enum layout_place place) {
    static_assert(COUNT_OF(as_failure) + COUNT_OF(as_tag) + COUNT_OF(as_exit) <= MOST_LAYOUTS,
                  "the longest table");
    struct layout_index *index = &indexes[place];
    size_t count = 0;
    for (size_t list = 0; list < MOST_LISTS && tables[place][list]; list++) {
        for (const char *const *row = tables[place][list]; *row; row++) {
            if (place == AT_TIMELESS_START && has_time(*row))
                continue;
            index_layout(index, *row, (layout_set)1 << count);
            index->rows[count++] = *row;
        }
    }
}

static void make_indexes(void) {
    for (enum layout_place place = 0; place < COUNT_OF(tables); place++)
        make_index(place);
    for (size_t i = 0; i < COUNT_OF(failure_phrases); i++)
        phrase_needles.each[phrase_needles.count++] = needle_of(slice_of(failure_phrases[i]));
    needles_prepare(&phrase_needles);
}

static layout_set allowed_by_word(const struct layout_index *index, struct slice text) {
    layout_set allowed = 0;
    for (size_t start = 1; start < size_min(text.size, LONGEST_PART); start += GLANCE) {
        uint32_t marks = glance_bits(glance_among(glance_at(text.bytes + start), WORD_ENDS));
        for (; marks; marks &= marks - 1) {
            size_t at = start + (size_t)__builtin_ctz(marks);
            if (at + 1 >= text.size)
                return allowed;
            allowed |= index->by_word_end[index_of(text.bytes[at])] &
                       index->by_next[index_of(text.bytes[at + 1])];
            if (text.bytes[at] == ' ')
                return allowed;
        }
    }
    return allowed;
}

ALWAYS_INLINE layout_set allowed_by(const struct layout_index *index, struct slice text) {
    layout_set allowed = index->by_first[index_of(byte_at(text, 0))];
    allowed &= index->by_second[index_of(byte_at(text, 1))];
    if (index->by_word && byte_at(text, 0) != ' ')
        allowed |= allowed_by_word(index, text);
    if (ascii_is_letter(byte_at(text, 1)))
        allowed &= ~index->by_capital;
    if (allowed & index->by_number) {
        size_t digits = count_while(text, ascii_is_digit);
        allowed &= ~index->by_number | index->by_code_end[index_of(byte_at(text, digits))];
    }
    if (allowed & index->by_level) {
        struct slice word = take_while(&text, ascii_is_word);
        allowed &= ~index->by_level |
                   (level_of_word(word) ? index->by_code_end[index_of(byte_at(text, 0))] : 0);
    }
    return allowed;
}

ALWAYS_INLINE layout_set candidates(enum layout_place place, struct slice text) {
    static struct once once = ONCE_INIT;
    once_run(&once, make_indexes);
    const struct layout_index *index = &indexes[place];
    bool is_after_blanks = index->after_blanks && take_blanks(&text);
    if (!(index->by_first[index_of(byte_at(text, 0))] | index->by_word))
        return 0;
    return allowed_by(index, text) & (is_after_blanks ? index->after_blanks : ~index->after_blanks);
}

bool layout_may_fit(struct slice text, enum layout_place place) {
    return candidates(place, text) != 0;
}

__attribute__((noinline)) static bool try_layouts(struct slice text, enum layout_place place,
                                                  layout_set left, enum date_order order,
                                                  struct header *header) {
    enum { MOST_TRIES = 64 };
    for (; left; left &= left - 1) {
        int row = (uint64_t)left ? __builtin_ctzll((uint64_t)left)
                                 : 64 + __builtin_ctzll((uint64_t)(left >> 64));
        struct match match = {order};
        if (fits(text, indexes[place].rows[row], &match, &(unsigned){MOST_TRIES})) {
            *header = match.header;
            return true;
        }
    }
    return false;
}

bool header_by_layout(struct slice text, enum layout_place place, enum date_order order,
                      struct header *header) {
    layout_set allowed = candidates(place, text);
    return allowed && try_layouts(text, place, allowed, order, header);
}

/* An exception that nothing caught opens its line, and xUnit, Gradle and pytest end theirs with the
 * verdict. */
bool failure_is_named_in(struct slice text) {
    text = ascii_trim(take_until(&text, '\n'));
    struct slice type = exception_leading(text);
    if ((type.size > 0 && !slice_has(type, '.')) || slice_ends(text, SLICE(" [FAIL]")) ||
        (slice_ends(text, SLICE(" FAILED")) && slice_has(text, '>')) ||
        (slice_ends(text, SLICE("%]")) && memmem(text.bytes, text.size, " FAILED ", 8)))
        return true;

    return scan.find(text, &phrase_needles) < text.size;
}
