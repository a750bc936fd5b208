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

@test "a table fits the width, keeps its bars and rounds" {
    printf '%s 1\n' 漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字{,,} | sed '1s/1$/2/' >in
    on_screen 40 10 "runnel 'stats count, avg(\$2) as a by \$1' in"
    await screen_has ended
    is "$(screen | sed -n 2p)" '漢字漢字漢字漢…      3  1.333  ████████'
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
