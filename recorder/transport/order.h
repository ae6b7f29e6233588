/* The order of memory accesses, as a DMA controller, a probe or another core sees it. */
#ifndef TRACEWIRE_TRANSPORT_ORDER_H
#define TRACEWIRE_TRANSPORT_ORDER_H

/* On RISC-V, C's fence need not hold back the write to a device that starts a transfer. */
#ifdef __riscv
#define TW__IN_ORDER() __asm__ __volatile__("fence iorw, iorw" ::: "memory")
#else
#define TW__IN_ORDER() __atomic_thread_fence(__ATOMIC_SEQ_CST)
#endif

#endif
