#include "server/zephelin/engine.h"

#include <pthread.h>
#include <string.h>

struct tw_engine {
    struct tw_heartbeat heartbeat;
    tw_converse *converse;
    void *context;

    uv_mutex_t lock; /* taken before a peer's */
    uv_cond_t ended;
    GPtrArray *peers; /* those whose thread runs */
    bool closed;
};

struct conversation {
    struct tw_engine *engine;
    struct tw_peer *peer;
};

struct tw_engine *tw_engine_new(struct tw_heartbeat heartbeat, tw_converse *converse, void *context)
{
    struct tw_engine *engine = g_new(struct tw_engine, 1);
    *engine = (struct tw_engine){heartbeat, converse, context, .peers = g_ptr_array_new()};
    uv_mutex_init(&engine->lock);
    uv_cond_init(&engine->ended);
    return engine;
}

void tw_engine_close(struct tw_engine *engine)
{
    uv_mutex_lock(&engine->lock);
    engine->closed = true;
    for (guint i = 0; i < engine->peers->len; i++) {
        tw_peer_close(engine->peers->pdata[i]);
    }
    uv_mutex_unlock(&engine->lock);
}

void tw_engine_free(struct tw_engine *engine)
{
    tw_engine_close(engine);
    uv_mutex_lock(&engine->lock);
    while (engine->peers->len > 0) {
        uv_cond_wait(&engine->ended, &engine->lock);
    }
    uv_mutex_unlock(&engine->lock);
    g_ptr_array_unref(engine->peers);
    uv_cond_destroy(&engine->ended);
    uv_mutex_destroy(&engine->lock);
    g_free(engine);
}

static void *run_conversation(void *context)
{
    g_autofree struct conversation *conversation = context;
    struct tw_engine *engine = conversation->engine;
    engine->converse(engine->context, conversation->peer);
    tw_peer_hang_up(conversation->peer);

    uv_mutex_lock(&engine->lock);
    g_ptr_array_remove_fast(engine->peers, conversation->peer);
    tw_peer_unref(conversation->peer);
    uv_cond_signal(&engine->ended);
    uv_mutex_unlock(&engine->lock);
    return NULL;
}

static bool has_room(const struct tw_engine *engine)
{
    return !engine->closed && engine->peers->len < TW_ENGINE_MAX_PEERS;
}

struct tw_peer *tw_engine_open(struct tw_engine *engine, bool polling)
{
    uv_mutex_lock(&engine->lock);
    struct tw_peer *peer = has_room(engine) ? tw_peer_new(engine->heartbeat, polling) : NULL;
    if (peer != NULL) {
        struct conversation *conversation = g_new(struct conversation, 1);
        *conversation = (struct conversation){engine, peer};
        pthread_t thread;
        if (pthread_create(&thread, NULL, run_conversation, conversation) == 0) {
            pthread_detach(thread);
            g_ptr_array_add(engine->peers, tw_peer_ref(peer));
        } else {
            g_free(conversation);
            g_clear_pointer(&peer, tw_peer_unref);
        }
    }
    uv_mutex_unlock(&engine->lock);
    return peer;
}

struct tw_peer *tw_engine_find(struct tw_engine *engine, const char *id)
{
    struct tw_peer *found = NULL;
    uv_mutex_lock(&engine->lock);
    for (guint i = 0; found == NULL && i < engine->peers->len; i++) {
        if (strcmp(id, tw_peer_id(engine->peers->pdata[i])) == 0) {
            found = tw_peer_ref(engine->peers->pdata[i]);
        }
    }
    uv_mutex_unlock(&engine->lock);
    return found;
}

bool tw_engine_has_room(struct tw_engine *engine)
{
    uv_mutex_lock(&engine->lock);
    bool room = has_room(engine);
    uv_mutex_unlock(&engine->lock);
    return room;
}

void tw_engine_wake(struct tw_engine *engine)
{
    uv_mutex_lock(&engine->lock);
    for (guint i = 0; i < engine->peers->len; i++) {
        tw_peer_wake(engine->peers->pdata[i]);
    }
    uv_mutex_unlock(&engine->lock);
}
