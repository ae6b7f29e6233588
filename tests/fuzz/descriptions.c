/* The files that describe a model, a firmware or a set-up. */
#include "cli/dotenv.h"
#include "fuzz.h"
#include "server/zephelin/recording.h"
#include "symbols/ml/tflite.h"
#include "symbols/ml/tvm_graph.h"
#include "symbols/ml/tvm_metadata.h"
#include "symbols/ram_report.h"

static void expect_json(const json_t *description)
{
    char *text = json_dumps(description, JSON_COMPACT);
    CHECK(text != NULL);
    free(text);
}

void fuzz_tflite(struct bytes input)
{
    struct tw_error err = {0};
    g_autoptr(GBytes) file = g_bytes_new_static(input.at, input.size);
    json_auto_t *description = tw_tflite_describe("model", file, &err);
    CHECK_OUTCOME(description != NULL, &err);
    if (description != NULL) {
        expect_json(description);
    }
}

/* The parts are the graph and the metadata. */
void fuzz_tvm(struct bytes input)
{
    static struct tw_tvm_names names;
    struct tw_error err = {0};
    CHECK(names.prefix != NULL || tw__tvm_names_init(&names, NULL, NULL, &err));
    const char *graph = file_of(0, take_part(&input));
    json_auto_t *attributes = tw__tvm_metadata_load(file_of(1, input), &err);
    CHECK_OUTCOME(attributes != NULL, &err);
    attributes = attributes != NULL ? attributes : json_object();

    err = (struct tw_error){0};
    struct tw_model model;
    bool ok = tw__tvm_graph_load(graph, &names, attributes, &model, &err);
    CHECK_OUTCOME(ok, &err);
    if (ok) {
        expect_json(model.description);
        json_decref(model.description);
        g_free(model.tvm_prefix);
    }
}

/* One text, read as a .env file, a RAM report and a recording for mock playback. */
void fuzz_settings(struct bytes input)
{
    const char *path = file_of(0, input);
    struct tw_error errors[3] = {0};
    g_autoptr(GHashTable) variables = tw_dotenv_read(path, &errors[0]);
    CHECK_OUTCOME(variables != NULL, &errors[0]);

    struct tw_ram_report *report = tw_ram_report_load(path, &errors[1]);
    CHECK_OUTCOME(report != NULL, &errors[1]);
    g_clear_pointer(&report, tw_ram_report_free);

    struct tw_recording recording;
    bool ok = tw_recording_load(&recording, path, &errors[2]);
    CHECK_OUTCOME(ok, &errors[2]);
    tw_recording_clear(&recording);
}
