#!/usr/bin/env bats
# Installing, packaging and completions. These use the build that is being tested.

load ../helpers

make_in_root() {
    env -u MAKEFLAGS make -s -C "$ROOT" BUILD="${BUILD#"$ROOT/"}" "$@"
}

does_main_job() {
    "$1" 'filter /ERROR|FATAL/ | map $4 | distinct | sorted | limit 10' <"$DATA/app.log" >out
    prints api billing db
    zip -qj logs.zip "$DATA/builds/red.log"
    "$1" digest logs.zip | grep -q "'total' undeclared"
    printf q | TERM=xterm timeout "$PATIENCE" script -qec "'$1' -x logs.zip >printed" /dev/null >shown
    is "$(cat printed)" 'runnel logs.zip'
}

@test "make demo" {
    make_in_root demo >out 2>err
    silent
    grep -q '^\.customer == "globex"' out
    grep -q '^25  cart.c:3:12: error' out
    grep -q '^db timeout after <\*> s' out
    tail -1 out | grep -q 'runnel -x tests/data/incident$'
}

@test "install and uninstall honour PREFIX and DESTDIR" {
    make_in_root install PREFIX=/opt/r DESTDIR="$PWD/a root"
    (cd 'a root/opt/r' && find . -type f | sort) >out
    prints ./bin/runnel ./share/bash-completion/completions/runnel ./share/fish/vendor_completions.d/runnel.fish \
        ./share/man/man1/runnel.1 ./share/man/man7/runnel-cookbook.7 ./share/man/man7/runnel.7 ./share/zsh/site-functions/_runnel
    does_main_job 'a root/opt/r/bin/runnel'
    make_in_root uninstall PREFIX=/opt/r DESTDIR="$PWD/a root"
    is "$(find 'a root' -type f)" ''
}

@test "the Debian package runs, and depends on each library" {
    make_in_root deb
    local package=("$BUILD"/runnel_*.deb) library
    for library in libc6 libpcre2 libjansson libutf8proc libisal libzstd liblzma libbz2 liblz4 libarchive libncursesw; do
        dpkg-deb -f "${package[0]}" Depends | grep -q "$library"
    done
    dpkg-deb -x "${package[0]}" root
    does_main_job root/usr/bin/runnel
}

@test "the source tarball builds, from a clone of it" {
    make_in_root dist
    tar -xf "$BUILD"/runnel-*.tar.gz
    mv runnel-* source
    git -C source init -q
    git -C source add .
    git -C source -c user.name=test -c user.email=test@localhost commit -qm source
    git clone -q "file://$PWD/source" clone
    env -u MAKEFLAGS -u BUILD make -s -j2 -C clone install CFLAGS=-O0 LDFLAGS=-s PREFIX="$PWD/prefix"
    does_main_job prefix/bin/runnel
}

@test "the stage, the output and the producer that core/README.md adds work" {
    cp -r "$ROOT"/{Makefile,cli,core,tests} .
    awk '/^```$/ { to = "" } to { print >to } /^```c$/ { to = "part" ++count }' core/README.md
    cp part1 cli/stages/every.c
    sed -i 's/X(filter)/& X(every)/' cli/stages/table.c
    cp part2 cli/output/quoted.c
    sed -i 's/X(text)/& X(quoted)/' cli/output/output.h
    sed -i '/at_start\[\] = {/r part3' cli/logs/layouts.c
    env -u MAKEFLAGS -u BUILD make -s -j2 CFLAGS=-O0
    seq 7 | build/runnel 'every 3' >out
    prints 3 6
    echo 'shop says WARN at 2026-03-14 09:00:00: disk full' | build/runnel -o quoted 'filter level == "warn" | map message' >out
    prints '"disk full"'
}

bash_completes() {
    bash -c 'source <(runnel --completions bash); COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _runnel; echo "${COMPREPLY[*]}"' - "$@"
}

@test "completions for bash" {
    is "$(bash_completes runnel --fo)" --follow
    is "$(bash_completes runnel -o t)" 'text tsv table'
    is "$(bash_completes runnel --help fl)" 'flatmap floor'
    is "$(bash_completes runnel dis)" distinct
    is "$(bash_completes runnel --by)" --by-time
    is "$(bash_completes runnel time)" timechart
}

@test "completions for zsh and fish" {
    runnel --completions zsh >_runnel
    zsh -fc '_arguments() { print -l -- "$@" }; source ./_runnel' >out
    grep -qxF '*--color=[when to use colours]:color:(auto always never)' out
    runnel --completions fish >runnel.fish
    HOME=$PWD fish -c 'source runnel.fish; complete -C "runnel --color a"' | cut -f1 >out
    prints always auto
}
