/* Zephelin's protocol, live or from a recording, as an extension of the server. */
#pragma once

#include "decode/decoder.h"
#include "server/server.h"
#include "server/zephelin/log.h"
#include "server/zephelin/peer.h"

struct tw_service;

struct tw_service_setup {
    struct tw_heartbeat heartbeat;
    struct tw_log log; /* not called after tw_service_close */

    bool mock;
    const char *mock_file; /* NULL plays no events */
    double mock_speed;

    /* For a live trace. */
    struct tw_input_options options;
    const char *elf_path;
    const char *spool_folder;
    int ingest_port, bt_port;
};

struct tw_service *tw_service_new(const struct tw_service_setup *setup, struct tw_error *err);

/* For exactly one call of tw_server_start. */
const struct tw_server_extension *tw_service_extension(struct tw_service *service);

/* Bytes from the target, as tw_history_feed takes them. Only for a live trace. */
TW_MUST_CHECK bool tw_service_feed(struct tw_service *service, const uint8_t *bytes, size_t size,
                                   struct tw_error *err);

/* Send the viewers away, without waiting for them. The service is freed once the server has stopped too. */
void tw_service_close(struct tw_service *service);
