/* The port for the CPU that is being compiled for, and what a port need not define. docs/porting.md lists
 * what it must. */
#ifndef TRACEWIRE_ARCH_SELECT_H
#define TRACEWIRE_ARCH_SELECT_H

#include "../include/tracewire/tracewire.h"
#include "../src/uninstrumented.h"

#if defined(TW_CLOCK_FUNCTION)
uint32_t TW_CLOCK_FUNCTION(void);
#define TW__CLOCK_READING() TW_CLOCK_FUNCTION()
#elif defined(TW_CLOCK_ADDRESS)
#define TW__CLOCK_REGISTER ((const volatile uint32_t *)(TW_CLOCK_ADDRESS))
#else
#define TW__CLOCK_OF_PORT
#if TW_CORES > 1
#error "Tracewire: several cores need a clock that they share; define TW_CLOCK_ADDRESS or TW_CLOCK_FUNCTION"
#endif
#endif

#if TW_CORES > 1 && defined(TW_CORE_FUNCTION)
uint32_t TW_CORE_FUNCTION(void);
#define tw__arch_core TW_CORE_FUNCTION
#endif

#if defined(TW_PORT_FILE)
#include TW_PORT_FILE
#elif TW__RISCV
#include "riscv/arch.h"
#else
#include "cortex-m/arch.h"
#endif

#ifdef TW__CLOCK_REGISTER
#define TW__CLOCK_READING() (*TW__CLOCK_REGISTER)
#endif

#ifndef TW__ARCH_MOVES_PAIRS

/* Load the two words below `end`. Returns the header if the time's top bit is set, else all ones. The time
 * was stored last, so it is read first. */
TW__INLINE uint32_t tw__arch_load_record(const volatile uint32_t *end, uint32_t *time, uint32_t *header)
{
    *time = end[-2];
#if TW_CORES > 1
    tw__arch_fence();
#endif
    *header = end[-1];
    return (int32_t)*time < 0 ? *header : UINT32_MAX;
}

/* Zero the two words below `end`. */
TW__INLINE void tw__arch_zero_record(volatile uint32_t *end)
{
    end[-1] = 0;
    end[-2] = 0;
}

#endif
#endif
