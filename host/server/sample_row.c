#include "server/sample_row.h"

#include <glib.h>

/* The index has no summaries of samples, so a row costs by the sample. This bounds it. */
#define MAX_SAMPLES 250000

struct row {
    void (*visit)(void *context, const struct tw_sample_column *column);
    void *context;
    int64_t resolution_ns;
    struct tw_sample_column column;
    GHashTable *counts; /* in the column, by site */
    unsigned most, read;
};

static void end_column(struct row *row)
{
    if (row->column.count > 0) {
        row->visit(row->context, &row->column);
    }
    g_hash_table_remove_all(row->counts);
    row->column.count = row->most = 0;
}

static bool add(void *context, const struct tw_event_item *item)
{
    struct row *row = context;
    if ((uint64_t)item->time_ns - (uint64_t)row->column.start_ns >= (uint64_t)row->resolution_ns) {
        end_column(row);
    }
    if (row->column.count++ == 0) {
        row->column.start_ns = item->time_ns;
    }
    row->column.end_ns = item->time_ns;
    void *site = GUINT_TO_POINTER(item->event.site);
    unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(row->counts, site)) + 1;
    g_hash_table_insert(row->counts, site, GUINT_TO_POINTER(count));
    if (count > row->most) {
        row->most = count;
        row->column.site = item->event.site;
    }
    return ++row->read < MAX_SAMPLES;
}

bool tw_sample_row(const struct tw_query *query, tw_id track, int64_t resolution_ns,
                   void (*visit)(void *context, const struct tw_sample_column *column), void *context,
                   struct tw_error *err)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    struct row row = {.visit = visit, .context = context, .resolution_ns = resolution_ns, .counts = counts};
    struct tw_event_filter filter = {.track = track, .kinds = 1u << TW_EVENT_SAMPLE};
    if (!tw_query_events(query, &filter, add, &row, err)) {
        return false;
    }
    end_column(&row);
    if (row.read == MAX_SAMPLES) {
        visit(context, &(struct tw_sample_column){.start_ns = row.column.end_ns, .end_ns = query->end_ns});
    }
    return true;
}
