#!/usr/bin/env bats
# digest, new, steps, redact and -o github. Secrets are put together as the tests run.

load helpers

@test "a digest keeps to its budget, and its gaps add up to the log" {
    local lines
    awk 'BEGIN { srand(1); for (i = 1; i <= 3000; i++) print rand() < 0.02 ? "error: part " i " broke" : "building part " i }' >in
    for lines in 1 2 3 4 7 20 60 500; do
        runnel "digest lines=$lines" in >out
        (($(wc -l <out) <= lines))
        grep -q broke out
        ((lines < 3)) || is "$(awk '{ sum += /left out/ ? substr($1, 2) : 1 } END { print sum }' out)" 3000
        runnel -j4 --block-size 200 --memory 64K "digest lines=$lines" <in | cmp - out
    done
}

@test "a digest of each tool's failure finds it among noise" {
    local line
    while IFS= read -r line; do
        { seq -f 'no error in part %g' 200 && printf '%s\n' "$line" && seq -f 'removing entry %g' 200; } >in
        runnel 'digest lines=3 | any lineno == 201' in || is "$line" 'in its digest'
    done <"$DATA/failures"
}

@test "a digest knows a word at any place in a long line" {
    local width word
    for width in {50..66} {116..126}; do
        for word in 2failed failed tailed failed2 ''; do seq 30 && printf "step%${width}s%s\n" '' "$word"; done >in
        try 'digest lines=3 | filter "ailed" | map $-1' in
        gives failed
    done
}

@test "a digest prefers the step that failed, and shows no line of a zip twice" {
    mkdir -p run/build
    cp "$DATA/builds/red.log" run/0_build.txt
    sed -n '/Run make/,$p' run/0_build.txt >run/build/2_make.txt
    (cd run && zip -qr ../logs.zip .)
    runnel 'digest | map line' logs.zip >out
    is "$(grep -c 'error: .total. undeclared' out)" 1
    is "$(sort out | uniq -d)" ''
    { echo '##[group]Run a' && echo 'error: expected by a test' && seq -f 'ok %g' 50 && echo '##[group]Run b' && echo 'no rule for x' && echo '##[error]Process completed with exit code 1.'; } >in
    try 'digest lines=3 | map lineno' in
    gives 53 54 55
}

@test "a log with no failure gets its end" {
    seq 100 >in
    try 'digest lines=3' in
    prints '     [98 lines left out]' ' 99  99' '100  100'
    says 'no sign of a failure'
}

# is_old BEFORE AFTER, and is_news likewise.
is_old() {
    printf '%s\n' "$1" >before
    given "$2\n" --baseline before new
    gives
}

is_news() {
    printf '%s\n' "$1" >before
    given "$2\n" --baseline before new
    gives "$2"
}

@test "new ignores what differs between any two runs" {
    is_old 'Mar  4 09:00:01 h app[12]: up' 'Apr 14 19:30:01 h app[9]: up'
    is_old '[09:00:01] ok in 1m2.5s (3 ms)' '[11:10:59] ok in 59s (12 ms)'
    is_old 'a.ts(3,9): warning' 'a.ts(14,1): warning'
    is_old 'A.java:[3,9] raw type' 'A.java:[4,19] raw type'
    is_old 'File "a.py", line 3, in f' 'File "a.py", line 77, in f'
    is_old '[ 5%] at 0x7ffd5e8a10 from 192.0.2.7:5001' '[15%] at 0x55d0c3f2a8 from 198.51.100.20:443'
    is_old 'job 6f1c2b9e-3d4a-4b5c-8d7e-0a1b2c3d4e5f pid=4' 'job abcdefab-1111-4b5c-8d7e-0a1b2c3d4e5f pid=900'
    is_old 'in /tmp/ccA1bXz9.o and /tmp/pytest-of-ci/pytest-3/a' 'in /tmp/ccQQw7Lk.o and /tmp/pytest-of-ci/pytest-41/a'
    is_old 'ok' '\033[32mok\033[0m\r'
}

@test "new heeds names, files, versions, codes and counts" {
    is_news 'a.c:3:9: warning: unused x1' 'a.c:3:9: warning: unused x2'
    is_news 'a1.c:3: warning: x' 'a2.c:3: warning: x'
    is_news 'pulled node:18' 'pulled node:20'
    is_news 'using org.example:lib:1.2.3' 'using org.example:lib:1.2.4'
    is_news 'certifi-2024.2.2' 'certifi-2024.7.4'
    is_news 'Assembly 4.0.0.1' 'Assembly 4.0.0.2'
    is_news 'error TS2322, status 404' 'error TS2322, status 500'
    is_news '3 warnings' '4 warnings'
    is_news 'cannot open /tmp/build/a.c' 'cannot open /tmp/build/b.c'
}

@test "new counts copies past memory, and the baseline passes through the stages before it" {
    seq -f 'item n%g' 60000 >before
    { seq -f 'item n%g' 60002 && echo 'item n7'; } >in
    try --memory 1M --baseline before --baseline /dev/null 'map upper | tee "seen" | new' in
    gives 'ITEM N60001' 'ITEM N60002' 'ITEM N7'
    is "$(wc -l <seen)" 60003
}

@test "new needs a baseline that can be read, and nothing writes over that" {
    mistake new 'add --baseline'
    mkdir empty
    given 'a\n' --baseline empty 'new | none'
    exits 2
    seq 9999 | gzip | head -c 900 >cut.gz
    given '1\n' --baseline cut.gz 'new | none'
    fails cut.gz
    echo a >before
    given 'b\n' --baseline before 'new | tee "before"'
    exits 2
    is "$(cat before)" a
}

@test "the steps of GitLab and Travis" {
    printf 'section_start:100:get_sources\r\033[0KGetting\nsection_end:103:get_sources\r\033[0Ksection_start:103:step_script[collapsed=true]\r\033[0KRun\nboom\nsection_end:163:step_script\r\033[0K\nsection_start:163:cleanup_file_variables\r\033[0K\nsection_end:164:cleanup_file_variables\r\033[0K\n\033[31;1mERROR: Job failed: exit code 1\n' >in
    try steps in
    gives 'get_sources\t1\t3\tfalse' 'step_script\t2\t60\ttrue' 'cleanup_file_variables\t5\t1\tfalse'
    printf 'travis_time:start:1\r\033[0K$ make\ntravis_time:end:1:start=1,finish=2,duration=2500000000\r\033[0K\nThe command "make" exited with 2.\n' >in
    try steps in
    gives 'make\t1\t2.5\ttrue'
    given 'a\n' steps
    says 'found none'
}

@test "redact hides a secret in each way that it is written" {
    local secret=Zq7xKw93LmTr form
    local token=gh'p_'$secret$secret$secret
    while read -r form; do
        printf '%b\n' "${form//S3/$secret}" | sed "s/T0K/$token/" >in
        runnel redact in >out
        grep -q '<redacted>' out && ! grep -q Kw93 out || is "$(cat out)" "$form, hidden"
        ! jq -e . in >/dev/null 2>&1 || jq -e . out >/dev/null
    done <<'EOF'
clone https://T0K@example.com/a
redis://:S3@example.com:6379/0
export AWS_SECRET_ACCESS_KEY="a b S3"
mysql --password S3 -h db
curl -u kim:S3 -H 'X-Api-Key: S3'
curl -H "Authorization: Basic S3=" url
GET /a?x=1&access_token=S3&y=2
Server=db;Password=S3;Port=1
  password: S3
<password>S3</password>
{:password=>"S3"}
Cookie: a=1; session=S3
msg="sent {\\"password\\":\\"S3\\"} twice"
\033[1mtoken\033[0m=\033[32mS3\033[0m
{"a":{"clientSecret":["S3"]},"n":1}
{"pass\\u0077ord":"S3"}
{"log":"{\\"url\\":\\"amqp:\\\\/\\\\/a:S3@h\\"}\\n","stream":"stdout"}
{"env":[{"name":"DB_PASSWORD","value":"S3"}]}
2026-03-14T09:00:00.1Z stdout F {"msg":"line\\nT0K"}
jwt eyJhbGciOiJIUzI1NiJ9.eyJS3.S3
EOF
}

@test "redact finds a token at any place in a line" {
    local secret=Zq7xKw93LmTr width
    local token=gh'p_'$secret$secret$secret
    for width in {0..20}; do printf "%${width}s%s\n" '' "$token"; done >in
    try redact in
    like sed "s/$token/<redacted>/" in
}

@test "redact leaves ordinary text, hashes and ids alone" {
    cat >in <<'EOF'
commit 3f786850e387550fdab836ed7e6dc881de23001b, 12 tokens, key=user:7
SyntaxError: unexpected token: name
password: must not be empty
PWD=/home/kim TOKEN=*** SECRET=${SECRET} max_tokens=500 pass=3
https://example.com:8080/a@b and git@example.com:a/b
docker run -u 1000:1000 task-sk-learn-is-a-long-name-of-many-words-here
{"token":null,"id":"6f1c2b9e-3d4a-4b5c-8d7e-0a1b2c3d4e5f","s":"caf\u00e9"}
EOF
    try redact in
    like cat in
    try redact "$DATA"/{app.log,access.log,syslog}
    like cat "$DATA"/{app.log,access.log,syslog}
}

@test "redact follows a private key across blocks and envelopes" {
    local mark='RSA PRIVATE KEY-----'
    { echo "-----BEGIN $mark" && seq 90 | base64 -w 64 && echo "-----END $mark" && echo 'after'; } >key
    runnel -j3 --block-size 40 redact key | uniq >out
    prints "-----BEGIN $mark" '<redacted>' "-----END $mark" after
    jq -Rc '{log: (. + "\n"), stream: "stdout"}' key | runnel 'redact | map .log' | grep . | uniq | cmp - out
    jq -Rsc '{pem: .}' key | runnel 'redact | map .pem' | grep . | cmp - out
}

@test "redact hides parsed columns, and what trouble would quote" {
    given 'user,password\nkim,"a""b7"\n' -o csv 'parse csv | redact'
    gives user,password 'kim,<redacted>'
    given 'user,password\nkim,"a""b7"\n' 'parse csv | redact | map line'
    gives 'kim,"<redacted>"'
    given 'ms=password=hunter2\n' 'parse logfmt | filter not .ms > 3 | redact | count'
    says 'password=<redacted>'
}

@test "annotations have the place that each tool names" {
    cat >in <<'EOF'
src/a.c:3:9: error: x
./cmd/main.go:5:2: undefined: y
src/a.ts(4,7): error TS2322: z
Shop.java:12: error: cannot find symbol
tests/test_cart.py:8: AssertionError
error[E0308]: mismatched types
 --> src/main.rs:2:18
EOF
    runnel -o github 'filter level >= "warn"' in | sed 's/\(.\)::.*/\1/' >out
    prints '::error file=src/a.c,line=3,col=9' '::error file=cmd/main.go,line=5,col=2' '::error file=src/a.ts,line=4,col=7' \
        '::error file=Shop.java,line=12' '::error file=tests/test_cart.py,line=8' '::error file=src/main.rs,line=2,col=18'
}

@test "every line of -o github is one annotation, and it says when there are too many" {
    given '::add-mask::x\nerror: a\n  ::stop-commands::b%0A\n' -o github 'filter level or true'
    gives '::notice::::add-mask::x' '::error::error: a%0A  ::stop-commands::b%250A'
    seq -f 'warning: %g' 11 >in
    try -o github 'filter level' in
    says 'more than 10 warnings'
}
