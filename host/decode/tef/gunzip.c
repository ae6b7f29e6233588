#include "decode/tef/gunzip.h"

#define ZLIB_CONST
#include <zlib.h>

/* Times differ from event to event, so a trace packs far less well than the 1,000 to 1 of a bomb. */
#define MAX_RATIO 200u
#define HARMLESS_SIZE (16u << 20)

#define GZIP_ONLY (16 + MAX_WBITS)

struct tw_gunzip {
    struct tw_tef_job *job;
    tw_gunzip_handler *handle;
    void *context;
    z_stream stream;
    uint64_t packed, unpacked; /* over all members */
    bool is_between_members;
    uint8_t buffer[1 << 18];
};

struct tw_gunzip *tw_gunzip_new(struct tw_tef_job *job, tw_gunzip_handler *handle, void *context)
{
    struct tw_gunzip *self = g_new0(struct tw_gunzip, 1);
    self->job = job;
    self->handle = handle;
    self->context = context;
    if (inflateInit2(&self->stream, GZIP_ONLY) != Z_OK) {
        g_error("zlib cannot start");
    }
    return self;
}

void tw_gunzip_free(struct tw_gunzip *self)
{
    inflateEnd(&self->stream);
    g_free(self);
}

static bool unpack_piece(struct tw_gunzip *self)
{
    z_stream *stream = &self->stream;
    uInt available = stream->avail_in;
    stream->next_out = self->buffer;
    stream->avail_out = sizeof self->buffer;
    int status = inflate(stream, Z_NO_FLUSH);
    size_t size = sizeof self->buffer - stream->avail_out;
    self->packed += available - stream->avail_in;
    self->unpacked += size;

    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
        return tw_tef_fail(self->job, TW_ERR_CORRUPT, self->packed, "the gzip data is damaged: %s",
                           stream->msg != NULL ? stream->msg : zError(status));
    }
    if (self->unpacked > HARMLESS_SIZE && self->unpacked / MAX_RATIO > self->packed) {
        return tw_tef_fail(self->job, TW_ERR_UNSUPPORTED, self->packed,
                           "unpacks to more than %u times its size, as a decompression bomb does; if you "
                           "trust it, pipe it through gunzip",
                           MAX_RATIO);
    }
    self->is_between_members = status == Z_STREAM_END;
    if (self->is_between_members) {
        inflateReset(stream);
    }
    return size == 0 || self->handle(self->context, self->buffer, size);
}

bool tw_gunzip_feed(struct tw_gunzip *self, const uint8_t *bytes, size_t size)
{
    z_stream *stream = &self->stream;
    stream->next_in = bytes;
    stream->avail_in = (uInt)size;
    while (stream->avail_in > 0 || (stream->avail_out == 0 && !self->is_between_members && size > 0)) {
        if (self->is_between_members && *stream->next_in == 0) { /* gzip itself allows this padding */
            stream->next_in++;
            stream->avail_in--;
        } else if (!unpack_piece(self)) {
            return false;
        }
    }
    return true;
}

void tw_gunzip_finish(struct tw_gunzip *self)
{
    if (!self->is_between_members) {
        tw_tef_remark(self->job, TW_LEVEL_WARN, self->unpacked,
                      "the gzip data is cut short, so later events may be missing", NULL);
    }
}
