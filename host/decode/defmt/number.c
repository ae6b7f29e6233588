#include "decode/defmt/number.h"

#include <math.h>
#include <string.h>

static bool parse_number(const char *text, struct tw_value *value)
{
    if (strcmp(text, "true") == 0 || strcmp(text, "false") == 0) {
        *value = (struct tw_value){TW_VALUE_UINT, .u = *text == 't'};
        return true;
    }
    unsigned radix = *text != '0' ? 10 : text[1] == 'x' ? 16 : text[1] == 'o' ? 8 : text[1] == 'b' ? 2 : 10;
    value->type = *text == '-' ? TW_VALUE_INT : TW_VALUE_UINT;
    if (*text == '-' ? g_ascii_string_to_signed(text, 10, INT64_MIN, 0, &value->i, NULL)
                     : g_ascii_string_to_unsigned(text + (radix != 10 ? 2 : 0), radix, 0, UINT64_MAX,
                                                  &value->u, NULL)) {
        return true;
    }
    char *end = NULL;
    *value = (struct tw_value){TW_VALUE_DOUBLE, .f = g_ascii_strtod(text, &end)};
    return end != text && *end == '\0' && isfinite(value->f);
}

const struct tw_defmt_digits *tw_defmt_digits_within(const GArray *noted, size_t start, size_t end)
{
    for (guint i = 0; i < noted->len; i++) {
        const struct tw_defmt_digits *digits = &g_array_index(noted, struct tw_defmt_digits, i);
        if (digits->end > start && digits->start < end) {
            return digits;
        }
    }
    return NULL;
}

static struct tw_value value_of(const struct tw_defmt_digits *digits)
{
    tw_u128 size = digits->is_negative ? -digits->number : digits->number;
    if (size > (digits->is_negative ? (uint64_t)INT64_MAX + 1 : UINT64_MAX)) {
        return (struct tw_value){TW_VALUE_DOUBLE, .f = digits->is_negative ? -(double)size : (double)size};
    }
    return (struct tw_value){digits->is_negative ? TW_VALUE_INT : TW_VALUE_UINT,
                             .u = (uint64_t)digits->number};
}

bool tw_defmt_read_number(const char *all, const GArray *noted, size_t start, size_t end,
                          struct tw_value *value)
{
    for (; start < end && g_ascii_isspace(all[start]); start++) {
    }
    for (; start < end && g_ascii_isspace(all[end - 1]); end--) {
    }
    const struct tw_defmt_digits *digits = tw_defmt_digits_within(noted, start, end);
    if (digits != NULL && start + 2 == digits->start && all[start] == '0' &&
        g_ascii_tolower(all[start + 1]) == (digits->radix == 16  ? 'x'
                                            : digits->radix == 8 ? 'o'
                                                                 : 'b')) {
        start += 2;
    }
    if (digits != NULL && start == digits->start && end == digits->end) {
        *value = value_of(digits);
        return true;
    }
    g_autofree char *text = g_strndup(all + start, end - start);
    if (digits == NULL) {
        return parse_number(text, value);
    }
    value->type = TW_VALUE_UINT;
    return g_ascii_string_to_unsigned(text, digits->radix, 0, UINT64_MAX, &value->u, NULL);
}
