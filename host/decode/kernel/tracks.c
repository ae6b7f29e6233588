/* The model's tracks and sites, and the bytes of its events. */
#include "decode/kernel/model.h"

#define NS_PER_SECOND 1000000000u
#define CODES_PER_CALL (1u << TW_KERNEL_OPERATION_SHIFT)

const struct tw_class_words tw_class_words[TW_CLASS_COUNT] = {
#define X(name, number, role, noun, put, get) [number] = {TW_AS_##role, noun, put, get},
    TW_KERNEL_CLASSES(X)
#undef X
};

static const struct {
    const char *name, *value;
} operations[TW_CALL_COUNT] = {
#define X(name, number, text, value) [number] = {text, value},
    TW_KERNEL_OPERATIONS(X)
#undef X
};

static const char *const outcomes[TW_OUTCOME_COUNT] = {
#define X(name, number, suffix) [number] = (suffix),
    TW_KERNEL_OUTCOMES(X)
#undef X
};

static const struct {
    const char *name, *link;
} states[TW_STATE_COUNT] = {
    [TW_STATE_RUNNING] = {"running", NULL},   [TW_STATE_NEXT_JOB] = {"running", NULL},
    [TW_STATE_READY] = {"ready", NULL},       [TW_STATE_PREEMPTED] = {"preempted", NULL},
    [TW_STATE_BLOCKED] = {"blocked", " on "}, [TW_STATE_CONTENDING] = {"blocked", " on "},
    [TW_STATE_SLEEPING] = {"sleeping", NULL}, [TW_STATE_SUSPENDED] = {"suspended", NULL},
    [TW_STATE_HELD] = {"held", " by "},       [TW_STATE_SHARED] = {"shared", NULL},
    [TW_STATE_HANDLING] = {"handler", NULL},
};

void tw__kernel_track(struct tw_kernel *kernel, tw_id *id, struct tw_track track, const char *name,
                      const char *suffix)
{
    struct tw_sink *sink = kernel->batch->sink;
    g_autofree char *whole = g_strconcat(name, suffix, NULL);
    track.run = kernel->batch->run;
    track.name = whole;
    *id = sink->track(sink, *id, &track);
}

void tw__kernel_state_site(struct tw_kernel *kernel, tw_id *id, enum tw_state state, tw_id other,
                           const char *other_name)
{
    static const char *const waker[] = {"waker" TW_TRACK_ARG_SUFFIX};
    struct tw_sink *sink = kernel->batch->sink;
    g_autofree char *name =
        g_strconcat(states[state].name, other != 0 ? states[state].link : NULL, other_name, NULL);
    struct tw_site site = {name, "", tw_state_code(state, other), TW_LEVEL_TRACE, state == TW_STATE_READY,
                           waker};
    *id = sink->site(sink, *id, &site);
}

static tw_id define_call_site(struct tw_kernel *kernel, const struct tw_call *call)
{
    static const char caller[] = "caller" TW_TRACK_ARG_SUFFIX;
    static const char *const block_args[TW_BLOCK_ARG_COUNT] = {caller, "address", "size", "stack"};
    static const char holder[] = "holder" TW_TRACK_ARG_SUFFIX;
    const char *const call_args[TW_CALL_ARG_COUNT] = {caller, operations[call->operation].value, "waited_ns",
                                                      holder, "priority_inverted"};
    const struct tw_class_words *words = &tw_class_words[call->class];
    const char *verb = call->operation == TW_CALL_PUT   ? words->put
                       : call->operation == TW_CALL_GET ? words->get
                                                        : operations[call->operation].name;
    bool is_block = call->class == TW_CLASS_HEAP && call->outcome != TW_OUTCOME_BLOCKS &&
                    (call->operation == TW_CALL_ALLOCATE || call->operation == TW_CALL_FREE);
    g_autofree char *name = g_strconcat(verb, outcomes[call->outcome], NULL);
    struct tw_site site = {
        .name = name,
        .file = "",
        .line = TW_KERNEL_CODE_OF(call->class, call->operation, call->outcome),
        .arg_count = is_block ? TW_BLOCK_ARG_COUNT : TW_CALL_ARG_COUNT,
        .arg_names = is_block ? block_args : call_args,
    };
    return kernel->batch->sink->site(kernel->batch->sink, 0, &site);
}

tw_id tw__kernel_call_site(struct tw_kernel *kernel, const struct tw_call *call)
{
    if (kernel->call_sites[call->operation] == NULL) {
        kernel->call_sites[call->operation] = g_new0(tw_id, CODES_PER_CALL);
    }
    tw_id *site = &kernel->call_sites[call->operation][TW_KERNEL_CODE_OF(call->class, 0, call->outcome)];
    if (*site == 0) {
        *site = define_call_site(kernel, call);
    }
    return *site;
}

static uint8_t *put_if(uint8_t *at, bool is_known, enum tw_value_type type, uint64_t number)
{
    if (is_known) {
        return tw_put_number(at, type, number);
    }
    *at = TW_VALUE_NULL;
    return at + 1;
}

void tw__kernel_put_call(struct tw_kernel *kernel, tw_id track, const struct tw_call *call,
                         const struct tw_wait *wait)
{
    tw_id site = tw__kernel_call_site(kernel, call);
    uint8_t *args = tw_batch_room(kernel->batch, TW_CALL_ARG_COUNT * TW_NUMBER_SIZE);
    uint8_t *at = put_if(args, call->caller != 0, TW_VALUE_UINT, call->caller);
    if (call->has_value && call->class == TW_CLASS_THREAD) {
        at = tw_put_number(at, TW_VALUE_INT, tw_zigzag((int32_t)call->value));
    } else if (call->has_value || wait != NULL) {
        at = put_if(at, call->has_value, TW_VALUE_UINT, call->value);
    }
    if (wait != NULL) {
        uint64_t rate = kernel->setup.ticks_per_second;
        unsigned __int128 ns =
            ((unsigned __int128)(call->time - wait->since) * NS_PER_SECOND + rate / 2) / rate;
        at = tw_put_number(at, TW_VALUE_UINT, (uint64_t)MIN(ns, INT64_MAX));
        if (wait->holder != 0) {
            at = tw_put_number(tw_put_number(at, TW_VALUE_UINT, wait->holder), TW_VALUE_BOOL,
                               wait->is_inverted);
        }
    }
    tw_batch_add_written(kernel->batch, (struct tw_event){call->time, args, 0, track, site, TW_EVENT_INSTANT},
                         at);
}

void tw__meter_put(struct tw_kernel *kernel, struct tw_meter *meter, uint64_t time, int64_t value,
                   uint64_t limit)
{
    uint8_t *args = tw_batch_room(kernel->batch, 2 * TW_NUMBER_SIZE);
    uint8_t *at = tw_put_number(args, TW_VALUE_INT, tw_zigzag(value));
    if (limit != 0) {
        at = tw_put_number(at, TW_VALUE_UINT, limit);
    }
    tw_batch_add_written(kernel->batch, (struct tw_event){time, args, 0, meter->track, 0, TW_EVENT_COUNTER},
                         at);
    meter->is_shown = true;
    meter->value = value;
}
