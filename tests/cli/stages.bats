#!/usr/bin/env bats
# The stages that need no format and no clock.

load helpers

@test "the five stages agree with grep, awk and sort" {
    try 'filter /ERROR|FATAL/ | map $4 | distinct | sorted | limit 10' "$DATA/app.log"
    gives api billing db
}

@test "stage names ignore case, and arguments may stand in parentheses" {
    given 'b\na\nb\nc\n' 'Filter(len > 0) | distinct() | sorted() | takeWhile(line != "c") | limit(5)'
    gives a b
    given '1\n5\n' 'filter (line > 2) and (line < 9) # a comment'
    gives 5
}

@test "limit, skip and last" {
    seq 9 >in
    try 'skip 2 | limit 4 | last 3' in
    gives 4 5 6
    try 'limit 0' in
    gives
    try --arg n=2 'last $n' in
    gives 8 9
    try 'sorted | limit 3 | count' in
    gives 3
}

@test "takewhile and dropwhile look only as far as the first failure" {
    given '1\n2\n9\n1\n' 'takewhile line < 5'
    gives 1 2
    given '1\n9\nx\n1\n' 'dropwhile line < 5'
    gives 9 x 1
}

@test "context joins neighbourhoods, and does not cross files" {
    seq 9 >a
    try 'filter line in [3, 6] context=1' a
    gives 2 3 4 5 6 7
    try 'filter line == 1 before=2 after=1' a a
    gives 1 2 1 2
}

@test "map makes text or a row, and flatmap a record of each element" {
    given 'a b\n' -q 'map $2, "x\ty", $3 | map $2, len($2), $-1 ?? "none"'
    gives 'x\\ty\t3\tnone'
    given 'a b\n\nc\n' 'flatmap split(line) | map f"{lineno}{line}"'
    gives 1a 1b 3c
    given 'a\n' -q 'flatmap $2'
    gives
}

@test "a row spells out the tabs and line ends among quotes and accents" {
    given '"a"\t"é"\\b"\r"\001"\t\n' 'map line, 1'
    gives '"a"\\t"é"\\b"\\r"\001"\\t\t1'
}

@test "a row's values get their names" {
    given '{"http":{"path":"/"}}\n' -q -o json 'map .http.path, $1 as "a b", ($7), len, 1 + 1, len'
    gives '{"path":"/","a b":"{\\"http\\":{\\"path\\":\\"/\\"}}","col7":null,"len":21,"col5":2,"len_2":21}'
}

@test "peek prints only what a run of one record at a time would reach" {
    seq 100000 >in
    try -j4 'peek | filter line > 2 | limit 1' in
    prints 3
    diff err <(seq 3)
    try 'sorted | peek | count' <(seq 2)
    diff err <(seq 2)
}

@test "distinct tells missing, null and the empty text apart" {
    given '{}\n{"a":null}\n{"a":""}\n{"a":1}\n{"a":"1"}\n{"b":1}\n' 'distinct by .a | map lineno'
    gives 1 2 3 4
    given 'a bc\nab c\n' 'distinct by $1, $2 | count'
    gives 2
}

@test "sorted goes by bytes, and sorted by goes by kind, stably" {
    given '10\n9\nb\nB\n\xc3\xa9\n' 'sorted desc'
    gives '\xc3\xa9' b B 9 10
    given 'a x\nb 10\nc\nd 9\ne 1e1\nf y\n' 'sorted by $2 | map $1'
    gives d b e a f c
    given 'a x\nb 10\nc\nd 9\ne 1e1\nf y\n' 'sorted by $2 desc | map $1'
    gives b e d f a c
    given '1 9\n1 10\n0 5\n' 'sorted by $1 desc, $2 bytewise'
    gives '1 10' '1 9' '0 5'
    given '18446744073709551617\n18446744073709551616\n' 'sorted by num'
    gives 18446744073709551616 18446744073709551617
}

@test "groups come in key order, and top breaks ties by it" {
    given 'b\n10\n1\n01\nb\n9\n' 'count by line'
    gives '01\t1' '1\t1' '9\t1' '10\t1' 'b\t2'
    given 'c\nb\na\nc\nb\n' 'top 2'
    gives 'b\t2' 'c\t2'
    given '' count
    gives 0
}

@test "unordered keeps every record" {
    seq 50000 >in
    try -j4 --block-size 1K 'unordered | map line % 1000 | distinct | sorted by num' in
    like seq 0 999
}

@test "multiline keeps a stack trace whole, and ends a record with its file" {
    printf ' orphan\nA\n at 1\n' >a
    printf ' at 2\nB\n' >b
    try 'multiline /^\S/ | map to_json' a b
    gives '" orphan"' '"A\\n at 1"' '" at 2"' '"B"'
}

@test "gates exit with their verdict, and name the offender" {
    printf 'ok\nFATAL disk\n' >build.log
    try 'any /FATAL/' build.log
    gives
    try 'none /FATAL/' build.log
    exits 1
    says 'build.log:2: FATAL disk'
    try 'all /ok/' build.log
    exits 1
    prints
    given '' any
    exits 1
    given '' 'all false'
    gives
    try 'none /FATAL/' absent.log
    fails absent.log
    try 'any /ok/' build.log absent.log
    fails absent.log
}

@test "a deviation that lies nearly between two doubles is the nearer one" {
    given '29139\n33917\n' 'stats stddev($1)'
    gives 3378.5562005093243
}

@test "stats gives every aggregate" {
    given '4\n\n2\n9\n4\n1\n' -o logfmt 'stats count, count($1 > 3), sum($1), min($1), max($1), avg($1), median($1), p99($1), p1($1), stddev($1), first($1), last($1), count_distinct($1), collect($1) as all'
    gives 'count=6 count_2=3 sum_col1=20 min_col1=1 max_col1=9 avg_col1=4 median_col1=4 p99_col1=9 p1_col1=1 stddev_col1=3.082207001484488 first_col1=4 last_col1=1 count_distinct_col1=4 all="[\\"4\\",\\"2\\",\\"9\\",\\"4\\",\\"1\\"]"'
    given '' 'stats count, sum($1), avg($1)'
    gives '0\t0\t'
}

@test "sums are exact, and percentiles go by nearest rank" {
    given '1e100\n0.5\n-1e100\n' 'stats sum($1)'
    gives 0.5
    given '9223372036854775807\n9223372036854775807\n' 'stats sum($1)'
    gives 18446744073709551614
    try 'stats p7($1), p50($1), p999($1)' <(seq 1000)
    gives '70\t500\t999'
    given 'x\n10\n9\n' 'stats min($1), max($1)'
    gives '9\t10'
}

@test "a limit after a sort keeps the same records whichever way the input runs" {
    local limit
    seq 3000 | awk '{ print int($1 / 7), $1 }' >rising
    tac rising >falling
    for limit in 1 6 7 8 100; do
        try -j2 --block-size 4K "sorted by \$1 desc | limit $limit" rising
        like bash -c "sort -s -k1,1nr rising | sed ${limit}q"
        try -j2 --block-size 4K "sorted by \$1 | limit $limit" falling
        like bash -c "sort -s -k1,1n falling | sed ${limit}q"
        try -j2 --block-size 4K "map \$1 | distinct | sorted desc | limit $limit" rising
        like bash -c "seq 0 428 | sort -r | sed ${limit}q"
    done
}
