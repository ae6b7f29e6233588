/* Traces to test with, and query results as arrays. Every function here fails the test on an error. */
#pragma once

#include <glib.h>

#include "analysis/query.h"
#include "unit.h"

#define ALL_KINDS UINT32_MAX

/* Fail with the error's text unless `call`, which may use `&err`, gives true. */
#define SUCCEEDS(call)                \
    do {                              \
        struct tw_error err = {0};    \
        if (!(call)) {                \
            fail_msg("%s", err.text); \
        }                             \
    } while (0)

/* A trace with its latest snapshot. */
struct subject {
    struct tw_trace *trace;
    struct tw_sink *sink;
    struct tw_snapshot *snapshot;
};

/* A new empty file, for the caller to remove with remove_file. */
char *temporary_file(void);
void remove_file(char *path);
GByteArray *read_file(const char *path);
void write_file(const char *path, const uint8_t *bytes, size_t size);

struct subject subject_create(const char *path);
struct subject subject_open(const char *path);
void subject_publish(struct subject *subject);
void subject_finish(struct subject *subject);
void subject_close(struct subject *subject);

struct tw_overview overview_of(const struct tw_snapshot *snapshot);
struct tw_query whole(const struct tw_snapshot *snapshot);

/* An event, with its arguments reduced to a number that tells them apart. */
struct seen_event {
    int64_t ns;
    uint64_t tick, args_hash;
    tw_id track, site;
    enum tw_event_kind kind;
};

struct seen_event see_event(int64_t ns, const struct tw_event *event);
bool same_event(const struct seen_event *a, const struct seen_event *b);

struct seen_detail {
    bool found, has_end;
    struct tw_span_item span;
    int64_t self_ns;
    struct seen_event begin, end;
};

GArray *spans_of(struct tw_query query, tw_id track, uint32_t depth, int64_t resolution_ns);
GArray *samples_of(struct tw_query query, tw_id track, int64_t resolution_ns);
GArray *marks_of(struct tw_query query, tw_id track, int64_t resolution_ns);
GArray *gaps_of(struct tw_query query, tw_id run, int64_t resolution_ns);
GArray *events_of(struct tw_query query, struct tw_event_filter filter); /* of struct seen_event */
GArray *stats_of(struct tw_query query, bool exact);
struct seen_detail detail_at(const struct tw_snapshot *snapshot, tw_id track, uint32_t depth, int64_t ns);

/* Loop over a GArray with a pointer `name`. */
#define EACH(type, name, array)                            \
    for (__typeof__(type) *(name) = (void *)(array)->data; \
         (name) != NULL && (name) < (__typeof__(type) *)(void *)(array)->data + (array)->len; (name)++)
