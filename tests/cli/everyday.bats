#!/usr/bin/env bats
# The everyday forms, against the commands that they stand for.

load helpers

# Lines of a time, a key and a number. The times never step back.
make_log() {
    gawk -v count="$1" -v keys="$2" 'BEGIN {
        srand(7)
        for (t = 1773478800; count-- > 0; t += int(rand() * 3))
            printf "%s k%d %d\n", strftime("%FT%TZ", t, 1), rand() * keys, rand() * 1000
    }' >in
}

# always PIPELINE COMMAND...: the pipeline gives what that does, however the work is cut up.
always() {
    "${@:2}" >expected
    [ -s expected ]
    try "$1" in
    like cat expected
    try -j3 --block-size 1K --memory 256K "$1" <(cat in)
    like cat expected
    try -j1 --no-optimize "$1 | count" in
    like grep -c '' expected
}

@test "between and outside are sed's ranges" {
    make_log 3000 9
    always 'between /k1/, /[05]$/' sed -n '/k1/,/[05]$/p' in
    always 'outside /k1/, /[05]$/' sed '/k1/,/[05]$/d' in
    always 'between /k1/, /k1/ ends=false' awk '/k1/ { open = !open; next } open' in
    always 'outside /k1/, /k1/ ends=false' awk '/k1/ { open = !open; print; next } !open' in
    mistake 'between /a/' "','"
}

@test "limit -N holds back only the last N" {
    make_log 3000 9
    always 'limit -1' head -n -1 in
    always 'limit -700' head -n -700 in
    always 'limit -0' cat in
    try 'limit -3000' in
    gives
    rm in
    live 'limit -1'
    send a b
    shows a
    finish
    gives a
}

@test "last N by keeps the order of the input, also when it spills" {
    local keys
    for keys in 5 9000; do
        make_log 20000 "$keys"
        always 'last 2 by $2' bash -c "tac in | awk 'seen[\$2]++ < 2' | tac"
    done
    given 'x\n' 'last 1 by num'
    says '1 value was not a number'
}

@test "a sample is fair, in order, and the same for one seed" {
    seq 20000 >in
    runnel 'sample 3000 seed=5' in >first
    always 'sample 3000 seed=5' sort -nu first
    is "$(wc -l <first)" 3000
    try 'sample 3000 seed=6' in
    run cmp -s out first
    exits 1
    awk '{ n[int(($1 - 1) / 2000)]++ } END { for (i = 0; i < 10; i++) if (n[i] < 240 || n[i] > 360) exit 1 }' first
    given 'a\nb\n' 'sample 5'
    gives a b
    given 'a\nb\n' 'sample 0'
    gives
}

@test "the separator stands where grep has it" {
    make_log 3000 9
    always 'filter /k1/ context=1 separator="--"' grep -C1 k1 in
    always 'filter /k1/ before=3 separator="=="' grep -B3 --group-separator=== k1 in
    always 'filter /k1/ separator="--"' grep -C0 k1 in
    echo k1 >other
    try 'filter /k1/ after=1 separator="--"' other other
    like grep -h -A1 k1 other other
}

@test "running over= has the aggregates of just the last while" {
    local keys
    for keys in 3 2000; do
        make_log 6000 "$keys"
        always 'running count as n, sum($3) as s, min($3) as low, first($3) as f, prev($3) as p by $2 over=20s
            | map .n, .s, .low, .f, .p' gawk -v OFS='\t' '{
            now = mktime(gensub(/[^0-9]/, " ", "g", $1), 1)
            at[$2, ++size[$2]] = now
            value[$2, size[$2]] = $3
            sum = n = 0
            low = $3
            for (i = size[$2]; i > 0 && at[$2, i] > now - 20; i--) {
                n++
                sum += first = value[$2, i]
                low = first < low ? first : low
            }
            print n, sum, low, first, (n > 1 ? value[$2, size[$2] - 1] : "")
        }' in
    done
}

@test "running over= says when time steps back, and skips what has none" {
    given '2026-03-14 10:00:05 a\n2026-03-14 10:00:04 a\n2026-03-14 09:00:00 a\n' 'running count as n over=9s | map .n'
    prints 1 2 1
    says '1 line was not in order of time'
    given 'a\n' -q 'running count as n over=9s | map .n ?? "-"'
    gives -
}

@test "where and percent choose records for one aggregate" {
    printf '{"s":%s}\n' '200,"ms":10' '200,"ms":30' '500,"ms":"-"' null >in
    local pipeline='stats percent(.s >= 500), percent(.ms > 10) where .s == 200, count where .s == 200,
        sum(.ms) / count where .s == 200, count(.ms == 10) where .s == 200, count'
    try "$pipeline" in
    gives '25\t50\t2\t20\t1\t4'
    try --merge "$pipeline" <(head -1 in | runnel --partial "$pipeline") <(tail -3 in | runnel --partial "$pipeline")
    gives '25\t50\t2\t20\t1\t4'
    try 'running sum(.ms) where .s == 200 as t, percent(.s == 200) as p | map .t, .p | last 1' in
    gives '40\t50'
    mistake 'stats percent where .s' 'percent(COND)'
}

@test "timechart takes several aggregates, and computes with them" {
    printf '{"ts":"2026-03-14T09:0%s}\n' '0:00Z","k":"a","ms":10' '0:30Z","k":"b","ms":30' '2:00Z","k":"a","ms":5' >in
    try -o csv 'timechart count, sum(.ms) / count as mean, count * 2 every=1m' in
    gives time,count,mean,count_2 2026-03-14T09:00:00Z,2,20,4 2026-03-14T09:01:00Z,0,,0 2026-03-14T09:02:00Z,1,5,2
    try -o csv 'timechart count, max(.ms) where .ms > 5 by .k every=2m' in
    gives time,a_count,a_max_ms,b_count,b_max_ms 2026-03-14T09:00:00Z,1,10,1,30 2026-03-14T09:02:00Z,1,,0,
    seq 300 | sed 's/.*/2026-03-14T09:00:00Z &/' >in
    try 'timechart sum($2) by $2 series=300 | map ."130", ."300"' in
    gives '130\t300'
}

@test "timechart spans the range that was asked for" {
    echo '2026-03-14T09:01:10Z INFO a' >in
    try --since 2026-03-14T09:00Z --until 2026-03-14T09:04Z 'timechart every=1m | map .count' in
    gives 0 1 0 0
    try --since 2026-03-14T09:00Z 'timechart every=1m | map .count' in
    gives 0 1
    try --since 2026-03-15T09:00Z --until 2026-03-15T09:02Z 'timechart every=1m | map .count' in
    gives 0 0
    date -u -d '3 hours ago' '+%FT%TZ INFO a' >in
    try --tz UTC --since 5h 'timechart every=10m | last 12 | stats count, sum(.count)' in
    gives '12\t0'
}

@test "a histogram's bins are round, and hold their lower edge" {
    given '0.1\n0.3\n0.3\n0.7\n-0.8\n' 'histogram num | filter .count > 0'
    gives '-0.8\t-0.7\t1' '0.1\t0.2\t1' '0.3\t0.4\t2' '0.7\t0.8\t1'
    given '7\n7\nx\n' 'histogram num'
    prints '7\t8\t2'
    says 'not a number'
    given '' 'histogram num'
    gives
    given '0\n1e18\n' 'histogram num | stats count, sum(.count)'
    gives '11\t2'
    make_log 20000 9
    always 'histogram $3' awk -v OFS='\t' '{ n[int($3 / 50)]++ } END { for (i = 0; i < 20; i++) print 50 * i, 50 * i + 50, n[i] }' in
}

@test "a table with no header is split as the input is" {
    printf '1:London\r\n\r\n2:Paris:FR\r\n' >table
    given 'Paris:2\nOslo:3\n' -F: 'lookup "table" on $2 header=false | map .col2 ?? "-", .col3 ?? "-"'
    gives 'Paris\tFR' '-\t-'
    given 'Paris:2\n' -F: 'lookup "table" on $1 as col2 header=false | map .col1'
    gives 2
    given 'a\n' 'lookup "table" on $1 as col9 header=false | map .col1'
    fails "no column 'col9'"
}

@test "describe by and patterns by give what each key would alone" {
    cp "$DATA"/incident/{api.jsonl,postgres.log} .
    local stage file
    for stage in describe 'patterns count_distinct(len)'; do
        for file in api.jsonl postgres.log; do runnel "$stage" "$file" | sed "s/^/$file\t/"; done >expected
        try -j3 --block-size 4K "$stage by file" postgres.log api.jsonl
        like cat expected
    done
    try -o json 'patterns by level, len(.region ?? "") | last 1' api.jsonl
    gives '{"level":"error","len":2,"pattern":"request failed (psycopg2.errors.UndefinedColumn)","count":36}'
    try 'describe | filter .name == "level" | map .top, .top_counts' postgres.log
    gives '["error","info"]\t[36,4]'
}

@test "each pattern fits as many records as it counts" {
    local file pattern count
    for file in "$DATA"/{app.log,incident/*}; do
        while IFS=$'\t' read -r pattern count; do
            try --arg "p=$pattern" 'filter fits(message, $p) | count' "$file"
            gives "$count"
        done < <(runnel patterns "$file")
    done
}

@test "a pattern in Markdown is code, unless a table could not hold that" {
    given 'sent 1 bytes\na|b\n' -o markdown patterns
    gives '| pattern | count |' '| --- | --- |' '| a\\|b | 1 |' '| `sent <*> bytes` | 1 |'
}

@test "common slips get the right hint" {
    mistake 'level >= warn' "'filter level >= \"warn\"'"
    mistake '.status >= 500 | count' "'filter .status >= 500'"
    mistake '$3 == level' "'filter \$3 == level'"
    mistake 'join' 'lookup FILE'
    mistake 'map reverse(line)' 'sorted by lineno desc'
    given '{"level":50}\n' 'filter .level == "error"'
    says 'write level == "error"'
    touch app.log
    given '' -F app.log
    fails --follow
    given 'a\n' 'running count as n'
    says "add 'map line, .NAME'"
    given '2026-03-14 09:00:00 INFO a\n{"sev":"error"}\n' --with 'level=.sev' 'filter level | count'
    gives 1
}

@test "what --with finds starts an entry, and the lines of its trace are no trouble" {
    printf '%s\n' 'A 1773478800 x sev:E boom' 'java.lang.X: y' '  at a b c' 'see the log for more' 'A 1773478801 x sev:I ok' >in
    local with=(--with 'time=time($2)' --with 'level=substr($4, 4)')
    try "${with[@]}" 'filter level >= "error"' in
    like head -4 in
    silent
    try "${with[@]}" --since 2026-03-14T09:00:01Z in
    gives 'A 1773478801 x sev:I ok'
}

@test "limit -N needs the same memory however its lines come in batches" {
    seq 30000 >in
    local size
    for size in 16 1K 256K; do
        try --memory 1M --block-size "$size" 'limit -20000 | count' in
        gives 10000
        try --memory 512K --block-size "$size" 'limit -20000 | count' in
        fails 'needs more than the memory budget'
    done
}
