#pragma once

#include <stdio.h>

/* A file without a name, for reading and writing, which vanishes when it is closed or the process ends. A
 * NULL folder is that of $TMPDIR. On failure the result is -1, and errno is set. */
int tw_temporary_file(const char *folder);

/* The same in the folder of $TMPDIR, as a stream; NULL on failure. */
FILE *tw_temporary_stream(void);
