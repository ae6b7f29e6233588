/* The assembly that differs between CPUs where a site is declared (site.h):
 *
 *   TW__BARE(operand)    a constant operand as a plain number, which a directive can take
 *   TW__LOAD_16(value)   put a value of up to 16 bits that only the linker knows into %0
 *   TW__LOAD_32(value)   likewise an address
 *   TW__INTO(variable)   the output operand of these two */
#ifndef TRACEWIRE_INTERNAL_CPU_H
#define TRACEWIRE_INTERNAL_CPU_H

#include "../config.h"

#if defined(TW_PORT_SITE_FILE)
#include TW_PORT_SITE_FILE

#elif TW__RISCV

/* The linker relaxes the pair to one instruction for a number below 2048. */
#define TW__BARE(operand) "%" #operand
#define TW__LOAD_32(value) "lui %0, %%hi(" value ")\naddi %0, %0, %%lo(" value ")"
#define TW__LOAD_16(value) TW__LOAD_32(value)
#define TW__INTO(variable) "=r"(variable)

#elif TW__CORTEX_M && !TW__ARM_HAS_EXCLUSIVES

/* ARMv6-M has no MOVW, and the compiler's literal pools may be out of reach. */
#define TW__BARE(operand) "%c" #operand
#define TW__LOAD_32(value) "ldr %0, 68f\nb 69f\n.balign 4\n68: .long " value "\n69:"
#define TW__LOAD_16(value) TW__LOAD_32(value)
#define TW__INTO(variable) "=l"(variable)

#else

#define TW__BARE(operand) "%c" #operand
#define TW__LOAD_16(value) "movw %0, #:lower16:" value
#define TW__LOAD_32(value) TW__LOAD_16(value) "\nmovt %0, #:upper16:" value
#define TW__INTO(variable) "=r"(variable)

#endif
#endif
