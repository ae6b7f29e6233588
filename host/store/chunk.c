#include "store/chunk.h"

#include <xxhash.h>
#include <zstd.h>

#include "base/work.h"
#include "store/maxima.h"
#include "store/shared.h"

#define ZSTD_LEVEL 1 /* times are mostly noise, so higher levels cost much and gain little */

#define EVENTS_MIN_MATCH 7 /* shorter matches among times are chance, and cost more than they save */

#define NODE_LEVEL (-1) /* no entropy coding: it saves a node a tenth, and nodes are read most */

_Static_assert(sizeof(struct tw_chunk_header) == 32, "the struct is the layout");

static const uint8_t magic[4] = {0xc7, 'T', 'W', 'c'};

/* One version covers the index's types, as they are only of use together. */
#define INDEX_VERSION 1

static const struct tw_chunk_kind kinds[] = {
    [TW_CHUNK_CATALOG] = {TW_CHUNK_CATALOG, 1, TW_CHUNK_MUST_UNDERSTAND},
    [TW_CHUNK_EVENTS] = {TW_CHUNK_EVENTS, 1, TW_CHUNK_MUST_UNDERSTAND},
    [TW_CHUNK_NODE] = {TW_CHUNK_NODE, INDEX_VERSION, 0},
    [TW_CHUNK_STATE] = {TW_CHUNK_STATE, INDEX_VERSION, 0},
    [TW_CHUNK_FOOTER] = {TW_CHUNK_FOOTER, INDEX_VERSION, 0},
    [TW_CHUNK_BAND] = {TW_CHUNK_BAND, INDEX_VERSION, 0},
};

struct tw_chunk_kind tw_chunk_kind_of(unsigned type)
{
    return kinds[type < G_N_ELEMENTS(kinds) ? type : 0];
}

bool tw_chunk_is(struct tw_chunk_kind kind, unsigned type)
{
    return kind.type == type && kind.version != 0 && kind.version == tw_chunk_kind_of(type).version;
}

static uint32_t max_size(struct tw_chunk_kind kind)
{
    return kind.type == TW_CHUNK_STATE ? TW_MAX_STATE_SIZE : TW_MAX_CHUNK_SIZE;
}

/* Seeded with the offset, so that a chunk quoted in an event's arguments is not taken for one of ours. */
static uint64_t hash_header(const struct tw_chunk_header *header, uint64_t offset)
{
    return XXH3_64bits_withSeed(header, offsetof(struct tw_chunk_header, header_hash), offset);
}

/* Add a frame that zstd skips, if that is needed to reach `least` bytes. Returns the new size. */
static size_t pad(uint8_t *stored, size_t size, size_t least)
{
    uint32_t frame[2] = {ZSTD_MAGIC_SKIPPABLE_START};
    if (size >= least) {
        return size;
    }
    frame[1] = (uint32_t)(least - size);
    memset(mempcpy(stored + size, frame, sizeof frame), 0, frame[1]);
    return least + sizeof frame;
}

bool tw_chunk_append(struct tw_chunk_writer *writer, struct tw_chunk_kind kind, const GByteArray *payload,
                     struct tw_error *err)
{
    if (payload->len > max_size(kind)) {
        return tw_fail(err, TW_ERR_UNSUPPORTED, "%s: a chunk of %u bytes is past the limit of %u",
                       tw_file_name(writer->file), payload->len, max_size(kind));
    }
    if (writer->zstd == NULL && (writer->zstd = ZSTD_createCCtx()) == NULL) {
        return tw_fail(err, TW_ERR_IO, "%s: out of memory", tw_file_name(writer->file));
    }

    struct tw_chunk_header header = {.kind = kind, .size = payload->len};
    size_t room = ZSTD_compressBound(payload->len);
    g_autofree uint8_t *bytes = g_malloc(sizeof header + room);
    uint8_t *stored = bytes + sizeof header;
    int level = kind.type == TW_CHUNK_NODE ? NODE_LEVEL : ZSTD_LEVEL;
    ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel, level);
    ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_minMatch,
                           kind.type == TW_CHUNK_EVENTS ? EVENTS_MIN_MATCH : 0);
    size_t size = ZSTD_compress2(writer->zstd, stored, room, payload->data, payload->len);
    if (!ZSTD_isError(size) && size < payload->len) {
        header.kind.flags |= TW_CHUNK_ZSTD;
        size = pad(stored, size, payload->len / TW_MAX_CHUNK_RATIO);
    } else if ((size = payload->len) > 0) {
        memcpy(stored, payload->data, size);
    }

    memcpy(header.magic, magic, sizeof magic);
    header.stored_size = (uint32_t)size;
    header.stored_hash = XXH3_64bits(stored, size);
    header.header_hash = hash_header(&header, tw_file_end(writer->file));
    memcpy(bytes, &header, sizeof header);
    return tw_file_append(writer->file, bytes, sizeof header + size, err);
}

void tw_chunk_writer_clear(struct tw_chunk_writer *writer)
{
    ZSTD_freeCCtx(writer->zstd);
    writer->zstd = NULL;
}

static bool is_sound(const struct tw_chunk_header *header, uint64_t offset)
{
    return memcmp(header->magic, magic, sizeof magic) == 0 &&
           header->header_hash == hash_header(header, offset);
}

static bool read_header(const struct tw_file *file, uint64_t offset, struct tw_chunk_header *header)
{
    return tw_file_read(file, offset, header, sizeof *header) && is_sound(header, offset);
}

static bool unpack(const struct tw_chunk_header *header, const uint8_t *stored, uint8_t *payload)
{
    if (header->kind.flags & TW_CHUNK_ZSTD) {
        return ZSTD_decompress(payload, header->size, stored, header->stored_size) == header->size;
    }
    memcpy(payload, stored, header->stored_size);
    return header->stored_size == header->size;
}

/* The checked bytes that follow the header, for the caller to free; NULL if there is any damage. */
static uint8_t *read_stored(const struct tw_file *file, uint64_t offset, struct tw_chunk_header *header)
{
    if (!read_header(file, offset, header) || header->size > max_size(header->kind) ||
        header->stored_size < header->size / TW_MAX_CHUNK_RATIO ||
        header->stored_size > MIN(header->size, tw_file_end(file) - offset)) {
        return NULL;
    }
    g_autofree uint8_t *stored = g_malloc(header->stored_size + 1);
    bool is_intact = tw_file_read(file, offset + sizeof *header, stored, header->stored_size) &&
                     XXH3_64bits(stored, header->stored_size) == header->stored_hash;
    return is_intact ? g_steal_pointer(&stored) : NULL;
}

bool tw_chunk_is_intact(const struct tw_file *file, uint64_t offset)
{
    g_autofree uint8_t *stored = read_stored(file, offset, &(struct tw_chunk_header){0});
    return stored != NULL;
}

struct tw_chunk *tw_chunk_read(const struct tw_file *file, uint64_t offset)
{
    struct tw_chunk_header header;
    g_autofree uint8_t *stored = read_stored(file, offset, &header);
    if (stored == NULL) {
        return NULL;
    }
    struct tw_chunk *chunk = tw_shared_new(sizeof *chunk + header.size, NULL);
    *chunk = (struct tw_chunk){offset, header.kind, header.size};
    if (!unpack(&header, stored, chunk->data)) {
        tw_shared_release(chunk);
        return NULL;
    }
    return chunk;
}

/* The offset of the first sound header from `offset` on, or `limit`. */
static uint64_t find_header(const struct tw_file *file, uint64_t offset, uint64_t limit)
{
    struct tw_chunk_header header;
    uint8_t window[4096];
    while (limit - offset >= sizeof header) {
        size_t size = MIN(sizeof window, limit - offset);
        size_t starts = size - sizeof header + 1;
        bool readable = tw_file_read(file, offset, window, size);
        for (size_t i = 0; readable && i < starts; i++) {
            if (window[i] == magic[0]) {
                memcpy(&header, window + i, sizeof header);
                if (is_sound(&header, offset + i)) {
                    return offset + i;
                }
            }
        }
        offset += starts;
        tw_work_tell("searching past damage", offset, limit);
    }
    return limit;
}

bool tw_chunk_next(const struct tw_file *file, uint64_t limit, struct tw_chunk_place *place)
{
    uint64_t offset = place->end;
    if (offset >= limit) {
        return false;
    }
    *place = (struct tw_chunk_place){.offset = offset, .end = limit, .found = TW_PLACE_CUT};

    struct tw_chunk_header header;
    if (limit - offset < sizeof header) {
        return true;
    }
    if (!read_header(file, offset, &header)) {
        place->found = TW_PLACE_DAMAGED;
        place->end = find_header(file, offset + 1, limit);
        return true;
    }
    place->kind = header.kind;
    if (header.stored_size <= limit - offset - sizeof header) {
        place->found = TW_PLACE_CHUNK;
        place->end = offset + sizeof header + header.stored_size;
    }
    return true;
}
