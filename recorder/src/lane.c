/* Writing to the lane in every case: a new block, a full buffer, the first record after a drop. */
#include "../include/tracewire/tracewire.h"

#if TW_ENABLED && TW__STREAMS
#include "lane.h"

struct tw__state tw__lanes[TW__LANE_COUNT];

void tw__lane_count_lost(struct tw__state *state, uint32_t header)
{
    if (tw__tag_of(header) < TW_TAG_FIRST_UNCOUNTED) {
        tw__arch_increment(&state->context.lost);

        /* Nobody may be draining, and no delta counts the wraps while events are dropped. The records of a
         * heartbeat are not events, so this cannot recurse. */
        tw_tick();
    }
}

void tw__lane_sync(struct tw__state *state)
{
    tw__lane_append(TW__SYNC_HEADER(state), NULL);
}

/* Each turn decides from one reading of the lane. The decision takes effect only if the head has not moved
 * and no block has been released since, so the time and context that were read are still in order. */
void tw__lane_append(uint32_t wanted, const uint32_t *wanted_words)
{
    for (;;) {
        struct tw__state *state = tw__lane_for(wanted);
        uint32_t released = state->released;
        tw__fence();
        uint32_t head = state->head;
        tw__fence();
        if (TW_CORES > 1 && state != tw__lane_for(wanted)) {
            continue; /* the thread has moved to another core; a later move would move the head too */
        }
        uint32_t at = tw__head_address(head);
        uint32_t closed = at & TW__CLOSED_BITS;
        if (TW_CONTROL && closed == TW__STOPPED) {
            return;
        }
        uint32_t header = wanted;
        const uint32_t *words = wanted_words;

        union {
            struct tw__context context;
            uint32_t words[TW__SYNC_WORDS];
        } sync;
        if (closed || wanted == TW__SYNC_HEADER(state)) {
            tw__copy_context(&sync.context, &state->context);
            header = TW__SYNC_HEADER(state) + (TW_CONTROL && closed == TW__RESUMED ? TW__GAP_FLAGS : closed);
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
            tw__lane_count_lost(state, wanted);
            return;
        }

        /* With no block to move to, close this one: a smaller record must not slip in after a drop. */
        uint32_t start = end != 0 ? end - size : at - room + TW__CLOSED;
        uint32_t time = TW__CLOCK_READING();
        tw__fence();
        if (!tw__arch_swap(&state->head, head, tw__address_head(start), &state->released, released)) {
            continue;
        }
        tw__fence();
        if (end != at) {
            tw__pad(at);
        }
        if (end != 0) {
            tw__fill(start, end, header, words, time);
            if (header - wanted <= TW__GAP_FLAGS) {
                return; /* that was the wanted record, not a sync before it */
            }
        }
    }
}

#if TW_CONTROL

void tw__lane_stop(struct tw__state *state)
{
    tw__lane_sync(state);
    tw__head_stop(&state->head);
}

bool tw__lane_resume(struct tw__state *state)
{
    return tw__head_resume(&state->head, state->head);
}

#endif
#endif
