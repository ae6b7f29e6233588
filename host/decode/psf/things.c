/* Names for handles, and the tracks and sites that bear them. */
#include <inttypes.h>

#include "decode/psf/state.h"

static void free_thing(void *data)
{
    struct tw_psf_thing *thing = data;
    g_free(thing->name);
    g_free(thing->last_name);
    g_free(thing);
}

void tw_psf_things_init(struct tw_psf_run *run, const uint8_t *preamble)
{
    tw_known_init(&run->things, free_thing);
    for (size_t i = 0; i < run->header.entry_count; i++) {
        struct tw_psf_entry entry = tw_psf_entry_at(&run->header, preamble, i);
        if (entry.handle == 0) {
            continue;
        }
        struct tw_psf_thing *thing = tw_psf_thing(run, entry.handle);
        const char *name = (const char *)entry.name;
        tw_psf_rename(run, thing, name, strnlen(name, run->header.name_size));
        thing->options = entry.options;
        if (run->is_dump) {
            g_free(thing->last_name);
            thing->last_name = g_strdup(thing->name);
        }
        if (entry.options & TW_PSF_IS_IDLE_NAME) {
            run->idle_name = thing;
        } else if (entry.options & TW_PSF_IS_EXTENSION) {
            struct tw_psf_extension extension = {thing, entry.states[1], entry.states[2]};
            g_array_append_val(run->extensions, extension);
        } else if (entry.options & TW_PSF_IS_HEAP && run->heap == NULL) {
            run->heap = thing;
            run->heap_used = run->is_dump ? 0 : entry.states[0];
            run->heap_size = entry.states[2];
            run->dumped_use = run->is_dump ? entry.states[0] : 0;
            run->dumped_peak = run->is_dump ? entry.states[1] : 0;
        }
    }
}

static struct tw_psf_thing *counterpart(struct tw_psf_run *run, const struct tw_psf_thing *thing)
{
    return thing != NULL ? tw_psf_thing(run, thing->key.number) : NULL;
}

void tw_psf_things_inherit(struct tw_psf_run *run, const struct tw_psf_run *last)
{
    const struct tw_psf_thing *old = NULL;
    TW_EACH_KNOWN(old, &last->things)
    {
        if (old->name != NULL || old->options != 0) {
            struct tw_psf_thing *thing = counterpart(run, old);
            thing->name = g_strdup(old->name);
            thing->last_name = g_strdup(old->last_name);
            thing->options = old->options;
        }
    }
    for (guint i = 0; i < last->extensions->len; i++) {
        struct tw_psf_extension extension = g_array_index(last->extensions, struct tw_psf_extension, i);
        extension.thing = counterpart(run, extension.thing);
        g_array_append_val(run->extensions, extension);
    }
    run->idle_name = counterpart(run, last->idle_name);
    run->heap = counterpart(run, last->heap);
    run->heap_used = last->heap_used;
    run->heap_size = last->heap_size;
}

static const char *name_of(const struct tw_psf_run *run, const struct tw_psf_thing *thing, uint64_t handle)
{
    if (thing != NULL && thing->name != NULL) {
        return thing->name;
    }
    return run->input->objects != NULL ? tw_kernel_objects_name(run->input->objects, handle) : NULL;
}

char *tw_psf_label(const struct tw_psf_run *run, const struct tw_psf_thing *thing, const char *noun)
{
    const char *name = name_of(run, thing, thing->key.number);
    return name != NULL ? g_strdup(name) : g_strdup_printf("%s 0x%08" PRIx64, noun, thing->key.number);
}

const char *tw_psf_symbol_at(void *context, uint64_t address)
{
    struct tw_psf_run *run = context;
    return name_of(run, tw_known_find(&run->things, (struct tw_key){.number = address}), address);
}

static void name_track(struct tw_psf_run *run, tw_id *id, struct tw_track track)
{
    track.run = run->batch.run;
    *id = run->batch.sink->track(run->batch.sink, *id, &track);
}

static bool is_idle(const struct tw_psf_run *run, const char *name)
{
    const char *idle = run->idle_name != NULL && run->idle_name->name != NULL ? run->idle_name->name
                       : run->header.kernel == TW_PSF_ZEPHYR                  ? "idle"
                                                                              : "IDLE";
    return tw_kernel_is_idle_name(name, idle);
}

static void name_thread(struct tw_psf_run *run, struct tw_psf_thing *thing)
{
    g_autofree char *name = tw_psf_label(run, thing, "task");
    name_track(run, &thing->thread,
               (struct tw_track){0, TW_TRACK_THREAD, thing->key.number, thing->generation, .name = name});
    tw_kernel_name_thread(run->kernel, thing->thread, name);
    if (is_idle(run, name)) {
        tw_kernel_set_idle(run->kernel, thing->thread);
    }
}

tw_id tw_psf_thread(struct tw_psf_run *run, struct tw_psf_thing *thing)
{
    if (thing->thread == 0) {
        name_thread(run, thing);
    }
    return thing->thread;
}

tw_id tw_psf_thread_at(void *context, uint64_t handle)
{
    return tw_psf_thread(context, tw_psf_thing(context, handle));
}

tw_id tw_psf_cpu(struct tw_psf_run *run, unsigned core)
{
    if (run->cores[core].track == 0) {
        g_autofree char *name = g_strdup_printf("CPU %u", core);
        name_track(run, &run->cores[core].track, (struct tw_track){0, TW_TRACK_CPU, core, .name = name});
    }
    return run->cores[core].track;
}

static tw_id site_for(struct tw_psf_run *run, const struct tw_psf_thing *thing, const char *noun)
{
    static const char *const value[] = {"value"};
    g_autofree char *name = tw_psf_label(run, thing, noun);
    struct tw_site site = {name, "", 0, TW_LEVEL_TRACE, 1, value};
    return run->batch.sink->site(run->batch.sink, 0, &site);
}

static void name_isr(struct tw_psf_run *run, struct tw_psf_thing *thing, unsigned core)
{
    g_autofree char *label = tw_psf_label(run, thing, "ISR");
    g_autofree char *name =
        run->header.core_count > 1 ? g_strdup_printf("%s on CPU %u", label, core) : g_strdup(label);
    struct tw_track track = {0, TW_TRACK_INTERRUPT, thing->key.number, .name = name,
                             .parent = tw_psf_cpu(run, core)};
    name_track(run, &thing->isrs[core], track);
    thing->isr_site = site_for(run, thing, "ISR");
}

tw_id tw_psf_isr(struct tw_psf_run *run, struct tw_psf_thing *thing, unsigned core)
{
    if (thing->isrs[core] == 0) {
        name_isr(run, thing, core);
    }
    return thing->isrs[core];
}

static void name_counter(struct tw_psf_run *run, struct tw_psf_thing *thing)
{
    g_autofree char *name = tw_psf_label(run, thing, "counter");
    name_track(run, &thing->counter, (struct tw_track){0, TW_TRACK_COUNTER, thing->key.number, .name = name});
}

tw_id tw_psf_counter(struct tw_psf_run *run, struct tw_psf_thing *thing)
{
    if (thing->counter == 0) {
        name_counter(run, thing);
    }
    return thing->counter;
}

tw_id tw_psf_site(struct tw_psf_run *run, struct tw_psf_thing *thing, const char *noun)
{
    if (thing->site == 0) {
        thing->site = site_for(run, thing, noun);
    }
    return thing->site;
}

void tw_psf_rename(struct tw_psf_run *run, struct tw_psf_thing *thing, const char *name, size_t size)
{
    if (size == 0) {
        return;
    }
    g_free(thing->name);
    thing->name = g_strndup(name, size);
    thing->site = 0;
    if (thing->thread != 0 && !thing->has_ended) {
        name_thread(run, thing);
    }
    if (thing->counter != 0) {
        name_counter(run, thing);
    }
    for (unsigned core = 0; core < run->header.core_count; core++) {
        if (thing->isrs[core] != 0) {
            name_isr(run, thing, core);
        }
    }
    if (thing->is_object) {
        tw_kernel_name_object(run->kernel, TW_CLASS_DECLARED, thing->key.number, thing->name);
    }
}

void tw_psf_unname(struct tw_psf_thing *thing)
{
    g_free(thing->name);
    thing->name = g_strdup(thing->last_name);
    thing->is_object = false;
}
