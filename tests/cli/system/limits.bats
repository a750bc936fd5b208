#!/usr/bin/env bats
# The stated limits, and the cost below them, under caps on memory and CPU time.

load ../helpers

capped() {
    ulimit -Sv 2000000 -t 30
}

repeated() {
    awk -v count="$1" -v format="$2" 'BEGIN { for (i = 1; i <= count; i++) printf format, i }'
}

@test "a record past 256 MiB" {
    capped
    try -j2 count </dev/zero
    fails '-:1: a line is longer than the limit of 256 MiB'
    echo first >in
    truncate -s 4G in
    try -j2 'map len' in
    fails 'in:2: a line is longer'
    prints 5
    try -j2 'multiline false' < <(yes "$(repeated 500 %d)")
    fails '256 MiB'
    given 'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa\n' "$(repeated 4 'map replace(line, "a", line) | ')count"
    fails '256 MiB'
}

@test "200 levels of nesting, and 1,000 stages" {
    capped
    given 'a\n' "map $(repeated 200 '(')1$(repeated 200 ')')"
    gives 1
    local opening
    for opening in '(' '[' 'not ' '-' 'len(' 'f"{'; do
        { echo 'map ' && repeated 100000 "$opening"; } >deep
        try -f deep /dev/null
        fails 'limit of 200'
    done
    given 'a\n' "$(repeated 333 'distinct | sorted | limit 9 | ')count"
    gives 1
    given 'a\n' "$(repeated 1000 'limit 9 | ')count"
    fails 'limit of 1000'
}

@test "a regex that exhausts its match limit" {
    capped
    given "b\n$(repeated 60 a)!b\n" 'filter /^(a|aa)*b/'
    fails '-:2: a regex ran past its match limit'
    prints b
}

@test "JSON nested past 512 levels is not JSON" {
    capped
    repeated 1000000 '{"a":' >in
    try 'map .a' in
    says 'not JSON'
}

@test "long lines, many columns and members, and large lists cost linear time" {
    capped
    repeated 3000000 '%d ' >in
    try -j2 --block-size 4K 'map $-1, $2999999, len(split(line)), len(matches(/\d+/)), len(template)' in
    gives '3000000\t2999999\t3000000\t3000000\t18000000'
    { echo -n '{' && repeated 300000 '"k%d":1,' && echo '"z":2}'; } >in
    try -o csv 'set .y = len(keys)' in
    is "$(tail -c 10 out)" ',2,300001'
    { repeated 100000 'same,' && echo && repeated 100000 '%d,'; } >in
    try 'parse csv | map .same_100000' in
    gives 100000
    { echo 'filter line in [' && repeated 200000 '%d,' && echo '] and line in lines("in") | count'; } >script
    seq 400000 >in
    try -f script in
    gives 200000
}

peak_kilobytes() {
    env time -f %M -o peak runnel -j2 "$@" >/dev/null
    cat peak
}

@test "streaming stages and a limited sort stay under 16 MB" {
    (($(seq 10000000 | peak_kilobytes 'filter /\d/ | map $1, len | skip 1') < 15600))
    (($(seq 10000000 | peak_kilobytes 'distinct | sorted | limit 10') < 15600))
    (($(seq 10000000 | peak_kilobytes 'stats count, sum($1) by len') < 15600))
}

@test "neighbours and many threads keep within the budget" {
    seq 4000000 >in
    (($(peak_kilobytes -j64 --memory 32M 'distinct | count' in) < 70000))
    sed -i 's/$/ and some words to make a line of it/' in
    (($(peak_kilobytes --memory 32M 'filter "x" before=1000000' in 2>err | tail -1) < 45000))
    says 'needs more than the memory budget'
}

@test "--json streams an array" {
    (($({ echo '[' && seq -f '{"a": %.0f},' 3000000 && echo '0]'; } | tr -d '\n' | peak_kilobytes --json count) < 15600))
}

@test "a leading .* is not quadratic, and many threads fit a small address space" {
    capped
    { echo -n 'foo ' && head -c 2000000 /dev/zero | tr '\0' x; } >in
    try 'filter /.*(foo|bar).*\d/ or /(.*)(foo|bar)+\d/ | count' in
    gives 0
    seq 3000000 >in
    ulimit -Sv 600000
    try -j16 'distinct | count' in
    gives 3000000
}

@test "a list past a million elements and past the budget" {
    ulimit -Sv 500000 -t 30
    yes a | head -25000000 | tr '\n' ' ' >in
    local list
    for list in 'split(line)' 'split(line, "")' 'split(line, / /)' 'matches(/a/)' 'split(line) as word'; do
        try -j2 --memory 16M "flatmap $list | count" in
        fails 'in:1: a list of over a million elements'
    done
    head -c 3000000 in >shorter
    try -j2 --memory 100M 'flatmap split(line) | count' shorter
    gives 1500000
    { echo '{"a":[' && tr 'a ' 1, <shorter && echo '1]}'; } | tr -d '\n' >list
    try -j2 --memory 16M 'flatmap .a | count' list
    fails 'a list of over a million elements'
}

@test "a member that expands a thousandfold, and a merge of many files, keep within the budget" {
    yes | head -c 200M | zip -q -9 big.zip -
    /usr/bin/time -f %M -o peak runnel --memory 16M count big.zip >out
    prints 104857600
    (($(<peak) < 40000))
    mkdir d
    seq 5000 | awk '{ print "2026-03-14 09:00:00", $1 >("d/" $1); close("d/" $1) }'
    /usr/bin/time -f %M -o peak runnel --memory 16M --by-time 'map $3' d >out
    seq 5000 | cmp - out
    (($(<peak) < 32000))
}

@test "why takes little memory for fields whose names are ids" {
    awk 'BEGIN {
        for (i = 0; i < 3000; i++) {
            printf "{\"bad\":%d", i % 5 == 0
            for (j = 0; j < 100; j++) printf ",\"sku%d\":1", 100 * i + j
            print ",\"zone\":" i % 5 "}"
        }
    }' >in
    (($(peak_kilobytes 'why .bad == 1' in) < 100000))
    try 'why .bad == 1 | map .cause' in
    gives '.zone == 0'
}
