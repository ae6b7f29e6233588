/* The port for RV32 in machine mode. */
#ifndef TRACEWIRE_ARCH_RISCV_H
#define TRACEWIRE_ARCH_RISCV_H

#if TW_CLOCK_SYSTICK
#error "Tracewire: only a Cortex-M has SysTick"
#endif

/* CSRR by its encoding, as toolchains disagree on whether -march has to name Zicsr. */
#define TW__MCAUSE 0x342
#define TW__MCYCLE 0xb00
#define TW__MHARTID 0xf14
#define TW__CSR(number)                                          \
    __extension__({                                              \
        uint32_t tw__value;                                      \
        __asm__ __volatile__(".insn i 0x73, 2, %0, zero, %1"     \
                             : "=r"(tw__value)                   \
                             : "i"(((number) ^ 0x800) - 0x800)); \
        tw__value;                                               \
    })

#ifdef TW__CLOCK_OF_PORT
#define TW__CLOCK_READING() TW__CSR(TW__MCYCLE)
#endif

TW__INLINE bool tw__arch_start_clock(void)
{
#ifdef TW__CLOCK_OF_PORT
    uint32_t before = TW__CLOCK_READING(); /* it may be absent, or held by mcountinhibit */
    return TW__CLOCK_READING() != before;
#else
    return true;
#endif
}

/* mcause says nothing in a thread, and a nested trap overwrites it. So handlers.c keeps the numbers. */
uint32_t tw__arch_enter(void);
uint32_t tw__arch_leave(void);
uint32_t tw__arch_exception(void);

#if TW_CORES > 1
#ifndef TW_CORE_FUNCTION
#define tw__arch_core() TW__CSR(TW__MHARTID)
#endif

/* It also orders devices, as the clock must be read between a load of the head and its swap. */
TW__INLINE void tw__arch_fence(void)
{
    __asm__ __volatile__("fence iorw, iorw" ::: "memory");
}
#endif

#if TW_RISCV_RESTARTS
#include "restart.h"
#elif defined(__riscv_atomic)
#include "reservation.h"
#else
#error "Tracewire: without the A extension, traps must help: see TW_RISCV_RESTARTS in tracewire/riscv.h"
#endif

#endif
