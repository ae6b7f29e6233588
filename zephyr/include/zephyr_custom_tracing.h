/* For CONFIG_TRACING_CUSTOM, in the versions that give an empty default to each hook that this leaves out. */
#include <tracewire/internal/zephyr_hooks.h>
