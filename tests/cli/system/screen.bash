# shellcheck shell=bash
# A real terminal, for the tests that need one.

# on_screen COLUMNS ROWS COMMAND
on_screen() {
    LC_ALL=C.UTF-8 tmux -u -S socket -f /dev/null new-session -d -x "$1" -y "$2" "$3; echo ended; exec sleep 60" 3>&-
}

# shellcheck disable=SC2120 # the tests give it options
screen() {
    tmux -u -S socket capture-pane -p "$@" | sed '/^$/d'
}

screen_has() {
    screen | grep -qE -- "$1"
}

teardown() {
    tmux -S socket kill-server || true
    rm -rf "$WORK"
}
