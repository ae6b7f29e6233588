/* For CONFIG_TRACING_FORMAT_HEADER, from Zephyr 4.5. The defaults come first, as the hooks replace them. */
#include <zephyr/tracing/tracing_default_hooks.h>
#include <zephyr/tracing/tracing_hooks.h>

#include <tracewire/internal/zephyr_hooks.h>
