/* How records open and close spans. The writer and every query run this one machine, so a block gives the
 * same spans whenever it is read. */
#pragma once

#include "model/value.h"
#include "store/block.h"

struct tw_open_span {
    uint64_t start;
    uint64_t nested; /* ticks spent in the spans that have closed directly inside it */
    uint64_t serial; /* of the record that opened it */
    tw_id label;     /* that record's site; for a SWITCH, the track that runs */
    uint32_t kind;   /* and its kind */
};

/* Zero-initialise before use. */
struct tw_stack {
    struct tw_open_span *spans;
    uint32_t depth, capacity;
};

enum tw_ending {
    TW_ENDED,    /* by its own end event */
    TW_CUT,      /* its end event is missing */
    TW_OUTLASTED /* the frame, state or running thread in which the run ended: not whole, but nothing is
                    missing */
};

struct tw_span {
    const struct tw_open_span *opened;
    uint64_t end;
    uint32_t depth;
    enum tw_ending ending;
};

typedef void tw_span_handler(void *context, const struct tw_span *span);

void tw_stack_put(GByteArray *out, const struct tw_stack *stack);

/* Replace the stack's spans. False if the bytes are malformed. */
bool tw_stack_load(struct tw_stack *stack, struct tw_bytes in);

void tw_stack_clear(struct tw_stack *stack);

bool tw__stack_step_rare(struct tw_stack *stack, const struct tw_record *record, tw_span_handler *closed,
                         void *context);

static inline __attribute__((always_inline)) void tw__stack_pop(struct tw_stack *stack, uint64_t time,
                                                                enum tw_ending ending,
                                                                tw_span_handler *closed, void *context)
{
    uint32_t depth = --stack->depth;
    struct tw_open_span *top = &stack->spans[depth];
    if (depth > 0) {
        top[-1].nested += time - top->start;
    }
    closed(context, &(struct tw_span){top, time, depth, ending});
}

/* Take one record, and call `closed` for each span that it ends, innermost first. False if it is an end
 * that matches nothing. Zones are handled inline, with the handler, because nearly all records are theirs. */
static inline __attribute__((always_inline)) bool
tw_stack_step(struct tw_stack *stack, const struct tw_record *record, tw_span_handler *closed, void *context)
{
    if (record->kind == TW_EVENT_ZONE_BEGIN && stack->depth < stack->capacity) {
        stack->spans[stack->depth++] =
            (struct tw_open_span){record->time, 0, record->serial, record->site, TW_EVENT_ZONE_BEGIN};
        return true;
    }
    if (record->kind == TW_EVENT_ZONE_END) {
        if (stack->depth == 0 || stack->spans[stack->depth - 1].kind != TW_EVENT_ZONE_BEGIN) {
            return false;
        }
        tw__stack_pop(stack, record->time, TW_ENDED, closed, context);
        return true;
    }
    /* An interrupt or a turn on the CPU that begins with nothing open, or ends with only itself open. */
    if (record->kind == TW_EVENT_IRQ_ENTER && stack->depth == 0 && stack->capacity > 0) {
        stack->spans[stack->depth++] =
            (struct tw_open_span){record->time, 0, record->serial, record->site, TW_EVENT_IRQ_ENTER};
        return true;
    }
    if (record->kind == TW_EVENT_SWITCH && stack->depth == 0 && stack->capacity > 0 &&
        record->args_size == 2 && record->args[0] == TW_VALUE_UINT && record->args[1] < 0x80) {
        stack->spans[stack->depth++] =
            (struct tw_open_span){record->time, 0, record->serial, record->args[1], TW_EVENT_SWITCH};
        return true;
    }
    if (stack->depth == 1 &&
        (record->kind == TW_EVENT_IRQ_EXIT ? stack->spans[0].kind == TW_EVENT_IRQ_ENTER
                                           : record->kind == TW_EVENT_SWITCH && record->args_size == 0 &&
                                                 stack->spans[0].kind == TW_EVENT_SWITCH)) {
        tw__stack_pop(stack, record->time, TW_ENDED, closed, context);
        return true;
    }
    const struct tw_record copy = *record; /* so that the record itself can stay in registers */
    return tw__stack_step_rare(stack, &copy, closed, context);
}
