#include "core/os/mapping.h"

#include <stdio.h>
#include <unistd.h>

#include "tests/unit/check.h"

/* The file may have its old contents again by the time that anybody looks. */
TEST(a_read_past_the_end_spoils_the_mapping_for_good) {
    enum { SIZE = 1 << 20 };
    FILE *file = tmpfile();
    assert_int_equal(pwrite(fileno(file), "x", 1, SIZE - 1), 1);
    struct mapping mapping = {0};
    mapping_open(&mapping, fileno(file), SIZE);
    const volatile char *last = mapping.bytes + SIZE - 1;
    struct slice all = {mapping.bytes, SIZE};

    mapping_enter(&mapping);
    assert_int_equal(*last, 'x');
    assert_true(mapping_leave(&mapping, all));

    assert_int_equal(ftruncate(fileno(file), 0), 0);
    mapping_enter(&mapping);
    assert_int_equal(*last, 0);
    assert_int_equal(pwrite(fileno(file), "x", 1, SIZE - 1), 1);
    assert_false(mapping_leave(&mapping, all));
    mapping_close(&mapping);
    fclose(file);
}

RUN_TESTS(cmocka_unit_test(a_read_past_the_end_spoils_the_mapping_for_good))
