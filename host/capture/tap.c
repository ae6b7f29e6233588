#include "capture/tap.h"

static tw_id on_run(struct tw_sink *sink, const struct tw_run *run)
{
    struct tw_tap *tap = (struct tw_tap *)sink;
    tw_id id = tap->trace->run(tap->trace, run);
    if (tap->has_run) {
        tap->observer->restart(tap->observer->context, id);
    }
    tap->has_run = true;
    return id;
}

static void on_clock(struct tw_sink *sink, tw_id run, const struct tw_clock_point *point)
{
    struct tw_tap *tap = (struct tw_tap *)sink;
    tap->trace->clock(tap->trace, run, point);
}

static tw_id on_track(struct tw_sink *sink, tw_id id, const struct tw_track *track)
{
    struct tw_tap *tap = (struct tw_tap *)sink;
    return tap->trace->track(tap->trace, id, track);
}

static tw_id on_site(struct tw_sink *sink, tw_id id, const struct tw_site *site)
{
    struct tw_tap *tap = (struct tw_tap *)sink;
    return tap->trace->site(tap->trace, id, site);
}

static void on_events(struct tw_sink *sink, const struct tw_event *events, size_t count)
{
    struct tw_tap *tap = (struct tw_tap *)sink;
    tap->has_events |= count > 0;
    tap->trace->events(tap->trace, events, count);
    tap->observer->events(tap->observer->context, events, count);
}

static void on_gap(struct tw_sink *sink, const struct tw_gap *gap)
{
    struct tw_tap *tap = (struct tw_tap *)sink;
    tap->trace->gap(tap->trace, gap);
    tap->observer->gap(tap->observer->context, tap->source, gap);
}

static void on_notice(struct tw_sink *sink, const struct tw_notice *notice)
{
    struct tw_tap *tap = (struct tw_tap *)sink;
    tap->trace->notice(tap->trace, notice);
    tap->observer->notice(tap->observer->context, tap->source, notice);
}

static void on_tally(struct tw_sink *sink, tw_id run, const struct tw_tally *tally)
{
    struct tw_tap *tap = (struct tw_tap *)sink;
    tap->trace->tally(tap->trace, run, tally);
}

static void on_document(struct tw_sink *sink, const char *name, const char *json_text)
{
    struct tw_tap *tap = (struct tw_tap *)sink;
    tap->has_document = true;
    tap->trace->document(tap->trace, name, json_text);
}

void tw__tap_init(struct tw_tap *tap, const char *source, struct tw_sink *trace,
                  const struct tw_capture_observer *observer)
{
    *tap = (struct tw_tap){
        .sink = {on_run, on_clock, on_track, on_site, on_events, on_gap, on_notice, on_tally, on_document,
                 trace->ignores_args},
        .trace = trace,
        .observer = observer,
        .source = source,
    };
}
