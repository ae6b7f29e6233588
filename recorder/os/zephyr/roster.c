/* The threads as the control thread follows them: their stacks, and what a host that joins late has missed.
 */
#include "port.h"

#define RESTATE_EVERY_MS 125
#define UNUSED_STACK 0xaaaaaaaau /* what CONFIG_INIT_STACKS fills them with */

static struct entry {
    struct k_thread *thread; /* NULL if the entry is free */
    uint32_t generation;
    uint32_t reported_free;
} roster[CONFIG_TRACEWIRE_THREADS];

/* While it is held, no thread of the roster can end. */
static struct k_spinlock lock;

static struct entry *find(const struct k_thread *thread)
{
    for (struct entry *entry = roster; entry < roster + ARRAY_SIZE(roster); entry++) {
        if (entry->thread == thread) {
            return entry;
        }
    }
    return NULL;
}

static void describe(const struct k_thread *thread)
{
    if (thread->base.prio == K_IDLE_PRIO) {
        TW__DONE_WITH(THREAD, IDLE, thread, TW_KERNEL_IDLE_HAS_HIGHEST_NUMBER);
    }
    TW__DONE_WITH(THREAD, STACK_SIZE, thread, thread->stack_info.size);
}

void tw__roster_add(struct k_thread *thread)
{
    describe(thread);
    k_spinlock_key_t key = k_spin_lock(&lock);
    struct entry *entry = find(NULL);
    if (entry != NULL) {
        *entry = (struct entry){thread, entry->generation + 1, UINT32_MAX};
    }
    k_spin_unlock(&lock, key);
    if (entry == NULL) {
        tw__report(TW_PROBLEM_RTOS_SLOTS);
    }
}

void tw__roster_remove(const struct k_thread *thread)
{
    k_spinlock_key_t key = k_spin_lock(&lock);
    struct entry *entry = find(thread);
    if (entry != NULL) {
        entry->thread = NULL;
    }
    k_spin_unlock(&lock, key);
}

static uint32_t unused_bytes(uintptr_t start, size_t size)
{
    const volatile uint32_t *first = (const uint32_t *)start + IS_ENABLED(CONFIG_STACK_SENTINEL);
    const volatile uint32_t *word = first;
    while ((uintptr_t)(word + 1) <= start + size && *word == UNUSED_STACK) {
        word++;
    }
    return (uint32_t)(word - first) * sizeof *word;
}

/* Nothing is locked while the stack is read. If its thread ends meanwhile, the result is dropped. */
static void measure_stack(struct entry *entry)
{
    k_spinlock_key_t key = k_spin_lock(&lock);
    const struct entry before = *entry;
    uintptr_t start = before.thread != NULL ? before.thread->stack_info.start : 0;
    size_t size = before.thread != NULL ? before.thread->stack_info.size : 0;
    k_spin_unlock(&lock, key);

    uint32_t unused = unused_bytes(start, size);

    key = k_spin_lock(&lock);
    if (entry->thread != NULL && entry->generation == before.generation && unused != entry->reported_free) {
        entry->reported_free = unused;
        TW__DONE_WITH(THREAD, STACK_FREE, entry->thread, unused);
    }
    k_spin_unlock(&lock, key);
}

static void restate(struct entry *entry)
{
    k_spinlock_key_t key = k_spin_lock(&lock);
    if (entry->thread != NULL) {
        TW__DONE_WITH(THREAD, LEVEL, entry->thread, (int32_t)entry->thread->base.prio);
        describe(entry->thread);
        entry->reported_free = UINT32_MAX;
    }
    k_spin_unlock(&lock, key);
    if (IS_ENABLED(CONFIG_TRACEWIRE_STACK_MONITOR)) {
        measure_stack(entry);
    }
}

void tw__roster_restate_all(void)
{
    for (struct entry *entry = roster; entry < roster + ARRAY_SIZE(roster); entry++) {
        restate(entry);
    }
}

/* The next entry in use after `*place`, which moves to it. The control thread's own is one. */
static struct entry *next_entry(size_t *place)
{
    for (size_t tried = 0; tried < ARRAY_SIZE(roster); tried++) {
        *place = (*place + 1) % ARRAY_SIZE(roster);
        if (roster[*place].thread != NULL) {
            break;
        }
    }
    return &roster[*place];
}

void tw__roster_turn(void)
{
    static uint32_t restated_at;
    static size_t restated;
    if (k_uptime_get_32() - restated_at >= RESTATE_EVERY_MS) {
        restated_at = k_uptime_get_32();
        restate(next_entry(&restated));
    }
#ifdef CONFIG_TRACEWIRE_STACK_MONITOR
    static size_t measured;
    for (int left = CONFIG_TRACEWIRE_STACKS_PER_TURN; left > 0; left--) {
        measure_stack(next_entry(&measured));
    }
#endif
}
