#!/usr/bin/env bats
# State that outgrows --memory.

load helpers

keys() {
    awk -v count="$1" 'BEGIN { for (i = 0; i < count; i++) print "key" (i * 7919 % 60013), i % 1009 }'
}

@test "every stage that spills gives the bytes that it gives in memory" {
    keys 150000 >in
    local pipeline
    for pipeline in sorted 'sorted by $2 desc' 'distinct by $1' 'count by $1' 'top 5000 $1' \
        'stats p99($2), first($2), collect($2) by $1' 'stats median(lineno), count_distinct($1)'; do
        try --memory 512K --temp-dir . "$pipeline" in
        like runnel "$pipeline" in
        try --memory 512K --temp-dir absent "$pipeline" in
        fails 'cannot spill to absent'
    done
    is "$(ls -A)" $'err\nin\nout'
}

@test "a merge of many runs needs few descriptors" {
    keys 100000 >in
    ulimit -Sn 32
    try --memory 16K sorted in
    like sort in
}

@test "a spilled distinct still streams" {
    live --memory 16K distinct
    seq 30000 >&8
    send 7 29999 new
    await grep -q new out
    finish
    like cat <(seq 30000) <(echo new)
}

@test "a spilled distinct remembers the keys of every burst" {
    live --memory 16K distinct
    local last
    for last in 4000 8000 12000 16000 20000 24000; do
        seq "$last" >&8
        await has_lines "$last" out
    done
    finish
    like seq 24000
}

@test "distinct after sorted compares neighbours, across batches too" {
    { echo && echo && keys 150000 | cut -d' ' -f2; } >in
    try --explain 'sorted | skip 1 | distinct' in
    grep -q 'compare neighbours' out
    try --memory 64K 'sorted | skip 1 | distinct' in
    like sort -u in
}

@test "a full temporary folder is an error, and never a short answer" {
    keys 100000 >in
    ulimit -Sf 200
    try --memory 64K 'sorted | last 1' in
    fails 'File too large'
    prints
}

@test "the default folder is TMPDIR" {
    TMPDIR=absent try --memory 1K sorted <(seq 9999)
    fails absent
}

@test "a stage that cannot spill is named" {
    try --memory 64K 'last 90000' <(seq 99999)
    fails "'last 90000' needs more than the memory budget"
    try --memory 64K 'debounce 1h by line' <(seq 99999)
    fails "'debounce 1h by line'"
    try --memory 64K 'delay 1ms | count' <(seq 9999)
    gives 9999
}
