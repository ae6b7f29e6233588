/* Writing to the lane in every case: a new block, a full buffer, the first record after a drop. */
#include "../include/tracewire/tracewire.h"

#if TW_ENABLED
#include "lane.h"

struct tw__state tw__state;

void tw__lane_count_lost(uint32_t header)
{
    if (tw__tag_of(header) < TW_TAG_FIRST_UNCOUNTED) {
        tw__arch_increment(&tw__state.context.lost);
    }
}

void tw__lane_sync(void)
{
    tw__lane_append(TW__SYNC_HEADER, NULL);
}

/* Each turn decides from one reading of the lane. The decision takes effect only if the head has not moved
 * and no block has been released since, so the time and context that were read are still in order. */
void tw__lane_append(uint32_t wanted, const uint32_t *wanted_words)
{
    struct tw__state *state = &tw__state;
    for (;;) {
        uint32_t released = state->released;
        uint32_t head = state->head;
        uint32_t at = tw__head_address(head);
        uint32_t closed = at & TW__CLOSED;
        uint32_t header = wanted;
        const uint32_t *words = wanted_words;

        union {
            struct tw__context context;
            uint32_t words[TW__SYNC_WORDS];
        } sync;
        if (closed || wanted == TW__SYNC_HEADER) {
            sync.context = state->context;
            header = TW__SYNC_HEADER + closed;
            words = sync.words;
        }

        uint32_t count = tw__words_of(header);
        uint32_t size = 8 + 4 * count;
        uint32_t room = at & TW__OFFSET_MASK;
        uint32_t end = at;
        if (room < size) {
            end = head == 0 ? 0 : *tw__link_of((volatile uint32_t *)(at - room));
        }
        if (end == 0 && (closed || head == 0)) {
            tw__lane_count_lost(wanted);
            tw_tick(); /* nobody may be draining, and no delta counts the wraps while events are dropped */
            return;
        }

        /* With no block to move to, close this one: a smaller record must not slip in after a drop. */
        uint32_t start = end != 0 ? end - size : at - room + TW__CLOSED;
        uint32_t time = TW__CLOCK_READING();
        if (!tw__arch_swap(&state->head, head, tw__address_head(start), &state->released, released)) {
            continue;
        }
        if (end != at && room > TW__CLOSED) {
            ((volatile uint32_t *)at)[-1] = TW__PADDING_HEADER;
        }
        if (end != 0) {
            volatile uint32_t *record = (volatile uint32_t *)end;
            record[-1] = header;
            while (count-- > 0) {
                ((volatile uint32_t *)start)[count] = words[count];
            }
            record[-2] = time | TW__COMMITTED;
            if (header - wanted <= TW__CLOSED) {
                return; /* that was the wanted record, not a sync before it */
            }
        }
    }
}

#endif
