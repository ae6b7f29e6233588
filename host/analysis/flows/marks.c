/* A block begins with the spans that are open, so one reading of it gives each mark and the zone around it.
 */
#include "analysis/flows/marks.h"

#include "analysis/kernel/sheet.h"
#include "analysis/merge.h"
#include "model/text.h"
#include "store/clock.h"
#include "store/shared.h"

struct finder {
    const GArray *rules;
    uint32_t kinds; /* of the events that can be marks */
    bool reads_names;
    GString *text;

    /* The record that is being read. */
    struct tw_merge *merge;
    const struct tw_scope *scope;
    struct tw_stack stack;
    struct tw_record record;
};

struct text {
    const char *data;
    size_t size;
};

static struct tw_key key_of(int64_t ns, uint64_t serial)
{
    return (struct tw_key){(uint64_t)ns ^ (UINT64_C(1) << 63), serial};
}

static const char *name_of(const struct finder *finder, tw_id id)
{
    const struct tw_site *site = tw_query_site(finder->scope->query->snapshot, id);
    return site != NULL ? site->name : "";
}

/* ---- Adding ---- */

static void spell_alike(char id[TW_MAX_FLOW_ID + 1])
{
    guint64 number;
    if (id[0] == '0' && tw_flow_id_number(id, &number)) {
        g_snprintf(id, TW_MAX_FLOW_ID + 1, "%" G_GUINT64_FORMAT, number);
    }
}

/* The words tell two messages of one zone apart. Other numbers among them would tell all apart. */
static void keep_words(char *out, struct text words)
{
    size_t size = 0;
    for (size_t i = 0; i < words.size && size < TW_MAX_FLOW_WORDS; i++) {
        if (!g_ascii_isdigit(words.data[i])) {
            out[size++] = words.data[i];
        } else if (size == 0 || out[size - 1] != '#') {
            out[size++] = '#';
        }
    }
    while (size > 0 && strchr(" =:#", out[size - 1]) != NULL) {
        size--;
    }
    out[size] = '\0';
}

/* NULL if the id is none. */
static struct tw_found_mark *add(struct finder *finder, struct tw_flow_mark mark, const char *name,
                                 struct text id)
{
    if (id.size == 0 || id.size > TW_MAX_FLOW_ID) {
        return NULL;
    }
    char spelt[TW_MAX_FLOW_ID + 1] = "";
    memcpy(spelt, id.data, id.size);
    spell_alike(spelt);
    size_t size = strlen(spelt) + 1;
    struct tw_found_mark *found =
        tw_merge_add(finder->merge, key_of(mark.end_ns, finder->record.serial), sizeof *found + size);
    *found = (struct tw_found_mark){.mark = mark, .name = name};
    memcpy(found->id, spelt, size);
    return found;
}

static void add_value(struct finder *finder, struct tw_flow_mark mark, const char *name, struct tw_value id)
{
    char number[24];
    struct text text = {number, 0};
    if (id.type == TW_VALUE_STRING) {
        text = (struct text){id.data, id.size};
    } else if (id.type == TW_VALUE_INT) {
        text.size = (size_t)g_snprintf(number, sizeof number, "%" G_GINT64_FORMAT, id.i);
    } else if (id.type == TW_VALUE_UINT || id.type == TW_VALUE_POINTER) {
        text.size = (size_t)g_snprintf(number, sizeof number, "%" G_GUINT64_FORMAT, id.u);
    }
    add(finder, mark, name, text);
}

/* Of several groups, as in alternatives, the first that took part is the id. */
static void add_match(struct finder *finder, struct tw_flow_mark mark, const struct tw_flow_rule *rule,
                      struct text text)
{
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match_full(rule->pattern, text.data, (gssize)text.size, 0, 0, &match, NULL);
    for (int group = 1, from, to; group < g_match_info_get_match_count(match); group++) {
        if (g_match_info_fetch_pos(match, group, &from, &to) && from >= 0) {
            struct tw_found_mark *found =
                add(finder, mark, rule->name, (struct text){text.data + from, (size_t)MAX(to - from, 0)});
            if (found != NULL && rule->kind == TW_RULE_MESSAGE) {
                keep_words(found->words, (struct text){text.data, (size_t)from});
            } else if (found != NULL && rule->kind == TW_RULE_ZONE) {
                found->is_place = true;
                g_snprintf(found->words, sizeof found->words, "%.*s#%.*s", from, text.data,
                           (int)text.size - to, text.data + to);
            }
            return;
        }
    }
}

/* ---- Records ---- */

static struct tw_flow_mark mark_in(const struct finder *finder, const struct tw_open_span *zone,
                                   uint32_t depth)
{
    const struct tw_scope *scope = finder->scope;
    int64_t ns = tw_clock_ns(scope->run, finder->record.time);
    struct tw_flow_mark mark = {.start_ns = ns,
                                .end_ns = ns,
                                .run = tw_catalog_stream_run(scope->loader->catalog, scope->stream),
                                .track = tw_stream_owner(scope->stream)};
    if (zone != NULL) {
        mark.zone = zone->label;
        mark.depth = depth;
        mark.zone_start_ns = tw_clock_ns(scope->run, zone->start);
    }
    return mark;
}

static struct tw_flow_mark mark_here(const struct finder *finder)
{
    uint32_t depth = finder->stack.depth;
    const struct tw_open_span *top = depth > 0 ? &finder->stack.spans[depth - 1] : NULL;
    bool is_zone = top != NULL && (top->kind == TW_EVENT_ZONE_BEGIN || top->kind == TW_EVENT_IRQ_ENTER);
    return mark_in(finder, is_zone ? top : NULL, depth - 1);
}

static void read_flow_event(struct finder *finder)
{
    const struct tw_event event = tw_scope_event(finder->scope, &finder->record);
    struct tw_value args[2];
    tw_event_args(&event, args, 2);
    struct tw_flow_mark mark = mark_here(finder);
    mark.phase = args[1].type == TW_VALUE_UINT && args[1].u <= TW_FLOW_END ? args[1].u : TW_FLOW_STEP;
    add_value(finder, mark, name_of(finder, event.site), args[0]);
}

static void read_message(struct finder *finder)
{
    GString *text = g_string_truncate(finder->text, 0);
    tw_message_text(text, name_of(finder, finder->record.site), finder->record.args,
                    finder->record.args_size);
    for (guint i = 0; i < finder->rules->len; i++) {
        const struct tw_flow_rule *rule = &g_array_index(finder->rules, struct tw_flow_rule, i);
        if (rule->kind == TW_RULE_MESSAGE) {
            add_match(finder, mark_here(finder), rule, (struct text){text->str, text->len});
        }
    }
}

struct notes {
    struct text name;
    struct tw_value value; /* the first; null if there is none */
};

/* What was added to a zone is a map among its end's arguments. The texts are joined in `finder->text`. */
static struct notes read_notes(struct finder *finder, const char *name)
{
    struct notes notes = {.name = {name, strlen(name)}};
    GString *texts = g_string_truncate(finder->text, 0);
    struct tw_value_reader in = tw_values(finder->record.args, finder->record.args_size);
    struct tw_value key = {0}, value;
    while (key.type != TW_VALUE_MAP && tw_value_next(&in, &key)) {
    }
    while (tw_value_next(&in, &key) && key.type == TW_VALUE_STRING && tw_value_next(&in, &value)) {
        uint64_t more = value.type == TW_VALUE_ARRAY ? value.u : 0;
        if (more > 0 && tw_value_next(&in, &value)) {
            for (struct tw_value other; --more > 0 && tw_value_next(&in, &other);) {
            }
        }
        if (key.size == 5 && memcmp(key.data, "value", 5) == 0) {
            notes.value = value;
        } else if (value.type == TW_VALUE_STRING && key.size == 4 && memcmp(key.data, "name", 4) == 0) {
            notes.name = (struct text){value.data, value.size};
        } else if (value.type == TW_VALUE_STRING && key.size >= 4 && memcmp(key.data, "text", 4) == 0) {
            g_string_append(texts, texts->len > 0 ? "\n" : "");
            g_string_append_len(texts, value.data, (gssize)value.size);
        }
    }
    return notes;
}

static bool is_in_range(const struct finder *finder)
{
    return finder->record.time >= finder->scope->range.from &&
           finder->record.time < finder->scope->range.until;
}

static void read_zone(void *context, const struct tw_span *span)
{
    struct finder *finder = context;
    if ((finder->record.args_size == 0 && !finder->reads_names) || finder->record.kind != TW_EVENT_ZONE_END ||
        (finder->kinds & 1u << TW_EVENT_ZONE_END) == 0 || !is_in_range(finder)) {
        return;
    }
    const char *name = name_of(finder, span->opened->label);
    struct notes notes = read_notes(finder, name);
    struct tw_flow_mark mark = mark_in(finder, span->opened, span->depth);
    mark.start_ns = mark.zone_start_ns;
    for (guint i = 0; i < finder->rules->len; i++) {
        const struct tw_flow_rule *rule = &g_array_index(finder->rules, struct tw_flow_rule, i);
        if (rule->kind == TW_RULE_ZONE) {
            add_match(finder, mark, rule, notes.name);
        } else if (rule->kind == TW_RULE_TEXT && finder->text->len > 0) {
            add_match(finder, mark, rule, (struct text){finder->text->str, finder->text->len});
        } else if (rule->kind == TW_RULE_VALUE && notes.value.type != TW_VALUE_NULL &&
                   g_regex_match(rule->pattern, name, 0, NULL)) {
            add_value(finder, mark, rule->name, notes.value);
        }
    }
}

/* ---- Blocks ---- */

static void read_block(struct finder *finder, const struct tw_ref *ref)
{
    const struct tw_scope *scope = finder->scope;
    struct tw_block block;
    const struct tw_chunk *chunk = tw_load_block(scope->loader, scope->stream, ref, &block);
    if (chunk == NULL) {
        return;
    }
    bool is_sound = tw_stack_load(&finder->stack, block.open_spans);
    while (is_sound && tw_block_next(&block, &finder->record)) {
        uint32_t kind = finder->record.kind;
        if (kind != TW_EVENT_FLOW && kind != TW_EVENT_MESSAGE) {
            tw_stack_step(&finder->stack, &finder->record, read_zone, finder);
        } else if ((finder->kinds >> kind & 1) && is_in_range(finder)) {
            (kind == TW_EVENT_FLOW ? read_flow_event : read_message)(finder);
        }
    }
    if (!is_sound || tw_block_failed(&block)) {
        tw_report_bad_block(scope->loader, scope->stream, ref);
    }
    tw_shared_release(chunk);
}

static void offer(const struct finder *finder, const struct tw_scope *scope, const struct tw_ref *ref)
{
    const struct tw_bounds *bounds = &ref->bounds;
    if ((bounds->kinds & finder->kinds) != 0 && tw_range_meets(&scope->range, bounds)) {
        tw_merge_offer(finder->merge, key_of(tw_clock_ns(scope->run, bounds->first), bounds->first_serial),
                       scope, ref);
    }
}

static void load(void *context, struct tw_merge *merge, const struct tw_scope *scope,
                 const struct tw_ref *ref)
{
    (void)merge;
    struct finder *finder = context;
    finder->scope = scope;
    if (ref->level == 0) {
        read_block(finder, ref);
    } else {
        struct tw_node node = tw_load_node(scope->loader, scope->stream, ref);
        for (guint i = 0; i < node.children->len; i++) {
            offer(finder, scope, &g_array_index(node.children, struct tw_ref, i));
        }
        tw_node_clear(&node);
    }
}

bool tw_find_flow_marks(const struct tw_query *query, const GArray *rules, tw_found_visitor *visit,
                        void *context, struct tw_error *err)
{
    g_autoptr(GString) text = g_string_new(NULL);
    struct finder finder = {.rules = rules, .kinds = 1u << TW_EVENT_FLOW, .text = text};
    for (guint i = 0; i < rules->len; i++) {
        enum tw_rule_kind kind = g_array_index(rules, struct tw_flow_rule, i).kind;
        finder.kinds |= 1u << (kind == TW_RULE_MESSAGE ? TW_EVENT_MESSAGE : TW_EVENT_ZONE_END);
        finder.reads_names |= kind == TW_RULE_ZONE;
    }
    finder.merge = tw_merge_new(query, load, &finder);

    uint32_t track_count = query->snapshot->catalog.tracks.count;
    g_autofree struct tw_scope *scopes = g_new(struct tw_scope, track_count);
    for (uint32_t i = 0; i < track_count; i++) {
        const struct tw_ref *ref;
        bool exists = tw_scope_of_track(query, i + 1, &scopes[i]);
        for (uint32_t root = 0; exists && (ref = tw_view_ref(scopes[i].view, root)) != NULL; root++) {
            offer(&finder, &scopes[i], ref);
        }
    }
    for (const void *found; (found = tw_merge_next(finder.merge)) != NULL && visit(context, found);) {
    }
    tw_merge_free(finder.merge);
    tw_stack_clear(&finder.stack);
    return tw_query_goes_on(query, err);
}
