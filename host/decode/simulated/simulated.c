#include "decode/simulated/simulated.h"

#include "decode/simulated/machine.h"

#define NS_PER_BYTE 1000000

struct simulation {
    struct tw_decoder decoder;
    struct tw_sim_machine *machine;
    struct tw_sim_scribe scribe;
};

static bool feed(struct tw_decoder *decoder, const uint8_t *bytes, size_t size, struct tw_error *err)
{
    (void)bytes, (void)err;
    struct simulation *self = (struct simulation *)decoder;
    struct tw_batch *batch = &self->scribe.batch;
    tw__sim_machine_run(self->machine, self->scribe.now + size * NS_PER_BYTE);
    tw_batch_flush(batch);
    batch->sink->tally(batch->sink, batch->run,
                       &(struct tw_tally){.events = self->scribe.count, .last_tick = self->scribe.now});
    return true;
}

static bool finish(struct tw_decoder *decoder, struct tw_error *err)
{
    (void)err;
    tw_kernel_break(((struct simulation *)decoder)->scribe.kernel);
    return true;
}

static void free_simulation(struct tw_decoder *decoder)
{
    struct simulation *self = (struct simulation *)decoder;
    tw__sim_machine_free(self->machine);
    tw__sim_scribe_clear(&self->scribe);
    g_free(self);
}

static struct tw_decoder *open_simulation(const struct tw_decoder_setup *setup, struct tw_error *err)
{
    (void)err;
    struct tw_sink *sink = setup->sink;
    tw_id run = sink->run(sink, &(struct tw_run){setup->source, tw_simulated_format.name, tw_sim_motor.name,
                                                 .ticks_per_second = TW_SIM_TICKS_PER_SECOND});
    sink->notice(sink, &(struct tw_notice){
                           run, TW_LEVEL_INFO,
                           .text = "this trace is simulated: no firmware ran, and its times are made up"});

    struct simulation *self = g_new0(struct simulation, 1);
    self->decoder = (struct tw_decoder){.feed = feed, .finish = finish, .free = free_simulation};
    self->scribe.batch.sink = sink;
    self->scribe.batch.run = run;
    tw__sim_scribe_open(&self->scribe);
    self->machine = tw__sim_machine_new(&tw_sim_motor, &self->scribe);
    return &self->decoder;
}

const struct tw_format tw_simulated_format = {.name = "simulated", .open = open_simulation};
