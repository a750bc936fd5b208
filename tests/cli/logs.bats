#!/usr/bin/env bats
# time, level and message; the stages and options that go by them; and -o pretty.

load helpers

@test "each producer's sample is read as its file says" {
    in_utc
    grep -v '^# \|^  => ' "$DATA/producers" >in
    try -q --lines --year 2026 'map f"  => {time ?? "-"} {level ?? "-"} {format} {if(message == line, "(whole)", message)}"' in
    like grep '^  => ' "$DATA/producers"
}

@test "a name alone is what it is beside the others, in any order of lines" {
    grep -v '^# \|^  => ' "$DATA/producers" >in
    local name
    for name in time level; do
        runnel -q --lines --year 2026 "map format, $name" in | cut -f2 | tac >expected
        try -q --lines --year 2026 "map $name" < <(tac in)
        like cat expected
    done
}

@test "colours, a hole and CRLF change nothing" {
    in_utc
    given '\0\0\0\x1b[2m2026-03-14 10:00:00\x1b[0m \x1b[1;31mERROR\x1b[0m no \x1b[4mroute\x1b[m\r\n' 'map time, level, message'
    gives '2026-03-14T10:00:00Z\terror\tno route'
}

@test "where nothing is recognised, the trouble says what to do" {
    given 'a\n' 'filter level >= "warn"'
    says "level was in no record (--with 'level=EXPR' or 'parse like'"
    given 'a\n' --lines 'multiline'
    says 'time was in no record'
    given 'a\n' --strict 'map time'
    fails "--with 'time=EXPR'"
    given '2026-03-14 10:00:00 INFO a=1\n' 'map .a'
    says "'parse' finds the fields"
}

@test "parse alone sees through envelopes, and finds a message's pairs" {
    given 'Mar 14 10:00:00 web app[7]: {"a":1}\n2026-03-14 10:00:00 INFO took (a=2), b="x y"\nplain\n' 'parse | map .host, .a, .b'
    gives 'web\t1\t' '\t2\tx y' '\t\t'
}

@test "parse like" {
    in_utc
    given '7 at 2026-03-14 10:00:00 [a b]   W: up - down\nother\n' 'parse like "<id> at <time> [<_>] <level>: <message>" | map .id, time ?? "-", level, message'
    prints '7\t2026-03-14T10:00:00Z\twarn\tup - down' '\t-\t\tother'
    says '1 line was not like the layout'
    mistake 'parse like "<a><b>"' 'nothing says where'
    mistake 'parse like "a"' 'expected a layout'
}

@test "parse w3c follows a header that changes" {
    given '#Fields: c-ip date time sc-status\na 2026-03-14 10:00:00 500\n#Fields: x c-ip\n"p q" -\nshort\n' -q 'parse w3c | map ."c-ip", time, level, .x'
    gives 'a\t2026-03-14T10:00:00Z\terror\t' 'null\t\t\tp q' '\t\t\t'
}

@test "--with replaces a reading, for the lines as they are read" {
    given 'x E\nINFO: y\n' --with 'level=level ?? $2' --with 'message=$1' 'map level, message'
    gives 'error\tx' 'info\tINFO:'
    given 'x\n' --with 'message=$1' 'map "y" | map message'
    gives y
    given '' --with 'time=tiem($1)' count
    fails '--with time=tiem($1)'
    given '' --with 'tiem=1' count
    fails 'time=EXPR, level=EXPR or message=EXPR'
}

@test "a range keeps the lines with no time with those before them, input by input" {
    printf 'lead\n2026-03-14 10:00:00 a\n more\n2026-03-14 11:00:00 b\n more b\n' >a
    printf ' stray\n' >b
    try --since '2026-03-14 11:00' --block-size 1 -j4 a b
    prints '2026-03-14 11:00:00 b' ' more b'
    says '2 lines were not kept'
    try --strict --until 2027-01-01 a
    fails '(first: a:1)'
}

@test "a range comes after a header" {
    given 'n,time\n1,2026-03-14 10:00\n2,2026-03-14 11:00\n' --since '2026-03-14 10:30' 'parse csv | map .n'
    gives 2
}

@test "bounds that cannot be meant are refused" {
    local bound
    for bound in 25:30 2026 tomorrow +5s '2026-03-14 10:00 x'; do
        try --since "$bound" /dev/null
        fails 'needs a time'
    done
    try --since 03/04/2026 /dev/null
    fails --date-order
    try --since 2026-03-15 --until 2026-03-14 /dev/null
    fails 'is after --until'
    try --seek /dev/null
    fails 'needs --since or --until'
}

@test "--seek gives the exact answer from a small part of the file" {
    awk 'BEGIN { for (i = 0; i < 200000; i++) { print 1773482400 + i + (i % 7 ? 0 : -50); if (i % 5 == 0) print " more" } }' >a
    local range=(--since 1773600000 --until 1773600300)
    try --seek "${range[@]}" --stats a
    like runnel "${range[@]}" a
    (($(grep -oP '\d+(?= lines)' err | head -1) < 5000))
    try --seek "${range[@]}" 'map lineno' < <(gzip <a)
    like runnel "${range[@]}" 'map lineno' a
    try --seek=1s "${range[@]}" a
    says 'not in the order that --seek was promised'
}

@test "--seek reads all of a file that is plainly out of order" {
    seq 1773582400 -1 1773482400 >a
    try --seek --since 1773482400 a /dev/null
    like cat a
    says 'not in the order'
}

@test "--by-time keeps entries whole, and ties in the order of the inputs" {
    printf '2026-03-14 10:00:01 a1\n t1\n2026-03-14 10:00:00 a2\n2026-03-14 10:00:03 a3\n' >a
    printf '2026-03-14 10:00:01 b1\n t2\n2026-03-14 10:00:02 b2\n' >b
    try --by-time --block-size 1 'map $-1' a - < <(cat b)
    gives a1 t1 a2 b1 t2 b2 a3
    try --by-time 'multiline | map $-1, len' a b
    gives 'a1\t26' 'a2\t22' 'b1\t26' 'b2\t22' 'a3\t22'
    echo none >c
    try --by-time 'limit 1' a c
    prints none
    try --by-time count a c
    says '1 input was not merged by time'
}

@test "--by-time merges more files than there are descriptors" {
    mkdir d
    seq 1773482400 1773482599 | awk '{ file = "d/" (NR * 7 % 100); print >>file; close(file) }'
    ulimit -Sn 40
    try --by-time d
    like seq 1773482400 1773482599
}

@test "--by-time orders followed files, and holds no line for good" {
    printf '1773482401\n1773482403\n' >a
    printf '1773482400\n1773482402\n' >b
    try --follow --by-time 'limit 4' a b
    like seq 1773482400 1773482403
}

@test "-o pretty" {
    mkdir d
    printf '%s\n' '{"ts":"2026-03-14T10:00:00Z","level":"warn","msg":"slow\u001b","http":{"path":"/a b"},"stack":"x\ny"}' >d/api.log
    printf '2026-03-14 10:00:01,5 ERROR [main] a.B - boom\n\tat a.B\n\x1b[2Jraw\n' >d/db.log
    try -o pretty --tz +01:00 d
    gives '2026-03-14 11:00:00.000 WARN  api slow\\x1b' '  stack:' '    x' '    y' '  http.path="/a b"' \
        '2026-03-14 10:00:01.500 ERROR db  [main] a.B boom' '\tat a.B' '\\x1b[2Jraw'
    try -o pretty --color always 'filter "boom"' d/db.log
    grep -qF $'\e[1;31mboom\e[0m' out
}

@test "a stage that adds fields does not let a program's own data displace the producer's time" {
    local line='time=2026-03-14T10:00:00Z level=info timestamp=2020-01-01T00:00:00Z\n' stages
    for stages in 'parse | set .x = 1' 'parse logfmt | parse /(?<x>info)/' 'parse | parse /(?<x>i)/ from .level'; do
        given "$line" "$stages | map time"
        gives 2026-03-14T10:00:00Z
    done
    given "$line" 'parse | set .level = "error" | map level'
    gives error
}

@test "a level in capitals is not taken for syslog's host or program" {
    printf 'Mar 14 09:00:01 %s said\n' 'CRITICAL app[1]:' CRITICAL: 'WRN app[1]:' 'trace app[1]:' >in
    try 'map level ?? "-", message' in
    gives 'fatal\tapp[1]: said' 'fatal\tsaid' 'warn\tapp[1]: said' '-\tsaid'
}
