#!/usr/bin/env bats
# Zip and tar archives are directories; and the files that a pipeline reads beside its inputs.

load helpers

make_logs() {
    mkdir -p log/sub
    echo new >log/app.log
    echo mid >log/app.log.1
    echo old | gzip >log/app.log.2.gz
    echo accent >log/sub/é.log
    : >log/empty
}

@test "an archive reads as its directory does, from a file or a pipe, whatever its name" {
    make_logs
    local archive members=(log/sub log/app.log log/empty log/app.log.2.gz log/app.log.1)
    tar -cf b.tar "${members[@]}"
    tar -czf b.tgz "${members[@]}"
    tar --zstd --format=posix -cf bundle "${members[@]/#/./}"
    LC_ALL=C.UTF-8 zip -qr b.zip "${members[@]}"
    compress <b.tar >b.tar.Z
    for archive in b.tar b.tgz bundle b.zip b.tar.Z; do
        try 'map file, line' "$archive" log/app.log
        like cat <(runnel "map f\"$archive/{file}\", line" log) <(printf 'log/app.log\tnew\n')
        silent
        try 'map file' < <(cat "$archive")
        like runnel 'map f"-/{file}"' log
        try 'filter true' <"$archive"
        gives old mid new accent
    done
}

@test "members can be named, and matched by patterns" {
    make_logs
    zip -qr inner.zip log
    tar -czf b.tgz inner.zip log/app.log
    try b.tgz/log/app.log b.tgz/inner.zip/log/app.log.1
    gives new mid
    try 'map file' '**/b.tgz/**/app.log'
    gives b.tgz/inner.zip/log/app.log b.tgz/log/app.log
    try count b.tgz/log/other.log
    fails b.tgz/log/other.log
}

@test "many members, a sparse one and a linked one" {
    mkdir d
    seq 300 | split -d -a 3 -l 1 - d/
    { echo first && truncate -s 1M /dev/stdout && echo last; } >>d/sparse
    ln d/000 d/again
    tar -Scf b.tar d
    try 'stats count, sum(len)' -q b.tar
    like runnel -q 'stats count, sum(len)' d
    rm d/sparse d/again
    zip -qr b.zip d
    try b.zip
    like seq 300
    zip -q ordered.zip d/*
    try --temp-dir missing ordered.zip/d/001 ordered.zip/d/299
    gives 2 300
}

@test "members merge by time, are followed, and give a state" {
    printf '2026-03-14 09:00:0%s\n' '1 a' '3 c' >a.log
    echo '2026-03-14 09:00:02 b' >b.log
    tar -czf b.tgz a.log b.log
    try --by-time 'map $3' < <(cat b.tgz)
    gives a b c
    try --follow 'map $3' b.tgz - < <(cat b.tgz)
    exits 0
    is "$(sort out | xargs)" 'a a b b c c'
    runnel --partial 'sorted | map file' < <(cat b.tgz) >state
    try --merge 'sorted | map file' < <(tar -c state)
    gives -/a.log -/b.log -/a.log
}

@test "a cut, damaged or encrypted archive is an error that names it" {
    seq 20000 >a.log
    echo b >b.log
    tar -cf whole.tar b.log a.log
    zip -q whole.zip a.log
    head -c 1024 whole.tar >between.tar
    head -c 50002 whole.tar >within.tar
    gzip <whole.tar | head -c 20000 >cut.tgz
    head -c 20000 whole.zip >cut.zip
    zip -q -0 - a.log | sed 's/^12345$/54321/' >damaged.zip
    zip -q -P secret locked.zip a.log
    local archive
    for archive in between.tar within.tar cut.tgz cut.zip damaged.zip locked.zip; do
        try 'none /FATAL/' "$archive"
        fails "$archive"
        try 'none /FATAL/' < <(cat "$archive")
        exits 2
    done
    says encrypted
    try 'last 1' within.tar/a.log
    prints 9914
}

@test "other archives are refused by name, and text that starts alike is not" {
    given '7z\xbc\xaf\x27\x1c\0\4' 'none /FATAL/'
    fails 'the 7z format'
    mkdir d
    printf 'Rar!\x1a\x07\x01\0' | gzip >d/x
    try count d
    fails 'd/x: this is in the RAR format'
    given '070701 120000 INFO up\nPK\n' count
    gives 2
}

@test "archives nest four deep" {
    echo inside >./0
    local depth
    for depth in 1 2 3 4 5; do
        tar -czf "$depth" "$((depth - 1))"
    done
    try 'map file, line' 4
    gives '4/3/2/1/0\tinside'
    try count 5
    fails 'limit of 4 archives'
}

@test "lz4, lzma, compress, and one compression within another" {
    local packer
    seq 50000 >plain
    for packer in lz4 'lz4 -l' 'xz --format=lzma' compress 'gzip | zstd -q'; do
        sh -c "$packer" <plain >packed
        try packed
        like cat plain
        try 'filter true' < <(cat packed)
        like cat plain
    done
    for packer in lz4 'xz --format=lzma'; do
        try count < <($packer <plain | head -c 5000)
        fails 'cut short'
    done
}

@test "a member's name stays text, and an archive that needs room says so" {
    echo x >$'a\e[2Jb'
    printf '\7\0\1' >$'bin\e[2J'
    tar -czf b.tgz a* bin*
    try count b.tgz
    prints 1
    is "$(grep -c $'\e' err)" 0
    try --temp-dir nowhere count b.tgz
    fails 'needs room in nowhere'
}

@test "side files come through the same door" {
    printf 'a\r\nc\r\n' >known
    printf 'id,name\na,caf\351\n' >t.csv
    zip -q side.zip known t.csv
    echo 'filter line in lines("side.zip/known") | lookup "side.zip/t.csv" on line as id | map .name ?? line' | gzip >job.gz
    given 'a\nb\nc\n' -q --encoding latin1 -f job.gz
    gives café c
    given 'a\n' 'filter line in lines("known") | tee "known"'
    fails 'also an input'
    echo 'tee "job"' >job
    given 'a\n' -f job
    fails 'also an input'
}

@test "--explain opens no side file" {
    mkfifo never
    try --explain 'filter line in lines("never") | lookup "never" on .id'
    exits 0
    try --explain 'filter line ~ lines("never")[0]'
    fails 'depends on what a file holds'
}
