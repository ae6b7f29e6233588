/* A transport for a stimulus port of the ITM, whose bytes leave by the SWO pin. It never waits, and has no
 * way back. The debugger or your own code sets up the pin and its rate, and enables the ITM and the port. */
#ifndef TRACEWIRE_ITM_H
#define TRACEWIRE_ITM_H

#include "tracewire.h"

#ifndef TW_ITM_ADDRESS
#define TW_ITM_ADDRESS 0xe0000000u
#endif

#ifdef __cplusplus
extern "C" {
#endif

struct tw_itm {
    uint32_t port; /* 0 to 31. The host reads port 1 by default, since 0 is the console by custom */
};

#if TW_ENABLED
/* A tw_write_function whose context is a `struct tw_itm`. It takes nothing while the port is disabled. */
size_t tw_itm_write(void *itm, const uint8_t *bytes, size_t size);
#else
#define tw_itm_write NULL
#endif

#ifdef __cplusplus
}
#endif

#endif
