/* Reads the bits of a packet of events. */
#pragma once

#include "decode/service/run.h"

/* Add the records of the packet's payload to the run. False, and none is added, if it is not well-formed. */
bool tw_service_unpack(struct tw_service_run *run, const struct tw_lx_events *head, const uint8_t *rest,
                       size_t size);
