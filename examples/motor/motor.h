/* A speed controller for a brushless motor.
 *
 * The control interrupt runs the current loop at 2 kHz and must end within its period. The encoder's
 * interrupt has the higher priority and often lands inside it. The main loop runs two tasks at 100 Hz.
 * The motor is a model, and board_work_us() stands for the work that real hardware would need. */
#ifndef MOTOR_H
#define MOTOR_H

#include <stdint.h>

#define CONTROL_PERIOD_US 500
#define ENCODER_PERIOD_US 1370
#define CYCLES_PER_TURN 20 /* of the main loop */

/* Stop after this long and leave QEMU; 0 runs for ever. */
#ifndef MOTOR_RUN_MS
#define MOTOR_RUN_MS 0
#endif

struct drive {
    volatile uint32_t cycles; /* of the control interrupt */
    volatile uint32_t encoder_samples;
    volatile int32_t target_rpm;
    volatile int32_t speed_rpm;
    volatile int32_t current_limit_ma;
    volatile uint32_t derate_requests;
};
extern struct drive drive;

void control_start(void);
void encoder_start(void);

/* The motor. One step is a control period. */
void model_step(int32_t millivolts);
int32_t model_current_ma(void);
int32_t model_speed_rpm(void);
float model_temperature(void);

#endif
