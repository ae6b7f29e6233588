#include "server/zephelin/order.h"

#include <string.h>

enum {
    MAX_HELD = 8 << 20,  /* bytes of events that wait */
    MAX_KEPT = 4 << 20,  /* bytes of written events that can be written again */
    MAX_INFERENCES = 64, /* awaited at a time */
};

#define RUNNING_NS 5000000000 /* an inference is awaited this long, in case its end was lost */
#define ENDED_NS 250000000    /* and this long after its end or its last layer */

struct entry {
    uint64_t time_ns;
    int64_t tid;
    uint64_t offset; /* in the spool, once it is written */
    char *text;
    uint32_t size;
    bool is_edge; /* B or E; the viewer takes an M event at any time */
};

/* An inference whose layers may be still to come. */
struct inference {
    int64_t tid;
    uint64_t begin_ns, expiry_ns;
    bool ended;
};

struct tw_order {
    GArray *held, *kept; /* of struct entry */
    size_t held_bytes, kept_bytes;
    bool unsorted;         /* `held` is not in the order of time */
    uint64_t newest_ns;    /* of all events */
    uint64_t written_ns;   /* the newest time in the spool */
    uint64_t forgotten_ns; /* and in the part of it that is no longer kept */
    GArray *inferences;
    bool delays;
};

#define ENTRIES(array) ((struct entry *)(void *)(array)->data)

struct tw_order *tw_order_new(void)
{
    struct tw_order *order = g_new0(struct tw_order, 1);
    order->held = g_array_new(false, false, sizeof(struct entry));
    order->kept = g_array_new(false, false, sizeof(struct entry));
    order->inferences = g_array_new(false, false, sizeof(struct inference));
    return order;
}

static void free_entries(GArray *entries)
{
    for (guint i = 0; i < entries->len; i++) {
        g_free(ENTRIES(entries)[i].text);
    }
    g_array_unref(entries);
}

void tw_order_free(struct tw_order *order)
{
    free_entries(order->held);
    free_entries(order->kept);
    g_array_unref(order->inferences);
    g_free(order);
}

/* ---- What to wait for ---- */

static bool is_named(const struct tw_zephelin_event *event, const char *prefix)
{
    static const char opening[] = "{\"name\":\"";
    return event->phase != 'M' && event->size > strlen(opening) + strlen(prefix) &&
           memcmp(event->text + strlen(opening), prefix, strlen(prefix)) == 0;
}

static void follow_inferences(struct tw_order *order, const struct tw_zephelin_event *event)
{
    bool is_layer = is_named(event, "MODEL");
    if (!is_layer && !is_named(event, "INFERENCE::")) {
        return;
    }
    bool begins = !is_layer && event->phase == 'B';
    for (guint i = 0; i < order->inferences->len; i++) {
        struct inference *inference = &g_array_index(order->inferences, struct inference, i);
        if (inference->tid != event->tid) {
            continue;
        }
        if (begins || (is_layer && !inference->ended)) { /* the thread has moved on, or does not delay */
            g_array_remove_index_fast(order->inferences, i);
        } else {
            order->delays |= is_layer;
            inference->ended = true;
            inference->expiry_ns = order->newest_ns + ENDED_NS;
        }
        break;
    }
    if (begins && order->inferences->len < MAX_INFERENCES) {
        struct inference inference = {event->tid, event->time_ns, order->newest_ns + RUNNING_NS, false};
        g_array_append_val(order->inferences, inference);
    }
}

/* No event that is still expected is older than this. */
static uint64_t settled_until(struct tw_order *order)
{
    uint64_t time_ns = UINT64_MAX;
    for (guint i = order->inferences->len; i-- > 0;) {
        const struct inference *inference = &g_array_index(order->inferences, struct inference, i);
        if (order->newest_ns > inference->expiry_ns) {
            g_array_remove_index_fast(order->inferences, i);
        } else {
            time_ns = MIN(time_ns, inference->begin_ns);
        }
    }
    return time_ns;
}

void tw_order_add(struct tw_order *order, const struct tw_zephelin_event *event)
{
    const struct entry entry = {
        .time_ns = event->time_ns,
        .tid = event->tid,
        .text = g_memdup2(event->text, event->size),
        .size = (uint32_t)event->size,
        .is_edge = event->phase != 'M',
    };
    g_array_append_val(order->held, entry);
    order->held_bytes += entry.size;
    order->unsorted |= event->time_ns < order->newest_ns;
    order->newest_ns = MAX(order->newest_ns, event->time_ns);
    follow_inferences(order, event);
}

bool tw_order_is_holding(const struct tw_order *order)
{
    return order->held->len > 0;
}

bool tw_order_expects_layers(const struct tw_order *order)
{
    for (guint i = 0; order->delays && i < order->inferences->len; i++) {
        if (!g_array_index(order->inferences, struct inference, i).ended) {
            return true;
        }
    }
    return false;
}

/* ---- Writing ---- */

static int by_time(const void *one, const void *other)
{
    uint64_t a = ((const struct entry *)one)->time_ns, b = ((const struct entry *)other)->time_ns;
    return (a > b) - (a < b);
}

/* The position of the first kept event that a held one should have come before; the count if there is none.
 */
static guint find_overtaker(const struct tw_order *order, bool *misplaced)
{
    g_autoptr(GHashTable) oldest = g_hash_table_new(g_int64_hash, g_int64_equal); /* of each thread */
    for (guint i = 0; i < order->held->len && ENTRIES(order->held)[i].time_ns < order->written_ns; i++) {
        struct entry *entry = &ENTRIES(order->held)[i];
        if (entry->is_edge && !g_hash_table_contains(oldest, &entry->tid)) {
            g_hash_table_insert(oldest, &entry->tid, entry);
            *misplaced |= entry->time_ns < order->forgotten_ns;
        }
    }
    for (guint i = 0; g_hash_table_size(oldest) > 0 && i < order->kept->len; i++) {
        const struct entry *entry = &ENTRIES(order->kept)[i];
        const struct entry *late = g_hash_table_lookup(oldest, &entry->tid);
        if (entry->is_edge && late != NULL && late->time_ns < entry->time_ns) {
            return i;
        }
    }
    return order->kept->len;
}

static void take_back(struct tw_order *order, guint first)
{
    for (guint i = first; i < order->kept->len; i++) {
        order->kept_bytes -= ENTRIES(order->kept)[i].size;
        order->held_bytes += ENTRIES(order->kept)[i].size;
    }
    g_array_prepend_vals(order->held, &ENTRIES(order->kept)[first], order->kept->len - first);
    g_array_set_size(order->kept, first);
    g_array_sort(order->held, by_time);
}

static void forget_oldest(struct tw_order *order)
{
    guint count = 0;
    for (; order->kept_bytes > MAX_KEPT; count++) {
        const struct entry *entry = &ENTRIES(order->kept)[count];
        order->kept_bytes -= entry->size;
        order->forgotten_ns = MAX(order->forgotten_ns, entry->time_ns);
        g_free(entry->text);
    }
    g_array_remove_range(order->kept, 0, count);
}

bool tw_order_write(struct tw_order *order, bool all, struct tw_zephelin *converter, struct tw_spool *spool,
                    struct tw_order_outcome *outcome, struct tw_error *err)
{
    *outcome = (struct tw_order_outcome){.unchanged = spool->size};
    if (order->unsorted) {
        g_array_sort(order->held, by_time); /* stable, so events of one time keep their order */
        order->unsorted = false;
    }
    guint overtaker = find_overtaker(order, &outcome->misplaced);
    bool rewrites = overtaker < order->kept->len;
    if (rewrites) {
        outcome->unchanged = ENTRIES(order->kept)[overtaker].offset;
        take_back(order, overtaker);
        if (!tw_spool_cut(spool, outcome->unchanged, err)) {
            return false;
        }
    }

    g_autoptr(GString) lines = g_string_new(NULL);
    if (tw_zephelin_thread_names(converter, !rewrites, lines) > 0) {
        lines->str[lines->len - 1] = '\n';
    }
    uint64_t until_ns = settled_until(order);
    guint count = 0;
    for (; count < order->held->len; count++) {
        struct entry *entry = &ENTRIES(order->held)[count];
        if (!all && entry->time_ns > until_ns && order->held_bytes <= MAX_HELD) {
            break;
        }
        entry->offset = spool->size + lines->len;
        g_string_append_c(g_string_append_len(lines, entry->text, entry->size), '\n');
        order->written_ns = MAX(order->written_ns, entry->time_ns);
        order->held_bytes -= entry->size;
        order->kept_bytes += entry->size;
    }
    g_array_append_vals(order->kept, order->held->data, count);
    g_array_remove_range(order->held, 0, count);
    if (order->kept_bytes > 2 * (size_t)MAX_KEPT) {
        forget_oldest(order);
    }
    return tw_spool_append(spool, lines->str, lines->len, err);
}
