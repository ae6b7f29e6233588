#include "capture/rotation.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "index/snapshot.h"
#include "store/clock.h"

#define ENDING ".twt"
#define DIGITS 6

struct finished_file {
    char *name;
    struct stat status;
};

struct tw_rotation {
    struct tw_rotation_limits limits;
    bool overwrite;
    char *stem;            /* with the dash before the number */
    GPtrArray *namesakes;  /* the files of such names that there were at the start */
    uint64_t number;       /* of the last name */
    char *name, *old_name; /* that one, and the one before it */

    struct tw_trace **trace;
    struct tw_output *output;
    struct tw_sequel *sequel;
    struct stat created;        /* of the present file */
    uint64_t begun_ms;          /* when the present file got its first events */
    uint64_t inherited_size;    /* what it had before them */
    uint64_t last_size, growth; /* at the last read, and by the one before it */

    GQueue finished; /* those that count against the budget, oldest first */
    uint64_t finished_bytes;
    struct tw_rotation_totals totals;
};

/* ---- Names ---- */

static void find_namesakes(struct tw_rotation *self)
{
    g_autofree char *folder = g_path_get_dirname(self->stem);
    g_autofree char *stem = g_path_get_basename(self->stem);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing != NULL && (name = g_dir_read_name(listing)) != NULL;) {
        const char *number = g_str_has_prefix(name, stem) ? name + strlen(stem) : "";
        size_t digits = strspn(number, "0123456789");
        if (digits >= DIGITS && strcmp(number + digits, ENDING) == 0) {
            g_ptr_array_add(self->namesakes, g_strconcat(self->stem, number, NULL));
        }
    }
}

struct tw_rotation *tw__rotation_new(const char *name, const struct tw_rotation_limits *limits,
                                     bool overwrite, struct tw_error *err)
{
    size_t size = strlen(name);
    if (size >= strlen(ENDING) && g_ascii_strcasecmp(name + size - strlen(ENDING), ENDING) == 0) {
        size -= strlen(ENDING);
    }
    struct tw_rotation *self = g_new0(struct tw_rotation, 1);
    self->limits = *limits;
    self->overwrite = overwrite;
    self->stem = g_strdup_printf("%.*s-", (int)size, name);
    self->namesakes = g_ptr_array_new_with_free_func(g_free);
    find_namesakes(self);
    if (self->namesakes->len > 0 && !overwrite) {
        tw_fail(err, TW_ERR_IO, "%s: exists; add -f to overwrite it", (char *)self->namesakes->pdata[0]);
        g_clear_pointer(&self, tw__rotation_free);
    }
    return self;
}

bool tw__rotation_would_take(const struct tw_rotation *rotation, const char *path)
{
    for (guint i = 0; i < rotation->namesakes->len; i++) {
        if (tw__same_file(rotation->namesakes->pdata[i], path)) {
            return true;
        }
    }
    return false;
}

/* A name that someone else has taken meanwhile is passed over: it is no reason to end a long capture. */
const char *tw__rotation_next_name(struct tw_rotation *rotation)
{
    g_free(rotation->old_name);
    rotation->old_name = g_steal_pointer(&rotation->name);
    do {
        g_free(rotation->name);
        rotation->name = g_strdup_printf("%s%0*" PRIu64 ENDING, rotation->stem, DIGITS, ++rotation->number);
    } while (!rotation->overwrite && lstat(rotation->name, &(struct stat){0}) == 0);
    return rotation->name;
}

/* ---- The budget ---- */

static void free_finished(void *element)
{
    struct finished_file *file = element;
    g_free(file->name);
    g_free(file);
}

/* While it is still open, so that no other file can have been given its inode. */
static void count_against_budget(struct tw_rotation *self, const char *name)
{
    struct finished_file file = {0};
    if (self->limits.budget_bytes > 0 && lstat(name, &file.status) == 0 &&
        file.status.st_dev == self->created.st_dev && file.status.st_ino == self->created.st_ino) {
        file.name = g_strdup(name);
        self->finished_bytes += (uint64_t)file.status.st_size;
        g_queue_push_tail(&self->finished, g_memdup2(&file, sizeof file));
    }
}

/* A file that was moved away, changed or replaced is the user's now. */
static bool is_as_written(const struct finished_file *file)
{
    const struct stat *then = &file->status;
    struct stat now;
    return lstat(file->name, &now) == 0 && now.st_dev == then->st_dev && now.st_ino == then->st_ino &&
           now.st_size == then->st_size && now.st_mtim.tv_sec == then->st_mtim.tv_sec &&
           now.st_mtim.tv_nsec == then->st_mtim.tv_nsec;
}

static bool make_room(struct tw_rotation *self, uint64_t wanted, struct tw_error *err)
{
    bool ok = true;
    while (ok && self->finished.length > 0 && self->finished_bytes + wanted > self->limits.budget_bytes) {
        struct finished_file *oldest = g_queue_pop_head(&self->finished);
        self->finished_bytes -= (uint64_t)oldest->status.st_size;
        if (is_as_written(oldest)) {
            ok = unlink(oldest->name) == 0 ||
                 tw_fail(err, TW_ERR_IO, "%s: cannot delete it to keep the disk budget: %s", oldest->name,
                         g_strerror(errno));
            self->totals.deleted_files += ok;
        }
        free_finished(oldest);
    }
    return ok;
}

/* ---- Seams ---- */

static struct stat identity_of(const struct tw_output *output)
{
    struct stat status;
    return stat(output->path, &status) == 0 ? status : (struct stat){0};
}

struct tw_sink *tw__rotation_start(struct tw_rotation *rotation, struct tw_trace **trace,
                                   struct tw_output *output)
{
    rotation->trace = trace;
    rotation->output = output;
    rotation->sequel = tw_sequel_new(*trace);
    rotation->created = identity_of(output);
    return tw_sequel_sink(rotation->sequel);
}

/* What the events in memory will take is known only once they are packed. Room is left for the index, and
 * for a read like the last. Names that fill most of a file by themselves must not make a file of every read.
 */
static bool is_full(struct tw_rotation *self)
{
    uint64_t limit = self->limits.file_bytes;
    uint64_t full = MAX(limit / 8 * 7, 2 * self->inherited_size);
    uint64_t most = tw_sequel_written(self->sequel) + tw_sequel_unwritten(self->sequel);
    if (most + self->growth >= full + limit / 16 && !tw_trace_save(*self->trace, &(struct tw_error){0})) {
        return false; /* the next publication reports it */
    }
    uint64_t size = tw_sequel_written(self->sequel);
    self->growth = size - self->last_size;
    self->last_size = size;
    return size >= full || (size + self->growth > limit && size >= 2 * self->inherited_size);
}

bool tw__rotation_is_due(struct tw_rotation *rotation, uint64_t now_ms)
{
    const struct tw_rotation_limits *limits = &rotation->limits;
    if (!rotation->output->kept) {
        rotation->begun_ms = now_ms;
    }
    return (limits->file_bytes > 0 && is_full(rotation)) ||
           (limits->file_ms > 0 && now_ms - rotation->begun_ms >= limits->file_ms);
}

static void add_to_totals(struct tw_rotation_totals *totals, struct tw_trace *trace)
{
    struct tw_snapshot *snapshot = tw_trace_snapshot(trace);
    for (tw_id id = 1; id <= snapshot->catalog.run_count; id++) {
        const struct tw_run_entry *run = tw_catalog_run(&snapshot->catalog, id);
        int64_t start_ns = tw_clock_ns(run, run->progress.first);
        if (totals->files == 0) {
            totals->start_ns = id == 1 ? start_ns : MIN(totals->start_ns, start_ns);
        }
        totals->events += run->progress.tally.events;
        totals->lost += run->progress.tally.lost;
    }
    totals->gaps += (int64_t)snapshot->totals.gaps;
    totals->file_bytes += snapshot->file_bytes;
    totals->files++;
    tw_snapshot_release(snapshot);
}

bool tw__rotation_turn(struct tw_rotation *rotation, uint64_t now_ms, struct tw_error *err)
{
    struct tw_output output = {0};
    struct tw_trace *next = NULL;
    if (!tw__output_create(&output, tw__rotation_next_name(rotation), rotation->overwrite, err) ||
        (next = tw_trace_create(output.path, true, err)) == NULL) {
        tw__output_name_in(&output, err);
        tw__output_close(&output);
        return false;
    }
    struct stat created = identity_of(&output);
    rotation->totals.gaps -= tw_sequel_turn(rotation->sequel, next);
    bool ok = tw_trace_finish(*rotation->trace, err);
    ok &= tw__output_keep(rotation->output, err);
    tw__output_name_in(rotation->output, err);
    add_to_totals(&rotation->totals, *rotation->trace);
    count_against_budget(rotation, rotation->output->name);
    tw_trace_close(*rotation->trace);
    tw__output_close(rotation->output);

    *rotation->trace = next;
    *rotation->output = output;
    rotation->created = created;
    rotation->begun_ms = now_ms;
    ok = ok && make_room(rotation, rotation->limits.file_bytes, err) && tw_trace_flush(next, err) &&
         tw__output_keep(rotation->output, err);
    rotation->inherited_size = rotation->last_size = tw_sequel_written(rotation->sequel);
    return ok;
}

void tw__rotation_settle(struct tw_rotation *rotation)
{
    tw_sequel_settle(rotation->sequel);
}

bool tw__rotation_end(struct tw_rotation *rotation, struct tw_error *err)
{
    return make_room(rotation, tw_sequel_written(rotation->sequel), err);
}

const struct tw_rotation_totals *tw__rotation_totals(const struct tw_rotation *rotation)
{
    return &rotation->totals;
}

void tw__rotation_free(struct tw_rotation *rotation)
{
    g_clear_pointer(&rotation->sequel, tw_sequel_free);
    g_queue_clear_full(&rotation->finished, free_finished);
    g_ptr_array_unref(rotation->namesakes);
    g_free(rotation->stem);
    g_free(rotation->name);
    g_free(rotation->old_name);
    g_free(rotation);
}
