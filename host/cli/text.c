#include "cli/text.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static bool steers_the_line(gunichar c)
{
    return g_unichar_iscntrl(c) || c == 0x061c || c == 0x200e || c == 0x200f || /* direction marks */
           (c >= 0x2028 && c <= 0x202e) ||                                      /* separators, overrides */
           (c >= 0x2066 && c <= 0x2069);                                        /* direction isolates */
}

void tw_text_safe_bytes(GString *out, const char *bytes, size_t size)
{
    for (const char *at = bytes, *end = bytes + size; at < end;) {
        unsigned char byte = (unsigned char)*at;
        gunichar c = byte < 0x80 ? byte : g_utf8_get_char_validated(at, end - at);
        bool valid = c <= 0x10ffff;
        const char *next = valid ? g_utf8_next_char(at) : at + 1;
        if (valid && !steers_the_line(c)) {
            g_string_append_len(out, at, next - at);
        } else if (c == '\n' || c == '\r' || c == '\t') {
            g_string_append(out, c == '\n' ? "\\n" : c == '\r' ? "\\r" : "\\t");
        } else if (next - at == 1) {
            g_string_append_printf(out, "\\x%02x", byte);
        } else {
            g_string_append_printf(out, "\\u%04x", c);
        }
        at = next;
    }
}

void tw_text_safe(GString *out, const char *text)
{
    tw_text_safe_bytes(out, text, strlen(text));
}

static int append_json(const char *bytes, size_t size, void *out)
{
    g_string_append_len(out, bytes, (gssize)size);
    return 0;
}

void tw_text_json(GString *out, json_t *value)
{
    json_dump_callback(value, append_json, out, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(6));
    json_decref(value);
    g_string_append_c(out, '\n');
}

size_t tw_text_width(const char *text)
{
    size_t width = 0;
    for (; *text != '\0'; text = g_utf8_next_char(text)) {
        gunichar c = g_utf8_get_char(text);
        width += g_unichar_iszerowidth(c) ? 0 : g_unichar_iswide(c) ? 2 : 1;
    }
    return width;
}

void tw_text_pad(GString *out, size_t width, size_t to)
{
    for (; width < to; width++) {
        g_string_append_c(out, ' ');
    }
}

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
