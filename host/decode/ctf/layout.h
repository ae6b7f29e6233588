/* Metadata as the decoder uses it: the programs of each stream and event, and what their fields mean. */
#pragma once

#include "decode/ctf/compiler.h"
#include "decode/ctf/flat.h"
#include "decode/ctf/metadata.h"

/* Events whose names say something about the clock. */
enum tw_ctf_part {
    TW_PART_NONE,
    TW_PART_INFERENCE_ENTER,
    TW_PART_INFERENCE_EXIT,
    TW_PART_LAYER, /* may be sent after its inference, with the time at which it happened */
    TW_PART_REBOOT,
};

struct tw_ctf_kind {
    struct tw_ctf_class cls;
    uint32_t slot; /* its index within its own metadata */
    uint32_t context, payload;
    enum tw_ctf_part part;
    const struct tw_ctf_kind *rival; /* an earlier definition of the same id */
    bool is_alone;                   /* it has no rival and no context */
    struct tw_ctf_flat flat;
};

struct tw_ctf_fixed_field {
    uint64_t at, mask; /* a byte offset; the mask is 0 if there is no such field */
};

/* All that comes before a payload, where that is only whole little-endian integers. Where packets state their
 * size, it includes the packet's header. */
struct tw_ctf_fixed_header {
    uint64_t size; /* 0 if the stream has no such header */
    struct tw_ctf_fixed_field stream_id, packet_size, id, time;
    uint64_t usual_step;
};

struct tw_ctf_stream_class {
    struct tw_ctf_fixed_header fixed;
    uint64_t id;
    uint32_t packet_context, event_header, event_context;
    struct tw_ctf_roles roles; /* those of the packet header too */
    uint64_t frequency;
    int64_t origin_ns;
    bool has_time;
    uint32_t kind_count;
    uint64_t sole_id; /* what an event header without an id stands for */
    const struct tw_ctf_kind **by_small_id;
    uint32_t small_id_count;
    GHashTable *by_id;
};

struct tw_ctf_metadata {
    struct tw_tsdl schema;
    const struct tw_ctf_op *ops;
    uint32_t packet_header;
    struct tw_ctf_roles roles;
    struct tw_ctf_stream_class *streams;
    uint32_t stream_count;
    GPtrArray *kinds;
    uint32_t register_count;
    size_t slack;
    bool needs_packet_registers;
    bool framed;    /* packets state their size */
    bool has_dumps; /* times are in the payloads, as in the instrumentation's dumps to a UART */
};

/* Steps of time below this need no second look. */
static inline uint64_t tw__ctf_usual_step(unsigned time_bits)
{
    return UINT64_C(1) << (time_bits < 16 ? 16 : MIN(time_bits, 44) - 10);
}

struct tw_ctf_metadata *tw__ctf_metadata_new(void);

/* Compile the schema, once every file is parsed. `name` is for errors that have no line. */
TW_MUST_CHECK bool tw__ctf_lay_out(struct tw_ctf_metadata *metadata, const char *name, struct tw_error *err);

/* List the classes of `part` in `whole`, and renumber them to match. `part` must outlive that use. */
void tw__ctf_metadata_include(struct tw_ctf_metadata *whole, struct tw_ctf_metadata *part);
