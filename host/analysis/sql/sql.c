/* One statement, in a database of its own that has no file and lets nothing be done but reading. */
#include "analysis/sql/sql.h"

#include <math.h>

#include "analysis/report.h"
#include "analysis/sql/internal.h"

#define MAX_CELL_BYTES (4 << 20)
#define MAX_COLUMNS 256
#define STEPS_BETWEEN_CHECKS 1000

struct tw_sql {
    struct tw_sql_trace trace;
    sqlite3 *db;
    sqlite3_stmt *statement;
};

static int authorise(void *unused, int action, const char *first, const char *second, const char *database,
                     const char *view)
{
    (void)unused, (void)database, (void)view;
    if (action == SQLITE_FUNCTION) {
        bool reaches_out = strcmp(second, "load_extension") == 0 || strcmp(second, "fts3_tokenizer") == 0;
        return reaches_out ? SQLITE_DENY : SQLITE_OK;
    }
    /* To declare a virtual table, SQLite compiles an update of its schema that it never runs. */
    bool declares = action == SQLITE_UPDATE && strcmp(first, "sqlite_master") == 0;
    return action == SQLITE_SELECT || action == SQLITE_READ || action == SQLITE_RECURSIVE || declares
               ? SQLITE_OK
               : SQLITE_DENY;
}

static int is_cancelled(void *context)
{
    const struct tw_query *query = context;
    return query->cancel != NULL && atomic_load_explicit(query->cancel, memory_order_relaxed);
}

static int set_up(struct tw_sql *sql)
{
    static const char *kept_modules[] = {"json_each", "json_tree", NULL};
    sqlite3_hard_heap_limit64((sqlite3_int64)TW_SQL_MEMORY_MB << 20);
    int code = sqlite3_open_v2(":memory:", &sql->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    sqlite3 *db = sql->db;
    code = code != SQLITE_OK ? code : sqlite3_exec(db, "PRAGMA temp_store = MEMORY", NULL, NULL, NULL);
    code = code != SQLITE_OK ? code : sqlite3_drop_modules(db, kept_modules);
    code = code != SQLITE_OK ? code : tw_sql_add_tables(db, &sql->trace);
    code = code != SQLITE_OK ? code : tw_sql_add_functions(db);
    if (code == SQLITE_OK) {
        sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL);
        sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
        sqlite3_db_config(db, SQLITE_DBCONFIG_DQS_DML, 0, NULL); /* or a misspelt "column" would be text */
        sqlite3_limit(db, SQLITE_LIMIT_ATTACHED, 0);
        sqlite3_limit(db, SQLITE_LIMIT_LENGTH, MAX_CELL_BYTES);
        sqlite3_limit(db, SQLITE_LIMIT_COLUMN, MAX_COLUMNS);
        sqlite3_progress_handler(db, STEPS_BETWEEN_CHECKS, is_cancelled, &sql->trace.query);
        code = sqlite3_set_authorizer(db, authorise, NULL);
    }
    return code;
}

static bool refuse(struct tw_error *err)
{
    return tw_fail(err, TW_ERR_USAGE, "a query is one SELECT, which can only read the trace");
}

/* What the statement could have said in place of an unknown name. */
static void add_hint(GString *message, const char *text)
{
    bool is_table = g_str_has_prefix(message->str, "no such table");
    if (!is_table && !g_str_has_prefix(message->str, "no such column")) {
        return;
    }
    g_autofree char *lower = g_ascii_strdown(text, -1);
    if (!is_table && strchr(text, '"') != NULL) {
        g_string_append(message, "; text goes in 'single quotes'");
    }
    for (const struct tw_sql_table *table = tw_sql_tables; table->name != NULL; table++) {
        g_autofree char *word = g_strdup_printf("\\b%s\\b", table->name);
        if (is_table) {
            g_string_append_printf(message, "%s%s", table == tw_sql_tables ? "; there are " : ", ",
                                   table->name);
        } else if (g_regex_match_simple(word, lower, G_REGEX_RAW, 0)) {
            g_string_append_printf(message, "; %s has ", table->name);
            tw_sql_describe_columns(message, table, false);
        }
    }
}

static bool fail(const struct tw_sql *sql, int code, const char *text, struct tw_error *err)
{
    if (code == SQLITE_INTERRUPT) {
        return tw_fail(err, TW_ERR_CANCELLED, "the query was cancelled");
    }
    if (code == SQLITE_NOMEM) {
        return tw_fail(err, TW_ERR_UNSUPPORTED,
                       "the query needs more than %d MiB to sort or group its rows; add a WHERE or a LIMIT",
                       TW_SQL_MEMORY_MB);
    }
    g_autoptr(GString) message = g_string_new(sqlite3_errmsg(sql->db));
    if (code == SQLITE_AUTH || g_str_has_suffix(message->str, "may not be modified")) {
        return refuse(err);
    }
    add_hint(message, text);
    return tw_fail(err, TW_ERR_USAGE, "SQL: %s", message->str);
}

static bool prepare(struct tw_sql *sql, const char *text, struct tw_error *err)
{
    const char *rest = NULL;
    int code = set_up(sql);
    code = code != SQLITE_OK ? code : sqlite3_prepare_v2(sql->db, text, -1, &sql->statement, &rest);
    if (code != SQLITE_OK) {
        return fail(sql, code, text, err);
    }
    sqlite3_stmt *second = NULL;
    bool is_alone = sqlite3_prepare_v2(sql->db, rest, -1, &second, NULL) == SQLITE_OK && second == NULL;
    sqlite3_finalize(second);
    if (!is_alone || sqlite3_column_count(sql->statement) == 0 || !sqlite3_stmt_readonly(sql->statement)) {
        return refuse(err);
    }
    return sqlite3_bind_parameter_count(sql->statement) == 0 ||
           tw_fail(err, TW_ERR_USAGE, "SQL: the query has a parameter, such as ? or $name; write its value");
}

struct tw_sql *tw_sql_open(const struct tw_query *query, const char *text, struct tw_error *err)
{
    struct tw_sql *sql = g_new0(struct tw_sql, 1);
    sql->trace.query = (struct tw_query){query->snapshot, INT64_MIN, INT64_MAX, query->cancel};
    if (!prepare(sql, text, err)) {
        g_clear_pointer(&sql, tw_sql_close);
    }
    return sql;
}

void tw_sql_close(struct tw_sql *sql)
{
    sqlite3_finalize(sql->statement);
    sqlite3_close(sql->db);
    g_free(sql);
}

int tw_sql_column_count(const struct tw_sql *sql)
{
    return sqlite3_column_count(sql->statement);
}

const char *tw_sql_column_name(const struct tw_sql *sql, int column)
{
    const char *name = sqlite3_column_name(sql->statement, column);
    return name != NULL ? name : "";
}

bool tw_sql_next(struct tw_sql *sql, struct tw_error *err)
{
    int code = sqlite3_step(sql->statement);
    return code == SQLITE_ROW || (code != SQLITE_DONE && fail(sql, code, "", err));
}

static json_t *hexadecimal(const uint8_t *bytes, int size)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < size; i++) {
        g_string_append_printf(text, "%02x", bytes[i]);
    }
    return json_string(text->str);
}

json_t *tw_sql_cell(const struct tw_sql *sql, int column)
{
    sqlite3_stmt *statement = sql->statement;
    int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_NULL) {
        return json_null();
    }
    if (type == SQLITE_INTEGER) {
        return json_integer(sqlite3_column_int64(statement, column));
    }
    if (type == SQLITE_FLOAT) {
        double real = sqlite3_column_double(statement, column);
        return isfinite(real) ? json_real(real) : json_string(real > 0 ? "Inf" : "-Inf");
    }
    const void *bytes = sqlite3_column_blob(statement, column);
    int size = bytes != NULL ? sqlite3_column_bytes(statement, column) : 0;
    return type == SQLITE_BLOB ? hexadecimal(bytes, size)
                               : tw_report_text(size > 0 ? bytes : "", (size_t)size);
}

json_t *tw_sql_columns(const struct tw_sql *sql)
{
    json_t *names = json_array();
    for (int i = 0; i < tw_sql_column_count(sql); i++) {
        const char *name = tw_sql_column_name(sql, i);
        json_array_append_new(names, tw_report_text(name, strlen(name)));
    }
    return names;
}

json_t *tw_sql_row(const struct tw_sql *sql)
{
    json_t *row = json_array();
    for (int i = 0; i < tw_sql_column_count(sql); i++) {
        json_array_append_new(row, tw_sql_cell(sql, i));
    }
    return row;
}

uint64_t tw_sql_blocks_read(const struct tw_sql *sql)
{
    return sql->trace.blocks_read;
}
