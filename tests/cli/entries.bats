#!/usr/bin/env bats
# Entries: a line with those that continue it.

load helpers

# wrap ENVELOPE < LINES
wrap() {
    local stamp=2026-03-14T09:00:00.1234567Z
    case $1 in
    none) cat ;;
    cri) sed "s/^/$stamp stderr F /" ;;
    github) sed "s/^/$stamp /" ;;
    gh) sed "s/^/build\tRun tests\t$stamp /" ;;
    gitlab) sed 's/^/2026-03-14T09:00:00.123456Z 01O /' ;;
    compose) sed 's/^/api-1  | /' ;;
    stern) sed 's/^/api-6d5f7c9b8-x2k4q api /' ;;
    docker) runnel --raw "map to_json({log: f\"{line}\\n\", stream: \"stdout\", time: \"$stamp\"})" ;;
    esac
}

ENVELOPES=(cri github gh gitlab compose stern docker)

# A seeded mix of headers, traces, objects and parts, from several writers. Each line is different.
mixture() {
    awk -v seed="$1" 'BEGIN {
        srand(seed)
        n = split("2026-03-14 09:00:00 INFO up|2026-03-14 09:00:00,1 app ERROR: down|\tat a.B.c|plain|" \
            "Traceback (most recent call last):|KeyError: |a.c:1:1: warning: x|Caused by: a.BError: |FAIL: ", kinds, "|")
        split("a-1 | ,b-1 | ,2026-03-14T09:00:00Z stdout P ,2026-03-14T09:00:00Z stdout F ", prefixes, ",")
        for (i = 1; i <= 4000; i++) {
            if (rand() < 0.02) wrapped = !wrapped
            line = rand() < 0.05 ? "{\"level\":\"warn\",\"n\":" i "}" : kinds[1 + int(rand() * n)] " " i
            print (wrapped ? prefixes[1 + int(rand() * 4)] : "") line
        }
    }'
}

@test "a pipeline that asks about a log reads entries, and any other reads lines" {
    local trace=('2026-03-14 09:00:00 ERROR boom' 'java.io.IOException: closed' '\tat a.B.c(B.java:1)')
    printf '%b\n' "${trace[@]}" '2026-03-14 09:00:01 INFO ok' >log
    try 'filter level >= "error"' log
    gives "${trace[@]}"
    try --lines 'filter level >= "error"' log
    gives "${trace[0]}"
    try --since 2026-03-01 -o json count log
    gives '{"count":4}'
    try 'multiline | filter /^\tat/ | map lineno, $-1, exception' log
    gives '1\tboom\tjava.io.IOException'
    try --explain 'map time' log
    grep -q '(entries)' out
}

@test "no line is lost or doubled, and the entries are the same wherever blocks are cut" {
    local seed size pipeline
    for seed in 1 2 3; do
        mixture $seed >log
        try multiline log
        cmp <(sort out) <(sort log)
        for pipeline in 'map lineno, level, len' 'filter "7" | map lineno, level, len'; do
            runnel -q -j1 --no-optimize --block-size 64M "$pipeline" log >expected
            for size in 100 3K; do
                try -q -j4 --block-size $size "$pipeline" log
                like cat expected
            done
            try -q -j4 --block-size 1K "$pipeline" < <(gzip <log | cat)
            like cat expected
        done
    done
}

@test "an envelope changes nothing inside it" {
    grep -v '^# \|^  => \|"stream"\|std\(out\|err\) [FP]' "$DATA/producers" | cat - "$DATA"/{failures,successes} >bare
    runnel -q --lines 'map level, message' bare >expected
    local envelope
    for envelope in "${ENVELOPES[@]}"; do
        wrap "$envelope" <bare >wrapped
        try -q --lines 'map level, message' wrapped
        diff expected out || { echo "in $envelope" && false; }
    done
}

@test "a trace is whole in every envelope, and has its exception" {
    printf '%b\n' '2026-03-14 09:00:00,000 ERROR [app] failed' 'Traceback (most recent call last):' '  File "a.py", line 1' "KeyError: 'x'" '' \
        'During handling of the above exception, another exception occurred:' '' 'Traceback (most recent call last):' '  File "a.py", line 3' 'shop.NoStock: 7' \
        '2026-03-14 09:00:01,000 INFO [app] idle' 'Traceback (most recent call last):' '  File "a.py", line 5' 'OSError: full' \
        'TypeError: x is undefined' '    at f (/a.js:1:1)' \
        'fail: Shop[0]' '      System.InvalidOperationException: empty' '       ---> System.IO.IOException: closed' '         at Shop.Pay()' \
        '2026-03-14 09:00:02 ERROR failed' "a.rb:3:in 'f': no stock (Shop::NoStock)" "\tfrom a.rb:9:in 'g'" \
        '{"level":"error","error":{"type":"RangeError"},"msg":"failed"}' >bare
    local envelope
    for envelope in none "${ENVELOPES[@]}"; do
        wrap "$envelope" <bare >wrapped
        try 'map lineno, level, exception' wrapped
        gives '1\terror\tshop.NoStock' '11\tinfo\t' '12\terror\tOSError' '15\terror\tTypeError' \
            '17\terror\tSystem.InvalidOperationException' '21\terror\tShop::NoStock' '24\terror\tRangeError' || { echo "in $envelope" && false; }
    done
}

@test "parts and continuations find their own writer" {
    given '2026-03-14T09:00:00Z stdout P {"level":"err\n2026-03-14T09:00:00Z stderr F cold\n2026-03-14T09:00:00Z stdout F or","msg":"down"}\n' 'map level, message'
    gives 'error\tdown' '\tcold'
    given 'a-1 | 2026-03-14 09:00:00 ERROR x\nb-1 | 2026-03-14 09:00:00 INFO y\na-1 | more\n' 'map lineno, split(message)'
    gives '1\t["x","more"]' '2\t["y"]'
    given 'Mar 14 09:00:00 h a[1]: error: x\nMar 14 09:00:00 h b[2]: y\nMar 14 09:00:00 h a[1]: \tat z\n' 'map lineno, split(message)[-1]'
    gives '1\tz' '2\ty'
    given '{"log":"error: a","stream":"stdout","time":"1"}\n{"log":"warning: b","stream":"stdout","time":"2"}\n' 'map level'
    gives error warn
}

@test "a traceback does not hide in a lesser entry of any format" {
    local head
    for head in '{"level":"LEVEL","msg":"x"}' 'time=2026-03-14T09:00:00Z level=LEVEL' 'LEVEL:root:x'; do
        given "${head/LEVEL/INFO}\nTraceback (most recent call last):\n${head/LEVEL/WARNING}\nTraceback (most recent call last):\n" 'map level'
        gives info error warn
    done
}

@test "a line with a stamp is not taken into an entry whose header has the same form" {
    given '2026-03-14T09:00:00.123456789Z INFO up\n2026-03-14T09:00:01.123456789Z ready\n' 'map lineno, time'
    gives '1\t2026-03-14T09:00:00.123456789Z' '2\t2026-03-14T09:00:01.123456789Z'
}

@test "unset edits an entry's first line, and withholds one whose other lines may hold the field" {
    given '{"level":"error","token":"s1"}\n  at a\n{"level":"error","token":"s2"}\n  token=s2\n' 'filter level | unset .token'
    exits 0 && says 'not printed' && prints '{"level":"error"}' '  at a'
}

@test "a producer's second lines are part of its first" {
    given 'Mar 14, 2026 9:00:01 AM a.B run\nSEVERE: x\n2026-03-14 09:00:00 UTC [7] ERROR:  y\n2026-03-14 09:00:00 UTC [7] HINT:  z\n' 'map lineno, level'
    gives '1\terror' '3\terror'
}

@test "what a tool prints when it fails has a level, and what it prints when all is well has none" {
    try -q --lines 'filter not level >= "error"' "$DATA/failures"
    gives
    try 'none level >= "error"' "$DATA/successes"
    gives
}

@test "no gate passes on an entry that seems to have a level that was not found" {
    given '2026-03-14 09:00:00 INFO up\n2026-03-14 09:00:01 the worker said FATAL and left\n' 'none level >= "error"'
    fails 'FATAL and left'
}

@test "colours and progress bars hide nothing" {
    { seq 100000 && printf 'a.c:1: \033[31merror\033[m: x\n' && seq 100000; } >log
    try 'filter "error:" | count' log
    gives 1
    try 'filter /^a.c:1: error/ | map clean' log
    gives 'a.c:1: error: x'
    try --raw 'filter "error:" | count' log
    gives 0
    given '2026-03-14T09:00:00.1234567Z 10%\r100%\rerror: x\r\r\n' 'map level, clean'
    gives 'error\terror: x'
    { yes '2026-03-14 10:00:00 INFO up' | head -99 && printf '2026-03-14 10:00:00 INFO 10%%\r2026-03-14 10:00:09 ERROR failed\r\n'; } >log
    try --tz UTC 'filter level >= "error" | map time, message' log
    gives '2026-03-14T10:00:09Z\tfailed'
    printf 'Traceback (most recent call last):\n' >>log
    try 'filter level >= "error" | count' log
    gives 1
}

@test "an exception of any kind is found within one line" {
    given 'gave up: java.lang.Throwable: full\ngave up: a.BError: full\ngave up: a.B: full\nleft by a.KeyboardInterrupt\n' 'map exception ?? "-"'
    gives java.lang.Throwable a.BError - a.KeyboardInterrupt
}

@test "only a field that is known to hold an exception gives one" {
    printf '%s\n' '{"msg":"a","err":"a.BError: x"}' '{"msg":"a","err" : {"type":"A"}}' '{"msg":"a","errno":2,"errorType":"B"}' \
        '{"msg":"a","error.kind":"C"}' '{"msg":"a","error\u002ekind":"D"}' '{"msg":"a","stack":"a.EError: x"}' >in
    try 'map exception ?? "-"' in
    gives - A B C D a.EError
}

@test "in syslog, an epoch and a level head an entry" {
    printf 'Mar 14 09:00:00 web1 shop[77]: %s\n' '1773446400.123 ERROR charge failed' \
        'Traceback (most recent call last):' '  File "a.py", line 1' 'ValueError: no' '1773446400 rows were charged' >in
    try --year 2026 --tz UTC 'limit 1 | map time, level, exception' in
    gives '2026-03-14T09:00:00Z\terror\tValueError'
    try --lines 'last 1 | map message' in
    gives '1773446400 rows were charged'
}

@test "patterns keeps exceptions apart" {
    printf '2026-03-14 09:00:00 ERROR failed\na.%sError: x\n\tat a.B.c\n' A B A C D E F >log
    try 'patterns | limit 1' log
    gives 'failed (a.AError)\t2'
    try 'parse /ERROR (?<message>.*)/ | patterns | limit 1' log
    gives 'failed (a.AError)\t2'
    try --with 'message=$4' 'patterns | limit 1' log
    gives 'failed (a.AError)\t2'
}

@test "batches give their entries" {
    given '{"resourceLogs":[{"resource":{"attributes":[{"key":"app","value":{"stringValue":"cart"}}]},"scopeLogs":[{"logRecords":[{"severityNumber":9,"body":{"stringValue":"a"}},{"severityNumber":17,"body":{"stringValue":"b"}}]}]}]}\n' 'map level, message, .app'
    gives 'info\ta\tcart' 'error\tb\tcart'
    given '{\n "events": [\n  {"timestamp": 1773478800000, "message": "[ERROR] x", "ingestionTime": 1}\n ]\n}\n' --json 'map time, level'
    gives '2026-03-14T09:00:00Z\terror'
}

@test "a live entry leaves after a silence, and late lines keep its time and level" {
    live 'map time, level, $-1'
    send '2026-03-14T09:00:00Z ERROR boom'
    shows '2026-03-14T09:00:00Z\terror\tboom'
    send '\tat a.B.c'
    shows '2026-03-14T09:00:00Z\terror\tboom' '2026-03-14T09:00:00Z\terror\ta.B.c'
    finish
}

@test "an entry that never ends and countless writers lose nothing" {
    { echo '2026-03-14 09:00:00 ERROR x' && yes "$(printf '%01000d' 0 | tr 0 x)" | head -40000; } >log
    try 'stats count, sum(len + 1) by level' log
    gives "error\t3\t$(wc -c <log)"
    seq -f 'c-%g | error: x' 20000 >log
    try 'count by level' log
    gives 'error\t20000'
}

@test "entries are whole under --by-time, --since and --partial" {
    printf '2026-03-14 09:00:0%s ERROR a\n\tat a\n' 1 3 >a
    printf '2026-03-14 09:00:0%s INFO b\nmore\n' 2 4 >b
    try --by-time --since '2026-03-14 09:00:02' 'map level, lineno' a b
    gives 'info\t1' 'error\t3' 'info\t3'
    runnel --partial 'count by level' a b >state
    try --merge 'count by level' state
    gives 'info\t2' 'error\t2'
}
