#ifndef TIMER_H
#define TIMER_H

#include "board.h"

#define SYSTICK_CONTROL BOARD_REGISTER(0xe000e010u)
#define SYSTICK_RELOAD BOARD_REGISTER(0xe000e014u)
#define SYSTICK_VALUE BOARD_REGISTER(0xe000e018u)

/* As an RTOS does when its scheduler starts. */
static inline void start_ticking(uint32_t period)
{
    SYSTICK_CONTROL = 0;
    SYSTICK_VALUE = 0;
    SYSTICK_RELOAD = period - 1;
    SYSTICK_CONTROL = 7;
}

#endif
