#!/usr/bin/env bats
# describe, patterns and timechart, and how summaries look on a terminal.

load helpers

@test "describe tells each field's commonest type, and its extremes by that" {
    in_utc
    given 'a=9 d=1s t=2026-03-14\na=10 d=900ms\na=x\n{"a":null,"b":{"c-d":[1]}}\n' --lines 'describe | skip 3'
    gives '.a\tnumber\t4\t4\t9\t10\t[10,9,"null"]' '.b."c-d"\tlist\t1\t1\t\t\t["[1]"]' '.d\tduration\t2\t2\t900ms\t1s\t["1s","900ms"]' \
        '.t\ttime\t1\t1\t2026-03-14T00:00:00Z\t2026-03-14T00:00:00Z\t["2026-03-14"]'
}

@test "describe's limits hold however the input is cut" {
    seq 10001 | awk '{ print "a=" $1, "b=" $1 % 10000 }' >in
    local way
    for way in -j1 '-j4 --block-size 2K --memory 100K'; do
        # shellcheck disable=SC2086
        try $way 'describe | skip 3 | map .distinct' in
        gives '' 10000
        # shellcheck disable=SC2086
        try $way 'describe | last 1 | map .name, .count' < <(seq 19999 -1 10000 | sed 's/.*/k&=1/; p')
        prints '.k10999\t2'
        says 'only the first 1,000 fields'
    done
}

@test "patterns masks values, and merges words that vary" {
    given 'got 5 KB from a.example.com (192.0.2.1)\ngot 7 B from 192.0.2.2 ()\nGET /a?b=c:d took 3ms\nat Sat Mar 14 10:00:00 2026\n' patterns
    gives 'got <*> from <*>\t2' 'GET <*> took <*>\t1' 'at <*>\t1'
    printf 'user %s has the home %s now\n' ann oak bob elm cy fir dee yew >in
    try 'patterns collect(lineno), median(lineno)' in
    gives 'user <*> has the home <*> now\t4\t[1,2,3,4]\t2'
}

@test "messages that mean opposite things stay apart" {
    printf 'the nightly backup job %s\n' succeeded failed started stopped ann bob cy dee 7 >in
    try 'patterns | map $-2..$-1 | map $5, $6' in
    gives '<*>\t5' 'failed\t1' 'started\t1' 'stopped\t1' 'succeeded\t1'
}

@test "patterns keeps every record when all are different" {
    seq 30000 | tr 0-9 g-p | sed 's/.*/& x& y&/' >in
    try --memory 1M 'patterns | stats sum(.count)' in
    gives 30000
}

@test "timechart chooses the smallest round period, and keeps the commonest keys" {
    seq 1773482400 7 1773486000 | awk '{ print $1, NR % 10 ? NR % 2 ? "b" : "c" : "a" }' >in
    try -j3 --block-size 100 -o csv 'timechart by $2 series=2 | limit 2' in
    gives time,b,c,other 2026-03-14T10:00:00Z,5,4,0 2026-03-14T10:01:00Z,4,4,1
    try 'timechart | count' < <(cat in && echo 1773486000)
    gives 31
}

@test "timechart leaves a gap missing unless it adds up, and follows the zone's clock" {
    given '2026-03-28 12:00 5\n2026-03-30 12:00 7\nnone 1\n' --lines --tz Europe/Berlin 'timechart max($3) every=1d'
    prints '2026-03-27T23:00:00Z\t5' '2026-03-28T23:00:00Z\t' '2026-03-29T22:00:00Z\t7'
    says '1 value was not a time'
    given '' timechart
    gives
}

@test "the summaries merge across shards" {
    cat "$DATA"/{app.log,app.jsonl,access.log,syslog} >in
    split -d -n l/3 in part
    local pipeline part
    for pipeline in describe 'patterns min(level), p50(len)' 'timechart by level' 'stats percent, max(len) - min(len) by level' 'limit 2 by level'; do
        for part in part0?; do runnel -q --partial "$pipeline" "$part"; done >states
        try -q --merge "$pipeline" states
        like runnel -q "$pipeline" in
    done
    try --partial 'patterns first(line)' in
    fails 'do not keep the order'
}

@test "window empty=true speaks of silence from the start" {
    live 'window 20ms empty=true | count'
    await has_lines 2 out
    is "$(head -2 out | xargs)" '0 0'
}
