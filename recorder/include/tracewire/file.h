/* A transport into a file: of your file system, or of the host by semihosting. The drain waits as long as the
 * callbacks do. The file is a raw capture, which every command reads. */
#ifndef TRACEWIRE_FILE_H
#define TRACEWIRE_FILE_H

#include "tracewire.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Set the first group of fields, with the rest zero. */
struct tw_file {
    /* Called at every drain until it returns true, so the medium may be mounted late. May be NULL. */
    bool (*open)(void *context);

    /* Returns how many bytes it took, or a negative number for an error. Either way the rest is offered
     * again. */
    int32_t (*write)(void *context, const uint8_t *bytes, size_t size);

    void (*close)(void *context); /* may be NULL */
    void *context;

    /* If it is not NULL, bytes gather here and are written a whole buffer at a time, as flash likes them. */
    uint8_t *buffer;
    size_t size;

    size_t filled, stored; /* of the buffer */
    bool is_open;
};

/* The context for the three semihosting callbacks. Without a debugger or an emulator that serves them, they
 * fault; with a debugger, each call halts the core for a while. */
struct tw_semihost {
    const char *path; /* on the host; an existing file is replaced */
    uint32_t handle;
};

/* An initialiser for a `struct tw_file`, given a `struct tw_semihost *`. */
#define TW_SEMIHOST_FILE(semihost)                                                               \
    {                                                                                            \
        tw_semihost_open, tw_semihost_write, tw_semihost_close, (semihost), NULL, 0, 0, 0, false \
    }

#if TW_ENABLED
/* A tw_write_function whose context is a `struct tw_file`. */
size_t tw_file_write(void *file, const uint8_t *bytes, size_t size);

/* Write what is in the buffer and close the file; the next drain opens one again. Call it where you call the
 * drain, after `while (tw_flush()) {}`. It returns false, and leaves the file open, if some bytes were not
 * taken. */
bool tw_file_close(struct tw_file *file);

bool tw_semihost_open(void *semihost);
int32_t tw_semihost_write(void *semihost, const uint8_t *bytes, size_t size);
void tw_semihost_close(void *semihost);
#else
#define tw_file_write NULL
#define tw_file_close(file) TW__RESULT(TW__NOTHING("", file); (bool)true)
#define tw_semihost_open NULL
#define tw_semihost_write NULL
#define tw_semihost_close NULL
#endif

#ifdef __cplusplus
}
#endif

#endif
