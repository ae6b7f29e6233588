/* Subjects: the things that happen again and again and take time, as a user names them, and their instances.
 */
#pragma once

#include <glib.h>
#include <jansson.h>

#include "analysis/query.h"

/* A trace of several sources keeps their names under this name, as a list in the order in which they were
 * given. Their runs come in any order. */
#define TW_SOURCES_DOCUMENT "sources"

/* The first three are those of enum tw_stats_kind. */
enum tw_subject_kind {
    TW_SUBJECT_ZONE,
    TW_SUBJECT_INTERRUPT,
    TW_SUBJECT_FRAME,
    TW_SUBJECT_JOB,
    TW_SUBJECT_FLOW,
    TW_SUBJECT_KIND_COUNT
};

/* It belongs to the snapshot that it was chosen from. */
struct tw_subject {
    enum tw_subject_kind kind;
    char *name;
    char *selector;   /* a text that chooses it again */
    const char *file; /* empty if it is not known, or if there are several */
    uint32_t line;
    uint64_t count;  /* of its spans in the whole trace; 0 for jobs and flows */
    uint32_t source; /* counted from 1 */
    GArray *ids;     /* tw_id: its sites, or for jobs its threads; one for each run that has it */
    GArray *runs;    /* tw_id: those to which it is confined; NULL for all, as sources may share a site */
};

/* `text` is NAME, or KIND:NAME with a kind of zone, interrupt, frame, job or flow. Zones of one name in
 * several places are told apart by NAME@FILE:LINE, those of several sources by NAME@N, and all are taken
 * together by NAME@*. Letter case matters only where it tells two apart. NULL, with a TW_ERR_USAGE that
 * suggests the nearest, if the text fits none or several. */
struct tw_subject *tw_subject_choose(const struct tw_snapshot *snapshot, const char *text,
                                     struct tw_error *err);

/* Every subject that the trace has, but for its flows (flows.h). The array owns them. */
GPtrArray *tw_subject_list(const struct tw_snapshot *snapshot);

void tw_subject_free(struct tw_subject *subject);

bool tw_ids_include(const GArray *ids, tw_id id);
bool tw_subject_is_in(const struct tw_subject *subject, tw_id run);
bool tw_subject_has(const struct tw_subject *subject, tw_id id);
const char *tw_subject_kind_name(enum tw_subject_kind kind);

/* {kind, name, selector, file, line} */
json_t *tw_report_subject(const struct tw_subject *subject);

struct tw_instance {
    tw_id track; /* of a job, its thread */
    uint32_t depth;
    tw_id site, parent;       /* the latter is the site of the span around it; 0 if there is none */
    int64_t start_ns, end_ns; /* a job starts when its thread is woken */
    int64_t total_ns, self_ns;
    int64_t cpu_ns;                     /* -1 if it was not asked for, or the trace does not tell */
    const struct tw_event *begin, *end; /* with the arguments; NULL unless asked for, and for a job */
};

enum {
    TW_WITH_CPU = 1, /* costs a pass over the schedule */
    TW_WITH_ARGS = 2,
};

/* Visit the complete instances that start in the range, those of one track in the order in which they end,
 * until the visitor returns false. With no subject, those of every zone, interrupt and frame set. `left_out`
 * may be NULL; it counts those that a gap or the end of a run has cut (jobs: of any thread). Memory does not
 * grow with the trace. */
typedef bool tw_instance_visitor(void *context, const struct tw_instance *instance);
TW_MUST_CHECK bool tw_query_instances(const struct tw_query *query, const struct tw_subject *subject,
                                      unsigned with, tw_instance_visitor *visit, void *context,
                                      uint64_t *left_out, struct tw_error *err);
