/* Trying a port's clock and transport. Nothing here is linked unless the firmware calls it. */
#include "../include/tracewire/control.h"

#if TW_ENABLED && TW__ON_TARGET
#include "../arch/trial.h"
#include "control.h"

enum {
    WAITS = 100, /* of one millisecond, and as many of two */
    READINGS = 100000,
    OFFERS = 200000,
};

#define TEXT(name, is_error, text) text,

const char *tw_problem_text(enum tw_problem problem)
{
    static const char *const texts[] = {"no problem", TW_PROBLEMS(TEXT)};
    return (uint32_t)problem < TW_PROBLEM_COUNT ? texts[problem] : "an unknown problem";
}

struct steps {
    uint32_t last, forwards, backwards;
    uint64_t ticks;
};

static void read_clock(struct steps *steps)
{
    uint32_t now = tw__upwards(TW__CLOCK_READING());
    uint32_t step = (now - steps->last) & TW__TIME_MASK;
    steps->last = now;
    if (step > TW__TIME_MASK / 2) {
        steps->backwards++;
    } else if (step > 0) {
        steps->forwards++;
        steps->ticks += step;
    }
}

static uint64_t ticks_of_waits(struct steps *steps, void (*wait_ms)(uint32_t), uint32_t milliseconds)
{
    uint64_t before = steps->ticks;
    for (uint32_t i = 0; i < WAITS; i++) {
        wait_ms(milliseconds);
        read_clock(steps);
    }
    return steps->ticks - before;
}

static enum tw_problem try_clock(uint32_t clock_hz, void (*wait_ms)(uint32_t))
{
    if (clock_hz == 0) {
        return TW_PROBLEM_NO_CLOCK_RATE;
    }
    if (!tw__arch_start_clock()) {
        return TW_PROBLEM_CLOCK_STOPPED;
    }
    struct steps steps = {tw__upwards(TW__CLOCK_READING()), 0, 0, 0};
    for (uint32_t i = 0; i < READINGS; i++) {
        read_clock(&steps);
    }

    /* A clock that may pass half its range in one wait cannot be followed across it. Many waits add a tick to
     * be on the safe side, so only the difference between two lengths counts. */
    bool waits = wait_ms != NULL && clock_hz / 1000 < TW__TIME_MASK / 8;
    uint64_t ticks = 0;
    if (waits) {
        wait_ms(1); /* a tick-based wait is exact only from its second call */
        read_clock(&steps);
        uint64_t shorter = ticks_of_waits(&steps, wait_ms, 1);
        ticks = ticks_of_waits(&steps, wait_ms, 2) - shorter;
    }
    if (steps.backwards > 0) {
        return steps.backwards > steps.forwards ? TW_PROBLEM_CLOCK_DIRECTION : TW_PROBLEM_CLOCK_WIDTH;
    }
    if (steps.forwards == 0) {
        return TW_PROBLEM_CLOCK_STOPPED;
    }
    uint64_t seen = ticks * 1000 * 20, expected = (uint64_t)clock_hz * WAITS;
    return waits && (seen < expected * 19 || seen > expected * 21) ? TW_PROBLEM_CLOCK_RATE : TW_NO_PROBLEM;
}

static enum tw_problem try_exclusives(void)
{
    return tw__swap_succeeds(&tw__lanes[0].released) ? TW_NO_PROBLEM : TW_PROBLEM_NO_EXCLUSIVES;
}

static enum tw_problem say(const struct tw_setup *setup, const char *text)
{
    size_t left = 0;
    while (((const volatile char *)text)[left] != '\0') { /* volatile: or a compiler would call strlen */
        left++;
    }
    for (uint32_t refusals = 0; left > 0;) {
        size_t sent = setup->write(setup->context, (const uint8_t *)text, left);
        refusals = sent == 0 ? refusals + 1 : 0;
        if (sent > left || refusals == OFFERS) {
            return sent > left ? TW_PROBLEM_TRANSPORT_FAILED : TW_PROBLEM_TRANSPORT_STALLED;
        }
        text += sent;
        left -= sent;
    }
    return TW_NO_PROBLEM;
}

static enum tw_problem try_transport(const struct tw_setup *setup, enum tw_problem so_far)
{
    if (setup->write == NULL) {
        return TW__STREAMS ? TW_PROBLEM_NO_TRANSPORT : TW_NO_PROBLEM;
    }
    const char *const line[] = {"Tracewire self-test: ", tw_problem_text(so_far), "\r\n"};
    enum tw_problem problem = TW_NO_PROBLEM;
    for (uint32_t i = 0; problem == TW_NO_PROBLEM && i < sizeof line / sizeof *line; i++) {
        problem = say(setup, line[i]);
    }
    return problem;
}

enum tw_problem tw_self_test(const struct tw_setup *setup, void (*wait_ms)(uint32_t milliseconds))
{
    enum tw_problem problem = try_clock(setup->clock_hz, wait_ms);
    if (problem == TW_NO_PROBLEM) {
        problem = try_exclusives();
    }
    enum tw_problem of_transport = try_transport(setup, problem);
    return problem != TW_NO_PROBLEM ? problem : of_transport;
}

#endif
