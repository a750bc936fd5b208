#!/usr/bin/env bats
# Under default settings nothing is lost, leaked or read as what it is not.

load helpers

@test "tee replaces no file that the data names, and makes no hidden one" {
    echo keep >a
    given 'a\n' 'tee f"{line}"'
    fails overwrite=true
    is "$(cat a)" keep
    given 'a\n.profile\n' 'tee f"{line}" overwrite=true | count'
    gives 2
    is "$(cat a %2Eprofile | xargs)" 'a .profile'
}

@test "tee refuses what the run reads or writes, and shares the run's descriptors" {
    echo a | tee known >script
    given 'b\n' 'filter line not in lines("known") | tee "known"'
    fails 'also an input'
    echo 'tee "script"' >script
    given 'b\n' -f script
    fails 'also an input'
    given 'b\n' 'tee "o" | tee "./o"'
    fails "another 'tee'"
    given 'b\n' 'tee "out"'
    fails 'stdout goes there too'
    given 'aaaa\nbbbb\n' 'tee "/dev/stdout" | tee "/dev/fd/1" | count'
    gives aaaa bbbb aaaa bbbb 2
}

@test "tee into a followed directory does not feed itself" {
    mkdir d
    echo a >d/app.log
    live --follow 'tee "d/copy.log"' d
    await says 'also the output'
    echo b >>d/app.log
    shows a b
}

@test "each part of a CSV has its header, once" {
    given 'k;v\na;1\nb;2\na;3\n' 'parse csv | tee f"{.k}.csv" | count'
    given 'k;v\na;4\n' 'parse csv | tee f"{.k}.csv" append=true | count'
    is "$(cat a.csv b.csv | xargs)" 'k;v a;1 a;3 a;4 k;v b;2'
}

@test "a value does not become a command's option" {
    echo keep >a
    given '-oa\n' 'exec sort'
    exits 1 && says dashes=true
    given '-oa\n' 'batch 2 | exec sort'
    exits 1
    is "$(cat a)" keep
    given '-n\n' 'exec basename --'
    gives -n
    given '-5\n' 'exec expr 1 +'
    gives -4
    given '-u\n' 'exec dashes=true date {} +%Z'
    gives UTC
}

@test "lookup's columns are written whatever the first record finds" {
    printf 'id,label,note\n500,steel,x\n' >parts.csv
    given '{"id":20}\n{"id":500}\n' -o csv 'lookup "parts.csv" on .id | unset .note'
    gives id,label 20, 500,steel
    echo host,owner >empty.csv
    given '{"ip":1}\n' 'lookup "empty.csv" on .ip'
    fails "no column 'ip'"
}

@test "unset leaves the secret nowhere" {
    given '{"token":"s1","a":1}\n{"token":"s2","a":NaN}\ntoken expired\nINFO token=s3\n' 'unset .token'
    exits 0 && says "2 lines were not printed" && prints '{"a":1}' 'token expired'
    given 'Mar 14 09:00:00 web app[1]: login token=s1 user=ann\nMar 14 09:00:00 web app[1]: {"token":"s2","user":"bo"}\n' 'parse | unset .token | map .msg'
    gives 'login user=ann' '{"user":"bo"}'
}

@test "a list of texts is searched for, replaced or refused" {
    printf 'hunter\n\nhunter2\nter2x\n' >secrets
    given 'a hunter2x b\nclean\n' 'map replace(line, lines("secrets"), "*")'
    gives 'a * b' clean
    given 'clean\na hunter\n' 'filter line contains lines("secrets")'
    gives 'a hunter'
    given 'clean\na hunter\n' 'filter lines("secrets")'
    gives 'a hunter'
    mistake 'filter starts(line, ["a", "b"])' 'not a list'
    mistake 'filter line == ["a"]' 'not a list'
    given 'a\nb\nc\n' 'batch 2 | map join(line, "+"), len(line)'
    gives 'a+b\t2' 'c\t1'
}

@test "a variable that is not set is a mistake, unless it has a default" {
    mistake 'none line contains env("NO_SUCH_TOKEN")' 'NO_SUCH_TOKEN is not set'
    given 'a\n' 'map env("NO_SUCH_TOKEN") ?? "b"'
    gives b
}

@test "only colours reach a terminal, and no line break forges an entry" {
    printf 'a \033]0;title\007 \033[2J \033[31mred\033[0m \302\233 \r b\n' >log
    script -qec "runnel --color never 'filter /a/' log" /dev/null >out
    prints 'a \\x1b]0;title\\x07 \\x1b[2J \033[31mred\033[0m \\u009b \\r b\r'
    try --dry-run 'exec touch' log
    is "$(grep -c $'\033' out)" 0
    given '{"time":"2026-03-14T09:00:00Z","level":"info","msg":"hi\\n2026 forged"}\n' --tz UTC -o pretty
    gives '2026-03-14 09:00:00.000 INFO  hi' '    2026 forged'
}

@test "a field's name gives its unit" {
    values '{"took_ms":1500,"elapsedNanos":2e9,"Wait (us)":5,"sizeMiB":2,"size_kb":3,"items":4,"s":2}' <<'TABLE'
.took_ms > 1s, .took_ms > 2s => true	false
.took_ms + 1s, .took_ms * 1ms, duration(.took_ms) => 2.5	1.5	1.5
.took_ms > 1s / 1ms => true
.elapsedNanos == 2s, ."Wait (us)" < 1ms => true	true
.sizeMiB == 2MiB, .size_kb == 3kB => true	true
duration(.items) => 4
TABLE
    given '{"took":250}\n' 'none .took > 300s'
    fails .took
    given '{"took":"2s"}\n' 'set .d = duration(.took) | filter .d > 1s | count'
    gives 1
}

@test "a mark that may group thousands is not passed over" {
    given 'item;price\na;1.200\n' --strict 'parse csv | stats sum(.price)'
    fails 'num(x, ",")'
    given 'item;price\na;1.200\nb;3,5\n' 'parse csv | stats sum(num(.price, ","))'
    gives 1203.5
    given 'item,price\na,1.200\n' 'parse csv | filter .price < 2 | map .item'
    gives a
    given 'rows 12,000\n' 'none $2 > 9000'
    fails 'num(x, ".")'
}

@test "a terminal's table rounds no key" {
    printf '{"x":1.0001}\n{"x":1.0002}\n' >log
    is "$(script -qec "runnel --color never 'count by .x' log" /dev/null | grep -c '1\.000[12]')" 2
}

@test "context stays in its file when the inputs are merged" {
    printf '2026-03-14 09:00:0%s\n' '1 a1' '3 hit' '5 a5' >a
    printf '2026-03-14 09:00:0%s\n' '2 b' '4 b' >b
    try --by-time 'filter "hit" before=1 after=1 | map $3' a b
    gives a1 hit a5
}

@test "a caseless class and a verb mean what they do in PCRE2, on any line" {
    given 'ERROR\nERROR é\n' 'filter /^[[:lower:]]+/i and /(?i)^[[:lower:]]/ | count'
    gives 2
    given 'xyzabc\nabdabc\n' 'filter /(*COMMIT)abc/'
    gives xyzabc
}

@test "numbers are grouped as in Python" {
    values <<'TABLE'
format_value(4294967295, "_x") => ffff_ffff
format_value("12345678901234567890", ",d") => 12,345,678,901,234,567,890
time("1773478800123.456") => 2026-03-14T09:00:00.123456Z
TABLE
}

@test "a merge has the labels of the whole run" {
    printf '2026-03-14T09:00:0%sZ INFO x\n' 1 2 >log
    head -1 log | runnel --partial sorted >first
    tail -1 log | runnel --partial sorted >second
    try --merge -o pretty sorted first second
    like runnel -o pretty sorted log
}

@test "a follow names a packed file that is cut" {
    seq 100000 | gzip | head -c 50000 >a.gz
    live --follow count a.gz
    await says a.gz
}
