#include "analysis/sql/schema.h"

static bool may_have_zones(const struct tw_track *track)
{
    return track->kind != TW_TRACK_CPU && track->kind != TW_TRACK_STATE && track->kind != TW_TRACK_COUNTER;
}

static bool has_thread_states(const struct tw_track *track)
{
    return track->role == TW_AS_THREAD_STATE;
}

static bool has_other_states(const struct tw_track *track)
{
    return (track->kind == TW_TRACK_STATE || track->kind == TW_TRACK_OBJECT) && !has_thread_states(track);
}

static bool is_cpu(const struct tw_track *track)
{
    return track->kind == TW_TRACK_CPU;
}

/* clang-format off */
#define SPAN {"start_ns", TW_SQL_START}, {"end_ns", TW_SQL_END}, {"duration_ns", TW_SQL_DURATION}, \
             {"complete", TW_SQL_COMPLETE}
#define TIME {"time_ns", TW_SQL_START}
#define TRACK {"track", TW_SQL_TRACK}, {"track_name", TW_SQL_TRACK_NAME}, {"run", TW_SQL_RUN}
#define LOCATION {"file", TW_SQL_FILE}, {"line", TW_SQL_LINE}

const struct tw_sql_table tw_sql_tables[] = {
    {"zones", TW_SQL_SPANS, 1u << TW_EVENT_ZONE_BEGIN | 1u << TW_EVENT_IRQ_ENTER | 1u << TW_EVENT_FRAME,
     may_have_zones, false,
     {{"name", TW_SQL_NAME}, {"kind", TW_SQL_SPAN_KIND}, SPAN, {"self_ns", TW_SQL_SELF}, {"depth", TW_SQL_DEPTH},
      TRACK, LOCATION, {"args", TW_SQL_ARGS}}},
    {"thread_states", TW_SQL_SPANS, 1u << TW_EVENT_STATE, has_thread_states, true,
     {{"state", TW_SQL_STATE}, {"object", TW_SQL_OTHER_NAME}, {"object_track", TW_SQL_OTHER}, SPAN, TRACK}},
    {"schedule", TW_SQL_SPANS, 1u << TW_EVENT_SWITCH, is_cpu, false,
     {{"thread", TW_SQL_OTHER_NAME}, {"thread_track", TW_SQL_OTHER}, SPAN, TRACK}},
    {"states", TW_SQL_SPANS, 1u << TW_EVENT_STATE, has_other_states, false,
     {{"state", TW_SQL_NAME}, SPAN, TRACK}},
    {"counters", TW_SQL_EVENTS, 1u << TW_EVENT_COUNTER, NULL, false,
     {{"name", TW_SQL_TRACK_NAME}, TIME, {"value", TW_SQL_VALUE}, {"role", TW_SQL_ROLE},
      {"parent_name", TW_SQL_PARENT_NAME}, TRACK}},
    {"messages", TW_SQL_EVENTS, 1u << TW_EVENT_MESSAGE, NULL, false,
     {TIME, {"level", TW_SQL_LEVEL}, {"text", TW_SQL_TEXT}, TRACK, LOCATION, {"format", TW_SQL_NAME},
      {"args", TW_SQL_ARGS}}},
    {"instants", TW_SQL_EVENTS, 1u << TW_EVENT_INSTANT, NULL, false,
     {{"name", TW_SQL_NAME}, TIME, TRACK, {"args", TW_SQL_ARGS}}},
    {"flows", TW_SQL_EVENTS, 1u << TW_EVENT_FLOW, NULL, false,
     {{"name", TW_SQL_NAME}, {"id", TW_SQL_FLOW_ID}, {"phase", TW_SQL_PHASE}, TIME, TRACK}},
    {"hops", TW_SQL_HOPS, 0, NULL, false,
     {{"start_ns", TW_SQL_START}, {"end_ns", TW_SQL_END}, {"duration_ns", TW_SQL_DURATION},
      {"error_ns", TW_SQL_DURATION}, {"flow_start_ns", TW_SQL_START}, {"latency_ns", TW_SQL_DURATION},
      {"track", TW_SQL_TRACK}, {"to_track", TW_SQL_TRACK}, {"name", TW_SQL_NAME}, {"id", TW_SQL_TEXT},
      {"service", TW_SQL_TEXT}, {"place", TW_SQL_TEXT}, {"to_service", TW_SQL_TEXT}, {"to_place", TW_SQL_TEXT}}},
    {"gaps", TW_SQL_GAPS, 0, NULL, false,
     {{"start_ns", TW_SQL_START}, {"end_ns", TW_SQL_END}, {"cause", TW_SQL_CAUSE}, {"lost", TW_SQL_LOST},
      {"run", TW_SQL_RUN}}},
    {"tracks", TW_SQL_TRACKS, 0, NULL, false,
     {{"track", TW_SQL_TRACK}, {"name", TW_SQL_TRACK_NAME}, {"kind", TW_SQL_TRACK_KIND}, {"role", TW_SQL_ROLE},
      {"parent", TW_SQL_PARENT}, {"run", TW_SQL_RUN}, {"source", TW_SQL_SOURCE}, {"events", TW_SQL_EVENT_COUNT}}},
    {0},
};
/* clang-format on */

void tw_sql_describe_columns(GString *out, const struct tw_sql_table *table, bool with_types)
{
    for (const struct tw_sql_column *column = table->columns; column->name != NULL; column++) {
        const char *type = column->field < TW_SQL_VALUE  ? " INTEGER"
                           : column->field < TW_SQL_NAME ? ""
                                                         : " TEXT";
        g_string_append_printf(out, "%s%s%s", column > table->columns ? ", " : "", column->name,
                               with_types ? type : "");
    }
}
