#!/usr/bin/env bats
# What the operands stand for: no pipeline, directories and patterns.

load helpers

# files NAME...: makes each, with its name as its line.
files() {
    local name
    for name in "$@"; do
        mkdir -p "$(dirname "$name")"
        if [[ $name == *.gz ]]; then echo "$name" | gzip; else echo "$name"; fi >"$name"
    done
}

@test "with no pipeline every record passes, and a valid pipeline wins over a file" {
    files app.log count
    given 'piped\n' app.log - count
    gives app.log piped count
    given 'a\nb\n'
    gives a b
    given 'a\nb\n' count
    gives 2
    try absent.log
    fails 'absent.log: No such file'
}

@test "a directory is read in natural order, with each log's oldest rotation first" {
    local names=(d/a2/x d/a10/x d/app.log.10.gz d/app.log.2.gz d/app.log.1 d/app.log
        d/db.log-20261130.gz d/db.log-20261201 d/db.log d/host.10.0.0.1 d/host.10.0.0.2 d/part.001 d/part.002
        d/shard.1.log d/shard.2.log d/web-2026-11-30.9.log d/web-2026-11-30.10.log d/web-2026-12-01.0.log d/web.log
        d/x.2.log d/x.1.log d/x.log)
    files "${names[@]}"
    try d
    gives "${names[@]}"
    try 'filter file != line' d/
    gives
    try 'd/app*'
    gives d/app.log.10.gz d/app.log.2.gz d/app.log.1 d/app.log
}

@test "hidden entries, links to directories, second names and binary files are passed over" {
    files d/a d/.hidden d/.git/b elsewhere/c
    ln -s ../elsewhere d/folder
    ln -s ../elsewhere/c d/file
    ln -s a d/current
    mkfifo d/pipe
    printf '\7\0\0\0tty1' >d/wtmp
    gzip <d/wtmp >d/wtmp.1.gz
    echo wide | iconv -t UTF-16 >d/wide
    { head -c 5000 /dev/zero && echo holed; } >d/x
    try d
    exits 0
    prints d/a elsewhere/c wide holed
    says '2 binary files were passed over (first: d/wtmp.1.gz)'
    says 'd/folder: this link to a directory is passed over'
    says 'd/pipe: this pipe is passed over'
    is "$(wc -l <err)" 3
    try count d/wtmp
    gives 1
}

@test "an entry that cannot be read is named, and the rest is read" {
    files d/a d/z
    ln -s loop d/loop
    ln -s nothing d/dangling
    try d
    fails 'd/loop: Too many levels'
    says 'd/dangling: No such file'
    prints d/a d/z
}

@test "an empty directory is told of, and passes no gate" {
    mkdir d
    try count d
    exits 0
    says 'd: there is no file'
    try 'none /FATAL/' d
    exits 2
}

# shellcheck disable=SC2094
@test "an input that is also the output is refused, unless it is all read first" {
    seq 3 >in
    status=0
    runnel --follow 'filter true' in >>in 2>err || status=$?
    fails 'in: this input is also the output'
    runnel count in >>in
    is "$(xargs <in)" '1 2 3 3'
    status=0
    runnel count in >in 2>err || status=$?
    fails 'also the output'
    files d/a
    runnel d >d/b 2>err
    says 'd/b: this input is also the output, and is passed over'
    is "$(cat d/b)" d/a
}

@test "a gate cannot pass while something was not read" {
    files d/a elsewhere/b
    printf '\7\0\0\0tty1' >d/wtmp
    try -q 'none /FATAL/' d
    fails 'not everything was read'
    says d/wtmp
    try -q 'any /a/' d
    gives
    rm d/wtmp
    ln -s ../elsewhere d/link
    try 'none /FATAL/' 'd/**/b'
    fails 'd/link'
    ln -sfn . d/link
    try 'none /FATAL/' d
    gives
}

@test "a log with NULs from a crash is read" {
    mkdir d
    { echo start && head -c 3000 /dev/zero && echo '2026-03-14 09:00:00 FATAL x'; } >d/a.log
    try 'filter level == "fatal" | count' d
    gives 1
}

@test "** is any depth, and an unreadable directory on the way is an error" {
    files d/a.log d/x/y/b.log d/x/c.txt d/.hidden/e.log
    try 'd/**/*.log'
    gives d/a.log d/x/y/b.log
    try '**/y/'
    gives d/x/y/b.log
    chmod 0 d/x
    local as=()
    (($(id -u) > 0)) || as=(setpriv '--bounding-set=-dac_override,-dac_read_search')
    status=0
    "${as[@]}" runnel 'none /FATAL/' 'd/*/y/*.log' 2>err || status=$?
    chmod 755 d/x
    fails 'Permission denied'
}

@test "a file that cannot be read is reported once, under its own name" {
    files d/a.log d/b.log
    ln -s a.log d/current
    chmod 0 d/a.log
    local as=()
    (($(id -u) > 0)) || as=(setpriv '--bounding-set=-dac_override,-dac_read_search')
    is "$("${as[@]}" runnel count d 2>&1 >/dev/null)" 'runnel: d/a.log: Permission denied'
}

@test "no file that is found counts twice" {
    mkdir d
    seq 3 >d/app.log.1
    gzip -k d/app.log.1
    zstd -qk d/app.log.1
    ln d/app.log.1 d/linked
    try -q count d d 'd/*' d/linked
    exits 0
    prints 3
    seq 4 | gzip >d/app.log.1.gz
    try -q count 'd/app.log.1' 'd/*.gz'
    gives 7
}

# rotated COMMAND: reads d, and runs the command while the first file is still being read.
rotated() {
    mkdir -p d && rm -f d/*
    seq 1000000 >d/app.log.1
    echo kept >d/app.log
    { runnel d 2>err || echo "status $?"; } | { head -c 1000 >/dev/null && (cd d && eval "$1") && cat; } | grep -v '^[0-9]*$' >out
}

@test "a rotation while a directory is read drops no file" {
    rotated 'mv app.log.1 app.log.2; mv app.log app.log.1; echo new >app.log'
    prints kept
    rotated 'mv app.log.1 app.log.2; mv app.log app.log.1; gzip app.log.1; echo new >app.log'
    prints kept
    rotated 'mv app.log.1 app.log.2; cp app.log app.log.1; echo newer >app.log'
    prints kept
    rotated 'rm app.log; echo new >app.log'
    prints 'status 2'
    says 'd/app.log: the file was removed'
}

# crowd: makes d, with enough small files for them to be copied as they are listed.
crowd() {
    mkdir d
    awk 'BEGIN { for (f = 0; f < 300; f++) { for (n = 0; n < 3; n++) printf "{\"ts\":%d,\"n\":%d}\n", 1773478800 + f + 200 * n, n >("d/" f); close("d/" f) } }'
}

@test "the small files of a large directory read as they do by name" {
    crowd
    gzip -c d/1 >d/301
    iconv -t UTF-16 d/2 >d/302
    { head -c 4096 /dev/zero && cat d/3; } >d/303
    tar -C d -cf d/304 4 5
    : >d/305
    seq 9000 >d/306
    head -c 30 d/301 >d/307
    local options
    for options in -j1 -j3 --by-time --json '--tail 1' '--block-size 9' '--memory 1M'; do
        # shellcheck disable=SC2086
        everything $options 'map file, lineno, line' d/{0..299} d/{301..307} >expected
        (($(wc -l <expected) > 300))
        # shellcheck disable=SC2086
        everything $options 'map file, lineno, line' d | cmp - expected
    done
}

@test "the small files of a large directory are searched as they are by name" {
    crowd
    gzip -c d/1 >d/301
    iconv -t UTF-16 d/2 >d/302
    printf '\xef\xbb\xbfa"n":1\r\r\nb\r\n\033[1m"n\033[m":1\n"n":1' >d/303
    printf 'a\r"n":1\rb' >d/304
    { yes unwanted | head -257 && printf 'ustar\0 "n":1\n'; } >d/305
    cp d/7 d/7.1 && gzip -k d/7.1
    local options pipeline
    for options in -j1 -j3 --raw -z '--tail 2' '--block-size 9' '--seek --since 2026-03-14T09:05:00Z'; do
        for pipeline in "filter '\"n\":1' | map file, lineno, line" 'filter /^[a{].*1}?$/ | last 400' 'filter .n == 2 | count' \
            'filter "99," | map file, lineno' 'filter "nowhere"'; do
            # shellcheck disable=SC2086
            everything -q $options "$pipeline" d/{0..7} d/7.1 d/{8..299} d/{301..305} >expected
            # shellcheck disable=SC2086
            everything -q $options "$pipeline" d | cmp - expected
        done
    done
    runnel --stats 'filter "9"' d/{0..299} d/7.1 d/{301..305} 2>&1 | grep -o '[0-9]* lines, [0-9]* bytes' >expected
    runnel --stats 'filter "9"' d 2>&1 | grep -o '[0-9]* lines, [0-9]* bytes' | cmp - expected
    runnel --stats --tail 1 'filter "9"' d/{0..299} d/7.1 d/{301..305} 2>&1 | grep -o '^[0-9]* lines' >expected
    runnel --stats --tail 1 'filter "9"' d 2>&1 | grep -o '^[0-9]* lines' | cmp - expected
}

@test "the small files of a large directory count once, and outlast their removal" {
    crowd
    ln d/1 d/hard
    ln -s 2 d/0-soft
    printf 'a\0b' >d/binary
    try 'count by file | filter .count != 3 or .file in ["d/hard", "d/0-soft"]' d
    prints
    says '1 binary file was passed over'
    yes | head -1000000 >d/00
    runnel -q d | { head -c 1000 >/dev/null && rm d/{1..299} && grep -c ts; } >out
    prints 900
}

@test "a search of a large directory knows the year from a file that has since been removed" {
    crowd
    printf '%s h a: %s\n' 'Dec 31 23:00:00' other 'Jan  1 01:00:00' needle >d/x
    mkfifo first
    { exec 4>first && rm d/x; } 3>&- &
    try --lines --tz UTC --year 2025 'filter "needle" | map time' first d
    gives 2026-01-01T01:00:00Z
}

@test "many threads keep within a low limit on open files" {
    mkdir d
    seq 400000 | split -l 2000 - d/
    gzip d/a* d/c*
    (ulimit -n 16 && runnel -j32 count d) >out
    prints 400000
}

@test "more inputs than can be open at once merge in the same order" {
    mkdir d
    awk 'BEGIN { srand(2); for (f = 0; f < 300; f++) { for (n = 0; n < 20; n++) print (rand() < 0.2 ? "at" : 1773478800 + n * 3 + int(rand() * 9)), f, n >("d/" f); close("d/" f) } }'
    echo timeless >d/7
    runnel --by-time 'map file, lineno' d >expected 2>expected.err
    try --memory 1M --by-time 'map file, lineno' d
    like cat expected
    cmp err expected.err
    (ulimit -n 40 && runnel -q --by-time 'map file, lineno' d) | cmp - expected
}
