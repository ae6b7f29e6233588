#include "export/firefox/list.h"

#include <errno.h>

#include "base/temporary.h"
#include "export/json_text.h"

#define HELD_SIZE (256u << 10)

static void fail(struct tw_export *export)
{
    tw_fail(export->err, TW_ERR_IO, "%s: cannot keep a part of the export there: %s; TMPDIR names the folder",
            g_get_tmp_dir(), g_strerror(errno));
}

GString *tw_list_more(struct tw_export *export, struct tw_list *list)
{
    if (list->text == NULL) {
        list->text = g_string_new(NULL);
    } else if (list->text->len >= HELD_SIZE) {
        list->file = list->file != NULL ? list->file : tw_temporary_stream();
        if (list->file == NULL || fwrite(list->text->str, list->text->len, 1, list->file) != 1) {
            fail(export);
        }
        g_string_truncate(list->text, 0);
    }
    return list->text;
}

GString *tw_list_next(struct tw_export *export, struct tw_list *list)
{
    GString *text = tw_list_more(export, list);
    tw_json_raw(text, ",", list->count++ > 0);
    return text;
}

static GString *destination(struct tw_export *export, struct tw_list *to)
{
    tw_export_pass_on(export);
    return to != NULL ? tw_list_more(export, to) : export->out;
}

void tw_list_write(struct tw_export *export, struct tw_list *list, const char *key, struct tw_list *to)
{
    g_string_append_printf(destination(export, to), ",\"%s\":[", key);
    if (list->file != NULL) {
        bool ok = fseek(list->file, 0, SEEK_SET) == 0;
        for (size_t got = HELD_SIZE; ok && got == HELD_SIZE && tw_export_ok(export);) {
            GString *out = destination(export, to);
            char *room = tw_json_room(out, HELD_SIZE);
            got = fread(room, 1, HELD_SIZE, list->file);
            tw_json_commit(out, room + got);
            ok = !ferror(list->file);
        }
        if (!ok) {
            fail(export);
        }
        fclose(list->file);
    }
    if (list->text != NULL) {
        tw_json_raw(destination(export, to), list->text->str, list->text->len);
        g_string_free(list->text, true);
    }
    TW_JSON_LITERAL(destination(export, to), "]");
    *list = (struct tw_list){0};
}
