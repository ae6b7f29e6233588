/* A small controller with two faults to find in its trace. It records nothing itself but its interrupt.
 *
 * Control misses its period now and then: Logger holds the bus while it writes, and Control waits for it.
 * The heap shrinks: Radio forgets to free a packet that has a bad checksum. */
#include "FreeRTOS.h"
#include "queue.h"
#include "semphr.h"
#include "task.h"
#include "timers.h"

#define SAMPLES_PER_SECOND 200
#define PACKET_BYTES 96

static SemaphoreHandle_t bus;
static QueueHandle_t samples, packets;

static uint32_t noise(void)
{
    static uint32_t state = 1;
    state = state * 1664525 + 1013904223;
    return state >> 16;
}

void timer0_handler(void)
{
    TW_IRQ();
    TW_IRQ_NAME(BOARD_TIMER0_IRQ, "ADC");
    BOARD_TIMER0->clear = 1;
    uint32_t sample = noise();
    BaseType_t must_yield = pdFALSE;
    xQueueSendFromISR(samples, &sample, &must_yield);
    portYIELD_FROM_ISR(must_yield);
}

static void control(void *unused)
{
    (void)unused;
    BOARD_TIMER0->reload = BOARD_CLOCK_HZ / SAMPLES_PER_SECOND - 1;
    BOARD_TIMER0->control = BOARD_TIMER_RUN_WITH_IRQ;
    board_enable_irq(BOARD_TIMER0_IRQ, 0x80);
    for (uint32_t sample = 0; xQueueReceive(samples, &sample, portMAX_DELAY);) {
        board_work_us(600 + sample % 100);
        xSemaphoreTake(bus, portMAX_DELAY);
        board_work_us(150);
        xSemaphoreGive(bus);
    }
}

static void logger(void *unused)
{
    (void)unused;
    TickType_t due = xTaskGetTickCount();
    for (uint32_t line = 1;; line++) {
        vTaskDelayUntil(&due, pdMS_TO_TICKS(23));
        xSemaphoreTake(bus, portMAX_DELAY);
        board_work_us(line % 8 == 0 ? 9000 : 200); /* every eighth line fills a page of flash */
        xSemaphoreGive(bus);
    }
}

static void on_beacon(TimerHandle_t timer)
{
    (void)timer;
    uint8_t *packet = pvPortMalloc(PACKET_BYTES);
    if (packet != NULL) {
        packet[0] = (uint8_t)noise();
        if (!xQueueSend(packets, (void *)&packet, 0)) {
            vPortFree(packet);
        }
    }
}

static void radio(void *unused)
{
    (void)unused;
    for (uint8_t *packet = NULL; xQueueReceive(packets, (void *)&packet, portMAX_DELAY);) {
        board_work_us(1200);
        if (packet[0] % 4 == 0) {
            continue;
        }
        vPortFree(packet);
    }
}

int main(void)
{
    bus = xSemaphoreCreateMutex();
    samples = xQueueCreate(4, sizeof(uint32_t));
    packets = xQueueCreate(4, sizeof(uint8_t *));
    vQueueAddToRegistry(bus, "Bus");
    vQueueAddToRegistry(samples, "Samples");
    vQueueAddToRegistry(packets, "Packets");
    xTimerStart(xTimerCreate("Beacon", pdMS_TO_TICKS(40), pdTRUE, NULL, on_beacon), 0);

    xTaskCreate(control, "Control", 256, NULL, 5, NULL);
    xTaskCreate(radio, "Radio", 256, NULL, 3, NULL);
    xTaskCreate(logger, "Logger", 192, NULL, 2, NULL);
    vTaskStartScheduler();
    return 1;
}
