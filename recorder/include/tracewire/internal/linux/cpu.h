/* What differs between CPUs: the counter, a test of the filter, and fetching a cache line to write to. */
#ifndef TRACEWIRE_INTERNAL_LINUX_CPU_H
#define TRACEWIRE_INTERNAL_LINUX_CPU_H

#include <stdbool.h>
#include <stdint.h>

#define TW__INLINE static inline __attribute__((always_inline, no_instrument_function, unused))

#if defined(__x86_64__) && defined(__LP64__)

/* Two stores of the halves are fewer instructions than joining them. */
TW__INLINE void tw__stamp(uint64_t *time)
{
    uint32_t low, high;
    __asm__ __volatile__("rdtsc" : "=a"(low), "=d"(high));
    __builtin_memcpy(time, &low, 4);
    __asm__ __volatile__("" ::: "memory");
    __builtin_memcpy((char *)time + 4, &high, 4);
}

/* GCC makes an atomic load an instruction of its own. */
TW__INLINE bool tw__has_none(const uint32_t *word, uint32_t bits)
{
    bool is_zero;
    __asm__ __volatile__("test{l %2, %1| %1, %2}" : "=@ccz"(is_zero) : "m"(*word), "ir"(bits));
    return is_zero;
}

#define TW__CLAIM(address) __asm__("prefetchw %0" : : "m"(*(const char *)(address)))
#define TW__WAIT_FOR_EARLIER "lfence"

#elif defined(__aarch64__) && defined(__LP64__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__

TW__INLINE void tw__stamp(uint64_t *time)
{
    uint64_t ticks;
    __asm__ __volatile__("mrs %0, cntvct_el0" : "=r"(ticks));
    *time = ticks;
}

TW__INLINE bool tw__has_none(const uint32_t *word, uint32_t bits)
{
    return (__atomic_load_n(word, __ATOMIC_RELAXED) & bits) == 0;
}

#define TW__CLAIM(address) __builtin_prefetch((const void *)(address), 1)
#define TW__WAIT_FOR_EARLIER "isb"

#else
#error "Tracewire: on Linux the recorder needs x86-64 or AArch64; for other builds, set TW_ENABLED to 0"
#endif

TW__INLINE uint64_t tw__ticks(void)
{
    uint64_t ticks;
    tw__stamp(&ticks);
    return ticks;
}

/* Not read ahead of time, so that a lock is never seen taken before another thread gave it up. */
TW__INLINE uint64_t tw__ordered_ticks(void)
{
    __asm__ __volatile__(TW__WAIT_FOR_EARLIER ::: "memory");
    return tw__ticks();
}

#endif
