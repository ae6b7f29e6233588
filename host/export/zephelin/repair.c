#include "export/zephelin/repair.h"

#include <string.h>

#include "export/zephelin/writer.h"

#define MAX_DEPTH 1024   /* of a thread's open spans */
#define MAX_THREADS 1024 /* the events of further ones pass unchanged */
#define CLOSING_DELAY_NS 100

struct span {
    char *name;
    size_t name_size;
    bool is_function;
    uint64_t opened_at; /* these two count the thread's events */
    uint64_t ended_at;  /* 0 unless it is a function that has returned, and waits */
    uint64_t time_ns;   /* of its B, and then of its E */
};

struct thread {
    int64_t tid;
    GArray *open; /* the outermost first */
    uint64_t events, last_ns;
    size_t waiting;
};

struct tw_tef_repair {
    bool functions;
    void (*emit)(void *context, const struct tw_zephelin_event *event);
    void *context;
    GPtrArray *threads;
    GHashTable *by_tid;
    GString *text;
};

static void clear_span(void *span)
{
    g_free(((struct span *)span)->name);
}

static void free_thread(void *thread)
{
    g_array_unref(((struct thread *)thread)->open);
    g_free(thread);
}

struct tw_tef_repair *tw__tef_repair_new(bool functions,
                                         void (*emit)(void *context, const struct tw_zephelin_event *event),
                                         void *context)
{
    struct tw_tef_repair *repair = g_new(struct tw_tef_repair, 1);
    *repair = (struct tw_tef_repair){functions,
                                     emit,
                                     context,
                                     g_ptr_array_new_with_free_func(free_thread),
                                     g_hash_table_new(g_int64_hash, g_int64_equal),
                                     g_string_new(NULL)};
    return repair;
}

void tw__tef_repair_free(struct tw_tef_repair *repair)
{
    g_hash_table_unref(repair->by_tid);
    g_ptr_array_unref(repair->threads);
    g_string_free(repair->text, TRUE);
    g_free(repair);
}

static struct thread *thread_of(struct tw_tef_repair *repair, int64_t tid)
{
    struct thread *thread = g_hash_table_lookup(repair->by_tid, &tid);
    if (thread == NULL && repair->threads->len < MAX_THREADS) {
        thread = g_new(struct thread, 1);
        *thread = (struct thread){.tid = tid, .open = g_array_new(FALSE, FALSE, sizeof(struct span))};
        g_array_set_clear_func(thread->open, clear_span);
        g_ptr_array_add(repair->threads, thread);
        g_hash_table_add(repair->by_tid, thread);
    }
    return thread;
}

static struct span *span_at(const struct thread *thread, guint index)
{
    return &g_array_index(thread->open, struct span, index);
}

/* Write the span's E, at the time of its return if it has returned, and forget it. */
static void close_span(struct tw_tef_repair *repair, struct thread *thread, guint index, uint64_t time_ns)
{
    const struct span *span = span_at(thread, index);
    struct tw_zephelin_event event =
        tw__tef_bare_event(repair->text, span->name, 'E', span->ended_at != 0 ? span->time_ns : time_ns,
                           thread->tid, span->is_function);
    repair->emit(repair->context, &event);
    thread->waiting -= span->ended_at != 0;
    g_array_remove_index(thread->open, index);
}

/* Close the returned functions inside which no span is open any more. */
static void release(struct tw_tef_repair *repair, struct thread *thread)
{
    uint64_t oldest_span = UINT64_MAX;
    for (guint i = thread->open->len; thread->waiting > 0 && i-- > 0;) {
        const struct span *span = span_at(thread, i);
        if (!span->is_function) {
            oldest_span = span->opened_at;
        } else if (span->ended_at != 0 && span->ended_at < oldest_span) {
            close_span(repair, thread, i, 0);
        }
    }
}

/* The innermost open span of the event's name; -1 if there is none. */
static int find(const struct thread *thread, const struct tw_zephelin_event *event)
{
    int i = (int)thread->open->len - 1;
    for (; i >= 0; i--) {
        const struct span *span = span_at(thread, (guint)i);
        if (span->ended_at == 0 && span->name_size == event->name_size &&
            memcmp(span->name, event->name, event->name_size) == 0) {
            break;
        }
    }
    return i;
}

/* Spans that never end, such as user_mode, pile up, and forgetting one changes no event. Failing that, the
 * innermost function is the only one that can end without breaking the nesting. */
static void make_room(struct tw_tef_repair *repair, struct thread *thread, uint64_t time_ns)
{
    for (guint i = 0; i < thread->open->len; i++) {
        if (!span_at(thread, i)->is_function) {
            g_array_remove_index(thread->open, i);
            release(repair, thread);
            return;
        }
    }
    close_span(repair, thread, thread->open->len - 1, time_ns);
}

static void begin(struct thread *thread, const struct tw_zephelin_event *event, bool is_function)
{
    struct span span = {.name = g_strndup(event->name, event->name_size),
                        .name_size = event->name_size,
                        .is_function = is_function,
                        .opened_at = thread->events,
                        .time_ns = event->time_ns};
    g_array_append_val(thread->open, span);
}

/* The functions that it called have returned too, though their E may be lost. */
static void end_function(struct thread *thread, guint index, uint64_t time_ns)
{
    for (guint i = index; i < thread->open->len; i++) {
        struct span *span = span_at(thread, i);
        if (span->is_function && span->ended_at == 0) {
            span->ended_at = thread->events;
            span->time_ns = MAX(span->time_ns, time_ns);
            thread->waiting++;
        }
    }
}

static void end_span(struct thread *thread, guint index, uint64_t time_ns)
{
    for (guint i = 0; thread->waiting > 0 && i < index; i++) {
        struct span *outer = span_at(thread, i);
        if (outer->ended_at > span_at(thread, index)->opened_at) {
            outer->time_ns = MAX(outer->time_ns, time_ns);
        }
    }
    g_array_remove_index(thread->open, index);
}

void tw__tef_repair_pass(struct tw_tef_repair *repair, const struct tw_zephelin_event *event)
{
    struct thread *thread = event->phase != 'M' ? thread_of(repair, event->tid) : NULL;
    bool is_return = thread != NULL && event->phase == 'E' && event->is_function && repair->functions;
    if (thread != NULL && event->phase == 'B' && thread->open->len == MAX_DEPTH) {
        make_room(repair, thread, event->time_ns);
    }
    if (!is_return) {
        repair->emit(repair->context, event);
    }
    if (thread == NULL) {
        return;
    }
    thread->events++;
    thread->last_ns = MAX(thread->last_ns, event->time_ns);
    if (event->phase == 'B') {
        begin(thread, event, event->is_function && repair->functions);
        return;
    }
    int index = find(thread, event);
    if (index >= 0) {
        (is_return ? end_function : end_span)(thread, (guint)index, event->time_ns);
        release(repair, thread);
    }
}

void tw__tef_repair_end_run(struct tw_tef_repair *repair, bool another_follows)
{
    for (guint t = 0; t < repair->threads->len; t++) {
        struct thread *thread = repair->threads->pdata[t];
        uint64_t end_ns = thread->last_ns + CLOSING_DELAY_NS;
        for (guint i = thread->open->len; i-- > 0;) {
            if (span_at(thread, i)->is_function) {
                close_span(repair, thread, i, end_ns);
            } else if (another_follows) {
                struct span span = *span_at(thread, i);
                struct tw_zephelin_event event =
                    tw__tef_bare_event(repair->text, span.name, 'E', end_ns, thread->tid, false);
                repair->emit(repair->context, &event);
                end_span(thread, i, end_ns);
            }
        }
    }
    g_hash_table_remove_all(repair->by_tid);
    g_ptr_array_set_size(repair->threads, 0);
}
