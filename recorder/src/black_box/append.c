/* Writing to a lane of the box in every case: a new block, no block to be had, the count after a trigger. */
#include "../../include/tracewire/tracewire.h"

#if TW_ENABLED && TW__ON_TARGET && TW_MODE == TW_BLACK_BOX
#include "../control.h"
#include "box.h"

struct tw__state tw__lanes[TW__LANE_COUNT];

#define QUARTERS_HEADER(state) TW__HEADER(TW_BOX_TAG_QUARTERS, 1, tw__flags_of(state))
_Static_assert(TW_BOX_TAG_QUARTERS == TW__TAG_SYNC, "it goes to the lane whose flags it holds");

/* A number for a record's address that tells one use of its block from the next. */
TW__INLINE uint32_t place_of(uint32_t at, uint32_t released)
{
    return released * TW_BLOCK_SIZE + (at & TW__OFFSET_MASK);
}

TW__INLINE bool is_event(uint32_t header)
{
    return tw__tag_of(header) < TW_TAG_FIRST_UNCOUNTED;
}

/* Returns how many events were left. */
__attribute__((noinline)) static uint32_t count_down(void)
{
    uint32_t left;
    do {
        left = tw__box_events_left;
    } while (left != 0 && left != TW_UNTIL_FULL && !tw__arch_replace(&tw__box_events_left, left, left - 1));
    return left;
}

/* Close the block, so that the next tells of the gap and no smaller record slips in. False to try again. */
__attribute__((noinline)) static bool drop(struct tw__state *state, volatile uint32_t *word, uint32_t head,
                                           uint32_t header)
{
    uint32_t at = tw__head_address(head);
    if (head != 0 && (at & TW__CLOSED_BITS) == 0) {
        if (!tw__arch_replace(word, head, tw__address_head((at & ~TW__OFFSET_MASK) | TW__CLOSED))) {
            return false;
        }
        tw__pad(at);
    }
    if (is_event(header)) {
        tw__arch_increment(&state->context.lost);
        if (head != 0) {
            tw__report(TW_PROBLEM_DROPPED);
        }
    }
    return true;
}

/* As in a stream, each turn decides from one reading of the lane, and has effect only if that still holds. */
void tw__lane_append(uint32_t wanted, const uint32_t *wanted_words)
{
    uint32_t size = 8 + 4 * tw__words_of(wanted);
    uint32_t left = 0; /* before this event, if it has been counted */
    for (;;) {
        struct tw__state *state = tw__lane_for(wanted);
        uint32_t released = state->released;
        tw__fence();
        volatile uint32_t *word = &state->head;
        uint32_t head = *word;
        if (tw__head_address(head) >= TW__DIVERTED) {
            word = tw__head_of(state, head);
            tw__fence();
            head = *word;
            if (left == 0 && is_event(wanted) && (tw__head_address(head) & 3) != TW__STOPPED &&
                (left = count_down()) == 0) {
                left = 1; /* whoever has the last event is suspended, and nothing may go missing before it */
                break;
            }
        }
        tw__fence();
        if (TW_CORES > 1 && state != tw__lane_for(wanted)) {
            continue;
        }

        uint32_t at = tw__head_address(head);
        if ((at & TW__OFFSET_MASK) >= size) {
            uint32_t time = TW__CLOCK_READING();
            tw__fence();
            if (tw__arch_swap(word, head, tw__address_head(at - size), &state->released, released)) {
                tw__fence();
                tw__fill(at - size, at, wanted, wanted_words, time);
                if (wanted == QUARTERS_HEADER(state)) {
                    tw__rings[tw__number_of(state)].noted_at = place_of(at - size, released);
                }
                break;
            }
        } else if ((at & 3) == TW__STOPPED ||
                   ((head == 0 || !tw__ring_advance(state, word, head, released)) &&
                    drop(state, word, head, wanted))) {
            break;
        }
    }
    if (left == 1) {
        tw__box_freeze(TW_BOX_FROZEN);
    }
}

/* Put the count of quarter wraps into the lane. If the newest record is such a count already, raise that one,
 * so that a target that does nothing keeps what it did last. */
void tw__lane_sync(struct tw__state *state)
{
    struct tw__ring *ring = &tw__rings[tw__number_of(state)];
    uint32_t quarters = tw__lanes[0].context.quarters;
    for (;;) {
        uint32_t released = state->released;
        tw__fence();
        uint32_t at = tw__head_address(*tw__head_of(state, state->head));
        tw__fence();
        if (at >= TW__UNOPENED || (at & 3) != 0 || ring->noted_at != place_of(at, released)) {
            tw__lane_append(QUARTERS_HEADER(state), &quarters);
            break;
        }
        volatile uint32_t *count = (volatile uint32_t *)at;
        uint32_t old = *count;
        if (tw__arch_swap(count, old, (int32_t)(quarters - old) > 0 ? quarters : old, &state->released,
                          released)) {
            break;
        }
    }
    ring->quarters = quarters;
}

#if TW_CONTROL

/* A diverted head repeats the real one's closing bits, for tw_is_recording(). */
void tw__lane_stop(struct tw__state *state)
{
    uint32_t quarters = tw__lanes[0].context.quarters;
    tw__lane_append(QUARTERS_HEADER(state), &quarters);
    tw__head_stop(&state->head);
    if (tw__head_address(state->head) >= TW__DIVERTED) {
        tw__head_stop(&tw__rings[tw__number_of(state)].head);
    }
}

static bool resume(volatile uint32_t *word)
{
    uint32_t head = *word;
    return tw__head_address(head) != TW__FROZEN && tw__head_resume(word, head);
}

bool tw__lane_resume(struct tw__state *state)
{
    bool was_stopped = resume(&state->head);
    if (tw__head_address(state->head) >= TW__DIVERTED) {
        resume(&tw__rings[tw__number_of(state)].head);
    }
    return was_stopped;
}

#endif
#endif
