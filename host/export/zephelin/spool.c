#include "export/zephelin/spool.h"

#include <errno.h>
#include <stdio.h>

#include "base/temporary.h"

struct record {
    uint64_t time_ns, size, name_at, name_size, phase, is_function;
    int64_t tid;
};

struct tw_tef_spool {
    FILE *file;
    GString *text;
    struct tw_zephelin_event next;
    bool has_next;
};

struct tw_tef_spool *tw__tef_spool_new(struct tw_error *err)
{
    FILE *file = tw_temporary_stream();
    if (file == NULL) {
        tw_fail(err, TW_ERR_IO, "cannot create a temporary file: %s", g_strerror(errno));
        return NULL;
    }
    struct tw_tef_spool *spool = g_new(struct tw_tef_spool, 1);
    *spool = (struct tw_tef_spool){.file = file, .text = g_string_new(NULL)};
    return spool;
}

void tw__tef_spool_free(struct tw_tef_spool *spool)
{
    fclose(spool->file);
    g_string_free(spool->text, TRUE);
    g_free(spool);
}

void tw__tef_spool_add(void *spool, const struct tw_zephelin_event *event)
{
    FILE *file = ((struct tw_tef_spool *)spool)->file;
    const struct record record = {event->time_ns,
                                  event->size,
                                  (uint64_t)(event->name - event->text),
                                  event->name_size,
                                  (uint64_t)event->phase,
                                  event->is_function,
                                  event->tid};
    fwrite(&record, sizeof record, 1, file);
    fwrite(event->text, 1, event->size, file);
}

bool tw__tef_spool_rewind(struct tw_tef_spool *spool, struct tw_error *err)
{
    spool->has_next = false;
    return (fseek(spool->file, 0, SEEK_SET) == 0 && !ferror(spool->file)) ||
           tw_fail(err, TW_ERR_IO, "cannot use a temporary file: %s", g_strerror(errno));
}

static bool read_next(struct tw_tef_spool *spool)
{
    struct record record;
    if (fread(&record, sizeof record, 1, spool->file) != 1) {
        return false;
    }
    char *text = g_string_set_size(spool->text, record.size)->str;
    spool->next = (struct tw_zephelin_event){.time_ns = record.time_ns,
                                             .tid = record.tid,
                                             .phase = (char)record.phase,
                                             .text = text,
                                             .size = record.size,
                                             .name = text + record.name_at,
                                             .name_size = record.name_size,
                                             .is_function = record.is_function != 0};
    return fread(text, 1, record.size, spool->file) == record.size;
}

const struct tw_zephelin_event *tw__tef_spool_next(struct tw_tef_spool *spool, uint64_t until_ns)
{
    spool->has_next = spool->has_next || (!feof(spool->file) && read_next(spool));
    if (!spool->has_next || spool->next.time_ns > until_ns) {
        return NULL;
    }
    spool->has_next = false;
    return &spool->next;
}
