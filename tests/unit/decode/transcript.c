#include "decode/transcript.h"

#include <inttypes.h>

#include "model/text.h"

struct transcript {
    struct tw_sink sink;
    GString *text;
    tw_id runs, tracks, sites;
    struct tw_tally tally;
};

#define WRITE(sink, ...) g_string_append_printf(((struct transcript *)(sink))->text, __VA_ARGS__)

static void write_tally(struct transcript *self)
{
    const struct tw_tally *tally = &self->tally;
    WRITE(self, "tally %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", tally->events, tally->lost,
          tally->bytes, tally->last_tick);
}

static tw_id on_run(struct tw_sink *sink, const struct tw_run *run)
{
    struct transcript *self = (struct transcript *)sink;
    write_tally(self);
    WRITE(sink, "run %s %" PRIu64 "\n", run->firmware, run->first_tick);
    return ++self->runs;
}

static void on_clock(struct tw_sink *sink, tw_id run, const struct tw_clock_point *point)
{
    WRITE(sink, "clock %u %" PRIu64 " %" PRId64 "\n", run, point->tick, point->ns);
}

static tw_id on_track(struct tw_sink *sink, tw_id id, const struct tw_track *track)
{
    WRITE(sink, "track %u %d %s\n", id, track->kind, track->name);
    return id != 0 ? id : ++((struct transcript *)sink)->tracks;
}

static tw_id on_site(struct tw_sink *sink, tw_id id, const struct tw_site *site)
{
    WRITE(sink, "site %u %s %s:%u", id, site->name, site->file, site->line);
    for (uint32_t i = 0; i < site->arg_count; i++) {
        WRITE(sink, " <%s>", site->arg_names[i]);
    }
    WRITE(sink, "\n");
    return id != 0 ? id : ++((struct transcript *)sink)->sites;
}

static void on_events(struct tw_sink *sink, const struct tw_event *events, size_t count)
{
    for (const struct tw_event *event = events; event < events + count; event++) {
        WRITE(sink, "event %" PRIu64 " %d %u %u ", event->time, event->kind, event->track, event->site);
        struct tw_value_reader args = tw_values(event->args, event->args_size);
        while (tw_value_text(((struct transcript *)sink)->text, &args)) {
            WRITE(sink, ";");
        }
        WRITE(sink, "\n");
    }
}

static void on_gap(struct tw_sink *sink, const struct tw_gap *gap)
{
    WRITE(sink, "gap %d %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", gap->cause, gap->start, gap->end,
          gap->lost, gap->offset);
}

static void on_notice(struct tw_sink *sink, const struct tw_notice *notice)
{
    WRITE(sink, "notice %" PRIu64 " %s\n", notice->offset, notice->text);
}

static void on_tally(struct tw_sink *sink, tw_id run, const struct tw_tally *tally)
{
    (void)run;
    ((struct transcript *)sink)->tally = *tally;
}

static void on_document(struct tw_sink *sink, const char *name, const char *json_text)
{
    WRITE(sink, "document %s %s\n", name, json_text);
}

char *transcribe(const struct tw_format *format, struct tw_decoder_setup setup, const uint8_t *bytes,
                 size_t size, size_t most, uint32_t seed)
{
    struct transcript self = {
        .sink = {on_run, on_clock, on_track, on_site, on_events, on_gap, on_notice, on_tally, on_document},
        .text = g_string_new(NULL),
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    struct tw_error err = {0};
    setup.sink = &self.sink;
    struct tw_decoder *decoder = format->open(&setup, &err);

    bool ok = decoder != NULL;
    for (size_t at = 0, piece = 0; ok && at < size; at += piece) {
        piece = (size_t)g_rand_int_range(random, 1, (gint32)MIN(most, size - at) + 1);
        ok = decoder->feed(decoder, bytes + at, piece, &err);
    }
    if (ok && decoder->finish(decoder, &err)) {
        write_tally(&self);
    }
    if (decoder != NULL) {
        decoder->free(decoder);
    }
    WRITE(&self, "%s", err.text);
    return g_string_free(self.text, false);
}
