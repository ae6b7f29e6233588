#include "decode/tracy/names.h"

#include <inttypes.h>

enum {
    NAME,
    FUNCTION,
    FILE_NAME,
    PART_COUNT
};

struct tw_tracy_name {
    uint64_t key;
    bool is_answered;
    bool has_stand_in;
    char *text;

    tw_id site;                              /* of a location; of a symbol, its stand-in */
    struct tw_tracy_name *parts[PART_COUNT]; /* of a location; any may be NULL */
    uint32_t line;
    GArray *frames; /* of a symbol */
};

static void free_name(void *item)
{
    struct tw_tracy_name *name = item;
    g_free(name->text);
    g_clear_pointer(&name->frames, g_array_unref);
    g_free(name);
}

void tw_tracy_names_init(struct tw_tracy_names *names, struct tw_peer *peer)
{
    tw_tracy_queries_init(&names->queries, peer, names->dialect->protocol);
    for (size_t i = 0; i < TW_TRACY_QUERY_COUNT; i++) {
        names->known[i] = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_name);
    }
    names->frame_texts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    names->overdue = g_ptr_array_new();
    names->strings[0] = g_string_new(NULL);
    names->strings[1] = g_string_new(NULL);
    names->foreign_thread = g_string_new(NULL);
}

void tw_tracy_names_clear(struct tw_tracy_names *names)
{
    tw_tracy_queries_clear(&names->queries);
    for (size_t i = 0; i < TW_TRACY_QUERY_COUNT; i++) {
        g_hash_table_unref(names->known[i]);
    }
    g_hash_table_unref(names->frame_texts);
    g_queue_clear(&names->locations);
    g_ptr_array_unref(names->overdue);
    g_string_free(names->strings[0], TRUE);
    g_string_free(names->strings[1], TRUE);
    g_string_free(names->foreign_thread, TRUE);
}

/* ---- Asking ---- */

static struct tw_tracy_name *entry(struct tw_tracy_names *names, enum tw_tracy_query query, uint64_t key,
                                   bool asks)
{
    struct tw_tracy_name *name = g_hash_table_lookup(names->known[query], &key);
    if (name != NULL) {
        return name;
    }
    name = g_new0(struct tw_tracy_name, 1);
    name->key = key;
    names->size += 2 * sizeof *name;
    g_hash_table_insert(names->known[query], &name->key, name);
    if (key == 0) {
        name->is_answered = true;
        name->text = g_strdup("");
    } else if (asks) {
        tw_tracy_queries_add(&names->queries, query, key);
        if (query == TW_TRACY_ASK_LOCATION) {
            g_queue_push_tail(&names->locations, name);
        }
    }
    return name;
}

static bool want(struct tw_tracy_names *names, enum tw_tracy_query query, uint64_t key)
{
    const struct tw_tracy_name *name = entry(names, query, key, true);
    return name->is_answered || name->has_stand_in;
}

static bool is_whole(const struct tw_tracy_name *location)
{
    bool whole = location->is_answered;
    for (size_t i = 0; i < PART_COUNT; i++) {
        whole &= location->parts[i] == NULL || location->parts[i]->is_answered;
    }
    return whole;
}

static bool want_location(struct tw_tracy_names *names, uint64_t key)
{
    const struct tw_tracy_name *location = entry(names, TW_TRACY_ASK_LOCATION, key, true);
    return location->site != 0 || is_whole(location);
}

static bool want_symbols(struct tw_tracy_names *names, const struct tw_tracy_item *stack)
{
    bool known = true;
    for (size_t at = 0; at + 8 <= stack->tail_size; at += 8) {
        known &= want(names, TW_TRACY_ASK_SYMBOL, tw_tracy_u64(stack->tail + at));
    }
    return known || names->skips_symbols;
}

/* Nothing waits for a thread's name, as its track can be renamed. */
static bool want_thread(struct tw_tracy_names *names, enum tw_tracy_query query, const uint8_t *field)
{
    want(names, query, tw_tracy_u32(field));
    return true;
}

/* Source locations are asked for just where Tracy's own server asks, or its recordings would be misread. */
bool tw_tracy_names_want(struct tw_tracy_names *names, const struct tw_tracy_item *item)
{
    const uint8_t *fields = item->bytes + 1;
    switch (item->layout->op) {
    case TW_TRACY_BEGIN:
        return want_location(names, tw_tracy_last_u64(item));
    case TW_TRACY_UNSHOWN_AT:
        want_location(names, tw_tracy_last_u64(item));
        return true;
    case TW_TRACY_LOCK_ANNOUNCE:
        return want_location(names, tw_tracy_u64(fields + 12));
    case TW_TRACY_LITERAL:
        return want(names, TW_TRACY_ASK_STRING, tw_tracy_literal(names->dialect, item));
    case TW_TRACY_CRASH:
    case TW_TRACY_POOL:
    case TW_TRACY_DISCARD:
        return want(names, TW_TRACY_ASK_STRING, tw_tracy_last_u64(item));
    case TW_TRACY_PLOT_INT:
    case TW_TRACY_PLOT_FLOAT:
    case TW_TRACY_PLOT_DOUBLE:
        return want(names, TW_TRACY_ASK_PLOT, tw_tracy_u64(fields));
    case TW_TRACY_FRAME:
    case TW_TRACY_FRAME_END:
        return want(names, TW_TRACY_ASK_FRAME_SET, tw_tracy_last_u64(item));
    case TW_TRACY_FIBER_ENTER:
        return want(names, TW_TRACY_ASK_FIBER, tw_tracy_u64(fields + 8));
    case TW_TRACY_STACK:
        return want_symbols(names, item);
    case TW_TRACY_THREAD:
    case TW_TRACY_LOCK_WAIT:
    case TW_TRACY_LOCK_OBTAIN:
        return want_thread(names, TW_TRACY_ASK_THREAD, fields);
    case TW_TRACY_ALLOCATE:
    case TW_TRACY_FREE:
        return want_thread(names, TW_TRACY_ASK_THREAD, fields + 8);
    case TW_TRACY_SAMPLE:
        return want_thread(names, TW_TRACY_ASK_THREAD, item->layout->time_at == 1 ? fields + 8 : fields);
    case TW_TRACY_SWITCH:
        return want_thread(names, TW_TRACY_ASK_FOREIGN, fields + 12);
    default:
        return true;
    }
}

/* ---- Answers ---- */

static const char *part(const struct tw_tracy_name *location, size_t which)
{
    const struct tw_tracy_name *name = location->parts[which];
    return name != NULL && name->is_answered ? name->text : "";
}

static void define_location(struct tw_tracy_names *names, struct tw_tracy_name *location)
{
    g_free(location->text);
    location->text = g_strdup(part(location, part(location, NAME)[0] != '\0' ? NAME : FUNCTION));
    const struct tw_site site = {
        .name = location->text, .file = part(location, FILE_NAME), .line = location->line};
    location->site = names->sink->site(names->sink, location->site, &site);
    names->size += strlen(location->text);
}

static void retire_stand_in(struct tw_tracy_names *names, struct tw_tracy_name *name)
{
    names->stand_ins -= name->has_stand_in;
    name->has_stand_in = false;
}

static void hear_text(struct tw_tracy_names *names, const struct tw_tracy_item *item)
{
    enum tw_tracy_query query = item->layout->detail;
    struct tw_tracy_name *name = entry(names, query, tw_tracy_u64(item->bytes + 1), false);
    tw_tracy_queries_answered(&names->queries, query);
    if (name->is_answered) {
        return;
    }
    g_autofree char *text = g_strndup(item->tail, item->tail_size);
    g_free(name->text);
    name->text = query == TW_TRACY_ASK_FOREIGN ? g_strdup_printf("%s: %s", text, names->foreign_thread->str)
                                               : g_steal_pointer(&text);
    names->size += strlen(name->text);
    name->is_answered = true;
    retire_stand_in(names, name);
    names->named(names->context, query, name->key, name->text);
}

static void hear_location(struct tw_tracy_names *names, const uint8_t *fields)
{
    struct tw_tracy_name *location = g_queue_pop_head(&names->locations);
    tw_tracy_queries_answered(&names->queries, TW_TRACY_ASK_LOCATION);
    if (location == NULL) {
        names->is_out_of_step = true;
        return;
    }
    for (size_t i = 0; i < PART_COUNT; i++) {
        location->parts[i] = entry(names, TW_TRACY_ASK_STRING, tw_tracy_u64(fields + 8 * i), true);
    }
    location->line = tw_tracy_u32(fields + 8 * PART_COUNT);
    location->is_answered = true;
}

static tw_id define_frame(struct tw_tracy_names *names, tw_id id, const char *function, const char *file,
                          uint32_t line)
{
    bool is_placed = line != 0;
    const struct tw_site site = {.name = function, .file = is_placed ? file : "", .line = line};
    id = names->sink->site(names->sink, id, &site);
    char *text = is_placed ? g_strdup_printf("%s %s:%u", function, file, line) : g_strdup(function);
    names->size += g_hash_table_insert(names->frame_texts, GUINT_TO_POINTER(id), text) ? strlen(text) : 0;
    return id;
}

tw_id tw_tracy_names_add_frame(struct tw_tracy_names *names, const char *function, const char *file,
                               uint32_t line)
{
    return define_frame(names, 0, function, file, line);
}

static void hear_frame_count(struct tw_tracy_names *names, const uint8_t *fields)
{
    struct tw_tracy_name *symbol = entry(names, TW_TRACY_ASK_SYMBOL, tw_tracy_u64(fields), false);
    g_clear_pointer(&symbol->frames, g_array_unref);
    symbol->frames = g_array_new(FALSE, FALSE, sizeof(tw_id));
    names->symbol = symbol;
    names->frames_left = fields[8];
    if (names->frames_left == 0) {
        symbol->is_answered = true;
        tw_tracy_queries_answered(&names->queries, TW_TRACY_ASK_SYMBOL);
    }
}

static void hear_frame(struct tw_tracy_names *names, uint32_t line)
{
    if (names->frames_left == 0) {
        return;
    }
    struct tw_tracy_name *symbol = names->symbol;
    const char *function = names->strings[0]->str;
    const char *file = names->strings[1]->str;
    tw_id site = define_frame(names, 0, function, file, line);
    g_array_append_val(symbol->frames, site);
    names->size += sizeof site;
    if (--names->frames_left == 0) {
        if (symbol->has_stand_in) { /* one site cannot become several, so it is the one that is not inlined */
            define_frame(names, symbol->site, function, file, line);
        }
        retire_stand_in(names, symbol);
        symbol->is_answered = true;
        tw_tracy_queries_answered(&names->queries, TW_TRACY_ASK_SYMBOL);
    }
}

static void keep_tail(GString *string, const struct tw_tracy_item *item)
{
    g_string_append_len(g_string_truncate(string, 0), item->tail, (gssize)item->tail_size);
}

void tw_tracy_names_hear(struct tw_tracy_names *names, const struct tw_tracy_item *item)
{
    switch (item->layout->op) {
    case TW_TRACY_STRING:
    case TW_TRACY_SECOND_STRING:
        keep_tail(names->strings[item->layout->op == TW_TRACY_SECOND_STRING], item);
        break;
    case TW_TRACY_FOREIGN_THREAD:
        keep_tail(names->foreign_thread, item);
        break;
    case TW_TRACY_TEXT:
        hear_text(names, item);
        break;
    case TW_TRACY_LOCATION:
        hear_location(names, item->bytes + 1);
        break;
    case TW_TRACY_FRAME_COUNT:
        hear_frame_count(names, item->bytes + 1);
        break;
    case TW_TRACY_STACK_FRAME:
        hear_frame(names, tw_tracy_u32(item->bytes + 1));
        break;
    case TW_TRACY_NO_ANSWER: /* of our queries, only a symbol's can get this */
        tw_tracy_queries_answered(&names->queries, TW_TRACY_ASK_SYMBOL);
        break;
    default:
        break;
    }
}

void tw_tracy_names_settle(struct tw_tracy_names *names)
{
    for (guint i = names->overdue->len; i-- > 0;) {
        struct tw_tracy_name *location = names->overdue->pdata[i];
        if (is_whole(location)) {
            define_location(names, location);
            retire_stand_in(names, location);
            g_ptr_array_remove_index_fast(names->overdue, i);
        }
    }
    tw_tracy_queries_send(&names->queries);
    names->skips_symbols &= names->queries.symbols.unanswered > 0;
}

/* ---- Looking up ---- */

const char *tw_tracy_names_find(const struct tw_tracy_names *names, enum tw_tracy_query query, uint64_t key)
{
    const struct tw_tracy_name *name = g_hash_table_lookup(names->known[query], &key);
    return name != NULL && name->is_answered ? name->text : NULL;
}

/* With the run, as the same address means something else in another. */
static void make_stand_in(struct tw_tracy_names *names, struct tw_tracy_name *name)
{
    name->text = g_strdup_printf("(0x%" PRIx64 " in run %u)", name->key, names->run);
    name->has_stand_in = true;
    names->stand_ins++;
}

const char *tw_tracy_names_text(struct tw_tracy_names *names, enum tw_tracy_query query, uint64_t key)
{
    struct tw_tracy_name *name = entry(names, query, key, true);
    if (name->text == NULL) {
        make_stand_in(names, name);
    }
    return name->text;
}

static const struct tw_tracy_name *located(struct tw_tracy_names *names, uint64_t key)
{
    struct tw_tracy_name *location = entry(names, TW_TRACY_ASK_LOCATION, key, true);
    if (location->site != 0 || location->has_stand_in) {
        return location;
    }
    if (is_whole(location)) {
        define_location(names, location);
    } else {
        make_stand_in(names, location);
        location->site =
            names->sink->site(names->sink, 0, &(struct tw_site){.name = location->text, .file = ""});
        g_ptr_array_add(names->overdue, location);
    }
    return location;
}

tw_id tw_tracy_names_site(struct tw_tracy_names *names, uint64_t location)
{
    return located(names, location)->site;
}

const char *tw_tracy_names_of_location(struct tw_tracy_names *names, uint64_t location)
{
    return located(names, location)->text;
}

void tw_tracy_names_frames(struct tw_tracy_names *names, uint64_t address, GArray *sites)
{
    struct tw_tracy_name *symbol = entry(names, TW_TRACY_ASK_SYMBOL, address, true);
    if (symbol->is_answered) {
        if (symbol->frames != NULL) {
            g_array_append_vals(sites, symbol->frames->data, symbol->frames->len);
        }
        return;
    }
    if (!symbol->has_stand_in) {
        make_stand_in(names, symbol);
        symbol->site = define_frame(names, 0, symbol->text, "", 0);
    }
    g_array_append_val(sites, symbol->site);
}

const char *tw_tracy_names_describe(const struct tw_tracy_names *names, tw_id frame)
{
    return g_hash_table_lookup(names->frame_texts, GUINT_TO_POINTER(frame));
}
