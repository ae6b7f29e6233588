/* What the sensors would read: a winding with resistance and back-EMF, a rotor with inertia and drag. */
#include "motor.h"

static volatile int32_t current_ma;
static volatile int32_t speed_millirpm;
static volatile int32_t heat; /* millionths of a degree above the room */
static uint32_t noise = 1;

void model_step(int32_t millivolts)
{
    int32_t back_emf = speed_millirpm / 200;
    current_ma += (millivolts - back_emf - current_ma) / 4;
    speed_millirpm += current_ma * 2 - speed_millirpm / 1000;
    heat += current_ma * current_ma / 1000 - heat / 4000;
}

int32_t model_current_ma(void)
{
    noise = noise * 1664525u + 1013904223u;
    return current_ma + (int32_t)(noise >> 25) - 64;
}

int32_t model_speed_rpm(void)
{
    return speed_millirpm / 1000;
}

float model_temperature(void)
{
    return 24.0f + (float)heat / 1e6f;
}
