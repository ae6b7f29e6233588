/* The port for the CPU that is being compiled for. */
#ifndef TRACEWIRE_ARCH_SELECT_H
#define TRACEWIRE_ARCH_SELECT_H

#include "cortex-m/arch.h"

#endif
