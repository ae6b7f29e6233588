/* A motor controller with a fault to find. The control loop reads its sensor over an SPI bus that it shares
 * with a flash chip, and the logger keeps the bus locked while a sector is erased. */
#include <math.h>

#include "decode/simulated/product.h"

#define CONTROL_PERIOD_US 2000
#define TURNS_PER_SAMPLE 10
#define TURNS_PER_PAGE 50
#define PAGES_PER_SECTOR 32
#define FIRST_ERASE 12 /* at this page, so that a new viewer need not wait long */

enum {
    TICK,
    BUS,
    SAMPLES,
    PAGE_FULL,
    COMMANDS
};

static const struct tw_sim_object objects[] = {
    [TICK] = {"tick", TW_CLASS_SEMAPHORE, 8},     [BUS] = {"SPI bus", TW_CLASS_MUTEX, 1},
    [SAMPLES] = {"samples", TW_CLASS_QUEUE, 8},   [PAGE_FULL] = {"page full", TW_CLASS_SEMAPHORE, 4},
    [COMMANDS] = {"commands", TW_CLASS_QUEUE, 4},
};

static void add(struct tw_sim_job *job, struct tw_sim_step step)
{
    g_array_append_val(job->steps, step);
}

#define STEP(kind, ...) add(job, (struct tw_sim_step){.action = TW_SIM_##kind, __VA_ARGS__})

static void zone(struct tw_sim_job *job, const char *name, double us)
{
    STEP(BEGIN, name);
    STEP(WORK, .value = us);
    STEP(END);
}

static void pwm_timer(struct tw_sim_job *job)
{
    zone(job, "current loop", 45);
    if (job->number % 2 == 0) {
        STEP(PUT, .object = &objects[TICK]);
    }
}

static void encoder(struct tw_sim_job *job)
{
    STEP(WORK, .value = 9);
}

static void uart(struct tw_sim_job *job)
{
    STEP(WORK, .value = 14);
    STEP(PUT, .object = &objects[COMMANDS]);
}

/* A PI controller, and the motor's answer to it over one period. */
static void regulate(struct tw_sim_state *motor)
{
    double error = motor->target_rpm - motor->speed_rpm + g_rand_double_range(motor->random, -8, 8);
    double wanted_a = error * 0.012 + motor->integral;
    motor->current_a = CLAMP(wanted_a, -12, 12);
    motor->integral += fabs(wanted_a) < 12 ? error * 0.0003 : 0;
    motor->speed_rpm += motor->current_a * 1.6 - motor->speed_rpm * 0.002;
    motor->temperature_c += (30 + motor->current_a * motor->current_a - motor->temperature_c) * 0.002;
}

static void motor(struct tw_sim_job *job)
{
    regulate(job->state);
    STEP(FRAME, "control loop");
    STEP(BEGIN, "control");
    STEP(BEGIN, "read sensor");
    STEP(GET, .object = &objects[BUS]);
    zone(job, "SPI transfer", 70);
    STEP(PUT, .object = &objects[BUS]);
    STEP(END);
    zone(job, "observer", 190);
    zone(job, "PI", 110);
    zone(job, "set PWM", 25);
    STEP(END);
    STEP(DEADLINE, "deadline missed: control took %.0f us", CONTROL_PERIOD_US, .level = TW_LEVEL_ERROR);
    STEP(COUNT, "speed (rpm)", job->state->speed_rpm);
    STEP(COUNT, "current (A)", job->state->current_a);
    if (job->number % TURNS_PER_SAMPLE == 1) {
        STEP(PUT, .object = &objects[SAMPLES]);
    }
    if (job->number % TURNS_PER_PAGE == 0) {
        STEP(PUT, .object = &objects[PAGE_FULL]);
    }
}

static void shell(struct tw_sim_job *job)
{
    job->state->target_rpm = 100.0 * g_rand_int_range(job->state->random, 8, 32);
    zone(job, "parse command", 160);
    STEP(LOG, "target speed set to %.0f rpm", job->state->target_rpm, .level = TW_LEVEL_INFO);
    STEP(COUNT, "target (rpm)", job->state->target_rpm);
}

static void telemetry(struct tw_sim_job *job)
{
    STEP(BEGIN, "report");
    zone(job, "encode", 900);
    zone(job, "send", 1300);
    STEP(END);
    STEP(COUNT, "winding (C)", job->state->temperature_c);
    if (job->number % 100 == 0) {
        STEP(LOG, "winding at %.1f C", job->state->temperature_c, .level = TW_LEVEL_DEBUG);
    }
}

static void logger(struct tw_sim_job *job)
{
    STEP(BEGIN, "save log");
    zone(job, "compress", 350);
    STEP(GET, .object = &objects[BUS]);
    if (job->number % PAGES_PER_SECTOR == FIRST_ERASE) {
        STEP(LOG, "erasing sector %.0f", floor((double)job->number / PAGES_PER_SECTOR),
             .level = TW_LEVEL_WARN);
        zone(job, "erase sector", 3600);
    }
    zone(job, "write page", 280);
    STEP(PUT, .object = &objects[BUS]);
    STEP(END);
}

static const struct tw_sim_task tasks[] = {
    {"encoder", 3, .plan = encoder, .period_us = 730},
    {"PWM timer", 2, .plan = pwm_timer, .period_us = CONTROL_PERIOD_US / 2},
    {"UART", 1, .plan = uart, .period_us = 701300},
    {"motor", 4, .plan = motor, .waits_for = &objects[TICK]},
    {"shell", 3, .plan = shell, .waits_for = &objects[COMMANDS]},
    {"telemetry", 2, .plan = telemetry, .waits_for = &objects[SAMPLES]},
    {"logger", 1, .plan = logger, .waits_for = &objects[PAGE_FULL]},
    {.name = "idle"},
};

const struct tw_sim_product tw_sim_motor = {"simulated motor controller", tasks, G_N_ELEMENTS(tasks), objects,
                                            G_N_ELEMENTS(objects)};
