#include "decode/black_box/search.h"

#include <inttypes.h>

/* So that what the two readings find is in the order of the input, wherever that is split. */
static void catch_up(struct tw_box_search *search)
{
    size_t size = search->hex.offset - search->searched;
    if (size > 0) {
        tw_box_finder_feed(&search->in_bytes, search->unsearched, size);
        search->unsearched += size;
        search->searched += size;
    }
}

static void take_memory(void *context, uint64_t address, const uint8_t *bytes, size_t size)
{
    struct tw_box_search *search = context;
    catch_up(search);
    tw_box_finder_seek(&search->in_hex, address);
    tw_box_finder_feed(&search->in_hex, bytes, size);
}

static void end_memory(void *context)
{
    struct tw_box_search *search = context;
    tw_box_finder_end(&search->in_hex);
    search->in_hex.offset = 0;
}

static void tell_of_line(void *context, uint64_t offset, uint64_t line, const char *why)
{
    struct tw_box_search *search = context;
    catch_up(search);
    g_autofree char *text = g_strdup_printf("line %" PRIu64 " of the Intel HEX is left out: %s", line, why);
    search->in_bytes.unreadable(search->in_bytes.context, offset, text);
}

void tw_box_search_start(struct tw_box_search *search, const struct tw_box_finder *finder)
{
    *search = (struct tw_box_search){
        .in_bytes = *finder,
        .in_hex = *finder,
        .hex = {.context = search, .memory = take_memory, .end = end_memory, .bad_line = tell_of_line},
    };
}

void tw_box_search_feed(struct tw_box_search *search, const uint8_t *bytes, size_t size)
{
    search->unsearched = bytes;
    tw_hex_feed(&search->hex, bytes, size);
    catch_up(search);
}

void tw_box_search_end(struct tw_box_search *search)
{
    tw_box_finder_end(&search->in_bytes);
    tw_hex_end(&search->hex);
}
