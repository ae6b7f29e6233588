#include "decode/timeline.h"

#include <glib.h>
#include <math.h>
#include <string.h>
#include <time.h>

#include "decode/alignment/machine.h"

#define SAME_RATE 2e-3    /* processes time a counter for a fraction of a second each */
#define WALL_DRIFT 5e-4   /* the most by which NTP steers */
#define WALL_SLACK_NS 1e9 /* and what it may have stepped */
#define REACH_NS 0x1p55   /* a year, over which a run is held to the first one's rate */
#define MAX_NS 0x1p61
#define TELL_EVERY_NS 1000000000
#define AHEAD_NS 1300000000 /* of the points of a run that goes on */

/* A clock of one machine since one boot, and an instant of it on the timeline. */
struct clock {
    char *machine;
    enum tw_machine_clock kind;
    struct tw_clock_reading reading;
    int64_t ns, wall_ns;
    uint64_t wall_error_ns;
    uint64_t error_ns; /* against the first machine */
    enum tw_placing placing;
    struct tw_machine *owner;
};

struct tw_timeline {
    GArray *clocks;
    bool has_origin;
    int64_t origin_wall_ns;
    uint64_t origin_error_ns;
    GPtrArray *machines;
    GHashTable *by_run; /* the machine of each live run */
    struct tw_host_clock host;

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
    timeline->machines = g_ptr_array_new_with_free_func(tw_machine_free);
    timeline->by_run = g_hash_table_new(NULL, NULL);
    return timeline;
}

void tw_timeline_free(struct tw_timeline *timeline)
{
    g_array_unref(timeline->clocks);
    g_ptr_array_unref(timeline->machines);
    g_hash_table_unref(timeline->by_run);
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
    enum tw_placing placing;
    struct tw_machine *owner; /* NULL unless it shares a clock with an earlier run */
};

static struct tw_machine *add_machine(struct tw_timeline *timeline)
{
    struct tw_machine *machine = tw_machine_new(timeline->machines->len + 1);
    g_ptr_array_add(timeline->machines, machine);
    return machine;
}

static struct place find_place(const struct tw_timeline *timeline, const struct tw_anchor *anchor,
                               const char *machine)
{
    for (enum tw_machine_clock kind = 0; kind < TW_MACHINE_CLOCK_COUNT; kind++) {
        const struct clock *clock = find_clock(timeline, anchor, machine, kind);
        if (clock != NULL) {
            const struct tw_clock_reading *reading = &anchor->readings[kind];
            double ns = (double)clock->ns + trunc(ns_between(&clock->reading, reading->count));
            return (struct place){(int64_t)CLAMP(ns, -MAX_NS, MAX_NS),
                                  clock->reading.ns_per_count / reading->ns_per_count, clock->error_ns,
                                  clock->placing, clock->owner};
        }
    }
    double ns = (double)anchor->wall_ns - (double)timeline->origin_wall_ns;
    return (struct place){(int64_t)CLAMP(ns, -MAX_NS, MAX_NS), 1,
                          anchor->wall_error_ns + timeline->origin_error_ns, TW_PLACED_BY_WALL_CLOCK, NULL};
}

static void add_clocks(struct tw_timeline *timeline, const struct tw_anchor *anchor, const char *machine,
                       struct place *place)
{
    bool is_shared = place->owner != NULL;
    place->owner = is_shared ? place->owner : add_machine(timeline);
    for (enum tw_machine_clock kind = 0; kind < TW_MACHINE_CLOCK_COUNT; kind++) {
        struct tw_clock_reading reading = anchor->readings[kind];
        reading.ns_per_count *= place->rate;
        if (reading.ns_per_count > 0 && (!is_shared || find_clock(timeline, anchor, machine, kind) == NULL)) {
            struct clock clock = {g_strdup(machine), kind,
                                  reading,           place->ns,
                                  anchor->wall_ns,   anchor->wall_error_ns,
                                  place->error_ns,   place->placing,
                                  place->owner};
            g_array_append_val(timeline->clocks, clock);
        }
    }
}

static void set_origin(struct tw_timeline *timeline, const struct tw_anchor *anchor, const char *machine)
{
    timeline->has_origin = true;
    timeline->origin_wall_ns = anchor->wall_ns;
    timeline->origin_error_ns = anchor->wall_error_ns;
    int64_t age_ns = g_get_real_time() * 1000 - CLAMP(anchor->wall_ns, 0, (int64_t)MAX_NS);
    timeline->host = (struct tw_host_clock){tw_timeline_now() - age_ns, anchor->wall_error_ns};
    add_clocks(timeline, anchor, machine, &(struct place){.rate = 1, .placing = TW_PLACED_FIRST});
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

/* Where the run shares no clock, or the one that it seems to share has gone back. */
static void place_anew(const struct tw_anchor *anchor, tw_id run, struct place *place, double lead_ns,
                       int64_t previous_end_ns)
{
    struct tw_sink *sink = anchor->setup->sink;
    bool has_gone_back = (double)place->ns + lead_ns + WALL_SLACK_NS < (double)previous_end_ns;
    if (anchor->is_timed && (has_gone_back || place->owner == NULL)) {
        double now_ns = (double)(tw_timeline_now() - anchor->setup->options.timeline->host.origin_ns);
        *place = (struct place){(int64_t)CLAMP(now_ns - lead_ns, -MAX_NS, MAX_NS), .rate = 1};
    } else if (has_gone_back) {
        double ns = (double)previous_end_ns + MAX(uptime_ns(anchor), -lead_ns);
        *place = (struct place){(int64_t)MIN(ns, MAX_NS), .rate = 1};
        tell(sink, run,
             "the machine's clocks have gone back, as after a reboot: its boot is put at the end of the last "
             "run, but how long it was off is not known");
    } else if (place->owner == NULL) {
        g_autofree char *text = g_strdup_printf("shares no clock with the runs before it, so it is placed by "
                                                "its wall clock, within %.3g s if that "
                                                "is right; for processes of one machine, give --machine NAME",
                                                (double)place->error_ns / 1e9);
        tell(sink, run, text);
    }
}

static void add_member(struct tw_timeline *timeline, struct tw_machine *machine, struct tw_member member)
{
    member.heard_ns = tw_timeline_now();
    machine->told_ns = 0;
    g_array_append_val(machine->members, member);
    g_hash_table_insert(timeline->by_run, GUINT_TO_POINTER(member.run), machine);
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
    double ns_per_tick = 1e9 / (double)anchor->ticks_per_second;
    double lead_ns = CLAMP((double)(int64_t)(first_tick - anchor->tick) * ns_per_tick, -MAX_NS, MAX_NS);
    if (!timeline->has_origin && timeline->earliest_machine != NULL) {
        set_origin(timeline, &timeline->earliest, timeline->earliest_machine);
    } else if (!timeline->has_origin) {
        set_origin(timeline, anchor, machine);
        if (anchor->is_timed) {
            timeline->host = (struct tw_host_clock){tw_timeline_now() - (int64_t)lead_ns, 0};
        }
    }

    struct place place = find_place(timeline, anchor, machine);
    place_anew(anchor, run, &place, lead_ns, previous_end_ns);
    add_clocks(timeline, anchor, machine, &place);

    struct tw_clock_point point = {anchor->tick,        place.ns,      place.error_ns,
                                   place.owner->number, place.placing, false};
    if (anchor->setup->peer != NULL) {
        point.tick = first_tick; /* so that round trips can replace it */
        point.ns += (int64_t)(lead_ns * place.rate);
        add_member(
            timeline, place.owner,
            (struct tw_member){sink, run, first_tick, point.ns, .ns_per_tick = ns_per_tick * place.rate});
    }
    sink->clock(sink, run, &point);
    if (place.rate != 1) {
        uint64_t ticks = (uint64_t)(REACH_NS / ns_per_tick);
        point.tick += ticks;
        point.ns += (int64_t)((double)ticks * ns_per_tick * place.rate);
        sink->clock(sink, run, &point);
    }
    tw_timeline_keep_up(anchor->setup, run, false);
    return place.ns;
}

/* ---- Round trips ---- */

int64_t tw_timeline_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

bool tw_timeline_has_company(const struct tw_decoder_setup *setup)
{
    return setup->options.timeline != NULL &&
           (setup->options.has_company || setup->options.timeline->has_origin);
}

static struct tw_machine *machine_of_run(const struct tw_decoder_setup *setup, tw_id run)
{
    const struct tw_timeline *timeline = setup->options.timeline;
    return timeline != NULL ? g_hash_table_lookup(timeline->by_run, GUINT_TO_POINTER(run)) : NULL;
}

void tw_timeline_adopt(const struct tw_decoder_setup *setup, tw_id run, const struct tw_run *facts,
                       uint64_t tick)
{
    struct tw_timeline *timeline = setup->options.timeline;
    if (timeline == NULL || machine_of_run(setup, run) != NULL) {
        return;
    }
    double ns_per_tick = 1e9 / (double)facts->ticks_per_second;
    if (!timeline->has_origin && timeline->earliest_machine != NULL) {
        set_origin(timeline, &timeline->earliest, timeline->earliest_machine);
    } else if (!timeline->has_origin) { /* so that the run stays where it is */
        int64_t age_ns = (int64_t)MIN((double)tick * ns_per_tick, REACH_NS);
        timeline->has_origin = true;
        timeline->origin_wall_ns = g_get_real_time() * 1000 - age_ns;
        timeline->host.origin_ns = tw_timeline_now() - age_ns;
    }
    add_member(timeline, add_machine(timeline),
               (struct tw_member){setup->sink, run, facts->first_tick, .ns_per_tick = ns_per_tick});
}

void tw_timeline_round_trip(const struct tw_decoder_setup *setup, tw_id run, uint64_t tick, int64_t sent_ns,
                            bool is_repeated)
{
    struct tw_machine *machine = machine_of_run(setup, run);
    const struct tw_member *member = machine != NULL ? tw_machine_member(machine, run) : NULL;
    if (member != NULL) {
        tw_machine_add_trip(machine, member, tick, sent_ns, tw_timeline_now(), is_repeated);
        machine->told_ns = machine->fit.count <= 2 ? 0 : machine->told_ns;
        tw_timeline_keep_up(setup, run, false);
    }
}

/* One machine by itself keeps its own time, exactly. */
void tw_timeline_keep_up(const struct tw_decoder_setup *setup, tw_id run, bool has_ended)
{
    const struct tw_timeline *timeline = setup->options.timeline;
    struct tw_machine *machine = machine_of_run(setup, run);
    struct tw_member *member = machine != NULL ? tw_machine_member(machine, run) : NULL;
    int64_t now_ns = tw_timeline_now();
    if (member == NULL) {
        return;
    }
    member->heard_ns = now_ns;
    if (!has_ended && now_ns - machine->told_ns < TELL_EVERY_NS) {
        return;
    }
    machine->told_ns = has_ended ? 0 : now_ns;
    bool has_company = timeline->machines->len > 1;
    tw_machine_tell(machine, has_company ? &timeline->host : NULL, now_ns + (has_ended ? 0 : AHEAD_NS));

    /* A machine whose runs had all ended before the second one came has had no points yet. */
    for (guint i = 0; has_company && i < timeline->machines->len; i++) {
        struct tw_machine *other = timeline->machines->pdata[i];
        const struct tw_member *last =
            other->members->len > 0
                ? &g_array_index(other->members, struct tw_member, other->members->len - 1)
                : NULL;
        if (last != NULL && !other->is_told) {
            tw_machine_tell(other, &timeline->host, last->heard_ns);
        }
    }
}
