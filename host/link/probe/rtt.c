#include "link/probe/rtt.h"

enum {
    MAX_CHANNELS = 64,
    MAX_BUFFER_SIZE = 64 << 20,
    MAX_AT_ONCE = 64 << 10, /* so that a poll of a huge buffer does not halt the target for long */
    NAME_SIZE = 24,
    DETACH_ROUNDS = 8,
    DETACH_PAUSE_US = 10000,
};

static const char id[16] = "SEGGER RTT";

const struct tw_quarry tw__rtt_quarry = {
    "RTT control block", {"tw_rtt_block", "_SEGGER_RTT"}, id, sizeof id, 4};

/* The channels that formats travel by, the most wanted first. defmt overwrites unread bytes unless it blocks.
 */
static const struct custom {
    const char *format, *up_name, *down_name;
    uint32_t mode;
    uint32_t usual_index; /* if no channel has the name */
} customs[] = {
    {"tracewire", TW__RTT_NAME, TW__RTT_NAME, TW_RTT_UNSET, TW_RTT_UNSET},
    {"tracewire", TW__RTT_BLOCKING_NAME, TW__RTT_NAME, TW__RTT_BLOCK, TW_RTT_UNSET},
    {"psf", "TzData", "TzCtrl", TW_RTT_UNSET, 1},
    {"defmt", "defmt", "defmt", TW__RTT_BLOCK, 0},
};

struct named_channel {
    struct tw__rtt_channel ring;
    uint32_t address;
    char name[NAME_SIZE + 1];
};

struct direction {
    struct named_channel channels[MAX_CHANNELS];
    uint32_t count;
};

bool tw__rtt_init(struct tw_rtt_reader *rtt, const struct tw_link *link, struct tw_error *err)
{
    *rtt = (struct tw_rtt_reader){
        .wanted_up = TW_RTT_UNSET, .wanted_down = TW_RTT_UNSET, .wanted_mode = TW_RTT_UNSET};
    const char *channels = tw_setting_value(link->options.settings, "rtt-channel");
    if (channels != NULL) {
        g_auto(GStrv) parts = g_strsplit(channels, ",", 2);
        if (parts[0] == NULL || !tw__number_in(g_strstrip(parts[0]), 0, MAX_CHANNELS - 1, &rtt->wanted_up) ||
            (parts[1] != NULL &&
             !tw__number_in(g_strstrip(parts[1]), 0, MAX_CHANNELS - 1, &rtt->wanted_down))) {
            return tw_fail(err, TW_ERR_USAGE,
                           "--rtt-channel %s: must be one or two numbers below %d, as in 1 or 1,2", channels,
                           MAX_CHANNELS);
        }
    }
    const char *mode = tw_setting_value(link->options.settings, "rtt-mode");
    if (mode != NULL && g_ascii_strcasecmp(mode, "block") == 0) {
        rtt->wanted_mode = TW__RTT_BLOCK;
    } else if (mode != NULL && g_ascii_strcasecmp(mode, "skip") == 0) {
        rtt->wanted_mode = TW__RTT_SKIP;
    } else if (mode != NULL) {
        return tw_fail(err, TW_ERR_USAGE, "--rtt-mode %s: must be block or skip", mode);
    }
    return true;
}

/* ---- Channels in memory ---- */

static bool read_words(struct tw_debug_server *server, uint32_t address, void *words, size_t size)
{
    bool ok = tw__server_read(server, address, words, size);
    for (uint32_t *word = words; ok && word < (uint32_t *)words + size / 4; word++) {
        *word = GUINT32_FROM_LE(*word);
    }
    return ok;
}

#define WRITE_FIELD(server, address, field, value)                                \
    tw__server_write(server, (address) + offsetof(struct tw__rtt_channel, field), \
                     &(uint32_t){GUINT32_TO_LE(value)}, 4)

static bool is_usable(const struct tw__rtt_channel *ring)
{
    return ring->size >= 2 && ring->size <= MAX_BUFFER_SIZE && ring->written < ring->size &&
           ring->read < ring->size;
}

static uint32_t held(const struct tw__rtt_channel *ring)
{
    return (ring->written + ring->size - ring->read) % ring->size;
}

static bool read_direction(struct tw_debug_server *server, uint32_t address, uint32_t count,
                           struct direction *out)
{
    for (out->count = 0; out->count < count; out->count++, address += sizeof(struct tw__rtt_channel)) {
        struct named_channel *channel = &out->channels[out->count];
        *channel = (struct named_channel){.address = address};
        if (!read_words(server, address, &channel->ring, sizeof channel->ring)) {
            return false;
        }
        if (is_usable(&channel->ring) && channel->ring.name != 0 &&
            !tw__server_read(server, channel->ring.name, channel->name, NAME_SIZE)) {
            channel->name[0] = '\0';
        }
    }
    return !tw__server_is_lost(server);
}

/* ---- Choosing ---- */

static const struct named_channel *numbered(const struct direction *direction, uint32_t index)
{
    return index < direction->count && is_usable(&direction->channels[index].ring)
               ? &direction->channels[index]
               : NULL;
}

static const struct named_channel *named(const struct direction *direction, const char *name)
{
    for (uint32_t i = 0; i < direction->count; i++) {
        if (strcmp(direction->channels[i].name, name) == 0) {
            return &direction->channels[i];
        }
    }
    return NULL;
}

static const struct custom *custom_of(const struct named_channel *channel)
{
    for (size_t i = 0; i < G_N_ELEMENTS(customs); i++) {
        if (strcmp(channel->name, customs[i].up_name) == 0) {
            return &customs[i];
        }
    }
    return NULL;
}

/* The console is there long before the firmware adds a channel for tracing, so it is never taken by default.
 */
static const struct named_channel *only_one(const struct direction *up)
{
    const struct named_channel *only = NULL;
    unsigned count = 0;
    for (uint32_t i = 0; i < up->count; i++) {
        if (numbered(up, i) != NULL && strcmp(up->channels[i].name, "Terminal") != 0 &&
            custom_of(&up->channels[i]) == NULL) {
            only = &up->channels[i];
            count++;
        }
    }
    return count == 1 ? only : NULL;
}

static const struct named_channel *choose_up(const struct tw_rtt_reader *rtt, const struct direction *up)
{
    if (rtt->wanted_up != TW_RTT_UNSET) {
        return numbered(up, rtt->wanted_up);
    }
    uint32_t usual_index = TW_RTT_UNSET;
    for (size_t i = 0; i < G_N_ELEMENTS(customs); i++) {
        bool is_wanted = g_strcmp0(rtt->wanted_format, customs[i].format) == 0;
        const struct named_channel *channel = named(up, customs[i].up_name);
        if (channel != NULL && (is_wanted || rtt->wanted_format == NULL)) {
            return channel;
        }
        usual_index = is_wanted ? customs[i].usual_index : usual_index;
    }
    return numbered(up, usual_index) != NULL ? numbered(up, usual_index) : only_one(up);
}

/* Commands must not end up in another's channel, such as a shell's. */
static const struct named_channel *choose_down(const struct tw_rtt_reader *rtt, const struct direction *down,
                                               const struct named_channel *up, uint32_t up_index)
{
    if (rtt->wanted_down != TW_RTT_UNSET) {
        return numbered(down, rtt->wanted_down);
    }
    const struct custom *custom = custom_of(up);
    return custom != NULL ? named(down, custom->down_name) : numbered(down, up_index);
}

static void list_channels(GString *words, const struct direction *direction)
{
    const char *separator = "it has ";
    for (uint32_t i = 0; i < direction->count; i++) {
        if (numbered(direction, i) != NULL) {
            g_string_append_printf(words, "%s%u \"%s\"", separator, i, direction->channels[i].name);
            separator = ", ";
        }
    }
    g_string_append(words, separator[0] == ',' ? "; choose with --rtt-channel" : "it has none");
}

bool tw__rtt_attach(struct tw_rtt_reader *rtt, struct tw_debug_server *server, uint32_t address,
                    GString *words)
{
    struct direction ups, downs;
    uint32_t counts[2];
    uint32_t first = address + sizeof(struct tw__rtt_header);
    if (!read_words(server, address + sizeof id, counts, sizeof counts) || counts[0] > MAX_CHANNELS ||
        counts[1] > MAX_CHANNELS || !read_direction(server, first, counts[0], &ups) ||
        !read_direction(server, first + counts[0] * sizeof(struct tw__rtt_channel), counts[1], &downs)) {
        g_string_printf(words, "the RTT control block at 0x%08x is damaged", address);
        return false;
    }
    const struct named_channel *up = choose_up(rtt, &ups);
    uint32_t up_index = up != NULL ? (uint32_t)(up - ups.channels) : 0;
    const struct named_channel *down = up != NULL ? choose_down(rtt, &downs, up, up_index) : NULL;
    if (up == NULL || (down == NULL && rtt->wanted_down != TW_RTT_UNSET)) {
        g_string_printf(words, "the RTT control block at 0x%08x lacks the %s channel: ", address,
                        up == NULL ? "trace's up" : "down");
        list_channels(words, up == NULL ? &ups : &downs);
        return false;
    }

    const struct custom *custom = custom_of(up);
    rtt->block_address = address;
    rtt->up_address = up->address;
    rtt->down_address = down != NULL ? down->address : 0;
    rtt->up = up->ring;
    rtt->up_count = ups.count;
    rtt->used_count = 0;
    rtt->format = custom != NULL ? custom->format : NULL;
    rtt->mode = rtt->wanted_mode != TW_RTT_UNSET || custom == NULL ? rtt->wanted_mode : custom->mode;
    rtt->former_mode = up->ring.flags & TW__RTT_MODE_MASK;
    g_string_printf(words, "reading RTT channel %u \"%s\" of the block at 0x%08x", up_index, up->name,
                    address);
    return true;
}

/* A channel that was taken for want of a known name may only have been set up before the trace's. Names are
 * read only when the number of channels in use has changed. */
static bool has_better_channel(struct tw_rtt_reader *rtt, struct tw_debug_server *server)
{
    struct tw__rtt_channel rings[MAX_CHANNELS];
    uint32_t first = rtt->block_address + sizeof(struct tw__rtt_header);
    if (rtt->wanted_up != TW_RTT_UNSET || rtt->format != NULL ||
        !read_words(server, first, rings, rtt->up_count * sizeof *rings)) {
        return false;
    }
    uint32_t used_count = 0;
    for (uint32_t i = 0; i < rtt->up_count; i++) {
        used_count += is_usable(&rings[i]);
    }
    struct direction ups;
    if (used_count == rtt->used_count || !read_direction(server, first, rtt->up_count, &ups)) {
        return false;
    }
    rtt->used_count = used_count;
    const struct named_channel *up = choose_up(rtt, &ups);
    return up != NULL && custom_of(up) != NULL;
}

/* ---- Moving bytes ---- */

static bool set_mode(struct tw_debug_server *server, uint32_t address, const struct tw__rtt_channel *ring,
                     uint32_t mode)
{
    return (ring->flags & TW__RTT_MODE_MASK) == mode ||
           WRITE_FIELD(server, address, flags, (ring->flags & ~TW__RTT_MODE_MASK) | mode);
}

/* Only the host moves the read offset, so another value means that the target has set the channel up anew. */
static bool look(const struct tw_rtt_reader *rtt, struct tw_debug_server *server,
                 struct tw__rtt_channel *ring)
{
    return read_words(server, rtt->up_address, ring, sizeof *ring) && is_usable(ring) &&
           ring->buffer == rtt->up.buffer && ring->size == rtt->up.size && ring->read == rtt->up.read;
}

bool tw__rtt_receive(struct tw_rtt_reader *rtt, struct tw_debug_server *server, GByteArray *out)
{
    if (has_better_channel(rtt, server)) {
        tw__rtt_detach(rtt, server);
        return false;
    }
    struct tw__rtt_channel ring, after;
    if (!look(rtt, server, &ring) ||
        (rtt->mode != TW_RTT_UNSET && !set_mode(server, rtt->up_address, &ring, rtt->mode))) {
        return false;
    }
    uint32_t size = MIN(held(&ring), MAX_AT_ONCE);
    if (size == 0) {
        return true;
    }
    g_autofree uint8_t *bytes = g_malloc(size);
    uint32_t before_end = MIN(size, ring.size - ring.read);
    if (!tw__server_read(server, ring.buffer + ring.read, bytes, before_end) ||
        !tw__server_read(server, ring.buffer, bytes + before_end, size - before_end)) {
        return false;
    }
    /* A target that runs may have been reset meanwhile, and must not get the old run's offset. */
    if (!server->protocol->halts && (!look(rtt, server, &after) || held(&after) < size)) {
        return false;
    }
    rtt->up.read = (ring.read + size) % ring.size;
    if (!WRITE_FIELD(server, rtt->up_address, read, rtt->up.read)) {
        return false;
    }
    g_byte_array_append(out, bytes, size);
    return true;
}

size_t tw__rtt_send(struct tw_rtt_reader *rtt, struct tw_debug_server *server, const uint8_t *bytes,
                    size_t size)
{
    struct tw__rtt_channel ring;
    if (size == 0 || rtt->down_address == 0) {
        return size;
    }
    if (!read_words(server, rtt->down_address, &ring, sizeof ring) || !is_usable(&ring)) {
        return 0;
    }
    uint32_t count = (uint32_t)MIN(size, ring.size - 1 - held(&ring));
    uint32_t before_end = MIN(count, ring.size - ring.written);
    bool ok = count > 0 && tw__server_write(server, ring.buffer + ring.written, bytes, before_end) &&
              tw__server_write(server, ring.buffer, bytes + before_end, count - before_end) &&
              WRITE_FIELD(server, rtt->down_address, written, (ring.written + count) % ring.size);
    return ok ? count : 0;
}

/* Other writers than ours look at the mode only before they wait: for room, or in defmt's flush for an empty
 * buffer. A flush can have begun only before the first round cleared the mode, so the second finds it. */
static bool may_be_awaited(const struct tw_rtt_reader *rtt, const struct tw__rtt_channel *ring,
                           unsigned round)
{
    bool may_flush = round <= 1 && g_strcmp0(rtt->format, "tracewire") != 0;
    return held(ring) == ring->size - 1 || (may_flush && held(ring) > 0);
}

void tw__rtt_detach(struct tw_rtt_reader *rtt, struct tw_debug_server *server)
{
    for (unsigned round = 0; rtt->up_address != 0 && round < DETACH_ROUNDS; round++) {
        char found[sizeof id];
        struct tw__rtt_channel ring;
        if (!tw__server_read(server, rtt->block_address, found, sizeof found) ||
            memcmp(found, id, sizeof id) != 0 || !read_words(server, rtt->up_address, &ring, sizeof ring) ||
            !is_usable(&ring)) {
            return;
        }
        bool blocks = (ring.flags & TW__RTT_MODE_MASK) == TW__RTT_BLOCK;
        if (blocks) {
            set_mode(server, rtt->up_address, &ring,
                     rtt->former_mode == TW__RTT_TRIM ? TW__RTT_TRIM : TW__RTT_SKIP);
        } else if (round == 0) {
            return;
        }
        if (may_be_awaited(rtt, &ring, round)) {
            WRITE_FIELD(server, rtt->up_address, read, ring.written);
        } else if (round > 0) {
            return;
        }
        tw__server_release(server);
        g_usleep(DETACH_PAUSE_US);
    }
}
