#!/usr/bin/env bats
# Files, pipes, line ends, decoders, and the promise to be live.

load helpers

@test "CRLF, a byte-order mark and a missing final newline change nothing" {
    printf '\xef\xbb\xbfa\r\n\r\nb' >one
    given '\xef\xbb\xbfc\r\n' 'map f"{file}:{lineno}:{line}."' one - one
    gives one:1:a. one:2:. one:3:b. -:1:c. one:1:a. one:2:. one:3:b.
    try --raw 'limit 1' one
    gives '\xef\xbb\xbfa\r'
}

@test "any bytes pass through, and -z ends records with NUL" {
    given 'a\0\xff b\rc\n' 'filter /a.*b/'
    gives 'a\0\xff b\rc'
    given 'b\nx\r\0a\0' -z sorted
    like printf 'a\0b\nx\r\0'
}

@test "a search of whole blocks keeps line numbers and line ends apart" {
    seq 100000 >in
    try 'filter "99999" | map lineno' in
    gives 99999
    try 'filter "1\n2" or /3\s4/ | count' in
    gives 0
}

@test "an input that cannot be read is named, and the others are read" {
    echo a >a
    try 'map upper' absent a
    fails 'absent: No such file'
    prints A
}

@test "stdin may be a file that is partly read, and a file may be a FIFO or in /proc" {
    seq 3 >in
    { read -r && try 'map line'; } <in
    gives 2 3
    try count <(seq 5)
    gives 5
    try 'filter /^MemTotal/ | count' /proc/meminfo
    gives 1
}

@test "every member of every archive is read, from files and pipes" {
    local packer
    seq 30000 >plain
    for packer in gzip zstd xz bzip2; do
        { "$packer" <plain && "$packer" </dev/null && "$packer" <plain; } >packed
        try 'map line' packed
        like cat plain plain
        try 'map line' < <(cat packed)
        like cat plain plain
        head -c -9 packed >short
        try 'limit 30000' short
        like cat plain
        try count short
        fails "short: the $packer data is cut short"
        { head -c 99 packed && echo damage && tail -c +107 packed; } >damaged
        try count damaged
        fails "damaged: the $packer data"
    done
}

@test "archives as their tools also write them" {
    echo a >named
    { gzip -c named && head -c 512 /dev/zero; } >padded
    try 'map line' < <(dd if=padded bs=1 status=none)
    gives a
    { printf '\x50\x2a\x4d\x18\x01\0\0\0x' && zstd --long=30 <named; } >skippable
    try 'map line' skippable
    gives a
    given 'BZh is only text\n' count
    gives 1
}

@test "UTF-16 is known by its mark, and other encodings by name" {
    printf '\xfe\xff\0\xe9\0\r\0\n' | gzip >big
    given '\xff\xfe\xe9\0\n\0' 'map upper' - big
    gives É É
    given '\xe9\n' --encoding latin1 'map upper'
    gives É
    given '\xff\xfea\0\n\0b' 'map line'
    fails 'cut short'
    prints a
    given '' --encoding klingon count
    fails klingon
}

@test "each complete line goes as far as it can before the next is waited for" {
    live -j4 'filter "B" | map lower | distinct | filter "b" after=1'
    send B
    shows b
    printf 'B\nB2\nB3' >&8
    shows b b2
    finish
    gives b b2 b3
}

@test "a live pipe may be compressed" {
    live 'map upper'
    echo a | gzip >&8
    shows A
    finish
    gives A
}

@test "a satisfied limit or gate waits for no more" {
    live 'limit 2 | sorted'
    send b a
    ends
    gives a b
    live 'any "ready"'
    send ready
    ends
    gives
}

@test "--drain lets the producer finish" {
    set -o pipefail
    seq 500000 | runnel --drain 'limit 1' >out
    prints 1
}

@test "the reader going away ends the run quietly, even while nothing is written" {
    yes | runnel 'map upper' 2>err | head -1 >out
    is "${PIPESTATUS[1]}" 0
    prints Y
    silent
    mkfifo in
    exec 8<>in
    echo a >&8
    timeout 60 runnel distinct <in | head -1 >out
    is "${PIPESTATUS[0]}" 0
    printf '0\n600\n' | timeout 60 runnel 'delay num' | head -1 >out
    is "${PIPESTATUS[1]}" 0
}

@test "an encoding's last letter, UTF-32, and zeros after bzip2" {
    given 'abc\nhello' --encoding CP1258
    gives abc hello
    given '\xff\xfe\0\0a\0\0\0' - <(printf '\0\0\xfe\xff\0\0\0b') <(printf '\xff\xfe')
    gives a b
    { echo a | bzip2 && head -c 512 /dev/zero; } >padded
    try padded
    gives a
}

@test "a window past its limit is refused, and --memory raises that" {
    echo a | zstd --long=28 >a.zst
    echo a | xz --lzma2=dict=192MiB,mf=hc3 >a.xz
    try --memory 16M a.zst a.xz
    fails 'a.zst: the zstd data needs a window past the limit'
    says 'a.xz: the xz data needs a window past the limit'
    try --memory 300M a.zst a.xz
    gives a a
}

@test "the blocks of an xz file are decoded side by side as they are in turn, up to any fault" {
    seq 300000 | xz -T2 -0 --block-size=100K >whole
    head -c "$(($(wc -c <whole) / 2))" whole >short
    { cat short && printf x && tail -c +"$(($(wc -c <short) + 2))" whole; } >damaged
    try -j4 'map line' whole
    like seq 300000
    local file
    for file in short damaged; do
        everything -j1 'map line' "$file" >expected
        (($(wc -l <expected) > 50000))
        grep -q "the xz data is .*$file" expected
        everything -j4 'map line' "$file" | cmp - expected
    done
}

@test "an xz file that is cut short gives all that it has, also if a block ends with a read" {
    local size
    for size in 5248 9408 13568; do
        seq 200000 | xz -0 -T2 --block-size=4M --block-list="$size",0 | head -c -200 >short
        everything -j1 --block-size 4K count short >expected
        everything -j4 --block-size 4K count short | cmp - expected
    done
}

@test "files that are decoded side by side keep their order and their errors" {
    local i
    for i in 1 2 3 4 5 6; do seq "${i}00000" "${i}60000" | gzip >"$i"; done
    seq 7 >./3
    truncate -s 50000 5
    try -j1 'map file, lineno, line' 1 2 3 4 5 6
    fails '5: the gzip data is cut short'
    mv out expected
    try -j4 --block-size 9K 'map file, lineno, line' 1 2 3 4 5 6
    fails '5: the gzip data is cut short'
    cmp out expected
    try -j4 'filter "777" | limit 300 | count' 1 2 3 4 5 6
    gives 300
}
