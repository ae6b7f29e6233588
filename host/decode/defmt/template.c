#include "decode/defmt/template.h"

#include <string.h>

#define MAX_ARGS 1024
#define MAX_WIDTH 4096
#define FLAGS_HINT "__internal_bitflags_"

static const struct {
    const char *name;
    enum tw_defmt_type type;
    uint32_t size;
} types[] = {
    {"u8", TW_DEFMT_UNSIGNED, 1},
    {"u16", TW_DEFMT_UNSIGNED, 2},
    {"u32", TW_DEFMT_UNSIGNED, 4},
    {"u64", TW_DEFMT_UNSIGNED, 8},
    {"u128", TW_DEFMT_UNSIGNED, 16},
    {"usize", TW_DEFMT_UNSIGNED, 4},
    {"i8", TW_DEFMT_SIGNED, 1},
    {"i16", TW_DEFMT_SIGNED, 2},
    {"i32", TW_DEFMT_SIGNED, 4},
    {"i64", TW_DEFMT_SIGNED, 8},
    {"i128", TW_DEFMT_SIGNED, 16},
    {"isize", TW_DEFMT_SIGNED, 4},
    {"f32", TW_DEFMT_REAL, 4},
    {"f64", TW_DEFMT_REAL, 8},
    {"bool", TW_DEFMT_BOOL, 1},
    {"char", TW_DEFMT_CHAR, 4},
    {"str", TW_DEFMT_STR, TW_DEFMT_COUNTED},
    {"istr", TW_DEFMT_INTERNED, 0},
    {"[u8]", TW_DEFMT_BYTES, TW_DEFMT_COUNTED},
    {"?", TW_DEFMT_NESTED, 0},
    {"[?]", TW_DEFMT_LIST, TW_DEFMT_COUNTED},
    {"__internal_Debug", TW_DEFMT_PRINTED, 0},
    {"__internal_Display", TW_DEFMT_PRINTED, 0},
    {"__internal_FormatSequence", TW_DEFMT_SEQUENCE, 0},
};

static const struct {
    const char *name;
    struct tw_defmt_hint hint;
} hints[] = {
    {"", {TW_DEFMT_RADIX, .radix = 10}},
    {"x", {TW_DEFMT_RADIX, .radix = 16}},
    {"X", {TW_DEFMT_RADIX, .radix = 16, .is_upper = true}},
    {"o", {TW_DEFMT_RADIX, .radix = 8}},
    {"b", {TW_DEFMT_RADIX, .radix = 2}},
    {"a", {.style = TW_DEFMT_ASCII}},
    {"?", {.style = TW_DEFMT_DEBUG}},
    {"us", {TW_DEFMT_SECONDS, .decimals = 6}},
    {"ms", {TW_DEFMT_SECONDS, .decimals = 3}},
    {"tus", {TW_DEFMT_TIME_OF_DAY, .decimals = 6}},
    {"tms", {TW_DEFMT_TIME_OF_DAY, .decimals = 3}},
    {"ts", {.style = TW_DEFMT_TIME_OF_DAY}},
    {"iso8601ms", {TW_DEFMT_DATE, .decimals = 3}},
    {"iso8601s", {.style = TW_DEFMT_DATE}},
    {"cbor", {.style = TW_DEFMT_CBOR}},
};

static bool skip(const char **at, const char *prefix)
{
    bool matches = g_str_has_prefix(*at, prefix);
    *at += matches ? strlen(prefix) : 0;
    return matches;
}

static bool read_number(const char **at, uint32_t *number)
{
    if (!g_ascii_isdigit(**at)) {
        return false;
    }
    char *end = NULL;
    uint64_t value = g_ascii_strtoull(*at, &end, 10);
    *number = (uint32_t)MIN(value, TW_DEFMT_COUNTED - 1);
    *at = end;
    return true;
}

static bool parse_type(const char *at, struct tw_defmt_arg *arg)
{
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        if (strcmp(at, types[i].name) == 0) {
            *arg = (struct tw_defmt_arg){.type = types[i].type, .size = types[i].size};
            return true;
        }
    }
    bool is_bytes = skip(&at, "[u8;");
    if (is_bytes || skip(&at, "[?;")) {
        arg->type = is_bytes ? TW_DEFMT_BYTES : TW_DEFMT_LIST;
        at += strspn(at, " ");
        return read_number(&at, &arg->size) && strcmp(at, "]") == 0;
    }
    uint32_t low = 0;
    uint32_t high = 0;
    if (!read_number(&at, &low) || !skip(&at, "..") || !read_number(&at, &high)) {
        return false;
    }
    *arg = (struct tw_defmt_arg){TW_DEFMT_BITS, 0, (uint8_t)low, (uint8_t)high};
    return *at == '\0' && low < high && high <= 128;
}

static struct tw_defmt_hint parse_hint(const char *at)
{
    struct tw_defmt_hint hint = {.style = TW_DEFMT_UNKNOWN};
    bool has_prefix = skip(&at, "#");
    uint32_t width = 0;
    if (skip(&at, "0") && !read_number(&at, &width)) {
        return hint;
    }
    if (skip(&at, FLAGS_HINT)) {
        return (struct tw_defmt_hint){TW_DEFMT_FLAGS, .flags = g_strdup(at)};
    }
    for (size_t i = 0; i < G_N_ELEMENTS(hints); i++) {
        if (strcmp(at, hints[i].name) == 0) {
            hint = hints[i].hint;
            hint.has_prefix = has_prefix && hint.radix != 10;
            hint.width = (uint16_t)MIN(width, MAX_WIDTH);
        }
    }
    return hint;
}

/* `text` is what stands between the braces. */
static bool parse_parameter(char *text, uint32_t *next_position, struct tw_defmt_piece *piece)
{
    char *colon = strchr(text, ':');
    if (colon != NULL) {
        *colon = '\0';
        piece->hint = parse_hint(colon + 1);
    }
    const char *at = text;
    uint32_t position = 0;
    if (!read_number(&at, &position)) {
        position = (*next_position)++;
    }
    piece->position = (int)MIN(position, MAX_ARGS);
    piece->arg.type = TW_DEFMT_NESTED;
    return position < MAX_ARGS && (*at == '\0' || (*at == '=' && parse_type(at + 1, &piece->arg)));
}

static bool parse_pieces(const char *at, const char *end, GArray *pieces)
{
    for (uint32_t next_position = 0; at < end;) {
        const struct tw_defmt_piece blank = {.text = g_string_new(NULL), .position = -1};
        g_array_append_val(pieces, blank);
        struct tw_defmt_piece *piece = &g_array_index(pieces, struct tw_defmt_piece, pieces->len - 1);
        for (; at < end; at++) {
            if ((*at == '{' || *at == '}') && at + 1 < end && at[1] == *at) {
                at++;
            } else if (*at == '{') {
                break;
            }
            g_string_append_c(piece->text, *at);
        }
        if (at == end) {
            break;
        }
        const char *close = memchr(at, '}', (size_t)(end - at));
        if (close == NULL) {
            return false;
        }
        g_autofree char *parameter = g_strndup(at + 1, (size_t)(close - at - 1));
        if (!parse_parameter(parameter, &next_position, piece)) {
            return false;
        }
        at = close + 1;
    }
    return true;
}

/* Each position is sent once. Its bitfields share the bytes that span them all. */
static bool find_args(struct tw_defmt_template *format)
{
    for (uint32_t i = 0; i < format->piece_count; i++) {
        format->arg_count = MAX(format->arg_count, (uint32_t)(format->pieces[i].position + 1));
    }
    format->args = g_new0(struct tw_defmt_arg, format->arg_count);
    bool is_seen[MAX_ARGS] = {false};
    uint32_t seen = 0;
    for (uint32_t i = 0; i < format->piece_count && format->pieces[i].position >= 0; i++) {
        const struct tw_defmt_piece *piece = &format->pieces[i];
        struct tw_defmt_arg *arg = &format->args[piece->position];
        if (!is_seen[piece->position]) {
            is_seen[piece->position] = true;
            seen++;
            *arg = piece->arg;
        }
        if (arg->type != piece->arg.type || (arg->type != TW_DEFMT_BITS && arg->size != piece->arg.size)) {
            return false;
        }
        if (arg->type == TW_DEFMT_BITS) {
            arg->low = MIN(arg->low, piece->arg.low);
            arg->high = MAX(arg->high, piece->arg.high);
            for (arg->size = 1; (int)arg->size <= (arg->high - 1) / 8 - arg->low / 8;) {
                arg->size *= 2;
            }
        }
    }
    return seen == format->arg_count;
}

struct tw_defmt_template *tw_defmt_template_parse(const char *text, size_t size)
{
    GArray *pieces = g_array_new(FALSE, FALSE, sizeof(struct tw_defmt_piece));
    bool ok = parse_pieces(text, text + size, pieces);
    struct tw_defmt_template *format = g_new0(struct tw_defmt_template, 1);
    format->piece_count = pieces->len;
    format->pieces = (void *)g_array_free(pieces, FALSE);
    format->is_byte = size == 5 && memcmp(text, "{=u8}", size) == 0;
    if (!ok || !find_args(format)) {
        tw_defmt_template_free(format);
        return NULL;
    }
    return format;
}

void tw_defmt_template_free(struct tw_defmt_template *format)
{
    if (format == NULL) {
        return;
    }
    for (uint32_t i = 0; i < format->piece_count; i++) {
        g_string_free(format->pieces[i].text, TRUE);
        g_free(format->pieces[i].hint.flags);
    }
    g_free(format->pieces);
    g_free(format->args);
    g_free(format);
}
