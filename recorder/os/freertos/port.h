/* What the files of the FreeRTOS port share. */
#ifndef TRACEWIRE_FREERTOS_PORT_H
#define TRACEWIRE_FREERTOS_PORT_H

#include "FreeRTOS.h"
#include "task.h"

#ifndef TRACEWIRE_FREERTOS_H
#error "Tracewire: include <tracewire/freertos.h> at the end of FreeRTOSConfig.h"
#endif

#if TW_ENABLED
#include "../../src/control.h"

#if defined(configNUMBER_OF_CORES) && configNUMBER_OF_CORES != TW_CORES
#error "Tracewire: TW_CORES must be configNUMBER_OF_CORES"
#endif

/* Start the recorder, unless it runs. */
void tw__freertos_start(void);

/* Create the control task, unless that has been done. */
void tw__freertos_start_task(void);

void tw__freertos_name_task(const void *task, const char *name);

/* These are called in a critical section, or with the scheduler suspended. */
void tw__roster_add(void *task, uint32_t stack_bytes);
void tw__roster_remove(const void *task);
void tw__roster_measure_heap(uint32_t just_allocated);

#endif
#endif
