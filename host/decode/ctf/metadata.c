#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "decode/ctf/layout.h"

#define PACKET_MAGIC 0x75d11d57
enum {
    CONTENT_SIZE_AT = 24,
    PACKET_SIZE_AT = 28,
    SCHEMES_AT = 32,
    PACKET_HEADER_SIZE = 37
};

static uint32_t word_at(const uint8_t *bytes, bool swap)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return swap ? GUINT32_SWAP_LE_BE(word) : word;
}

/* LTTng wraps the text in packets. */
static bool unpack(GByteArray *text, const char *name, const uint8_t *bytes, size_t size, bool swap,
                   struct tw_error *err)
{
    for (size_t at = 0; at < size;) {
        const uint8_t *packet = bytes + at;
        bool whole = size - at >= PACKET_HEADER_SIZE && word_at(packet, swap) == PACKET_MAGIC;
        size_t content = whole ? word_at(packet + CONTENT_SIZE_AT, swap) / 8 : 0;
        size_t padded = whole ? word_at(packet + PACKET_SIZE_AT, swap) / 8 : 0;
        if (content < PACKET_HEADER_SIZE || content > padded || content > size - at) {
            return tw_fail(err, TW_ERR_CORRUPT, "%s: byte %zu: a packet of metadata is damaged or cut short",
                           name, at);
        }
        if (packet[SCHEMES_AT] != 0 || packet[SCHEMES_AT + 1] != 0) {
            return tw_fail(err, TW_ERR_UNSUPPORTED, "%s: byte %zu: the metadata is compressed or encrypted",
                           name, at);
        }
        g_byte_array_append(text, packet + PACKET_HEADER_SIZE, (guint)(content - PACKET_HEADER_SIZE));
        at += padded;
    }
    return true;
}

static bool add(struct tw_ctf_metadata *metadata, const char *name, const uint8_t *bytes, size_t size,
                struct tw_error *err)
{
    if (size > TW_TSDL_MAX_SIZE) {
        return tw_fail(err, TW_ERR_UNSUPPORTED, "%s: is larger than the limit of %d MiB for CTF metadata",
                       name, TW_TSDL_MAX_SIZE >> 20);
    }
    g_autoptr(GByteArray) text = g_byte_array_sized_new(1);
    if (size >= 4 && (word_at(bytes, false) == PACKET_MAGIC || word_at(bytes, true) == PACKET_MAGIC)) {
        if (!unpack(text, name, bytes, size, word_at(bytes, false) != PACKET_MAGIC, err)) {
            return false;
        }
        bytes = text->data;
        size = text->len;
    }
    if (size > 0 && bytes[0] == 0x1e) {
        return tw_fail(err, TW_ERR_UNSUPPORTED, "%s: is CTF 2 metadata; this build reads CTF 1.8", name);
    }
    return tw__tsdl_parse(&metadata->schema, name, (const char *)bytes, size, err);
}

static bool add_file(struct tw_ctf_metadata *metadata, const char *path, struct tw_error *err)
{
    FILE *file = fopen(path, "rbe");
    if (file == NULL) {
        return tw_fail(err, TW_ERR_IO, "%s: cannot open: %s", path, g_strerror(errno));
    }
    g_autofree uint8_t *bytes = g_malloc(TW_TSDL_MAX_SIZE + 1);
    size_t size = fread(bytes, 1, TW_TSDL_MAX_SIZE + 1, file);
    bool ok = !ferror(file) || tw_fail(err, TW_ERR_IO, "%s: cannot read: %s", path, g_strerror(errno));
    fclose(file);
    return ok && add(metadata, path, bytes, size, err);
}

struct tw_ctf_metadata *tw__ctf_metadata_new(void)
{
    struct tw_ctf_metadata *metadata = g_new0(struct tw_ctf_metadata, 1);
    tw__tsdl_init(&metadata->schema);
    metadata->kinds = g_ptr_array_new();
    return metadata;
}

struct tw_ctf_metadata *tw_ctf_metadata_load(const char *const *paths, struct tw_error *err)
{
    struct tw_ctf_metadata *metadata = tw__ctf_metadata_new();
    bool ok = true;
    for (size_t i = 0; ok && paths[i] != NULL; i++) {
        ok = add_file(metadata, paths[i], err);
    }
    if (!ok || !tw__ctf_lay_out(metadata, paths[0], err)) {
        g_clear_pointer(&metadata, tw_ctf_metadata_free);
    }
    return metadata;
}

struct tw_ctf_metadata *tw_ctf_metadata_parse(const char *name, const void *bytes, size_t size,
                                              struct tw_error *err)
{
    struct tw_ctf_metadata *metadata = tw__ctf_metadata_new();
    if (!add(metadata, name, bytes, size, err) || !tw__ctf_lay_out(metadata, name, err)) {
        g_clear_pointer(&metadata, tw_ctf_metadata_free);
    }
    return metadata;
}

void tw__ctf_metadata_include(struct tw_ctf_metadata *whole, struct tw_ctf_metadata *part)
{
    for (guint i = 0; i < part->kinds->len; i++) {
        struct tw_ctf_kind *kind = part->kinds->pdata[i];
        kind->cls.index = whole->kinds->len;
        g_ptr_array_add(whole->kinds, kind);
    }
    whole->framed |= part->framed;
}

void tw_ctf_metadata_free(struct tw_ctf_metadata *metadata)
{
    if (metadata == NULL) {
        return;
    }
    for (uint32_t i = 0; i < metadata->stream_count; i++) {
        g_hash_table_unref(metadata->streams[i].by_id);
    }
    g_free(metadata->streams);
    g_ptr_array_unref(metadata->kinds);
    tw__tsdl_clear(&metadata->schema);
    g_free(metadata);
}

uint32_t tw_ctf_class_count(const struct tw_ctf_metadata *metadata)
{
    return metadata->kinds->len;
}

const struct tw_ctf_class *tw_ctf_class_at(const struct tw_ctf_metadata *metadata, uint32_t index)
{
    return &((const struct tw_ctf_kind *)metadata->kinds->pdata[index])->cls;
}

bool tw_ctf_has_packets(const struct tw_ctf_metadata *metadata)
{
    return metadata->framed;
}
