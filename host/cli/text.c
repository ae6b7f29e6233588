#include "cli/text.h"

#include <stdbool.h>
#include <string.h>

#include "analysis/report.h"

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

void tw_text_json(GString *out, json_t *value)
{
    tw_report_append(out, value, JSON_ENSURE_ASCII);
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
