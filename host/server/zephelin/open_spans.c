#include "server/zephelin/open_spans.h"

#include <string.h>

#include "export/json_text.h"

enum {
    MAX_THREADS = 4096,
    MAX_BYTES = 4 << 20, /* of all open spans and their names */
};

#define OPENING "{\"name\":\""

struct span {
    char *name;
    bool is_late; /* a delayed layer, which lies inside an inference that has ended */
};

struct thread {
    int64_t tid;
    GArray *spans;
    uint64_t unkept;  /* open spans inside the last kept one */
    uint64_t last_ns; /* of the B or E that came last */
};

struct tw_open_spans {
    GHashTable *threads;
    size_t bytes;
    uint64_t newest_ns;
};

static void clear_span(void *span)
{
    g_free(((struct span *)span)->name);
}

static void free_thread(void *thread)
{
    g_array_unref(((struct thread *)thread)->spans);
    g_free(thread);
}

struct tw_open_spans *tw_open_spans_new(void)
{
    struct tw_open_spans *spans = g_new0(struct tw_open_spans, 1);
    spans->threads = g_hash_table_new_full(g_int64_hash, g_int64_equal, free_thread, NULL);
    return spans;
}

void tw_open_spans_free(struct tw_open_spans *spans)
{
    g_hash_table_unref(spans->threads);
    g_free(spans);
}

static struct thread *thread_of(struct tw_open_spans *spans, int64_t tid)
{
    struct thread *thread = g_hash_table_lookup(spans->threads, &tid);
    if (thread == NULL && g_hash_table_size(spans->threads) < MAX_THREADS) {
        thread = g_new(struct thread, 1);
        *thread = (struct thread){.tid = tid, .spans = g_array_new(false, false, sizeof(struct span))};
        g_array_set_clear_func(thread->spans, clear_span);
        g_hash_table_add(spans->threads, thread);
    }
    return thread;
}

static size_t size_of(const struct span *span)
{
    return sizeof *span + strlen(span->name);
}

void tw_open_spans_follow(struct tw_open_spans *spans, const struct tw_zephelin_event *event)
{
    struct thread *thread = event->phase != 'M' ? thread_of(spans, event->tid) : NULL;
    if (thread == NULL) {
        return;
    }
    if (event->phase == 'B' && (thread->unkept > 0 || spans->bytes >= MAX_BYTES)) {
        thread->unkept++;
    } else if (event->phase == 'B') {
        struct span span = {g_strndup(event->name, event->name_size), event->time_ns < spans->newest_ns};
        spans->bytes += size_of(&span);
        g_array_append_val(thread->spans, span);
    } else if (thread->unkept > 0) {
        thread->unkept--;
    } else if (thread->spans->len > 0) {
        spans->bytes -= size_of(&g_array_index(thread->spans, struct span, thread->spans->len - 1));
        g_array_remove_index(thread->spans, thread->spans->len - 1);
    }
    thread->last_ns = event->time_ns;
    spans->newest_ns = MAX(spans->newest_ns, event->time_ns);
}

static struct tw_zephelin_event write_end(GString *text, const char *name, uint64_t time_ns, int64_t tid)
{
    g_string_append(g_string_assign(text, OPENING), name);
    TW_JSON_LITERAL(text, "\",\"cat\":\"zephyr\",\"ph\":\"E\",\"ts\":");
    tw_json_microseconds(text, time_ns);
    TW_JSON_LITERAL(text, ",\"pid\":0,\"tid\":");
    tw_json_int(text, tid);
    TW_JSON_LITERAL(text, ",\"args\":{\"incomplete\":true}}");
    return (struct tw_zephelin_event){.time_ns = time_ns,
                                      .tid = tid,
                                      .phase = 'E',
                                      .text = text->str,
                                      .size = text->len,
                                      .name = text->str + strlen(OPENING),
                                      .name_size = strlen(name)};
}

void tw_open_spans_cut(struct tw_open_spans *spans, uint64_t time_ns,
                       void (*emit)(void *context, const struct tw_zephelin_event *event), void *context)
{
    g_autoptr(GString) text = g_string_new(NULL);
    GHashTableIter threads;
    g_hash_table_iter_init(&threads, spans->threads);
    for (void *key; g_hash_table_iter_next(&threads, &key, NULL); g_hash_table_iter_remove(&threads)) {
        const struct thread *thread = key;
        for (guint i = thread->spans->len; i-- > 0;) {
            const struct span *span = &g_array_index(thread->spans, struct span, i);
            uint64_t end_ns = span->is_late ? thread->last_ns : MAX(time_ns, spans->newest_ns);
            const struct tw_zephelin_event event = write_end(text, span->name, end_ns, thread->tid);
            emit(context, &event);
        }
    }
    spans->bytes = 0;
}
