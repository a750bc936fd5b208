# shellcheck shell=bash
# The jobs, in groups. The functions `job`, `scaling` and `growth` are in run.

# The SQL for a file's lines, and for its columns between spaces.
BY_LINE="delim='\x01', quote='', escape='', header=false, auto_detect=false, columns={'line':'VARCHAR'}"
ACCESS="read_csv('access.log', delim=' ', quote='\\\"', header=false, auto_detect=false, columns={'ip':'VARCHAR','ident':'VARCHAR','usr':'VARCHAR','t':'VARCHAR','zone':'VARCHAR','request':'VARCHAR','status':'INT','bytes':'BIGINT','referer':'VARCHAR','agent':'VARCHAR'})"
CLICK_LINES="file('access.log', LineAsString)"
CLICK_KEYS="file('keys.txt', LineAsString)"
CLICK_IP="substring(line, 1, position(line, ' ') - 1)"
POLARS_KEYS="pl.scan_csv('keys.txt', has_header=False, new_columns=['line'], quote_char=None)"
FIVE='filter "GET " | map $1 | distinct | sorted | limit 10'
COLUMNS_JOB='filter $9 >= 500 | map $1, $7'
AWK_JOB="mawk '\$9 >= 500 { print \$1 \"\\t\" \$7 }'"

duck() {
    printf 'duckdb -noheader -list -separator "\t" -c "%s"' "$1"
}

# Drops the file from the page cache, and reads it back.
reread() {
    sync "$1"
    dd if="$1" iflag=nocache count=0 status=none
    cat "$1" >/dev/null
}

literal_search() {
    ROUNDS=51 job "a literal, $1" "$2" 'filter "\" 503 "' "rg -F '\" 503 ' $2"
}

group_search() {
    rm -f large-writes.log small-writes.log
    literal_search 'in a file from large writes' large-writes.log
    literal_search 'in a file from small writes' small-writes.log
    reread small-writes.log
    literal_search 'in a file read back from disk' small-writes.log
    job 'a literal in gzip' access.log.gz 'filter "\" 503 "' "rg -z -F '\" 503 ' access.log.gz"
}

group_columns() {
    SAME='sort' job 'columns' access.log "$COLUMNS_JOB" "$AWK_JOB access.log" \
        "chdb \"WITH splitByChar(' ', line, 9) AS c SELECT c[1], c[7] FROM $CLICK_LINES WHERE toUInt16(c[9]) >= 500\"" \
        "$(duck "SELECT ip, split_part(request, ' ', 2) FROM $ACCESS WHERE status >= 500")"
    FEED='cat access.log |' job 'columns, from a pipe' access.log "$COLUMNS_JOB" "cat access.log | $AWK_JOB"
    job 'five stages' access.log "$FIVE" 'java -cp . FiveStages access.log' \
        "chdb \"SELECT DISTINCT $CLICK_IP AS ip FROM $CLICK_LINES WHERE position(line, 'GET ') > 0 ORDER BY ip LIMIT 10\"" \
        "$(duck "SELECT DISTINCT ip FROM $ACCESS WHERE contains(request, 'GET ') ORDER BY ip LIMIT 10")"
    KEYS=222000 job 'top 10, 200,000 keys' access.log 'top 10 $1' \
        "chdb \"SELECT $CLICK_IP AS ip, count() AS n FROM $CLICK_LINES GROUP BY ip ORDER BY n DESC, ip LIMIT 10\"" \
        "$(duck "SELECT ip, count(*) AS n FROM $ACCESS GROUP BY ip ORDER BY n DESC, ip LIMIT 10")"
    job 'sorted, limit 10' access.log 'sorted | limit 10' \
        "chdb \"SELECT line FROM $CLICK_LINES ORDER BY line LIMIT 10\"" \
        "$(duck "SELECT line FROM read_csv('access.log', $BY_LINE) ORDER BY line LIMIT 10")"
}

group_keys() {
    KEYS=2000000 job 'top 10, 2 million keys' keys.txt 'top 10' \
        "chdb \"SELECT line, count() AS n FROM $CLICK_KEYS GROUP BY line ORDER BY n DESC, line LIMIT 10\"" \
        "polars \"$POLARS_KEYS.group_by('line').len().sort(['len', 'line'], descending=[True, False]).head(10)\"" \
        "$(duck "SELECT line, count(*) AS n FROM read_csv('keys.txt', $BY_LINE) GROUP BY 1 ORDER BY n DESC, line LIMIT 10")"
    KEYS=2000000 SAME='sort' job 'distinct, 8 million keys' keys.txt distinct \
        "chdb \"SELECT line FROM $CLICK_KEYS GROUP BY line\"" "polars \"$POLARS_KEYS.unique()\"" \
        "$(duck "COPY (SELECT DISTINCT line FROM read_csv('keys.txt', $BY_LINE)) TO '/dev/stdout' (HEADER false)")"
    ROUNDS=3 job 'sorted, 8 million keys' keys.txt sorted 'sort keys.txt' \
        "chdb \"SELECT line FROM $CLICK_KEYS ORDER BY line\"" "polars \"$POLARS_KEYS.sort('line')\"" \
        "$(duck "COPY (SELECT line FROM read_csv('keys.txt', $BY_LINE) ORDER BY line) TO '/dev/stdout' (HEADER false)")"
    ROUNDS=3 job 'sorted by a number' numbers.txt 'sorted by $2' \
        "chdb \"SELECT line FROM file('numbers.txt', LineAsString) ORDER BY toUInt64(substring(line, 21)), line\"" \
        "$(duck "COPY (SELECT * FROM read_csv('numbers.txt', delim=' ', header=false, auto_detect=false, columns={'item':'VARCHAR','n':'BIGINT'}) ORDER BY n, item) TO '/dev/stdout' (HEADER false, DELIMITER ' ')")"
}

group_formats() {
    SAME='sort' job 'JSON filter' app.jsonl 'filter .level == "error" | map .http.path' \
        "chdb \"SELECT http.path FROM file('app.jsonl', JSONEachRow, 'level String, http Tuple(path String)') WHERE level = 'error'\"" \
        "$(duck "SELECT http.path FROM read_ndjson('app.jsonl', columns={level:'VARCHAR', http:'STRUCT(path VARCHAR)'}) WHERE level = 'error'")"
    job 'JSON stats' app.jsonl 'stats count, sum(.ms) by .service' \
        "chdb \"SELECT service, count(), sum(ms) FROM file('app.jsonl', JSONEachRow, 'service String, ms Int64') GROUP BY 1 ORDER BY 1\"" \
        "$(duck "SELECT service, count(*), sum(ms) FROM read_ndjson('app.jsonl', columns={service:'VARCHAR', ms:'BIGINT'}) GROUP BY 1 ORDER BY 1")"
    job 'CSV stats' rows.csv 'parse csv | stats count, sum(.n) by .k' \
        "polars \"pl.scan_csv('rows.csv').group_by('k').agg(pl.len(), pl.col('n').sum()).sort('k')\"" \
        "$(duck "SELECT k, count(*), sum(n) FROM read_csv('rows.csv') GROUP BY 1 ORDER BY 1")" \
        "chdb \"SELECT k, count(), sum(n) FROM file('rows.csv', CSVWithNames, 'k String, n Int64') GROUP BY k ORDER BY k\""
    job 'parse clf, count by the minute' access.log 'parse clf | count by bucket(time(.time), 1m)' \
        "$(duck "SELECT strftime(date_trunc('minute', strptime(t, '[%d/%b/%Y:%H:%M:%S')), '%Y-%m-%dT%H:%M:%SZ'), count(*) FROM $ACCESS GROUP BY 1 ORDER BY 1")"
    job 'parse clf, top 10' access.log 'parse clf | top 10 .path' \
        "chdb \"SELECT splitByChar(' ', line, 7)[7] AS path, count() AS n FROM $CLICK_LINES GROUP BY 1 ORDER BY n DESC, path LIMIT 10\"" \
        "$(duck "SELECT split_part(request, ' ', 2) AS path, count(*) AS n FROM $ACCESS GROUP BY 1 ORDER BY n DESC, path LIMIT 10")"
    OPTIONS='-o csv' SAME=request_count job 'parse clf as CSV, against JSON' access.log 'parse clf' \
        "runnel -o json 'parse clf' access.log"
    job 'parse logfmt, stats' app.logfmt 'parse logfmt | stats count, sum(.ms) by .service' \
        "$(duck "SELECT split_part(split_part(line, ' service=', 2), ' ', 1), count(*), sum(split_part(line, ' ms=', 2)::BIGINT) FROM read_csv('app.logfmt', $BY_LINE) GROUP BY 1 ORDER BY 1")"
}

# CSV has a header, and JSON has none.
request_count() {
    grep -c HTTP/ "$1"
}

group_inputs() {
    ROUNDS=11 job 'a literal in 16 gzip files' packed 'filter "\" 503 "' \
        "igzip -dc packed/0[0-7].gz | rg -F '\" 503 ' >half.1 & igzip -dc packed/0[89].gz packed/1?.gz | rg -F '\" 503 ' >half.2; wait; cat half.1 half.2"
    job 'a literal in xz, packed in blocks' access.log.xz 'filter "\" 503 "' "xz -T0 -dc access.log.xz | rg -F '\" 503 '"
    job 'a literal in a tgz' access.tgz 'filter "\" 503 "' "tar -xzOf access.tgz | grep -F '\" 503 '"
    ROUNDS=11 job 'multiline, filter' app.log 'multiline /^\d{4}-/ | filter "IOException"' \
        "mawk '/^[0-9][0-9][0-9][0-9]-/ { if (index(entry, \"IOException\")) print entry; entry = \$0; next } { entry = entry \"\\n\" \$0 } END { if (index(entry, \"IOException\")) print entry }' app.log"
    LC_ALL=C.UTF-8 ROUNDS=2001 DIRECT=1 job 'last 10' access.log 'last 10' $'tail\naccess.log'
    ROUNDS=3 OPTIONS=--json job '--json, one array' array.json 'filter .level == "error" | map .http.path' \
        "jq -r '.[] | select(.level == \"error\") | .http.path' array.json"
}

# Jobs a little unlike those above, to show any cliff.
group_variations() {
    job 'dense matches' access.log 'filter "GET "' "rg -F 'GET ' access.log"
    job 'lines that do not match' access.log 'filter not "Mozilla"' 'rg -vF Mozilla access.log'
    job 'twelve words' app.logfmt 'filter /ERROR|FATAL|panic|Refused|denied|abort|crash|killed|segfault|corrupt|broken|overflow/' \
        "rg 'ERROR|FATAL|panic|Refused|denied|abort|crash|killed|segfault|corrupt|broken|overflow' app.logfmt"
    local addresses
    need access.log
    addresses=$(awk '!seen[$1]++ && ++n > 20000 && n <= 21000 { print $1 }' access.log | sed 's/\./\\./g' | paste -sd '|')
    job 'a thousand addresses' access.log "filter /$addresses/" "rg '$addresses' access.log"
    job 'non-ASCII text' accents.log 'filter /Mözillä.*Gecko\/\d+/' "rg 'Mözillä.*Gecko/\\d+' accents.log"
    job 'long lines' long.log 'filter "\" 503 1 "' "rg -F '\" 503 1 ' long.log"
    job 'CRLF' crlf.log "$COLUMNS_JOB" "$AWK_JOB crlf.log"
    job 'other columns' access.log 'filter $10 > 100000 | map $-1, $4' \
        "mawk '\$10 > 100000 { print \$NF \"\\t\" \$4 }' access.log"
    job 'a thousand small files' 'small/*' 'filter "\" 503 "' "rg -I -j1 -F '\" 503 ' small/*"
    SAME='sort' job 'a directory of ten thousand' many 'filter "\" 503 "' "rg -I -F '\" 503 ' many"
    job 'the same, in order' many 'filter "\" 503 "' "rg --sort path -I -F '\" 503 ' many"
    job 'colours in every line' colours.log 'filter /ERROR/' 'rg ERROR colours.log'
    job 'keys already sorted' sorted.txt sorted 'sort sorted.txt'
    job 'keys all equal' equal.txt sorted 'sort equal.txt'
    KEYS=2000000 SAME='sort' job 'count by 2 million keys' keys.txt 'count by line' \
        "$(duck "COPY (SELECT line, count(*) FROM read_csv('keys.txt', $BY_LINE) GROUP BY 1 ORDER BY 1) TO '/dev/stdout' (HEADER false, DELIMITER '\\t')")"
}

group_scaling() {
    scaling 'columns' "$COLUMNS_JOB"
    scaling 'five stages' "$FIVE"
    scaling 'top 10 $1' 'top 10 $1'
}

group_startup() {
    LC_ALL=C.UTF-8 ROUNDS=2001 DIRECT=1 job 'start-up, three lines' three.txt 'filter /b/' \
        $'grep\nb\nthree.txt'
    ROUNDS=501 DIRECT=1 job 'a literal in a megabyte' megabyte.log 'filter /ERROR/' \
        $'grep\nERROR\nmegabyte.log' $'rg\nERROR\nmegabyte.log'
    ROUNDS=501 DIRECT=1 job 'a column of a megabyte' megabyte.log 'map $1' \
        $'mawk\n{ print $1 }\nmegabyte.log'
}

group_commands() {
    job '2,000 commands, two at a time' commands.txt 'exec jobs=2 echo' \
        'parallel -k -j2 echo <commands.txt'
    SAME='sort' job '2,000 commands, two at a time' commands.txt 'exec jobs=2 echo' \
        'xargs -P2 -n1 echo <commands.txt'
}

group_spilling() {
    OPTIONS='--memory 64M' job 'sorted in 64M' keys.txt sorted 'sort -S64M keys.txt'
    local pipeline
    for pipeline in sorted distinct 'count by line' 'top 10' 'stats count_distinct(line), p99(lineno)'; do
        growth "$pipeline"
    done
}

group_logs() {
    local five="--since '2026-03-14 12:00' --until '2026-03-14 12:05'"
    local by_prefix="mawk '/^2/ { kept = \$0 >= \"2026-03-14 12:00\" && \$0 < \"2026-03-14 12:05\" } kept' app.log"
    ROUNDS=7 job 'filter by level, with traces' app.log 'filter level >= "error"' \
        "mawk '/^2/ { kept = \$3 == \"ERROR\" || \$3 == \"FATAL\" } kept' app.log"
    ROUNDS=11 SAME=headers job 'the same, against --lines' app.log 'filter level >= "error"' \
        "runnel --lines 'filter level >= \"error\"' app.log"
    SAME=headers job "the same in a container's log" pod.log 'filter level >= "error"' \
        "runnel --lines 'filter level >= \"error\"' pod.log"
    ROUNDS=3 job 'timechart on syslog, against --lines' syslog.log timechart 'runnel --lines timechart syslog.log'
    ROUNDS=11 job "entries with a literal, against a rule of the user's" app.log 'multiline | filter "IOException"' \
        "runnel 'multiline /^2/ | filter \"IOException\"' app.log"
    ROUNDS=11 OPTIONS='--tz Europe/Berlin' job 'local times, against UTC' app.log 'filter epoch(time) > 0 | count' \
        "runnel --tz UTC 'filter epoch(time) > 0 | count' app.log"
    ROUNDS=1 OPTIONS=--lines SAME=numbers_in job 'count by level' app.log 'count by level | filter .level' \
        "lnav -n -c ';SELECT count(*) FROM all_logs GROUP BY log_level' app.log"
    ROUNDS=7 OPTIONS=$five job 'five minutes of a day' app.log 'filter true' "$by_prefix"
    ROUNDS=7 OPTIONS="--seek $five" job 'five minutes, --seek' app.log 'filter true' "$by_prefix"
    OPTIONS=--by-time SAME=sorted_times job '--by-time, eight files' hosts 'filter true' 'sort -m hosts/*'
    ROUNDS=3 OPTIONS='-o pretty' SAME=line_count job '-o pretty on JSON' app.jsonl 'filter true' "jq -r '\"\\(.ts) \\(.level) \\(.msg)\"' app.jsonl"
}

headers() {
    grep -F ' ERROR ' "$1"
}

sorted_times() {
    cut -c1-23 "$1"
}

line_count() {
    wc -l <"$1"
}

# The two count different things, and agree only in the total.
total_count() {
    awk '{ total += $NF } END { print total }' "$1"
}

total_of_all() {
    awk '{ for (i = 2; i <= NF; i++) total += $i } END { print total }' "$1"
}

group_summaries() {
    ROUNDS=3 OPTIONS=--lines SAME=total_count job patterns app.log patterns \
        "mawk '{ gsub(/[0-9]+/, \"<*>\"); n[\$0]++ } END { for (k in n) print k, n[k] }' app.log"
    ROUNDS=7 OPTIONS=--lines SAME=total_of_all job 'timechart, against count by level' app.log 'filter level | timechart by level' \
        "runnel --lines 'filter level | count by level' app.log"
    OPTIONS='--tz UTC' SAME=numbers_in job 'timechart by level, on JSON' app.jsonl 'timechart by level every=1h' \
        "$(duck "SELECT count(*) FROM read_ndjson('app.jsonl', columns={ts:'TIMESTAMP', level:'VARCHAR'}) GROUP BY date_trunc('hour', ts), level")"
}

group_across() {
    need owners.csv
    ROUNDS=3 job 'running sum by a key' access.log 'running sum($9) as total by $1 | map .total' \
        "mawk '{ print total[\$1] += \$9 }' access.log"
    ROUNDS=3 job 'lookup in a million rows' keys.txt 'lookup "owners.csv" on line as key | stats sum(.n)' \
        "$(duck "SELECT sum(n) FROM read_csv('keys.txt', header = false) JOIN read_csv('owners.csv') ON column0 = key")" \
        "chdb \"SELECT sum(n) FROM $CLICK_KEYS AS k JOIN file('owners.csv', CSVWithNames, 'key String, n Int64') AS o ON line = key\""
    ROUNDS=1 job 'lookup in a million rows' keys.txt 'lookup "owners.csv" on line as key | stats sum(.n)' \
        "mawk -F, 'NR == FNR { n[\$1] = \$2; next } \$0 in n { sum += n[\$0] } END { print sum }' owners.csv keys.txt"
    mkdir -p split
    ROUNDS=3 job 'tee into 100 files' access.log 'tee f"split/{len % 100}" overwrite=true | count' \
        "mawk '{ print >(\"split/\" length(\$0) % 100) } END { print NR }' access.log"
}

# Each peer is asked for the counts that the answer rests on, which is less than the answer.
group_causes() {
    local json="read_json('app.jsonl')"
    OPTIONS=-q SAME=true job 'why, against grouping sets' app.jsonl 'why level >= "error"' \
        "$(duck "SELECT count(*) FROM (SELECT service, http.method m, http.path p, http.status s, \\\"user\\\".id u, cached, ms, count(*), count(*) FILTER (level = 'error') FROM $json GROUP BY GROUPING SETS (service, m, p, s, u, cached, ms))")"
    job 'related, against a semi-join' app.jsonl 'related .ms > 2990 by .user.id | count' \
        "$(duck "SELECT count(*) FROM $json WHERE \\\"user\\\".id IN (SELECT \\\"user\\\".id FROM $json WHERE ms > 2990)")"
    SAME=true job 'changes, against patterns' app.jsonl changes 'runnel patterns app.jsonl'
}

group_builds() {
    need earlier.log
    SAME=true job 'digest, against patterns' app.log digest 'runnel patterns app.log'
    OPTIONS='--baseline earlier.log' SAME=true job 'new, against patterns of both logs' app.log 'new | count' \
        'runnel patterns earlier.log app.log'
    OPTIONS=-q SAME=true job 'steps, against patterns' app.log steps 'runnel patterns app.log'
    job 'redact, against three rules' app.log redact \
        "sed -E 's/gh[pousr]_[A-Za-z0-9]{36}/<redacted>/g; s#(://[^:/ ]+:)[^@ ]+@#\\1<redacted>@#g; s/((password|secret|token)=)[^ ]+/\\1<redacted>/gI' app.log"
}

# A step to the side of the jobs above.
group_sideways() {
    local json="(SELECT *, row_number() OVER () AS n FROM read_ndjson('app.jsonl', columns={service:'VARCHAR', ms:'BIGINT'}))"
    local so_far='OVER (PARTITION BY service ORDER BY n ROWS UNBOUNDED PRECEDING)'
    OPTIONS='--tz UTC' SAME=total_count job 'parse csv, timechart' rows.csv 'parse csv | timechart every=1h' \
        "polars \"pl.scan_csv('rows.csv').group_by(pl.col('time').str.to_datetime('%Y-%m-%dT%H:%M:%SZ').dt.truncate('1h')).len().sort('time')\""
    job 'running avg by a key, filter' app.jsonl 'running avg(.ms) as a by .service | filter .ms > 2 * .a | count' \
        "$(duck "SELECT count(*) FROM (SELECT ms, avg(ms) $so_far AS a FROM $json) WHERE ms > 2 * a")"
    job 'running stddev by a key, filter' app.jsonl 'running stddev(.ms) as a by .service | filter .ms > 2 * .a | count' \
        "$(duck "SELECT count(*) FROM (SELECT ms, stddev(ms) $so_far AS a FROM $json) WHERE ms > 2 * a")"
    job 'running sum of decimals, filter' app.jsonl 'running sum(.ms / 1000) as a by .service | filter .a > 100.0005 | count' \
        "$(duck "SELECT count(*) FROM (SELECT sum(ms / 1000) $so_far AS a FROM $json) WHERE a > 100.0005")"
    local input columns="columns={level:'VARCHAR', http:'STRUCT(path VARCHAR)'}"
    for input in app.jsonl array.json; do
        OPTIONS=--json SAME='sort' job "--json, filter, on $input" "$input" 'filter .level == "error" | map .http.path' \
            "$(duck "SELECT http.path FROM read_json('$input', $columns) WHERE level = 'error'")"
    done
    SAME=true job 'describe on JSON' app.jsonl describe "$(duck "SUMMARIZE SELECT * FROM read_json('app.jsonl')")"
    job 'two fields, by a nested one' app.jsonl 'filter .http.status >= 300 | map .ts, .ms' \
        "$(duck "SELECT ts, ms FROM read_ndjson('app.jsonl', columns={ts:'VARCHAR', ms:'BIGINT', http:'STRUCT(status INT)'}) WHERE http.status >= 300")"
    job 'the latest ten' app.jsonl 'sorted by .ts desc | limit 10 | map .ts' \
        "$(duck "SELECT ts FROM read_ndjson('app.jsonl', columns={ts:'VARCHAR'}) ORDER BY ts DESC LIMIT 10")"
    OPTIONS="-F ' - '" job 'a separator of three bytes' app.log 'map $1' "mawk -F ' - ' '{ print \$1 }' app.log"
    KEYS=2000000 SAME='sort' job 'distinct, 8 million short keys' short.txt distinct \
        "chdb \"SELECT line FROM file('short.txt', LineAsString) GROUP BY line\"" \
        "polars \"${POLARS_KEYS/keys.txt/short.txt}.unique()\""
    OPTIONS=--by-time job '--by-time on 16 gzip files, against no merge' packed count 'runnel count packed'
    need words.txt
    job 'a list of a thousand texts' access.log 'filter lines("words.txt")' 'rg -F -f words.txt access.log'
    job 'two words in any order, by lookaheads' app.log 'filter /(?=.*\btimeout\b)(?=.*\busers\b)/' \
        "rg -P '^(?=.*\btimeout\b)(?=.*\busers\b)' app.log"
    job 'CSV with every cell in quotes' quoted.csv 'parse csv | stats sum(.bytes) by .status' \
        "$(duck "SELECT status, sum(bytes) FROM read_csv('quoted.csv') GROUP BY 1 ORDER BY 1")"
    need wide.csv
    job 'lookup in forty columns' app.jsonl 'lookup "wide.csv" on .ms | stats sum(.c1)' \
        "$(duck "SELECT sum(c1) FROM read_ndjson('app.jsonl', columns={ms:'BIGINT'}) JOIN 'wide.csv' USING (ms)")"
    ROUNDS=3 job 'set a field' app.jsonl 'set .slow = .ms > 1000' "jq -c '.slow = (.ms > 1000)' app.jsonl"
    job 'count_distinct of a million ids' app.jsonl 'stats count_distinct(.trace)' \
        "$(duck "SELECT count(DISTINCT trace) FROM read_ndjson('app.jsonl', columns={trace:'VARCHAR'})")"
    job 'p99 of a million decimals' decimals.jsonl 'stats p99(.ms)' \
        "$(duck "SELECT quantile_disc(ms, 0.99) FROM read_ndjson('decimals.jsonl', columns={ms:'DOUBLE'})")"
    job 'median of 8 million different numbers' numbers.txt 'stats median($2)' \
        "$(duck "SELECT quantile_disc(n, 0.5) FROM read_csv('numbers.txt', delim=' ', header=false, columns={k:'VARCHAR', n:'BIGINT'})")"
}

group_everyday() {
    local json="read_ndjson('app.jsonl', columns={ts:'TIMESTAMP', level:'VARCHAR', service:'VARCHAR', ms:'BIGINT'})"
    job between access.log 'between "\" 503 ", "\" 404 "' "mawk '!open && /\" 503 / { open = 1; print; next } open { print; open = !/\" 404 / }' access.log"
    job outside access.log 'outside "\" 503 ", "\" 404 "' "sed '/\" 503 /,/\" 404 /d' access.log"
    ROUNDS=11 job 'count, of short lines' numbers.txt count 'wc -l <numbers.txt'
    job 'last 300000' access.log 'last 300000' 'tail -n 300000 access.log'
    job 'limit -10' access.log 'limit -10' 'head -n -10 access.log'
    job 'limit -100000' access.log 'limit -100000' 'head -n -100000 access.log'
    job 'last 1 by a key' access.log 'last 1 by $7' "tac access.log | mawk '!seen[\$7]++' | tac"
    SAME=line_count job 'sample 1000' access.log 'sample 1000' 'shuf -n 1000 access.log'
    SAME=total_count job histogram app.jsonl 'histogram .ms' "$(duck "SELECT ms // 500 AS bin, count(*) FROM $json GROUP BY 1 ORDER BY 1")"
    job 'stats with where' app.jsonl 'stats sum(.ms) where .level == "error", count by .service' \
        "$(duck "SELECT service, sum(ms) FILTER (level = 'error'), count(*) FROM $json GROUP BY 1 ORDER BY 1")"
    SAME=true job 'running count over a minute' app.jsonl 'running count as n by .service over=1m | stats max(.n)' \
        "$(duck "SELECT max(n) FROM (SELECT count(*) OVER (PARTITION BY service ORDER BY ts RANGE INTERVAL 1 MINUTE PRECEDING) AS n FROM $json)")"
}
