#include <stdio.h>

#include "cli/exporters.h"
#include "cli/models.h"
#include "cli/session.h"

static bool is_twt(const char *path)
{
    uint8_t head[16];
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rbe") : NULL;
    if (file == NULL) {
        return false;
    }
    size_t size = fread(head, 1, sizeof head, file);
    fclose(file);
    return tw_trace_recognise(head, size);
}

static bool copy_file(const char *from, const char *to, struct tw_error *err)
{
    uv_fs_t request;
    int status = uv_fs_copyfile(NULL, &request, from, to, UV_FS_COPYFILE_FICLONE, NULL);
    uv_fs_req_cleanup(&request);
    return status == 0 || tw_fail(err, TW_ERR_IO, "%s: cannot write: %s", to, uv_strerror(status));
}

static bool write_twt(const struct tw_args *args, const char *path, uint64_t *events, struct tw_error *err)
{
    bool copies = args->source_count == 1 && is_twt(args->sources[0].name);
    if (copies && tw_models_are_named(args)) {
        return tw_fail(err, TW_ERR_USAGE,
                       "%s: is a .twt, to which no model can be added; name the models to `view`",
                       args->sources[0].name);
    }
    struct tw_args redirected = *args;
    redirected.output = copies ? NULL : path;
    redirected.force = true;
    struct tw_session session = {.args = &redirected, .must_end = true, .discards_on_failure = true};
    bool ok = tw_session_open(&session, err) && tw_session_run(&session, err) &&
              tw_session_check_result(&session, err) &&
              (!session.interrupted || tw_fail(err, TW_ERR_CANCELLED, "%s: interrupted before its end",
                                               tw_capture_link(session.capture, 0)->name));
    if (ok) {
        struct tw_overview overview;
        tw_session_overview(&session, &overview);
        *events = overview.events;
        ok = copies ? copy_file(args->sources[0].name, path, err)
                    : tw_capture_output(session.capture) != NULL ||
                          tw_fail(err, TW_ERR_CORRUPT, "%s: holds no events",
                                  tw_capture_link(session.capture, 0)->name);
    }
    tw_session_close(&session);
    return ok;
}

const struct tw_exporter tw_exporter_twt = {"twt", ".twt", write_twt};
