#!/usr/bin/env bats
# The quick ways give what the plain ones do: rows, messages and status.

load helpers

# Rows with every kind of cell, now and then with a flaw.
random_csv() {
    awk -v seed="$1" -v sep="$2" -v end="$3" 'BEGIN {
        srand(seed)
        n = split("|x|12|\" \"|a longer cell that takes the row past a step of the scan|\"q\"|\"\"|\"a" sep "b\"|\"a\"\"b\"|\"one\ntwo\"|\"\n\n\"|\"one\r\ntwo\"|\"x\n1" sep "2" sep "3\n\"| ", cells, "|")
        m = split("5\" disk|\"a\"b| \"spaced\"|\"a\" |x" sep "y|\n", flaws, "|")
        printf "a%sb%sc%s", sep, sep, end
        for (row = 0; row < 1500; row++)
            for (column = 1; column <= 3; column++)
                printf "%s%s", rand() < 0.02 ? flaws[int(rand() * m) + 1] : cells[int(rand() * n) + 1], column < 3 ? sep : end
    }'
}

@test "CSV rows that the workers make are those that one step would" {
    local seed=0 separator end pipeline size
    for separator in ',' ';' '\t'; do
        for end in '\n' '\r\n'; do
            random_csv $((++seed)) "$separator" "$end" >in
            for pipeline in 'parse csv | map lineno, to_json(line), to_json(.)' 'parse csv | map .c, .a'; do
                # Blocks of one line leave every row to the plain reader.
                everything -j1 --block-size 1 "$pipeline" in >expected
                (($(wc -l <expected) > 1000))
                for size in 300 2K 256K; do
                    everything -j3 --block-size "$size" "$pipeline" in | cmp - expected
                done
            done
        done
    done
}

@test "an expression gives the same for a batch as for each record" {
    awk 'BEGIN {
        srand(7)
        n = split("5|500|\"500\"|499.5|-7|123456789012|\"x\"|\"x\"|\"\"|null|true|\"info\"|\"error\"|[1]|\"a\\n\"|\"2026-03-14T10:00:00Z\"|\"2026-03-14T10:00:31Z\"", values, "|")
        for (i = 0; i < 400; i++) {
            if (rand() < 0.6) value = values[int(rand() * n) + 1]
            print i < 3 || rand() < 0.05 ? "no JSON" : rand() < 0.05 ? "{}" : "{\"v\": " value " }"
        }
    }' >in
    local expression stage option
    for expression in line '$2' '$4' .v .w '$2 >= 500' '.v < 500' '.v == 499.5' '.v == "x"' '.v > "2026-03-14"' \
        'num(.v)' 'upper(.v)' 'bucket(time(.v), 1m)' 'len(.v) > 2' '.v > 5 and .w or $2 > 1' \
        'level(.v) >= "warn"'; do
        for stage in 'map X' 'map X | limit 2' 'distinct by X, $1 | limit 9' 'sorted by X' \
            'stats sum(X) as s, max(X) as m by (X) ?? 0 as k' 'top 3 X as k'; do
            for option in -j1 --strict; do
                # `if` has no loop of its own, so what is within it goes record by record.
                everything "$option" "${stage//X/if(lineno > 0, $expression, 0)}" in | sed 's/if(lineno > 0, \(.*\), 0)/\1/; s/ that got as far.*//' >expected
                everything "$option" "${stage//X/($expression)}" in | sed 's/ that got as far.*//' | diff - expected
            done
        done
    done
}

@test "a table that threads read keeps the first row of each key" {
    { echo key,n && seq 40000 | awk '{ print $1 % 5000 "," $1 }' && seq 100000 200000 | sed 's/$/,0/'; } >table
    try -j4 'lookup "table" on line as key | stats min(.n), max(.n), count(.n)' <(seq 0 5999)
    gives '1\t5000\t5000'
    echo '1,2,3' >>table
    try -j4 'lookup "table" on line as key' /dev/null
    fails "line 140003: this is not CSV with the header's columns"
}

@test "a few different keys are grouped as they are among many" {
    awk 'BEGIN {
        srand(3)
        n = split("1|\"1\"|1.0|true|false|\"true\"|null|\"\"|\"null\"|\"a\"|\"a\\u0000\"|\"sixteen letters.\"|\"sixteen letters!\"", values, "|")
        for (i = 0; i < 3000; i++) print rand() < 0.05 ? "{\"n\": 1}" : "{\"n\": " i ", \"k\": " values[int(rand() * n) + 1] "}"
    }' >in
    local key
    for key in .k '.n % 7' '.n % 300' '.n / 1000 > 1' 'time(1700000000 + .n % 5 / 2)'; do
        # A second key leaves it to the general way.
        runnel -o json "stats count, sum(.n), first(.n), p50(.n) by $key as k, 0 as zero | unset .zero" in >expected
        try -o json "stats count, sum(.n), first(.n), p50(.n) by $key as k" in
        like cat expected
    done
}

@test "the usual access line is split as it is with something after it" {
    cat >in <<'END'
1.2.3.4 - - [14/Mar/2026:09:00:00 +0000] "GET /a HTTP/1.1" 200 5 "-" "agent"
255.255.255.255 - a [b] c [14/Mar/2026:09:00:00 +0000] "GET /a b HTTP/1.1" - - "" ""
host:80 ::1 - - [14/Mar/2026:09:00:00 +0000] "-" 400 123456789012 "r" "a"
1.2.3.4/5 - - [14/Mar/2026 [09:00:00 +000] "GET /" 200 5 "-" "a"
1.2.3.4 - - [14/Mar/2026:09:00:00 +0000] "GET /" 200 5 x "-" "a"
1.2.3.4 - - [14/Mar/2026:09:00:00 +0000] "GET /" 200 5x "-" "a"
1.2.3.4 - - [14/Mar/2026:09:00:00 +0000] "GET /" 200  "-" "a"
1.2.3.4 - - [14/Mar/2026:09:00:00 +0000] "GET /"200 5 "-" "a"
1.2.3.4 - - [14/Mar/2026:09:00:00 +0000] "GET /" 200 5"-" "a"
1.2.3.4 - - [14/Mar/2026:09:00:00 +0000] "GET /" 200 5 "-"x"a"
1.2.3.4 - - [14/Mar/2026:09:00:00 +0000]x"GET /" 200 5 "-" "a"
1.2.3.4 - -x[14/Mar/2026:09:00:00 +0000] "GET /" 200 5 "-" "a"
END
    everything 'parse clf | map to_json(.)' <in >expected
    (($(grep -c '"status"' expected) >= 4))
    sed 's/$/ 0.1/' in | everything 'parse clf | map to_json(.)' | diff - expected
}

@test "a computed key may lie just before where it is copied to" {
    given '1\n2\n1\n' 'distinct by $1 + 1'
    gives 1 2
}

@test "fields that nothing prints are those that the text would have had" {
    printf '%s\n' '{"k":"a","n":1,"t":{"x":1}}' '{"k":"a"}' plain '{"k":"b","n":0.1}' '{"k":"a","n":4}' '{broken' >in
    local stages='running avg(.n) as a, prev(.n) as t by .k' fields='map .a, .t, .t.x, exists(.t), .n'
    try -q "$stages | $fields" in
    like runnel -q "$stages | filter len > 0 | $fields" in
    printf '%s\n' key,a,n A,B,7 B,,8 16,x,9 >table
    stages='set .u = upper(.k) | lookup "table" on .u as key | lookup "table" on len + 7 as key'
    try -q "$stages | $fields" in
    like runnel -q "$stages | filter len > 0 | $fields" in
}

@test "a time, a level and a message are the same alone as with all the rest" {
    local name line='2026-03-14 09:00:01.5 WARN [main] a.B - slow'
    printf '%s\n' "2026-03-14T09:00:00.1Z stdout F $line" "web-1  | $line" "${line/WARN/$'\e[33mWARN\e[0m'}" \
        '192.0.2.1 - - [14/Mar/2026:09:00:03 +0100] "GET / HTTP/1.1" 500 1' '192.0.2.1 - - [14/Mar/2026:09:00:03 +0200] "GET /' \
        '{"ts":"2026-03-14T09:00:02.25Z"}' '{"ts":"2026-03-14 09:00:02"}' '{"ts":"2026-03-14 09:00:02+01:00"}' >in
    for name in time level message; do
        try -q "map $name" in
        like runnel -q "map format, $name | map \$2" in
    done
    printf '%s\n' id,Time,status '1,2026-03-14 09:00:00,500' '1773478801,2026-03-14 10:00:00,200' '3,,200' >in
    try -q 'parse csv | map time' in
    like runnel -q 'parse csv | map format, level, time | map $3' in
}

@test "rows of several headers each take their time from their own column" {
    { echo n,ts && seq 300 | sed 's/$/,2026-03-14T09:00:00Z/'; } >a
    { echo n,ts,@timestamp && seq 300 | sed 's/$/,2026-03-14T09:00:00Z,2026-03-15T09:00:00Z/'; } >b
    { echo n,time && seq 300 | sed 's/$/,2026-03-16T09:00:00Z/'; } >c
    try 'parse csv | sorted by .n | count by time' a b c
    gives 2026-03-1{4,5,6}'T09:00:00Z\t300'
}

@test "asking for one part of a row does not hide another" {
    given 'time,level\n2026-03-14T09:00:00Z,warn\n' 'parse csv | map exception ?? "-", format, level, time | map $3, $4'
    gives 'warn\t2026-03-14T09:00:00Z'
}

@test "among dense matches, a line with colours is still tested" {
    { yes 'GET a' | head -9000 && printf '\e[1mPUT\e[0m\nG\e[1mET b\nPUT\n' && yes 'GET c' | head -9000; } >in
    local size
    for size in 4K 256K; do
        try --block-size "$size" 'filter "GET "' in
        like grep -v PUT in
    done
}

@test "among any share of matches, a line that only its colours make likely is not one" {
    local every
    for every in 2 7 900; do
        awk -v every="$every" 'BEGIN {
            while (++n < 200000)
                print n % 50021 == 0 ? "G\033[1mEG " n : n % 70001 == 0 ? "G\033[1mET " n : n % every ? "PUT " n : "GET " n
            printf "G\033[1mEG"
        }' >in
        try 'filter "GET "' in
        like grep 'ET ' in
    done
}

@test "a condition that a search of the block settles is as it is for each record" {
    awk 'BEGIN {
        srand(11)
        n = split("GET|G\033[1mET|\033[0mGET|GE\033[0m x|G\033[mE\033[mT|get|PUT|GE|ET|\r|é", words, "|")
        for (i = 0; i < 6000; i++) {
            share = i < 3000 ? 0.02 : 0.7
            printf "%s", rand() < 0.1 ? "\n" : rand() < 0.1 ? "\tat " : "2026-03-14 09:00:00 INFO "
            printf "%s %s", rand() < share ? words[int(rand() * n) + 1] : "x", rand() < share ? words[int(rand() * n) + 1] : i
            printf "%s", rand() < 0.1 ? "\r\n" : "\n"
        }
        printf "GET"
    }' >in
    local condition before
    for condition in '"GET"' '/(?i)get|put/' '/GET \d+$/' '/^ET/' '"GET\r"' '/GET./' '"GET\n\tat"' '"GE" and /T/' '"é" or len < 9'; do
        for before in 'skip 1' 'multiline' 'map $4' 'sorted | skip 1'; do
            runnel -q "$before | filter if(lineno > 0, not ($condition), false) | map lineno" in >expected
            try -q "$before | filter not ($condition) | map lineno" in
            like cat expected
        done
    done
}

@test "a count over a span is the same alone as beside a sum" {
    awk 'BEGIN {
        srand(13)
        for (i = 0; i < 9000; i++)
            printf "{\"ts\": %d, \"k\": %d}\n", 1773478800 + (at += rand() < 0.002 ? -90 : int(rand() * 4) - 1), rand() * rand() * 900
    }' >in
    runnel -q 'running count as n, sum(.k) as s by .k over=1m | map .n' in >expected
    (($(sort -u expected | wc -l) > 3))
    local memory
    for memory in 1G 1K; do
        try -q --memory "$memory" 'running count as n by .k over=1m | map .n' in
        like cat expected
    done
}

@test "a directory that threads look at has the inputs that one would find" {
    mkdir logs
    seq 900 | split -l 1 -d -a 3 - logs/f
    gzip logs/f?[27]7
    printf 'a\0b' | tee logs/f{3,8}00 >/dev/null
    tar cf logs/f555.tar -C logs f001
    everything -j1 'map file, line' logs >expected
    is "$(grep -c '^logs/f' expected)" 899
    everything -j4 'map file, line' logs | cmp - expected
}

@test "fields that JSON lines get together are those that each gets alone" {
    awk 'BEGIN {
        srand(5)
        n = split("0|7|-1.5e3|12345678901234567890|true|null|\"\"|\"x\\ty\"|\"a text that goes on for more than two glances\"|[1,\"]\"]|{\"v\":2}|01|tru|\"", values, "|")
        for (i = 0; i < 6000; i++) {
            if (i % 500 == 0) print "{}"
            printf "{\"k\":%d", i % 3
            for (j = 0; j < 3; j++)
                if (rand() < 0.8) printf ",\"%s\":%s", j == 1 ? "w" : "v", values[int(rand() * (rand() < 0.9 ? n - 3 : n)) + 1]
            print rand() < 0.01 ? "}x" : rand() < 0.01 ? "" : "}"
        }
    }' >in
    local pipeline
    for pipeline in 'map .v' 'parse json | map .v, .w' 'count by .w, .k' 'filter .k == 1 | map lineno, .v.v, .w'; do
        everything -j1 --block-size 1 "$pipeline" in >expected
        everything -j3 "$pipeline" in | cmp - expected
    done
}

@test "a long name in a header ends where a short one does" {
    local name
    for name in a.b a.b.c-d/e0123456789.FGHIJKLMNOPQRSTUVWXYZ.and.more_of.it; do
        given "2026-03-14 09:00:00 INFO [${name}[$name]] $name - said\n2026-03-14 09:00:00 INFO $name: said\n" 'map message'
        gives said said
        given "2026-03-14 09:00:00 INFO $name\" - said\n2026-03-14 09:00:00 INFO [$name said\n" 'map message'
        gives "$name\" - said" "[$name said"
    done
}

@test "a time that was just read is read again in another zone, or in the hour that repeats" {
    echo '{"ts":"2026/03/14 09:00:00"}' | tee a >b
    try -j1 --tz a=UTC --tz b=Asia/Tokyo 'map time' a b
    gives 2026-03-14T09:00:00Z 2026-03-14T00:00:00Z
    printf '{"ts":"2026/10/25 02:%s:00"}\n' 50 10 50 >in
    try --tz Europe/Berlin 'map time' in
    gives 2026-10-25T00:50:00Z 2026-10-25T01:10:00Z 2026-10-25T01:50:00Z
}

@test "describe counts a value that it has just seen as it does any other" {
    awk 'BEGIN {
        srand(9)
        n = split("1|\"1\"|1.0|true|null|\"\"|\"a long value, and its end\"|\"a long one too, and its end\"|\"2026-03-14T10:00:00Z\"|{\"x\":1}|{\"y\":{\"x\":1}}|[1]", values, "|")
        for (i = 0; i < 3000; i++) {
            printf "{\"k\":%d", i % 3
            for (j = int(rand() * 4); j < 5; j += 1 + int(rand() * 2)) printf ",\"f%d\":%s", j, values[int(rand() * n) + 1]
            print "}"
        }
    }' >in
    local pipeline
    for pipeline in describe 'describe by .k'; do
        # Nothing is recent in a batch of one line.
        try -o json "$pipeline" in
        like runnel -j3 --block-size 1 -o json "$pipeline" in
    done
    try 'describe | filter .name == ".f4.y.x" | map .count' in
    gives "$(grep -c '"f4":{"y"' in)"
}

@test "describe counts the many values of a field as sort and uniq do" {
    awk 'BEGIN { srand(4); for (i = 0; i < 20000; i++) printf "{\"n\":%d}\n", 3000 * rand() * rand() }' >in
    try -j3 'describe | filter .name == ".n" | map .distinct, .top_counts[0]' in
    gives "$(sort -u in | wc -l)\t$(sort in | uniq -c | sort -rn | awk 'NR == 1 { print $1 }')"
}

@test "describe takes an id for text, and a long number for a number" {
    given '{"a":"0123456789abcdef","b":"1234567890123456","c":"12345678901234e5","d":"100000000000000d"}\n' \
        'describe | filter .name ~ /^\./ | map .type'
    gives text number number duration
}

@test "describe counts on when it has met too many paths to remember" {
    awk 'BEGIN { for (i = 0; i < 40000; i++) printf "{\"a\":{\"b\":%d},\"z%d\":1}\n", i % 7, i }' >in
    try -q -j1 'describe | filter .name == ".a.b" | map .count, .distinct' in
    gives '40000\t7'
}

@test "-o pretty writes plain text as it does text that needs care" {
    printf '%s\n' '{"ts":"2026-03-14T09:00:00Z","level":"warn","msg":"it is slow","a":{"b c":"d e","f":[1]},"g":"CARE"}' \
        '{"ts":"2026-03-14T09:00:00Z","msg":"CARE","n":1,"error":"no way"}' \
        'ts=2026-03-14T09:00:00Z level=info msg="a b" k="c d" g=CARE' '2026-03-14 09:00:01.5 WARN [main] a.B - CARE' >in
    try --color always -o pretty 'filter true' in
    like sed 's/CARÉ/CARE/' <(sed 's/CARE/CARÉ/' in | runnel --color always -o pretty 'filter true')
    is "$(grep -c CARE out)" 4
}

@test "a list of texts is sought, replaced and hidden as one that each record makes anew" {
    awk 'BEGIN { srand(3); for (i = 0; i < 2000; i++) {
        for (n = int(rand() * 30); n > 0; n--) printf "%s", rand() < 0.05 ? "\033[1m" : substr("abcdefg ", int(rand() * 8) + 1, 1)
        print "" } }' >in
    local count stage
    for count in 3 64 65 300; do
        awk -v count="$count" 'BEGIN { srand(count); while (count--) {
            for (n = 3 + int(rand() * 4); n > 0; n--) printf "%s", substr("abcdefg", int(rand() * 7) + 1, 1)
            print "" } }' >words
        echo abc >>words
        for stage in 'filter line contains X' 'filter not line contains X' 'filter $2 contains X' \
            'map replace(line, X, "-")' 'redact X'; do
            try "${stage/X/lines(\"words\")}" in
            like runnel "${stage/X/if(lineno > 0, lines(\"words\"), 0)}" in
            [[ -s out && $(<out) != "$(<in)" ]]
        done
        try "filter $(sed 's/.*/"&" or/' words | tr '\n' ' ') /g{4}/" in
        like runnel "filter /$(paste -sd '|' words)|g{4}/" in
        try "filter $(sed 's/.*/not "&" and/' words | tr '\n' ' ') not /g{4}/" in
        like runnel "filter not /$(paste -sd '|' words)|g{4}/" in
    done
}

@test "set gives later stages the same fields whether or not they look at the text" {
    printf '%s\n' '{"k":"a","n":1,"t":{"x":1},"l":[1,2]}' '{ "k" : "a" , "l":[3] }' '{}' '{"k":"\"z\":","t.x":2}' \
        '{"\u007a":7,"zz":{"z":1}}' plain '{broken' >json
    printf '%s\n' 'k=a n=1 t=x' 'k="z=1" zz=2' 'z=7' plain >logfmt
    local first stages fields='map .z, .n, .t, .t.x, .t.y, .i'
    for first in 'filter true:json' 'parse json:json' 'parse logfmt:logfmt'; do
        for stages in 'set .z = 5' 'set .z = 5, .n = .z + 1, .t.y = .k' 'set .z = 5 | distinct by .k' \
            'set .z = 0 - lineno | sorted by .z' 'set .z = 5 | flatmap [1, 2] as i | set .n = .i'; do
            try -q "${first%:*} | $stages | $fields" "${first#*:}"
            like runnel -q "${first%:*} | $stages | filter len > 0 | $fields" "${first#*:}"
        done
    done
    given '{"k":1}\n{"k":2}\n' 'set .z = 0 - .k | sorted | distinct | count'
    gives 2
    given '{"k":1}\n{"k":1}\n' 'set .z = lineno | distinct | count'
    gives 2
}

@test "set finds a name however it is written, and adds one that only seems to be there" {
    printf '%s\n' '{"k":"z","zz":{"z":1} }' '{"\u007a":7}' '{"z" :7}' '{ }' '{"t.z":1,"t":{}}' >in
    try 'set .z = 5' in
    gives '{"k":"z","zz":{"z":1},"z":5 }' '{"\\u007a":5}' '{"z" :5}' '{"z":5 }' '{"t.z":1,"t":{},"z":5}'
    try 'last 1 | set .t.z = 5' in
    gives '{"t.z":5,"t":{}}'
}

@test "a value that set has replaced is not quoted in a warning" {
    given '{"mail":"ann@example.org"}\n' 'set .mail = "hidden" | timechart'
    says hidden
    is "$(grep -c ann@ err)" 0
}

@test "flatmap with as does not copy a long record for stages that read only fields" {
    seq 6000 | paste -sd , | sed 's/.*/{"items":[&]}/; p; p' >in
    try 'flatmap .items as i | set .twice = 2 * .i | distinct by .i | stats sum(.twice)' in
    gives 36006000
}

@test "lookup adds the same columns whether all are printed or one is read" {
    printf '%s\n' 'k,a,B,n' '1,x,"y ""z""",5' '2,,w,6' >table.csv
    printf '%s\n' '{"k":1}' '{"k":1,"n":0 }' '{"k":2}' '{"k":3}' ' {"k":1}' >in
    try 'lookup "table.csv" on .k' in
    gives '{"k":1,"a":"x","B":"y \\"z\\"","n":"5"}' '{"k":1,"n":0,"a":"x","B":"y \\"z\\"" }' \
        '{"k":2,"a":"","B":"w","n":"6"}' '{"k":3}' ' {"k":1,"a":"x","B":"y \\"z\\"","n":"5"}'
    try 'lookup "table.csv" on .k | map .n' in
    like runnel 'lookup "table.csv" on .k | filter len > 0 | map .n' in
    given 'k,z\n2,0\n' 'parse csv | lookup "table.csv" on .k | map .b'
    gives w
}

@test "a row of quoted blanks is empty, and one that only starts so is not" {
    given 'x,y\n"1","2"\n""," "\n\f,\n" ","3"\n",",""\n"""",""\n' 'parse csv | map .x, .y'
    gives '1\t2' ' \t3' ',\t' '"\t'
}

@test "each text of a list is marked where it is found" {
    given 'a b c\n' --color always 'filter line contains ["a", "c"]'
    like runnel --color always 'filter /a|c/' <(echo a b c)
    grep -q $'\e' out
}

@test "the first word is the same at a glance as by a scan" {
    awk 'BEGIN {
        for (size = 0; size < 40; size++) {
            word = sprintf("%0" size "d", 7)
            for (i = 0; i < 30; i++) print "a b"
            print word; print word "\tx"; print " " word " x"; print ""
        }
        printf "last"
    }' >in
    local size
    for size in 100 256K; do
        try -q --block-size "$size" 'map $1' in
        like awk '{ print $1 }' in
    done
}

@test "a name that comes again keeps its first place and its last value, however wide the record" {
    # The names differ only in their middles.
    awk 'BEGIN {
        srand(1)
        for (width = 1; width < 200; width++) {
            for (i = 0; i < width; i++)
                printf "%s\"the_same_%03d_the_same\":%d", i ? "," : "{", rand() * width, i
            print "}"
        }
    }' >in
    try 'parse json | map to_json(.)' in
    like jq -c . in
}

@test "lines that are only counted are as many as those that are cut" {
    seq 3000 >plain
    printf '\357\273\277a\r\n\r\n\nb\0c' >unended
    printf '\357\273\277' >mark
    printf 'a\rb\r' >old-mac
    { head -c 9000 /dev/zero && seq 5; } >hole
    gzip -k plain
    head -c 3000 plain.gz >cut.gz
    local options
    for options in -j1 '-j3 --block-size 7' --raw -z '--tail 2' '-o json'; do
        for name in plain unended mark old-mac hole cut.gz 'plain.gz unended plain'; do
            # shellcheck disable=SC2086
            everything $options --no-optimize count $name >expected
            # shellcheck disable=SC2086
            everything $options count $name | cmp - expected
        done
    done
    everything --no-optimize 'count | any .n > 0' plain >expected
    everything 'count | any .n > 0' plain | cmp - expected
    runnel --explain count | grep -q 'count the lines of whole blocks'
}

@test "a timechart of short keys is that of long ones, whatever the order of the times" {
    awk 'BEGIN {
        srand(3)
        for (i = 0; i < 9000; i++) {
            second = rand() < 0.1 ? int(rand() * 3600) : int(i / 3)
            time = rand() < 0.05 ? "" : sprintf("\"ts\":%d,", 1773478800 + second)
            printf "{%s\"k\":\"%c\",\"n\":%d}\n", time, 97 + int(rand() * 5), i
        }
    }' >in
    local every options
    for every in '' every=1s; do
        runnel -q --tz UTC "timechart count, sum(.n), p90(.n) by f\"{.k} is longer than two words\" $every" in >expected
        for options in -j1 '-j3 --block-size 4K'; do
            # shellcheck disable=SC2086
            try -q --tz UTC $options "timechart count, sum(.n), p90(.n) by .k $every" in
            like cat expected
        done
    done
    runnel -q --tz UTC 'timechart count, sum(.n) by "is longer than two words"' in >expected
    try -q --tz UTC 'timechart count, sum(.n)' in
    like cat expected
    awk '{ total += $2 } END { print total }' out | cmp - <(grep -c ts in)
}
