/* Atomic steps on ARMv7-M and ARMv8-M. The entry to an exception and the return from it both clear the
 * exclusive monitor. So a store fails if one came after its load, and a load may be left without a store. */
#ifndef TRACEWIRE_ARCH_EXCLUSIVE_H
#define TRACEWIRE_ARCH_EXCLUSIVE_H

/* The guard must be loaded after the word, or another core could lap the word between the two. */
#if TW_CORES > 1
#define TW__THEN_GUARD "dmb\n"
#else
#define TW__THEN_GUARD ""
#endif

TW__INLINE void tw__arch_switching(void)
{
}

TW__INLINE void tw__arch_increment(volatile uint32_t *word)
{
    uint32_t value, failed;
    __asm__ __volatile__(".syntax unified\n"
                         "1: ldrex %0, [%2]\n"
                         "adds %0, #1\n"
                         "strex %1, %0, [%2]\n"
                         "cmp %1, #0\n"
                         "bne 1b"
                         : "=&l"(value), "=&l"(failed)
                         : "r"(word)
                         : "cc", "memory");
}

bool tw__arch_replace(volatile uint32_t *word, uint32_t old, uint32_t value);

TW__INLINE bool tw__arch_swap(volatile uint32_t *word, uint32_t old, uint32_t value,
                              const volatile uint32_t *guard, uint32_t expected)
{
    uint32_t failed;
#if TW__ARM_MAINLINE
    uint32_t other;
    __asm__ __volatile__("ldrex %0, [%2]\n" TW__THEN_GUARD "ldr %1, [%5]\n"
                         "subs %0, %0, %3\n"
                         "subs %1, %1, %6\n"
                         "orrs %0, %0, %1\n"
                         "it eq\n"
                         "strexeq %0, %4, [%2]"
                         : "=&r"(failed), "=&r"(other)
                         : "r"(word), "r"(old), "r"(value), "r"(guard), "r"(expected)
                         : "cc", "memory");
#else
    __asm__ __volatile__(".syntax unified\n"
                         "ldrex %0, [%1]\n"
                         "subs %0, %0, %2\n"
                         "bne 1f\n" TW__THEN_GUARD "ldr %0, [%4]\n"
                         "subs %0, %0, %5\n"
                         "bne 1f\n"
                         "strex %0, %3, [%1]\n"
                         "1:"
                         : "=&l"(failed)
                         : "r"(word), "l"(old), "r"(value), "l"(guard), "l"(expected)
                         : "cc", "memory");
#endif
    return failed == 0;
}

#endif
