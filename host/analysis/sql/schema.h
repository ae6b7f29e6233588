/* The SQL tables as data: which records of which tracks are the rows, and what each column shows of them. */
#pragma once

#include <glib.h>

#include "analysis/query.h"

enum tw_sql_source {
    TW_SQL_SPANS,
    TW_SQL_EVENTS,
    TW_SQL_GAPS,
    TW_SQL_TRACKS,
    TW_SQL_HOPS, /* has a module of its own, to which a field gives only a column's type */
};

enum tw_sql_field {
    /* Integers. */
    TW_SQL_START,
    TW_SQL_END,
    TW_SQL_DURATION,
    TW_SQL_SELF,
    TW_SQL_DEPTH,
    TW_SQL_COMPLETE,
    TW_SQL_TRACK,
    TW_SQL_PARENT,
    TW_SQL_RUN,
    TW_SQL_LINE,
    TW_SQL_LOST,
    TW_SQL_EVENT_COUNT,
    TW_SQL_OTHER, /* the object that a thread waits for, or the thread that a CPU runs */

    /* Of the type that the trace gives them. */
    TW_SQL_VALUE,
    TW_SQL_FLOW_ID,

    /* Text. */
    TW_SQL_NAME,
    TW_SQL_TRACK_NAME,
    TW_SQL_PARENT_NAME,
    TW_SQL_OTHER_NAME,
    TW_SQL_TRACK_KIND,
    TW_SQL_ROLE,
    TW_SQL_SOURCE,
    TW_SQL_SPAN_KIND,
    TW_SQL_STATE,
    TW_SQL_FILE,
    TW_SQL_LEVEL,
    TW_SQL_TEXT,
    TW_SQL_ARGS,
    TW_SQL_PHASE,
    TW_SQL_CAUSE,
};

struct tw_sql_column {
    const char *name;
    enum tw_sql_field field;
};

#define TW_SQL_MAX_COLUMNS 16

struct tw_sql_table {
    const char *name;
    enum tw_sql_source source;
    uint32_t kinds; /* bit (1 << kind) for the events, or for those that open the spans */
    bool (*has_track)(const struct tw_track *track);  /* NULL: every track */
    bool is_of_parent;                                /* a row's `track` is the parent of its events' track */
    struct tw_sql_column columns[TW_SQL_MAX_COLUMNS]; /* up to one with no name */
};

/* Ends in one with no name. */
extern const struct tw_sql_table tw_sql_tables[];

/* Append "name TYPE, ...", or just the names. */
void tw_sql_describe_columns(GString *out, const struct tw_sql_table *table, bool with_types);
