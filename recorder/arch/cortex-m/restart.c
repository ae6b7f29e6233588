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

bool tw__arch_swap(volatile uint32_t *word, uint32_t old, uint32_t value, const volatile uint32_t *guard,
                   uint32_t expected)
{
    tw__restart_interrupted();
    uint32_t differs;
    /* clang-format off */
    __asm__ __volatile__(TW__WINDOW("%0",
                                    "ldr %0, [%[word]]\n"
                                    "subs %0, %0, %[old]\n"
                                    "bne 1f\n"
                                    "ldr %0, [%[guard]]\n"
                                    "subs %0, %0, %[expected]\n"
                                    "bne 1f\n",
                                    "str %[value], [%[word]]\n")
                         "1: beq 2f\n"
                         "movs %0, #1\n"
                         "2: str %0, [%[window]]"
                         : "=&l"(differs)
                         : [word] "l"(word), [old] "l"(old), [guard] "l"(guard), [expected] "l"(expected),
                           [value] "l"(value), [window] "l"(&tw__window)
                         : "ip", "cc", "memory");
    /* clang-format on */
    return differs == 0;
}

#endif
