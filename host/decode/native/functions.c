/* The calls that -finstrument-functions records. They have a track of their own under each thread and
 * interrupt, since they need not nest with its zones. */
#include "decode/known.h"
#include "decode/native/parts.h"
#include "symbols/code.h"

#define EXCEPTION_MASK ((1u << TW_IRQ_LEVEL_SHIFT) - 1)
#define WINDOW_MASK ((1u << TW_CALL_WINDOW_BITS) - 1)
#define MAX_OPEN_CALLS 65536

/* All are 0 unless the firmware can jump out of functions. */
struct place {
    uint32_t stack, code;
    uint32_t frame; /* 0 if it was not sent */
};

struct function {
    struct tw_key key;
    tw_id site; /* 0 until it is shown */
    struct tw_code_place definition;
    bool is_included, is_excluded, is_in_wanted_file;
};

/* A call of the hook in the code. */
struct hook {
    struct tw_key key;
    const struct tw_code_function *host; /* the function that it is in, perhaps by inlining */
    struct tw_code_frame frame;
};

struct call {
    uint32_t function;
    struct place place;
    const struct tw_code_function *host;
    bool is_included, is_excluded, is_shown;
};

struct stack {
    struct tw_key key; /* the owner's track */
    tw_id track;       /* 0 until a call is shown */
    uint64_t time;     /* of the last record */
    GArray *calls;
};

struct functions {
    struct tw_native_scene *scene;
    struct tw_code *code; /* NULL without an ELF */
    struct tw_known functions, hooks, stacks;
    bool has_looked_for_window;
    uint64_t window;
    bool told_of_mismatch, told_of_giving_up;
};

static void free_stack(void *data)
{
    g_array_unref(((struct stack *)data)->calls);
    g_free(data);
}

static void *open_functions(struct tw_native_scene *scene)
{
    struct functions *functions = g_new0(struct functions, 1);
    functions->scene = scene;
    functions->code = scene->sites != NULL ? tw_sites_code(scene->sites) : NULL;
    tw_known_init(&functions->functions, NULL);
    tw_known_init(&functions->hooks, NULL);
    tw_known_init(&functions->stacks, free_stack);
    return functions;
}

static void free_functions(void *part)
{
    struct functions *functions = part;
    tw_known_clear(&functions->functions);
    tw_known_clear(&functions->hooks);
    tw_known_clear(&functions->stacks);
    g_free(functions);
}

/* ---- What the ELF and the filters say ---- */

/* A name matches with or without its C++ parameters. */
static bool name_matches(const char *pattern, const char *name)
{
    g_autofree char *with_parameters = g_strconcat(pattern, "(*", NULL);
    return g_pattern_match_simple(pattern, name) || g_pattern_match_simple(with_parameters, name);
}

/* A file matches by any tail of its path. */
static bool file_matches(const char *pattern, const char *file)
{
    g_autofree char *tail = g_strconcat("*/", pattern, NULL);
    return g_pattern_match_simple(pattern, file) || g_pattern_match_simple(tail, file);
}

static bool any_matches(const char *const *settings, const char *setting,
                        bool (*matches)(const char *pattern, const char *text), const char *text,
                        bool if_none)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    for (const char *pattern; (pattern = tw_setting_next(&settings, setting)) != NULL; if_none = false) {
        g_autofree char *valid_pattern = g_utf8_make_valid(pattern, -1);
        if (matches(valid_pattern, valid)) {
            return true;
        }
    }
    return if_none;
}

/* NULL if the address is in the middle of a function, as it is in another build's ELF. */
static struct function *function_at(struct functions *functions, uint32_t address)
{
    struct tw_key key = {.number = address};
    struct function *function = tw_known_find(&functions->functions, key);
    if (function != NULL) {
        return function;
    }
    struct tw_code_place definition = {NULL, "", 0};
    const struct tw_code_function *symbol =
        functions->code != NULL ? tw_code_function(functions->code, address) : NULL;
    if (symbol != NULL && symbol->start != address) {
        return NULL;
    }
    if (symbol != NULL) {
        definition = tw_code_definition(functions->code, address);
    }
    const char *const *settings = functions->scene->settings;
    const char *name = definition.name != NULL ? definition.name : "";
    function = tw_known_add(&functions->functions, key, sizeof *function);
    function->definition = definition;
    function->is_included = any_matches(settings, "include-function", name_matches, name, true);
    function->is_excluded = any_matches(settings, "exclude-function", name_matches, name, false);
    function->is_in_wanted_file =
        any_matches(settings, "include-file", file_matches, definition.file, true) &&
        !any_matches(settings, "exclude-file", file_matches, definition.file, false);
    return function;
}

static tw_id site_of(struct functions *functions, struct function *function)
{
    if (function->site == 0) {
        const struct tw_code_place *at = &function->definition;
        g_autofree char *numbered = g_strdup_printf("function 0x%x", (uint32_t)function->key.number);
        struct tw_site site = {
            .name = at->name != NULL ? at->name : numbered, .file = at->file, .line = at->line};
        function->site = functions->scene->sink->site(functions->scene->sink, 0, &site);
    }
    return function->site;
}

static const struct hook *hook_at(struct functions *functions, uint32_t return_address)
{
    struct tw_key key = {.number = return_address};
    struct hook *hook = tw_known_find(&functions->hooks, key);
    if (hook == NULL) {
        hook = tw_known_add(&functions->hooks, key, sizeof *hook);
        if (functions->code != NULL) {
            hook->host = tw_code_function(functions->code, return_address - 2);
            hook->frame = tw_code_frame(functions->code, return_address - 2);
        }
    }
    return hook;
}

static uint32_t address_in_window(struct functions *functions, uint32_t half_offset)
{
    uint64_t size = 0;
    if (!functions->has_looked_for_window && functions->code != NULL) {
        tw_code_symbol(functions->code, "__cyg_profile_func_enter", &functions->window, &size);
    }
    functions->has_looked_for_window = true;
    return ((uint32_t)functions->window & ~WINDOW_MASK) | (half_offset << 1 & WINDOW_MASK);
}

/* ---- Stacks ---- */

static struct call *call_at(const struct stack *stack, guint depth)
{
    return &g_array_index(stack->calls, struct call, depth);
}

static struct call *top_of(const struct stack *stack)
{
    return stack->calls->len > 0 ? call_at(stack, stack->calls->len - 1) : NULL;
}

static void pop(struct functions *functions, struct stack *stack, enum tw_event_kind kind, uint64_t time)
{
    if (top_of(stack)->is_shown) {
        tw_native_emit(functions->scene->run, kind, time, stack->track, 0);
    }
    g_array_set_size(stack->calls, stack->calls->len - 1);
}

/* The calls from `depth` on have lost their returns. They are known to have lasted until the last record. */
static void cut_to(struct functions *functions, struct stack *stack, guint depth)
{
    while (stack->calls->len > depth) {
        pop(functions, stack, TW_EVENT_CUT, stack->time);
    }
}

/* Whether a new call can be inside the innermost open one: its frame is all below that one's, or it was
 * inlined into the same frame and is not open there already. */
static bool is_inside_top(const struct stack *stack, struct place place, const struct hook *hook)
{
    const struct call *top = top_of(stack);
    uint64_t base = hook->frame.is_from_r7 && place.frame != 0 ? place.frame : place.stack;
    if (base + MAX(hook->frame.offset, 1) <= top->place.stack) {
        return true;
    }
    if (top->host != hook->host || top->place.stack < place.stack) {
        return false;
    }
    for (guint i = stack->calls->len; i-- > 0 && call_at(stack, i)->place.stack == top->place.stack;) {
        if (call_at(stack, i)->place.code == place.code) {
            return false;
        }
    }
    return true;
}

static bool take_call(struct functions *functions, struct stack *stack, uint64_t time, uint32_t address,
                      struct place place)
{
    struct function *function = function_at(functions, address);
    if (function == NULL) {
        return false;
    }
    struct call call = {address, place, NULL, function->is_included, function->is_excluded, false};
    if (place.stack != 0) {
        const struct hook *hook = hook_at(functions, place.code);
        call.host = hook->host;
        while (stack->calls->len > 0 && !is_inside_top(stack, place, hook)) {
            cut_to(functions, stack, stack->calls->len - 1);
        }
    }
    if (stack->calls->len == MAX_OPEN_CALLS) {
        cut_to(functions, stack, 0);
    }
    const struct call *caller = top_of(stack);
    call.is_included |= caller != NULL && caller->is_included;
    call.is_excluded |= caller != NULL && caller->is_excluded;
    call.is_shown = call.is_included && !call.is_excluded && function->is_in_wanted_file;
    g_array_append_val(stack->calls, call);
    if (call.is_shown) {
        if (stack->track == 0) {
            stack->track = tw_native_calls_track(functions->scene->catalog, (tw_id)stack->key.number);
        }
        tw_native_emit(functions->scene->run, TW_EVENT_ZONE_BEGIN, time, stack->track,
                       site_of(functions, function));
    }
    return true;
}

/* With nothing open, the function was called before the recording began, or in a gap. */
static void end_top(struct functions *functions, struct stack *stack, uint64_t time, bool is_its_return)
{
    if (is_its_return) {
        pop(functions, stack, TW_EVENT_ZONE_END, time);
    } else if (stack->calls->len > 0) {
        tw__native_tell_once(
            functions->scene->run, &functions->told_of_mismatch,
            "a function returned that was not the last one called, so calls just before may be "
            "shown wrongly; every switch of threads must reach tw_thread_switch()");
        cut_to(functions, stack, 0);
    }
}

/* Calls that are deeper in the stack than the one that returns were jumped out of. */
static void take_placed_return(struct functions *functions, struct stack *stack, uint64_t time,
                               uint32_t address, uint32_t stack_pointer, bool has_popped)
{
    guint depth = stack->calls->len;
    while (depth > 0 && call_at(stack, depth - 1)->place.stack < stack_pointer) {
        depth--;
    }
    if (has_popped) {
        guint own = depth;
        while (own < stack->calls->len && call_at(stack, own)->function != address) {
            own++;
        }
        if (own == stack->calls->len) {
            cut_to(functions, stack, depth);
            return;
        }
        depth = own + 1;
    } else {
        while (depth > 0 && call_at(stack, depth - 1)->function != address) {
            depth--;
        }
    }
    cut_to(functions, stack, depth);
    end_top(functions, stack, time, depth > 0 && top_of(stack)->function == address);
}

static struct stack *stack_of(struct functions *functions, const struct tw_native_record *record,
                              uint32_t exception)
{
    struct tw_key key = {.number = tw_native_track_of(functions->scene, record, exception & EXCEPTION_MASK)};
    struct stack *stack = tw_known_find(&functions->stacks, key);
    if (stack == NULL) {
        stack = tw_known_add(&functions->stacks, key, sizeof *stack);
        stack->calls = g_array_new(false, false, sizeof(struct call));
    }
    return stack;
}

static void give_up(struct functions *functions)
{
    tw__native_tell_once(
        functions->scene->run, &functions->told_of_giving_up,
        "function tracing has ended: more threads and interrupts were inside a filter or a depth "
        "limit than TW_FUNCTION_CONTEXTS");
    struct stack *stack;
    TW_EACH_KNOWN(stack, &functions->stacks)
    {
        cut_to(functions, stack, 0);
    }
}

static bool take_long(struct functions *functions, struct stack *stack, const struct tw_native_record *record)
{
    uint32_t what = record->value >> TW_IRQ_LEVEL_SHIFT;
    if (what == TW_FUNCTION_GAVE_UP) {
        give_up(functions);
        return true;
    }
    if (record->word_count < 3 && (record->word_count != 1 || what != TW_FUNCTION_CALL)) {
        return false;
    }
    uint32_t address = record->words[0] & ~1u;
    struct place place = {0};
    if (record->word_count >= 3) {
        place =
            (struct place){record->words[1], record->words[2], record->word_count > 3 ? record->words[3] : 0};
    }
    if (what == TW_FUNCTION_CALL) {
        return take_call(functions, stack, record->time, address, place);
    }
    take_placed_return(functions, stack, record->time, address, place.stack,
                       what == TW_FUNCTION_RETURN_AFTER_POP);
    return true;
}

static bool take(void *part, const struct tw_native_record *record)
{
    struct functions *functions = part;
    uint32_t exception = record->tag == TW_TAG_CALL     ? 0
                         : record->tag == TW_TAG_RETURN ? record->value >> TW_RETURN_CHECK_BITS
                                                        : record->value;
    struct stack *stack = stack_of(functions, record, exception);
    bool agrees = true;
    if (record->tag == TW_TAG_CALL) {
        agrees = take_call(functions, stack, record->time, address_in_window(functions, record->value),
                           (struct place){0});
    } else if (record->tag == TW_TAG_RETURN) {
        const struct call *top = top_of(stack);
        uint32_t check = record->value % (1u << TW_RETURN_CHECK_BITS);
        end_top(functions, stack, record->time, top != NULL && tw_wire_return_check(top->function) == check);
    } else {
        agrees = take_long(functions, stack, record);
    }
    stack->time = record->time;
    return agrees;
}

/* A handler's calls can be in two lanes, so these tracks claim none, and every gap has cut them. */
static void forget(void *part, const struct tw_gap *gap)
{
    (void)gap;
    struct stack *stack;
    TW_EACH_KNOWN(stack, &((struct functions *)part)->stacks)
    {
        g_array_set_size(stack->calls, 0);
    }
}

static void cut_thread(void *part, uint64_t time, tw_id thread)
{
    (void)time;
    struct functions *functions = part;
    struct stack *stack = tw_known_find(&functions->stacks, (struct tw_key){.number = thread});
    if (stack != NULL) {
        cut_to(functions, stack, 0);
    }
}

const struct tw_native_part tw_native_functions_part = {
    .tags = 1u << TW_TAG_CALL | 1u << TW_TAG_RETURN | 1u << TW_TAG_FUNCTION,
    .open = open_functions,
    .free = free_functions,
    .take = take,
    .gap = forget,
    .cut_thread = cut_thread,
};
