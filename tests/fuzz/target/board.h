/* The recorder's control, with nothing behind it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Returns how many commands had an effect. */
unsigned board_receive(const uint8_t *bytes, size_t size);

bool board_watches_what_it_may_not(void);
