#include "server/subjects.h"

#include <glib.h>
#include <string.h>

#include "decode/zephyr/gauges.h"

/* A program's own zone or counter may have such a name, but hardly the argument too. */
static const struct {
    const char *name, *prefix, *argument;
} subjects[TW_SUBJECT_COUNT] = {
    [TW_SUBJECT_INFERENCE] = {"inference", "INFERENCE::MODEL", NULL},
    [TW_SUBJECT_LAYER] = {"layer", "MODEL", "op_idx"},
    [TW_SUBJECT_MEMORY] = {"memory", TW_GAUGE_MEMORY, "used"},
    [TW_SUBJECT_CPU_LOAD] = {"cpu_load", TW_GAUGE_CPU_LOAD, "percent"},
    [TW_SUBJECT_DIE_TEMP] = {"die_temp", TW_GAUGE_DIE_TEMP, "celsius"},
};

static bool has_argument(const struct tw_site *site, const char *name)
{
    for (uint32_t i = 0; i < site->arg_count; i++) {
        if (strcmp(site->arg_names[i], name) == 0) {
            return true;
        }
    }
    return false;
}

enum tw_subject tw_subject_of(const struct tw_site *site)
{
    if (site == NULL) {
        return TW_SUBJECT_NONE;
    }
    for (enum tw_subject subject = TW_SUBJECT_NONE + 1; subject < TW_SUBJECT_COUNT; subject++) {
        const char *argument = subjects[subject].argument;
        if (g_str_has_prefix(site->name, subjects[subject].prefix) &&
            (argument == NULL || has_argument(site, argument))) {
            return subject;
        }
    }
    /* Zephelin's TEF of 2025 calls it so. */
    return strcmp(site->name, "zpl_inference") == 0 ? TW_SUBJECT_INFERENCE : TW_SUBJECT_NONE;
}

const char *tw_subject_name(enum tw_subject subject)
{
    return subjects[subject].name;
}

static bool note_sample(void *has, const struct tw_event_item *item)
{
    (void)item;
    *(bool *)has = true;
    return false;
}

bool tw_has_samples(const struct tw_query *query, tw_id track, bool *has, struct tw_error *err)
{
    struct tw_event_filter filter = {.track = track, .kinds = 1u << TW_EVENT_SAMPLE};
    *has = false;
    return tw_query_events(query, &filter, note_sample, has, err);
}
