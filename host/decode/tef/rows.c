#include "decode/tef/rows.h"

#include "decode/tef/number.h"

#define BOOKKEEPING 512 /* about what the allocator, the tables and the trace add to a row */
#define MAX_NAME_SIZE 1024

struct row {
    enum tw_tef_row_kind kind;
    char *process_id, *id;
    uint32_t number;
    struct row *process; /* itself for a process, and for the global row */
    char *name;          /* NULL unless metadata gave one */
    double place;
    enum tw_track_kind track_kind; /* of a thread's row */
    bool is_used;
    tw_id track;
};

struct tw_tef_rows {
    struct tw_tef_job *job;
    GPtrArray *all; /* by number - 1 */
    GHashTable *set;
    bool has_several_processes;
};

static guint hash_row(const void *key)
{
    const struct row *row = key;
    return (g_str_hash(row->process_id) * 1000003 + g_str_hash(row->id)) * 31 + row->kind;
}

static gboolean same_row(const void *first, const void *second)
{
    const struct row *a = first;
    const struct row *b = second;
    return a->kind == b->kind && strcmp(a->id, b->id) == 0 && strcmp(a->process_id, b->process_id) == 0;
}

static void free_row(void *object)
{
    struct row *row = object;
    g_free(row->process_id);
    g_free(row->id);
    g_free(row->name);
    g_free(row);
}

struct tw_tef_rows *tw_tef_rows_new(struct tw_tef_job *job)
{
    struct tw_tef_rows *rows = g_new(struct tw_tef_rows, 1);
    *rows = (struct tw_tef_rows){job, g_ptr_array_new_with_free_func(free_row),
                                 g_hash_table_new(hash_row, same_row), false};
    return rows;
}

void tw_tef_rows_free(struct tw_tef_rows *rows)
{
    g_hash_table_unref(rows->set);
    g_ptr_array_unref(rows->all);
    g_free(rows);
}

static struct row *row_at(const struct tw_tef_rows *rows, uint32_t number)
{
    return rows->all->pdata[number - 1];
}

uint32_t tw_tef_row(struct tw_tef_rows *rows, uint64_t offset, enum tw_tef_row_kind kind, const char *process,
                    const char *id)
{
    struct row key = {kind, (char *)(*process != '\0' ? process : "0"), .id = (char *)id};
    if (kind == TW_TEF_ROW_THREAD && *id == '\0') {
        key.id = "0";
    }
    struct row *row = g_hash_table_lookup(rows->set, &key);
    if (row == NULL) {
        row = g_new(struct row, 1);
        *row = (struct row){kind, g_strdup(key.process_id), g_strdup(key.id), .process = row,
                            .track_kind = TW_TRACK_THREAD};
        if (kind > TW_TEF_ROW_PROCESS) {
            row->process = row_at(rows, tw_tef_row(rows, offset, TW_TEF_ROW_PROCESS, process, ""));
        }
        g_ptr_array_add(rows->all, row);
        g_hash_table_add(rows->set, row);
        row->number = rows->all->len;
        tw_tef_charge_name(rows->job, offset, strlen(process) + strlen(id) + BOOKKEEPING);
    }
    return row->number;
}

void tw_tef_row_use(struct tw_tef_rows *rows, uint32_t row)
{
    row_at(rows, row)->is_used = true;
}

void tw_tef_row_set_name(struct tw_tef_rows *rows, uint64_t offset, uint32_t number, const char *name)
{
    struct row *row = row_at(rows, number);
    if (name != NULL && *name != '\0') {
        rows->job->names_size -= row->name != NULL ? strlen(row->name) : 0;
        g_free(row->name);
        row->name = g_strndup(name, MIN(strlen(name), MAX_NAME_SIZE));
        tw_tef_charge_name(rows->job, offset, strlen(row->name));
    }
}

void tw_tef_row_set_kind(struct tw_tef_rows *rows, uint32_t row, enum tw_track_kind kind)
{
    row_at(rows, row)->track_kind = kind != TW_TRACK_KIND_COUNT ? kind : TW_TRACK_THREAD;
}

void tw_tef_row_set_place(struct tw_tef_rows *rows, uint32_t row, double sort_index)
{
    row_at(rows, row)->place = sort_index;
}

static bool handle_of(const char *id, uint64_t *handle)
{
    struct tw_value value = tw_number_value(id);
    bool is_integer = value.type == TW_VALUE_UINT || value.type == TW_VALUE_INT;
    *handle = is_integer ? value.u : 0;
    return is_integer;
}

/* A row that has no name goes by its id: a word as it is, a number after what it is the number of. */
static void append_name(GString *out, const struct row *row, const char *what, const char *id)
{
    uint64_t handle;
    if (row->name == NULL && handle_of(id, &handle)) {
        g_string_append_printf(out, "%s ", what);
    }
    g_string_append(out, row->name != NULL ? row->name : id);
}

static tw_id define_track(struct tw_tef_rows *rows, const struct row *row, uint32_t lane)
{
    g_autoptr(GString) name = g_string_new(row->kind == TW_TEF_ROW_GLOBAL ? "global" : "");
    struct tw_track track = {rows->job->run, TW_TRACK_OBJECT, .generation = lane};
    if (row->kind == TW_TEF_ROW_PROCESS || (row->kind > TW_TEF_ROW_PROCESS && rows->has_several_processes)) {
        append_name(name, row->process, "process", row->process_id);
        g_string_append(name, row->kind != TW_TEF_ROW_PROCESS ? ": " : "");
    }
    if (row->kind == TW_TEF_ROW_THREAD) {
        track.kind = row->track_kind;
        handle_of(row->id, &track.handle);
        append_name(name, row, "thread", row->id);
    } else if (row->kind == TW_TEF_ROW_COUNTER) {
        track.kind = TW_TRACK_COUNTER;
        g_string_append(name, row->id);
    } else if (row->kind == TW_TEF_ROW_ASYNC) {
        g_string_append_printf(name, "%s%sasync", row->id, *row->id != '\0' ? " " : "");
    }
    if (lane > 0) {
        g_string_append_printf(name, " (%u)", lane + 1);
    }
    track.name = name->str;
    return rows->job->sink->track(rows->job->sink, 0, &track);
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* The sort is stable, so equals stay as they first appeared. */
static int by_place(const void *first, const void *second)
{
    const struct row *a = *(const struct row *const *)first;
    const struct row *b = *(const struct row *const *)second;
    if (a->process != b->process) {
        int order = ORDER(a->process->place, b->process->place);
        return order != 0 ? order : ORDER(a->process->number, b->process->number);
    }
    return a->kind != b->kind ? ORDER(a->kind, b->kind) : ORDER(a->place, b->place);
}

void tw_tef_rows_define(struct tw_tef_rows *rows)
{
    g_autoptr(GPtrArray) used = g_ptr_array_new();
    const struct row *process = NULL;
    for (guint i = 0; i < rows->all->len; i++) {
        struct row *row = rows->all->pdata[i];
        if (row->is_used) {
            g_ptr_array_add(used, row);
        }
        if (row->is_used && row->kind != TW_TEF_ROW_GLOBAL) {
            rows->has_several_processes |= process != NULL && process != row->process;
            process = row->process;
        }
    }
    g_ptr_array_sort(used, by_place);
    for (guint i = 0; i < used->len; i++) {
        struct row *row = used->pdata[i];
        row->track = define_track(rows, row, 0);
    }
}

tw_id tw_tef_row_track(struct tw_tef_rows *rows, uint32_t row, uint32_t lane)
{
    return lane == 0 ? row_at(rows, row)->track : define_track(rows, row_at(rows, row), lane);
}

void tw_tef_rows_visit_named_threads(const struct tw_tef_rows *rows, tw_tef_thread_visitor *visit,
                                     void *context)
{
    for (guint i = 0; i < rows->all->len; i++) {
        const struct row *row = rows->all->pdata[i];
        uint64_t handle;
        if (row->kind == TW_TEF_ROW_THREAD && row->name != NULL && handle_of(row->id, &handle)) {
            visit(context, handle, row->name);
        }
    }
}
