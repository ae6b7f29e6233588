#include "capture/source.h"

#include <errno.h>
#include <unistd.h>

#include "base/temporary.h"
#include "capture/undecoded.h"
#include "decode/simulated/simulated.h"
#include "symbols/elf.h"

#define NOISE_SIZE 8192 /* more than a boot banner or a frame */

#define ANNOUNCING_SIZE (64 << 10) /* of a live link's first bytes, in which it may show its format */

#define STRAGGLER_MS 500 /* for how long a silence is told again and again, to a decoder that sorts */

/* The formats whose first bytes are too distinct to be noise on a line. */
static const char *const announcing[] = {"black-box", "tracewire-linux", "psf", "ctf"};

struct wanted_symbol {
    const char *name;
    uint64_t address;
    bool is_found;
};

static void match_symbol(void *context, const char *name, uint64_t address, bool is_function)
{
    struct wanted_symbol *wanted = context;
    if (!is_function && strcmp(name, wanted->name) == 0) {
        *wanted = (struct wanted_symbol){wanted->name, address, true};
    }
}

static bool find_symbol(const char *elf_path, const char *name, uint64_t *address)
{
    struct wanted_symbol wanted = {.name = name};
    struct tw_elf *elf = tw_elf_open(elf_path, &(struct tw_error){0});
    if (elf != NULL) {
        tw_elf_each_symbol(elf, match_symbol, &wanted);
        tw_elf_close(elf);
    }
    *address = wanted.address;
    return wanted.is_found;
}

static void free_decoder(struct tw_source *source)
{
    if (source->decoder != NULL) {
        source->decoder->free(source->decoder);
        source->decoder = NULL;
    }
}

/* Recognising or decoding has failed. Returns whether the source goes on all the same. */
static bool forgive(struct tw_source *source, struct tw_error *err)
{
    free_decoder(source);
    if (source->setup->refusal == NULL || err->status == TW_ERR_USAGE) {
        return false;
    }
    tw_fail(source->setup->refusal, err->status, "%s", err->text);
    *err = (struct tw_error){0};
    source->content = TW_CONTENT_STREAM;
    source->decoder = tw__undecoded_format.open(NULL, err);
    return true;
}

static struct tw_decoder_setup decoder_setup(struct tw_source *source)
{
    const struct tw_link *link = source->link;
    return (struct tw_decoder_setup){
        .source = link->name,
        .elf_path = source->setup->elf_path,
        .sink = &source->tap.sink,
        .peer = link->endless ? &source->outbox.peer : NULL,
        .path = !link->live && link->path == link->name ? link->path : NULL,
        .options = source->setup->options,
    };
}

static bool choose_for_folder(struct tw_source *source, struct tw_error *err)
{
    const struct tw_decoder_setup setup = decoder_setup(source);
    const struct tw_format *format = tw__format_claiming(&setup, TW_CLAIM_LIKELY);
    if (source->setup->is_undecoded || (source->format != NULL && source->format != format)) {
        return tw_fail(err, TW_ERR_USAGE, "%s: is a folder, which can only be read as %s", setup.source,
                       format->name);
    }
    source->content = TW_CONTENT_STREAM;
    source->format = format;
    return true;
}

static void choose_for_link(struct tw_source *source)
{
    const struct tw_decoder_setup setup = decoder_setup(source);
    source->content = TW_CONTENT_STREAM;
    if (source->format == NULL) {
        source->format = tw__format_claiming(&setup, TW_CLAIM_LIKELY);
    }
    if (source->format == NULL) {
        source->format = tw_formats[0];
        source->unclaimed = g_byte_array_new();
    } else {
        source->link->expected_format = source->format->name;
    }
}

bool tw__source_open(struct tw_source *source, uv_loop_t *loop, const struct tw_source_setup *setup,
                     struct tw_error *err)
{
    source->setup = setup;
    const struct tw_link_options options = {setup->options.settings, setup->format, setup->elf_path,
                                            find_symbol};
    source->link = tw_link_open(loop, setup->name, &options, err);
    if (source->link == NULL) {
        return false;
    }
    tw__outbox_init(&source->outbox, source->link);
    const char *format = source->link->format != NULL ? source->link->format : setup->format;
    if (g_strcmp0(source->link->format, tw_simulated_format.name) == 0) {
        source->format = &tw_simulated_format;
    } else if (format != NULL && (source->format = tw__format_named(format, err)) == NULL) {
        return false;
    }
    /* A pipe's decoder opens only once its bytes have come, which is late to hear of a typo. */
    if (setup->elf_path != NULL && access(setup->elf_path, R_OK) != 0) {
        return tw_fail(err, TW_ERR_IO, "%s: cannot open: %s", setup->elf_path, g_strerror(errno));
    }

    source->link->greeting = setup->greeting;
    if (setup->greeting != NULL && !source->link->endless) {
        return tw_fail(err, TW_ERR_USAGE, "%s: --send-enable needs a serial:, tcp: or listen: source",
                       setup->name);
    }

    if (source->link->is_folder) {
        return choose_for_folder(source, err);
    }
    if (setup->is_undecoded) {
        source->content = TW_CONTENT_STREAM;
        source->format = &tw__undecoded_format;
    } else if (source->link->endless) {
        choose_for_link(source);
    } else if (source->link->live) {
        source->first_bytes = g_byte_array_new();
    } else {
        size_t size = TW_FORMAT_PROBE_SIZE;
        g_autofree uint8_t *bytes = g_malloc(size);
        if (!tw_link_peek(source->link, bytes, &size, err)) {
            return false;
        }
        const struct tw_decoder_setup about = decoder_setup(source);
        source->content = tw__content_recognise(&about, bytes, size, true, &source->format, err);
    }
    return source->content != TW_CONTENT_UNUSABLE || forgive(source, err);
}

static bool open_decoder(struct tw_source *source, struct tw_error *err)
{
    const struct tw_decoder_setup setup = decoder_setup(source);
    source->decoder = source->format->open(&setup, err);
    return source->decoder != NULL || forgive(source, err);
}

bool tw__source_attach(struct tw_source *source, struct tw_sink *sink,
                       const struct tw_capture_observer *observer, struct tw_error *err)
{
    tw__tap_init(&source->tap, source->link->name, sink, observer);
    return source->content != TW_CONTENT_STREAM || source->decoder != NULL || open_decoder(source, err);
}

/* Make one of the calls that a decoder need not have. */
static bool call(struct tw_source *source, bool (*function)(struct tw_decoder *, struct tw_error *),
                 struct tw_error *err)
{
    return function == NULL || function(source->decoder, err) || forgive(source, err);
}

static bool fail_to_spool(const struct tw_source *source, struct tw_error *err)
{
    return tw_fail(err, TW_ERR_IO, "%s: cannot copy the trace to a temporary file: %s", source->link->name,
                   g_strerror(errno));
}

static bool consume(struct tw_source *source, const uint8_t *bytes, size_t size, struct tw_error *err)
{
    if (source->spool != NULL) {
        return (fwrite(bytes, 1, size, source->spool) == size && fflush(source->spool) == 0) ||
               fail_to_spool(source, err);
    }
    return source->decoder->feed(source->decoder, bytes, size, err) || forgive(source, err);
}

static bool recognise_pipe(struct tw_source *source, bool all, struct tw_error *err)
{
    const struct tw_decoder_setup setup = decoder_setup(source);
    source->content = tw__content_recognise(&setup, source->first_bytes->data, source->first_bytes->len, all,
                                            &source->format, err);
    if (source->content == TW_CONTENT_UNDECIDED) {
        return true;
    }
    g_autoptr(GByteArray) first = g_steal_pointer(&source->first_bytes);
    if (source->content == TW_CONTENT_TRACE) {
        source->spool = tw_temporary_stream();
        if (source->spool == NULL) {
            return fail_to_spool(source, err);
        }
    } else if (!(source->content == TW_CONTENT_UNUSABLE ? forgive(source, err) : open_decoder(source, err))) {
        return false;
    }
    return consume(source, first->data, first->len, err);
}

static void tell_link(struct tw_source *source)
{
    source->told_connected = source->link->state == TW_LINK_CONNECTED;
    source->tap.observer->link(source->tap.observer->context, source->link);
}

/* A link that never ends would otherwise say only at Ctrl-C that nothing on it can be decoded. */
static void tell_of_noise(const struct tw_source *source, size_t just_fed)
{
    const struct tw_link *link = source->link;
    if (link->endless && !source->setup->is_undecoded && !source->tap.has_run && !source->tap.has_document &&
        link->bytes >= NOISE_SIZE && link->bytes - just_fed < NOISE_SIZE) {
        const struct tw_notice notice = {
            0, TW_LEVEL_WARN, link->bytes,
            source->unclaimed != NULL ? "bytes arrive, but no trace so far; check the baud rate or the port, "
                                        "or for a running Zephyr board add --format ctf"
                                      : "bytes arrive, but no trace so far; check the baud rate or the port"};
        source->tap.observer->notice(source->tap.observer->context, link->name, &notice);
    }
}

static bool pull_folder(struct tw_source *source, struct tw_error *err)
{
    bool done = false;
    if (!source->decoder->pull(source->decoder, &done, err)) {
        free_decoder(source);
        return false;
    }
    if (done) {
        tw_link_end(source->link);
    }
    return true;
}

static const struct tw_format *announced_by(const GByteArray *first)
{
    for (size_t i = 0; i < G_N_ELEMENTS(announcing); i++) {
        const struct tw_format *format = tw__format_named(announcing[i], &(struct tw_error){0});
        if (format != NULL && format->recognise(first->data, first->len)) {
            return format;
        }
    }
    return NULL;
}

static bool change_format(struct tw_source *source, const struct tw_format *format, struct tw_error *err)
{
    free_decoder(source);
    g_clear_pointer(&source->unclaimed, g_byte_array_unref);
    source->format = format;
    if (source->setup->refusal != NULL) { /* what the default format thought of the ELF no longer counts */
        *source->setup->refusal = (struct tw_error){0};
    }
    return open_decoder(source, err);
}

/* Until the default format finds a run, the first bytes may show the link to have another. */
static bool consume_unclaimed(struct tw_source *source, const uint8_t *bytes, size_t size,
                              struct tw_error *err)
{
    g_autoptr(GByteArray) first = g_steal_pointer(&source->unclaimed);
    g_byte_array_append(first, bytes, (guint)size);
    const struct tw_format *format = announced_by(first);
    if (format != NULL) {
        return change_format(source, format, err) && call(source, source->decoder->connect, err) &&
               consume(source, first->data, first->len, err);
    }
    bool ok = consume(source, bytes, size, err);
    if (!source->tap.has_run && first->len < ANNOUNCING_SIZE) {
        source->unclaimed = g_steal_pointer(&first);
    }
    return ok;
}

bool tw__source_tick(struct tw_source *source)
{
    uint64_t quiet_ms = uv_now(source->link->loop) - source->fed_at;
    if (source->is_fresh && quiet_ms >= TW_DECODER_IDLE_MS) {
        source->is_fresh = quiet_ms < STRAGGLER_MS;
        if (source->decoder != NULL && source->decoder->idle != NULL) {
            source->decoder->idle(source->decoder);
        }
    }
    return source->is_fresh;
}

bool tw__source_is_conversing(const struct tw_source *source)
{
    return source->link->endless && source->link->state == TW_LINK_CONNECTED && source->decoder != NULL &&
           (source->decoder->tick != NULL || source->outbox.unsent->len > 0);
}

bool tw__source_converse(struct tw_source *source, struct tw_error *err)
{
    if (!call(source, source->decoder->tick, err)) {
        return false;
    }
    tw__outbox_flush(&source->outbox);
    return true;
}

bool tw__source_leave(struct tw_source *source)
{
    if (!source->link->endless || source->link->state != TW_LINK_CONNECTED || source->decoder == NULL ||
        source->decoder->leave == NULL) {
        return false;
    }
    bool waits = source->decoder->leave(source->decoder);
    tw__outbox_flush(&source->outbox);
    return waits || source->outbox.unsent->len > 0;
}

bool tw__source_remark(struct tw_source *source, const char *text, bool is_break, struct tw_error *err)
{
    if (text != NULL) {
        source->tap.sink.notice(&source->tap.sink,
                                &(struct tw_notice){0, TW_LEVEL_WARN, source->link->bytes, text});
    }
    if (!is_break || source->decoder == NULL || source->decoder->disconnect == NULL) {
        return true;
    }
    source->decoder->disconnect(source->decoder);
    return !source->link->endless || call(source, source->decoder->connect, err);
}

/* Take the word of a link, such as an RTT channel's name, if nothing else has settled the format. */
static bool heed_link(struct tw_source *source, struct tw_error *err)
{
    if (source->unclaimed == NULL || source->link->likely_format == NULL) {
        return true;
    }
    const struct tw_format *format = tw__format_named(source->link->likely_format, err);
    return format == source->format || (format != NULL && change_format(source, format, err));
}

bool tw__source_feed(struct tw_source *source, const uint8_t *bytes, size_t size, struct tw_error *err)
{
    if (source->link->endless && !source->told_connected) {
        tell_link(source);
    }
    bool ok;
    if (source->link->is_folder) {
        ok = pull_folder(source, err);
    } else if (source->unclaimed != NULL) {
        ok = consume_unclaimed(source, bytes, size, err);
    } else if (source->first_bytes != NULL) {
        g_byte_array_append(source->first_bytes, bytes, (guint)size);
        ok = recognise_pipe(source, false, err);
    } else {
        ok = consume(source, bytes, size, err);
    }
    if (ok) {
        tell_of_noise(source, size);
        uv_update_time(source->link->loop); /* decoding took time, in which the link was not quiet */
        source->fed_at = uv_now(source->link->loop);
        source->is_fresh = source->link->live;
        tw__outbox_flush(&source->outbox);
    }
    return ok;
}

/* A tunnel or a proxy accepts and hangs up for as long as the target behind it is away. So after a
 * connection that brought nothing, the next one is told only when it brings something. */
bool tw__source_link_changed(struct tw_source *source, enum tw_link_state previous, struct tw_error *err)
{
    const struct tw_link *link = source->link;
    switch (link->state) {
    case TW_LINK_CONNECTED:
        source->bytes_at_connect = link->bytes;
        if (link->endless && !source->fruitless && !source->is_redialling) {
            tell_link(source);
        }
        source->is_redialling = false;
        if (link->endless && !(heed_link(source, err) && call(source, source->decoder->connect, err))) {
            return false;
        }
        tw__outbox_flush(&source->outbox);
        return true;
    case TW_LINK_ENDED:
        return (source->first_bytes == NULL || recognise_pipe(source, true, err)) &&
               tw__source_finish(source, err);
    case TW_LINK_FAILED:
        return tw_fail(err, TW_ERR_IO, "%s: %s", link->name, link->detail);
    default:
        source->is_redialling = source->outbox.is_redialling;
        if (!source->is_redialling && (previous != TW_LINK_CONNECTED || source->told_connected)) {
            tell_link(source);
        }
        if (previous == TW_LINK_CONNECTED) {
            source->fruitless = link->bytes == source->bytes_at_connect;
            tw__outbox_clear(&source->outbox);
            if ((!source->fruitless || source->is_redialling) && source->decoder->disconnect != NULL) {
                source->decoder->disconnect(source->decoder);
            }
        }
        return true;
    }
}

bool tw__source_finish(struct tw_source *source, struct tw_error *err)
{
    if (source->first_bytes != NULL && source->first_bytes->len > 0 && !recognise_pipe(source, true, err)) {
        return false;
    }
    bool ok =
        source->decoder == NULL || source->decoder->finish(source->decoder, err) || forgive(source, err);
    free_decoder(source);
    return ok;
}

struct tw_trace *tw__source_open_trace(struct tw_source *source, struct tw_error *err)
{
    if (source->spool == NULL) {
        return tw_trace_open(source->link->path, err);
    }
    g_autofree char *path = g_strdup_printf("/dev/fd/%d", fileno(source->spool));
    return tw_trace_open(path, err);
}

void tw__source_close(struct tw_source *source)
{
    free_decoder(source);
    g_clear_pointer(&source->link, tw_link_close);
    tw__outbox_close(&source->outbox);
    g_clear_pointer(&source->first_bytes, g_byte_array_unref);
    g_clear_pointer(&source->unclaimed, g_byte_array_unref);
    g_clear_pointer(&source->spool, fclose);
}
