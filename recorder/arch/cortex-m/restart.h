/* Atomic steps on ARMv6-M, which has no exclusives: sequences that an intruder makes start again.
 *
 * A window is some loads and then one store. Its writer puts the window's address in IP and publishes its
 * stack pointer, just below which an exception saves its registers. Whoever is about to open a window while
 * another is published has interrupted that one. If the saved PC has not passed the store, it is set back,
 * so the writer decides again on what it finds when it resumes.
 *
 * Handlers nest, so that frame stays where it is while it is being changed. Threads do not, and so
 * tw_thread_switch() must close the outgoing thread's window before another thread runs. */
#ifndef TRACEWIRE_ARCH_RESTART_H
#define TRACEWIRE_ARCH_RESTART_H

#if TW_CORES > 1
#error "Tracewire: Cortex-M0 cores cannot share a recorder without a lock; record on one of them"
#endif

/* The stack pointer of the writer that is in a window. A number up to TW__NO_WINDOW means none. */
extern volatile uint32_t tw__window;
#define TW__NO_WINDOW 255

/* From a window's first instruction to its store, which the assembler checks. PC reads 4 ahead. */
#define TW__WINDOW_BYTES 18
#define TW__PC_AHEAD 4

/* clang-format off */
#define TW__WINDOW(scratch, loads, store)                              \
    ".syntax unified\n"                                                \
    "8: mov ip, pc\n"                                                  \
    "mov " scratch ", sp\n"                                            \
    "str " scratch ", [%[window]]\n"                                   \
    loads                                                              \
    "9: " store                                                        \
    TW__CHECK_WINDOW
#ifdef __clang__ /* whose assembler cannot subtract labels in a condition */
#define TW__CHECK_WINDOW ""
#else
#define TW__CHECK_WINDOW ".if 9b - 8b != " TW__STRING(TW__WINDOW_BYTES) "\n.err\n.endif\n"
#endif
/* clang-format on */

void tw__restart(uint32_t stack);

TW__INLINE void tw__restart_interrupted(void)
{
    uint32_t stack = tw__window;
    if (__builtin_expect(stack > TW__NO_WINDOW, 0)) {
        tw__restart(stack);
    }
}

TW__INLINE void tw__arch_switching(void)
{
    tw__restart_interrupted();
    tw__window = 0;
}

TW__INLINE bool tw__arch_swap(volatile uint32_t *word, uint32_t old, uint32_t value,
                              const volatile uint32_t *guard, uint32_t expected)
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

bool tw__arch_replace(volatile uint32_t *word, uint32_t old, uint32_t value);

#include "../increment.h"

#if defined(TW__CLOCK_REGISTER) && TW_LANES == 1
#define TW__ARCH_RESERVES

/* Subtract `size` from the head unless that borrows, and read the clock, whose address follows the head, in
 * one window. The new head is returned rotated right by `shift`. */
/* clang-format off */
#define TW__ARCH_RESERVE(head, size, shift, at, time, failed)                                              \
    tw__restart_interrupted();                                                                             \
    __asm__ __volatile__(TW__WINDOW("%0",                                                                  \
                                    "movs %2, %[by]\n"                                                     \
                                    "ldr %0, [%[word]]\n"                                                  \
                                    "subs %0, %0, %[taken]\n"                                              \
                                    "bcc 1f\n"                                                             \
                                    "ldr %1, [%[word], #4]\n"                                              \
                                    "ldr %1, [%1]\n",                                                      \
                                    "str %0, [%[word]]\n")                                                 \
                         "rors %0, %2\n"                                                                   \
                         "movs %2, #0\n"                                                                   \
                         "1: str %2, [%[window]]"                                                          \
                         : "=&l"(at), "=&l"(time), "=&l"(failed)                                           \
                         : [word] "l"(head), [taken] "l"(size), [by] "i"(shift), [window] "l"(&tw__window) \
                         : "ip", "cc", "memory")
/* clang-format on */
#endif

#endif
