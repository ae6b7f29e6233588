/* The formats of export/export.h, into a file or a folder. */
#include <errno.h>
#include <string.h>
#include <zlib.h>

#include "cli/exporters.h"
#include "cli/part.h"
#include "cli/range.h"
#include "cli/session.h"

struct conversion {
    struct tw_args args; /* first, so that the report finds the rest */
    struct tw_export_setup setup;
    struct tw_export_output output;
    const struct tw_staged *staged;
    struct tw_session session;
    gzFile file;
    json_t *result;
};

static struct conversion *conversion_of(struct tw_export_output *output)
{
    return (void *)((char *)output - offsetof(struct conversion, output));
}

static bool fail_to_write(const struct conversion *self, struct tw_error *err)
{
    return tw_fail(err, TW_ERR_IO, "%s: cannot write: %s", self->staged->name, g_strerror(errno));
}

static bool close_file(struct conversion *self, struct tw_error *err)
{
    return self->file == NULL || gzclose(g_steal_pointer(&self->file)) == Z_OK || fail_to_write(self, err);
}

static bool open_file(struct conversion *self, const char *path, bool packs, struct tw_error *err)
{
    return close_file(self, err) &&
           ((self->file = gzopen(path, packs ? "we1" : "weT")) != NULL || fail_to_write(self, err));
}

static bool begin_file(struct tw_export_output *output, const char *name, uint64_t size, struct tw_error *err)
{
    (void)size;
    struct conversion *self = conversion_of(output);
    g_autofree char *path = g_build_filename(self->staged->path, name, NULL);
    return open_file(self, path, false, err);
}

static bool write_bytes(struct tw_export_output *output, const void *bytes, size_t size, struct tw_error *err)
{
    struct conversion *self = conversion_of(output);
    return gzfwrite(bytes, 1, size, self->file) == size || fail_to_write(self, err);
}

static bool export_snapshot(const struct tw_args *args, const struct tw_snapshot *snapshot,
                            struct tw_error *err)
{
    struct conversion *self = (struct conversion *)args;
    if (self->session.interrupted) {
        return tw_fail(err, TW_ERR_CANCELLED, "%s: interrupted before its end",
                       tw_capture_link(self->session.capture, 0)->name);
    }
    g_autofree bool *tracks = NULL;
    if (tw_part_range(args, snapshot, &self->setup.query, err) &&
        tw_part_tracks(args, snapshot, &tracks, err)) {
        self->setup.tracks = tracks;
        self->result = tw_export(&self->setup, &self->output, err);
    }
    return self->result != NULL;
}

json_t *tw_convert_to_export(const struct tw_args *args, const struct tw_export_format *format,
                             const struct tw_staged *staged, struct tw_error *err)
{
    struct conversion self = {*args, {.format = format}, {begin_file, write_bytes}, .staged = staged};
    self.args.output = NULL;
    self.session.args = &self.args;
    g_autofree char *name = g_ascii_strdown(staged->name, -1);
    bool ok = tw_export_table_named(format, args->table, &self.setup.table, err) &&
              tw_range_parse(args, NULL, &self.setup.query, err) &&
              (format->files != NULL || open_file(&self, staged->path, g_str_has_suffix(name, ".gz"), err)) &&
              tw_session_report(&self.session, export_snapshot, err);
    if (!close_file(&self, err) || !ok) {
        json_decref(g_steal_pointer(&self.result));
    }
    return self.result;
}
