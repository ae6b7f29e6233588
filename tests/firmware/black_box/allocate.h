/* Stands in for malloc, as TW_ALLOCATE. */
#include <stddef.h>

void *allocate(size_t size);
