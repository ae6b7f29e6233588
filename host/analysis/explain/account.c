#include "analysis/explain/account.h"

#include "analysis/explain/wording.h"
#include "analysis/explain/world.h"
#include "analysis/report.h"
#include "analysis/zones/executor.h"

#define INNERMOST UINT32_MAX
#define OUT_OF_STEP_FACTOR 4

static const char *const kind_names[TW_DOING_KIND_COUNT] = {
    "",         "own",       "child",   "interrupt", "preempted", "ready",  "blocked",
    "sleeping", "suspended", "off_cpu", "thread",    "idle",      "unknown"};

/* A part, or with `detail` one of its details. */
struct entry {
    struct tw_doing part, detail;
    int64_t ns;
    uint64_t calls, longest_call;      /* of a zone */
    struct tw_sample stretch, longest; /* the latest, and the place to show */
    tw_id within, waker; /* the zone in which the longest stretch lay, and who ended that wait */
};

#define KEY_SIZE (2 * sizeof(struct tw_doing))

struct account {
    struct tw_world world;
    struct tw_sample whole;
    tw_id track;   /* whose doings are counted: a thread, an interrupt or a CPU */
    uint32_t base; /* the depth of its children */
    bool is_span;
    GHashTable *by_key;
    GPtrArray *entries;
    struct entry *latest; /* of the parts */
    tw_id unmarked;       /* a handler without TW_IRQ() that ran in this time */
};

static guint hash_entry(const void *key)
{
    const struct entry *entry = key;
    return ((entry->part.kind * 31 + entry->part.site) * 31 + entry->part.other) * 8191 +
           entry->detail.site * 31 + entry->detail.other;
}

static gboolean same_entry(const void *a, const void *b)
{
    return memcmp(a, b, KEY_SIZE) == 0;
}

static struct entry *entry_of(struct account *account, struct tw_doing part, struct tw_doing detail)
{
    struct entry key = {part, .detail = detail};
    struct entry *entry = g_hash_table_lookup(account->by_key, &key);
    if (entry == NULL) {
        entry = g_memdup2(&key, sizeof key);
        g_hash_table_add(account->by_key, entry);
        g_ptr_array_add(account->entries, entry);
    }
    return entry;
}

/* A clock map may stretch the instance on the timeline, but not its duration. */
static int64_t elapsed(const struct tw_sample *whole, int64_t time_ns)
{
    int64_t length = whole->end_ns - whole->start_ns;
    int64_t ns = time_ns - whole->start_ns;
    return length == whole->ns ? ns : __extension__(int64_t)((__int128)ns * whole->ns / MAX(length, 1));
}

static void add_time(struct account *account, struct entry *entry, tw_id track, int64_t start_ns,
                     int64_t end_ns)
{
    const struct tw_stack *own = &account->world.stacks[account->track];
    entry->ns += elapsed(&account->whole, end_ns) - elapsed(&account->whole, start_ns);
    if (entry->stretch.track != track || entry->stretch.end_ns != start_ns) {
        entry->stretch = (struct tw_sample){.start_ns = start_ns, .track = track};
    }
    entry->stretch.end_ns = end_ns;
    entry->stretch.ns = end_ns - entry->stretch.start_ns;
    if (entry->calls == 0 && entry->stretch.ns > entry->longest.ns) {
        entry->longest = entry->stretch;
        bool is_in_child =
            own->depth > account->base && own->spans[own->depth - 1].kind == TW_EVENT_ZONE_BEGIN;
        entry->within = is_in_child ? own->spans[own->depth - 1].label : 0;
    }
}

static tw_id place_of(struct tw_doing doing, tw_id track)
{
    return doing.other != 0 && doing.kind != TW_DOING_BLOCKED ? doing.other : track;
}

static void on_pass(void *context, int64_t start_ns, int64_t end_ns)
{
    struct account *account = context;
    const struct tw_world *world = &account->world;
    tw_id track = account->track;
    bool is_cpu = world->sheet->tracks[track].kind == TW_TRACK_CPU;
    struct tw_doing part = is_cpu ? tw_world_cpu(world, track) : tw_world_doing(world, track, account->base);
    struct tw_doing detail = {0};
    tw_id actor = part.kind == TW_DOING_CHILD     ? track
                  : part.kind == TW_DOING_BLOCKED ? part.holder
                                                  : part.other;
    if (part.kind == TW_DOING_READY || (part.kind == TW_DOING_OFF_CPU && actor == 0)) {
        detail = tw_world_cpu(world, world->only_cpu);
    } else if (actor != 0) {
        detail = tw_world_doing(world, actor, INNERMOST);
    }
    struct entry *before = account->latest;
    account->latest = entry_of(account, part, (struct tw_doing){0});
    if (before != NULL && before->part.kind == TW_DOING_BLOCKED && before->longest.end_ns == start_ns) {
        before->waker = world->waker_of[tw_executor_of(world->sheet, track)];
    }
    add_time(account, account->latest, place_of(part, track), start_ns, end_ns);
    if (detail.kind != TW_DOING_NOTHING) {
        add_time(account, entry_of(account, part, detail), place_of(detail, actor != 0 ? actor : track),
                 start_ns, end_ns);
    }
}

static void add_call(struct entry *entry, const struct tw_sample *call)
{
    if (entry->calls++ == 0 || call->ns > entry->longest.ns) {
        entry->longest = *call;
        entry->longest_call = entry->calls;
    }
}

static void on_close(void *context, tw_id track, const struct tw_span *span)
{
    struct account *account = context;
    int64_t start = (int64_t)span->opened->start;
    int64_t end = (int64_t)span->end;
    const struct tw_sheet *sheet = account->world.sheet;
    if (span->depth == 0 && track != account->track && start >= account->whole.start_ns &&
        tw_is_unmarked_handler(sheet->query.snapshot, track)) {
        account->unmarked = tw_executor_of(sheet, track);
    }
    if (track != account->track || span->depth < account->base || span->opened->kind != TW_EVENT_ZONE_BEGIN ||
        start < account->whole.start_ns || end == start) {
        return;
    }
    struct tw_sample call = {end - start, start, end, track, span->depth};
    struct tw_doing child = {TW_DOING_CHILD, .site = account->world.stacks[track].spans[account->base].label};
    if (span->depth == account->base) {
        add_call(entry_of(account, child, (struct tw_doing){0}), &call);
    }
    add_call(entry_of(account, child, (struct tw_doing){TW_DOING_CHILD, .site = span->opened->label}), &call);
}

/* ---- Whose time to count ---- */

struct cover {
    const struct tw_sample *whole;
    bool is_covered;
    int64_t busy_ns;
};

static void add_cover(void *context, const struct tw_span_item *span)
{
    struct cover *cover = context;
    cover->is_covered |=
        span->count == 1 && span->start_ns < cover->whole->start_ns && span->end_ns > cover->whole->end_ns;
    cover->busy_ns += span->start_ns >= cover->whole->start_ns ? span->busy_ns : 0;
}

/* The time in zones that start in the stretch, and the depth beneath those that enclose it. */
static int64_t measure_zones(struct tw_sheet *sheet, const struct tw_sample *whole, tw_id track,
                             uint32_t *base)
{
    struct tw_query query = {sheet->query.snapshot, whole->start_ns, whole->end_ns, sheet->query.cancel};
    for (*base = 0;; (*base)++) {
        struct cover cover = {.whole = whole};
        sheet->ok =
            sheet->ok && tw_query_spans(&query, track, *base, whole->ns / 64, add_cover, &cover, sheet->err);
        if (!cover.is_covered) {
            return cover.busy_ns;
        }
    }
}

static void note_crossing(void *context, const struct tw_span_item *span)
{
    struct cover *cover = context;
    cover->is_covered |= span->start_ns < cover->whole->start_ns && span->end_ns > cover->whole->start_ns;
}

static bool is_in_zone_at(struct tw_sheet *sheet, tw_id track, uint32_t depth, int64_t time_ns)
{
    struct tw_query query = {sheet->query.snapshot, time_ns, time_ns + 1, sheet->query.cancel};
    struct cover cover = {&(struct tw_sample){.start_ns = time_ns}, false, 0};
    sheet->ok = sheet->ok && tw_query_spans(&query, track, depth, 0, note_crossing, &cover, sheet->err);
    return cover.is_covered;
}

/* A thread whose zones run across a frame's ends is likely to work at a pace of its own. */
static void choose_thread(struct account *account, json_t *notes)
{
    struct tw_sheet *sheet = account->world.sheet;
    const struct tw_sample *whole = &account->whole;
    const struct tw_track *own = &sheet->tracks[whole->track];
    bool is_frame = own->kind == TW_TRACK_FRAMES;
    int64_t most_ns = 0, best = 0;
    for (tw_id id = 1; id <= sheet->track_count && best < INT64_MAX; id++) {
        const struct tw_track *thread = &sheet->tracks[id];
        uint32_t base = 0;
        bool may_be = thread->run == account->world.run && thread->kind == TW_TRACK_THREAD &&
                      sheet->tracks[tw_executor_of(sheet, id)].kind == TW_TRACK_THREAD;
        int64_t ns = may_be ? measure_zones(sheet, whole, id, &base) : 0;
        int64_t score = ns;
        if (ns > 0 && is_frame && own->handle != 0 && own->handle == thread->handle) {
            score = INT64_MAX;
        } else if (ns > 0 && is_frame &&
                   (is_in_zone_at(sheet, id, base, whole->start_ns) ||
                    is_in_zone_at(sheet, id, base, whole->end_ns))) {
            score = MAX(ns / OUT_OF_STEP_FACTOR, 1);
        }
        most_ns = MAX(most_ns, ns);
        if (score > best) {
            best = score;
            account->track = id;
            account->base = base;
        }
    }
    const char *name = sheet->tracks[account->track].name;
    if (best == INT64_MAX) {
        tw_add_sentence(notes, "These are the times of %s, which marks the frames.", name);
    } else if (best > 0) {
        bool is_busiest = measure_zones(sheet, whole, account->track, &account->base) == most_ns;
        tw_add_sentence(notes, "It belongs to no thread, so these are the times of %s, %s.", name,
                        is_busiest ? "which spent the most in zones" : "whose zones keep step with it");
    }
}

/* A frame or an interval belongs to no thread. It takes the run's one CPU, or else the likeliest thread. */
static void choose_track(struct account *account, json_t *notes)
{
    struct tw_sheet *sheet = account->world.sheet;
    const struct tw_sample *whole = &account->whole;
    account->track = whole->track;
    account->base = whole->depth + 1;
    if (sheet->tracks[whole->track].kind <= TW_TRACK_THREAD) {
        if (!account->is_span) {
            measure_zones(sheet, whole, whole->track, &account->base);
        }
        return;
    }
    if (account->world.only_cpu != 0) {
        account->track = account->world.only_cpu;
        tw_add_sentence(notes, "It belongs to no thread, so these are the times of the CPU.");
    } else {
        choose_thread(account, notes);
    }
}

/* ---- The result ---- */

static const char *site_name(const struct tw_sheet *sheet, tw_id id)
{
    const struct tw_site *site = tw_query_site(sheet->query.snapshot, id);
    return site != NULL && site->name[0] != '\0' ? site->name : NULL;
}

static json_t *report_entry(const struct tw_sheet *sheet, const struct entry *entry, struct tw_doing doing)
{
    json_t *out = json_object();
    const char *name = site_name(sheet, doing.site);
    tw_row_text(out, "kind", kind_names[doing.kind]);
    tw_row_text(out, "name", name != NULL ? name : sheet->tracks[doing.other].name);
    tw_row_text(out, "holder", sheet->tracks[doing.holder].name);
    json_object_set_new(out, "is_lock", json_boolean(sheet->tracks[doing.other].role == TW_AS_MUTEX));
    tw_row_text(out, "waker", sheet->tracks[entry->waker].name);
    tw_row_text(out, "within", doing.kind != TW_DOING_CHILD ? site_name(sheet, entry->within) : NULL);
    tw_row_int(out, "ns", entry->ns);
    tw_row_int_if(out, "calls", entry->calls > 0, (int64_t)entry->calls);
    tw_row_int_if(out, "longest_call", entry->calls > 0, (int64_t)entry->longest_call);
    json_object_set_new(out, "place", tw_report_sample(&entry->longest));
    json_object_set_new(out, "details", json_array());
    return out;
}

static json_t *report_parts(struct account *account)
{
    const struct tw_sheet *sheet = account->world.sheet;
    g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL);
    json_t *parts = json_array();
    for (guint i = 0; i < account->entries->len; i++) { /* a part comes before its details */
        const struct entry *entry = account->entries->pdata[i];
        if (entry->ns > 0 && entry->detail.kind == TW_DOING_NOTHING) {
            json_t *row = report_entry(sheet, entry, entry->part);
            json_array_append_new(parts, row);
            g_hash_table_insert(rows, (void *)entry, json_object_get(row, "details"));
        } else if (entry->ns > 0) {
            json_array_append_new(
                g_hash_table_lookup(rows, entry_of(account, entry->part, (struct tw_doing){0})),
                report_entry(sheet, entry, entry->detail));
        }
    }
    for (size_t i = 0; i < json_array_size(parts); i++) {
        tw_rows_sort(json_object_get(json_array_get(parts, i), "details"), "ns");
    }
    tw_rows_sort(parts, "ns");
    return parts;
}

static void count_gaps(void *count, const struct tw_gap_item *gap)
{
    *(uint64_t *)count += gap->count;
}

static void tell_what_is_lacking(const struct account *account, json_t *notes, json_t *lacks)
{
    const struct tw_world *world = &account->world;
    struct tw_sheet *sheet = world->sheet;
    tw_id executor = tw_executor_of(sheet, account->track);
    bool is_interrupt = sheet->tracks[executor].kind == TW_TRACK_INTERRUPT;
    uint64_t gaps = 0;
    tw_sheet_gaps(sheet, world->run, count_gaps, &gaps);
    if (gaps > 0) {
        tw_add_sentence(notes,
                        "The trace has a gap at this time, so some of it may be put down to the wrong part.");
    }
    if (!world->has_cpus && !is_interrupt) {
        tw_add_sentence(lacks, "The trace has no thread switches, so any time off the CPU counts as work.");
    } else if (sheet->tracks[executor].kind == TW_TRACK_THREAD && !tw_world_schedules(world, executor)) {
        tw_add_sentence(notes, "The switches do not name %s here, so any time off the CPU counts as work.",
                        sheet->tracks[executor].name);
    }
    if (account->unmarked != 0) {
        tw_add_sentence(notes, "%s ran in this time without TW_IRQ(), so it counts as what it interrupted.",
                        sheet->tracks[account->unmarked].name);
    }
    for (guint i = 0; i < account->entries->len; i++) {
        if (((const struct entry *)account->entries->pdata[i])->part.kind == TW_DOING_OFF_CPU) {
            tw_add_sentence(
                lacks,
                "The trace does not say whether a thread that was switched out was preempted or waiting.");
        }
    }
    if (world->has_cpus && !world->has_interrupts) {
        tw_add_sentence(lacks,
                        "The trace has no interrupts, so their time counts as that of the running thread.");
    }
}

json_t *tw_account(const struct tw_query *query, const struct tw_sample *sample, bool is_span,
                   struct tw_error *err)
{
    struct tw_sheet sheet;
    tw_sheet_open(&sheet,
                  &(struct tw_query){query->snapshot, sample->start_ns, sample->end_ns + 1, query->cancel},
                  err);
    g_autoptr(GHashTable) by_key = g_hash_table_new(hash_entry, same_entry);
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);
    struct account account = {.whole = *sample, .is_span = is_span, .by_key = by_key, .entries = entries};
    account.world = (struct tw_world){.context = &account, .pass = on_pass, .close = on_close};
    json_t *notes = tw_sheet_list(&sheet, "notes");
    tw_world_open(&account.world, &sheet, sheet.tracks[sample->track].run);
    choose_track(&account, notes);
    tw_world_run(&account.world);
    json_object_set_new(sheet.result, "parts", report_parts(&account));
    json_object_set_new(sheet.result, "has_switches", json_boolean(account.world.has_cpus));
    tell_what_is_lacking(&account, notes, tw_sheet_list(&sheet, "lacks"));
    tw_world_close(&account.world);
    return tw_sheet_close(&sheet);
}
