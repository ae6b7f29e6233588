/* PC sampling from a timer's interrupt, for `tracewire profile`. Give the timer the highest priority that may
 * be sampled, and a period that shares no factor with the firmware's own. */
#ifndef TRACEWIRE_SAMPLING_H
#define TRACEWIRE_SAMPLING_H

#include "tracewire.h"

#ifdef __cplusplus
#define TW__C_LINKAGE extern "C"
extern "C" {
#else
#define TW__C_LINKAGE
#endif

#if TW_ENABLED && TW__ON_TARGET

/* Record that the running thread or traced interrupt is at `pc`. */
void tw_sample_at(uintptr_t pc);

#if TW__RISCV
/* In a trap's handler, before its tw_irq_enter() and before it lets other traps in: sample mepc. */
void tw_sample(void);
#endif

void tw__sample_exception(uint32_t exc_return, const uint32_t *main_stack, void (*body)(void));

#else

#define tw_sample_at(pc) ((void)sizeof(pc))
#define tw_sample() ((void)0)

#endif

#ifdef __cplusplus
}
#endif

#if TW_ENABLED && TW__ON_TARGET && TW__CORTEX_M

/* Define the handler `name`, which the vector table must hold, to take a sample and then run its body:
 *
 *     TW_SAMPLING_HANDLER(TIM2_IRQHandler) { TIM2->SR = 0; } */
#define TW_SAMPLING_HANDLER(name)                                                               \
    __attribute__((no_instrument_function)) static void tw__body_of_##name(void);               \
    TW__C_LINKAGE void name(void);                                                              \
    TW__C_LINKAGE __attribute__((naked, no_instrument_function, TW__NO_CANARY)) void name(void) \
    {                                                                                           \
        __asm__("mov r0, lr\nmov r1, sp\nldr r2, 1f\nldr r3, 2f\nbx r3\n"                       \
                ".balign 4\n1: .word %c0\n2: .word %c1"                                         \
                :                                                                               \
                : "i"(tw__body_of_##name), "i"(tw__sample_exception));                          \
    }                                                                                           \
    static void tw__body_of_##name(void)

#if __has_attribute(no_stack_protector)
#define TW__NO_CANARY no_stack_protector
#else
#define TW__NO_CANARY optimize("no-stack-protector")
#endif

#elif !TW_ENABLED

#define TW_SAMPLING_HANDLER(name)  \
    TW__C_LINKAGE void name(void); \
    TW__C_LINKAGE void name(void)

#endif
#endif
