/* The names of an RTOS's objects in static memory, as the source spells them: `forks[3]`, `motor.lock`. */
#pragma once

#include "symbols/code.h"

struct tw_kernel_objects;

/* Reads every variable of the DWARF, if there is any. The code must outlive the result. */
struct tw_kernel_objects *tw_kernel_objects_load(struct tw_code *code);
void tw_kernel_objects_free(struct tw_kernel_objects *objects);

/* The outermost object of Zephyr's or FreeRTOS's that begins at `address`, or else a symbol there. NULL if
 * there is neither, as in a heap or on a stack. It is valid UTF-8, and lasts until the next call. */
const char *tw_kernel_objects_name(struct tw_kernel_objects *objects, uint64_t address);
