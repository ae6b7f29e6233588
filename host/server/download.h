/* An answer that is sent as it is made, for the browser to save: one file, or a folder as a tar archive. */
#pragma once

#include <civetweb.h>
#include <glib.h>

#include "export/export.h"

struct tw_download {
    struct tw_export_output output; /* first, so that its functions find the rest */
    struct mg_connection *connection;
    const char *headers; /* that every answer has */
    bool has_begun;      /* no other answer can be sent any more */
    const char *stem, *ending;
    bool is_folder;
    uint64_t sent;
};

/* Nothing is sent until the output gets its first bytes. */
struct tw_export_output *tw_download_open(struct tw_download *download, const char *stem, const char *ending,
                                          bool is_folder);

/* Without this the answer breaks off, which tells the browser that the file is not whole. */
TW_MUST_CHECK bool tw_download_finish(struct tw_download *download, struct tw_error *err);
