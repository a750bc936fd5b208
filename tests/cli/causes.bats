#!/usr/bin/env bats
# why, changes and related.

load helpers

# noisy SEED COUNT CAUSE: records with many fields, which fail often if the awk condition holds.
noisy() {
    awk -v seed="$1" -v count="$2" 'function pick(n) { return int(rand() * n) }
    BEGIN {
        srand(seed)
        for (i = 0; i < count; i++) {
            a = pick(4); b = pick(5); c = pick(3); size = pick(1000); zone = pick(6); has = pick(4) > 0
            printf "{\"a\":\"a%d\",\"b\":\"b%d\",\"c\":%d,\"size\":%d,\"zone\":\"z%d\",\"site\":\"s%d\",", a, b, c, size, zone, zone
            printf "\"n\":%d,\"session\":\"%x\",\"user\":\"u%d\",\"load\":%.3f,", i, pick(2 ^ 30), pick(300), rand()
            printf "%s\"bad\":%s}\n", has ? "\"plan\":\"p" pick(3) "\"," : "", rand() < (('"$3"') ? 0.8 : 0.03) ? "true" : "false"
        }
    }'
}

# finds CONDITION CAUSE
finds() {
    noisy 1 20000 "$1" >in
    try 'why .bad | map .cause' in
    gives "$2"
}

@test "why finds a cause of one, two or three parts" {
    finds 'b == 2' '.b == "b2"'
    finds 'a == 1 && c == 2' '.a == "a1" and .c == 2'
    finds 'a == 3 && b == 0 && c == 1' '.a == "a3" and .b == "b0" and .c == 1'
}

@test "why finds ranges and absent fields, and names one of two fields that go together" {
    finds 'size >= 700' '.size >= 700'
    finds 'size >= 200 && size < 300' '.size >= 200 and .size < 300'
    finds '!has && a == 0' '.a == "a0" and .plan == null'
    finds 'zone == 4' '.site == "s4"'
}

@test "why takes no counter for a cause, unless it is asked to look there" {
    noisy 1 5000 'i > 4000' >in
    try 'why .bad' in
    prints
    says 'nothing stands out'
    try 'why .bad over .n, .a | limit 1 | map .cause' in
    gives '.n >= 4000'
}

@test "why finds nothing in 99 of 100 random logs" {
    local seed
    for seed in $(seq "${RANDOM_LOGS:-100}"); do
        noisy "$seed" $((seed % 10 ? 100 * (seed % 10) : 10000)) 'rand() < 0.2' | runnel -q 'why .bad | limit 1'
    done >out
    (($(wc -l <out) <= 1))
}

@test "a cause selects just the records that it counts, whatever bytes the value has" {
    local value
    for value in '"x\" or true or \""' '"tab\there\nand\\"' '"\u0000{.a}"' $'"caf\xe9"' '"1.10"' 1.10 true '""'; do
        for _ in {1..40}; do
            printf '{"the key":%s,"bad":%s}\n' "$value" true 1.1 false '"other"' false
        done >in
        runnel 'why .bad | map f"filter {.cause} | count by .bad"' in >pipeline
        try -q -f pipeline in
        gives 'true\t40'
    done
}

@test "why takes the last of a repeated field, and the route of a path of any size" {
    awk 'BEGIN { for (i = 0; i < 900; i++) printf "{\"a\":\"x\",%s\"bad\":%s}\n", i % 9 ? "" : "\"a\":\"y\",", i % 9 ? "false" : "true" }' >in
    try 'why .bad | map .cause, .count, .rest' in
    gives '.a == "y"\t100\t0'
    awk 'BEGIN { for (i = 0; i < 900; i++) printf "{\"url\":\"/%s/%d?%01000d\",\"bad\":%s}\n", i % 9 ? "home" : "pay", i, 0, i % 9 ? "false" : "true" }' >in
    try 'why .bad | map .cause, .count, .rest' in
    gives 'route(.url) == "/pay/<*>"\t100\t0'
}

@test "why counts every route and member of a field that also holds a time" {
    awk 'BEGIN { for (i = 0; i < 900; i++) printf "{\"to\":\"%s\",\"bad\":%s}\n", i == 400 ? "2026-03-14 10:00" : (i % 9 ? "/home/" : "/pay/") i, i % 9 ? "false" : "true" }' >in
    try --block-size 4K 'why .bad | map .cause, .count' in
    gives 'route(.to) == "/pay/<*>"\t100'
    sed -E 's#"(/[a-z]+)/[0-9]+"#{"page":"\1"}#' in >objects
    try --block-size 4K 'why .bad | map .cause, .count' objects
    gives '.to.page == "/pay"\t100'
    sed 's/"to"/"date"/' in >dated
    try --block-size 4K 'why .bad | map .cause, .count' dated
    gives 'route(.date) == "/pay/<*>"\t100'
}

@test "why prefers a cause to the status that it leads to" {
    awk 'BEGIN { for (i = 0; i < 900; i++) { bad = i % 9 == 4 || i % 100 == 0
        printf "level=%s host=web%d status=%d msg=%s\n", bad ? "error" : "info", i % 9, bad ? 500 : 200, bad ? "no" : "yes" } }' >in
    try 'why level >= "error" | map .cause, .count, .share, .rest' in
    gives '.host == "web4"\t100\t92.6\t0'
}

@test "why has one answer for any threads, blocks, order and memory" {
    noisy 3 30000 'a == 1 && size < 300 || b == 4' >in
    runnel -j1 'why .bad' in >expected
    is "$(wc -l <expected)" 2
    tac in | runnel -j5 --block-size 3K --memory 1M 'why .bad' | cmp - expected
}

@test "they say when there is nothing to compare, or no end to wait for" {
    given '{"a":1}\n{"a":2}\n' 'why .a > 0'
    says 'holds for all of the 2 records'
    given '{"a":1}\n{"a":2}\n' 'changes .a > 5'
    says 'holds for none of the 2 records'
    given '{"a":1}\n' 'related .a > 5 by .a'
    says 'holds for none of the 1 records'
    try --partial 'why .a' /dev/null
    fails 'give all the inputs to one run'
    try --follow changes missing
    fails 'add --timeout'
}

# hour SEED PROGRAM: a log of an hour, to which the awk program adds at each second s.
hour() {
    awk -v seed="$1" 'function say(level, text, times) {
        while (times-- > 0) printf "2026-03-14T09:%02d:%02dZ %s %s %d\n", s / 60, s % 60, level, text, rand() * 999 }
    BEGIN { srand(seed); for (s = 0; s < 3600; s++) { say("INFO", "served request", rand() < 0.5); '"$2"' } }'
}

@test "changes finds each kind of change at its moment" {
    hour 1 'say("ERROR", "pool exhausted after", s >= 2400); say("INFO", "heartbeat from node", s <= 1200 && s % 5 == 0)
        say("WARN", "retrying the call", rand() < (s >= 1800 ? 0.9 : 0.05)); say("INFO", "cache hit for", rand() < (s >= 3000 ? 0.1 : 1))' >in
    try --tz UTC 'changes | map .change, format_time(time(.time) + 30s, "%H:%M"), .pattern' in
    gives 'new\t09:40\tpool exhausted after <*>' 'more\t09:30\tretrying the call <*>' 'gone\t09:20\theartbeat from node <*>' 'less\t09:50\tcache hit for <*>'
    runnel -j1 changes in >expected
    tac in | runnel -j4 --block-size 2K --memory 1M changes | cmp - expected
}

@test "changes finds one short storm of errors, and that makes nothing else less" {
    hour 2 'say("ERROR", "disk is full at", (s >= 2000 && s < 2010) * 900)' >in
    try 'changes | map .change, .time' in
    gives 'new\t2026-03-14T09:33:20Z'
    try 'changes time >= time("2026-03-14T09:30:00Z") | map .change, .before' in
    gives 'new\t0'
}

@test "changes finds nothing in 99 of 100 steady or bursty logs" {
    local seed
    for seed in $(seq "${RANDOM_LOGS:-100}"); do
        hour "$seed" 'say("WARN", "slow query took", rand() < 0.005); say("ERROR", "lost the lease on", (rand() < 0.004) * int(-20 * log(rand())))
            if (rand() < (on ? 0.03 : 0.006)) on = !on; say("INFO", "compacting table", on * 2)' | runnel 'changes | limit 1'
    done >out
    (($(wc -l <out) <= 1))
}

@test "changes compares with a baseline, also with no times" {
    awk 'BEGIN { for (i = 0; i < 3000; i++) { print "served request", i; print "cache hit for", i; if (i % 50 == 0) print "retrying call", i } }' >before
    awk 'BEGIN { for (i = 0; i < 300; i++) { print "served request", i; print "cache hit for", i; print "retrying call", i } }' >after
    try --baseline before 'changes | map .change, .after, .pattern' after
    gives 'more\t300\tretrying call <*>'
}

@test "related goes by a value, or else by a whole word, also past memory" {
    printf '%s\n' 'level=error id=r-1' 'level=info id=r-10 after=r-1' 'saw r-1.' 'saw r-1x' 'level=error id=-' 'level=info id=-' 'level=info id=r-1' >in
    try --lines 'related level >= "error" by .id | map lineno' in
    gives 1 3 7
    seq 150000 | awk '{ print "{\"id\":" $1 % 50000 ",\"n\":" $1 "}" }' >in
    try --memory 2M 'related .n > 110000 by .id | map .n' in
    like awk 'BEGIN { for (n = 1; n <= 150000; n++) if (n % 50000 > 10000 || n % 50000 == 0) print n }'
}

@test "route and query" {
    values <<'EOF'
route("/users/4711/orders/6f1c2b9e-3d4a-4b5c-8d7e-0a1b2c3d4e5f?a=1") => /users/<*>/orders/<*>
route("https://example.com/api/v2/oauth2/s3#top") => /api/v2/oauth2/s3
route("/img/1265.png") => /img/<*>.png
query("/?a=1&q=caf%C3%A9+noir&q=2#x", "q") => café noir
query("/?aq=1", "q") ?? "none" => none
EOF
}

@test "a bare parse adds structured data, a diagnostic's place, and no pair over an access line's part" {
    given '<34>1 2026-03-14T09:00:00Z h app 1 - [x@1 iut="3" why="a \\"b\\]"][y] hi\n' 'parse | map .iut, .why, .msg'
    gives '3\ta "b]\thi'
    given 'a.c:3:9: warning: x\nb.ts(4,2): error TS1: y\ndb.example.com:5432: refused\n' -q 'parse | map .file, .line, .column'
    gives 'a.c\t3\t9' 'b.ts\t4\t2' '\t\t'
    given '192.0.2.7 - - [14/Mar/2026:09:00:00 +0000] "GET /a?x=1 HTTP/1.1" 200 5 "-" "c d=1" status=9 rt=2\n' -q 'parse | map .status, .rt, .d'
    gives '200\t2\t'
}
