#include "decode/timeline.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#define SAME_RATE 2e-3    /* processes time a counter for a fraction of a second each */
#define WALL_DRIFT 5e-4   /* the most by which NTP steers */
#define WALL_SLACK_NS 1e9 /* and what it may have stepped */
#define REACH_NS 0x1p55   /* a year, over which a run is held to the first one's rate */
#define MAX_NS 0x1p61

/* A clock of one machine since one boot, and an instant of it on the timeline. */
struct clock {
    char *machine;
    enum tw_machine_clock kind;
    struct tw_clock_reading reading;
    int64_t ns, wall_ns;
    uint64_t wall_error_ns;
    uint64_t error_ns; /* against the first machine */
};

struct tw_timeline {
    GArray *clocks;
    bool has_origin;
    int64_t origin_wall_ns;
    uint64_t origin_error_ns;

    struct tw_anchor earliest; /* of those that are expected */
    char *earliest_machine;
};

static void clear_clock(void *clock)
{
    g_free(((struct clock *)clock)->machine);
}

struct tw_timeline *tw_timeline_new(void)
{
    struct tw_timeline *timeline = g_new0(struct tw_timeline, 1);
    timeline->clocks = g_array_new(FALSE, FALSE, sizeof(struct clock));
    g_array_set_clear_func(timeline->clocks, clear_clock);
    return timeline;
}

void tw_timeline_free(struct tw_timeline *timeline)
{
    g_array_unref(timeline->clocks);
    g_free(timeline->earliest_machine);
    g_free(timeline);
}

/* Boards from one image have one name and may be switched on together, so a live source's address counts too.
 * A name from the user begins with '='. */
static char *machine_of(const struct tw_anchor *anchor)
{
    const struct tw_decoder_setup *setup = anchor->setup;
    const char *given = tw_setting_value(setup->options.settings, "machine");
    if (given != NULL) {
        return g_strconcat("=", given, NULL);
    }
    const char *address = setup->peer != NULL ? strchr(setup->source, ':') : NULL;
    address = address != NULL ? address + 1 : "";
    g_autofree char *host = g_ascii_strdown(address, (gssize)strcspn(address, address[0] == '[' ? "]" : ":"));
    bool is_loopback =
        g_str_has_prefix(host, "127.") || strcmp(host, "localhost") == 0 || strcmp(host, "[::1") == 0;
    return g_strconcat("@", anchor->host, " ", is_loopback ? "localhost" : host, NULL);
}

static double ns_between(const struct tw_clock_reading *from, uint64_t count)
{
    return CLAMP((double)(int64_t)(count - from->count) * from->ns_per_count, -MAX_NS, MAX_NS);
}

/* A counter that has started again no longer keeps step with the wall clock. */
static bool is_read_by(const struct clock *clock, const struct tw_anchor *anchor, const char *machine)
{
    const struct tw_clock_reading *reading = &anchor->readings[clock->kind];
    double passed = ns_between(&clock->reading, reading->count);
    double slack = (double)clock->wall_error_ns + (double)anchor->wall_error_ns + WALL_SLACK_NS;
    return strcmp(clock->machine, machine) == 0 &&
           fabs(reading->ns_per_count / clock->reading.ns_per_count - 1) < SAME_RATE &&
           (machine[0] == '=' || fabs((double)anchor->wall_ns - (double)clock->wall_ns - passed) <=
                                     slack + fabs(passed) * WALL_DRIFT);
}

/* The latest boot first. NULL if the anchor reads no known clock. */
static const struct clock *find_clock(const struct tw_timeline *timeline, const struct tw_anchor *anchor,
                                      const char *machine, enum tw_machine_clock kind)
{
    for (guint i = timeline->clocks->len; i-- > 0;) {
        const struct clock *clock = &g_array_index(timeline->clocks, struct clock, i);
        if (clock->kind == kind && is_read_by(clock, anchor, machine)) {
            return clock;
        }
    }
    return NULL;
}

struct place {
    int64_t ns;
    double rate; /* nanoseconds of the timeline to one of the run */
    uint64_t error_ns;
    bool is_shared;
};

static struct place find_place(const struct tw_timeline *timeline, const struct tw_anchor *anchor,
                               const char *machine)
{
    for (enum tw_machine_clock kind = 0; kind < TW_MACHINE_CLOCK_COUNT; kind++) {
        const struct clock *clock = find_clock(timeline, anchor, machine, kind);
        if (clock != NULL) {
            const struct tw_clock_reading *reading = &anchor->readings[kind];
            double ns = (double)clock->ns + trunc(ns_between(&clock->reading, reading->count));
            return (struct place){(int64_t)CLAMP(ns, -MAX_NS, MAX_NS),
                                  clock->reading.ns_per_count / reading->ns_per_count, clock->error_ns, true};
        }
    }
    double ns = (double)anchor->wall_ns - (double)timeline->origin_wall_ns;
    return (struct place){(int64_t)CLAMP(ns, -MAX_NS, MAX_NS), 1,
                          anchor->wall_error_ns + timeline->origin_error_ns, false};
}

static void add_clocks(struct tw_timeline *timeline, const struct tw_anchor *anchor, const char *machine,
                       const struct place *place)
{
    for (enum tw_machine_clock kind = 0; kind < TW_MACHINE_CLOCK_COUNT; kind++) {
        struct tw_clock_reading reading = anchor->readings[kind];
        reading.ns_per_count *= place->rate;
        if (reading.ns_per_count > 0 &&
            (!place->is_shared || find_clock(timeline, anchor, machine, kind) == NULL)) {
            struct clock clock = {g_strdup(machine),     kind,           reading, place->ns, anchor->wall_ns,
                                  anchor->wall_error_ns, place->error_ns};
            g_array_append_val(timeline->clocks, clock);
        }
    }
}

static void set_origin(struct tw_timeline *timeline, const struct tw_anchor *anchor, const char *machine)
{
    timeline->has_origin = true;
    timeline->origin_wall_ns = anchor->wall_ns;
    timeline->origin_error_ns = anchor->wall_error_ns;
    add_clocks(timeline, anchor, machine, &(struct place){.rate = 1});
}

void tw_timeline_expect(const struct tw_anchor *anchor)
{
    struct tw_timeline *timeline = anchor->setup->options.timeline;
    if (timeline == NULL) {
        return;
    }
    g_autofree char *machine = machine_of(anchor);
    if (timeline->earliest_machine != NULL) {
        struct tw_timeline *trial = tw_timeline_new();
        set_origin(trial, &timeline->earliest, timeline->earliest_machine);
        bool is_earlier = find_place(trial, anchor, machine).ns < 0;
        tw_timeline_free(trial);
        if (!is_earlier) {
            return;
        }
    }
    timeline->earliest = *anchor;
    g_free(timeline->earliest_machine);
    timeline->earliest_machine = g_steal_pointer(&machine);
}

/* The longest that any of its clocks has been counting. */
static double uptime_ns(const struct tw_anchor *anchor)
{
    double uptime = 0;
    for (size_t kind = 0; kind < TW_MACHINE_CLOCK_COUNT; kind++) {
        uptime = MAX(uptime, (double)anchor->readings[kind].count * anchor->readings[kind].ns_per_count);
    }
    return MIN(uptime, REACH_NS);
}

static void tell(struct tw_sink *sink, tw_id run, const char *text)
{
    sink->notice(sink, &(struct tw_notice){run, TW_LEVEL_WARN, 0, text});
}

int64_t tw_timeline_place(const struct tw_anchor *anchor, tw_id run, uint64_t first_tick,
                          int64_t previous_end_ns)
{
    struct tw_timeline *timeline = anchor->setup->options.timeline;
    struct tw_sink *sink = anchor->setup->sink;
    if (timeline == NULL) {
        return 0;
    }
    g_autofree char *machine = machine_of(anchor);
    if (!timeline->has_origin) {
        bool is_expected = timeline->earliest_machine != NULL;
        set_origin(timeline, is_expected ? &timeline->earliest : anchor,
                   is_expected ? timeline->earliest_machine : machine);
    }

    struct place place = find_place(timeline, anchor, machine);
    double ns_per_tick = 1e9 / (double)anchor->ticks_per_second;
    double lead_ns = (double)(int64_t)(first_tick - anchor->tick) * ns_per_tick;
    if ((double)place.ns + lead_ns + WALL_SLACK_NS < (double)previous_end_ns) {
        double ns = (double)previous_end_ns + MAX(uptime_ns(anchor), -lead_ns);
        place = (struct place){(int64_t)MIN(ns, MAX_NS), 1, (uint64_t)REACH_NS, false};
        tell(sink, run,
             "the machine's clocks have gone back, as after a reboot: its boot is put at the end of the last "
             "run, but how long it was off is not known");
    } else if (!place.is_shared) {
        g_autofree char *text = g_strdup_printf("shares no clock with the runs before it, so it is placed by "
                                                "its wall clock, within %.3g s if that "
                                                "is right; for processes of one machine, give --machine NAME",
                                                (double)place.error_ns / 1e9);
        tell(sink, run, text);
    }
    add_clocks(timeline, anchor, machine, &place);

    sink->clock(sink, run,
                &(struct tw_clock_point){anchor->tick, place.ns, place.error_ns, 0, TW_PLACED_FIRST, false});
    if (place.rate != 1) {
        uint64_t ticks = (uint64_t)(REACH_NS / ns_per_tick);
        int64_t ns = (int64_t)((double)ticks * ns_per_tick * place.rate);
        sink->clock(sink, run,
                    &(struct tw_clock_point){anchor->tick + ticks, place.ns + ns, place.error_ns, 0,
                                             TW_PLACED_FIRST, false});
    }
    return place.ns;
}
