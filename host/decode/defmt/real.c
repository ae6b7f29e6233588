#include "decode/defmt/real.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* digits x 10^exponent */
struct decimal {
    uint64_t digits;
    int exponent;
};

/* Where the power of ten is exact, one division reads a decimal correctly, and printf is not needed. */
static bool shorten_quickly(double value, bool is_single, struct decimal *out)
{
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    size_t count = is_single ? 13 : G_N_ELEMENTS(powers); /* a float times 10^12 is still exact */
    double limit = is_single ? 1e9 : 1e15;
    if (is_single && value >= 1e6) {
        return false; /* it may have fewer digits than places */
    }
    for (size_t i = 0; i < count && value * powers[i] < limit; i++) {
        double digits = rint(value * powers[i]);
        double read = digits / powers[i];
        if ((is_single ? (double)(float)read : read) == value) {
            *out = (struct decimal){(uint64_t)digits, -(int)i};
            return true;
        }
    }
    return false;
}

static bool reads_back(struct decimal decimal, double value, bool is_single)
{
    char text[32];
    snprintf(text, sizeof text, "%" PRIu64 "e%d", decimal.digits, decimal.exponent);
    return (is_single ? strtof(text, NULL) : strtod(text, NULL)) == value;
}

static struct decimal shorten(double value, bool is_single)
{
    struct decimal decimal = {0};
    if (shorten_quickly(value, is_single, &decimal)) {
        return decimal;
    }
    int unused = 0;
    bool is_power_of_two = frexp(value, &unused) == 0.5;
    bool is_normal = value >= (is_single ? FLT_MIN : DBL_MIN);
    for (int count = !is_normal ? 1 : is_single ? FLT_DIG : DBL_DIG;; count++) {
        char text[32];
        snprintf(text, sizeof text, "%.*e", count - 1, value);
        const char *at = text;
        for (decimal.digits = 0; *at != 'e'; at++) {
            decimal.digits = *at == '.' ? decimal.digits : 10 * decimal.digits + (uint64_t)(*at - '0');
        }
        decimal.exponent = (int)strtol(at + 1, NULL, 10) - count + 1;
        if (count == (is_single ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG) ||
            reads_back(decimal, value, is_single)) {
            return decimal;
        }
        decimal.digits++; /* above a power of two, the next number is twice as far away as below */
        if (is_power_of_two && reads_back(decimal, value, is_single)) {
            return decimal;
        }
    }
}

static void append_zeros(GString *out, int count)
{
    for (; count > 0; count--) {
        g_string_append_c(out, '0');
    }
}

void tw_defmt_append_real(GString *out, double value, bool is_single, bool may_scale)
{
    if (signbit(value)) {
        g_string_append_c(out, '-');
    }
    struct decimal decimal = shorten(fabs(value), is_single);
    for (; decimal.digits != 0 && decimal.digits % 10 == 0; decimal.digits /= 10) {
        decimal.exponent++;
    }
    char buffer[20];
    int count = 0;
    do {
        buffer[sizeof buffer - (size_t)++count] = (char)('0' + decimal.digits % 10);
    } while ((decimal.digits /= 10) != 0);
    const char *digits = buffer + sizeof buffer - count;

    int point = count + decimal.exponent;
    if (may_scale && (point > (is_single ? 13 : 16) || point <= (is_single ? -6 : -5))) {
        g_string_append_printf(out, "%c%s%.*se%d", digits[0], count > 1 ? "." : "", count - 1, digits + 1,
                               point - 1);
        return;
    }
    int whole = CLAMP(point, 0, count);
    g_string_append_len(out, digits, whole);
    append_zeros(out, point > 0 ? point - count : 1);
    g_string_append_c(out, '.');
    append_zeros(out, whole == count ? 1 : -point);
    g_string_append_len(out, digits + whole, count - whole);
}
