#!/usr/bin/env bats
# The quick ways to read a log's lines, and to join them, give what the plain ones do.

load helpers

@test "the usual headers are read as they are behind a byte-order mark" {
    awk 'BEGIN {
        srand(5)
        n = split("1.2.3.4|10.12.20.5|14.03.2026.1|2026.03.14.9|1...|255.255.255.255", clients, "|")
        m = split("\"GET /a\" 200 5|\"GET /\" 503 - \"-\" \"a\" level=debug|\"\033[1mGET\" 404 1|\"GET|\"a\"\tb\t2026-03-14T09:00:00.1234567Z ERROR x|\"x\" 200 1\rWARN: y|", ends, "|")
        k = split("INFO|ERROR|WARNING|FATAL|info|INFORM| INFO|- WARN|PM|CET|+01:00", levels, "|")
        z = split("||Z|+01:00|-03:30|+01:07|+24:00", zones, "|")
        for (i = 0; i < 600; i++)
            if (rand() < 0.5) print clients[int(rand() * n) + 1] " - - [14/Mar/2026:09:00:00 +0100] " ends[int(rand() * m) + 1]
            else print "2026-03-14 09:00:00" substr(".1234567", 1, rand() * 9) zones[int(rand() * z) + 1] " " levels[int(rand() * k) + 1] " said so"
    }' >in
    { echo && sed 's/^/\xef\xbb\xbf/' in; } >marked
    local pipeline
    for pipeline in 'map level' 'map time' 'map message' 'map level, time, message, format' 'parse | map to_json(.)'; do
        runnel -q --lines "skip 1 | $pipeline" marked >expected
        try -q --lines "$pipeline" in
        like cat expected
    done
}

@test "GitHub's stamp is read as it is behind a byte-order mark" {
    local stamp text
    for stamp in 2026-03-14T09:00:00 2026-03-14T23:59:60 2026-02-30T09:00:00 2026-03-14T24:00:00 1999-03-14T09:00:01; do
        for text in said '2026-01-01 10:00:00 INFO said' 'stdout F said' $'a\r2026-01-01 10:00:00 b' PM '  more' ''; do
            echo "$stamp.1234567Z $text"
        done
    done >in
    { echo && sed 's/^/\xef\xbb\xbf/' in; } | runnel -q --lines 'skip 1 | map time' >expected
    try -q --lines 'map time' in
    like cat expected
}

@test "a line that starts as an object is read as it is behind a byte-order mark" {
    printf '%b\n' '{"level":"warn","MSG":"a","ts":1773482400}' '{"level":"warn","msg":"cut' '{"a":1}\rERROR: b' \
        '{"msg":"\033[1mb"} level=error' '{"log":"\\u001b[1mERROR: c\\n","stream":"stdout"}' '{"a":\t"b","level":50}' >in
    { echo && sed 's/^/\xef\xbb\xbf/' in; } | runnel -q --lines 'skip 1 | map time, level, message' >expected
    try -q --lines 'map time, level, message' in
    like cat expected
}

@test "the usual syslog line is read as it is behind a blank" {
    awk 'BEGIN {
        srand(6)
        n = split("Mar 14 09:00:00|mar  4 09:00:60|Feb 30 09:00:00|Mai 14 09:00:00|Oct 01 25:00:00", times, "|")
        d = split("2026-03-14T09:00:00|2026-03-14T09:00:00.123456|2026-03-14T09:00:00.123|2026-02-30T09:00:00", dates, "|")
        z = split("+01:00|-03:30|+05:45|+13:00|-12:30|+01:07|+0100|Z", zones, "|")
        m = split("web1|ip-10-0-0-1.example|pm|utc|error|daemon.info|Web|a_b", hosts, "|")
        k = split("app:|app[7]:|app[7]|a/b(c)[x]:|auth.err app[1]:|err app[1]:|an app[1]:|a:b:|said", tags, "|")
        for (i = 0; i < 3000; i++)
            print (i % 3 ? dates[int(rand() * d) + 1] zones[int(rand() * z) + 1] : times[int(rand() * rand() * n) + 1]), hosts[int(rand() * m) + 1], tags[int(rand() * k) + 1], (i % 2 ? "error: " : "") "said so"
    }' >in
    local pipeline
    for pipeline in 'map time' 'map level, time, message, format' 'parse | map to_json(.)' 'parse syslog | map to_json(.)'; do
        sed 's/^/ /' in | runnel -q --year 2026 --lines "$pipeline" | sed 's/\t /\t/' >expected
        try -q --year 2026 --lines "$pipeline" in
        like cat expected
    done
}

@test "the usual end of a header is passed as it is behind another blank" {
    awk 'BEGIN {
        srand(12)
        n = split("[main]|[main]|[a [b] c]|[]|[open|[main]:|(main)", threads, "|")
        m = split("com.shop.Cart|a.b|shop|a.BadError|A.b|a/b.c|a.|a.b_c|a.b=1|9.a|/a.b", names, "|")
        k = split(" - |: | -  |:| -| -- | : | |:  ", ends, "|")
        e = split("said so|[x] said||- said|a.b: said", texts, "|")
        for (i = 0; i < 4000; i++)
            print "2026-03-14 09:00:00 INFO", threads[int(rand() * n) + 1], names[int(rand() * m) + 1] ends[int(rand() * k) + 1] texts[int(rand() * e) + 1]
    }' >in
    sed 's/INFO/INFO /' in | runnel 'map message' >expected
    try 'map message' in
    like cat expected
}

@test "lines are joined by rough classes as they are by full ones" {
    awk 'BEGIN {
        srand(8)
        n = split("plain|plain|more of it|ERROR: bad|INFO: fine|  indented|  error: within|x.BadError: no|Traceback (most recent call last):||09:00:00 said|2026-03-14 09:00:00 said|note: this|INFO up|ERROR 09:00:00 down|WARN a=1 b=2|NOTICE note: this|SEVERE: bad", texts, "|")
        m = split(",,a | ,b | ,Mar 14 09:00:00 web app[1]: ,2026-03-14T09:00:00.1Z stdout F ,2026-03-14T09:00:00.1Z stdout P ", envelopes, ",")
        for (i = 0; i < 6000; i++) {
            if (rand() < 0.2) envelope = envelopes[int(rand() * m) + 1]
            print envelope texts[int(rand() * rand() * n) + 1]
        }
    }' >in
    # What --with has a say in gets its full class.
    runnel -q --with 'level=level(.none)' 'filter message != "?" | map lineno' in >expected
    (($(wc -l <expected) < 5500))
    local size
    for size in 100 4K 256K; do
        try -q --block-size "$size" 'filter message != "?" | map lineno' in
        like cat expected
    done
}

@test "entries are the same whichever of their parts a later stage asks for" {
    awk 'BEGIN {
        srand(3)
        n = split("said|7:M 14 Mar 2026 09:00:00.123 # low|7:M 14 Mar 2026 09:00:00.123 * up|Mar 14, 2026 9:00:00 AM a.B main|SEVERE: bad|1773446400.5 web app[1]: error: no|a.c:3:1: error: no|  error: within|x.BadError: no|Traceback (most recent call last):|2026-03-14 09:00:00 UTC [7] DETAIL:  more|I0314 09:00:00.123456 7 a.go:1] up", texts, "|")
        m = split(",,,a | ,<11>Mar 14 09:00:00 web app[1]: ,2026-03-14T09:00:00.123456+01:00 web app[1]: ", envelopes, ",")
        for (i = 0; i < 4000; i++) {
            if (rand() < 0.1) envelope = envelopes[int(rand() * m) + 1]
            print envelope texts[int(rand() * n) + 1]
        }
    }' >in
    runnel -q --year 2026 'map lineno, time, level, len(message), format' in >all
    (($(wc -l <all) < 3500))
    local column=1 part
    for part in time level 'len(message)'; do
        try -q --year 2026 "map lineno, $part" in
        like cut -f1,$((++column)) all
    done
}

@test "parts that one stage reads together are those that it reads with all the rest" {
    grep -v '^# \|^  => ' "$DATA/producers" >once
    cat once once once >in
    local options=(-q -j1 --year 2026 --block-size 2K --lines)
    runnel "${options[@]}" 'map format, time, level, message' in | cut -f2- >expected
    try "${options[@]}" 'map time, level, message' in
    like cat expected
    runnel -q --year 2026 --block-size 1M --lines 'count by time, level, message' in >expected
    try "${options[@]}" 'count by time, level, message' in
    like cat expected
}

@test "a --with that changes its mind about a line loses none" {
    seq 30000 | sed 's/^/line /' >in
    runnel -q --block-size 200 --with 'time=if(epoch(now()) * 1000000 % 7 < 1, now(), .x)' 'filter message != ""' in | cmp - in
}

@test "a line that starts with a known date is an entry as it is in colours" {
    awk 'BEGIN {
        srand(9)
        n = split("2026-03-14 ,2026-03-14T,[Sat Mar 14 ,03-14 ,17/06/09 ,14/Mar/2026:,20260314-,1.2.3.4 ,Sat Mar 14 ,Mar 14 ,Foo 14 ,I0314 ,E1399 ,Sat; 14 Mar 2026 ,1773446400,1773446400123,", dates, ",")
        m = split("09:00:00||09:00:00.123+01:00|99:99:99|09:00:00.1234567Z|9|.5|09:00:00.123456|99:00:00.123456|", clocks, "|")
        k = split(" INFO said|\terror\tsaid| [main] said| [INFO] said| ERROR app:  at it| CRITICAL app[1]:  at it| stdout F said| web app[1]: said| debug1 app[1]: said| debug1 app[1]:  at it| DETAIL:  said| a.c:1: note: said|    7 a.go:1] said| 7 a.go:1]| 7 a.go:1]x| 7 ] said| 7 a] note: said", ends, "|")
        for (i = 0; i < 3000; i++) {
            if (rand() < 0.2) date = dates[int(rand() * n) + 1]
            sub(/;/, ",", date)
            print rand() < 0.2 ? "plain" : date clocks[int(rand() * rand() * m) + 1] ends[int(rand() * k) + 1]
        }
    }' >in
    sed 's/^/\x1b[0m/' in | runnel -q --year 2026 'filter message != "?" | map lineno' >expected
    (($(wc -l <expected) < 2900))
    try -q --year 2026 'filter message != "?" | map lineno' in
    like cat expected
}

# Lines with a time in some spelling and place, or with what is nearly one.
timed_lines() {
    awk 'BEGIN {
        srand(10)
        n = split("|||web1 |api.log:7:|[main] |it was |foo debug1: |the mar |Mar |a ~ |INFO |tls 1.0 |https |12:M |shop says ", prefixes, "|")
        m = split("2026-03-14|2026-02-30|14 Mar 2026|March 14, 2026|Sat 14.03.2026|Sept 14|20260314|1773478800|said 3632", dates, "|")
        k = split(" 09:00:01|T09:00:01.5Z|T0900| 9 PM| 9  pm| 9pm| 09-00-01| 9h05| 0900Z|090001|", clocks, "|")
        e = split(" INFO up at last| it is up| * up| app/lb/1 a:1 b 1 1 1 500 x|\tinfo\tup| \"up\"|", ends, "|")
        for (i = 0; i < 8000; i++) {
            prefix = prefixes[int(rand() * n) + 1]
            sub(/~/, "|", prefix)
            print prefix dates[int(rand() * m) + 1] clocks[int(rand() * k) + 1] ends[int(rand() * e) + 1]
        }
    }'
}

@test "a line has the same time, level and message alone as with its format" {
    timed_lines >in
    local name option
    for name in time level 'to_json(message)'; do
        # Entries are read while they are joined, and that reading is handed on.
        for option in --lines -j2; do
            runnel -q --year 2026 "$option" "map format, lineno, $name | map \$2, \$3" in >expected
            (($(cut -f 2 expected | grep -c .) > 500))
            try -q --year 2026 "$option" "map lineno, $name" in
            like cat expected
        done
    done
}

@test "lines in the usual envelopes are joined as they are in colours" {
    local envelope
    for envelope in '2026-03-14T09:00:00.1234567Z ' '2026-03-14T09:00:00Z stdout F ' 'Mar 14 09:00:00 web app[1]: '; do
        timed_lines | sed -e '1~3a plain' -e '1~7a web-1 | 2026-03-14 09:00:00 up' | sed "s/^/$envelope/" >in
        sed 's/^/\x1b[0m/' in | runnel -q --year 2026 'map lineno, time' >expected
        (($(wc -l <expected) < 11000))
        try -q --year 2026 'map lineno, time' in
        like cat expected
    done
}

@test "a header's date that cannot be is trouble, in an envelope too" {
    given '2026-02-30 09:00:00 INFO up at last\na | 2026-02-30 09:00:00 INFO up at last\n' 'filter time'
    says '2 values were not times'
}

@test "two words open a sentence only where neither is part of a header" {
    given 'it was 2026-03-14 09:00:00 ERROR x\nweb mar 14 09:00:00 ERROR x\nmar sat ERROR x\nweb debug1: 2026-03-14 09:00:00 x\n' \
        -q --lines --tz UTC --year 2026 'map level ?? "-", time ?? "-"'
    gives '-\t-' 'error\t2026-03-14T09:00:00Z' '-\t-' 'debug\t2026-03-14T09:00:00Z'
}

@test "a time that joining has read is in its input's zone, and on its side of the repeated hour" {
    printf 'web1 2026-10-25 02:%s:00 INFO up\n' 50 10 50 55 | tee a >b
    try --tz a=Europe/Berlin --tz b=Asia/Tokyo 'map time' a b
    gives 2026-10-25T0{0:50,1:10,1:50,1:55}:00Z 2026-10-24T17:{50,10,50,55}:00Z
    try --tz a=Europe/Berlin --tz b=Asia/Tokyo --with 'level=if(time, "warn", "info")' 'filter level | map time' a b
    gives 2026-10-25T0{0:50,1:10,1:50,1:55}:00Z 2026-10-24T17:{50,10,50,55}:00Z
}

@test "a container's stamp is its line's time, unless a shipper has added a better one" {
    printf '%s\n' '{"log":"2026-03-14 08:00:00 up\n","stream":"stderr","time":"2026-03-14T09:00:00Z"}' \
        '{"log":"up\n","stream":"stdout","time":"2026-03-14T09:00:00Z","@timestamp":"2026-03-14T10:00:00Z"}' \
        '{"log":"up\n","stream":"stdout","time":"2026-13-14T09:00:00Z"}' \
        '2026-03-14T11:00:00.5+01:00 stdout F up' 'a | 2026-03-14T12:00:00Z stdout F up' >in
    cat in in >twice
    everything --lines 'map time' twice >expected
    everything 'map time' twice | diff expected -
    (($(grep -c ^2026 expected) == 8))
}

@test "a container's entries are the same wherever the workers' guesses meet" {
    local writers size
    for writers in 1 3 1500; do
        awk -v writers=$writers 'BEGIN {
            srand(writers)
            n = split("2026-03-14 09:00:00 INFO up|2026-03-14 09:00:00 ERROR down|\tat a.B.c|plain|WARN: odd||  error: within|Traceback (most recent call last):|KeyError: 1", texts, "|")
            for (i = 0; i < 12000; i++) {
                text = texts[int(rand() * rand() * n) + 1]
                # One writer speaks about as seldom as an entry may wait.
                if (i >= due) print "quiet | " (rand() < 0.7 ? "  more" : text)
                if (i >= due) due = i + 995 + int(rand() * 8)
                if (rand() < 0.0005) print "2026-03-14 09:00:00 INFO bare"
                print "w" int(rand() * writers) " | " (rand() < 0.5 ? "" : "2026-03-14T09:00:00Z stdout " (rand() < 0.05 ? "P " : "F ")) text
            }
        }' >in
        # One batch has no seam.
        runnel -q -j1 --block-size 4M 'multiline | map lineno, to_json(line)' in >expected
        for size in 200 5K 45K 70K 150K; do
            try -q -j3 --block-size $size 'multiline | map lineno, to_json(line)' in
            like cat expected
        done
    done
}

@test "a control byte gives a line one time, whatever else is asked of it" {
    local request='192.0.2.7 - - [14/Mar/2026:10:00:00 +0000] "GET /a" 404 5 "-" "curl' parts
    printf '%b\n' "$request"'\rWARN: y"' "$request"'\r2026-03-14 11:00:00 WARN y"' \
        "$request"'\ta\t2026-03-14T11:00:00.1234567Z y"' \
        '2026-03-14T09:00:00.123456+01:00 web1 shop[7]: \r2026-03-14 12:00:00 +0000 a.7 <warn> y' >in
    for parts in time 'time, level' 'time, message' 'time, format'; do
        runnel -q --tz UTC "map $parts" in | cut -f1 >out
        prints 2026-03-14T{10,10,10,12}:00:00Z
    done
}

@test "no client's control bytes hide a request's time or level, however its line starts" {
    local start agent
    for start in '192.0.2.7 - -' '2001:db8::7 - -' 'a.example - ann' 'shop.example:80 192.0.2.7 - -'; do
        for agent in '\r2026-03-14 11:00:00 INFO y' '\ta\t2026-03-14T11:00:00.1234567Z INFO y'; do
            printf '%s [14/Mar/2026:10:00:00 +0000] "GET /a HTTP/1.1" 500 5 "-" "curl%b"\n' "$start" "$agent"
        done
    done >in
    try --tz UTC 'count by time, level' in
    gives '2026-03-14T10:00:00Z\terror\t8'
}

@test "a name and what only looks like a time start no entry" {
    local line
    for line in 'orders.at 0000-00-00 00:00:00' 'a.csv 2026-03-14 10:00:00.csv' 'a.csv 2026-03-14 25:00:00'; do
        printf '%s\n' '2026-03-14 09:00:00 ERROR import failed' \
            "$line is not a valid value for this column in the strict mode" 'ValueError: bad date' >in
        try -q 'filter level >= "error" | map lineno, exception' in
        gives '1\tValueError'
    done
}
