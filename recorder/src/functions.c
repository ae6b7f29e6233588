/* The hooks of -finstrument-functions. Without that flag nothing refers to them, and the linker drops them.
 */
#define TW__DEFINES_HOOKS
#include "../include/tracewire/functions.h"

#if TW_ENABLED && TW__ON_TARGET
#include "control.h"

/* Weak, so that a project which has hooks of its own keeps them. */
#define HOOK __attribute__((weak, used, noinline, no_instrument_function))

/* NOLINTBEGIN(bugprone-reserved-identifier) */
void __cyg_profile_func_enter(void *function, void *caller);
void __cyg_profile_func_exit(void *function, void *caller);
/* NOLINTEND(bugprone-reserved-identifier) */

/* The hooks run before the start-up code has filled .data, when RAM may hold anything. So they do nothing
 * unless the gate is near this value. It is above it by one for each reason to take the general path. */
#define GATE_OPEN 0x00740074u /* which a Thumb-2 comparison can hold */
#define MOST_REASONS 255

/* All that says what is in use is in .data, so that it is set in one go. */
static struct {
    volatile uint32_t keys[TW_FUNCTION_CONTEXTS]; /* whose each context is; 0 if it is free */
    volatile uint32_t used;                       /* none from here on has ever been taken */
    volatile uint32_t has_started, has_given_up;
    volatile uint32_t gate;
} shared = {.gate = GATE_OPEN + 1};

static volatile uint32_t zero; /* not before .bss has been cleared */

/* Where a hook was called: no two open calls have the same. */
struct place {
    uint32_t stack, code;
};

/* Without a depth limit, only the place of an included function is kept. */
#define PLACES (TW_FUNCTION_DEPTH > 0 ? TW_FUNCTION_DEPTH : 1)

/* The open calls of a thread or an interrupt that is inside a filter or a depth limit. Only it looks at them.
 */
static struct context {
    uint32_t shown, hidden; /* the hidden ones are inside the others */
    struct place shown_at[PLACES], hidden_at;
} contexts[TW_FUNCTION_CONTEXTS];

static struct {
    uint32_t function;
    bool is_included;
} filters[TW_FUNCTION_FILTERS];
static uint32_t filter_count, include_count;

/* These are not 0 if the firmware holds a way to leave a function without its hook. */
extern const char tw__longjmp[] __asm__("longjmp") __attribute__((weak));
extern const char tw__throw[] __asm__("__cxa_throw") __attribute__((weak));

TW__INLINE bool can_jump(void)
{
    return ((uintptr_t)tw__longjmp | (uintptr_t)tw__throw) != 0;
}

/* Elsewhere no register tells, and the host goes by tw_irq_enter(). */
TW__INLINE uint32_t exception_now(void)
{
    return TW__CORTEX_M ? tw__arch_exception() : 0;
}

/* What the recorder calls must not record, or each event would cause another. */
TW__INLINE bool is_callback(uint32_t function)
{
#ifdef TW_CLOCK_FUNCTION
    if (function == (uintptr_t)TW_CLOCK_FUNCTION) {
        return true;
    }
#endif
#if TW_CONTROL
    if (function == (uintptr_t)tw__control.read || function == (uintptr_t)tw__control.on_problem) {
        return true;
    }
#endif
#if TW__STREAMS
    return function == (uintptr_t)tw__lanes[0].write;
#else
    (void)function;
    return false;
#endif
}

TW__INLINE void record_call(uint32_t function)
{
    uint32_t exception = exception_now();
    if (((function ^ (uintptr_t)__cyg_profile_func_enter) >> TW_CALL_WINDOW_BITS | exception) == 0) {
        tw__record0(TW__HEADER(TW_TAG_CALL, 0, function >> 1 & 0xffff));
    } else {
        tw__record1(TW__HEADER(TW_TAG_FUNCTION, 1, exception), function);
    }
}

TW__INLINE void record_return(uint32_t function)
{
    tw__record0(TW__HEADER(TW_TAG_RETURN, 0,
                           exception_now() << TW_RETURN_CHECK_BITS | tw_wire_return_check(function)));
}

/* ---- The general path ---- */

TW_UNTRACED static void record(enum tw_wire_function what, uint32_t function, struct place place,
                               uint32_t frame)
{
    if (can_jump()) {
        const uint32_t words[] = {function, place.stack, place.code, frame};
        tw__record(TW__HEADER(TW_TAG_FUNCTION, frame != 0 ? 4 : 3,
                              (uint32_t)what << TW_IRQ_LEVEL_SHIFT | exception_now()),
                   words);
    } else if (what == TW_FUNCTION_CALL) {
        record_call(function);
    } else {
        record_return(function);
    }
}

TW_UNTRACED static void add_reasons(int32_t count)
{
    uint32_t gate;
    do {
        gate = shared.gate;
    } while (!tw__arch_replace(&shared.gate, gate, gate + (uint32_t)count));
}

TW__INLINE bool is_tracing(uint32_t function)
{
    if (shared.gate - GATE_OPEN > MOST_REASONS || zero != 0 || shared.has_given_up ||
        tw__lanes[TW__LANE_COUNT - 1].head == 0) {
        return false;
    }
    if (!shared.has_started && tw__arch_replace(&shared.has_started, 0, 1) && TW_FUNCTION_DEPTH == 0 &&
        filter_count == 0 && !can_jump()) {
        add_reasons(-1);
    }
#if TW_CORES > 1 && defined(TW_CORE_FUNCTION)
    return function != (uintptr_t)TW_CORE_FUNCTION; /* which finding the context calls */
#else
    (void)function;
    return true;
#endif
}

/* A thread's complement, or for a handler a small number. */
TW__INLINE uint32_t key_now(void)
{
    const struct tw__state *lane = tw__lane_now();
    uint32_t handler = TW__CORTEX_M ? exception_now() : lane->context.depth;
    return handler != 0 ? tw__number_of(lane) / TW_LANES << TW_IRQ_LEVEL_SHIFT | handler
                        : ~lane->context.thread;
}

TW__INLINE struct context *find(uint32_t key)
{
    for (uint32_t i = 0; i < shared.used; i++) {
        if (shared.keys[i] == key) {
            return &contexts[i];
        }
    }
    return NULL;
}

TW_UNTRACED static struct context *claim(uint32_t key)
{
    add_reasons(1);
    for (uint32_t i = 0; i < TW_FUNCTION_CONTEXTS; i++) {
        if (shared.keys[i] == 0 && tw__arch_replace(&shared.keys[i], 0, key)) {
            for (uint32_t used; (used = shared.used) <= i;) {
                tw__arch_replace(&shared.used, used, i + 1);
            }
            contexts[i].shown = contexts[i].hidden = 0;
            return &contexts[i];
        }
    }
    if (tw__arch_replace(&shared.has_given_up, 0, 1)) {
        tw__record0(TW__HEADER(TW_TAG_FUNCTION, 0, TW_FUNCTION_GAVE_UP << TW_IRQ_LEVEL_SHIFT));
    }
    return NULL;
}

TW__INLINE void release_if_idle(const struct context *context)
{
    if (context != NULL && (context->shown | context->hidden) == 0) {
        tw__fence();
        shared.keys[context - contexts] = 0;
        add_reasons(-1);
    }
}

/* Forget the calls that cannot be open any more: those deeper in the stack than `now`, and one at the same
 * place. A jump leaves such calls, and so does a deleted thread. Returns whether there were any. */
TW_UNTRACED static bool unwind(struct context *context, struct place now)
{
    uint32_t before = context->shown + context->hidden;
    if (context->hidden_at.stack < now.stack ||
        (context->hidden_at.stack == now.stack && context->hidden_at.code == now.code)) {
        context->hidden = 0;
    }
    for (uint32_t i = context->shown < PLACES ? context->shown : PLACES;
         i-- > 0 && context->shown_at[i].stack <= now.stack;) {
        if (context->shown_at[i].stack < now.stack || context->shown_at[i].code == now.code) {
            context->shown = i;
            context->hidden = 0;
        }
    }
    return context->shown + context->hidden != before;
}

TW__INLINE bool is_filtered(uint32_t function, bool is_included)
{
    for (uint32_t i = 0; i < filter_count; i++) {
        if (filters[i].function == function && filters[i].is_included == is_included) {
            return true;
        }
    }
    return false;
}

TW__INLINE bool counts_calls(void)
{
    return TW_FUNCTION_DEPTH > 0 || include_count > 0;
}

__attribute__((noinline)) TW_UNTRACED static void enter(uint32_t function, uint32_t stack, uint32_t code,
                                                        uint32_t frame)
{
    if (!is_tracing(function)) {
        return;
    }
    struct place place = {stack, code};
    uint32_t key = key_now();
    struct context *context = find(key);
    uint32_t shown = 0;
    if (context != NULL) {
        unwind(context, place);
        if (context->hidden > 0) {
            context->hidden++;
            return;
        }
        shown = context->shown;
    }

    bool hides =
        (TW_FUNCTION_DEPTH > 0 && shown == PLACES) || is_callback(function) || is_filtered(function, false);
    bool shows = !hides && (shown > 0 || include_count == 0 || is_filtered(function, true));
    if (hides || (shows && counts_calls())) {
        if (context == NULL && (context = claim(key)) == NULL) {
            return;
        }
        if (hides) {
            context->hidden = 1;
            context->hidden_at = place;
        } else if (context->shown++ < PLACES) {
            context->shown_at[shown] = place;
        }
    }
    release_if_idle(context);
    if (shows) {
        record(TW_FUNCTION_CALL, function, place, frame);
    }
}

__attribute__((noinline)) TW_UNTRACED static void leave(uint32_t function, uint32_t caller, uint32_t stack,
                                                        uint32_t code)
{
    if (!is_tracing(function)) {
        return;
    }
    bool has_popped = code == caller; /* the hook was a tail call */
    bool shows = !counts_calls();
    struct context *context = find(key_now());
    if (context != NULL) {
        uint32_t shown = context->shown;
        bool is_closed = unwind(context, (struct place){stack, 0}) && has_popped;
        if (!is_closed && context->hidden > 0) {
            context->hidden--;
            is_closed = true;
        } else if (!is_closed && context->shown > 0) {
            context->shown--;
        }
        shows = counts_calls() ? context->shown < shown : !is_closed;
        release_if_idle(context);
    }
    if (shows) {
        record(has_popped ? TW_FUNCTION_RETURN_AFTER_POP : TW_FUNCTION_RETURN, function,
               (struct place){stack, code}, 0);
    }
}

/* ---- The hooks ---- */

/* The stack pointer of the hook's caller, and the address to which the hook returns. */
#if defined(__clang__) && TW__CORTEX_M
/* Its frames are described from r7, which points at the saved r7 and lr. So the host needs that too. */
#define CALLERS_STACK() ((uintptr_t)__builtin_frame_address(0) + 8)
#define CALLERS_FRAME() (*(const uint32_t *)__builtin_frame_address(0))
#else
#define CALLERS_STACK() ((uintptr_t)__builtin_dwarf_cfa())
#define CALLERS_FRAME() 0
#endif
#define CALLERS_CODE() ((uintptr_t)__builtin_return_address(0))

HOOK void __cyg_profile_func_enter(void *function, void *caller)
{
    (void)caller;
    if (__builtin_expect(shared.gate == GATE_OPEN && !is_callback((uintptr_t)function), 1)) {
        record_call((uintptr_t)function);
    } else {
        enter((uintptr_t)function, CALLERS_STACK(), CALLERS_CODE(), CALLERS_FRAME());
    }
}

HOOK void __cyg_profile_func_exit(void *function, void *caller)
{
    if (__builtin_expect(shared.gate == GATE_OPEN, 1)) {
        record_return((uintptr_t)function);
    } else {
        leave((uintptr_t)function, (uintptr_t)caller, CALLERS_STACK(), CALLERS_CODE());
    }
}

TW_UNTRACED bool tw__filter_function(uintptr_t function, bool is_included)
{
    if (tw__lanes[0].head != 0 || filter_count == TW_FUNCTION_FILTERS) {
        return false;
    }
    filters[filter_count].function = function;
    filters[filter_count++].is_included = is_included;
    include_count += is_included;
    return true;
}

#endif
