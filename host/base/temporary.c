#include "base/temporary.h"

#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

#include "base/defer.h"

int tw_temporary_file(const char *folder)
{
    g_autofree char *path =
        g_build_filename(folder != NULL ? folder : g_get_tmp_dir(), ".tracewire-XXXXXX", NULL);
    tw_defer_signals();
    int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (fd >= 0) {
        unlink(path);
    }
    tw_resume_signals();
    return fd;
}

FILE *tw_temporary_stream(void)
{
    int fd = tw_temporary_file(NULL);
    return fd >= 0 ? fdopen(fd, "w+b") : NULL;
}
