#include "model/names.h"

#include <glib.h>

static const char *const track_kinds[TW_TRACK_KIND_COUNT] = {"cpu",    "interrupt", "thread", "counter",
                                                             "frames", "object",    "state"};
static const char *const track_roles[TW_AS_COUNT] = {
    "",          "idle",           "mutex",        "semaphore",    "queue",      "buffer",
    "condition", "event",          "notification", "timer",        "work",       "work_queue",
    "slab",      "heap",           "interval",     "thread_state", "cpu_state",  "state_machine",
    "priority",  "stack_headroom", "fill_level",   "heap_use",     "heap_growth"};
static const char *const levels[TW_LEVEL_COUNT] = {"trace", "debug", "info", "warn", "error"};
static const char *const gap_causes[TW_GAP_CAUSE_COUNT] = {"joined", "dropped",  "link",    "clock",
                                                           "file",   "unpaired", "stopped", "overwritten"};

#define NAME_IN(table, index) ((unsigned)(index) < G_N_ELEMENTS(table) ? (table)[index] : "unknown")

const char *tw_track_kind_name(enum tw_track_kind kind)
{
    return NAME_IN(track_kinds, kind);
}

const char *tw_track_role_name(enum tw_track_role role)
{
    return NAME_IN(track_roles, role);
}

const char *tw_level_name(enum tw_level level)
{
    return NAME_IN(levels, level);
}

const char *tw_gap_cause_name(enum tw_gap_cause cause)
{
    return NAME_IN(gap_causes, cause);
}

bool tw_level_parse(const char *name, enum tw_level *level)
{
    if (g_ascii_strcasecmp(name, "warning") == 0) {
        name = "warn";
    }
    for (unsigned i = 0; i < TW_LEVEL_COUNT; i++) {
        if (g_ascii_strcasecmp(name, levels[i]) == 0) {
            *level = i;
            return true;
        }
    }
    return false;
}
