/* The top level of a TSDL file: the trace, env, clock, stream and event blocks. */
#include <string.h>

#include "decode/ctf/tsdl/parser.h"

static bool is(const struct tw_attribute *attribute, const char *key)
{
    return strcmp(attribute->key, key) == 0;
}

/* Whether it is one of these, which CTF defines and decoding does not need. */
static bool is_unused(const struct tw_attribute *attribute, const char *keys)
{
    return tw__attribute_among(&(struct tw_attribute){.text = attribute->key}, keys);
}

static const struct tw_tsdl_type *as_struct(struct tw_parser *parser, const struct tw_attribute *attribute)
{
    if (attribute->type == NULL || attribute->type->kind != TW_TSDL_STRUCT) {
        tw__attribute_refuse(parser, attribute, "a struct");
    }
    return attribute->type;
}

static int64_t as_signed(struct tw_parser *parser, const struct tw_attribute *attribute)
{
    return (int64_t)(attribute->is_negative ? attribute->number
                                            : tw__attribute_number(parser, attribute, 0, INT64_MAX));
}

static bool take_trace(struct tw_parser *parser, const struct tw_attribute *attribute, void *target)
{
    struct tw_tsdl *schema = target;
    if (is(attribute, "byte_order")) {
        schema->order = tw__attribute_order(parser, attribute);
    } else if (is(attribute, "packet.header")) {
        schema->packet_header = as_struct(parser, attribute);
    } else if (is(attribute, "uuid")) {
        schema->uuid = attribute->text;
    } else {
        return is_unused(attribute, "major minor name");
    }
    return true;
}

static bool take_environment(struct tw_parser *parser, const struct tw_attribute *attribute, void *target)
{
    if (attribute->is_number) {
        void *number = g_memdup2(&attribute->number, sizeof attribute->number);
        g_hash_table_insert(target, (char *)attribute->key, tw__tsdl_own(parser->schema, number));
    }
    return true;
}

static bool take_nothing(struct tw_parser *parser, const struct tw_attribute *attribute, void *target)
{
    (void)parser, (void)attribute, (void)target;
    return true;
}

static bool take_clock(struct tw_parser *parser, const struct tw_attribute *attribute, void *target)
{
    struct tw_tsdl_clock *clock = target;
    if (is(attribute, "name")) {
        clock->name = attribute->text;
    } else if (is(attribute, "freq")) {
        clock->frequency = tw__attribute_number(parser, attribute, 1, INT64_MAX);
    } else if (is(attribute, "offset_s")) {
        clock->offset_seconds = as_signed(parser, attribute);
    } else if (is(attribute, "offset")) {
        clock->offset_ticks = as_signed(parser, attribute);
    } else {
        return is_unused(attribute, "uuid description precision absolute");
    }
    return true;
}

static bool take_stream(struct tw_parser *parser, const struct tw_attribute *attribute, void *target)
{
    struct tw_tsdl_stream *stream = target;
    if (is(attribute, "id")) {
        stream->id = tw__attribute_number(parser, attribute, 0, UINT64_MAX);
    } else if (is(attribute, "packet.context")) {
        stream->packet_context = as_struct(parser, attribute);
    } else if (is(attribute, "event.header")) {
        stream->event_header = as_struct(parser, attribute);
    } else if (is(attribute, "event.context")) {
        stream->event_context = as_struct(parser, attribute);
    } else {
        return false;
    }
    return true;
}

static bool take_event(struct tw_parser *parser, const struct tw_attribute *attribute, void *target)
{
    struct tw_tsdl_event *event = target;
    if (is(attribute, "name")) {
        event->name = attribute->text;
    } else if (is(attribute, "id")) {
        event->id = tw__attribute_number(parser, attribute, 0, UINT64_MAX);
    } else if (is(attribute, "stream_id")) {
        event->stream_id = tw__attribute_number(parser, attribute, 0, UINT64_MAX);
        event->names_stream = true;
    } else if (is(attribute, "context")) {
        event->context = as_struct(parser, attribute);
    } else if (is(attribute, "fields")) {
        event->fields = as_struct(parser, attribute);
    } else {
        return is_unused(attribute, "loglevel model.emf.uri");
    }
    return true;
}

static void parse_block(struct tw_parser *parser)
{
    struct tw_lexer *lexer = &parser->lexer;
    struct tw_tsdl *schema = parser->schema;
    struct tw_tsdl_place place = lexer->place;
    if (tw__lexer_take(lexer, "trace")) {
        tw__parse_attributes(parser, take_trace, schema);
    } else if (tw__lexer_take(lexer, "env")) {
        tw__parse_attributes(parser, take_environment, schema->environment);
    } else if (tw__lexer_take(lexer, "callsite")) {
        tw__parse_attributes(parser, take_nothing, NULL);
    } else if (tw__lexer_take(lexer, "clock")) {
        struct tw_tsdl_clock clock = {.name = "", .frequency = 1000000000};
        tw__parse_attributes(parser, take_clock, &clock);
        g_array_append_val(schema->clocks, clock);
    } else if (tw__lexer_take(lexer, "stream")) {
        struct tw_tsdl_stream stream = {.place = place};
        tw__parse_attributes(parser, take_stream, &stream);
        g_array_append_val(schema->streams, stream);
    } else if (tw__lexer_take(lexer, "event")) {
        struct tw_tsdl_event event = {.place = place};
        if (tw__parse_attributes(parser, take_event, &event) && event.name == NULL) {
            lexer->place = place;
            tw__lexer_fail(lexer, "this event has no `name`");
        }
        g_array_append_val(schema->events, event);
    } else {
        tw__lexer_wanted(lexer, "a CTF declaration such as `typealias`, `trace` or `event`");
    }
    tw__lexer_expect(lexer, ";");
}

bool tw__tsdl_parse(struct tw_tsdl *schema, const char *file, const char *text, size_t size,
                    struct tw_error *err)
{
    g_autoptr(GPtrArray) scopes = g_ptr_array_new();
    g_ptr_array_add(scopes, schema->names);
    struct tw_parser parser = {
        .lexer = {.at = text, .end = text + size, .strings = schema->strings, .err = err},
        .schema = schema,
        .scopes = scopes,
    };
    parser.lexer.place = (struct tw_tsdl_place){g_string_chunk_insert(schema->strings, file), 1};
    tw__lexer_next(&parser.lexer);
    while (parser.lexer.kind != TW_TOKEN_END) {
        if (tw__parser_at_declaration(&parser)) {
            tw__parse_declaration(&parser);
        } else if (!tw__lexer_take(&parser.lexer, ";")) {
            parse_block(&parser);
        }
    }
    return !parser.lexer.failed;
}
