#include "cli/services.h"

#include "analysis/report.h"
#include "cli/console.h"

static json_t *text_or_null(const char *text)
{
    return text[0] != '\0' ? tw_report_text(text, strlen(text)) : json_null();
}

json_t *tw_service_row(const struct tw_found *found, const char *device)
{
    g_autofree char *source = tw_found_source(found);
    return json_pack("{ss so so sI ss sb ss}", "address", found->address, "device", text_or_null(device),
                     "name", text_or_null(found->name), "pid", (json_int_t)found->pid, "kind",
                     found->is_tracy ? "tracy" : "tracewire", "busy", found->is_busy, "source", source);
}

static void add_row(void *list, const struct tw_fleet_entry *entry)
{
    json_t *row = tw_service_row(entry->found, entry->device);
    json_object_set_new(row, "attached", json_boolean(entry->is_attached));
    json_object_set_new(row, "followed", json_boolean(entry->is_followed));
    json_array_append_new(list, row);
}

json_t *tw_services_report(struct tw_fleet *fleet)
{
    json_t *list = json_array();
    tw_fleet_each(fleet, add_row, list);
    return json_pack("{so}", "services", list);
}

static void suggest(void *last_address, const struct tw_fleet_entry *entry)
{
    const char *address = entry->found->address;
    if (!entry->is_followed && strcmp(last_address, address) != 0) {
        g_strlcpy(last_address, address, INET_ADDRSTRLEN);
        tw_say("there are services on %s; --all %s attaches to them",
               entry->device[0] != '\0' ? entry->device : address, address);
    }
}

void tw_services_suggest(struct tw_fleet *fleet)
{
    tw_fleet_each(fleet, suggest, (char[INET_ADDRSTRLEN]){0});
}
