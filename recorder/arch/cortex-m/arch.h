/* The port for every Cortex-M. */
#ifndef TRACEWIRE_ARCH_CORTEX_M_H
#define TRACEWIRE_ARCH_CORTEX_M_H

#if TW__ARM_HAS_EXCLUSIVES
#include "exclusive.h"
#else
#include "restart.h"
#endif

#if defined(TW__CLOCK_OF_PORT) && TW_CLOCK_SYSTICK
#define TW__SYSTICK_EXCEPTION 15
uint32_t tw__systick_now(void);
#define TW__CLOCK_READING() tw__systick_now()
#elif defined(TW__CLOCK_OF_PORT)
#define TW__CLOCK_IS_DWT
#define TW__CLOCK_REGISTER ((const volatile uint32_t *)0xe0001004u)
#endif

/* record.c has the common case of recording in assembly. A call cannot be made inside an exclusive window,
 * so that is not for a clock function, nor for asking which core this is. */
#if TW__ARM_MAINLINE && defined(TW__CLOCK_REGISTER) && TW_CORES == 1
#define TW__ARCH_RECORDS
#endif

bool tw__arch_start_clock(void);

/* ARMv8-M promises that an exclusive store succeeds in the end only if no load came before it in its window.
 */
#if __ARM_ARCH >= 8
bool tw__arch_can_swap(void);
#else
TW__INLINE bool tw__arch_can_swap(void)
{
    return true;
}
#endif

TW__INLINE uint32_t tw__arch_exception(void)
{
    uint32_t number;
    __asm__ __volatile__("mrs %0, ipsr" : "=r"(number));
    return number;
}

#define tw__arch_enter tw__arch_exception
#define tw__arch_leave tw__arch_exception

#if TW_CORES > 1
#ifndef TW_CORE_FUNCTION /* the architecture has no register for a core's number */
#error "Tracewire: with several cores, TW_CORE_FUNCTION must name a function `uint32_t f(void)`"
#endif

TW__INLINE void tw__arch_fence(void)
{
    __asm__ __volatile__("dmb" ::: "memory");
}
#endif

/* Another core could see the halves of an LDRD in either order. */
#if TW__ARM_MAINLINE && TW_CORES == 1
#define TW__ARCH_MOVES_PAIRS

/* Both words are as of one moment: an interrupt makes LDRD start again. */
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

TW__INLINE void tw__arch_zero_record(volatile uint32_t *end)
{
    __asm__ __volatile__("strd %1, %1, [%0, #-8]" : : "r"(end), "r"(0) : "memory");
}
#endif

#endif
