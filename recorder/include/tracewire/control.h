/* Starting, stopping and filtering at run time, and the recorder's reports on itself. All but the self-test
 * need TW_CONTROL, and may be called from any context. A host can do the same if the setup has a `read`. */
#ifndef TRACEWIRE_CONTROL_H
#define TRACEWIRE_CONTROL_H

#include "tracewire.h"

#ifdef __cplusplus
extern "C" {
#endif

#if TW_ENABLED && TW_CONTROL

/* While recording is stopped, events are neither kept nor counted as lost, and the host shows the stretch as
 * a gap. What was recorded before is still sent. Keep calling tw_drain(): it also listens to the host. */
void tw_start(void);
void tw_stop(void);
bool tw_is_recording(void);

/* Reject logs, and zones of TW_ZONE_AT, below `level`: TW_TRACE to TW_ERROR. */
void tw_set_level(uint32_t level);

/* Switch the categories of a mask on or off. Category 0 is always on. A zone that has begun still ends. */
void tw_enable_categories(uint32_t mask);
void tw_disable_categories(uint32_t mask);

/* The latest problem, or TW_NO_PROBLEM. */
enum tw_problem tw_last_error(void);

#elif !TW_ENABLED

#define tw_start() ((void)0)
#define tw_stop() ((void)0)
#define tw_is_recording() TW__RESULT((bool)false)
#define tw_set_level(level) TW__NOTHING("", level)
#define tw_enable_categories(mask) TW__NOTHING("", mask)
#define tw_disable_categories(mask) TW__NOTHING("", mask)
#define tw_last_error() TW__RESULT((enum tw_problem)TW_NO_PROBLEM)

#endif

/* Try a port before tw_init(), and return the first thing that is wrong with its clock or its transport.
 * `wait_ms` waits for that many milliseconds by a timer that you trust, or always one more, and is called 201
 * times, with 1 or 2. It may be NULL: the clock's rate then goes unchecked, and its width is watched for a
 * shorter time. The transport is sent a line of text with the result, which a host passes over. */
enum tw_problem tw_self_test(const struct tw_setup *setup, void (*wait_ms)(uint32_t milliseconds));

/* What is wrong and what to do, in a sentence. Only firmware that calls this or the self-test holds them. */
const char *tw_problem_text(enum tw_problem problem);

#if !TW_ENABLED

#define tw_self_test(...) TW__RESULT((void)(0 && tw_self_test(__VA_ARGS__)); (enum tw_problem)TW_NO_PROBLEM)
#define tw_problem_text(problem) TW__RESULT(TW__NOTHING("", problem); "")

#endif

#ifdef __cplusplus
}
#endif

#endif
