/* Writing to the lane in every case: a new block, a full buffer, the first record after a drop. */
#include "../include/tracewire/config.h"

#if TW_ENABLED
#include "lane.h"

struct tw__lane tw__lane;

/* Moving the head off a block reserves the rest of it, which the reader waits for like any record. */
TW__INLINE void pad(uint32_t at)
{
    if ((at & TW__OFFSET_MASK) > TW__CLOSED) {
        ((volatile uint32_t *)at)[-1] = TW__PADDING_HEADER;
    }
}

/* Every decision is made from a reading of the lane, and takes effect only if the head has not moved and
 * no block has been released since. Otherwise the answer is false, and the caller reads again. */
static bool close_or_count(uint32_t header, uint32_t head, uint32_t released)
{
    uint32_t at = tw__head_address(head);
    if (head != 0 && (at & TW__CLOSED) == 0) {
        uint32_t closed = tw__address_head((at & ~TW__OFFSET_MASK) | TW__CLOSED);
        if (tw__arch_swap(&tw__lane.head, head, closed, &tw__lane.released, released)) {
            pad(at);
        }
        return false;
    }
    uint32_t lost = tw__lane.lost;
    return tw__tag_of(header) >= TW_TAG_FIRST_UNCOUNTED ||
           tw__arch_swap(&tw__lane.lost, lost, lost + 1, &tw__lane.head, head);
}

void tw__lane_append(uint32_t wanted, const uint32_t *wanted_words)
{
    for (;;) {
        uint32_t released = tw__lane.released;
        uint32_t head = tw__lane.head;
        uint32_t at = tw__head_address(head);
        uint32_t header = wanted;
        const uint32_t *words = wanted_words;

        uint32_t sync[TW__SYNC_WORDS];
        if ((at & TW__CLOSED) != 0 || wanted == TW__SYNC_HEADER) {
            uint32_t depth = tw__lane.depth & TW_CONTEXT_DEPTH_MASK;
            header = TW__SYNC_HEADER | depth << TW_CONTEXT_DEPTH_SHIFT | (at & TW__CLOSED) * TW_CONTEXT_GAP;
            sync[TW__SYNC_LOST] = tw__lane.lost;
            sync[TW__SYNC_THREAD] = tw__lane.thread;
            sync[TW__SYNC_QUARTERS] = tw__lane.quarters;
            words = sync;
        }

        uint32_t count = tw__words_of(header);
        uint32_t size = 8 + 4 * count;
        uint32_t end = at;
        if ((at & TW__OFFSET_MASK) < size) {
            end = head == 0 ? 0 : *tw__link_of(tw__block_of(at));
            if (end == 0) {
                if (close_or_count(wanted, head, released)) {
                    return;
                }
                continue;
            }
        }

        uint32_t time = TW__CLOCK_READING();
        if (!tw__arch_swap(&tw__lane.head, head, tw__address_head(end - size), &tw__lane.released,
                           released)) {
            continue;
        }
        if (end != at) {
            pad(at);
        }
        volatile uint32_t *record = (volatile uint32_t *)(end - size);
        record[count + 1] = header;
        for (uint32_t i = 0; i < count; i++) {
            record[i] = words[i];
        }
        record[count] = time | TW__COMMITTED;

        if (header == wanted || wanted == TW__SYNC_HEADER) {
            return;
        }
    }
}

#endif
