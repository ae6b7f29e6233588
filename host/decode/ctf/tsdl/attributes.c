/* The `{ key = value; ... }` bodies of blocks and of scalar types. */
#include <inttypes.h>
#include <string.h>

#include "decode/ctf/tsdl/parser.h"

const char *tw__parse_path(struct tw_parser *parser)
{
    struct tw_lexer *lexer = &parser->lexer;
    g_autoptr(GString) path = g_string_new(NULL);
    do {
        if (lexer->kind != TW_TOKEN_WORD) {
            tw__lexer_wanted(lexer, "a name");
            return NULL;
        }
        g_string_append_printf(path, "%s%s", path->len > 0 ? "." : "", lexer->text);
        tw__lexer_next(lexer);
    } while (tw__lexer_take(lexer, "."));
    return g_string_chunk_insert(lexer->strings, path->str);
}

bool tw__parse_number(struct tw_parser *parser, uint64_t *number)
{
    struct tw_lexer *lexer = &parser->lexer;
    bool negative = !tw__lexer_take(lexer, "+") && tw__lexer_take(lexer, "-");
    if (lexer->kind != TW_TOKEN_NUMBER) {
        return tw__lexer_wanted(lexer, "a number");
    }
    *number = negative ? 0 - lexer->number : lexer->number;
    tw__lexer_next(lexer);
    return true;
}

static bool parse_value(struct tw_parser *parser, struct tw_attribute *attribute)
{
    struct tw_lexer *lexer = &parser->lexer;
    if (lexer->kind == TW_TOKEN_STRING) {
        attribute->text = lexer->text;
        tw__lexer_next(lexer);
        return true;
    }
    if (lexer->kind == TW_TOKEN_WORD) {
        attribute->text = tw__parse_path(parser);
        return attribute->text != NULL;
    }
    attribute->is_number = true;
    attribute->is_negative = tw__lexer_is(lexer, "-");
    if (!tw__parse_number(parser, &attribute->number)) {
        return false;
    }
    char text[24];
    g_snprintf(text, sizeof text, attribute->is_negative ? "%" PRId64 : "%" PRIu64, attribute->number);
    attribute->text = g_string_chunk_insert(lexer->strings, text);
    return true;
}

static bool parse_attribute(struct tw_parser *parser, struct tw_attribute *attribute)
{
    struct tw_lexer *lexer = &parser->lexer;
    *attribute = (struct tw_attribute){.place = lexer->place, .text = "a type"};
    attribute->key = tw__parse_path(parser);
    if (tw__lexer_take(lexer, ":=")) {
        attribute->type = tw__parse_type(parser);
    } else if (tw__lexer_expect(lexer, "=")) {
        parse_value(parser, attribute);
    }
    return tw__lexer_expect(lexer, ";");
}

bool tw__parse_attributes(struct tw_parser *parser, tw_attribute_handler *handler, void *target)
{
    struct tw_lexer *lexer = &parser->lexer;
    if (!tw__parser_enter(parser)) {
        return false;
    }
    while (lexer->kind != TW_TOKEN_END && !tw__lexer_is(lexer, "}")) {
        struct tw_attribute attribute;
        if (tw__parser_at_declaration(parser)) {
            tw__parse_declaration(parser);
        } else if (parse_attribute(parser, &attribute) && !handler(parser, &attribute, target)) {
            tw__tsdl_warn(parser->schema, attribute.place, "unknown attribute `%s` is ignored",
                          attribute.key);
        }
    }
    return tw__parser_leave(parser);
}

bool tw__attribute_refuse(struct tw_parser *parser, const struct tw_attribute *attribute, const char *wanted)
{
    parser->lexer.place = attribute->place;
    return tw__lexer_fail(&parser->lexer, "`%s` is %s, but must be %s", attribute->key, attribute->text,
                          wanted);
}

uint64_t tw__attribute_number(struct tw_parser *parser, const struct tw_attribute *attribute, uint64_t least,
                              uint64_t most)
{
    if (attribute->is_number && !attribute->is_negative && attribute->number >= least &&
        attribute->number <= most) {
        return attribute->number;
    }
    g_autofree char *wanted = g_strdup_printf("a number from %" PRIu64 " to %" PRIu64, least, most);
    tw__attribute_refuse(parser, attribute, wanted);
    return least;
}

bool tw__attribute_among(const struct tw_attribute *attribute, const char *words)
{
    g_auto(GStrv) list = g_strsplit(words, " ", -1);
    g_autofree char *text = g_ascii_strdown(attribute->text, -1);
    return g_strv_contains((const char *const *)list, text);
}

enum tw_tsdl_order tw__attribute_order(struct tw_parser *parser, const struct tw_attribute *attribute)
{
    if (tw__attribute_among(attribute, "le little")) {
        return TW_TSDL_LITTLE;
    }
    if (tw__attribute_among(attribute, "be big network")) {
        return TW_TSDL_BIG;
    }
    if (!tw__attribute_among(attribute, "native")) {
        tw__attribute_refuse(parser, attribute, "le, be, network or native");
    }
    return TW_TSDL_NATIVE;
}
