/* The tasks and the heap, as the control task follows them: stacks, and what a host that joins late has
 * missed. */
#include "port.h"

#if TW_ENABLED

#define RESTATEMENTS_PER_SECOND 8

static struct entry {
    TaskHandle_t task; /* NULL if the entry is free */
    uint32_t stack_bytes;
    uint32_t reported_free;
} roster[TW_FREERTOS_TASKS];

static bool has_overflowed;
static uint32_t heap_bytes; /* 0 if it is not known */

/* heap_3, and a program without a heap, have none. NOLINTNEXTLINE(readability-redundant-declaration) */
size_t xPortGetFreeHeapSize(void) __attribute__((weak));

static struct entry *find(const void *task)
{
    for (struct entry *entry = roster; entry < roster + TW_FREERTOS_TASKS; entry++) {
        if (entry->task == task) {
            return entry;
        }
    }
    return NULL;
}

void tw__roster_add(void *task, uint32_t stack_bytes)
{
    struct entry *entry = find(NULL);
    if (entry == NULL) {
        has_overflowed = true;
        tw__report(TW_PROBLEM_RTOS_SLOTS);
        return;
    }
    *entry = (struct entry){task, stack_bytes, 0};
}

void tw__roster_remove(const void *task)
{
    struct entry *entry = find(task);
    if (entry != NULL) {
        entry->task = NULL;
    }
}

void tw__roster_measure_heap(uint32_t just_allocated)
{
    if (heap_bytes == 0 && xPortGetFreeHeapSize != NULL) {
        heap_bytes = (uint32_t)xPortGetFreeHeapSize() + just_allocated;
        TW_KERNEL_EVENT2(TW_KERNEL_CODE(HEAP, CREATE, DONE), 0, heap_bytes);
    }
}

static TaskHandle_t idle_task_of(BaseType_t core)
{
#if TW_CORES > 1
    return xTaskGetIdleTaskHandleForCore(core);
#else
    (void)core;
    return xTaskGetIdleTaskHandle();
#endif
}

/* `entry` is NULL for the idle tasks that have none. They are made last, so a full roster leaves them out. */
static void mark_idle_tasks(const struct entry *entry)
{
    for (BaseType_t core = 0; core < TW_CORES; core++) {
        if (find(idle_task_of(core)) == entry) {
            TW_KERNEL_EVENT1(TW_KERNEL_CODE(THREAD, IDLE, DONE), idle_task_of(core));
        }
    }
}

/* The problem is recorded here as tw__report() needs TW_CONTROL, and again for hosts that join late. */
static void restate_overflow(void)
{
    if (has_overflowed) {
        mark_idle_tasks(NULL);
        tw__record0(TW__HEADER(TW_TAG_PROBLEM, 0, TW_PROBLEM_RTOS_SLOTS));
    }
}

static void measure_stack(struct entry *entry, bool must_report)
{
    uint32_t free = (uint32_t)(uxTaskGetStackHighWaterMark(entry->task) * sizeof(StackType_t));
    if (must_report || free != entry->reported_free) {
        entry->reported_free = free;
        TW_KERNEL_EVENT2(TW_KERNEL_CODE(THREAD, STACK_FREE, DONE), entry->task, free);
    }
}

static void restate(struct entry *entry)
{
    TW_KERNEL_EVENT2(TW_KERNEL_CODE(THREAD, LEVEL, DONE), entry->task, uxTaskPriorityGet(entry->task));
    mark_idle_tasks(entry);
    if (TW_FREERTOS_STACKS_PER_TURN > 0) {
        TW_KERNEL_EVENT2(TW_KERNEL_CODE(THREAD, STACK_SIZE, DONE), entry->task, entry->stack_bytes);
        measure_stack(entry, true);
    }
}

/* The next entry in use after `*place`, which moves to it. NULL if there is none. */
static struct entry *next_entry(uint32_t *place)
{
    for (uint32_t tried = 0; tried < TW_FREERTOS_TASKS; tried++) {
        *place = (*place + 1) % TW_FREERTOS_TASKS;
        if (roster[*place].task != NULL) {
            return &roster[*place];
        }
    }
    return NULL;
}

static void restate_in_turn(void)
{
    static uint32_t place;
    struct entry *entry = next_entry(&place);
    if (entry != NULL) {
        restate(entry);
    }
    restate_overflow();
    if (heap_bytes != 0) {
        TW_KERNEL_EVENT2(TW_KERNEL_CODE(HEAP, LEVEL, DONE), 0, heap_bytes - xPortGetFreeHeapSize());
    }
}

/* With the scheduler suspended, no task can be deleted while its stack is read. Interrupts go on. */
void tw_freertos_report(void)
{
    static bool has_begun;
    static TickType_t restated_at;
    static uint32_t place;
    for (struct entry *entry = roster; !has_begun && entry < roster + TW_FREERTOS_TASKS; entry++) {
        vTaskSuspendAll();
        if (entry->task != NULL) {
            restate(entry);
        }
        (void)xTaskResumeAll();
    }
    if (!has_begun) {
        restate_overflow();
    }
    has_begun = true;

    if ((TickType_t)(xTaskGetTickCount() - restated_at) > configTICK_RATE_HZ / RESTATEMENTS_PER_SECOND) {
        restated_at = xTaskGetTickCount();
        vTaskSuspendAll();
        restate_in_turn();
        (void)xTaskResumeAll();
    }
    for (int left = TW_FREERTOS_STACKS_PER_TURN; left > 0; left--) {
        vTaskSuspendAll();
        struct entry *entry = next_entry(&place);
        if (entry != NULL) {
            measure_stack(entry, false);
        }
        (void)xTaskResumeAll();
    }
}

#endif
