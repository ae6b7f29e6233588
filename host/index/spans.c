#include "index/spans.h"

static void push(struct tw_stack *stack, struct tw_open_span span)
{
    if (stack->depth == stack->capacity) {
        stack->capacity = MIN(MAX(2 * stack->capacity, 8), TW_MAX_DEPTH);
        stack->spans = g_renew(struct tw_open_span, stack->spans, stack->capacity);
    }
    stack->spans[stack->depth++] = span;
}

static void open_span(struct tw_stack *stack, const struct tw_record *record, tw_id label)
{
    push(stack, (struct tw_open_span){record->time, 0, record->serial, label, record->kind});
}

static bool outermost_is(const struct tw_stack *stack, unsigned kind)
{
    return stack->depth > 0 && stack->spans[0].kind == kind;
}

/* Close every span: the outermost as `ending` says, and those inside it as cut. */
static void close_all(struct tw_stack *stack, uint64_t time, enum tw_ending ending, tw_span_handler *closed,
                      void *context)
{
    while (stack->depth > 0) {
        tw__stack_pop(stack, time, stack->depth == 1 ? ending : TW_CUT, closed, context);
    }
}

static tw_id switched_to(const struct tw_record *record)
{
    struct tw_value_reader in = tw_values(record->args, record->args_size);
    struct tw_value value;
    bool is_id = tw_value_next(&in, &value) && (value.type == TW_VALUE_UINT || value.type == TW_VALUE_INT);
    return is_id && value.u <= TW_MAX_TRACKS ? (tw_id)value.u : 0;
}

bool tw__stack_step_rare(struct tw_stack *stack, const struct tw_record *record, tw_span_handler *closed,
                         void *context)
{
    bool matches = true;
    switch (record->kind) {
    case TW_EVENT_ZONE_BEGIN:
        if (stack->depth == TW_MAX_DEPTH) {
            close_all(stack, record->time, TW_CUT, closed, context);
        }
        open_span(stack, record, record->site);
        break;
    case TW_EVENT_STRAY_END:
        matches = false;
        break;
    case TW_EVENT_IRQ_ENTER: /* an interrupt cannot preempt itself, so whatever is open has lost its end */
        close_all(stack, record->time, TW_CUT, closed, context);
        open_span(stack, record, record->site);
        break;
    case TW_EVENT_IRQ_EXIT:
        matches = outermost_is(stack, TW_EVENT_IRQ_ENTER);
        close_all(stack, record->time, matches ? TW_ENDED : TW_CUT, closed, context);
        break;
    case TW_EVENT_SWITCH:
    case TW_EVENT_FRAME:
        close_all(stack, record->time, outermost_is(stack, record->kind) ? TW_ENDED : TW_CUT, closed,
                  context);
        if (record->kind == TW_EVENT_FRAME ? record->site != 0 : record->args_size > 0) {
            open_span(stack, record, record->kind == TW_EVENT_SWITCH ? switched_to(record) : record->site);
        }
        break;
    case TW_EVENT_STATE:
        close_all(stack, record->time, outermost_is(stack, TW_EVENT_STATE) ? TW_ENDED : TW_CUT, closed,
                  context);
        if (record->site != 0) {
            open_span(stack, record, record->site);
        }
        break;
    case TW_EVENT_CUT:
        if (stack->depth > 0) {
            tw__stack_pop(stack, record->time, TW_CUT, closed, context);
        }
        break;
    case TW_RECORD_CUT:
        close_all(stack, record->time, TW_CUT, closed, context);
        break;
    case TW_RECORD_RUN_END: {
        bool is_endless = outermost_is(stack, TW_EVENT_SWITCH) || outermost_is(stack, TW_EVENT_FRAME) ||
                          outermost_is(stack, TW_EVENT_STATE);
        close_all(stack, record->time, is_endless ? TW_OUTLASTED : TW_CUT, closed, context);
        break;
    }
    default:
        break;
    }
    return matches;
}

void tw_stack_put(GByteArray *out, const struct tw_stack *stack)
{
    struct tw_open_span outer = {0};
    for (uint32_t i = 0; i < stack->depth; i++) {
        const struct tw_open_span *span = &stack->spans[i];
        tw_put(out, span->kind);
        tw_put(out, span->label);
        tw_put(out, span->start - outer.start);
        tw_put(out, span->serial - outer.serial);
        tw_put(out, span->nested);
        outer = *span;
    }
}

bool tw_stack_load(struct tw_stack *stack, struct tw_bytes in)
{
    struct tw_open_span span = {0};
    stack->depth = 0;
    while (tw_bytes_left(&in) > 0 && stack->depth < TW_MAX_DEPTH) {
        span.kind = (uint32_t)tw_get_up_to(&in, TW_OP_KIND);
        span.label = (tw_id)tw_get_up_to(&in, TW_MAX_SITES);
        span.start += tw_get(&in);
        span.serial += tw_get(&in);
        span.nested = tw_get(&in);
        push(stack, span);
    }
    return !in.failed && tw_bytes_left(&in) == 0;
}

void tw_stack_clear(struct tw_stack *stack)
{
    g_free(stack->spans);
    *stack = (struct tw_stack){0};
}
