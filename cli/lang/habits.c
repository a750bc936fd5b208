#include "cli/lang/habits.h"

#include "cli/values/cursor.h"

/* `words` has spaces between its choices. The first row that fits answers. */
struct habit {
    const char *words;
    const char *advice;
    const char *then; /* if not NULL, it fits only before this */
};

#define MEANT(what) "did you mean '" what "'?"

// clang-format off
static const struct habit stages[] = {
    {"uniq", "write count by line, or top N for the commonest", "-c"},
    {"uniq", "write count by line | filter .count > 1", "-d"},
    {"grep", "write filter not /regex/", "-v"},
    {"grep", "write filter /regex/i", "-i"},
    {"grep", "write filter /regex/ | count", "-c"},
    {"grep", "write flatmap matches(/regex/)", "-o"},
    {"sort", "write sorted by num, or sorted by $2 for a column", "-n"},
    {"sort", "write sorted desc, or sorted by num desc", "-r"},
    {"sort", "write sorted by $2", "-k"},
    {"sort", "write sorted by size", "-h"},
    {"sort", "write sorted by version", "-V"},
    {"sort", "write distinct | sorted", "-u"},
    {"wc", "write stats sum(len + 1)", "-c"},
    {"wc", "write flatmap split(line) | count", "-w"},
    {"select", "write filter COND for jq's select, or map .a, .b for SQL's"},
    {"grep egrep rg where having search", MEANT("filter")},
    {"sort", MEANT("sorted")},
    {"order sort_by", MEANT("sorted by")},
    {"uniq unique dedup unique_by", MEANT("distinct")},
    {"head take first", MEANT("limit")},
    {"tail", MEANT("last")},
    {"offset drop", MEANT("skip")},
    {"wc length", MEANT("count")},
    {"xargs parallel", MEANT("exec")},
    {"cut awk print printf fields", "write map $1, $3, or map f\"{$1}: {$3}\""},
    {"group group_by groupby", MEANT("count by")},
    {"del delete", MEANT("unset")},
    {"rename", "write set .new = .old | unset .old"},
    {"json jq", MEANT("parse json")},
    {"csv", MEANT("parse csv")},
    {"sum add", "write stats sum(x)"},
    {"avg mean min max median", "write it within stats, as in stats max(x)"},
    {"sed s replace gsub sub tr", "write map replace(line, /old/, \"new\")"},
    {"tac reverse", "write sorted by lineno desc; for several inputs or a summary's rows, running count as n | sorted by .n desc"},
    {"rev", "there is none for characters; sorted by lineno desc reverses the lines"},
    {"join", "write stats collect(line) | map join($1, \",\") for one line", "("},
    {"join paste", "write lookup FILE on KEY to join a table, or batch N | map join(., \",\") to join lines"},
    {"shuf", MEANT("sample")},
    {"nl", "write map lineno, line"},
    {"cat", "with no pipeline, every record passes"},
    {"split explode unnest", "write flatmap split(line, \",\")"},
    {"upper lower trim keys", "that is a function; write it after map"},
    {0},
};

static const struct habit functions[] = {
    {"length", MEANT("len")},
    {"reverse", "to reverse the records, write the stage sorted by lineno desc"},
    {"toupper ascii_upcase uppercase", MEANT("upper")},
    {"tolower ascii_downcase lowercase", MEANT("lower")},
    {"tonumber float number", MEANT("num")},
    {"tostring str string", MEANT("text")},
    {"gsub sub gensub", MEANT("replace")},
    {"strftime todate", MEANT("format_time")},
    {"strptime fromdate mktime date", MEANT("time")},
    {"date_trunc", MEANT("bucket")},
    {"NR FNR", MEANT("lineno")},
    {"FILENAME input_filename", MEANT("file")},
    {"NF", "write len(split(line))"},
    {"startswith starts_with", MEANT("starts")},
    {"endswith ends_with", MEANT("ends")},
    {"substring", MEANT("substr")},
    {"tojson", MEANT("to_json")},
    {"fromjson", MEANT("from_json")},
    {"has", "write exists(.name)"},
    {"test regexp", "write x ~ /regex/"},
    {"capture", "write the stage parse /(?<name>...)/"},
    {"index instr", "write x contains \"text\""},
    {"select", "write the stage filter COND"},
    {"coalesce ifnull nvl", "write a ?? b"},
    {"sprintf printf concat", "write f\"{a} and {b}\""},
    {"sum avg min max count median add", "that is an aggregate; write it within stats, as in stats sum(x)"},
    {"type typeof", "values have no type to ask for; exists(x), x == null and to_json(x) tell them apart"},
    {0},
};

static const struct habit operators[] = {
    {"= is", MEANT("==")},
    {"&& & AND", MEANT("and")},
    {"|| OR", MEANT("or")},
    {"! NOT", MEANT("not")},
    {"=~ matches like LIKE", MEANT("~")},
    {"IN", MEANT("in")},
    {"//", MEANT("?\?")},
    {";", MEANT("|")},
    {"?", "write if(condition, a, b); a field that is not there is just missing"},
    {"between BETWEEN", "write x >= a and x <= b"},
    {"where WHERE", "write a stage before this one, filter COND |; or after an aggregate, as in stats avg(x) where COND"},
    {"group GROUP", "write just by, as in stats count by .a"},
    {0},
};

static const struct habit options[] = {
    {"-i --ignore-case", "write /regex/i to ignore case; files are never changed in place"},
    {"-r -R --recursive --raw-output", "a directory is read whole, and text is printed without quotes, with no option"},
    {"-n --line-number --lines", "write 'map lineno, line' for line numbers, or 'limit N' or --tail N for some lines"},
    {"-v --invert-match", "write 'filter not /regex/' to invert, or --arg NAME=VALUE for a variable"},
    {"-0 --null-data --zero-terminated", MEANT("-z")},
    {"-d -t --delimiter --field-separator", MEANT("-F")},
    {"-c --count", "end the pipeline with count; JSON is always compact"},
    {"-e -E --regexp", "write 'filter /regex/'"},
    {"-w", "write 'filter /\\bword\\b/'"},
    {"-l", "write 'filter /regex/ | map file | distinct'"},
    {"-H --with-filename", "write 'map file, line'"},
    {"-A -B -C --context", "write 'filter /regex/ context=2', or before= or after="},
    {"-m --max-count", "write '| limit N'"},
    {"-P --jobs", "write 'exec jobs=4 ...' for commands, or -j for threads"},
    {"-s --slurp", "write --json for a document, or 'stats collect(x)' for a list"},
    {0},
};

static const struct habit of_exec[] = {
    {"-P -j", "write jobs=4"},
    {"-n -L", "write the stage batch N before exec"},
    {"-I -i", "write {} where the text goes"},
    {"-0", "write -z before the pipeline"},
    {"-t -p", "--dry-run shows the commands"},
    {0},
};
// clang-format on

static bool is_not_space(char c) {
    return c != ' ';
}

const char *habit_advice(enum habit_place place, struct slice word, struct slice rest) {
    static const struct habit *const tables[] = {stages, functions, operators, options, of_exec};
    take_blanks(&rest);
    for (const struct habit *habit = tables[place]; habit->words; habit++) {
        if (habit->then && !slice_starts(rest, slice_of(habit->then)))
            continue;
        for (struct slice words = slice_of(habit->words); words.size > 0; take_blanks(&words)) {
            struct slice choice = take_while(&words, is_not_space);
            if (place <= HABIT_FUNCTION ? ascii_equal_caseless(choice, word)
                                        : slice_equal(choice, word))
                return habit->advice;
        }
    }
    return NULL;
}
