#!/usr/bin/env bats
# Where records start and end: --tail, --json, and files that change under the reader.

load helpers

@test "--tail starts each input at its last lines, with true numbers" {
    seq 50000 >plain
    gzip <plain >packed
    printf 'a\r\nb' >unended
    given '7\n8\n9\n' --tail 2 'map lineno, line' plain packed unended - /dev/null
    gives '49999\t49999' '50000\t50000' '49999\t49999' '50000\t50000' '1\ta' '2\tb' '2\t8' '3\t9'
    local count input
    for count in 0 1 9000 50000 50001; do
        for input in plain packed; do
            try --tail "$count" "$input"
            like tail -n "$count" plain
        done
    done
    try --tail 1 'map .a' plain
    says '(first: plain:50000)'
    try --tail 1 'parse csv' plain
    fails 'which --tail would skip'
    try --tail 40000 --memory 16K packed
    fails 'memory budget'
}

@test "last reads only the end of a file" {
    seq 500000 >in
    try --stats 'last 2' in
    prints 499999 500000
    says '2 lines, 14 bytes'
    try 'last 3 | map lineno, line' in <(echo a)
    gives '499999\t499999' '500000\t500000' '1\ta'
}

@test "--json reads values in any layout, and an array by its elements" {
    local saved
    for saved in '[{"a":[1,{"b":"] \\" ,"}]},2,"x"]' '\xef\xbb\xbf[\r\n {"a": [ 1,\r\n {"b": "] \\" ,"} ] } ,\r\n 2, "x"\r\n]\r\n' \
        '{"a":[1,{"b":"] \\" ,"}]} 2\n\n"x"' '[]\n[{"a":[1,{"b":"] \\" ,"}]}][2,"x"]' '\x1e{"a":[1,{"b":"] \\" ,"}]}\n\x1e2\n\x1e"x"\n'; do
        given "$saved" --json
        gives '{"a":[1,{"b":"] \\" ,"}]}' 2 '"x"'
        given "$saved" --json --block-size 1 -j4 count
        gives 3
    done
    given '[\n\n{"a":\n1},{"a":2},\n{"a":3}]' --json --tail 2 'map lineno, .a'
    gives '4\t2' '5\t3'
    given '[\n{"a":1}\n]' 'map .a'
    says --json
}

@test "--json gives each element as soon as it has ended" {
    live --json 'map .a'
    printf '[{"a":1}' >&8
    shows 1
    printf ',{"a":2}]' >&8
    finish
    gives 1 2
}

@test "broken JSON is named with its line, and the rest is read" {
    given '[\n {"a": 1},\n {\n  "a": tru\n },\n {"a": 3}\n]' --json
    fails '-:4: the JSON here is broken'
    prints '{"a":1}' '{"a":3}'
    given '{"a":1,\n{"a":2}\n{"a":"cut\n{"a":4}\n' --json
    fails '-:1: the JSON here is cut short'
    says -:3:
    prints '{"a":2}' '{"a":4}'
    given '[\n {"a": [1},\n  "b": {"c": 1}\n },\n {"a": 3}\n]' --json
    fails -:2:
    prints '{"a":3}'
    given '[1,\n23' --json
    fails '-:2:'
    prints 1
    local broken
    for broken in '[1 2]' '[1,]' '[,1]' '1 ]' '{"a":1},' '{"a":1' '"a' '[[1]' 'nul'; do
        given "$broken" --json
        fails 'the JSON here'
    done
    try --json count <(yes word | head -500)
    fails 'and 490 more'
}

# changed_by COMMAND ARGUMENT...: runs the command once runnel has begun to write, and is held up.
changed_by() {
    { runnel "${@:2}" 2>err || echo $? >status; } | { read -r first && "$1" && echo "$first" && cat; } >out
    status=$(cat status)
}

@test "a file that is emptied or rewritten while it is read is cut short, with no torn line" {
    leave_hole() { : >in && echo next >&7; }
    rewrite() { seq 5000000 7000000 >in; }
    local change option
    for change in leave_hole rewrite; do
        for option in -j2 --encoding=latin1; do
            exec 7>in
            seq 1000000 3000000 >&7
            changed_by "$change" "$option" in
            fails 'in: the file was truncated or rewritten'
            cmp out <(seq 1000000 3000000 | head -n "$(wc -l <out)")
        done
    done
}

@test "a file that only grows is read as far as it reached" {
    seq 2000000 >in
    grow() { echo more >>in && echo 0 >status; }
    changed_by grow in
    like seq 2000000
}

@test "a hole at the start is no part of the first line, however long" {
    truncate -s 300M in
    echo a >>in
    try 'map lineno, line' in
    gives '1\ta'
    given '\0\0\0\0\0\0\0\0a\n' 'map len'
    gives 1
    given '\0\0\0\0\0\0\0\0a\n' --raw 'map len'
    gives 9
    given '\0a\n' 'map len'
    gives 2
}

@test "multiline idle= does not flush a later batch" {
    live 'multiline /^\S/ idle=1ms | peek | batch 100'
    send A
    await has_lines 1 err
    send B
    finish
    prints '["A","B"]'
}

@test "--tail counts JSON values" {
    local input
    for input in '1 2 3' '1\n2\n3\n' '[1,\n 2,\n 3\n]\n\n'; do
        given "$input" --json --tail 2
        gives 2 3
    done
    given '{"a":1}\n' --json --tail 1
    gives '{"a":1}'
}
