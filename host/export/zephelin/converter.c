#include "export/zephelin.h"

#include <string.h>

#include "export/zephelin/inferences.h"
#include "export/zephelin/threads.h"
#include "symbols/numbering.h"
#include "symbols/regions.h"

#define MAX_CPUS 256
#define NO_THREAD_NAME "none-thread" /* what the instrumentation calls code that runs outside any thread */
#define NO_THREAD (-1)

struct tw_zephelin {
    struct tw_zephelin_setup setup;
    struct tw_tef_rules rules;
    struct tw_tef_fields fields;
    struct tw_tef_writer writer;
    struct tw_tef_inferences *inferences;
    struct tw_tef_threads *threads;
    struct tw_regions *regions;
    int64_t running[MAX_CPUS];
};

struct tw_zephelin *tw_zephelin_new(const struct tw_zephelin_setup *setup)
{
    struct tw_zephelin *self = g_new0(struct tw_zephelin, 1);
    self->setup = *setup;
    tw__tef_rules_init(&self->rules, setup->metadata, setup->legacy);
    self->fields.at = g_new(struct tw_tef_field, self->rules.max_fields);
    tw__tef_writer_init(&self->writer, &self->setup);
    self->inferences = tw__tef_inferences_new(&self->rules, &self->writer);
    self->threads = tw__tef_threads_new();
    self->regions = tw_regions_new(setup->build);
    if (setup->main_thread != 0) {
        self->running[0] = (int64_t)setup->main_thread;
        tw__tef_threads_name(self->threads, self->running[0], "main", strlen("main"), true);
    }
    return self;
}

void tw_zephelin_free(struct tw_zephelin *converter)
{
    tw_regions_free(converter->regions);
    tw__tef_threads_free(converter->threads);
    tw__tef_inferences_free(converter->inferences);
    tw__tef_writer_clear(&converter->writer);
    g_free(converter->fields.at);
    tw__tef_rules_clear(&converter->rules);
    g_free(converter);
}

/* ---- Events ---- */

/* Where the running thread of the event's CPU is kept; NULL if the event has no CPU. */
static int64_t *running_thread(struct tw_zephelin *self, const struct tw_ctf_event *event)
{
    uint64_t cpu = tw__tef_has(&self->fields, TW_SLOT_CPU) ? tw__tef_number(&self->fields, TW_SLOT_CPU)
                   : event->cpu != TW_CTF_NO_CPU           ? (uint64_t)event->cpu
                   : self->setup.legacy                    ? 0
                                                           : MAX_CPUS;
    return cpu < MAX_CPUS ? &self->running[cpu] : NULL;
}

static int64_t follow_threads(struct tw_zephelin *self, const struct tw_ctf_event *event)
{
    const struct tw_tef_fields *fields = &self->fields;
    const struct tw_tef_rule *rule = fields->rule;
    int64_t *running = running_thread(self, event);
    int64_t tid = tw__tef_has(fields, TW_SLOT_THREAD) ? (int64_t)tw__tef_number(fields, TW_SLOT_THREAD)
                  : running != NULL                   ? *running
                                                      : 0;
    if (rule->switches_thread && running != NULL) {
        *running = tid;
    }
    struct tw_value name = tw__tef_text(fields);
    if (rule->names_thread) {
        tw__tef_threads_name(self->threads, tid, name.data, name.size, true);
    } else if (rule->role == TW_TEF_FUNCTION && self->setup.bare_functions && name.size > 0) {
        if (name.size == strlen(NO_THREAD_NAME) && memcmp(name.data, NO_THREAD_NAME, name.size) == 0) {
            tid = NO_THREAD;
        }
        tw__tef_threads_name(self->threads, tid, name.data, name.size, false);
    }
    return tid;
}

static void convert_one(struct tw_zephelin *self, const struct tw_ctf_event *event)
{
    const struct tw_tef_rule *rule = &self->rules.by_class[event->cls->index];
    bool dropped =
        rule->role == TW_TEF_DROPPED || (rule->role == TW_TEF_FUNCTION_SWITCH && self->setup.bare_functions);
    if (dropped && !rule->names_thread && !rule->switches_thread) {
        return;
    }
    const struct tw_tef_fields *fields = &self->fields;
    tw__tef_fields_read(&self->fields, &self->rules, event);
    struct tw_tef_place place = {.tid = follow_threads(self, event), .model = TW_NO_MODEL_NUMBER};
    if (dropped) {
        return;
    }
    place.time_ns = tw_zephelin_shifted(tw__tef_time(fields, event), self->setup.shift_ns);
    if (rule->role == TW_TEF_MEMORY && tw__tef_has(fields, TW_SLOT_ADDRESS)) {
        tw_regions_note(self->regions, tw__tef_number(fields, TW_SLOT_ADDRESS),
                        tw__tef_number(fields, TW_SLOT_USED) + tw__tef_number(fields, TW_SLOT_UNUSED));
    }
    if (self->setup.legacy) { /* it has no numbers for models */
        tw__tef_write(&self->writer, fields, &place);
    } else {
        tw__tef_inferences_pass(self->inferences, event, fields, place);
    }
}

void tw_zephelin_convert(struct tw_zephelin *converter, const struct tw_ctf_event *events, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        convert_one(converter, &events[i]);
    }
}

bool tw_zephelin_is_holding(const struct tw_zephelin *converter)
{
    return tw__tef_inferences_is_holding(converter->inferences);
}

void tw_zephelin_flush(struct tw_zephelin *converter)
{
    tw__tef_inferences_flush(converter->inferences);
}

void tw_zephelin_gap(struct tw_zephelin *converter)
{
    tw__tef_inferences_gap(converter->inferences);
}

void tw_zephelin_next_run(struct tw_zephelin *converter, int64_t shift_ns)
{
    tw__tef_inferences_gap(converter->inferences);
    memset(converter->running, 0, sizeof converter->running);
    converter->running[0] = (int64_t)converter->setup.main_thread;
    converter->setup.shift_ns = shift_ns;
}

void tw_zephelin_adopt_running(struct tw_zephelin *converter, const struct tw_zephelin *other)
{
    memcpy(converter->running, other->running, sizeof converter->running);
}

/* ---- Metadata ---- */

size_t tw_zephelin_thread_names(struct tw_zephelin *converter, bool only_new, GString *out)
{
    return tw__tef_threads_write(converter->threads, only_new, out);
}

void tw_zephelin_adopt_thread_names(struct tw_zephelin *converter, const struct tw_zephelin *other)
{
    tw__tef_threads_adopt(converter->threads, other->threads);
}

/* Takes `args`, and adds nothing if it is NULL. */
static void add_metadata(json_t *events, const char *name, json_t *args)
{
    if (args != NULL) {
        json_array_append_new(events, json_pack("{ss ss ss si si si so}", "name", name, "cat", "zephyr", "ph",
                                                "M", "pid", 0, "tid", 0, "ts", 0, "args", args));
    }
}

json_t *tw_zephelin_metadata(const struct tw_zephelin *converter)
{
    json_t *events = json_array();
    json_auto_t *models = tw__tef_inferences_models(converter->inferences);
    for (size_t i = 0; i < json_array_size(models); i++) {
        add_metadata(events, "MODEL", json_incref(json_array_get(models, i)));
    }
    json_t *symbols = tw_regions_symbols(converter->regions);
    bool says_null = symbols == NULL && converter->setup.legacy && !tw_regions_is_empty(converter->regions);
    add_metadata(events, "MEMORY::SYMBOLS", says_null ? json_null() : symbols);
    add_metadata(events, "MEMORY::STATICALLY_ASSIGNED_MEM", tw_regions_static_memory(converter->regions));
    return events;
}
