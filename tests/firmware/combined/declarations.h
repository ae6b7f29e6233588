/* What the options name. The test includes it in every file. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

void *allocate(size_t size);
uint32_t first_core(void);

#ifdef __cplusplus
}
#endif
