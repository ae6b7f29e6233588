/* TEF gives the same calls on the sink however it is split, and however little memory the sorts have. */
#include "base/sorter.h"
#include "decode/tef/tef.h"
#include "decode/transcript.h"
#include "unit.h"

#define SMALL_MEMORY 2000

static struct tw_decoder *open_small(const struct tw_decoder_setup *setup, struct tw_error *err)
{
    return tw_tef_open(setup, SMALL_MEMORY, err);
}

static char *read_tef(const struct tw_format *format, const GString *text, size_t most, uint32_t seed)
{
    return transcribe(format, (struct tw_decoder_setup){.source = "t"}, (const uint8_t *)text->str, text->len,
                      most, seed);
}

static GString *random_trace(GRand *random, unsigned count)
{
    static const char phases[] = "BBEEXXiCbesM";
    GString *text = g_string_new("banner\n{\"traceEvents\":[");
    for (unsigned i = 0; i < count; i++) {
        g_autofree char *filler = g_strnfill(i % 500 == 1 ? 3 * SMALL_MEMORY : 2, 'x');
        g_string_append_printf(text, "{\"ph\":\"%c\",", phases[g_rand_int(random) % (sizeof phases - 1)]);
        g_string_append_printf(text, "\"name\":\"n%u\",", g_rand_int(random) % 4);
        g_string_append_printf(text, "\"ts\":%d.5,", g_rand_int_range(random, -50, 500));
        g_string_append_printf(text, "\"dur\":%u,", g_rand_int(random) % 20);
        g_string_append_printf(
            text, "\"tid\":%u,\"id2\":{\"local\":%u},\"args\":{\"n\":%u,\"s\":[\"%s\",NaN,-Infinity,],}},\n",
            i % 3, i % 5, i, filler);
    }
    return g_string_append(text, "]}");
}

static void test_splits_and_memory_change_nothing(void **state)
{
    (void)state;
    for (uint32_t seed = 0; seed < 4; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GString) text = random_trace(random, 3000);
        g_autofree char *whole = read_tef(&tw_tef_format, text, SIZE_MAX, seed);
        g_autofree char *pieces = read_tef(&(struct tw_format){.open = open_small}, text, 9, seed);
        assert_non_null(strstr(whole, "tally 3000 "));
        assert_string_equal(whole, pieces);
    }
}

static void test_damaged_text_ends_in_a_trace_or_an_error_that_names_it(void **state)
{
    (void)state;
    static const char bytes[] = "{}[],:\"\\0-e. \xff";
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint32_t round = 0; round < 1500; round++) {
        g_autoptr(GString) text = random_trace(random, 1 + round % 2 * 8);
        size_t at = g_rand_int(random) % text->len;
        text->str[at] = bytes[g_rand_int(random) % (sizeof bytes - 1)];
        g_string_truncate(text, text->len - g_rand_int(random) % 40);
        g_autofree char *result = read_tef(&tw_tef_format, text, 200, round);
        assert_true(g_str_has_prefix(result, "t: ") != (strstr(result, "\nrun ") != NULL));
    }
}

static void test_the_sort_is_stable_across_its_runs(void **state)
{
    (void)state;
    enum {
        COUNT = 20000
    };
    struct tw_error err = {0};
    struct tw_sorter *sorter = tw_sorter_new("t", SMALL_MEMORY, &err);
    for (uint32_t i = 0; i < COUNT; i++) {
        memcpy(tw_sorter_add(sorter, (struct tw_sort_key){.time = 4 - (int64_t)(i % 10)}, sizeof i), &i,
               sizeof i);
    }
    struct tw_sorted record;
    for (uint32_t place = 0; place < COUNT; place++) {
        uint32_t expected = place % (COUNT / 10) * 10 + 9 - place / (COUNT / 10);
        assert_true(tw_sorter_next(sorter, &record));
        assert_memory_equal(record.bytes, &expected, sizeof expected);
    }
    assert_false(tw_sorter_next(sorter, &record));
    tw_sorter_free(sorter);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_splits_and_memory_change_nothing),
        cmocka_unit_test(test_damaged_text_ends_in_a_trace_or_an_error_that_names_it),
        cmocka_unit_test(test_the_sort_is_stable_across_its_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
