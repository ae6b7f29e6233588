/* The order of memory accesses, as a DMA controller, a probe or another core sees it. */
#ifndef TRACEWIRE_TRANSPORT_ORDER_H
#define TRACEWIRE_TRANSPORT_ORDER_H

#define TW__IN_ORDER() __atomic_thread_fence(__ATOMIC_SEQ_CST)

#endif
