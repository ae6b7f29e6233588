#include "base/number.h"

#include <glib.h>
#include <inttypes.h>
#include <stdio.h>

struct tw_number tw_count(uint64_t count)
{
    struct tw_number number = {""};
    char digits[21];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    char *out = number.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0) {
            *out++ = ',';
        }
        *out++ = digits[i];
    }
    return number;
}

struct tw_number tw_count_of(uint64_t count, const char *thing)
{
    struct tw_number number;
    g_snprintf(number.text, sizeof number.text, "%s %s%s", tw_count(count).text, thing,
               count == 1 ? "" : "s");
    return number;
}

/* Four significant digits, in units that are each a thousand times the one before. */
static struct tw_number scaled(double value, const char *const *units, size_t unit_count)
{
    size_t unit = 0;
    for (; ABS(value) >= 999.95 && unit + 1 < unit_count; unit++) {
        value /= 1000;
    }
    double size = ABS(value);
    int decimals = unit == 0 || size >= 999.95 ? 0 : size >= 99.995 ? 1 : size >= 9.9995 ? 2 : 3;
    struct tw_number number;
    g_snprintf(number.text, sizeof number.text, "%.*f %s", decimals, value, units[unit]);
    return number;
}

struct tw_number tw_size(uint64_t bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    return scaled((double)bytes, units, G_N_ELEMENTS(units));
}

struct tw_number tw_duration(int64_t ns)
{
    static const char *const units[] = {"ns", "µs", "ms", "s"};
    return scaled((double)ns, units, G_N_ELEMENTS(units));
}

struct tw_number tw_time(int64_t ns)
{
    uint64_t size = ns < 0 ? 0 - (uint64_t)ns : (uint64_t)ns;
    struct tw_number number;
    snprintf(number.text, sizeof number.text, "%s%" PRIu64 ".%09" PRIu64, ns < 0 ? "-" : "",
             size / 1000000000, size % 1000000000);
    return number;
}
