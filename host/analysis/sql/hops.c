/* The table of hops. Flows are visited and SQLite pulls, so a cursor first writes its rows to a temporary
 * file. */
#include <errno.h>
#include <stdio.h>

#include "analysis/flows/flows.h"
#include "analysis/offsets.h"
#include "analysis/sql/internal.h"
#include "base/temporary.h"

/* The columns, in the order of the schema: numbers, and then texts. */
#define NUMBERS 8
#define TEXTS 6
#define NO_NUMBER INT64_MIN

struct cursor {
    sqlite3_vtab_cursor base;
    FILE *rows;
    sqlite3_int64 row_id;
    bool is_at_end;
    int64_t numbers[NUMBERS];
    char *texts[TEXTS];
    size_t capacities[TEXTS];
};

static const struct tw_query *query_of(const struct cursor *cursor)
{
    return &((const struct tw_sql_vtab *)cursor->base.pVtab)->trace->query;
}

static bool write_hops(void *context, const struct tw_flow *flow)
{
    const struct cursor *cursor = context;
    const struct tw_snapshot *snapshot = query_of(cursor)->snapshot;
    const struct tw_flow_mark *last = &flow->marks[flow->mark_count - 1];
    bool has_latency = flow->is_whole && tw_query_offset(snapshot, flow->marks[0].run, last->run).is_known;
    for (const struct tw_flow_mark *from = flow->marks, *to = from + 1; from < last; from = to++) {
        struct tw_offset offset = tw_query_offset_at(snapshot, from->run, to->run, to->start_ns);
        const int64_t numbers[NUMBERS] = {from->end_ns,
                                          to->start_ns,
                                          offset.is_known ? to->start_ns - from->end_ns : NO_NUMBER,
                                          offset.is_known ? offset.error_ns : NO_NUMBER,
                                          flow->start_ns,
                                          has_latency ? flow->end_ns - flow->start_ns : NO_NUMBER,
                                          from->track,
                                          to->track};
        const char *const texts[TEXTS] = {
            flow->name,           flow->id,          from->station->service, from->station->place,
            to->station->service, to->station->place};
        fwrite(numbers, sizeof numbers, 1, cursor->rows);
        for (size_t i = 0; i < TEXTS; i++) {
            fwrite(texts[i], strlen(texts[i]) + 1, 1, cursor->rows);
        }
    }
    return !ferror(cursor->rows);
}

static bool write_rows(struct cursor *cursor, struct tw_error *err)
{
    cursor->rows = tw_temporary_stream();
    if (cursor->rows != NULL && !tw_query_flows(query_of(cursor), write_hops, cursor, err)) {
        return false;
    }
    return (cursor->rows != NULL && fflush(cursor->rows) == 0 && !ferror(cursor->rows)) ||
           tw_fail(err, TW_ERR_IO, "cannot write the hops to a temporary file: %s", g_strerror(errno));
}

static int next_row(sqlite3_vtab_cursor *base)
{
    struct cursor *cursor = (struct cursor *)base;
    cursor->row_id++;
    cursor->is_at_end = fread(cursor->numbers, sizeof cursor->numbers, 1, cursor->rows) != 1;
    for (size_t i = 0; !cursor->is_at_end && i < TEXTS; i++) {
        cursor->is_at_end = getdelim(&cursor->texts[i], &cursor->capacities[i], '\0', cursor->rows) < 0;
    }
    return ferror(cursor->rows) ? SQLITE_IOERR : SQLITE_OK;
}

static int start_scan(sqlite3_vtab_cursor *base, int number, const char *plan, int count,
                      sqlite3_value **values)
{
    (void)number, (void)plan, (void)count, (void)values;
    struct cursor *cursor = (struct cursor *)base;
    struct tw_error err = {0};
    if (cursor->rows == NULL && !write_rows(cursor, &err)) {
        base->pVtab->zErrMsg = sqlite3_mprintf("%s", err.text);
        return err.status == TW_ERR_CANCELLED ? SQLITE_INTERRUPT : SQLITE_ERROR;
    }
    cursor->row_id = 0;
    return fseek(cursor->rows, 0, SEEK_SET) == 0 ? next_row(base) : SQLITE_IOERR;
}

static int plan_scan(sqlite3_vtab *table, sqlite3_index_info *info)
{
    (void)table;
    info->estimatedRows = 10000000;
    info->estimatedCost = 1e8;
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **out)
{
    (void)table;
    *out = g_malloc0(sizeof(struct cursor));
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
    struct cursor *cursor = (struct cursor *)base;
    g_clear_pointer(&cursor->rows, fclose);
    for (size_t i = 0; i < TEXTS; i++) {
        free(cursor->texts[i]);
    }
    g_free(cursor);
    return SQLITE_OK;
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
    return ((struct cursor *)base)->is_at_end;
}

static int give_column(sqlite3_vtab_cursor *base, sqlite3_context *cell, int column)
{
    const struct cursor *cursor = (struct cursor *)base;
    if (column >= NUMBERS) {
        sqlite3_result_text(cell, cursor->texts[column - NUMBERS], -1, SQLITE_TRANSIENT);
    } else if (cursor->numbers[column] != NO_NUMBER) {
        sqlite3_result_int64(cell, cursor->numbers[column]);
    }
    return SQLITE_OK;
}

static int give_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *out)
{
    *out = ((struct cursor *)base)->row_id;
    return SQLITE_OK;
}

const sqlite3_module tw_sql_hops_module = {
    .xConnect = tw_sql_connect,
    .xDisconnect = tw_sql_disconnect,
    .xBestIndex = plan_scan,
    .xOpen = open_cursor,
    .xClose = close_cursor,
    .xFilter = start_scan,
    .xNext = next_row,
    .xEof = is_at_end,
    .xColumn = give_column,
    .xRowid = give_row_id,
};
