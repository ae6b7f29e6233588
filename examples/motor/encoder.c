/* The position sensor: its interrupt says that a sample is ready to be read over SPI. */
#include <tracewire/tracewire.h>

#include "board.h"
#include "motor.h"

void encoder_start(void)
{
    TW_IRQ_NAME(BOARD_TIMER1_IRQ, "encoder");
    BOARD_TIMER1->reload = ENCODER_PERIOD_US * BOARD_TICKS_PER_US - 1;
    BOARD_TIMER1->control = BOARD_TIMER_RUN_WITH_IRQ;
    board_enable_irq(BOARD_TIMER1_IRQ, 0x40);
}

void timer1_handler(void)
{
    TW_IRQ();
    BOARD_TIMER1->clear = 1;
    if (++drive.encoder_samples == MOTOR_RUN_MS * 1000 / ENCODER_PERIOD_US) {
        BOARD_TIMER1->control = 0;
    }

    TW_ZONE("read_angle");
    board_work_us(30);
    drive.speed_rpm = model_speed_rpm();
}
