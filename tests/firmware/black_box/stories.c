/* What may happen to a black box. tests/e2e/test_black_box.py picks a story by a word that it puts in RAM. */
#include <tracewire/black_box.h>
#include <tracewire/control.h>
#include <tracewire/lanes.h>

#include "buffer.h"
#include "dump.h"

#define BOOTS BOARD_REGISTER(0x20100004u)
#define SUPPLIED_AT 0x20100010u
#define AIRCR BOARD_REGISTER(0xe000ed0cu)
#define AIRCR_RESET 0x05fa0004u
#define VTOR BOARD_REGISTER(0xe000ed08u)
#define HARD_FAULT 3

#define MANY 300 /* steps, which fill the box several times */

/* It takes a few bytes at a time, and sometimes none. */
static size_t trickle(void *uart, const uint8_t *bytes, size_t size)
{
    static uint32_t calls;
    size_t most = calls++ % 4 * 19;
    return tw_uart_write(uart, bytes, size < most ? size : most);
}

static struct tw_setup setup = {
    .clock_hz = BOARD_CLOCK_HZ,
    .write = trickle,
    .context = &board_uart,
#if TW_ALLOCATION == TW_SUPPLIED
    .buffer = (void *)SUPPLIED_AT,
    .buffer_size = TW_BUFFER_SIZE + TW_BLOCK_SIZE,
#endif
};

#if TW_ALLOCATION == TW_DYNAMIC
void *allocate(size_t size)
{
    return size < 0x10000 ? (void *)SUPPLIED_AT : NULL;
}
#endif

/* Four events. */
static void steps(uint32_t count)
{
    static unsigned number;
    for (; count > 0; count--, number++) {
        tw_thread_switch(1 + number % 2);
        TW_ZONE("step");
        TW_LOG_INFO("step %u", number + 1);
        tw_drain();
    }
}

static void start(void)
{
    tw_thread_name(1, "odd"); /* before there is a box */
    tw_init(&setup);
    tw_thread_name(2, "even, with too long a name");
}

static void send(void)
{
    while (tw_black_box_send(&setup)) {
    }
}

static void wraps(void)
{
    start();
    steps(MANY);
}

static void ends_with_a_zero(void)
{
    wraps();
    TW_LOG_INFO("last %u", 0u);
}

static void barely_begins(void)
{
    TW_LOG_INFO("too early");
    start();
    steps(3);
}

static void reuses_a_thread(void)
{
    wraps();
    tw_thread_name(1, NULL);
    tw_thread_name(1, "heir");
    steps(2);
}

static void names_objects(void)
{
    start();
    tw__object_name(0x2000, "mailbox");
    tw__object_name(0x3000, "deleted");
    tw__object_name(0x3000, NULL);
    steps(MANY);
}

static void is_triggered(uint32_t events)
{
    wraps();
    TW_TRIGGER("overcurrent", events);
    tw_thread_name(3, "no event");
    steps(1);
    TW_TRIGGER("too late", TW_UNTIL_FULL);
    board_print("waiting_early", tw_black_box_is_waiting(&setup));
    steps(MANY);
    tw_thread_name(1, "renamed too late");
    board_print("waiting", tw_black_box_is_waiting(&setup));
    send();
}

static void freezes_at_once(void)
{
    is_triggered(0);
}

static void freezes_later(void)
{
    is_triggered(4 + 1 + 4 * 5 + 3);
}

static void freezes_when_full(void)
{
    is_triggered(TW_UNTIL_FULL);
}

static void filter(uint32_t microseconds)
{
    TW_ZONE_WITH_BUDGET("filter", 5000 * BOARD_TICKS_PER_US, 0);
    for (; microseconds > 0; microseconds -= 100) {
        board_work_us(100);
        tw_tick();
    }
}

static void overruns(void)
{
    wraps();
    filter(4000);
    filter(6000);
    steps(MANY);
}

static void sleeps(void)
{
    wraps();
    for (uint32_t pause = 300; pause < 100000; pause *= 3) {
        TW_LOG_INFO("at %u", (unsigned)board_now());
        for (uint32_t left = pause; left > 0; left -= 300) {
            board_work_us(300);
            tw_tick();
        }
    }
    TW_LOG_INFO("at %u", (unsigned)board_now());
}

static void forgets_to_tick(void)
{
    start();
    for (int i = 0; i < 10; i++) {
        TW_LOG_INFO("at %u", (unsigned)board_now());
        board_work_us(1000);
    }
}

static void is_controlled(void)
{
#if TW_CONTROL
    start();
    tw_irq_exit();
    steps(MANY);
    tw_stop();
    steps(2);
    tw_thread_name(1, NULL);
    tw_thread_name(4, "born while stopped");
    tw_start();
    tw_thread_switch(4);
    tw_set_level(TW_WARN);
    TW_LOG_INFO("filtered");
    TW_TRIGGER("stop and go", 2);
    tw_stop();
    steps(2);
    board_print("recording_while_stopped", tw_is_recording());
    tw_start();
    tw_thread_switch(4);
    TW_LOG_WARN("the last");
    tw_start();
    TW_LOG_WARN("after the end");
    board_print("recording_when_frozen", tw_is_recording());
#endif
}

static void floods(void)
{
    start();
    tw_thread_name(7, "urgent");
    uint32_t lane = 1;
    tw_thread_switch_in_lane(7, lane);
    TW_LOG_WARN("alarm");
    steps(MANY);
}

__attribute__((used)) static void on_fault(const uint32_t *frame)
{
    tw_irq_enter();
    TW_TRIGGER_FAULT(frame[6], frame[5], 0);
    AIRCR = AIRCR_RESET;
    for (;;) {
    }
}

__attribute__((naked)) static void hard_fault_handler(void)
{
    __asm__("mov r0, sp\nb %c0" : : "i"(on_fault));
}

__attribute__((noipa)) static void crash(void)
{
    __asm__ volatile("udf #0");
}

/* As at power-on, but with the marker that a brief loss of power may leave. */
static void fill_with_noise(void)
{
    struct tw__space space = tw__buffer_find(&setup);
    for (uint32_t i = 0; i < space.size / 4; i++) {
        space.start[i] = i == 0   ? TW_BOX_MARKER_0
                         : i == 1 ? TW_BOX_MARKER_1
                         : i == 2 ? space.size
                                  : i * 2654435761u;
    }
}

/* The first boot faults. The second resets with no warning, as a watchdog would. */
static void crashes(void)
{
    static void (*vectors[32])(void) __attribute__((aligned(128)));
    vectors[HARD_FAULT] = hard_fault_handler;
    VTOR = (uint32_t)vectors;
    if (BOOTS == 0) {
        fill_with_noise();
    }
    board_print("waiting", tw_black_box_is_waiting(&setup));
    tw_uart_write(&board_uart, (const uint8_t *)"boot\r\n", 6);
    send();
    if (++BOOTS == 3) {
        board_exit(0);
    }
    wraps();
    TW_ZONE("doomed");
    if (BOOTS == 1) {
        crash();
    }
    AIRCR = AIRCR_RESET;
    for (;;) {
    }
}

__attribute__((noipa)) static void breakpoint(void)
{
}

int main(void)
{
    static void (*const stories[])(void) = {
        wraps,           ends_with_a_zero, barely_begins,     reuses_a_thread,
        freezes_at_once, freezes_later,    freezes_when_full, overruns,
        sleeps,          forgets_to_tick,  is_controlled,     floods,
        crashes,         names_objects};
    stories[CHOICE]();
    breakpoint();
    dump();
    return 0;
}
