/* Type names and their scopes, and the types that are made of others. */
#include <string.h>

#include "decode/ctf/tsdl/parser.h"

typedef const struct tw_tsdl_type *type_ref;

/* ---- Names ---- */

bool tw__parser_enter(struct tw_parser *parser)
{
    if (parser->scopes->len > TW_TSDL_MAX_DEPTH) {
        return tw__lexer_fail(&parser->lexer, "types nest deeper than the limit of %d", TW_TSDL_MAX_DEPTH);
    }
    if (!tw__lexer_expect(&parser->lexer, "{")) {
        return false;
    }
    g_ptr_array_add(parser->scopes, g_hash_table_new(g_str_hash, g_str_equal));
    return true;
}

bool tw__parser_leave(struct tw_parser *parser)
{
    g_hash_table_unref(g_ptr_array_steal_index(parser->scopes, parser->scopes->len - 1));
    return tw__lexer_expect(&parser->lexer, "}");
}

/* A name may be defined again, because files that are joined each declare their own uint8_t. */
static type_ref define(struct tw_parser *parser, const char *name, type_ref type)
{
    if (name != NULL && type != NULL) {
        g_hash_table_insert(parser->scopes->pdata[parser->scopes->len - 1], (char *)name, (void *)type);
    }
    return type;
}

static type_ref look_up(struct tw_parser *parser, const char *name)
{
    for (guint i = parser->scopes->len; i-- > 0;) {
        type_ref type = g_hash_table_lookup(parser->scopes->pdata[i], name);
        if (type != NULL) {
            return type;
        }
    }
    tw__lexer_fail(&parser->lexer,
                   "type `%s` is not declared; if another file declares it, give that one first", name);
    return NULL;
}

/* The name after `struct`, `variant` or `enum`, with that keyword before it. NULL if there is none. */
static const char *parse_tagged_name(struct tw_parser *parser, const char *keyword)
{
    if (parser->lexer.kind != TW_TOKEN_WORD) {
        return NULL;
    }
    char *name = tw__tsdl_own(parser->schema, g_strconcat(keyword, " ", parser->lexer.text, NULL));
    tw__lexer_next(&parser->lexer);
    return name;
}

/* A name of several words, such as `unsigned long`. With `declared`, the last word goes there instead. */
static const char *parse_words(struct tw_parser *parser, const char **declared)
{
    struct tw_lexer *lexer = &parser->lexer;
    g_autoptr(GString) name = g_string_new(NULL);
    while (lexer->kind == TW_TOKEN_WORD || tw__lexer_is(lexer, "*")) {
        const char *word = lexer->text;
        tw__lexer_next(lexer);
        if (declared != NULL && name->len > 0 && lexer->kind != TW_TOKEN_WORD && !tw__lexer_is(lexer, "*")) {
            *declared = word;
        } else if (strcmp(word, "const") != 0) {
            g_string_append_printf(name, "%s%s", name->len > 0 ? " " : "", word);
        }
    }
    if (name->len == 0) {
        tw__lexer_wanted(lexer, "a type");
        return NULL;
    }
    return g_string_chunk_insert(lexer->strings, name->str);
}

/* ---- Types ---- */

static type_ref parse_specifier(struct tw_parser *parser, const char **declared);

static type_ref keep(struct tw_parser *parser, const struct tw_tsdl_type *type)
{
    if (type->depth > TW_TSDL_MAX_DEPTH) {
        tw__lexer_fail(&parser->lexer, "types nest deeper than the limit of %d", TW_TSDL_MAX_DEPTH);
    }
    return parser->lexer.failed ? NULL : tw__tsdl_own(parser->schema, g_memdup2(type, sizeof *type));
}

/* Any `[length]`s after a name. The first is the outermost. */
static type_ref parse_dimensions(struct tw_parser *parser, type_ref element)
{
    struct tw_lexer *lexer = &parser->lexer;
    struct tw_tsdl_type arrays[TW_TSDL_MAX_DEPTH + 1];
    size_t count = 0;
    while (count < G_N_ELEMENTS(arrays) && tw__lexer_take(lexer, "[")) {
        struct tw_tsdl_type *array = &arrays[count++];
        *array = (struct tw_tsdl_type){.kind = TW_TSDL_ARRAY};
        if (lexer->kind == TW_TOKEN_WORD) {
            array->path = tw__parse_path(parser);
        } else if (lexer->kind == TW_TOKEN_NUMBER) {
            tw__parse_number(parser, &array->length);
        } else {
            tw__lexer_wanted(lexer, "a length");
        }
        tw__lexer_expect(lexer, "]");
    }
    while (element != NULL && count-- > 0) {
        arrays[count].element = element;
        arrays[count].align = element->align;
        arrays[count].depth = element->depth + 1;
        element = keep(parser, &arrays[count]);
    }
    return element;
}

/* `type a, b[2];` appends to `members`, or defines type names if that is NULL. `type;` only declares. */
static bool parse_declarators(struct tw_parser *parser, GArray *members)
{
    struct tw_lexer *lexer = &parser->lexer;
    struct tw_tsdl_member member = {.place = lexer->place};
    type_ref base = parse_specifier(parser, &member.name);
    if (base == NULL || (member.name == NULL && tw__lexer_take(lexer, ";"))) {
        return base != NULL;
    }
    do {
        if (member.name == NULL) {
            if (lexer->kind != TW_TOKEN_WORD) {
                return tw__lexer_wanted(lexer, "a name or `;`");
            }
            member.name = lexer->text;
            tw__lexer_next(lexer);
        }
        if (tw__lexer_is(lexer, ":")) {
            return tw__lexer_fail(
                lexer, "`%s` is a C bit-field, which is not supported; declare an integer of that `size`",
                member.name);
        }
        member.type = parse_dimensions(parser, base);
        if (member.type == NULL) {
            return false;
        }
        if (members != NULL) {
            g_array_append_val(members, member);
        } else {
            define(parser, member.name, member.type);
        }
        member.name = NULL;
    } while (tw__lexer_take(lexer, ","));
    return tw__lexer_expect(lexer, ";");
}

static void parse_members(struct tw_parser *parser, struct tw_tsdl_type *type)
{
    struct tw_lexer *lexer = &parser->lexer;
    if (!tw__parser_enter(parser)) {
        return;
    }
    GArray *members = g_array_new(FALSE, FALSE, sizeof(struct tw_tsdl_member));
    while (lexer->kind != TW_TOKEN_END && !tw__lexer_is(lexer, "}")) {
        if (tw__lexer_is(lexer, "typealias") || tw__lexer_is(lexer, "typedef")) {
            tw__parse_declaration(parser);
        } else {
            parse_declarators(parser, members);
        }
    }
    tw__parser_leave(parser);
    type->member_count = members->len;
    type->members = tw__tsdl_own(parser->schema, g_array_free(members, FALSE));
    for (uint32_t i = 0; i < type->member_count; i++) {
        type_ref inner = type->members[i].type;
        type->depth = MAX(type->depth, inner->depth + 1);
        type->align = type->kind == TW_TSDL_STRUCT ? MAX(type->align, inner->align) : 1;
    }
}

static type_ref parse_struct(struct tw_parser *parser)
{
    struct tw_lexer *lexer = &parser->lexer;
    struct tw_tsdl_type type = {.kind = TW_TSDL_STRUCT, .align = 1};
    const char *name = parse_tagged_name(parser, "struct");
    if (name == NULL || tw__lexer_is(lexer, "{")) {
        parse_members(parser, &type);
    } else {
        type_ref named = look_up(parser, g_steal_pointer(&name));
        if (named == NULL || !tw__lexer_is(lexer, "align")) {
            return named;
        }
        type = *named;
    }
    uint64_t align = 1;
    if (tw__lexer_take(lexer, "align") && tw__lexer_expect(lexer, "(") && tw__parse_number(parser, &align)) {
        if (align == 0 || align > UINT32_MAX || (align & (align - 1)) != 0) {
            tw__lexer_fail(lexer, "`align` must be a power of two");
        }
        type.align = MAX(type.align, (uint32_t)align);
        tw__lexer_expect(lexer, ")");
    }
    return define(parser, name, keep(parser, &type));
}

static type_ref parse_variant(struct tw_parser *parser)
{
    struct tw_lexer *lexer = &parser->lexer;
    struct tw_tsdl_type type = {.kind = TW_TSDL_VARIANT, .align = 1};
    const char *name = parse_tagged_name(parser, "variant");
    if (tw__lexer_take(lexer, "<")) {
        type.path = tw__parse_path(parser);
        tw__lexer_expect(lexer, ">");
    }
    if (name == NULL || tw__lexer_is(lexer, "{")) {
        parse_members(parser, &type);
        return define(parser, name, keep(parser, &type));
    }
    type_ref named = look_up(parser, name);
    if (named == NULL || type.path == NULL) {
        return named;
    }
    struct tw_tsdl_type tagged = *named;
    tagged.path = type.path;
    return keep(parser, &tagged);
}

static type_ref parse_enum(struct tw_parser *parser)
{
    struct tw_lexer *lexer = &parser->lexer;
    const char *name = parse_tagged_name(parser, "enum");
    type_ref container;
    if (tw__lexer_take(lexer, ":")) {
        if (tw__lexer_is(lexer, "enum")) {
            tw__lexer_wanted(lexer, "an integer type");
        }
        container = parse_specifier(parser, NULL);
    } else if (name != NULL && !tw__lexer_is(lexer, "{")) {
        return look_up(parser, name);
    } else {
        container = look_up(parser, "int");
    }
    if (container == NULL || container->kind != TW_TSDL_INTEGER) {
        tw__lexer_fail(lexer, "an enum must be based on an integer");
        return NULL;
    }
    struct tw_tsdl_type type = *container;
    tw__parse_labels(parser, &type);
    return define(parser, name, keep(parser, &type));
}

static type_ref parse_specifier(struct tw_parser *parser, const char **declared)
{
    struct tw_lexer *lexer = &parser->lexer;
    struct tw_tsdl_type type = {0};
    tw__lexer_take(lexer, "const");
    if (tw__lexer_take(lexer, "struct")) {
        return parse_struct(parser);
    }
    if (tw__lexer_take(lexer, "variant")) {
        return parse_variant(parser);
    }
    if (tw__lexer_take(lexer, "enum")) {
        return parse_enum(parser);
    }
    if (tw__lexer_take(lexer, "integer")) {
        tw__parse_integer(parser, &type);
    } else if (tw__lexer_take(lexer, "floating_point")) {
        tw__parse_float(parser, &type);
    } else if (tw__lexer_take(lexer, "string")) {
        tw__parse_string(parser, &type);
    } else {
        const char *name = parse_words(parser, declared);
        return name != NULL ? look_up(parser, name) : NULL;
    }
    return keep(parser, &type);
}

const struct tw_tsdl_type *tw__parse_type(struct tw_parser *parser)
{
    return parse_dimensions(parser, parse_specifier(parser, NULL));
}

bool tw__parser_at_declaration(const struct tw_parser *parser)
{
    static const char *const keywords[] = {"typealias", "typedef", "struct", "variant", "enum", NULL};
    return parser->lexer.kind == TW_TOKEN_WORD && g_strv_contains(keywords, parser->lexer.text);
}

bool tw__parse_declaration(struct tw_parser *parser)
{
    struct tw_lexer *lexer = &parser->lexer;
    if (tw__lexer_take(lexer, "typedef")) {
        return parse_declarators(parser, NULL);
    }
    bool is_alias = tw__lexer_take(lexer, "typealias");
    type_ref type = tw__parse_type(parser);
    if (is_alias && tw__lexer_expect(lexer, ":=")) {
        define(parser, parse_words(parser, NULL), type);
    }
    /* One declaration may hold several types. */
    return (!is_alias && tw__parser_at_declaration(parser)) || tw__lexer_expect(lexer, ";");
}
