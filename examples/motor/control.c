/* The control interrupt. It has a fault to find: now and then it takes longer than its period. */
#include <inttypes.h>
#include <tracewire/tracewire.h>

#include "board.h"
#include "motor.h"

#define SUPPLY_MV 24000
#define PLOT_EVERY 8

struct pi {
    int32_t kp, ki; /* in 256ths */
    int32_t integral;
};

static struct pi speed_pi = {.kp = 4000, .ki = 30};
static struct pi current_pi = {.kp = 300, .ki = 60};
static uint32_t derates_done;

void control_start(void)
{
    TW_IRQ_NAME(BOARD_TIMER0_IRQ, "control");
    BOARD_TIMER0->reload = CONTROL_PERIOD_US * BOARD_TICKS_PER_US - 1;
    BOARD_TIMER0->control = BOARD_TIMER_RUN_WITH_IRQ;
    board_enable_irq(BOARD_TIMER0_IRQ, 0x80);
}

static int32_t clamp(int32_t value, int32_t limit)
{
    return value > limit ? limit : value < -limit ? -limit : value;
}

static int32_t regulate(struct pi *pi, int32_t error, int32_t limit)
{
    pi->integral = clamp(pi->integral + error * pi->ki, limit * 256);
    return clamp((error * pi->kp + pi->integral) / 256, limit);
}

static int32_t sample_current(void)
{
    TW_ZONE("sample_current");
    board_work_us(25);
    return model_current_ma();
}

static void rebuild_gain_table(int32_t limit_ma)
{
    TW_ZONE("rebuild_gain_table", limit_ma);
    board_work_us(450);
}

static int32_t field_oriented_control(int32_t current_ma)
{
    TW_ZONE("field_oriented_control");
    if (derates_done != drive.derate_requests) {
        derates_done = drive.derate_requests;
        rebuild_gain_table(drive.current_limit_ma);
    }
    board_work_us(20);
    int32_t wanted_ma = regulate(&speed_pi, drive.target_rpm - drive.speed_rpm, drive.current_limit_ma);

    TW_ZONE("current_loop");
    board_work_us(45);
    return regulate(&current_pi, wanted_ma - current_ma, SUPPLY_MV);
}

static void update_pwm(int32_t millivolts)
{
    TW_ZONE("update_pwm");
    board_work_us(15);
    model_step(millivolts);
}

void timer0_handler(void)
{
    TW_IRQ();
    uint32_t start = board_now();
    BOARD_TIMER0->clear = 1;
    if (++drive.cycles == MOTOR_RUN_MS * 1000 / CONTROL_PERIOD_US) {
        BOARD_TIMER0->control = 0;
    }

    int32_t current_ma = sample_current();
    update_pwm(field_oriented_control(current_ma));
    if (drive.cycles % PLOT_EVERY == 0) {
        TW_COUNTER("current (mA)", current_ma);
    }

    uint32_t took_us = (board_now() - start) / BOARD_TICKS_PER_US;
    if (took_us > CONTROL_PERIOD_US) {
        TW_LOG_ERROR("deadline missed in cycle %" PRIu32 ": %" PRIu32 " us", drive.cycles, took_us);
    }
}
