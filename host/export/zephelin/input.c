#include "export/zephelin/input.h"

#define BETWEEN_RUNS_NS 1000000

struct pass {
    const struct tw_tef_input *input;
    const struct tw_zephelin_file_setup *listener;
    struct tw_zephelin *converter;
    void (*end_run)(void *context);
    void *context;
    uint64_t shift_ns, latest_ns, start_offset;
    bool has_events, restarted;
};

bool tw__tef_input_open(struct tw_tef_input *input, const char *path, const struct tw_input_options *options,
                        struct tw_error *err)
{
    input->path = path;
    input->reader = tw_ctf_reader_open(path, options, err);
    return input->reader != NULL && tw__tef_survey(input->reader, &input->survey, err) &&
           (input->survey.events > 0 || tw_fail(err, TW_ERR_CORRUPT, "%s: holds no events", path));
}

void tw__tef_input_close(struct tw_tef_input *input)
{
    g_clear_pointer(&input->reader, tw_ctf_reader_close);
}

static void on_notice(void *context, const struct tw_notice *notice)
{
    const struct pass *pass = context;
    if (pass->listener != NULL) {
        pass->listener->notice(pass->listener->context, pass->input->path, notice);
    }
}

static void on_gap(void *context, const struct tw_gap *gap)
{
    const struct pass *pass = context;
    tw_zephelin_gap(pass->converter);
    if (pass->listener != NULL) {
        pass->listener->gap(pass->listener->context, pass->input->path, gap);
    }
}

static void on_start(void *context, uint64_t offset)
{
    struct pass *pass = context;
    pass->restarted = pass->has_events;
    pass->start_offset = offset;
}

/* TEF has one time axis, on which runs that each begin at 0 would be mixed. */
static void begin_run(struct pass *pass, uint64_t first_ns)
{
    uint64_t begin_ns = pass->latest_ns + BETWEEN_RUNS_NS;
    pass->shift_ns = begin_ns - first_ns;
    pass->restarted = false;
    tw_zephelin_next_run(pass->converter, (int64_t)pass->shift_ns);
    if (pass->end_run != NULL) {
        pass->end_run(pass->context);
    }
    g_autofree char *text =
        g_strdup_printf("the target restarted; what was open is closed, and the next run is placed at %.6f s",
                        (double)begin_ns / 1e9);
    on_notice(pass, &(struct tw_notice){.offset = pass->start_offset, .text = text});
}

static void on_events(void *context, const struct tw_ctf_event *events, size_t count)
{
    struct pass *pass = context;
    if (count > 0 && pass->restarted) {
        begin_run(pass, events[0].time);
    }
    for (size_t i = 0; pass->input->survey.restarts && i < count; i++) {
        pass->latest_ns = MAX(pass->latest_ns, tw_zephelin_shifted(events[i].time, (int64_t)pass->shift_ns));
    }
    pass->has_events |= count > 0;
    tw_zephelin_convert(pass->converter, events, count);
}

struct tw_zephelin *tw__tef_input_convert(const struct tw_tef_input *input, struct tw_zephelin_setup setup,
                                          void (*end_run)(void *context),
                                          const struct tw_zephelin_file_setup *listener, struct tw_error *err)
{
    setup.metadata = tw_ctf_reader_metadata(input->reader);
    setup.legacy = !tw_ctf_has_packets(setup.metadata);
    setup.tflm_models = input->survey.tflm_models;
    setup.main_thread = input->survey.main_thread;
    struct pass pass = {.input = input,
                        .listener = listener,
                        .converter = tw_zephelin_new(&setup),
                        .end_run = end_run,
                        .context = setup.context,
                        .shift_ns = (uint64_t)setup.shift_ns};
    const struct tw_ctf_visitor visitor = {
        .context = &pass, .events = on_events, .start = on_start, .gap = on_gap, .notice = on_notice};
    if (!tw_ctf_reader_run(input->reader, &visitor, err)) {
        tw_zephelin_free(pass.converter);
        return NULL;
    }
    tw_zephelin_flush(pass.converter);
    return pass.converter;
}
