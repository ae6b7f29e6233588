/* A healthy controller, and with -DFAULTS the same with one planted cause after another. Each begins at a
 * tick that tests/e2e/test_explain_firmware.py knows. */
#include "FreeRTOS.h"
#include "queue.h"
#include "semphr.h"
#include "task.h"

#define PERIOD_MS 10
#define LEAK_BYTES 48

enum {
    SLOW_CHILD = 100,
    SLOW_SELF = 150,
    PREEMPTION = 200,
    LONG_INTERRUPT = 250,
    INVERSION = 300,
    SLOW_REPLY = 350,
    LATE_START = 400,
    FLOOD = 450,
    STORM = 500,
    HOG = 550,
    DEADLOCK = 750,
    END = 900,
};

static SemaphoreHandle_t bus, left, right, reply;
static QueueHandle_t lines;
static TaskHandle_t urgent_task;
static volatile uint32_t interrupts_left, interrupt_us;

#ifdef FAULTS
#define PLANTED(condition) (condition)
#else
#define PLANTED(condition) (0 && (condition))
#endif

static void sleep_until(TickType_t tick)
{
    vTaskDelay(tick - xTaskGetTickCount());
}

static void interrupt(uint32_t count, uint32_t every_us, uint32_t work_us)
{
    interrupts_left = count;
    interrupt_us = work_us;
    BOARD_TIMER0->value = BOARD_TIMER0->reload = every_us * BOARD_TICKS_PER_US;
    BOARD_TIMER0->control = BOARD_TIMER_RUN_WITH_IRQ;
}

void timer0_handler(void)
{
    TW_IRQ();
    TW_IRQ_NAME(BOARD_TIMER0_IRQ, "DMA");
    if (--interrupts_left == 0) {
        BOARD_TIMER0->control = 0;
    }
    BOARD_TIMER0->clear = 1;
    board_work_us(interrupt_us);
}

void timer1_handler(void)
{
    TW_IRQ();
    TW_IRQ_NAME(BOARD_TIMER1_IRQ, "ADC");
    BOARD_TIMER1->control = 0;
    BOARD_TIMER1->clear = 1;
    BaseType_t must_yield = pdFALSE;
    xSemaphoreGiveFromISR(reply, &must_yield);
    portYIELD_FROM_ISR(must_yield);
}

static void filter(uint32_t us)
{
    TW_ZONE("filter");
    board_work_us(us);
}

static void step(TickType_t now)
{
    TW_ZONE("step", now);
    filter(100);
    filter(PLANTED(now == SLOW_CHILD) ? 2100 : 100);
    if (PLANTED(now == PREEMPTION)) {
        xTaskNotifyGive(urgent_task);
    }
    if (PLANTED(now == LONG_INTERRUPT)) {
        interrupt(1, 50, 2000);
    }
    board_work_us(PLANTED(now == SLOW_SELF) ? 2200 : 200);
    if (PLANTED(now == SLOW_REPLY)) {
        BOARD_TIMER1->value = BOARD_TIMER1->reload = 2000 * BOARD_TICKS_PER_US;
        BOARD_TIMER1->control = BOARD_TIMER_RUN_WITH_IRQ;
        xSemaphoreTake(reply, portMAX_DELAY);
    }
    xSemaphoreTake(bus, portMAX_DELAY);
    xSemaphoreGive(bus);
}

static void control(void *unused)
{
    (void)unused;
    for (TickType_t now = 0;;) {
        vTaskDelayUntil(&now, PERIOD_MS);
        step(now);
        void *block = pvPortMalloc(LEAK_BYTES);
        if (!PLANTED(now % 50 == 0)) {
            vPortFree(block);
        }
    }
}

static void urgent(void *unused)
{
    (void)unused;
    while (ulTaskNotifyTake(pdTRUE, portMAX_DELAY)) {
        TW_ZONE("transmit");
        board_work_us(2000);
    }
}

static void write_page(uint32_t us)
{
    xSemaphoreTake(bus, portMAX_DELAY);
    {
        TW_ZONE("write_page");
        board_work_us(us);
    }
    xSemaphoreGive(bus);
}

static void logger(void *unused)
{
    (void)unused;
    sleep_until(INVERSION - 1);
    write_page(PLANTED(1) ? 13000 : 300);
    sleep_until(LATE_START - 1);
    if (PLANTED(1)) {
        xTaskNotifyGive(urgent_task);
    }
    sleep_until(FLOOD + 2);
    for (uint32_t line = 0; line < (PLANTED(1) ? 7u : 4u); line++) {
        xQueueSend(lines, &line, 0);
    }
    sleep_until(STORM + 2);
    interrupt(250, PLANTED(1) ? 25 : 400, 10);
    sleep_until(HOG + 2);
    for (int ms = 0; ms < (PLANTED(1) ? 120 : 2); ms++) {
        board_work_us(1000);
    }
    sleep_until(END);
    while (tw_flush()) {
    }
    board_exit(0);
}

static void reader(void *unused)
{
    (void)unused;
    volatile uint8_t buffer[PLANTED(1) ? 700 : 40];
    for (unsigned i = 0; i < sizeof buffer; i++) {
        buffer[i] = 0;
    }
    sleep_until(HOG + 3);
    sleep_until(DEADLOCK + 2);
    xSemaphoreTake(left, portMAX_DELAY);
    vTaskDelay(2);
    xSemaphoreTake(right, portMAX_DELAY);
    xSemaphoreGive(right);
    xSemaphoreGive(left);
    sleep_until(2 * END);
}

static void writer(void *unused)
{
    (void)unused;
    sleep_until(DEADLOCK + 3);
    xSemaphoreTake(PLANTED(1) ? right : left, portMAX_DELAY);
    vTaskDelay(2);
    xSemaphoreTake(PLANTED(1) ? left : right, portMAX_DELAY);
    xSemaphoreGive(right);
    xSemaphoreGive(left);
    sleep_until(2 * END);
}

static QueueHandle_t named(QueueHandle_t queue, const char *name)
{
    vQueueAddToRegistry(queue, name);
    return queue;
}

int main(void)
{
    bus = named(xSemaphoreCreateMutex(), "Bus");
    left = named(xSemaphoreCreateMutex(), "Left");
    right = named(xSemaphoreCreateMutex(), "Right");
    reply = named(xSemaphoreCreateBinary(), "Reply");
    lines = named(xQueueCreate(4, sizeof(uint32_t)), "Lines");
    board_enable_irq(BOARD_TIMER0_IRQ, 0x80);
    board_enable_irq(BOARD_TIMER1_IRQ, 0x80);
    xTaskCreate(urgent, "Urgent", 256, NULL, 5, &urgent_task);
    xTaskCreate(control, "Control", 256, NULL, 4, NULL);
    xTaskCreate(logger, "Logger", 256, NULL, 2, NULL);
    xTaskCreate(reader, "Reader", 224, NULL, 1, NULL);
    xTaskCreate(writer, "Writer", 256, NULL, 1, NULL);
    vTaskStartScheduler();
    return 1;
}
