#include "../include/tracewire/tracewire.h"

#if TW_ENABLED && TW__ON_TARGET
#include "control.h"
#include "names.h"

static struct slot {
    volatile uint32_t key;     /* the thread's complement, so that 0 is a free slot */
    const char *volatile name; /* NULL while the slot is being taken or given up */
} slots[TW_NAME_SLOTS];

__attribute__((noinline)) static void send(uint32_t thread, const char *name)
{
    uint32_t words[1 + TW__TEXT_WORDS];
    words[0] = thread;
    uint32_t *end = tw__put_text(words + 1, name, TW_MAX_STRING);
    tw__record(TW__HEADER(TW_TAG_THREAD_NAME, end - words, 0), words);
}

/* The name goes into the first slot that is the thread's or free. A later slot of the thread is given up. */
void tw_thread_name(uint32_t thread, const char *name)
{
    send(thread, name);
    for (struct slot *slot = slots; slot < slots + TW_NAME_SLOTS; slot++) {
        tw__arch_replace(&slot->key, 0, ~thread);
        if (slot->key == ~thread) {
            slot->name = name;
            if (name == NULL) {
                slot->key = 0;
            }
            name = NULL;
        }
    }
    if (name != NULL) {
        tw__report(TW_PROBLEM_NAME_SLOTS);
    }
}

void tw__names_repeat(uint32_t turn)
{
    const struct slot *slot = &slots[turn % TW_NAME_SLOTS];
    uint32_t key = slot->key;
    const char *name = slot->name;
    if ((slot->key == key) & (name != NULL)) {
        send(~key, name);
    }
}

void tw__names_repeat_all(void)
{
    for (uint32_t turn = 0; turn < TW_NAME_SLOTS; turn++) {
        tw__names_repeat(turn);
    }
}

#endif
