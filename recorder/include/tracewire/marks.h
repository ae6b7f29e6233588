/* State machines, intervals that cross contexts, and flows. What tracewire.h says of names, arguments and
 * contexts holds here too. Marks with the same name belong together, wherever they are written.
 *
 * An id is an integer of up to 64 bits, or a pointer other than `char *`. */
#ifndef TRACEWIRE_MARKS_H
#define TRACEWIRE_MARKS_H

#include "tracewire.h"

/* The machine is in `state`, a string literal, until its next mark: TW_STATE("motor", "braking"). Like an
 * interval's, its category can be compiled out but not switched off at run time, which would leave an old
 * state on show. */
#define TW_STATE(machine, state) TW__STATE(machine, state)

/* Likewise for a state that is known only at run time: an integer, or a string, which is copied. */
#define TW_STATE_VALUE(machine, value) TW__STATE_VALUE(machine, value)

/* Time something that may end in another thread or interrupt, and may overlap others of its name:
 * TW_INTERVAL_BEGIN("request", id) and TW_INTERVAL_END("request", id). Arguments may follow the id. */
#define TW_INTERVAL_BEGIN(name, ...) TW__INTERVAL(TW_TAG_INTERVAL_BEGIN, #__VA_ARGS__, name, __VA_ARGS__)
#define TW_INTERVAL_END(name, ...) TW__INTERVAL(TW_TAG_INTERVAL_END, #__VA_ARGS__, name, __VA_ARGS__)

/* Mark each place that one piece of work passes through. The host links the marks that have its id. */
#define TW_FLOW_BEGIN(name, id) TW__FLOW(TW__FLOW_BEGIN, name, id)
#define TW_FLOW_STEP(name, id) TW__FLOW(TW__FLOW_STEP, name, id)
#define TW_FLOW_END(name, id) TW__FLOW(TW__FLOW_END, name, id)

/* The detail of a flow's site. */
#define TW__FLOW_STEP 0
#define TW__FLOW_BEGIN 1
#define TW__FLOW_END 2

#if TW_ENABLED

/* A compile error unless `x` has one of the types of `set`. */
#define TW__REQUIRE_TYPE(x, set) ((void)sizeof(char[((set) >> TW__TYPE(x) & 1) != 0 ? 1 : -1]))
#define TW__INTEGERS (1 << TW_ARG_I32 | 1 << TW_ARG_U32 | 1 << TW_ARG_I64 | 1 << TW_ARG_U64)
#define TW__IDS (TW__INTEGERS | 1 << TW_ARG_POINTER)
#define TW__ID_OF(id, ...) id

/* A state's name stands where a zone's site has the spelling of its arguments. */
#define TW__STATE(machine, state) \
    TW__WHEN(TW__COMPILED(TW__ANY_LEVEL), TW__EVENT(TW_TAG_STATE, 0, state, machine))

#define TW__STATE_VALUE(machine, value)                                                               \
    TW__WHEN(TW__COMPILED(TW__ANY_LEVEL), TW__REQUIRE_TYPE(value, TW__INTEGERS | 1 << TW_ARG_STRING); \
             TW__EVENT(TW_TAG_STATE, 0, "", machine, value))

#define TW__INTERVAL(tag, text, name, ...)                                                      \
    TW__WHEN(TW__COMPILED(TW__ANY_LEVEL), TW__REQUIRE_TYPE(TW__ID_OF(__VA_ARGS__, 0), TW__IDS); \
             TW__EVENT(tag, 0, text, name, __VA_ARGS__))

#define TW__FLOW(phase, name, id)                                      \
    TW__WHEN(TW__WANTED(TW__ANY_LEVEL), TW__REQUIRE_TYPE(id, TW__IDS); \
             TW__EVENT(TW_TAG_FLOW, phase, "", name, id))

#else

#define TW__STATE(machine, state) TW__NOTHING(machine state)
#define TW__STATE_VALUE(machine, value) TW__NOTHING(machine, value)
#define TW__INTERVAL(tag, text, name, ...) TW__NOTHING(name, __VA_ARGS__)
#define TW__FLOW(phase, name, id) TW__NOTHING(name, id)

#endif
#endif
