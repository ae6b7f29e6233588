/* Starting and stopping, the run-time filter, and reports of problems. */
#include "../include/tracewire/control.h"

#if TW_ENABLED && TW__ON_TARGET && TW_CONTROL
#include "control.h"
#include "names.h"

struct tw__control tw__control;
volatile uint32_t tw__rejected;

/* Returns the word as it was. */
static uint32_t change_bits(volatile uint32_t *word, uint32_t mask, uint32_t bits)
{
    uint32_t old;
    do {
        old = *word;
    } while (!tw__arch_replace(word, old, (old & ~mask) | (bits & mask)));
    return old;
}

void tw__set_filter(uint32_t mask, uint32_t rejected)
{
    change_bits(&tw__rejected, mask, rejected);
}

void tw_set_level(uint32_t level)
{
    tw__set_filter(TW_FILTER_LEVELS, level > TW_ERROR ? TW_FILTER_LEVELS : (1u << level) - 1);
}

void tw_enable_categories(uint32_t mask)
{
    tw__set_filter(mask << TW_FILTER_CATEGORY_SHIFT, 0);
}

void tw_disable_categories(uint32_t mask)
{
    tw__set_filter((mask & ~1u) << TW_FILTER_CATEGORY_SHIFT, UINT32_MAX);
}

void tw__report(enum tw_problem problem)
{
    uint32_t bit = 1u << problem;
    tw__control.last_problem = problem;
    if ((change_bits(&tw__control.problems, bit, bit) & bit) == 0) {
        if (problem != TW_PROBLEM_DROPPED) { /* of which every frame tells */
            tw__record0(TW__HEADER(TW_TAG_PROBLEM, 0, problem));
        }
        if (tw__control.on_problem != NULL) {
            tw__control.on_problem(problem);
        }
    }
}

enum tw_problem tw_last_error(void)
{
    return (enum tw_problem)tw__control.last_problem;
}

/* The first lane decides. A start and a stop may interrupt each other, so whoever finds that it has changed
 * meanwhile goes over the others again. */
static void follow_first_lane(void)
{
    bool is_recording;
    do {
        is_recording = tw_is_recording();
        for (struct tw__state *state = tw__lanes + 1; state < tw__lanes + TW__LANE_COUNT; state++) {
            if (is_recording) {
                tw__lane_resume(state);
            } else {
                tw__lane_stop(state);
            }
        }
        tw__fence();
    } while (TW__LANE_COUNT > 1 && is_recording != tw_is_recording());
}

void tw_stop(void)
{
    tw__control.has_stopped = true;
    tw__lane_stop(tw__lanes);
    follow_first_lane();
}

void tw_start(void)
{
    bool was_stopped = tw__lane_resume(tw__lanes);
    follow_first_lane();
    if (was_stopped) {
        TW__EACH_LANE(state) {
            if (state->head != 0) {
                tw__lane_sync(state); /* a gap lasts until the lane's next record, and cuts spans in others */
            }
        }
        tw__names_repeat_all();
    }
}

bool tw_is_recording(void)
{
    uint32_t head = tw__lanes[0].head;
    return head != 0 && (tw__head_address(head) & TW__CLOSED_BITS) != TW__STOPPED;
}

#endif
