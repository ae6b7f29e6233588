/* A port to start from (docs/porting.md). Copy this folder, and name its files in tracewire_config.h:
 *
 *     #define TW_PORT_FILE "my_port/port.h"
 *     #define TW_PORT_SITE_FILE "my_port/port_site.h"
 *
 * The lines marked CPU are Thumb-2 here, so that the tests can run it. It masks interrupts inside
 * tw__arch_swap(), which the real ports never do: until that is replaced, an NMI must not record. */
#ifndef PORT_H
#define PORT_H

/* Define TW__CLOCK_READING() under this condition to give the port a clock of its own. */
#ifdef TW__CLOCK_OF_PORT
#error "Tracewire: this port needs TW_CLOCK_ADDRESS or TW_CLOCK_FUNCTION"
#endif

/* Several cores also need tw__arch_core(), tw__arch_fence(), and steps that are atomic between cores. */
#if TW_CORES > 1
#error "Tracewire: this port is for one core"
#endif

/* Start the port's own clock, if that is in use. False if it does not count. */
TW__INLINE bool tw__arch_start_clock(void)
{
    return true;
}

/* The running handler's number, below 512: 16 more than TW_IRQ_NAME() calls it. 0 in a thread. */
TW__INLINE uint32_t tw__arch_exception(void)
{
    uint32_t number;
    __asm__ __volatile__("mrs %0, ipsr" : "=r"(number)); /* CPU */
    return number;
}

/* The same, asked once as a handler begins and once as it ends. If a nested handler overwrites the CPU's
 * number, keep a stack, as riscv/handlers.c does. */
#define tw__arch_enter tw__arch_exception
#define tw__arch_leave tw__arch_exception

/* tw_thread_switch() has been called. A swap that the outgoing thread has begun must not succeed later. */
TW__INLINE void tw__arch_switching(void)
{
}

/* False if tw__arch_swap() can never succeed on this chip. tw_init() then refuses to start. */
TW__INLINE bool tw__arch_can_swap(void)
{
    return true;
}

/* In one step: if *word is `old` and *guard is `expected`, set *word to `value`. It may also fail for no
 * reason, now and then. The compiler must move no access to memory across it. */
TW__INLINE bool tw__arch_swap(volatile uint32_t *word, uint32_t old, uint32_t value,
                              const volatile uint32_t *guard, uint32_t expected)
{
    uint32_t mask;
    __asm__ __volatile__("mrs %0, primask\ncpsid i" : "=r"(mask) : : "memory"); /* CPU */
    bool is_as_expected = *word == old && *guard == expected;
    if (is_as_expected) {
        *word = value;
    }
    __asm__ __volatile__("msr primask, %0" : : "r"(mask) : "memory"); /* CPU */
    return is_as_expected;
}

/* In one step: if *word is `old`, set it to `value`. This fails only if it is not. */
TW__INLINE bool tw__arch_replace(volatile uint32_t *word, uint32_t old, uint32_t value)
{
    while (*word == old) {
        if (tw__arch_swap(word, old, value, word, old)) {
            return true;
        }
    }
    return false;
}

/* In one step, add one. */
TW__INLINE void tw__arch_increment(volatile uint32_t *word)
{
    for (uint32_t old = *word; !tw__arch_replace(word, old, old + 1); old = *word) {
    }
}

#endif
