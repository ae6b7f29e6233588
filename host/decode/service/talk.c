#include "decode/service/talk.h"

#include <jansson.h>

#include "decode/native/wishes.h"
#include "decode/service/discovery.h"
#include "decode/timeline.h"
#include "model/control.h"
#include "model/names.h"

#define RETRY_TICKS (500 / TW_DECODER_TICK_MS)
#define TIMING_TICKS (200 / TW_DECODER_TICK_MS)
#define NAMING_TICKS (3000 / TW_DECODER_TICK_MS) /* in which the service may yet name a category */

struct tw_service_talk {
    const struct tw_service_stream *stream;
    const struct tw_decoder_setup *setup;
    GPtrArray *settings;        /* names and values in turn, as they came */
    guint given_count;          /* of those, the command line's; the rest were made for `service` */
    struct tw_lx_hello service; /* the latest to greet */
    struct tw_native_wishes wishes;
    char *unknown_category;
    struct tw_lx_attach request;

    bool is_greeted;
    bool is_asked;   /* ATTACH has been sent, and neither refused nor ended */
    bool is_parting; /* LEAVE has been sent, and its END has not come */
    bool is_leaving, told_of_refusal;
    const char *refusal; /* why this connection asks for nothing; NULL if it may */
    bool is_redialling;  /* after that refusal */
    unsigned ticks;
    tw_id timed_run;    /* whose clock was last asked for */
    uint64_t published; /* the state that the document has */
};

static const char *category_name(const struct tw_service_talk *talk, unsigned number)
{
    return talk->stream->run != NULL ? tw_service_category(talk->stream->run->catalog, number) : NULL;
}

/* A service names its categories only once it records, so a name that is not known yet is left out. */
static char *with_numbers(struct tw_service_talk *talk, const char *categories)
{
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    g_auto(GStrv) words = g_strsplit(categories, ",", -1);
    for (GStrv word = words; *word != NULL; word++) {
        unsigned number = TW_NATIVE_MAX_CATEGORY;
        while (number > 0 && (category_name(talk, number) == NULL ||
                              g_ascii_strcasecmp(g_strstrip(*word), category_name(talk, number)) != 0)) {
            number--;
        }
        g_autofree char *digits = g_strdup_printf("%u", number);
        if (number > 0 || g_ascii_isdigit(*g_strstrip(*word)) || g_ascii_strcasecmp(*word, "all") == 0) {
            g_strv_builder_add(kept, number > 0 ? digits : *word);
        } else if (talk->unknown_category == NULL) {
            talk->unknown_category = g_strdup(*word);
        }
    }
    g_auto(GStrv) list = g_strv_builder_end(kept);
    return g_strjoinv(",", list);
}

static bool read_wishes(struct tw_service_talk *talk, struct tw_error *err)
{
    struct tw_native_wishes wishes = {0};
    g_clear_pointer(&talk->unknown_category, g_free);
    for (guint i = 0; i < talk->settings->len; i += 2) {
        const char *name = talk->settings->pdata[i], *value = talk->settings->pdata[i + 1];
        g_autofree char *numbers =
            g_str_equal(name, "enable") || g_str_equal(name, "disable") ? with_numbers(talk, value) : NULL;
        if (!tw_native_wish(&wishes, NULL, name, numbers != NULL ? numbers : value, err)) {
            return false;
        }
    }
    talk->wishes = wishes;
    return true;
}

static bool read_request(struct tw_lx_attach *request, const char *const *settings, struct tw_error *err)
{
    const char *token = tw_setting_value(settings, TW_SERVICE_TOKEN_SETTING);
    const char *rate = tw_setting_value(settings, TW_SERVICE_SAMPLE_SETTING);
    g_autofree char *bare = g_strstrip(g_strdup(token != NULL ? token : ""));
    guint64 hz = TW_LX_OWN_CHOICE;
    if (rate != NULL && !g_ascii_string_to_unsigned(rate, 10, 0, TW_LX_MAX_SAMPLE_HZ, &hz, NULL)) {
        return tw_fail(err, TW_ERR_USAGE, "--" TW_SERVICE_SAMPLE_SETTING " %s: must be a number from 0 to %u",
                       rate, TW_LX_MAX_SAMPLE_HZ);
    }
    request->sample_hz = (uint32_t)hz;
    return g_strlcpy(request->token, bare, sizeof request->token) < sizeof request->token ||
           tw_fail(err, TW_ERR_USAGE, "--" TW_SERVICE_TOKEN_SETTING ": a token has at most %zu bytes",
                   sizeof request->token - 1);
}

struct tw_service_talk *tw_service_talk_new(const struct tw_service_stream *stream, struct tw_error *err)
{
    struct tw_service_talk *talk = g_new(struct tw_service_talk, 1);
    *talk = (struct tw_service_talk){.stream = stream,
                                     .setup = stream->setup,
                                     .settings = g_ptr_array_new_with_free_func(g_free),
                                     .published = UINT64_MAX};
    for (const char *const *text = talk->setup->options.settings; text != NULL && *text != NULL; text++) {
        g_ptr_array_add(talk->settings, g_strdup(*text));
    }
    talk->given_count = talk->settings->len;
    if (!read_request(&talk->request, talk->setup->options.settings, err) || !read_wishes(talk, err)) {
        tw_service_talk_free(talk);
        return NULL;
    }
    return talk;
}

void tw_service_talk_free(struct tw_service_talk *talk)
{
    g_ptr_array_unref(talk->settings);
    g_free(talk->unknown_category);
    g_free(talk);
}

static void say(struct tw_service_talk *talk, enum tw_lx_type type, size_t size)
{
    uint8_t packet[sizeof(struct tw_lx_header) + sizeof talk->request];
    memcpy(packet + sizeof(struct tw_lx_header), &talk->request, size);
    talk->setup->peer->send(talk->setup->peer, packet, tw_lx_seal(packet, type, size, 0));
}

/* Ask for whatever differs from what was last asked for. */
static void pursue(struct tw_service_talk *talk)
{
    struct tw_lx_attach *request = &talk->request;
    bool wants_events = talk->wishes.recording != TW_RECORDING_OFF && !talk->is_leaving;
    if (!talk->is_greeted || talk->is_parting || talk->refusal != NULL) {
        return;
    }
    if (!wants_events && talk->is_asked) {
        talk->is_parting = true;
        say(talk, TW_LX_LEAVE, 0);
    } else if (wants_events && (!talk->is_asked || request->mask != talk->wishes.filter_mask ||
                                request->filter != talk->wishes.filter)) {
        talk->is_asked = true;
        request->mask = talk->wishes.filter_mask;
        request->filter = talk->wishes.filter;
        say(talk, TW_LX_ATTACH, sizeof *request);
    }
}

/* A LEAVE in place of the first ATTACH, and with its payload, tells a service that waits for a host of one
 * that wants no events yet. */
static void decline(struct tw_service_talk *talk)
{
    if (talk->wishes.recording == TW_RECORDING_OFF && talk->refusal == NULL) {
        say(talk, TW_LX_LEAVE, sizeof talk->request);
    }
}

static void publish(struct tw_service_talk *talk)
{
    /* Without a run, the last mark is that of an earlier process. */
    uint32_t filter = talk->stream->run != NULL ? (uint32_t)talk->stream->mark.filter : talk->wishes.filter;
    bool is_recording = talk->stream->is_open;
    bool listens = talk->is_greeted && talk->refusal == NULL;
    bool is_pending =
        listens && (is_recording != (talk->wishes.recording != TW_RECORDING_OFF) ||
                    (is_recording && ((filter ^ talk->wishes.filter) & talk->wishes.filter_mask) != 0));
    uint64_t state =
        (uint64_t)filter << 3 | (unsigned)is_pending << 2 | (unsigned)is_recording << 1 | listens;
    if (state == talk->published) {
        return;
    }
    talk->published = state;
    json_t *categories = json_array();
    for (int number = 1; number <= TW_NATIVE_MAX_CATEGORY; number++) {
        const char *name = category_name(talk, (unsigned)number);
        uint32_t bit = 1u << TW_FILTER_CATEGORY_SHIFT << number;
        if (name != NULL || ((filter | talk->wishes.filter_mask) & bit) != 0) {
            g_autofree char *label =
                name != NULL ? g_utf8_make_valid(name, -1) : g_strdup_printf("%d", number);
            json_array_append_new(categories, json_pack("{si ss sb}", "number", number, "name", label,
                                                        "enabled", (filter & bit) == 0));
        }
    }
    g_autofree char *source = g_utf8_make_valid(talk->setup->source, -1);
    json_auto_t *json =
        json_pack("{ss sb sb sb ss so}", "source", source, "listens", listens, "pending", is_pending,
                  "recording", is_recording, "level",
                  tw_level_name(MIN(__builtin_ctz(~(filter & TW_FILTER_LEVELS)), TW_LEVEL_ERROR)),
                  "categories", categories);
    g_autofree char *service = g_utf8_make_valid(talk->service.name, -1);
    json_object_set_new(json, "service", json_string(service));
    if (talk->is_greeted && talk->refusal != NULL) {
        json_object_set_new(json, "refusal", json_string(talk->refusal));
    }
    g_autofree char *text = json_dumps(json, JSON_COMPACT);
    g_autofree char *document = g_strconcat(TW_CONTROL_DOCUMENT, talk->setup->source, NULL);
    talk->setup->sink->document(talk->setup->sink, document, text);
}

static void warn(const struct tw_service_talk *talk, const char *text)
{
    talk->setup->sink->notice(talk->setup->sink, &(struct tw_notice){0, TW_LEVEL_WARN, 0, text});
}

/* A port is whichever was free, so after a restart another service may be behind it. */
static void meet(struct tw_service_talk *talk, const struct tw_lx_hello *hello)
{
    const struct tw_lx_hello *last = &talk->service;
    if (last->pid != 0 &&
        !(g_str_equal(hello->name, last->name) && g_str_equal(hello->device, last->device))) {
        if (talk->settings->len > talk->given_count) {
            g_autofree char *text =
                g_strdup_printf("%s has taken the port of %s, so the settings are the command line's again",
                                hello->name, last->name);
            warn(talk, text);
        }
        g_ptr_array_set_size(talk->settings, (gint)talk->given_count);
        talk->told_of_refusal = false;
    }
    if (!talk->is_redialling || hello->instance != last->instance || hello->pid != last->pid) {
        talk->refusal = NULL;
    }
    talk->is_redialling = false;
    talk->service = *hello;
    talk->is_greeted = true;
}

/* One service's token must not end the capture of the others. The service hangs up and would refuse again, so
 * the next connection asks for nothing: it is there to end when the service does. */
static bool take_refusal(struct tw_service_talk *talk, uint32_t reason, struct tw_error *err)
{
    const char *text =
        reason == TW_LX_BUSY          ? "another host is attached to this service; waiting until it leaves"
        : reason != TW_LX_WRONG_TOKEN ? "the service refuses, for a reason that this build does not know"
        : talk->request.token[0] == '\0'
            ? "the service needs its TRACEWIRE_TOKEN; give it with --" TW_SERVICE_TOKEN_SETTING
            : "the service refuses this --" TW_SERVICE_TOKEN_SETTING "; give its TRACEWIRE_TOKEN";
    talk->is_asked = talk->is_parting = false;
    talk->ticks = 0;
    if (reason != TW_LX_BUSY && !talk->setup->options.has_company) {
        return tw_fail(err, TW_ERR_MISMATCH, "%s: %s", talk->setup->source, text);
    }
    if (!talk->told_of_refusal) {
        talk->told_of_refusal = true;
        warn(talk, text);
    }
    if (reason != TW_LX_BUSY) {
        talk->refusal = text;
        talk->is_redialling = true;
        talk->setup->peer->hang_up(talk->setup->peer, "");
    }
    return true;
}

/* ---- Round trips: the token is the time of asking ---- */

static tw_id running(const struct tw_service_talk *talk)
{
    return talk->is_greeted && talk->stream->run != NULL ? talk->stream->run->batch.run : 0;
}

static void ask_time(struct tw_service_talk *talk)
{
    uint8_t packet[TW_SERVICE_QUESTION_SIZE];
    talk->timed_run = running(talk);
    talk->setup->peer->send(talk->setup->peer, packet,
                            tw_service_ask_time(packet, (uint64_t)tw_timeline_now()));
}

static void take_time(struct tw_service_talk *talk, const struct tw_lx_header *header, const uint8_t *payload)
{
    struct tw_lx_time time = {0};
    memcpy(&time, payload, MIN(header->size, sizeof time));
    if (header->size >= sizeof time && time.token <= (uint64_t)tw_timeline_now()) {
        tw_timeline_round_trip(talk->setup, running(talk), time.clock.tick, (int64_t)time.token, true);
    }
}

bool tw_service_talk_hear(struct tw_service_talk *talk, const struct tw_lx_header *header,
                          const uint8_t *payload, struct tw_error *err)
{
    uint32_t reason = 0;
    switch (header->type) {
    case TW_LX_REFUSED:
        memcpy(&reason, payload, MIN(header->size, sizeof reason));
        return take_refusal(talk, reason, err);
    case TW_LX_HELLO:
        meet(talk, &talk->stream->hello);
        /* fall through */
    case TW_LX_DEFINITIONS:
        talk->published = UINT64_MAX;
        if (!read_wishes(talk, err)) {
            return false;
        }
        if (header->type == TW_LX_HELLO) {
            decline(talk);
        }
        pursue(talk);
        break;
    case TW_LX_TIME:
        take_time(talk, header, payload);
        break;
    case TW_LX_START:
        talk->told_of_refusal = false;
        break;
    case TW_LX_END:
        if (talk->is_parting) { /* otherwise the service is ending */
            talk->is_asked = talk->is_parting = false;
            pursue(talk);
        }
        break;
    default:
        break;
    }
    if (running(talk) != 0 && running(talk) != talk->timed_run) {
        ask_time(talk);
    }
    publish(talk);
    return true;
}

void tw_service_talk_tick(struct tw_service_talk *talk)
{
    if (++talk->ticks % RETRY_TICKS == 0) {
        pursue(talk);
    }
    if (running(talk) != 0 && talk->ticks % TIMING_TICKS == 0) {
        ask_time(talk);
    }
    tw_timeline_keep_up(talk->setup, running(talk), false);
    if (talk->ticks == NAMING_TICKS && talk->unknown_category != NULL && talk->stream->is_open) {
        g_autofree char *text =
            g_strdup_printf("the service has named no category \"%s\" so far, so none is switched for it",
                            talk->unknown_category);
        warn(talk, text);
    }
}

bool tw_service_talk_set(struct tw_service_talk *talk, const char *name, const char *value,
                         struct tw_error *err)
{
    static const struct tw_setting changeable[] = {TW_NATIVE_WISH_SETTINGS};
    bool can_change = false;
    for (size_t i = 0; i < G_N_ELEMENTS(changeable); i++) {
        can_change |= g_str_equal(name, changeable[i].name);
    }
    if (!can_change) {
        return tw_fail(err, TW_ERR_USAGE, "%s: cannot be changed while the capture runs", name);
    }
    g_ptr_array_add(talk->settings, g_strdup(name));
    g_ptr_array_add(talk->settings, g_strdup(value));
    if (!read_wishes(talk, err)) {
        g_ptr_array_set_size(talk->settings, (gint)talk->settings->len - 2);
        return false;
    }
    pursue(talk);
    talk->published = UINT64_MAX;
    publish(talk);
    return true;
}

bool tw_service_talk_leave(struct tw_service_talk *talk)
{
    talk->is_leaving = true;
    pursue(talk);
    return talk->is_parting;
}

void tw_service_talk_end(struct tw_service_talk *talk)
{
    tw_timeline_keep_up(talk->setup, running(talk), true);
}

void tw_service_talk_disconnect(struct tw_service_talk *talk)
{
    tw_service_talk_end(talk);
    talk->is_greeted = talk->is_asked = talk->is_parting = false;
    talk->published = UINT64_MAX;
    publish(talk);
}
