/* Events that do not name their thread: kernel calls and plain instants. */
#include <inttypes.h>

#include "decode/zephyr/run.h"

#define UNKNOWN_HANDLE (1ull << 32)

/* A track of instants. */
struct place {
    struct tw_key key;
    struct tw_lane lane;
};

static struct tw_lane *unknown_lane(struct tw_mapped_run *run)
{
    if (run->unknown.track == 0) {
        tw_lane_name(&run->batch, &run->unknown, TW_TRACK_THREAD, UNKNOWN_HANDLE, 0, "unknown thread");
    }
    return &run->unknown;
}

struct tw_lane *tw_calls_lane(struct tw_mapped_run *run, const struct tw_fields *fields)
{
    struct tw_lane *lane = tw_cpus_caller(run, fields);
    return lane != NULL ? lane : unknown_lane(run);
}

void tw_map_instant(struct tw_mapped_run *run, const struct tw_fields *fields)
{
    tw_lane_instant(&run->batch, tw_calls_lane(run, fields), fields);
}

void tw_map_foreign(struct tw_mapped_run *run, const struct tw_fields *fields)
{
    struct tw_key key = {.number = tw_field(fields, TW_ROLE_CPU), .group = tw_fields_have_cpu(fields)};
    struct place *stream = tw_known_find(&run->streams, key);
    if (stream == NULL) {
        stream = tw_known_add(&run->streams, key, sizeof *stream);
        g_autofree char *numbered = g_strdup_printf("events on CPU %" PRIu64, key.number);
        tw_lane_name(&run->batch, &stream->lane, TW_TRACK_THREAD, key.number, 0, "%s",
                     key.group ? numbered : "events");
    }
    tw_lane_instant(&run->batch, &stream->lane, fields);
}

void tw_map_call(struct tw_mapped_run *run, const struct tw_fields *fields)
{
    struct tw_rule *rule = fields->rule;
    struct tw_lane *caller = tw_cpus_caller(run, fields);

    /* Calls of unknown threads cannot be paired: one thread's exit could end another's call. */
    if (caller == NULL) {
        tw_lane_instant(&run->batch, unknown_lane(run), fields);
        return;
    }
    if (rule->zone_site == 0) {
        const char *full = rule->enter->cls->name;
        g_autofree char *name = g_strndup(full, strlen(full) - strlen("_enter"));
        rule->zone_site = tw_batch_site(&run->batch, 0, name, rule->cls);
    }
    struct tw_zone_key key = {rule->enter, rule->enter->same_object ? tw_field(fields, TW_ROLE_ID) : 0};
    if (rule->is_exit) {
        tw_lane_end(&run->batch, caller, key, rule->zone_site, fields);
    } else {
        tw_lane_begin(&run->batch, caller, key, false, rule->zone_site, fields->event);
    }
}
