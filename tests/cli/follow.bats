#!/usr/bin/env bats
# --follow.

load helpers

@test "new lines come as they are written, and a half-written one waits" {
    printf 'a\nb' >log
    live --follow 'map f"{lineno}{line}"' log
    shows 1a
    printf 'c\r\n' >>log
    shows 1a 2bc
}

@test "the old file is drained before the new one is read" {
    echo a >log
    live --follow 'limit 4' log
    shows a
    mv log log.1
    : >log
    printf 'b\nc' >>log.1
    echo d >>log
    ends
    gives a b c d
}

@test "truncation starts the file again, even if it has grown back" {
    echo first >log
    live --follow 'limit 3' log
    shows first
    echo 'the second, longer' >log
    shows first 'the second, longer'
    echo c >log
    ends
    gives first 'the second, longer' c
}

@test "a file that is not there yet is waited for, beside others" {
    echo a >one
    live --follow 'map f"{file}:{line}" | limit 3' later/two one
    shows one:a
    mkdir later
    echo b >later/two
    shows one:a later/two:b
    echo c >>one
    ends
    gives one:a later/two:b one:c
}

@test "--from-end skips what is there" {
    printf 'old\nold\n' >log
    live --follow --from-end 'limit 1' log
    appears() { echo new >>log && test -s out; }
    await appears
    ends
    gives new
}

@test "no line is lost or doubled across many rotations" {
    echo 0 >log
    live --follow 'limit 100001' log
    shows 0
    local round
    for round in {1..50}; do
        seq $((2000 * round - 1999)) $((2000 * round)) >>log
        mv log "log.$round"
    done
    ends
    like seq 0 100000
}

@test "a signal emits the results so far, and then ends runnel" {
    printf 'a\nb\n' >log
    live --follow 'peek | count' log
    await has_lines 2 err
    kill -TERM "$LIVE"
    ends
    exits 143
    prints 2
}

@test "a gate waits for its line, or for the deadline" {
    echo starting >log
    try --follow --timeout 100ms 'any "ready"' log
    exits 124
    live --follow --timeout 1h 'any "ready"' log
    echo ready >>log
    ends
    gives
}

@test "a followed pipe ends with its writer" {
    given 'a\nb' --follow 'map upper'
    gives A B
}
