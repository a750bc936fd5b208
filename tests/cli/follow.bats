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

@test "a renamed file is read on beside the new one, and its writer's half line waits" {
    exec 7>>log
    echo a >&7
    live --follow 'map f"{lineno}{line}" | limit 3' log
    shows 1a
    mv log log.1
    printf b >&7
    echo c >log
    shows 1a 1c
    echo d >&7
    ends
    gives 1a 1c 2bd
}

@test "a directory or a pattern takes in new files, and reads no rotation twice" {
    local operand
    for operand in d 'd/*log*'; do
        rm -rf d && mkdir d
        echo a >d/app.log
        live --follow 'limit 6' "$operand"
        shows a
        mv d/app.log d/app.log.1
        echo b >d/app.log
        shows a b
        gzip d/app.log.1
        cp d/app.log d/app.log.1
        echo c >d/app.log
        shows a b c
        echo a >d/other.log
        shows a b c a
        mv d/other.log d/old-log
        echo d >>d/old-log
        shows a b c a d
        mkdir d/logs
        echo e >d/logs/deep
        ends
        gives a b c a d e
    done
}

@test "a binary file that appears later is passed over" {
    mkdir d
    echo a >d/a
    live --follow d
    shows a
    printf 'x\0\n' >d/b
    await grep -q 'd/b: this is a binary file' err
    prints a
}

@test "--tail starts at the last whole lines" {
    printf '1\n2\n3\n4' >log
    live --follow --tail 2 'map f"{lineno}:{line}" | limit 3' log
    shows 2:2 3:3
    echo 0 >>log
    ends
    gives 2:2 3:3 4:40
    try --follow --tail 2 'limit 2' log
    gives 3 40
}

# stalled COMMAND: follows log, and runs the command while stdout is held up.
stalled() {
    seq 1000000 2999999 >log
    { runnel --follow 'takewhile line != "end"' log 2>err || echo $? >status; } | { read -r && "$1" && cat; } >out
}

@test "a truncation that destroys unread lines is an error, and tears none" {
    empty() { printf 'next\nend\n' >log; }
    stalled empty
    status=$(cat status)
    fails 'log: the file was truncated, and lines that had not been read are lost'
    is "$(awk 'length != 7' out)" next
}

@test "unread lines are taken from the copy that a rotation made" {
    copy_and_empty() { cp log log.1 && printf 'next\nend\n' >log; }
    stalled copy_and_empty
    silent
    cmp out <(seq 1000001 2999999 && echo next)
}

@test "each followed file has its own entries and its own neighbours" {
    echo A >a
    : >b
    live --follow 'peek | multiline /^\S/ idle=1h | map replace(line, "\n", "+") | limit 1' a b
    await has_lines 1 err
    echo B >>b
    printf ' more\nC\n' >>a
    ends
    prints 'A+ more'
    printf 'a1\nhit\n' >a
    : >b
    live --follow 'filter "hit" context=1 | limit 6' a b
    shows a1 hit
    printf 'b1\nb2\nhit\n' >>b
    shows a1 hit b2 hit
    printf 'a2\na3\nhit\n' >>a
    ends
    gives a1 hit b2 hit a2 a3
}

@test "a quiet file's entry is released while another file is busy" {
    echo A >a
    : >b
    live --follow 'multiline /^\S/ idle=200ms | any "A"' a b
    busy() { echo B >>b && is_gone "$LIVE"; }
    await busy
    ends
    gives
}

@test "a signal ends runnel even if nobody takes its output" {
    seq 1000000 >log
    mkfifo pipe
    exec 7<>pipe
    runnel --follow log >pipe 3>&- &
    # shellcheck disable=SC2030
    LIVE=$!
    read -r <&7
    kill -TERM "$LIVE"
    await is_gone "$LIVE"
    wait "$LIVE" || status=$?
    exits 143
}

holds_no_deleted_file() {
    [[ -z $(find "/proc/$1/fd" -lname '*(deleted)') ]]
}

@test "a deleted file is read on while it has a writer, and then given up" {
    mkdir d
    echo a >d/app.log
    exec 7>>d/app.log
    live --follow d 7>&-
    shows a
    rm d/app.log
    echo b >d/other.log
    shows a b
    echo c >&7
    shows a b c
    exec 7>&-
    # shellcheck disable=SC2031
    await holds_no_deleted_file "$LIVE"
}

@test "copies from several truncations ago are not read again" {
    mkdir d held
    echo one >d/app.log
    live --follow 'd/app.log*'
    shows one
    cp d/app.log held/1 && : >d/app.log && echo second >>d/app.log
    shows one second
    cp d/app.log held/2 && : >d/app.log && echo third-one >>d/app.log
    shows one second third-one
    mv held/1 d/app.log.2 && mv held/2 d/app.log.1
    echo fresh >d/app.log.new
    shows one second third-one fresh
}
