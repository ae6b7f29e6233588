#include "decode/ctf/ctf.h"

#include <string.h>

#include "decode/ctf/discover.h"
#include "decode/ctf/reader.h"
#include "decode/ctf/stream.h"
#include "decode/exported/restorer.h"
#include "decode/zephyr/mapper.h"

struct ctf_decoder {
    struct tw_decoder decoder;
    char *source;
    struct tw_restorer *restorer; /* for Tracewire's own export; else the mapper */
    struct tw_mapper *mapper;
    struct tw_ctf_reader *reader; /* for a folder; else the two below */
    struct tw_ctf_metadata *metadata;
    struct tw_ctf_stream *stream;
    uint64_t bytes;
};

static bool feed(struct tw_decoder *decoder, const uint8_t *bytes, size_t size, struct tw_error *err)
{
    (void)err;
    struct ctf_decoder *self = (struct ctf_decoder *)decoder;
    self->bytes += size;
    tw_ctf_stream_feed(self->stream, bytes, size);
    return true;
}

static bool pull(struct tw_decoder *decoder, bool *done, struct tw_error *err)
{
    struct ctf_decoder *self = (struct ctf_decoder *)decoder;
    bool ok = tw_ctf_reader_step(self->reader, done, err);
    self->bytes = tw_ctf_reader_bytes(self->reader);
    if (!ok && self->mapper != NULL) {
        tw_mapper_flush(self->mapper);
    }
    return ok;
}

static void flush(struct ctf_decoder *self)
{
    if (self->restorer != NULL) {
        tw_restorer_count_bytes(self->restorer, self->bytes);
        return;
    }
    tw_mapper_count_bytes(self->mapper, self->bytes);
    tw_mapper_flush(self->mapper);
}

static void idle(struct tw_decoder *decoder)
{
    struct ctf_decoder *self = (struct ctf_decoder *)decoder;
    tw_ctf_stream_idle(self->stream);
    flush(self);
}

static void disconnect(struct tw_decoder *decoder)
{
    struct ctf_decoder *self = (struct ctf_decoder *)decoder;
    tw_ctf_stream_disconnect(self->stream);
    flush(self);
}

static bool finish(struct tw_decoder *decoder, struct tw_error *err)
{
    struct ctf_decoder *self = (struct ctf_decoder *)decoder;
    bool ok = self->stream == NULL || tw_ctf_stream_finish(self->stream, self->source, err);
    flush(self);
    if (self->mapper != NULL) {
        tw_mapper_finish(self->mapper);
    }
    return ok;
}

static void free_decoder(struct tw_decoder *decoder)
{
    struct ctf_decoder *self = (struct ctf_decoder *)decoder;
    tw_ctf_stream_free(self->stream);
    g_clear_pointer(&self->mapper, tw_mapper_free);
    g_clear_pointer(&self->restorer, tw_restorer_free);
    tw_ctf_reader_close(self->reader);
    tw_ctf_metadata_free(self->metadata);
    g_free(self->source);
    g_free(self);
}

static bool is_folder(const struct tw_decoder_setup *setup)
{
    return setup->path != NULL && g_file_test(setup->path, G_FILE_TEST_IS_DIR);
}

static struct tw_decoder *open_ctf(const struct tw_decoder_setup *setup, struct tw_error *err)
{
    struct ctf_decoder *self = g_new0(struct ctf_decoder, 1);
    self->source = g_strdup(setup->source);
    const struct tw_ctf_metadata *metadata;
    if (is_folder(setup)) {
        self->decoder = (struct tw_decoder){.pull = pull};
        self->reader = tw_ctf_reader_open(setup->path, &setup->options, err);
        metadata = self->reader != NULL ? tw_ctf_reader_metadata(self->reader) : NULL;
    } else {
        self->decoder = (struct tw_decoder){.feed = feed, .disconnect = disconnect, .idle = idle};
        metadata = self->metadata = tw_ctf_metadata_find(&setup->options, setup->path, err);
    }
    self->decoder.finish = finish;
    self->decoder.free = free_decoder;
    self->restorer = metadata != NULL ? tw_restorer_new(setup, metadata) : NULL;
    self->mapper = metadata != NULL && self->restorer == NULL ? tw_mapper_new(setup, metadata, err) : NULL;
    if (self->mapper == NULL && self->restorer == NULL) {
        free_decoder(&self->decoder);
        return NULL;
    }
    const struct tw_ctf_visitor visitor =
        self->mapper != NULL ? tw_mapper_visitor(self->mapper) : tw_restorer_visitor(self->restorer);
    if (self->reader != NULL) {
        tw_ctf_reader_start(self->reader, &visitor);
    } else {
        self->stream = tw_ctf_stream_new(metadata, &visitor);
    }
    return &self->decoder;
}

/* A trace has no start tag this late, but a file of another kind may well speak of one. */
#define TAG_REACH (64 << 10)

static bool recognise(const uint8_t *bytes, size_t size)
{
    return (size >= 4 &&
            (memcmp(bytes, "\xc1\x1f\xfc\xc1", 4) == 0 || memcmp(bytes, "\xc1\xfc\x1f\xc1", 4) == 0)) ||
           memmem(bytes, MIN(size, TAG_REACH), TW_CTF_START_TAG, strlen(TW_CTF_START_TAG)) != NULL;
}

static enum tw_claim claim(const struct tw_decoder_setup *setup)
{
    if (is_folder(setup)) {
        return TW_CLAIM_LIKELY;
    }
    g_auto(GStrv) metadata = tw__ctf_discover(&setup->options, setup->path);
    if (metadata == NULL) {
        return TW_CLAIM_NONE;
    }
    /* A build folder may be given for its symbols alone, but the native format needs no more than its ELF. */
    const struct tw_input_options *options = &setup->options;
    bool meant = (options->metadata_paths != NULL && options->metadata_paths[0] != NULL) ||
                 (options->build_dir != NULL && setup->elf_path == NULL);
    return meant ? TW_CLAIM_LIKELY : TW_CLAIM_POSSIBLE;
}

const struct tw_format tw_ctf_format = {
    .name = "ctf", .recognise = recognise, .open = open_ctf, .claim = claim};
