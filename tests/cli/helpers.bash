# shellcheck shell=bash
# Each test runs in an empty directory. Output is compared byte for byte, from files.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export ROOT DATA=$ROOT/tests/data BUILD=${BUILD:-$ROOT/build} LC_ALL=C
export PATH=$BUILD:$PATH

# Waits end at an event. This only keeps a broken build from hanging.
PATIENCE=${PATIENCE:-60}

setup() {
    WORK=$(mktemp -d)
    cd "$WORK" || return
}

teardown() {
    [[ -z ${LIVE:-} ]] || kill -KILL "$LIVE" 2>/dev/null || true
    rm -rf "$WORK"
}

# The suite runs in any zone. This is for a test that spells out what times with none are in UTC.
in_utc() {
    export TZ=UTC
}

# try ARGUMENT...: runs runnel, and leaves out, err and $status.
try() {
    status=0
    timeout "$PATIENCE" runnel "$@" >out 2>err || status=$?
}

# given INPUT ARGUMENT...: likewise, with INPUT on a pipe. Backslash escapes count in INPUT.
given() {
    try "${@:2}" < <(printf '%b' "$1")
}

# everything ARGUMENT...: what a run shows. Suggestions come from samples, and may differ.
everything() {
    timeout 120 runnel "$@" 2>err || echo "status $?"
    sed -e '/ so far/d' -e 's/ (did you mean.*//' err
}

is() {
    [[ $1 == "$2" ]] || { printf 'expected: %s\n  actual: %s\n' "$2" "$1" && false; }
}

exits() {
    is "$status" "$1" || { head -c 2000 err && false; }
}

# prints LINE...: stdout was those lines, in which backslash escapes count.
prints() {
    diff -a <((($# == 0)) || printf '%b\n' "$@") out
}

says() {
    grep -aqF -- "$1" err || { printf 'stderr lacks: %s\n' "$1" && head -c 2000 err && false; }
}

silent() {
    diff -a /dev/null err
}

# gives LINE...: it succeeded, with that output and no message.
gives() {
    exits 0 && silent && prints "$@"
}

# fails TEXT: it ended with status 2 and that message.
fails() {
    exits 2 && says "$1"
}

# like COMMAND...: it succeeded, with the output of that command.
like() {
    exits 0 && cmp out <("$@")
}

# mistake PIPELINE TEXT: the pipeline is refused with a caret and that message.
mistake() {
    given '' "$1"
    fails "$2" && says '^' && prints
}

# values [INPUT] < TABLE: each line of the table is "EXPRESSION => TEXT".
values() {
    local row expected
    while IFS= read -r row; do
        expected=${row##*=>}
        given "${1:-x}\n" -q "map ${row%=>*}"
        is "$status: $(cat out)" "0: ${expected# }" || { echo "for $row" && cat err && return 1; }
    done
}

await() {
    local deadline=$((SECONDS + PATIENCE))
    until "$@"; do
        ((SECONDS < deadline)) || { echo "never came true: $*" && return 1; }
        sleep 0.01
    done
}

# live ARGUMENT...: starts runnel with its stdin on a pipe that stays open until `finish`.
live() {
    mkfifo in
    : >out
    : >err
    env --default-signal=INT runnel "$@" <in >out 2>err 3>&- &
    LIVE=$!
    exec 8>in
}

send() {
    printf '%b\n' "$@" >&8
}

has_lines() {
    (($(wc -l <"$2") >= $1))
}

# shows LINE...: waits until stdout has that many lines, which must be those.
shows() {
    await has_lines $# out && prints "$@"
}

is_gone() {
    [[ $(ps -o stat= -p "$1") != [^Z]* ]]
}

# Waits for the live runnel to end by itself.
ends() {
    await is_gone "$LIVE"
    status=0
    wait "$LIVE" || status=$?
    LIVE=
    exec 8>&-
    rm in
}

finish() {
    exec 8>&-
    ends
}

# check_example NUMBER: runs an example that examples.awk cut out, among the sample files. Pages show
# tabs as spaces, so runs of blanks count as one.
check_example() {
    mkdir "$1"
    cp -r "$DATA"/{app.log,app.jsonl,access.log,jobs.logfmt,orders.csv,syslog,builds,incident} "$1"
    (cd "$1" && PATH=$ROOT/tests/cli/mocks:$PATH HOME=$PWD TZ=UTC timeout "$PATIENCE" bash -o pipefail "../$1.sh" </dev/null >"../$1.actual" 2>&1 3>&-) ||
        echo "status $?" >>"$1.actual"
    diff -b "$1.out" "$1.actual" || { echo "in the example at line $1:" && cat "$1.sh" && false; }
}
