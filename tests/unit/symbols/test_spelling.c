#include "symbols/spelling.h"
#include "unit.h"

/* The compiler is the oracle: it both spells the literal and reads it. */
#define EXPECT_SAME(literal)                                \
    do {                                                    \
        g_autofree char *text = tw_spelling_text(#literal); \
        assert_string_equal(text, literal);                 \
    } while (0)

static void literals_read_as_the_compiler_reads_them(void **state)
{
    (void)state;
    EXPECT_SAME("");
    EXPECT_SAME("a\tb\n\a\b\f\r\v\\ \" \' \?");
    EXPECT_SAME("\1011 \7 \x4a"
                "b");
    EXPECT_SAME(u8"\u00b5 \U0001f600 µ"
                " R"
                "(not raw)");
}

static void a_literal_that_does_not_end_is_read_as_far_as_it_goes(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"\"abc", "abc"}, {"\"abc\\", "abc\\"}, {"R\"x(abc", ""}, {"R\"", ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = tw_spelling_text(cases[i][0]);
        assert_string_equal(text, cases[i][1]);
    }
}

static void arguments_split_only_at_the_macros_own_commas(void **state)
{
    (void)state;
    g_auto(GStrv) list = tw_spelling_arguments("\"a, \\\"b\", f(x, (y, z)), ',', 1'000, R\"(\",)\", p->q[2]");
    g_autofree char *joined = g_strjoinv("|", list);
    assert_string_equal(joined, "\"a, \\\"b\"|f(x, (y, z))|','|1'000|R\"(\",)\"|p->q[2]");

    g_auto(GStrv) none = tw_spelling_arguments("");
    assert_null(none[0]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(literals_read_as_the_compiler_reads_them),
        cmocka_unit_test(a_literal_that_does_not_end_is_read_as_far_as_it_goes),
        cmocka_unit_test(arguments_split_only_at_the_macros_own_commas),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
