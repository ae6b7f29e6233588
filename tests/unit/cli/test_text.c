#include "unit.h"

#include "cli/table.h"
#include "cli/text.h"
#include "cli/throttle.h"

static void hostile_text_is_escaped(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"plain, 25 °C 温度 \\ ", "plain, 25 °C 温度 \\ "},
        {"a\nb\rc\td", "a\\nb\\rc\\td"},
        {"\033[2J\a\177", "\\x1b[2J\\x07\\x7f"},
        {"\302\233|\233", "\\u009b|\\x9b"},             /* CSI, as UTF-8 and as a bare byte */
        {"\342\200\250\342\200\217", "\\u2028\\u200f"}, /* line separator, right-to-left mark */
        {"\300\233", "\\xc0\\x9b"},                     /* an overlong ESC */
        {"\355\240\200", "\\xed\\xa0\\x80"},            /* a surrogate */
        {"cut \342\202", "cut \\xe2\\x82"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) out = g_string_new(NULL);
        tw_text_safe(out, cases[i][0]);
        assert_string_equal(out->str, cases[i][1]);
    }
}

static void any_bytes_become_one_line_of_utf8(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 20000; round++) {
        size_t size = (size_t)g_rand_int_range(random, 1, 12);
        g_autofree char *bytes = g_malloc(size);
        for (size_t i = 0; i < size; i++) {
            bytes[i] = (char)g_rand_int(random);
        }
        g_autoptr(GString) out = g_string_new(NULL);
        tw_text_safe_bytes(out, bytes, size);
        assert_true(out->len >= size);
        assert_true(g_utf8_validate_len(out->str, out->len, NULL));
        for (const char *at = out->str; *at != '\0'; at = g_utf8_next_char(at)) {
            gunichar c = g_utf8_get_char(at);
            assert_true((c >= 0x20 && c < 0x7f) || c >= 0xa0);
        }
    }
}

static void numbers_have_separators_and_units(void **state)
{
    (void)state;
    assert_string_equal(tw_count(0).text, "0");
    assert_string_equal(tw_count(999).text, "999");
    assert_string_equal(tw_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
    assert_string_equal(tw_count_of(1, "gap").text, "1 gap");
    assert_string_equal(tw_count_of(1000, "gap").text, "1,000 gaps");
    assert_string_equal(tw_size(1234567).text, "1.235 MB");
    assert_string_equal(tw_duration(999).text, "999 ns");
    assert_string_equal(tw_duration(1000).text, "1.000 µs");
    assert_string_equal(tw_duration(99996).text, "100.0 µs");
    assert_string_equal(tw_duration(999951).text, "1.000 ms");
    assert_string_equal(tw_duration(86400000000000).text, "86400 s");
    assert_string_equal(tw_time(-1).text, "-0.000000001");
    assert_string_equal(tw_time(INT64_MIN).text, "-9223372036.854775808");
}

static void tables_align_by_columns_not_bytes(void **state)
{
    (void)state;
    static const struct tw_column columns[] = {{"Name", TW_LEFT}, {"Time", TW_RIGHT}};
    struct tw_table table;
    tw_table_init(&table, columns, G_N_ELEMENTS(columns));
    tw_table_add(&table, "温度計");
    tw_table_add_duration(&table, 1500);
    tw_table_add_part(&table, "More");
    tw_table_add(&table, "a\n");
    tw_table_add_duration(&table, 2000000000);
    g_autoptr(GString) out = g_string_new(NULL);
    tw_table_finish(&table, out, false);
    assert_string_equal(out->str, "Name        Time\n"
                                  "温度計  1.500 µs\n"
                                  "\n"
                                  "More        Time\n"
                                  "a\\n     2.000 s\n");
}

static void the_throttle_passes_a_burst_and_then_one_a_second(void **state)
{
    (void)state;
    struct tw_throttle throttle = {0};
    int passed = 0;
    for (uint64_t ms = 50000; ms < 55500; ms++) {
        passed += tw_throttle_pass(&throttle, ms);
    }
    assert_int_equal(passed, 15);
    assert_int_equal(throttle.refused, 5485);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hostile_text_is_escaped),
        cmocka_unit_test(any_bytes_become_one_line_of_utf8),
        cmocka_unit_test(numbers_have_separators_and_units),
        cmocka_unit_test(tables_align_by_columns_not_bytes),
        cmocka_unit_test(the_throttle_passes_a_burst_and_then_one_a_second),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
