#include "decode/tef/job.h"

#include <inttypes.h>

#define SUBJECT_SIZE 48
#define MAX_SUBJECTS 8 /* of one text; the others share a remark */

struct remark {
    const char *text;
    char subject[SUBJECT_SIZE];
    enum tw_level level;
    uint64_t offset, count;
};

void tw_tef_job_init(struct tw_tef_job *job, const char *source, struct tw_sink *sink)
{
    *job = (struct tw_tef_job){
        .source = g_strdup(source),
        .sink = sink,
        .remarks = g_array_new(false, false, sizeof(struct remark)),
    };
}

void tw_tef_job_clear(struct tw_tef_job *job)
{
    g_free(job->source);
    g_array_unref(job->remarks);
}

bool tw_tef_fail(struct tw_tef_job *job, enum tw_status status, uint64_t offset, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    return tw_fail(&job->error, status, "%s: byte %" PRIu64 ": %s", job->source, offset, text);
}

void tw_tef_charge_name(struct tw_tef_job *job, uint64_t offset, size_t size)
{
    job->names_size += size;
    if (job->names_size > TW_TEF_MAX_NAMES_SIZE) {
        tw_tef_fail(job, TW_ERR_UNSUPPORTED, offset,
                    "the different names and threads take more than the limit of %u MiB; what varies from "
                    "event to event belongs in \"args\"",
                    TW_TEF_MAX_NAMES_SIZE >> 20);
    }
}

void tw_tef_remark(struct tw_tef_job *job, enum tw_level level, uint64_t offset, const char *text,
                   const char *subject)
{
    subject = subject != NULL ? subject : "";
    unsigned subjects = 0;
    for (guint i = 0; i < job->remarks->len; i++) {
        struct remark *known = &g_array_index(job->remarks, struct remark, i);
        if (known->text == text &&
            (subjects++ == MAX_SUBJECTS || strncmp(known->subject, subject, SUBJECT_SIZE - 1) == 0)) {
            known->count++;
            known->offset = MIN(known->offset, offset);
            return;
        }
    }
    struct remark remark = {.text = text, .level = level, .offset = offset, .count = 1};
    g_strlcpy(remark.subject, subjects < MAX_SUBJECTS ? subject : "…", SUBJECT_SIZE);
    g_array_append_val(job->remarks, remark);
}

/* A terminal shows only the first few, so the gravest go first. */
static int by_gravity(const void *first, const void *second)
{
    const struct remark *a = first;
    const struct remark *b = second;
    return a->level != b->level ? (int)b->level - (int)a->level
                                : (a->offset > b->offset) - (a->offset < b->offset);
}

static char *text_of(const struct remark *remark)
{
    GString *text = g_string_new(remark->text);
    if (remark->subject[0] != '\0') {
        g_string_append_printf(text, ": \"%s\"", remark->subject);
    }
    if (remark->count > 1) {
        g_string_append_printf(text, " (%" PRIu64 " times)", remark->count);
    }
    return g_string_free(text, false);
}

void tw_tef_tell_remarks(struct tw_tef_job *job)
{
    g_array_sort(job->remarks, by_gravity);
    for (guint i = 0; i < job->remarks->len; i++) {
        const struct remark *remark = &g_array_index(job->remarks, struct remark, i);
        g_autofree char *text = text_of(remark);
        job->sink->notice(job->sink, &(struct tw_notice){job->run, remark->level, remark->offset, text});
    }
}

char *tw_tef_gravest_remark(struct tw_tef_job *job)
{
    g_array_sort(job->remarks, by_gravity);
    const struct remark *first = (const struct remark *)(void *)job->remarks->data;
    return job->remarks->len > 0 && first->level >= TW_LEVEL_WARN ? text_of(first) : NULL;
}
