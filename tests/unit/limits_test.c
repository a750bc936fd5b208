#include "cli/query/limits.h"

#include "tests/unit/check.h"

static size_t limit_for(const char *membership) {
    struct arena arena = {0};
    size_t limit =
        limits_of_cgroups(RESOURCE_MEMORY, padded(&arena, membership), "tests/data/cgroup", &arena);
    arena_release(&arena);
    return limit;
}

TEST(the_lowest_limit_on_the_way_to_the_root_counts) {
    assert_int_equal(limit_for("0::/ci/job\n"), 512 << 20);
    assert_int_equal(limit_for("0::/\n"), SIZE_MAX);
}

TEST(a_container_may_see_its_group_as_the_root) {
    assert_int_equal(limit_for("5:cpu,cpuacct:/docker/1f\n4:memory:/docker/1f\n"), 256 << 20);
}

TEST(a_quota_of_processor_time_is_rounded_up) {
    struct arena arena = {0};
    assert_int_equal(limits_of_cgroups(RESOURCE_PROCESSORS, padded(&arena, "0::/ci/job\n"),
                                       "tests/data/cgroup", &arena),
                     3);
    arena_release(&arena);
}

RUN_TESTS(cmocka_unit_test(a_quota_of_processor_time_is_rounded_up),
          cmocka_unit_test(the_lowest_limit_on_the_way_to_the_root_counts),
          cmocka_unit_test(a_container_may_see_its_group_as_the_root))
