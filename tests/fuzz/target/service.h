/* The Linux recorder's server, with nothing behind it. */
#pragma once

#include <stdbool.h>

#define SERVICE_TOKEN "secret"
#define SERVICE_GUESTS 2

/* Forget all, and take these sockets, which the service closes. */
void service_start(const int guests[SERVICE_GUESTS], int datagrams);
void service_stop(void);

/* Let it read all that has come. */
void service_work(void);

/* Whether a guest has set the filter or begun a recording. */
bool service_has_obeyed(void);
