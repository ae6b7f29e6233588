#include "decode/defmt/statement.h"

#include <string.h>

#include "model/value.h"

/* Within what model/text.c prints. */
#define MAX_PIECES 48
#define MAX_WIDTH 256
#define MAX_FORMAT_SIZE 65536

#define TASK_PREFIX "TASK:"

/* These match format strings, in which an argument's text cannot be mistaken for the message's own. */
#define COUNT "\\{(?:=[ui]\\w+)?\\}"
#define THINGS "(?:(?:log|defmt|trace) )?(?:messages?|logs?)(?:\\(s\\))?"
#define LOST "(?:dropped|lost)"
static const char call_pattern[] =
    "^(?:D\\{=usize\\}|[^{]*\\bp=\\{(?:=u8)?\\})[^{]*? "
    "(?|Entering ([^{]+?)\\((?:[^({]*\\{.*)?(\\))|Exiting ([^{]+?)(?: = \\{.*)?)$";
static const char drops_pattern[] = "^[^\\w{]*(?:" COUNT " " THINGS " (?:were )?" LOST "|" LOST ":? " COUNT
                                    " " THINGS "|" THINGS " " LOST "[:= ]+" COUNT ")[^\\w{]*$";

static struct tw_defmt_function *function_named(struct tw_defmt_statements *all, const char *name)
{
    struct tw_defmt_function *function = g_hash_table_lookup(all->functions, name);
    if (function == NULL) {
        function = g_new0(struct tw_defmt_function, 1);
        function->name = g_strdup(name);
        if (g_str_has_prefix(name, TASK_PREFIX)) {
            function->task = function->name + strlen(TASK_PREFIX);
            function->task += strspn(function->task, " ");
        }
        g_hash_table_insert(all->functions, function->name, function);
    }
    return function;
}

static bool needs_text(const struct tw_defmt_entry *entry)
{
    return entry->format->piece_count > MAX_PIECES || entry->text->len > MAX_FORMAT_SIZE ||
           strlen(entry->text->str) < entry->text->len;
}

static void find_meaning(struct tw_defmt_statements *all, struct tw_defmt_statement *statement, GRegex *calls,
                         GRegex *drops)
{
    const char *text = statement->entry->text->str;
    g_autoptr(GMatchInfo) match = NULL;
    if (g_regex_match(calls, text, 0, &match)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        statement->meaning = g_match_info_get_match_count(match) > 2 ? TW_DEFMT_ENTER : TW_DEFMT_EXIT;
        statement->function = function_named(all, name);
        statement->has_depth = g_str_has_prefix(text, "D{");
        all->has_priorities |= !statement->has_depth;
    } else if (g_regex_match(drops, text, 0, NULL)) {
        statement->meaning = TW_DEFMT_DROPS;
        all->reports_drops = true;
    }
}

void tw_defmt_statements_init(struct tw_defmt_statements *all, const struct tw_defmt_table *table)
{
    *all = (struct tw_defmt_statements){
        .by_index = g_new0(struct tw_defmt_statement, TW_DEFMT_INDEX_COUNT),
        .functions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .scratch = g_string_new(NULL),
    };
    g_autoptr(GRegex) calls = g_regex_new(call_pattern, G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GRegex) drops = g_regex_new(drops_pattern, G_REGEX_CASELESS, 0, NULL);
    for (size_t i = 0; i < TW_DEFMT_INDEX_COUNT; i++) {
        const struct tw_defmt_entry *entry = table->entries[i];
        if (entry != NULL && entry->is_statement && entry->format != NULL) {
            all->by_index[i] = (struct tw_defmt_statement){.entry = entry, .is_text = needs_text(entry)};
            if (!all->by_index[i].is_text && entry->format->arg_count > 0) {
                find_meaning(all, &all->by_index[i], calls, drops);
            }
        }
    }
}

void tw_defmt_statements_clear(struct tw_defmt_statements *all)
{
    g_free(all->by_index);
    g_hash_table_unref(all->functions);
    g_string_free(all->scratch, TRUE);
}

/* ---- Values ---- */

/* Look through the nested formats that are one parameter and nothing else, as that of a number under {}. */
static struct tw_defmt_use innermost(const struct tw_defmt_frame *frame, struct tw_defmt_use use)
{
    while (use.piece->arg.type == TW_DEFMT_NESTED && use.node->format->piece_count == 1 &&
           use.node->format->pieces[0].text->len == 0) {
        use = tw_defmt_use(frame, use.node->format->pieces, use.node->args, tw_defmt_hint_of(&use));
    }
    return use;
}

uint64_t tw_defmt_first_number(const struct tw_defmt_frame *frame)
{
    const struct tw_defmt_piece *piece = frame->table->entries[frame->index]->format->pieces;
    const struct tw_defmt_use use = innermost(frame, tw_defmt_use(frame, piece, frame->args, NULL));
    return use.piece->arg.type <= TW_DEFMT_SIGNED ? (uint64_t)use.node->number : 0;
}

/* Whether the piece is an integer with a hint that a printf conversion can follow. */
static bool has_conversion(const struct tw_defmt_piece *piece)
{
    const struct tw_defmt_hint *hint = &piece->hint;
    bool is_unsigned = piece->arg.type == TW_DEFMT_BITS
                           ? piece->arg.high - piece->arg.low <= 64
                           : piece->arg.type == TW_DEFMT_UNSIGNED && piece->arg.size <= 8;
    bool is_signed = piece->arg.type == TW_DEFMT_SIGNED && piece->arg.size <= 8;
    return hint->style == TW_DEFMT_RADIX && hint->width <= MAX_WIDTH &&
           (is_unsigned ? hint->radix != 2 : is_signed && hint->radix == 10);
}

/* False unless the value is a number or a bool that the trace can hold. With `is_literal`, a hint must not
 * change how it reads. */
static bool find_typed(const struct tw_defmt_use *use, bool is_literal, struct tw_value *value)
{
    const struct tw_defmt_hint *hint = is_literal ? tw_defmt_hint_of(use) : NULL;
    bool is_plain = hint == NULL || hint->style == TW_DEFMT_DEBUG;
    const struct tw_defmt_arg *arg = &use->piece->arg;
    tw_u128 number = arg->type == TW_DEFMT_BITS ? tw_defmt_number_of(use) : use->node->number;
    value->u = (uint64_t)number;
    switch (arg->type) {
    case TW_DEFMT_UNSIGNED:
    case TW_DEFMT_BITS:
        value->type = TW_VALUE_UINT;
        return is_plain && number == value->u;
    case TW_DEFMT_SIGNED:
        value->type = TW_VALUE_INT;
        return is_plain && number == (tw_u128)value->i;
    case TW_DEFMT_BOOL:
        value->type = TW_VALUE_BOOL;
        return true;
    case TW_DEFMT_REAL:
        value->type = arg->size == 4 ? TW_VALUE_FLOAT : TW_VALUE_DOUBLE;
        value->f = tw_defmt_real((uint64_t)number, arg->size);
        return true;
    default:
        return false;
    }
}

static void pack_scratch(struct tw_defmt_statements *all, size_t start, GByteArray *out)
{
    GString *text = all->scratch;
    tw_value_append(out,
                    (struct tw_value){TW_VALUE_STRING, .data = text->str + start, .size = text->len - start});
}

static void pack_pieces(struct tw_defmt_statements *all, const struct tw_defmt_frame *frame, bool is_message,
                        GByteArray *out)
{
    const struct tw_defmt_template *format = all->by_index[frame->index].entry->format;
    all->scratch->len = 0; /* it grows from value to value, so that its limit is the whole message's */
    for (uint32_t i = is_message ? 0 : 1; i < format->piece_count && format->pieces[i].position >= 0; i++) {
        const struct tw_defmt_piece *piece = &format->pieces[i];
        const struct tw_defmt_use use = innermost(frame, tw_defmt_use(frame, piece, frame->args, NULL));
        struct tw_value value;
        if (find_typed(&use, !is_message || !has_conversion(piece), &value) &&
            (!is_message || use.piece->arg.type != TW_DEFMT_REAL)) {
            tw_value_append(out, value);
        } else {
            size_t start = all->scratch->len;
            if (start < TW_DEFMT_MAX_TEXT_SIZE) {
                tw_defmt_render_use(all->scratch, frame, &use);
            }
            pack_scratch(all, start, out);
        }
    }
}

static void pack_text(struct tw_defmt_statements *all, const struct tw_defmt_frame *frame,
                      const struct tw_defmt_entry *entry, uint32_t args, GByteArray *out)
{
    tw_defmt_render(g_string_truncate(all->scratch, 0), frame, entry->format, args);
    pack_scratch(all, 0, out);
}

void tw_defmt_pack_message(struct tw_defmt_statements *all, const struct tw_defmt_frame *frame,
                           GByteArray *out)
{
    const struct tw_defmt_statement *statement = &all->by_index[frame->index];
    if (all->keeps_timestamps) {
        pack_text(all, frame, frame->table->timestamp, frame->timestamp_args, out);
    }
    if (statement->is_text) {
        pack_text(all, frame, statement->entry, frame->args, out);
    } else {
        pack_pieces(all, frame, true, out);
    }
}

void tw_defmt_pack_zone(struct tw_defmt_statements *all, const struct tw_defmt_frame *frame, GByteArray *out)
{
    pack_pieces(all, frame, false, out);
}

/* ---- Sites ---- */

static void append_conversion(GString *out, const struct tw_defmt_piece *piece)
{
    const struct tw_defmt_hint *hint = &piece->hint;
    if (!has_conversion(piece)) {
        g_string_append(out, "%s");
        return;
    }
    int width = hint->width - (hint->has_prefix ? 2 : 0); /* printf's # leaves out the prefix of a zero */
    g_string_append(out, !hint->has_prefix ? "%" : hint->radix == 16 ? "0x%" : "0o%");
    if (width > 0) {
        g_string_append_printf(out, "0%d", width);
    }
    g_string_append(out, piece->arg.type == TW_DEFMT_SIGNED ? "lld"
                         : hint->radix == 10                ? "llu"
                         : hint->radix == 8                 ? "llo"
                         : hint->is_upper                   ? "llX"
                                                            : "llx");
}

static GString *printf_format(const struct tw_defmt_statements *all,
                              const struct tw_defmt_statement *statement)
{
    const struct tw_defmt_template *format = statement->entry->format;
    GString *out = g_string_new(all->keeps_timestamps ? "%.0s" : "");
    if (statement->is_text) {
        return g_string_append(out, "%s");
    }
    for (uint32_t i = 0; i < format->piece_count; i++) {
        for (const char *at = format->pieces[i].text->str; *at != '\0'; at++) {
            g_string_append_len(out, *at == '%' ? "%%" : at, *at == '%' ? 2 : 1);
        }
        if (format->pieces[i].position >= 0) {
            append_conversion(out, &format->pieces[i]);
        }
    }
    return out;
}

/* From the text before an argument, as in "pid(error = " and ", gain = ". */
static char *argument_name(const char *text)
{
    const char *bracket = strrchr(text, '(');
    text = bracket != NULL ? bracket + 1 : text + strspn(text, ", ");
    return g_strchomp(g_strndup(text, strcspn(text, "=")));
}

void tw_defmt_define_sites(const struct tw_defmt_statements *all, struct tw_defmt_statement *statement,
                           struct tw_sink *sink)
{
    const struct tw_defmt_entry *entry = statement->entry;
    g_autoptr(GString) format = printf_format(all, statement);
    struct tw_site site = {
        .name = format->str,
        .file = entry->file != NULL ? entry->file : "",
        .line = entry->line,
        .level = entry->level,
        .arg_count = all->keeps_timestamps,
        .arg_names = (const char *const[]){"timestamp"},
    };
    statement->message_site = sink->site(sink, 0, &site);
    if (statement->function == NULL) {
        return;
    }
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (uint32_t i = 1; i < entry->format->piece_count && entry->format->pieces[i].position >= 0; i++) {
        g_ptr_array_add(names, statement->meaning == TW_DEFMT_EXIT
                                   ? g_strdup("result")
                                   : argument_name(entry->format->pieces[i].text->str));
    }
    site.name = statement->function->name;
    site.arg_count = names->len;
    site.arg_names = (const char *const *)names->pdata;
    if (statement->meaning == TW_DEFMT_ENTER || names->len > 0) {
        statement->zone_site = sink->site(sink, 0, &site);
    }
}
