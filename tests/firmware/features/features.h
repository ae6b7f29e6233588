#ifndef FEATURES_H
#define FEATURES_H

#include "board.h"

/* Compiled into three objects and two languages, and still one zone. */
static inline void shared_inline(void)
{
    TW_ZONE("shared inline");
}

#ifdef __cplusplus
extern "C" {
#endif

void from_cplusplus(void);
void from_library(void);
void never_called(void);

#ifdef __cplusplus
}
#endif

#endif
