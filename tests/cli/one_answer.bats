#!/usr/bin/env bats
# One answer: seeded random pipelines, run every way, against the plain serial result.
# MATRIX_SEED and MATRIX_PIPELINES give a longer search.

load helpers

random() {
    awk -v seed="${MATRIX_SEED:-20260314}" -v "$1" -f "$BATS_TEST_DIRNAME/random.awk"
}

one_answer() {
    local way
    everything -j1 --no-optimize "$@" <in >expected
    for way in -j1 '-j2 --block-size 700' '-j8 --block-size 61' '-j33 --block-size 300' '-j8 --block-size 3K --no-optimize' '-j2 --block-size 2K --memory 1M'; do
        # shellcheck disable=SC2086
        everything $way "$@" <in | cmp - expected || is "$way $*" 'the same from a file'
    done
    for way in -j1 '-j8 --block-size 200'; do
        # shellcheck disable=SC2086
        everything $way "$@" < <(cat in) | cmp - expected || is "$way $*" 'the same from a pipe'
    done
    # The stages that cannot spill may run out of a budget this small.
    everything -j3 --block-size 1K --memory 6K "$@" <in >actual
    grep -aq 'needs more than the memory budget' actual || cmp actual expected || is "$*" 'the same on disk'
}

# printing COUNT [INPUT]: the first so many random pipelines that print something. To agree on
# nothing would show little.
printing() {
    local option pipeline left=$1
    random "pipelines=$((4 * $1 + 200))" >candidates
    while ((left > 0)) && read -r option pipeline; do
        runnel "$option" "$pipeline" "${2:-in}" >printed 2>/dev/null </dev/null || true
        grep -aq '[1-9a-zA-Z]' printed || continue
        printf '%s %s\n' "$option" "$pipeline"
        left=$((left - 1))
    done <candidates >pipelines
    is "$left" 0
}

@test "random pipelines have one answer" {
    local option pipeline
    random lines=1200 >in
    printing "${MATRIX_PIPELINES:-80}"
    # However few are asked for, some wait for a command and some for the clock.
    grep -m2 exec candidates >>pipelines
    grep -m2 -E 'delay|throttle' candidates >>pipelines
    grep -q exec pipelines
    grep -qE 'delay|throttle' pipelines
    while read -r option pipeline; do
        one_answer "$option" "$pipeline"
    done <pipelines
}

@test "gates, and pipelines that keep nothing, have one answer" {
    local pipeline
    random lines=1200 >in
    for pipeline in 'limit 0' 'sorted | last 0' 'filter .n > 1 | any /7/' 'map .k | all len < 2' 'distinct | none "zz"'; do
        one_answer "$pipeline"
    done
}

@test "without order, the records are the same" {
    local pipeline way
    random lines=5000 >in
    for pipeline in 'filter /ERROR|warn/i' 'map $2 | distinct' 'flatmap split(line) | count by line' \
        'map $1 | throttle 1e9' 'limit 40 | map 1 | exec jobs=5 echo' 'skip 700 | count'; do
        runnel -q -j1 "$pipeline" in | sort >expected
        [[ -s expected ]]
        for way in -j1 '-j3 --block-size 700' '-j33 --block-size 200' '-j4 --block-size 2K --memory 64K'; do
            # shellcheck disable=SC2086
            runnel -q $way "unordered | $pipeline" in | sort | cmp - expected
        done
    done
}

@test "CSV with quoted line breaks has one answer" {
    random lines=1200 | awk 'BEGIN { print "id,text" } { gsub(/"/, "\"\""); gsub(/k=/, "\n"); print NR % 13 ",\"" $0 "\"" }' >in
    one_answer -o json 'parse csv'
    one_answer 'parse csv | stats count, last(.text) by .id'
}

@test "JSON values in any layout have one answer" {
    random lines=1200 | grep -a '^{' | awk '{ sub(/\r/, ""); gsub(/,/, NR % 3 ? "," : " ,\n  "); printf "%s%s", NR == 1 ? "[" : NR % 5 ? "," : ",\n", $0 } END { print "]" }' >in
    one_answer --json 'map lineno, line'
    one_answer --json --tail 70 'stats count, last(lineno) by .k'
}

@test "entries of several lines, and the last lines, have one answer" {
    random lines=1200 >in
    one_answer -o json 'multiline /^[A-Z]/ | map lineno, line'
    one_answer 'multiline .n > 0 | filter "ERROR" context=1'
    one_answer 'multiline false | map len'
    one_answer --tail 333 'map lineno, line'
    one_answer 'last 333 | map lineno, line'
}

@test "a directory of plain and packed files has one answer" {
    local option pipeline part packers=(gzip cat zstd xz gzip bzip2 cat)
    mkdir d
    random lines=1400 | split -d -l 200 - part
    for part in 0 1 2 3 4 5 6; do "${packers[part]}" <"part0$part" >"d/$part"; done
    : >in
    printing 20 d
    while read -r option pipeline; do
        one_answer "$option" "$pipeline" d
    done <pipelines
}

@test "followed files give what they would give unfollowed" {
    random lines=1200 | split -d -l 400 - part
    echo >>part02
    local way
    runnel 'map file, lineno, line' part* >expected
    for way in -j1 '-j8 --block-size 61'; do
        # shellcheck disable=SC2086
        everything $way --follow 'map file, lineno, line | limit 1200' part* | cmp - expected
    done
}

@test "the five stages agree with grep, awk and sort" {
    random lines=20000 >in
    local pattern column
    for pattern in ERROR 'WARN|INFO 1' '[0-9]{3} k' '^error.*n=[12]$' .; do
        for column in 1 2 5; do
            try -j4 --block-size 20K "filter /$pattern/ | map \$$column | distinct | sorted | limit 500" in
            like bash -c "tr -d '\r' <in | grep -aE '$pattern' | awk '{ print \$$column }' | sort -u | sed 500q"
        done
    done
}

@test "ranges, merges, summaries and state for each key have one answer" {
    local part pipeline
    for part in 1 2 3; do
        random lines=400 | awk -v part=$part 'NR % 4 == 1 { $0 = 1773482400 + NR * part - NR % 3 " " $0 } 1' >"part$part"
    done
    gzip part2
    : >in
    for pipeline in 'map file, lineno' 'multiline | map len' describe patterns 'timechart by level' 'stats percent by $2'; do
        one_answer --by-time "$pipeline" part*
        one_answer --since 1773482500 --until 1773482900 "$pipeline" part*
    done
    one_answer --by-time --since 1773482500 -o pretty part*
    one_answer 'limit 3 by $3' part*
    one_answer 'running sum(len) as s, prev($1) as p by len % 5 | map .s, .p' part*
}

@test "groups with so many keys that the workers share their tables have one answer" {
    awk 'BEGIN { for (i = 0; i < 150000; i++) print (i * 7919) % 40000 (i % 3 ? "" : ".0"), i % 1000 }' >in
    local pipeline way
    for pipeline in 'top 50 $1' 'stats count, first(lineno), last(lineno), collect($2), sum($2) by $1' \
        'stats min($2), median($2), count_distinct($2) by $1' \
        'stats max($2), avg($2 / 7), stddev($2 * 1e30), sum($2 / 3) by $1'; do
        runnel -j1 "$pipeline" in >expected
        for way in '-j4 --block-size 4K' '-j12 --block-size 2K --memory 4M'; do
            # shellcheck disable=SC2086
            runnel $way "$pipeline" in | cmp - expected
        done
    done
    try -j4 --block-size 4K 'stats first(lineno), sum($2) by $1 | sorted' in
    like bash -c "awk '!(\$1 in f) { f[\$1] = NR } { s[\$1] += \$2 } END { for (k in f) print k \"\\t\" f[k] \"\\t\" s[k] }' in | sort"
}

@test "a shared group keeps its first value and spelling, whichever batch comes first" {
    awk 'BEGIN { for (i = 0; i < 400000; i++) printf i % 400 < 200 ? "{\"k\":%d}\n" : "{\"k\":\"%d\"}\n", i % 200 + 200 * int(i / 400) }' >in
    try -j8 --block-size 3K -o json 'stats first(lineno) as at by .k' in
    like awk 'BEGIN { for (k = 0; k < 200000; k++) printf "{\"k\":%d,\"at\":%d}\n", k, 1 + k % 200 + 400 * int(k / 200) }'
}
