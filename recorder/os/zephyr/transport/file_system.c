/* A file of Zephyr's file system. Each boot adds a run to it, so the one before a reset is kept. */
#include <tracewire/file.h>
#include <zephyr/fs/fs.h>

#include "../port.h"

static struct fs_file_t handle;

/* Until the application has mounted the volume, this fails. */
static bool open_file(void *context)
{
    ARG_UNUSED(context);
    static uint32_t next_try;
    if ((int32_t)(k_uptime_get_32() - next_try) < 0) {
        return false;
    }
    next_try = k_uptime_get_32() + CONFIG_TRACEWIRE_THREAD_DELAY_MS;
    fs_file_t_init(&handle);
    return fs_open(&handle, CONFIG_TRACEWIRE_PATH, FS_O_CREATE | FS_O_WRITE | FS_O_APPEND) == 0;
}

static int32_t write_file(void *context, const uint8_t *bytes, size_t size)
{
    ARG_UNUSED(context);
    static uint32_t synced_at;
    ssize_t taken = fs_write(&handle, bytes, size);

    /* A black box is written once, and no later write would sync its end. */
    if (TW_MODE == TW_BLACK_BOX || k_uptime_get_32() - synced_at >= CONFIG_TRACEWIRE_FILE_SYNC_MS) {
        synced_at = k_uptime_get_32();
        fs_sync(&handle);
    }
    return (int32_t)taken;
}

void tw__zephyr_transport(struct tw_setup *setup)
{
    static struct tw_file file = {.open = open_file, .write = write_file};
    setup->write = tw_file_write;
    setup->context = &file;
}
