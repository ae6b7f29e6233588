#include "../../include/tracewire/tracewire.h"

#if TW_ENABLED && TW__CORTEX_M && !TW__ARM_HAS_EXCLUSIVES
#include "../select.h"

/* What an exception saves. On ARMv6-M it is always aligned to 8 bytes. */
struct frame {
    volatile uint32_t r0, r1, r2, r3, ip, lr, pc, xpsr;
};

volatile uint32_t tw__window;

/* An intruder on this function does the same, and doing it twice does no harm. */
void tw__restart(uint32_t stack)
{
    struct frame *frame = (struct frame *)((stack - sizeof *frame) & ~7u);
    uint32_t start = frame->ip - TW__PC_AHEAD;
    if (frame->pc - start <= TW__WINDOW_BYTES) {
        frame->pc = start;
    }
}

bool tw__arch_replace(volatile uint32_t *word, uint32_t old, uint32_t value)
{
    return tw__arch_swap(word, old, value, word, old);
}

#endif
