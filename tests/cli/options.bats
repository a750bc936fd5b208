#!/usr/bin/env bats
# The command line, help, --explain and --stats.

load helpers

@test "options may stand anywhere, whatever POSIXLY_CORRECT says" {
    echo a,b >-x
    POSIXLY_CORRECT=1 try 'map $2' -F, -- -x
    gives b
}

@test "a wrong command line is named" {
    try --folow count
    fails "did you mean '--follow'"
    try -y count
    fails "'-y'"
    try count -j
    fails '--threads needs a value'
    try --raw=1 count
    fails 'takes no value'
    local option
    for option in -j0 -F '--memory=1X' --block-size=0 --timeout=soon --arg=1 --color=red -oxml --year=x --completions=csh; do
        try "$option" '' count
        fails needs
    done
    try --from-end count
    fails --follow
    try --partial --merge count
    fails together
    is "$(script -qec 'runnel 2>err' /dev/null </dev/null || echo $?)" 2
    says usage
}

@test "a pipeline may be in a file, also as a script" {
    printf '#!%s -f\r\n# shout\r\nmap upper\r\n| limit 1\r\n' "$BUILD/runnel" | sed '1s/\r//' >shout
    chmod +x shout
    is "$(./shout <(echo a))" A
    printf '\xef\xbb\xbfcount\n| sort\n' >wrong
    try -f wrong
    fails wrong:2:
    try -f absent
    fails absent
}

@test "--help fits two screens, and answers on every name that it lists" {
    try --help
    exits 0
    (($(wc -l <out) <= 72 && $(wc -L <out) <= 80))
    local name
    for name in $(runnel --help | sed -n '/^To select:/,/^To say/{/^To say/d;s/^[A-Za-z ]*://;s/p1\.\.\.//;p}'); do
        try --help "$name"
        exits 0
        grep -q "$name" out
        grep -qw -- "$name" "$ROOT/man/runnel.7"
    done
    is "$name" lines
    try --help flatmp
    fails "'flatmap'"
    try -V
    grep -qE '^runnel [0-9]+\.[0-9]+\.[0-9]+$' out
}

@test "the example in each stage's help is a pipeline" {
    printf 'ip,team\na,b\n' >hosts.csv
    local name
    for name in $(runnel --help | sed -n '/^To select:/,/^Aggregates/{/^Aggregates/d;s/^To [a-z ]*://;p}'); do
        local baseline=()
        [[ $name != new ]] || baseline=(--baseline hosts.csv)
        try --timeout 200ms "${baseline[@]}" "$(runnel --help "$name" | sed -n "s/^ *example: runnel '\(.*\)'$/\1/p")" /dev/null
        ((status <= 1 || status == 124))
    done
    is "$name" exec
}

@test "every stage has an example in the manual" {
    local name
    for name in $(runnel --help | sed -n '/^To select:/,/^Aggregates/{/^Aggregates/d;s/^To [a-z ]*://;p}'); do
        grep -qE "^[$>] .*(aq|\\| | )$name\\b" "$ROOT/man/runnel.7" || is "$name" 'in an example'
    done
    is "$name" exec
}

@test "every option is in the manual" {
    local option
    sed 's/\\-/-/g' "$ROOT/man/runnel.1" >manual
    for option in $(runnel --help | grep -oE '^ +(-., )?--[a-z-]+' | grep -oE -- '--.*'); do
        grep -qE -- "^\.B[IR]? .*$option" manual || is "$option" 'in the manual'
    done
}

@test "--explain shows flags, strategies and segments, and reads nothing" {
    try --explain 'filter /a+b/ | sorted | distinct | sorted | count' absent
    exits 0
    grep -q 'search whole blocks for "ab"' out
    grep -qE 'distinct +\[ORDERED DISTINCT SORTED\] +compare neighbours' out
    grep -qE 'sorted .*removed' out
    grep -q '^segment 4' out
    try --explain --no-optimize -o json 'sorted | sorted'
    is "$(jq -c '[.segments[].stages[].runs]' out)" '[true,true,true]'
}

@test "--stats counts the records of each stage" {
    try --stats 'filter "7" | unordered | map len | distinct' <(seq 100)
    grep -qE '^filter "7" +100 +19$' err
    grep -qE '^distinct +19 +2$' err
    says '100 lines, 292 bytes'
}

@test "--stats gives the serial share of the CPU time" {
    seq 300000 >in
    serial() { runnel --stats "$1" in 2>&1 >/dev/null | grep -oP '[0-9]+(?=\.[0-9]% of it serial$)'; }
    (($(serial 'running sum(line) as s | count') > $(serial 'filter sqrt(line) < 0')))
    seq 300000 | sed 's/.*/{"key":&}/' >table
    (($(serial 'limit 1 | lookup "table" on line as key') > 50))
}

@test "an option may be cut short, unless several start so" {
    given 'a,b\n' --sep , --block 1K 'map $2'
    gives b
    given 'a,b\n' --se , 'map $2'
    fails "'--se' may be --separator or --seek"
}
