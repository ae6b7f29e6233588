/* Tracing FreeRTOS V10 and V11: include this at the end of FreeRTOSConfig.h, and compile
 * recorder/os/freertos. The options below may be defined before it, or where the recorder's others are. */
#ifndef TRACEWIRE_FREERTOS_H
#define TRACEWIRE_FREERTOS_H

#include "config.h"

/* The control task, which drains the recorder, listens to the host and watches the stacks. With a priority of
 * -1 there is none, and the application calls tw_drain() and tw_freertos_report(). */
#ifndef TW_FREERTOS_TASK_PRIORITY
#define TW_FREERTOS_TASK_PRIORITY 1
#endif
#ifndef TW_FREERTOS_TASK_DELAY_MS
#define TW_FREERTOS_TASK_DELAY_MS (TW_MODE == TW_BLACK_BOX ? 500 : 10) /* its own events overwrite a box */
#endif
#ifndef TW_FREERTOS_TASK_STACK_WORDS
#define TW_FREERTOS_TASK_STACK_WORDS 256
#endif

/* How many tasks are followed for their stacks and for hosts that join late, and how many stacks are measured
 * in each turn of the control task. 0 measures none. */
#ifndef TW_FREERTOS_TASKS
#define TW_FREERTOS_TASKS 16
#endif
#ifndef TW_FREERTOS_STACKS_PER_TURN
#define TW_FREERTOS_STACKS_PER_TURN 1
#endif

/* Classes of events. Scheduling is always recorded. The tick's interrupt needs V11. */
#ifndef TW_FREERTOS_OBJECTS
#define TW_FREERTOS_OBJECTS 1
#endif
#ifndef TW_FREERTOS_HEAP
#define TW_FREERTOS_HEAP 1
#endif
#ifndef TW_FREERTOS_TICK_INTERRUPT
#define TW_FREERTOS_TICK_INTERRUPT 0
#endif

/* With several lanes: the lane of a task of this priority, which must then not change its lane. */
#ifndef TW_FREERTOS_LANE
#define TW_FREERTOS_LANE(priority) 0
#endif

/* The sizes of the default transport's buffers, in RTT channel 1. */
#ifndef TW_FREERTOS_RTT_UP_SIZE
#define TW_FREERTOS_RTT_UP_SIZE 2048
#endif
#ifndef TW_FREERTOS_RTT_DOWN_SIZE
#define TW_FREERTOS_RTT_DOWN_SIZE 64
#endif

#ifndef __ASSEMBLER__
#include "kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The recorder starts when the first task, object or block is made, with RTT and the rate configCPU_CLOCK_HZ,
 * or configSYSTICK_CLOCK_HZ if there is one and SysTick is the clock. Define this function to change that
 * setup, or call tw_init() yourself before then. It may be called in a critical section, and must not call
 * the kernel. */
void tw_freertos_setup(struct tw_setup *setup);

#if TW_ENABLED
/* From a task: measure some stacks, and now and then restate a task and the heap for hosts that join late. */
void tw_freertos_report(void);
#else
#define tw_freertos_report() ((void)0)
#endif

#ifdef __cplusplus
}
#endif
#endif

#if TW_ENABLED

/* What the hooks read of the kernel. The assembler must see these too. */
#undef configUSE_TRACE_FACILITY
#define configUSE_TRACE_FACILITY 1
#undef configRECORD_STACK_HIGH_ADDRESS
#define configRECORD_STACK_HIGH_ADDRESS 1
#undef INCLUDE_uxTaskGetStackHighWaterMark
#define INCLUDE_uxTaskGetStackHighWaterMark 1
#undef INCLUDE_uxTaskPriorityGet
#define INCLUDE_uxTaskPriorityGet 1
#undef INCLUDE_xTaskGetIdleTaskHandle
#define INCLUDE_xTaskGetIdleTaskHandle 1
#undef INCLUDE_vTaskDelay
#define INCLUDE_vTaskDelay 1

#ifndef __ASSEMBLER__
#include "internal/freertos_hooks.h"
#endif

#endif
#endif
