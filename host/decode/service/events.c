/* What each kind of record is in the trace. Records come here in the order that merge.h describes. */
#include "decode/kernel/kernel.h"
#include "decode/service/run.h"
#include "model/text.h"

#define MAX_NOTES_SIZE (64u << 10) /* of one thread's open zones */
#define HEAP 0

/* A note is kept as its value and then this. */
struct note {
    uint32_t depth, size;
};

/* A record, with its first two arguments read. One that it lacks is null. */
struct reading {
    const struct tw_service_record *record;
    struct tw_service_site *site;
    struct tw_event event; /* on the thread's track, with all the arguments */
    struct tw_value first, second;
    struct tw_value_reader after_first;
};

static char *text_of(const struct reading *reading)
{
    GString *text = g_string_new(NULL);
    struct tw_value_reader in = tw_values(reading->event.args, reading->event.args_size);
    tw_value_text(text, &in);
    return g_string_free(text, FALSE);
}

static uint64_t number_of(const struct tw_value *value)
{
    return value->type >= TW_VALUE_BOOL && value->type <= TW_VALUE_POINTER ? value->u : 0;
}

static tw_id site_named(struct tw_service_run *run, const struct tw_service_site *site, const char *name)
{
    const struct tw_site named = {.name = name, .file = site->file, .line = site->line};
    return run->setup->sink->site(run->setup->sink, 0, &named);
}

static void add(struct tw_service_run *run, const struct reading *reading, enum tw_event_kind kind,
                tw_id track)
{
    struct tw_event event = reading->event;
    event.kind = kind;
    event.track = track != 0 ? track : tw_service_thread_track(run, reading->record->thread);
    event.site = tw_service_site_id(run->catalog, reading->record->word);
    tw_batch_add(&run->batch, event);
}

/* ---- Zones ---- */

static void keep_note(const struct reading *reading)
{
    struct tw_service_thread *thread = reading->record->thread;
    const struct note note = {thread->depth, (uint32_t)(reading->after_first.at - reading->event.args)};
    thread->notes = thread->notes != NULL ? thread->notes : g_byte_array_new();
    if (note.depth > 0 && note.size > 0 && thread->notes->len < MAX_NOTES_SIZE) {
        g_byte_array_append(thread->notes, reading->event.args, note.size);
        g_byte_array_append(thread->notes, (const uint8_t *)&note, sizeof note);
    }
}

/* The notes of the zone that ends follow its other arguments, as a map: "text", "value", "text 2". */
static void end_with_notes(struct tw_service_run *run, struct tw_service_thread *thread,
                           struct tw_event event)
{
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(struct tw_value));
    guint kept = thread->notes->len;
    for (struct note note; kept > 0; kept -= sizeof note + note.size) {
        const uint8_t *end = thread->notes->data + kept - sizeof note;
        memcpy(&note, end, sizeof note);
        if (note.depth != thread->depth) {
            break;
        }
        struct tw_value value;
        tw_value_next(&(struct tw_value_reader){end - note.size, end}, &value);
        g_array_append_val(values, value);
    }
    if (values->len == 0) {
        tw_batch_add(&run->batch, event);
        return;
    }

    g_autoptr(GByteArray) args = g_byte_array_append(g_byte_array_new(), event.args, event.args_size);
    tw_value_append(args, (struct tw_value){.type = TW_VALUE_MAP, .u = values->len});
    unsigned counts[2] = {0, 0};
    for (guint i = values->len; i-- > 0;) {
        const struct tw_value *value = &g_array_index(values, struct tw_value, i);
        bool is_text = value->type == TW_VALUE_STRING;
        char key[24];
        counts[is_text]++;
        size_t size = (size_t)g_snprintf(key, sizeof key, counts[is_text] > 1 ? "%s %u" : "%s",
                                         is_text ? "text" : "value", counts[is_text]);
        tw_value_append(args, (struct tw_value){.type = TW_VALUE_STRING, .data = key, .size = size});
        tw_value_append(args, *value);
    }
    g_byte_array_set_size(thread->notes, kept);
    event.site = event.site != 0 ? event.site : tw_service_site_id(run->catalog, TW_LX_PLAIN_END);
    event.args = args->data;
    event.args_size = args->len;
    tw_batch_add(&run->batch, event);
    tw_batch_flush(&run->batch);
}

static void end_zone(struct tw_service_run *run, struct tw_service_thread *thread, struct tw_event event)
{
    event.kind = thread->depth > 0 ? TW_EVENT_ZONE_END : TW_EVENT_STRAY_END;
    if (thread->notes != NULL && thread->notes->len > 0) {
        end_with_notes(run, thread, event);
    } else {
        tw_batch_add(&run->batch, event);
    }
    thread->depth -= thread->depth > 0;
}

static void begin_named_zone(struct tw_service_run *run, const struct reading *reading)
{
    g_autofree char *name = text_of(reading);
    struct tw_service_thread *thread = reading->record->thread;
    thread->depth++;
    tw_batch_add(&run->batch, (struct tw_event){.time = reading->event.time,
                                                .track = tw_service_thread_track(run, thread),
                                                .site = site_named(run, reading->site, name),
                                                .kind = TW_EVENT_ZONE_BEGIN});
}

/* ---- What threads share ---- */

static tw_id shared_track(struct tw_service_run *run, const struct reading *reading, enum tw_track_kind kind)
{
    const char *name = reading->site->name;
    tw_id *known = kind == TW_TRACK_COUNTER ? &reading->site->plot : &reading->site->frames;
    GHashTable *tracks = kind == TW_TRACK_COUNTER ? run->plots : run->frame_sets;
    if (*known == 0 && (*known = GPOINTER_TO_UINT(g_hash_table_lookup(tracks, name))) == 0) {
        const struct tw_track track = {
            .run = run->batch.run,
            .kind = kind,
            .name = name,
            .handle = kind == TW_TRACK_FRAMES ? reading->record->thread->identity.tid : 0};
        *known = run->setup->sink->track(run->setup->sink, 0, &track);
        g_hash_table_insert(tracks, g_strdup(name), GUINT_TO_POINTER(*known));
    }
    return *known;
}

static uint64_t key_of(struct tw_service_run *run, const char *name)
{
    guint key = GPOINTER_TO_UINT(g_hash_table_lookup(run->keys, name));
    if (key == 0) {
        key = g_hash_table_size(run->keys) + 1;
        g_hash_table_insert(run->keys, g_strdup(name), GUINT_TO_POINTER(key));
    }
    return key;
}

static void add_flow(struct tw_service_run *run, const struct reading *reading)
{
    uint64_t phase = reading->second.type == TW_VALUE_UINT ? reading->second.u : reading->site->level;
    struct reading flow = *reading;
    tw_service_thread_track(run, reading->record->thread);
    uint8_t *args = tw_batch_room(&run->batch, 2 * TW_NUMBER_SIZE);
    uint8_t *end = tw_put_number(args, TW_VALUE_UINT, number_of(&reading->first));
    end = tw_put_number(end, TW_VALUE_UINT, phase <= TW_FLOW_END ? phase : TW_FLOW_STEP);
    flow.event.args = args;
    flow.event.args_size = (uint32_t)(end - args);
    add(run, &flow, TW_EVENT_FLOW, 0);
}

static void enter_state(struct tw_service_run *run, const struct reading *reading)
{
    const char *machine = reading->site->name;
    g_autofree char *state =
        reading->event.args_size > 0 ? text_of(reading) : g_strdup(reading->site->spelling);
    tw_kernel_state(run->kernel, key_of(run, machine), machine, reading->event.time,
                    site_named(run, reading->site, state));
}

static void bound_interval(struct tw_service_run *run, const struct reading *reading, bool begins)
{
    struct tw_event event = reading->event;
    const char *name = reading->site->name;
    event.site = tw_service_site_id(run->catalog, reading->record->word);
    (begins ? tw_kernel_interval_begin : tw_kernel_interval_end)(run->kernel, key_of(run, name), name,
                                                                 number_of(&reading->first), &event);
}

/* Nothing says beforehand that a lock is recursive; the model sees it. */
static void step_lock(struct tw_service_run *run, const struct reading *reading)
{
    static const uint32_t codes[] = {
        TW_KERNEL_CODE(MUTEX, GET, BLOCKS),         TW_KERNEL_CODE(MUTEX, GET, DONE),
        TW_KERNEL_CODE(MUTEX, PUT, DONE),           TW_KERNEL_CODE(MUTEX, GET, FAILED),
        TW_KERNEL_CODE(MUTEX, LOCK_SHARED, BLOCKS), TW_KERNEL_CODE(MUTEX, LOCK_SHARED, DONE),
        TW_KERNEL_CODE(MUTEX, UNLOCK_SHARED, DONE), TW_KERNEL_CODE(MUTEX, LOCK_SHARED, FAILED),
    };
    uint64_t lock = number_of(&reading->first), step = number_of(&reading->second);
    if (step < G_N_ELEMENTS(codes)) {
        tw_kernel_name_object(run->kernel, TW_CLASS_MUTEX, lock, reading->site->name);
        tw_kernel_event(run->kernel, &(struct tw_kernel_event){
                                         .time = reading->event.time,
                                         .code = codes[step],
                                         .caller = tw_service_thread_track(run, reading->record->thread),
                                         .word_count = 1,
                                         .words = {lock}});
    }
}

/* ---- Stacks ---- */

static uint32_t read_frames(struct tw_service_run *run, struct tw_value_reader in,
                            tw_id frames[TW_LX_MAX_DEPTH])
{
    uint32_t count = 0;
    for (struct tw_value value; count < TW_LX_MAX_DEPTH && tw_value_next(&in, &value);) {
        frames[count++] = tw_service_frame(run->catalog, number_of(&value));
    }
    return count;
}

static void use_heap(struct tw_service_run *run, const struct reading *reading, bool allocates)
{
    tw_id frames[TW_LX_MAX_DEPTH];
    struct tw_value_reader in = reading->after_first;
    tw_value_next(&in, &(struct tw_value){0});
    const struct tw_kernel_block block = {
        .time = reading->event.time,
        .caller = tw_service_thread_track(run, reading->record->thread),
        .heap = HEAP,
        .address = number_of(&reading->first),
        .size = number_of(&reading->second),
        .frames = frames,
        .frame_count = read_frames(run, in, frames),
    };
    if (!run->has_heap) {
        run->has_heap = true;
        tw_kernel_name_object(run->kernel, TW_CLASS_HEAP, HEAP, "malloc");
    }
    (allocates ? tw_kernel_allocate : tw_kernel_release)(run->kernel, &block);
}

static void add_sample(struct tw_service_run *run, const struct reading *reading)
{
    tw_id frames[TW_LX_MAX_DEPTH];
    struct tw_event event = reading->event;
    uint32_t count = read_frames(run, tw_values(event.args, event.args_size), frames);
    if (count == 0) {
        return;
    }
    tw_service_catch_up(&run->merge, &run->lanes[reading->record->thread->identity.lane], event.time);
    event.kind = TW_EVENT_SAMPLE;
    event.track = tw_service_thread_track(run, reading->record->thread);
    event.site = frames[0];
    uint8_t *at = tw_batch_room(&run->batch, count * TW_NUMBER_SIZE);
    event.args = at;
    at = count > 1 ? tw_put_number(at, TW_VALUE_ARRAY, count - 1) : at;
    for (uint32_t i = 1; i < count; i++) {
        at = tw_put_number(at, TW_VALUE_UINT, frames[i]);
    }
    tw_batch_add_written(&run->batch, event, at);
}

/* ---- The recorder's own ---- */

static void name_thread(struct tw_service_run *run, const struct reading *reading)
{
    if (reading->second.type == TW_VALUE_STRING) {
        g_autofree char *name = g_strndup(reading->second.data, reading->second.size);
        tw_service_thread(run, (struct tw_lx_thread){.tid = (uint32_t)number_of(&reading->first)}, name,
                          reading->event.time);
    }
}

static void pass_notice_on(struct tw_service_run *run, const struct reading *reading)
{
    g_autofree char *text = text_of(reading);
    run->setup->sink->notice(run->setup->sink,
                             &(struct tw_notice){run->batch.run, TW_LEVEL_WARN, run->offset, text});
}

/* Whether it is an event. */
static bool interpret_rarer(struct tw_service_run *run, const struct tw_service_record *record,
                            struct tw_event event)
{
    struct reading reading = {
        .record = record, .site = tw_service_site(run->catalog, record->word), .event = event};
    struct tw_value_reader in = tw_values(event.args, event.args_size);
    tw_value_next(&in, &reading.first);
    reading.after_first = in;
    tw_value_next(&in, &reading.second);

    enum tw_lx_kind kind = TW_LX_KIND(record->word);
    bool is_whole = record->time >= run->whole_from;
    switch (kind) {
    case TW_LX_ZONE_NAMED:
        begin_named_zone(run, &reading);
        return true;
    case TW_LX_ZONE_NOTE:
        keep_note(&reading);
        return true;
    case TW_LX_LOG:
    case TW_LX_MESSAGE:
        add(run, &reading, TW_EVENT_MESSAGE, 0);
        return true;
    case TW_LX_COUNTER:
        add(run, &reading, TW_EVENT_COUNTER, shared_track(run, &reading, TW_TRACK_COUNTER));
        return true;
    case TW_LX_FRAME_MARK:
        add(run, &reading, TW_EVENT_FRAME, shared_track(run, &reading, TW_TRACK_FRAMES));
        return true;
    case TW_LX_FLOW:
        add_flow(run, &reading);
        return true;
    case TW_LX_STATE:
        enter_state(run, &reading);
        return true;
    case TW_LX_INTERVAL_BEGIN:
    case TW_LX_INTERVAL_END:
        if (is_whole) {
            bound_interval(run, &reading, kind == TW_LX_INTERVAL_BEGIN);
        }
        return true;
    case TW_LX_LOCK:
        step_lock(run, &reading);
        return true;
    case TW_LX_ALLOCATE:
    case TW_LX_FREE:
        if (is_whole) {
            use_heap(run, &reading, kind == TW_LX_ALLOCATE);
        }
        return true;
    case TW_LX_SAMPLE:
        add_sample(run, &reading);
        return true;
    case TW_LX_THREAD_NAME:
        name_thread(run, &reading);
        return false;
    case TW_LX_PAUSE:
        tw_service_run_cut(
            run, (struct tw_gap){.cause = TW_GAP_STOPPED, .start = record->time, .offset = run->offset});
        return false;
    case TW_LX_NOTICE:
        pass_notice_on(run, &reading);
        return false;
    default:
        return false;
    }
}

static void interpret(struct tw_service_run *run, const struct tw_service_record *record, const uint8_t *args)
{
    if (record->word == 0) {
        struct tw_gap gap;
        memcpy(&gap, args, sizeof gap);
        gap.start = record->time;
        tw_service_run_cut(run, gap);
        return;
    }
    struct tw_event event = {.time = record->time, .args = args, .args_size = record->args_size};
    unsigned kind = TW_LX_KIND(record->word);
    if (kind != TW_LX_ZONE_BEGIN && kind != TW_LX_ZONE_END) {
        run->tally.events += interpret_rarer(run, record, event);
        return;
    }
    struct tw_service_thread *thread = record->thread;
    event.track = thread->track != 0 ? thread->track : tw_service_thread_track(run, thread);
    event.site = record->word != TW_LX_PLAIN_END ? tw_service_site_id(run->catalog, record->word) : 0;
    run->tally.events++;
    if (kind == TW_LX_ZONE_END) {
        end_zone(run, thread, event);
    } else {
        thread->depth++;
        event.kind = TW_EVENT_ZONE_BEGIN;
        tw_batch_add(&run->batch, event);
    }
}

/* As interpret(), for as long as the records are one thread's zones without arguments. Returns how many. */
static size_t add_plain_zones(struct tw_service_run *run, const struct tw_service_record *records,
                              size_t count)
{
    struct tw_service_thread *thread = records->thread;
    if (thread == NULL || thread->track == 0 || (thread->notes != NULL && thread->notes->len > 0)) {
        return 0;
    }
    const tw_id *sites = tw_service_zone_sites(run->catalog);
    const tw_id track = thread->track;
    struct tw_event *events = &run->batch.events[run->batch.count];
    uint32_t depth = thread->depth;
    size_t done = 0;
    for (count = MIN(count, TW_BATCH_EVENTS - run->batch.count); done < count; done++) {
        const struct tw_service_record *record = &records[done];
        uint32_t number = record->word >> TW_LX_SITE_SHIFT;
        bool ends = record->word == TW_LX_PLAIN_END;
        tw_id site = sites[number];
        bool is_plain =
            ends ? depth > 0 : (record->word == TW_LX_WORD(number, TW_LX_ZONE_BEGIN)) & (site != 0);
        if (!is_plain || record->thread != thread) {
            break;
        }
        depth += ends ? -1U : 1U;
        events[done] = (struct tw_event){.time = record->time,
                                         .track = track,
                                         .site = site,
                                         .kind = ends ? TW_EVENT_ZONE_END : TW_EVENT_ZONE_BEGIN};
    }
    thread->depth = depth;
    run->tally.events += done;
    if ((run->batch.count += done) == TW_BATCH_EVENTS) {
        tw_batch_flush(&run->batch);
    }
    return done;
}

const uint8_t *tw_service_interpret(void *context, const struct tw_service_record *records, size_t count,
                                    const uint8_t *args)
{
    for (size_t i = 0; (i += add_plain_zones(context, records + i, count - i)) < count;) {
        interpret(context, &records[i], args);
        args += records[i].args_size;
        if (++i == count) {
            break;
        }
    }
    return args;
}
