#include "link/itm_packets.h"

enum {
    SYNC_ZEROS = 5,
    SYNC_END = 0x80,
    OVERFLOW = 0x70,
    GLOBAL_TIME_LOW = 0x94,
    GLOBAL_TIME_HIGH = 0xb4,

    SIZE_BITS = 0x03,
    FROM_HARDWARE = 0x04,
    CONTINUES = 0x80,
    PORTS_PER_PAGE = 32,
    MOST_DIVERTED = 32,
};

static void expect(struct tw_itm_parser *parser, unsigned size, bool may_end_early, int port)
{
    parser->payload_left = size;
    parser->may_end_early = may_end_early;
    parser->payload_port = port;
}

/* After a lost byte, payload can pass for a change of page. An ITM with one page never changes back, and on
 * SWO it need never send a sync. So a page that keeps the port's writes from it for long is taken for damage.
 */
static bool is_on_false_page(struct tw_itm_parser *parser, uint8_t header)
{
    return parser->page != 0 && (header & FROM_HARDWARE) == 0 && header >> 3 == parser->port &&
           ++parser->diverted > MOST_DIVERTED;
}

static enum tw_itm_break take_header(struct tw_itm_parser *parser, uint8_t header)
{
    unsigned idle_zeros = parser->idle_zeros;
    parser->idle_zeros = header == 0 ? idle_zeros + 1 : 0;
    if (header == 0) {
        return TW_ITM_WHOLE;
    }
    if (header == SYNC_END && parser->zeros >= SYNC_ZEROS) {
        parser->page = 0;
        return idle_zeros >= SYNC_ZEROS ? TW_ITM_WHOLE : TW_ITM_DAMAGE; /* else a packet ate into the sync */
    }

    if ((header & SIZE_BITS) != 0) {
        bool is_astray = is_on_false_page(parser, header);
        parser->page = is_astray ? 0 : parser->page;
        int port = header & FROM_HARDWARE ? -1 : (int)(parser->page * PORTS_PER_PAGE + (header >> 3));
        expect(parser, 1u << ((header & SIZE_BITS) - 1), false, port);
        return is_astray ? TW_ITM_DAMAGE : TW_ITM_WHOLE;
    }
    if (header == OVERFLOW) {
        return TW_ITM_OVERFLOW;
    }
    if ((header & 0x8f) == 0x08) { /* the page */
        parser->page = header >> 4;
        parser->diverted = 0;
    } else if ((header & 0x08) != 0) { /* another extension */
        expect(parser, header & CONTINUES ? 4 : 0, true, -1);
    } else if ((header & 0xcf) == 0xc0 || header == GLOBAL_TIME_LOW) { /* the first is a long local time */
        expect(parser, 4, true, -1);
    } else if (header == GLOBAL_TIME_HIGH) {
        expect(parser, 6, true, -1);
    } else if ((header & 0x8f) != 0) { /* nor a short local time */
        return TW_ITM_DAMAGE;
    }
    return TW_ITM_WHOLE;
}

enum tw_itm_break tw_itm_parse(struct tw_itm_parser *parser, const uint8_t **bytes, const uint8_t *end,
                               uint8_t **out)
{
    enum tw_itm_break found = TW_ITM_WHOLE;
    const uint8_t *at = *bytes;
    uint8_t *to = *out;
    while (at < end && found == TW_ITM_WHOLE) {
        uint8_t byte = *at++;
        if (parser->payload_left == 0) {
            found = take_header(parser, byte);
        } else {
            parser->payload_left =
                parser->may_end_early && !(byte & CONTINUES) ? 0 : parser->payload_left - 1;
            if (parser->payload_port >= 0) {
                parser->bytes_of_port[parser->payload_port]++;
            }
            if (parser->payload_port == (int)parser->port) {
                *to++ = byte;
            }
        }
        parser->zeros = byte == 0 ? parser->zeros + 1 : 0;
    }
    *bytes = at;
    *out = to;
    return found;
}

size_t tw_itm_extract(struct tw_itm_parser *parser, const uint8_t *bytes, size_t size, uint8_t *out)
{
    uint8_t *to = out;
    for (const uint8_t *end = bytes + size; bytes < end;) {
        tw_itm_parse(parser, &bytes, end, &to);
    }
    return (size_t)(to - out);
}

int tw_itm_busiest_port(const struct tw_itm_parser *parser)
{
    int busiest = 0;
    for (int port = 1; port < TW_ITM_PORTS; port++) {
        busiest = parser->bytes_of_port[port] > parser->bytes_of_port[busiest] ? port : busiest;
    }
    return parser->bytes_of_port[busiest] > 0 ? busiest : -1;
}
