#include "decode/ctf/layout.h"

#include <inttypes.h>
#include <string.h>

#define MAX_STREAMS 1024
#define MAX_RIVALS 4
#define SMALL_IDS 4096
#define NS_PER_SECOND 1000000000

static enum tw_ctf_part part_of(const char *name)
{
    if (g_str_has_prefix(name, "zpl_tflm_") || g_str_has_prefix(name, "zpl_tvm_")) {
        return TW_PART_LAYER;
    }
    return strcmp(name, "zpl_inference_enter") == 0  ? TW_PART_INFERENCE_ENTER
           : strcmp(name, "zpl_inference_exit") == 0 ? TW_PART_INFERENCE_EXIT
           : strcmp(name, "event_reboot") == 0       ? TW_PART_REBOOT
                                                     : TW_PART_NONE;
}

static struct tw_ctf_field *list_fields(struct tw_tsdl *schema, struct tw_ctf_class *cls,
                                        const struct tw_tsdl_type *const structs[3])
{
    GArray *fields = g_array_new(TRUE, FALSE, sizeof(struct tw_ctf_field));
    GArray *names = g_array_new(TRUE, FALSE, sizeof(const char *));
    for (size_t s = 0; s < 3; s++) {
        for (uint32_t i = 0; structs[s] != NULL && i < structs[s]->member_count; i++) {
            const struct tw_tsdl_member *member = &structs[s]->members[i];
            struct tw_ctf_field field = {
                tw__tsdl_plain(member->name), member->type->labels, member->type->label_count,
                member->type->is_signed,      TW_VALUE_NULL,        {0}};
            g_array_append_val(fields, field);
            g_array_append_val(names, field.name);
        }
    }
    cls->payload_count = structs[0] != NULL ? structs[0]->member_count : 0;
    cls->field_count = fields->len;
    cls->field_names = tw__tsdl_own(schema, g_array_free(names, FALSE));
    struct tw_ctf_field *list = tw__tsdl_own(schema, g_array_free(fields, FALSE));
    cls->fields = list;
    return list;
}

/* Whether one only repeats the other, as when a file that is joined already is joined again. */
static bool same_kind(const struct tw_ctf_compiler *compiler, const struct tw_ctf_kind *a,
                      const struct tw_ctf_kind *b)
{
    const struct tw_ctf_op *x = &g_array_index(compiler->ops, struct tw_ctf_op, a->payload);
    const struct tw_ctf_op *y = &g_array_index(compiler->ops, struct tw_ctf_op, b->payload);
    for (; x->code == y->code && x->bits == y->bits && x->number == y->number; x++, y++) {
        if (x->code == TW_OP_END) {
            return strcmp(a->cls.name, b->cls.name) == 0;
        }
    }
    return false;
}

static bool enrol(struct tw_ctf_metadata *metadata, struct tw_ctf_compiler *compiler,
                  struct tw_ctf_stream_class *stream, struct tw_ctf_kind *kind, struct tw_tsdl_place place)
{
    kind->rival = g_hash_table_lookup(stream->by_id, &kind->cls.id);
    unsigned rivals = 0;
    for (const struct tw_ctf_kind *rival = kind->rival; rival != NULL; rival = rival->rival, rivals++) {
        if (same_kind(compiler, kind, rival)) {
            return true;
        }
    }
    if (rivals >= MAX_RIVALS) {
        return tw__tsdl_fail(compiler->err, place, "more than %d events have the id 0x%" PRIx64, MAX_RIVALS,
                             kind->cls.id);
    }
    if (rivals > 0) {
        tw__tsdl_warn(compiler->schema, place, "event `%s` has the id 0x%" PRIx64 ", which `%s` has too",
                      kind->cls.name, kind->cls.id, kind->rival->cls.name);
    }
    kind->is_alone = rivals == 0 && kind->context == 0;
    kind->slot = kind->cls.index = metadata->kinds->len;
    g_ptr_array_add(metadata->kinds, kind);
    g_hash_table_insert(stream->by_id, &kind->cls.id, kind);
    stream->kind_count++;
    stream->sole_id = kind->cls.id;
    if (kind->cls.id < SMALL_IDS) {
        stream->small_id_count = MAX(stream->small_id_count, (uint32_t)kind->cls.id + 1);
    }
    return true;
}

static bool add_kind(struct tw_ctf_metadata *metadata, struct tw_ctf_compiler *compiler,
                     struct tw_ctf_stream_class *stream, const struct tw_tsdl_stream *declared,
                     const struct tw_tsdl_event *event)
{
    struct tw_ctf_kind *kind = tw__tsdl_own(compiler->schema, g_new0(struct tw_ctf_kind, 1));
    kind->cls = (struct tw_ctf_class){.stream_id = stream->id, .id = event->id, .name = event->name};
    kind->part = part_of(event->name);
    struct tw_ctf_field *fields = list_fields(
        compiler->schema, &kind->cls,
        (const struct tw_tsdl_type *const[]){event->fields, declared->event_context, event->context});
    struct tw_ctf_roles roles = {0};
    if (!tw__ctf_compile(compiler, TW_SCOPE_EVENT_CONTEXT, event->context, &kind->context, &roles) ||
        !tw__ctf_compile(compiler, TW_SCOPE_PAYLOAD, event->fields, &kind->payload, &roles)) {
        return false;
    }
    tw__ctf_flatten(&kind->flat, &g_array_index(compiler->ops, struct tw_ctf_op, kind->payload), fields,
                    kind->cls.field_count);
    kind->cls.least_size = kind->flat.least_size;
    if (roles.bits[TW_REG_TIME] != 0) {
        stream->has_time = metadata->has_dumps = true;
        stream->roles.clock = roles.clock;
    }
    if (stream->roles.bits[TW_REG_EVENT_ID] == 0 && stream->kind_count > 0) {
        return tw__tsdl_fail(compiler->err, event->place,
                             "`%s` is not the only event of its stream, whose event header has no `id`",
                             event->name);
    }
    return enrol(metadata, compiler, stream, kind, event->place);
}

/* A timestamp that is mapped to no clock counts the only one, or else nanoseconds. */
static bool set_clock(const struct tw_ctf_compiler *compiler, struct tw_ctf_stream_class *stream,
                      struct tw_tsdl_place place)
{
    const GArray *clocks = compiler->schema->clocks;
    const struct tw_tsdl_clock *clock = NULL;
    for (guint i = 0; i < clocks->len; i++) {
        const struct tw_tsdl_clock *next = &g_array_index(clocks, struct tw_tsdl_clock, i);
        if (stream->roles.clock != NULL ? strcmp(next->name, stream->roles.clock) == 0 : clocks->len == 1) {
            clock = next;
        }
    }
    stream->frequency = NS_PER_SECOND;
    if (clock == NULL) {
        return stream->roles.clock == NULL ||
               tw__tsdl_fail(compiler->err, place, "clock `%s` is not declared", stream->roles.clock);
    }
    stream->roles.clock = clock->name;
    stream->frequency = clock->frequency;
    int64_t frequency = (int64_t)clock->frequency;
    int64_t seconds = clock->offset_ticks / frequency - (clock->offset_ticks % frequency < 0);
    uint64_t ticks = (uint64_t)clock->offset_ticks - (uint64_t)seconds * clock->frequency;
    if (__builtin_add_overflow(seconds, clock->offset_seconds, &seconds) ||
        __builtin_mul_overflow(seconds, NS_PER_SECOND, &stream->origin_ns) ||
        __builtin_add_overflow(stream->origin_ns, (int64_t)(1e9 * (double)ticks / (double)frequency),
                               &stream->origin_ns)) {
        return tw__tsdl_fail(compiler->err, place, "the offset of clock `%s` is beyond 292 years",
                             clock->name);
    }
    if (frequency == NS_PER_SECOND) { /* exact, where the double is not */
        stream->origin_ns = (int64_t)((uint64_t)seconds * NS_PER_SECOND + ticks);
    }
    return true;
}

static bool add_stream(struct tw_ctf_metadata *metadata, struct tw_ctf_compiler *compiler,
                       const struct tw_tsdl_stream *declared)
{
    struct tw_ctf_stream_class *stream = &metadata->streams[metadata->stream_count++];
    *stream = (struct tw_ctf_stream_class){
        .id = declared->id, .roles = metadata->roles, .by_id = g_hash_table_new(g_int64_hash, g_int64_equal)};
    struct tw_ctf_roles *roles = &stream->roles;
    if (!tw__ctf_compile(compiler, TW_SCOPE_PACKET_CONTEXT, declared->packet_context, &stream->packet_context,
                         roles) ||
        !tw__ctf_compile(compiler, TW_SCOPE_EVENT_HEADER, declared->event_header, &stream->event_header,
                         roles) ||
        !tw__ctf_compile(compiler, TW_SCOPE_STREAM_CONTEXT, declared->event_context, &stream->event_context,
                         roles)) {
        return false;
    }
    stream->has_time = roles->bits[TW_REG_TIME] != 0 || roles->bits[TW_REG_BEGIN] != 0;
    compiler->payload_has_time = !stream->has_time;
    metadata->framed |= roles->bits[TW_REG_PACKET_SIZE] != 0 || roles->bits[TW_REG_CONTENT_SIZE] != 0;

    const GArray *events = metadata->schema.events;
    for (guint i = 0; i < events->len; i++) {
        const struct tw_tsdl_event *event = &g_array_index(events, struct tw_tsdl_event, i);
        if (event->stream_id == stream->id && !add_kind(metadata, compiler, stream, declared, event)) {
            return false;
        }
    }
    stream->by_small_id = tw__tsdl_own(compiler->schema, g_malloc0_n(stream->small_id_count, sizeof(void *)));
    for (uint64_t id = 0; id < stream->small_id_count; id++) {
        stream->by_small_id[id] = g_hash_table_lookup(stream->by_id, &id);
    }
    return set_clock(compiler, stream, declared->place);
}

static struct tw_tsdl_stream *last_stream(const struct tw_tsdl *schema, uint64_t id)
{
    for (guint i = schema->streams->len; i-- > 0;) {
        if (g_array_index(schema->streams, struct tw_tsdl_stream, i).id == id) {
            return &g_array_index(schema->streams, struct tw_tsdl_stream, i);
        }
    }
    return NULL;
}

static bool check_schema(struct tw_tsdl *schema, const char *name, struct tw_error *err)
{
    if (schema->order == TW_TSDL_NATIVE) {
        return tw_fail(err, TW_ERR_CORRUPT,
                       "%s: no `trace` block gives a `byte_order`; if this file adds to another, give both",
                       name);
    }
    if (schema->streams->len > MAX_STREAMS) {
        return tw_fail(err, TW_ERR_UNSUPPORTED, "%s: declares more than the limit of %d streams", name,
                       MAX_STREAMS);
    }
    if (schema->streams->len == 0) {
        struct tw_tsdl_stream implied = {.place = {name, 1}};
        g_array_append_val(schema->streams, implied);
    }
    for (guint i = 0; i < schema->events->len; i++) {
        struct tw_tsdl_event *event = &g_array_index(schema->events, struct tw_tsdl_event, i);
        if (!event->names_stream && schema->streams->len == 1) {
            event->stream_id = g_array_index(schema->streams, struct tw_tsdl_stream, 0).id;
        }
        if (last_stream(schema, event->stream_id) == NULL) {
            return tw__tsdl_fail(err, event->place,
                                 "event `%s` is of stream %" PRIu64 ", which is not declared", event->name,
                                 event->stream_id);
        }
    }
    return true;
}

static bool fix_fields(const struct tw_ctf_op *op, struct tw_ctf_fixed_header *header)
{
    for (; op->code != TW_OP_END; op++) {
        struct tw_ctf_fixed_field *field = op->reg == TW_REG_STREAM_ID     ? &header->stream_id
                                           : op->reg == TW_REG_PACKET_SIZE ? &header->packet_size
                                           : op->reg == TW_REG_EVENT_ID    ? &header->id
                                           : op->reg == TW_REG_TIME        ? &header->time
                                                                           : NULL;
        if (field == NULL || (op->code != TW_OP_QUIET && op->code != TW_OP_TIME) || op->align_mask != 7 ||
            op->bits % 8 != 0) {
            return false;
        }
        *field = (struct tw_ctf_fixed_field){header->size, op->number};
        header->size += op->bits / 8;
    }
    return true;
}

static void fix_header(const struct tw_ctf_metadata *metadata, struct tw_ctf_stream_class *stream)
{
    struct tw_ctf_fixed_header header = {0};
    bool is_fixed = fix_fields(metadata->ops + metadata->packet_header, &header) &&
                    fix_fields(metadata->ops + stream->packet_context, &header) &&
                    (metadata->framed ? header.packet_size.mask != 0 : header.size == 0) &&
                    fix_fields(metadata->ops + stream->event_header, &header);
    if (is_fixed && header.id.mask != 0 && header.time.mask != 0 && stream->event_context == 0 &&
        stream->frequency == NS_PER_SECOND && stream->origin_ns >= 0) {
        header.usual_step = tw__ctf_usual_step(stream->roles.bits[TW_REG_TIME]);
        stream->fixed = header;
    }
}

bool tw__ctf_lay_out(struct tw_ctf_metadata *metadata, const char *name, struct tw_error *err)
{
    struct tw_tsdl *schema = &metadata->schema;
    if (!check_schema(schema, name, err)) {
        return false;
    }
    struct tw_ctf_compiler compiler;
    tw__ctf_compiler_init(&compiler, schema, err);
    metadata->streams = g_new0(struct tw_ctf_stream_class, schema->streams->len);
    bool ok = tw__ctf_compile(&compiler, TW_SCOPE_PACKET_HEADER, schema->packet_header,
                              &metadata->packet_header, &metadata->roles);
    for (guint i = 0; ok && i < schema->streams->len; i++) {
        const struct tw_tsdl_stream *stream = &g_array_index(schema->streams, struct tw_tsdl_stream, i);
        if (stream != last_stream(schema, stream->id)) {
            tw__tsdl_warn(schema, stream->place, "stream %" PRIu64 " is declared again later, which wins",
                          stream->id);
        } else if (metadata->stream_count > 0 && metadata->roles.bits[TW_REG_STREAM_ID] == 0) {
            ok = tw__tsdl_fail(err, stream->place,
                               "there are several streams, but the packet header has no `stream_id`; do the "
                               "files belong to one version?");
        } else {
            ok = add_stream(metadata, &compiler, stream);
        }
    }
    metadata->ops = tw__tsdl_own(schema, g_array_steal(compiler.ops, NULL));
    for (uint32_t i = 0; ok && !compiler.needs_header_registers && i < metadata->stream_count; i++) {
        fix_header(metadata, &metadata->streams[i]);
    }
    metadata->register_count = compiler.register_count;
    metadata->slack = compiler.slack;
    metadata->needs_packet_registers = compiler.needs_packet_registers;
    tw__ctf_compiler_clear(&compiler);
    return ok;
}
