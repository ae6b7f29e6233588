#include "server/opened.h"

#include <string.h>
#include <uv.h>

enum {
    MAX_TRACES = 8
};

/* Counted by references: a request may still hold one whose trace has been closed, and is then refused. */
struct entry {
    char *id;
    struct tw_hub *hub;
    struct tw_trace *trace;
};

struct tw_opened {
    uv_mutex_t lock;
    GQueue entries; /* the last one used is first */
    bool closed;
};

static void clear_entry(void *memory)
{
    struct entry *entry = memory;
    tw_hub_free(entry->hub);
    g_free(entry->id);
}

static void close_entry(void *memory)
{
    struct entry *entry = memory;
    tw_hub_close(entry->hub);
    tw_trace_close(entry->trace);
    g_atomic_rc_box_release_full(entry, clear_entry);
}

struct tw_opened *tw_opened_new(void)
{
    struct tw_opened *opened = g_new0(struct tw_opened, 1);
    if (uv_mutex_init(&opened->lock) != 0) {
        g_error("no memory for the server's locks");
    }
    return opened;
}

void tw_opened_close(struct tw_opened *opened)
{
    uv_mutex_lock(&opened->lock);
    GQueue entries = opened->entries;
    g_queue_init(&opened->entries);
    opened->closed = true;
    uv_mutex_unlock(&opened->lock);
    g_queue_clear_full(&entries, close_entry);
}

void tw_opened_free(struct tw_opened *opened)
{
    uv_mutex_destroy(&opened->lock);
    g_free(opened);
}

char *tw_opened_add(struct tw_opened *opened, struct tw_trace *trace, const char *title)
{
    /* A link that was kept from an earlier server must not lead to another trace. */
    char *id = g_strdup_printf("%08x%08x", g_random_int(), g_random_int());
    struct entry *entry = g_atomic_rc_box_new(struct entry);
    *entry = (struct entry){g_strdup(id),
                            tw_hub_new(&(struct tw_server_setup){.trace = trace, .title = title}), trace};

    uv_mutex_lock(&opened->lock);
    g_queue_push_head(&opened->entries, entry);
    bool is_full = opened->closed || opened->entries.length > MAX_TRACES;
    struct entry *leaving = is_full ? g_queue_pop_tail(&opened->entries) : NULL;
    uv_mutex_unlock(&opened->lock);
    if (leaving != NULL) {
        close_entry(leaving);
    }
    return id;
}

static int has_other_id(const void *entry, const void *id)
{
    return strcmp(((const struct entry *)entry)->id, id);
}

struct tw_reply tw_opened_answer(struct tw_opened *opened, const char *id, const char *method,
                                 const char *path, GHashTable *params, struct tw_download *download)
{
    uv_mutex_lock(&opened->lock);
    GList *link = g_queue_find_custom(&opened->entries, id, has_other_id);
    struct entry *entry = link != NULL ? g_atomic_rc_box_acquire(link->data) : NULL;
    if (link != NULL) {
        g_queue_unlink(&opened->entries, link);
        g_queue_push_head_link(&opened->entries, link);
    }
    uv_mutex_unlock(&opened->lock);
    if (entry == NULL) {
        return tw_api_error(404, "that trace is not open; the server keeps the last %d, until it stops",
                            MAX_TRACES);
    }
    struct tw_reply reply = tw_api_answer(entry->hub, method, path, params, download);
    g_atomic_rc_box_release_full(entry, clear_entry);
    return reply;
}
