#!/usr/bin/env bats
# The explorer in a real terminal. Its model has unit tests.

load ../helpers
load screen

keys() {
    tmux -S socket send-keys "$@"
}

see() {
    await screen_has "$1" || { screen && false; }
}

@test "quitting prints a command that gives the last view, whatever the names are" {
    printf '2026-03-14 09:00:0%s\n' '1 INFO one' $'3 ERROR boom\n\tat a.B.c(B.java:1)' >"-it's"
    echo '2026-03-14 09:00:02 WARN boom too' >other
    on_screen 80 24 "runnel -x --tz UTC -- \"-it's\" other >printed"
    see '1 of 3 '
    keys '|' 'filter /boom/' Enter
    see '1 of 2 · other:1'
    keys q
    see ended
    is "$(bash printed)" $'2026-03-14 09:00:02 WARN boom too\n2026-03-14 09:00:03 ERROR boom\n\tat a.B.c(B.java:1)'
}

@test "the incident's cause is three keys away, and its fields need no set-up" {
    on_screen 80 24 "runnel -x $DATA/incident"
    see ' of 1,939 '
    keys y
    see '^\.customer == "globex" and \.version == "1\.5\.0"'
    keys Enter
    see '1 of 36 '
    see 'q quit'
    keys Enter
    see 'column "discount" does not exist'
}

@test "a pipe can be asked again while it is open, and a summary of it grows" {
    mkfifo in
    on_screen 80 24 'runnel -x <in'
    exec 8>in
    seq 3000 >&8
    see 'of 3,000\+'
    keys '|' 'count by len' Enter
    see '^ +4 +2001 '
    echo 1234 >&8
    see '^ +4 +2002 '
    exec 8>&-
    see '1 of 4$'
}

@test "F follows, through a rotation" {
    echo one >log
    on_screen 80 24 'runnel -x log'
    see '1 of 1 '
    keys F
    see 'following'
    echo two >>log
    see '2 of 2\+'
    mv log log.1
    echo three >log
    see '3 of 3\+'
}

@test "a file that is cut under it is read again" {
    seq 50000 >log
    on_screen 80 24 'runnel -x log'
    see '1 of 50,000 '
    seq 7 >log
    keys G
    see 'the input has changed'
    see '7 of 7 '
}

@test "trouble shows and opens; a huge line and a spool that cannot be written get a message" {
    { echo small && head -c 20000000 /dev/zero | tr '\0' x; } >log
    on_screen 80 24 "runnel -x log missing; seq 9 | runnel -x --temp-dir /nonexistent"
    see 'trouble \(m opens it\)'
    keys m
    see '^runnel: missing: No such file'
    keys Escape
    see '1 of 2 '
    keys G Enter G
    see 'of its 20000000 bytes'
    keys q
    see 'trouble .*--temp-dir|trouble .*has to be read twice'
}

@test "the terminal is put back after a signal, and while it is stopped" {
    echo word >log
    on_screen 80 24 'PS1=ready: bash --norc'
    keys 'stty -g >before; runnel -x log' Enter
    see '1 of 1 '
    keys C-z
    see Stopped
    keys fg Enter
    see '1 of 1 '
    pkill -TERM -t "$(tmux -S socket display -p '#{pane_tty}' | cut -c6-)" -x runnel
    see Terminated
    keys 'stty -g | cmp - before && echo "same" modes' Enter
    see '^same modes'
    is "$(tmux -S socket display -p '#{alternate_on} #{cursor_flag}')" '0 1'
}

@test "it has a plain form, and follows the window's size" {
    on_screen 80 24 "LC_ALL=C NO_COLOR=1 runnel -x $DATA/incident"
    see '1 of 1,939 - '
    is "$(screen -e | grep -caP '[^\x00-\x7f]|\[[0-9;]*3[0-7]m')" 0
    tmux -S socket resize-window -x 120 -y 10
    see '^\| {80,}1 of 1,939'
}

@test "with no terminal, it says so" {
    status=0
    setsid -w runnel -x "$DATA/app.log" >out 2>err || status=$?
    fails 'needs a terminal'
}
