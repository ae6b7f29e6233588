#include "store/clock.h"

#define NS_PER_SECOND 1000000000u
#define MAX_NS ((INT64_C(1) << 62) - 1)

typedef __int128 wide;
typedef unsigned __int128 unsigned_wide;

static int64_t limited(wide ns)
{
    return (int64_t)CLAMP(ns, -MAX_NS, MAX_NS);
}

static wide scale(uint64_t value, uint64_t times, uint64_t over)
{
    return (wide)(((unsigned_wide)value * times + over / 2) / over);
}

int64_t tw_clock_duration(uint64_t ticks_per_second, uint64_t ticks)
{
    return limited(scale(ticks, NS_PER_SECOND, ticks_per_second));
}

uint64_t tw_clock_ticks_in(uint64_t ticks_per_second, int64_t ns)
{
    unsigned_wide ticks = (unsigned_wide)ns * ticks_per_second / NS_PER_SECOND;
    return (uint64_t)MIN(ticks, UINT64_MAX);
}

void tw_clock_place(struct tw_catalog *catalog)
{
    for (tw_id id = 1; id <= catalog->run_count; id++) {
        struct tw_run_entry *run = tw_catalog_run(catalog, id);
        const struct tw_run_entry *previous = run != NULL ? tw_catalog_run(catalog, run->previous) : NULL;
        if (previous != NULL) {
            run->start_ns = limited((wide)tw_clock_ns(previous, previous->progress.last) + 1);
        } else if (run != NULL) {
            run->start_ns = tw_clock_duration(run->run->ticks_per_second, run->progress.first);
        }
    }
}

/* At the nominal rate, through a known point. */
static int64_t extrapolate(const struct tw_run_entry *run, uint64_t known_tick, int64_t known_ns,
                           uint64_t tick)
{
    uint64_t rate = run->run->ticks_per_second;
    return limited(tick >= known_tick ? known_ns + scale(tick - known_tick, NS_PER_SECOND, rate)
                                      : known_ns - scale(known_tick - tick, NS_PER_SECOND, rate));
}

int64_t tw_clock_ns(const struct tw_run_entry *run, uint64_t tick)
{
    if (run->point_count == 0) {
        return extrapolate(run, run->progress.first, run->start_ns, tick);
    }
    const struct tw_clock_point *low = run->points;
    const struct tw_clock_point *high = run->points + run->point_count - 1;
    if (tick <= low->tick) {
        return extrapolate(run, low->tick, low->ns, tick);
    }
    if (tick >= high->tick) {
        return extrapolate(run, high->tick, high->ns, tick);
    }
    while (high - low > 1) {
        const struct tw_clock_point *middle = low + (high - low) / 2;
        *(middle->tick <= tick ? &low : &high) = middle;
    }
    uint64_t rise = (uint64_t)high->ns - (uint64_t)low->ns;
    return limited(low->ns + scale(tick - low->tick, rise, high->tick - low->tick));
}

/* A search, and not the inverse formula, so that it agrees with tw_clock_ns to the last rounding. */
uint64_t tw_clock_tick(const struct tw_run_entry *run, int64_t ns)
{
    uint64_t low = 0;
    uint64_t high = ns <= -MAX_NS ? 0 : UINT64_MAX;
    if (ns > MAX_NS) {
        return UINT64_MAX;
    }
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (tw_clock_ns(run, middle) >= ns) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}
