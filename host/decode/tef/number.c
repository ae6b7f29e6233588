#include "decode/tef/number.h"

#define FINE_PER_NS 1000000000
#define FINE_DIGITS_PER_US 12
#define MAX_NS ((INT64_C(1) << 62) - 1)
#define MAX_FINE ((tw_fine_time)MAX_NS * FINE_PER_NS)
#define MAX_EXPONENT 100000000

static const char *take_sign(const char *at, bool *is_negative)
{
    *is_negative = *at == '-';
    return at + (*at == '-' || *at == '+');
}

/* NULL if it has no digit. */
static const char *take_exponent(const char *at, int64_t *exponent)
{
    bool is_negative;
    const char *digits = at = take_sign(at, &is_negative);
    int64_t value = 0;
    for (; g_ascii_isdigit(*at); at++) {
        value = MIN(10 * value + (*at - '0'), MAX_EXPONENT);
    }
    *exponent += is_negative ? -value : value;
    return at > digits ? at : NULL;
}

bool tw_fine_time_parse(const char *microseconds, tw_fine_time *time)
{
    bool is_negative;
    bool has_digit = false;
    bool in_fraction = false;
    const char *at = take_sign(microseconds, &is_negative);
    tw_fine_time value = 0;
    int64_t exponent = FINE_DIGITS_PER_US;
    for (; g_ascii_isdigit(*at) || (*at == '.' && !in_fraction); at++) {
        if (*at == '.') {
            in_fraction = true;
        } else if (value <= MAX_FINE) {
            value = 10 * value + (*at - '0');
            exponent -= in_fraction;
            has_digit = true;
        } else {
            exponent += !in_fraction;
        }
    }
    if (*at == 'e' || *at == 'E') {
        at = take_exponent(at + 1, &exponent);
    }
    for (; exponent > 0 && value != 0 && value <= MAX_FINE; exponent--) {
        value *= 10;
    }
    for (; exponent < 0 && value != 0; exponent++) {
        value /= 10;
    }
    *time = is_negative ? -value : value;
    return has_digit && at != NULL && *at == '\0' && value <= MAX_FINE;
}

bool tw_fine_time_round(tw_fine_time time, int64_t *ns)
{
    if (time < -MAX_FINE || time > MAX_FINE) {
        return false;
    }
    *ns =
        (int64_t)((time + MAX_FINE + FINE_PER_NS / 2) / FINE_PER_NS) - MAX_NS; /* halves go up, below 0 too */
    return true;
}

struct tw_value tw_number_value(const char *text)
{
    const char *digits = text + (*text == '-');
    const char *at = digits;
    uint64_t magnitude = 0;
    bool overflows = false;
    for (; g_ascii_isdigit(*at); at++) {
        overflows |= __builtin_mul_overflow(magnitude, 10, &magnitude);
        overflows |= __builtin_add_overflow(magnitude, *at - '0', &magnitude);
    }
    if ((at > digits && *at != '\0') || strcmp(digits, "Infinity") == 0 || strcmp(text, "NaN") == 0) {
        char *end;
        double real = g_ascii_strtod(text, &end);
        if (*end == '\0') {
            return (struct tw_value){TW_VALUE_DOUBLE, .f = real};
        }
    } else if (at > digits && !overflows && digits == text) {
        return (struct tw_value){TW_VALUE_UINT, .u = magnitude};
    } else if (at > digits && !overflows && magnitude <= UINT64_C(1) << 63) {
        return (struct tw_value){TW_VALUE_INT, .i = (int64_t)(0 - magnitude)};
    }
    return (struct tw_value){TW_VALUE_STRING, .data = text, .size = strlen(text)};
}
