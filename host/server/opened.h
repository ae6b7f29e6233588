/* The traces that viewers have sent to the server. Each has a hub of its own, beside that of the capture. */
#pragma once

#include "server/api.h"

struct tw_opened;

struct tw_opened *tw_opened_new(void);

/* Release every trace. Later questions are refused, and later traces closed at once. */
void tw_opened_close(struct tw_opened *opened);
void tw_opened_free(struct tw_opened *opened);

/* Serve this trace, which it now owns, and give its id, to be freed. The one least lately used makes room. */
char *tw_opened_add(struct tw_opened *opened, struct tw_trace *trace, const char *title);

/* As tw_api_answer, for the trace of this id. */
struct tw_reply tw_opened_answer(struct tw_opened *opened, const char *id, const char *method,
                                 const char *path, GHashTable *params, struct tw_download *download);
