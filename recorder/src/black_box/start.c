/* Start-up, and the count of the clock's wraps. */
#include "../../include/tracewire/tracewire.h"

#if TW_ENABLED && TW__ON_TARGET && TW_MODE == TW_BLACK_BOX
#include "../buffer.h"
#include "../control.h"
#include "../identity.h"

volatile struct tw__box *volatile tw__box;

_Static_assert(sizeof(struct tw_box_label) == 4 * TW_BOX_LABEL_WORDS, "the label has no padding");

#if TW_CONTROL

static void (*on_problem)(enum tw_problem problem);

static void copy_problems(void)
{
    while (tw__box != NULL && tw__box->header.problems != tw__control.problems) {
        tw__box->header.problems = tw__control.problems;
    }
}

static void keep_problem(enum tw_problem problem)
{
    copy_problems();
    if (on_problem != NULL) {
        on_problem(problem);
    }
}

/* How the lanes start, or 0 if the setup cannot work. */
static uint32_t start_control(const struct tw_setup *setup, uint32_t clock_hz)
{
    on_problem = setup->on_problem;
    tw__control.on_problem = keep_problem;
    if (setup->start != TW_START_AT_BOOT && setup->start != TW_START_MANUALLY) {
        tw__report(TW_PROBLEM_NO_TRANSPORT); /* no host talks to a black box */
        return 0;
    }
    if (clock_hz == 0) {
        tw__report(setup->clock_hz == 0 ? TW_PROBLEM_NO_CLOCK_RATE : TW_PROBLEM_CLOCK_STOPPED);
    }
    return setup->start == TW_START_AT_BOOT ? TW__CLOSED : TW__STOPPED;
}

#else

#define copy_problems() ((void)0)
#define start_control(setup, clock_hz) TW__CLOSED

#endif

static void write_label(volatile struct tw_box_label *label, uint32_t size, uint32_t clock_hz)
{
    label->size = size;
    label->version = TW_BOX_VERSION;
    label->block_shift = 32 - TW__HEAD_SHIFT;
    label->lane_count = TW__LANE_COUNT;
    label->name_words = TW__BOX_NAME_WORDS;
    label->firmware = tw__firmware_id();
    label->clock_hz = clock_hz;
    label->thread_slots = TW_NAME_SLOTS;
    label->object_slots = TW_OBJECT_NAME_SLOTS;
    label->marker[0] = TW_BOX_MARKER_0;
    label->marker[1] = TW_BOX_MARKER_1;
    label->check = tw_box_check(label, TW_BOX_LABEL_WORDS - 1);
}

static void start_lane(struct tw__state *state, struct tw__space space, uint32_t how)
{
    uint32_t number = tw__number_of(state);
    struct tw__ring *ring = &tw__rings[number];
    ring->first = (uint32_t)space.start;
    ring->cursor = ring->last = ring->first + space.size - TW_BLOCK_SIZE;
    ring->kept = !TW_BOX_OVERWRITES;
    if (number > 0 && state->context.thread == 0) {
        state->context.thread = number % TW_LANES > 0 ? TW_UNKNOWN_THREAD : number / TW_LANES;
    }
#ifdef TW__CLOCK_REGISTER
    state->clock = TW__CLOCK_REGISTER;
#endif
    __asm__ __volatile__("" ::: "memory"); /* an interrupt may record as soon as the lane is open */
    tw__fence();
    state->head = tw__address_head(TW__UNOPENED | how);
}

bool tw_init(const struct tw_setup *setup)
{
    if (!tw__arch_can_swap()) {
        return false;
    }
    if (tw__box == NULL) {
        uint32_t clock_hz = tw__arch_start_clock() ? setup->clock_hz : 0;
        uint32_t how = start_control(setup, clock_hz);
        if (how == 0) {
            return false;
        }
        struct tw__space space = tw__buffer_obtain(setup);
        if (space.size == 0) {
            tw__report(TW_PROBLEM_NO_BUFFER);
            return false;
        }
        space.size = space.size < TW_BOX_MAX_SIZE ? space.size : TW_BOX_MAX_SIZE;
        write_label((volatile struct tw_box_label *)space.start, space.size, clock_hz);
        tw__box = (volatile struct tw__box *)space.start;
        copy_problems();
        tw_tick();

        struct tw__space blocks = {space.start + TW__HEADER_BYTES / 4, space.size - TW__HEADER_BYTES};
        TW__EACH_LANE(state) {
            start_lane(state, tw__buffer_share(blocks, state), how);
        }
        tw__names_repeat_all();
        TW__EACH_LANE(state) {
            tw__lane_sync(state); /* so that each lane says who runs in it */
        }
    }
    return tw__box->header.label.clock_hz != 0;
}

void tw_tick(void)
{
    if (tw__box == NULL) {
        tw__follow_systick();
        return;
    }
    volatile uint32_t *count = &tw__lanes[0].context.quarters;
    uint32_t quarters = *count;
    tw__fence();
    uint32_t passed = ((tw__upwards(TW__CLOCK_READING()) >> TW__QUARTER_SHIFT) - quarters) & 3;
    if (passed != 0) {
        tw__arch_replace(count, quarters, quarters + passed);
    }
    TW__EACH_LANE(state) {
        if (tw__rings[tw__number_of(state)].quarters != *count && state->head != 0) {
            tw__lane_sync(state);
        }
    }
}

bool tw_drain(void)
{
    tw_tick();
    return false;
}

bool tw_flush(void)
{
    return tw_drain();
}

#endif
