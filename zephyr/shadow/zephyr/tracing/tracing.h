/* Stands in front of Zephyr's header of this name, which leaves every hook empty. That one includes itself by
 * way of kernel.h, so the guard also keeps the hooks until its end. */
#ifndef TRACEWIRE_SHADOW_TRACING_H
#define TRACEWIRE_SHADOW_TRACING_H

#include_next <zephyr/tracing/tracing.h>

#include <tracewire/internal/zephyr_hooks.h>

#endif
