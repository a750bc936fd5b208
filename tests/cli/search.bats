#!/usr/bin/env bats
# Searching whole blocks, and a file's own pages. Small blocks make these files large enough for that.

load helpers

numbered() {
    seq "$1" | awk '{ print NR % 211 ? NR % 97 ? "line " $0 " of the log" : "ERROR 5" NR % 100 " é" : "" }'
}

@test "a search finds what a test of each line finds, on the same line numbers" {
    numbered 30000 >plain
    sed 's/$/\r/' plain >crlf
    { printf '\xef\xbb\xbfERROR 500\n' && cat plain && printf 'ERROR 51'; } >unended
    { head -9000 plain && printf '%30000s\n' ERROR && tail -9000 plain; } >long
    local file condition
    for file in plain crlf unended long; do
        for condition in '"ERROR"' '/^$/' '/^ERROR 5\d\b/' '/^\s*$/' '/(?i)error.*É$/' '/\b77+ of/' \
            '"ERROR" and /5[0-3]/' '/^ERROR/ or "99 "' '/R\s5.\s/' '/9\d{3} of the log$/' '/^ERROR 51( é)?$/' \
            '/^$/ or "99 "'; do
            try -j3 --block-size 1K "filter $condition | map lineno, line" "$file"
            like runnel --no-optimize "filter $condition | map lineno, line" "$file"
            [[ -s out ]]
        done
    done
}

@test "a search for a whole line finds the last one, which has no line end" {
    { numbered 30000 && printf 'ab'; } >in
    local condition
    for condition in '/^ab$/' '/^[a-c]{2}$/' '/^(a|x)b?$/' '/^a?b?$/ and line != ""'; do
        try --block-size 1K "filter $condition" in
        gives ab
    done
}

@test "a needle that spans a line's end finds no line" {
    numbered 30000 >in
    try --block-size 1K 'filter "log\nline" | count' in
    gives 0
    given 'a log\r\nlog\rs\n' 'filter "log\r"'
    gives 'log\rs'
}

@test "a search skips no line that a condition would match or report" {
    given 'a\n\xd9\xa1\xd9\xa2\xd9\xa3\n' 'filter /\d\d\d/ or "zzz"'
    gives '\xd9\xa1\xd9\xa2\xd9\xa3'
    given '{"n":2,"k":"zzz"}\nbroken\n' 'filter .n > 1 and "zzz" | count'
    prints 1
    says 'not JSON'
}

@test "--stats counts what was searched in place" {
    numbered 30000 >in
    try --stats --block-size 1K 'filter "ERROR"' in
    says "30000 lines, $(wc -c <in) bytes"
}

@test "records that end in NUL are searched too" {
    numbered 30000 >in
    tr '\n' '\0' <in >records
    try -z --block-size 1K 'filter /^ERROR 51\d/ | map lineno' records
    grep -n '^ERROR 51[0-9]' in | cut -d: -f1 | tr '\n' '\0' | cmp - out
}

@test "the needles are tuned to a large file, and the answer stays" {
    numbered 100000 >in
    local pattern
    for pattern in 'ERROR 5[12]' 'line 9.*9 of|ERROR 57' '77 of the' '^line 5.*00 '; do
        try "filter /$pattern/" in
        like grep -E "$pattern" in
    done
}

# changed_meanwhile COMMAND...: runs it while the search waits for its reader, far from the end.
changed_meanwhile() {
    seq 600000 | awk '{ print NR % 5 ? "nothing to see here" : "hit " $0 }' >in
    grep hit in >all
    mkfifo pipe
    runnel -j2 --block-size 4K 'filter "hit"' in >pipe 2>err &
    { head -c 20000 && "$@" && cat; } <pipe >out
    wait $! || status=$?
    fails 'in: the file was truncated or rewritten'
    head -n "$(wc -l <out)" all | cmp - out
    (($(wc -l <out) < $(wc -l <all)))
}

@test "a file that is emptied under a search is cut short, with no torn line" {
    changed_meanwhile truncate -s 0 in
}

@test "so is one that is cut in the middle of a page" {
    changed_meanwhile truncate -s 5000011 in
}

@test "so is one that is rewritten to its old size" {
    rewrite() { tr '[:lower:]' '[:upper:]' <in | sed s/HIT/hit/ | tr 0-9 1-90 >new && cat new 1<>in; }
    changed_meanwhile rewrite
}

@test "a digit of any script is a digit among letters past ASCII" {
    printf '%s\n' 'é 12 ms' 'é ٠١ ms' 'ошибка १2 ms' 'ошибка ms' 'é ؟2 ms' 'é １２ ms' >in
    try 'filter /\d\d ms/' in
    like sed '4,5d' in
    try 'map line | filter /\d\d ms/' in
    like sed '4,5d' in
}
