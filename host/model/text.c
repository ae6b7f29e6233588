#include "model/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/decimal.h"
#include "model/printf.h"

/* A trace chooses these numbers, so they are bounded. */
#define MAX_NESTING 32
#define MAX_FIELD_WIDTH 512
#define MAX_MESSAGE_ARGS 64

/* The fewest digits, from those that the type always holds, that read back as the same number. */
static void append_real(GString *out, const struct tw_value *value)
{
    bool single = value->type == TW_VALUE_FLOAT;
    char text[32];
    for (int digits = single ? 6 : 15; digits <= (single ? 9 : 17); digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value->f);
        if ((single ? strtof(text, NULL) : strtod(text, NULL)) == value->f) {
            break;
        }
    }
    g_string_append(out, text);
}

static void append_integer(GString *out, uint64_t bits, bool is_signed)
{
    bool is_negative = is_signed && (int64_t)bits < 0;
    if (is_negative) {
        g_string_append_c(out, '-');
    }
    tw_append_decimal(out, is_negative ? 0 - bits : bits, 0);
}

static bool append_value(GString *out, struct tw_value_reader *in, unsigned nesting);

static void append_members(GString *out, struct tw_value_reader *in, const struct tw_value *value,
                           unsigned nesting)
{
    bool map = value->type == TW_VALUE_MAP;
    g_string_append_c(out, map ? '{' : '[');
    if (nesting == MAX_NESTING) {
        g_string_append(out, "…");
        in->at = in->end;
    }
    for (uint64_t i = 0; i < value->u && in->at != in->end; i++) {
        g_string_append(out, i > 0 ? ", " : "");
        if (append_value(out, in, nesting + 1) && map) {
            g_string_append(out, ": ");
            append_value(out, in, nesting + 1);
        }
    }
    g_string_append_c(out, map ? '}' : ']');
}

static bool append_value(GString *out, struct tw_value_reader *in, unsigned nesting)
{
    struct tw_value value;
    if (!tw_value_next(in, &value)) {
        return false;
    }
    switch (value.type) {
    case TW_VALUE_NULL:
        g_string_append(out, "(null)");
        break;
    case TW_VALUE_BOOL:
        g_string_append(out, value.u != 0 ? "true" : "false");
        break;
    case TW_VALUE_INT:
        append_integer(out, value.u, true);
        break;
    case TW_VALUE_UINT:
        append_integer(out, value.u, false);
        break;
    case TW_VALUE_POINTER:
        g_string_append_printf(out, "0x%" PRIx64, value.u);
        break;
    case TW_VALUE_FLOAT:
    case TW_VALUE_DOUBLE:
        append_real(out, &value);
        break;
    case TW_VALUE_STRING:
        g_string_append_len(out, value.data, (gssize)value.size);
        break;
    case TW_VALUE_BYTES:
        for (size_t i = 0; i < value.size; i++) {
            g_string_append_printf(out, i > 0 ? " %02x" : "%02x", (uint8_t)value.data[i]);
        }
        break;
    case TW_VALUE_ARRAY:
    case TW_VALUE_MAP:
        append_members(out, in, &value, nesting);
        break;
    }
    return true;
}

bool tw_value_text(GString *out, struct tw_value_reader *in)
{
    return append_value(out, in, 0);
}

/* A message's arguments, in any order that its format asks for them. */
struct args {
    struct tw_value_reader at[MAX_MESSAGE_ARGS];
    int count;
};

static void find_args(struct args *args, struct tw_value_reader in)
{
    uint64_t members = 0;
    struct tw_value value;
    args->count = 0;
    for (struct tw_value_reader before = in; args->count < MAX_MESSAGE_ARGS && tw_value_next(&in, &value);
         before = in) {
        if (members == 0) {
            args->at[args->count++] = before;
        } else {
            members--;
        }
        if (value.type == TW_VALUE_ARRAY || value.type == TW_VALUE_MAP) {
            members += value.u * (value.type == TW_VALUE_MAP ? 2 : 1);
        }
    }
}

static bool get_arg(const struct args *args, int index, struct tw_value *value)
{
    if (index < 0 || index >= args->count) {
        return false;
    }
    struct tw_value_reader in = args->at[index];
    return tw_value_next(&in, value);
}

static bool is_integer(const struct tw_value *value)
{
    return value->type >= TW_VALUE_BOOL && value->type <= TW_VALUE_POINTER;
}

static int amount_of(struct tw_printf_amount amount, const struct args *args, int absent)
{
    struct tw_value value;
    if (get_arg(args, amount.arg, &value) && is_integer(&value)) {
        return (int)CLAMP(value.i, -MAX_FIELD_WIDTH, MAX_FIELD_WIDTH);
    }
    return amount.value == TW_PRINTF_NONE ? absent : MIN(amount.value, MAX_FIELD_WIDTH);
}

/* Whatever is not a number for a numeric conversion: its text, cut and padded as %s would. */
static void append_as_text(GString *out, const struct tw_printf_piece *piece, const struct args *args,
                           const struct tw_value *value, int width, int precision)
{
    size_t start = out->len;
    if (piece->conversion == 'c' && is_integer(value)) {
        g_string_append_c(out, (char)value->u);
    } else {
        struct tw_value_reader in = args->at[piece->arg];
        append_value(out, &in, 0);
    }
    if (value->type == TW_VALUE_STRING && precision >= 0) {
        g_string_truncate(out, MIN(out->len, start + (size_t)precision));
    }
    bool left = width < 0 || strchr(piece->flags, '-') != NULL;
    while (out->len - start < (size_t)abs(width)) {
        g_string_insert_c(out, left ? -1 : (gssize)start, ' ');
    }
}

static void append_conversion(GString *out, const struct tw_printf_piece *piece, const struct args *args)
{
    struct tw_value value;
    if (!get_arg(args, piece->arg, &value)) {
        g_string_append_len(out, piece->spelling,
                            piece->conversion == '%' ? 1 : (gssize)piece->spelling_size);
        return;
    }

    int width = amount_of(piece->width, args, 0);
    int precision = amount_of(piece->precision, args, -1);
    bool real = value.type == TW_VALUE_FLOAT || value.type == TW_VALUE_DOUBLE;
    char format[24];
    if (is_integer(&value) && strchr("diouxXb", piece->conversion) != NULL) {
        unsigned unused = 64 - piece->bits;
        bool is_signed = piece->conversion == 'd' || piece->conversion == 'i';
        uint64_t top = value.u << unused;
        uint64_t bits = is_signed ? (uint64_t)((int64_t)top >> unused) : top >> unused;
        if ((is_signed || piece->conversion == 'u') && piece->flags[0] == '\0' && width == 0 &&
            precision < 0) {
            append_integer(out, bits, is_signed);
            return;
        }
        snprintf(format, sizeof format, "%%%s*.*j%c", piece->flags, piece->conversion);
        g_string_append_printf(out, format, width, precision, (uintmax_t)bits);
    } else if (real && strchr("eEfFgGaA", piece->conversion) != NULL) {
        snprintf(format, sizeof format, "%%%s*.*%c", piece->flags, piece->conversion);
        g_string_append_printf(out, format, width, precision, value.f);
    } else if (piece->conversion != 'n') {
        append_as_text(out, piece, args, &value, width, precision);
    }
}

void tw_message_text(GString *out, const char *format, const uint8_t *bytes, size_t size)
{
    struct args args;
    find_args(&args, tw_values(bytes, size));

    struct tw_printf_reader in = {.at = format};
    struct tw_printf_piece piece;
    while (tw_printf_next(&in, &piece)) {
        g_string_append_len(out, piece.text, (gssize)piece.text_size);
        append_conversion(out, &piece, &args);
    }
}
