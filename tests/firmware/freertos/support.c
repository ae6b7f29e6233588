/* What more.h makes the kernel ask of the application. */
#include "FreeRTOS.h"
#include "task.h"

uint32_t started_at;

void vApplicationGetIdleTaskMemory(StaticTask_t **ppxIdleTaskTCBBuffer, StackType_t **ppxIdleTaskStackBuffer,
                                   uint32_t *puxIdleTaskStackSize)
{
    static StaticTask_t own_task;
    static StackType_t own_stack[configMINIMAL_STACK_SIZE];
    *ppxIdleTaskTCBBuffer = &own_task;
    *ppxIdleTaskStackBuffer = own_stack;
    *puxIdleTaskStackSize = configMINIMAL_STACK_SIZE;
}

void vApplicationGetTimerTaskMemory(StaticTask_t **task, StackType_t **stack, uint32_t *words);
void vApplicationGetTimerTaskMemory(StaticTask_t **task, StackType_t **stack, uint32_t *words)
{
    static StaticTask_t own_task;
    static StackType_t own_stack[configTIMER_TASK_STACK_DEPTH];
    *task = &own_task, *stack = own_stack, *words = configTIMER_TASK_STACK_DEPTH;
}
