#include "export/json_text.h"

#include <math.h>

#define MAX_DIGITS 20

static const char pairs[] = "00010203040506070809101112131415161718192021222324252627282930313233343536373839"
                            "40414243444546474849505152535455565758596061626364656667686970717273747576777879"
                            "8081828384858687888990919293949596979899";

static size_t count_digits(uint64_t value)
{
    size_t count = 1;
    for (; value >= 10000; value /= 10000) {
        count += 4;
    }
    return count + (value >= 10) + (value >= 100) + (value >= 1000);
}

void tw_json_uint(GString *out, uint64_t value)
{
    char *end = tw_json_room(out, MAX_DIGITS) + count_digits(value);
    tw_json_commit(out, end);
    for (; value >= 100; value /= 100) {
        end -= 2;
        memcpy(end, pairs + 2 * (value % 100), 2);
    }
    if (value >= 10) {
        memcpy(end - 2, pairs + 2 * value, 2);
    } else {
        end[-1] = (char)('0' + value);
    }
}

void tw_json_int(GString *out, int64_t value)
{
    if (value < 0) {
        TW_JSON_LITERAL(out, "-");
    }
    tw_json_uint(out, value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}

void tw_json_microseconds(GString *out, uint64_t nanoseconds)
{
    size_t rest = nanoseconds % 1000;
    const char decimals[] = {'.', (char)('0' + rest / 100), pairs[2 * (rest % 100)],
                             pairs[2 * (rest % 100) + 1]};
    tw_json_uint(out, nanoseconds / 1000);
    tw_json_raw(out, decimals, sizeof decimals);
}

static bool is_plain(char c)
{
    return (unsigned char)(c - ' ') < 0x7f - ' ' && c != '"' && c != '\\';
}

static void escape_slowly(GString *out, const char *text, size_t size)
{
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)size);
    for (const char *at = valid; *at != '\0'; at++) {
        if (*at == '"' || *at == '\\') {
            g_string_append_c(out, '\\');
        }
        if (g_ascii_iscntrl(*at)) {
            g_string_append_printf(out, "\\u%04x", (unsigned)*at);
        } else {
            g_string_append_c(out, *at);
        }
    }
}

void tw_json_escaped(GString *out, const char *text, size_t size)
{
    char *to = tw_json_room(out, size);
    size_t plain = 0;
    for (; plain < size && is_plain(text[plain]); plain++) {
        to[plain] = text[plain];
    }
    tw_json_commit(out, to + plain);
    if (plain < size) {
        escape_slowly(out, text + plain, size - plain);
    }
}

static void append_real(GString *out, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append(out, isfinite(value) ? g_ascii_dtostr(text, sizeof text, value) : "null");
}

/* CTF's maps have strings for keys. */
static void append_nested(GString *out, bool is_map, uint64_t count, struct tw_value_reader *rest)
{
    struct tw_value item;
    g_string_append_c(out, is_map ? '{' : '[');
    for (uint64_t i = 0; i < count << is_map && tw_value_next(rest, &item); i++) {
        if (i > 0) {
            g_string_append_c(out, is_map && i % 2 == 1 ? ':' : ',');
        }
        tw_json_value(out, &item, rest);
    }
    g_string_append_c(out, is_map ? '}' : ']');
}

void tw_json_value(GString *out, const struct tw_value *value, struct tw_value_reader *rest)
{
    switch (value->type) {
    case TW_VALUE_UINT:
    case TW_VALUE_POINTER:
        tw_json_uint(out, value->u);
        break;
    case TW_VALUE_INT:
        tw_json_int(out, value->i);
        break;
    case TW_VALUE_STRING:
    case TW_VALUE_BYTES:
        TW_JSON_LITERAL(out, "\"");
        tw_json_escaped(out, value->data, value->size);
        TW_JSON_LITERAL(out, "\"");
        break;
    case TW_VALUE_FLOAT:
    case TW_VALUE_DOUBLE:
        append_real(out, value->f);
        break;
    case TW_VALUE_ARRAY:
    case TW_VALUE_MAP:
        append_nested(out, value->type == TW_VALUE_MAP, value->u, rest);
        break;
    case TW_VALUE_BOOL:
        g_string_append(out, value->u != 0 ? "true" : "false");
        break;
    case TW_VALUE_NULL:
        TW_JSON_LITERAL(out, "null");
        break;
    }
}
