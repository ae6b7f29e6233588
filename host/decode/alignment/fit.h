/* What round trips say of a device's clock. Each shows that one reading was taken between a question and its
 * answer. If the rate is steady, they bound the drift and the offset, however unequal the two ways are. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define TW_FIT_TRIPS 96

struct tw_trip {
    int64_t device_ns;
    int64_t sent_ns, received_ns; /* by the host's clock */
};

/* Zero-initialise, and set `max_drift`. */
struct tw_fit {
    double max_drift;                   /* what is assumed until trips tell better, as a fraction */
    struct tw_trip trips[TW_FIT_TRIPS]; /* the latest, oldest first */
    unsigned count;
    double low, high; /* the host's nanoseconds to one of the device, less 1 */
};

struct tw_estimate {
    int64_t host_ns;
    uint64_t error_ns;
};

/* False, and nothing changes, if no steady rate fits this trip and the others. One alone always fits. */
bool tw_fit_add(struct tw_fit *fit, struct tw_trip trip);

/* These two need a trip. */
struct tw_estimate tw_fit_host_time(const struct tw_fit *fit, int64_t device_ns);
int64_t tw_fit_device_time(const struct tw_fit *fit, int64_t host_ns);
