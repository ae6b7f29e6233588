/* Finds the packets in the stream of a Linux service, or gathers its black box. */
#include "decode/service/service.h"

#include <inttypes.h>
#include <stdio.h>

#include "decode/service/box.h"
#include "decode/service/discovery.h"
#include "decode/service/talk.h"

#define BOX_MAGIC_SIZE (sizeof TW_LX_BOX_MAGIC - 1)
#define MAX_SKIP_NOTICES 5

/* Bytes that only look like packets each cost a checksum of up to 64 KiB. */
#define MAX_FALSE_STARTS 1000

struct service {
    struct tw_decoder decoder;
    struct tw_decoder_setup setup;
    struct tw_service_elf *elf;
    struct tw_service_stream stream;
    struct tw_service_talk *talk;

    GByteArray *pending;
    uint64_t offset; /* of its first byte */
    uint64_t skipped, skipped_offset;
    unsigned skip_notices, false_starts;
    bool has_packet;
    size_t box_size; /* 0 unless the input is a black box */
};

static bool begins_box(const uint8_t *bytes, size_t size)
{
    return size >= BOX_MAGIC_SIZE && memcmp(bytes, TW_LX_BOX_MAGIC, BOX_MAGIC_SIZE) == 0;
}

static void tell_of_skipped(struct service *service)
{
    if (service->skipped > 0 && service->skip_notices++ < MAX_SKIP_NOTICES) {
        g_autofree char *text =
            g_strdup_printf("skipped %" PRIu64 " bytes that are no whole packet%s", service->skipped,
                            service->skip_notices == MAX_SKIP_NOTICES ? "; more will not be reported" : "");
        tw_id run = service->stream.run != NULL ? service->stream.run->batch.run : 0;
        service->setup.sink->notice(service->setup.sink,
                                    &(struct tw_notice){run, TW_LEVEL_INFO, service->skipped_offset, text});
    }
    service->skipped = 0;
}

static bool take_packet(struct service *service, const struct tw_lx_header *header, const uint8_t *payload,
                        uint64_t offset, struct tw_error *err)
{
    if (header->version > TW_LX_VERSION) {
        return tw_fail(err, TW_ERR_UNSUPPORTED,
                       "%s: byte %" PRIu64
                       ": a service of format version %u, but this build reads up to %u; update "
                       "the host tools",
                       service->setup.source, offset, header->version, TW_LX_VERSION);
    }
    uint64_t damage_offset = service->skipped > 0 ? service->skipped_offset : offset;
    tell_of_skipped(service);
    service->has_packet = true;
    service->false_starts = 0;
    if (header->type == TW_LX_HELLO && header->size >= sizeof(struct tw_lx_hello)) {
        struct tw_lx_hello hello;
        memcpy(&hello, payload, sizeof hello);
        tw_service_terminate_texts(&hello);
        tw_service_stream_cut(&service->stream, offset);
        tw_service_stream_greet(&service->stream, &hello);
    } else if (header->sequence != 0 &&
               !tw_service_stream_take(&service->stream, header, payload, offset, damage_offset, err)) {
        return false;
    }
    return service->setup.peer == NULL || tw_service_talk_hear(service->talk, header, payload, err);
}

/* With `is_all`, no more bytes will complete a packet. */
static bool take_pending(struct service *service, bool is_all, struct tw_error *err)
{
    const uint8_t *bytes = service->pending->data;
    size_t at = 0, size = service->pending->len;
    bool ok = true;
    while (ok && at < size) {
        struct tw_lx_header header = {0};
        enum tw_lx_finding finding = tw_lx_find(bytes + at, size - at, &header);
        if (finding == TW_LX_WHOLE_PACKET) {
            ok = take_packet(service, &header, bytes + at + sizeof header, service->offset + at, err);
            at += sizeof header + header.size;
        } else if (finding == TW_LX_PART_OF_PACKET && !is_all) {
            break;
        } else {
            service->skipped_offset =
                service->skipped++ == 0 ? service->offset + at : service->skipped_offset;
            ok = header.magic[0] == 0 || ++service->false_starts < MAX_FALSE_STARTS ||
                 tw_fail(err, TW_ERR_CORRUPT,
                         "%s: byte %" PRIu64 ": %u packets in a row are damaged; check that "
                         "nothing on the way changes bytes such as line ends",
                         service->setup.source, service->skipped_offset, MAX_FALSE_STARTS);
            at++;
        }
    }
    service->offset += at;
    g_byte_array_remove_range(service->pending, 0, (guint)at);
    return ok;
}

static bool feed(struct tw_decoder *decoder, const uint8_t *bytes, size_t size, struct tw_error *err)
{
    struct service *service = (struct service *)decoder;
    GByteArray *pending = service->pending;
    if (service->box_size != 0) {
        g_byte_array_append(pending, bytes,
                            (guint)MIN(size, service->box_size - MIN(pending->len, service->box_size)));
        return true;
    }
    g_byte_array_append(pending, bytes, (guint)size);
    if (service->offset != 0 || !begins_box(pending->data, pending->len)) {
        return take_pending(service, false, err);
    }
    return pending->len < sizeof(struct tw_lx_box) ||
           (service->box_size = tw_service_box_size(service->setup.source, pending->data, err)) != 0;
}

static bool break_off(struct service *service, struct tw_error *err)
{
    bool ok = take_pending(service, true, err);
    tell_of_skipped(service);
    tw_service_stream_cut(&service->stream, service->offset);
    return ok;
}

static void disconnect(struct tw_decoder *decoder)
{
    struct service *service = (struct service *)decoder;
    break_off(service, &(struct tw_error){0});
    tw_service_talk_disconnect(service->talk);
}

static bool finish(struct tw_decoder *decoder, struct tw_error *err)
{
    struct service *service = (struct service *)decoder;
    const GByteArray *pending = service->pending;
    if (service->offset == 0 && begins_box(pending->data, pending->len)) {
        return tw_service_box_read(&service->setup, service->elf, pending->data, pending->len, err);
    }
    if (!break_off(service, err)) {
        return false;
    }
    tw_service_talk_end(service->talk);
    tw_service_stream_clear(&service->stream);
    if (service->offset > 0 && !service->has_packet) {
        return tw_fail(err, TW_ERR_CORRUPT,
                       "%s: none of its %" PRIu64 " bytes form a packet of a Linux service",
                       service->setup.source, service->offset);
    }
    return service->setup.peer != NULL || service->stream.has_had_run || service->offset == 0 ||
           tw_fail(err, TW_ERR_CORRUPT, "%s: ends before the service's recording begins",
                   service->setup.source);
}

static bool tick(struct tw_decoder *decoder, struct tw_error *err)
{
    (void)err;
    tw_service_talk_tick(((struct service *)decoder)->talk);
    return true;
}

static bool leave(struct tw_decoder *decoder)
{
    return tw_service_talk_leave(((struct service *)decoder)->talk);
}

static bool set(struct tw_decoder *decoder, const char *name, const char *value, struct tw_error *err)
{
    return tw_service_talk_set(((struct service *)decoder)->talk, name, value, err);
}

static void free_service(struct tw_decoder *decoder)
{
    struct service *service = (struct service *)decoder;
    g_clear_pointer(&service->talk, tw_service_talk_free);
    tw_service_stream_clear(&service->stream);
    g_clear_pointer(&service->elf, tw_service_elf_free);
    g_byte_array_unref(service->pending);
    g_free((char *)service->setup.source);
    g_free(service);
}

/* So that the timeline of several files starts with the earliest. */
static void expect_run(const struct tw_decoder_setup *setup)
{
    uint8_t bytes[1024] = {0};
    FILE *file = fopen(setup->path, "rbe");
    if (file == NULL) {
        return;
    }
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    struct tw_lx_box box = {0};
    struct tw_lx_header first, second;
    if (begins_box(bytes, size)) {
        memcpy(&box, bytes, sizeof box);
    } else if (tw_lx_find(bytes, size, &first) == TW_LX_WHOLE_PACKET && first.type == TW_LX_HELLO) {
        size_t at = sizeof first + first.size;
        if (tw_lx_find(bytes + at, size - at, &second) == TW_LX_WHOLE_PACKET && second.type == TW_LX_START) {
            memcpy(&box.hello, bytes + sizeof first, sizeof box.hello);
            memcpy(&box.start, bytes + at + sizeof second, MIN(second.size, sizeof box.start));
        }
    }
    tw_service_terminate_texts(&box.hello);
    if (box.start.ticks_per_second != 0) {
        tw_service_run_expect(setup, &box.hello, &box.start);
    }
}

static struct tw_decoder *open_service(const struct tw_decoder_setup *setup, struct tw_error *err)
{
    struct service *service = g_new0(struct service, 1);
    service->decoder = (struct tw_decoder){.feed = feed,
                                           .disconnect = disconnect,
                                           .finish = finish,
                                           .free = free_service,
                                           .tick = tick,
                                           .leave = leave,
                                           .set = set};
    service->setup = *setup;
    service->setup.source = g_strdup(setup->source);
    service->setup.elf_path = service->setup.path = NULL;
    service->pending = g_byte_array_sized_new(1);
    service->stream.setup = &service->setup;
    if ((setup->elf_path != NULL && (service->elf = tw_service_elf_load(setup->elf_path, err)) == NULL) ||
        (service->talk = tw_service_talk_new(&service->stream, err)) == NULL) {
        free_service(&service->decoder);
        return NULL;
    }
    service->stream.elf = service->elf;
    if (setup->path != NULL) {
        expect_run(setup);
    }
    return &service->decoder;
}

static bool recognise(const uint8_t *bytes, size_t size)
{
    const uint8_t *end = bytes + size, *at = bytes;
    struct tw_lx_header header;
    for (unsigned tries = 0;
         tries < MAX_FALSE_STARTS && (at = memmem(at, (size_t)(end - at), TW_LX_MAGIC, 4)) != NULL;
         tries++, at++) {
        if (begins_box(bytes, size) || tw_lx_find(at, (size_t)(end - at), &header) == TW_LX_WHOLE_PACKET) {
            return true;
        }
    }
    return false;
}

/* A token or a rate may be given for all sources, of which only some are services. But a format must have a
 * claim to be taken up when a live source announces it. */
static enum tw_claim claim(const struct tw_decoder_setup *setup)
{
    (void)setup;
    return TW_CLAIM_NONE;
}

static const struct tw_setting settings[] = {
    {TW_SERVICE_TOKEN_SETTING, "[N=]TOKEN", "the TRACEWIRE_TOKEN of a Linux service"},
    {TW_SERVICE_SAMPLE_SETTING, "[N=]RATE", "have a Linux service sample each thread's call stack so often"},
    {NULL, NULL, NULL},
};

const struct tw_format tw_service_format = {.name = "tracewire-linux",
                                            .recognise = recognise,
                                            .open = open_service,
                                            .claim = claim,
                                            .settings = settings};
