#include "decode/ctf/tsdl/schema.h"

#define MAX_WARNINGS 50

void tw__tsdl_init(struct tw_tsdl *schema)
{
    *schema = (struct tw_tsdl){
        .clocks = g_array_new(FALSE, FALSE, sizeof(struct tw_tsdl_clock)),
        .streams = g_array_new(FALSE, FALSE, sizeof(struct tw_tsdl_stream)),
        .events = g_array_new(FALSE, FALSE, sizeof(struct tw_tsdl_event)),
        .environment = g_hash_table_new(g_str_hash, g_str_equal),
        .names = g_hash_table_new(g_str_hash, g_str_equal),
        .warnings = g_ptr_array_new_with_free_func(g_free),
        .memory = g_ptr_array_new_with_free_func(g_free),
        .strings = g_string_chunk_new(4096),
    };
}

void tw__tsdl_clear(struct tw_tsdl *schema)
{
    g_array_unref(schema->clocks);
    g_array_unref(schema->streams);
    g_array_unref(schema->events);
    g_hash_table_unref(schema->environment);
    g_hash_table_unref(schema->names);
    g_ptr_array_unref(schema->warnings);
    g_ptr_array_unref(schema->memory);
    g_string_chunk_free(schema->strings);
}

void *tw__tsdl_own(struct tw_tsdl *schema, void *block)
{
    g_ptr_array_add(schema->memory, block);
    return block;
}

void tw__tsdl_warn(struct tw_tsdl *schema, struct tw_tsdl_place place, const char *format, ...)
{
    if (schema->warnings->len < MAX_WARNINGS) {
        char text[512];
        va_list args;
        va_start(args, format);
        g_vsnprintf(text, sizeof text, format, args);
        va_end(args);
        g_ptr_array_add(schema->warnings, g_strdup_printf("%s:%u: %s", place.file, place.line, text));
    }
}

bool tw__tsdl_fail(struct tw_error *err, struct tw_tsdl_place place, const char *format, ...)
{
    char text[512];
    va_list args;
    va_start(args, format);
    g_vsnprintf(text, sizeof text, format, args);
    va_end(args);
    return tw_fail(err, TW_ERR_CORRUPT, "%s:%u: %s", place.file, place.line, text);
}
