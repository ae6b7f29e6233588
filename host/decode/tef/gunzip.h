/* Unpacks gzip as it comes, and refuses a bomb. */
#pragma once

#include "decode/tef/job.h"

/* False to stop. */
typedef bool tw_gunzip_handler(void *context, const uint8_t *bytes, size_t size);

struct tw_gunzip *tw_gunzip_new(struct tw_tef_job *job, tw_gunzip_handler *handle, void *context);
void tw_gunzip_free(struct tw_gunzip *gunzip);

/* False if the handler stopped, or the job has failed. */
bool tw_gunzip_feed(struct tw_gunzip *gunzip, const uint8_t *bytes, size_t size);

/* Remark on a stream that is cut short. */
void tw_gunzip_finish(struct tw_gunzip *gunzip);
