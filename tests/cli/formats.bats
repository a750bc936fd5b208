#!/usr/bin/env bats
# Fields: reading formats, changing them, and the trouble that is reported.

load helpers

@test "JSON paths" {
    values '{"a":{"b":[1,2.50]},"a.c":3,"@t":"\\u0041","a-b":true,"d":1,"d":2,"big":18446744073709551615}' <<'.'
.a.b[0] => 1
.a.b[-1] => 2.50
.a.b[2] =>
.a.c => 3
.@t => A
."a-b" => true
.d => 2
.big => 18446744073709551615
.a => {"b":[1,2.50]}
len(.) => 6
.
}

@test "an escape hides no value or name from a filter" {
    given '{"l\\u0065vel":"\\u0065rror"}\n{"level":"info"}\n' 'filter .level == "error" | map lineno'
    gives 1
}

@test "lines that are not JSON stay, and are reported with their first place" {
    printf '{"n":1}\n\nstarting\n{"n":2,}\n{"n":3}\n' >app.log
    try 'map .n ?? "?"' app.log
    prints 1 '?' '?' '?' 3
    is "$(cat err)" 'runnel: 2 lines were not JSON (first: app.log:3)'
    try 'filter .n == 3 | count' app.log
    says '2 lines were not JSON'
    try -q 'stats sum(.n)' app.log
    gives 4
    try --strict 'map .n' app.log
    fails app.log:3
    prints 1 ''
    try --strict 'map .n | limit 1' app.log
    gives 1
}

@test "a field that no record had is reported, unless the pipeline asked about it" {
    given '{"level":"error","http":{"path":"/"}}\n' 'map .levle, .path'
    says '.levle was in no record (did you mean .level?)'
    says '(did you mean .http.path?)'
    given 'level=error\n' 'filter .level == "error"'
    says 'parse logfmt'
    given '{}\n' 'filter .a or exists(.b) or .c == null | map .d ?? 1'
    gives 1
    given '{}\n' --strict 'map .a'
    fails '.a was in no record'
    given '{"a":1,"b":10}\n{"a":2}\n' 'filter .a == 1 or .b > 9'
    says '.b was in no record that got as far as'
    given '{"a":1,"b":10,"c":10}\n{"d":2}\n' 'map if(.a == 1, 0, .b), .a ?? .c'
    says '.b was in no record that got as far as'
    says '.c was in no record that got as far as'
}

@test "JSON that is not one object on each line gets advice" {
    given '{\n  "a": 1\n}\n' 'map .a'
    says 'pretty-printed'
    given '[{"a":1},{"a":2}]\n' 'map .a'
    says 'one big array'
}

@test "text that had to be a number is reported" {
    given '1\nn/a\n2\n' 'stats sum($1), avg($1)'
    prints '3\t1.5'
    says '1 value was not a number (first: -:2)'
}

@test "on live input, trouble is reported when first seen" {
    live 'filter .a'
    send oops
    await grep -q 'not JSON' err
    finish
    exits 0
}

@test "parse json finds an object after a prefix, or in a field" {
    given 'web-1 {x} | {"msg":"{\\"n\\":7}"}\n' 'parse json | parse json from .msg | map .prefix, .n'
    gives 'web-1 {x} |\t7'
}

@test "parse logfmt" {
    given 'a=1 b= c="x \\"y\\"" word a.b=2 url=/?q=1\n' -o json 'parse logfmt'
    gives '{"a":"1","b":"","c":"x \\"y\\"","a.b":"2","url":"/?q=1"}'
    given 'a="open\nplain words\n' 'parse logfmt | count'
    says '2 lines were not logfmt'
}

@test "parse clf" {
    given '::1 - a b [10/Oct/2026:13:55:36 -0700] "GET /a b HTTP/2.0" 200 5 "-" "x \\"y\\"" 0.1\n' -o json 'parse clf'
    gives '{"ip":"::1","user":"a b","time":"10/Oct/2026:13:55:36 -0700","method":"GET","path":"/a b","protocol":"HTTP/2.0","status":200,"bytes":5,"referer":null,"agent":"x \\"y\\""}'
    given '::1 - - [10/Oct/2026:13:55:36 -0700] "-" 400 -\nnonsense\n' 'parse clf | map .status, .bytes'
    prints '400\t0' '\t'
    says '(first: -:2)'
}

@test "parse syslog" {
    given '<34>Oct  1 22:14:15 h su[7]: a: b\n2026-10-01T22:14:15Z h kernel: up\n<165>1 2026-10-01T22:14:15Z h app - ID [x y="\\]"] hi\n' -o logfmt 'parse syslog'
    gives 'time="Oct  1 22:14:15" host=h app=su pid=7 msg="a: b" facility=auth severity=crit' \
        'time=2026-10-01T22:14:15Z host=h app=kernel msg=up' \
        'time=2026-10-01T22:14:15Z host=h app=app msg=hi facility=local4 severity=notice'
}

@test "parse with a regex" {
    given 'a=1\nb\n' 'parse /(?<key>\w)=(?<value>\d)/ | map .value ?? line'
    prints 1 b
    says '1 line was not matched'
    mistake 'parse /(\w)/' 'named group'
}

@test "CSV as people save it reads like a clean file" {
    local saved
    for saved in 'id,note\n1,a b\n' '\xef\xbb\xbfid;note\r\n\r\n1;a b\r\n;\r\n' '"id"\t"note"\n"1"\t"a b"' 'sep=|\nid|note\n1|a b\n' ' id , note\n1,a b\n'; do
        given "$saved" -o json 'parse csv'
        gives '{"id":"1","note":"a b"}'
    done
}

@test "each CSV file has its own header, and quoted line breaks survive any block size" {
    printf 'a,b\n"x\n\n""y""",1\n' >one
    printf 'b\ta\n2\tz\n' >two
    try -j4 --block-size 1 -o json 'parse csv | map .a, .b, lineno' one two
    gives '{"a":"x\\n\\n\\"y\\"","b":"1","lineno":2}' '{"a":"z","b":"2","lineno":2}'
}

@test "CSV that is ambiguous or broken gets a message that names the cause" {
    given 'Report\n\na,b\n1,2\n' 'parse csv | map .a'
    fails "'skip 2 | parse csv'"
    given 'Report\n\na,b\n1,2\n' 'skip 2 | parse csv | map .a'
    gives 1
    given 'a,b;c\n' 'parse csv'
    fails 'sep='
    given 'a,b;c\n1,2;3\n' 'parse csv sep=";" | map .c'
    gives 3
    given 'a,b\n1,"2\n3,4\n' 'parse csv'
    fails '-:2: a quote that opens here is never closed'
    given 'a\tb\n1\t2\n3\t4\n5\t6\n7\t8\t9\n' 'parse tsv | count'
    says '(first: -:5)'
    mistake 'filter /a/ | parse csv' 'must come first'
}

@test "set and unset change the text, and leave the rest byte for byte" {
    given '{ "a": 1.50, "t": "s", "u": {"p": 1, "q": 2}, "t": "z" }\n' 'set .b.c = .a * 2, .u.q = "x" | unset .t, .u.p'
    gives '{ "a": 1.50, "u": {"q": "x"},"b":{"c":3} }'
    given '{"l":[1, 2, {"k":3}]}\n' 'set .l[0] = "x", .l[-1].k = 4 | unset .l[1]'
    gives '{"l":["x", {"k":4}]}'
    given 'a=1  pass="x y" b=2\n' 'parse logfmt | unset .pass | set .a = "p q", .c = .b + 1'
    gives 'a="p q" b=2 c=3'
    given 'a b\n' 'map $1 as x, $2 as y | set .z = upper(.x) | unset .x | map line, $2'
    gives 'b\\tA\tA'
}

@test "a redaction that would leak is refused" {
    mistake 'parse clf | set .ip = "x"' 'old value'
    mistake 'parse csv | unset .token | map upper' 'old value'
    given 'token,n\ns,1\n' -o csv 'parse csv | unset .token'
    gives n 1
}

@test "after CSV, set may add a field to a printed text, but not change one" {
    given 'a,b\n1,2\n3,4\n' 'parse csv | set .c = .a * .b | set .c = .c + 1 | filter .c > 5'
    gives 3,4
    given 'a,b\n1,2\n' 'parse csv | set .a = "x"'
    fails 'old value'
    given 'a,b\n1,2\n' 'parse csv | set .a = "x", .c = line | map .c'
    fails 'old value'
    mistake 'parse clf | unset .token' 'old value'
}

@test "an edit that had nothing to work on is reported" {
    given '{"token":"s"}\n' 'unset .tokn'
    says '.tokn'
    given '{"a":1,\n' -o json 'set .b = 1'
    says 'JSON'
    given 'a b\n' -o json 'set .b = $2'
    gives '{"b":"b"}'
}

@test "an empty cell is a record where the CSV has one column, and CR alone is named" {
    given 'a\n1\n""\n\n2\n' 'parse csv | count'
    gives 3
    given 'a,b\r1,2\r' 'parse csv | count'
    fails 'CR alone'
}

@test "clf finds no client in a hole of NUL bytes" {
    { yes '192.0.2.1 - - [14/Mar/2026:09:00:00 +0000] "GET /" 200 5' | head -1000 && printf '\0 [14/Mar/2026:09:00:00 +0000] "GET /" 200 5\n'; } >in
    try 'parse clf | stats count(.ip)' in
    is "$(<out)" 1000
    says '1 line was not in the access log format'
}

@test "clf finds the client behind a virtual host and among proxies" {
    local rest='- bo [10/Oct/2026:13:55:36 +0000] "GET / HTTP/1.1" 200 5\n'
    given "example.org:443 10.0.0.1 ${rest}10.0.0.2, 10.0.0.8, 10.0.0.9 ${rest}10.0.0.3:5120 $rest::1 $rest" \
        'parse clf | map .ip, .user'
    gives '10.0.0.1\tbo' '10.0.0.2\tbo' '10.0.0.3\tbo' '::1\tbo'
}

@test "a JSON name with an escape is found in every line" {
    yes '{"\u006b":"a"}' | head -50 >in
    try 'count by .k' in
    gives 'a\t50'
}
