#include "decode/tracy/welcome.h"

#include "decode/tracy/items.h"

enum {
    ANNOUNCEMENT_VERSION = 3,
    ANNOUNCED_NAME_AT = 20,

    /* From the status byte. In the long form, all from the epoch on is LONG_SHIFT later. */
    RATE_AT = 1,
    START_AT = 9,
    READY_AT = 17,
    EPOCH_AT = 33,
    PID_AT = 49,
    FLAGS_AT = 65,
    NAME_AT = 83,
    HOST_AT = 147,
    HOST_SIZE = 1024,
    LONG_SHIFT = 8,

    FLAG_ON_DEMAND = 1,
    ON_DEMAND_SIZE = 16,
};

#define HOST_START "OS: "

static void copy_name(char name[TW_TRACY_NAME_SIZE + 1], const void *from, size_t size)
{
    *(char *)mempcpy(name, from, MIN(size, TW_TRACY_NAME_SIZE)) = '\0';
}

bool tw_tracy_announcement_parse(const uint8_t *bytes, size_t size, struct tw_tracy_announcement *out)
{
    if (size <= ANNOUNCED_NAME_AT || size > ANNOUNCED_NAME_AT + TW_TRACY_NAME_SIZE ||
        (uint16_t)tw_tracy_u32(bytes) != ANNOUNCEMENT_VERSION || bytes[size - 1] != '\0') {
        return false;
    }
    out->port = (uint16_t)(tw_tracy_u32(bytes) >> 16);
    out->protocol = tw_tracy_u32(bytes + 4);
    out->pid = tw_tracy_u64(bytes + 8);
    out->uptime_s = (int32_t)tw_tracy_u32(bytes + 16);
    copy_name(out->program, bytes + ANNOUNCED_NAME_AT, size - ANNOUNCED_NAME_AT);
    return out->port != 0 && out->uptime_s >= -1;
}

/* From the line "User: NAME@HOST", which may go on after a space. */
static void find_host(const uint8_t *description, char host[TW_TRACY_NAME_SIZE + 1])
{
    g_autofree char *text = g_strndup((const char *)description, HOST_SIZE);
    const char *user = strstr(text, "\nUser: ");
    const char *at = user != NULL ? strchr(user, '@') : NULL;
    at = at != NULL ? at + 1 : "";
    copy_name(host, at, strcspn(at, " \n"));
}

static bool starts_host(const uint8_t *at)
{
    return memcmp(at, HOST_START, strlen(HOST_START)) == 0;
}

enum tw_tracy_match tw_tracy_welcome_parse(const uint8_t *bytes, size_t size, struct tw_tracy_welcome *out)
{
    if (size > 0 && bytes[0] != TW_TRACY_ACCEPTED) {
        return TW_TRACY_NO;
    }
    if (size < START_AT) {
        return TW_TRACY_MAYBE;
    }
    uint64_t bits = tw_tracy_u64(bytes + RATE_AT);
    memcpy(&out->ns_per_tick, &bits, sizeof bits);
    if (!(out->ns_per_tick > 1e-3 && out->ns_per_tick < 1e7)) {
        return TW_TRACY_NO;
    }
    if (size < HOST_AT + LONG_SHIFT + strlen(HOST_START)) {
        return TW_TRACY_MAYBE;
    }
    out->is_long = !starts_host(bytes + HOST_AT);
    size_t shift = out->is_long ? LONG_SHIFT : 0;
    if (!starts_host(bytes + HOST_AT + shift)) {
        return TW_TRACY_NO;
    }
    out->is_on_demand = bytes[FLAGS_AT + shift] & FLAG_ON_DEMAND;
    out->size = HOST_AT + shift + HOST_SIZE + (out->is_on_demand ? ON_DEMAND_SIZE : 0);
    if (size < out->size) {
        return TW_TRACY_MAYBE;
    }
    out->start = tw_tracy_u64(bytes + START_AT);
    out->ready = tw_tracy_u64(bytes + READY_AT);
    out->joined = out->is_on_demand ? tw_tracy_u64(bytes + out->size - 8) : out->start;
    out->epoch_s = tw_tracy_u64(bytes + EPOCH_AT + shift);
    out->pid = tw_tracy_u64(bytes + PID_AT + shift);
    copy_name(out->program, bytes + NAME_AT + shift, TW_TRACY_NAME_SIZE);
    find_host(bytes + HOST_AT + shift, out->host);
    return TW_TRACY_YES;
}

bool tw_tracy_welcome_find(const uint8_t *bytes, size_t size, size_t *offset, struct tw_tracy_welcome *out)
{
    const uint8_t *end = bytes + size;
    for (const uint8_t *at = bytes; at < end && (at = memchr(at, TW_TRACY_ACCEPTED, end - at)) != NULL;
         at++) {
        enum tw_tracy_match match = tw_tracy_welcome_parse(at, (size_t)(end - at), out);
        if (match != TW_TRACY_NO) {
            *offset = (size_t)(at - bytes);
            return match == TW_TRACY_YES;
        }
    }
    *offset = size;
    return false;
}
