/* Control from within the firmware: stops, filters, problems, and buffers that are not static. */
#include <tracewire/control.h>

#include "board.h"

#if TW_ALLOCATION != TW_STATIC
static uint8_t memory[5000];
#endif

void *allocate(size_t size);
void *allocate(size_t size)
{
    board_print("allocated", size);
#if TW_ALLOCATION != TW_STATIC
    for (size_t i = 0; i < sizeof memory; i++) {
        ((volatile uint8_t *)memory)[i] = 0xa5;
    }
    return size < sizeof memory ? memory + 1 : NULL;
#else
    return NULL;
#endif
}

static void on_problem(enum tw_problem problem)
{
    board_print("hook", problem);
}

static int evaluated;

static int count_evaluation(void)
{
    return ++evaluated;
}

static void flush(void)
{
    while (tw_flush()) {
    }
}

#undef TW_CATEGORY
#define TW_CATEGORY 2
static void filtered(const char *when)
{
    TW_ZONE("of two");
    TW_ZONE_AT(TW_DEBUG, "detail");
    TW_LOG_INFO("%s %d", when, count_evaluation());
    TW_COUNTER("plot of two", 1);
}

static void filter_inside_a_zone(void)
{
    TW_ZONE("switched off inside");
    tw_disable_categories(1 << 2);
    {
        TW_ZONE("switched on inside");
        tw_enable_categories(1 << 2);
    }
    board_work_us(100);
}

#undef TW_CATEGORY
#define TW_CATEGORY 3
static void compiled_out(void)
{
    TW_ZONE("never built");
    TW_ZONE_BEGIN("never built either");
    TW_LOG_ERROR("never built %d", count_evaluation());
    TW_ZONE_END();
}

#undef TW_CATEGORY
#define TW_CATEGORY 0

static void stop_and_start(void)
{
    TW_ZONE("across the stop");
    tw_stop();
    tw_stop();
    board_print("recording", tw_is_recording());
    for (int i = 0; i < 2000; i++) {
        TW_LOG_ERROR("while stopped");
        board_work_us(200);
        tw_drain();
    }
    tw_start();
    tw_start();
    TW_LOG_INFO("again");
}

static void misbehave(void)
{
    tw_irq_exit();
    tw_irq_exit();
    board_print("last", tw_last_error());
    for (uint32_t thread = 1; thread <= TW_NAME_SLOTS + 1; thread++) {
        tw_thread_name(thread, "one too many");
    }
    for (int i = 0; i < 1000; i++) {
        TW_LOG_DEBUG("flood");
    }
}

int main(void)
{
    struct tw_setup setup = {.clock_hz = BOARD_CLOCK_HZ,
                             .write = tw_uart_write,
                             .context = &board_uart,
                             .start = TW_START_MANUALLY,
                             .on_problem = on_problem};
#if TW_ALLOCATION == TW_SUPPLIED
    setup.buffer = allocate(0);
    setup.buffer_size = sizeof memory - 1;
#endif
    board_print("started", tw_init(&setup));
    TW_LOG_ERROR("before the start");
    tw_start();

    filtered("all");
    TW_LOG_TRACE("never built, as its level is too low");
    compiled_out();
    tw_set_level(TW_INFO);
    filtered("from info");
    tw_set_level(TW_WARN);
    filtered("from warn");
    tw_set_level(TW_TRACE);
    tw_disable_categories(TW_ALL_CATEGORIES);
    filtered("disabled");
    TW_LOG_INFO("of no category");
    tw_enable_categories(1 << 2);
    filter_inside_a_zone();
    board_print("evaluated", (uint32_t)evaluated);
    flush();

    stop_and_start();
    misbehave();
    flush();
    return 0;
}
