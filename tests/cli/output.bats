#!/usr/bin/env bats
# Output formats, colours and terminals.

load helpers

# on_terminal COMMAND: runs it with a terminal 40 columns wide, and leaves what that showed in out.
on_terminal() {
    TERM=xterm script -qec "stty cols 40; $1" /dev/null </dev/null | tr -d '\r' >out
}

@test "JSON output is always valid" {
    given 'a"\x01\xff\n{"k": "\xff", "n": 1.0}\n' -o json 'limit 9'
    gives '{"line":"a\\"\\u0001\xef\xbf\xbd"}' '{"k":"\xef\xbf\xbd","n":1.0}'
    given '007 +1 .5\n' -o json 'stats min($1) as a, max($2) as b, median($3) as c'
    gives '{"a":7,"b":1,"c":0.5}'
}

@test "CSV and TSV quote, and keep formulas as text" {
    given '{"a":"x,\\"y\\"","b":"=1+1","c":-5,"d":"@z","e":null}\n' -o csv 'limit 1'
    gives a,b,c,d,e "\"x,\"\"y\"\"\",'=1+1,-5,'@z,"
    given '=1\tb\n' --raw -o tsv 'map line as v, 2 as n'
    gives 'v\tn' '"=1\tb"\t2'
}

@test "the first record sets the columns, and later extras are trouble" {
    given '{"a":1,"b":2}\n{"c":5,"b":4}\n' -o csv 'limit 9'
    prints a,b 1,2 ,4
    says '(first: -:2): "c"'
}

@test "a table is aligned by terminal columns, and shows control characters" {
    given '日本\n日本\ne\xcc\x81\n\x1b[2J\n' -o table 'top 3'
    gives 'line     count' '日本         2' '\\x1b[2J      1' 'e\xcc\x81            1'
}

@test "on a terminal, groups are a table with bars" {
    printf 'a\na\nb\n' >in
    LC_ALL=C.UTF-8 NO_COLOR=1 on_terminal "runnel 'count by line' in"
    prints 'line  count' 'a         2  ██████████████████████████' 'b         1  █████████████'
    NO_COLOR=1 on_terminal "runnel 'count by line' in"
    prints 'line  count' 'a         2  ##########################' 'b         1  #############'
    on_terminal "runnel -o text 'count by line' in"
    prints 'a\t2' 'b\t1'
}

@test "matches are highlighted on a terminal, or if asked" {
    echo 'a ERROR b' >in
    NO_COLOR='' on_terminal "runnel 'filter /E\w+/' in"
    prints 'a \x1b[1;31mERROR\x1b[0m b'
    NO_COLOR=1 on_terminal "runnel 'filter /E\w+/' in"
    prints 'a ERROR b'
    try --color always 'filter "a" and not "z"' in
    gives '\x1b[1;31ma\x1b[0m ERROR b'
}

@test "messages cannot steer a terminal" {
    given '\x1b[2Jbad\n' 'none "bad"'
    says '\x1b[2Jbad'
}

@test "--progress gives way to output, and ends with the whole" {
    seq 3 >in
    on_terminal "runnel --progress count in"
    grep -q '^3$' out
    grep -q '#] 100%' out
    given 'a\n' --progress count
    says '1 lines'
}

@test "the first record sets the columns also when a later one is ready sooner" {
    { yes '' | head -20000 && printf '{"first":[%s0]}\n' "$(yes 1, | head -900000 | tr -d '\n')" && yes '{"later":1}' | head -2000; } >in
    try -q -j4 --block-size 1K -o csv 'filter line and line != "{}"' in
    is "$(head -1 out)" first
    is "$(wc -l <out)" 2002
}

@test "a CR alone is quoted in CSV, and _ is escaped in Markdown where it could stress a word" {
    given '{"a":"x\\ry"}\n' -o csv 'map .a as a'
    gives a '"x\ry"'
    given '_a_ b_c\n' -o markdown 'map line as t'
    gives '| t |' '| --- |' '| \\_a\\_ b_c |'
}
