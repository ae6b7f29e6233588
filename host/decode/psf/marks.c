/* What the program marks itself: counters, states, intervals, runnables, and the events of extensions. */
#include <inttypes.h>

#include "decode/psf/state.h"

/* An automatic interrupt's number stands in for a handle, above any that is an address. */
#define AUTOMATIC_ISR (UINT64_C(1) << 62)

static tw_id plain_site(struct tw_psf_run *run, const char *name)
{
    return run->batch.sink->site(run->batch.sink, 0, &(struct tw_site){.name = name, .file = ""});
}

static void put_instant(struct tw_psf_run *run, const struct tw_psf_event *event, tw_id site)
{
    tw_id track = tw_psf_stage(run, event->core);
    uint8_t *args = tw_batch_room(&run->batch, (size_t)TW_PSF_MAX_WORDS * TW_NUMBER_SIZE);
    uint8_t *at = args;
    for (unsigned i = 0; i < event->word_count; i++) {
        at = tw_put_number(at, TW_VALUE_UINT, tw_psf_param(run, event, i));
    }
    tw_batch_add_written(&run->batch, (struct tw_event){event->time, args, 0, track, site, TW_EVENT_INSTANT},
                         at);
}

/* Runnables do not nest: one ends where the next begins. A site of 0 begins none. */
static void change_runnable(struct tw_psf_run *run, const struct tw_psf_event *event, tw_id site)
{
    struct tw_event change = {.time = event->time, .kind = TW_EVENT_ZONE_END};
    struct tw_psf_thing *actor = tw_psf_actor(run, event->core, &change.track);
    if (actor == NULL && run->cores[event->core].is_starting) {
        actor = tw_psf_thing(run, 0);
        change.track = tw_psf_stage(run, event->core);
    }
    if (actor == NULL) { /* one task's stop could end another's runnable */
        if (site != 0) {
            put_instant(run, event, site);
        }
        return;
    }
    if (actor->runnable_epoch == run->epoch || site == 0) {
        tw_batch_add(&run->batch, change);
    }
    actor->runnable_epoch = site != 0 ? run->epoch : 0;
    if (site != 0) {
        change.kind = TW_EVENT_ZONE_BEGIN;
        change.site = site;
        tw_batch_add(&run->batch, change);
    }
}

static const struct tw_psf_extension *extension_of(const struct tw_psf_run *run, unsigned code)
{
    for (guint i = 0; i < run->extensions->len; i++) {
        const struct tw_psf_extension *extension =
            &g_array_index(run->extensions, struct tw_psf_extension, i);
        if (code - extension->first < extension->count) {
            return extension;
        }
    }
    return NULL;
}

bool tw_psf_run_expects(const struct tw_psf_run *run, unsigned code, unsigned word_count)
{
    const struct tw_psf_code *row = &run->codes[code];
    return row->action != TW_PSF_UNKNOWN ? word_count >= row->least : extension_of(run, code) != NULL;
}

static void take_automatic_isr(struct tw_psf_run *run, const struct tw_psf_event *event, uint64_t step)
{
    struct tw_psf_thing *isr = tw_psf_thing(run, AUTOMATIC_ISR + step / 2);
    if (isr->name == NULL) {
        isr->name = g_strdup_printf("IRQ %" PRIu64, step / 2);
    }
    (step % 2 == 0 ? tw_psf_isr_begin : tw_psf_isr_resume)(run, event, isr);
}

static void take_unknown(struct tw_psf_run *run, const struct tw_psf_event *event,
                         const struct tw_psf_code *row)
{
    const struct tw_psf_extension *extension = row->name == NULL ? extension_of(run, event->code) : NULL;
    uint64_t step = extension != NULL ? event->code - extension->first : 0;
    if (extension != NULL && g_strcmp0(extension->thing->name, "AutoISR") == 0) {
        take_automatic_isr(run, event, step);
        return;
    }
    tw_id *site = &run->sites[event->code];
    if (*site == 0) {
        g_autofree char *owner = extension != NULL ? tw_psf_label(run, extension->thing, "extension") : NULL;
        g_autofree char *name = row->name != NULL ? g_strdup(row->name)
                                : owner != NULL   ? g_strdup_printf("%s %" PRIu64, owner, step)
                                                  : g_strdup_printf("event 0x%03X", event->code);
        *site = plain_site(run, name);
    }
    if (extension != NULL && extension->thing->options & TW_PSF_IS_RUNNABLE) {
        change_runnable(run, event, *site);
    } else {
        put_instant(run, event, *site);
    }
}

static void take_interval(struct tw_psf_run *run, const struct tw_psf_event *event,
                          struct tw_psf_thing *channel, bool begins)
{
    g_autofree char *label = channel->name == NULL ? tw_psf_label(run, channel, "interval") : NULL;
    const char *name = label != NULL ? label : channel->name;
    uint64_t instance = tw_psf_param(run, event, 1);
    uint8_t value[TW_NUMBER_SIZE];
    struct tw_event edge = {.time = event->time, .args = value};
    if (begins) {
        edge.site = tw_psf_site(run, channel, "interval");
        edge.args_size = (uint32_t)(tw_put_number(value, TW_VALUE_UINT, tw_psf_param(run, event, 2)) - value);
        tw_kernel_interval_begin(run->kernel, channel->key.number, name, instance, &edge);
    } else {
        tw_kernel_interval_end(run->kernel, channel->key.number, name, instance, &edge);
    }
}

static void take_named(struct tw_psf_run *run, const struct tw_psf_event *event, enum tw_psf_action action)
{
    struct tw_psf_thing *thing = tw_psf_thing(run, tw_psf_param(run, event, 0));
    uint64_t value = tw_psf_param(run, event, 1);
    if (action == TW_PSF_COUNTER) {
        struct tw_event sample = {
            .time = event->time, .track = tw_psf_counter(run, thing), .kind = TW_EVENT_COUNTER};
        tw_batch_add_number(&run->batch, sample, TW_VALUE_INT, tw_zigzag(tw_psf_signed(run, value)));
    } else if (action == TW_PSF_COUNTER_LIMIT) {
        g_autofree char *label = tw_psf_label(run, thing, "counter");
        g_autofree char *name = g_strconcat(label, " is past its limit", NULL);
        put_instant(run, &(struct tw_psf_event){.time = event->time, .core = event->core},
                    plain_site(run, name));
    } else if (action == TW_PSF_STATE) {
        g_autofree char *name = tw_psf_label(run, thing, "state machine");
        tw_id site = value != 0 ? tw_psf_site(run, tw_psf_thing(run, value), "state") : 0;
        tw_kernel_state(run->kernel, thing->key.number, name, event->time, site);
    } else if (action == TW_PSF_RUNNABLE_START) {
        change_runnable(run, event, tw_psf_site(run, thing, "runnable"));
    } else {
        take_interval(run, event, thing, action == TW_PSF_INTERVAL_START);
    }
}

void tw_psf_mark(struct tw_psf_run *run, const struct tw_psf_event *event, const struct tw_psf_code *row)
{
    if (row->action == TW_PSF_UNKNOWN || row->action == TW_PSF_INSTANT || event->word_count < row->least) {
        take_unknown(run, event, row);
    } else if (row->action == TW_PSF_RUNNABLE_STOP) {
        change_runnable(run, event, 0);
    } else {
        take_named(run, event, row->action);
    }
}
