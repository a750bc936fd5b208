#!/usr/bin/env bats
# The shape of the source.

load ../helpers

# wrong_includes DIRECTORY: those that point up the list of layers.
wrong_includes() {
    grep -r --include='*.[ch]' '^#include "' "$1/cli" "$1/core" | awk -F'[:"]' -v root="$1/" '
        function layer(path) { sub(/\/[^\/]*$/, "", path); return rank[path] }
        BEGIN { for (count = split("cli cli/explore cli/run cli/query cli/stages cli/builds cli/causes cli/summary cli/plan cli/state cli/exec cli/report cli/output cli/follow cli/input cli/lang cli/logs cli/formats cli/regex cli/values core/ops core/source core/store core/stream core/sched core/os core/base", names, " "); count > 0; count--) rank[names[count]] = count }
        layer($3) < layer(substr($1, length(root) + 1)) || !layer(substr($1, length(root) + 1))'
}

@test "includes point down the layers only" {
    is "$(wrong_includes "$ROOT")" ''
    mkdir -p cli core/sched
    echo '#include "core/stream/batch.h"' >core/sched/pool.c
    [ -n "$(wrong_includes .)" ]
}

@test "each outside library has its one user" {
    cd "$ROOT"
    is "$(grep -rl '<pcre2.h>' cli core)" cli/regex/regex.c
    is "$(grep -rl '<jansson.h>' cli core | sort | xargs)" 'cli/input/json_values.c cli/query/explain.c'
    is "$(grep -rl '<utf8proc.h>' cli core)" cli/values/utf8.c
    is "$(grep -rl '<archive.h>' cli core)" cli/input/archive.c
    is "$(grep -rl '<curses.h>' cli core)" cli/explore/screen.c
}

@test "the core never prints or exits" {
    is "$(grep -rnE '\b(_?exit|f?printf|f?puts|perror)\(|STD(OUT|ERR)_FILENO' "$ROOT/core" --include='*.[ch]')" ''
}

@test "only core/os knows how Linux waits and tells of changes" {
    cd "$ROOT"
    is "$(grep -rlE '<sys/(epoll|eventfd|inotify|signalfd|syscall)\.h>' cli core | xargs dirname | uniq)" core/os
}

@test "the formats and the recogniser have no circle of includes" {
    cd "$ROOT"
    grep -r '^#include "' cli/formats cli/logs cli/input | sed 's/\.[ch]:#include "/ /; s/\.h"//' | tsort >/dev/null
}
