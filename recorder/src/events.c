/* The events that have no site, and the copying of strings. */
#include "../include/tracewire/tracewire.h"

#if TW_ENABLED
#include "lane.h"

/* Handlers nest strictly, so each leaves the depth as it found it and needs no exclusive access. */
void tw_irq_enter(void)
{
    uint32_t level = tw__state.context.depth;
    tw__state.context.depth = (level + 1) & TW_IRQ_LEVEL_MASK;
    tw__record0(TW__HEADER(TW_TAG_IRQ_ENTER, 0, level << TW_IRQ_LEVEL_SHIFT | tw__arch_exception()));
}

void tw_irq_exit(void)
{
    uint32_t level = tw__state.context.depth;
    if (level > 0) {
        tw__state.context.depth = --level;
    }
    tw__record0(TW__HEADER(TW_TAG_IRQ_EXIT, 0, level << TW_IRQ_LEVEL_SHIFT | tw__arch_exception()));
}

void tw_thread_switch(uint32_t thread)
{
    tw__state.context.thread = thread;
    tw__record1(TW__HEADER(TW_TAG_SWITCH, 1, 0), thread);
}

uint32_t *tw__put_text(uint32_t *out, const char *text, uint32_t most)
{
    uint8_t *byte = (uint8_t *)out;
    while (text != NULL && *text != '\0') {
        if (most-- == 0) {
            byte[-1] = TW_WIRE_CUT;
            break;
        }
        *byte++ = (uint8_t)*text++;
    }
    do {
        *byte++ = 0;
    } while ((uint32_t)byte % 4 != 0);
    return (uint32_t *)(void *)byte;
}

#endif
