/* A name that was dropped is sent again as soon as there is room. Until it comes, the host takes a task or an
 * object for the one that had its address before, and the recorder's own round of the names takes seconds. */
#include "port.h"

#if TW_ENABLED
#include "../../src/names.h"

#define NAMES_PER_TICK 4 /* the tick's handler masks interrupts */

static volatile uint32_t slots_to_repeat;

/* If so, the last record was dropped. */
static bool lane_is_full(void)
{
    return TW__STREAMS && (tw__head_address(tw__lane_now()->head) & TW__CLOSED_BITS) == TW__CLOSED;
}

static void check_name(void)
{
    if (lane_is_full()) {
        slots_to_repeat = TW__NAME_SLOTS;
    }
}

void tw__freertos_name_task(const void *task, const char *name)
{
    tw_thread_name(TW__WORD(task), name);
    check_name();
}

void tw__freertos_name_object(const void *object, const char *name)
{
    tw__object_name(TW__WORD(object), name);
    check_name();
}

void tw__freertos_tick(void)
{
    tw_tick();
    for (int left = NAMES_PER_TICK; left > 0 && slots_to_repeat > 0; left--) {
        tw__names_repeat(TW__NAME_SLOTS - slots_to_repeat);
        if (lane_is_full()) {
            return;
        }
        slots_to_repeat--;
    }
}

#endif
