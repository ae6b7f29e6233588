#include "decode/alignment/fit.h"

#include <glib.h>
#include <math.h>

#define SPACING_NS 150000000 /* of trips that are closer, the quickest is kept */
#define WANDER 1e-6          /* by which a rate may differ from its mean over the trips */
#define MAX_NS 0x1p60

/* How much more the host's clock has counted than the device's. */
static double gain(int64_t host_from, int64_t host_to, int64_t device_from, int64_t device_to)
{
    return (double)(host_to - host_from) - (double)(device_to - device_from);
}

static bool bound_drift(struct tw_fit *fit)
{
    fit->low = -fit->max_drift;
    fit->high = fit->max_drift;
    for (const struct tw_trip *a = fit->trips; a < fit->trips + fit->count; a++) {
        for (const struct tw_trip *b = fit->trips; b < fit->trips + fit->count; b++) {
            double passed = (double)(b->device_ns - a->device_ns);
            double least = gain(a->received_ns, b->sent_ns, a->device_ns, b->device_ns);
            if (passed > 0) {
                fit->low = MAX(fit->low, least / passed - WANDER);
            } else if (passed < 0) {
                fit->high = MIN(fit->high, least / passed + WANDER);
            } else if (least > 0) {
                return false;
            }
        }
    }
    return fit->low <= fit->high;
}

bool tw_fit_add(struct tw_fit *fit, struct tw_trip trip)
{
    struct tw_fit next = *fit;
    if (next.count == TW_FIT_TRIPS) {
        memmove(next.trips, next.trips + 1, --next.count * sizeof trip);
    }
    next.trips[next.count++] = trip;
    if (!bound_drift(&next)) {
        return false;
    }
    struct tw_trip *before = &next.trips[next.count - MIN(next.count, 2)];
    if (next.count > 2 && trip.device_ns / SPACING_NS == before->device_ns / SPACING_NS) {
        *before = trip.received_ns - trip.sent_ns < before->received_ns - before->sent_ns ? trip : *before;
        next.count--;
    }
    *fit = next;
    return true;
}

struct tw_estimate tw_fit_host_time(const struct tw_fit *fit, int64_t device_ns)
{
    const int64_t base = fit->trips[0].sent_ns;
    double earliest = -MAX_NS, latest = MAX_NS;
    for (const struct tw_trip *trip = fit->trips; trip < fit->trips + fit->count; trip++) {
        double passed = (double)(device_ns - trip->device_ns);
        double slow = passed * (1 + fit->low), fast = passed * (1 + fit->high);
        earliest = MAX(earliest, (double)(trip->sent_ns - base) + MIN(slow, fast));
        latest = MIN(latest, (double)(trip->received_ns - base) + MAX(slow, fast));
    }
    return (struct tw_estimate){base + (int64_t)CLAMP((earliest + latest) / 2, -MAX_NS, MAX_NS),
                                (uint64_t)MIN(fabs(latest - earliest) / 2 + 2, MAX_NS)};
}

int64_t tw_fit_device_time(const struct tw_fit *fit, int64_t host_ns)
{
    const struct tw_trip *last = &fit->trips[fit->count - 1];
    return last->device_ns + (int64_t)((double)(host_ns - last->sent_ns) / (1 + (fit->low + fit->high) / 2));
}
