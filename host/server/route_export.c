#include "server/download.h"
#include "server/routes.h"

/* Such as "1-4,9". */
static bool read_tracks(struct tw_request *request, bool **chosen)
{
    const char *text = tw_request_text(request, "tracks");
    if (text == NULL) {
        return true;
    }
    struct tw_overview overview;
    tw_query_overview(request->query.snapshot, &overview);
    *chosen = g_new0(bool, overview.track_count + 1);
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    bool ok = overview.track_count > 0 && items[0] != NULL;
    for (char **item = items; ok && *item != NULL; item++) {
        g_auto(GStrv) ends = g_strsplit(*item, "-", 2);
        guint64 first;
        guint64 last;
        ok = ends[0] != NULL &&
             g_ascii_string_to_unsigned(ends[0], 10, 1, overview.track_count, &first, NULL) &&
             g_ascii_string_to_unsigned(ends[ends[1] != NULL], 10, first, overview.track_count, &last, NULL);
        for (; ok && first <= last; first++) {
            (*chosen)[first] = true;
        }
    }
    return ok || tw_fail(&request->err, TW_ERR_USAGE,
                         "tracks is '%.40s', but must list ids from 1 to %u, such as 1-4,9", text,
                         overview.track_count);
}

static bool read_format(struct tw_request *request, struct tw_export_setup *setup)
{
    if (!tw_request_require(request, "format")) {
        return false;
    }
    const char *name = tw_request_text(request, "format");
    setup->format = tw_export_format_named(name);
    if (setup->format == NULL) {
        tw_fail(&request->err, TW_ERR_USAGE,
                "format is '%.40s', but must be perfetto, firefox, tef, ctf or csv", name);
        return false;
    }
    return tw_export_table_named(setup->format, tw_request_text(request, "table"), &setup->table,
                                 &request->err);
}

static bool export_to(struct tw_request *request, struct tw_export_setup *setup,
                      struct tw_export_output *output)
{
    bool *tracks = NULL;
    if (tw_request_range(request) && read_tracks(request, &tracks)) {
        setup->query = request->query;
        setup->tracks = tracks;
        request->json = tw_export(setup, output, &request->err);
    }
    g_free(tracks);
    return request->json != NULL;
}

bool tw_route_export(struct tw_request *request)
{
    struct tw_export_setup setup;
    if (!read_format(request, &setup)) {
        return false;
    }
    const struct tw_export_format *format = setup.format;
    const char *stem = format->tables != NULL ? format->tables[setup.table] : "trace";
    return export_to(request, &setup,
                     tw_download_open(request->download, stem, format->endings[0], format->files != NULL)) &&
           tw_download_finish(request->download, &request->err);
}

static bool ignore_file(struct tw_export_output *output, const char *name, uint64_t size,
                        struct tw_error *err)
{
    (void)output, (void)name, (void)size, (void)err;
    return true;
}

static bool ignore_bytes(struct tw_export_output *output, const void *bytes, size_t size,
                         struct tw_error *err)
{
    (void)output, (void)bytes, (void)size, (void)err;
    return true;
}

bool tw_route_export_preview(struct tw_request *request)
{
    struct tw_export_setup setup;
    return read_format(request, &setup) &&
           export_to(request, &setup, &(struct tw_export_output){ignore_file, ignore_bytes});
}
