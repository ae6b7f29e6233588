#include "decode/defmt/render.h"

#include <math.h>
#include <string.h>
#include <time.h>

#include "decode/defmt/cbor.h"
#include "decode/defmt/real.h"

#define STEPS_PER_NODE 256 /* a format may print a value many times, at every level of nesting */

struct writer {
    GString *out;
    const struct tw_defmt_frame *frame;
    int64_t steps;
    GArray *digits; /* may be NULL */
};

static bool has_style(const struct tw_defmt_hint *hint, enum tw_defmt_style style)
{
    return hint != NULL && hint->style == style;
}

static bool may_go_on(struct writer *writer)
{
    return writer->out->len < TW_DEFMT_MAX_TEXT_SIZE && writer->steps >= 0;
}

/* ---- Numbers ---- */

static void append_digits(GString *out, tw_u128 number, unsigned radix, int width, bool is_upper)
{
    const char *digits = is_upper ? "0123456789ABCDEF" : "0123456789abcdef";
    char buffer[128];
    char *at = buffer + sizeof buffer;
    for (; number > UINT64_MAX || (radix != 10 && number >= radix); number /= radix) {
        *--at = digits[number % radix];
    }
    uint64_t rest = (uint64_t)number;
    for (; radix == 10 && rest >= 10; rest /= 10) {
        *--at = digits[rest % 10];
    }
    *--at = digits[rest];
    for (gssize size = buffer + sizeof buffer - at; size < width; size++) {
        g_string_append_c(out, '0');
    }
    g_string_append_len(out, at, buffer + sizeof buffer - at);
}

static void append_field(GString *out, tw_u128 number, int width, char after)
{
    append_digits(out, number, 10, width, false);
    if (after != '\0') {
        g_string_append_c(out, after);
    }
}

/* `size` is that of a signed number, else 0. Hexadecimal has the type's width, but binary and octal have all
 * 128 bits. */
static void append_in_radix(struct writer *writer, tw_u128 number, unsigned size,
                            const struct tw_defmt_hint *hint)
{
    GString *out = writer->out;
    if (hint->has_prefix) {
        g_string_append(out, hint->radix == 16 ? "0x" : hint->radix == 8 ? "0o" : "0b");
    }
    size_t start = out->len;
    unsigned unused = size != 0 && hint->radix == 16 ? 128 - 8 * size : 0;
    append_digits(out, number << unused >> unused, hint->radix, hint->width - (hint->has_prefix ? 2 : 0),
                  hint->is_upper);
    if (writer->digits != NULL && hint->radix != 10) {
        struct tw_defmt_digits digits = {start, out->len, hint->radix, size != 0 && number >> 127 != 0,
                                         number};
        g_array_append_val(writer->digits, digits);
    }
}

static void append_time(GString *out, tw_u128 number, const struct tw_defmt_hint *hint)
{
    unsigned unit = hint->decimals == 6 ? 1000000 : hint->decimals == 3 ? 1000 : 1;
    tw_u128 seconds = number / unit;
    if (hint->style == TW_DEFMT_SECONDS) {
        append_field(out, seconds, 0, '\0');
    } else {
        time_t since_1970 = seconds <= INT64_MAX ? (time_t)seconds : INT64_MAX;
        struct tm date;
        if (hint->style == TW_DEFMT_DATE && gmtime_r(&since_1970, &date) != NULL) {
            long year = date.tm_year + 1900L;
            g_string_append_printf(out, "%s%ld-%02d-%02dT", year > 9999 ? "+" : "", year, date.tm_mon + 1,
                                   date.tm_mday);
        } else if (seconds >= 86400) {
            append_field(out, seconds / 86400, 0, ':');
        }
        append_field(out, seconds / 3600 % 24, 2, ':');
        append_field(out, seconds / 60 % 60, 2, ':');
        append_field(out, seconds % 60, 2, '\0');
    }
    if (hint->decimals > 0) {
        g_string_append_c(out, '.');
        append_field(out, number % unit, hint->decimals, '\0');
    }
    if (hint->style == TW_DEFMT_DATE) {
        g_string_append_c(out, 'Z');
    }
}

static void append_flags(GString *out, tw_u128 number, const GArray *flags)
{
    const char *separator = "";
    for (guint i = 0; i < flags->len; i++) {
        const struct tw_defmt_flag *flag = &g_array_index(flags, struct tw_defmt_flag, i);
        if (flag->value == 0 ? number == 0 : (number & flag->value) == flag->value) {
            g_string_append(g_string_append(out, separator), flag->name);
            separator = " | ";
        }
    }
    g_string_append(out, *separator == '\0' ? "(empty)" : "");
}

static void append_unsigned(struct writer *writer, tw_u128 number, const struct tw_defmt_hint *hint)
{
    const GArray *flags = hint != NULL && hint->style == TW_DEFMT_FLAGS
                              ? g_hash_table_lookup(writer->frame->table->flags, hint->flags)
                              : NULL;
    if (flags != NULL) {
        append_flags(writer->out, number, flags);
    } else if (has_style(hint, TW_DEFMT_RADIX)) {
        append_in_radix(writer, number, 0, hint);
    } else if (has_style(hint, TW_DEFMT_SECONDS) || has_style(hint, TW_DEFMT_TIME_OF_DAY)) {
        append_time(writer->out, number, hint);
    } else {
        append_field(writer->out, number, 0, '\0');
    }
}

static void append_signed(struct writer *writer, tw_u128 number, unsigned size,
                          const struct tw_defmt_hint *hint)
{
    GString *out = writer->out;
    bool is_styled = has_style(hint, TW_DEFMT_RADIX);
    if (is_styled && hint->radix != 10) {
        append_in_radix(writer, number, size, hint);
        return;
    }
    bool is_negative = number >> 127 != 0;
    if (is_negative) {
        g_string_append_c(out, '-');
    }
    append_field(out, is_negative ? -number : number, is_styled ? hint->width - is_negative : 0, '\0');
}

static void append_real(GString *out, const struct tw_defmt_use *use)
{
    double value = tw_defmt_real((uint64_t)use->node->number, use->piece->arg.size);
    if (isfinite(value)) {
        tw_defmt_append_real(out, value, use->piece->arg.size == 4, true);
    } else {
        g_string_append(out, isnan(value) ? "NaN" : value > 0 ? "inf" : "-inf");
    }
}

/* ---- Strings and bytes ---- */

static bool append_escape(GString *out, gunichar c)
{
    static const char escaped[] = "\t\n\r\"\\";
    const char *at = c < 0x80 ? memchr(escaped, (int)c, sizeof escaped - 1) : NULL;
    if (at != NULL) {
        g_string_append_c(out, '\\');
        g_string_append_c(out, "tnr\"\\"[at - escaped]);
    }
    return at != NULL;
}

/* Neither unprintable, nor drawn onto the character before it. */
static bool stands_alone(gunichar c)
{
    /* Unicode's Other_Grapheme_Extend, which GLib does not know. */
    static const gunichar extending[] = {
        0x9be,   0x9d7,   0xb3e,   0xb57,   0xbbe,   0xbd7,   0xcc0,   0xcc2,   0xcc7,   0xcc8,
        0xcca,   0xccb,   0xcd5,   0xcd6,   0xd3e,   0xd57,   0xdcf,   0xddf,   0x1715,  0x1734,
        0x1b35,  0x1b3b,  0x1b3d,  0x1b43,  0x1b44,  0x1baa,  0x1bf2,  0x1bf3,  0x302e,  0x302f,
        0xa953,  0xa9c0,  0xff9e,  0xff9f,  0x111c0, 0x11235, 0x1133e, 0x1134d, 0x11357, 0x114b0,
        0x114bd, 0x115af, 0x116b6, 0x11930, 0x1193d, 0x11f41, 0x16ff0, 0x16ff1, 0x1d165, 0x1d166,
        0x1d16d, 0x1d16e, 0x1d16f, 0x1d170, 0x1d171, 0x1d172,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(extending) && extending[i] <= c; i++) {
        if (extending[i] == c) {
            return false;
        }
    }
    GUnicodeType type = g_unichar_type(c);
    return c == ' ' || (g_unichar_isprint(c) && !g_unichar_isspace(c) && type != G_UNICODE_PRIVATE_USE &&
                        type != G_UNICODE_NON_SPACING_MARK && type != G_UNICODE_ENCLOSING_MARK);
}

static void append_quoted(GString *out, const char *at, size_t size)
{
    g_string_append_c(out, '"');
    for (const char *end = at + size; at < end; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (append_escape(out, c)) {
            continue;
        }
        if (c == 0) {
            g_string_append(out, "\\0");
        } else if (stands_alone(c)) {
            g_string_append_unichar(out, c);
        } else {
            g_string_append_printf(out, "\\u{%x}", c);
        }
    }
    g_string_append_c(out, '"');
}

static void append_ascii(GString *out, uint8_t byte)
{
    if (append_escape(out, byte)) {
        return;
    }
    if (g_ascii_isprint(byte)) {
        g_string_append_c(out, (char)byte);
    } else {
        append_digits(g_string_append(out, "\\x"), byte, 16, 2, false);
    }
}

static void append_bytes(struct writer *writer, const uint8_t *bytes, size_t size,
                         const struct tw_defmt_hint *hint)
{
    GString *out = writer->out;
    if (has_style(hint, TW_DEFMT_CBOR)) {
        tw_defmt_append_cbor(out, bytes, size);
        return;
    }
    bool is_ascii = has_style(hint, TW_DEFMT_ASCII);
    hint = has_style(hint, TW_DEFMT_RADIX) && hint->radix != 10 ? hint : NULL;
    g_string_append(out, is_ascii ? "b\"" : "[");
    for (size_t i = 0; i < size && may_go_on(writer); i++) {
        if (is_ascii) {
            append_ascii(out, bytes[i]);
        } else {
            g_string_append_len(out, ", ", i > 0 ? 2 : 0);
            append_unsigned(writer, bytes[i], hint);
        }
    }
    g_string_append_c(out, is_ascii ? '"' : ']');
}

static void append_bits(struct writer *writer, const struct tw_defmt_use *use,
                        const struct tw_defmt_hint *hint)
{
    tw_u128 number = tw_defmt_number_of(use);
    if (!has_style(hint, TW_DEFMT_ASCII)) {
        append_unsigned(writer, number, hint);
        return;
    }
    uint8_t bytes[sizeof number];
    size_t size = (size_t)(use->piece->arg.high - use->piece->arg.low + 7) / 8;
    for (size_t i = 0; i < size; i++) {
        bytes[i] = (uint8_t)(number >> 8 * (size - 1 - i));
    }
    append_bytes(writer, bytes, size, hint);
}

/* ---- Nested values ---- */

static void append_format(struct writer *writer, const struct tw_defmt_template *format, uint32_t args,
                          const struct tw_defmt_hint *outer);

static void append_elements(struct writer *writer, const struct tw_defmt_use *use,
                            const struct tw_defmt_hint *hint)
{
    const union tw_defmt_node *nodes = writer->frame->nodes;
    uint32_t first = use->node->next;
    bool is_list = use->piece->arg.type == TW_DEFMT_LIST;
    bool is_ascii = is_list && has_style(hint, TW_DEFMT_ASCII) && first != 0 && nodes[first].format->is_byte;
    g_string_append(writer->out, is_ascii ? "b\"" : is_list ? "[" : "");
    for (uint32_t at = first; at != 0 && may_go_on(writer); at = nodes[at].next) {
        writer->steps--;
        if (is_ascii && nodes[at].format->is_byte) {
            append_ascii(writer->out, (uint8_t)nodes[nodes[at].args].number);
        } else {
            g_string_append_len(writer->out, ", ", is_list && at != first ? 2 : 0);
            append_format(writer, nodes[at].format, nodes[at].args, hint);
        }
    }
    g_string_append(writer->out, is_ascii ? "\"" : is_list ? "]" : "");
}

const struct tw_defmt_hint *tw_defmt_hint_of(const struct tw_defmt_use *use)
{
    const struct tw_defmt_piece *piece = use->piece;
    bool inherits = piece->hint.style == TW_DEFMT_INHERITED ||
                    (piece->arg.type == TW_DEFMT_UNSIGNED && piece->hint.style == TW_DEFMT_DEBUG &&
                     !has_style(use->outer, TW_DEFMT_DATE)) ||
                    (piece->arg.type == TW_DEFMT_NESTED && has_style(use->outer, TW_DEFMT_ASCII));
    return inherits ? use->outer : &piece->hint;
}

tw_u128 tw_defmt_number_of(const struct tw_defmt_use *use)
{
    const struct tw_defmt_arg *arg = &use->piece->arg;
    unsigned above = arg->type == TW_DEFMT_BITS ? 128U - arg->high : 0;
    return use->node->number << above >> (above + arg->low);
}

static void append_use(struct writer *writer, const struct tw_defmt_use *use)
{
    const struct tw_defmt_hint *hint = tw_defmt_hint_of(use);
    const union tw_defmt_node *node = use->node;
    GString *out = writer->out;
    switch (use->piece->arg.type) {
    case TW_DEFMT_UNSIGNED:
        if (has_style(hint, TW_DEFMT_DATE)) {
            append_time(out, (uint64_t)node->number, hint);
        } else {
            append_unsigned(writer, node->number, hint);
        }
        break;
    case TW_DEFMT_SIGNED:
        append_signed(writer, node->number, use->piece->arg.size, hint);
        break;
    case TW_DEFMT_BITS:
        append_bits(writer, use, hint);
        break;
    case TW_DEFMT_REAL:
        append_real(out, use);
        break;
    case TW_DEFMT_BOOL:
        g_string_append(out, node->number != 0 ? "true" : "false");
        break;
    case TW_DEFMT_CHAR:
        g_string_append_unichar(out, (gunichar)node->number);
        break;
    case TW_DEFMT_STR:
    case TW_DEFMT_INTERNED:
    case TW_DEFMT_PRINTED:
        if (has_style(hint, TW_DEFMT_DEBUG)) {
            append_quoted(out, node->data, node->size);
        } else {
            g_string_append_len(out, node->data, (gssize)node->size);
        }
        break;
    case TW_DEFMT_BYTES:
        append_bytes(writer, (const uint8_t *)node->data, node->size, hint);
        break;
    case TW_DEFMT_NESTED:
        append_format(writer, node->format, node->args, hint);
        break;
    case TW_DEFMT_LIST:
    case TW_DEFMT_SEQUENCE:
        append_elements(writer, use, hint);
        break;
    }
}

static void append_format(struct writer *writer, const struct tw_defmt_template *format, uint32_t args,
                          const struct tw_defmt_hint *outer)
{
    for (uint32_t i = 0; i < format->piece_count && may_go_on(writer); i++) {
        const struct tw_defmt_piece *piece = &format->pieces[i];
        writer->steps--;
        if (piece->text->len > 0) {
            g_string_append_len(writer->out, piece->text->str, (gssize)piece->text->len);
        }
        if (piece->position >= 0) {
            const struct tw_defmt_use use = tw_defmt_use(writer->frame, piece, args, outer);
            append_use(writer, &use);
        }
    }
}

static struct writer begin(GString *out, const struct tw_defmt_frame *frame)
{
    return (struct writer){out, frame, (int64_t)STEPS_PER_NODE * frame->node_count, NULL};
}

static void end(struct writer *writer)
{
    if (!may_go_on(writer)) {
        GString *out = writer->out;
        if (out->len > TW_DEFMT_MAX_TEXT_SIZE) {
            g_string_truncate(out,
                              (size_t)(g_utf8_prev_char(out->str + TW_DEFMT_MAX_TEXT_SIZE + 1) - out->str));
        }
        g_string_append(out, "…");
    }
}

void tw_defmt_render_use(GString *out, const struct tw_defmt_frame *frame, const struct tw_defmt_use *use)
{
    struct writer writer = begin(out, frame);
    append_use(&writer, use);
    end(&writer);
}

void tw_defmt_render(GString *out, const struct tw_defmt_frame *frame, const struct tw_defmt_template *format,
                     uint32_t args)
{
    tw_defmt_render_noting(out, frame, format, args, NULL);
}

void tw_defmt_render_noting(GString *out, const struct tw_defmt_frame *frame,
                            const struct tw_defmt_template *format, uint32_t args, GArray *digits)
{
    struct writer writer = begin(out, frame);
    writer.digits = digits;
    append_format(&writer, format, args, NULL);
    end(&writer);
}
