/* Triggers, and freezing the box. */
#include "../../include/tracewire/tracewire.h"

#if TW_ENABLED && TW__ON_TARGET && TW_MODE == TW_BLACK_BOX
#include "box.h"

volatile uint32_t tw__box_has_fired;
volatile uint32_t tw__box_events_left = TW_UNTIL_FULL;

static void freeze_head(volatile uint32_t *word)
{
    while (!tw__arch_replace(word, *word, tw__address_head(TW__FROZEN))) {
    }
}

void tw__box_freeze(enum tw_box_state why)
{
    TW__EACH_LANE(state) {
        freeze_head(&tw__rings[tw__number_of(state)].head);
        freeze_head(&state->head);
    }
    tw__fence();
    if (tw__box->header.state == TW_BOX_RECORDING) {
        tw__box->header.state = (uint8_t)why;
    }
}

uint32_t tw__box_now(void)
{
    uint32_t base = tw__lanes[0].context.quarters << TW__QUARTER_SHIFT;
    tw__fence();
    return base + ((tw__upwards(TW__CLOCK_READING()) - base) & TW__TIME_MASK);
}

static void note_in_header(uint32_t trigger, uint32_t site, const uint32_t *details)
{
    volatile struct tw_box_header *header = &tw__box->header;
    header->quarters = tw__lanes[0].context.quarters;
    tw__fence();
    header->clock = tw__upwards(TW__CLOCK_READING());
    if (details != NULL) {
        header->details[0] = details[0];
        header->details[1] = details[1];
    }
    header->site = (uint16_t)site;
    tw__fence();
    header->trigger = (uint8_t)trigger;
}

/* The fast path cannot count, so the head moves to where only tw__lane_append() looks for it. */
static void divert(struct tw__state *state)
{
    uint32_t head, at;
    do {
        head = state->head;
        at = tw__head_address(head);
        tw__rings[tw__number_of(state)].head = head;
        tw__fence();
    } while (at != TW__FROZEN &&
             !tw__arch_replace(&state->head, head, tw__address_head(TW__DIVERTED | (at & 3))));
}

void tw__box_trigger(uint32_t trigger, uint32_t site, uint32_t events, const uint32_t *details)
{
    bool is_open = tw__lanes[TW__LANE_COUNT - 1].head != 0 && tw__box->header.state == TW_BOX_RECORDING;
    bool is_first = is_open && tw__arch_replace(&tw__box_has_fired, 0, 1);
    if (is_first) {
        note_in_header(trigger, site, details);
        TW__EACH_LANE(state) {
            struct tw__ring *ring = &tw__rings[tw__number_of(state)];
            if (ring->kept == 0) {
                ring->kept = tw__tag_at(tw__head_address(state->head)) | 1;
            }
        }
    }
    tw__lane_append(TW__HEADER(TW_TAG_LOG, details != NULL ? 2 : 0, site), details);
    if (!is_open) {
        return;
    }

    uint32_t left;
    do {
        left = tw__box_events_left;
    } while (events < left && !tw__arch_replace(&tw__box_events_left, left, events));
    if (events == 0) {
        tw__box_freeze(TW_BOX_FROZEN);
    } else if (is_first) {
        TW__EACH_LANE(state) {
            divert(state);
        }
    }
}

#endif
