/* Linked from a static library. */
#include "features.h"

void from_library(void)
{
    TW_LOG_INFO("from a library");
    shared_inline();
}

void never_called(void)
{
    TW_ZONE("collected by the linker");
}
