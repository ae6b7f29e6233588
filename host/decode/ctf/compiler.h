/* Compiles the structs of a schema to programs, and ties each length and tag to the field that holds it. */
#pragma once

#include "decode/ctf/program.h"

#define TW_CTF_MAX_OPS (1 << 20)

/* In the order of the bytes. A struct may refer to those last compiled for the scopes before its own. */
enum tw_ctf_scope {
    TW_SCOPE_PACKET_HEADER,
    TW_SCOPE_PACKET_CONTEXT,
    TW_SCOPE_EVENT_HEADER,
    TW_SCOPE_STREAM_CONTEXT,
    TW_SCOPE_EVENT_CONTEXT,
    TW_SCOPE_PAYLOAD,
    TW_SCOPE_COUNT
};

/* What a compiled struct tells the decoder. */
struct tw_ctf_roles {
    uint8_t bits[TW_REG_ROLES]; /* of the field that fills each register; 0 if there is none */
    const char *clock;          /* that its time is mapped to, or NULL */
};

struct tw_ctf_compiler {
    struct tw_tsdl *schema;
    struct tw_error *err;
    GArray *ops; /* of all programs */
    uint32_t register_count;
    bool needs_packet_registers; /* an event refers to a field of its packet */
    bool needs_header_registers; /* or of any header */
    size_t slack;                /* the most that a program writes without a check */
    bool payload_has_time;       /* the caller's wish: take a payload's `timestamp` as the event's time */

    GHashTable *fields[TW_SCOPE_COUNT]; /* dotted path -> an integer that may be referred to */
    enum tw_ctf_scope scope;
    GString *path;
    struct tw_ctf_roles *roles;
    size_t written;
    bool header_has_whole_time;
};

void tw__ctf_compiler_init(struct tw_ctf_compiler *compiler, struct tw_tsdl *schema, struct tw_error *err);
void tw__ctf_compiler_clear(struct tw_ctf_compiler *compiler);

/* Sets `program` to its index in `ops`, which is 0 for a NULL type, and adds to `roles`. */
TW_MUST_CHECK bool tw__ctf_compile(struct tw_ctf_compiler *compiler, enum tw_ctf_scope scope,
                                   const struct tw_tsdl_type *type, uint32_t *program,
                                   struct tw_ctf_roles *roles);
