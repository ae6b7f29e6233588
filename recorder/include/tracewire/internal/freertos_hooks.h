/* FreeRTOS's trace macros. They expand inside the kernel's own functions, whose locals and private structs
 * they read. Those with `...` take an argument in some versions and none in others. */
#ifndef TRACEWIRE_INTERNAL_FREERTOS_HOOKS_H
#define TRACEWIRE_INTERNAL_FREERTOS_HOOKS_H

#include "../kernel.h"
#include "../lanes.h"
#include "kernel_codes.h"

#ifdef __cplusplus
extern "C" {
#endif

void tw__freertos_task_created(void *task, const char *name, uint32_t priority, uint32_t stack_bytes);
void tw__freertos_task_deleted(void *task);
void tw__freertos_created(uint32_t code, const void *object, uint32_t size);
void tw__freertos_deleted(uint32_t code, const void *object);
void tw__freertos_allocated(const void *block, uint32_t size);
void tw__freertos_timer_command(const void *timer, int32_t command, uint32_t value, bool was_sent);
void tw__freertos_name_object(const void *object, const char *name);
void tw__freertos_tick(void);
void tw__freertos_tick_enter(void);
void tw__freertos_tick_exit(void);

#ifdef __cplusplus
}
#endif

#define TW__ISR TW_KERNEL_FROM_ISR
#define TW__IS_IN(function) (__builtin_strcmp(__func__, function) == 0)

/* ---- Tasks ---- */

#define traceTASK_CREATE(task)                                                        \
    tw__freertos_task_created(task, (task)->pcTaskName, (uint32_t)(task)->uxPriority, \
                              (uint32_t)((task)->pxEndOfStack + 1 - (task)->pxStack) * sizeof(StackType_t))
#define traceTASK_DELETE(task) tw__freertos_task_deleted(task)

#if defined(configUSE_MUTEXES) && configUSE_MUTEXES
#define TW__OWN_PRIORITY uxBasePriority
#else
#define TW__OWN_PRIORITY uxPriority
#endif
#define traceTASK_SWITCHED_IN() \
    tw_thread_switch_in_lane(TW__WORD(pxCurrentTCB), TW_FREERTOS_LANE(pxCurrentTCB->TW__OWN_PRIORITY))

/* A task that is woken while the scheduler is suspended gets ready as that resumes, and not by the caller. */
#define traceMOVED_TASK_TO_READY_STATE(task) \
    TW_KERNEL_EVENT1(TW__CODE(THREAD, READY, DONE) + (TW__IS_IN("xTaskResumeAll") ? TW__ISR : 0), task)
#define traceTASK_SUSPEND(task) TW_KERNEL_EVENT1(TW__CODE(THREAD, SUSPEND, DONE), task)
#define traceTASK_RESUME(task) TW_KERNEL_EVENT1(TW__CODE(THREAD, RESUME, DONE), task)
#define traceTASK_RESUME_FROM_ISR(task) TW_KERNEL_EVENT1(TW__CODE(THREAD, RESUME, DONE) + TW__ISR, task)

/* A task keeps a priority that it has inherited, unless on V11 the new one is higher. */
#define TW__KEEPS_PRIORITY(task, priority)             \
    ((task)->TW__OWN_PRIORITY != (task)->uxPriority && \
     (tskKERNEL_VERSION_MAJOR < 11 || (priority) <= (task)->uxPriority))
#define traceTASK_PRIORITY_SET(task, priority)                                               \
    TW_KERNEL_EVENT2(TW__KEEPS_PRIORITY(task, priority) ? TW__CODE(THREAD, PRIORITY, BEGINS) \
                                                        : TW__CODE(THREAD, PRIORITY, DONE),  \
                     task, priority)
#define traceTASK_PRIORITY_INHERIT(task, priority) \
    TW_KERNEL_EVENT2(TW__CODE(THREAD, INHERIT, DONE), task, priority)
#define traceTASK_PRIORITY_DISINHERIT(task, priority) \
    TW_KERNEL_EVENT2(TW__CODE(THREAD, DISINHERIT, DONE), task, priority)
#define traceTASK_DELAY() TW_KERNEL_EVENT0(TW__CODE(THREAD, SLEEP, DONE))

/* The timer task's wait for a command has this hook too, and only the function's name tells them apart. */
#define traceTASK_DELAY_UNTIL(...)                                                                 \
    TW_KERNEL_EVENT0(TW__IS_IN("vTaskPlaceOnEventListRestricted") ? TW__CODE(THREAD, WAIT, BLOCKS) \
                                                                  : TW__CODE(THREAD, SLEEP, DONE))

/* ---- Time ---- */

/* Only a tick that wakes a task is recorded. Each looks after the clock, as the control task may starve. */
#define traceTASK_INCREMENT_TICK(count)                                                       \
    do {                                                                                      \
        tw__freertos_tick();                                                                  \
        if (uxSchedulerSuspended == 0 && (TickType_t)((count) + 1) >= xNextTaskUnblockTime) { \
            TW_KERNEL_EVENT0(TW__CODE(CPU, TICK, DONE));                                      \
        }                                                                                     \
    } while (0)

#define traceLOW_POWER_IDLE_BEGIN() TW_KERNEL_EVENT0(TW__CODE(CPU, TICKLESS, BEGINS))
#define traceLOW_POWER_IDLE_END() TW_KERNEL_EVENT0(TW__CODE(CPU, TICKLESS, DONE))

#if TW_FREERTOS_TICK_INTERRUPT
#define traceISR_ENTER() tw__freertos_tick_enter()
#define traceISR_EXIT() tw__freertos_tick_exit()
#define traceISR_EXIT_TO_SCHEDULER() tw__freertos_tick_exit()
#endif

#if TW_FREERTOS_HEAP
#define traceMALLOC(block, size) tw__freertos_allocated(block, (uint32_t)(size))
#define traceFREE(block, size) TW_KERNEL_EVENT2(TW__CODE(HEAP, SYSTEM_FREE, DONE), block, size)
#endif

#if TW_FREERTOS_OBJECTS

/* ---- Queues, which semaphores and mutexes are too. Their hooks run before the count changes. ---- */

#define TW__OF_QUEUE(queue, operation, outcome) \
    (TW_KERNEL_CODE_OF(TW_CLASS_QUEUE, TW_CALL_##operation, TW_OUTCOME_##outcome) + (queue)->ucQueueType)
#define TW__QUEUE(queue, operation, outcome, isr)                                                   \
    TW_KERNEL_EVENT1(TW_KERNEL_CODE_OF(TW_CLASS_QUEUE, TW_CALL_##operation, TW_OUTCOME_##outcome) + \
                         (queue)->ucQueueType + (isr),                                              \
                     queue)

/* A mutex has no storage, and its level after a give is 0. An overwrite leaves a full queue as full. */
#define TW__QUEUE_PUT(queue, isr)                                                   \
    do {                                                                            \
        uint32_t tw__level = (uint32_t)(queue)->uxMessagesWaiting;                  \
        tw__level += tw__level < (queue)->uxLength && (queue)->pcHead != NULL;      \
        TW_KERNEL_EVENT2(TW__OF_QUEUE(queue, PUT, DONE) + (isr), queue, tw__level); \
    } while (0)
#define TW__QUEUE_GET(queue, isr) \
    TW_KERNEL_EVENT2(TW__OF_QUEUE(queue, GET, DONE) + (isr), queue, (queue)->uxMessagesWaiting - 1)

#define traceQUEUE_CREATE(queue) \
    tw__freertos_created(TW__OF_QUEUE(queue, CREATE, DONE), queue, (uint32_t)(queue)->uxLength)
#define traceCREATE_COUNTING_SEMAPHORE() \
    TW_KERNEL_EVENT2(TW__CODE(SEMAPHORE, LEVEL, DONE), xHandle, uxInitialCount)
#define traceQUEUE_DELETE(queue) tw__freertos_deleted(TW__OF_QUEUE(queue, DELETE, DONE), queue)
#define traceQUEUE_REGISTRY_ADD(queue, name) tw__freertos_name_object(queue, name)
#define traceQUEUE_SEND(queue) TW__QUEUE_PUT(queue, 0)
#define traceQUEUE_SEND_FROM_ISR(queue) TW__QUEUE_PUT(queue, TW__ISR)
#define traceQUEUE_SEND_FAILED(queue) TW__QUEUE(queue, PUT, FAILED, 0)
#define traceQUEUE_SEND_FROM_ISR_FAILED(queue) TW__QUEUE(queue, PUT, FAILED, TW__ISR)
#define traceBLOCKING_ON_QUEUE_SEND(queue) TW__QUEUE(queue, PUT, BLOCKS, 0)
#define traceQUEUE_RECEIVE(queue) TW__QUEUE_GET(queue, 0)
#define traceQUEUE_RECEIVE_FROM_ISR(queue) TW__QUEUE_GET(queue, TW__ISR)
#define traceQUEUE_RECEIVE_FAILED(queue) TW__QUEUE(queue, GET, FAILED, 0)
#define traceQUEUE_RECEIVE_FROM_ISR_FAILED(queue) TW__QUEUE(queue, GET, FAILED, TW__ISR)
#define traceBLOCKING_ON_QUEUE_RECEIVE(queue) TW__QUEUE(queue, GET, BLOCKS, 0)
#define traceQUEUE_PEEK(queue) TW__QUEUE(queue, PEEK, DONE, 0)
#define traceQUEUE_PEEK_FROM_ISR(queue) TW__QUEUE(queue, PEEK, DONE, TW__ISR)
#define traceQUEUE_PEEK_FAILED(queue) TW__QUEUE(queue, PEEK, FAILED, 0)
#define traceQUEUE_PEEK_FROM_ISR_FAILED(queue) TW__QUEUE(queue, PEEK, FAILED, TW__ISR)
#define traceBLOCKING_ON_QUEUE_PEEK(queue) TW__QUEUE(queue, PEEK, BLOCKS, 0)

/* V11 only. Neither hook is in the reset's critical section, and a sender that it wakes may run between them,
 * so the second says what the level has come to, and again if that changed as it did so. */
#define traceENTER_xQueueGenericReset(queue, is_new)  \
    do {                                              \
        if ((is_new) == pdFALSE && (queue) != NULL) { \
            TW__QUEUE(queue, RESET, DONE, 0);         \
        }                                             \
    } while (0)
#define traceRETURN_xQueueGenericReset(result)                                            \
    do {                                                                                  \
        if (xNewQueue == pdFALSE && (result) == pdPASS) {                                 \
            UBaseType_t tw__level;                                                        \
            do {                                                                          \
                tw__level = pxQueue->uxMessagesWaiting;                                   \
                TW_KERNEL_EVENT2(TW__OF_QUEUE(pxQueue, LEVEL, DONE), pxQueue, tw__level); \
            } while (tw__level != pxQueue->uxMessagesWaiting);                            \
        }                                                                                 \
    } while (0)

/* ---- Notifications. Before V10.4 a task has one, and after that an array. ---- */

#define TW__NOTIFY(isr) TW_KERNEL_EVENT1(TW__CODE(NOTIFICATION, PUT, DONE) + (isr), pxTCB)
#define TW__NOTIFIED(succeeded) TW_KERNEL_EVENT1(TW__DONE_IF(succeeded, NOTIFICATION, GET), pxCurrentTCB)

#define traceTASK_NOTIFY(...) TW__NOTIFY(0)
#define traceTASK_NOTIFY_FROM_ISR(...) TW__NOTIFY(TW__ISR)
#define traceTASK_NOTIFY_GIVE_FROM_ISR(...) TW__NOTIFY(TW__ISR)
#define traceTASK_NOTIFY_TAKE_BLOCK(...) TW_KERNEL_EVENT1(TW__CODE(NOTIFICATION, GET, BLOCKS), pxCurrentTCB)
#define traceTASK_NOTIFY_WAIT_BLOCK(...) TW_KERNEL_EVENT1(TW__CODE(NOTIFICATION, GET, BLOCKS), pxCurrentTCB)
#define traceTASK_NOTIFY_TAKE(...) \
    TW__NOTIFIED(((const volatile uint32_t *)&pxCurrentTCB->ulNotifiedValue)[__VA_ARGS__ + 0] != 0)
#define traceTASK_NOTIFY_WAIT(...)                                                            \
    TW__NOTIFIED(((const volatile uint8_t *)&pxCurrentTCB->ucNotifyState)[__VA_ARGS__ + 0] == \
                 taskNOTIFICATION_RECEIVED)

/* ---- Event groups. An interrupt's calls are carried out, and so recorded, by the timer task. ---- */

#define traceEVENT_GROUP_CREATE(group) tw__freertos_created(TW__CODE(EVENT, CREATE, DONE), group, 0)
#define traceEVENT_GROUP_DELETE(group) tw__freertos_deleted(TW__CODE(EVENT, DELETE, DONE), group)
#define traceEVENT_GROUP_SET_BITS(group, bits) TW_KERNEL_EVENT2(TW__CODE(EVENT, SET, DONE), group, bits)
#define traceEVENT_GROUP_CLEAR_BITS(group, bits) TW_KERNEL_EVENT2(TW__CODE(EVENT, CLEAR, DONE), group, bits)
#define traceEVENT_GROUP_WAIT_BITS_BLOCK(group, bits) TW_KERNEL_EVENT1(TW__CODE(EVENT, WAIT, BLOCKS), group)
#define traceEVENT_GROUP_WAIT_BITS_END(group, bits, timed_out) \
    TW_KERNEL_EVENT2(TW__DONE_IF(!(timed_out), EVENT, WAIT), group, bits)
#define traceEVENT_GROUP_SYNC_BLOCK(group, set, bits) TW_KERNEL_EVENT1(TW__CODE(EVENT, SYNC, BLOCKS), group)
#define traceEVENT_GROUP_SYNC_END(group, set, bits, timed_out) \
    TW_KERNEL_EVENT2(TW__DONE_IF(!(timed_out), EVENT, SYNC), group, bits)

/* ---- Stream and message buffers. Their hooks run after the bytes have moved. ---- */

#define TW__OF_BUFFER(buffer, code) ((code) + ((buffer)->ucFlags & sbFLAGS_IS_MESSAGE_BUFFER))
#define TW__BUFFER(operation, outcome)                                                                       \
    TW_KERNEL_EVENT1(                                                                                        \
        TW__OF_BUFFER(pxStreamBuffer,                                                                        \
                      TW_KERNEL_CODE_OF(TW_CLASS_STREAM_BUFFER, TW_CALL_##operation, TW_OUTCOME_##outcome)), \
        pxStreamBuffer)
#define TW__BUFFER_MOVED(code) \
    TW_KERNEL_EVENT2(TW__OF_BUFFER(pxStreamBuffer, code), pxStreamBuffer, prvBytesInBuffer(pxStreamBuffer))

#define traceSTREAM_BUFFER_CREATE(buffer, type)                                                \
    tw__freertos_created(TW__OF_BUFFER(buffer, TW__CODE(STREAM_BUFFER, CREATE, DONE)), buffer, \
                         (uint32_t)(buffer)->xLength - 1)
#define traceSTREAM_BUFFER_DELETE(buffer) \
    tw__freertos_deleted(TW__OF_BUFFER(pxStreamBuffer, TW__CODE(STREAM_BUFFER, DELETE, DONE)), pxStreamBuffer)
#define traceSTREAM_BUFFER_RESET(buffer) TW__BUFFER(RESET, DONE)
#define traceSTREAM_BUFFER_RESET_FROM_ISR(buffer) \
    TW__BUFFER_MOVED(TW__CODE(STREAM_BUFFER, RESET, DONE) + TW__ISR)
#define traceSTREAM_BUFFER_SEND(buffer, size) TW__BUFFER_MOVED(TW__CODE(STREAM_BUFFER, PUT, DONE))
#define traceSTREAM_BUFFER_SEND_FROM_ISR(buffer, size) \
    TW__BUFFER_MOVED(TW__DONE_IF((size) > 0, STREAM_BUFFER, PUT) + TW__ISR)
#define traceSTREAM_BUFFER_SEND_FAILED(buffer) TW__BUFFER(PUT, FAILED)
#define traceBLOCKING_ON_STREAM_BUFFER_SEND(buffer) TW__BUFFER(PUT, BLOCKS)
#define traceSTREAM_BUFFER_RECEIVE(buffer, size) TW__BUFFER_MOVED(TW__CODE(STREAM_BUFFER, GET, DONE))
#define traceSTREAM_BUFFER_RECEIVE_FROM_ISR(buffer, size) \
    TW__BUFFER_MOVED(TW__DONE_IF((size) > 0, STREAM_BUFFER, GET) + TW__ISR)
#define traceSTREAM_BUFFER_RECEIVE_FAILED(buffer) TW__BUFFER(GET, FAILED)
#define traceBLOCKING_ON_STREAM_BUFFER_RECEIVE(buffer) TW__BUFFER(GET, BLOCKS)

/* ---- Timers ---- */

#define traceTIMER_CREATE(timer)                                                                            \
    do {                                                                                                    \
        tw__freertos_created(TW__CODE(TIMER, CREATE, DONE), timer, (uint32_t)(timer)->xTimerPeriodInTicks); \
        tw__freertos_name_object(timer, (timer)->pcTimerName);                                              \
    } while (0)
#define traceTIMER_COMMAND_SEND(timer, command, value, result) \
    tw__freertos_timer_command(timer, (int32_t)(command), (uint32_t)(value), (result) == pdPASS)
#define traceTIMER_COMMAND_RECEIVED(timer, command, value) \
    ((command) == tmrCOMMAND_DELETE ? tw__freertos_deleted(TW__CODE(TIMER, DELETE, DONE), timer) : (void)0)
#define traceTIMER_EXPIRED(timer) TW_KERNEL_EVENT1(TW__CODE(TIMER, EXPIRE, DONE), timer)

#endif
#endif
