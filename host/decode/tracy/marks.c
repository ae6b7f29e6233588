#include "decode/tracy/state.h"

#define MAX_SECTION_ROWS 256

enum {
    PLOTS,
    FRAME_SETS,
    FAMILY_COUNT
};

/* A plot or a set of frames. One text may lie at several addresses. */
struct series {
    tw_id track, site;
};

/* A section may end on another thread, whose items can come first. */
struct section {
    uint64_t time;
    bool is_end;
    guint row;
};

struct tw_tracy_marks {
    GHashTable *by_name[FAMILY_COUNT], *by_address[FAMILY_COUNT];
    GHashTable *sections;   /* by id: the one end that has come */
    GArray *rows_free_from; /* a time for each row of sections */
    tw_id message_sites[TW_LEVEL_COUNT];
};

struct tw_tracy_marks *tw_tracy_marks_new(void)
{
    struct tw_tracy_marks *marks = g_new0(struct tw_tracy_marks, 1);
    for (size_t i = 0; i < FAMILY_COUNT; i++) {
        marks->by_name[i] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
        marks->by_address[i] = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    }
    marks->sections = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    marks->rows_free_from = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    return marks;
}

void tw_tracy_marks_free(struct tw_tracy_marks *marks)
{
    for (size_t i = 0; i < FAMILY_COUNT; i++) {
        g_hash_table_unref(marks->by_name[i]);
        g_hash_table_unref(marks->by_address[i]);
    }
    g_hash_table_unref(marks->sections);
    g_array_unref(marks->rows_free_from);
    g_free(marks);
}

/* ---- Messages ---- */

static enum tw_level level_of(const struct tw_tracy_run *run, const struct tw_tracy_item *item)
{
    if (item->layout->op == TW_TRACY_CRASH) {
        return TW_LEVEL_ERROR;
    }
    if (run->dialect.protocol < 82) {
        return TW_LEVEL_INFO;
    }
    uint8_t meta = item->bytes[item->layout->size - (item->layout->op == TW_TRACY_LITERAL ? 8 : 1)];
    return MIN(meta >> 4, TW_LEVEL_ERROR);
}

static void show_message(struct tw_tracy_run *run, const struct tw_tracy_item *item, uint64_t time)
{
    struct tw_tracy_lane *lane = tw_tracy_lane(run);
    bool is_crash = item->layout->op == TW_TRACY_CRASH;
    if (item->layout->op == TW_TRACY_MESSAGE) {
        tw_tracy_put_text(run, run->string->str, run->string->len);
    } else {
        uint64_t address = is_crash ? tw_tracy_last_u64(item) : tw_tracy_literal(&run->dialect, item);
        const char *text = tw_tracy_names_text(&run->names, TW_TRACY_ASK_STRING, address);
        tw_tracy_put_text(run, text, strlen(text));
    }
    if (is_crash || item->layout->flags & TW_TRACY_HAS_STACK) {
        tw_value_append(run->args, (struct tw_value){TW_VALUE_MAP, .u = 1});
        tw_tracy_put_stack(run, lane->stack);
    }

    enum tw_level level = level_of(run, item);
    tw_id *site = &run->marks->message_sites[level];
    if (*site == 0) {
        const struct tw_site plain = {"%s", "", 0, level, 1, (const char *const[]){"text"}};
        *site = run->batch.sink->site(run->batch.sink, 0, &plain);
    }
    tw_tracy_emit(run, (struct tw_event){.time = tw_tracy_lane_time(run, lane, time),
                                         .track = lane->track,
                                         .site = *site,
                                         .kind = TW_EVENT_MESSAGE});
}

/* ---- Plots and frames ---- */

static void define_series(struct tw_tracy_run *run, struct series *series, size_t family, const char *name)
{
    struct tw_sink *sink = run->batch.sink;
    const struct tw_track track = {.run = run->batch.run,
                                   .kind = family == PLOTS ? TW_TRACK_COUNTER : TW_TRACK_FRAMES,
                                   .handle =
                                       family == PLOTS ? g_hash_table_size(run->marks->by_name[family]) : 0,
                                   .name = name};
    series->track = sink->track(sink, series->track, &track);
    series->site = sink->site(sink, series->site, &(struct tw_site){.name = name, .file = ""});
}

static struct series *series_named(struct tw_tracy_run *run, size_t family, const char *name)
{
    struct series *series = g_hash_table_lookup(run->marks->by_name[family], name);
    if (series == NULL) {
        series = g_new0(struct series, 1);
        define_series(run, series, family, name);
        g_hash_table_insert(run->marks->by_name[family], g_strdup(name), series);
    }
    return series;
}

/* The main set of frames has no name, and is given the program's, which keeps those of several apart. */
static struct series *series_at(struct tw_tracy_run *run, size_t family, uint64_t address)
{
    struct series *series = g_hash_table_lookup(run->marks->by_address[family], &address);
    if (series == NULL) {
        enum tw_tracy_query query = family == PLOTS ? TW_TRACY_ASK_PLOT : TW_TRACY_ASK_FRAME_SET;
        g_autofree char *main_set = g_strconcat(run->welcome.program, " frame", NULL);
        series = series_named(run, family,
                              address != 0 ? tw_tracy_names_text(&run->names, query, address) : main_set);
        g_hash_table_insert(run->marks->by_address[family], g_memdup2(&address, sizeof address), series);
    }
    return series;
}

void tw_tracy_marks_named(struct tw_tracy_run *run, enum tw_tracy_query query, uint64_t key, const char *text)
{
    size_t family = query == TW_TRACY_ASK_PLOT ? PLOTS : FRAME_SETS;
    struct series *series = g_hash_table_lookup(run->marks->by_address[family], &key);
    if (series != NULL) {
        define_series(run, series, family, text);
    }
}

static void show_point(struct tw_tracy_run *run, const struct tw_tracy_item *item, uint64_t time)
{
    enum tw_tracy_op op = item->layout->op;
    const uint8_t *field = item->bytes + (op == TW_TRACY_CPU_USE ? 9 : 17);
    struct tw_value value = {op == TW_TRACY_PLOT_INT ? TW_VALUE_INT : TW_VALUE_DOUBLE,
                             .u = tw_tracy_u64(field)};
    if (op == TW_TRACY_PLOT_FLOAT || op == TW_TRACY_CPU_USE) {
        union {
            uint32_t bits;
            float number;
        } single = {tw_tracy_u32(field)};
        value = (struct tw_value){TW_VALUE_FLOAT, .f = single.number};
    }
    const struct series *plot = op == TW_TRACY_CPU_USE ? series_named(run, PLOTS, "machine CPU %")
                                                       : series_at(run, PLOTS, tw_tracy_u64(item->bytes + 1));
    tw_value_append(run->args, value);
    tw_tracy_emit(run, (struct tw_event){
                           .time = time, .track = plot->track, .site = plot->site, .kind = TW_EVENT_COUNTER});
}

static void show_frame(struct tw_tracy_run *run, const struct tw_tracy_item *item, uint64_t time)
{
    const struct series *set;
    if (item->layout->op == TW_TRACY_VSYNC) {
        g_autofree char *name = g_strdup_printf("vsync %u", tw_tracy_u32(item->bytes + 9));
        set = series_named(run, FRAME_SETS, name);
    } else {
        set = series_at(run, FRAME_SETS, tw_tracy_last_u64(item));
    }
    tw_id site = item->layout->op != TW_TRACY_FRAME_END ? set->site : 0;
    tw_tracy_emit(run,
                  (struct tw_event){.time = time, .track = set->track, .site = site, .kind = TW_EVENT_FRAME});
}

/* ---- Sections ---- */

/* They may overlap, so each takes the first row that is free. They are states, as Tracy counts no zone. */
static guint begin_section(struct tw_tracy_run *run, uint64_t time)
{
    GArray *free_from = run->marks->rows_free_from;
    guint row = 0;
    while (row < free_from->len && g_array_index(free_from, uint64_t, row) > time) {
        row++;
    }
    if (row == MAX_SECTION_ROWS) {
        run->unshown[TW_TRACY_CROWDED_SECTIONS]++;
        return row;
    }
    g_array_set_size(free_from, MAX(free_from->len, row + 1));
    g_array_index(free_from, uint64_t, row) = UINT64_MAX;
    const struct tw_site site = {.name = run->string->str, .file = ""};
    tw_kernel_state(run->kernel, row, "sections", time, run->batch.sink->site(run->batch.sink, 0, &site));
    return row;
}

static void show_section(struct tw_tracy_run *run, const struct tw_tracy_item *item, uint64_t time)
{
    void *id = GUINT_TO_POINTER(tw_tracy_u32(item->bytes + 9));
    struct section section = {.time = time, .is_end = item->layout->op == TW_TRACY_SECTION_LEAVE};
    section.row = section.is_end ? 0 : begin_section(run, time);
    const struct section *other = g_hash_table_lookup(run->marks->sections, id);
    if (other == NULL || other->is_end == section.is_end) {
        g_hash_table_insert(run->marks->sections, id, g_memdup2(&section, sizeof section));
        return;
    }
    guint row = section.is_end ? other->row : section.row;
    if (row < MAX_SECTION_ROWS) {
        uint64_t end = MAX(time, other->time);
        tw_kernel_state(run->kernel, row, "sections", end, 0);
        g_array_index(run->marks->rows_free_from, uint64_t, row) = end;
    }
    g_hash_table_remove(run->marks->sections, id);
}

void tw_tracy_marks_show(struct tw_tracy_run *run, const struct tw_tracy_item *item, uint64_t time)
{
    switch (item->layout->op) {
    case TW_TRACY_APP_INFO:
        tw_tracy_notice(run, TW_LEVEL_INFO, "%s says: %.1000s", run->welcome.program, run->string->str);
        break;
    case TW_TRACY_FRAME ... TW_TRACY_VSYNC:
        show_frame(run, item, time);
        break;
    case TW_TRACY_PLOT_INT ... TW_TRACY_CPU_USE:
        show_point(run, item, time);
        break;
    case TW_TRACY_SECTION_ENTER:
    case TW_TRACY_SECTION_LEAVE:
        show_section(run, item, time);
        break;
    default:
        show_message(run, item, time);
        break;
    }
}
