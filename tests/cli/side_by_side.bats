#!/usr/bin/env bats
# Work that threads share out gives what a plain tool does on its own.

load helpers

WAYS=(-j1 '-j3 --block-size 500' '-j16 --block-size 2K')

# every_way EXPECTED ARGUMENT...: each way succeeds, with the contents of that file.
every_way() {
    local way
    [[ -s $1 ]]
    for way in "${WAYS[@]}"; do
        # shellcheck disable=SC2086
        try $way "${@:2}"
        like cat "$1" || is "$way ${*:2}" "$1"
    done
}

# keyed COUNT KEYS: lines of a key and a number.
keyed() {
    awk -v count="$1" -v keys="$2" 'BEGIN { srand(5); while (n++ < count) print "k" int(rand() * rand() * keys), int(rand() * 1000) }'
}

# json_values SEED SEPARATOR FLAWS: values whose strings and insides look like the gaps between values.
json_values() {
    awk -v seed="$1" -v separator="$2" -v flaws="$3" 'BEGIN {
        srand(seed)
        n = split("{\"a\":1}|{\"s\":\"},{\\\"a\\\":1},{\"}|{\"s\":\"} {\\\\\"}|{\"l\":[{\"a\":1},{\"a\":2},\n{\"a\":3}]}|{\n  \"o\": {\n    \"a\": 1\n  }\n}|7|\"}{\"|{}", values, "|")
        m = split("{\"a\":|{\"s\":\"open|}|]|{\"a\":1]|oops", broken, "|")
        for (i = 0; i < 1500; i++) {
            printf "%s%s", i ? separator : "", rand() < flaws ? broken[int(rand() * m) + 1] : values[int(rand() * n) + 1]
            if (i % 500 != 250) continue
            printf "%s{\"large\":[{}", separator
            for (j = 0; j < 900; j++) printf ",%s{\"j\":%d}", j % 9 ? "" : "\n", j
            printf "]}"
        }
    }'
}

@test "a file of JSON values is framed as jq frames it" {
    local separator
    for separator in '\n' ' '; do
        json_values 1 "$separator" 0 >in
        jq -c objects in >expected
        every_way expected -q --json 'filter /^\{/' in
    done
    for separator in ',' ' ,\n'; do
        echo "[$(json_values 2 "$separator" 0)]" >in
        jq -c '.[] | objects' in >expected
        every_way expected -q --json 'filter /^\{/' in
    done
}

@test "a file of broken JSON is framed as a pipe of it is" {
    local seed=0 separator way
    for separator in '\n' '' ',' ',\n'; do
        { [[ $separator != ,* ]] || echo '['; } >in
        json_values $((++seed)) "$separator" 0.002 >>in
        everything -j1 --json 'map lineno, line' < <(cat in) >expected
        has_lines 20 expected
        for way in "${WAYS[@]}" '-j5 --block-size 40'; do
            # shellcheck disable=SC2086
            everything $way --json 'map lineno, line' <in | cmp - expected
        done
    done
}

# timed_files COUNT STAGGER: logs in order with many ties, each starting that many seconds after the last.
timed_files() {
    rm -rf logs && mkdir logs
    awk -v count="$1" -v stagger="$2" 'BEGIN {
        srand(count)
        for (f = 0; f < count; f++) {
            time = 1773482400 + f * stagger
            for (n = int(rand() * 12000 / count); n >= 0; n--)
                print time += (rand() < 0.2) + 40 * (rand() < 0.002), "file", f, "line", n >sprintf("logs/%03d", f)
            close(sprintf("logs/%03d", f))
        }
    }'
    sort -s -n -k1,1 logs/* >expected
}

@test "--by-time is a stable sort, whether inputs overlap or follow each other" {
    local stagger
    for stagger in 0 200 -200 5000; do
        timed_files 6 "$stagger"
        every_way expected -q --by-time 'map line' logs
        gzip logs/00[0134]
        every_way expected -q --by-time 'map line' logs
    done
    try -q -j4 --block-size 300 --by-time 'map line' <(zcat -f logs/000*) <(zcat -f logs/001*) logs/00[2-5]*
    like cat expected
}

@test "--by-time is a stable sort of more inputs than can be open" {
    timed_files 150 1
    ulimit -n 60
    every_way expected -q --by-time 'map line' logs
    every_way expected -q --memory 1M --by-time 'map line' logs
}

@test "each key meets its records in order, in memory and on disk" {
    local memory
    keyed 40000 20000 >in
    awk '{ sum[$1] += $2; print $1 "\t" sum[$1] "\t" last[$1]; last[$1] = $2 }' in >running
    awk 'seen[$1]++ < 2' in >limited
    awk '!seen[$1]++' in >firsts
    for memory in 100M 300K; do
        every_way running -q --memory $memory 'running sum($2) as s, prev($2) as p by $1 | map $1, .s, .p' in
        every_way limited --memory $memory 'limit 2 by $1' in
        every_way firsts --memory $memory 'distinct by $1' in
    done
    sed 777q limited >few
    every_way few 'limit 2 by $1 | limit 777' in
}

@test "tee writes each file in order" {
    local way
    keyed 30000 50 >in
    mkdir expected
    awk '{ print >("expected/" $1) }' in
    for way in "${WAYS[@]}"; do
        rm -rf made && mkdir made
        # shellcheck disable=SC2086
        try $way 'tee f"made/{$1}"' in
        like cat in
        diff -r expected made
    done
}

@test "ranges, ends and samples do not depend on where blocks end" {
    keyed 9000 50 >in
    sed -n '/^k4[0-9] /,/^k3[0-9] /p' in >expected
    every_way expected 'between /^k4\d /, /^k3\d /' in
    head -n -1234 in >expected
    every_way expected 'limit -1234' in
    runnel -j1 'sample 300 seed=1' < <(cat in) >expected
    every_way expected 'sample 300 seed=1' in
}

@test "steps do not depend on where blocks end" {
    local log compared=0
    for log in "$DATA"/builds/*.log; do
        runnel -q -j1 -o json steps "$log" >expected
        [[ -s expected ]] || continue
        every_way expected -q -o json steps "$log"
        compared=$((compared + 1))
    done
    ((compared > 0))
}

@test "a file that tee refuses ends the stream at the record that named it, if that is reached" {
    local way
    keyed 9000 50 | sed '4001s/^k[0-9]*/there/' >in
    head -4000 in >before
    head -3999 in >limited
    for way in "${WAYS[@]}"; do
        rm -rf made && mkdir made && echo kept >made/there
        # shellcheck disable=SC2086
        try $way 'tee f"made/{$1}"' in
        exits 2
        says 'made/there: it exists'
        cmp before out
        rm made/k*
        # shellcheck disable=SC2086
        try $way 'tee f"made/{$1}" | limit 3999' in
        like cat limited
        is "$(cat made/there)" kept
    done
}

@test "new uses up the baseline's copies, in memory and on disk" {
    local memory
    seq -f 'item u%g' 70000 >baseline
    cat baseline baseline >in
    for memory in 100M 1M; do
        every_way baseline --memory $memory --baseline baseline new in
    done
}

@test "a JSON line that is cut where a value is due does not take the next line with it" {
    local cut
    for cut in '{"a":' '{"a":[' '{"a":[1,' '{"a":1,' '{"a":\r'; do
        given "$cut"'\n{"a": 2}\n{"a":3}\n' --json 'map lineno, .a'
        exits 2
        says ':1: the JSON here is cut short'
        prints '2\t2' '3\t3'
    done
}

@test "trouble that limit -N had to read past is told, and none further on" {
    local way
    { seq 400 && echo x && seq 3000; } >in
    for way in "${WAYS[@]}"; do
        # shellcheck disable=SC2086
        try $way 'filter $1 > 0 | limit -399 | limit 2' in
        prints 1 2
        says '"x"'
        # shellcheck disable=SC2086
        try $way 'filter $1 > 0 | limit -398 | limit 2' in
        gives 1 2
    done
}

@test "describe gives all the rows up to its limit, whatever the memory" {
    local memory
    seq -f '{"k":%g}' 40000 >in
    for memory in 1G 4M; do
        try --memory $memory 'describe by .k' in
        exits 2
        says 'past its limit of 100,000 rows'
        is "$(wc -l <out)" 100000
    done
}

# spelled_numbers COUNT KEYS: lines of a key, a number in one of many spellings, and its double.
spelled_numbers() {
    awk -v count="$1" -v keys="$2" 'BEGIN {
        srand(9)
        n = split("%d|%d|%.1f|%.2f|%.3f|%.9f|%.14f|%.15g|%.16g|%.17g|%.3e|%+d|%05d|%d.|%d%%", forms, "|")
        while (i++ < count) {
            x = rand() < 0.3 ? int(rand() * 9) / 2 - 2 : (rand() - 0.3) * 10 ^ int(rand() * 9 - 2)
            text = rand() < 0.02 ? sprintf("%.15g", x * 10 ^ int(rand() * 50 - 30)) : sprintf(forms[int(rand() * n) + 1], x)
            printf "k%d %s %.17g\n", rand() ^ 4 * keys, text, text
        }
    }'
}

@test "percentiles of numbers that seldom repeat are those of the sorted list, as they were spelled" {
    local keys rank pipeline way
    for keys in 1 7 30000; do
        spelled_numbers 90000 "$keys" >in
        pipeline='stats count_distinct($1)'
        for ((rank = 1; rank < 100; rank += keys > 7 ? 49 : 2)); do
            pipeline+=", p$rank(\$2)"
        done
        LC_ALL=C sort -k1,1 -k3,3g -k2,2 in | awk -v step=$((keys > 7 ? 49 : 2)) '
            function row() {
                printf "%s\t1", key
                for (p = 1; p < 100; p += step) printf "\t%s", texts[int((n * p + 99) / 100)]
                print ""
            }
            $1 != key { if (n) row(); key = $1; n = 0 }
            { texts[++n] = $2 }
            END { row() }' >expected
        for way in -j1 '-j3 --block-size 4K' '-j2 --block-size 4K --memory 12M'; do
            # shellcheck disable=SC2086
            try $way "$pipeline by \$1" in
            like cat expected
        done
    done
}
