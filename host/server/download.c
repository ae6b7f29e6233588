#include "server/download.h"

#include <stdio.h>
#include <string.h>

#define BLOCK 512u
#define MAX_CHUNK (1u << 20)
#define MAX_OCTAL_SIZE (UINT64_C(1) << 33)

struct tar_head {
    char name[100], mode[8], user[8], group[8], size[12], time[12], sum[8], type, link[100], magic[8],
        rest[247];
};

static bool fail(struct tw_error *err)
{
    return tw_fail(err, TW_ERR_CANCELLED, "the download was cancelled");
}

static void begin(struct tw_download *self)
{
    if (!self->has_begun) {
        self->has_begun = true;
        mg_disable_connection_keep_alive(self->connection);
        mg_printf(
            self->connection,
            "HTTP/1.1 200 OK\r\nContent-Type: application/octet-stream\r\nTransfer-Encoding: chunked\r\n"
            "Connection: close\r\nContent-Disposition: attachment; filename=\"%s%s%s\"\r\n%s\r\n",
            self->stem, self->ending, self->is_folder ? ".tar" : "", self->headers);
    }
}

static bool send_bytes(struct tw_export_output *output, const void *bytes, size_t size, struct tw_error *err)
{
    struct tw_download *self = (struct tw_download *)output;
    begin(self);
    for (size_t at = 0; at < size; at += MAX_CHUNK) {
        unsigned piece = (unsigned)MIN(size - at, MAX_CHUNK);
        if (mg_printf(self->connection, "%x\r\n", piece) <= 0 ||
            mg_write(self->connection, (const char *)bytes + at, piece) != (int)piece ||
            mg_write(self->connection, "\r\n", 2) != 2) {
            return fail(err);
        }
    }
    self->sent += size;
    return true;
}

static bool pad(struct tw_download *self, size_t blocks, struct tw_error *err)
{
    static const char zeros[3 * BLOCK];
    return send_bytes(&self->output, zeros, (BLOCK - self->sent % BLOCK) % BLOCK + blocks * BLOCK, err);
}

static bool begin_file(struct tw_export_output *output, const char *name, uint64_t size, struct tw_error *err)
{
    _Static_assert(sizeof(struct tar_head) == BLOCK, "a header is one block");
    struct tw_download *self = (struct tw_download *)output;
    struct tar_head head = {
        .mode = "0000644", .user = "0000000", .group = "0000000", .type = '0', .magic = "ustar  "};
    g_snprintf(head.name, sizeof head.name, "%s%s/%s", self->stem, self->ending, name);
    g_snprintf(head.time, sizeof head.time, "%011llo",
               (unsigned long long)g_get_real_time() / G_USEC_PER_SEC);
    if (size < MAX_OCTAL_SIZE) {
        g_snprintf(head.size, sizeof head.size, "%011llo", (unsigned long long)size);
    } else {
        head.size[0] = (char)0x80;
        memcpy(head.size + sizeof head.size - sizeof size, &(uint64_t){GUINT64_TO_BE(size)}, sizeof size);
    }
    unsigned sum = 0;
    memset(head.sum, ' ', sizeof head.sum);
    for (size_t i = 0; i < sizeof head; i++) {
        sum += ((const uint8_t *)&head)[i];
    }
    g_snprintf(head.sum, sizeof head.sum, "%06o", sum);
    return pad(self, 0, err) && send_bytes(output, &head, sizeof head, err);
}

struct tw_export_output *tw_download_open(struct tw_download *download, const char *stem, const char *ending,
                                          bool is_folder)
{
    download->output = (struct tw_export_output){begin_file, send_bytes};
    download->stem = stem;
    download->ending = ending;
    download->is_folder = is_folder;
    return &download->output;
}

bool tw_download_finish(struct tw_download *download, struct tw_error *err)
{
    static const char last_chunk[] = "0\r\n\r\n";
    begin(download);
    return (!download->is_folder || pad(download, 2, err)) &&
           (mg_write(download->connection, last_chunk, strlen(last_chunk)) > 0 || fail(err));
}
