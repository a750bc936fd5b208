#!/usr/bin/env bats
# --partial and --merge.

load helpers

@test "merged shards give the answer of the whole" {
    awk 'BEGIN { for (i = 0; i < 3000; i++) printf "{\"k\":\"k%d\",\"n\":%d.%d}\n", i * i % 37, i * 31 % 101, i % 7 }' >whole
    split -l 1100 whole shard.
    : >shard.empty
    local pipeline shard
    for pipeline in count 'top 3 .k' 'count by .k | sorted by .count | last 2' 'sorted by .n desc | limit 7' \
        'distinct by .k | map .n' 'map .k | distinct | sorted' 'parse json | limit 1500 | last 2' 'map .k, .n | sorted' \
        'stats sum(.n), avg(.n), stddev(.n), p95(.n), min(.n), max(.n), first(.n), last(.n), count_distinct(.n), collect(.n) by .k'; do
        for shard in shard.*; do runnel --partial "$pipeline" "$shard"; done >states
        try -o json --merge "$pipeline" states
        like runnel -o json "$pipeline" whole
    done
}

@test "a state is lines of ASCII, and survives CRLF, trailing tabs and compression" {
    given 'a\0\xff\tb\n\n' --partial 'count by line'
    is "$(tr -d ' -~\n' <out)" ''
    sed 's/$/\t\r/' out | gzip >state
    try --merge 'count  by line # the same' state
    gives '\t1' 'a\0\xff\\tb\t1'
}

@test "trouble is carried over" {
    printf '{"n":1}\noops\n' >a
    runnel -q --partial 'stats sum(.n)' a >state
    try --merge 'stats sum(.n)' state state
    prints 2
    says '2 lines were not JSON (first: a:2)'
}

@test "a damaged, cut-short, foreign, newer or empty state is refused, and nothing is printed" {
    local pipeline='filter line != $x | distinct'
    seq 5 | runnel --arg x=1 --partial "$pipeline" >good
    refused() { try --arg x=1 --merge "$pipeline" good - && fails "$1" && prints; }
    refused damaged < <(sed 's/ 3 plain/ 4 plain/' good)
    refused damaged < <(sed 4d good)
    refused 'cut short' < <(sed '$d' good)
    refused 'cut short' < <(sed '$d' good && cat good)
    refused 'newer runnel' < <(sed '1s/ 3 / 4 /' good)
    refused 'no state' </dev/null
    refused 'not the start of a state' < <(seq 5)
    refused 'different pipeline' < <(runnel --arg x=2 --partial "$pipeline" good)
}

@test "a shard that could not be read whole gives no usable state" {
    try --partial count absent
    exits 2
    mv out state
    try --merge count state
    exits 2
}

@test "a pipeline that cannot be sharded is refused" {
    given '' --partial 'skip 1 | count'
    fails 'looks across records'
    given '' --partial 'map upper'
    fails 'needs a stage'
}

# These files were written by their versions, and must never be changed.
@test "states of versions 2 and 3 still merge" {
    local script
    for script in "$DATA"/states-v[23]/*.runnel; do
        try -q --year 2026 -o json --merge -f "$script" "${script%.runnel}.state"
        like cat "${script%.runnel}.out"
    done
}

@test "states of version 1 still merge" {
    local name
    for name in groups records; do
        try --arg least=10 -F ' ' --tz Europe/Berlin --year 2026 -o json --merge -f "$DATA/states-v1/$name.runnel" "$DATA/states-v1/$name.state"
        like cat "$DATA/states-v1/$name.out"
        diff err "$DATA/states-v1/$name.err"
    done
}
