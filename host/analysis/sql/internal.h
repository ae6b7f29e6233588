/* What the parts of the SQL layer ask of each other. */
#pragma once

#include <sqlite3.h>

#include "analysis/sql/scan.h"

/* Give SQLite this field of the scan's row. */
void tw_sql_give_field(sqlite3_context *cell, const struct tw_sql_scan *scan, enum tw_sql_field field);

/* Each returns one of SQLite's codes. */
int tw_sql_add_tables(sqlite3 *db, struct tw_sql_trace *trace);
int tw_sql_add_functions(sqlite3 *db);

/* What the module of the hops shares with that of the other tables. */
extern const sqlite3_module tw_sql_hops_module;
int tw_sql_connect(sqlite3 *db, void *trace, int argc, const char *const *argv, sqlite3_vtab **out,
                   char **error);
int tw_sql_disconnect(sqlite3_vtab *table);

struct tw_sql_vtab {
    sqlite3_vtab base;
    struct tw_sql_trace *trace;
    const struct tw_sql_table *schema;
};
