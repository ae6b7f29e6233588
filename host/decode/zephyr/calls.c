/* Events that do not name their thread: kernel calls, the objects that they use, and plain instants. */
#include <inttypes.h>

#include "base/varint.h"
#include "decode/zephyr/run.h"

#define UNKNOWN_HANDLE (1ull << 32)
#define MAX_SIGNED_SIZE 1024 /* an event with more bytes of fields goes without its caller's name */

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
    struct tw_lane *lane = tw_cpus_caller(run, fields).lane;
    return lane != NULL ? lane : unknown_lane(run);
}

void tw_map_instant(struct tw_mapped_run *run, const struct tw_fields *fields)
{
    tw_lane_instant(&run->batch, tw_calls_lane(run, fields), fields);
}

void tw_map_foreign(struct tw_mapped_run *run, const struct tw_fields *fields)
{
    struct tw_key key = {.number = fields->of[TW_ROLE_CPU], .group = tw_fields_have_cpu(fields)};
    struct place *stream = tw_known_find(&run->streams, key);
    if (stream == NULL) {
        stream = tw_known_add(&run->streams, key, sizeof *stream);
        g_autofree char *numbered = g_strdup_printf("events on CPU %" PRIu64, key.number);
        tw_lane_name(&run->batch, &stream->lane, TW_TRACK_THREAD, key.number, 0, "%s",
                     key.group ? numbered : "events");
    }
    tw_lane_instant(&run->batch, &stream->lane, fields);
}

/* ---- Kernel objects ---- */

static struct tw_lane *object_lane(struct tw_mapped_run *run, const struct tw_fields *fields)
{
    struct tw_key key = {.number = fields->of[TW_ROLE_ID], .group = fields->rule->object_group};
    struct place *object = tw_known_find(&run->objects, key);
    if (object == NULL) {
        object = tw_known_add(&run->objects, key, sizeof *object);
        const char *symbol = tw_build_variable(run->firmware->build, key.number);
        g_autofree char *address = g_strdup_printf("0x%08" PRIx64, key.number);
        tw_lane_name(&run->batch, &object->lane, TW_TRACK_OBJECT, key.number, 0, "%s %s",
                     fields->rule->object_kind, symbol != NULL ? symbol : address);
    }
    return &object->lane;
}

/* The event's own site, with one more argument: the caller. */
static tw_id signed_site(struct tw_mapped_run *run, const struct tw_ctf_class *cls)
{
    g_autofree const char **names = g_new(const char *, cls->field_count + 1);
    memcpy((void *)names, (const void *)cls->field_names, cls->field_count * sizeof *names);
    names[cls->field_count] = "caller";
    struct tw_ctf_class longer = {.field_names = names, .field_count = cls->field_count + 1};
    return tw_batch_site(&run->batch, 0, cls->name, &longer);
}

static void show_on_object(struct tw_mapped_run *run, const struct tw_fields *fields, struct tw_caller caller)
{
    struct tw_lane *lane = object_lane(run, fields);
    struct tw_ctf_event event = *fields->event;
    if (caller.name == NULL || event.values_size > MAX_SIGNED_SIZE) {
        tw_lane_instant(&run->batch, lane, fields);
        return;
    }
    struct tw_rule *rule = fields->rule;
    if (rule->object_site == 0) {
        rule->object_site = signed_site(run, rule->cls);
    }
    uint8_t *args = tw_batch_room(&run->batch, event.values_size + 1 + TW_VARINT_MAX + caller.name_size);
    uint8_t *at = mempcpy(args, event.values, event.values_size);
    *at++ = TW_VALUE_STRING;
    at = mempcpy(tw_varint_put(at, caller.name_size), caller.name, caller.name_size);
    event.values = args;
    event.values_size = (uint32_t)(at - args);
    tw_lane_put(&run->batch, lane, TW_EVENT_INSTANT, rule->object_site, &event);
}

void tw_map_object(struct tw_mapped_run *run, const struct tw_fields *fields)
{
    show_on_object(run, fields, tw_cpus_caller(run, fields));
}

/* ---- Calls ---- */

void tw_map_call(struct tw_mapped_run *run, const struct tw_fields *fields)
{
    struct tw_rule *rule = fields->rule;
    struct tw_caller caller = tw_cpus_caller(run, fields);
    if (rule->object_kind != NULL) {
        show_on_object(run, fields, caller);
    }

    /* Calls of unknown threads cannot be paired: one thread's exit could end another's call. */
    if (caller.lane == NULL) {
        if (rule->object_kind == NULL) {
            tw_lane_instant(&run->batch, unknown_lane(run), fields);
        }
        return;
    }
    if (rule->zone_site == 0) {
        const char *full = rule->enter->cls->name;
        g_autofree char *name = g_strndup(full, strlen(full) - strlen("_enter"));
        rule->zone_site = tw_batch_site(&run->batch, 0, name, rule->cls);
    }
    struct tw_zone_key key = {rule->enter, rule->enter->same_object ? fields->of[TW_ROLE_ID] : 0};
    if (rule->is_exit) {
        tw_lane_end(&run->batch, caller.lane, key, rule->zone_site, fields);
    } else {
        tw_lane_begin(&run->batch, caller.lane, key, false, rule->zone_site, fields->event);
    }
}
