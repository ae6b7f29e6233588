/* Only the drain moves the head, and only the end of a transfer moves the tail, so nothing is masked. */
#include "../include/tracewire/dma.h"

#if TW_ENABLED && TW__ON_TARGET
#include "order.h"

static size_t held(const struct tw_dma *dma)
{
    size_t tail = dma->tail, head = dma->head;
    return head >= tail ? head - tail : head + 2 * dma->size - tail;
}

static size_t offset_of(const struct tw_dma *dma, size_t count)
{
    return count < dma->size ? count : count - dma->size;
}

static size_t after(const struct tw_dma *dma, size_t count, size_t step)
{
    return count + step < 2 * dma->size ? count + step : count + step - 2 * dma->size;
}

/* Whoever sets `moving` to 0 leaves the next start to the drain. */
static void start_next(struct tw_dma *dma)
{
    size_t at = offset_of(dma, dma->tail), size = held(dma);
    size_t rest_of_half = (at < dma->size / 2 ? dma->size / 2 : dma->size) - at;
    size = size < rest_of_half ? size : rest_of_half;
    TW__IN_ORDER();
    dma->moving = size;
    if (size > 0) {
        dma->start(dma->context, dma->buffer + at, size);
    }
}

size_t tw_dma_write(void *dma, const uint8_t *bytes, size_t size)
{
    struct tw_dma *self = dma;
    size_t taken = 0;
    for (size_t room = self->size - held(self); taken < size && room > 0;) {
        size_t at = offset_of(self, self->head);
        size_t piece = size - taken < room ? size - taken : room;
        piece = piece < self->size - at ? piece : self->size - at;
        volatile uint8_t *to = self->buffer + at;
        for (size_t i = 0; i < piece; i++) {
            to[i] = bytes[taken + i];
        }
        if (self->clean != NULL) {
            self->clean(self->buffer + at, piece);
        }
        TW__IN_ORDER();
        self->head = after(self, self->head, piece);
        taken += piece;
        room -= piece;
    }
    TW__IN_ORDER();
    if (self->moving == 0) {
        start_next(self);
    }
    return taken;
}

void tw_dma_done(struct tw_dma *dma)
{
    if (dma->moving != 0) {
        dma->tail = after(dma, dma->tail, dma->moving);
        start_next(dma);
    }
}

bool tw_dma_is_busy(const struct tw_dma *dma)
{
    return dma->moving != 0;
}

size_t tw_dma_read(void *dma, uint8_t *bytes, size_t size)
{
    return tw_inbox_read(&((struct tw_dma *)dma)->inbox, bytes, size);
}

#ifdef __arm__
#define CLEAN_BY_ADDRESS (*(volatile uint32_t *)0xe000ef68u) /* DCCMVAC */
#define CACHE_LINE 32u

void tw_dma_clean_cortex_m(const uint8_t *bytes, size_t size)
{
    __asm__ __volatile__("dsb" ::: "memory");
    for (uint32_t line = (uint32_t)bytes & ~(CACHE_LINE - 1); line < (uint32_t)bytes + size;
         line += CACHE_LINE) {
        CLEAN_BY_ADDRESS = line;
    }
    __asm__ __volatile__("dsb" ::: "memory");
}
#endif

#endif
