/* What the parts of one import share: where the result goes, the first failure, and the remarks. */
#pragma once

#include <glib.h>

#include "base/error.h"
#include "model/sink.h"

#define TW_TEF_MAX_NAMES_SIZE (64u << 20) /* of all names, threads and counters, with their bookkeeping */
#define TW_TEF_MAX_HELD_SIZE (32u << 20)  /* of the arguments of the spans that are open on one thread */

struct tw_tef_job {
    char *source;
    struct tw_sink *sink;
    tw_id run;
    int64_t origin_ns, last_ns; /* the times of tick 0 and of the end; set with `run` */
    uint64_t restored_rate;     /* of an export, whose times are then kept in ticks; 0 for nanoseconds */
    uint64_t lost;
    bool is_cut; /* events are missing, of times that are not known */
    struct tw_error error;
    size_t names_size;
    GArray *remarks;
};

void tw_tef_job_init(struct tw_tef_job *job, const char *source, struct tw_sink *sink);
void tw_tef_job_clear(struct tw_tef_job *job);

static inline bool tw_tef_failed(const struct tw_tef_job *job)
{
    return job->error.status != TW_OK;
}

static inline uint64_t tw_tef_tick(const struct tw_tef_job *job, int64_t ns)
{
    return (uint64_t)(ns - job->origin_ns);
}

/* Fail the job, and return false. The message gets the source and the offset in front. */
bool tw_tef_fail(struct tw_tef_job *job, enum tw_status status, uint64_t offset, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Count memory that stays until the end. Past the limit, the job fails. */
void tw_tef_charge_name(struct tw_tef_job *job, uint64_t offset, size_t size);

/* Note something for a notice: equal remarks make one, with their number and least offset. `text` is a
 * literal, and `subject`, which may be NULL, is the piece of the input that it is about. */
void tw_tef_remark(struct tw_tef_job *job, enum tw_level level, uint64_t offset, const char *text,
                   const char *subject);

void tw_tef_tell_remarks(struct tw_tef_job *job);

/* The text of the first warning, to be freed; NULL if there is none. */
char *tw_tef_gravest_remark(struct tw_tef_job *job);
