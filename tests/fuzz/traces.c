/* A .twt file, and the texts that are held against one. */
#include <signal.h>
#include <sys/time.h>
#include <xxhash.h>

#include "analysis/check/check.h"
#include "analysis/sql/sql.h"
#include "export/export.h"
#include "fuzz.h"

struct output {
    struct tw_export_output output;
    FILE *file;
};

static bool begin_file(struct tw_export_output *output, const char *name, uint64_t size, struct tw_error *err)
{
    (void)size, (void)err;
    struct output *self = (struct output *)output;
    g_autofree char *path = g_build_filename(option("export"), name, NULL);
    self->file = self->file != NULL ? freopen(path, "we", self->file) : fopen(path, "we");
    return self->file != NULL;
}

static bool write_bytes(struct tw_export_output *output, const void *bytes, size_t size, struct tw_error *err)
{
    (void)err;
    return fwrite(bytes, 1, size, ((struct output *)output)->file) == size;
}

/* With --export=FOLDER, to make seeds in the formats that are read back. */
static void export_seeds(struct tw_trace *trace)
{
    struct tw_error err = {0};
    struct output out = {.output = {begin_file, write_bytes}};
    struct tw_snapshot *snapshot = tw_trace_snapshot(trace);
    CHECK(begin_file(&out.output, "tef.json", 0, &err));
    for (int is_ctf = 0; is_ctf < 2; is_ctf++) {
        struct tw_export_setup setup = {.format = tw_export_format_named(is_ctf ? "ctf" : "tef"),
                                        .query = {snapshot, INT64_MIN, INT64_MAX, NULL}};
        json_auto_t *report = tw_export(&setup, &out.output, &err);
        CHECK(report != NULL);
    }
    fclose(out.file);
    tw_snapshot_release(snapshot);
}

/* A first byte of 0 leaves the checksums as they are. */
void fuzz_twt(struct bytes input)
{
    uint8_t choice = take_byte(&input);
    g_autoptr(GByteArray) data = g_byte_array_append(g_byte_array_sized_new(1), input.at, (guint)input.size);
    if (choice != 0) {
        seal_chunks(data);
    }
    struct tw_error err = {0};
    struct tw_trace *trace = tw_trace_open(file_of(0, (struct bytes){data->data, data->len}), &err);
    CHECK_OUTCOME(trace != NULL, &err);
    if (trace != NULL) {
        ask_questions(trace, XXH3_64bits_withSeed(input.at, input.size, choice), choice == UINT8_MAX);
        if (option("export") != NULL) {
            export_seeds(trace);
        }
        tw_trace_close(trace);
    }
}

struct tw_trace *golden_trace(void)
{
    static struct tw_trace *trace;
    if (trace == NULL) {
        trace = tw_trace_open(TW_TESTS_DIR "/golden/version-1.twt", &(struct tw_error){0});
        CHECK(trace != NULL);
    }
    return trace;
}

static atomic_bool is_late;

static void be_late(int signal)
{
    (void)signal;
    is_late = true;
}

/* A statement may rightly run for ever, but it must stop when it is cancelled. */
void fuzz_sql(struct bytes input)
{
    g_autofree char *text = g_strndup((const char *)input.at, input.size);
    struct tw_snapshot *snapshot = tw_trace_snapshot(golden_trace());
    signal(SIGVTALRM, be_late);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 100000}, NULL);
    is_late = false;
    struct tw_error err = {0};
    struct tw_sql *sql =
        tw_sql_open(&(struct tw_query){snapshot, INT64_MIN, INT64_MAX, &is_late}, text, &err);
    CHECK_OUTCOME(sql != NULL, &err);
    for (unsigned row = 0; sql != NULL && row < 100 && tw_sql_next(sql, &err); row++) {
        json_decref(tw_sql_row(sql));
    }
    g_clear_pointer(&sql, tw_sql_close);
    tw_snapshot_release(snapshot);
}

void fuzz_budgets(struct bytes input)
{
    struct tw_error err = {0};
    g_autoptr(GPtrArray) budgets = tw_budgets_parse("budgets", (const char *)input.at, input.size, &err);
    CHECK_OUTCOME(budgets != NULL, &err);
    if (budgets != NULL) {
        struct tw_snapshot *snapshot = tw_trace_snapshot(golden_trace());
        json_auto_t *report = tw_report_check(&(struct tw_query){snapshot, INT64_MIN, INT64_MAX, NULL},
                                              snapshot, budgets, 0, &err);
        CHECK_OUTCOME(report != NULL, &err);
        if (report != NULL) {
            g_string_free(tw_check_junit(report, "trace"), true);
        }
        tw_snapshot_release(snapshot);
    }
}
