#include "scenario.h"

#include "model/value.h"

#define FIRST_TICK 1000

/* Runs alternate between 25 MHz and 125 MHz, so that a site has durations at two rates. */
static int64_t tick_ns(tw_id run)
{
    return run % 2 == 1 ? 40 : 8;
}

static int64_t ns_at(const struct scenario *scenario, uint64_t tick)
{
    return scenario->run_start_ns[scenario->run] + (int64_t)(tick - FIRST_TICK) * tick_ns(scenario->run);
}

int64_t scenario_now_ns(const struct scenario *scenario)
{
    return ns_at(scenario, scenario->tick);
}

static uint32_t below(const struct scenario *scenario, uint32_t end)
{
    return (uint32_t)g_rand_int_range(scenario->random, 0, (gint32)end);
}

static tw_id track_id(const struct scenario *scenario, unsigned index)
{
    return (scenario->run - 1) * TRACKS_PER_RUN + index + 1;
}

static void start_run(struct scenario *scenario, int64_t start_ns)
{
    static const enum tw_track_kind kinds[TRACKS_PER_RUN] = {TW_TRACK_CPU,     TW_TRACK_INTERRUPT,
                                                             TW_TRACK_THREAD,  TW_TRACK_THREAD,
                                                             TW_TRACK_COUNTER, TW_TRACK_FRAMES};
    struct tw_sink *sink = scenario->sink;
    tw_id run = ++scenario->run;
    assert_in_range(run, 1, SCENARIO_MAX_RUNS);
    assert_int_equal(
        sink->run(sink, &(struct tw_run){"board", "test", "", 1000000000 / tick_ns(run), FIRST_TICK}), run);
    for (unsigned i = 0; i < TRACKS_PER_RUN; i++) {
        assert_int_equal(sink->track(sink, 0, &(struct tw_track){run, kinds[i], i, 0, .name = "track"}),
                         track_id(scenario, i));
    }
    memset(scenario->tracks, 0, sizeof scenario->tracks);
    scenario->run_start_ns[run] = start_ns;
    scenario->tick = FIRST_TICK;
    scenario->run_events = 0;
}

struct scenario *scenario_new(uint32_t seed, struct tw_sink *sink)
{
    struct scenario *scenario = g_new0(struct scenario, 1);
    scenario->random = g_rand_new_with_seed(seed);
    scenario->sink = sink;
    scenario->events = g_array_new(false, false, sizeof(struct true_event));
    scenario->spans = g_array_new(false, false, sizeof(struct true_span));
    scenario->gaps = g_array_new(false, false, sizeof(struct true_gap));
    for (tw_id site = 1; site <= SCENARIO_SITES; site++) {
        assert_int_equal(
            sink->site(sink, 0, &(struct tw_site){"site", "file.c", site, scenario_level(site), 0, NULL}),
            site);
    }
    start_run(scenario, FIRST_TICK * tick_ns(1));
    return scenario;
}

void scenario_free(struct scenario *scenario)
{
    g_rand_free(scenario->random);
    g_array_unref(scenario->events);
    g_array_unref(scenario->spans);
    g_array_unref(scenario->gaps);
    g_free(scenario);
}

/* `end` is NULL for a span that is cut. */
static void close_span(struct scenario *scenario, struct scenario_track *track, int64_t ns,
                       const struct seen_event *end, bool is_loss)
{
    struct true_span span = track->open[--track->depth];
    span.end_ns = ns;
    span.state = end != NULL ? TW_SPAN_COMPLETE : TW_SPAN_INCOMPLETE;
    span.is_loss = is_loss;
    if (end != NULL) {
        span.end = *end;
    }
    if (track->depth > 0) {
        track->open[track->depth - 1].nested_ns += ns - span.start_ns;
    }
    g_array_append_val(scenario->spans, span);
}

static void cut_to(struct scenario *scenario, struct scenario_track *track, uint32_t depth, int64_t ns)
{
    while (track->depth > depth) {
        close_span(scenario, track, ns, NULL, true);
    }
}

static void open_span(struct scenario_track *track, const struct seen_event *begin, tw_id label)
{
    track->open[track->depth] =
        (struct true_span){begin->track, label, track->depth, begin->ns, .begin = *begin};
    track->depth++;
}

static void follow(struct scenario *scenario, struct scenario_track *track, const struct seen_event *event,
                   tw_id label)
{
    bool in_interrupt = track->depth > 0 && track->open[0].begin.kind == TW_EVENT_IRQ_ENTER;
    if (event->kind == TW_EVENT_IRQ_ENTER || event->kind == TW_EVENT_IRQ_EXIT) {
        cut_to(scenario, track, event->kind == TW_EVENT_IRQ_EXIT && in_interrupt, event->ns);
    }
    switch (event->kind) {
    case TW_EVENT_ZONE_END:
    case TW_EVENT_IRQ_EXIT:
        if (track->depth > (event->kind == TW_EVENT_ZONE_END && in_interrupt)) {
            close_span(scenario, track, event->ns, event, false);
        } else {
            scenario->unmatched_ends++;
        }
        break;
    case TW_EVENT_SWITCH:
    case TW_EVENT_FRAME:
        if (track->depth > 0) {
            close_span(scenario, track, event->ns, event, false);
        }
        open_span(track, event, label);
        break;
    case TW_EVENT_ZONE_BEGIN:
    case TW_EVENT_IRQ_ENTER:
        open_span(track, event, label);
        break;
    default:
        break;
    }
}

static void follow_lateness(struct scenario *scenario, struct scenario_track *track, int64_t ns)
{
    if (ns < track->last_ns) {
        cut_to(scenario, track, 0, track->last_ns);
        track->caught_up_after_ns = track->is_late ? track->caught_up_after_ns : track->last_ns;
        track->is_late = true;
    } else if (track->is_late && ns > track->caught_up_after_ns) {
        cut_to(scenario, track, 0, track->last_ns);
        track->is_late = false;
    }
    track->last_ns = ns;
}

static void emit(struct scenario *scenario, uint64_t tick, unsigned index, enum tw_event_kind kind)
{
    g_autoptr(GByteArray) args = g_byte_array_new();
    tw_id site = 1 + below(scenario, SCENARIO_SITES);
    tw_id label = site;
    int64_t value = (int64_t)below(scenario, 2000) - 1000;
    if (kind == TW_EVENT_SWITCH) {
        site = 0;
        label = track_id(scenario, THREAD_A + below(scenario, 2));
        tw_value_append(args, (struct tw_value){TW_VALUE_UINT, .u = label});
    } else if (kind == TW_EVENT_COUNTER || below(scenario, 4) == 0) {
        tw_value_append(args, (struct tw_value){TW_VALUE_INT, .i = value});
    } else if (kind == TW_EVENT_ZONE_END) {
        site = 0;
    }
    struct tw_event event = {tick, args->data, args->len, track_id(scenario, index), site, kind};
    scenario->sink->events(scenario->sink, &event, 1);
    scenario->run_events++;

    struct true_event truth = {see_event(ns_at(scenario, tick), &event), (double)value};
    g_array_append_val(scenario->events, truth);
    follow_lateness(scenario, &scenario->tracks[index], truth.seen.ns);
    follow(scenario, &scenario->tracks[index], &truth.seen, label);
}

/* Ends often match nothing and interrupts often lack their exit, as after unreported losses. */
static void emit_any(struct scenario *scenario, uint64_t tick)
{
    static const unsigned tracks[] = {CPU,      COUNTER,  FRAMES,   INTERRUPT, INTERRUPT,
                                      THREAD_B, THREAD_A, THREAD_A, THREAD_A,  THREAD_A};
    static const enum tw_event_kind only_kinds[TRACKS_PER_RUN] = {
        [CPU] = TW_EVENT_SWITCH, [COUNTER] = TW_EVENT_COUNTER, [FRAMES] = TW_EVENT_FRAME};
    static const enum tw_event_kind kinds[] = {TW_EVENT_ZONE_BEGIN, TW_EVENT_ZONE_BEGIN, TW_EVENT_ZONE_END,
                                               TW_EVENT_ZONE_END,   TW_EVENT_MESSAGE,    TW_EVENT_IRQ_ENTER,
                                               TW_EVENT_IRQ_EXIT};
    unsigned index = tracks[below(scenario, G_N_ELEMENTS(tracks))];
    enum tw_event_kind kind = only_kinds[index];
    if (index == INTERRUPT || index == THREAD_A || index == THREAD_B) {
        kind = kinds[below(scenario, index == INTERRUPT ? 7 : 5)];
    }
    if (index != COUNTER && below(scenario, 12) == 0) {
        kind = TW_EVENT_INSTANT;
    }
    if (kind == TW_EVENT_ZONE_BEGIN && scenario->tracks[index].depth == SCENARIO_MAX_DEPTH) {
        kind = TW_EVENT_ZONE_END;
    }
    emit(scenario, tick, index, kind);
}

static void lose_events(struct scenario *scenario)
{
    uint64_t start = scenario->tick;
    struct tw_gap gap = {scenario->run,      TW_GAP_DROPPED,        start,    start + below(scenario, 500),
                         below(scenario, 9), scenario->events->len, .lane = 0};
    scenario->sink->gap(scenario->sink, &gap);
    scenario->tick = gap.end;

    struct true_gap truth = {
        gap.run, {ns_at(scenario, start), ns_at(scenario, gap.end), 1, gap.lost, gap.offset, gap.cause}};
    g_array_append_val(scenario->gaps, truth);
    for (struct scenario_track *track = scenario->tracks; track < scenario->tracks + TRACKS_PER_RUN;
         track++) {
        track->last_ns = track->depth > 0 ? truth.item.start_ns : track->last_ns;
        cut_to(scenario, track, 0, truth.item.start_ns);
    }
}

static void send_late_data(struct scenario *scenario)
{
    uint64_t tick = FIRST_TICK + below(scenario, (uint32_t)(scenario->tick - FIRST_TICK + 1));
    for (unsigned left = below(scenario, 40); left > 0 && tick <= scenario->tick; left--) {
        emit_any(scenario, tick);
        tick += below(scenario, 50);
    }
}

void scenario_play(struct scenario *scenario, unsigned steps)
{
    for (; steps > 0; steps--) {
        /* Bursts and silences, and many events at one time. */
        scenario->tick +=
            below(scenario, 4) == 0 ? 0 : below(scenario, below(scenario, 300) == 0 ? 20000 : 30);
        uint32_t choice = below(scenario, 400);
        if (choice == 0) {
            lose_events(scenario);
        } else if (choice == 1 && scenario->late_data) {
            send_late_data(scenario);
        } else {
            emit_any(scenario, scenario->tick);
        }
    }
    scenario->sink->tally(scenario->sink, scenario->run,
                          &(struct tw_tally){.events = scenario->run_events, .last_tick = scenario->tick});
}

void scenario_end(struct scenario *scenario)
{
    for (unsigned i = 0; i < TRACKS_PER_RUN; i++) {
        while (scenario->tracks[i].depth > 0) {
            close_span(scenario, &scenario->tracks[i], scenario_now_ns(scenario), NULL,
                       i != CPU && i != FRAMES);
        }
    }
}

void scenario_restart(struct scenario *scenario)
{
    scenario_end(scenario);
    start_run(scenario, scenario_now_ns(scenario) + 1);
}

GArray *scenario_spans(const struct scenario *scenario)
{
    GArray *spans = g_array_new(false, false, sizeof(struct true_span));
    g_array_append_vals(spans, scenario->spans->data, scenario->spans->len);
    for (const struct scenario_track *track = scenario->tracks; track < scenario->tracks + TRACKS_PER_RUN;
         track++) {
        for (uint32_t depth = 0; depth < track->depth; depth++) {
            struct true_span span = track->open[depth];
            span.end_ns = scenario_now_ns(scenario);
            span.state = TW_SPAN_OPEN;
            span.nested_ns += depth + 1 < track->depth ? span.end_ns - track->open[depth + 1].start_ns : 0;
            g_array_append_val(spans, span);
        }
    }
    return spans;
}
