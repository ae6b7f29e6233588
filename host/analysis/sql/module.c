/* The virtual tables. Constraints on time and track narrow the scan; SQLite still checks each row against
 * them, so one that is not understood here is merely slower. */
#include "analysis/sql/internal.h"
#include "store/maxima.h"

struct cursor {
    sqlite3_vtab_cursor base;
    struct tw_sql_scan scan;
};

/* A plan has one of these letters for each value that the filter is given. */
enum use {
    UNUSED = 0,
    FROM = 'f',
    TO = 't',
    AT = 'a',
    TRACK = 'i',
    TRACK_NAME = 'n',
};

int tw_sql_connect(sqlite3 *db, void *trace, int argc, const char *const *argv, sqlite3_vtab **out,
                   char **error)
{
    (void)argc, (void)error;
    const struct tw_sql_table *schema = tw_sql_tables;
    while (schema->name != NULL && strcmp(schema->name, argv[0]) != 0) {
        schema++;
    }
    g_autoptr(GString) declaration = g_string_new("CREATE TABLE x(");
    tw_sql_describe_columns(declaration, schema, true);
    int code = sqlite3_declare_vtab(db, g_string_append_c(declaration, ')')->str);
    if (code == SQLITE_OK) {
        struct tw_sql_vtab *table = g_new(struct tw_sql_vtab, 1);
        *table = (struct tw_sql_vtab){.trace = trace, .schema = schema};
        *out = &table->base;
    }
    return code;
}

int tw_sql_disconnect(sqlite3_vtab *table)
{
    g_free(table);
    return SQLITE_OK;
}

static enum use use_of(enum tw_sql_field field, int operation, const char *collation)
{
    bool is_equal = operation == SQLITE_INDEX_CONSTRAINT_EQ;
    if (field == TW_SQL_START || field == TW_SQL_END) {
        if (operation == SQLITE_INDEX_CONSTRAINT_GT || operation == SQLITE_INDEX_CONSTRAINT_GE) {
            return FROM;
        }
        if (operation == SQLITE_INDEX_CONSTRAINT_LT || operation == SQLITE_INDEX_CONSTRAINT_LE) {
            return TO;
        }
        return is_equal ? AT : UNUSED;
    }
    if (is_equal && field == TW_SQL_TRACK) {
        return TRACK;
    }
    return is_equal && field == TW_SQL_TRACK_NAME && sqlite3_stricmp(collation, "BINARY") == 0 ? TRACK_NAME
                                                                                               : UNUSED;
}

static int plan_scan(sqlite3_vtab *base, sqlite3_index_info *info)
{
    const struct tw_sql_table *schema = ((struct tw_sql_vtab *)base)->schema;
    g_autoptr(GString) plan = g_string_new(NULL);
    double rows = schema->source == TW_SQL_TRACKS || schema->source == TW_SQL_GAPS ? 100 : 1e7;
    for (int i = 0; schema->source != TW_SQL_GAPS && i < info->nConstraint; i++) {
        const struct sqlite3_index_constraint *constraint = &info->aConstraint[i];
        enum use use = constraint->usable && constraint->iColumn >= 0
                           ? use_of(schema->columns[constraint->iColumn].field, constraint->op,
                                    sqlite3_vtab_collation(info, i))
                           : UNUSED;
        if (use != UNUSED) {
            g_string_append_c(plan, (char)use);
            info->aConstraintUsage[i].argvIndex = (int)plan->len;
            rows /= use == AT ? 1000 : 10;
        }
    }
    info->idxStr = sqlite3_mprintf("%s", plan->str);
    info->needToFreeIdxStr = true;
    info->estimatedRows = (sqlite3_int64)rows + 1;
    info->estimatedCost = rows + 1;
    return info->idxStr != NULL ? SQLITE_OK : SQLITE_NOMEM;
}

static int open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **out)
{
    const struct tw_sql_vtab *table = (struct tw_sql_vtab *)base;
    struct cursor *cursor = g_new(struct cursor, 1);
    *cursor = (struct cursor){.scan = {.trace = table->trace, .table = table->schema}};
    *out = &cursor->base;
    return SQLITE_OK;
}

static struct tw_sql_scan *scan_of(sqlite3_vtab_cursor *cursor)
{
    return &((struct cursor *)cursor)->scan;
}

static int close_cursor(sqlite3_vtab_cursor *cursor)
{
    tw_sql_scan_clear(scan_of(cursor));
    g_free(cursor);
    return SQLITE_OK;
}

static void narrow(struct tw_sql_filter *filter, enum use use, sqlite3_value *value)
{
    int type = sqlite3_value_type(value);
    if (use == TRACK_NAME && type == SQLITE_TEXT && filter->track_name == NULL) {
        filter->track_name = g_strdup((const char *)sqlite3_value_text(value));
    }
    if (type != SQLITE_INTEGER && type != SQLITE_FLOAT) {
        return;
    }
    /* A real is cut towards zero, which drops no integer from either side of a comparison. */
    int64_t number = sqlite3_value_int64(value);
    if (use == FROM || use == AT) {
        filter->from_ns = MAX(filter->from_ns, number);
    }
    if (use == TO || use == AT) {
        filter->to_ns = MIN(filter->to_ns, number);
    }
    if (use == TRACK) {
        filter->track = number > 0 && number <= TW_MAX_TRACKS ? (tw_id)number : TW_MAX_TRACKS + 1;
    }
}

static int start_scan(sqlite3_vtab_cursor *cursor, int number, const char *plan, int count,
                      sqlite3_value **values)
{
    (void)number;
    struct tw_sql_filter filter = {.from_ns = INT64_MIN, .to_ns = INT64_MAX};
    for (int i = 0; i < count; i++) {
        narrow(&filter, (enum use)plan[i], values[i]);
    }
    return tw_sql_scan_start(scan_of(cursor), filter) ? SQLITE_OK : SQLITE_INTERRUPT;
}

static int next_row(sqlite3_vtab_cursor *cursor)
{
    return tw_sql_scan_next(scan_of(cursor)) ? SQLITE_OK : SQLITE_INTERRUPT;
}

static int is_at_end(sqlite3_vtab_cursor *cursor)
{
    return tw_sql_scan_row(scan_of(cursor)) == NULL;
}

static int give_column(sqlite3_vtab_cursor *cursor, sqlite3_context *cell, int column)
{
    const struct tw_sql_scan *scan = scan_of(cursor);
    tw_sql_give_field(cell, scan, scan->table->columns[column].field);
    return SQLITE_OK;
}

/* SQLite joins the scans for "a OR b" by this, so a row has the same one in every scan. */
static int give_row_id(sqlite3_vtab_cursor *cursor, sqlite3_int64 *out)
{
    *out = (sqlite3_int64)tw_sql_scan_row(scan_of(cursor))->serial;
    return SQLITE_OK;
}

static const sqlite3_module module = {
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

int tw_sql_add_tables(sqlite3 *db, struct tw_sql_trace *trace)
{
    int code = SQLITE_OK;
    for (const struct tw_sql_table *table = tw_sql_tables; code == SQLITE_OK && table->name != NULL;
         table++) {
        code = sqlite3_create_module(db, table->name,
                                     table->source == TW_SQL_HOPS ? &tw_sql_hops_module : &module, trace);
    }
    return code;
}
