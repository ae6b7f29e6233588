/* itm:SOURCE is one stimulus port of the SWO bytes that another link brings. */
#include "link/itm_packets.h"
#include "link/type.h"

enum {
    DEFAULT_PORT = 1,
    PEEK_SIZE = 16 << 20, /* of SWO bytes, most of which may be other packets */
    PIECE_SIZE = 1 << 15,
    WRONG_PORT_SIZE = 1024, /* of SWO bytes with none for the port, after which the user hears of it */
    MAX_BREAK_REMARKS = 5,
};

struct itm_link {
    struct tw_link link;
    struct tw_link *swo;
    struct tw_itm_parser parser;
    uint64_t bytes_at_break; /* so that breaks with nothing between them count once */
    unsigned break_count;
    bool told_of_silence;
};

static char *describe_silence(const struct tw_itm_parser *parser)
{
    int busiest = tw_itm_busiest_port(parser);
    return busiest < 0
               ? g_strdup(
                     "no ITM port has any bytes; check the SWO rate, and that the TPIU's formatter is off")
               : g_strdup_printf("ITM port %u has no bytes, but port %d has; try --itm-port %d", parser->port,
                                 busiest, busiest);
}

static void tell_of_break(struct itm_link *self, enum tw_itm_break kind)
{
    if (self->link.bytes == self->bytes_at_break) {
        return;
    }
    self->bytes_at_break = self->link.bytes;
    g_autofree char *text = NULL;
    if (self->break_count++ < MAX_BREAK_REMARKS) {
        text = g_strconcat(
            kind == TW_ITM_OVERFLOW
                ? "the ITM overflowed and dropped packets; raise the SWO rate, or trace less with the DWT"
                : "the SWO bytes are damaged; check the SWO rate",
            self->break_count == MAX_BREAK_REMARKS ? "; more will not be reported" : "", NULL);
    }
    tw__link_remark(&self->link, text, true);
}

static void on_data(void *context, const uint8_t *bytes, size_t size)
{
    struct itm_link *self = context;
    for (const uint8_t *end = bytes + size; bytes < end;) {
        uint8_t piece[PIECE_SIZE];
        uint8_t *out = piece;
        enum tw_itm_break kind =
            tw_itm_parse(&self->parser, &bytes, bytes + MIN(end - bytes, PIECE_SIZE), &out);
        if (out > piece) {
            tw__link_deliver(&self->link, piece, (size_t)(out - piece));
        }
        if (kind != TW_ITM_WHOLE) {
            tell_of_break(self, kind);
        }
    }
    if (self->link.live && self->link.bytes == 0 && self->swo->bytes >= WRONG_PORT_SIZE &&
        !self->told_of_silence) {
        self->told_of_silence = true;
        g_autofree char *text = describe_silence(&self->parser);
        tw__link_remark(&self->link, text, false);
    }
}

static void on_changed(void *context, enum tw_link_state previous)
{
    struct itm_link *self = context;
    if (previous == TW_LINK_CONNECTED) {
        self->parser.payload_left = 0;
    }
    self->link.port = self->swo->port;
    if (self->swo->state == TW_LINK_ENDED && self->link.bytes == 0 && self->swo->bytes > 0) {
        g_autofree char *text = describe_silence(&self->parser);
        tw__link_set_state(&self->link, TW_LINK_FAILED, "%s", text);
    } else {
        tw__link_set_state(&self->link, self->swo->state, "%s", self->swo->detail);
    }
}

static void on_remark(void *context, const char *text, bool is_break)
{
    tw__link_remark(context, text, is_break);
}

static bool open_itm(struct tw_link *link, const char *address, struct tw_error *err)
{
    struct itm_link *self = (struct itm_link *)link;
    self->parser.port = DEFAULT_PORT;
    if (address[0] == '\0' || g_ascii_strncasecmp(address, "itm:", 4) == 0) {
        return tw_fail(err, TW_ERR_USAGE, "%s: name what brings the SWO bytes, as in itm:tcp:localhost:3344",
                       link->name);
    }
    if (!tw__link_number(link, "itm-port", 0, TW_ITM_PORTS - 1, &self->parser.port, err) ||
        (self->swo = tw_link_open(link->loop, address, &link->options, err)) == NULL) {
        return false;
    }
    link->path = self->swo->path;
    link->live = self->swo->live;
    link->endless = self->swo->endless;
    link->port = self->swo->port;
    return !self->swo->is_folder ||
           tw_fail(err, TW_ERR_USAGE, "%s: is a folder, not a stream of SWO bytes", address);
}

static bool peek(struct tw_link *link, uint8_t *bytes, size_t *size, struct tw_error *err)
{
    struct itm_link *self = (struct itm_link *)link;
    size_t swo_size = PEEK_SIZE;
    g_autofree uint8_t *swo = g_malloc(swo_size);
    if (!tw_link_peek(self->swo, swo, &swo_size, err)) {
        return false;
    }
    struct tw_itm_parser parser = self->parser;
    size_t found = tw_itm_extract(&parser, swo, swo_size, swo);
    if (found == 0 && swo_size > 0) {
        g_autofree char *text = describe_silence(&parser);
        return tw_fail(err, TW_ERR_CORRUPT, "%s: %s%s", link->name,
                       swo_size == PEEK_SIZE ? "in the first 16 MiB, " : "", text);
    }
    *size = MIN(*size, found);
    memcpy(bytes, swo, *size);
    return true;
}

static struct tw_link *swo_of(const struct tw_link *link)
{
    return ((const struct itm_link *)link)->swo;
}

static void start(struct tw_link *link)
{
    tw_link_start(swo_of(link), &(struct tw_link_handler){link, on_data, on_changed, on_remark});
}

static void hold(struct tw_link *link, bool is_held)
{
    tw_link_hold(swo_of(link), is_held);
}

static void hang_up(struct tw_link *link, const char *reason)
{
    tw_link_hang_up(swo_of(link), reason);
}

static void stop(struct tw_link *link)
{
    tw_link_stop(swo_of(link));
}

/* SWO goes one way, but the other wire of a serial adapter may lead to a UART of the target. */
static size_t send_back(struct tw_link *link, const void *bytes, size_t size)
{
    return tw_link_send(swo_of(link), bytes, size);
}

static size_t unsent(const struct tw_link *link)
{
    return tw_link_unsent(swo_of(link));
}

static void close_itm(struct tw_link *link)
{
    g_clear_pointer(&((struct itm_link *)link)->swo, tw_link_close);
}

const struct tw_link_type tw__link_itm = {
    .scheme = "itm",
    .syntax = "itm:SOURCE",
    .size = sizeof(struct itm_link),
    .open = open_itm,
    .peek = peek,
    .start = start,
    .close = close_itm,
    .hold = hold,
    .hang_up = hang_up,
    .stop = stop,
    .send = send_back,
    .unsent = unsent,
};
