/* What the parts of the TSDL parser share. A function that fails has told the lexer. */
#pragma once

#include "decode/ctf/tsdl/lexer.h"

struct tw_parser {
    struct tw_lexer lexer;
    struct tw_tsdl *schema;
    GPtrArray *scopes; /* tables of type names, the innermost last */
};

/* `key = value;` or `key := type;` */
struct tw_attribute {
    const char *key;
    const char *text; /* the value as written, less any quotes */
    bool is_number, is_negative;
    uint64_t number; /* two's complement */
    const struct tw_tsdl_type *type;
    struct tw_tsdl_place place;
};

/* Takes one attribute of a block. False if it does not know the key, which makes a warning. */
typedef bool tw_attribute_handler(struct tw_parser *parser, const struct tw_attribute *attribute,
                                  void *target);

/* attributes.c */
bool tw__parse_attributes(struct tw_parser *parser, tw_attribute_handler *handler, void *target);
const char *tw__parse_path(struct tw_parser *parser); /* words joined by dots */
bool tw__parse_number(struct tw_parser *parser, uint64_t *number);
uint64_t tw__attribute_number(struct tw_parser *parser, const struct tw_attribute *attribute, uint64_t least,
                              uint64_t most);
enum tw_tsdl_order tw__attribute_order(struct tw_parser *parser, const struct tw_attribute *attribute);
bool tw__attribute_among(const struct tw_attribute *attribute, const char *words); /* "a b c", in any case */
bool tw__attribute_refuse(struct tw_parser *parser, const struct tw_attribute *attribute, const char *wanted);

/* scalars.c: each starts after its keyword, and fills in a zeroed type. */
bool tw__parse_integer(struct tw_parser *parser, struct tw_tsdl_type *type);
bool tw__parse_float(struct tw_parser *parser, struct tw_tsdl_type *type);
bool tw__parse_string(struct tw_parser *parser, struct tw_tsdl_type *type);
bool tw__parse_labels(struct tw_parser *parser, struct tw_tsdl_type *integer);

/* types.c */
const struct tw_tsdl_type *tw__parse_type(struct tw_parser *parser);
bool tw__parser_at_declaration(const struct tw_parser *parser);
bool tw__parse_declaration(struct tw_parser *parser);

/* Step over `{` and open a scope for type names. Leave only what was entered. */
bool tw__parser_enter(struct tw_parser *parser);
bool tw__parser_leave(struct tw_parser *parser);
