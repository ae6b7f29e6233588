/* Every kind of object, waited for by Server and served by Client, and then the kernel's own statistics. */
#include "FreeRTOS.h"
#include "event_groups.h"
#include "message_buffer.h"
#include "queue.h"
#include "semphr.h"
#include "task.h"
#include "timers.h"

#define ROUNDS 40
#define MOST_TASKS 8

static StaticSemaphore_t static_tickets;
static SemaphoreHandle_t tickets, signal, lock;
static QueueHandle_t mailbox;
static EventGroupHandle_t flags;
static StreamBufferHandle_t stream, messages;
static TaskHandle_t server_task;

void timer0_handler(void)
{
    BOARD_TIMER0->clear = 1;
    BOARD_TIMER0->control = 0;
    BaseType_t must_yield = pdFALSE;
    xSemaphoreGiveFromISR(signal, &must_yield);
    portYIELD_FROM_ISR(must_yield);
}

static void server(void *unused)
{
    (void)unused;
    for (uint8_t bytes[16];;) {
        xSemaphoreTake(signal, portMAX_DELAY);
        ulTaskNotifyTake(pdTRUE, portMAX_DELAY);
        xEventGroupWaitBits(flags, 6, pdTRUE, pdTRUE, portMAX_DELAY);
        xStreamBufferReceive(stream, bytes, 4, portMAX_DELAY);
        xMessageBufferReceive(messages, bytes, sizeof bytes, portMAX_DELAY);
        xSemaphoreTakeRecursive(lock, portMAX_DELAY);
        board_work_us(700);
        xSemaphoreGiveRecursive(lock);
        xStreamBufferReceive(stream, bytes, sizeof bytes, 0);
        xTaskNotifyWait(0, 0, NULL, 1); /* times out */
    }
}

static void serve_a_round(void)
{
    xSemaphoreTakeRecursive(lock, portMAX_DELAY);
    xSemaphoreTakeRecursive(lock, portMAX_DELAY);
    BOARD_TIMER0->value = BOARD_TIMER0->reload = 2000;
    BOARD_TIMER0->control = BOARD_TIMER_RUN_WITH_IRQ;
    board_work_us(300);
    xTaskNotifyGive(server_task);
    xEventGroupSetBits(flags, 2);
    xEventGroupSetBits(flags, 4);
    xStreamBufferSend(stream, "0123456789", 10, 0);
    xMessageBufferSend(messages, "hello", 5, 0);
    xSemaphoreGiveRecursive(lock);
    board_work_us(1000);
    xSemaphoreGiveRecursive(lock);
    xQueueOverwrite(mailbox, &lock);
    vTaskDelay(20);
}

static void short_lived(void *unused)
{
    (void)unused;
    board_work_us(200);
    vTaskDelete(NULL);
}

static void on_timer(TimerHandle_t timer)
{
    (void)timer;
    xSemaphoreGive(tickets);
}

static void print_statistics(void)
{
    static TaskStatus_t tasks[MOST_TASKS];
    taskYIELD();
    TW_LOG_INFO("statistics");
    for (UBaseType_t i = uxTaskGetSystemState(tasks, MOST_TASKS, NULL); i-- > 0;) {
        board_print(tasks[i].pcTaskName, tasks[i].ulRunTimeCounter);
    }
    board_print("free_stack_bytes", uxTaskGetStackHighWaterMark(server_task) * 4);
    board_print("free_heap_bytes", xPortGetFreeHeapSize());
}

static void client(void *unused)
{
    (void)unused;
    board_enable_irq(BOARD_TIMER0_IRQ, 0x80);
    TimerHandle_t timer = xTimerCreate("Ticker", 100, pdTRUE, NULL, on_timer);
    xTimerStart(timer, 0);
    for (int round = 0; round < ROUNDS; round++) {
        serve_a_round();
    }
    xTimerDelete(timer, 0);

    /* The heap gives each of these the address of the one before. */
    for (int life = 0; life < 2; life++) {
        xTaskCreate(short_lived, life == 0 ? "First" : "Second", 192, NULL, 5, NULL);
        vTaskDelay(5);
        QueueHandle_t queue = xQueueCreate(3, 1);
        vQueueAddToRegistry(queue, life == 0 ? "Old" : "New");
        xQueueSend(queue, "", 0);
        vQueueDelete(queue);
    }
    vTaskSuspend(server_task);
    vTaskDelay(30);
    vTaskPrioritySet(server_task, 5);
    vTaskResume(server_task);
    vTaskDelay(200);

    print_statistics();
    while (tw_flush()) {
    }
    board_exit(0);
}

int main(void)
{
    tickets = xSemaphoreCreateCountingStatic(10, 3, &static_tickets);
    signal = xSemaphoreCreateBinary();
    lock = xSemaphoreCreateRecursiveMutex();
    mailbox = xQueueCreate(1, sizeof(SemaphoreHandle_t));
    flags = xEventGroupCreate();
    stream = xStreamBufferCreate(32, 1);
    messages = xMessageBufferCreate(32);
    vQueueAddToRegistry(signal, "Signal");
    vQueueAddToRegistry(lock, "Lock");
    vQueueAddToRegistry(mailbox, "Mailbox");
    xTaskCreate(server, "Server", 256, NULL, 4, &server_task);
    xTaskCreate(client, "Client", 256, NULL, 2, NULL);
    started_at = board_now();
    vTaskStartScheduler();
    return 1;
}
