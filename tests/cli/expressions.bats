#!/usr/bin/env bats
# Values, operators and functions.

load helpers

@test "literals" {
    values <<'.'
"a\u00e9\"" => aé"
'it\'s' => it's
f"{{{1 + 1}}} {line}" => {2} x
[1, "a", null, $9] => [1,"a",null,null]
{name: line, "x y": [true]} => {"name":"x","x y":[true]}
250ms + 2m + 1h + 7d => 608520.25
.
}

@test "arithmetic is exact in integers, and missing where it has no answer" {
    values <<'.'
1 + 2 * 3 - 4 % 3 => 6
7 / 2 => 3.5
1.5 * 2 => 3
0.1 + 0.2 => 0.30000000000000004
9007199254740993 + 2 => 9007199254740995
9223372036854775807 * 2 => 1.8446744073709552e+19
1 / 0 =>
line + 1 =>
-len => -1
.
}

@test "comparisons" {
    values '007 7 1500ms' <<'.'
$1 == 7 => true
$1 == $2 => false
$1 <= $2 and $1 >= $2 => true
"10" > "9" and "b" > "a10" => true
$3 > 1 or $3 < 1 or $3 == 1 => false
$3 != 1 => true
$3 > 1s => true
$9 == null => true
$9 < 1 or $9 >= 1 => false
18446744073709551615 > 18446744073709551614 => true
$1 in [7, 8] and $1 not in ["7"] => true
["2000ms" in [1, 2s], "1m" in [2s], $2 in [7s], $9 in [1s]] => [true,false,true,false]
line contains "7 1" and "zz" not in line => true
$2 ~ /^7$/ and $2 !~ /0/ => true
$9 ?? null ?? "else" => else
not "zz" and "007" => true
.
}

@test "columns" {
    values '  a\tb  c ' <<'.'
$1 => a
$-1 => c
col(1 + 1) => b
$4 =>
$-4 =>
.
    given 'a,,c\n' -F, 'map $2, $3, $-3, exists($4)'
    gives '\tc\ta\tfalse'
    given 'a::b c\n' -F :: 'map $2'
    gives 'b c'
    given 'a b\tc\n' -F '\t' 'map $1'
    gives 'a b'
}

@test "in and contains look into lists, objects and texts" {
    values '{"l":[1,"two"],"o":{"k":null},"s":"haystack","n":"st","t":true}' <<'.'
[1 in .l, "two" in .l, 2 in .l] => [true,true,false]
[.o contains "k", .o contains "z"] => [true,false]
[.s contains .n, .n contains .s] => [true,false]
[.z contains .n, .s contains .z] => [false,false]
[.t in [false, true], .t in [false], .t in [1, 2]] => [true,false,false]
split(.n, "") => ["s","t"]
.
}

@test "a list contains another if they share an element" {
    values '{"l":[1,"two"],"m":["x","two"],"n":["1.0"],"pairs":[[1,"two"]]}' <<'.'
[.l contains ["a", "two"], .l contains ["a", "tw"], .l contains ["1.0"], .l contains [0, 1]] => [true,false,true,true]
[.l in ["a", "two"], .l in ["a", "tw"], .n in [1, 2], .l in [true, 1], .l not in ["a"]] => [true,false,true,true,true]
[.l contains .m, .m contains .n, .n contains .l, .l contains []] => [true,false,true,false]
[.l in .pairs, .m in .pairs, .pairs in ["two"]] => [true,false,false]
[.m in [1, 2], .l in [1, 2], [1] contains ["x", 2]] => [false,true,false]
.
}

@test "the texts of a list are read as the durations or sizes that they meet" {
    values '{"d":["1m","2s"],"took_ms":[1500],"b":["1K"],"one":"2s","text":"in 2 s"}' <<'.'
[.d in [1s, 2s], .d contains [60s], .d contains 2s, .d contains 3s, .d not in [1m]] => [true,true,true,false,false]
[.took_ms in [1.5s], .took_ms contains 1.5s, .b contains 1KiB, .b in [1KB]] => [true,true,true,false]
[duration(.one) in ["1s", "2000ms"], split("1s 2s") in [2s], .one in [2s], .text contains 2s] => [true,true,true,true]
.
}

@test "a field whose name is computed is the field of that name" {
    given 'a,b c\n1,a\n2,z\n' --arg 'name=B C' 'parse csv | map .[$name], .[."b c"] ?? "-"'
    gives 'a\t1' 'z\t-'
    given 'Name,k\n1,name\n' 'parse csv | map .[.k]'
    gives 1
    given '{"k":"o","o":{"n":[4]}}\n' --arg name=o 'map .[.k].n[0], .[$name].n[0]'
    gives '4\t4'
    given '{"level":"error"}\n' --strict --arg name=levl 'none .[$name] == "error"'
    fails '.[$name] was in no record'
}

@test "the members of a large object can be gone through by name" {
    seq -f '"p%.0f":{"v":1,"about":"a text that makes this member a little longer"}' 3000 | paste -sd, | sed 's/.*/{"all":{&}}/' >in
    try 'flatmap keys(.all) as name | stats sum(.all[.name].v)' in
    gives 3000
}

@test "a run of any characters starts again after a byte that is none" {
    given 'a\xff\xc4\x80b\n' 'filter /.*\x{100}(?=b)/ | count'
    gives 1
}

@test "lists and objects are equal by what they hold" {
    in_utc
    values '{"a":{"x":1,"y":[{"p":"/","q":null}]},"b":{"x":0, "y":[{"q":null,"p":"\\/"}],"\\u0078":1.0}}' <<'.'
[.a == .b, .a != .b, .a in [1, .b], .a.y == .b.y] => [true,false,true,true]
[.a == {x: 1}, {x: 1} == .a, {x: 1} == {y: 1}, {x: 1} == {x: "1"}] => [false,false,false,false]
[[1, 2] == [2, 1], [1] == [1, 2], [.b.x, .none] == [1, null], [] == []] => [false,false,true,true]
{t: time("2026-01-01")} == {t: "2026-01-01T00:00:00Z"} and [time("2026-01-01")] == ["2026-01-01T00:00:00Z"] => true
.
}

@test "text functions go by character" {
    values ' Zoë Ünal ' <<'.'
upper(trim) => ZOË ÜNAL
lower($2) => ünal
len => 10
substr($1, -2) => oë
substr($2, 0, 2) => Ün
starts($1, "Zo") and ends($2, "al") => true
split("a,,b", ",") => ["a","","b"]
split("a1b22c", /\d+/) => ["a","b","c"]
join(split(line), "+") => Zoë+Ünal
replace("a.b.c", ".", "$1") => a$1b$1c
replace("k=v x=y", /(?<key>\w)=(\w)/, "$2:${key}") => v:k y:x
replace("ab", /x*/, "-") => -a-b-
url_decode("a%20b+c%zz") => a b c%zz
strip_ansi("\u001b[1;31mred\u001b[0m") => red
text(1) == "1" => true
template("id 0x1f took 3.5ms from 192.0.2.1 123e4567-e89b-12d3-a456-426614174000") => id <hex> took <num>ms from <ip> <uuid>
.
}

@test "regexes" {
    values 'foobar café 12 345' <<'.'
match(/\d+/) => 12
match($2, /f(.)/) => é
match(/zz/) =>
["<b>bold" ~ /(?<*<b>)bold/, "bold" ~ /(?<*<b>)bold/] => [true,false]
matches(/\d(\d)/) => ["2","4"]
/(foobar|foo)\s*bar/ => true
/(.*?)++f/ and /(?=f)x?f/ and /f?(?>(xy)??)foob/ => true
/CAFÉ/i => true
"a\nb" ~ /a$ . ^b/msx => true
"a/b" ~ /a\/b/ => true
.
    given '\xff\xc3\xa9\n\xc3\xa9\n' 'map len(matches(/./))'
    gives 3 1
    given '\xe2\x84\xaaelvin\n' 'filter /kelvin/i | count'
    gives 1
}

@test "a long quoted string does not exhaust the stack of a regex" {
    printf '"%0200000d"\n' 0 >in
    try 'filter /"(?:[^"\\]|\\.)*"/ | count' in
    gives 1
}

@test "number functions" {
    values <<'.'
num("1.50") => 1.5
[int(-2.7), floor(-2.5), ceil(2.1), abs(-3)] => [-2,-3,3,3]
[round(2.5), round(2.675, 2), round(1234, -2)] => [3,2.68,1200]
[duration("1.5s"), duration("900ms"), duration("1h30m")] => [1.5,0.9,5400]
.
}

@test "times are read in every common spelling" {
    in_utc
    local spelling
    for spelling in '2026-10-10T13:55:36-07:00' '2026-10-10 20:55:36,000 INFO' '[10/Oct/2026:13:55:36 -0700]' \
        'Oct 10 20:55:36 host' 'Sat Oct 10 20:55:36 2026' 'Sat, 10 Oct 2026 22:55:36 +0200' '10-OCT-2026 8:55:36 pm' \
        '2026/10/10 20:55:36' 20261010T205536Z 1791665736 1791665736000 '1791665736000000000 x'; do
        given "$spelling\n" --year 2026 'map time'
        gives 2026-10-10T20:55:36Z
    done
    given '03/04/2026\n2026-02-30\n' 'filter time(line)'
    says '"2026-02-30"'
    says --date-order
}

@test "time functions" {
    in_utc
    values '2026-03-14T09:01:07.5Z' <<'.'
time => 2026-03-14T09:01:07.500Z
bucket(time, 5m) => 2026-03-14T09:00:00Z
time + 1d => 2026-03-15T09:01:07.500Z
time - time("2026-03-14") => 32467.5
epoch(time) => 1773478867.5
format_time(time, "%d %b %H:%M") => 14 Mar 09:01
time("14.03.26 9h", "%d.%m.%y %Hh") => 2026-03-14T09:00:00Z
time > "2026-03-14 10:00+02:00" => true
now() > "2020-01-01" => true
time("1773478867.25") => 2026-03-14T09:01:07.250Z
time("at 1773478867", "at %s") => 2026-03-14T09:01:07Z
time("14.03.26 11:01:07.25 +0200", "%d.%m.%y %H:%M:%S.%f %z") => 2026-03-14T09:01:07.250Z
time("14.03.26 10:01 CET", "%d.%m.%y %H:%M %Z") => 2026-03-14T09:01:00Z
time - 0.75 => 2026-03-14T09:01:06.750Z
bucket(time, 200ms) => 2026-03-14T09:01:07.400Z
bucket(time("1969-12-31T23:58:30Z"), 5m) => 1969-12-31T23:55:00Z
.
}

@test "--tz is the zone of times that have none" {
    given '2026-01-01 12:00\n2026-07-01 12:00\n2026-07-01 12:00Z\n' --tz Europe/Berlin 'map time'
    gives 2026-01-01T11:00:00Z 2026-07-01T10:00:00Z 2026-07-01T12:00:00Z
    given '2026-01-01 12:00\n' --tz -05:00 'map time, format_time(time, "%H %z")'
    gives '2026-01-01T17:00:00Z\t12 -0500'
    given '' --tz Europe/Nowhere count
    fails Europe/Nowhere
}

@test "a zone is never passed over in silence" {
    in_utc
    given '2026-01-01 12:00:00 AEDT\n2026-01-01 12:00 GMT+2\nThu Jan  1 12:00:00 ACST 2026\n' 'map time(line)'
    gives 2026-01-01T01:00:00Z 2026-01-01T10:00:00Z 2026-01-01T02:30:00Z
    local zone
    for zone in ' IST' +25:00 -25:00 -02:99 -5 ' +0299' ' -9999' ' GMT+2:99' ' GMT-02:99' ' UTC-530' ' EST-5' \
        Z+02:00 +01:00+02; do
        given "2026-01-01 12:00:00$zone\nThu Jan  1 12:00:00$zone 2026\n" 'filter time(line) | count'
        prints 0
        says '2 values were not times'
    done
    given '2026-01-01 12:00:00 -5 degrees\n2026-01-01 12:00:00 UTC-5:30\n' 'map time(line)'
    gives 2026-01-01T12:00:00Z 2026-01-01T17:30:00Z
    given '' --tz +02:99 count
    fails +02:99
    given 'Thu Jan  1 12:00:00 IST 2026\n' --tz +05:30 'map time(line)'
    gives 2026-01-01T06:30:00Z
}

@test "a regex where a text belongs is a mistake" {
    mistake 'filter $1 == /a/' 'not a regex'
    mistake 'filter $1 in [/a/, /b/]' 'not a regex'
    mistake 'map replace(line, "a", /b/)' 'not a regex'
}

@test "other functions" {
    printf 'a\r\nb\r\n' >list
    GREETING=hello values '{"b":1,"a":{"c":null}}' <<'.'
if(.b > 0, "yes", 1 / 0) => yes
[exists(.a.c), exists(.z)] => [true,false]
keys => ["b","a"]
to_json(.a) => {"c":null}
from_json("[1, {\"k\": 2}]")[1].k => 2
env("GREETING") => hello
[in_cidr("10.1.2.3", "10.0.0.0/8"), in_cidr("2001:db9::1", "2001:db8::/32")] => [true,false]
["b" in lines("list"), "c" in lines("list")] => [true,false]
.
}

@test "a mistake gets a caret and a fix" {
    mistake 'filter /a/ | sort' "'sorted'"
    diff <(tail -2 err) <(printf '  filter /a/ | sort\n               ^^^^\n')
    mistake 'filter .a = 1' "'=='"
    mistake 'filter ERROR' '"ERROR"'
    mistake 'filter .a && .b' "'and'"
    mistake 'map .response-time' '."response-time"'
    mistake 'map uper(line)' "'upper'"
    mistake 'map substr(line)' 'substr(s, start'
    mistake 'filter $id' '--arg id='
    mistake 'filter /a(/' 'regex'
    mistake 'filter "a' 'never ends'
    mistake 'limit 1.5' 'whole number'
    mistake 'any | count' 'last stage'
    mistake 'stats mean(.a)' "'avg'"
    mistake 'stats ($3), count' 'expected an aggregate'
    mistake 'filter /a/ befor=1' 'before='
    mistake 'parse jsno' "'json'"
    mistake 'map lines("absent")' absent
    mistake '' 'a stage'
}
