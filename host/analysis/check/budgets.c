/* The budgets file, read as YAML's events, so that a key that is given twice counts twice. */
#include "analysis/check/budgets.h"

#include <yaml.h>

#define MAX_NESTING 2 /* of keys under a subject */

struct reader {
    const char *file;
    yaml_parser_t parser;
    yaml_event_t event;
    struct tw_error *err;
};

static unsigned line_of(const struct reader *reader)
{
    return (unsigned)reader->event.start_mark.line + 1;
}

static bool refuse(const struct reader *reader, unsigned line, const char *text)
{
    return tw_fail(reader->err, TW_ERR_USAGE, "%s:%u: %s", reader->file, line, text);
}

static const char *scalar(const struct reader *reader)
{
    return reader->event.type == YAML_SCALAR_EVENT ? (const char *)reader->event.data.scalar.value : NULL;
}

static bool advance(struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(&reader->parser, &reader->event)) {
        if (reader->event.type == YAML_ALIAS_EVENT) {
            return tw_fail(reader->err, TW_ERR_USAGE,
                           "%s:%u: aliases such as *%.80s are not read; repeat the limits, or use a wildcard",
                           reader->file, line_of(reader), (const char *)reader->event.data.alias.anchor);
        }
        return scalar(reader) == NULL || strlen(scalar(reader)) == reader->event.data.scalar.length ||
               refuse(reader, line_of(reader), "text cannot hold a NUL");
    }
    if (parser->error == YAML_READER_ERROR) {
        return tw_fail(reader->err, TW_ERR_USAGE, "%s: byte %zu: %s; save the file as UTF-8", reader->file,
                       parser->problem_offset, parser->problem);
    }
    return tw_fail(reader->err, TW_ERR_USAGE,
                   "%s:%zu: %s; this is YAML: indent with spaces, put a space after each colon, and write "
                   "\"at least\" for >=",
                   reader->file, parser->problem_mark.line + 1, parser->problem);
}

static bool read_limits(struct reader *reader, struct tw_budget *budget, const char *outer_key, int nesting)
{
    while (advance(reader) && reader->event.type != YAML_MAPPING_END_EVENT) {
        unsigned line = line_of(reader);
        if (scalar(reader) == NULL) {
            return refuse(reader, line, "expected a key, such as p99");
        }
        g_autofree char *key = g_strstrip(g_strconcat(outer_key, " ", scalar(reader), NULL));
        struct tw_error problem = {0};
        if (!advance(reader)) {
            return false;
        }
        if (reader->event.type == YAML_MAPPING_START_EVENT && nesting < MAX_NESTING) {
            if (!read_limits(reader, budget, key, nesting + 1)) {
                return false;
            }
        } else if (scalar(reader) == NULL) {
            return refuse(reader, line, "expected a limit, such as 120 us; join several with commas");
        } else if (!tw_budget_add(budget, key, scalar(reader), line, &problem)) {
            return refuse(reader, line, problem.text);
        }
    }
    return reader->err->status == TW_OK;
}

static void free_budget(void *object)
{
    struct tw_budget *budget = object;
    g_free(budget->name);
    g_array_unref(budget->limits);
    g_free(budget);
}

static struct tw_budget *new_budget(const struct reader *reader, const char *subject)
{
    size_t length = strcspn(subject, " \t");
    g_autoptr(GString) kinds = g_string_new(NULL);
    for (enum tw_series_kind kind = 0; kind < TW_SERIES_KIND_COUNT; kind++) {
        const char *word = tw_kinds[kind].name;
        if (strlen(word) == length && g_ascii_strncasecmp(subject, word, length) == 0) {
            const char *name = subject + length + strspn(subject + length, " \t");
            struct tw_budget *budget = g_new(struct tw_budget, 1);
            *budget = (struct tw_budget){kind, g_strdup(*name != '\0' ? name : "*"),
                                         g_array_new(false, false, sizeof(struct tw_limit)), 0, 0};
            return budget;
        }
        g_string_append_printf(kinds, "%s%s", kind > 0 ? ", " : "", word);
    }
    g_autofree char *text = g_strdup_printf(
        "%.200s: a subject starts with one of %s, and its limits are indented below it", subject, kinds->str);
    refuse(reader, line_of(reader), text);
    return NULL;
}

static bool read_subjects(struct reader *reader, GPtrArray *budgets)
{
    while (advance(reader) && reader->event.type != YAML_MAPPING_END_EVENT) {
        unsigned line = line_of(reader);
        struct tw_budget *budget = new_budget(reader, scalar(reader) != NULL ? scalar(reader) : "");
        if (budget == NULL) {
            return false;
        }
        g_ptr_array_add(budgets, budget);
        if (!advance(reader) ||
            (reader->event.type == YAML_MAPPING_START_EVENT && !read_limits(reader, budget, "", 1))) {
            return false;
        }
        if (scalar(reader) != NULL && strchr(scalar(reader), ':') != NULL) {
            return refuse(reader, line_of(reader),
                          "put a space after the key's colon, and not a no-break one");
        }
        if (budget->limits->len == 0) {
            return refuse(reader, line,
                          "this subject has no limit; indent one below it, such as \"p99: 120 us\"");
        }
    }
    return reader->err->status == TW_OK;
}

static bool read_documents(struct reader *reader, GPtrArray *budgets)
{
    while (advance(reader) && reader->event.type != YAML_STREAM_END_EVENT) {
        yaml_event_type_t type = reader->event.type;
        if (type == YAML_MAPPING_START_EVENT && !read_subjects(reader, budgets)) {
            return false;
        }
        if (type == YAML_SEQUENCE_START_EVENT || (scalar(reader) != NULL && scalar(reader)[0] != '\0')) {
            return refuse(reader, line_of(reader),
                          "expected a subject and a colon, such as \"zone control:\"");
        }
    }
    return reader->err->status == TW_OK &&
           (budgets->len > 0 ||
            tw_fail(reader->err, TW_ERR_USAGE, "%s: there is no budget in it", reader->file));
}

GPtrArray *tw_budgets_parse(const char *file, const char *text, size_t size, struct tw_error *err)
{
    if (size > TW_MAX_BUDGETS_BYTES) {
        tw_fail(err, TW_ERR_USAGE, "%s: budgets may be up to 1 MiB", file);
        return NULL;
    }
    g_autoptr(GPtrArray) budgets = g_ptr_array_new_with_free_func(free_budget);
    struct reader reader = {.file = file, .err = err};
    yaml_parser_initialize(&reader.parser);
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text, size);
    bool ok = read_documents(&reader, budgets);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return ok ? g_steal_pointer(&budgets) : NULL;
}
