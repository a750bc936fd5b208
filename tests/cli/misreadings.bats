#!/usr/bin/env bats
# Text that has a meaning, and the answers that must not be silently wrong.

load helpers

@test "quantities" {
    values <<'.'
"95%" > 90 and not ("5%" > "10%") => true
[num("1.234,5", ","), num("1 234.5", "."), num("12,34,567", "."), num("1'000", ",")] => [1234.5,1234.5,1234567,1000]
[duration("PT1H2M3.5S"), duration("01:02:03"), duration("2-00:00:01")] => [3723.5,3723,172801]
[size("450K"), size("1.5 GiB"), size("512Mi"), size("10MB"), size("3 kB")] => [460800,1610612736,536870912,10000000,3000]
"2G" > 2GB and "1Ki" in [1KiB, 2MB] => true
version("1.9.0") < "1.10.0-rc.1" and version("1.10.0-rc.2") < "1.10.0-rc.10" and version("1.10.0-rc.1") < "v1.10.0" => true
version("1.0") == "v1.0.0+7" and version("1.1.1w") > "1.1.1" => true
if(upper("false"), 1, 0) => 0
.
    values '1,5 1.2.3 P1M 5apples' <<'.'
[num($1, "."), num($2, ","), duration($3), size($4)] => [null,null,null,null]
.

}

@test "sums are exact in decimal" {
    given '0.1\n0.2\n' 'stats sum(line), avg(line), sum(line * 1), stddev(line)'
    gives '0.3\t0.15\t0.3\t0.07071067811865475'
    given '1e30\n0.100000000000000000001\n-1e30\n-0.1\n' 'stats sum(line)'
    gives 1e-21
    given '99999999999999999999\n1\n' 'stats sum(line)'
    gives 100000000000000000000
}

@test "states of version 1 merge together with new ones" {
    local options=(--arg least=10 -F ' ' --tz Europe/Berlin --year 2026 -q -f "$DATA/states-v1/groups.runnel")
    runnel "${options[@]}" --partial /dev/null >new
    try "${options[@]}" -o json --merge new "$DATA/states-v1/groups.state" new
    like cat "$DATA/states-v1/groups.out"
}

@test "times that are partly understood are read rightly, or are trouble" {
    in_utc
    values <<'.'
time("2024-03-05\t10:20:30:125 +04 [3]") => 2024-03-05T06:20:30.125Z
time("2024-03-05T10-20-30") => 2024-03-05T10:20:30Z
time("Mar  5 04:20:30 2019 pm01") => 2019-03-05T04:20:30Z
time("2024-07-01 12:00 Europe/Paris") => 2024-07-01T10:00:00Z
time("20240115090001") => 2024-01-15T09:00:01Z
time("17.09.2025") => 2025-09-17T00:00:00Z
time("[04:10:20.25 PM 065 2024]", "%I:%M:%S.%f %p %j %Y") => 2024-03-05T16:10:20.250Z
time("5.3.24 04:10:20 PM +0100", "%d.%m.%y %H:%M:%S") => 2024-03-05T15:10:20Z
bucket(time("2026-03-29T20:00Z"), 1d, "Europe/Berlin") => 2026-03-28T23:00:00Z
bucket(time("2026-10-25T01:30Z"), 1h, "Europe/Berlin") => 2026-10-25T01:00:00Z
.
    given '2024-03-05 10.20\n2024-03-05 um 10:20\n2024-03-05 10:20:30 -1137 rows\n2024-03-05 10:20 Europe/Nowhere\n202401150900\n' 'map time(line) | distinct'
    prints ''
    says '5 values were not times'
    given '2026-11-01 01:30 AST\n2026-11-01 01:30 ADT\n' --tz America/Halifax 'map time(line), format_time(time(line), "%-s %Z")'
    gives '2026-11-01T05:30:00Z\t1793511000 AST' '2026-11-01T04:30:00Z\t1793507400 ADT'
    given '2026-07-01 12:00 BST\n' --tz UTC 'map time(line)'
    says 'not a time'
}

@test "ordering by bytes names its cure where it misleads" {
    local row
    for row in '900ms 1.5s duration(' '900K 1.5G size(' '9,000 10,000 num(' '14/Mar/2026:10:00:00 01/Apr/2026:10:00:00 time(' \
        '2026-03-14T10:00:00+02:00 2026-03-14T09:00:00Z time('; do
        read -ra row <<<"$row"
        printf '%s\n' "${row[@]:0:2}" >in
        try 'stats max(line)' in
        says "${row[2]}"
        try --block-size 1 --strict 'sorted by $1' in
        fails "${row[2]}"
        try --merge 'stats min(line)' <(runnel --partial 'stats min(line)' in)
        says "${row[2]}"
        try --strict 'sorted by line bytewise' in
        exits 0
        try --strict 'sorted by line' in <(echo word)
        exits 0
    done
    given '1.10.0 error\n' 'filter $1 > "1.9.0" or $2 > "warn"'
    says 'version('
    says level
    given '2026-03-14T10:00:00Z\n2026-03-14T09:00:00Z\n' --strict 'filter line > "2026-02-01" | sorted by line | stats max(line)'
    gives 2026-03-14T10:00:00Z
}

@test "a column that no record had is reported, with a hint" {
    given 'a,b\n' -F '[,;]' 'map $2'
    says '$2 was in no record (-F is a literal'
    given 'a,b\n1,2\n' 'parse csv | map $2'
    says "use the header's name"
    given 'a\nb c\n' 'map $2, $3 ?? "-"'
    silent
}

@test "a gate does not pass on input that it could not read at all" {
    given 'oops\n\nagain\n' -q 'none .fatal == true'
    fails 'cannot pass'
    given 'n\nx\ny\n' 'parse csv | none .n > 5'
    fails 'cannot pass'
    given 'x\ny\n1\n' 'filter num | limit 1 | none line > 5'
    exits 0
    given 'oops\n{}\n' 'none .fatal == true'
    exits 0
    given '\n' 'all .ok'
    gives
    local pipeline='stats max(num) | none $1 > 5'
    try --merge "$pipeline" <(echo x | runnel -q --partial "$pipeline")
    fails 'cannot pass'
}

@test "where fields are read, blank lines count for nothing" {
    given '{"a":1}\n\n \n' 'map .a | top 5'
    gives '1\t1'
    given 'a\n\n' count
    gives 2
}

@test "CSV headers in another case or with spaces, and TSV with loose quotes" {
    given 'Name, Total\nx, 2\ny, "3"\nz, 4\n' --strict 'parse csv | map f"{.name}={.total}"'
    gives x=2 y=3 z=4
    given 'Token,n\ns,1\n' -o csv 'parse csv | unset .token'
    gives n 1
    given 'ab,AB\n1,2\n' 'parse csv | map .Ab'
    says 'in no record'
    given 'a\tb\n1\t"cut\n2\t5"\n3\t"x" y\n4\t"two\nlines"\n5\t"end\n' --block-size 3 -o json 'parse tsv | map .b as b, lineno'
    gives '{"b":"\\"cut","lineno":2}' '{"b":"5\\"","lineno":3}' '{"b":"\\"x\\" y","lineno":4}' '{"b":"two\\nlines","lineno":5}' '{"b":"\\"end","lineno":7}'
}

@test "access logs as their producers write them" {
    local rest='[05/Mar/2024:10:00:00 +0000] "GET /a HTTP/1.1"'
    printf '%s\n' "www.example.com 192.0.2.7 - - $rest 200 5" "web-1  | [::1]:80 - a[1]\\x20b $rest - - - \"7\\x22 \"Daily\" x\"" >in
    try 'parse clf | map .ip, .user, .status, .agent' in
    gives '192.0.2.7\tnull\t200\t' '::1\ta[1] b\tnull\t7" "Daily" x'
    given "old.log:192.0.2.7 - - $rest 200 5\n" 'parse clf | filter .ip | count'
    prints 0
    says 'not in the access log format'
}

@test "syslog and logfmt as their producers write them" {
    printf '%s\n' 'Mar  5 10:20:30 <auth.info> h app[3]: m' 'Mar  5 10:20:30 h daemon.info app[3]:m' 'Tue 2024-03-05 10:20:30 CET h app[3] m' \
        'Mar  5 10:20:30 2019 h err app[3]: m' >in
    try 'parse syslog | map .host, .app, .pid, .msg | distinct' in
    gives 'h\tapp\t3\tm'
    given '2026-03-14 10:00:00 ERROR disk\n' 'parse syslog | count'
    says 'not syslog'
    given 'a="\\x41\\U0001F600\\u00e9\\\\x41"\n' 'parse logfmt | map .a'
    gives 'A😀é\\x41'
}

@test "smaller silences" {
    given 'a 5\n' --strict 'set .n = $2 | filter .n > 0'
    gives 'a 5'
    given 'a\rb\r' count
    says 'CR alone'
    given '1\n' --partial 'filter lineno > 1 | count'
    says lineno
    echo count >job
    given '' -f job -f job
    fails 'only once'
    mistake 'exec echo {2}' '{$2} is the column'
}

@test "habits from other tools get their real equivalent" {
    mistake "sed 's/a/b/'" 'map replace('
    mistake 'uniq -c' 'count by line'
    mistake 'map sum($1)' 'stats sum'
    mistake 'map .a // 1' "'??'"
    mistake 'exec -P4 echo' jobs=4
    given '' -i count
    fails /regex/i
}

@test "--timeout ends a run that is busy matching" {
    { head -c 3000000 /dev/zero | tr '\0' a && echo ' b1'; } >in
    try --timeout 10ms 'filter /(?=a)\w*(b|cd)+\d/ or /(?=a)a+\d/' in
    exits 124
}

@test "a command that reads the terminal fails, and --dry-run spells escapes out there" {
    timeout 60 script -qec "echo x | runnel 'exec sh -c \"read y </dev/tty\"' 2>err" /dev/null < <(await test -s err) >/dev/null || status=$?
    exits 1
    says 'tried to use the terminal'
    script -qec "printf '\033[2J\n' | runnel --dry-run 'exec echo'" /dev/null </dev/null >out
    prints "echo \$'\\\\x1b[2J'\r"
}

@test "a duration on a clock has fewer than sixty minutes" {
    given '1:59:00\n1:60:00\n' 'map duration(line)'
    prints 7140 ''
    says 1:60:00
}
