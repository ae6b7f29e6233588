#include "server/zephelin/backlog.h"

bool tw_backlog_open(struct tw_backlog *backlog, const char *folder, struct tw_error *err)
{
    *backlog = (struct tw_backlog){0};
    uv_mutex_init(&backlog->lock);
    return tw_spool_open(&backlog->spool, folder, err);
}

void tw_backlog_close(struct tw_backlog *backlog)
{
    tw_spool_close(&backlog->spool);
    uv_mutex_destroy(&backlog->lock);
}

bool tw_backlog_put(struct tw_backlog *backlog, const uint8_t *bytes, size_t size, struct tw_error *err)
{
    uint32_t header = (uint32_t)size;
    uv_mutex_lock(&backlog->lock);
    uint64_t before = backlog->spool.size;
    bool ok = tw_spool_append(&backlog->spool, &header, sizeof header, err) &&
              tw_spool_append(&backlog->spool, bytes, size, err);
    if (ok) {
        backlog->state.put += sizeof header + size;
        backlog->state.last_put_ms = tw_now_ms();
    } else {
        backlog->spool.size = before;
    }
    uv_mutex_unlock(&backlog->lock);
    return ok;
}

struct tw_backlog_state tw_backlog_state(struct tw_backlog *backlog)
{
    uv_mutex_lock(&backlog->lock);
    struct tw_backlog_state state = backlog->state;
    uv_mutex_unlock(&backlog->lock);
    return state;
}

bool tw_backlog_take(struct tw_backlog *backlog, GByteArray *piece, struct tw_error *err)
{
    uv_mutex_lock(&backlog->lock);
    uint64_t offset = backlog->spool.size - (backlog->state.put - backlog->state.taken);
    uv_mutex_unlock(&backlog->lock);

    uint32_t size;
    if (!tw_spool_read(&backlog->spool, offset, &size, sizeof size, err) ||
        !tw_spool_read(&backlog->spool, offset + sizeof size, g_byte_array_set_size(piece, size)->data, size,
                       err)) {
        return false;
    }

    uv_mutex_lock(&backlog->lock);
    backlog->state.taken += sizeof size + size;
    bool ok = backlog->state.taken < backlog->state.put || tw_spool_cut(&backlog->spool, 0, err);
    uv_mutex_unlock(&backlog->lock);
    return ok;
}
