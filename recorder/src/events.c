/* The events that have no site, and the copying of strings. */
#include "../include/tracewire/config.h"

#if TW_ENABLED
#include "lane.h"

/* Handlers nest strictly, so each leaves the depth as it found it and needs no exclusive access. */
TW__INLINE void record_irq(uint32_t tag, uint32_t level)
{
    uint32_t value = (level & TW_CONTEXT_DEPTH_MASK) << TW_IRQ_LEVEL_SHIFT | tw__arch_exception();
    tw__record0(TW__HEADER(tag, 0, value));
}

void tw_irq_enter(void)
{
    uint32_t level = tw__lane.depth;
    tw__lane.depth = level + 1;
    record_irq(TW_TAG_IRQ_ENTER, level);
}

void tw_irq_exit(void)
{
    uint32_t level = tw__lane.depth;
    level -= level > 0;
    tw__lane.depth = level;
    record_irq(TW_TAG_IRQ_EXIT, level);
}

void tw_thread_switch(uint32_t thread)
{
    tw__lane.thread = thread;
    tw__record1(TW__HEADER(TW_TAG_SWITCH, 1, 0), thread);
}

uint32_t *tw__put_text(uint32_t *out, const char *text, uint32_t room)
{
    uint8_t *bytes = (uint8_t *)out;
    uint32_t most = room * 4 - 1 < TW_MAX_STRING ? room * 4 - 1 : TW_MAX_STRING;
    uint32_t length = 0;
    for (; text != NULL && text[length] != '\0'; length++) {
        if (length == most) {
            bytes[length - 1] = TW_WIRE_CUT;
            break;
        }
        bytes[length] = (uint8_t)text[length];
    }
    do {
        bytes[length++] = 0;
    } while (length % 4 != 0);
    return out + length / 4;
}

#endif
