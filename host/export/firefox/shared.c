#include "export/firefox/shared.h"

#include "export/args.h"
#include "export/firefox/list.h"
#include "export/json_text.h"

#define MAX_STACKS 1000000u

struct tw_profile_tables {
    struct tw_export *export;
    GHashTable *strings, *sources, *functions, *frames, *stacks; /* each gives an index plus one */
    uint32_t *site_frames;                                       /* likewise, for whole calls, by site */
    struct tw_list texts, file_names;
    struct tw_list function_names, function_sources, function_lines;
    struct tw_list frame_functions, frame_categories, frame_lines;
    struct tw_list stack_frames, stack_offsets;
};

static guint hash_pair(const void *key)
{
    return (guint)(GPOINTER_TO_SIZE(key) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static void *pair(uint32_t high, uint32_t low)
{
    _Static_assert(sizeof(void *) == sizeof(uint64_t), "a key holds two indexes");
    return GSIZE_TO_POINTER((uint64_t)high << 32 | low);
}

/* True if the key is new, and has been given the next index. */
static bool number(GHashTable *table, void *key, uint32_t *index)
{
    *index = GPOINTER_TO_UINT(g_hash_table_lookup(table, key)) - 1;
    if (*index != UINT32_MAX) {
        return false;
    }
    *index = g_hash_table_size(table);
    return g_hash_table_insert(table, key, GUINT_TO_POINTER(*index + 1));
}

struct tw_profile_tables *tw_profile_tables_new(struct tw_export *export)
{
    struct tw_profile_tables *self = g_new(struct tw_profile_tables, 1);
    *self = (struct tw_profile_tables){
        .export = export,
        .strings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .sources = g_hash_table_new(hash_pair, NULL),
        .functions = g_hash_table_new(hash_pair, NULL),
        .frames = g_hash_table_new(hash_pair, NULL),
        .stacks = g_hash_table_new(hash_pair, NULL),
        .site_frames = g_new0(uint32_t, export->overview.site_count + 1),
    };
    return self;
}

uint32_t tw_profile_string(struct tw_profile_tables *tables, const char *text, enum tw_flaw flaw)
{
    g_autofree char *marked = flaw != TW_FLAW_NONE ? g_strconcat(text, TW_INCOMPLETE_SUFFIX, NULL) : NULL;
    text = marked != NULL ? marked : text;
    uint32_t index = GPOINTER_TO_UINT(g_hash_table_lookup(tables->strings, text)) - 1;
    if (index == UINT32_MAX) {
        number(tables->strings, g_strdup(text), &index);
        tw_export_json_name(tw_list_next(tables->export, &tables->texts), text, TW_FLAW_NONE);
    }
    return index;
}

static void add(struct tw_profile_tables *self, struct tw_list *list, bool is_known, uint32_t value)
{
    GString *text = tw_list_next(self->export, list);
    if (is_known) {
        tw_json_uint(text, value);
    } else {
        TW_JSON_LITERAL(text, "null");
    }
}

/* Sites of one name and file are lines of one function, as those of PC samples are. */
static uint32_t frame_of(struct tw_profile_tables *self, tw_id site, const char *name, enum tw_flaw flaw,
                         unsigned category)
{
    const char *file = tw_export_site_file(self->export, site);
    uint32_t line = tw_export_site_line(self->export, site);
    uint32_t source = UINT32_MAX;
    if (*file != '\0') {
        uint32_t text = tw_profile_string(self, file, TW_FLAW_NONE);
        if (number(self->sources, pair(0, text), &source)) {
            add(self, &self->file_names, true, text);
        }
    }
    uint32_t text = tw_profile_string(self, name, flaw);
    uint32_t function;
    if (number(self->functions, pair(source, text), &function)) {
        add(self, &self->function_names, true, text);
        add(self, &self->function_sources, *file != '\0', source);
        add(self, &self->function_lines, line != 0, line);
    }
    uint32_t frame;
    if (number(self->frames, pair(function, line), &frame)) {
        add(self, &self->frame_functions, true, function);
        add(self, &self->frame_categories, true, category);
        add(self, &self->frame_lines, line != 0, line);
    }
    return frame;
}

uint32_t tw_profile_stack(struct tw_profile_tables *tables, uint32_t caller, tw_id site, const char *name,
                          enum tw_flaw flaw, unsigned category)
{
    uint32_t unkept = 0;
    bool is_kept = flaw == TW_FLAW_NONE && site != 0 && site <= tables->export->overview.site_count;
    uint32_t *frame = is_kept ? &tables->site_frames[site] : &unkept;
    if (*frame == 0) {
        *frame = frame_of(tables, site, name, flaw, category) + 1;
    }
    void *key = pair(caller, *frame - 1);
    if (tables->stack_frames.count >= MAX_STACKS && caller != TW_NO_STACK &&
        !g_hash_table_contains(tables->stacks, key)) {
        tables->export->losses[TW_LOSS_MANY_STACKS]++;
        return caller;
    }
    uint32_t stack;
    if (number(tables->stacks, key, &stack)) {
        add(tables, &tables->stack_frames, true, *frame - 1);
        add(tables, &tables->stack_offsets, true, caller != TW_NO_STACK ? stack - caller : 0);
    }
    return stack;
}

struct column {
    const char *key;
    struct tw_list *list;
    const char *every; /* the value of each row, if there is no list */
};

/* The first column has a list, unless the table is empty; the last has no key. */
static void write_table(struct tw_export *export, const char *key, const struct column *columns)
{
    uint64_t length = columns->list != NULL ? columns->list->count : 0;
    g_string_append_printf(export->out, ",\"%s\":{\"length\":%" G_GUINT64_FORMAT, key, length);
    for (; columns->key != NULL; columns++) {
        struct tw_list same = {0};
        for (uint64_t i = 0; columns->list == NULL && i < length; i++) {
            g_string_append(tw_list_next(export, &same), columns->every);
        }
        tw_list_write(export, columns->list != NULL ? columns->list : &same, columns->key, NULL);
    }
    TW_JSON_LITERAL(export->out, "}");
}

#define TABLE(key, ...) write_table(export, key, (const struct column[]){__VA_ARGS__, {0}})
/* clang-format off */
#define LIST(key, name) {key, &tables->name, NULL}
#define ALL(key, value) {key, NULL, value}
#define NO(key) {key, NULL, "null"}
/* clang-format on */

void tw_profile_tables_finish(struct tw_profile_tables *tables)
{
    struct tw_export *export = tables->export;
    TW_JSON_LITERAL(export->out,
                    ",\"shared\":{\"resourceTable\":{\"length\":0,\"name\":[],\"host\":[],\"type\":[]}");
    tw_list_write(export, &tables->texts, "stringArray", NULL);
    TABLE("stackTable", LIST("frame", stack_frames), LIST("prefixOffset", stack_offsets));
    TABLE("frameTable", LIST("func", frame_functions), LIST("category", frame_categories),
          LIST("line", frame_lines), ALL("subcategory", "0"), NO("column"), ALL("address", "-1"),
          ALL("lib", "-1"), ALL("inlineDepth", "0"), NO("nativeSymbol"), NO("innerWindowID"),
          NO("originalLocation"));
    TABLE("funcTable", LIST("name", function_names), LIST("source", function_sources),
          LIST("lineNumber", function_lines), NO("columnNumber"), ALL("isJS", "false"),
          ALL("relevantForJS", "false"), ALL("resource", "-1"), NO("originalLocation"));
    TABLE("sources", LIST("filename", file_names), NO("id"), ALL("startLine", "1"), ALL("startColumn", "1"),
          NO("sourceMapURL"), NO("content"));
    TABLE("nativeSymbols", NO("libIndex"), NO("address"), NO("name"), NO("functionSize"));
    TABLE("sourceLocationTable", NO("source"), NO("line"), NO("column"));
    TW_JSON_LITERAL(export->out, "}");

    g_free(tables->site_frames);
    g_hash_table_unref(tables->stacks);
    g_hash_table_unref(tables->frames);
    g_hash_table_unref(tables->functions);
    g_hash_table_unref(tables->sources);
    g_hash_table_unref(tables->strings);
    g_free(tables);
}
