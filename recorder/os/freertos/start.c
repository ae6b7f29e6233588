/* Starting the recorder and its control task, with no call from the application. */
#include "port.h"

#if TW_ENABLED
#include "../../include/tracewire/rtt.h"

/* Being weak, it and its buffers are left out of a firmware that has its own. */
__attribute__((weak)) void tw_freertos_setup(struct tw_setup *setup)
{
#if TW__STREAMS
    TW__RTT_PLACE static uint8_t up[TW_FREERTOS_RTT_UP_SIZE], down[TW_FREERTOS_RTT_DOWN_SIZE];
    static struct tw_rtt rtt = {.up_buffer = up,
                                .up_size = sizeof up,
                                .up_index = 1,
                                .down_buffer = down,
                                .down_size = sizeof down,
                                .down_index = 1};
    tw_rtt_init(&rtt);
    setup->write = tw_rtt_write;
    setup->context = &rtt;
#if TW_CONTROL
    setup->read = tw_rtt_read;
#endif
#else
    (void)setup;
#endif
}

/* The ports for ARMv6-M ignore the option before V10.5. */
#if TW_CLOCK_SYSTICK && defined(configSYSTICK_CLOCK_HZ) && \
    !(defined(__ARM_ARCH_6M__) && tskKERNEL_VERSION_MAJOR == 10 && tskKERNEL_VERSION_MINOR < 5)
#define TW__FREERTOS_CLOCK_HZ (configSYSTICK_CLOCK_HZ)

/* The kernel will have SysTick count its reference clock. Until then tw_init() would have it count the
 * core's. */
static void start_reference_clock(void)
{
    volatile struct {
        uint32_t control, reload, value;
    } *timer = (volatile void *)0xe000e010u;
    const uint32_t enable = 1;
    if ((timer->control & enable) == 0) {
        timer->reload = 0xffffff;
        timer->value = 0;
        timer->control = enable;
    }
}
#else
#define TW__FREERTOS_CLOCK_HZ (configCPU_CLOCK_HZ)

static void start_reference_clock(void)
{
}
#endif

void tw__freertos_start(void)
{
    static bool was_tried;
    if (!was_tried && tw__lanes[0].head == 0) {
        was_tried = true;
        static struct tw_setup setup;
        setup.clock_hz = (uint32_t)TW__FREERTOS_CLOCK_HZ;
        tw_freertos_setup(&setup);
        start_reference_clock();
        tw_init(&setup);
    }
}

#if TW_FREERTOS_TASK_PRIORITY >= 0

#define TW__TASK_PRIORITY (TW_FREERTOS_TASK_PRIORITY | portPRIVILEGE_BIT)

static void control(void *unused)
{
    (void)unused;
    const TickType_t delay = pdMS_TO_TICKS(TW_FREERTOS_TASK_DELAY_MS);
    for (;;) {
        tw_freertos_report();
        vTaskDelay(tw_drain_turn() || delay == 0 ? 1 : delay);
    }
}

/* The first task of all is made before the scheduler starts, so making another inside its hook cannot yield.
 */
void tw__freertos_start_task(void)
{
    static bool was_tried;
    if (was_tried) {
        return;
    }
    was_tried = true;
#if configSUPPORT_STATIC_ALLOCATION
    static StackType_t stack[TW_FREERTOS_TASK_STACK_WORDS];
    static StaticTask_t task;
    xTaskCreateStatic(control, TW__TASK_NAME, TW_FREERTOS_TASK_STACK_WORDS, NULL, TW__TASK_PRIORITY, stack,
                      &task);
#else
    BaseType_t created =
        xTaskCreate(control, TW__TASK_NAME, TW_FREERTOS_TASK_STACK_WORDS, NULL, TW__TASK_PRIORITY, NULL);
    configASSERT(created == pdPASS);
    (void)created;
#endif
}

#else

void tw__freertos_start_task(void)
{
}

#endif
#endif
