#!/usr/bin/env bats
# Zones, years and periods.

load helpers

@test "the machine's zone is that of times with none, typed times, periods and format_time" {
    local zone
    for zone in Asia/Tokyo :Asia/Tokyo JST-9 /usr/share/zoneinfo/Asia/Tokyo; do
        TZ=$zone given '2026-03-14 00:30:00 INFO x\n' 'filter time >= "2026-03-14" | map time, bucket(time, 1d), format_time(time, "%R")'
        gives '2026-03-13T15:30:00Z\t2026-03-13T15:00:00Z\t00:30'
    done
    TZ=CET-1CEST,M3.5.0,M10.5.0/3 given '2026-07-01 12:00\n' 'map time'
    gives 2026-07-01T10:00:00Z
    TZ=Asia/Tokyo given '2026-07-01 12:00\n' --tz UTC 'map time'
    gives 2026-07-01T12:00:00Z
}

@test "each input may have a zone, also from a file of options" {
    mkdir logs
    echo '2026-03-14 09:00:00 INFO x' | tee logs/api.log logs/web.log >logs/db.log
    printf '# zones\r\n--tz api*=Asia/Tokyo\r\n\r\n--tz=-03:00\r\n' >options
    RUNNEL_CONFIG=options try --tz UTC --tz 'logs/w*=+01:00' 'map time' logs
    gives 2026-03-14T00:00:00Z 2026-03-14T09:00:00Z 2026-03-14T08:00:00Z
    try --tz UTC --tz Asia/Tokyo count logs
    fails PATTERN=ZONE
    echo count >options
    RUNNEL_CONFIG=options try count logs
    fails options:1
    RUNNEL_CONFIG=absent try count logs
    fails absent
}

@test "a W3C log is in UTC, however it is read" {
    printf '#Software: IIS\n#Fields: date time sc-status\n2026-03-14 09:00:00 500\n' >log
    gzip -k log
    TZ=Asia/Tokyo try 'parse w3c | map time' log
    gives 2026-03-14T09:00:00Z
    TZ=Asia/Tokyo try 'filter "500" | map time' log log.gz
    gives 2026-03-14T09:00:00Z 2026-03-14T09:00:00Z
}

@test "the year comes from the file, and a log runs on across its turn" {
    printf '%s web app: x\n' 'Dec 31 23:00:00' 'Jan  5 01:00:00' >log
    local date
    for date in 2021-01-06 2021-01-02 2021-11-01; do
        touch -d "$date" log
        try --tz UTC 'map format_time(time, "%F")' log
        [[ $date == 2021-01-02 ]] && gives 2019-12-31 2020-01-05 && continue
        gives 2020-12-31 2021-01-05
    done
    try --tz UTC --year 2010 'map format_time(time, "%F")' log
    gives 2010-12-31 2011-01-05
}

@test "the same text is a time in each file's own year" {
    echo 'Mar 14 09:00:00 web app[1]: up' | tee a >b
    touch -d 2024-06-01 a && touch -d 2025-06-01 b
    try -j1 --tz UTC 'map time' a b
    gives 202{4,5}-03-14T09:00:00Z
    try -j1 --by-time 'map file' b a
    gives a b
}

@test "a log runs on through the repeated hour, however it is read and cut" {
    TZ=UTC awk 'BEGIN { for (t = 1792884600; t < 1792895400; t += 3) print t }' >expected
    sed 's/^/@/' expected | TZ=Europe/Berlin date -f - '+%F %T INFO x' >log
    gzip -k log
    local size input
    for size in 1K 1M; do
        for input in log log.gz -; do
            try --tz Europe/Berlin -j4 --block-size $size 'map epoch(time)' $input < <(cat log)
            like cat expected
        done
    done
    try --tz Europe/Berlin 'filter "02:30:00" | sorted desc | map epoch(time) | sorted' log
    gives 1792888200 1792891800
}

@test "weeks start on Monday, longer periods follow the calendar, and timechart agrees" {
    given '2024-03-10 23:00\n' --tz +02:00 'map bucket(time, 7d), bucket(time, 30d), bucket(time, 90d), bucket(time, 365d)'
    gives '2024-03-03T22:00:00Z\t2024-02-29T22:00:00Z\t2023-12-31T22:00:00Z\t2023-12-31T22:00:00Z'
    printf '2024-%s 10:00:00 x\n' 01-31 02-01 02-29 03-31 04-01 >log
    try --tz Europe/Berlin 'timechart every=30d' log
    like runnel --tz Europe/Berlin 'count by bucket(time, 30d) | sorted' log
}

@test "a word after a time is a zone or PM only where it is meant so" {
    TZ=Asia/Shanghai given '2026-03-14 09:00:00 [PKT] x\nMar 14 09:00:00 pm sshd[1]: x\nMar 14 09:00:00 CET cron[1]: x\nMar 14 09:00:00 PM web sshd[1]: x\n2026-03-14 09:00:00 CST [1] LOG: x\n' --year 2026 'map format_time(time, "%R")'
    gives 09:00 09:00 09:00 21:00 09:00
    TZ=Europe/Berlin given '2026-03-14 09:00:00 CST [1] LOG: x\n' --strict 'map time'
    fails 'not a time'
}

@test "bounds may be clocks, days and spans" {
    printf '2024-03-0%s INFO x\n' '4 13:49:01' '4 23:55:00' '5 00:05:00' '5 13:49:00' '5 13:49:05' >log
    gzip -k log
    try --since 13:49 --until +5s 'map $2' log.gz
    gives 13:49:00
    try --since 23:50 --until 00:10 'map $2' log
    gives 23:55:00 00:05:00
    try --since '2024-03-04 13:00' --until 14:00 'map $2' log
    gives 13:49:01
    printf '%s x\n' '2001-01-01 12:00:00' "$(date '+%F %T')" >log
    try --since yesterday count log
    gives 1
}

@test "a time's text is compared with a clock by its time of day" {
    given '{"ts":"2026-03-14T12:48:00Z"}\n{"ts":"2026-03-14T12:50:00Z"}\n' --tz +01:00 'filter .ts > "13:49" | map .ts'
    gives 2026-03-14T12:50:00Z
}

@test "no gate passes on a log that is written in another zone" {
    in_utc
    echo '2026-03-14 04:00:00 INFO x' >log
    touch -d '2026-03-14 09:00:01' log
    try --since 10m 'none level >= "error"' log
    fails "--tz 'log=-05:00'"
    try --tz log=-05:00 --since 10m 'none level >= "error"' log
    gives
    touch -d '2026-03-14 09:07:13' log
    try --since 10m 'none level >= "error"' log
    gives
}

@test "a merge tells of inputs that lie whole hours apart, and not of a series or of other days" {
    in_utc
    printf '2026-03-14 10:07:%s INFO x\n' 10 50 | tee app-10.log >api.log
    printf '2026-03-14 08:07:%s INFO x\n' 10 50 >app-08.log
    printf '2026-03-14T09:07:%sZ INFO x\n' 11 49 >web.log
    printf '2026-03-11T09:07:%sZ INFO x\n' 11 49 >old.log
    try --by-time count web.log api.log
    exits 0 && says "--tz 'api.log=+01:00'"
    try --by-time count app-08.log app-10.log old.log
    gives 6
}

@test "a state has its zone, and states of two zones merge unless they have periods" {
    local days='count by bucket(time, 1d)' records='sorted | map time' pipeline
    echo '2026-03-14 00:30:00 INFO x' >log
    for pipeline in "$records" "$days"; do
        TZ=Asia/Tokyo runnel --partial "$pipeline" log >tokyo
        TZ=UTC runnel --partial "$pipeline" log >utc
        TZ=America/Lima try --merge "$pipeline" tokyo utc
        [[ $pipeline == "$days" ]] || gives 2026-03-13T15:30:00Z 2026-03-14T00:30:00Z
    done
    fails 'the same --tz'
    TZ=America/Lima try --merge "$days" < <(gzip <tokyo)
    gives '2026-03-13T15:00:00Z\t1'
}

@test "a terminal shows the user's clock, and names it once" {
    printf '2026-03-14T09:00:0%sZ INFO x\n' 1 2 >log
    TZ=Asia/Tokyo script -qec 'runnel --color never log' /dev/null >shown
    is "$(grep -c Asia/Tokyo shown) $(grep -c 18:00:0 shown)" '1 2'
    TZ=Asia/Tokyo script -qec "runnel --color never 'count by time' log" /dev/null >shown
    is "$(grep -c Asia/Tokyo shown) $(grep -c 18:00:0 shown)" '1 2'
}
