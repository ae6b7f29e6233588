#include "decode/simulated/scribe.h"

static tw_id thread_of(void *context, uint64_t handle)
{
    (void)context;
    return (tw_id)handle;
}

void tw__sim_scribe_open(struct tw_sim_scribe *scribe)
{
    scribe->sites = g_hash_table_new(g_str_hash, g_str_equal);
    scribe->tracks = g_hash_table_new(g_str_hash, g_str_equal);
    scribe->kernel = tw_kernel_new(&(struct tw_kernel_setup){&scribe->batch, TW_SIM_TICKS_PER_SECOND,
                                                             .is_from_start = true, .thread = thread_of});
    scribe->cpu = tw__sim_track(scribe, TW_TRACK_CPU, "CPU 0");
}

void tw__sim_scribe_clear(struct tw_sim_scribe *scribe)
{
    tw_kernel_free(scribe->kernel);
    g_hash_table_destroy(scribe->sites);
    g_hash_table_destroy(scribe->tracks);
}

tw_id tw__sim_track(struct tw_sim_scribe *scribe, enum tw_track_kind kind, const char *name)
{
    tw_id id = GPOINTER_TO_UINT(g_hash_table_lookup(scribe->tracks, name));
    if (id == 0) {
        const struct tw_track track = {scribe->batch.run, kind, g_hash_table_size(scribe->tracks),
                                       .name = name};
        id = scribe->batch.sink->track(scribe->batch.sink, 0, &track);
        g_hash_table_insert(scribe->tracks, (char *)name, GUINT_TO_POINTER(id));
        if (kind == TW_TRACK_THREAD) {
            tw_kernel_name_thread(scribe->kernel, id, name);
        }
    }
    return id;
}

tw_id tw__sim_site(struct tw_sim_scribe *scribe, const char *name, enum tw_level level)
{
    tw_id id = GPOINTER_TO_UINT(g_hash_table_lookup(scribe->sites, name));
    if (id == 0) {
        id = scribe->batch.sink->site(scribe->batch.sink, 0, &(struct tw_site){name, "", .level = level});
        g_hash_table_insert(scribe->sites, (char *)name, GUINT_TO_POINTER(id));
    }
    return id;
}

static struct tw_event next_event(struct tw_sim_scribe *scribe, enum tw_event_kind kind, tw_id track,
                                  tw_id site)
{
    scribe->count++;
    return (struct tw_event){scribe->now, .track = track, .site = site, .kind = kind};
}

void tw__sim_event(struct tw_sim_scribe *scribe, enum tw_event_kind kind, tw_id track, tw_id site)
{
    tw_batch_add(&scribe->batch, next_event(scribe, kind, track, site));
}

void tw__sim_value(struct tw_sim_scribe *scribe, enum tw_event_kind kind, tw_id track, tw_id site,
                   double value)
{
    g_autoptr(GByteArray) args = g_byte_array_new();
    tw_value_append(args, (struct tw_value){TW_VALUE_FLOAT, .f = value});
    struct tw_event event = next_event(scribe, kind, track, site);
    event.args = memcpy(tw_batch_room(&scribe->batch, args->len), args->data, args->len);
    event.args_size = args->len;
    tw_batch_add(&scribe->batch, event);
}

void tw__sim_switch(struct tw_sim_scribe *scribe, tw_id thread)
{
    tw_batch_add_number(&scribe->batch, next_event(scribe, TW_EVENT_SWITCH, scribe->cpu, 0), TW_VALUE_UINT,
                        thread);
    tw_kernel_switch(scribe->kernel, scribe->now, 0, thread);
}

void tw__sim_call(struct tw_sim_scribe *scribe, tw_id caller, uint32_t code, uint64_t handle, uint64_t word)
{
    scribe->count++;
    tw_kernel_event(scribe->kernel, &(struct tw_kernel_event){scribe->now, code, .caller = caller,
                                                              .word_count = word == TW_SIM_NO_WORD ? 1 : 2,
                                                              .words = {handle, word}});
}
