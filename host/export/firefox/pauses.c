#include "export/firefox/pauses.h"

#include "analysis/kernel/sweep.h"
#include "analysis/zones/executor.h"
#include "base/sorter.h"

#define SEVERAL UINT32_MAX

struct actor {
    const struct tw_core *core; /* on which it last executed; NULL unless it may be paused since */
    int64_t until_ns;
    bool is_known;
    tw_id executor, next_lane; /* its further tracks of zones pause with it */
};

struct core {
    int64_t known_until_ns;
    GHashTable *actors; /* that have executed on it since it was last not known */
};

struct tw_pauses {
    struct tw_export *export;
    struct tw_sorter *sorter;
    struct actor *actors; /* by track */
    struct core *cores;
    tw_id *sole_threads; /* by run */
    struct tw_pause next;
    bool has_next;
};

static void resume(struct tw_pauses *self, tw_id track, int64_t time_ns)
{
    struct actor *actor = &self->actors[track];
    if (actor->core != NULL && time_ns > actor->until_ns && time_ns > self->export->setup.query.start_ns) {
        for (tw_id lane = track; lane != 0; lane = self->actors[lane].next_lane) {
            if (tw_export_has_track(self->export, lane)) {
                tw_sorter_add(self->sorter, (struct tw_sort_key){lane, actor->until_ns, time_ns}, 0);
            }
        }
    }
    actor->core = NULL;
}

/* What runs on the core is not known from here. */
static void forget(struct tw_pauses *self, const struct tw_core *core)
{
    struct core *state = &self->cores[core->index];
    GHashTableIter all;
    void *track;
    for (g_hash_table_iter_init(&all, state->actors); g_hash_table_iter_next(&all, &track, NULL);) {
        if (self->actors[GPOINTER_TO_UINT(track)].core == core) {
            resume(self, GPOINTER_TO_UINT(track), state->known_until_ns);
        }
    }
    g_hash_table_remove_all(state->actors);
}

static void on_slice(void *context, const struct tw_core *core, tw_id track, int64_t start_ns, int64_t end_ns)
{
    struct tw_pauses *self = context;
    struct core *state = &self->cores[core->index];
    if (start_ns > state->known_until_ns) {
        forget(self, core);
    }
    state->known_until_ns = end_ns;

    /* Without a kernel there are no switches, and interrupts run over the only thread. */
    track = track == 0 && core->track == 0 ? self->sole_threads[core->run] : track;
    if (track == 0 || track == SEVERAL) {
        return;
    }
    struct actor *actor = &self->actors[track];
    if (actor->core != core) {
        g_hash_table_add(state->actors, GUINT_TO_POINTER(track));
    }
    resume(self, track, start_ns);
    actor->core = core;
    actor->until_ns = end_ns;
    actor->is_known = true;
}

/* What is displaced in the tick in which it began has no slice, yet is paused. */
static void on_begin(void *context, const struct tw_core *core, tw_id track)
{
    on_slice(context, core, track, core->since, core->since);
}

static void on_end(void *context, const struct tw_core *core, tw_id track, bool is_whole)
{
    (void)is_whole;
    struct tw_pauses *self = context;
    if (track != core->thread) {
        resume(self, track, core->since); /* an interrupt that has left is not paused */
    }
}

static void find_threads(struct tw_pauses *self, const struct tw_sheet *sheet)
{
    for (tw_id id = 1; id <= sheet->track_count; id++) {
        tw_id executor = self->actors[id].executor = tw_executor_of(sheet, id);
        if (executor != id && tw_executor_of(sheet, executor) == executor) {
            self->actors[id].next_lane = self->actors[executor].next_lane;
            self->actors[executor].next_lane = id;
        } else if (sheet->tracks[id].kind == TW_TRACK_THREAD) {
            tw_id *sole = &self->sole_threads[sheet->tracks[id].run];
            *sole = *sole == 0 ? id : SEVERAL;
        }
    }
}

static void read_next(struct tw_pauses *self)
{
    struct tw_sorted record;
    self->has_next = tw_sorter_next(self->sorter, &record);
    if (self->has_next) {
        self->next = (struct tw_pause){(tw_id)record.key.group, record.key.time, record.key.rank};
    }
}

struct tw_pauses *tw_pauses_find(struct tw_export *export)
{
    struct tw_pauses *self = g_new(struct tw_pauses, 1);
    g_autofree tw_id *sole_threads = g_new0(tw_id, export->overview.run_count + 1);
    *self = (struct tw_pauses){export, tw_sorter_new("the export", TW_EXPORT_SORT_MEMORY, export->err),
                               g_new0(struct actor, export->overview.track_count + 1),
                               .sole_threads = sole_threads};

    /* From the trace's start, since a thread may have been switched out long before the range. */
    struct tw_query query = export->setup.query;
    query.start_ns = INT64_MIN;
    struct tw_sheet sheet;
    struct tw_sweep sweep;
    tw_sheet_open(&sheet, &query, export->err);
    find_threads(self, &sheet);
    tw_sweep_open(&sweep, &sheet, (struct tw_sweep_visitor){self, on_slice, on_begin, .end = on_end});
    self->cores = g_new0(struct core, sweep.cores->len);
    for (guint i = 0; i < sweep.cores->len; i++) {
        self->cores[i] = (struct core){INT64_MIN, g_hash_table_new(NULL, NULL)};
    }
    tw_sweep_run(&sweep);
    for (guint i = 0; i < sweep.cores->len; i++) {
        forget(self, sweep.cores->pdata[i]);
        g_hash_table_unref(self->cores[i].actors);
    }
    g_clear_pointer(&self->cores, g_free);
    self->sole_threads = NULL;
    tw_sweep_close(&sweep);
    json_decref(tw_sheet_close(&sheet));
    read_next(self);
    return self;
}

void tw_pauses_free(struct tw_pauses *pauses)
{
    tw_sorter_free(pauses->sorter);
    g_free(pauses->actors);
    g_free(pauses);
}

const struct tw_pause *tw_pauses_after(struct tw_pauses *pauses, tw_id track, int64_t time_ns)
{
    const struct tw_pause *next = &pauses->next;
    while (pauses->has_next && (next->track < track || (next->track == track && next->end_ns <= time_ns))) {
        read_next(pauses);
    }
    return pauses->has_next && next->track == track ? next : NULL;
}

bool tw_pauses_know(const struct tw_pauses *pauses, tw_id track)
{
    return pauses->actors[pauses->actors[track].executor].is_known;
}
