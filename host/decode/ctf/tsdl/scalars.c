/* Integers, floating-point numbers, strings, and the labels of enums. */
#include <string.h>

#include "decode/ctf/tsdl/parser.h"

#define MAX_ALIGN (1u << 20)

static bool take_layout(struct tw_parser *parser, const struct tw_attribute *attribute,
                        struct tw_tsdl_type *type)
{
    if (strcmp(attribute->key, "align") == 0) {
        type->align = (uint32_t)tw__attribute_number(parser, attribute, 1, MAX_ALIGN);
        if ((type->align & (type->align - 1)) != 0) {
            tw__attribute_refuse(parser, attribute, "a power of two");
        }
    } else if (strcmp(attribute->key, "byte_order") == 0) {
        type->order = tw__attribute_order(parser, attribute);
    } else {
        return false;
    }
    return true;
}

static void take_clock(struct tw_parser *parser, const struct tw_attribute *attribute,
                       struct tw_tsdl_type *type)
{
    g_auto(GStrv) parts = g_strsplit(attribute->text, ".", 4);
    if (g_strv_length(parts) == 3 && strcmp(parts[0], "clock") == 0 && strcmp(parts[2], "value") == 0) {
        type->clock = g_string_chunk_insert(parser->schema->strings, parts[1]);
    } else {
        tw__attribute_refuse(parser, attribute, "clock.NAME.value");
    }
}

static bool take_integer(struct tw_parser *parser, const struct tw_attribute *attribute, void *target)
{
    struct tw_tsdl_type *type = target;
    if (strcmp(attribute->key, "size") == 0) {
        type->bits = (uint32_t)tw__attribute_number(parser, attribute, 1, 64);
    } else if (strcmp(attribute->key, "signed") == 0) {
        type->is_signed = tw__attribute_among(attribute, "true 1");
        if (!type->is_signed && !tw__attribute_among(attribute, "false 0")) {
            tw__attribute_refuse(parser, attribute, "true or false");
        }
    } else if (strcmp(attribute->key, "base") == 0) {
        type->is_hex = tw__attribute_among(attribute, "16 hex hexadecimal x p");
    } else if (strcmp(attribute->key, "encoding") == 0) {
        type->is_encoded = !tw__attribute_among(attribute, "none");
    } else if (strcmp(attribute->key, "map") == 0) {
        take_clock(parser, attribute, type);
    } else {
        return take_layout(parser, attribute, type);
    }
    return true;
}

bool tw__parse_integer(struct tw_parser *parser, struct tw_tsdl_type *type)
{
    struct tw_tsdl_place place = parser->lexer.place;
    type->kind = TW_TSDL_INTEGER;
    if (!tw__parse_attributes(parser, take_integer, type)) {
        return false;
    }
    if (type->bits == 0) {
        parser->lexer.place = place;
        return tw__lexer_fail(&parser->lexer, "this integer has no `size`");
    }
    if (type->align == 0) {
        type->align = type->bits % 8 == 0 ? 8 : 1;
    }
    return true;
}

struct float_parts {
    struct tw_tsdl_type *type;
    uint64_t exponent, mantissa;
};

static bool take_float(struct tw_parser *parser, const struct tw_attribute *attribute, void *target)
{
    struct float_parts *parts = target;
    if (strcmp(attribute->key, "exp_dig") == 0) {
        parts->exponent = tw__attribute_number(parser, attribute, 1, 128);
    } else if (strcmp(attribute->key, "mant_dig") == 0) {
        parts->mantissa = tw__attribute_number(parser, attribute, 1, 128);
    } else {
        return take_layout(parser, attribute, parts->type);
    }
    return true;
}

bool tw__parse_float(struct tw_parser *parser, struct tw_tsdl_type *type)
{
    struct tw_tsdl_place place = parser->lexer.place;
    struct float_parts parts = {.type = type};
    type->kind = TW_TSDL_FLOAT;
    type->align = 8;
    if (!tw__parse_attributes(parser, take_float, &parts)) {
        return false;
    }
    if (!(parts.exponent == 8 && parts.mantissa == 24) && !(parts.exponent == 11 && parts.mantissa == 53)) {
        parser->lexer.place = place;
        return tw__lexer_fail(&parser->lexer, "`exp_dig` and `mant_dig` must be 8 and 24, or 11 and 53");
    }
    type->bits = (uint32_t)(parts.exponent + parts.mantissa);
    return true;
}

static bool take_string(struct tw_parser *parser, const struct tw_attribute *attribute, void *target)
{
    (void)parser, (void)target;
    return strcmp(attribute->key, "encoding") == 0;
}

bool tw__parse_string(struct tw_parser *parser, struct tw_tsdl_type *type)
{
    type->kind = TW_TSDL_STRING;
    type->align = 8;
    return !tw__lexer_is(&parser->lexer, "{") || tw__parse_attributes(parser, take_string, NULL);
}

bool tw__parse_labels(struct tw_parser *parser, struct tw_tsdl_type *integer)
{
    struct tw_lexer *lexer = &parser->lexer;
    GArray *labels = g_array_new(FALSE, FALSE, sizeof(struct tw_ctf_label));
    uint64_t next = 0;
    tw__lexer_expect(lexer, "{");
    while (lexer->kind == TW_TOKEN_WORD || lexer->kind == TW_TOKEN_STRING) {
        struct tw_ctf_label label = {lexer->text, next, next};
        tw__lexer_next(lexer);
        if (tw__lexer_take(lexer, "=") && tw__parse_number(parser, &label.low)) {
            label.high = label.low;
            if (tw__lexer_take(lexer, "...")) {
                tw__parse_number(parser, &label.high);
            }
        }
        g_array_append_val(labels, label);
        next = label.high + 1;
        if (!tw__lexer_take(lexer, ",")) {
            break;
        }
    }
    integer->label_count = labels->len;
    integer->labels = tw__tsdl_own(parser->schema, g_array_free(labels, FALSE));
    return tw__lexer_expect(lexer, "}");
}
