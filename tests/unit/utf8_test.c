/* Characters, against utf8proc's tables. */
#include <utf8proc.h>

#include "cli/values/utf8.h"
#include "tests/unit/check.h"

TEST(a_letter_is_as_wide_as_the_tables_say_and_harms_no_terminal) {
    struct buffer character = {0};
    struct buffer shown = {0};
    for (int32_t code = ' '; code < 0xd800; code++, character.size = shown.size = 0) {
        utf8_write(&character, code);
        assert_int_equal(utf8_width(buffer_slice(&character)), utf8proc_charwidth(code));
        utf8_write_harmless(&shown, buffer_slice(&character));
        if (utf8proc_category(code) == UTF8PROC_CATEGORY_CC)
            assert_int_equal(shown.bytes[0], '\\');
        else if (utf8proc_charwidth(code) > 0)
            assert_true(slice_equal(buffer_slice(&shown), buffer_slice(&character)));
    }
    buffer_release(&character);
    buffer_release(&shown);
}

RUN_TESTS(cmocka_unit_test(a_letter_is_as_wide_as_the_tables_say_and_harms_no_terminal))
