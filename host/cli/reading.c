#include "cli/reading.h"

#include "cli/command.h"
#include "cli/session.h"
#include "decode/timeline.h"

struct alone {
    struct tw_args args; /* first, so that the session's report can find the rest */
    struct tw_source_setup source;
    tw_trace_user *use;
    void *context;
};

static void single_out(struct alone *alone, const struct tw_args *args, size_t source)
{
    alone->args = *args;
    alone->source = args->sources[source];
    alone->args.sources = &alone->source;
    alone->args.source_count = 1;
    alone->source.options.has_company = false;
    alone->source.options.timeline = alone->args.timeline = tw_timeline_new();
}

static bool hand_over(const struct tw_args *args, const struct tw_snapshot *snapshot, struct tw_error *err)
{
    const struct alone *alone = (const struct alone *)args;
    return alone->use(alone->context, snapshot, err);
}

bool tw_read_alone(const struct tw_args *args, size_t source, tw_trace_user *use, void *context,
                   struct tw_error *err)
{
    struct alone alone = {.use = use, .context = context};
    single_out(&alone, args, source);
    bool ok = tw_session_report(&(struct tw_session){.args = &alone.args}, hand_over, err);
    tw_timeline_free(alone.args.timeline);
    return ok;
}

bool tw_view_alone(const struct tw_args *args, size_t source, const struct tw_snapshot *baseline,
                   const char *budgets, struct tw_error *err)
{
    struct alone alone;
    single_out(&alone, args, source);
    alone.args.baseline_trace = baseline;
    alone.args.baseline = baseline != NULL ? args->sources[1 - source].name : NULL;
    alone.args.budgets_text = budgets;
    bool ok = tw_command_view.run(&alone.args, err);
    tw_timeline_free(alone.args.timeline);
    return ok;
}
