#include "core/sched/scheduler.h"

#include <sched.h>

#include "tests/unit/check.h"
#include "tests/unit/fake_clock.h"

struct counting_job {
    struct job job;
    struct scheduler *scheduler;
    atomic_int runs;
    int last_run; /* if not zero, it then cancels itself */
};

static void count_run(struct job *job) {
    struct counting_job *counting = (struct counting_job *)job;
    if (++counting->runs == counting->last_run)
        scheduler_cancel(counting->scheduler, job);
}

static struct counting_job fresh_job(void) {
    fake_now = 0;
    return (struct counting_job){.job.run = count_run, .scheduler = scheduler_create(&fake_clock)};
}

static int runs_by(struct counting_job *counting, int64_t time) {
    fake_now = time;
    scheduler_run_due(counting->scheduler);
    return counting->runs;
}

TEST(a_one_shot_job_runs_when_due_and_once) {
    struct counting_job counting = fresh_job();
    scheduler_once(counting.scheduler, &counting.job, 10);
    assert_int_equal(runs_by(&counting, 9), 0);
    assert_int_equal(runs_by(&counting, 10), 1);
    assert_int_equal(runs_by(&counting, 99), 1);
    assert_false(scheduler_cancel(counting.scheduler, &counting.job));
    scheduler_destroy(counting.scheduler);
}

TEST(a_fixed_rate_catches_up) {
    struct counting_job counting = fresh_job();
    scheduler_fixed_rate(counting.scheduler, &counting.job, 10, 10);
    assert_int_equal(runs_by(&counting, 35), 3);
    assert_int_equal(runs_by(&counting, 40), 4);
    assert_true(scheduler_cancel(counting.scheduler, &counting.job));
    assert_int_equal(runs_by(&counting, 99), 4);
    scheduler_destroy(counting.scheduler);
}

TEST(a_fixed_delay_counts_from_the_last_run) {
    struct counting_job counting = fresh_job();
    scheduler_fixed_delay(counting.scheduler, &counting.job, 10, 10);
    assert_int_equal(runs_by(&counting, 35), 1);
    assert_int_equal(runs_by(&counting, 44), 1);
    assert_int_equal(runs_by(&counting, 45), 2);
    scheduler_destroy(counting.scheduler);
}

TEST(a_job_can_cancel_itself) {
    struct counting_job counting = fresh_job();
    counting.last_run = 2;
    scheduler_fixed_rate(counting.scheduler, &counting.job, 1, 1);
    assert_int_equal(runs_by(&counting, 99), 2);
    scheduler_destroy(counting.scheduler);
}

TEST(cancelling_waits_for_a_run_on_another_thread) {
    struct counting_job counting = {.job.run = count_run,
                                    .scheduler = scheduler_create(&monotonic_clock)};
    assert_true(scheduler_start(counting.scheduler));
    for (int round = 0; round < 50; round++) {
        int before = counting.runs;
        scheduler_fixed_rate(counting.scheduler, &counting.job, 0, 1);
        while (counting.runs == before)
            sched_yield();
        scheduler_cancel(counting.scheduler, &counting.job);
        assert_false(counting.job.active);
    }
    scheduler_destroy(counting.scheduler);
}

RUN_TESTS(cmocka_unit_test(a_one_shot_job_runs_when_due_and_once),
          cmocka_unit_test(a_fixed_rate_catches_up),
          cmocka_unit_test(a_fixed_delay_counts_from_the_last_run),
          cmocka_unit_test(a_job_can_cancel_itself),
          cmocka_unit_test(cancelling_waits_for_a_run_on_another_thread))
