#include "cli/serving.h"

#include "cli/console.h"
#include "cli/text.h"

char *tw_serving_output_name(void)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *stem = g_date_time_format(now, "tracewire-%Y%m%d-%H%M%S");
    char *name = g_strconcat(stem, ".twt", NULL);
    for (unsigned n = 2; g_file_test(name, G_FILE_TEST_EXISTS); n++) {
        g_free(name);
        name = g_strdup_printf("%s-%u.twt", stem, n);
    }
    return name;
}

void tw_serving_update(struct tw_server *server, const struct tw_session *session)
{
    size_t count = 0;
    struct tw_server_link *links = g_new(struct tw_server_link, tw_capture_source_count(session->capture));
    for (size_t i = 0; i < tw_capture_source_count(session->capture); i++) {
        const struct tw_link *link = tw_capture_link(session->capture, i);
        if (link->live) {
            links[count++] = (struct tw_server_link){link->name, tw_link_state_name(link->state),
                                                     link->detail, link->bytes};
        }
    }
    tw_server_update(server, links, count);
    g_free(links);
}

void tw_serving_print_url(const char *url)
{
    GString *line = g_string_new(NULL);
    tw_text_safe(line, url);
    tw_console_write(TW_STDOUT, g_string_append_c(line, '\n'));
}
