#!/usr/bin/env bats
# One answer: seeded random pipelines, run every way, against the plain serial result.
# MATRIX_SEED and MATRIX_PIPELINES give a longer search.

load helpers

random() {
    awk -v seed="${MATRIX_SEED:-20260314}" -v "$1" -f "$BATS_TEST_DIRNAME/random.awk"
}

# everything ARGUMENT...: what a run shows. Suggestions come from samples, and may differ.
everything() {
    timeout 120 runnel "$@" 2>err || echo "status $?"
    sed -e '/ so far/d' -e 's/ (did you mean.*//' err
}

one_answer() {
    local way
    everything -j1 --no-optimize "$@" <in >expected
    for way in -j1 '-j2 --block-size 700' '-j8 --block-size 61' '-j8 --block-size 3K --no-optimize' '-j2 --block-size 2K --memory 1M'; do
        # shellcheck disable=SC2086
        everything $way "$@" <in | cmp - expected || is "$way $*" 'the same from a file'
    done
    for way in -j1 '-j8 --block-size 200'; do
        # shellcheck disable=SC2086
        everything $way "$@" < <(cat in) | cmp - expected || is "$way $*" 'the same from a pipe'
    done
    # The stages that cannot spill may run out of a budget this small.
    everything -j3 --block-size 1K --memory 6K "$@" <in >actual
    grep -aq 'needs more than the memory budget' actual || cmp actual expected || is "$*" 'the same on disk'
}

@test "random pipelines have one answer" {
    local option pipeline
    random lines=1200 >in
    while read -r option pipeline; do
        one_answer "$option" "$pipeline"
    done < <(random "pipelines=${MATRIX_PIPELINES:-100}")
}

@test "CSV with quoted line breaks has one answer" {
    random lines=1200 | awk 'BEGIN { print "id,text" } { gsub(/"/, "\"\""); gsub(/k=/, "\n"); print NR % 13 ",\"" $0 "\"" }' >in
    one_answer -o json 'parse csv'
    one_answer 'parse csv | stats count, last(.text) by .id'
}

@test "the five stages agree with grep, awk and sort" {
    random lines=20000 >in
    local pattern column
    for pattern in ERROR 'WARN|INFO 1' '[0-9]{3} k' '^error.*n=[12]$' .; do
        for column in 1 2 5; do
            try -j4 --block-size 20K "filter /$pattern/ | map \$$column | distinct | sorted | limit 500" in
            like bash -c "tr -d '\r' <in | grep -aE '$pattern' | awk '{ print \$$column }' | sort -u | sed 500q"
        done
    done
}
