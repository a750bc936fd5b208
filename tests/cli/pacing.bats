#!/usr/bin/env bats
# The stages that use the clock, and timeouts, through the command. Their exact times are tested
# against a fake clock in tests/unit/timed_test.c.

load helpers

@test "delay releases by due time, and a limit cancels what still waits" {
    given '1h\n0\n2h\n1ms\n' 'delay line | limit 2'
    gives 0 1ms
}

@test "throttle drops nothing, and slows the reader down" {
    try 'throttle 1000 per=10ms' <(seq 3000)
    like seq 3000
    try --stats 'throttle 50 | limit 10' < <(yes)
    (($(awk '/^throttle/ { print $3 }' err) < 2000000))
}

@test "debounce releases a quiet key, and the rest at the end" {
    live 'debounce 10ms'
    send a
    shows a
    finish
    given 'a 1\nb 1\na 2\n' 'debounce 1h by $1'
    gives 'b 1' 'a 2'
}

@test "distinct within drops repeats, and then forgets" {
    given 'a 1\nb 2\na 3\n' 'distinct by $1 within=1h'
    gives 'a 1' 'b 2'
    live 'distinct within=10ms'
    passes_again() { send a && has_lines 2 out; }
    await passes_again
    finish
    exits 0
}

@test "a window emits while the input is open, and an early stop ends only its period" {
    live -o csv 'window 50ms | limit 1 | count by line'
    send a
    shows line,count a,1
    next_period_emits() { send b && has_lines 3 out; }
    await next_period_emits
    finish
    is "$(head -3 out | xargs)" 'line,count a,1 b,1'
}

@test "batch is sent on when full, overdue or at the end" {
    given 'a\n"\nc\n' 'batch 2'
    gives '["a","\\""]' '["c"]'
    live 'batch 100 within=10ms'
    send a
    shows '["a"]'
    finish
    gives '["a"]'
}

@test "multiline ends a record after silence" {
    live 'multiline /^A/ idle=10ms'
    send A
    shows A
    finish
    gives A
}

@test "replay waits for each record's time" {
    given '2026-01-01\n2026-01-02\n' 'replay time speed=1e7'
    gives 2026-01-01 2026-01-02
    live 'replay time'
    send 2026-01-01 2026-01-02
    shows 2026-01-01
    kill "$LIVE"
    ends
    prints 2026-01-01
}

@test "a timeout ends the input, and the results so far are emitted" {
    live --timeout 100ms count
    ends
    exits 124
    prints 0
    live --idle-timeout 100ms 'none "FATAL"'
    ends
    exits 124
    try --timeout 100ms 'last 1' < <(yes)
    exits 124
    given 'a\n' --timeout 1h --idle-timeout 1h count
    gives 1
}

@test "trouble and errors keep their places across a clock stage" {
    given '{"a":1}\nbad\n{"a":2}\n' --strict 'map .a | throttle 1000'
    fails -:2
    prints 1
}

@test "a timeout ends --drain, and a command's timeout is never zero" {
    try --drain --timeout 2s 'limit 1' < <(yes)
    gives y
    mistake 'exec timeout=0 true' 'leave timeout out'
}
