/* A service that is built against the recorder in each of the ways that docs/install.md gives. */
#include <tracewire/linux.h>

int main(void)
{
    for (int i = 0; i < 3; i++) {
        TW_ZONE("turn");
        TW_LOG_INFO("turn %d", i);
    }
    return 0;
}
