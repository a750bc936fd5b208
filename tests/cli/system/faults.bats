#!/usr/bin/env bats
# Whatever goes wrong, a run gives the right answer, or a message and a status that is not 0.

load ../helpers

# survives FAULT ARGUMENT...: makes the fault strike at each call in turn, until none is left.
survives() {
    local at
    cp in whole
    runnel "${@:2}" >expected
    for ((at = 1; ; at++)); do
        rm -f struck
        [[ -s in ]] || cp whole in
        status=0
        timeout 60 env FAULT="$1" FAULT_AT=$at LD_PRELOAD="$BUILD/tests/cli/inject.so" runnel "${@:2}" >out 2>err || status=$?
        case $1:$status in
        signal:143) ;;
        *:0) cmp out expected ;;
        *:1 | *:2) grep -q '^runnel: ' err ;;
        *) false ;;
        esac || is "status $status with $1 fault $at in ${*:2}: $(cat err)" 'the right answer, or a message'
        [[ -e struck ]] || break
    done
    ((at > 1))
}

@test "each allocation fails in turn" {
    cp "$DATA/app.jsonl" in
    survives allocation -o table 'filter /"ms":\d+/ | set .n = .ms / 7 | stats p50(.n), collect(.ts) by .service' in
    survives allocation -j2 --block-size 100 --memory 1K 'flatmap split(line, ",") | distinct | sorted by len' in
    survives allocation 'limit 2 | delay 0 | exec retry=1 echo {.ms}' in
    survives allocation --follow 'limit 6' in
    survives allocation --explain -o json 'filter /a/ | top 3'
    runnel --partial 'top 3 .service' in >state
    survives allocation --merge 'top 3 .service' state
    local packer
    for packer in gzip zstd xz bzip2; do
        iconv -f UTF-8 -t UTF-16 in | "$packer" >packed
        survives allocation count packed
    done
}

@test "threads cannot be created" {
    seq 200000 >in
    survives thread -j4 'distinct | sorted | count by len' in
    survives thread -j4 'throttle 1e9 | last 1 | exec echo' in
    xz -k -T2 -0 --block-size=100K in
    survives thread -j4 count in.xz
}

@test "each read fails in turn" {
    seq 20000 >in
    gzip <in >packed
    survives read --block-size 8K 'stats sum($1)' in packed
    survives read --memory 100K 'sorted | map line' in
    survives read --memory 100K 'distinct by line % 9000' in
    survives read 'limit 2 | exec seq' in
}

@test "a file is truncated while it is being read" {
    seq 20000 >in
    FAULT=truncation FAULT_AT=3 LD_PRELOAD="$BUILD/tests/cli/inject.so" runnel --memory 1G --block-size 8K count in >out 2>err || status=$?
    fails 'in: the file was truncated'
}

@test "a signal comes at any point" {
    seq 3 >in
    survives signal 'throttle 1e6 | exec echo | sorted' in
}

@test "a full disk is an error" {
    local arguments
    for arguments in distinct '-otable count' '-ocsv count' '--partial count' '--explain count' --help; do
        status=0
        # shellcheck disable=SC2086
        runnel $arguments <<<a >/dev/full 2>err || status=$?
        fails 'No space left'
    done
}

@test "closed standard streams" {
    echo a >in
    runnel distinct in >&- 2>err || status=$?
    fails 'cannot write to stdout'
    runnel 'any "a"' in >&-
    runnel 'peek | map upper' in 2>&- >out
    prints A
    status=0
    runnel count <&- >out 2>err || status=$?
    fails '-: Bad file descriptor'
}

@test "spill files have no name, even while the run lasts" {
    mkdir spill
    live --memory 16K --temp-dir spill sorted
    seq 100000 >&8
    has_spilled() { readlink "/proc/$LIVE"/fd/* | grep -q spill; }
    await has_spilled
    is "$(ls -A spill)" ''
}
