/* What TSDL text declares, with every type name resolved. */
#pragma once

#include <glib.h>

#include "base/error.h"
#include "decode/ctf/event.h"

#define TW_TSDL_MAX_SIZE (16 << 20)
#define TW_TSDL_MAX_DEPTH 32

struct tw_tsdl_place {
    const char *file;
    uint32_t line;
};

enum tw_tsdl_kind {
    TW_TSDL_INTEGER, /* an enum too */
    TW_TSDL_FLOAT,
    TW_TSDL_STRING,
    TW_TSDL_STRUCT,
    TW_TSDL_VARIANT,
    TW_TSDL_ARRAY, /* a sequence too */
};

enum tw_tsdl_order {
    TW_TSDL_NATIVE,
    TW_TSDL_LITTLE,
    TW_TSDL_BIG
};

struct tw_tsdl_member {
    const char *name;
    const struct tw_tsdl_type *type;
    struct tw_tsdl_place place;
};

struct tw_tsdl_type {
    enum tw_tsdl_kind kind;
    uint32_t align, bits; /* both in bits */
    uint32_t depth;       /* of the types inside it */
    enum tw_tsdl_order order;
    bool is_signed, is_encoded, is_hex;
    const char *clock; /* the one that an integer is mapped to, or NULL */
    const struct tw_ctf_label *labels;
    const struct tw_tsdl_member *members;
    uint32_t label_count, member_count;
    const struct tw_tsdl_type *element;
    uint64_t length;  /* of an array */
    const char *path; /* of a sequence's length or a variant's tag */
};

struct tw_tsdl_clock {
    const char *name;
    uint64_t frequency;
    int64_t offset_seconds, offset_ticks;
};

struct tw_tsdl_stream {
    uint64_t id;
    const struct tw_tsdl_type *packet_context, *event_header, *event_context;
    struct tw_tsdl_place place;
};

struct tw_tsdl_event {
    const char *name;
    uint64_t id, stream_id;
    bool names_stream;
    const struct tw_tsdl_type *context, *fields;
    struct tw_tsdl_place place;
};

struct tw_tsdl {
    enum tw_tsdl_order order; /* native until a trace block states it */
    const struct tw_tsdl_type *packet_header;
    const char *uuid; /* NULL if the trace block has none */
    GArray *clocks, *streams, *events;
    GHashTable *environment; /* name -> uint64_t, of the integers only */
    GHashTable *names;       /* the types declared at the top level */
    GPtrArray *warnings;
    GPtrArray *memory;
    GStringChunk *strings;
};

void tw__tsdl_init(struct tw_tsdl *schema);
void tw__tsdl_clear(struct tw_tsdl *schema);

/* Add one file's declarations. They may use those of the files before it. */
TW_MUST_CHECK bool tw__tsdl_parse(struct tw_tsdl *schema, const char *file, const char *text, size_t size,
                                  struct tw_error *err);

/* Give the schema a block from g_malloc, and return it. */
void *tw__tsdl_own(struct tw_tsdl *schema, void *block);

/* These two put "FILE:LINE: " before the text. */
void tw__tsdl_warn(struct tw_tsdl *schema, struct tw_tsdl_place place, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
bool tw__tsdl_fail(struct tw_error *err, struct tw_tsdl_place place, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* A leading underscore only keeps a name apart from TSDL's keywords. */
static inline const char *tw__tsdl_plain(const char *name)
{
    return name + (name[0] == '_');
}
