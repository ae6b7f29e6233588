/* SQL over a snapshot; docs/query.md gives the tables. A statement can read the trace and nothing else. */
#pragma once

#include <jansson.h>

#include "analysis/query.h"

/* For all the statements that are running in the process. Rows are streamed, so only sorting, grouping and
 * the like count against it. */
#define TW_SQL_MEMORY_MB 256

struct tw_sql;

/* Prepare one SELECT. The query's range is ignored, and its snapshot must outlive the statement. A mistake in
 * the text is a TW_ERR_USAGE. */
struct tw_sql *tw_sql_open(const struct tw_query *query, const char *text, struct tw_error *err);
void tw_sql_close(struct tw_sql *sql);

int tw_sql_column_count(const struct tw_sql *sql);
const char *tw_sql_column_name(const struct tw_sql *sql, int column);

/* Go to the next row. False after the last, and with `err` set if the statement has failed. */
TW_MUST_CHECK bool tw_sql_next(struct tw_sql *sql, struct tw_error *err);

/* A new reference to a cell of that row: null, an integer, a real or a string. A blob is given in
 * hexadecimal, and an infinity as "Inf" or "-Inf". */
json_t *tw_sql_cell(const struct tw_sql *sql, int column);

/* The columns' names, and the cells of the row, as new arrays. */
json_t *tw_sql_columns(const struct tw_sql *sql);
json_t *tw_sql_row(const struct tw_sql *sql);

/* How many blocks of events the statement has decoded so far. */
uint64_t tw_sql_blocks_read(const struct tw_sql *sql);
