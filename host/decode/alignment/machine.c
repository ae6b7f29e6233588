#include "decode/alignment/machine.h"

#include <math.h>

#define KNOT_SPACING_NS INT64_C(4000000000)
#define SETTLING_NS INT64_C(8000000000) /* half of what the fit's trips span */
#define MAX_OPEN_KNOTS 4
#define MAX_NS 0x1p60

/* With a trip for each connection only, the rate cannot be measured, and is taken to be a crystal's. */
#define CRYSTAL_DRIFT 1e-4
#define ANY_DRIFT 0.5

struct knot {
    int64_t own_ns;
    struct tw_estimate at;
};

struct tw_machine *tw_machine_new(uint32_t number)
{
    struct tw_machine *machine = g_new0(struct tw_machine, 1);
    machine->number = number;
    machine->fit.max_drift = CRYSTAL_DRIFT;
    machine->members = g_array_new(FALSE, FALSE, sizeof(struct tw_member));
    machine->knots = g_array_new(FALSE, FALSE, sizeof(struct knot));
    return machine;
}

void tw_machine_free(void *machine)
{
    g_array_unref(((struct tw_machine *)machine)->members);
    g_array_unref(((struct tw_machine *)machine)->knots);
    g_free(machine);
}

struct tw_member *tw_machine_member(const struct tw_machine *machine, tw_id run)
{
    for (guint i = machine->members->len; i-- > 0;) {
        if (g_array_index(machine->members, struct tw_member, i).run == run) {
            return &g_array_index(machine->members, struct tw_member, i);
        }
    }
    return NULL;
}

/* ---- Knots ---- */

static struct knot *knot_at(const struct tw_machine *machine, guint index)
{
    return &g_array_index(machine->knots, struct knot, index);
}

static void add_knot(struct tw_machine *machine, int64_t own_ns, uint64_t doubt_ns)
{
    struct knot knot = {own_ns, tw_fit_host_time(&machine->fit, own_ns)};
    const struct knot *last = machine->knots->len > 0 ? knot_at(machine, machine->knots->len - 1) : NULL;
    if (last != NULL && own_ns <= last->own_ns) {
        return;
    }
    if (last != NULL && knot.at.host_ns <= last->at.host_ns) {
        doubt_ns += (uint64_t)(last->at.host_ns + 1 - knot.at.host_ns);
        knot.at.host_ns = last->at.host_ns + 1;
    }
    knot.at.error_ns += doubt_ns;
    g_array_append_val(machine->knots, knot);
}

/* The first is where the earliest member starts; the others follow evenly from the first trip. */
static void add_knots_before(struct tw_machine *machine, int64_t own_ns)
{
    int64_t next = machine->knots->len > 0 ? knot_at(machine, machine->knots->len - 1)->own_ns : INT64_MAX;
    for (guint i = 0; machine->knots->len == 0 && i < machine->members->len; i++) {
        next = MIN(next, g_array_index(machine->members, struct tw_member, i).first_ns);
    }
    if (machine->knots->len == 0 && machine->fit.trips[0].device_ns < own_ns) {
        add_knot(machine, MIN(next, machine->fit.trips[0].device_ns), 0);
        add_knot(machine, next = machine->fit.trips[0].device_ns, 0);
    }
    for (unsigned count = 0; count < MAX_OPEN_KNOTS && next < own_ns - KNOT_SPACING_NS; count++) {
        add_knot(machine, next += KNOT_SPACING_NS, 0);
    }
}

/* Where between two trips the clock jumped is not known. The second knot keeps that doubt from what follows.
 */
static void add_jump(struct tw_machine *machine)
{
    if (machine->jump_width_ns != 0) {
        const struct knot last = *knot_at(machine, machine->knots->len - 1);
        int64_t own_ns = MAX(machine->fit.trips[0].device_ns, last.own_ns + machine->jump_width_ns);
        int64_t passed_ns = tw_fit_host_time(&machine->fit, own_ns).host_ns - last.at.host_ns;
        add_knot(machine, own_ns, (uint64_t)ABS(passed_ns));
        add_knot(machine, own_ns + machine->jump_width_ns, 0);
    }
}

void tw_machine_add_trip(struct tw_machine *machine, const struct tw_member *member, uint64_t tick,
                         int64_t sent_ns, int64_t received_ns, bool is_repeated)
{
    double passed = (double)(int64_t)(tick - member->first_tick) * member->ns_per_tick;
    struct tw_trip trip = {member->first_ns + (int64_t)CLAMP(passed, -MAX_NS, MAX_NS),
                           sent_ns - (int64_t)ceil(member->ns_per_tick), received_ns};
    struct tw_fit *fit = &machine->fit;
    fit->max_drift = is_repeated ? ANY_DRIFT : fit->max_drift;
    if (tw_fit_add(fit, trip)) {
        add_jump(machine);
        machine->jump_width_ns = 0;
        return;
    }

    /* The clock has jumped or changed its rate, as under a debugger. */
    if (machine->jump_width_ns == 0) {
        int64_t last_ns = fit->trips[fit->count - 1].device_ns;
        add_knots_before(machine, last_ns + 1);
        add_knot(machine, last_ns, 0);
    }
    machine->jump_width_ns = 2 * (int64_t)ceil(member->ns_per_tick);
    fit->count = 0;
    tw_fit_add(fit, trip);
}

/* ---- Points ---- */

/* Between two knots or, before the first, at the rate that the fit has now. */
static struct knot knot_for(const struct tw_machine *machine, guint next, int64_t own_ns)
{
    const struct knot *after = knot_at(machine, MIN(next, machine->knots->len - 1));
    const struct knot *before = knot_at(machine, next > 0 ? next - 1 : 0);
    const struct tw_fit *fit = &machine->fit;
    double passed = (double)(own_ns - before->own_ns);
    double rate = before != after ? (double)(after->at.host_ns - before->at.host_ns) /
                                        (double)(after->own_ns - before->own_ns)
                                  : 1 + (fit->low + fit->high) / 2;
    double doubt = before != after ? 0 : fabs(passed) * (fit->high - fit->low) / 2;
    return (struct knot){own_ns,
                         {before->at.host_ns + (int64_t)(passed * rate),
                          MAX(before->at.error_ns, after->at.error_ns) + (uint64_t)doubt}};
}

static void tell_point(const struct tw_machine *machine, const struct tw_member *member,
                       const struct tw_host_clock *host, struct knot knot)
{
    double ticks = (double)(knot.own_ns - member->first_ns) / member->ns_per_tick;
    double whole = MIN(floor(ticks), MAX_NS);
    const struct tw_clock_point point = {
        .tick = member->first_tick + (uint64_t)whole,
        .ns = knot.at.host_ns - host->origin_ns - (int64_t)((ticks - floor(ticks)) * member->ns_per_tick),
        .error_ns = knot.at.error_ns + host->error_ns,
        .clock = machine->number,
        .placing = TW_PLACED_BY_ROUND_TRIPS,
        .revises = true,
    };
    member->sink->clock(member->sink, member->run, &point);
}

/* It begins with a point that the run has already, which takes away the unsettled ones after that. */
static void tell_member(const struct tw_machine *machine, struct tw_member *member,
                        const struct tw_host_clock *host, guint settled)
{
    guint next = member->knots_told > 0 ? member->knots_told - 1 : 0;
    guint first = next;
    while (next < machine->knots->len && knot_at(machine, next)->own_ns <= member->first_ns) {
        next++;
    }
    if (member->knots_told == 0 || next > first) {
        tell_point(machine, member, host, knot_for(machine, next, member->first_ns));
    }
    for (bool is_past = false; next < machine->knots->len && !is_past; next++) {
        tell_point(machine, member, host, *knot_at(machine, next));
        is_past = knot_at(machine, next)->at.host_ns > member->heard_ns + KNOT_SPACING_NS / 2;
    }
    member->knots_told = MIN(next, settled);
}

void tw_machine_tell(struct tw_machine *machine, const struct tw_host_clock *host, int64_t until_ns)
{
    if (machine->fit.count == 0) {
        return;
    }
    int64_t own_ns = tw_fit_device_time(&machine->fit, until_ns);
    if (machine->jump_width_ns == 0) {
        add_knots_before(machine, own_ns - SETTLING_NS);
    }
    guint settled = machine->knots->len;
    if (host == NULL) {
        return;
    }
    machine->is_told = true;
    add_jump(machine);
    add_knots_before(machine, own_ns);
    add_knot(machine, own_ns, 0);
    for (guint i = 0; i < machine->members->len; i++) {
        struct tw_member *member = &g_array_index(machine->members, struct tw_member, i);
        if (member->knots_told == 0 ||
            knot_at(machine, member->knots_told - 1)->at.host_ns <= member->heard_ns) {
            tell_member(machine, member, host, settled);
        }
    }
    g_array_set_size(machine->knots, settled);
}
