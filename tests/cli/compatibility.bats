#!/usr/bin/env bats
# Scripts keep the output and the exit status that a release gave them. Messages may change.

load helpers

@test "the scripts of 1.0.0" {
    in_utc
    local script
    cp "$DATA"/{app.log,app.jsonl,access.log,jobs.logfmt,orders.csv,syslog} .
    while IFS= read -r script; do
        echo "\$ $script"
        timeout "$PATIENCE" bash -c "$script" </dev/null 2>/dev/null 3>&- || echo "status $?"
    done <"$DATA/scripts-1.0.0/scripts" >out
    diff "$DATA/scripts-1.0.0/expected" out
}
