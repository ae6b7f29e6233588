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
    struct tw_gunzip *gunzip = g_new0(struct tw_gunzip, 1);
    gunzip->job = job;
    gunzip->handle = handle;
    gunzip->context = context;
    if (inflateInit2(&gunzip->stream, GZIP_ONLY) != Z_OK) {
        g_error("zlib cannot start");
    }
    return gunzip;
}

void tw_gunzip_free(struct tw_gunzip *gunzip)
{
    inflateEnd(&gunzip->stream);
    g_free(gunzip);
}

static bool unpack_piece(struct tw_gunzip *gunzip)
{
    z_stream *stream = &gunzip->stream;
    uInt available = stream->avail_in;
    stream->next_out = gunzip->buffer;
    stream->avail_out = sizeof gunzip->buffer;
    int status = inflate(stream, Z_NO_FLUSH);
    size_t size = sizeof gunzip->buffer - stream->avail_out;
    gunzip->packed += available - stream->avail_in;
    gunzip->unpacked += size;

    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
        return tw_tef_fail(gunzip->job, TW_ERR_CORRUPT, gunzip->packed, "the gzip data is damaged: %s",
                           stream->msg != NULL ? stream->msg : zError(status));
    }
    if (gunzip->unpacked > HARMLESS_SIZE && gunzip->unpacked / MAX_RATIO > gunzip->packed) {
        return tw_tef_fail(gunzip->job, TW_ERR_UNSUPPORTED, gunzip->packed,
                           "unpacks to more than %u times its size, as a decompression bomb does; if you "
                           "trust it, pipe it through gunzip",
                           MAX_RATIO);
    }
    gunzip->is_between_members = status == Z_STREAM_END;
    if (gunzip->is_between_members) {
        inflateReset(stream);
    }
    return size == 0 || gunzip->handle(gunzip->context, gunzip->buffer, size);
}

bool tw_gunzip_feed(struct tw_gunzip *gunzip, const uint8_t *bytes, size_t size)
{
    z_stream *stream = &gunzip->stream;
    stream->next_in = bytes;
    stream->avail_in = (uInt)size;
    while (stream->avail_in > 0 || (stream->avail_out == 0 && !gunzip->is_between_members && size > 0)) {
        if (gunzip->is_between_members && *stream->next_in == 0) { /* gzip itself allows this padding */
            stream->next_in++;
            stream->avail_in--;
        } else if (!unpack_piece(gunzip)) {
            return false;
        }
    }
    return true;
}

void tw_gunzip_finish(struct tw_gunzip *gunzip)
{
    if (!gunzip->is_between_members) {
        tw_tef_remark(gunzip->job, TW_LEVEL_WARN, gunzip->unpacked,
                      "the gzip data is cut short, so later events may be missing", NULL);
    }
}
