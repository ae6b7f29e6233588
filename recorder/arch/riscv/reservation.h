/* Atomic steps with the A extension.
 *
 * A trap need not cancel a reservation, so an interrupted SC could pair with its intruder's LR. But every SC
 * cancels it. So each LR here is followed by an SC, to a spare word if it has nothing to store, and a switch
 * of threads makes one for the thread that it leaves. */
#ifndef TRACEWIRE_ARCH_RESERVATION_H
#define TRACEWIRE_ARCH_RESERVATION_H

#if TW_CORES > 1
#define TW__LOAD_RESERVED "lr.w.aq" /* so that the guard is loaded after it */
#else
#define TW__LOAD_RESERVED "lr.w"
#endif

extern volatile uint32_t tw__spare_word;

TW__INLINE void tw__cancel_reservation(void)
{
    __asm__ __volatile__("sc.w zero, zero, (%0)" : : "r"(&tw__spare_word) : "memory");
}

#define tw__arch_switching tw__cancel_reservation

TW__INLINE void tw__arch_increment(volatile uint32_t *word)
{
    __asm__ __volatile__("amoadd.w zero, %1, (%0)" : : "r"(word), "r"(1) : "memory");
}

bool tw__arch_replace(volatile uint32_t *word, uint32_t old, uint32_t value);

/* The load of the guard makes this a sequence that the architecture allows to fail for ever. Nothing else
 * could tell a head that has lapped, so tw_init() asks whether it works on this chip. */
bool tw__arch_can_swap(void);

TW__INLINE bool tw__arch_swap(volatile uint32_t *word, uint32_t old, uint32_t value,
                              const volatile uint32_t *guard, uint32_t expected)
{
    uint32_t failed;
    __asm__ __volatile__(
        TW__LOAD_RESERVED " %0, (%[word])\n"
                          "sub %0, %0, %[old]\n"
                          "bnez %0, 1f\n"
                          "lw %0, %[guard]\n"
                          "sub %0, %0, %[expected]\n"
                          "bnez %0, 1f\n"
                          "sc.w %0, %[value], (%[word])\n"
                          "1:"
        : "=&r"(failed)
        : [word] "r"(word), [old] "r"(old), [value] "r"(value), [guard] "m"(*guard), [expected] "r"(expected)
        : "memory");
    if (__builtin_expect(failed != 0, 0)) {
        tw__cancel_reservation();
    }
    return failed == 0;
}

#endif
