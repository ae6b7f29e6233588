/* The numbers of the traced handlers that are running. An exception's is its code in mcause, and an
 * interrupt's is 16 more, as on a Cortex-M. */
#include "../../include/tracewire/tracewire.h"

#if TW_ENABLED && TW__RISCV
#include "../../src/cores.h"

#define FIRST_INTERRUPT 16
#define LAST_NUMBER ((1u << TW_IRQ_LEVEL_SHIFT) - 1)
#define CAUSE_CODE 0xfffu /* a CLIC keeps other state above it */

#ifdef TW_IRQ_FUNCTION
uint32_t TW_IRQ_FUNCTION(void);
#endif

/* Handlers nest strictly, so each leaves this as it found it. */
static struct handlers {
    volatile uint16_t depth;
    volatile uint16_t numbers[TW_MAX_NESTING];
} of_cores[TW_CORES];

static uint32_t cause(void)
{
#ifdef TW_IRQ_FUNCTION
    uint32_t number = TW_IRQ_FUNCTION() + FIRST_INTERRUPT;
#else
    uint32_t mcause = TW__CSR(TW__MCAUSE);
    uint32_t number = (mcause & CAUSE_CODE) + (mcause >> 31) * FIRST_INTERRUPT;
#endif
    return number < LAST_NUMBER ? number : LAST_NUMBER;
}

uint32_t tw__arch_enter(void)
{
    uint32_t number = cause();
    struct handlers *handlers = &of_cores[tw__core_now()];
    uint32_t depth = handlers->depth;
    handlers->depth = (uint16_t)(depth + 1);
    if (depth < TW_MAX_NESTING) {
        handlers->numbers[depth] = (uint16_t)number;
    }
    return number;
}

TW__INLINE uint32_t innermost(const struct handlers *handlers, uint32_t depth)
{
    return depth == 0 ? 0 : depth <= TW_MAX_NESTING ? handlers->numbers[depth - 1] : cause();
}

uint32_t tw__arch_exception(void)
{
    uint32_t core, number;
    do {
        core = tw__core_now();
        number = innermost(&of_cores[core], of_cores[core].depth);
    } while (core != tw__core_now()); /* a thread may have moved */
    return number;
}

uint32_t tw__arch_leave(void)
{
    struct handlers *handlers = &of_cores[tw__core_now()];
    uint32_t depth = handlers->depth;
    uint32_t number = innermost(handlers, depth);
    handlers->depth = (uint16_t)(depth - (depth > 0));
    return number;
}

#endif
