/* Keeps TEF events in a temporary file, to be merged by time with those of another input. */
#pragma once

#include "export/zephelin.h"

struct tw_tef_spool;

struct tw_tef_spool *tw__tef_spool_new(struct tw_error *err);
void tw__tef_spool_free(struct tw_tef_spool *spool);

/* `spool` is a struct tw_tef_spool, so that this can be a converter's `emit`. */
void tw__tef_spool_add(void *spool, const struct tw_zephelin_event *event);

/* Go to the first event. Fails if any could not be written or read. */
TW_MUST_CHECK bool tw__tef_spool_rewind(struct tw_tef_spool *spool, struct tw_error *err);

/* The next event, if it is not after `until_ns`; else NULL. Valid until the next call. */
const struct tw_zephelin_event *tw__tef_spool_next(struct tw_tef_spool *spool, uint64_t until_ns);
