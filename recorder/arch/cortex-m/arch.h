/* What the portable code needs of an ARMv7-M or ARMv8-M Mainline core. */
#ifndef TRACEWIRE_ARCH_H
#define TRACEWIRE_ARCH_H

#include "../../include/tracewire/tracewire.h"

#if defined(TW_CLOCK_FUNCTION)
uint32_t TW_CLOCK_FUNCTION(void);
#define TW__CLOCK_READING() TW_CLOCK_FUNCTION()
#else
#if defined(TW_CLOCK_ADDRESS)
#define TW__CLOCK_REGISTER ((const volatile uint32_t *)(TW_CLOCK_ADDRESS))
#else
#define TW__CLOCK_IS_DWT
#define TW__CLOCK_REGISTER ((const volatile uint32_t *)0xe0001004u)
#endif
#define TW__CLOCK_READING() (*TW__CLOCK_REGISTER)
#endif

/* Start the default clock, if that is the one in use. False if it does not count. */
bool tw__arch_start_clock(void);

/* The number of the running exception; 0 in a thread. */
TW__INLINE uint32_t tw__arch_exception(void)
{
    uint32_t number;
    __asm__ __volatile__("mrs %0, ipsr" : "=r"(number));
    return number;
}

/* tw_thread_switch() has been called. */
TW__INLINE void tw__arch_switching(void)
{
}

#if TW_CORES > 1
/* The running core's number, from 0. The architecture has no register for it, so the chip's is asked. */
#ifndef TW_CORE_FUNCTION
#error "Tracewire: with several cores, TW_CORE_FUNCTION must name a function `uint32_t f(void)`"
#endif
uint32_t TW_CORE_FUNCTION(void);
#define tw__arch_core TW_CORE_FUNCTION

TW__INLINE void tw__arch_fence(void)
{
    __asm__ __volatile__("dmb" ::: "memory");
}
#endif

/* Load the two words below `end` as of one moment: an interrupt makes LDRD start again. Returns the header
 * if the time's top bit is set, else all ones. */
TW__INLINE uint32_t tw__arch_load_record(const volatile uint32_t *end, uint32_t *time, uint32_t *header)
{
    uint32_t low, high, result;
    __asm__ __volatile__("ldrd %0, %1, [%3, #-8]\n"
                         "orn %2, %1, %0, asr #31"
                         : "=&r"(low), "=&r"(high), "=r"(result)
                         : "r"(end)
                         : "memory");
    *time = low;
    *header = high;
    return result;
}

/* Zero the two words below `end`. */
TW__INLINE void tw__arch_zero_record(volatile uint32_t *end)
{
    __asm__ __volatile__("strd %1, %1, [%0, #-8]" : : "r"(end), "r"(0) : "memory");
}

TW__INLINE void tw__arch_increment(volatile uint32_t *word)
{
    uint32_t value, failed;
    __asm__ __volatile__("1: ldrex %0, [%2]\n"
                         "adds %0, #1\n"
                         "strex %1, %0, [%2]\n"
                         "cmp %1, #0\n"
                         "bne 1b"
                         : "=&l"(value), "=&l"(failed)
                         : "r"(word)
                         : "cc", "memory");
}

/* If *word is `old`, set it to `value`. */
bool tw__arch_replace(volatile uint32_t *word, uint32_t old, uint32_t value);

/* In one step as far as this core can see: if *word is `old` and *guard is `expected`, set *word to `value`.
 * Every exception clears the exclusive monitor, so this also fails if one came in between. */
TW__INLINE bool tw__arch_swap(volatile uint32_t *word, uint32_t old, uint32_t value,
                              const volatile uint32_t *guard, uint32_t expected)
{
    uint32_t failed, other;
    __asm__ __volatile__("ldrex %0, [%2]\n"
                         "ldr %1, [%5]\n"
                         "subs %0, %0, %3\n"
                         "subs %1, %1, %6\n"
                         "orrs %0, %0, %1\n"
                         "it eq\n"
                         "strexeq %0, %4, [%2]"
                         : "=&r"(failed), "=&r"(other)
                         : "r"(word), "r"(old), "r"(value), "r"(guard), "r"(expected)
                         : "cc", "memory");
    return failed == 0;
}

#endif
