#include "../include/tracewire/config.h"

#if TW_ENABLED
#include "lane.h"
#include "names.h"

/* A slot's name is 0 while it is free, and this while its thread is being filled in. */
#define CLAIMED 1u

static struct slot {
    volatile uint32_t name;
    volatile uint32_t thread;
} slots[TW_NAME_SLOTS];

static uint32_t next_to_repeat;

static void send(uint32_t thread, const char *name)
{
    uint32_t words[1 + TW__TEXT_WORDS];
    words[0] = thread;
    uint32_t *end = tw__put_text(words + 1, name, TW__TEXT_WORDS);
    tw__record(TW__HEADER(TW_TAG_THREAD_NAME, end - words, 0), words);
}

void tw_thread_name(uint32_t thread, const char *name)
{
    for (struct slot *slot = slots; slot < slots + TW_NAME_SLOTS; slot++) {
        if (slot->name > CLAIMED && slot->thread == thread) {
            slot->name = 0;
        }
    }
    if (name == NULL) {
        return;
    }

    for (struct slot *slot = slots; slot < slots + TW_NAME_SLOTS;) {
        if (slot->name != 0) {
            slot++;
        } else if (tw__arch_swap(&slot->name, 0, CLAIMED, &slot->name, 0)) {
            slot->thread = thread;
            slot->name = (uint32_t)name;
            break;
        }
    }
    send(thread, name);
}

void tw__names_repeat_one(void)
{
    const struct slot *slot = &slots[next_to_repeat++ % TW_NAME_SLOTS];
    uint32_t name = slot->name;
    uint32_t thread = slot->thread;
    if (name > CLAIMED && slot->name == name) {
        send(thread, (const char *)name);
    }
}

#endif
