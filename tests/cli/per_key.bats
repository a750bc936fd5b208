#!/usr/bin/env bats
# running, limit by, lookup and tee; and the ways to shape a value.

load helpers

@test "running" {
    given 'a 0.1\nb x\na 0.2\na\na 1\n' -q 'running count, sum($2) as s, max($2) as m, first($2) as f, prev($2) as p by $1 | map .count, .s, .m, .f, .p'
    gives '1\t0.1\t0.1\t0.1\t' '1\t0\tx\tx\t' '2\t0.3\t0.2\t0.1\t0.1' '3\t0.3\t0.2\t0.1\t0.2' '4\t1.3\t1\t0.1\t'
    given 'n=1\nn=2\n' 'parse logfmt | running avg(.n) as mean'
    gives 'n=1 mean=1' 'n=2 mean=1.5'
    mistake 'running p99(.ms)' 'needs all of a group'
}

@test "running gives the same when it spills, and forgets quiet keys" {
    local pipeline='running count as n, min($2) as low, avg($2) as mean, prev($2) as before, first(lineno) as at by $1 | map .n, .low, .mean, .before, .at'
    awk 'BEGIN { srand(1); for (n = 0; n < 100000; n++) print "k" int(rand() * 30000), int(rand() * 1000) / 8 }' >in
    try -q --memory 400K "$pipeline" in
    like runnel -q "$pipeline" in
    try -q --memory 400K --temp-dir nowhere "$pipeline" in
    fails 'cannot spill to nowhere'
    try -q --memory 2M --temp-dir nowhere --block-size 4K 'running count by line within=1ns | count' < <(seq 100000)
    gives 100000
}

@test "keys that may expire spill too" {
    try --memory 200K 'distinct within=1h | count' < <(seq 50000 && seq 60000)
    gives 60000
    try -q --memory 200K 'running max(lineno) as high, min(lineno) as low by line within=1h | stats sum(.high - .low)' < <(seq 50000 && seq 50000)
    gives 2500000000
}

@test "what cannot spill shares one budget" {
    seq 40000 | sed 's/$/,some text/; 1i k,v' >table.csv
    try -q --memory 8M 'lookup "table.csv" on line as k | count' < <(seq 3)
    gives 3
    try -q --memory 8M "$(printf 'lookup "table.csv" on line as k | %.0s' {1..4}) count" < <(seq 3)
    fails 'past the budget'
}

@test "limit by gives the same when it spills" {
    awk 'BEGIN { while (n++ < 300000) print n * 7919 % 60013, n }' >in
    try --memory 300K 'limit 3 by $1' in
    like awk 'seen[$1]++ < 3' in
}

@test "lookup reads a table as any input is read" {
    printf '\xef\xbb\xbfTeam;IP\r\nweb;a\r\n\r\n"x;y";b\r\nlate;a\r\n' | gzip >hosts
    given '{"ip":"a"}\n{"ip":"b","Team":1}\n{"ip":"c"}\n' 'lookup "hosts" on .ip'
    gives '{"ip":"a","Team":"web"}' '{"ip":"b","Team":1}' '{"ip":"c"}'
    given '7\n8\n' --arg t=/dev/fd/5 'lookup $t on $1 as id | map $1, .o.n' 5< <(echo '{"id":7,"o":{"n":1}}')
    gives '7\t1' '8\t'
}

@test "a table that cannot serve is an error before any input" {
    printf 'ip,team\na,b,c\n' >broken
    seq 200000 >big
    mistake 'lookup "none" on .ip' 'No such file'
    mistake 'lookup "broken" on .ip' 'line 2: this is not CSV'
    mistake 'lookup "big" on .ip' "has no column 'ip'"
    given '' --memory 1M 'lookup "big" on $1 as "1"'
    fails --memory
}

@test "tee keeps data within the folder, and needs few descriptors" {
    mkdir d
    ulimit -n 30
    try 'tee f"d/{$1}" | count' < <(seq 100 && printf '%s\n' .. ../x '' 1)
    gives 104
    is "$(cat d/1 d/%2E%2E d/%2E.%2Fx d/_ | xargs)" '1 1 .. ../x'
    ln -s ../target d/link
    given 'link\n' 'tee f"d/{$1}"'
    fails 'it is a link' && [[ ! -e target ]]
}

@test "tee empties or appends, and never harms an input" {
    echo old >copy
    given 'a\n' 'tee "copy" append=true | count'
    given 'b\n' --dry-run 'tee "copy"'
    is "$(xargs <copy)" 'old a'
    try 'tee "./copy"' copy
    fails 'also an input'
    is "$(xargs <copy)" 'old a'
    given '' 'tee "copy"'
    exits 0 && [[ ! -s copy ]]
    given 'a\n' 'tee "/dev/full" | any'
    fails 'No space left'
}

@test "tee is live" {
    live 'tee f"{$1}.log" | count'
    send 'a 1'
    await grep -qs 'a 1' a.log
}

@test "stats computes with aggregates" {
    given 'a 1\nb 2\na 4\na 4\n' -o csv 'stats percent, round(avg($2), 1), sum($2) / count as mean, p50($2) by $1'
    gives col1,percent,avg_col2,mean,p50_col2 a,75,3,3,4 b,25,2,2,2
    mistake 'stats sum($2) + $1' 'a group has no one value'
}

@test "paths, ranges of columns, formats and functions" {
    values '{"a":[{"b":[1,2]},{"b":[3],"c":4}],"i":1} x  y' <<'.'
[$2.., $-2..$-1, $2..$9] => ["x  y","x  y","x  y"]
f"{-1234.5:012,.1f}|{7:+d}|{"é":*^3}|{0.256:.1%}|{255:x}|{7:3}|{"a":3}|" => -0,001,234.5|+7|*é*|25.6%|ff|  7|a  |
[format_size(1536), format_size(12), format_duration(3725), format_duration(0.25)] => ["1.5 KiB","12 B","1h2m5s","250ms"]
[least(3, "10", 2), greatest([1, 5]), sqrt(9), pow(2, 10), log(1000, 10), sqrt(-1)] => [2,5,3,1024,3,null]
[basename("/a/b/"), dirname("/a/b/"), dirname("/a"), dirname("a")] => ["b","/a","/","."]
.
    values '{"a":[{"b":[1,2]},{"b":[3],"c":4}],"i":1}' <<'.'
[.a[].b[], .a[].c, .a[.i].c, .[lower("I")], values(.a[1])] => [[1,2,3],[null,4],4,1,[[3],4]]
.
    mistake 'map f"{$1:q}"' 'expected a format'
}

@test "flatmap as, and CSV with no header" {
    given '{"a":[1,{"b":2}]}\n{"a":[]}\n' 'flatmap .a as one'
    gives '{"a":[1,{"b":2}],"one":1}' '{"a":[1,{"b":2}],"one":{"b":2}}'
    given 'a;"b;c"\nd;e\n' 'parse csv header=false | map .col2'
    gives 'b;c' e
}

@test "parse table" {
    cat >processes <<'.'
USER         PID %CPU %MEM    VSZ   RSS TTY      STAT START   TIME COMMAND
root           1  0.0  0.1 1167000000 113400 ?   Ss   Mar14 100:03 /sbin/init  a
www-data    2041 12.5  1.0  61164  9120 pts/0    R+   10:00   0:00 [idle]
.
    try 'parse table | map .user, .vsz, .tty, .time, .command' processes
    gives 'root\t1167000000\t?\t100:03\t/sbin/init  a' 'www-data\t61164\tpts/0\t0:00\t[idle]'
    given 'Filesystem      Size  Used Avail Use% Mounted on\nmap auto        1.0G     0  1.0G   0% /a b\n' 'parse table | map .filesystem, .used, .mounted_on'
    gives 'map auto\t0\t/a b'
    cat >containers <<'.'
CONTAINER ID   COMMAND        STATUS       PORTS     NAMES
4c01db0b339c   "nginx -g …"   Up 2 hours             web
  out of place
.
    try 'parse table | map .container_id, .status, .ports, .names' containers
    prints '4c01db0b339c\tUp 2 hours\t\tweb' '\t\t\t'
    says '1 line was not aligned'
}

@test "Markdown cells stay text" {
    given '{"a|":"<b>[x](http://y) *z*\\n`q` a_b"}\n' -o markdown
    gives '| a\\| |' '| --- |' '| &lt;b&gt;\\[x\\](http\\://y) \\*z\\*\\\\n\\`q\\` a_b |'
}
