/* What most hooks come to. */
#include "port.h"

/* What an interrupt that is not traced does would seem to be the thread's doing. */
static inline uint32_t origin(void)
{
    bool traces_all = IS_ENABLED(CONFIG_TRACEWIRE_INTERRUPTS) && !IS_ENABLED(CONFIG_TRACEWIRE_IRQ_FILTER);
    return !traces_all && k_is_in_isr() ? TW_KERNEL_FROM_ISR : 0;
}

/* A network stack or a file system locks and allocates for each frame that it is given. Those events would
 * fill more frames than they carry, without end. */
static inline bool is_transports_own(uint32_t code)
{
    return !IS_ENABLED(CONFIG_TRACEWIRE_NEEDS_NO_KERNEL) && TW_KERNEL_CLASS(code) != TW_CLASS_THREAD &&
           TW_KERNEL_CLASS(code) != TW_CLASS_HEAP && !k_is_in_isr() && _current == &tw__zephyr_thread;
}

void tw__zephyr_event1(uint32_t code, const void *object)
{
    if (!is_transports_own(code)) {
        TW_KERNEL_EVENT1(code + origin(), object);
    }
}

void tw__zephyr_event2(uint32_t code, const void *object, uint32_t value)
{
    if (!is_transports_own(code)) {
        TW_KERNEL_EVENT2(code + origin(), object, value);
    }
}
