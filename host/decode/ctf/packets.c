/* What packet headers count. Packets of several CPUs or streams may share one input, each with counters and
 * times of its own. */
#include <inttypes.h>
#include <string.h>

#include "decode/ctf/state.h"

#define MAX_WRITERS 4096
#define UUID_SIZE 16

struct key {
    uint64_t stream, instance, cpu;
};

struct tw_ctf_writer {
    struct key key;
    bool known;
    uint64_t offset, discarded, sequence;
    struct tw_ctf_clock clock; /* while another writer has the turn */
};

static guint hash_key(const void *data)
{
    const struct key *key = data;
    return (guint)((key->stream * 31 + key->instance) * 31 + key->cpu);
}

static gboolean same_key(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct key)) == 0;
}

GHashTable *tw__ctf_writers_new(void)
{
    return g_hash_table_new_full(hash_key, same_key, g_free, NULL);
}

static uint64_t field(const struct tw_ctf_stream *self, const struct tw_ctf_stream_class *stream,
                      enum tw_ctf_register reg)
{
    return stream->roles.bits[reg] != 0 ? self->space.registers[reg] : 0;
}

static struct tw_ctf_writer *give_turn(struct tw_ctf_stream *self, struct key key)
{
    struct tw_ctf_writer *writer = g_hash_table_lookup(self->writers, &key);
    if (writer == NULL) {
        if (g_hash_table_size(self->writers) == MAX_WRITERS) {
            g_hash_table_remove_all(self->writers);
            self->writer = NULL;
        }
        writer = g_new0(struct tw_ctf_writer, 1);
        writer->key = key;
        writer->clock.shift = self->clock.shift;
        g_hash_table_add(self->writers, writer);
    }
    if (self->writer != NULL && self->writer != writer) {
        self->writer->clock = self->clock;
        self->clock = writer->clock;
    }
    return self->writer = writer;
}

/* How far a counter went on; 0 if it went back, as after a restart. */
static uint64_t growth(uint64_t before, uint64_t now, unsigned bits)
{
    uint64_t step = (now - before) & tw__ctf_mask(bits);
    return bits >= 32 && step > tw__ctf_mask(bits) / 2 ? 0 : step;
}

static bool is_uuid(const struct tw_tsdl_member *member)
{
    const struct tw_tsdl_type *type = member->type;
    return strcmp(tw__tsdl_plain(member->name), "uuid") == 0 && type->kind == TW_TSDL_ARRAY &&
           type->length == UUID_SIZE && type->element->bits == 8 && type->align <= 32;
}

/* The metadata of another trace mostly still decodes, to wrong names and values. Every writer puts the UUID
 * straight after the magic number. */
static void check_uuid(struct tw_ctf_stream *self)
{
    const struct tw_tsdl *schema = &self->metadata->schema;
    const struct tw_tsdl_type *header = schema->packet_header;
    uint64_t offset = self->cursor.origin;
    if (schema->uuid == NULL || header == NULL || header->member_count < 2 ||
        header->members[0].type->bits != 32 || !is_uuid(&header->members[1]) || offset < self->input.base ||
        offset + 4 + UUID_SIZE > self->input.end) {
        return;
    }
    g_autoptr(GString) found = g_string_new(NULL);
    for (unsigned i = 0; i < UUID_SIZE; i++) {
        bool has_dash = i == 4 || i == 6 || i == 8 || i == 10;
        g_string_append_printf(found, "%s%02x", has_dash ? "-" : "",
                               *tw__ctf_bytes_at(&self->input, offset + 4 + i));
    }
    if (g_ascii_strcasecmp(found->str, schema->uuid) != 0) {
        tw__ctf_outbox_notice(
            &self->outbox, TW_LEVEL_WARN, offset,
            "the packets are of the trace %s, but the metadata is of %.36s; names and values "
            "may be wrong",
            found->str, schema->uuid);
    }
}

void tw__ctf_note_packet(struct tw_ctf_stream *self, const struct tw_ctf_stream_class *stream)
{
    const uint8_t *bits = stream->roles.bits;
    uint64_t offset = self->cursor.origin;
    uint64_t cpu = field(self, stream, TW_REG_CPU);
    struct tw_ctf_writer *writer =
        give_turn(self, (struct key){stream->id, field(self, stream, TW_REG_INSTANCE), cpu});
    self->cpu = bits[TW_REG_CPU] != 0 && cpu <= INT32_MAX ? (int32_t)cpu : TW_CTF_NO_CPU;
    if (writer->known && writer->offset == offset) {
        return;
    }

    if (!self->has_checked_uuid) {
        self->has_checked_uuid = true;
        check_uuid(self);
    }

    uint64_t discarded = field(self, stream, TW_REG_DISCARDED),
             sequence = field(self, stream, TW_REG_SEQUENCE);
    uint64_t packets = writer->known ? growth(writer->sequence, sequence, bits[TW_REG_SEQUENCE]) : 0;
    uint64_t lost = growth(writer->discarded, discarded, bits[TW_REG_DISCARDED]);
    if (packets > 1) {
        tw__ctf_outbox_notice(&self->outbox, TW_LEVEL_WARN, offset,
                              "packets missing before this one: %" PRIu64, packets - 1);
        tw__ctf_outbox_open_gap(&self->outbox, TW_GAP_DROPPED, offset, 0);
    }
    if (lost > 0) {
        /* The count is taken when a packet ends. In the first, it may be from before this trace. */
        tw__ctf_outbox_open_gap(&self->outbox, TW_GAP_DROPPED, offset,
                                writer->known || sequence == 0 ? lost : 0);
        if (bits[TW_REG_END] == 64) {
            uint64_t end = field(self, stream, TW_REG_END) + self->clock.shift;
            tw__ctf_outbox_close_gap(&self->outbox, tw__ctf_nanoseconds(self, stream, end));
        }
    }
    writer->known = true;
    writer->offset = offset;
    writer->discarded = discarded;
    writer->sequence = sequence;
}
