#include "analysis/sql/sql.h"
#include "server/routes.h"

#define MAX_ROWS 10000
#define MAX_TEXT_BYTES (8u << 20)
#define MAX_EXACT (INT64_C(1) << 53)

/* The first cell whose column has this name, if it is an integer. */
static json_t *cell_named(const struct tw_sql *sql, const json_t *row, const char *name)
{
    for (int i = 0; i < tw_sql_column_count(sql); i++) {
        if (g_ascii_strcasecmp(tw_sql_column_name(sql, i), name) == 0 &&
            json_is_integer(json_array_get(row, i))) {
            return json_array_get(row, i);
        }
    }
    return NULL;
}

static json_t *place_of(const struct tw_sql *sql, const json_t *row)
{
    const json_t *start = cell_named(sql, row, "start_ns");
    start = start != NULL ? start : cell_named(sql, row, "time_ns");
    if (start == NULL) {
        return json_null();
    }
    const json_t *end = cell_named(sql, row, "end_ns");
    uint64_t length = (uint64_t)json_integer_value(cell_named(sql, row, "duration_ns"));
    json_int_t start_ns = json_integer_value(start);
    return json_pack("{sI sI sO? sO?}", "start_ns", start_ns, "end_ns",
                     end != NULL ? json_integer_value(end) : (json_int_t)((uint64_t)start_ns + length),
                     "track", cell_named(sql, row, "track"), "depth", cell_named(sql, row, "depth"));
}

/* A browser would round a large integer. Returns about the size of the row. */
static size_t keep_exact(json_t *row)
{
    size_t size = 0;
    for (size_t i = 0; i < json_array_size(row); i++) {
        json_int_t value = json_integer_value(json_array_get(row, i));
        if (value > MAX_EXACT || value < -MAX_EXACT) {
            json_array_set_new(row, i, json_sprintf("%lld", value));
        }
        size += json_string_length(json_array_get(row, i)) + 8;
    }
    return size;
}

bool tw_route_query(struct tw_request *request)
{
    int64_t limit = 1000;
    struct tw_sql *sql = NULL;
    if (!tw_request_require(request, "sql") || !tw_request_integer(request, "limit", 1, MAX_ROWS, &limit) ||
        (sql = tw_sql_open(&request->query, tw_request_text(request, "sql"), &request->err)) == NULL) {
        return false;
    }
    json_auto_t *rows = json_array();
    json_auto_t *places = json_array();
    bool has_more = tw_sql_next(sql, &request->err);
    for (size_t size = 0; has_more && limit-- > 0 && size < MAX_TEXT_BYTES;
         has_more = tw_sql_next(sql, &request->err)) {
        json_t *row = tw_sql_row(sql);
        json_array_append_new(places, place_of(sql, row));
        size += keep_exact(row);
        json_array_append_new(rows, row);
    }
    struct tw_overview overview;
    tw_query_overview(request->query.snapshot, &overview);
    bool ok = request->err.status == TW_OK &&
              tw_request_answer(request, json_pack("{so sO sO sb sI sI}", "columns", tw_sql_columns(sql),
                                                   "rows", rows, "places", places, "more", has_more,
                                                   "blocks_read", (json_int_t)tw_sql_blocks_read(sql), "gaps",
                                                   (json_int_t)overview.gap_count));
    tw_sql_close(sql);
    return ok;
}
