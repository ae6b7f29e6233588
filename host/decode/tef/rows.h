/* The threads, counters and other rows that events are on: their names, their order and their tracks. */
#pragma once

#include "decode/tef/job.h"

enum tw_tef_row_kind {
    TW_TEF_ROW_GLOBAL,  /* instants of the whole trace */
    TW_TEF_ROW_PROCESS, /* instants of a process; also holds its name and place */
    TW_TEF_ROW_THREAD,
    TW_TEF_ROW_ASYNC,
    TW_TEF_ROW_COUNTER,
};

struct tw_tef_rows *tw_tef_rows_new(struct tw_tef_job *job);
void tw_tef_rows_free(struct tw_tef_rows *rows);

/* Rows count from 1. `id` is the thread's, or the name of an async or counter row. */
uint32_t tw_tef_row(struct tw_tef_rows *rows, uint64_t offset, enum tw_tef_row_kind kind, const char *process,
                    const char *id);

/* Only a row that is used gets a track. */
void tw_tef_row_use(struct tw_tef_rows *rows, uint32_t row);

void tw_tef_row_set_name(struct tw_tef_rows *rows, uint64_t offset, uint32_t number, const char *name);
void tw_tef_row_set_kind(struct tw_tef_rows *rows, uint32_t row, enum tw_track_kind kind); /* of a thread's */
void tw_tef_row_set_place(struct tw_tef_rows *rows, uint32_t row, double sort_index);

/* Define the first track of each row, in the order that the trace asks for. */
void tw_tef_rows_define(struct tw_tef_rows *rows);

/* A row's first track for lane 0; for any other, a new one. */
tw_id tw_tef_row_track(struct tw_tef_rows *rows, uint32_t row, uint32_t lane);

typedef void tw_tef_thread_visitor(void *context, uint64_t handle, const char *name);
void tw_tef_rows_visit_named_threads(const struct tw_tef_rows *rows, tw_tef_thread_visitor *visit,
                                     void *context);
