#pragma once

#include "base/staged.h"

/* Have a signal that ends the program discard this output, in place of any earlier one; NULL for none. */
void tw_guard_staged(const struct tw_staged *staged);
