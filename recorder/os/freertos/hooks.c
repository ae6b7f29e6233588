/* The hooks that are too long, or too rare, to be worth expanding in the kernel. */
#include "port.h"

#if TW_ENABLED
#include "timers.h"

void tw__freertos_task_created(void *task, const char *name, uint32_t priority, uint32_t stack_bytes)
{
    tw__freertos_start();
    if (tw__lanes[0].context.thread ==
        0) { /* main() will not be ready again once the scheduler has started */
        TW_KERNEL_EVENT1(TW_KERNEL_CODE(THREAD, DELETE, DONE), 0);
    }
    tw__freertos_name_task(task, name[0] != '\0' ? name : "unnamed");
    TW_KERNEL_EVENT2(TW_KERNEL_CODE(THREAD, CREATE, DONE), task, priority);
    TW_KERNEL_EVENT2(TW_KERNEL_CODE(THREAD, STACK_SIZE, DONE), task, stack_bytes);
    tw__roster_add(task, stack_bytes);
    tw__freertos_start_task();
}

void tw__freertos_task_deleted(void *task)
{
    tw__roster_remove(task);
    TW_KERNEL_EVENT1(TW_KERNEL_CODE(THREAD, DELETE, DONE), task);
    tw_thread_name(TW__WORD(task), NULL);
}

void tw__freertos_created(uint32_t code, const void *object, uint32_t size)
{
    tw__freertos_start();
    TW_KERNEL_EVENT2(code, object, size);
}

void tw__freertos_deleted(uint32_t code, const void *object)
{
    TW_KERNEL_EVENT1(code, object);
    tw__object_name(TW__WORD(object), NULL);
}

void tw__freertos_allocated(const void *block, uint32_t size)
{
    tw__freertos_start();
    tw__roster_measure_heap(block != NULL ? size : 0);
    TW_KERNEL_EVENT2(TW__DONE_IF(block != NULL, HEAP, SYSTEM_ALLOCATE), block, size);
}

/* A timer is deleted only when the timer task takes the command, and its own restarts are not the program's.
 */
void tw__freertos_timer_command(const void *timer, int32_t command, uint32_t value, bool was_sent)
{
    if (command == tmrCOMMAND_DELETE || command == tmrCOMMAND_START_DONT_TRACE) {
        return;
    }
    uint32_t from = command >= tmrFIRST_FROM_ISR_COMMAND ? TW_KERNEL_FROM_ISR : 0;
    if (command == tmrCOMMAND_STOP || command == tmrCOMMAND_STOP_FROM_ISR) {
        TW_KERNEL_EVENT1(TW__DONE_IF(was_sent, TIMER, STOP) + from, timer);
    } else if (command == tmrCOMMAND_CHANGE_PERIOD || command == tmrCOMMAND_CHANGE_PERIOD_FROM_ISR) {
        TW_KERNEL_EVENT2(TW__DONE_IF(was_sent, TIMER, START) + from, timer, value);
    } else {
        TW_KERNEL_EVENT1(TW__DONE_IF(was_sent, TIMER, START) + from, timer);
    }
}

/* Only the tick's handler has the hook for an entry, but every portYIELD_FROM_ISR has one for an exit. No
 * other handler that calls the kernel can interrupt the tick's. */
static bool is_in_tick[TW_CORES];

void tw__freertos_tick_enter(void)
{
    is_in_tick[tw__core_now()] = true;
    tw_irq_enter();
}

void tw__freertos_tick_exit(void)
{
    if (is_in_tick[tw__core_now()]) {
        is_in_tick[tw__core_now()] = false;
        tw_irq_exit();
    }
}

#endif
