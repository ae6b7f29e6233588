#include "export/zephelin/threads.h"

#include "export/json_text.h"

#define MAX_NAME_SIZE 256

struct thread {
    int64_t tid;
    char *name;
    size_t size;
    bool told;
};

struct tw_tef_threads {
    GPtrArray *in_order;
    GHashTable *by_tid;
    size_t untold;
};

static void free_thread(void *thread)
{
    g_free(((struct thread *)thread)->name);
    g_free(thread);
}

struct tw_tef_threads *tw__tef_threads_new(void)
{
    struct tw_tef_threads *threads = g_new0(struct tw_tef_threads, 1);
    threads->in_order = g_ptr_array_new_with_free_func(free_thread);
    threads->by_tid = g_hash_table_new(g_int64_hash, g_int64_equal);
    return threads;
}

void tw__tef_threads_free(struct tw_tef_threads *threads)
{
    g_hash_table_unref(threads->by_tid);
    g_ptr_array_unref(threads->in_order);
    g_free(threads);
}

void tw__tef_threads_name(struct tw_tef_threads *threads, int64_t tid, const char *name, size_t size,
                          bool replace)
{
    size = MIN(size, MAX_NAME_SIZE);
    struct thread *thread = g_hash_table_lookup(threads->by_tid, &tid);
    if (thread != NULL ? !replace || (thread->size == size && memcmp(thread->name, name, size) == 0)
                       : threads->in_order->len == TW_TEF_MAX_THREADS) {
        return;
    }
    if (thread == NULL) {
        thread = g_new(struct thread, 1);
        *thread = (struct thread){.tid = tid, .told = true};
        g_ptr_array_add(threads->in_order, thread);
        g_hash_table_add(threads->by_tid, thread);
    }
    threads->untold += thread->told;
    g_free(thread->name);
    *thread = (struct thread){tid, g_strndup(name, size), size, false};
}

size_t tw__tef_threads_write(struct tw_tef_threads *threads, bool only_new, GString *out)
{
    size_t count = 0;
    for (guint i = 0; i < threads->in_order->len && (!only_new || threads->untold > 0); i++) {
        struct thread *thread = threads->in_order->pdata[i];
        if (only_new && thread->told) {
            continue;
        }
        TW_JSON_LITERAL(out, "{\"name\":\"thread_name\",\"cat\":\"zephyr\",\"ph\":\"M\",\"pid\":0,\"tid\":");
        tw_json_int(out, thread->tid);
        TW_JSON_LITERAL(out, ",\"args\":{\"name\":\"");
        tw_json_escaped(out, thread->name, thread->size);
        TW_JSON_LITERAL(out, "\"}},");
        count++;
        if (only_new) {
            thread->told = true;
            threads->untold--;
        }
    }
    return count;
}

void tw__tef_threads_adopt(struct tw_tef_threads *threads, const struct tw_tef_threads *other)
{
    for (guint i = 0; i < other->in_order->len; i++) {
        const struct thread *thread = other->in_order->pdata[i];
        tw__tef_threads_name(threads, thread->tid, thread->name, thread->size, false);
    }
}
