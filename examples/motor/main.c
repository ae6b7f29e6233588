/* Start-up and the main loop, which runs two tasks to completion and drains the trace when it is idle. */
#include <inttypes.h>
#include <tracewire/uart.h>

#include "board.h"
#include "motor.h"

#define TURNS_PER_STEP 60
#define TURNS_PER_DERATE 130
#define TURNS_PER_REPORT 25
#define FULL_CURRENT_MA 6000

enum task {
    IDLE,
    SUPERVISOR,
    TELEMETRY
};

struct drive drive = {.current_limit_ma = FULL_CURRENT_MA};

static const struct {
    const char *name;
    int32_t rpm;
} profile[] = {{"spin up", 1800}, {"cruise", 3000}, {"slow", 900}, {"sprint", 3600}, {"park", 0}};

static void follow_profile(uint32_t turn)
{
    TW_ZONE("follow_profile");
    board_work_us(260);
    if (turn % TURNS_PER_STEP == 0) {
        uint32_t step = turn / TURNS_PER_STEP % (sizeof profile / sizeof profile[0]);
        drive.target_rpm = profile[step].rpm;
        TW_LOG_INFO("%s: target %" PRId32 " rpm", profile[step].name, profile[step].rpm);
    }
    TW_COUNTER("speed (rpm)", drive.speed_rpm);
}

static void check_temperature(uint32_t turn)
{
    TW_ZONE("check_temperature");
    board_work_us(420);
    float celsius = model_temperature();
    TW_COUNTER("winding (°C)", celsius);
    if (turn % TURNS_PER_DERATE == TURNS_PER_DERATE - 1) {
        drive.current_limit_ma = FULL_CURRENT_MA - (int32_t)(celsius * 20.0f);
        drive.derate_requests++;
        TW_LOG_WARN("winding at %.1f °C: limit now %" PRId32 " mA", celsius, drive.current_limit_ma);
    }
}

static void supervise(uint32_t turn)
{
    TW_ZONE("supervise");
    follow_profile(turn);
    check_temperature(turn);
}

static void send_telemetry(uint32_t turn)
{
    TW_ZONE("send_telemetry");
    uint32_t bytes = turn % TURNS_PER_REPORT == 0 ? 64 : 16;

    TW_ZONE_BEGIN("encode_status");
    board_work_us(bytes * 15);
    TW_ZONE_END_WITH(bytes);

    TW_ZONE("can_transmit", bytes);
    board_work_us(bytes * 30);
    if (turn % TURNS_PER_REPORT == 0) {
        unsigned long long uptime_us = (unsigned long long)turn * CYCLES_PER_TURN * CONTROL_PERIOD_US;
        TW_LOG_DEBUG("status report at %llu us", uptime_us);
    }
}

/* A real controller would sleep with WFI, but QEMU's timers then lose periods. */
static void idle_until(uint32_t cycle)
{
    for (uint32_t now = drive.cycles; (int32_t)(now - cycle) < 0; now = drive.cycles) {
        if (!tw_drain()) {
            while (drive.cycles == now) {
            }
        }
    }
}

int main(void)
{
    tw_init(&(struct tw_setup){.clock_hz = BOARD_CLOCK_HZ, .write = tw_uart_write, .context = &board_uart});
    tw_thread_name(IDLE, "idle");
    tw_thread_name(SUPERVISOR, "supervisor");
    tw_thread_name(TELEMETRY, "telemetry");
    TW_LOG_INFO("motor controller up, control loop at %d Hz", 1000000 / CONTROL_PERIOD_US);
    control_start();
    encoder_start();

    const uint32_t turns = MOTOR_RUN_MS * 1000 / CONTROL_PERIOD_US / CYCLES_PER_TURN;
    for (uint32_t turn = 0; turns == 0 || turn != turns; turn++) {
        idle_until(turn * CYCLES_PER_TURN);
        TW_FRAME_MARK("main loop");
        tw_thread_switch(SUPERVISOR);
        supervise(turn);
        tw_thread_switch(TELEMETRY);
        send_telemetry(turn);
        tw_thread_switch(IDLE);
    }

    while (BOARD_TIMER0->control != 0 || BOARD_TIMER1->control != 0) {
        tw_drain();
    }
    while (tw_flush()) {
    }
    return 0;
}
