/* Relates the CPU's counter to the kernel's clock. */
#include <time.h>

#include "internal.h"

#define MEASURING_NS (10 * TW__MS)
#define TRIES 5

static struct tw_lx_clock first;

uint64_t tw__now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
}

/* Of a few tries, the one that was disturbed least. */
struct tw_lx_clock tw__clock_now(void)
{
    struct tw_lx_clock best = {0, 0};
    uint64_t narrowest = UINT64_MAX;
    for (int i = 0; i < TRIES; i++) {
        uint64_t before = tw__ordered_ticks();
        uint64_t ns = tw__now_ns();
        uint64_t width = tw__ordered_ticks() - before;
        if (width <= narrowest) {
            narrowest = width;
            best = (struct tw_lx_clock){before + width / 2, ns};
        }
    }
    return best;
}

void tw__clock_begin(void)
{
    first = tw__clock_now();
}

/* CLOCK_MONOTONIC_RAW stands still while the machine sleeps, and a counter may not. So a rate that was
 * measured over more than a second is measured afresh. */
uint64_t tw__clock_rate(void)
{
    struct tw_lx_clock now = tw__clock_now();
    if (now.ns - first.ns > 1000 * TW__MS) {
        first = now;
    }
    while (now.ns - first.ns < MEASURING_NS) {
        nanosleep(&(struct timespec){0, (long)(MEASURING_NS - (now.ns - first.ns))}, NULL);
        now = tw__clock_now();
    }
    return (uint64_t)((double)(now.tick - first.tick) * 1e9 / (double)(now.ns - first.ns));
}

struct tw_lx_moment tw__clock_moment(uint64_t ticks_per_second)
{
    struct timespec wall;
    clock_gettime(CLOCK_REALTIME, &wall);
    return (struct tw_lx_moment){tw__clock_now(), ticks_per_second, wall.tv_sec * 1000000000 + wall.tv_nsec};
}

/* The kernel strikes the TSC off its list when the cores disagree, or when the rate changes. */
bool tw__clock_is_trusted(void)
{
#ifdef __x86_64__
    char sources[256];
    return !tw__file_read("/sys/devices/system/clocksource/clocksource0/available_clocksource", sources,
                          sizeof sources) ||
           strstr(sources, "tsc") != NULL;
#else
    return true;
#endif
}
