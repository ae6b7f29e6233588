/* The names in the box's header, which outlast their records. */
#include "../../include/tracewire/tracewire.h"

#if TW_ENABLED && TW__ON_TARGET && TW_MODE == TW_BLACK_BOX
#include "box.h"

#define CHECKED_WORDS (1 + TW__BOX_NAME_WORDS)

static void record(uint32_t tag, const volatile struct tw__box_name *name, bool has_ended)
{
    uint32_t words[CHECKED_WORDS];
    words[0] = name->key;
    for (uint32_t i = 0; i < TW__BOX_NAME_WORDS; i++) {
        words[1 + i] = name->text[i];
    }
    if (words[0] != 0 && tw_box_check(words, CHECKED_WORDS) == name->check) {
        words[0] = ~words[0];
        tw__record(TW__HEADER(tag, CHECKED_WORDS, 0), words);
        if (has_ended) {
            tw__record2(TW__HEADER(tag, 2, 0), words[0], 0);
        }
    }
}

void tw__box_recall_name(uint32_t tag, uint32_t handle)
{
    if (tag == TW_TAG_THREAD_NAME) {
        tw__box_reclaim(handle);
    }
    for (uint32_t slot = 0; tw__box != NULL && slot < TW__NAME_SLOTS; slot++) {
        if (tw__name_tag(slot) == tag && tw__box->names[slot].key == ~handle) {
            record(tag, &tw__box->names[slot], false);
        }
    }
}

/* While nothing is recorded, the table stays true to the events that the box has. */
void tw__box_copy_name(uint32_t slot, uint32_t key, const char *name)
{
    uint32_t head = tw__lanes[0].head;
    if (head == 0 || (tw__head_address(head) & 3) == TW__STOPPED) {
        return;
    }
    volatile struct tw__box_name *kept = &tw__box->names[slot];
    if (kept->key != key) {
        record(tw__name_tag(slot), kept, true); /* it ended while recording was stopped */
    }

    uint32_t words[CHECKED_WORDS];
    for (uint32_t i = 0; i < CHECKED_WORDS; i++) {
        ((volatile uint32_t *)words)[i] = 0; /* a compiler may otherwise call memset */
    }
    if (name != NULL && *name != '\0') {
        words[0] = key;
        tw__put_text(words + 1, name, TW_BOX_NAME_LENGTH);
    }
    kept->key = words[0];
    for (uint32_t i = 0; i < TW__BOX_NAME_WORDS; i++) {
        kept->text[i] = words[1 + i];
    }
    kept->check = tw_box_check(words, CHECKED_WORDS);
}

#endif
