#!/usr/bin/env bats
# What a real terminal shows.

load ../helpers
load screen

@test "with no pipeline, a terminal gets the view for reading" {
    echo '{"ts":"2026-03-14T10:00:00Z","level":"warn","msg":"slow","ms":5}' >in
    on_screen 80 10 'runnel in'
    await screen_has ended
    is "$(screen | head -1)" '03-14 10:00:00.000 WARN  slow  ms=5'
}

@test "a table rounds, and gives up its bars before its keys" {
    printf '%s 1\n' 漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字{,,} | sed '1s/1$/2/' >in
    on_screen 40 10 "runnel 'stats count, avg(\$2) as a by \$1' in"
    await screen_has ended
    is "$(screen | sed -n 2p)" '漢字漢字漢字漢字漢字漢字…       3  1.333'
}

@test "keys that are cut stay different" {
    printf '/api/v2/organisations/settings/%s\n' weekly monthly >ends
    printf 'the same long start of it %s and the same long end of it\n' 1 2 >middles
    on_screen 30 14 "runnel 'count by line' ends; runnel 'count by line' middles"
    await screen_has ended
    diff - <(screen -J) <<'.'
line                     count
/api/v2/org…ngs/monthly      1
/api/v2/org…ings/weekly      1
line                     count
the same long start of it 1 and the same long end of it      1
the same long start of it 2 and the same long end of it      1
ended
.
}

@test "a date that all rows share becomes a title" {
    printf '2026-03-14 10:0%s\n' '0:00 INFO all is well' '2:00 INFO all is well' >in
    on_screen 44 10 "runnel 'patterns min(time), max(time)' in"
    await screen_has ended
    is "$(screen | sed -n '1p;3p')" $'(on 2026-03-14)\nall is well      2  10:00:00Z  10:02:00Z'
}

@test "selecting entries keeps the view for reading, and a search of lines does not" {
    echo '{"ts":"2026-03-14T10:00:00Z","level":"warn","msg":"slow"}' >in
    on_screen 80 10 "runnel 'filter level >= \"warn\" | last 1' in; runnel 'filter /w/' in; runnel 'filter level | map .msg' in"
    await screen_has ended
    is "$(screen)" "03-14 10:00:00.000 WARN  slow"$'\n'"$(cat in)"$'\nslow\nended'
}

@test "a chart of counts has whole numbers on its axis, and describe has counts" {
    yes '2026-03-14 10:00:00 INFO a' | head -77 >in
    on_screen 80 30 "runnel timechart in; runnel describe in"
    await screen_has ended
    is "$(screen | grep -o '[0-9.]* ┤' | xargs)" '78 ┤ 39 ┤'
    screen_has '^level .* info \(77\)$'
}

@test "a live chart moves on while the log is silent" {
    date -u '+%FT%TZ INFO a' >log
    on_screen 80 12 "runnel --follow 'timechart every=1s' log"
    await screen_has '└.{18}'
}

@test "a chart has a gap, a legend and a plain form" {
    printf '2026-03-14 10:0%s\n' '0:00 INFO a' '0:00 ERROR b' '2:00 INFO c' >in
    on_screen 60 12 "LC_ALL=C NO_COLOR=1 runnel 'timechart by level every=1m' in"
    await screen_has ended
    diff - <(screen) <<'.'
       from 2026-03-14 10:00:00 UTC, every 1m
    2 |ooooo
      |ooooo
      |#####       #####
      |#####       #####
    0 ++-----------+-----
       10:00       10:02
       # info 2   o error 1
ended
.
}

@test "live results redraw in place, give way to trouble, and end as usual" {
    printf '{"k":"a"}\n' >log
    on_screen 60 8 "trap : INT; runnel --follow 'top 20 .k' log"
    await screen_has '^a +1 '
    printf '{"k":"a"}\nbroken\n' >>log
    await screen_has 'not JSON'
    await screen_has '^a +2 '
    is "$(screen | grep -c count)" 1
    seq 9 | sed 's/.*/{"k":"b&"}/' >>log
    await screen_has '^\(6 more rows\)'
    tmux -S socket resize-window -x 50 -y 20
    await screen_has '^b9 '
    tmux -S socket send-keys C-c
    await screen_has ended
    is "$(screen | grep -c '^a  *2 \|count')" 2
}

@test "the README's picture is what a terminal shows" {
    "$ROOT/tests/picture/draw" 3>&- | cmp - "$ROOT/tests/picture/terminal.svg"
}

@test "a small number keeps three digits in a table" {
    printf '0.000123456\n' >in
    on_screen 40 10 "runnel 'stats avg(line) as a' in"
    await screen_has ended
    screen_has '^ *0\.000123$'
}
