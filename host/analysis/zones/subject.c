#include "analysis/zones/subject.h"

#include "analysis/kernel/sheet.h"
#include "analysis/report.h"
#include "analysis/zones/flows.h"
#include "analysis/zones/nearest.h"

#define MAX_NAMED 6 /* of the subjects that an ambiguous text fits */

const char *tw_subject_kind_name(enum tw_subject_kind kind)
{
    static const char *const names[TW_SUBJECT_KIND_COUNT] = {"zone", "interrupt", "frame", "job", "flow"};
    return names[kind];
}

void tw_subject_free(struct tw_subject *subject)
{
    if (subject != NULL) {
        g_free(subject->name);
        g_free(subject->selector);
        g_array_unref(subject->ids);
        g_clear_pointer(&subject->runs, g_array_unref);
        g_free(subject);
    }
}

bool tw_ids_include(const GArray *ids, tw_id id)
{
    for (guint i = ids->len; i-- > 0;) { /* the newest is the likeliest */
        if (g_array_index(ids, tw_id, i) == id) {
            return true;
        }
    }
    return false;
}

bool tw_subject_has(const struct tw_subject *subject, tw_id id)
{
    return tw_ids_include(subject->ids, id);
}

bool tw_subject_is_in(const struct tw_subject *subject, tw_id run)
{
    return subject->runs == NULL || tw_ids_include(subject->runs, run);
}

json_t *tw_report_subject(const struct tw_subject *subject)
{
    json_t *out = json_object();
    tw_row_text(out, "kind", tw_subject_kind_name(subject->kind));
    tw_row_text(out, "name", subject->name);
    tw_row_text(out, "selector", subject->selector);
    tw_row_text(out, "file", subject->file);
    tw_row_count(out, "line", subject->line);
    return out;
}

/* ---- Ways to write one ---- */

enum {
    WITH_KIND = 1,
    WITH_PLACE = 2,
    WITH_SOURCE = 4,
    IN_FULL = 7,
};

static char *spell(const struct tw_subject *subject, unsigned form)
{
    GString *out = g_string_new(NULL);
    if (form & WITH_KIND) {
        g_string_printf(out, "%s:", tw_subject_kind_name(subject->kind));
    }
    g_string_append(out, subject->name);
    if ((form & WITH_PLACE) && subject->file[0] != '\0') {
        g_autofree char *file = g_path_get_basename(subject->file);
        g_string_append_printf(out, "@%s:%u", file, subject->line);
    }
    if (form & WITH_SOURCE) {
        g_string_append_printf(out, "@%u", subject->source);
    }
    return g_string_free(out, FALSE);
}

/* Each gets the shortest form that fits no other. */
static void add_selectors(GPtrArray *all)
{
    for (unsigned form = 0; form <= IN_FULL; form++) {
        g_autoptr(GHashTable) owners = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        for (guint i = 0; i < all->len; i++) {
            char *text = spell(all->pdata[i], form);
            g_hash_table_insert(owners, text, g_hash_table_contains(owners, text) ? NULL : all->pdata[i]);
        }
        GHashTableIter at;
        void *text, *owner;
        for (g_hash_table_iter_init(&at, owners); g_hash_table_iter_next(&at, &text, &owner);) {
            struct tw_subject *subject = owner;
            bool is_spelt_so = subject != NULL && (!(form & WITH_PLACE) || subject->file[0] != '\0');
            if (subject != NULL && subject->selector == NULL && (is_spelt_so || form == IN_FULL)) {
                subject->selector = g_strdup(text);
            }
        }
    }
}

/* ---- Listing them ---- */

struct listing {
    GPtrArray *all;
    GHashTable *by_spelling;
    uint32_t *sources; /* by run */
};

static uint32_t number_source(GHashTable *seen, const char *name)
{
    if (!g_hash_table_contains(seen, name)) {
        g_hash_table_insert(seen, (char *)name, GUINT_TO_POINTER(g_hash_table_size(seen) + 1));
    }
    return GPOINTER_TO_UINT(g_hash_table_lookup(seen, name));
}

static uint32_t *number_sources(const struct tw_snapshot *snapshot, uint32_t run_count)
{
    uint32_t *sources = g_new0(uint32_t, run_count + 1);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    json_auto_t *given = tw_report_document(snapshot, TW_SOURCES_DOCUMENT);
    for (size_t i = 0; json_is_string(json_array_get(given, i)); i++) {
        number_source(seen, json_string_value(json_array_get(given, i)));
    }
    struct tw_run_info info;
    for (tw_id run = 1; run <= run_count; run++) {
        if (tw_query_run(snapshot, run, &info)) {
            sources[run] = number_source(seen, info.run.source);
        }
    }
    return sources;
}

static struct tw_subject *list(struct listing *listing, enum tw_subject_kind kind, const struct tw_site *site,
                               const struct tw_track *track, tw_id id)
{
    struct tw_subject *subject = g_new(struct tw_subject, 1);
    *subject = (struct tw_subject){
        .kind = kind,
        .name = g_utf8_make_valid(site->name[0] != '\0' ? site->name : track->name, -1),
        .file = site->file,
        .line = site->file[0] != '\0' ? site->line : 0,
        .source = listing->sources[track->run],
        .ids = g_array_new(FALSE, FALSE, sizeof(tw_id)),
    };
    char *spelling = spell(subject, IN_FULL);
    struct tw_subject *known = g_hash_table_lookup(listing->by_spelling, spelling);
    if (known != NULL) {
        tw_subject_free(subject);
    } else {
        g_ptr_array_add(listing->all, known = subject);
    }
    g_hash_table_insert(listing->by_spelling, spelling, known);
    g_array_append_val(known->ids, id);
    return known;
}

static void free_subject(void *subject)
{
    tw_subject_free(subject);
}

GPtrArray *tw_subject_list(const struct tw_snapshot *snapshot)
{
    static const struct tw_site no_site = {.name = "", .file = ""};
    struct tw_overview overview;
    tw_query_overview(snapshot, &overview);
    g_autoptr(GHashTable) by_spelling = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    uint32_t *sources = number_sources(snapshot, overview.run_count);
    struct listing listing = {g_ptr_array_new_with_free_func(free_subject), by_spelling, sources};

    g_autofree struct tw_stats_row *rows = NULL;
    size_t count = 0;
    struct tw_track_info info;
    bool ok = tw_query_stats(&(struct tw_query){snapshot, INT64_MIN, INT64_MAX, NULL}, false, &rows, &count,
                             &(struct tw_error){0});
    for (size_t i = 0; ok && i < count; i++) {
        const struct tw_site *site = tw_query_site(snapshot, rows[i].site);
        if (!tw_query_track(snapshot, rows[i].slowest_track, &info)) { /* none is complete */
            info.track = (struct tw_track){.run = MIN(1, overview.run_count), .name = ""};
        }
        list(&listing, (enum tw_subject_kind)rows[i].kind, site != NULL ? site : &no_site, &info.track,
             rows[i].site)
            ->count += rows[i].count;
    }
    g_autoptr(GHashTable) threads =
        g_hash_table_new(NULL, NULL); /* in Tracy, one may have two state tracks */
    for (tw_id id = 1; id <= overview.track_count; id++) {
        if (tw_query_track(snapshot, id, &info) && info.track.role == TW_AS_THREAD_STATE &&
            g_hash_table_add(threads, GUINT_TO_POINTER(info.track.parent))) {
            tw_id thread = info.track.parent;
            if (tw_query_track(snapshot, thread, &info) && info.track.role != TW_AS_IDLE) {
                list(&listing, TW_SUBJECT_JOB, &no_site, &info.track, thread);
            }
        }
    }
    g_free(sources);
    add_selectors(listing.all);
    return listing.all;
}

/* ---- Choosing one ---- */

typedef int comparison(const char *a, const char *b);

static int compare_folded(const char *a, const char *b)
{
    g_autofree char *first = g_utf8_casefold(a, -1);
    g_autofree char *second = g_utf8_casefold(b, -1);
    return strcmp(first, second);
}

static void find_fitting(const GPtrArray *all, const char *text, comparison *compare, GPtrArray *fitting)
{
    for (guint i = 0; i < all->len; i++) {
        for (unsigned form = 0; form <= IN_FULL; form++) {
            g_autofree char *spelling = spell(all->pdata[i], form);
            if (compare(spelling, text) == 0) {
                g_ptr_array_add(fitting, all->pdata[i]);
                break;
            }
        }
    }
}

static void refuse_unknown(const GPtrArray *all, const char *text, struct tw_error *err)
{
    const char **names = g_new(const char *, all->len);
    bool has_kind = false;
    for (enum tw_subject_kind kind = 0; kind < TW_SUBJECT_KIND_COUNT; kind++) {
        size_t length = strlen(tw_subject_kind_name(kind));
        has_kind |= g_ascii_strncasecmp(text, tw_subject_kind_name(kind), length) == 0 && text[length] == ':';
    }
    for (guint i = 0; i < all->len; i++) {
        names[i] = ((const struct tw_subject *)all->pdata[i])->selector;
    }
    g_autofree char *nearest = tw_nearest_names(has_kind ? strchr(text, ':') + 1 : text, names, all->len);
    g_free((void *)names);
    tw_fail(err, TW_ERR_USAGE,
            "%s: the trace has no such zone, interrupt, frame set, flow or thread with jobs%s", text,
            nearest);
}

static void refuse_ambiguous(const GPtrArray *fitting, const char *text, bool is_one_kind,
                             struct tw_error *err)
{
    g_autoptr(GString) choices = g_string_new(NULL);
    for (guint i = 0; i < MIN(fitting->len, MAX_NAMED); i++) {
        g_string_append_printf(choices, "%s%s", i > 0 ? ", " : "",
                               ((const struct tw_subject *)fitting->pdata[i])->selector);
    }
    g_string_append(choices, fitting->len > MAX_NAMED ? ", ..." : "");
    if (is_one_kind) {
        g_string_append_printf(choices, ", or %s@* for all of them", text);
    }
    tw_fail(err, TW_ERR_USAGE, "%s fits %u things; write one of %s", text, fitting->len, choices->str);
}

/* The N of a text that ends in @N, or else 0. */
static uint32_t source_in(const char *text)
{
    const char *at = strrchr(text, '@');
    guint64 source = 0;
    return at != NULL && g_ascii_string_to_unsigned(at + 1, 10, 1, UINT32_MAX, &source, NULL)
               ? (uint32_t)source
               : 0;
}

static GArray *runs_of(const struct tw_snapshot *snapshot, uint32_t source)
{
    struct tw_overview overview;
    tw_query_overview(snapshot, &overview);
    g_autofree uint32_t *sources = number_sources(snapshot, overview.run_count);
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(tw_id));
    for (tw_id run = 1; run <= overview.run_count; run++) {
        g_array_append_vals(runs, &run, sources[run] == source);
    }
    return runs;
}

/* A site is listed under the source of its slowest span, though others may have it too. */
static void find_sharing(const GPtrArray *all, const char *text, GPtrArray *fitting)
{
    g_autofree char *stem = g_strndup(text, (gsize)(strrchr(text, '@') - text));
    find_fitting(all, stem, strcmp, fitting);
    if (fitting->len == 0) {
        find_fitting(all, stem, compare_folded, fitting);
    }
    for (guint i = fitting->len; i-- > 0;) {
        if (((const struct tw_subject *)fitting->pdata[i])->kind >= TW_SUBJECT_JOB) {
            g_ptr_array_remove_index(fitting, i);
        }
    }
}

struct tw_subject *tw_subject_choose(const struct tw_snapshot *snapshot, const char *text,
                                     struct tw_error *err)
{
    g_autoptr(GPtrArray) all = tw_subject_list(snapshot);
    g_autoptr(GPtrArray) fitting = g_ptr_array_new();
    bool takes_all = g_str_has_suffix(text, "@*");
    g_autofree char *name = g_utf8_make_valid(text, (gssize)strlen(text) - (takes_all ? 2 : 0));
    find_fitting(all, name, strcmp, fitting);
    if (fitting->len == 0) {
        if (!tw_subject_add_flows(&(struct tw_query){snapshot, INT64_MIN, INT64_MAX, NULL}, UINT64_MAX, all,
                                  err)) {
            return NULL;
        }
        find_fitting(all, name, strcmp, fitting);
    }
    if (fitting->len == 0) {
        find_fitting(all, name, compare_folded, fitting);
    }
    uint32_t source = source_in(name);
    g_autoptr(GArray) runs = source != 0 ? runs_of(snapshot, source) : NULL;
    bool has_source = runs != NULL && runs->len > 0;
    if (fitting->len == 0 && has_source) {
        find_sharing(all, name, fitting);
    }
    if (fitting->len == 0) {
        refuse_unknown(all, name, err);
        return NULL;
    }
    struct tw_subject *chosen = fitting->pdata[0];
    bool is_one_kind = true;
    for (guint i = 1; i < fitting->len; i++) {
        const struct tw_subject *other = fitting->pdata[i];
        is_one_kind &= other->kind == chosen->kind;
        g_array_append_vals(chosen->ids, other->ids->data, other->ids->len);
    }
    if (fitting->len > 1 && !(takes_all && is_one_kind)) {
        refuse_ambiguous(fitting, name, is_one_kind, err);
        return NULL;
    }
    if (fitting->len > 1) {
        g_free(chosen->selector);
        chosen->selector = g_strconcat(name, "@*", NULL);
        chosen->file = "";
        chosen->line = 0;
    }
    struct tw_overview overview;
    tw_query_overview(snapshot, &overview);
    bool names_source = has_source && source_in(chosen->name) != source;
    if (names_source && chosen->kind < TW_SUBJECT_JOB && runs->len < overview.run_count) {
        chosen->runs = g_steal_pointer(&runs);
        g_free(chosen->selector);
        chosen->selector = g_utf8_make_valid(text, -1);
    }
    guint index = 0;
    g_ptr_array_find(all, chosen, &index);
    return g_ptr_array_steal_index_fast(all, index);
}
