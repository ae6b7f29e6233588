/* The names that a Cortex-M's vector table gives to its interrupts. */
#pragma once

#include "symbols/code.h"

/* Where the handler of external interrupt `irq` is defined. Its name is NULL unless the table is found, and
 * the handler serves no other interrupt. Zephyr's table of handlers behind its dispatcher is read too. */
struct tw_code_place tw_vectors_handler(struct tw_code *code, uint32_t irq);
