/* A transport for a UART that is fed by DMA. It never waits. The buffer has two halves: no transfer is longer
 * than one, so the drain fills the other meanwhile, and the end of a transfer starts the next. */
#ifndef TRACEWIRE_DMA_H
#define TRACEWIRE_DMA_H

#include "inbox.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Set the first group of fields, with the rest zero. */
struct tw_dma {
    /* Start a transfer and return. Its end must lead to one call of tw_dma_done(), which may come first.
     * Called from the drain and from tw_dma_done(), but never while a transfer is under way. */
    void (*start)(void *context, const uint8_t *bytes, size_t size);

    /* Write these bytes back from the data cache. NULL if there is none, or the buffer bypasses it. */
    void (*clean)(const uint8_t *bytes, size_t size);

    void *context;
    uint8_t *buffer; /* in memory that the DMA controller reaches */
    size_t size;     /* of both halves; twice TW_FRAME_SIZE keeps the line busy */

    struct tw_inbox inbox; /* for the UART's receive interrupt to fill */

    volatile size_t head, tail; /* they count to twice the size, which tells full from empty */
    volatile size_t moving;     /* the bytes of the transfer under way */
};

#if TW_ENABLED
/* A tw_write_function and a tw_read_function whose context is a `struct tw_dma`. */
size_t tw_dma_write(void *dma, const uint8_t *bytes, size_t size);
size_t tw_dma_read(void *dma, uint8_t *bytes, size_t size);

/* The transfer has ended or failed. Call it from the controller's interrupt, or on seeing its flag. */
void tw_dma_done(struct tw_dma *dma);

/* Whether bytes are still to go. Before a reset or a deep sleep: `while (tw_flush() || tw_dma_is_busy(&dma))
 * {}` */
bool tw_dma_is_busy(const struct tw_dma *dma);

/* A `clean` for the Cortex-M7, M55 and M85. It must run privileged. */
void tw_dma_clean_cortex_m(const uint8_t *bytes, size_t size);
#else
#define tw_dma_write NULL
#define tw_dma_read NULL
#define tw_dma_clean_cortex_m NULL
#define tw_dma_done(dma) TW__NOTHING("", dma)
#define tw_dma_is_busy(dma) TW__RESULT(TW__NOTHING("", dma); (bool)false)
#endif

#ifdef __cplusplus
}
#endif

#endif
