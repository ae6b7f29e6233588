#include <string.h>

#include "model/text.h"
#include "unit.h"

#define INT(n) ((struct tw_value){.type = TW_VALUE_INT, .i = (n)})
#define UINT(n) ((struct tw_value){.type = TW_VALUE_UINT, .u = (n)})
#define REAL(kind, n) ((struct tw_value){.type = TW_VALUE_##kind, .f = (n)})
#define TEXT(kind, s) ((struct tw_value){.type = TW_VALUE_##kind, .data = (s), .size = sizeof(s) - 1})
#define GROUP(kind, n) ((struct tw_value){.type = TW_VALUE_##kind, .u = (n)})

static char *format(const char *text, const struct tw_value *values, size_t count)
{
    g_autoptr(GByteArray) args = g_byte_array_new();
    for (size_t i = 0; i < count; i++) {
        tw_value_append(args, values[i]);
    }
    GString *out = g_string_new(NULL);
    tw_message_text(out, text, args->data, args->len);
    return g_string_free(out, false);
}

#define EXPECT(expected, text, ...)                                         \
    do {                                                                    \
        const struct tw_value values[] = {__VA_ARGS__};                     \
        g_autofree char *made = format(text, values, G_N_ELEMENTS(values)); \
        assert_string_equal(made, expected);                                \
    } while (0)

static void integers_print_as_the_c_library_prints_them(void **state)
{
    (void)state;
    static const char *const flags[] = {"", "-", "+", " ", "#", "0", "-#", "+0"};
    static const char *const amounts[] = {"", "7", ".0", ".12", "25.3"};
    static const char *const lengths[] = {"hh", "h", "", "ll"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
#define ANY(array) (array)[g_rand_int_range(random, 0, G_N_ELEMENTS(array))]

    for (int i = 0; i < 5000; i++) {
        const char *length = ANY(lengths);
        char conversion = "diouxX"[g_rand_int_range(random, 0, 6)];
        g_autofree char *text = g_strdup_printf("<%%%s%s%s%c>", ANY(flags), ANY(amounts), length, conversion);
        int64_t number = (int64_t)((uint64_t)g_rand_int(random) << 32 | g_rand_int(random)) >> i % 64;
        g_autofree char *expected =
            length[0] == 'l' ? g_strdup_printf(text, (long long)number) : g_strdup_printf(text, (int)number);
        EXPECT(expected, text, INT(number));
    }
}

static void arguments_may_be_taken_by_position_and_give_widths(void **state)
{
    (void)state;
    EXPECT("b a b", "%2$s %1$s %2$s", TEXT(STRING, "a"), TEXT(STRING, "b"));
    EXPECT("[ab  ] [ 1.50]", "[%*.*s] [%*.2f]", INT(-4), INT(2), TEXT(STRING, "abc"), INT(5),
           REAL(FLOAT, 1.5));
}

static void a_format_that_does_not_fit_loses_nothing_and_writes_nowhere(void **state)
{
    (void)state;
    EXPECT("1 %d %y 100% %", "%d %d %y 100%% %", INT(1));
    EXPECT("text 2.5 7", "%d %x %s", TEXT(STRING, "text"), REAL(DOUBLE, 2.5), UINT(7));
    EXPECT("ab", "a%nb", UINT(0x1000));
}

static void a_width_from_the_trace_is_bounded(void **state)
{
    (void)state;
    const struct tw_value values[] = {INT(INT64_MAX), INT(1), INT(2)};
    g_autofree char *made = format("%*d%99999999999999999999d", values, G_N_ELEMENTS(values));
    assert_int_equal(strlen(made), 2 * 512);
}

static void values_nest_and_reals_take_their_shortest_form(void **state)
{
    (void)state;
    EXPECT("{k: [0.1, 0.30000000000000004], b: 01 ff} 18446744073709551615", "%s %s", GROUP(MAP, 2),
           TEXT(STRING, "k"), GROUP(ARRAY, 2), REAL(FLOAT, 0.1f), REAL(DOUBLE, 0.1 + 0.2), TEXT(STRING, "b"),
           TEXT(BYTES, "\x01\xff"), UINT(UINT64_MAX));
}

static void any_bytes_as_arguments_give_bounded_text(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int i = 0; i < 3000; i++) {
        uint8_t bytes[200];
        for (size_t k = 0; k < sizeof bytes; k++) {
            bytes[k] = i % 3 == 0 ? TW_VALUE_ARRAY : (uint8_t)g_rand_int_range(random, 0, i % 2 ? 12 : 256);
        }
        g_autoptr(GString) out = g_string_new(NULL);
        tw_message_text(out, "%s %d %f %c.", bytes, (size_t)i % sizeof bytes);
        assert_in_range(out->len, 4, 4000);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_print_as_the_c_library_prints_them),
        cmocka_unit_test(arguments_may_be_taken_by_position_and_give_widths),
        cmocka_unit_test(a_format_that_does_not_fit_loses_nothing_and_writes_nowhere),
        cmocka_unit_test(a_width_from_the_trace_is_bounded),
        cmocka_unit_test(values_nest_and_reals_take_their_shortest_form),
        cmocka_unit_test(any_bytes_as_arguments_give_bounded_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
