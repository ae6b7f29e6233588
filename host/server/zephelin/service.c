#include "server/zephelin/service.h"

#include <stdatomic.h>

#include "server/extension.h"
#include "server/zephelin/live.h"
#include "server/zephelin/mock.h"
#include "server/zephelin/transport.h"

struct tw_service {
    atomic_uint owners; /* the caller, and the server, whose threads may outlast the call that stops it */
    struct tw_server_extension extension;
    struct tw_engine *engine;

    uv_mutex_t log_lock;
    struct tw_log log; /* its `say` is NULL once the service is closed */

    struct tw_mock mock;
    struct tw_live live;
    struct tw_ctf_metadata *metadata;
    struct tw_build *build;
};

static void say(void *context, enum tw_level level, const char *text)
{
    struct tw_service *service = context;
    uv_mutex_lock(&service->log_lock);
    if (service->log.say != NULL) {
        service->log.say(service->log.context, level, text);
    }
    uv_mutex_unlock(&service->log_lock);
}

static void attach(void *context, struct mg_context *http)
{
    tw_transport_attach(http, ((struct tw_service *)context)->engine);
}

static struct tw_reply answer(void *context, struct mg_connection *connection, GHashTable *params)
{
    return tw_transport_answer(((struct tw_service *)context)->engine, connection, params);
}

static void release(void *context)
{
    struct tw_service *service = context;
    if (atomic_fetch_sub(&service->owners, 1) > 1) {
        return;
    }
    tw_engine_free(service->engine);
    g_clear_pointer(&service->live.history, tw_history_free);
    g_clear_pointer(&service->build, tw_build_close);
    g_clear_pointer(&service->metadata, tw_ctf_metadata_free);
    tw_recording_clear(&service->mock.recording);
    uv_mutex_destroy(&service->log_lock);
    g_free(service);
}

static void warn_if_not_zephelin(struct tw_service *service)
{
    for (uint32_t i = 0; i < tw_ctf_class_count(service->metadata); i++) {
        if (g_str_has_prefix(tw_ctf_class_at(service->metadata, i)->name, "zpl_")) {
            return;
        }
    }
    say(service, TW_LEVEL_WARN,
        "the metadata has none of Zephelin's events, so they would be lost; name Zephyr's metadata and "
        "Zephelin's zpl/metadata with --metadata");
}

static bool open_live(struct tw_service *service, const struct tw_service_setup *setup, struct tw_error *err)
{
    service->engine = tw_engine_new(setup->heartbeat, tw_live_converse, &service->live);
    service->live =
        (struct tw_live){NULL, service->engine, {service, say}, setup->ingest_port, setup->bt_port};
    service->metadata = tw_ctf_metadata_find(&setup->options, NULL, err);
    if (service->metadata != NULL) {
        warn_if_not_zephelin(service);
        service->build = tw_build_open(setup->options.models, setup->options.build_dir, setup->elf_path, err);
    }
    if (service->build != NULL) {
        service->live.history =
            tw_history_new(service->metadata, service->build, setup->spool_folder, service->live.log, err);
    }
    return service->live.history != NULL;
}

static bool open_mock(struct tw_service *service, const struct tw_service_setup *setup, struct tw_error *err)
{
    service->engine = tw_engine_new(setup->heartbeat, tw_mock_converse, &service->mock);
    service->mock.speed = setup->mock_speed;
    return tw_recording_load(&service->mock.recording, setup->mock_file, err);
}

struct tw_service *tw_service_new(const struct tw_service_setup *setup, struct tw_error *err)
{
    struct tw_service *service = g_new0(struct tw_service, 1);
    atomic_init(&service->owners, 1);
    uv_mutex_init(&service->log_lock);
    service->log = setup->log;
    service->extension = (struct tw_server_extension){
        .context = service,
        .path = TW_TRANSPORT_PATH,
        .origin_prefix = "vscode-webview://", /* no web page has this scheme */
        .attach = attach,
        .answer = answer,
        .release = release,
    };
    if (!(setup->mock ? open_mock : open_live)(service, setup, err)) {
        release(service);
        return NULL;
    }
    return service;
}

const struct tw_server_extension *tw_service_extension(struct tw_service *service)
{
    atomic_fetch_add(&service->owners, 1);
    return &service->extension;
}

bool tw_service_feed(struct tw_service *service, const uint8_t *bytes, size_t size, struct tw_error *err)
{
    bool ok = tw_history_feed(service->live.history, bytes, size, err);
    tw_engine_wake(service->engine);
    return ok;
}

void tw_service_close(struct tw_service *service)
{
    uv_mutex_lock(&service->log_lock);
    service->log.say = NULL;
    uv_mutex_unlock(&service->log_lock);
    tw_engine_close(service->engine);
    release(service);
}
