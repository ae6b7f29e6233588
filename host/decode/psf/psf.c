/* The Percepio decoder: it tells streams from dumps, and starts and stops a live target. */
#include "decode/psf/psf.h"

#include "decode/psf/dump.h"

/* An input that does not begin with a header may be a dump, which only all of it can show. */
#define MAX_DUMP_SIZE (64u << 20)

#define TICKS_PER_START (1000 / TW_DECODER_TICK_MS)

struct psf {
    struct tw_decoder decoder;
    struct tw_peer *peer;
    struct tw_psf_input input;
    struct tw_psf_reader reader;
    GByteArray *pending;
    bool may_be_dump;
    bool has_bytes; /* since the last start command */
    unsigned ticks;
    struct tw_error failure; /* met where none could be returned */
};

static bool read_pending(struct psf *psf, enum tw_psf_supply supply, struct tw_error *err)
{
    size_t used = 0;
    bool ok = tw_psf_read(&psf->reader, psf->pending->data, psf->pending->len, supply, &used, err);
    g_byte_array_remove_range(psf->pending, 0, (guint)used);
    if (supply != TW_PSF_FLOWING) {
        tw_psf_order_drain(&psf->reader.order);
    }
    if (psf->reader.run != NULL) {
        tw_psf_run_flush(psf->reader.run, psf->reader.offset);
    }
    return ok;
}

static bool has_failed(const struct psf *psf, struct tw_error *err)
{
    return psf->failure.status != TW_OK && !tw_fail(err, psf->failure.status, "%s", psf->failure.text);
}

static bool feed(struct tw_decoder *decoder, const uint8_t *bytes, size_t size, struct tw_error *err)
{
    struct psf *psf = (struct psf *)decoder;
    GByteArray *pending = g_byte_array_append(psf->pending, bytes, (guint)size);
    psf->has_bytes |= size > 0;
    if (psf->may_be_dump && pending->len > MAX_DUMP_SIZE && tw_psf_has_ring(pending->data, pending->len)) {
        return tw_fail(err, TW_ERR_UNSUPPORTED,
                       "%s: a dump may have at most %u MiB; dump only *RecorderDataPtr", psf->input.source,
                       MAX_DUMP_SIZE >> 20);
    }
    struct tw_psf_header header;
    if (psf->may_be_dump && (pending->len > MAX_DUMP_SIZE || tw_psf_begins_stream(pending, &header))) {
        psf->may_be_dump = false;
    }
    return !has_failed(psf, err) && (psf->may_be_dump || read_pending(psf, TW_PSF_FLOWING, err));
}

static bool is_text(const uint8_t *bytes, size_t size)
{
    return memchr(bytes, 0, size) == NULL;
}

static void idle(struct tw_decoder *decoder)
{
    struct psf *psf = (struct psf *)decoder;
    const GByteArray *pending = psf->pending;
    size_t header_at = psf->may_be_dump ? tw_psf_find_magic(pending->data, pending->len) : 0;
    if (header_at < pending->len && is_text(pending->data, header_at)) { /* a live pipe, with a banner */
        psf->may_be_dump = psf->may_be_dump && tw_psf_has_ring(pending->data, pending->len);
    }
    if (!psf->may_be_dump) {
        read_pending(psf, TW_PSF_PAUSED, &psf->failure);
    }
}

static void end_run(struct psf *psf)
{
    tw_psf_reader_end(&psf->reader);
    g_autofree char *text = json_dumps(psf->input.facts, JSON_COMPACT);
    if (psf->input.run_count > 0) {
        g_autofree char *name = g_strconcat("input:", psf->input.source, NULL);
        psf->input.sink->document(psf->input.sink, name, text);
    }
}

static void disconnect(struct tw_decoder *decoder)
{
    struct psf *psf = (struct psf *)decoder;
    psf->may_be_dump = false;
    read_pending(psf, TW_PSF_ENDED, &psf->failure);
    tw_psf_reader_interrupt(&psf->reader);
}

static bool finish(struct tw_decoder *decoder, struct tw_error *err)
{
    struct psf *psf = (struct psf *)decoder;
    bool is_dump = false;
    if (has_failed(psf, err) ||
        (psf->may_be_dump &&
         !tw_psf_read_dump(&psf->reader, psf->pending->data, psf->pending->len, &is_dump, err)) ||
        (!is_dump && !read_pending(psf, TW_PSF_ENDED, err))) {
        return false;
    }
    bool has_header = psf->reader.run != NULL || is_dump;
    end_run(psf);
    if (psf->input.run_count > 0 || psf->reader.offset == 0) {
        return true;
    }
    return tw_fail(err, TW_ERR_CORRUPT, "%s: %s", psf->input.source,
                   has_header ? "a Percepio header, but no events after it"
                   : psf->reader.saw_bad_header
                       ? "the Percepio header is damaged or cut short"
                       : "no Percepio header; a stream cannot be read without its start");
}

/* ---- A live target ---- */

static void set_active(struct psf *psf, bool is_active)
{
    const uint8_t code = 1;
    const uint8_t command[] = {code,     is_active, 0, 0, 0, 0, (uint8_t)(UINT8_MAX - code - is_active),
                               UINT8_MAX};
    psf->peer->send(psf->peer, command, sizeof command);
}

static bool start(struct tw_decoder *decoder, struct tw_error *err)
{
    (void)err;
    struct psf *psf = (struct psf *)decoder;
    psf->has_bytes = false;
    psf->ticks = 0;
    set_active(psf, true);
    return true;
}

/* A target that is already tracing ignores a start, and sends a header only after a stop. */
static bool tick(struct tw_decoder *decoder, struct tw_error *err)
{
    struct psf *psf = (struct psf *)decoder;
    const struct tw_psf_reader *reader = &psf->reader;
    bool has_header = (reader->run != NULL && !reader->is_interrupted && !reader->borrows_header) ||
                      (psf->pending->len >= TW_PSF_MAGIC_SIZE && tw_psf_is_magic(psf->pending->data));
    if (has_header || ++psf->ticks < TICKS_PER_START) {
        return !has_failed(psf, err);
    }
    if (psf->has_bytes) {
        set_active(psf, false);
    }
    return start(decoder, err);
}

static bool leave(struct tw_decoder *decoder)
{
    set_active((struct psf *)decoder, false);
    return false;
}

/* ---- The format ---- */

static void free_decoder(struct tw_decoder *decoder)
{
    struct psf *psf = (struct psf *)decoder;
    tw_psf_reader_clear(&psf->reader);
    g_byte_array_unref(psf->pending);
    json_decref(psf->input.facts);
    json_decref(psf->input.container);
    g_clear_pointer(&psf->input.objects, tw_kernel_objects_free);
    g_clear_pointer(&psf->input.code, tw_code_free);
    g_free((char *)psf->input.source);
    g_free(psf);
}

static struct tw_decoder *open_decoder(const struct tw_decoder_setup *setup, struct tw_error *err)
{
    struct tw_elf *elf = setup->elf_path != NULL ? tw_elf_open(setup->elf_path, err) : NULL;
    if (setup->elf_path != NULL && elf == NULL) {
        return NULL;
    }
    struct tw_code *code = elf != NULL ? tw_code_new(elf) : NULL;
    struct psf *psf = g_new0(struct psf, 1);
    psf->decoder = (struct tw_decoder){.feed = feed,
                                       .disconnect = disconnect,
                                       .finish = finish,
                                       .free = free_decoder,
                                       .idle = idle,
                                       .connect = start,
                                       .tick = tick,
                                       .leave = leave};
    psf->peer = setup->peer;
    psf->input = (struct tw_psf_input){
        .source = g_strdup(setup->source),
        .sink = setup->sink,
        .code = code,
        .objects = code != NULL ? tw_kernel_objects_load(code) : NULL,
        .facts = json_array(),
        .container = json_pack("{ss}", "container", "stream"),
    };
    psf->reader.input = &psf->input;
    psf->pending = g_byte_array_sized_new(TW_PSF_HEADER_SIZE);
    psf->may_be_dump = setup->peer == NULL;
    return &psf->decoder;
}

static bool recognise(const uint8_t *bytes, size_t size)
{
    struct tw_psf_header header;
    for (size_t at = 0; (at += tw_psf_find_magic(bytes + at, size - at)) < size; at++) {
        if (size - at >= TW_PSF_HEADER_SIZE &&
            tw_psf_parse_preamble(bytes + at, size - at, &header) != TW_PSF_INVALID) {
            return true;
        }
    }
    return tw_psf_has_ring(bytes, size);
}

/* Nothing speaks for the format but its bytes. To have this lets them announce it on a live link. */
static enum tw_claim claim(const struct tw_decoder_setup *setup)
{
    (void)setup;
    return TW_CLAIM_NONE;
}

const struct tw_format tw_psf_format = {
    .name = "psf", .recognise = recognise, .open = open_decoder, .claim = claim};
