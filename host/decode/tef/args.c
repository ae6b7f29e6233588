#include "decode/tef/args.h"

#include <yajl/yajl_gen.h>

#include "decode/tef/number.h"
#include "model/text.h"

struct tw_value_reader tw_args_take(struct tw_value_reader *in)
{
    const uint8_t *start = in->at;
    struct tw_value value;
    for (uint64_t left = 1; left > 0 && tw_value_next(in, &value); left--) {
        left += value.type == TW_VALUE_MAP ? 2 * value.u : value.type == TW_VALUE_ARRAY ? value.u : 0;
    }
    return (struct tw_value_reader){start, in->at};
}

uint64_t tw_args_enter(struct tw_value_reader *in, enum tw_value_type type)
{
    struct tw_value value;
    return tw_value_next(in, &value) && value.type == type ? value.u : 0;
}

struct tw_value_reader tw_args_find(struct tw_value_reader map, const char *key)
{
    size_t size = strlen(key);
    struct tw_value name;
    for (uint64_t left = tw_args_enter(&map, TW_VALUE_MAP); left > 0 && tw_value_next(&map, &name); left--) {
        struct tw_value_reader member = tw_args_take(&map);
        if (name.size == size && memcmp(name.data, key, size) == 0) {
            return member;
        }
    }
    return (struct tw_value_reader){0};
}

struct tw_value tw_args_scalar(struct tw_value_reader in)
{
    struct tw_value value;
    if (!tw_value_next(&in, &value)) {
        return (struct tw_value){.type = TW_VALUE_NULL};
    }
    if (value.type != TW_VALUE_STRING) {
        return value;
    }
    g_autofree char *text = g_strndup(value.data, value.size);
    struct tw_value number = tw_number_value(text);
    return number.type != TW_VALUE_STRING ? number : value;
}

double tw_args_number(struct tw_value_reader map, const char *key)
{
    struct tw_value value = tw_args_scalar(tw_args_find(map, key));
    return tw_value_number(&value);
}

uint64_t tw_args_unsigned(struct tw_value_reader map, const char *key)
{
    struct tw_value value = tw_args_scalar(tw_args_find(map, key));
    return value.type == TW_VALUE_UINT ? value.u : 0;
}

char *tw_args_text(struct tw_value_reader map, const char *key)
{
    struct tw_value_reader member = tw_args_find(map, key);
    GString *text = g_string_new(NULL);
    bool is_found = tw_value_text(text, &member);
    return g_string_free(text, !is_found);
}

static void generate(yajl_gen out, struct tw_value_reader *in)
{
    struct tw_value value = {.type = TW_VALUE_NULL};
    tw_value_next(in, &value);
    char digits[24];
    switch (value.type) {
    case TW_VALUE_BOOL:
        yajl_gen_bool(out, value.u != 0);
        break;
    case TW_VALUE_INT:
        yajl_gen_integer(out, value.i);
        break;
    case TW_VALUE_UINT:
        yajl_gen_number(out, digits,
                        (size_t)g_snprintf(digits, sizeof digits, "%" G_GUINT64_FORMAT, value.u));
        break;
    case TW_VALUE_DOUBLE:
        if (yajl_gen_double(out, value.f) != yajl_gen_status_ok) {
            yajl_gen_null(out);
        }
        break;
    case TW_VALUE_STRING:
        yajl_gen_string(out, (const unsigned char *)value.data, value.size);
        break;
    case TW_VALUE_ARRAY:
    case TW_VALUE_MAP: {
        bool is_map = value.type == TW_VALUE_MAP;
        (is_map ? yajl_gen_map_open : yajl_gen_array_open)(out);
        for (uint64_t left = is_map ? 2 * value.u : value.u; left > 0; left--) {
            generate(out, in);
        }
        (is_map ? yajl_gen_map_close : yajl_gen_array_close)(out);
        break;
    }
    default:
        yajl_gen_null(out);
    }
}

void tw_args_append_json(GString *out, struct tw_value_reader in)
{
    yajl_gen generator = yajl_gen_alloc(NULL);
    generate(generator, &in);
    const unsigned char *text;
    size_t size;
    yajl_gen_get_buf(generator, &text, &size);
    g_string_append_len(out, (const char *)text, (gssize)size);
    yajl_gen_free(generator);
}
