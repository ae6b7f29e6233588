#ifndef FREERTOS_CONFIG_H
#define FREERTOS_CONFIG_H

#include "board.h"

#define configCPU_CLOCK_HZ BOARD_CLOCK_HZ
#define configTICK_RATE_HZ 1000
#define configUSE_16_BIT_TICKS 0
#define configUSE_PREEMPTION 1
#define configMAX_PRIORITIES 8
#define configMINIMAL_STACK_SIZE 192
#define configTOTAL_HEAP_SIZE 65536
#define configUSE_IDLE_HOOK 0
#define configUSE_TICK_HOOK 0
#define configUSE_MUTEXES 1
#define configQUEUE_REGISTRY_SIZE 16
#define configUSE_TIMERS 1
#define configTIMER_TASK_PRIORITY 6
#define configTIMER_QUEUE_LENGTH 4
#define configTIMER_TASK_STACK_DEPTH 192
#define configKERNEL_INTERRUPT_PRIORITY 0xff
#define configMAX_SYSCALL_INTERRUPT_PRIORITY 0x40
#define configASSERT(condition) \
    ((condition) ? (void)0 : (board_print("failed_at_line", __LINE__), board_exit(1)))
#define INCLUDE_vTaskDelayUntil 1

#define vPortSVCHandler svc_handler
#define xPortPendSVHandler pendsv_handler
#define xPortSysTickHandler systick_handler

/* Tests and benchmarks turn on more of the kernel. */
#ifdef MORE_CONFIG
#include MORE_CONFIG
#endif

#include <tracewire/freertos.h>

#endif
