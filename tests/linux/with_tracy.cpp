/* One thread that writes messages through both tracers in turn, a little apart. */
#include <cstdio>
#include <cstring>
#include <tracewire/linux.h>
#include <tracy/Tracy.hpp>
#include <unistd.h>

int main()
{
    for (int turn = 0; turn < 20; turn++) {
        char text[8];
        snprintf(text, sizeof text, "%d", turn);
        if (turn % 2 == 0) {
            TW_MESSAGE(TW_INFO, text);
        } else {
            TracyMessage(text, strlen(text));
        }
        usleep(1);
    }
}
