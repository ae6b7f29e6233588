#include "../include/tracewire/tracewire.h"

#if TW_ENABLED && TW__ON_TARGET
#include "control.h"
#include "names.h"

#if TW_MODE == TW_BLACK_BOX
#include "black_box/box.h"
#else
#define tw__box_copy_name(slot, key, name) ((void)0)
#define tw__box_recall_name(tag, handle) ((void)0)
#endif

static struct slot {
    volatile uint32_t key;     /* the handle's complement, so that 0 is a free slot */
    const char *volatile name; /* NULL while the slot is being taken or given up */
} slots[TW__NAME_SLOTS];

TW__INLINE void send(uint32_t tag, uint32_t handle, const char *name)
{
    uint32_t words[1 + TW__TEXT_WORDS];
    words[0] = handle;
    uint32_t *end = tw__put_text(words + 1, name, TW_MAX_STRING);
    tw__record(TW__HEADER(tag, end - words, 0), words);
}

__attribute__((noinline)) static void send_thread(uint32_t handle, const char *name)
{
    send(TW_TAG_THREAD_NAME, handle, name);
}

__attribute__((noinline)) static void send_object(uint32_t handle, const char *name)
{
    send(TW_TAG_OBJECT_NAME, handle, name);
}

TW__INLINE void announce(uint32_t tag, uint32_t handle, const char *name)
{
    if (TW_MODE == TW_BLACK_BOX && (name == NULL || *name == '\0')) {
        tw__box_recall_name(tag, handle);
    }
    (tag == TW_TAG_THREAD_NAME ? send_thread : send_object)(handle, name);
}

/* The name goes into the first slot that is the handle's or free. A later slot of the handle is given up. */
TW__INLINE void keep(struct slot *slot, const struct slot *end, uint32_t handle, const char *name)
{
    for (; slot < end; slot++) {
        tw__arch_replace(&slot->key, 0, ~handle);
        if (slot->key == ~handle) {
            slot->name = name;
            tw__box_copy_name((uint32_t)(slot - slots), ~handle, name);
            if (name == NULL) {
                tw__fence();
                slot->key = 0;
            }
            name = NULL;
        }
    }
    if (name != NULL) {
        tw__report(TW_PROBLEM_NAME_SLOTS);
    }
}

void tw_thread_name(uint32_t thread, const char *name)
{
    announce(TW_TAG_THREAD_NAME, thread, name);
    keep(slots, slots + TW_NAME_SLOTS, thread, name);
}

void tw__object_name(uint32_t handle, const char *name)
{
    announce(TW_TAG_OBJECT_NAME, handle, name);
    keep(slots + TW_NAME_SLOTS, slots + TW__NAME_SLOTS, handle, name);
}

void tw__names_repeat(uint32_t turn)
{
    uint32_t number = turn % TW__NAME_SLOTS;
    const struct slot *slot = &slots[number];
    uint32_t key = slot->key;
    tw__fence();
    const char *name = slot->name;
    tw__fence();
    if (TW_MODE == TW_BLACK_BOX) {
        tw__box_copy_name(number, key, slot->key == key ? name : NULL);
        while (slot->key != key || slot->name != name) { /* that may have undone a newer copy */
            key = slot->key;
            name = slot->name;
            tw__box_copy_name(number, key, slot->key == key ? name : NULL);
        }
    } else if ((slot->key == key) & (name != NULL)) {
        announce(tw__name_tag(number), ~key, name);
    }
}

void tw__names_repeat_all(void)
{
    for (uint32_t turn = 0; turn < TW__NAME_SLOTS; turn++) {
        tw__names_repeat(turn);
    }
}

#endif
