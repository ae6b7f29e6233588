/* Finding one event again. */
#pragma once

#include "analysis/scope.h"

/* Visit the event of the scope's track that has this time and serial, if it can be read. */
TW_MUST_CHECK bool tw_scope_find_event(const struct tw_scope *scope, uint64_t time, uint64_t serial,
                                       tw_event_visitor *visit, void *context, struct tw_error *err);
