/* One running capture: sources, each with its link and decoder, feeding one trace. All on one libuv loop. */
#pragma once

#include "capture/rotation.h"
#include "decode/decoder.h"
#include "index/trace.h"
#include "link/link.h"

struct tw_capture;

struct tw_source_setup {
    const char *name;     /* as the user wrote it */
    const char *elf_path; /* may be NULL */
    const char *format;   /* NULL: by content for files and pipes, else the first of tw_formats */
    struct tw_input_options options;
    const char *greeting; /* sent to the target on each connection; may be NULL */
    bool is_undecoded;    /* its bytes are only saved or passed on */

    /* If it is not NULL, a failure to recognise or decode goes here, and the source goes on undecoded. */
    struct tw_error *refusal;
};

/* Hears what happens, on the loop's thread. It is told of each thing just after the trace. */
struct tw_capture_observer {
    void *context;

    /* A change worth a line: a peer that comes and goes without sending makes only the first two. */
    void (*link)(void *context, const struct tw_link *link);

    void (*restart)(void *context, tw_id run); /* a run that is not its source's first */
    void (*events)(void *context, const struct tw_event *events, size_t count);
    void (*gap)(void *context, const char *source, const struct tw_gap *gap);
    void (*notice)(void *context, const char *source, const struct tw_notice *notice);

    /* A new snapshot holds all that was told so far, or a link has changed. */
    void (*published)(void *context);

    /* The bytes of any source as they came; none at all where its link dropped. May be NULL. */
    void (*received)(void *context, const uint8_t *bytes, size_t size);

    /* In tw_capture_open, before files are created that only tw_capture_close would remove. May be NULL. */
    void (*creating)(void *context);
};

struct tw_capture_setup {
    uv_loop_t *loop;
    const struct tw_source_setup *sources;
    size_t source_count;
    const char *output;                 /* the .twt to write; NULL for a temporary one */
    const char *live_output;            /* stands in for a NULL `output` if a source is live */
    const char *raw_output;             /* gets the bytes of the only source as they came; may be NULL */
    struct tw_rotation_limits rotation; /* of `output`; no other thread may then use the trace */
    bool overwrite;
    bool awaits_more; /* it is live, and lasts while its loop has anything to do, for tw_capture_add */
    bool must_end;    /* refuse a source that never ends */
    bool totals_only; /* see tw_trace_keep_only_totals; there must be no output */
    struct tw_capture_observer observer;
};

/* Check the sources and prepare the outputs. A source that is a .twt is opened as the trace, and must be the
 * only one. Without a source the trace is empty. The setup's strings must outlive the capture. */
struct tw_capture *tw_capture_open(const struct tw_capture_setup *setup, struct tw_error *err);

/* Run the loop until every source has ended, one has failed, or tw_capture_stop; then finish the trace.
 * What was captured is kept after a failure too. An output that got nothing is removed, and an earlier file
 * of its name is then untouched. */
TW_MUST_CHECK bool tw_capture_run(struct tw_capture *capture, struct tw_error *err);

void tw_capture_stop(struct tw_capture *capture);

/* Give a running capture one more source, which never ends. The setup must outlive the capture. A failure
 * ends nothing. */
#define TW_CAPTURE_MAX_ADDED 256
TW_MUST_CHECK bool tw_capture_add(struct tw_capture *capture, const struct tw_source_setup *setup,
                                  struct tw_error *err);

/* As tw_link_suspend. */
void tw_capture_suspend(struct tw_capture *capture, size_t source, const char *reason);

/* With those that were added. */
size_t tw_capture_source_count(const struct tw_capture *capture);

/* Pause or go on reading the sources that lose nothing by waiting. */
void tw_capture_hold_files(struct tw_capture *capture, bool is_held);

/* The loop must run once more, to free the capture's handles. */
void tw_capture_close(struct tw_capture *capture);

/* Valid until the capture is closed. A .twt that comes through a pipe can be opened only when it has all
 * arrived, so the trace after tw_capture_run may be another than before. */
struct tw_trace *tw_capture_trace(const struct tw_capture *capture);

/* Give the trace a document. A .twt that was opened shows it, but its file is left as it is. */
TW_MUST_CHECK bool tw_capture_document(struct tw_capture *capture, const char *name, const char *json_text,
                                       struct tw_error *err);

const struct tw_link *tw_capture_link(const struct tw_capture *capture, size_t source);

/* The format that a source is read as; NULL if that is not known yet, or it is a .twt. */
const struct tw_format *tw_capture_format(const struct tw_capture *capture, size_t source);

/* Whether any source is live, and the trace is not a .twt that was opened. */
bool tw_capture_is_live(const struct tw_capture *capture);

/* The file that the trace goes to or went to. NULL if it is temporary, or was removed for being empty. */
const char *tw_capture_output(const struct tw_capture *capture);

/* NULL unless the output rotates. The trace and the output are then those of the present file. */
const struct tw_rotation_totals *tw_capture_earlier_files(const struct tw_capture *capture);

/* While the capture runs, change a setting of the live source of this name. A failure ends nothing. */
TW_MUST_CHECK bool tw_capture_set(struct tw_capture *capture, const char *source, const char *name,
                                  const char *value, struct tw_error *err);
