#!/usr/bin/env bats
# Every example in the documentation gives the output that it shows.

load helpers

check_page() {
    local script failed=0
    awk -f "$BATS_TEST_DIRNAME/examples.awk" "$ROOT/$1"
    for script in *.sh; do
        # make test-cluster runs the one that needs Spark.
        grep -q spark-submit "$script" || check_example "${script%.sh}" || failed=1
    done
    is "$failed" 0
}

@test "README.md" {
    check_page README.md
}

@test "core/README.md" {
    check_page core/README.md
}

@test "runnel(1)" {
    check_page man/runnel.1
}

@test "runnel(7)" {
    check_page man/runnel.7
}

@test "runnel-cookbook(7)" {
    check_page man/runnel-cookbook.7
}

@test "the examples of --help" {
    in_utc
    local example
    cp -r "$DATA"/{app.log,access.log,builds,incident} .
    gzip <access.log >access.log.1.gz
    while read -r example; do
        timeout 120 bash -c "$example" >out 2>err
        silent
        [[ -s out ]]
    done < <(runnel --help | grep '^  runnel ')
}
