/* Hands each item, with its time, to the part that shows it, and keeps what items leave for later ones. */
#include "decode/tracy/state.h"

void tw_tracy_emit(struct tw_tracy_run *run, struct tw_event event)
{
    GByteArray *args = run->args;
    bool is_large = args->len > TW_BATCH_BYTES;
    if (args->len > 0) {
        event.args =
            is_large ? args->data : memcpy(tw_batch_room(&run->batch, args->len), args->data, args->len);
        event.args_size = args->len;
    }
    tw_batch_add(&run->batch, event);
    if (is_large) {
        tw_batch_flush(&run->batch);
    }
    args->len = 0;
}

void tw_tracy_put_text(struct tw_tracy_run *run, const char *text, size_t size)
{
    tw_value_append(run->args, (struct tw_value){TW_VALUE_STRING, .data = text, .size = size});
}

void tw_tracy_put_stack(struct tw_tracy_run *run, GArray *stack)
{
    tw_tracy_put_text(run, "stack", strlen("stack"));
    tw_value_append(run->args, (struct tw_value){TW_VALUE_ARRAY, .u = stack->len});
    for (guint i = 0; i < stack->len; i++) {
        const char *frame = tw_tracy_names_describe(&run->names, g_array_index(stack, tw_id, i));
        tw_tracy_put_text(run, frame, MIN(strlen(frame), TW_BATCH_BYTES));
    }
    g_array_set_size(stack, 0);
}

static void limit_stack(GArray *stack)
{
    g_array_set_size(stack, MIN(stack->len, TW_KERNEL_MAX_FRAMES));
}

static void take_stack(struct tw_tracy_run *run, const struct tw_tracy_item *item)
{
    g_array_set_size(run->stack, 0);
    for (size_t at = 0; at + 8 <= item->tail_size && run->stack->len < TW_KERNEL_MAX_FRAMES; at += 8) {
        tw_tracy_names_frames(&run->names, tw_tracy_u64(item->tail + at), run->stack);
    }
    limit_stack(run->stack);
}

/* A u16 length and that many bytes. NULL if they are not all there. */
static char *take_counted(const char **at, const char *end)
{
    size_t size = end - *at >= 2 ? (uint16_t)tw_tracy_u32(*at) : SIZE_MAX / 2;
    if (size + 2 > (size_t)(end - *at)) {
        return NULL;
    }
    *at += 2 + size;
    return g_strndup(*at - size, size);
}

/* An interpreter's frames, which lie inside the native ones: a count, then each one's line, function and
 * file. */
static void take_script_stack(struct tw_tracy_run *run, const struct tw_tracy_item *item)
{
    const char *end = item->tail + item->tail_size;
    guint count = 0;
    for (const char *at = item->tail + 1; end - at >= 4 && count < TW_KERNEL_MAX_FRAMES; count++) {
        uint32_t line = tw_tracy_u32(at);
        at += 4;
        g_autofree char *function = take_counted(&at, end);
        g_autofree char *file = function != NULL ? take_counted(&at, end) : NULL;
        if (file == NULL) {
            break;
        }
        tw_id site = tw_tracy_names_add_frame(&run->names, function, file, line);
        g_array_insert_val(run->stack, count, site);
    }
    limit_stack(run->stack);
}

static void pass_stack(struct tw_tracy_run *run, GArray **to)
{
    GArray *spare = g_array_set_size(*to, 0);
    *to = run->stack;
    run->stack = spare;
}

/* An item that is not shown still moves its clock on. */
static uint64_t take_time(struct tw_tracy_run *run, const struct tw_tracy_item *item)
{
    const struct tw_tracy_layout *layout = item->layout;
    if (layout->clock == TW_TRACY_UNTIMED) {
        return 0;
    }
    uint64_t *clock = &run->clocks[layout->clock];
    uint64_t field = tw_tracy_u64(item->bytes + layout->time_at) & layout->time_mask;
    *clock = layout->clock == TW_TRACY_ABSOLUTE
                 ? field
                 : *clock + field + ((int64_t)field >= 0 ? layout->time_bias : 0);
    run->tally.events++;
    return tw_tracy_ns(run, *clock);
}

void tw_tracy_show(struct tw_tracy_run *run, const struct tw_tracy_item *item)
{
    const uint8_t *fields = item->bytes + 1;
    uint64_t time = take_time(run, item);
    run->tally.last_tick = MAX(run->tally.last_tick, time);
    switch (item->layout->op) {
    case TW_TRACY_THREAD:
        run->thread_id = tw_tracy_u32(fields);
        run->thread = NULL;
        run->clocks[TW_TRACY_BY_THREAD] = 0;
        break;
    case TW_TRACY_BEGIN ... TW_TRACY_ZONE_COLOUR:
        tw_tracy_zones_show(run, item, time);
        break;
    case TW_TRACY_FIBER_ENTER:
        tw_tracy_thread(run, tw_tracy_u32(fields + 16), true)->fiber =
            tw_tracy_fiber(run, tw_tracy_u64(fields + 8));
        break;
    case TW_TRACY_FIBER_LEAVE:
        tw_tracy_thread(run, tw_tracy_u32(fields + 8), true)->fiber = NULL;
        break;
    case TW_TRACY_MESSAGE ... TW_TRACY_SECTION_LEAVE:
        tw_tracy_marks_show(run, item, time);
        break;
    case TW_TRACY_LOCK_ANNOUNCE ... TW_TRACY_WAKEUP:
        tw_tracy_system_show(run, item, time);
        break;
    case TW_TRACY_STRING:
        g_string_append_len(g_string_truncate(run->string, 0), item->tail, (gssize)item->tail_size);
        break;
    case TW_TRACY_DESCRIPTION:
        tw_tracy_zones_describe(run, item);
        break;
    case TW_TRACY_STACK:
        take_stack(run, item);
        break;
    case TW_TRACY_SCRIPT_STACK:
        take_script_stack(run, item);
        break;
    case TW_TRACY_THREAD_STACK:
        pass_stack(run, &tw_tracy_lane(run)->stack);
        break;
    case TW_TRACY_SERIAL_STACK:
        pass_stack(run, &run->serial_stack);
        break;
    case TW_TRACY_UNSHOWN:
    case TW_TRACY_UNSHOWN_AT:
        run->unshown[item->layout->detail]++;
        g_array_set_size(run->stack, 0);
        break;
    default:
        break;
    }
}
