#include "../../include/tracewire/riscv.h"

#if TW_ENABLED && TW__RISCV && TW_RISCV_RESTARTS
#include "../select.h"

extern const char tw__window_start[], tw__window_store[];

/* There must be just one copy of its labels. */
#if __has_attribute(noipa)
__attribute__((noipa))
#endif
__attribute__((noinline, used)) bool
tw__arch_swap(volatile uint32_t *word, uint32_t old, uint32_t value, const volatile uint32_t *guard,
              uint32_t expected)
{
    uint32_t differs;
    __asm__ __volatile__(
        ".globl tw__window_start, tw__window_store\n"
        "tw__window_start: lw %0, 0(%[word])\n"
        "sub %0, %0, %[old]\n"
        "bnez %0, 1f\n"
        "lw %0, 0(%[guard])\n"
        "sub %0, %0, %[expected]\n"
        "bnez %0, 1f\n"
        "tw__window_store: sw %[value], 0(%[word])\n"
        "1:"
        : "=&r"(differs)
        : [word] "r"(word), [old] "r"(old), [value] "r"(value), [guard] "r"(guard), [expected] "r"(expected)
        : "memory");
    return differs == 0;
}

uint32_t tw_resume_address(uint32_t interrupted)
{
    uint32_t start = (uint32_t)tw__window_start;
    return interrupted - start <= (uint32_t)tw__window_store - start ? start : interrupted;
}

#endif
