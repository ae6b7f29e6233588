/* Short forms of TW_KERNEL_CODE, for the hooks of the RTOS ports. */
#ifndef TRACEWIRE_INTERNAL_KERNEL_CODES_H
#define TRACEWIRE_INTERNAL_KERNEL_CODES_H

#include "../kernel_events.h"

#define TW__CODE TW_KERNEL_CODE
#define TW__DONE_IF(succeeded, class_, operation) \
    TW__DONE_IF_OF(succeeded, TW_CLASS_##class_, TW_CALL_##operation)
#define TW__DONE_IF_OF(succeeded, class_, operation)                     \
    ((succeeded) ? TW_KERNEL_CODE_OF(class_, operation, TW_OUTCOME_DONE) \
                 : TW_KERNEL_CODE_OF(class_, operation, TW_OUTCOME_FAILED))

#endif
