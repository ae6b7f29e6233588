/* What a tracer gives the workloads, so that each is measured by the same code. The tracer's own header,
 * which TRACER names, defines ZONE_BEGIN(number), ZONE_END() and LOG2(a, b). */
#ifndef TRACER_H
#define TRACER_H

#include <stddef.h>
#include <stdint.h>

void tracer_start(void);

/* What the tracer needs done from time to time, besides sending. */
void tracer_tick(void);

/* Pass everything recorded so far to workload_send(). */
void tracer_flush(void);

size_t workload_send(void *unused, const uint8_t *bytes, size_t size);

#include TRACER

#endif
